"""Comparing tiles, and selecting by the result.

A mask holds a bit for each element, least significant first. Its row i is for row i of the data.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Governs, Out, Packed, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, located, row_major, same, same_element, same_valid
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import (
    concatenate,
    elementwise,
    pack_bits,
    poisoned,
    reinterpret,
    select,
    unpack_bits,
)
from ptodbg.isa.tile.pointwise import (
    A5_NUMBERS,
    NUMBERS,
    TMP_IS_A_TILE_IN_UB,
    alike,
    cast,
    clobber_start,
    has_room,
    over,
)
from ptodbg.isa.units.compare import COMPARISONS
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe, lanes_of
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import FLOATS, INT8, INT32, bf16, f16, i1, u8
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Space, TileType

Mode = Literal["eq", "ne", "lt", "le", "gt", "ge"]
_NOTE = (
    "Bit j of a row is bit j % 8 of its byte j // 8. The hardware writes whole vectors of bits: past "
    "the valid columns they are zero on a5, and undefined on a2a3. a2a3 tests 32-bit integers only "
    "for equality, and reads 16-bit ones as f16."
)


_EQUALITY_ONLY = Rule(
    "32-bit integers are compared only with eq or ne, since any other mode gives the mask of eq",
    lambda o: o["src" if o.has("src") else "src0"].element not in INT32 or o.cmp_mode in ("eq", "ne"),
    at_run=True,
    fix="Convert to f32 with pto.tcvt first.",
)


def _compare(core: Core, mode: Mode, left: Cells, right: Cells) -> Cells:
    meant = elementwise(COMPARISONS[mode], left, right, to=i1)
    if core.target is not A2A3 or left.element.is_float:
        return meant
    if left.element.size != 2:
        return elementwise(np.not_equal if mode == "ne" else np.equal, left, right, to=i1)
    done = elementwise(COMPARISONS[mode], reinterpret(left, f16), reinterpret(right, f16), to=i1)
    differ = (done.values != meant.values) & ~done.undefined_array
    if differ.any():
        message = (
            f"a2a3 compares the bits of 16-bit integers as f16, so the bit at "
            f"{np.argwhere(differ)[0].tolist()} is not that of `{mode}` "
            f"({differ.sum()} of {differ.size} elements)"
        )
        core.report("target-dependent", message, "Convert to f32 with pto.tcvt first.")
    return done


def _write_mask(core: Core, dst: Tile, truths: Cells, compared: Tile) -> None:
    packed = pack_bits(truths)
    rows, used = packed.shape
    # a2a3 stores the bits of one vector at a time; a5 joins vectors until it has 16 bytes.
    unit = max(lanes_of(compared.element) // 8, 1 if core.target is A2A3 else 16)
    spare = min(-used % unit, dst.type.cols - used)
    if spare > 0:
        filler = poisoned(Cells.of(np.zeros((rows, spare)), u8), core.target is A2A3)
        packed = concatenate([packed, filler])
    core.write(dst.window(*packed.shape), packed)


def _mask_of(source: TileType) -> TileType:
    return source.resized(source.valid_rows, ceil_div(source.valid_cols, 8), u8)


def _same_rows(roles: str) -> Rule:
    return same(roles, "valid rows", lambda tile: tile.valid_rows)


@instruction(
    "pto.tcmp",
    "bit j of dst's row i = src0[i, j] cmp_mode src1[i, j]",
    pipe=Pipe.V,
    rules=[same_element("src0 src1"), element_in("dst", INT8), located("src0 src1 dst", Space.UB)],
    a2a3=[
        element_in("src0", (*INT32, *FLOATS)),
        same_valid("src0 src1"),
        _same_rows("src0 dst"),
        _EQUALITY_ONLY,
    ],
    a5=[element_in("src0", A5_NUMBERS)],
    elided=lambda o: _mask_of(o.src0),
    note=_NOTE,
)
def _tcmp(core: Core, src0: Tile, src1: Tile, *, dst: Out[Packed[Tile]], cmp_mode: Mode = "eq") -> None:
    _write_mask(core, dst, _compare(core, cmp_mode, *over(core, src0, src0, src1)), src0)


@instruction(
    "pto.tcmps",
    "bit j of dst's row i = src[i, j] cmp_mode scalar",
    pipe=Pipe.V,
    rules=[located("src dst", Space.UB), _same_rows("src dst")],
    a2a3=[element_in("src", NUMBERS), _EQUALITY_ONLY],
    a5=[element_in("src", A5_NUMBERS)],
    elided=lambda o: _mask_of(o.src),
    note=_NOTE,
)
def _tcmps(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Packed[Tile]], cmp_mode: Mode = "eq") -> None:
    _write_mask(core, dst, _compare(core, cmp_mode, core.read(src), cast(scalar, src.element)), src)


def _read_mask(core: Core, mask: Tile, dst: Tile) -> Cells:
    rows, cols = dst.valid
    return unpack_bits(core.read(mask.window(rows, ceil_div(cols, 8 * mask.element.size))))[:, :cols]


def _address_bytes(dst: TileType) -> int:
    """a2a3 passes the mask's address through tmp, in this many bytes."""
    return 16 if dst.element.size == 2 else 8


@instruction(
    "pto.tsel",
    "dst[i, j] = src0[i, j] if bit j of mask's row i is set, else src1[i, j]",
    pipe=Pipe.V,
    rules=[same_element("src0 src1 dst"), row_major("src0 src1 dst"), *TMP_IS_A_TILE_IN_UB],
    a2a3=[
        element_in("dst", (*NUMBERS, bf16)),
        Rule("tmp's elements have 4 bytes", lambda o: o.tmp.element.size == 4),
        has_room("the mask's address", lambda o: _address_bytes(o.dst)),
    ],
    a5=[element_in("dst", A5_NUMBERS)],
    elided=lambda o: o.src0,
    segments="mask src0 src1 tmp* dst",
)
def _tsel(
    core: Core,
    mask: Governs[Packed[Tile]],
    src0: Tile,
    src1: Tile,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
) -> None:
    result = select(_read_mask(core, mask, dst), *over(core, dst, src0, src1))
    clobber_start(core, tmp, _address_bytes(dst.type))
    core.write(dst, result)


_TSELS = "dst[i, j] = src[i, j] if bit j of mask's row i is set, else scalar"
_TSELS_ON_A5 = [element_in("dst", A5_NUMBERS), row_major("mask")]


@instruction(
    "pto.tsels",
    _TSELS,
    pipe=Pipe.V,
    rules=alike("src dst"),
    a2a3=[
        element_in("dst", NUMBERS),
        same_element("tmp dst"),
        row_major("tmp"),
        has_room("a row of src", lambda o: o.src.cols * o.src.element.size),
    ],
    a5=_TSELS_ON_A5,
    elided=lambda o: o.src,
    segments="mask src tmp* scalar dst",
)
def _tsels(
    core: Core,
    mask: Governs[Packed[Tile]],
    src: Tile,
    tmp: Scratch[Tile] | None,
    scalar: Scalar,
    *,
    dst: Out[Tile],
) -> None:
    (cells,) = over(core, dst, src)
    result = select(_read_mask(core, mask, dst), cells, cast(scalar, src.element))
    clobber_start(core, tmp, src.element.size)
    core.write(dst, result)


@instruction(
    "pto.tsels",
    _TSELS,
    pipe=Pipe.V,
    rules=alike("src dst"),
    a2a3=[element_in("dst", NUMBERS)],
    a5=_TSELS_ON_A5,
    elided=lambda o: o.src,
    segments="mask src tmp* scalar dst",
)
def _tsels_without_tmp(
    core: Core, mask: Governs[Packed[Tile]], src: Tile, scalar: Scalar, *, dst: Out[Tile]
) -> None:
    _tsels(core, mask, src, None, scalar, dst=dst)
