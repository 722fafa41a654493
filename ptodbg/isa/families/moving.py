"""Each result is a copy of one element, or of a few bits. `Cells` has the moves of a single operand."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from ptodbg.isa.families.mapping import steered
from ptodbg.machine.cells import Cells, Index, Source, unravel
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Array, Element


def move(rearrange: Callable[..., Any], *inputs: Cells) -> Cells:
    """`rearrange` only copies its arrays' elements. It is applied in turn to data, shadow and indices."""

    def sources(index: Index) -> Iterator[Source]:
        starts = [0, *accumulate(cells.values.size for cells in inputs)]
        numbered = [np.arange(starts[i], starts[i + 1]).reshape(c.shape) for i, c in enumerate(inputs)]
        number = np.asarray(rearrange(*numbered))[index]
        which = int(np.searchsorted(starts, number, side="right")) - 1
        yield inputs[which], unravel(number - starts[which], inputs[which].shape)

    element = inputs[0].element
    values = np.asarray(rearrange(*[cells.values.view(element.dtype) for cells in inputs]))
    if all(cells.undefined is None for cells in inputs):
        return Cells(values, element, None, sources)
    return Cells(values, element, np.asarray(rearrange(*[c.undefined_array for c in inputs])), sources)


def concatenate(parts: Sequence[Cells], axis: int = -1) -> Cells:
    return move(lambda *arrays: np.concatenate(arrays, axis), *parts)


def overlay(background: Cells, key: Any, patch: Cells) -> Cells:
    """`background` with `background[key] = patch`."""

    def assign(under: Array, over: Array) -> Array:
        result = under.copy()
        result[key] = over
        return result

    return move(assign, background, patch)


def gather(table: Cells, indices: Cells, axis: int | None = None) -> Cells:
    """`table.flat[indices]`, or along one axis. An index outside the table gives an undefined element."""
    size = table.values.size if axis is None else table.shape[axis]
    wanted = indices.values.astype(np.int64)
    picks = wanted.clip(0, size - 1)
    if axis is None:
        result = steered(table.moved(lambda array: array.ravel()[picks]), indices)
    else:
        result = steered(table.moved(lambda array: np.take_along_axis(array, picks, axis)), indices)
    if (picks != wanted).any():
        result.undefined = result.undefined_array | (picks != wanted)
    return result


def reinterpret(cells: Cells, to: Element) -> Cells:
    """The same bytes as another type. The last axis grows or shrinks to suit."""
    if cells.element is to:
        return cells
    values = cells.values if cells.element.size == to.size else np.ascontiguousarray(cells.values)
    return _regrouped(cells, values.view(to.dtype), to)


def pack_bits(truths: Cells) -> Cells:
    """Bytes from bools along the last axis, least significant bit first. A last byte is filled with zeros."""
    return _regrouped(truths, np.packbits(truths.values, axis=-1, bitorder="little"), elements.u8, group=8)


def unpack_bits(packed: Cells) -> Cells:
    """Bools from the bits of any type along the last axis, least significant first."""
    bits = np.unpackbits(np.ascontiguousarray(packed.values).view(np.uint8), axis=-1, bitorder="little")
    return _regrouped(packed, bits.view(np.bool_), elements.i1)


@dataclass(slots=True)
class Regrouping:
    """The sources of the same bits in elements of another width, along the last axis."""

    source: Cells
    joined: int
    parts: int
    width: int
    """The bits of one result."""

    def __call__(self, index: Index) -> list[Source]:
        first, count = index[-1] * self.joined // self.parts, self.source.shape[-1]
        return [(self.source, (*index[:-1], i)) for i in range(first, min(first + self.joined, count))]

    def of_bit(self, index: Index, bit: int) -> tuple[list[Source], int]:
        """The source, if any, that holds one bit of a result, and which of its bits that is."""
        at, its_bit = divmod(index[-1] * self.width + bit, self.source.element.bits)
        return [(self.source, (*index[:-1], at))] if at < self.source.shape[-1] else [], its_bit


def _regrouped(cells: Cells, values: Array, element: Element, group: int | None = None) -> Cells:
    """Along the last axis, each result is made of several elements, or is a part of one."""
    if values.shape == cells.shape and group is None:
        return Cells(values, element, cells.undefined, lambda index: [(cells, index)])
    before, after = cells.shape[-1], values.shape[-1]
    joined, parts = group or max(before // max(after, 1), 1), max(after // max(before, 1), 1)
    sources = Regrouping(cells, joined, parts, element.bits)
    undefined = cells.undefined
    if undefined is not None and before:
        undefined = np.logical_or.reduceat(undefined, np.arange(0, before, joined), axis=-1).repeat(parts, -1)
    return Cells(values, element, undefined, sources)
