"""Sorting groups of 32 scores into records, and merging sorted lists of records."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, ResetsMask
from ptodbg.isa.define.operands import InOut, Out, Scratch, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, located, row_major, same, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import concatenate, poisoned
from ptodbg.isa.tile.library import LIBRARY_EVENT, rows_from
from ptodbg.isa.tile.lines import as_indices, sized, unless_elided
from ptodbg.isa.units.sort import (
    GROUP,
    MERGES_AS_IT_READS,
    RECORD_NOTE,
    SORTS_AS_IT_READS,
    WAYS,
    merge,
    per_record,
    sort,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import FLOATS, INT16, INT32
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

T = TypeVar("T")

_MOST_GROUPS = 255
"""In one instruction."""


def _padded_row(o: Any) -> Place | None:
    cols, element = o.src.valid[1], o.src.element
    if not (cols % GROUP and o.dst.valid[0]):
        return None
    # a5's library compares bytes with the limit in elements.
    is_copied_whole = cols * (1 if o.core.target is A2A3 else element.size) <= _MOST_GROUPS * GROUP
    return rows_from(o.tmp, element, [round_up(cols, GROUP) if is_copied_whole else GROUP])


def _padding_records(o: Any) -> Place | None:
    cols, width = o.src.valid[1], per_record(o.src.element)
    padding = min(round_up(cols, GROUP) * width, o.dst.type.cols) - cols * width
    return o.dst.window(o.dst.valid[0], padding, col=cols * width) if padding > 0 and o.dst.valid[0] else None


@instruction(
    "pto.tsort32",
    "dst[i, :] = (src[i, j], idx[i, j]) records, each 32 of them sorted by descending src",
    pipe=Pipe.V,
    rules=[
        located("src idx tmp dst", Space.UB),
        row_major("src idx tmp dst"),
        same_element("src dst"),
        element_in("src", FLOATS),
        element_in("idx", INT32),
        unless_elided(
            Rule(
                "src's valid columns are a multiple of 32, unless there is a tmp to pad the rest in",
                lambda o: o.has("tmp") or o.src.valid_cols % GROUP == 0,
                at_run=True,
            )
        ),
    ],
    a2a3=[Rule("tmp is as large as src", lambda o: o.tmp.size >= o.src.size, verifier_only=True)],
    hazards=[
        Clobbers(
            "for a short last group, a padded row at the start of tmp, or just that group of a long row",
            _padded_row,
        ),
        Clobbers("the rest of a short last group's 32 records", _padding_records),
        Apart(
            "dst",
            "src idx",
            SORTS_AS_IT_READS,
            when=lambda o: o.dst.valid[0] * o.src.valid[1] > GROUP,
        ),
        ResetsMask("for a short last group", lambda o: o.src.valid[1] % GROUP),
        Apart("tmp", "idx", "it pads a row in tmp before it reads the indices"),
    ],
    elided=lambda o: {
        "dst": sized(o.src, cols=o.src.cols * per_record(o.src.element)),
        "idx": as_indices(o.idx),
    },
    segments="src idx tmp dst",
    note=f"{RECORD_NOTE} Equal scores keep their order. An idx of one valid row serves every row.",
)
def _tsort32(core: Core, src: Tile, idx: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
    rows, cols = dst.valid[0], src.valid[1]
    if not (rows and cols):
        return
    scores = core.read(src.window(rows, cols))
    indices = core.read(idx.window(1 if idx.valid[0] == 1 else rows, cols)).broadcast_to((rows, cols))
    if indices.element not in INT32:
        raise Fault("constraint", f"idx holds {indices.element}, where 32-bit integers are expected")
    whole, width = cols - cols % GROUP, per_record(src.element)
    parts = [
        sort(*(cells[:, start:end].reshape(rows, -1, size) for cells in (scores, indices))).reshape(rows, -1)
        for start, end, size in ((0, whole, GROUP), (whole, cols, cols - whole))
        if start < end
    ]
    core.write(dst.window(rows, cols * width), concatenate(parts))


def _single_row(roles: str) -> Rule:
    return unless_elided(each(roles, "has/have one row", lambda tile: tile.rows == 1))


@instruction(
    "pto.tmrgsort",
    "dst = src, with each four neighbouring sorted lists of block_len elements merged into one",
    pipe=Pipe.V,
    rules=[
        same_element("src dst"),
        element_in("src", FLOATS),
        _single_row("src dst"),
        same("src dst", "columns", lambda tile: tile.cols, verifier_only=True),
        Rule("block_len is a positive multiple of 64", lambda o: o.block_len > 0 and o.block_len % 64 == 0),
        Rule(
            "src's valid columns hold 1 to 255 groups of four lists",
            lambda o: not o.src.valid_cols or 1 <= o.src.valid_cols // (WAYS * o.block_len) <= 255,
            at_run=True,
        ),
    ],
    hazards=[Apart("dst", "src", MERGES_AS_IT_READS)],
    segments="src block_len dst tmp excuted",
    note=f"{RECORD_NOTE} What is left after the last four whole lists is not copied.",
)
def _tmrgsort_blocks(core: Core, src: Tile, block_len: int, *, dst: Out[Tile]) -> None:
    if block_len <= 0 or block_len % per_record(src.element):
        return
    if count := src.valid[1] - src.valid[1] % (WAYS * block_len):
        lists = core.read(src.window(1, count)).reshape(-1, WAYS, block_len)
        merged, _ = merge(core, [lists[:, way] for way in range(WAYS)])
        core.write(dst.window(1, count), merged.reshape(1, count))


def _lists_and_tmp(ins: Sequence[T], no_tmp: bool) -> tuple[Sequence[T], T | None]:
    return (ins, None) if no_tmp else (ins[:-1], ins[-1])


def _has_room_to_merge(o: Operands) -> bool:
    lists, tmp = _lists_and_tmp(o.srcs, o.no_tmp)
    return tmp is None or tmp.cols >= max(o.dst.cols, sum(tile.valid_cols for tile in lists))


@instruction(
    "pto.tmrgsort",
    "dst = the first records of the merge of the sorted lists src0, src1, …",
    pipe=Pipe.V,
    rules=[
        Rule("there are 2 to 4 lists", lambda o: 2 <= len(_lists_and_tmp(o.srcs, o.no_tmp)[0]) <= WAYS),
        element_in("dst", FLOATS),
        _single_row("dst"),
        Rule(
            "the lists and tmp are single rows of dst's element type",
            lambda o: all(tile.rows == 1 and tile.element is o.dst.element for tile in o.srcs),
        ),
        Rule(
            "tmp is as wide as dst, and as all the lists' valid columns together",
            _has_room_to_merge,
            verifier_only=True,
        ),
        Rule(
            "excuted is a vector<4xi16>", lambda o: o.excuted.shape == (WAYS,) and o.excuted.element in INT16
        ),
    ],
    hazards=[
        Apart("srcs", "srcs", "it merges into tmp while it reads the lists"),
        Apart("dst", "srcs", f"with no_tmp {MERGES_AS_IT_READS}", when=lambda o: o.no_tmp),
        Borrows(LIBRARY_EVENT, after="V→S", when=lambda o: o.exhausted, case="with exhausted"),
    ],
    note=f"{RECORD_NOTE} The last of the ins is tmp, unless no_tmp is given. With exhausted the merge stops "
    "when any list runs out, excuted tells how many records each gave, and the rest of dst is what tmp held "
    "before. Of equal scores the earlier list's comes first. The verifier wants room in tmp for all of the "
    "lists' columns, but upstream's device tests give it only the valid ones.",
)
def _tmrgsort_lists(
    core: Core,
    srcs: tuple[Tile, ...],
    *,
    dst: Out[Tile],
    excuted: InOut[Tensor],
    exhausted: bool = False,
    no_tmp: bool = False,
) -> None:
    sources, tmp = _lists_and_tmp(srcs, no_tmp)
    width, cols = per_record(dst.element), dst.valid[1]
    lists = [core.read(src.window(1, src.valid[1] // width * width))[0] for src in sources]
    merged, counts = merge(core, lists, exhausted)
    (length,), result = merged.shape, merged[None, :cols]
    if tmp:
        core.write(tmp.window(1, length), merged[None])
    if length < cols and tmp:
        result = concatenate([result, core.read(tmp.window(1, cols - length, col=length))])
    elif length < cols:
        core.clobber(dst.window(1, cols - length, col=length))
    core.write(dst.window(*result.shape), result)
    if exhausted:
        taken = Cells.of([*counts, 0, 0][:WAYS], excuted.element)
        core.assign(
            core.step.instruction.roles["excuted"], poisoned(taken, bool(merged.undefined_array.any()))
        )
