"""How a check is told of what a run does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ptodbg.machine.events import Access, Step, Sync
from ptodbg.machine.memory import Buffer

Watch: TypeAlias = Callable[[Step, Access], None]


class Observer:
    """After each step it sees that step's events, in order. Its state is part of history."""

    def on_read(self, buffer: Buffer) -> Watch | None:
        """What to call for each read of the buffer. It is asked once."""
        return None

    def on_write(self, buffer: Buffer) -> Watch | None:
        return None

    def synchronise(self, step: Step, event: Sync) -> None:
        pass

    def finish(self) -> None:
        """Called when every core has ended."""

    def save(self) -> Any:
        raise NotImplementedError

    def restore(self, saved: Any) -> None:
        raise NotImplementedError


def notify(observers: Sequence[Observer], step: Step) -> None:
    for event in step.events:
        if isinstance(event, Access):
            buffer = event.place.buffer
            for watch in (buffer.watches or _enrol(observers, buffer))[event.is_write]:
                watch(step, event)
        else:
            for observer in observers:
                observer.synchronise(step, event)


def _enrol(observers: Sequence[Observer], buffer: Buffer) -> Sequence[Sequence[Watch]]:
    buffer.watches = (
        [watch for observer in observers if (watch := observer.on_read(buffer))],
        [watch for observer in observers if (watch := observer.on_write(buffer))],
    )
    return buffer.watches
