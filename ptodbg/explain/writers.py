"""Looking back through a run: the record of any step, and the last step to write a byte."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ptodbg.machine.bits import BitPlace
from ptodbg.machine.cells import Index, unravel
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access
from ptodbg.machine.memory import PAGE_BYTES, Buffer
from ptodbg.numerics.elements import Array
from ptodbg.replay.execution import Execution

_SHARE_OF_CAP = 4
"""The steps that it keeps take at most this fraction of the memory for history."""


class Write(NamedTuple):
    step: Step
    access: Access
    position: Index
    """Of the element that holds the byte, in the access."""


class Past:
    """Logs are not kept, so this replays. It moves the device: use it inside an excursion."""

    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._intervals: dict[int, tuple[list[Step], int]] = {}
        """By the position at which each starts, with its weight. The least recently used comes first."""
        self.offsets = lru_cache(maxsize=64)(lambda place: place.offsets())

    def step(self, number: int) -> Step:
        start, steps = self._interval_around(number)
        return steps[number - start - 1]

    def last_step_of(self, core: Core) -> int:
        """Its number, passing over scalar steps if one on data is near. 0 if the core has taken none."""
        frame, end = core.issue.frame, self._execution.position
        if core.phase == "new" or (frame and not (frame.pc or frame.caller or any(frame.born))):
            return 0
        if core.has_ended and 0 < core.dropped_at < end:
            end = core.dropped_at
        for start, stop in list(self._execution.history.intervals_before(end)):
            if own := [s for s in self._interval_around(start + 1)[1][: stop - start] if s.core is core]:
                return next((step for step in reversed(own) if step.events or step.results), own[-1]).number
        return 0

    def writes(
        self, buffer: Buffer, before: int, page: int | None = None, after: int = 0
    ) -> Iterator[tuple[Step, Access]]:
        """To the buffer, between two steps, the latest first. Those far from `page` may be left out."""
        for mark in reversed(self._execution.history.marks_before_writes(buffer, page, before - 1)):
            if after and self._execution.history.interval_around(mark + 1)[1] <= after:
                return
            start, steps = self._interval_around(mark + 1)
            for step in reversed(steps[max(after - start, 0) : before - start - 1]):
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

    def _interval_around(self, number: int) -> tuple[int, list[Step]]:
        execution, intervals = self._execution, self._intervals
        start, end = execution.history.interval_around(number)
        if start in intervals:
            intervals[start] = intervals.pop(start)
        else:
            execution.seek(start)
            steps = list(execution.replay(end))
            room = execution.history.cap // _SHARE_OF_CAP
            while intervals and sum(weight for _, weight in intervals.values()) > room:
                del intervals[next(iter(intervals))]
            intervals[start] = steps, sum(step.weight for step in steps)
        return start, intervals[start][0]
