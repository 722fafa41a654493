"""Flags and buffer ids, which order the pipes of one core."""

from __future__ import annotations

from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe

EVENT_IDS = 8
"""For each ordered pair of pipes."""
BUFFER_IDS = 32


def flag(core: Core, source: Pipe, destination: Pipe, event: str | int) -> Channel:
    name = event if isinstance(event, str) else f"EVENT_ID{event}"
    return Channel("flag", f"{source}→{destination} {name}", core)


def hand_over(core: Core, source: Pipe, destination: Pipe) -> None:
    """Within one op, `destination` waits for all that `source` has been given."""
    channel = Channel("flag", f"{source}→{destination} within an op", core)
    with core.on(source):
        core.signal(channel)
    core.take(Need(channel, destination))


def buffer_id(core: Core, number: int) -> Channel:
    """A lock that the pipes take in program order."""
    return Channel("buffer", f"id {number}", core, 1, ("rls_buf", "get_buf"))
