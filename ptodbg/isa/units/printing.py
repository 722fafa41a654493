"""Values as a kernel prints them: by printf's conversions, or as a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ptodbg.machine.cells import Cells
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault

_CONVERSION = re.compile(r"%%|%(?P<options>[-+ #0]*\d*(?:\.\d+)?)[hlzjt]*(?P<letter>[diuoxXeEfFgGcsp])")
_UNDEFINED = "?"


def table(cells: Cells, valid: tuple[int, ...], width: int, precision: int) -> list[str]:
    """Rules mark the edge of the valid region."""
    style = f"{width}.{precision}f" if cells.element.is_float else f"{width}d"
    lines = []
    for numbers, undefined in zip(cells.numbers.tolist(), cells.undefined_array, strict=True):
        pairs = zip(numbers, undefined, strict=True)
        words = [_UNDEFINED.rjust(width) if is_undefined else format(n, style) for n, is_undefined in pairs]
        if valid[1] < len(words):
            words.insert(valid[1], "|")
        lines.append(" ".join(words))
    if valid[0] < len(lines):
        lines.insert(valid[0], "-" * len(lines[0]))
    return lines


def formatted(format: str, values: Sequence[Cells | Pointer | str]) -> str:
    """As printf has it."""
    remaining = iter(values)

    def converted(match: re.Match[str]) -> str:
        if not (letter := match["letter"]):
            return "%"
        if (value := next(remaining, None)) is None:
            raise Fault("constraint", f"no value is left for {match[0]} to print", "Pass one for each %.")
        if isinstance(value, Pointer) != (letter == "p"):
            raise Fault("unsupported", "ptodbg prints a pointer only by %p, and nothing else by that")
        if isinstance(value, Pointer):  # The chip's own addresses are not known.
            return f"{value.buffer.name}+{value.offset:#x}"
        given = (
            "a string" if isinstance(value, str) else "a float" if value.element.is_float else "an integer"
        )
        if given == "an integer" and letter in "eEfFgG":
            given = "a float"
        wanted = "a string" if letter == "s" else "a float" if letter in "eEfFgG" else "an integer"
        if given != wanted:
            kind = given if isinstance(value, str) else value.element
            fix = f"Use {'%s' if given == 'a string' else '%f' if given == 'a float' else '%d'}."
            raise Fault("constraint", f"{match[0]} prints {wanted}, but is given {kind}", fix)
        if isinstance(value, Cells) and value.undefined_array.any():
            return _UNDEFINED
        shown: Any = value if isinstance(value, str) else value.numbers.item()
        if isinstance(value, Cells) and letter in "uoxXc":
            shown %= 1 << (8 if letter == "c" else max(value.element.bits, 32))
        return str(f"%{match['options']}{letter}" % shown)

    return _CONVERSION.sub(converted, format)


def has_known_conversions(format: str) -> bool:
    return "%" not in _CONVERSION.sub("", format)


def count_conversions(format: str) -> int:
    return sum(1 for match in _CONVERSION.finditer(format) if match["letter"])
