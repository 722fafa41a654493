"""Comparing tiles, and selecting by the result.

A mask holds a bit for each element, least significant first. Its row i is for row i of the data.
"""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.hazards import Borrows, Clobbers
from ptodbg.isa.define.operands import Governs, Out, Packed, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, located, row_major, same, same_element, same_valid
from ptodbg.isa.define.verify import Rule, of_the_verifier
from ptodbg.isa.families import (
    concatenate,
    poisoned,
    reinterpret,
    select,
)
from ptodbg.isa.tile.pointwise import (
    A5_NUMBERS,
    NUMBERS,
    TMP_IS_A_TILE_IN_UB,
    alike,
    deliver_counted,
    first_bytes,
    has_room,
    over,
    tmp_apart,
)
from ptodbg.isa.units.compare import Comparison, compared
from ptodbg.isa.units.convert import cast_as_in_c
from ptodbg.isa.units.packed_masks import read_bits, write_bits
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe, lanes_of
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import FLOATS, INT8, INT32, bf16, f16, i1, u8
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Space, TileType

_NOTE = (
    "Bit j of a row is bit j % 8 of its byte j // 8. The hardware writes whole vectors of bits: past the "
    "valid columns they are zero on a5, and undefined on a2a3. a2a3 tests 32-bit integers only for "
    "equality, and reads 16-bit ones as f16. So does the device library, though the verifier accepts every "
    "mode; any mode of a 32-bit integer gives the mask of eq."
)


_EQUALITY_ONLY = Rule(
    "32-bit integers are compared only with eq or ne, since any other mode gives the mask of eq",
    lambda o: o["src" if o.has("src") else "src0"].element not in INT32 or o.cmp_mode in ("eq", "ne"),
    at_run=True,
    fix="Convert to f32 with pto.tcvt first.",
)


def _compare(core: Core, mode: Comparison, left: Cells, right: Cells) -> Cells:
    meant = compared(mode, left, right)
    if core.target is not A2A3 or left.element.is_float:
        return meant
    if left.element.size != 2:
        return compared("ne" if mode == "ne" else "eq", left, right)
    done = compared(mode, reinterpret(left, f16), reinterpret(right, f16))
    differ = (done.values != meant.values) & ~done.undefined_array
    if differ.any():
        message = (
            f"a2a3 compares the bits of 16-bit integers as f16, so the bit at "
            f"{np.argwhere(differ)[0].tolist()} is not that of `{mode}` "
            f"({differ.sum()} of {differ.size} elements)"
        )
        core.report("target-dependent", message, "Convert to f32 with pto.tcvt first.")
    return done


def _write_mask(core: Core, dst: Tile, truths: Cells, source: Tile) -> None:
    rows, cols = truths.shape
    used = ceil_div(cols, 8)
    # a2a3 stores the bits of one vector at a time; a5 joins vectors until it has 16 bytes.
    unit = max(lanes_of(source.element) // 8, 1 if core.target is A2A3 else 16)
    spare = max(min(-used % unit, dst.type.cols - used), 0)
    if -cols % 8:
        truths = concatenate([truths, Cells.of(np.zeros((rows, -cols % 8)), i1)])
    if spare:
        filler = Cells.of(np.zeros((rows, 8 * spare)), i1)
        truths = concatenate([truths, poisoned(filler, core.target is A2A3)])
    reset_vector_mask(core)
    write_bits(core, dst.window(rows, used + spare), truths)


def _mask_of(source: TileType) -> TileType:
    return source.resized(source.valid_rows, ceil_div(source.valid_cols, 8), u8)


def _same_rows(roles: str) -> Rule:
    return same(roles, "valid rows", lambda tile: tile.valid_rows)


@instruction(
    "pto.tcmp",
    "bit j of dst's row i = src0[i, j] cmp_mode src1[i, j]",
    pipe=Pipe.V,
    rules=[
        same_element("src0 src1"),
        element_in("dst", INT8),
        located("src0 src1 dst", Space.UB),
        row_major("src0 src1 dst", at_run=True),
    ],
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
def _tcmp(core: Core, src0: Tile, src1: Tile, *, dst: Out[Packed[Tile]], cmp_mode: Comparison = "eq") -> None:
    _write_mask(core, dst, _compare(core, cmp_mode, *over(core, src0, src0, src1)), src0)


@instruction(
    "pto.tcmps",
    "bit j of dst's row i = src[i, j] cmp_mode scalar",
    pipe=Pipe.V,
    rules=[located("src dst", Space.UB), _same_rows("src dst"), row_major("src dst", at_run=True)],
    a2a3=[element_in("src", NUMBERS), _EQUALITY_ONLY],
    a5=[element_in("src", A5_NUMBERS)],
    elided=lambda o: _mask_of(o.src),
    note=_NOTE,
)
def _tcmps(
    core: Core, src: Tile, scalar: Scalar, *, dst: Out[Packed[Tile]], cmp_mode: Comparison = "eq"
) -> None:
    _write_mask(core, dst, _compare(core, cmp_mode, core.read(src), cast_as_in_c(scalar, src.element)), src)


@instruction(
    "pto.tcmps",
    "bit j of dst's row i = src[i, j] cmp_mode holder[0, 0]",
    pipe=Pipe.V,
    also_on=[Pipe.S],
    rules=[located("src holder dst", Space.UB), same_element("src holder"), _same_rows("src dst")],
    a2a3=[element_in("src", NUMBERS), _EQUALITY_ONLY],
    a5=[element_in("src", A5_NUMBERS)],
    hazards=[Borrows(0, before="V→S MTE1→S MTE2→S", on=A2A3, case="to read holder on the scalar pipe,")],
    note=f"{_NOTE} For 64-bit elements a5 compares with all of holder, as pto.tcmp does.",
)
def _tcmps_held(
    core: Core, src: Tile, holder: Tile, *, dst: Out[Packed[Tile]], cmp_mode: Comparison = "eq"
) -> None:
    with core.on(Pipe.S if core.target is A2A3 else Pipe.V):
        other = core.read(holder.window(*src.valid) if src.element.size == 8 else holder.window(1, 1))
    _write_mask(core, dst, _compare(core, cmp_mode, core.read(src), other), src)


def _read_mask(core: Core, mask: Tile, dst: Tile) -> Cells:
    rows, cols = dst.valid
    return read_bits(core, mask.window(rows, ceil_div(cols, 8 * mask.element.size)))[:, :cols]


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
        Rule("tmp's elements have 4 bytes", lambda o: o.tmp.element.size == 4, verifier_only=True),
        has_room("the mask's address", lambda o: _address_bytes(o.dst)),
    ],
    a5=[element_in("dst", A5_NUMBERS)],
    elided=lambda o: o.src0,
    hazards=[
        Clobbers(
            "8 bytes of tmp, or 16 for 16-bit elements",
            lambda o: first_bytes(o.tmp, _address_bytes(o.dst.type)),
            on=A2A3,
        ),
        tmp_apart("mask src0 src1 dst"),
    ],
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
    deliver_counted(core, dst, result)


_TSELS = "dst[i, j] = src[i, j] if bit j of mask's row i is set, else scalar"
_TSELS_ON_A5 = [element_in("dst", A5_NUMBERS), row_major("mask")]


@instruction(
    "pto.tsels",
    _TSELS,
    pipe=Pipe.V,
    rules=alike("src dst"),
    a2a3=[
        element_in("dst", NUMBERS),
        *of_the_verifier(
            same_element("tmp dst"),
            row_major("tmp"),
            has_room("a row of src", lambda o: o.src.cols * o.src.element.size),
        ),
    ],
    also_on=[Pipe.S],
    hazards=[Borrows(0, before="S→V", after="S→V", on=A2A3), tmp_apart("mask src")],
    note="a2a3 stores scalar in tmp from the scalar pipe, which waits for no earlier use of tmp.",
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
    (cells,), otherwise = over(core, dst, src), cast_as_in_c(scalar, src.element)
    result = select(_read_mask(core, mask, dst), cells, otherwise)
    if tmp and core.target is A2A3:
        _pass_through(core, tmp, otherwise)
    deliver_counted(core, dst, result)


def _pass_through(core: Core, tmp: Tile, scalar: Cells) -> None:
    """Storing the bits that are there already can spoil no earlier select."""
    place = tmp.pointer.cast(scalar.element).window(())
    held, undefined = place.load()
    if np.any(undefined) or held.tobytes() != scalar.values.tobytes():
        with core.on(Pipe.S):
            core.write(place, scalar)
    core.read(place)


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
