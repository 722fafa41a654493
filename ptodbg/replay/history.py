"""Going back: checkpoints, and deterministic replay from the nearest one.

Memory is kept by the page. Each checkpoint holds the pages that change between it and the next, as they are
on the side of that stretch where the machine is not. Swapping them with memory crosses the stretch, in
either direction.
"""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field
from time import perf_counter

from ptodbg.machine.machine import Journal, Machine
from ptodbg.machine.memory import PAGE_BYTES, Buffer
from ptodbg.machine.snapshot import Snapshot

_SECONDS_BETWEEN_CHECKPOINTS = 0.01


@dataclass(eq=False)
class _Checkpoint:
    snapshot: Snapshot
    pages: Journal = field(default_factory=dict)
    follows_edit: bool = False
    """Replay cannot reach it, so it is never thinned out."""

    @property
    def position(self) -> int:
        return self.snapshot.position

    @property
    def size(self) -> int:
        return self.snapshot.size + 2 * PAGE_BYTES * len(self.pages)


class History:
    def __init__(self, machine: Machine, cap: int) -> None:
        self._machine, self._cap = machine, cap
        self._checkpoints = [_Checkpoint(Snapshot(machine))]
        self._current = 0
        """The latest checkpoint that is not after the machine's position."""
        self._size = 0
        self.interval = _SECONDS_BETWEEN_CHECKPOINTS
        self._begin_stretch()

    def step(self) -> None:
        machine = self._machine
        machine.step()
        if machine.position == self._next_position:
            self._move_to(self._nearest(machine.position))
        elif perf_counter() >= self._due:
            self._add_checkpoint()

    def seek(self, position: int) -> None:
        """As near as the checkpoints get: to the position, or to the best place to replay from."""
        nearest = self._nearest(position)
        if position < self._machine.position or nearest > self._current:
            self._move_to(nearest)

    def stretch_start(self, position: int) -> int:
        return self._checkpoints[self._nearest(position)].position

    def may_write(self, start: int, end: int, buffer: Buffer, page: int) -> bool:
        """False only if no step between the two positions writes the page."""
        first, last = self._nearest(start), self._nearest(end - 1)
        checkpoints = self._checkpoints[first : last + 1]
        return last == len(self._checkpoints) - 1 or any((buffer, page) in each.pages for each in checkpoints)

    def go_to_launch(self) -> None:
        """To the start, as it was before any edit."""
        self._move_to(0)

    def note_edit(self) -> None:
        """The state was just changed by hand, so the future that was recorded no longer holds."""
        del self._checkpoints[self._current + 1 :]
        self._checkpoints[-1].pages = {}
        self._add_checkpoint(follows_edit=True)

    def forget(self) -> None:
        self.go_to_launch()
        self._checkpoints, self._size = [_Checkpoint(self._checkpoints[0].snapshot)], 0
        self._begin_stretch()

    def _nearest(self, position: int) -> int:
        return bisect_right(self._checkpoints, position, key=lambda checkpoint: checkpoint.position) - 1

    def _begin_stretch(self) -> None:
        self._journal = self._machine.journal = {}
        following = self._checkpoints[self._current + 1 : self._current + 2]
        self._next_position = following[0].position if following else -1
        self._due = perf_counter() + self.interval

    def _move_to(self, index: int) -> None:
        _swap(self._journal)
        while self._current > index:
            self._current -= 1
            _swap(self._checkpoints[self._current].pages)
        while self._current < index:
            _swap(self._checkpoints[self._current].pages)
            self._current += 1
        self._checkpoints[index].snapshot.restore()
        self._begin_stretch()

    def _add_checkpoint(self, follows_edit: bool = False) -> None:
        previous = self._checkpoints[self._current]
        added = _Checkpoint(Snapshot(self._machine), previous.pages, follows_edit)
        previous.pages = self._journal
        self._current += 1
        self._checkpoints.insert(self._current, added)
        self._size += previous.size
        if self._size > self._cap:
            self._thin()
        self._begin_stretch()

    def _thin(self) -> None:
        """Drops every other checkpoint, the most distant first, until a quarter of the room is free."""
        checkpoints, here = self._checkpoints, self._checkpoints[self._current]
        self._size = sum(checkpoint.size for checkpoint in checkpoints)
        candidates = [c for c in checkpoints[1:-1:2] if c is not here and not c.follows_edit]
        for dropped in sorted(candidates, key=lambda c: -abs(c.position - here.position)):
            if self._size <= 0.75 * self._cap:
                break
            index = checkpoints.index(dropped)
            kept = checkpoints[index - 1]
            self._size -= kept.size + dropped.size
            is_past = index < checkpoints.index(here)
            kept.pages = dropped.pages | kept.pages if is_past else kept.pages | dropped.pages
            self._size += kept.size
            del checkpoints[index]
        self._current = checkpoints.index(here)


def _swap(pages: Journal) -> None:
    for (buffer, number), page in pages.items():
        pages[buffer, number] = buffer.swap_page(number, page)
