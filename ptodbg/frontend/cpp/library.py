"""The header that stands for the vendor's libraries: just the declarations whose names a program mentions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ptodbg.frontend.cpp.outline import after_template
from ptodbg.isa.define.declarations import TILE_CALLS, TileCall, all_declared
from ptodbg.isa.define.homes import remembered

COPY_OF = "__copy_of_"
"""An instruction has a copy of each constant that a template argument refers to.

clang may bind that to a member of the class template itself, which it never defines, or to a local of
its method, whose address it crashes on. So the constant itself is never touched.
"""
_INCLUDE = Path(__file__).parent / "include"
_ALWAYS = ("builtin.h", "standard.h")
_DECLARATION = re.compile(
    r"^(?:template(?:.*,\n )*.*>\n)?[^\s}].*(?:\n+(?:[ \t]|\}.).*|\n\}(?=\n))*", re.MULTILINE
)
"""It begins at the margin, and goes on over the lines that are indented or close it."""
_NAMESPACE = re.compile(r"^namespace ([\w:]+) \{\n(.*?)^\}  // namespace\n", re.MULTILINE | re.DOTALL)
_TYPE = re.compile(r"\s*(?:enum class|struct|class|union|using|namespace) (?:[\w:]*::)?(\w+)")
_POSITIONS = re.compile(r"TPosition(?:::\w+| : uint8_t \{[^}]*)")
"""These are no mention of a class, though TSCM is one too."""
_FUNCTION = re.compile(r"(?<![\w<])(?!sizeof|decltype)(\w+)\((?=[^{;]*(?:;$|\{))")


@dataclass(eq=False)
class _Declaration:
    namespace: str
    text: str
    names: list[str]
    is_type: bool = False
    instruction: str | None = None

    def __str__(self) -> str:
        start = after_template(self.text, 0)
        template, rest = self.text[:start], self.text[start:]
        if self.instruction:
            # Without a body that uses them, the debug information leaves out template arguments.
            kept = re.findall(r"auto (\w+)(?= =|[,>])", template)
            body = "".join(f"auto&& __{name} = {name}; " for name in kept)
            referred = re.findall(r"& (\w+)(?= =|[,>])", template)
            body += "".join(f"static constexpr auto {COPY_OF}{name} = {name}; " for name in referred)
            # It also leaves out the members of a class that the program has only cast a reference to.
            types = re.findall(r"typename (\w+)", template)
            body += "".join(f"(void)sizeof({name}); " for name in types if re.search(rf"\b{name}& ", rest))
            rest = f' __instruction("{self.instruction}") {rest.removesuffix(";")} {{ {body}}}'
        elif not self.is_type and "constexpr" not in rest.partition("(")[0]:
            rest = f" inline {rest}"
        return f"namespace {self.namespace} {{ {template}{rest} }}" if self.namespace else template + rest


def _split(namespace: str, text: str) -> Iterator[_Declaration]:
    for each in _DECLARATION.findall(re.sub(r" *//.*", "", text) + "\n"):
        rest = each[after_template(each, 0) :]
        if macro := re.match(r"#define (\w+)", each):
            yield _Declaration("", f"#ifndef {macro[1]}\n{each}\n#endif", [macro[1]], is_type=True)
        elif call := re.fullmatch(r"__TILE_CALL\((\w+)\)", each):
            yield _Declaration(namespace, f"{each} /* RecordEvent */", [call[1]], is_type=True)
        elif plain := re.match(r"enum (?!class)(\w+)[^{]*\{([^}]*)", each):
            # The words of a private one come only with a call that takes them, being as common as NORM.
            enumerators = [] if plain[1].startswith("__") else re.findall(r"\b[A-Za-z]\w*", plain[2])
            yield _Declaration(namespace, each, [plain[1], *enumerators], is_type=True)
        elif group := re.match(
            r"namespace (\w+) /\*([^*]*)", each
        ):  # It comes whole, with any of these names.
            yield _Declaration(namespace, each, [group[1], *group[2].split()], is_type=True)
        elif named := _TYPE.match(rest):
            yield _Declaration(namespace, each, [named[1]], is_type=True)
        elif "=" in rest.partition("(")[0] and "operator" not in rest:
            yield _Declaration(namespace, each, re.findall(r"(\w+) =", rest), is_type=True)
        else:
            function = _FUNCTION.search(rest)
            assert function, f"the library cannot tell what this declares: {each}"
            prefix = f"{namespace}::".removeprefix("AscendC").removeprefix("::")
            has_body = rest.removesuffix(";").endswith("}")
            instruction = None if has_body else prefix + function[1].lstrip("_")
            yield _Declaration(namespace, each, [function[1]], instruction=instruction)


def _learn() -> dict[str, Any]:
    """It imports every instruction and takes every declaration apart, which would double a short run."""
    declarations: list[_Declaration] = []
    for file in sorted(_INCLUDE.glob("*.h")):
        if file.name not in _ALWAYS:
            declarations += _split("", _NAMESPACE.sub("", text := file.read_text("utf-8")))
            declarations += [each for found in _NAMESPACE.findall(text) for each in _split(*found)]
    blocks, aliases = all_declared()
    declarations += [each for block in blocks for each in _split(*block)]
    by_name = _indexed(declarations)
    declarations += [
        _Declaration(
            namespace, each.text.replace(f" {name}(", f" {alias}("), [alias], False, each.instruction
        )
        for namespace, alias, name in aliases
        for each in by_name[name]
        if each.namespace == namespace
    ]
    return {"declarations": [vars(each) for each in declarations], "tile calls": TILE_CALLS}


def _indexed(declarations: Iterable[_Declaration]) -> dict[str, list[_Declaration]]:
    by_name: dict[str, list[_Declaration]] = {}
    for declaration in declarations:
        for name in declaration.names:
            by_name.setdefault(name, []).append(declaration)
    return by_name


@cache
def _learnt() -> dict[str, Any]:
    return remembered("library", Path(__file__).parents[2], _learn)


@cache
def _by_name() -> dict[str, list[_Declaration]]:
    return _indexed(_Declaration(**fields) for fields in _learnt()["declarations"])


@cache
def tile_calls() -> dict[str, list[TileCall]]:
    return {name: [TileCall(*form) for form in forms] for name, forms in _learnt()["tile calls"].items()}


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", text)))


def declares(name: str) -> bool:
    return name in _by_name()


def provides(qualified: str) -> bool:
    """Given as a kernel that uses `namespace AscendC` would write it."""
    scope, _, name = qualified.rpartition("::")
    spaces = (scope, f"AscendC::{scope}".rstrip(":"))
    if any(each.namespace in spaces for each in _by_name().get(name, ())):
        return True
    owners = [each.text for each in _by_name().get(scope, ())] if scope else [header_for([])]
    owners += re.findall(rf"^namespace AscendC::{scope} \{{[^}}]*", header_for([]), re.MULTILINE)
    return name in words_of(re.sub("//.*", "", "\n".join(owners)))


def header_for(words: Iterable[str]) -> str:
    """Each declaration comes after those that it mentions."""
    by_name, lines = _by_name(), [(_INCLUDE / name).read_text("utf-8") for name in _ALWAYS]
    seen: set[_Declaration] = set()

    def add(declaration: _Declaration) -> None:
        seen.add(declaration)
        for word in words_of(_POSITIONS.sub("TPosition", declaration.text)):
            for other in by_name.get(word, ()) if word not in declaration.names else ():
                # A class's methods may be named like calls that take the class.
                if other not in seen and (other.is_type or not declaration.is_type or word[0] == "_"):
                    add(other)
        lines.append(str(declaration))

    for word in words:
        for declaration in by_name.get(word, ()):
            if declaration not in seen:
                add(declaration)
    return "\n".join(lines)
