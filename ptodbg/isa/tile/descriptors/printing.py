"""What a kernel says to its author."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.define.operands import Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.printing import count_conversions, formatted, has_known_conversions, table
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import f16, f32, i8, i16, i32, u8, u16, u32
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import Space, format_shape

_PRINTABLE = (Space.GM, Space.UB, Space.L1, Space.L0C, None)
_FORMATS = {"width8_precision4": (8, 4), "width8_precision2": (8, 2), "width10_precision6": (10, 6)}


@instruction(
    "pto.tprint",
    "waits for every pipe, then prints src",
    pipe=Pipe.ALL,
    rules=[
        Rule(
            "a tile outside UB is printed through tmp",
            lambda o: o.src.space in (Space.UB, Space.GM, None) or o.has("tmp"),
        ),
        each("src", "is in GM, UB, L1 or L0C", lambda type: type.space in _PRINTABLE, at_run=True),
        element_in("src", (f16, f32, i8, u8, i16, u16, i32, u32), at_run=True),
    ],
    a5=[each("src", "is not in L1", lambda type: type.space is not Space.L1, at_run=True)],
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
    return count_conversions(format) <= 1 and has_known_conversions(format)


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


@instruction("pto.trap", "ends the kernel with an error")
def _trap(core: Core) -> None:
    raise Fault("constraint", "the program reached pto.trap", "Step back to see the condition that led here.")
