"""Where the cells of a grid are, so that none is ever found again by parsing a name and an index."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ptodbg.machine.bits import BitPlace
from ptodbg.machine.cells import Cells, Index, Made
from ptodbg.machine.memory import Buffer, Place, dense_strides
from ptodbg.numerics.elements import Array
from ptodbg.program.ops import Variable

Indices: TypeAlias = tuple[Array, ...]
"""For each axis of a whole, the index along it of every cell."""


class Moment(NamedTuple):
    core: int
    position: int


class Held(NamedTuple):
    """A value outside memory: a register, a mask, a tensor or a scalar."""

    variable: Variable
    made: Made
    cells: Cells


class Spot(NamedTuple):
    """One cell at one position of the run. Its address and width are in bits."""

    home: Buffer | Made
    address: int
    width: int
    position: int


@dataclass(frozen=True)
class Locator:
    """Nothing is worked out for a cell until it is asked for, since a grid may be a whole weight matrix."""

    moment: Moment
    within: Place | Held
    width: int
    """The bits of one cell."""
    shape: tuple[int, ...]
    """Of the whole that its indices count in."""
    address_of: Callable[[Indices], Any] = field(repr=False)
    """In bits, from the start of the buffer or of the held value."""
    pick: Callable[[], Indices] | None = field(default=None, repr=False)
    """The cells' indices, unless the grid is that whole."""
    name: str = ""
    """Of that whole, where the grid has another."""

    @classmethod
    def of_place(cls, place: Place, moment: Moment) -> Locator:
        def address_of(indices: Indices) -> Any:
            if isinstance(place, BitPlace):
                return place.positions[indices]
            if place.is_strided and place.shape == place.sizes:
                return 8 * _dot(indices, place.strides, place.start)
            return 8 * place.offsets()[indices]

        width = 1 if isinstance(place, BitPlace) else 8 * place.element.size
        return cls(moment, place, width, place.shape, address_of)

    @classmethod
    def of_held(cls, held: Held, moment: Moment, stride: int = 1) -> Locator:
        """With a `stride`, its cells are the lanes of a mask."""
        shape, width = held.cells.shape, held.cells.element.bits
        strides = dense_strides(shape, stride * width)
        whole = (shape[0] // stride,) if stride > 1 else shape
        return cls(moment, held, width, whole, lambda indices: _dot(indices, strides, 0))

    @property
    def home(self) -> Buffer | Made:
        return self.within.made if isinstance(self.within, Held) else self.within.buffer

    @cached_property
    def indices(self) -> Indices:
        if self.pick:
            return self.pick()
        return tuple(np.broadcast_to(axis, self.shape) for axis in np.indices(self.shape, sparse=True))

    @cached_property
    def addresses(self) -> Array:
        return np.asarray(self.address_of(self.indices))

    def index(self, cell: Index) -> Index:
        return tuple(int(axis[cell]) for axis in self.indices)

    def spot(self, cell: Index) -> Spot:
        address = self.address_of(tuple(axis[cell] for axis in self.indices))
        return Spot(self.home, int(address), self.width, self.moment.position)

    def rearranged(self, function: Callable[[Array], Any], name: str) -> Locator | None:
        """The same cells in other positions. `name` is that of the grid as it is now."""
        if not self.shape:
            return self if np.shape(function(np.zeros(()))) == () else None
        return replace(
            self,
            pick=lambda: tuple(np.asarray(function(axis)) for axis in self.indices),
            name=self.name or name,
        )

    def as_a_whole(self) -> Locator:
        """The same cells, under the grid's own name and indices."""
        addresses = self.addresses
        return Locator(self.moment, self.within, self.width, addresses.shape, addresses.__getitem__)

    def regrouped(self, width: int, shape: tuple[int, ...], name: str) -> Locator | None:
        """The same bits in cells of another width, along the last axis. Joined cells must be neighbours."""
        if width > self.width:
            groups = self.addresses.reshape(*shape, -1)
            if np.any(np.diff(groups) != self.width):
                return None

        def address_of(indices: Indices) -> Any:
            cell, bit = np.divmod(indices[-1] * width, self.width)
            return np.atleast_1d(self.addresses)[(*indices[:-1], cell)] + bit

        return Locator(self.moment, self.within, width, shape, address_of, name=name)


def _dot(indices: Indices, strides: tuple[int, ...], start: int) -> Any:
    return sum((index * stride for index, stride in zip(indices, strides, strict=True)), start)
