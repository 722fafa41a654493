"""Cells: an array of elements in flight, with which of them are undefined and where each came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ptodbg.machine.memory import Place
from ptodbg.numerics.conversion import decode, encode
from ptodbg.numerics.elements import Array, Element

Index: TypeAlias = tuple[int, ...]
Source: TypeAlias = "tuple[Cells, Index]"
Sources: TypeAlias = Callable[[Index], Iterable[Source]]
"""The cells from which the one at an index was computed. It is called only when someone asks why."""


@dataclass(slots=True, unsafe_hash=True)
class Made:
    """The origin of a value that lives outside memory: a step (0 for an input), and the slot it filled."""

    step: int
    slot: int


class Cells:
    """Never changed once made. Registers, masks, tensors and undefined scalars are Cells too."""

    __slots__ = ("element", "origin", "undefined", "values")

    def __init__(
        self,
        values: Array,
        element: Element,
        undefined: Array | None = None,
        origin: Place | Made | Sources | None = None,
    ) -> None:
        self.values, self.element = values, element
        self.undefined = undefined
        """A bool for each value, or None when all are defined."""
        self.origin = origin
        """Read from memory, made by an earlier step, computed in this one, or (None) a constant."""

    @classmethod
    def of(cls, numbers: npt.ArrayLike, element: Element) -> Cells:
        """Constants."""
        return cls(encode(numbers, element), element)

    def __repr__(self) -> str:
        return f"Cells({self.numbers!r}, {self.element})"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def numbers(self) -> Array:
        """The values in a type that NumPy computes with well."""
        return decode(self.values, self.element)

    @property
    def undefined_array(self) -> Array:
        return np.zeros(self.shape, np.bool_) if self.undefined is None else self.undefined

    def moved(self, rearrange: Callable[[Array], Any]) -> Cells:
        """The same cells in other positions. `rearrange` is applied in turn to data, shadow and indices."""

        def sources(index: Index) -> Iterator[Source]:
            position = np.asarray(rearrange(np.arange(self.values.size).reshape(self.shape)))[index]
            yield self, unravel(position, self.shape)

        undefined = None if self.undefined is None else np.asarray(rearrange(self.undefined))
        return Cells(np.asarray(rearrange(self.values)), self.element, undefined, sources)

    def __getitem__(self, key: Any) -> Cells:
        return self.moved(lambda array: array[key])

    def reshape(self, *shape: int) -> Cells:
        return self if shape == self.shape else self.moved(lambda array: array.reshape(shape))

    def transpose(self, *axes: int) -> Cells:
        return self.moved(lambda array: array.transpose(*axes))

    def broadcast_to(self, shape: tuple[int, ...]) -> Cells:
        return self if shape == self.shape else self.moved(lambda array: np.broadcast_to(array, shape))


def unravel(position: Any, shape: tuple[int, ...]) -> Index:
    return tuple(map(int, np.unravel_index(position, shape)))


def before_broadcast(index: Index, shape: tuple[int, ...]) -> Index:
    """The index in an array of this shape that broadcasting takes to `index`."""
    return tuple(
        i if size > 1 else 0 for i, size in zip(index[len(index) - len(shape) :], shape, strict=True)
    )
