"""Looking back through a run: the record of any step, and the last step to write a byte."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ptodbg.machine.bits import BitPlace
from ptodbg.machine.cells import Index, unravel
from ptodbg.machine.events import Access, Step
from ptodbg.machine.memory import PAGE_BYTES, Buffer
from ptodbg.numerics.elements import Array

if TYPE_CHECKING:
    from ptodbg.replay.execution import Execution


class Write(NamedTuple):
    step: Step
    access: Access
    position: Index
    """Of the element that holds the byte, in the access."""

    @property
    def is_masked_off(self) -> bool:
        active = self.access.place.active
        return active is not None and not active[self.position]


class Past:
    """Logs are not kept, so this replays. It moves the machine: use it inside an excursion."""

    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._stretches = list(execution.stretches_before(execution.position))
        self._steps = lru_cache(maxsize=32)(self._replay)
        self.offsets = lru_cache(maxsize=512)(lambda place: place.offsets())

    def step(self, number: int) -> Step:
        start, end = next(stretch for stretch in self._stretches if stretch[0] < number)
        return self._steps(start, end)[number - start - 1]

    def writes(self, buffer: Buffer, before: int, page: int | None = None) -> Iterator[tuple[Step, Access]]:
        """To the buffer, by the steps before one, the latest first. Those far from `page` may be left out."""
        history = self._execution.history
        for start, end in self._stretches:
            if start + 1 < before and (page is None or history.may_write(start, end, buffer, page)):
                for step in reversed(self._steps(start, end)[: before - start - 1]):
                    for event in reversed(step.events):
                        if type(event) is Access and event.is_write and event.place.buffer is buffer:
                            yield step, event

    def last_write(
        self, buffer: Buffer, byte: int, before: int, masked_off: bool = False, bit: int | None = None
    ) -> Write | None:
        """With `masked_off`, the last store that would have written the byte but for its mask.

        With `bit`, a store of single bits counts only if it wrote that one.
        """
        for step, access in self.writes(buffer, before, byte // PAGE_BYTES):
            place = access.place
            if masked_off or place.low <= byte < place.high:
                offsets: Array = self.offsets(place)
                hits = (offsets <= byte) & (byte < offsets + place.element.size)
                if bit is not None and isinstance(place, BitPlace):
                    hits = hits & (place.positions % 8 == bit)
                if place.active is not None or masked_off:
                    hits = hits & (
                        np.broadcast_to(True if place.active is None else place.active, hits.shape)
                        != masked_off
                    )
                if hits.any():
                    return Write(step, access, unravel(np.flatnonzero(hits)[-1], hits.shape))
        return None

    def _replay(self, start: int, end: int) -> list[Step]:
        self._execution.seek(start)
        return list(self._execution.replay(end))
