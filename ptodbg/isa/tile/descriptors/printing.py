"""What a kernel says to its author."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Literal

from ptodbg.isa.define.operands import Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import f16, f32, i8, i16, i32, u8, u16, u32
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import Space, format_shape

_FORMATS = {"width8_precision4": (8, 4), "width8_precision2": (8, 2), "width10_precision6": (10, 6)}
_CONVERSION = re.compile(r"%%|%(?P<options>[-+ #0]*\d*(?:\.\d+)?)[hlzjt]*(?P<letter>[diuoxXeEfFgGcs])")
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


@instruction(
    "pto.tprint",
    "waits for every pipe, then prints src",
    pipe=Pipe.ALL,
    rules=[
        Rule(
            "a tile outside UB is printed through tmp",
            lambda o: o.src.space in (Space.UB, Space.GM, None) or o.has("tmp"),
        ),
        element_in("src", (f16, f32, i8, u8, i16, u16, i32, u32), at_run=True),
    ],
    segments="src tmp",
    note="All of a tile is printed, with rules around its valid region, and ? for what is undefined.",
)
def _tprint(
    core: Core,
    src: Tile | View,
    tmp: Scratch[View] | None = None,
    *,
    print_format: Literal[
        "width8_precision4", "width8_precision2", "width10_precision6"
    ] = "width8_precision4",
    op: Op,
) -> None:
    core.barrier()
    if isinstance(src, Tile):
        cells, valid, description = core.read(src.window(*src.shape)), src.valid, str(src.type)
        if tmp and src.type.space is not Space.UB:
            core.clobber(tmp)
    else:
        cols = src.shape[-1] if src.shape else 1
        valid = (src.count // max(cols, 1), cols)
        cells, description = core.read(src).reshape(*valid), f"{format_shape(src.shape)} {src.element} view"
    lines = table(cells, valid, *_FORMATS[print_format])
    core.print("\n".join([f"{op.operands[0].name}: {description}", *lines, ""]))


def _has_one_conversion(format: str) -> bool:
    conversions = [match for match in _CONVERSION.finditer(format) if match["letter"]]
    return len(conversions) <= 1 and has_known_conversions(format)


@instruction(
    "pto.print",
    "printf(format, scalar)",
    rules=[
        each("format", "has at most one conversion, of a number", _has_one_conversion, kind="unsupported")
    ],
    note="An undefined scalar shows as ?.",
)
def _print(core: Core, format: str, scalar: Scalar) -> None:
    core.print(formatted(format, [scalar]))


def formatted(format: str, values: Sequence[Cells | str]) -> str:
    """As printf has it."""
    remaining = iter(values)

    def converted(match: re.Match[str]) -> str:
        if not (letter := match["letter"]):
            return "%"
        if (value := next(remaining, None)) is None:
            raise Fault("constraint", f"no value is left for {match[0]} to print", "Pass one for each %.")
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
        if isinstance(value, Cells) and value.undefined is not None:
            return _UNDEFINED
        shown: Any = value if isinstance(value, str) else value.numbers.item()
        if isinstance(value, Cells) and letter in "uoxXc":
            shown %= 1 << (8 if letter == "c" else max(value.element.bits, 32))
        return str(f"%{match['options']}{letter}" % shown)

    return _CONVERSION.sub(converted, format)


def has_known_conversions(format: str) -> bool:
    return "%" not in _CONVERSION.sub("", format)


@instruction("pto.trap", "ends the kernel with an error")
def _trap(core: Core) -> None:
    raise Fault("constraint", "the program reached pto.trap", "Step back to see the condition that led here.")
