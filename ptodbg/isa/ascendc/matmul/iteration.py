"""Iterate, GetTensorC and IterateAll."""

from __future__ import annotations

from ptodbg.isa.ascendc.cube.calls import require_in
from ptodbg.isa.ascendc.matmul.objects import Block, Matmul, Source, change, settings_of, tiling_of
from ptodbg.isa.ascendc.matmul.operands import check_reach
from ptodbg.isa.ascendc.matmul.results import (
    Destination,
    accumulators,
    begin,
    blocks_of,
    multiply,
    narrowed,
    own_accumulator,
    whole_block,
)
from ptodbg.isa.ascendc.matmul.serving import COMPUTES, is_passenger, is_served, post, reply, reply_pipe
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle, InOut, Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A5, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault
from ptodbg.program.types import PointerType, Space

_ONE_SUM = "The sum over K is rounded once, where the chip rounds after each baseK."


def next_block(core: Core, mm: Matmul) -> Block | None:
    settings = settings_of(core, mm)
    if not settings.issued:
        begin(core, mm)
        change(core, mm, fetched=None)
    blocks = blocks_of(mm, tiling_of(core, mm))
    if settings.issued >= len(blocks):
        return None
    if settings.is_order_guessed and blocks[-1].rows.start and blocks[-1].cols.start and mm.order == "UNDEF":
        core.assume(
            f"The constant tiling of {mm.name} is taken to order its blocks as the run's tiling, or down M.",
            "Set iterateOrder, stepM and stepN in what GetMatmulApiTiling returns.",
        )
    change(core, mm, issued=settings.issued + 1)
    return blocks[settings.issued]


def _accumulate(core: Core, mm: Matmul, block: Block, start: Pointer, is_partial_sum: bool) -> None:
    if is_partial_sum and not mm.outputs_parts and len(blocks_of(mm, tiling_of(core, mm))) > 1:
        message = f"enPartialSum adds to one base block, but the single shape of {mm.name} has several"
        core.report("constraint", message, "Keep singleCoreM and singleCoreN within baseM and baseN.")
    place = accumulators(start, block)
    total = multiply(core, mm, block, place if is_partial_sum else None)
    with core.on(Pipe.M):
        core.write(place, total)
    change(core, mm, block=block)


def _workspace(core: Core, mm: Matmul, number: int) -> Source:
    """Where an asynchronous Iterate keeps that block."""
    if (workspace := settings_of(core, mm).workspace) is None:
        raise Fault("constraint", f"{mm.name} has nowhere to keep its blocks", "Call SetWorkspace first.")
    tiling, element = tiling_of(core, mm), mm.c.element
    offset = workspace.offset + number * tiling.base_m * tiling.base_n * element.size
    return Source(Pointer(workspace.buffer, element, offset, end=workspace.end), "its workspace")


@instruction(
    "Iterate",
    "the accumulator = the next baseM × baseN block of A @ B + bias; result = whether there was one",
    **COMPUTES,
    note="With is_partial_sum the block is added to the accumulator, without the bias. Blocks come in groups "
    "of stepM × stepN. With iterateOrder 0 the groups go down M first, and within one the blocks go along N; "
    "with 1, the other way. On a vector core, without sync, the first call sends every block to the "
    f"workspace, or on a5 without one leaves them to GetTensorC. {_ONE_SUM}",
)
def _iterate(core: Core, mm: Handle, is_partial_sum: bool, *, sync: bool) -> int:
    is_first = not settings_of(core, mm).issued
    if (block := next_block(core, mm)) is None:
        return 0
    if sync or not is_served(core):
        _accumulate(core, mm, block, own_accumulator(core, mm), is_partial_sum)
    elif is_first:
        change(core, mm, fetched=0)
        if core.target is A5 and not settings_of(core, mm).workspace:
            _accumulate(core, mm, block, own_accumulator(core, mm), is_partial_sum)
            return 1
        for number, each in enumerate(blocks_of(mm, tiling_of(core, mm))):
            destination = Destination(_workspace(core, mm, number), is_sequential=True)
            _accumulate(core, mm, each, own_accumulator(core, mm), is_partial_sum)
            _drain(core, mm, destination)
    return 1


@instruction(
    "IterateIntoL0C",
    "dst, in NZ, = the next block of A @ B + bias; result = whether there was one",
    **COMPUTES,
    note="It is Iterate with a tensor in CO1.",
)
def _iterate_into(core: Core, mm: Handle, is_partial_sum: bool, dst: InOut[Pointer]) -> int:
    require_in(core, "dst", dst, Space.L0C)
    if block := next_block(core, mm):
        if mm.has_unit_flag:
            core.fence("unit_flag")
        check_reach(core, _named(core, dst), accumulators(dst, block), "writes")
        _accumulate(core, mm, block, dst, is_partial_sum)
    return int(bool(block))


def _named(core: Core, dst: Pointer) -> Source:
    return Source(dst, core.step.name_in("dst"))


def deliver(core: Core, mm: Matmul, destination: Destination, block: Block, total: Cells | Place) -> None:
    """The sums, or the accumulators that hold them."""
    hand_over(core, Pipe.M, Pipe.FIX)
    into_ub = is_served(core) and destination.tensor.start.space is Space.UB
    if into_ub and core.target is A5:
        hand_over(core, Pipe.V, Pipe.FIX)
    with core.on(Pipe.FIX):
        cells = narrowed(core, mm, block, total if isinstance(total, Cells) else core.read(total))
    # a2a3's cube core cannot reach UB. It writes to GM, and the vector core loads that.
    is_loaded = into_ub and core.target is not A5
    if is_loaded:
        hand_over(core, Pipe.FIX, Pipe.S)
    elif destination.tensor.start.space is Space.UB and core.target is not A5:
        raise Fault("constraint", f"on {core.target}, the cube core cannot write to UB", "Write C to GM.")
    with core.on(Pipe.MTE2 if is_loaded else Pipe.FIX):
        destination.store(core, mm, block, cells)
    if is_loaded:
        hand_over(core, Pipe.MTE2, Pipe.V)


def held_block(core: Core, mm: Matmul) -> Block:
    if (block := settings_of(core, mm).block) is None:
        raise Fault("constraint", f"{mm.name} has computed no block yet", "Call Iterate first.")
    return block


def _drain(core: Core, mm: Matmul, destination: Destination) -> None:
    block = held_block(core, mm)
    deliver(core, mm, destination, block, accumulators(own_accumulator(core, mm), block))


def _next_fetched(core: Core, mm: Matmul) -> int:
    if (number := settings_of(core, mm).fetched) is None:
        raise Fault("constraint", f"{mm.name} has no asynchronous results", "Call Iterate<false> first.")
    if number >= (count := len(blocks_of(mm, tiling_of(core, mm)))):
        fix = "Call GetTensorC once for each base block of the single shape."
        raise Fault("deadlock", f"{mm.name} has {count} blocks, and all have been taken", fix)
    change(core, mm, fetched=number + 1)
    return number


def _load_kept(core: Core, mm: Matmul, dst: Pointer) -> None:
    kept, tiling = _workspace(core, mm, _next_fetched(core, mm)).start, tiling_of(core, mm)
    room = ((dst.end or dst.buffer.size) - dst.offset) // dst.element.size
    count = min(tiling.base_m * tiling.base_n, room)
    hand_over(core, Pipe.FIX, reply_pipe(core, into_ub=False))
    with core.on(Pipe.MTE2):
        core.write(dst.window((count,)), core.read(kept.window((count,))))


@instruction(
    "GetTensorC",
    "dst = the block that Iterate computed: at its place in C, or with is_sequential at dst's start",
    **COMPUTES,
    note="atomic is 1 to add, 2 for the maximum and 3 for the minimum, and only in GM. After Iterate<false> "
    "with a workspace, blocks come in order, each at dst's start. ND_ALIGN's padding is taken to be zeros.",
)
def _get_tensor_c(
    core: Core, mm: Handle, dst: InOut[Pointer], atomic: int, is_sequential: bool, *, sync: bool
) -> None:
    settings, into_ub = settings_of(core, mm), dst.space is Space.UB
    if is_passenger(core, mm) and not into_ub:
        raise Fault("unsupported", "ptodbg does not model GetTensorC to GM where A and B are both shared")
    if settings.fetched is not None and settings.workspace:
        require_in(core, "dst", dst, Space.UB)
        _load_kept(core, mm, dst)
        hand_over(core, Pipe.MTE2, Pipe.V)
        return
    post(core, mm)
    if settings.fetched is not None and (number := _next_fetched(core, mm)):
        _accumulate(core, mm, blocks_of(mm, tiling_of(core, mm))[number], own_accumulator(core, mm), False)
    if is_served(core):
        hand_over(core, Pipe.MTE1, Pipe.FIX)
    _drain(core, mm, Destination(_named(core, dst), atomic, is_sequential))
    if is_served(core) and (sync or into_ub or settings.fetched is not None):
        hand_over(core, Pipe.FIX, reply_pipe(core, into_ub))


@instruction(
    "AsyncGetTensorC",
    "dst = the next block in the workspace",
    pipe=Pipe.MTE2,
    note="V may use it after WaitGetTensorC.",
)
def _async_get_tensor_c(core: Core, mm: Handle, dst: Out[Pointer]) -> None:
    _load_kept(core, mm, dst)


@instruction("WaitGetTensorC", "holds V until MTE2 has done all before it", pipe=Pipe.V, also_on=[Pipe.MTE2])
def _wait_get_tensor_c(core: Core) -> None:
    hand_over(core, Pipe.MTE2, Pipe.V)


@instruction(
    "KeptTensorC",
    "result = the next block in the workspace, once it is there",
    note="It is GetTensorC with no tensor.",
)
def _kept_tensor_c(core: Core, mm: Handle, *, result: PointerType) -> Pointer:
    kept, tiling = _workspace(core, mm, _next_fetched(core, mm)).start, tiling_of(core, mm)
    hand_over(core, Pipe.FIX, reply_pipe(core, into_ub=False))
    end = kept.offset + tiling.base_m * tiling.base_n * kept.element.size
    return Pointer(kept.buffer, result.element, kept.offset, end=end)


def begin_all(core: Core, mm: Matmul) -> None:
    """For a call that computes every block."""
    if settings_of(core, mm).issued:
        message = f"{mm.name} has computed with these tensors already, and the chip does not start over"
        core.report("constraint", message, "Call SetTensorA or SetTensorB again first.", "warning")
    tiling = begin(core, mm)
    change(core, mm, issued=len(blocks_of(mm, tiling)), fetched=None, block=None)


@instruction(
    "IterateAll",
    "dst = A @ B + bias, for this core's single shape",
    **COMPUTES,
    note="On a vector core the result is there only after WaitIterateAll, which the synchronous form "
    f"includes. With is_sequential each base block is written at dst's start. {_ONE_SUM}",
)
def _iterate_all(
    core: Core,
    mm: Handle,
    dst: InOut[Pointer],
    atomic: int,
    is_sequential: bool,
    replies: bool,
    is_fake: bool,
) -> None:
    tiling, is_own_half = tiling_of(core, mm), mm.is_shared and dst.space is Space.UB
    if dst.space is Space.L0C or mm.outputs_parts:
        raise Fault("unsupported", "ptodbg models a C in CO1, and isPartialOutput, only with Iterate")
    if is_passenger(core, mm) and not is_own_half:
        return
    if not is_fake:
        begin_all(core, mm)
        destination = Destination(_named(core, dst), atomic, is_sequential)
        for block in blocks_of(mm, tiling) if is_sequential else [whole_block(tiling)]:
            deliver(core, mm, destination, block, multiply(core, mm, block))
    if replies:
        reply(core, mm, to_all=not is_own_half)


declare(
    "AscendC",
    """
template <bool sync> bool _Iterate(_Mm mm, bool isPartialSum);
template <typename T> bool _IterateIntoL0C(_Mm mm, bool isPartialSum, T* dst);
template <bool sync, typename T> void _GetTensorC(_Mm mm, T* dst, uint8_t atomic, bool isSequential);
template <typename T> void _AsyncGetTensorC(_Mm mm, T* dst);
void _WaitGetTensorC();
template <typename T> __gm__ T* _KeptTensorC(_Mm mm);
template <typename T>
void _IterateAll(_Mm mm, T* dst, uint8_t atomic, bool isSequential, bool replies, bool isFake);
""",
)
