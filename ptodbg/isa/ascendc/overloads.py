"""A short way to declare the calls that take LocalTensors."""

from __future__ import annotations

import re
from itertools import product

from ptodbg.isa.define.declarations import declare


def declare_call(name: str, template: str, parameters: str, body: str = "", former_name: str = "") -> None:
    """Declares every overload. A parameter that ends in `?` may be left out, and is then left out of `body`.

    A lone word is a LocalTensor of T, or of bytes if it is `tmp`, and `word:U` is one of U. A former name
    stands for every form of the call, so it is given once.
    """
    head = f"template <{template}> " if template else ""
    choices = [[each[:-1], ""] if each.endswith("?") else [each] for each in parameters.split(", ")]
    for chosen in product(*choices):
        text = f"{head}void {name}({', '.join(_spelt(each) for each in chosen if each)})"
        its_body = body if "tmp" in chosen else body.replace(" tmp,", "")
        declare("AscendC", text + (f" {{ {its_body} }}" if body else ";"))
    if former_name:
        declare("AscendC", "", **{former_name: name})


def declare_sparing_call(name: str, template: str, parameters: str, **conditions: str) -> None:
    """Some tensors reach the record only on a condition, since otherwise they need have no memory."""
    own, taken, passed = template, [], []
    for parameter in parameters.split(", "):
        word = _name_of(parameter.partition(":")[0])
        if word in conditions:
            own, parameter = f"{own}, typename T_{word}", f"const T_{word}& {word}"
        taken.append(parameter)
        passed.append(f"__if<{conditions[word]}>({word})" if word in conditions else word)
    settings = ", ".join(map(_name_of, template.split(", ")))
    declare_call(name, template, parameters, f"_{name}<{settings}>({', '.join(passed)});")
    declare_call(f"_{name}", own, ", ".join(taken))


def _spelt(parameter: str) -> str:
    if not (tensor := re.fullmatch(r"(\w+)(?::(\w+))?", parameter)):
        return parameter
    word, type = tensor.groups()
    return f"const LocalTensor<{type or ('uint8_t' if word == 'tmp' else 'T')}>& {word}"


def _name_of(parameter: str) -> str:
    return parameter.partition(" =")[0].split()[-1].removesuffix("?")


declare(
    "AscendC",
    """
struct __Nothing {};
template <bool is, typename T> decltype(auto) __if(const T& operand) {
    if constexpr (is) return operand; else return __Nothing();
}
""",
)
