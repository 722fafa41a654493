"""A tile's pad value, and TFILLPAD."""

from __future__ import annotations

from math import inf
from typing import Literal

from ptodbg.isa.define.hazards import Borrows, Hazard, ResetsMask
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, located, same, same_element_size
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.tile.cube.fractals import in_pairs
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, Pipe, per_block
from ptodbg.machine.values import Tile
from ptodbg.program.ops import Function
from ptodbg.program.types import Space, TileType


def pad_value(core: Core, tile: TileType) -> Cells:
    """`min` and `max` are ±inf in the C++ library, and the finite extremes in PTOAS's own back end.

    Floats of 8 bits or fewer always pad with zero bits.
    """
    element = tile.element
    if isinstance(tile.pad, int):
        return Cells.of(element.unsigned.wrap(tile.pad), element.unsigned)
    if tile.pad in ("null", "zero") or (element.is_float and element.size == 1):
        return Cells.of(0, element.unsigned)
    is_finite = not element.is_float or _is_for_vpto(core.frame.routine.function)
    return Cells.of((element.limits if is_finite else (-inf, inf))[tile.pad == "max"], element)


def _is_for_vpto(function: Function) -> bool:
    """Unless the program names its back end: only that one marks whole modules with a kind of core."""
    is_marked = "pto.kernel_kind" in function.module_attributes or "pto.aicore" in function.attributes
    return bool(function.attributes.get("pto.backend", "vpto" if is_marked else "emitc") == "vpto")


def rest_of_blocks(tile: Tile, rows: int, cols: int) -> Place | None:
    """Beyond a corner of the tile, what remains of the 32-byte blocks in which its runs end."""
    type = tile.type
    along_rows = type.layout.inner_row_major or (type.layout.outer_row_major and not type.layout.is_fractal)
    end, limit = (cols, type.cols) if along_rows else (rows, type.rows)
    rest = min(-end % per_block(type.element), limit - end)
    if rest <= 0 or not (rows and cols):
        return None
    return tile.window(rows, rest, 0, cols) if along_rows else tile.window(rest, cols, rows, 0)


def _is_in_l1(o: Operands) -> bool:
    return o.dst.space is Space.L1


_RULES = [
    located("src dst", Space.UB, Space.L1),
    same("src dst", "memory", lambda tile: tile.space),
    same_element_size("src dst"),
    each("dst", "has elements of at most 4 bytes", lambda tile: tile.element.size <= 4),
    each("dst", "has a pad value", lambda tile: tile.pad != "null" or tile.elided or tile.space is Space.L1),
    Rule("dst is no smaller than src", lambda o: o.dst.rows >= o.src.rows and o.dst.cols >= o.src.cols),
    Rule("in L1, src and dst have the same type", lambda o: not _is_in_l1(o) or o.src == o.dst),
    Rule(
        "padValue is only given in L1, and is dst's pad", lambda o: o.pad_value == o.dst.pad and _is_in_l1(o)
    ),
    Rule("in L1 the pad is zero", lambda o: not _is_in_l1(o) or o.dst.pad in ("zero", "null"), at_run=True),
]
_FORMULA = "dst[i, j] = src[i, j] in the valid region of src, and dst's pad value around it"
_NOTE = (
    "It fills whole rows, down to the last valid row of dst, as the C++ library does; PTOAS's own stops at "
    "dst's valid columns when it works in place. Where src has the same pad value, a2a3 counts on its load "
    "to have padded the last block of each row. In L1 nothing is copied: it zeroes the rows and the columns "
    "of fractals beyond dst's valid region."
)
_PADS_BYTES_ONE_BY_ONE = Borrows(
    0,
    before="V→S",
    on=A2A3,
    when=lambda o: (
        o.dst.type.space is Space.UB and o.dst.element.size == 1 and o.src.type.pad != o.dst.type.pad
    ),
    case="for 8-bit elements in UB,",
)
_HAZARDS: list[Hazard] = [_PADS_BYTES_ONE_BY_ONE, ResetsMask("in UB", lambda o: o.dst.type.space is Space.UB)]


def _pipe(o: Operands) -> Pipe:
    """MTE2 in L1, and V in UB"""
    return Pipe.MTE2 if _is_in_l1(o) else Pipe.V


def _tfillpad(
    core: Core, src: Tile, *, dst: Out[Tile], pad_value: Literal["null", "zero", "max", "min"] | None = None
) -> None:
    src, dst = in_pairs(core, src), in_pairs(core, dst)
    if dst.type.space is Space.L1:
        rows, cols = dst.valid
        cols += -cols % dst.type.fractal_shape[1]
        _fill_around(core, dst, rows, cols, dst.type.rows)
        return
    if core.target is A2A3 and src.type.pad == dst.type.pad:
        _check_padded_already(core, src)
    if (src.buffer, src.offset, src.storage.strides) != (dst.buffer, dst.offset, dst.storage.strides):
        core.write(dst.window(*src.valid), core.read(src))
    _fill_around(core, dst, *src.valid, dst.valid[0])


def _check_padded_already(core: Core, src: Tile) -> None:
    if not (rest := rest_of_blocks(src, *src.valid)) or rest.high > rest.buffer.size:
        return
    (values, _), pad = rest.load(), pad_value(core, src.type).values
    if (values.view(src.element.unsigned.dtype) != pad.view(src.element.unsigned.dtype)).any():
        message = (
            "src has dst's pad value in its type, so a2a3 leaves the rest of each row's last block as it is, "
            "and here that holds something else; ptodbg fills it"
        )
        core.report("target-dependent", message, "Give src's type no pad value.")


def _fill_around(core: Core, tile: Tile, rows: int, cols: int, last_row: int) -> None:
    pad, width = pad_value(core, tile.type), tile.type.cols
    if cols < width:
        core.write(tile.window(rows, width - cols, 0, cols), pad)
    if rows < last_row:
        core.write(tile.window(last_row - rows, width, rows, 0), pad)


# The compiler now infers the variant from the shapes and addresses. The ISA manual still names each.
for _name in ("pto.tfillpad", "pto.tfillpad_expand", "pto.tfillpad_inplace"):
    instruction(_name, _FORMULA, pipe=_pipe, rules=_RULES, hazards=_HAZARDS, note=_NOTE)(_tfillpad)
