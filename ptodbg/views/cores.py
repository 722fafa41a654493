"""Where each core stands, and the state of its synchronisation."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.machine import scheduler
from ptodbg.replay.execution import Execution
from ptodbg.views.source import line_number
from ptodbg.views.tasks import running


class CoreRow(NamedTuple):
    number: int
    name: str
    line: str | None
    state: str


class ChannelRow(NamedTuple):
    channel: str
    scope: str
    counts: str
    state: str


def core_rows(execution: Execution) -> list[CoreRow]:
    """Of the launch that runs, after its host."""
    device = execution.device
    launch = running(execution) or device.launch
    waiting = list(scheduler.waiters(launch))
    rows = []
    for core in [launch.host, *launch.cores] if launch.host else launch.cores:
        frame = core.issue.frame
        states = [f"{w.instruction.pipe} waits for {w.channel}" for w in waiting if w.core is core]
        states += [f"{len(queue)} queued on {pipe}" for pipe, queue in core.queues.items()]
        if device.thread and device.thread.core is core:
            states.insert(0, "runs next")
        states += [f"goes on after {launch}"] if core is launch.host else []
        line = line_number(frame.code[frame.pc].op.span, execution.source) if frame else None
        idle = "stopped" if device.halted_by else "ready"
        rows.append(CoreRow(core.number, core.name, line, "; ".join(states) or (idle if frame else "done")))
    return rows


def channel_rows(execution: Execution) -> list[ChannelRow]:
    launch = execution.core.launch
    waiting = list(scheduler.waiters(launch))
    rows = []
    for channel in dict.fromkeys([*launch.channels, *(waiter.channel for waiter in waiting)]):
        tally, (signal, wait) = launch.tally(channel), channel.verbs
        states = [
            f"awaited at line {line_number(w.instruction.op.span, execution.source)}"
            for w in waiting
            if w.channel == channel
        ]
        if tally.pending:
            states.append(
                f"{len(tally.pending)} pending"
                + (f" since step {tally.pending[0]}" if tally.pending[0] else "")
            )
        scope = getattr(channel.scope, "name", "") if len(launch.cores) > 1 else ""
        rows.append(
            ChannelRow(str(channel), scope, f"{tally.sent} {signal}, {tally.taken} {wait}", "; ".join(states))
        )
    return rows
