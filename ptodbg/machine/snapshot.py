"""A copy of all the machine's state but its memory, which history keeps by the page."""

from __future__ import annotations

from copy import copy
from typing import Any

from ptodbg.machine.machine import Machine

_OF_MACHINE = ("position", "thread", "last", "halted_by", "last_error_step", "output")
_TABLES_OF_MACHINE = ("findings", "channels", "shared")
_TABLES_OF_CORE = ("queues", "returned", "state")


class Snapshot:
    """Values are immutable, so only their holders are copied. They are restored into the same objects."""

    def __init__(self, machine: Machine) -> None:
        self.position = machine.position
        self._machine = machine
        self._plain: list[tuple[object, str, Any]] = []
        self._copied: list[tuple[object, str, Any]] = []
        self._observers = [observer.save() for observer in machine.observers]
        self._keep(machine, _OF_MACHINE, _TABLES_OF_MACHINE)
        for core in machine.cores:
            self._keep(core, (), _TABLES_OF_CORE)
            frames = list(core.returned.values())
            for thread in (core.issue, *(piece for queue in core.queues.values() for piece in queue)):
                self._keep(thread, ("frame",), ("control",))
                frames += thread.frame.stack() if thread.frame else []
            for frame in frames:
                self._keep(frame, ("pc",), ("values", "born"))

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        return sum(100 + 16 * len(value) for _, _, value in self._copied)

    def restore(self) -> None:
        for holder, name, value in self._plain:
            setattr(holder, name, value)
        for holder, name, value in self._copied:
            setattr(holder, name, copy(value))
        for observer, saved in zip(self._machine.observers, self._observers, strict=True):
            observer.restore(saved)

    def _keep(self, holder: object, plain: tuple[str, ...], copied: tuple[str, ...]) -> None:
        self._plain += [(holder, name, getattr(holder, name)) for name in plain]
        self._copied += [(holder, name, copy(getattr(holder, name))) for name in copied]
