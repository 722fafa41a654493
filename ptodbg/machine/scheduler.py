"""Which instruction runs next.

Cores run one at a time, each in program order until it meets a wait that is not yet satisfied. On the chip
a wait stalls only its own pipe, so when every core is waiting they go on issuing: what follows the wait on
its pipe is queued, with its operands captured, and runs on release. Deadlock is when even that ends.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.code import Frame, Instruction
from ptodbg.machine.core import Core, Thread
from ptodbg.machine.footprint import describe_bytes
from ptodbg.machine.launch import Launch
from ptodbg.machine.spinning import spin_of
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Fault, Finding, either
from ptodbg.program.types import PointerType, TileType, ViewType

_MAX_SHOWN = 6


class Waiter(NamedTuple):
    core: Core
    instruction: Instruction
    channel: Channel
    pipe: Pipe


def choose(current: Core) -> Thread | None:
    cores = current.launch.cores
    first = current.number - cores[0].number
    for past_waits in (False, True):
        for number in chain(range(first, len(cores)), range(first)):
            if not cores[number].has_ended and (thread := _runnable(cores[number], past_waits)):
                return thread
    return None


def waiters(launch: Launch[Core]) -> Iterator[Waiter]:
    """Everything that waits for a signal now."""
    for core in launch.cores:
        for thread in (*(queue[0] for queue in core.queues.values()), core.issue):
            if thread.frame and not _is_done(thread) and (need := _unmet(thread)):
                instruction = _next(thread)
                yield Waiter(core, instruction, need.channel, need.pipe or instruction.pipe)


def report_deadlock(launch: Launch[Core]) -> Finding:
    def describe(waiter: Waiter) -> str:
        tally, (signal, wait) = launch.tally(waiter.channel), waiter.channel.verbs
        who = f"pipe {waiter.pipe}" + (f" of {waiter.core}" if len(launch.cores) > 1 else "")
        counts = f"{tally.sent} {signal}, {tally.taken} {wait} done so far"
        return f"{who} waits at line {waiter.instruction.op.span.line} for {waiter.channel} ({counts})"

    waiting = list(waiters(launch))
    spinning = [(core, spin) for core in launch.cores if not core.has_ended and (spin := spin_of(core))]
    stuck = [(waiter.core, waiter.instruction.op) for waiter in waiting]
    stuck += [(core, spin.instruction.op) for core, spin in spinning]
    shown = [describe(waiter) for waiter in waiting[:_MAX_SHOWN]]
    for core, spin in spinning[: _MAX_SHOWN - len(shown)]:
        place, line = spin.polled[-1][0], spin.instruction.op.span.line
        shown.append(f"{core} polls {describe_bytes(place, place.low, place.high)} at line {line}")
    if len(stuck) > _MAX_SHOWN:
        shown.append(f"{len(stuck) - _MAX_SHOWN} more wait")
    core, op = stuck[0]
    if finished := [sibling.name for sibling in core.siblings if sibling.has_ended]:
        shown.append(f"{either(finished, 'and')} {'have' if finished[1:] else 'has'} finished")
    if waiting and waiting[0].channel.kind == "queue" and core.siblings == [core]:
        shown.append("the core at its other end was not launched")
    sites = {its: other for other, its in stuck if its is not op}
    return core.report_at(
        op,
        "deadlock",
        "nothing can go on: " + "; ".join(shown),
        _cure(waiting[0].channel)
        if waiting
        else "Another core must write the value that the loop waits for.",
        related=tuple((f"{other} waits here", its.span) for its, other in sites.items()),
    )


def _cure(channel: Channel) -> str:
    signal, wait = channel.verbs
    each = {0: "Each", 1: "After the first, each"}.get(
        channel.initial, f"After the first {channel.initial}, each"
    )
    return f"{each} {wait} needs its own {signal}, which must not itself be stuck behind a wait."


def _runnable(core: Core, past_waits: bool) -> Thread | None:
    if core.saved_at != core.journal.epoch:
        core.wake()
    _drop_finished_pieces(core)
    for head, *_ in core.queues.values():
        if not _unmet(head):
            return head
    if core.state and spin_of(core):
        return None
    while frame := core.issue.frame:
        instruction, need = _next(core.issue), _unmet(core.issue)
        pipe = instruction.pipe
        is_behind = pipe in core.queues or (pipe is Pipe.ALL and bool(core.queues))
        if (need or core.queues) and _keeps_program_order(frame, instruction):
            break
        # What spans several pipes has no one queue to wait in.
        if instruction.also_on and (need or core.queues.keys() & {pipe, *instruction.also_on}):
            break
        if not (is_behind or need):
            return core.issue
        # The core itself stalls for its scalar pipe, and for a result.
        stalls = pipe in (Pipe.S, Pipe.ALL) or instruction.op.results or (need and need.pipe is Pipe.S)
        if stalls or not (is_behind or past_waits):
            break
        _enqueue(core, instruction)
    return None


def _keeps_program_order(frame: Frame, instruction: Instruction) -> bool:
    """The compiler would add the flags that an access needs, so without them none may pass another."""
    reaches_memory = instruction.extent > 1 or any(
        isinstance(operand.type, TileType | ViewType | PointerType) for operand in instruction.op.operands
    )
    return reaches_memory and not any(each.routine.orders_its_pipes for each in frame.stack())


def _is_done(piece: Thread) -> bool:
    return piece.frame is not None and (piece.frame, piece.frame.pc) == piece.end


def _drop_finished_pieces(core: Core) -> None:
    for pipe, (head, *rest) in list(core.queues.items()):
        if _is_done(head):
            core.queues[pipe] = tuple(rest)
            if not rest:
                del core.queues[pipe]


def _enqueue(core: Core, instruction: Instruction) -> None:
    frame = core.issue.frame
    assert frame
    captured = frame.copy()
    frame.pc += instruction.extent
    turn = 1 + max((queue[-1].turn for queue in core.queues.values()), default=0)
    piece = Thread(core, captured, dict(core.issue.control), (captured, frame.pc), turn)
    core.queues[instruction.pipe] = (*core.queues.get(instruction.pipe, ()), piece)


def _next(thread: Thread) -> Instruction:
    assert thread.frame
    return thread.frame.code[thread.frame.pc]


def _needs(thread: Thread) -> Sequence[Need]:
    core, needs = thread.core, _next(thread).needs
    if needs is None or thread.frame is None:
        return ()
    core.thread, core.frame = thread, thread.frame
    # This only looks ahead. Running the instruction meets any trouble again, and reports it at its own line.
    ledger = core.launch.ledger
    was_open, ledger.is_open = ledger.is_open, False
    try:
        return needs(core)
    except Fault:
        return ()
    finally:
        ledger.is_open = was_open


def _unmet(thread: Thread) -> Need | None:
    wanted: Counter[Channel] = Counter()
    for need in _needs(thread):
        wanted[need.channel] += 1
        is_short = len(thread.core.launch.tally(need.channel).pending) < max(
            wanted[need.channel], need.at_least
        )
        if is_short or (need.channel.kind == "buffer" and _is_out_of_turn(thread, need.channel)):
            return need
    return None


def _is_out_of_turn(thread: Thread, channel: Channel) -> bool:
    """A buffer id goes to pipes in program order, even while the next in line waits for something else."""
    return any(
        (thread.end is None or piece.turn < thread.turn)
        and any(need.channel == channel for need in _needs(piece))
        for queue in thread.core.queues.values()
        for piece in queue
    )
