"""Transposing, joining and interleaving tiles."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, ResetsMask
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import (
    each,
    element_in,
    located,
    row_major,
    same,
    same_element,
    same_element_size,
    same_valid,
)
from ptodbg.isa.define.verify import Operands, Rule, of_the_verifier
from ptodbg.isa.families import concatenate, elementwise, move, steered
from ptodbg.isa.tile.library import LIBRARY_EVENT, lie_alike, pitch, rows_from
from ptodbg.isa.tile.moving.padding import rest_of_blocks
from ptodbg.isa.tile.pointwise import scalar_loop
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, A5, BLOCK_BYTES, Pipe, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import SMALL_INTEGERS, bf16, f16, f32
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import Space, TileType


def _alike(roles: str) -> list[Rule]:
    first = roles.split()[0]
    return [
        same_element(roles),
        located(roles, Space.UB),
        element_in(first, (*SMALL_INTEGERS, f16, bf16, f32)),
    ]


def _shaped(shape: Callable[[Operands], tuple[int, int]], role: str) -> Callable[[Operands], TileType]:
    return lambda o: o[role].resized(*shape(o))


def _transpose_height(tile: TileType) -> int:
    """The rows that a2a3's vector unit transposes at a time."""
    return 32 if tile.element.size == 1 else 16


def _goes_through_tmp(src: TileType, dst: TileType) -> bool:
    return dst.cols % _transpose_height(dst) == 0 and src.cols % per_block(src.element) == 0


def _is_scalar_transpose(o: Any) -> bool:
    return not _goes_through_tmp(o.src.type, o.dst.type)


def _transposed_blocks(o: Any) -> Place | None:
    (rows, cols), element = o.src.valid, o.src.element
    shape = round_up(cols, per_block(element)), round_up(rows, _transpose_height(o.src.type))
    return None if _is_scalar_transpose(o) else rows_from(o.tmp, element, shape)


_STRAIGHT = "it writes dst straight from src"


@instruction(
    "pto.ttrans",
    "dst[j, i] = src[i, j]",
    pipe=Pipe.V,
    also_on=[Pipe.S],
    rules=[
        *of_the_verifier(*_alike("src tmp dst")),
        located("src dst", Space.UB),
        same_element_size("src dst"),
        each("src", "holds/hold elements of at most 4 bytes", lambda tile: tile.element.size <= 4),
    ],
    a2a3=[
        row_major("src"),
        Rule(
            "tmp is as large as src",
            lambda o: not _goes_through_tmp(o.src, o.dst) or o.tmp.size >= o.src.size,
            verifier_only=True,
        ),
    ],
    a5=[row_major("src", at_run=True)],
    elided=_shaped(lambda o: o.src.valid[::-1], "src"),
    hazards=[
        Clobbers(
            "the start of tmp, for src's valid columns in whole blocks by its valid rows in sixteens, or in "
            "thirty-twos for bytes",
            _transposed_blocks,
            on=A2A3,
        ),
        Clobbers(
            "the rest of the last 32-byte block in each row of dst",
            lambda o: None if _is_scalar_transpose(o) else rest_of_blocks(o.dst, *o.src.valid[::-1]),
            on=A2A3,
        ),
        Apart("tmp", "src", "it transposes src into tmp", on=A2A3),
        Apart("dst", "src", f"in the scalar loop {_STRAIGHT}", on=A2A3, when=_is_scalar_transpose),
        Apart("dst", "src", _STRAIGHT, on=A5, when=lambda o: min(o.src.valid) > 1),
        scalar_loop("unless it goes through tmp", _is_scalar_transpose, A2A3),
    ],
    segments="src tmp dst",
    note="It transposes the valid region of src, though the manual gives a5 the static shape. a2a3 goes "
    "through tmp if dst's columns are a multiple of 16, or of 32 for bytes. Otherwise it runs a scalar loop.",
)
def _ttrans(core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
    is_scalar = core.target is A2A3 and not _goes_through_tmp(src.type, dst.type)
    with core.on(Pipe.S if is_scalar else Pipe.V):
        core.write(dst.window(*src.valid[::-1]), core.read(src).transpose(1, 0))


def _same_rows(roles: str) -> Rule:
    return same(roles, "number of valid rows", lambda tile: tile.valid_rows)


_SIDE_BY_SIDE = _shaped(lambda o: (o.src0.valid_rows, o.src0.valid_cols + o.src1.valid_cols), "src0")


def _joins_inside_a_block(src0: Tile) -> bool:
    return src0.valid[1] % per_block(src0.element) != 0


def _rest_of_joined_blocks(o: Any) -> Place | None:
    if _joins_inside_a_block(o.src0):
        return rest_of_blocks(o.dst, o.dst.valid[0], o.src0.valid[1])
    return rest_of_blocks(o.dst, o.dst.valid[0], o.src0.valid[1] + o.src1.valid[1])


def _is_already_joined(o: Any) -> bool:
    """Whether src1 is the very part of dst that it goes to."""
    start = o.dst.offset + o.src0.valid[1] * o.dst.element.size
    return bool(o.src1.offset == start and (pitch(o.src1) == pitch(o.dst) or o.dst.valid[0] == 1))


_ROW_BY_ROW = "it copies row by row, at dst's pitch"
_APART_FROM_SRC0 = Apart("dst", "src0", _ROW_BY_ROW, when=lambda o: not lie_alike(o.dst, o.src0))


@instruction(
    "pto.tconcat",
    "dst[i] = src0[i] followed by src1[i]",
    pipe=Pipe.V,
    rules=[
        *_alike("src0 src1 dst"),
        _same_rows("src0 src1 dst"),
        Rule("both rows fit in one of dst", lambda o: o.src0.valid_cols + o.src1.valid_cols <= o.dst.cols),
    ],
    a5=[row_major("src0 src1 dst")],
    also_on=[Pipe.S],
    elided=_SIDE_BY_SIDE,
    hazards=[
        Clobbers("the rest of the last 32-byte block in each row of dst", _rest_of_joined_blocks, on=A2A3),
        _APART_FROM_SRC0,
        Apart("dst", "src1", _ROW_BY_ROW, when=lambda o: not _is_already_joined(o)),
        Borrows(
            LIBRARY_EVENT,
            before="V→S MTE2→S",
            after="V→S",
            on=A2A3,
            when=lambda o: _joins_inside_a_block(o.src0),
            case="for the scalar loop",
        ),
    ],
    note="If src0's rows end inside a 32-byte block, a2a3 copies src1 in a scalar loop. No flag follows.",
)
def _tconcat(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
    rows, start = dst.valid[0], src0.valid[1]
    second = Pipe.S if core.target is A2A3 and _joins_inside_a_block(src0) else Pipe.V
    left = core.read(src0.window(rows, start))
    with core.on(second):
        right = core.read(src1.window(rows, src1.valid[1]))
    if second is Pipe.V:
        core.write(dst.window(rows, start + src1.valid[1]), concatenate([left, right]))
        return
    core.write(dst.window(rows, start), left)
    with core.on(second):
        core.write(dst.window(rows, src1.valid[1], col=start), right)


def _wrote_inside_a_block(o: Any) -> bool:
    return any(access.is_write and access.place.low % BLOCK_BYTES for access in o.core.step.accesses)


@instruction(
    "pto.tconcatidx",
    "dst[i] = src0[i, :n0] followed by src1[i, :n1], where n = idx[i, 0] / the size of an index",
    pipe=Pipe.V,
    rules=[
        *_alike("src0 src1 dst"),
        same_element("src0_idx src1_idx dst_idx"),
        element_in("src0_idx", SMALL_INTEGERS),
        located("src0_idx src1_idx", Space.UB),
        _same_rows("src0 src1 src0_idx src1_idx dst"),
        each("src0_idx src1_idx", "has/have a valid column", lambda tile: tile.valid_cols > 0),
    ],
    a5=[row_major("src0 src1 src0_idx src1_idx dst")],
    elided=_SIDE_BY_SIDE,
    also_on=[Pipe.S],
    hazards=[
        _APART_FROM_SRC0,
        Apart("dst", "src1", _ROW_BY_ROW),
        ResetsMask(),
        Borrows(LIBRARY_EVENT, before="MTE2→S S→V", on=A2A3, case="to read the counts on the scalar pipe,"),
        Borrows(
            LIBRARY_EVENT,
            after="V→S S→V S→MTE3",
            on=A2A3,
            when=_wrote_inside_a_block,
            case="where src0's part ends inside a block, in a scalar loop,",
        ),
    ],
    note="The device divides each count by an index's size, though the manual says elements. A row stops at "
    "dst's valid columns. What it does not reach stays as it was. dst_idx, which only C++ has, gets the "
    "length of each joined row, times an index's size.",
)
def _tconcatidx(
    core: Core,
    src0: Tile,
    src1: Tile,
    src0_idx: Tile,
    src1_idx: Tile,
    *,
    dst: Out[Tile],
    dst_idx: Out[Tile] | None = None,
) -> None:
    rows, cols = dst.valid
    with core.on(Pipe.S if core.target is A2A3 else Pipe.V):
        counts = [core.read(idx.window(rows, 1)) for idx in (src0_idx, src1_idx)]
        if dst_idx:
            size = dst_idx.element.size
            lengths = elementwise(lambda left, right: left // size + right // size, *counts)
            joined = elementwise(
                lambda length: np.minimum(length, dst_idx.element.wrap(cols)) * size, lengths
            )
            core.write(dst_idx.window(rows, 1), joined)
    for row in range(rows):
        start = 0
        for src, count, role in zip((src0, src1), counts, ("src0_idx", "src1_idx"), strict=True):
            number = count[row, 0]
            number.undefined = number.undefined if np.any(number.undefined) else None
            unsigned = core.steer(number, role, "a length") % (1 << 64)
            length = min(unsigned // count.element.size, cols - start)
            piece = core.read(src.window(1, length, row))
            core.write(dst.window(1, length, row, start), steered(piece, number))
            start += length


def _paired_rules(roles: str) -> list[Rule]:
    return [
        Rule("the target is a5", lambda o: o.target is not A2A3),
        *_alike(roles),
        row_major(roles),
        each(roles.split()[0], "has an even number of valid columns", lambda tile: tile.valid_cols % 2 == 0),
    ]


_TWO_AND_TWO = [*_paired_rules("src0 src1 dst0 dst1"), same_valid("src0 src1 dst0 dst1")]


@instruction(
    "pto.tinterleave",
    "dst0[i] followed by dst1[i] = src0[i, 0], src1[i, 0], src0[i, 1], src1[i, 1], …",
    pipe=Pipe.V,
    rules=_TWO_AND_TWO,
    hazards=[Apart("dst0", "src0 src1", "it fills a row of dst0 before it reads the sources' second halves")],
)
def _tinterleave(core: Core, src0: Tile, src1: Tile, *, dst0: Out[Tile], dst1: Out[Tile]) -> None:
    rows, cols = dst0.valid
    sources = [core.read(src.window(rows, cols)) for src in (src0, src1)]
    stream = move(lambda *arrays: np.stack(arrays, -1).reshape(rows, 2 * cols), *sources)
    core.write(dst0, stream[:, :cols])
    core.write(dst1.window(rows, cols), stream[:, cols:])


def _deal(core: Core, stream: Cells, dst0: Tile, dst1: Tile) -> None:
    for dst, half in ((dst0, stream[:, 0::2]), (dst1, stream[:, 1::2])):
        core.write(dst.window(*half.shape), half)


@instruction(
    "pto.tdeinterleave",
    "dst0[i] and dst1[i] = the even and the odd elements of src0[i] followed by src1[i]",
    pipe=Pipe.V,
    rules=_TWO_AND_TWO,
    hazards=[Apart(dst, "src1", "it deals a row of src0 before it reads src1") for dst in ("dst0", "dst1")],
)
def _tdeinterleave(core: Core, src0: Tile, src1: Tile, *, dst0: Out[Tile], dst1: Out[Tile]) -> None:
    _deal(core, concatenate([core.read(src.window(*dst0.valid)) for src in (src0, src1)]), dst0, dst1)


@instruction(
    "pto.tdeinterleave",
    "dst0[i] and dst1[i] = the even and the odd elements of src[i]",
    pipe=Pipe.V,
    rules=[*_paired_rules("src dst0 dst1"), _same_rows("src dst0 dst1")],
)
def _tdeinterleave_one(core: Core, src: Tile, *, dst0: Out[Tile], dst1: Out[Tile]) -> None:
    _deal(core, core.read(src), dst0, dst1)
