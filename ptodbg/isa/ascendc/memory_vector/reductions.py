"""ReduceSum, ReduceMax and ReduceMin: all the elements to one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ptodbg.isa.ascendc.memory_vector.calls import SETS_MASK, counted, in_16_or_32_bits, repeated
from ptodbg.isa.ascendc.memory_vector.repeat_reductions import keep_extreme, padded
from ptodbg.isa.ascendc.memory_vector.sweeps import Repeats, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.resources.event_ids import lowest_free
from ptodbg.isa.ascendc.tensors import first
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Borrows, Clobbers, ResetsMask
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, convert, reinterpret
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.reduce import (
    MAX,
    MIN,
    SUM,
    Order,
    Reduction,
    fold,
    grouped,
    in_turn,
    lane_by_lane,
    position,
    tree,
)
from ptodbg.isa.units.vector_mask import is_counting, reset_vector_mask
from ptodbg.machine.cells import Cells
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
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType

_ACCUMULATOR = "ACC_VAL"
_FORMS = "int32_t count", "__Mask<sizeof(T)> mask, int32_t repeatTime, int32_t srcRepStride"
_POSITIVE = each("count", "is positive", lambda count: count > 0)
_ON_A2A3 = [element_in("dst", FLOATS)]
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


def _store(sweep: Sweep, dst: Pointer, result: Cells, alignment: int) -> None:
    sweep.core.write(first(sweep.core, dst, result.shape[0], is_write=True, alignment=alignment), result)
    sweep.end()


def _use_scratch(sweep: Sweep, tmp: Pointer, elements: int) -> None:
    """In repeats. The source is read by now, and the result is stored afterwards, so they may overlap."""
    sweep.core.clobber(first(sweep.core, tmp, elements, is_write=True))


def _total(sweep: Sweep, src: Pointer, between: Order) -> Cells:
    """`between` is the order in which the sums of the repeats are added."""
    core, element, lanes = sweep.core, src.element, lanes_of(src.element)
    require_unsaturated(core, element)
    is_counted = not isinstance(sweep, Repeats) or is_counting(core)
    if core.target is A5 and is_counted and _is_summed_in_registers(element, sweep.reach):
        order = lane_by_lane(lanes, between=tree, within=tree)
    else:
        order = grouped(lanes, within=tree, between=between)
    source = padded(sweep, src, SUM)
    return fold(SUM, source.reshape(sweep.active.size) if source.shape[1:] else source, order=order)


@counted(
    "ReduceSum",
    "dst[0] = the sum of src[i]",
    outer_mask="src",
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
def _reduce_sum(sweep: Sweep, dst: Out[Pointer], src: Pointer, tmp: Scratch[Out[Pointer]]) -> None:
    if sweep.reach:
        total = sweep.core.state[_ACCUMULATOR] = _total(
            sweep, src, in_turn if sweep.core.target is A2A3 else tree
        )
        _store(sweep, dst, total, src.element.size)


@repeated(
    "ReduceSum",
    "dst[0] = the sum of src[i]",
    "src",
    element_in("dst", FLOATS),
    has_any_repeats=True,
    traits=[Trait.HOST_ROUNDED],
    note="It adds as a binary tree, and clobbers an element of tmp for each repeat.",
)
def _reduce_sum_in_repeats(sweep: Sweep, dst: Out[Pointer], src: Pointer, tmp: Scratch[Out[Pointer]]) -> None:
    if sweep.reach:
        total = _total(sweep, src, tree)
        if sweep.shape[0] > (1 if sweep.core.target is A5 else 0):
            _use_scratch(sweep, tmp, sweep.shape[0])
        _store(sweep, dst, total, src.element.size)
        reset_vector_mask(sweep.core)


@instruction("GetReduceRepeatSumSpr", "result = the sum that the latest ReduceSum with a count gave")
def _get_sum(core: Core, *, result: ScalarType) -> Cells:
    total = core.state.get(_ACCUMULATOR)
    if not isinstance(total, Cells) or total.element is not result.element:
        message = f"no ReduceSum with a count has left a sum of {result.element} in the register"
        raise Fault("uninitialized", message, "Read dst instead.")
    return total[0]


def _is_one_instruction(o: Any) -> bool:
    """It then stores its pair straight into dst."""
    return bool(o.cal_index and o.count <= lanes_of(o.src.element))


def _partial_extremes(o: Any) -> Place | None:
    """Each round leaves a value and an index for each 256 bytes. To find the index, every round is kept."""
    if o.count <= 0 or _is_one_instruction(o):
        return None
    pairs = max(o.count // lanes_of(o.src.element), 1)
    return _scratch(o, _elements_of_rounds(o.src.element, pairs, o.cal_index))


def _elements_of_rounds(element: Element, pairs: int, keeps_all: bool) -> int:
    start = 0
    while keeps_all and pairs > 1:
        start, pairs = round_up(start + 2 * pairs, per_block(element)), ceil_div(2 * pairs, lanes_of(element))
    return start + 2 * pairs


def _extreme(name: str, word: str, extreme: Reduction) -> None:
    formula = f"dst[0] = the {word} of src[i]; with cal_index, dst[1] = the bits of its first i"
    on_a5 = element_in("dst", (i16, u16, i32, u32, i64, u64, *FLOATS))

    @repeated(
        name,
        formula,
        "src",
        has_any_repeats=True,
        a2a3=_ON_A2A3,
        a5=[on_a5, in_16_or_32_bits("dst")],
        also_on=[Pipe.S],
        hazards=[_THROUGH_SCALAR, ResetsMask()],
        note="i is the element's place in src. a2a3 clobbers two elements of tmp for each repeat, and with "
        "cal_index those of each later round.",
    )
    @counted(
        name,
        formula,
        Rule(
            "with cal_index, every index fits the bits of an element",
            lambda o: o.count <= 1 << 8 * o.dst.element.size or not o.cal_index,
        ),
        also_on=[Pipe.S],
        a2a3=_ON_A2A3,
        a5=[_POSITIVE, on_a5],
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
        sweep: Sweep, dst: Out[Pointer], src: Pointer, tmp: Scratch[Out[Pointer]], *, cal_index: bool = False
    ) -> None:
        if not sweep.reach:
            return
        source, element, on_a2a3 = sweep.read("src", src), src.element, sweep.core.target is A2A3
        places = None
        keep_extreme(sweep, extreme, None)
        if isinstance(sweep, Repeats):
            offsets = sweep.place("src", src).offsets()[sweep.active] - src.offset
            source, places = source[sweep.active], Cells.of(offsets // element.size, i64)
            if on_a2a3:
                _use_scratch(sweep, tmp, _elements_of_rounds(element, sweep.shape[0], cal_index))
        result = fold(extreme, source)
        if cal_index:
            index = position(extreme, source, to=i64, indices=places)
            result = concatenate([result, reinterpret(convert(index, element.unsigned), element)])
        _store(sweep, dst, result, element.size * (result.shape[0] if on_a2a3 else 1))

    for form in _FORMS:
        declare_call(name, "typename T", f"dst, src, tmp:T, {form}, bool calIndex = false")


_extreme("ReduceMax", "largest", MAX)
_extreme("ReduceMin", "smallest", MIN)
for _template, _form in zip((f"typename T, {SETS_MASK}", "typename T"), _FORMS, strict=True):
    declare_call("ReduceSum", _template, f"dst, src, tmp:T, {_form}")
declare("AscendC", "template <typename T> T GetReduceRepeatSumSpr();", GetAccVal="GetReduceRepeatSumSpr")
