"""Memory is bytes, each with a shadow that says whether it holds anything. A Place finds elements in them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from ptodbg.numerics.elements import Array, Element, are_all_true
from ptodbg.program.types import Space

PAGE_BYTES = 16384
POISON = 0xCD
"""What unwritten bytes hold. Never zero, which would hide the reading of them."""

# What a shadow byte says of its byte.
DEFINED, NEVER_WRITTEN, UNDEFINED = 0, 1, 2

Page: TypeAlias = tuple[Array, Array | None]
Sizes: TypeAlias = tuple[int, ...]
_MOST_WINDOWS = 1024


class Window:
    """Where some elements lie in a buffer, NumPy's view of them, and what has been learnt of their bytes."""

    __slots__ = ("bounds", "defined_at", "elements", "memory", "runs", "saved_at")

    def __init__(self, bounds: tuple[Sizes, int, int, bool]) -> None:
        self.bounds = bounds
        """A place's `strides`, `low`, `high` and `is_solid`."""
        self.saved_at = -1
        """The journal's epoch when it last noted their pages."""
        self.defined_at = -1
        """The buffer's `lapses` when they were last seen to be all defined."""
        self.memory: Array | None = None
        """The buffer's data, when the next two were taken from it."""
        self.elements: Array
        self.runs: Array | None
        """The short rows of fractals as one item each, which NumPy copies twice as fast."""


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
        self.is_static = False
        """The compiler gives it one address, which is the same for every core of a block."""
        self.is_argument = False
        self.may_be_null = False
        """An argument given as 0. It holds zeros, but a program that asks is told that it is null."""
        self.thread_bytes = 0
        """For a local array of SIMT code: each thread has so many, one thread's after another's."""
        self.lapses = 0
        """Goes up whenever a byte that was defined may have ceased to be."""
        self.windows: dict[tuple[Element, int, Sizes, Sizes | None], Window] = {}
        """A loop makes its places anew in each round, and they keep falling on the same bytes."""
        self.latest: tuple[Window, Array] | None = None
        """The last thing stored, if it is large and all defined, since it is often the next to be loaded."""

    @classmethod
    def unwritten(cls, name: str, space: Space, size: int) -> Buffer:
        return cls(name, space, np.full(size, POISON, np.uint8), np.full(size, NEVER_WRITTEN, np.uint8))

    def __repr__(self) -> str:
        return f"<{self.name}: {self.size} bytes of {self.space}>"

    def new_window(self, element: Element, start: int, sizes: Sizes, given: Sizes | None) -> Window:
        strides, before, after, is_solid = _reach(sizes, given, element.size)
        window = Window(
            (strides, start + before, start + after, is_solid) if after else (strides, 0, 0, False)
        )
        if len(self.windows) >= _MOST_WINDOWS:
            self.windows.clear()
        self.windows[element, start, sizes, given] = window
        return window

    def prepare(self, place: Place) -> None:
        """Called before each access, for buffers whose bytes are made on demand."""

    def save(self, number: int) -> Page | None:
        """A copy of a page that is about to be written."""
        span = page_span(number)
        return self.data[span].copy(), None if self.shadow is None else self.shadow[span].copy()

    def swap(self, number: int, saved: Page | None) -> Page | None:
        assert saved
        current, span = self.save(number), page_span(number)
        self.data[span], self.latest = saved[0], None
        self.lapses += 1
        if self.shadow is not None:
            self.shadow[span] = DEFINED if saved[1] is None else saved[1]
        return current

    def weigh(self, saved: Page | None) -> int:
        return sum(array.size + 100 for array in saved or () if array is not None)


def page_span(number: int) -> slice:
    return slice(number * PAGE_BYTES, (number + 1) * PAGE_BYTES)


class Place:
    """An array of elements at known bytes of one buffer: what one access reads or writes."""

    __slots__ = (
        *("active", "buffer", "element", "high", "is_solid", "is_sound", "low", "overrun", "owner"),
        *("shape", "sizes", "start", "strides", "window"),
    )
    is_strided = True

    def __init__(
        self,
        buffer: Buffer,
        element: Element,
        start: int,
        sizes: Sequence[int],
        strides: Sequence[int] | None = None,
        owner: object = None,
        shape: Sequence[int] | None = None,
    ) -> None:
        """`start` and `strides` are in bytes; with no strides it is dense. `shape` regroups the `sizes`."""
        self.buffer, self.element, self.start = buffer, element, start
        self.sizes = sizes = tuple(sizes)
        self.shape = sizes if shape is None or shape == sizes else tuple(shape)
        key = element, start, sizes, None if strides is None else tuple(strides)
        self.window = window = buffer.windows.get(key) or buffer.new_window(*key)
        self.strides, self.low, self.high, self.is_solid = window.bounds
        self.owner = owner
        """The operand through which it was reached."""
        self.active: Array | None = None
        """Which elements are accessed at all, or None for every one."""
        self.overrun: str | None = None
        """How it goes past its owner's own bounds, if it does."""
        self.is_sound = False
        """It has been seen to be aligned and in bounds. A tile's place is used many times."""

    def where(self, active: Array) -> Place:
        """The same place, of which only some elements are accessed."""
        if are_all_true(active):
            return self
        active = np.broadcast_to(active if self.active is None else active & self.active, self.shape)
        place = self._restricted(active)
        place.overrun = self.overrun
        return place

    def _restricted(self, active: Array) -> Place:
        return ScatteredPlace(self.buffer, self.element, self.offsets(), active, self.owner)

    def offsets(self) -> Array:
        """The byte offset of each element, active or not."""
        return _grid(self.start, self.sizes, self.strides).reshape(self.shape)

    def byte_offsets(self) -> Array:
        """Every byte that is accessed."""
        starts = self.offsets().ravel() if self.active is None else self.offsets()[self.active]
        return np.asarray(starts[:, None] + np.arange(self.element.size)).ravel()

    def pages(self) -> Iterable[int]:
        """The numbers of the pages that it touches. A few more may come with them."""
        first, last = self.low // PAGE_BYTES, (self.high - 1) // PAGE_BYTES
        if last - first < 8 or self.is_solid:
            return range(first, last + 1)
        if self.is_strided and 0 <= (row := (self.sizes[-1] - 1) * self.strides[-1]) < PAGE_BYTES - 8:
            if all(0 <= stride <= PAGE_BYTES for stride in self.strides):
                return range(first, last + 1)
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
        buffer, element, window = self.buffer, self.element, self.window
        if window.memory is not buffer.data and not self._open():
            values = self._take(buffer.data)
        else:
            values = (
                window.elements.copy() if window.runs is None else window.runs.copy().view(element.carrier)
            )
            if self.shape is not self.sizes:
                values = values.reshape(self.shape)
        if values.dtype is not element.dtype:
            values = values != 0 if element.kind == "bool" else values.view(element.dtype)
        if buffer.shadow is None or window.defined_at == buffer.lapses:
            return values, None
        if not self._is_amid_defined(buffer.shadow) and np.count_nonzero(shadow := self._take(buffer.shadow)):
            return values, shadow
        window.defined_at = buffer.lapses
        return values, None

    def store(self, values: Array, undefined: Array | None) -> None:
        buffer, carrier, window = self.buffer, self.element.carrier, self.window
        bits = values if values.dtype is carrier else values.view(carrier)
        buffer.latest = None
        if window.memory is not buffer.data and not self._open():
            self._put(buffer.data, bits)
        else:
            bits = bits if self.shape is self.sizes else self._ungrouped(bits)
            if window.runs is not None and bits.shape == self.sizes and bits.flags.c_contiguous:
                window.runs[...] = bits.view(window.runs.dtype)
            else:
                window.elements[...] = bits
        if undefined is not None:
            if buffer.shadow is None:
                buffer.shadow = np.zeros(buffer.data.size, np.uint8)
            buffer.lapses += 1
            raw = self.element.unsigned.dtype
            self._put(buffer.shadow, undefined * np.frombuffer(bytes([UNDEFINED]) * raw.itemsize, raw)[0])
        elif buffer.shadow is not None and window.defined_at != buffer.lapses:
            if self.is_solid:
                buffer.shadow[self.low : self.high] = DEFINED
            elif not self._is_amid_defined(buffer.shadow):
                self._put(buffer.shadow, np.zeros((), self.element.unsigned.dtype))
            window.defined_at = buffer.lapses

    def keep(self, values: Array) -> None:
        """After a solid place is given defined values, if loading it would give just those."""
        is_alike = (
            values.shape == self.shape and values.dtype is self.element.dtype and values.flags.c_contiguous
        )
        if is_alike and self.element.kind != "bool":
            self.buffer.latest = self.window, values

    def _open(self) -> bool:
        """Readies the buffer, and the window on its data if NumPy can have one."""
        self.buffer.prepare(self)
        if not (self.is_strided and self.high):
            return False
        window, dtype, sizes = self.window, self.element.carrier, self.sizes
        window.memory = self.buffer.data
        window.elements = np.ndarray(sizes, dtype, window.memory, self.start, self.strides)
        has_runs = len(sizes) > 2 and self.strides[-1] == dtype.itemsize
        window.runs = window.elements.view(f"V{sizes[-1] * dtype.itemsize}") if has_runs else None
        return True

    def _is_amid_defined(self, shadow: Array) -> bool:
        """The usual case, and quicker to see in one contiguous range than element by element."""
        return self.high - self.low <= 8 * PAGE_BYTES and not np.count_nonzero(shadow[self.low : self.high])

    def _take(self, memory: Array) -> Array:
        """A copy of the bits, from the buffer's data or its shadow."""
        if not self.high:
            return np.zeros(self.shape, self.element.unsigned.dtype)
        return self._within(memory).copy().reshape(self.shape)

    def _put(self, memory: Array, bits: Array) -> None:
        if self.high:
            self._within(memory)[...] = bits if self.shape is self.sizes else self._ungrouped(bits)

    def _within(self, memory: Array) -> Array:
        return np.ndarray(self.sizes, self.element.unsigned.dtype, memory, self.start, self.strides)

    def _ungrouped(self, bits: Array) -> Array:
        """From its `shape` to its `sizes`."""
        if not bits.ndim:
            return bits
        return (bits if bits.shape == self.shape else np.broadcast_to(bits, self.shape)).reshape(self.sizes)


class ScatteredPlace(Place):
    """Elements at arbitrary byte offsets."""

    __slots__ = ("_offsets",)
    is_strided = False

    def __init__(
        self,
        buffer: Buffer,
        element: Element,
        offsets: Array,
        active: Array | None = None,
        owner: object = None,
    ) -> None:
        super().__init__(buffer, element, 0, (0,), None, owner, offsets.shape)
        self.window = Window(self.window.bounds)  # Its own, since no other place has these bytes.
        self._offsets, self.active = offsets.astype(np.int64, copy=False), active
        used = offsets if active is None else offsets[active]
        if used.size:
            self.low, self.high = int(used.min()), int(used.max()) + element.size

    def offsets(self) -> Array:
        return self._offsets

    def _take(self, memory: Array) -> Array:
        if not self.high:
            return super()._take(memory)
        if self.active is None:
            return np.asarray(self._at_every_byte(memory)[self._offsets])
        return np.asarray(self._at_every_byte(memory)[np.where(self.active, self._offsets, 0)] * self.active)

    def _put(self, memory: Array, bits: Array) -> None:
        if not self.high:
            return
        bits = bits.view(self.element.unsigned.dtype)
        if bits.ndim and bits.shape != self.shape:
            bits = np.broadcast_to(bits, self.shape)
        if self.active is None:
            self._at_every_byte(memory)[self._offsets] = bits
        else:
            self._at_every_byte(memory)[self._offsets[self.active]] = bits[self.active] if bits.ndim else bits

    def _at_every_byte(self, memory: Array) -> Array:
        """An array with an element starting at each byte, so that byte offsets index it."""
        count = memory.size - self.element.size + 1
        return np.ndarray((count,), self.element.unsigned.dtype, memory, 0, (1,))


@lru_cache(maxsize=4096)
def _reach(
    sizes: tuple[int, ...], strides: tuple[int, ...] | None, unit: int
) -> tuple[tuple[int, ...], int, int, bool]:
    """The strides, the bounds from the first element, and whether every byte between those is used."""
    strides = dense_strides(sizes, unit) if strides is None else strides
    if min(sizes, default=1) <= 0:
        return strides, 0, 0, False
    spans = [(size - 1) * stride for size, stride in zip(sizes, strides, strict=True)]
    axes = sorted((abs(stride), size) for size, stride in zip(sizes, strides, strict=True) if size > 1)[::-1]
    is_solid = tuple(stride for stride, _ in axes) == dense_strides([size for _, size in axes], unit)
    return strides, sum(min(span, 0) for span in spans), sum(max(span, 0) for span in spans) + unit, is_solid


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
