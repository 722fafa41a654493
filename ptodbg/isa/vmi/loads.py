"""Loads from UB. Each reads its logical lanes, and not the padding of the registers that will hold them."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Addresses, Governs, Vector, VectorMask
from ptodbg.isa.define.rules import element_in, in_space
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, masked, reinterpret
from ptodbg.isa.vector.indexed import load_blocks, read_indexed
from ptodbg.isa.vector.micro import Results, same_type
from ptodbg.isa.vector.rearrangement import count_before
from ptodbg.isa.vmi.addressing import (
    ALIGNMENT,
    COMPACT,
    first_block,
    holds,
    mask_register,
    one_register,
    rows_at,
)
from ptodbg.isa.vmi.filling import over_groups
from ptodbg.isa.vmi.records import ZEROING, PMode, divides, governs, lane_for_each, same_lanes, vmi
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Address, pointer_of
from ptodbg.numerics.elements import INT16, INT32, Element, i1, u16, u32
from ptodbg.program.types import Space, VectorType

_FROM_UB = holds("src", "result")
_ROWS = "result[g*n + j] = src[offset + g*stride + j], for groups of n lanes"
_SLOTS = "result[i] = src[offset + g*stride], where lane i is in group g"
_PAIR = "low[i] = src[offset + 2i], high[i] = src[offset + 2i + 1]"
_BLOCKS = "block i of result = block repeat_stride + i*block_stride of src + offset"
_GROUPED = (*_FROM_UB, divides("group", "result"))
_OLDER = {"num_groups": "group"}
_TWINS = Rule("it has two results of one type", lambda o: o.results == (o.result, o.result))


def _rows(
    core: Core, src: Address, offset: int, element: Element, rows: int, size: int, stride: int = 0
) -> Cells:
    """With no mask to hold it back, a row may run past the end of an input."""
    place = rows_at(core, src, offset, rows, size, stride)
    return reinterpret(core.read(place, may_overhang=size > 1), element)


@vmi("load", "result[i] = src[offset + i]", *_FROM_UB)
def _load(core: Core, src: Address, offset: int, *, result: VectorType) -> Cells:
    return _rows(core, src, offset, result.element, 1, result.lanes)


@vmi("vload", "result[i] = src[offset + i]", *_FROM_UB, ZEROING, note=ALIGNMENT)
def _continuous(
    core: Core,
    src: Address,
    offset: int,
    *,
    dist_mode: Literal["continuous"] = "continuous",
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    if result.lanes in COMPACT:
        return _rows(core, src, offset, result.element, result.lanes, 1, 1)
    return _load(core, src, offset, result=result)


@vmi(
    "vload",
    f"{_SLOTS}, for brc",
    *_GROUPED,
    Rule("stride goes with group", lambda o: o.has("stride") == o.has("group")),
    ZEROING,
)
def _broadcasting(
    core: Core,
    src: Address,
    offset: int,
    stride: int | None = None,
    *,
    dist_mode: Literal["brc"],
    group: int | None = None,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    return _slots(core, src, offset, stride or 0, group=group or 1, result=result)


@vmi("group_broadcast_load", _SLOTS, *_GROUPED, aliases=_OLDER)
@vmi(
    "group_slot_load",
    "result[g] = src[offset + g*stride]",
    *_FROM_UB,
    lane_for_each("group", "result"),
    aliases=_OLDER,
)
def _slots(core: Core, src: Address, offset: int, stride: int, *, group: int, result: VectorType) -> Cells:
    return over_groups(_rows(core, src, offset, result.element, group, 1, stride), result.lanes)


@vmi("vload", _ROWS, *_GROUPED, ZEROING)
@vmi("group_load", _ROWS, *_GROUPED, aliases=_OLDER, note=ALIGNMENT)
def _grouped(
    core: Core,
    src: Address,
    offset: int,
    stride: int,
    *,
    group: int,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    return _rows(core, src, offset, result.element, group, result.lanes // group, stride)


@vmi("deinterleave_load", _PAIR, *_FROM_UB, _TWINS)
def _deinterleave_load(
    core: Core, src: Address, offset: int, *, result: VectorType, results: Results
) -> tuple[Cells, Cells]:
    both = _rows(core, src, offset, result.element, 1, 2 * result.lanes)
    return both[0::2], both[1::2]


@vmi("vload", f"{_PAIR}, for dintlv", *_FROM_UB, _TWINS, ZEROING)
def _deinterleaving(
    core: Core,
    src: Address,
    offset: int,
    *,
    dist_mode: Literal["dintlv"],
    pmode: PMode = "zero",
    result: VectorType,
    results: Results,
) -> tuple[Cells, Cells]:
    return _deinterleave_load(core, src, offset, result=result, results=results)


@vmi(
    "vload",
    "result[i] = src[offset + i], zero-extended, for unpack",
    in_space("src", Space.UB),
    Rule(
        "unpack makes integers twice as wide, the one case for which its result is documented",
        lambda o: (
            o.src.element.is_integer
            and o.result.element.is_integer
            and o.result.element.size == 2 * o.src.element.size
        ),
        at_run=True,
        kind="unsupported",
        fix="PTOAS does not lower it either. Load, and then convert with pto.vmi.vcvt.",
    ),
    ZEROING,
)
def _unpacking(
    core: Core,
    src: Address,
    offset: int,
    *,
    dist_mode: Literal["unpack"],
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    return convert(_rows(core, src, offset, src.element.unsigned, 1, result.lanes), result.element)


@vmi(
    "stride_load",
    f"{_BLOCKS} if mask has a lane in it, else 0",
    *_FROM_UB,
    governs("result"),
    one_register("result"),
)
def _stride_load(
    core: Core,
    src: Address,
    offset: int,
    block_stride: int,
    repeat_stride: int,
    mask: Governs[VectorMask],
    *,
    result: VectorType,
) -> Cells:
    start, element = first_block(src, offset, repeat_stride), result.element
    return load_blocks(core, start, u16.wrap(block_stride), mask_register(mask, element), element)[
        : result.lanes
    ]


@vmi("vload", _BLOCKS, *_FROM_UB, one_register("result"), ZEROING)
def _by_blocks(
    core: Core,
    src: Address,
    offset: int,
    block_stride: int,
    repeat_stride: int,
    *,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    every = Cells.of(np.ones(result.lanes), i1)
    return _stride_load(core, src, offset, block_stride, repeat_stride, every, result=result)


_KEEPING = (*_FROM_UB, same_type("passthru result"), governs("result"))


@vmi(
    "masked_load",
    "result[i] = src[offset + i] where mask[i], else passthru[i]",
    *_KEEPING,
    note="It reads the inactive lanes too, as its lowering does.",
)
def _masked_load(
    core: Core, src: Address, offset: int, mask: Governs[VectorMask], passthru: Vector, *, result: VectorType
) -> Cells:
    return masked(_load(core, src, offset, result=result), mask, passthru)


@vmi(
    "expand_load",
    "the active lanes of result = src[offset], src[offset + 1], …; the others are passthru's",
    *_KEEPING,
)
def _expand_load(
    core: Core, src: Address, offset: int, mask: Governs[VectorMask], passthru: Vector, *, result: VectorType
) -> Cells:
    return _gather(core, pointer_of(src).plus(offset), count_before(mask, u32), mask, passthru, result=result)


_INDEXED = (element_in("offsets", (*INT16, *INT32)), same_lanes("offsets result"))


@vmi(
    "gather",
    "result[i] = src[offsets[i]] where mask[i], else passthru[i]",
    *_KEEPING,
    *_INDEXED,
    note="Offsets are unsigned.",
)
def _gather(
    core: Core,
    src: Address,
    offsets: Addresses[Vector],
    mask: Governs[VectorMask],
    passthru: Vector,
    *,
    result: VectorType,
) -> Cells:
    return masked(
        reinterpret(read_indexed(core, pointer_of(src), offsets, mask), result.element), mask, passthru
    )


@vmi(
    "vgather",
    "result[i] = src[offsets[i]] where mask[i], else 0",
    *_FROM_UB,
    governs("result"),
    *_INDEXED,
    ZEROING,
    note="Offsets are unsigned.",
)
def _vgather(
    core: Core,
    src: Address,
    offsets: Addresses[Vector],
    mask: Governs[VectorMask],
    *,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    return masked(
        reinterpret(read_indexed(core, pointer_of(src), offsets, mask), result.element), mask, "zeroed"
    )
