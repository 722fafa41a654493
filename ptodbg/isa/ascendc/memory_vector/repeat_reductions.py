"""Reductions that give a result for each repeat, each block or each pair."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import BLOCKS, SETS_MASK, repeated
from ptodbg.isa.ascendc.memory_vector.sweeps import Repeats, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, convert, masked, reinterpret
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.reduce import MAX, MIN, SUM, Reduction, fold, position
from ptodbg.isa.units.vector_mask import is_counting
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INT16, INT32, Array, i1, i16, i32, u16, u32
from ptodbg.program.findings import Fault
from ptodbg.program.types import ScalarType

ReduceType: TypeAlias = Literal["SUM", "MAX", "MIN"]
ReduceOrder: TypeAlias = Literal[
    "ORDER_VALUE_INDEX", "ORDER_INDEX_VALUE", "ORDER_ONLY_VALUE", "ORDER_ONLY_INDEX"
]
_REDUCTIONS = {"SUM": SUM, "MAX": MAX, "MIN": MIN}
_EXTREME = "MAX_MIN_CNT"
_STRIDE = "dst_rep_stride counts the results of one repeat."
_SUMS = {(element, element) for element in (*FLOATS, *INT32)} | {(i16, i32), (u16, u32)}


def padded(sweep: Sweep, src: Pointer, reduction: Reduction) -> Cells:
    """The lanes that the mask leaves out change no result."""
    cells = sweep.read("src", src)
    if not isinstance(sweep, Repeats):
        return cells
    return masked(cells, Cells.of(sweep.active, i1), Cells.of(reduction.identity(src.element), src.element))


def keep_extreme(sweep: Sweep, extreme: Reduction, lanes: Cells | None) -> None:
    """a2a3 keeps the extreme of all the repeats in a register. The manual promises it only for dense ones."""
    if sweep.core.target is A2A3:
        is_promised = isinstance(sweep, Repeats) and sweep.strides["src"] == (1, BLOCKS) and sweep.reach
        sweep.core.state[_EXTREME] = (extreme, lanes) if is_promised and not is_counting(sweep.core) else None


@instruction(
    "GetReduceRepeatMaxMinSpr",
    "value, index = the extreme of all the repeats of the latest ReduceRepeat, and the bits of its place",
    a5=[Rule("the chip has this register, as only a2a3 does", lambda o: False, fix="Read dst instead.")],
)
def _get_extreme(core: Core, *, result: ScalarType) -> tuple[Cells, Cells]:
    extreme, lanes = core.state.get(_EXTREME) or (MAX, None)
    if lanes is None or lanes.element is not result.element:
        message = (
            f"ptodbg models this register only after a ReduceRepeat of dense {result.element} in normal mode"
        )
        raise Fault("unsupported", message, "Read dst instead.")
    line = lanes.reshape(lanes.values.size)
    index = reinterpret(position(extreme, line, to=line.element.unsigned), line.element)
    return fold(extreme, line)[0], index[0]


def _store(sweep: Sweep, dst: Pointer, results: Cells, stride: int, has_lanes: Array) -> None:
    """A row of results for each repeat. Those of no lane at all are stored only by a5."""
    core, size = sweep.core, dst.element.size
    row = results.shape[1] * size
    require_aligned(core, dst, min(row, BLOCK_BYTES))
    stored = np.broadcast_to(has_lanes if core.target is A2A3 else True, results.shape)
    place = dst.picks(np.arange(results.shape[0])[:, None] * stride * row + np.arange(0, row, size)).where(
        stored
    )
    if stored.any():
        require_room(core, dst, place.high - dst.offset, is_write=True)
        core.write(place, results)


def _in_groups(
    sweep: Sweep, dst: Pointer, src: Pointer, reduction: Reduction, size: int, stride: int
) -> None:
    if reduction is SUM:
        require_unsaturated(sweep.core, src.element)
    shape = sweep.shape[0], sweep.shape[1] // size, size
    results = fold(reduction, padded(sweep, src, reduction).reshape(*shape), to=dst.element)[..., 0]
    _store(sweep, dst, results, stride, np.asarray(sweep.active.reshape(shape).any(-1)))


def _per_block(name: str) -> None:
    @repeated(
        name,
        "dst[k] = reduce_type of src[i] over block k",
        "src",
        same_element("dst src"),
        element_in("dst", FLOATS),
        note=f"{_STRIDE} A block with no lane enabled gives nothing on a2a3, and 0 or an infinity on a5.",
    )
    def body(
        sweep: Sweep, dst: Out[Pointer], src: Pointer, dst_rep_stride: int, reduce_type: ReduceType
    ) -> None:
        _in_groups(sweep, dst, src, _REDUCTIONS[reduce_type], per_block(src.element), dst_rep_stride)


def _per_pair(name: str) -> None:
    @repeated(
        name,
        "dst[k] = src[2 * k] + src[2 * k + 1]",
        "src",
        same_element("dst src"),
        element_in("dst", FLOATS),
        each("reduce_type", "is SUM", lambda kind: kind == "SUM"),
        note=f"{_STRIDE} A pair with no lane enabled gives nothing on a2a3, and 0 on a5.",
    )
    def body(
        sweep: Sweep, dst: Out[Pointer], src: Pointer, dst_rep_stride: int, reduce_type: ReduceType
    ) -> None:
        _in_groups(sweep, dst, src, SUM, 2, dst_rep_stride)


def _has_types(o: Any) -> bool:
    if o.reduce_type == "SUM":
        return (o.src.element, o.dst.element) in _SUMS
    return o.src.element is o.dst.element and o.src.element in (*FLOATS, *INT16, *INT32)


def _per_repeat(name: str) -> None:
    @repeated(
        name,
        "dst[k] = reduce_type of src[i] over repeat k; an extreme comes with its first lane as order says",
        "src",
        a2a3=[same_element("dst src"), element_in("dst", FLOATS)],
        a5=[Rule("dst has src's type of 16 or 32 bits, but sums of integers have 32", _has_types)],
        ignores=["dst_blk_stride"],
        note=f"{_STRIDE} A lane's number has the bits of an element, or 32 with ORDER_ONLY_INDEX.",
    )
    def body(
        sweep: Sweep,
        dst: Out[Pointer],
        src: Pointer,
        dst_rep_stride: int,
        reduce_type: ReduceType,
        *,
        order: ReduceOrder = "ORDER_VALUE_INDEX",
    ) -> None:
        reduction, element = _REDUCTIONS[reduce_type], src.element
        if reduction is SUM:
            return _in_groups(sweep, dst, src, reduction, sweep.shape[1], dst_rep_stride)
        lanes = padded(sweep, src, reduction)
        keep_extreme(sweep, reduction, lanes)
        # A lane that is left out may tie with the extreme, and must not be the first.
        numbers = Cells.of(np.where(sweep.active, np.arange(sweep.shape[1]), sweep.shape[1]), u32)
        index = position(reduction, lanes, to=u32, indices=numbers)
        if order == "ORDER_ONLY_INDEX":
            results = reinterpret(index, element)
        elif order == "ORDER_ONLY_VALUE":
            results = fold(reduction, lanes)
        else:
            pair = [fold(reduction, lanes), reinterpret(convert(index, element.unsigned), element)]
            results = concatenate(pair if order == "ORDER_VALUE_INDEX" else pair[::-1])
        return _store(sweep, dst, results, dst_rep_stride, np.asarray(sweep.active.any(-1, keepdims=True)))


_MASK_FIRST = "__Mask<sizeof(U)> mask, int32_t repeatTime"
_MASK_LAST = "int32_t repeatTime, __Mask<sizeof(U)> mask"
_STRIDES = "int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride"
_ORDER = "ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX"


def _declare(name: str, parameters: str, kind: str = "") -> None:
    """The older names each have one `kind` of reduction, and give the source's type first."""
    template = f"ReduceType reduceType, typename T, typename U, {SETS_MASK}"
    if kind:
        template = f"typename U, {SETS_MASK}, ReduceType reduceType = ReduceType::{kind.upper()}, typename T"
    declare_call(name, template, f"dst, src:U, {parameters}")


_per_block("ReduceDataBlock")
_per_pair("ReducePairElem")
_per_repeat("ReduceRepeat")
_declare("ReduceDataBlock", f"{_MASK_FIRST}, {_STRIDES}")
_declare("ReducePairElem", f"{_MASK_FIRST}, {_STRIDES}")
_declare("ReduceRepeat", f"{_MASK_FIRST}, {_STRIDES}, {_ORDER}")
for _kind in ("Sum", "Max", "Min"):
    _per_block(f"BlockReduce{_kind}")
    _per_repeat(f"WholeReduce{_kind}")
    _declare(f"BlockReduce{_kind}", f"{_MASK_LAST}, {_STRIDES}", _kind)
    _declare(
        f"WholeReduce{_kind}", f"{_MASK_FIRST}, {_STRIDES}{'' if _kind == 'Sum' else f', {_ORDER}'}", _kind
    )
_per_pair("PairReduceSum")
_per_repeat("RepeatReduceSum")
_declare("PairReduceSum", f"{_MASK_LAST}, {_STRIDES}", "Sum")
_declare(
    "RepeatReduceSum",
    f"{_MASK_LAST}, int32_t dstBlkStride, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride",
    "Sum",
)
declare(
    "AscendC",
    """
enum class ReduceOrder : uint8_t {
    ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX
};
template <typename T> void GetReduceRepeatMaxMinSpr(T& value, T& index);
""",
    GetReduceMaxMinCount="GetReduceRepeatMaxMinSpr",
)
