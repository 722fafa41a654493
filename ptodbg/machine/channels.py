"""Channels, which count signals. All synchronisation is built on them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from ptodbg.machine.targets import Pipe


class Channel(NamedTuple):
    """Something that counts signals. Flags, buffer ids, semaphores and queue slots are all built on it."""

    kind: str
    name: str
    scope: Hashable
    """The core or block that it belongs to."""
    initial: int = 0
    """The signals that it holds from the start, such as a queue's free slots."""
    verbs: tuple[str, str] = ("set", "wait")
    """What the program calls a signal and a wait."""
    guards: tuple[int, int] | None = None
    """The bytes of UB that a signal hands over to the pipe that waits, if it is for just those."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Tally(NamedTuple):
    pending: tuple[int, ...]
    """The steps that sent the signals not yet taken, oldest first. 0 stands for an initial one."""
    sent: int = 0
    taken: int = 0


class Need(NamedTuple):
    """One signal that an instruction takes before it runs."""

    channel: Channel
    pipe: Pipe | None = None
    """The pipe that waits, if not the instruction's own."""
    at_least: int = 1
    """How many signals must be pending before it takes its one."""
