"""Where a block's threads begin and end, and where they wait for each other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import prod

import numpy as np

from ptodbg.isa.cpp.variables import unset
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Scalar
from ptodbg.isa.define.placement import SIMT_ENTRY, callee_name
from ptodbg.isa.define.records import instruction, records_of, structure
from ptodbg.isa.define.rules import within
from ptodbg.isa.families import reinterpret
from ptodbg.isa.simt.engine.assembler import ThreadAssembler
from ptodbg.isa.simt.engine.values import for_each, merged, threads_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.events import THREAD_BARRIER, THREAD_FENCE, THREADS_BEGIN
from ptodbg.machine.targets import A5, MAX_THREADS, WARP_THREADS, Pipe
from ptodbg.machine.threads import Dimensions, Threads, name_threads, three
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Item, Op, Variable
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, ScalarType, Space

_DIMENSIONS = "SIMT dimensions"
_DO_NOTHING = ("cf.br", "scf.yield", "cpp.statement", "func.return")
_OF_THREADS = [Trait.OF_THREADS]


def _sizes(core: Core, items: list[Item]) -> Dimensions:
    return three(
        tuple(
            core.steer(core.frame.values[item.slot], item.name, "how many threads run")
            if isinstance(item, Variable)
            else int(item)
            for item in items
        )
    )


@instruction("cpp.launch_bound", "the block has at most so many threads", traits=_OF_THREADS)
def _launch_bound(core: Core, most: int) -> None:
    if (count := threads_of(core).count) > most:
        message = f"{count} threads are launched, and the function is compiled for at most {most}"
        core.report("constraint", message, "Raise its launch bound, or launch fewer.")


def _lay_out(
    asm: Assembler, op: Op, dimensions: Callable[[Core], Dimensions], body: Callable[[], Op]
) -> None:
    """As one piece on the vector pipe. `body` lays out the threads' code, and gives the op that ends it."""
    if isinstance(asm, ThreadAssembler):
        raise Fault("constraint", "threads cannot launch threads")
    if asm.target is not A5:
        raise Fault("constraint", f"{asm.target} has no SIMT unit", "Use --target a5.")
    most = asm.function.attributes.get("pto.simt_max_threads", MAX_THREADS)

    def begin(core: Core) -> None:
        sizes = dimensions(core)
        shown = "×".join(map(str, sizes))
        if min(sizes) < 1 or prod(sizes) > MAX_THREADS:
            raise Fault("constraint", f"this launches {shown} threads, and a block has 1 to {MAX_THREADS}")
        core.frame.threads = Threads.of_block(sizes)
        _launch_bound(core, most)
        core.barrier()
        core.fence(THREADS_BEGIN)

    def end(core: Core) -> None:
        core.frame.threads = None
        core.barrier()

    first = len(asm.code)
    entry = asm.emit(op, begin, Pipe.V)
    asm.emit(body(), end, Pipe.V)
    entry.extent = len(asm.code) - first


@structure("pto.section.simt", "the region, in each of x * y * z threads")
@structure("cpp.threads", "the function, in each of x * y * z threads")
def _section(asm: Assembler, op: Op) -> None:
    asm.expect(op, 0, 1)
    sizes, region = op.clause("launch") or op.items, op.regions[0]
    sizes = sizes or [op.attributes.get(f"dim_{axis}", 0) for axis in "xyz"]

    def body() -> Op:
        ThreadAssembler.within(asm).region(region)
        return Op(
            op.name, region[-1].end or op.span, statement=op.statement, starts_statement=not op.statement
        )

    _lay_out(asm, op, lambda core: _sizes(core, sizes), body)


def _launched_sizes(core: Core) -> Dimensions:
    if core.frame.caller:
        if _DIMENSIONS not in core.control:
            raise Fault("constraint", "nothing has said how many threads run", "Use pto.simt_launch.")
        return core.control[_DIMENSIONS]  # type: ignore[no-any-return]
    if core.launch.threads is None:
        core.assume(
            f"Each block is taken to have {WARP_THREADS} threads.", "--threads X,Y,Z gives the launch's."
        )
    return three(core.launch.threads or (WARP_THREADS,))


@structure(SIMT_ENTRY, "the function that has this attribute, in each thread of the block")
def _entry(asm: Assembler, op: Op) -> None:
    blocks, endings = asm.function.blocks, list[Op]()

    def body() -> Op:
        endings.append(ThreadAssembler.within(asm).body(blocks))
        return replace(op, span=endings[0].span, statement=endings[0].statement, starts_statement=False)

    _lay_out(asm, op, _launched_sizes, body)
    asm.op(endings[0])


@instruction("pto.store_vfsimt_info", "the SIMT functions that follow run in x * y * z threads")
def _store_info(core: Core, z: int, y: int, x: int) -> None:
    core.control[_DIMENSIONS] = x, y, z


@structure("pto.simt_launch", "runs the function in each of x * y * z threads", Trait.CALLS)
def _launch(asm: Assembler, op: Op) -> None:
    callee = asm.linker.program.resolve(callee_name(op), asm.function)
    if callee and SIMT_ENTRY not in callee.attributes:
        raise Fault("constraint", f"@{callee.name} is launched, but it is not marked {SIMT_ENTRY}")
    sizes, arguments = op.clause("launch"), [item for item in op.items if isinstance(item, Variable)]
    if sizes is None:
        sizes, arguments = arguments[:3], arguments[3:]
    records_of("func.call")[0].body(asm, replace(op, items=[callee_name(op), *arguments], clauses=[]))
    launch, call = asm.code[-1], asm.code[-1].run

    def run(core: Core) -> None:
        core.control[_DIMENSIONS] = _sizes(core, sizes)
        call(core)

    launch.op, launch.run = op, run


@instruction("pto.syncthreads", "waits for every thread of the block", traits=_OF_THREADS)
@instruction("asc_syncthreads", "waits for every thread of the block", traits=_OF_THREADS)
def _syncthreads(core: Core) -> None:
    threads, code = threads_of(core), core.frame.code
    core.fence(THREAD_BARRIER)
    if threads.are_all_active:
        return
    fix = "Let every thread reach it: guard the work before and after it, and not the barrier."
    absent = ~threads.active
    for pc, mask in threads.waiting:
        while code[pc].in_threads and code[pc].op.name in _DO_NOTHING:
            pc += 1
        absent = absent if code[pc].in_threads else absent & ~mask
    reach = f"only {name_threads(threads.active)} of {threads.count} reach this barrier"
    if absent.any():
        core.report("deadlock", f"{reach}, and it waits for {name_threads(absent)} too", fix)
    else:
        message = f"{reach}: the rest have ended, and the manual says that it then waits for ever"
        core.report("deadlock", message, fix, "warning")


_FENCE = "other threads see this thread's earlier writes before its later ones"


@instruction("pto.threadfence", _FENCE, traits=_OF_THREADS)
@instruction("asc_threadfence", _FENCE, traits=_OF_THREADS)
def _threadfence(core: Core) -> None:
    core.fence(THREAD_FENCE)


@instruction("pto.threadfence_block", f"within the block, {_FENCE}", traits=_OF_THREADS)
@instruction("asc_threadfence_block", f"within the block, {_FENCE}", traits=_OF_THREADS)
def _threadfence_block(core: Core) -> None:
    core.fence(f"{THREAD_FENCE} in the block")


_SLOT = [within("slot", 0, 122)]


@instruction(
    "pto.keep", "each thread keeps value in the slot, for the next launch", traits=_OF_THREADS, rules=_SLOT
)
def _keep(core: Core, value: Scalar, *, slot: int) -> None:
    threads = threads_of(core)
    core.state["kept", slot] = merged(threads.active, value, unset(ScalarType(value.element)))


@instruction("pto.resume", "result = what this thread kept in the slot", traits=_OF_THREADS, rules=_SLOT)
def _resume(core: Core, *, slot: int, result: ScalarType) -> Cells:
    threads, kept = threads_of(core), core.state.get(("kept", slot))
    if kept is None:
        return for_each(threads, unset(result))
    if kept.element.size != result.element.size:
        raise Fault(
            "constraint", f"slot {slot} keeps an {kept.element}, and is resumed as an {result.element}"
        )
    numbers = np.arange(threads.count)
    return merged(
        numbers < kept.shape[0], reinterpret(kept[numbers % kept.shape[0]], result.element), unset(result)
    )


@instruction(
    "cpp.shared", "an array on the chip, which a block's threads share; with no size, the launch's dynamic UB"
)
def _shared(core: Core, size: int | None = None, *, symbol: str, result: PointerType, op: Op) -> Pointer:
    if size is not None:
        buffer = core.allocate(op.results[0].name, result.space, size, symbol)
        buffer.is_static = True
        return Pointer(buffer, result.element, end=size)
    if core.launch.dynamic_ub is None:
        core.assume("The dynamic array is taken to have all of UB.", "--dynamic-ub BYTES gives the launch's.")
    elif not core.launch.dynamic_ub:
        return Pointer(core.allocate(op.results[0].name, Space.UB, 0, op), result.element)
    return Pointer(core.memory(Space.UB), result.element, end=core.launch.dynamic_ub)


declare(
    "",
    """
struct dim3 {
    uint32_t x, y, z;
    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};
namespace cce { using ::dim3; }
template <auto function, typename... A> void asc_vf_call(dim3 threads, A&&... arguments) {
    __enter_threads(threads.x, threads.y, threads.z);
    function(static_cast<A&&>(arguments)...);
    __leave_vector_scope();
}
void asc_syncthreads();
void asc_threadfence();
void asc_threadfence_block();
void __sync_workitems() { asc_syncthreads(); }
void __threadfence_block() { asc_threadfence_block(); }
void __threadfence() { asc_threadfence(); }
""",
)
declare(
    "cce",
    """
template <auto function, typename... A> void async_invoke(dim3 threads, A&&... arguments) {
    asc_vf_call<function>(threads, static_cast<A&&>(arguments)...);
}
""",
)
declare(
    "AscendC::Simt",
    """
using Dim3 = dim3;
template <auto function, typename... A> void VF_CALL(dim3 threads, A&&... arguments) {
    asc_vf_call<function>(threads, static_cast<A&&>(arguments)...);
}
void ThreadBarrier() { asc_syncthreads(); }
void ThreadFence() { asc_threadfence(); }
""",
)
