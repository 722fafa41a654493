"""Memory is bytes, each with a shadow that says whether it holds anything. A Place finds elements in them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ptodbg.numerics.elements import Array, Element
from ptodbg.program.types import Space

PAGE_BYTES = 16384
POISON = 0xCD
"""What unwritten bytes hold. Never zero, which would hide the reading of them."""

# What a shadow byte says of its byte.
DEFINED, NEVER_WRITTEN, UNDEFINED = 0, 1, 2

Page: TypeAlias = tuple[Array, Array | None]


class Buffer:
    """A run of bytes: one on-chip memory, one argument, or one allocation that was given no address."""

    def __init__(self, name: str, space: Space, data: Array, shadow: Array | None = None) -> None:
        self.name, self.space = name, space
        self.data = data
        self.shadow = shadow
        """None for as long as every byte is defined."""
        self.size = data.size
        self.is_whole_memory = False
        """An offset into it is an address on the chip."""
        self.is_argument = False

    @classmethod
    def unwritten(cls, name: str, space: Space, size: int) -> Buffer:
        return cls(name, space, np.full(size, POISON, np.uint8), np.full(size, NEVER_WRITTEN, np.uint8))

    def __repr__(self) -> str:
        return f"<{self.name}: {self.size} bytes of {self.space}>"

    def prepare(self, place: Place) -> None:
        """Called before each access, for buffers whose bytes are made on demand."""

    def copy_page(self, number: int) -> Page:
        span = slice(number * PAGE_BYTES, (number + 1) * PAGE_BYTES)
        return self.data[span].copy(), None if self.shadow is None else self.shadow[span].copy()

    def swap_page(self, number: int, page: Page) -> Page:
        current, (data, shadow) = self.copy_page(number), page
        span = slice(number * PAGE_BYTES, number * PAGE_BYTES + data.size)
        self.data[span] = data
        if self.shadow is not None:
            self.shadow[span] = DEFINED if shadow is None else shadow
        return current


class Place:
    """An array of elements at known bytes of one buffer: what one access reads or writes."""

    __slots__ = (
        *("_offsets", "active", "buffer", "element", "high", "low"),
        *("overrun", "owner", "shape", "sizes", "start", "strides"),
    )

    def __init__(
        self,
        buffer: Buffer,
        element: Element,
        start: int,
        sizes: Sequence[int],
        strides: Sequence[int] | None = None,
        *,
        shape: Sequence[int] | None = None,
        owner: object = None,
    ) -> None:
        """`start` and `strides` are in bytes; with no strides it is dense. `shape` regroups the `sizes`."""
        self.buffer, self.element, self.start = buffer, element, start
        self.sizes = tuple(sizes)
        self.strides = dense_strides(sizes, element.size) if strides is None else tuple(strides)
        self.shape = self.sizes if shape is None else tuple(shape)
        self.owner = owner
        """The operand through which it was reached."""
        self.active: Array | None = None
        """Which elements are accessed at all, or None for every one."""
        self.overrun: str | None = None
        """How it goes past its owner's own bounds, if it does."""
        self._offsets: Array | None = None
        low = high = start
        for size, stride in zip(self.sizes, self.strides, strict=True):
            if size <= 0:
                self.low = self.high = 0
                return
            if stride < 0:
                low += (size - 1) * stride
            else:
                high += (size - 1) * stride
        self.low, self.high = low, high + element.size

    @classmethod
    def scattered(
        cls,
        buffer: Buffer,
        element: Element,
        offsets: Array,
        active: Array | None = None,
        owner: object = None,
    ) -> Place:
        """Elements at arbitrary byte offsets."""
        place = cls(buffer, element, 0, (0,), shape=offsets.shape, owner=owner)
        place._scatter(offsets, active)
        return place

    def _scatter(self, offsets: Array, active: Array | None) -> None:
        self._offsets, self.active = offsets.astype(np.int64, copy=False), active
        used = offsets if active is None else offsets[active]
        if used.size:
            self.low, self.high = int(used.min()), int(used.max()) + self.element.size

    def where(self, active: Array) -> Place:
        """The same place, of which only some elements are accessed."""
        if np.count_nonzero(active) == active.size:
            return self
        active = np.broadcast_to(active if self.active is None else active & self.active, self.shape)
        place = self._restricted(active)
        place.overrun = self.overrun
        return place

    def _restricted(self, active: Array) -> Place:
        return Place.scattered(self.buffer, self.element, self.offsets(), active, self.owner)

    @property
    def is_strided(self) -> bool:
        return self._offsets is None

    def offsets(self) -> Array:
        """The byte offset of each element, active or not."""
        if self._offsets is not None:
            return self._offsets
        return _grid(self.start, self.sizes, self.strides).reshape(self.shape)

    def byte_offsets(self) -> Array:
        """Every byte that is accessed."""
        starts = self.offsets().ravel() if self.active is None else self.offsets()[self.active]
        return np.asarray(starts[:, None] + np.arange(self.element.size)).ravel()

    def pages(self) -> Iterable[int]:
        """The numbers of the pages that it touches. A few more may come with them."""
        first, last = self.low // PAGE_BYTES, (self.high - 1) // PAGE_BYTES
        if last - first < 8:
            return range(first, last + 1)
        if self.is_strided and 0 <= (row := (self.sizes[-1] - 1) * self.strides[-1]) < PAGE_BYTES - 8:
            starts = _grid(self.start, self.sizes[:-1], self.strides[:-1]).ravel()
            edges = np.concatenate([starts, starts + row + self.element.size - 1])
        else:
            edges = self.byte_offsets()
        return set((edges // PAGE_BYTES).tolist())

    def inside(self) -> Array:
        """Which elements lie within the buffer."""
        offsets = self.offsets()
        return np.asarray((offsets >= 0) & (offsets <= self.buffer.size - self.element.size))

    def load(self) -> tuple[Array, Array | None]:
        """A copy of the elements, and their shadows unless all are defined. Inactive elements read as 0."""
        self.buffer.prepare(self)
        bits = self._take(self.buffer.data).copy().reshape(self.shape)
        values = bits != 0 if self.element.kind == "bool" else bits.view(self.element.dtype)
        if self.buffer.shadow is None or self._is_amid_defined(self.buffer.shadow):
            return values, None
        if not np.count_nonzero(shadow := self._take(self.buffer.shadow)):
            return values, None
        return values, shadow.copy().reshape(self.shape)

    def store(self, values: Array, undefined: Array | None) -> None:
        buffer, raw = self.buffer, self.element.unsigned.dtype
        buffer.prepare(self)
        self._put(buffer.data, values.view(raw))
        if undefined is not None and buffer.shadow is None:
            buffer.shadow = np.zeros(buffer.data.size, np.uint8)
        if buffer.shadow is not None and (undefined is not None or not self._is_amid_defined(buffer.shadow)):
            mark = np.frombuffer(bytes([UNDEFINED]) * raw.itemsize, raw)[0] if undefined is not None else None
            self._put(buffer.shadow, np.zeros((), raw) if undefined is None else undefined * mark)

    def _is_amid_defined(self, shadow: Array) -> bool:
        """The usual case, and quicker to see in one contiguous range than element by element."""
        return self.high - self.low <= 8 * PAGE_BYTES and not np.count_nonzero(shadow[self.low : self.high])

    def _take(self, memory: Array) -> Array:
        if self.low == self.high:
            return np.zeros(self.shape, self.element.unsigned.dtype)
        if self._offsets is None:
            return self._window(memory)
        if self.active is None:
            return np.asarray(self._at_every_byte(memory)[self._offsets])
        return np.asarray(self._at_every_byte(memory)[np.where(self.active, self._offsets, 0)] * self.active)

    def _put(self, memory: Array, bits: Array) -> None:
        if self.low == self.high:
            return
        if bits.ndim and bits.shape != self.shape:
            bits = np.broadcast_to(bits, self.shape)
        if self._offsets is None:
            self._window(memory)[...] = bits.reshape(self.sizes) if bits.ndim else bits
        elif self.active is None:
            self._at_every_byte(memory)[self._offsets] = bits
        else:
            self._at_every_byte(memory)[self._offsets[self.active]] = bits[self.active] if bits.ndim else bits

    def _window(self, memory: Array) -> Array:
        return np.ndarray(self.sizes, self.element.unsigned.dtype, memory, self.start, self.strides)

    def _at_every_byte(self, memory: Array) -> Array:
        """An array with an element starting at each byte, so that byte offsets index it."""
        count = memory.size - self.element.size + 1
        return np.ndarray((count,), self.element.unsigned.dtype, memory, 0, (1,))


def dense_strides(sizes: Sequence[int], unit: int = 1) -> tuple[int, ...]:
    strides = []
    for size in reversed(sizes):
        strides.append(unit)
        unit *= size
    return tuple(reversed(strides))


def _grid(start: int, sizes: Sequence[int], strides: Sequence[int]) -> Array:
    offsets: Any = np.array(start, np.int64)
    for size, stride in zip(sizes, strides, strict=True):
        offsets = offsets[..., None] + np.arange(size) * stride
    return np.asarray(offsets)
