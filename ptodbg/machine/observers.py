"""How a check is told of what a run does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access, Sync
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import Buffer

Watch: TypeAlias = Callable[[Step, Access], None]


class Observer:
    """It sees each step's events once, in order, when the run first takes that step.

    Going back and replaying never reach it, so its state is its own to change in place.
    """

    def on_read(self, buffer: Buffer) -> Watch | None:
        """What to call for each read of the buffer. It is asked once a launch, so may keep state there."""
        return None

    def on_write(self, buffer: Buffer) -> Watch | None:
        return None

    def synchronise(self, step: Step, event: Sync) -> None:
        pass

    def end_block(self, cores: Sequence[Core]) -> None:
        """Called when all the cores of a block have ended. Nothing touches their memory again."""


class Observers:
    def __init__(self, of_launch: Callable[[Launch[Core]], Sequence[Observer]] = lambda launch: ()) -> None:
        """`of_launch` is asked each time that the run comes to another."""
        self._of_launch = of_launch
        self._launch: Launch[Core] | None = None
        self._observers: Sequence[Observer] = ()
        self._watches: dict[Buffer, tuple[list[Watch], list[Watch]]] = {}

    def enter(self, launch: Launch[Core]) -> None:
        if launch is not self._launch:
            self._launch, self._observers, self._watches = launch, self._of_launch(launch), {}

    def notify(self, step: Step) -> None:
        if step.core.launch is not self._launch:
            self.enter(step.core.launch)
        for event in step.events:
            if isinstance(event, Access):
                buffer = event.place.buffer
                for watch in (self._watches.get(buffer) or self._enrol(buffer))[event.is_write]:
                    watch(step, event)
            else:
                for observer in self._observers:
                    observer.synchronise(step, event)

    def end_block(self, cores: Sequence[Core]) -> None:
        self.enter(cores[0].launch)
        for observer in self._observers:
            observer.end_block(cores)
        for buffer in cores[0].local.buffers():
            self._watches.pop(buffer, None)

    def _enrol(self, buffer: Buffer) -> tuple[list[Watch], list[Watch]]:
        self._watches[buffer] = (
            [watch for observer in self._observers if (watch := observer.on_read(buffer))],
            [watch for observer in self._observers if (watch := observer.on_write(buffer))],
        )
        return self._watches[buffer]
