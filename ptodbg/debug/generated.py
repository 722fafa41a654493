"""Inputs that nobody supplied. Their bytes are a pure function of seed, argument and offset."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ptodbg.machine.core import MAX_BUFFER_BYTES
from ptodbg.machine.memory import PAGE_BYTES, Buffer, Place
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import encode
from ptodbg.numerics.elements import Array, Element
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


def random(seed: int, argument: int, element: Element) -> Pattern:
    def pattern(first: int, count: int) -> Array:
        generator, count = np.random.default_rng([seed, argument, first]), count * _numbers_per(element)
        if element is elements.f8e8m0:
            return encode(2.0 ** generator.integers(-2, 3, count), element)
        if element.is_float or element.kind == "complex":
            return encode(generator.random(count, np.float32) * 2 - 1, element)
        # Wide integers are mostly indices and lengths, so they stay small and positive.
        low, high = (0, 2) if element.bits == 1 else (-8 * (element.kind == "int"), 8)
        return encode(generator.integers(*((1, 8) if element.size >= 4 else (low, high)), count), element)

    return pattern


def random_scalar(seed: int, argument: int, element: Element) -> float:
    """An integer is 1: as a length it does some work, as an index it is early, and it can divide."""
    return int(np.random.default_rng([seed, argument]).integers(2, 9)) / 4 if element.is_float else 1


class GeneratedBuffer(Buffer):
    """Made a page at a time, as it is touched. With no `size` it has no end."""

    def __init__(self, name: str, space: Space, element: Element, pattern: Pattern, size: int | None) -> None:
        super().__init__(name, space, np.zeros(0, np.uint8))
        self.size = MAX_BUFFER_BYTES if size is None else size
        self._per_page, self._pattern = PAGE_BYTES // element.size, pattern
        self._made: set[int] = set()

    def prepare(self, place: Place) -> None:
        if place.high > self.data.size:
            self._grow(min(max(place.high, 2 * self.data.size), self.size))
        for number in set(place.pages()) - self._made if place.high else ():
            self._made.add(number)
            page = self._pattern(number * self._per_page, self._per_page)
            self.data[number * PAGE_BYTES : (number + 1) * PAGE_BYTES] = page.view(np.uint8)

    def _grow(self, size: int) -> None:
        def grown(old: Array) -> Array:
            # The system backs zeros with memory only where they are written.
            new = np.zeros(-(-size // PAGE_BYTES) * PAGE_BYTES, np.uint8)
            for number in self._made:
                page = slice(number * PAGE_BYTES, (number + 1) * PAGE_BYTES)
                new[page] = old[page]
            return new

        self.data = grown(self.data)
        self.shadow = None if self.shadow is None else grown(self.shadow)
