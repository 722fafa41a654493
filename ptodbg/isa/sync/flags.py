"""Flags and barriers between the pipes of one core."""

from __future__ import annotations

from ptodbg.isa.records import instruction
from ptodbg.machine.core import Core
from ptodbg.machine.events import Channel, Need
from ptodbg.machine.targets import Pipe


def flag(core: Core, source: Pipe, destination: Pipe, event: str | int) -> Channel:
    number = event if isinstance(event, int) else event.removeprefix("EVENT_ID")
    return Channel("flag", f"{source}→{destination} EVENT_ID{number}", core)


@instruction(
    "pto.set_flag", "raises the flag once src_pipe has done all before it", pipe=lambda o: o.src_pipe
)
def _set_flag(core: Core, src_pipe: Pipe, dst_pipe: Pipe, event_id: str | int) -> None:
    core.signal(flag(core, src_pipe, dst_pipe, event_id))


@instruction(
    "pto.wait_flag",
    "holds dst_pipe until the flag is raised, then lowers it",
    pipe=lambda o: o.dst_pipe,
    waits=lambda core, o: [Need(flag(core, o.src_pipe, o.dst_pipe, o.event_id))],
)
def _wait_flag(core: Core, src_pipe: Pipe, dst_pipe: Pipe, event_id: str | int) -> None:
    """The wait is all that it does."""


@instruction(
    "pto.barrier", "what came before on the pipe ends before what follows begins", pipe=lambda o: o.pipe
)
def _barrier(core: Core, pipe: Pipe) -> None:
    core.barrier()
