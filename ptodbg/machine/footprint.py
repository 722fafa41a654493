"""The bytes that an access touches, in a form that is quick to compare."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from ptodbg.machine.memory import Place
from ptodbg.numerics.elements import Array


class Footprint:
    __slots__ = ("_place", "high", "low")

    def __init__(self, low: int, high: int, place: Place | None = None) -> None:
        """With no `place`, it is every byte of the range."""
        self.low, self.high, self._place = low, high, place

    @classmethod
    def of(cls, place: Place) -> Footprint:
        return cls(place.low, place.high, None if place.is_solid else place)

    @property
    def is_solid(self) -> bool:
        return self._place is None

    @property
    def key(self) -> Hashable:
        """Two that have the same one touch the same bytes."""
        place = self._place
        if place is None:
            return self.low, self.high
        if place.is_strided:
            return self.low, self.high, place.start, place.sizes, place.strides
        return self.low, self.high, hash(self._runs[0].tobytes())

    @property
    def band(self) -> tuple[int, int]:
        """A pitch, and a width such that it keeps to those columns of rows of that pitch. Else 0 and 0."""
        place = self._place
        if place is None or not place.is_strided:
            return 0, 0
        axes = sorted((abs(stride), size) for stride, size in zip(place.strides, place.sizes, strict=True))
        pitch, rows = next(((stride, size) for stride, size in reversed(axes) if size > 1), (0, 1))
        width = self.high - self.low - pitch * (rows - 1)
        return (pitch, width) if width < pitch else (0, 0)

    @property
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
        (pitch, width), (its_pitch, its_width) = self.band, other.band
        if pitch and pitch == its_pitch and width <= (other.low - self.low) % pitch <= pitch - its_width:
            return None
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
