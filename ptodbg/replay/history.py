"""Going back: checkpoints, and deterministic replay from the nearest one.

The run is cut into intervals of equal work, at marks. Some marks have a checkpoint, which holds the pages and
cores that change between it and the next, as they are on the side where the device is not. Swapping them with
the device's own crosses to the other checkpoint, in either direction.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from ptodbg.machine.device import Device, Standing
from ptodbg.machine.journal import Changes
from ptodbg.machine.memory import Buffer

WORK_BETWEEN_MARKS = 1500
"""A few milliseconds. It is counted and not timed, so that every run of a program takes the same memory."""
_ENTRY_BYTES = 150


@dataclass(eq=False)
class _Checkpoint:
    standing: Standing
    changes: Changes = field(default_factory=dict)
    follows_edit: bool = False
    """Replay cannot reach it, so it is never thinned out."""
    size: int = 0

    @property
    def position(self) -> int:
        return self.standing.position

    def hold(self, changes: Changes) -> int:
        """Returns by how many bytes it has grown."""
        last, before, self.changes = self.standing.last, self.size, changes
        self.size = sum(_ENTRY_BYTES + holder.weigh(saved) for (holder, _), saved in changes.items())
        self.size += last.weight if last else 0
        return self.size - before


class History:
    def __init__(self, device: Device, cap: int) -> None:
        self._device, self._journal, self.cap = device, device.journal, cap
        self._checkpoints = [_Checkpoint(device.standing)]
        self._current = 0
        """The latest checkpoint that is not after the device's position."""
        self._marks = [0]
        self._writers: dict[Buffer, dict[int, list[int]]] = {}
        """For each page, the marks after which it was written."""
        self._room = cap // 2
        """The rest is for the steps that `why` looks at, and for what the allocator wastes."""
        self.size, self._thin_above = 0, self._room
        self._begin_interval()

    def run(self, end: int) -> None:
        """At least one step towards a position. It stops short at a mark, and after a new error."""
        device = self._device
        if self._next_mark is None:
            device.run(end, self._due)
            if device.position + self._journal.work >= self._due:
                self._add_mark()
            return
        device.run(min(end, self._next_mark))
        if device.position == self._next_mark:
            if self._checkpoints[self._current + 1].position == device.position:
                self._move_to(self._nearest(device.position))
            else:
                self._add_checkpoint()

    def seek(self, position: int) -> None:
        """As near as the checkpoints get: to the position, or to the best place to replay from."""
        if position < self._device.position or self._nearest(position) > self._current:
            self._close_frontier()
            self._move_to(self._nearest(position))

    def go_to_launch(self) -> None:
        """To the start, as it was before any edit."""
        self._close_frontier()
        self._move_to(0)

    def interval_around(self, step: int) -> tuple[int, int]:
        """The positions between which a step lies, and which are quick to replay."""
        index = bisect_left(self._marks, step)
        return self._marks[index - 1], self._marks[index] if index < len(
            self._marks
        ) else self._device.position

    def intervals_before(self, end: int) -> Iterator[tuple[int, int]]:
        """The run up to a position, the latest first."""
        while end > 0:
            start = self.interval_around(end)[0]
            yield start, end
            end = start

    def marks_before_writes(self, buffer: Buffer, page: int | None, end: int) -> list[int]:
        """Of the intervals that begin before a position and may write the page, or any page of the buffer."""
        self._close_frontier()
        pages = self._writers.get(buffer, {})
        marks = sorted(set[int]().union(*pages.values())) if page is None else pages.get(page, [])
        return marks[: bisect_left(marks, end)]

    def note_edit(self) -> None:
        """The state was just changed by hand, at the furthest position that the run has reached."""
        self._add_mark(follows_edit=True)

    def forget(self) -> None:
        self.go_to_launch()
        self._checkpoints = [_Checkpoint(self._checkpoints[0].standing)]
        self._marks, self._writers, self.size, self._thin_above = [0], {}, 0, self._room
        self._begin_interval()

    def _nearest(self, position: int) -> int:
        return bisect_right(self._checkpoints, position, key=lambda checkpoint: checkpoint.position) - 1

    def _begin_interval(self) -> None:
        position = self._device.position
        self._journal.begin(position)
        following = bisect_right(self._marks, position)
        self._next_mark = self._marks[following] if following < len(self._marks) else None
        self._due = position + WORK_BETWEEN_MARKS

    def _close_frontier(self) -> None:
        """The checks know the very objects that the run has at its furthest point, so those are kept."""
        if self._device.position > self._marks[-1]:
            self._add_mark()

    def _add_mark(self, follows_edit: bool = False) -> None:
        mark = self._marks[-1]
        if mark < self._device.position:
            self._marks.append(self._device.position)
            for holder, page in self._journal.changes:
                if isinstance(holder, Buffer):
                    self._writers.setdefault(holder, {}).setdefault(page, []).append(mark)
        self._add_checkpoint(follows_edit)

    def _add_checkpoint(self, follows_edit: bool = False) -> None:
        previous, added = self._checkpoints[self._current], _Checkpoint(self._device.standing)
        added.follows_edit = follows_edit
        self.size += added.hold(previous.changes) + previous.hold(self._journal.changes)
        self._current += 1
        self._checkpoints.insert(self._current, added)
        if self.size > self._thin_above:
            self._thin()
        self._begin_interval()

    def _move_to(self, index: int) -> None:
        _swap(self._journal.changes)
        while self._current != index:
            is_back = index < self._current
            crossed = self._checkpoints[self._current - is_back]
            self._journal.since = crossed.position
            self.size += crossed.hold(_swap(crossed.changes))
            self._current += -1 if is_back else 1
        self._device.standing = self._checkpoints[index].standing
        self._begin_interval()

    def _thin(self) -> None:
        """Drops every other checkpoint, the most distant first, until a quarter of the room is free."""
        checkpoints, current, here = self._checkpoints, self._current, self._device.position
        odd = [
            i for i in range(1, len(checkpoints) - 1, 2) if i != current and not checkpoints[i].follows_edit
        ]
        dropped = set()
        for index in sorted(odd, key=lambda i: -abs(checkpoints[i].position - here)):
            if self.size <= self._room * 3 // 4:
                break
            kept, gone = checkpoints[index - 1], checkpoints[index]
            merged = gone.changes | kept.changes if index < current else kept.changes | gone.changes
            self.size += kept.hold(merged) - gone.size
            dropped.add(index)
        self._checkpoints = [checkpoint for i, checkpoint in enumerate(checkpoints) if i not in dropped]
        self._current -= sum(index < current for index in dropped)
        # What the run has overwritten must be kept once, even if that alone is more than the cap.
        self._thin_above = max(self._room, self.size + self._room // 8)


def _swap(changes: Changes) -> Changes:
    for (holder, key), saved in changes.items():
        changes[holder, key] = holder.swap(key, saved)
    return changes
