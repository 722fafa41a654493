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

_SECONDS_TO_LOOK_AHEAD = 2.0
_MOST_PIPE_EVENTS = 20000


class PipeEvent(NamedTuple):
    step: int
    line: int
    lane: str
    action: str
    """`work`, or that of a Sync."""
    label: str
    cause: int = 0


@dataclass(frozen=True)
class Timeline:
    length: int
    is_whole: bool
    """False if the run goes on beyond what was looked at."""
    findings: list[Finding]
    events: list[PipeEvent]


def pipe_events(step: Step, several_cores: bool) -> list[PipeEvent]:
    op, core = step.instruction.op, f"{step.core} " * several_cores
    events = [
        PipeEvent(
            step.number,
            op.span.line,
            f"{core}{e.pipe}",
            e.action,
            str(e.channel or e.detail or e.action),
            e.cause,
        )
        if isinstance(e, Sync)
        else PipeEvent(step.number, op.span.line, f"{core}{e.pipe}", "work", op.name)
        for e in step.events
    ]
    return list(dict.fromkeys(events))


def survey(execution: Execution) -> Timeline:
    """Runs from the start to the end, or for a couple of seconds past the present, and comes back."""
    here, events = execution.position, list[PipeEvent]()
    with execution.excursion():
        execution.seek(0)
        deadline = monotonic() + _SECONDS_TO_LOOK_AHEAD
        device = execution.device

        def record() -> bool:
            if device.last and len(events) < _MOST_PIPE_EVENTS:
                events.extend(pipe_events(device.last, len(device.launch.cores) > 1))
            return monotonic() > deadline

        execution.advance(record)
        execution.seek(max(here, execution.position))
        return Timeline(execution.position, execution.finished, findings_of(execution), events)
