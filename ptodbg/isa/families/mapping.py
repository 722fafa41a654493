"""Each result comes from the operands' elements at its own index. Operands broadcast as in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from ptodbg.machine.cells import Cells, Index, Source, before_broadcast
from ptodbg.numerics.conversion import Rounding, encode
from ptodbg.numerics.elements import Array, Element, are_all_true


class SameIndex(tuple[Cells, ...]):
    """The sources of a result: each of these, at its own index."""

    __slots__ = ()

    def __call__(self, index: Index) -> list[Source]:
        return [(cells, before_broadcast(index, cells.shape)) for cells in self]


class Computation(SameIndex):
    """The result is a function of them, even where it happens to equal one."""

    __slots__ = ()


def elementwise(function: Callable[..., Any], *inputs: Cells, to: Element | None = None) -> Cells:
    """`function` gets decoded numbers. Its result is rounded or wrapped to `to`, else to the first's type."""
    element = to or inputs[0].element
    numbers = function(*[c.values if c.element.is_native else c.numbers for c in inputs])
    return _same_index(encode(numbers, element), element, Computation(inputs))


def convert(
    cells: Cells, to: Element, rounding: Rounding = Rounding.NEAREST_EVEN, *, saturate: bool = False
) -> Cells:
    """To another type. Packing halves the last axis, and unpacking doubles it."""
    values = encode(cells.numbers, to, rounding, saturate=saturate)
    if values.shape == cells.values.shape:
        return _same_index(values, to, Computation([cells]))
    if to.is_packed:
        return _same_index(values, to, Computation([cells[..., 0::2], cells[..., 1::2]]))
    return _same_index(values, to, Computation([cells.moved(lambda array: array.repeat(2, axis=-1))]))


def steered(cells: Cells, *steering: Cells) -> Cells:
    """The same values, which also depend on the indices or conditions that picked them."""
    return _same_index(cells.values, cells.element, SameIndex([cells, *steering]))


def poisoned(cells: Cells, where: Array | bool = True) -> Cells:
    """The same values, undefined where the hardware promises nothing."""
    if not np.any(where):
        return cells
    result = steered(cells)
    result.undefined = np.asarray(cells.undefined_array | where)
    return result


@dataclass(slots=True)
class Selection:
    """The sources of a select, kept where a view can tell which side each element came from."""

    condition: Cells
    if_true: Cells
    if_false: Cells
    inactive: Literal["zeroed", "kept", "unspecified"] | None = None
    """For a masked operation, what became of the lanes that the mask leaves out."""

    def __call__(self, index: Index) -> Iterator[Source]:
        at = before_broadcast(index, self.condition.shape)
        chosen = self.if_true if self.condition.values[at] else self.if_false
        yield chosen, before_broadcast(index, chosen.shape)
        yield self.condition, at


def select(condition: Cells, if_true: Cells, if_false: Cells) -> Cells:
    """Only the chosen side matters, so the other may be undefined."""
    return _select(Selection(condition, if_true, if_false))


def masked(result: Cells, active: Cells, inactive: Cells | Literal["zeroed", "unspecified"]) -> Cells:
    """The result in the active lanes. The others are zeroed, unspecified, or kept from the cells given."""
    if isinstance(inactive, Cells):
        return _select(Selection(active, result, inactive, "kept"))
    return _select(Selection(active, result, _filler(result.element, inactive == "unspecified"), inactive))


@cache
def _filler(element: Element, is_undefined: bool) -> Cells:
    zero = np.zeros((), element.unsigned.dtype).view(element.dtype)
    return Cells(zero, element, np.ones((), np.bool_) if is_undefined else None)


def _select(selection: Selection) -> Cells:
    condition, if_true, if_false = selection.condition, selection.if_true, selection.if_false
    values = if_true.values
    # Most masks enable every lane.
    is_all = condition.values.shape == values.shape and are_all_true(condition.values)
    if not is_all or if_false.values.ndim:
        values = np.where(condition.values, values, if_false.values.view(values.dtype))
    undefined = None
    if not (condition.undefined is if_true.undefined is if_false.undefined is None):
        chosen = np.where(condition.values, if_true.undefined_array, if_false.undefined_array)
        either = np.asarray(chosen | condition.undefined_array)
        undefined = either if either.any() else None
    return Cells(values, if_true.element, undefined, selection)


def _same_index(values: Array, element: Element, sources: SameIndex) -> Cells:
    undefined = None
    for cells in sources:
        if cells.undefined is not None:
            spread = np.broadcast_to(cells.undefined, values.shape)
            undefined = spread if undefined is None else np.asarray(undefined | spread)
    return Cells(values, element, undefined, sources)
