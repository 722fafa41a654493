"""Stores to UB. An inactive lane is never written, whatever the manual says of pmode."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Addresses, Governs, Out, Vector, VectorMask
from ptodbg.isa.define.rules import element_in, in_space
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import convert
from ptodbg.isa.vector.addressing import write_active
from ptodbg.isa.vector.indexed import scatter, store_blocks
from ptodbg.isa.vector.micro import same_type
from ptodbg.isa.vector.rearrangement import count_before
from ptodbg.isa.vmi.addressing import (
    ALIGNMENT,
    COMPACT,
    first_block,
    holds,
    in_a_register,
    is_like,
    mask_register,
    one_register,
    rows_at,
)
from ptodbg.isa.vmi.rearrangement import merged
from ptodbg.isa.vmi.records import ZEROING, PMode, divides, governs, same_lanes, vmi
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Address, pointer_of
from ptodbg.numerics.elements import INT8, INT16, INT32, are_all_true, i1, u16, u32
from ptodbg.program.types import Space

_TO_UB = holds("dst", "value")
_MASKED = (*_TO_UB, governs("value"))
_SEGMENTS = "value dst offset stride block_stride repeat_stride mask"
_ROWS = "dst[offset + g*stride + j] = value[g*n + j], for groups of n lanes"
_PAIR = "dst[offset + 2i] = low[i], dst[offset + 2i + 1] = high[i]"
_BLOCKS = "block {}i*block_stride of dst + offset = block i of value, in the lanes where mask"


@vmi("store", "dst[offset + i] = value[i]", *_TO_UB)
def _store(core: Core, value: Vector, dst: Out[Address], offset: int) -> None:
    core.write(rows_at(core, dst, offset, 1, len(value.values)), value)


@vmi("masked_store", "dst[offset + i] = value[i] where mask[i]", *_MASKED)
def _masked_store(
    core: Core, value: Vector, dst: Out[Address], offset: int, mask: Governs[VectorMask]
) -> None:
    write_active(core, rows_at(core, dst, offset, 1, len(value.values)), value, mask)


@vmi(
    "vstore",
    "dst[offset + i] = value[i] where mask[i]",
    *_MASKED,
    ZEROING,
    segments=_SEGMENTS,
    note=ALIGNMENT,
)
def _continuous(
    core: Core,
    value: Vector,
    dst: Out[Address],
    offset: int,
    mask: Governs[VectorMask] | None = None,
    *,
    dist_mode: Literal["continuous"] = "continuous",
    pmode: PMode = "zero",
) -> None:
    lanes = len(value.values)
    is_compact = lanes in COMPACT and (mask is None or are_all_true(mask.values))
    place = rows_at(core, dst, offset, lanes, 1, 1) if is_compact else rows_at(core, dst, offset, 1, lanes)
    if mask is None:
        core.write(place, value)
    else:
        write_active(core, place, value, mask)


def _holds_or_packs(o: Operands) -> bool:
    return is_like(o.dst.element, o.value.element) or (o.dst.element in INT8 and o.value.element in INT32)


_GROUPED = (
    in_space("dst", Space.UB),
    Rule("dst holds the elements of value, or bytes for its 32-bit integers", _holds_or_packs),
    divides("group", "value"),
)
_LOW_BYTES = "To bytes it stores the lowest of each 32-bit integer."


@vmi("vstore", _ROWS, *_GROUPED, ZEROING, segments=_SEGMENTS, note=_LOW_BYTES)
@vmi("group_store", _ROWS, *_GROUPED, aliases={"num_groups": "group"}, note=f"{ALIGNMENT} {_LOW_BYTES}")
def _grouped(
    core: Core,
    value: Vector,
    dst: Out[Address],
    offset: int,
    stride: int,
    *,
    group: int,
    pmode: PMode = "zero",
) -> None:
    stored = value if value.element.size == dst.element.size else convert(value, dst.element)
    core.write(rows_at(core, dst, offset, group, len(value.values) // group, stride), stored)


@vmi("interleave_store", _PAIR, *holds("dst", "low"), same_type("low high"))
def _interleave_store(core: Core, low: Vector, high: Vector, dst: Out[Address], offset: int) -> None:
    _store(core, merged((low, high)), dst, offset)


@vmi(
    "vstore",
    f"{_PAIR}, for dintlv",
    in_space("dst", Space.UB),
    Rule(
        "value is two vectors of one type, low and high, and dst holds their elements",
        lambda o: o.value == (o.value[0],) * 2 and is_like(o.dst.element, o.value[0].element),
    ),
    ZEROING,
    segments=_SEGMENTS,
    note="PTOAS drops the mask of an interleaving store.",
)
def _interleaving(
    core: Core,
    value: tuple[Vector, ...],
    dst: Out[Address],
    offset: int,
    mask: VectorMask | None = None,
    *,
    dist_mode: Literal["dintlv"],
    pmode: PMode = "zero",
) -> None:
    if mask is not None and not are_all_true(mask.values):
        message = "it writes its inactive lanes too, since PTOAS drops the mask of an interleaving store"
        core.report("target-dependent", message, "Interleave with pto.vmi.vintlv, and store each half.")
    _store(core, merged(value), dst, offset)


_BY_BLOCKS = (*_MASKED, one_register("value"), ZEROING)


@vmi("vstore", _BLOCKS.format("repeat_stride + "), *_BY_BLOCKS, segments=_SEGMENTS)
@vmi(
    "stride_store",
    _BLOCKS.format("repeat_stride + "),
    *_BY_BLOCKS,
    segments="value dst offset block_stride repeat_stride mask",
)
def _by_blocks(
    core: Core,
    value: Vector,
    dst: Out[Address],
    offset: int,
    block_stride: int,
    repeat_stride: int,
    mask: Governs[VectorMask] | None = None,
    *,
    pmode: PMode = "zero",
) -> None:
    active = mask_register(mask or Cells.of(np.ones(value.shape), i1), value.element)
    start = first_block(dst, offset, repeat_stride)
    store_blocks(core, in_a_register(value, value.element), start, u16.wrap(block_stride), active)


@vmi("vsstb", _BLOCKS.format(""), *_BY_BLOCKS)
def _vsstb(
    core: Core,
    value: Vector,
    dst: Out[Address],
    offset: int,
    block_stride: int,
    mask: Governs[VectorMask],
    *,
    pmode: PMode = "zero",
) -> None:
    _by_blocks(core, value, dst, offset, block_stride, 0, mask)


@vmi("compress_store", "dst[offset], dst[offset + 1], … = the active lanes of value", *_MASKED)
def _compress_store(
    core: Core, value: Vector, dst: Out[Address], offset: int, mask: Governs[VectorMask]
) -> None:
    scatter(core, value, pointer_of(dst).plus(offset), count_before(mask, u32), mask)


def _scatter(
    core: Core,
    value: Vector,
    dst: Out[Address],
    offsets: Addresses[Vector],
    mask: Governs[VectorMask],
    *,
    pmode: PMode = "zero",
) -> None:
    scatter(core, value, pointer_of(dst), offsets, mask)


for _name in ("vscatter", "scatter"):
    vmi(
        _name,
        "dst[offsets[i]] = value[i] where mask[i]",
        *_MASKED,
        element_in("offsets", (*INT16, *INT32)),
        same_lanes("offsets value"),
        ZEROING,
        note="Offsets are unsigned. Different values at one offset leave it undefined.",
    )(_scatter)
