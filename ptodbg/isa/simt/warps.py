"""What the 32 threads of a warp do together: votes, shuffles and reductions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import along, concatenate, poisoned, reinterpret, select
from ptodbg.isa.simt.engine.values import decided, for_each, threads_of
from ptodbg.isa.units import reduce
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import WARP_THREADS
from ptodbg.machine.threads import Threads, name_first
from ptodbg.numerics.elements import Array, f16, f32, i1, i32, integer, is_any_true, u32
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, Type

Signedness: TypeAlias = Literal["signed", "unsigned"]
_OF_THREADS = [Trait.OF_THREADS]


def read_as(cells: Cells, signedness: Signedness | None) -> Cells:
    """MLIR's integers have no sign until an op gives them one."""
    if signedness is None or not cells.element.is_integer:
        return cells
    return reinterpret(cells, integer(cells.element.bits, signed=signedness == "signed"))


def _in_warps(threads: Threads, cells: Cells, instead: Cells) -> Cells:
    """A row for each warp, with `instead` in the lanes that are inactive or have no thread."""
    cells = select(Cells(threads.active, i1), for_each(threads, cells), instead)
    if missing := -threads.count % WARP_THREADS:
        cells = concatenate([cells, instead.broadcast_to((missing,))])
    return cells.reshape(threads.warps, WARP_THREADS)


def _to_threads(threads: Threads, of_warps: Cells) -> Cells:
    return of_warps.moved(lambda array: array.repeat(WARP_THREADS)[: threads.count])


# Votes


def _ballots(truths: Array) -> Array:
    return np.packbits(truths != 0, axis=-1, bitorder="little").view("<u4")


def _active_lanes(threads: Threads) -> Array:
    return _ballots(_in_warps(threads, Cells.of(True, i1), Cells.of(False, i1)).values)


def _vote(names: str, text: str, outcome: Callable[[Array, Array], Array]) -> None:
    """`outcome` gets the bits of each warp's lanes that say yes, and of those that are active."""

    def body(core: Core, predicate: Scalar, *, result: ScalarType) -> Cells:
        threads = threads_of(core)
        votes, active = _in_warps(threads, predicate, Cells.of(0, predicate.element)), _active_lanes(threads)
        return _to_threads(
            threads, along(lambda truths: outcome(_ballots(truths), active), votes, to=result.element)
        )

    for name in names.split():
        instruction(name, f"result = {text}", traits=_OF_THREADS)(body)


_vote("pto.vote_all asc_all", "whether predicate holds in all the warp's active lanes", np.equal)
_vote(
    "pto.vote_any asc_any",
    "whether predicate holds in any of the warp's active lanes",
    lambda yes, _: yes != 0,
)
_vote("pto.vote_ballot asc_ballot", "a bit for each active lane in which predicate holds", lambda yes, _: yes)
_vote(
    "pto.vote_uni Simt::Uni",
    "whether the warp's active lanes agree on predicate",
    lambda yes, active: (yes == 0) | (yes == active),
)


@instruction("asc_activemask", "result = a bit for each active lane of the warp", traits=_OF_THREADS)
def _activemask(core: Core) -> Cells:
    threads = threads_of(core)
    return _to_threads(threads, Cells(_active_lanes(threads), u32))


# Shuffles


def _shuffle(pto: str, cpp: str, text: str, source_lane: Callable[[Array, Array, Array], Array]) -> None:
    """`source_lane` gets each thread's lane, its operand and the width."""

    def body(
        core: Core, value: Scalar | Tensor, lane: Scalar, width: Scalar | None = None, *, result: Type
    ) -> Cells:
        threads = threads_of(core)
        widths: Any = WARP_THREADS if width is None else width.values.astype(np.int64)
        if is_any_true(
            threads.active & ((widths < 1) | (widths > WARP_THREADS) | (widths & widths - 1 != 0))
        ):
            raise Fault("constraint", f"a shuffle's width is a power of two up to {WARP_THREADS}")
        numbers = np.arange(threads.count)
        own, given = numbers % WARP_THREADS, decided(core, lane, "the lane", "a shuffle").astype(np.int64)
        sources = numbers - own + source_lane(own, given, widths)
        picks = sources.clip(0, threads.count - 1)
        cells = for_each(threads, value, getattr(result, "rank", 0))[picks]
        if is_any_true(unfed := threads.active & ((sources != picks) | ~threads.active[picks])):
            _report_inactive_source(core, unfed, sources, threads.count)
            return poisoned(cells, np.broadcast_to(threads.only(unfed).mask_for(cells.values), cells.shape))
        return cells

    def with_attribute(
        core: Core, value: Scalar | Tensor, lane: Scalar, *, width: int = 32, result: Type
    ) -> Cells:
        return body(core, value, lane, Cells.of(width, i32), result=result)

    formula = f"result = value of {text}"
    rules = [
        each("width", "is 16 or 32", lambda width: width in (16, 32)),
        Rule("value is an i32, i64, f16, f32 or vector<2xf16>", lambda o: o.value.element.name in _SHUFFLED),
    ]
    instruction(f"pto.shuffle_{pto}", formula, traits=_OF_THREADS, rules=rules)(with_attribute)
    instruction(cpp, formula, traits=_OF_THREADS)(body)


_SHUFFLED = ("i32", "ui32", "i64", "ui64", "f16", "f32")


def _report_inactive_source(core: Core, unfed: Array, sources: Array, count: int) -> None:
    thread, others = name_first(unfed)
    state = "is inactive" if sources[thread] < count else "was not launched"
    message = (
        f"thread {thread} takes its value from thread {sources[thread]}, which {state}, so the result is "
        f"undefined{others}"
    )
    core.report(
        "uninitialized", message, "Shuffle outside the branch, with a neutral value in the idle lanes."
    )


def _unless_past_group(lane: Array, source: Array, width: Array) -> Array:
    return np.where(source < lane - lane % width + width, source, lane)


_shuffle(
    "idx",
    "asc_shfl",
    "the thread at that lane of its group",
    lambda lane, index, width: lane - lane % width + index % width,
)
_shuffle(
    "up",
    "asc_shfl_up",
    "the thread so many lanes below; its own where the group has none",
    lambda lane, delta, width: np.where(lane % width >= delta % 2**32, lane - delta, lane),
)
_shuffle(
    "down",
    "asc_shfl_down",
    "the thread so many lanes above; its own where the group has none",
    lambda lane, delta, width: _unless_past_group(lane, lane + delta % 2**32, width),
)
_shuffle(
    "bfly",
    "asc_shfl_xor",
    "the thread whose lane differs in those bits; its own if that is in a later group",
    lambda lane, bits, width: _unless_past_group(lane, lane ^ bits % 2**32, width),
)

# Reductions


def _reduction(name: str, text: str, reduction: reduce.Reduction) -> None:
    def body(core: Core, value: Scalar, *, signedness: Signedness | None = None) -> Cells:
        threads, cells = threads_of(core), read_as(value, signedness)
        if cells.element.is_float and reduction is reduce.SUM:
            core.assume(
                "A warp's floats are summed as a tree of neighbours. The chip's order is not documented.",
                "Compare such sums with a tolerance.",
            )
        lanes = _in_warps(threads, cells, Cells.of(reduction.identity(cells.element), cells.element))
        return reinterpret(_to_threads(threads, reduce.fold(reduction, lanes)), value.element)

    formula, rules = (
        f"result = the {text} of value over the warp's active lanes",
        [element_in("value", _REDUCED)],
    )
    says_sign = Rule(
        "an integer's extreme is signed or unsigned, and a float is neither",
        lambda o: (
            not o.has("signedness") if o.value.element.is_float else o.has("signedness") or name == "add"
        ),
    )
    instruction(f"pto.redux_{name}", formula, traits=_OF_THREADS, rules=[*rules, says_sign])(body)
    instruction(f"asc_reduce_{name}", formula, traits=_OF_THREADS, rules=rules)(body)
    declare("", f"template <typename T> T asc_reduce_{name}(T value);")
    declare("", f"float __builtin_cce_redux_{name}_f32(float a) {{ return asc_reduce_{name}(a); }}")
    declare(
        "AscendC::Simt",
        f"template <typename T> T WarpReduce{name.title()}Sync(T a) {{ return asc_reduce_{name}(a); }}",
    )


_REDUCED = (i32, u32, f16, f32)
_reduction("add", "sum", reduce.SUM)
_reduction("max", "greatest", reduce.MAX)
_reduction("min", "least", reduce.MIN)

for _call, _former, _lane in (
    ("asc_shfl", "WarpShflSync", "int32_t"),
    ("asc_shfl_up", "WarpShflUpSync", "uint32_t"),
    ("asc_shfl_down", "WarpShflDownSync", "uint32_t"),
    ("asc_shfl_xor", "WarpShflXorSync", "int32_t"),
):
    _rest = f"{_lane} lane, int32_t width = warpSize"
    declare(
        "",
        f"""
template <typename T> T {_call}(T value, {_rest});
template <typename T> T __{_call[4:]}(T value, {_rest}) {{ return {_call}(value, lane, width); }}
template <typename T> __short<T, 2> {_call}(__short<T, 2> pair, {_rest}) {{
    return {{{_call}(pair.x, lane, width), {_call}(pair.y, lane, width)}};
}}
""",
    )
    declare(
        "AscendC::Simt",
        f"template <typename T> T {_former}(T value, {_rest}) {{ return {_call}(value, lane, width); }}",
    )
declare(
    "",
    """
int32_t asc_all(int32_t predicate);
int32_t asc_any(int32_t predicate);
uint32_t asc_ballot(int32_t predicate);
uint32_t asc_activemask();
uint32_t __ballot(int32_t predicate) { return asc_ballot(predicate); }
""",
)
declare(
    "AscendC::Simt",
    """
int32_t Uni(int32_t predicate);
int32_t WarpAllSync(int32_t predicate) { return asc_all(predicate); }
int32_t WarpAnySync(int32_t predicate) { return asc_any(predicate); }
uint32_t WarpBallotSync(int32_t predicate) { return asc_ballot(predicate); }
uint32_t WarpActiveMask() { return asc_activemask(); }
""",
)
