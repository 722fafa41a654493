"""The memory of one block's cores, which takes room only from its first use to the block's end."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, MutableMapping
from typing import NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from ptodbg.machine.memory import NEVER_WRITTEN, POISON, Buffer, Page, Place, page_span
from ptodbg.numerics.elements import Array
from ptodbg.program.types import Space

Spares: TypeAlias = deque[tuple[Array, Array]]
"""Blank data and shadows that ended blocks have left, for the next to take."""
_NOTHING = np.zeros(0, np.uint8)


class LocalBuffer(Buffer):
    """A page that was never written is saved as None, and with no other it holds no bytes at all."""

    def __init__(self, name: str, space: Space, size: int, spares: Spares) -> None:
        super().__init__(name, space, _NOTHING, _NOTHING)
        self.size, self._spares = size, spares
        self.written: set[int] = set()

    def prepare(self, place: Place | None = None) -> None:
        if self.data is not _NOTHING:
            return
        for position, (data, shadow) in enumerate(self._spares):
            if data.size == self.size:
                del self._spares[position]
                self.data, self.shadow = data, shadow
                return
        self.data, self.shadow = (np.full(self.size, byte, np.uint8) for byte in (POISON, NEVER_WRITTEN))

    def save(self, number: int) -> Page | None:
        if number in self.written:
            return super().save(number)
        self.written.add(number)
        return None

    def swap(self, number: int, saved: Page | None) -> Page | None:
        if saved:
            self.prepare()
            return super().swap(number, saved)
        current = self.save(number) if number in self.written else None
        self.blank(number)
        return current

    def blank(self, number: int) -> None:
        if number in self.written:
            assert self.shadow is not None
            self.written.remove(number)
            self.data[page_span(number)], self.shadow[page_span(number)] = POISON, NEVER_WRITTEN
            self.lapses += 1
            self.latest = None
            self.release_if_blank()

    def release_if_blank(self) -> None:
        if not self.written and self.data is not _NOTHING and self.shadow is not None:
            self._spares.append((self.data, self.shadow))
            self.data = self.shadow = _NOTHING
            self.windows.clear()


class Key(NamedTuple):
    site: Hashable
    name: str
    space: Space
    size: int
    owner: int
    """Which of the block's cores it belongs to, in a memory that each has for itself."""


class LocalMemory:
    """The same key always gives the same buffer, so a replayed step finds the one that checkpoints know."""

    def __init__(self, spares: Spares) -> None:
        self._spares = spares
        self._lasting: dict[Key, Buffer] = {}
        self._passing: MutableMapping[Key, Buffer] = WeakValueDictionary()

    def buffer(self, key: Key, is_lasting: bool = True) -> Buffer:
        pool = self._lasting if is_lasting else self._passing
        if (buffer := pool.get(key)) is None:
            _, name, space, size, _ = key
            # Other blocks may come to know of global memory, so that outlives this one.
            buffer = pool[key] = (
                Buffer.unwritten(name, space, size)
                if space is Space.GM
                else LocalBuffer(name, space, size, self._spares)
            )
        return buffer

    def counterpart(self, buffer: Buffer, owner: int) -> Buffer:
        for pool in (self._lasting, self._passing):
            if key := next((key for key, known in pool.items() if known is buffer), None):
                return self.buffer(key._replace(owner=owner), pool is self._lasting)
        # An input tile is the first core's.
        return self.buffer(Key(buffer, buffer.name, buffer.space, buffer.size, owner)) if owner else buffer

    def buffers(self) -> list[LocalBuffer]:
        every = (*self._lasting.values(), *self._passing.values())
        return [buffer for buffer in every if isinstance(buffer, LocalBuffer)]
