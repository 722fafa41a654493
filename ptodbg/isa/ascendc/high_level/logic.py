"""a5's tests, logic, bitwise calls and choices on whole tensors. They need no scratch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import Tmp, call, read, taken, with_config, write
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT, NUMBERS
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Out, Scalar
from ptodbg.isa.define.rules import ONLY_ON_A5, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, select
from ptodbg.isa.units.convert import cast_as_in_c
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INTEGERS, Array, Element, i1

_TWO_TYPES = "typename T, typename U"
_ANYTHING = (i1, *NUMBERS)


def _call(name: str, formula: str, *rules: Rule) -> Callable[[Any], Any]:
    formula = f"dst[i] = {formula}, for i < count"
    return call(name, formula, *rules, a2a3=[ONLY_ON_A5], ignores=["config_isReuseSource"])


def _unary(name: str, formula: str, function: np.ufunc, to: Sequence[Element], of: Sequence[Element]) -> None:
    @_call(name, formula, element_in("dst", to), element_in("src", of))
    def body(core: Core, dst: Out[Pointer], src: Pointer, tmp: Tmp = None, *, count: int) -> None:
        write(core, dst, elementwise(function, read(core, src, count), to=dst.element), in_place=True)


def _binary(name: str, formula: str, function: np.ufunc, to: Sequence[Element]) -> None:
    @_call(name, formula, element_in("dst", to))
    def body(core: Core, dst: Out[Pointer], src0: Pointer, src1: Pointer, count: int) -> None:
        result = elementwise(function, read(core, src0, count), read(core, src1, count), to=dst.element)
        write(core, dst, result, in_place=True)


def _with_scalar(word: str, function: np.ufunc) -> None:
    name, default = f"Logical{word}s", f"DEFAULT_LOGICAL_{word.upper()}S_CONFIG"
    formula = f"src0[i] {word.lower()} src1[i], where one is a scalar or, by scalar_index, a first element"

    @_call(name, formula, element_in("dst", [i1]))
    def body(
        core: Core,
        dst: Out[Pointer],
        src0: Pointer | Scalar,
        src1: Pointer | Scalar,
        count: int,
        config_scalar_tensor_index: int,
    ) -> None:
        sources = [src0, src1]
        if isinstance(src0, Pointer) and isinstance(src1, Pointer):
            single = config_scalar_tensor_index != 0
            sources[single] = read(core, (src0, src1)[single], 1, aligned=False)
        result = elementwise(function, *(taken(core, source, count) for source in sources), to=i1)
        write(core, dst, result, in_place=True)

    declare(
        "AscendC",
        f"struct {name}Config {{ bool isReuseSource; int8_t scalarTensorIndex; }};\n"
        f"constexpr {name}Config {default} = {{false, 1}};",
    )
    template = f"const {name}Config& config = {default}, {_TWO_TYPES}, typename S"
    declare_call(name, template, "dst, const U& src0, const S& src1, uint32_t count")


_unary("IsNan", "whether src[i] is NaN", np.isnan, (i1, *FLOATS), FLOATS)
_unary("IsInf", "whether src[i] is infinite", np.isinf, (i1, *FLOATS), FLOATS)
_unary("IsFinite", "whether src[i] is finite", np.isfinite, (i1, *ANY_FLOAT), ANY_FLOAT)
_unary("LogicalNot", "not src[i]", np.logical_not, [i1], _ANYTHING)
_unary("BitwiseNot", "~src[i]", np.invert, INTEGERS, INTEGERS)
declare_call("IsFinite", _TWO_TYPES, "dst:U, src, uint32_t count")
declare_call(
    "BitwiseNot", with_config("BitwiseNot", "DEFAULT_BITWISE_NOT_CONFIG"), "dst, src, uint32_t count"
)
for _name, _stem in (("IsNan", "IS_NAN"), ("IsInf", "IS_INF"), ("LogicalNot", "LOGICAL_NOT")):
    declare_call(
        _name, with_config(_name, f"DEFAULT_{_stem}_CONFIG", _TWO_TYPES), "dst, src:U, tmp?, uint32_t count"
    )

for _word, _sign in (("And", "&"), ("Or", "|"), ("Xor", "^")):
    _logical, _bitwise, _lower, _upper = f"Logical{_word}", f"Bitwise{_word}", _word.lower(), _word.upper()
    _binary(_logical, f"src0[i] {_lower} src1[i]", getattr(np, f"logical_{_lower}"), [i1])
    _binary(_bitwise, f"src0[i] {_sign} src1[i]", getattr(np, f"bitwise_{_lower}"), INTEGERS)
    _template = with_config(_logical, f"DEFAULT_LOGICAL_{_upper}_CONFIG", _TWO_TYPES)
    declare_call(_logical, _template, "dst, src0:U, src1:U, uint32_t count")
    _template = with_config(_bitwise, f"DEFAULT_BITWISE_{_upper}_CONFIG")
    declare_call(_bitwise, _template, "dst, src0, src1, uint32_t count")
_with_scalar("And", np.logical_and)
_with_scalar("Or", np.logical_or)


@_call(
    "Clamp", "min(max(src[i], low[i]), high[i]), where a limit may be a scalar", element_in("dst", NUMBERS)
)
def _clamp(
    core: Core, dst: Out[Pointer], src: Pointer, low: Pointer | Scalar, high: Pointer | Scalar, count: int
) -> None:
    def clamped(numbers: Array, lowest: Array, highest: Array) -> Array:
        return np.asarray(np.minimum(np.maximum(numbers, lowest), highest))

    sources = (cast_as_in_c(taken(core, source, count), dst.element) for source in (src, low, high))
    write(core, dst, elementwise(clamped, *sources), in_place=True)


@_call(
    "Where",
    "src0[i] if condition[i] else src1[i], where either may be a scalar",
    element_in("dst", _ANYTHING),
    element_in("condition", [i1]),
)
def _where(
    core: Core,
    dst: Out[Pointer],
    src0: Pointer | Scalar,
    src1: Pointer | Scalar,
    condition: Governs[Pointer],
    count: int,
) -> None:
    sides = (cast_as_in_c(taken(core, source, count), dst.element) for source in (src0, src1))
    write(core, dst, select(read(core, condition, count), *sides), in_place=True)


declare_call(
    "Clamp",
    with_config("Clamp", "DEFAULT_CLAMP_CONFIG", f"{_TWO_TYPES}, typename S"),
    "dst, src, const U& low, const S& high, uint32_t count",
)
declare_call(
    "Where",
    f"{_TWO_TYPES}, typename S, typename V",
    "dst, const U& src0, const S& src1, condition:V, uint32_t count",
)
