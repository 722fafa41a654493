"""The whole run at a glance: its length, its findings, and what each pipe does when."""

from __future__ import annotations

from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from ptodbg.explain.blame import findings_of
from ptodbg.machine.core import Step
from ptodbg.machine.events import Sync
from ptodbg.program.findings import Finding
from ptodbg.replay.execution import Execution
from ptodbg.views.source import line_number

_SECONDS_TO_LOOK_AHEAD, _SECONDS_TO_LOOK_FURTHER = 2.0, 0.05
MOST_PIPE_EVENTS = 20000


class PipeEvent(NamedTuple):
    step: int
    line: str
    lane: str
    action: str
    """`work`, or that of a Sync."""
    label: str
    cause: int = 0
    channel: str = ""
    """With its scope. One step may set several, so it takes this and `cause` to find a wait's set."""


@dataclass(frozen=True)
class Timeline:
    length: int
    is_whole: bool
    """False if the run goes on beyond what was looked at."""
    findings: list[Finding]
    events: list[PipeEvent]
    events_end: int | None = None
    """The step after which events were left out, if any were."""


def pipe_events(step: Step, execution: Execution) -> list[PipeEvent]:
    if not step.events:
        return []
    op, core = step.instruction.op, f"{step.core} " if len(execution.cores) > 1 else ""
    line = line_number(op.span, execution.source)
    events = [
        PipeEvent(
            step.number,
            line,
            f"{core}{e.pipe}",
            e.action,
            str(e.channel or e.detail or e.action),
            e.cause,
            f"{e.channel} {e.channel.scope}" if e.channel else "",
        )
        if isinstance(e, Sync)
        else PipeEvent(step.number, line, f"{core}{e.pipe}", "work", op.name)
        for e in step.events
    ]
    return list(dict.fromkeys(events))


def survey(execution: Execution, known: Timeline | None = None) -> Timeline:
    """Runs from the start for a couple of seconds, and comes back. A `known` one it only extends."""
    here, device = execution.position, execution.device
    events = known.events if known else []
    with execution.excursion():
        execution.seek(here if known else 0)
        deadline = monotonic() + (_SECONDS_TO_LOOK_FURTHER if known else _SECONDS_TO_LOOK_AHEAD)

        def record() -> bool:
            if device.last and not known and len(events) < MOST_PIPE_EVENTS:
                events.extend(pipe_events(device.last, execution))
            return monotonic() > deadline

        execution.advance(record)
        if known:
            end = known.events_end
        elif len(events) >= MOST_PIPE_EVENTS:
            end = events[-1].step
        else:
            end = None if execution.finished else execution.position
        execution.seek(max(here, execution.position))
        return Timeline(execution.position, execution.finished, findings_of(execution), events, end)
