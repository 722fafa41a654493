"""Which instruction runs next.

Cores run one at a time, each in program order until it meets a wait that is not yet satisfied. On the chip
a wait stalls only its own pipe, so when every core is waiting they go on issuing: what follows the wait on
its pipe is queued, with its operands captured, and runs on release. Deadlock is when even that ends.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core, Thread
from ptodbg.machine.events import Channel
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Fault

if TYPE_CHECKING:
    from ptodbg.machine.machine import Machine


class Waiter(NamedTuple):
    core: Core
    instruction: Instruction
    channel: Channel


def choose(machine: Machine, current: Core) -> Thread | None:
    first = machine.cores.index(current)
    cores = machine.cores[first:] + machine.cores[:first]
    for past_waits in (False, True):
        for core in cores:
            if thread := _runnable(core, past_waits):
                return thread
    return None


def waiters(machine: Machine) -> Iterator[Waiter]:
    """Everything that waits for a signal now."""
    for core in machine.cores:
        for thread in (*(queue[0] for queue in core.queues.values()), core.issue):
            if thread.frame and (channel := _missing_signal(thread)):
                yield Waiter(core, _next(thread), channel)


def report_deadlock(machine: Machine) -> None:
    def describe(waiter: Waiter) -> str:
        tally, (signal, wait) = machine.tally(waiter.channel), waiter.channel.verbs
        who = f"pipe {waiter.instruction.pipe}" + (f" of {waiter.core}" if len(machine.cores) > 1 else "")
        counts = f"{tally.sent} {signal}, {tally.taken} {wait} done so far"
        return f"{who} waits at line {waiter.instruction.op.span.line} for {waiter.channel} ({counts})"

    first, *others = stuck = list(waiters(machine))
    shown = [describe(waiter) for waiter in stuck[:6]] + [f"{len(stuck) - 6} more wait"] * (len(stuck) > 6)
    signal, wait = first.channel.verbs
    sites = {
        waiter.instruction.op: waiter for waiter in others if waiter.instruction is not first.instruction
    }
    machine.report(
        first.instruction.op,
        "deadlock",
        "nothing can go on: " + "; ".join(shown),
        f"Each {wait} needs a {signal} of its own, which must not itself be stuck behind a wait.",
        core=first.core,
        related=tuple((f"{waiter.core} waits here", op.span) for op, waiter in sites.items()),
    )


def _runnable(core: Core, past_waits: bool) -> Thread | None:
    for pipe, queue in list(core.queues.items()):
        head = queue[0]
        if head.frame and (head.frame, head.frame.pc) == head.end:
            core.queues[pipe] = queue = queue[1:]
        if not queue:
            del core.queues[pipe]
        elif not _missing_signal(queue[0]):
            return queue[0]
    while core.issue.frame:
        instruction = _next(core.issue)
        pipe = instruction.pipe
        is_behind = pipe in core.queues or (pipe is Pipe.ALL and bool(core.queues))
        if not is_behind and not _missing_signal(core.issue):
            return core.issue
        # The core itself stalls for its scalar pipe, and for a result.
        if pipe in (Pipe.S, Pipe.ALL) or instruction.op.results or not (is_behind or past_waits):
            break
        _enqueue(core, instruction)
    return None


def _enqueue(core: Core, instruction: Instruction) -> None:
    frame = core.issue.frame
    assert frame
    captured = frame.copy()
    frame.pc += instruction.extent
    piece = Thread(core, captured, dict(core.issue.control), (captured, frame.pc))
    core.queues[instruction.pipe] = (*core.queues.get(instruction.pipe, ()), piece)


def _next(thread: Thread) -> Instruction:
    assert thread.frame
    return thread.frame.code[thread.frame.pc]


def _missing_signal(thread: Thread) -> Channel | None:
    core, needs = thread.core, _next(thread).needs
    if needs is None or thread.frame is None:
        return None
    core.thread, core.frame = thread, thread.frame
    try:
        wanted = Counter(need.channel for need in needs(core))
    except Fault:  # Running the instruction raises it again, where it can be reported.
        return None
    return next((c for c, count in wanted.items() if len(core.machine.tally(c).pending) < count), None)
