"""The flags between the pipes of one core."""

from __future__ import annotations

from ptodbg.machine.channels import Channel
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe


def flag(core: Core, source: Pipe, destination: Pipe, event: str | int) -> Channel:
    name = event if isinstance(event, str) else f"EVENT_ID{event}"
    return Channel("flag", f"{source}→{destination} {name}", core)
