"""Transposing, joining and interleaving tiles."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, located, row_major, same, same_element, same_valid
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import concatenate, move, steered
from ptodbg.isa.tile.moving.padding import rest_of_blocks
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import SMALL_INTEGERS, bf16, f16, f32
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
    """a2a3 transposes through tmp, this many rows at a time, if dst's rows are multiples of it."""
    return 32 if tile.element.size == 1 else 16


@instruction(
    "pto.ttrans",
    "dst[j, i] = src[i, j]",
    pipe=Pipe.V,
    rules=_alike("src tmp dst"),
    a2a3=[
        row_major("src"),
        Rule(
            "tmp is as large as src",
            lambda o: o.dst.cols % _transpose_height(o.dst) or o.tmp.size >= o.src.size,
        ),
    ],
    elided=_shaped(lambda o: o.src.valid[::-1], "src"),
    segments="src tmp dst",
    note="It transposes the valid region of src. a2a3 clobbers tmp, and the rest of the last 32-byte block "
    "in each row of dst.",
)
def _ttrans(core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
    rows, cols = src.valid
    cells = core.read(src).transpose(1, 0)
    if core.target is A2A3 and dst.type.cols % (height := _transpose_height(dst.type)) == 0:
        if tmp:
            used = cols * (rows + -rows % height)
            core.clobber(tmp.pointer.window([min(used, tmp.type.size // tmp.element.size)]))
        if rest := rest_of_blocks(dst, cols, rows):
            core.clobber(rest)
    core.write(dst.window(cols, rows), cells)


def _same_rows(roles: str) -> Rule:
    return same(roles, "number of valid rows", lambda tile: tile.valid_rows)


_SIDE_BY_SIDE = _shaped(lambda o: (o.src0.valid_rows, o.src0.valid_cols + o.src1.valid_cols), "src0")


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
    elided=_SIDE_BY_SIDE,
)
def _tconcat(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
    joined = concatenate([core.read(src.window(dst.valid[0], src.valid[1])) for src in (src0, src1)])
    core.write(dst.window(*joined.shape), joined)


@instruction(
    "pto.tconcatidx",
    "dst[i] = src0[i, :n0] followed by src1[i, :n1], where n = idx[i, 0] / the size of an index",
    pipe=Pipe.V,
    rules=[
        *_alike("src0 src1 dst"),
        same_element("src0_idx src1_idx"),
        element_in("src0_idx", SMALL_INTEGERS),
        located("src0_idx src1_idx", Space.UB),
        _same_rows("src0 src1 src0_idx src1_idx dst"),
        each("src0_idx src1_idx", "has/have a valid column", lambda tile: tile.valid_cols > 0),
    ],
    a5=[row_major("src0 src1 src0_idx src1_idx dst")],
    elided=_SIDE_BY_SIDE,
    note="A row stops at dst's valid columns. What it does not reach stays as it was.",
)
def _tconcatidx(
    core: Core, src0: Tile, src1: Tile, src0_idx: Tile, src1_idx: Tile, *, dst: Out[Tile]
) -> None:
    rows, cols = dst.valid
    counts = [core.read(idx.window(rows, 1)) for idx in (src0_idx, src1_idx)]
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
