"""Values that refer to memory: tiles, strided views and pointers. None is ever changed, only replaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import prod
from operator import add, mul
from typing import TypeAlias

import numpy as np

from ptodbg.machine.bits import BitPlace
from ptodbg.machine.memory import Buffer, Place, ScatteredPlace, Sizes, dense_strides
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.types import Space, TileType, format_shape


@dataclass(eq=False, slots=True)
class Tile:
    type: TileType
    """With its valid region known."""
    buffer: Buffer
    offset: int
    storage: TileType
    """The type whose strides it follows: its own, or for a subview that of the tile it was cut from."""
    allocation: object
    """The same for a tile and for every other name that is derived from it."""
    element: Element = field(init=False)
    valid: tuple[int, int] = field(init=False)
    _place: Place | None = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.element, self.valid, self._place = self.type.element, self.type.valid_sizes, None  # type: ignore[assignment]

    @classmethod
    def at(cls, type: TileType, buffer: Buffer, offset: int = 0, allocation: object = None) -> Tile:
        return cls(type, buffer, offset, type.storage, allocation or object())

    @property
    def shape(self) -> tuple[int, int]:
        return self.type.shape

    @property
    def place(self) -> Place:
        """Its valid region."""
        if self._place is None:
            self._place = self._window(*self.valid)
        return self._place

    @property
    def whole(self) -> Place:
        return self.window(*self.shape)

    def with_valid(self, rows: int, cols: int) -> Tile:
        type = self.type.with_valid(rows, cols)
        return replace(
            self, type=type, storage=type.storage if self.storage == self.type.storage else self.storage
        )

    def offset_of(self, row: Array | int, col: Array | int) -> Array:
        """Byte offsets into the buffer."""
        (height, width), (down, inner_down, across, inner_across) = (
            self.storage.fractal_shape,
            self.storage.strides,
        )
        rows = row // height * down + row % height * inner_down
        cols = col // width * across + col % width * inner_across
        return np.asarray(self.offset + (rows + cols) * self.element.size)

    def window(self, rows: int, cols: int, row: int = 0, col: int = 0) -> Place:
        """Any rectangle of it, valid or not."""
        if row or col or (rows, cols) != self.valid:
            return self._window(rows, cols, row, col)
        if self._place is None:
            self._place = self._window(rows, cols)
        return self._place

    def _window(self, rows: int, cols: int, row: int = 0, col: int = 0) -> Place:
        type = self.type
        if grid := _grid_of(self.storage, type.element.size, rows, cols, row, col):
            shift, sizes, strides = grid
            place = Place(self.buffer, type.element, self.offset + shift, sizes, strides, self, (rows, cols))
        else:
            offsets = self.offset_of(np.arange(row, row + rows)[:, None], np.arange(col, col + cols))
            place = ScatteredPlace(self.buffer, type.element, offsets, owner=self)
        if (row < 0 or col < 0 or row + rows > type.rows or col + cols > type.cols) and rows and cols:
            place.overrun = (
                f"[{row}:{row + rows}, {col}:{col + cols}] of a tile that is {format_shape(self.shape)}"
            )
        return place

    @property
    def pointer(self) -> Pointer:
        """To its first byte, for instructions that ignore its layout."""
        return Pointer(self.buffer, self.element, self.offset, self)


@lru_cache(maxsize=4096)
def _grid_of(
    storage: TileType, unit: int, rows: int, cols: int, row: int, col: int
) -> tuple[int, Sizes, Sizes] | None:
    """A rectangle's first byte in a tile, its sizes and its strides. None unless it is whole fractals."""
    height, width = storage.fractal_shape
    if rows % height or row % height or cols % width or col % width:
        return None
    strides = tuple(stride * unit for stride in storage.strides)
    shift = row // height * strides[0] + col // width * strides[2]
    if height * width == 1:
        return shift, (rows, cols), strides[::2]
    return shift, (rows // height, height, cols // width, width), strides


@dataclass(eq=False, slots=True)
class Pointer:
    buffer: Buffer
    element: Element
    offset: int = 0
    """In bytes."""
    owner: object = None
    """The operand that it stands in for, if it is not one itself."""
    end: int | None = None
    """The offset at which the tensor that it points into ends, where the program has said so."""

    @property
    def allocation(self) -> object:
        return self.end and (self.buffer, self.end)

    @property
    def space(self) -> Space:
        return self.buffer.space

    def plus(self, elements: int) -> Pointer:
        return self.plus_bytes(elements * self.element.size)

    def plus_bytes(self, count: int) -> Pointer:
        return Pointer(self.buffer, self.element, self.offset + count, self.owner or self)

    def cast(self, element: Element) -> Pointer:
        return Pointer(self.buffer, element, self.offset, self.owner or self)

    def window(
        self, sizes: Sequence[int], strides: Sequence[int] | None = None, element: Element | None = None
    ) -> Place:
        """Elements from here on, of its own type unless another is given. `strides` are in bytes."""
        element = element or self.element
        return Place(self.buffer, element, self.offset, sizes, strides, self.owner or self)

    def picks(self, byte_offsets: Array, active: Array | None = None) -> Place:
        offsets = self.offset + byte_offsets.astype(np.int64)
        return ScatteredPlace(self.buffer, self.element, offsets, active, self.owner or self)


@dataclass(eq=False, slots=True)
class View:
    """A tensor view, a partition of one, or a memref."""

    buffer: Buffer
    element: Element
    offset: int
    """In bytes, or in bits where it `is_of_bits`."""
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    layout: str = "nd"
    cut_from: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """For a partition: its offsets in the whole view, and that view's shape."""
    lead: int = 0
    """The elements between its base pointer and its first one, which MLIR calls a memref's offset."""
    is_endless: bool = False
    """Its shape is made up, and bounds nothing: it stands for a pointer whose extent nobody gave."""
    allocation: object = None
    """As a tile's, for a memref at an address on the chip."""
    _place: Place | None = field(default=None, init=False, repr=False)

    @property
    def space(self) -> Space:
        return self.buffer.space

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def count(self) -> int:
        return prod(self.shape)

    @property
    def is_of_bits(self) -> bool:
        """At an address on the chip an i1 is one bit. Anywhere else it takes a byte."""
        return self.element.kind == "bool" and self.buffer.is_whole_memory

    @classmethod
    def at(cls, start: Pointer, shape: Sequence[int], strides: Sequence[int] | None = None) -> View:
        """With no strides it is dense."""
        strides = dense_strides(shape) if strides is None else strides
        view = cls(start.buffer, start.element, start.offset, tuple(shape), tuple(strides))
        return replace(view, offset=8 * start.offset) if view.is_of_bits else view

    @property
    def pointer(self) -> Pointer:
        return Pointer(self.buffer, self.element, self.offset // 8 if self.is_of_bits else self.offset, self)

    def picks(self, offsets: Array, active: Array | None = None) -> Place:
        """Elements at these distances, in elements, from its first."""
        if self.is_of_bits:
            return BitPlace(self.buffer, np.asarray(self.offset + offsets.astype(np.int64)), active, self)
        return self.pointer.picks(np.asarray(offsets.astype(np.int64) * self.element.size), active)

    @property
    def place(self) -> Place:
        """All of it."""
        if self._place is None:
            self._place = self.window(self.shape)
        return self._place

    def window(self, sizes: Sequence[int], shape: Sequence[int] | None = None) -> Place:
        """Its leading corner, regrouped as `shape`. A partition may hang over the edge until it is used."""
        strides = [stride * self.element.size for stride in self.strides]
        place = Place(self.buffer, self.element, self.offset, sizes, strides, shape=shape, owner=self)
        if self.is_of_bits:
            place = BitPlace(self.buffer, place.offsets(), owner=self)
        place.overrun = self.overrun(sizes)
        return place

    def overrun(self, sizes: Sequence[int]) -> str | None:
        """How a leading corner of these sizes goes past the whole view, if it does."""
        starts, whole = self.cut_from or ((0,) * len(self.shape), self.shape)
        for axis, start in enumerate(starts):
            if (start < 0 or start + sizes[axis] > whole[axis]) and all(sizes):
                slices = ", ".join(f"{at}:{at + size}" for at, size in zip(starts, sizes, strict=True))
                return f"[{slices}] of a view that is {format_shape(whole)}"
        return None

    def partition(self, offsets: Sequence[int], sizes: Sequence[int]) -> View:
        if len(offsets) != len(self.strides):
            raise ValueError(f"{len(offsets)} offsets for {len(self.strides)} axes")
        shift = sum(map(mul, offsets, self.strides))
        if self.is_endless:
            bounds = None
        elif self.cut_from:
            bounds = tuple(map(add, self.cut_from[0], offsets)), self.cut_from[1]
        else:
            bounds = tuple(offsets), self.shape
        offset, lead = self.offset + shift * self.element.size, self.lead + shift
        part = View(self.buffer, self.element, offset, tuple(sizes), self.strides, self.layout, bounds, lead)
        part.allocation = self.allocation
        return part


Address: TypeAlias = Pointer | View
"""A memref stands for a pointer to its first element."""


def pointer_of(address: Address) -> Pointer:
    return address if isinstance(address, Pointer) else address.pointer
