"""Registers and masks. A register is 256 bytes, and a mask has one bit for each of those bytes."""

from __future__ import annotations

from functools import cache, lru_cache

import numpy as np

from ptodbg.isa.families import masked, move
from ptodbg.machine.cells import Cells
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics.elements import Array, Element, i1


@lru_cache(maxsize=16)
def active_lanes(mask: Cells, lane_bytes: int) -> Cells:
    """A bool for each lane of that size: the mask's bit for the lane's first byte."""
    return mask.moved(lambda bits: bits[::lane_bytes].copy())


def lanes_on(mask: Cells, register: Cells) -> Cells:
    """A bool for each of its lanes. A pair of registers has twice as many, at half the distance.

    A logical mask has just those already.
    """
    return active_lanes(mask, len(mask.values) // len(register.values))


def mask_of(active: Cells) -> Cells:
    """The mask that enables these lanes, from a bool for each. The bits between lanes are clear."""
    return spread(active, REGISTER_BYTES // active.shape[0])


@cache
def first_lanes(count: int, lane_bytes: int) -> Cells:
    """The mask that enables the first `count` lanes."""
    bits = np.arange(REGISTER_BYTES)
    return Cells.of((bits % lane_bytes == 0) & (bits // lane_bytes < count), i1)


def zeroing(result: Cells, mask: Cells) -> Cells:
    """The result in the lanes that the mask enables, and zero in the others."""
    return masked(result, lanes_on(mask, result), "zeroed")


@cache
def zero(element: Element) -> Cells:
    """A scalar with every bit clear."""
    return Cells(np.zeros((), element.dtype), element)


def spread(cells: Cells, stride: int, start: int = 0) -> Cells:
    """Each element at `start` in a group of `stride`, whose others are zero."""
    return placed(cells, slice(start, None, stride), cells.shape[0] * stride)


def placed(cells: Cells, where: slice, length: int) -> Cells:
    """The elements at `where` among `length`, of which the others are zero."""

    def place(elements: Array, filler: Array) -> Array:
        result = np.full(length, filler)
        result[where] = elements
        return result

    return move(place, cells, zero(cells.element))
