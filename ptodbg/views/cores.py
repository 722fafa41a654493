"""Where each core stands, and the state of its synchronisation."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.machine import scheduler
from ptodbg.replay.execution import Execution


class CoreRow(NamedTuple):
    number: int
    name: str
    line: int | None
    state: str


class ChannelRow(NamedTuple):
    channel: str
    scope: str
    counts: str
    state: str


def core_rows(execution: Execution) -> list[CoreRow]:
    machine = execution.machine
    waiting = list(scheduler.waiters(machine))
    rows = []
    for number, core in enumerate(machine.cores):
        frame = core.issue.frame
        states = [f"{w.instruction.pipe} waits for {w.channel}" for w in waiting if w.core is core]
        states += [f"{len(queue)} queued on {pipe}" for pipe, queue in core.queues.items()]
        if machine.thread and machine.thread.core is core:
            states.insert(0, "runs next")
        line = frame.code[frame.pc].op.span.line if frame else None
        idle = "stopped" if machine.halted_by else "ready"
        rows.append(CoreRow(number, core.name, line, "; ".join(states) or (idle if frame else "done")))
    return rows


def channel_rows(execution: Execution) -> list[ChannelRow]:
    machine = execution.machine
    waiting = list(scheduler.waiters(machine))
    rows = []
    for channel in dict.fromkeys([*machine.channels, *(waiter.channel for waiter in waiting)]):
        tally, (signal, wait) = machine.tally(channel), channel.verbs
        states = [f"awaited at line {w.instruction.op.span.line}" for w in waiting if w.channel == channel]
        if tally.pending:
            states.append(
                f"{len(tally.pending)} pending" + f" since step {tally.pending[0]}" * bool(tally.pending[0])
            )
        scope = getattr(channel.scope, "name", "") if len(machine.cores) > 1 else ""
        rows.append(
            ChannelRow(str(channel), scope, f"{tally.sent} {signal}, {tally.taken} {wait}", "; ".join(states))
        )
    return rows
