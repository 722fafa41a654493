"""ReduceSum, ReduceMax and ReduceMin on whole tensors."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ptodbg.isa.ascendc.event_ids import lowest_free
from ptodbg.isa.ascendc.tensors import first, load, store
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Borrows, Clobbers
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, reinterpret
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.reduce import (
    MAX,
    MIN,
    SUM,
    Reduction,
    fold,
    grouped,
    in_turn,
    lane_by_lane,
    position,
    tree,
)
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, A5, Pipe, lanes_of, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import (
    FLOATS,
    Element,
    i16,
    i32,
    i64,
    u16,
    u32,
    u64,
)
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.traits import Trait

_NOT_NEGATIVE = each("count", "is not negative", lambda count: count >= 0)
_POSITIVE = each("count", "is positive", lambda count: count > 0)
_ON_A2A3 = [_NOT_NEGATIVE, element_in("dst", FLOATS)]
_THROUGH_SCALAR = Borrows(lowest_free, after="V→S S→V S→MTE3", on=A2A3)
"""The scalar pipe stores the result."""


def _scratch(o: Any, elements: int) -> Place | None:
    return first(o.core, o.tmp, elements, is_write=True) if elements > 0 else None


def _is_summed_in_registers(element: Element, count: int) -> bool:
    return count <= 4 * lanes_of(element)


def _partial_sums(o: Any) -> Place | None:
    element = o.src.element
    uses_tmp = element.is_float and not _is_summed_in_registers(element, o.count)
    return _scratch(o, ceil_div(o.count, lanes_of(element)) if uses_tmp else 0)


@instruction(
    "ReduceSum",
    "dst[0] = the sum of src[i] for i < count",
    pipe=Pipe.V,
    also_on=[Pipe.S],
    a2a3=_ON_A2A3,
    a5=[_POSITIVE, element_in("dst", (*FLOATS, i64, u64))],
    traits=[Trait.HOST_ROUNDED],
    hazards=[
        Clobbers("an element of tmp for each 256 bytes of floats, beyond 1 KB", _partial_sums, on=A5),
        _THROUGH_SCALAR,
        Borrows(lowest_free, after="V→S", on=A5, when=lambda o: o.src.element.is_float, case="for floats"),
    ],
    note="It adds each 256 bytes as a binary tree. a2a3 adds those in turn; a5 goes on with the tree.",
)
def _reduce_sum(core: Core, dst: Out[Pointer], src: Pointer, tmp: Scratch[Out[Pointer]], count: int) -> None:
    if count <= 0:
        return
    require_unsaturated(core, src.element)
    element, lanes = src.element, lanes_of(src.element)
    if core.target is A2A3:
        order = grouped(lanes, within=tree, between=in_turn)
    elif _is_summed_in_registers(element, count):
        order = lane_by_lane(lanes, between=tree, within=tree)
    else:
        order = grouped(lanes, within=tree, between=tree)
    store(core, dst, 1, fold(SUM, load(core, src, count), order=order), alignment=element.size)


def _is_one_instruction(o: Any) -> bool:
    """It then stores its pair straight into dst."""
    return bool(o.cal_index and o.count <= lanes_of(o.src.element))


def _partial_extremes(o: Any) -> Place | None:
    """Each round leaves a value and an index for each 256 bytes. To find the index, every round is kept."""
    element = o.src.element
    if o.count <= 0 or _is_one_instruction(o):
        return None
    lanes, start = lanes_of(element), 0
    pairs = max(o.count // lanes, 1)
    while o.cal_index and pairs > 1:
        start, pairs = round_up(start + 2 * pairs, per_block(element)), ceil_div(2 * pairs, lanes)
    return _scratch(o, start + 2 * pairs)


def _extreme(name: str, word: str, extreme: Reduction) -> None:
    @instruction(
        name,
        f"dst[0] = the {word} of src[i] for i < count; with cal_index, dst[1] = the bits of its first i",
        pipe=Pipe.V,
        also_on=[Pipe.S],
        rules=[
            Rule(
                "with cal_index, every index fits the bits of an element",
                lambda o: o.count <= 1 << 8 * o.dst.element.size or not o.cal_index,
            )
        ],
        a2a3=_ON_A2A3,
        a5=[_POSITIVE, element_in("dst", (i16, u16, i32, u32, i64, u64, *FLOATS))],
        hazards=[
            Clobbers(
                "two elements of tmp for each 256 bytes of src, and with cal_index those of each later round",
                _partial_extremes,
                on=A2A3,
            ),
            replace(
                _THROUGH_SCALAR,
                when=lambda o: not _is_one_instruction(o),
                case="but for cal_index on at most 256 bytes,",
            ),
        ],
    )
    def body(
        core: Core, dst: Out[Pointer], src: Pointer, tmp: Scratch[Out[Pointer]], count: int, cal_index: bool
    ) -> None:
        if count <= 0:
            return
        source, element = load(core, src, count), src.element
        result = fold(extreme, source)
        if cal_index:
            index = reinterpret(position(extreme, source, to=element.unsigned), element)
            result = concatenate([result, index])
        size = result.shape[0]
        store(core, dst, size, result, alignment=element.size * (size if core.target is A2A3 else 1))


_extreme("ReduceMax", "largest", MAX)
_extreme("ReduceMin", "smallest", MIN)


declare(
    "AscendC",
    """
template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp,
    int32_t count);
template <typename T>
void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp,
    int32_t count, bool calIndex = false);
template <typename T>
void ReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp,
    int32_t count, bool calIndex = false);
""",
)
