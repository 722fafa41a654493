"""The bytes that an access touches, in a form that is quick to compare."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ptodbg.machine.memory import Place
from ptodbg.numerics.elements import Array


class Footprint:
    def __init__(self, low: int, high: int, place: Place | None = None) -> None:
        """With no `place`, it is every byte of the range."""
        self.low, self.high, self._place = low, high, place

    @classmethod
    def of(cls, place: Place) -> Footprint:
        return cls(place.low, place.high, None if place.is_solid else place)

    @property
    def is_solid(self) -> bool:
        return self._place is None

    @cached_property
    def _runs(self) -> tuple[Array, int]:
        """The sorted starts of pieces of one length."""
        place = self._place
        if place is None:
            return np.array([self.low]), self.high - self.low
        size = place.element.size
        if place.is_strided and place.sizes and place.strides[-1] == size:
            rows = Place(place.buffer, place.element, place.start, place.sizes[:-1], place.strides[:-1])
            return np.sort(rows.offsets(), axis=None), place.sizes[-1] * size
        return np.sort(
            place.offsets() if place.active is None else place.offsets()[place.active], axis=None
        ), size

    def shared(self, other: Footprint) -> tuple[int, int] | None:
        """The range from the first byte that both touch to the last. Interleaved strides share none."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        if low >= high or (self._place is None and other._place is None):
            return (low, high) if low < high else None
        (ours, length), (theirs, their_length) = self._runs, other._runs
        first = np.searchsorted(theirs, ours - their_length, side="right")
        last = np.searchsorted(theirs, ours + length)
        (meeting,) = np.nonzero(first < last)
        if not meeting.size:
            return None
        start, end = meeting[0], meeting[-1]
        return int(max(ours[start], theirs[first[start]])), int(
            min(ours[end] + length, theirs[last[end] - 1] + their_length)
        )


def describe_bytes(place: Place, low: int, high: int) -> str:
    buffer = place.buffer
    return (
        f"{buffer.name} {low:#x}:{high:#x}"
        if buffer.is_whole_memory
        else f"bytes {low}:{high} of {buffer.name}"
    )
