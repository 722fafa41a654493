"""What a step does: it reads, writes, signals and waits."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Channel
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe

# The details of SIMT's fences.
THREADS_BEGIN, THREAD_BARRIER, THREAD_FENCE = "threads begin", "thread barrier", "thread fence"


@dataclass(eq=False, slots=True)
class Access:
    place: Place
    cells: Cells
    is_write: bool
    pipe: Pipe
    is_atomic: bool = False


class Sync(NamedTuple):
    action: Literal["signal", "wait", "barrier", "fence"]
    pipe: Pipe
    channel: Channel | None = None
    cause: int = 0
    """For a wait, the step whose signal it took."""
    detail: str = ""
    """For a fence, what it orders, such as `VST_VLD`."""


def accesses_among(events: Iterable[Access | Sync]) -> list[Access]:
    return [event for event in events if isinstance(event, Access)]
