"""The undo log. Whatever a step changes is noted here first, so a checkpoint holds only what changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from ptodbg.machine.memory import PAGE_BYTES, Buffer, Place

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Rewindable(Protocol):
    """A buffer by its pages, a table by its keys, or a core."""

    def swap(self, key: Any, saved: Any) -> Any:
        """Takes on what was saved, and returns what it had."""

    def weigh(self, saved: Any) -> int:
        """Roughly, in bytes."""


Changes: TypeAlias = dict[tuple[Rewindable, Any], Any]


class Journal:
    def __init__(self) -> None:
        self.changes: Changes = {}
        """Each thing that has changed since the latest checkpoint, as it was then."""
        self.epoch = 0
        """Goes up whenever they are begun anew."""
        self.since = 0
        """That checkpoint's position."""
        self.work = 0
        """Done since then, beyond the steps themselves. Its unit takes about as long as a scalar step."""
        self._pages: defaultdict[Buffer, set[int]] = defaultdict(set)
        """Some of those among the changes, in a form that is quick to ask about many."""

    def begin(self, position: int) -> None:
        self.changes, self.since, self.work = {}, position, 0
        self.epoch += 1
        self._pages.clear()

    def remember_pages(self, place: Place) -> None:
        """Called before a write."""
        changes, buffer, place.window.saved_at = self.changes, place.buffer, self.epoch
        if not place.high:
            return
        saved, first, last = self._pages[buffer], place.low // PAGE_BYTES, (place.high - 1) // PAGE_BYTES
        if last - first < len(saved) and saved.issuperset(range(first, last + 1)):
            return
        buffer.prepare(place)
        for number in place.pages():
            saved.add(number)
            if (buffer, number) not in changes:
                changes[buffer, number] = buffer.save(number)

    def put(self, holder: Rewindable, key: Any, state: Any) -> None:
        self.changes.setdefault((holder, key), holder.swap(key, state))


class Table(Generic[K, V]):
    """A dict of immutable values that is part of history. Its keys stay in the order of their first use."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._values: dict[K, V | None] = {}
        self.get = self._values.get

    def __setitem__(self, key: K, value: V) -> None:
        self._journal.changes.setdefault((self, key), self._values.get(key))
        self._values[key] = value

    def __iter__(self) -> Iterator[K]:
        return (key for key, value in self._values.items() if value is not None)

    def swap(self, key: K, saved: V | None) -> V | None:
        current, self._values[key] = self._values[key], saved
        return current

    def weigh(self, saved: V | None) -> int:
        return 100
