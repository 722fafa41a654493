"""Inputs that nobody supplied. Their bytes are a pure function of seed, argument and offset."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ptodbg.machine.core import MAX_BUFFER_BYTES
from ptodbg.machine.memory import NEVER_WRITTEN, PAGE_BYTES, POISON, Buffer, Place, page_span
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import encode
from ptodbg.numerics.elements import Array, Element
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import Space

Pattern: TypeAlias = Callable[[int, int], Array]
"""The stored elements from a first one on, given that and their count."""


def _numbers_per(element: Element) -> int:
    return 2 if element.is_packed else 1


def constant(number: complex, element: Element) -> Pattern:
    return lambda first, count: encode(np.full(count * _numbers_per(element), number), element)


def counting(element: Element) -> Pattern:
    per = _numbers_per(element)
    return lambda first, count: encode(np.arange(first * per, (first + count) * per), element)


def _uniform(seed: int, argument: int, first: int, count: int) -> Array:
    """In [0, 1): a hash of each number's position. Traces rely on it, so it must never change."""
    bits = np.arange(count, dtype=np.uint32) + np.uint32(first & 0xFFFFFFFF)
    key = zlib.crc32(f"{seed} {argument} {first >> 32}".encode())
    for multiplier in (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35):  # The golden ratio, then MurmurHash3's two.
        bits ^= np.uint32(key)
        bits *= np.uint32(multiplier)
        bits ^= bits >> 15
    return np.asarray((bits >> 8).astype(np.float32) * np.float32(2.0**-24))


def random(seed: int, argument: int, element: Element) -> Pattern:
    def pattern(first: int, count: int) -> Array:
        uniform = _uniform(seed, argument, first * _numbers_per(element), count * _numbers_per(element))
        if element is elements.f8e8m0:
            return encode(2.0 ** np.floor(uniform * 5 - 2), element)
        if element.is_float or element.kind == "complex":
            return encode(uniform * 2 - 1, element)
        # Wide integers are mostly indices and lengths, so they stay small and positive.
        low, high = (
            (1, 8) if element.size >= 4 else (-8 * (element.kind == "int"), 2 if element.bits == 1 else 8)
        )
        return encode((uniform * (high - low)).astype(np.int64) + low, element)

    return pattern


def random_float(seed: int, argument: int) -> float:
    return int(2 + 7 * _uniform(seed, argument, 0, 1)[0]) / 4


class GeneratedBuffer(Buffer):
    """Made a page at a time, as it is touched. With no `size` it is endless; with no `pattern`, empty."""

    def __init__(
        self, name: str, space: Space, element: Element, pattern: Pattern | None, size: int | None
    ) -> None:
        super().__init__(name, space, np.zeros(0, np.uint8), None if pattern else np.zeros(0, np.uint8))
        self.size = MAX_BUFFER_BYTES if size is None else size
        self._per_page, self._pattern = PAGE_BYTES // element.size, pattern
        self._made: set[int] = set()

    def prepare(self, place: Place) -> None:
        if place.high > self.data.size:
            self._grow(min(max(place.high, 2 * self.data.size), self.size))
        for number in set(place.pages()) - self._made if place.high else ():
            self._made.add(number)
            page = page_span(number)
            if self._pattern:
                self.data[page] = self._pattern(number * self._per_page, self._per_page).view(np.uint8)
            elif self.shadow is not None:
                self.data[page], self.shadow[page] = POISON, NEVER_WRITTEN

    def _grow(self, size: int) -> None:
        def grown(old: Array) -> Array:
            # The system backs zeros with memory only where they are written.
            new = np.zeros(round_up(size, PAGE_BYTES), np.uint8)
            for number in self._made:
                page = page_span(number)
                new[page] = old[page]
            return new

        self.windows.clear()  # They would keep the old bytes alive.
        self.data = grown(self.data)
        self.shadow = None if self.shadow is None else grown(self.shadow)
