"""Many elements to one: sums, products, extremes and where they lie, running results and histograms.

Only float sums and products depend on the order of their steps, so that order is an argument. Each step is
one rounded operation, which gives the same bits on every host.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.families import along, convert, reinterpret, scan, select
from ptodbg.machine.cells import Cells
from ptodbg.numerics.elements import Array, Element, is_any_true, u8, u16
from ptodbg.program.immutable import immutable


@immutable
class Reduction:
    combine: np.ufunc
    identity: Callable[[Element], float]
    """What a lane counts as when a mask leaves it out."""
    sign: int = 0
    """1 for a maximum and -1 for a minimum."""


SUM = Reduction(np.add, lambda element: 0)
PRODUCT = Reduction(np.multiply, lambda element: 1)
MAX = Reduction(np.maximum, lambda element: -np.inf if element.is_float else element.limits[0], 1)
MIN = Reduction(np.minimum, lambda element: np.inf if element.is_float else element.limits[1], -1)
MAX_PAST_NAN = Reduction(np.fmax, lambda element: np.nan if element.is_float else element.limits[0], 1)
MIN_PAST_NAN = Reduction(np.fmin, lambda element: np.nan if element.is_float else element.limits[1], -1)
AND = Reduction(np.bitwise_and, lambda element: element.wrap(-1))
OR = Reduction(np.bitwise_or, lambda element: 0)
XOR = Reduction(np.bitwise_xor, lambda element: 0)

BYTE_VALUES = 256

Order: TypeAlias = Callable[[Array, np.ufunc], Array]
"""Combines an array along its last axis, which goes."""


def tree(lines: Array, combine: np.ufunc, odd: Literal["waits", "first", "last"] = "waits") -> Array:
    """Neighbours in pairs, level by level. An odd one out waits a level, or joins the first or last pair."""
    if lines.shape[-1].bit_count() == 1 and lines.flags.c_contiguous:
        # No pair spans two lines, and NumPy is much quicker along a single axis.
        flat = lines.ravel()
        for _ in range(lines.shape[-1].bit_length() - 1):
            flat = combine(flat[::2], flat[1::2])
        return flat.reshape(lines.shape[:-1])
    while (length := lines.shape[-1]) > 1:
        pairs = combine(lines[..., :-1:2], lines[..., 1::2])
        if length % 2 and odd == "waits":
            pairs = np.concatenate([pairs, lines[..., -1:]], -1)
        elif length % 2:
            joined = 0 if odd == "first" else -1
            pairs[..., joined] = combine(pairs[..., joined], lines[..., -1])
        lines = pairs
    return lines[..., 0]


def in_turn(lines: Array, combine: np.ufunc) -> Array:
    return np.asarray(combine.accumulate(lines, -1, lines.dtype)[..., -1])


def pair_by_pair(lines: Array, combine: np.ufunc) -> Array:
    """The first element takes up the others in turn, two at a time."""
    pairs = tree(_in_groups(lines[..., 1:], combine, 2), combine)
    return in_turn(np.concatenate([lines[..., :1], pairs], -1), combine)


def by_halves(lines: Array, combine: np.ufunc) -> Array:
    """The upper half onto the lower, again and again. The length is a power of two."""
    while half := lines.shape[-1] // 2:
        lines = combine(lines[..., :half], lines[..., half:])
    return lines[..., 0]


def grouped(size: int, *, within: Order, between: Order) -> Order:
    """Each run of `size` elements to one, and then those."""
    return lambda lines, combine: between(within(_in_groups(lines, combine, size), combine), combine)


def lane_by_lane(size: int, *, between: Order, within: Order) -> Order:
    """The runs of `size` elements onto each other, and then the run that is left."""

    def order(lines: Array, combine: np.ufunc) -> Array:
        return within(between(_in_groups(lines, combine, size).swapaxes(-1, -2), combine), combine)

    return order


def _in_groups(lines: Array, combine: np.ufunc, size: int) -> Array:
    *others, length = lines.shape
    if missing := -length % size:
        lines = np.concatenate([lines, np.full((*others, missing), combine.identity, lines.dtype)], -1)
    return lines.reshape(*others, (length + missing) // size, size)


def fold(
    reduction: Reduction,
    cells: Cells,
    axis: int | tuple[int, ...] = -1,
    *,
    order: Order = tree,
    to: Element | None = None,
    in_f32: bool = False,
) -> Cells:
    """The axes stay, with length 1. Each step is rounded or wrapped to `to`, or to the cells' own type.

    With `in_f32` narrow floats are rounded only at the end. An extreme is NaN if any element is, and +0 lies
    above -0.
    """
    element, combine = to or cells.element, reduction.combine

    def folded(numbers: Array) -> Array:
        if not numbers.size:
            return np.full(numbers.sum(axis, keepdims=True).shape, reduction.identity(element), numbers.dtype)
        if not element.is_float:
            return np.asarray(combine.reduce(numbers, axis, element.dtype, keepdims=True))
        if reduction.sign:
            return _extreme(reduction, numbers, axis)
        numbers = numbers if in_f32 else numbers.astype(element.dtype, copy=False)
        lines, shape = _lines(numbers, axis)
        return _with_plain_nan(order(lines, combine).reshape(shape))

    return along(folded, cells, axis=axis, to=element)


def _lines(numbers: Array, axis: int | tuple[int, ...]) -> tuple[Array, tuple[int, ...]]:
    """With the axes as one, the last. Also the shape of the result."""
    if axis in (-1, numbers.ndim - 1):
        return numbers, (*numbers.shape[:-1], 1)
    axes = sorted(each % numbers.ndim for each in (axis if isinstance(axis, tuple) else (axis,)))
    shape = tuple(1 if each in axes else size for each, size in enumerate(numbers.shape))
    return np.moveaxis(numbers, axes, range(-len(axes), 0)).reshape(prod(shape), -1), shape


def _with_plain_nan(numbers: Array) -> Array:
    """Which NaN an operation gives is up to the host's processor."""
    is_nan = numbers != numbers
    return np.where(is_nan, numbers.dtype.type(np.nan), numbers) if is_any_true(is_nan) else numbers


def _winning_zeros(extreme: Reduction, numbers: Array) -> Array:
    return np.asarray((numbers == 0) & (np.signbit(numbers) == (extreme.sign < 0)))


def _with_zeros_signed(extreme: Reduction, best: Array, has_winning_zero: Array | np.bool_) -> Array:
    zero = np.where(has_winning_zero == (extreme.sign > 0), 0.0, -0.0).astype(best.dtype)
    return np.where(best == 0, zero, best)


def _extreme(extreme: Reduction, numbers: Array, axis: int | tuple[int, ...]) -> Array:
    best = extreme.combine.reduce(numbers, axis, keepdims=True)
    if np.count_nonzero(best) < best.size:
        best = _with_zeros_signed(extreme, best, _winning_zeros(extreme, numbers).any(axis, keepdims=True))
    return _with_plain_nan(best)


def position(
    extreme: Reduction,
    cells: Cells,
    axis: int = -1,
    *,
    to: Element,
    ties: Literal["lowest", "highest"] = "lowest",
    indices: Cells | None = None,
) -> Cells:
    """Where each line's extreme is, or what `indices` holds there. NaN always wins; -0 ties with +0."""
    pick = np.min if ties == "lowest" else np.max

    def where(numbers: Array, numbered: Array | None = None) -> Array:
        if numbered is None:
            if ties == "lowest" and numbers.size:
                return np.asarray(
                    (np.argmax if extreme.sign > 0 else np.argmin)(numbers, axis, keepdims=True)
                )
            numbered = np.broadcast_to(np.indices(numbers.shape, sparse=True)[axis], numbers.shape)
        best = extreme.combine.reduce(numbers, axis, keepdims=True, initial=extreme.identity(cells.element))
        none, tied = to.limits[ties == "lowest"], (numbers == best) | (numbers != numbers)
        return np.asarray(pick(numbered, axis, keepdims=True, where=tied, initial=none))

    return along(where, cells, *([] if indices is None else [indices]), axis=axis, to=to)


def running(reduction: Reduction, cells: Cells, axis: int = -1) -> Cells:
    """The result so far at each element, with each step rounded or wrapped to the cells' type."""
    return scan(partial(_accumulated, reduction, cells.element), cells, axis)


def _accumulated(reduction: Reduction, element: Element, numbers: Array, axis: int) -> Array:
    if not reduction.sign:
        stored = numbers.astype(element.dtype, copy=False)
        return _with_plain_nan(reduction.combine.accumulate(stored, axis, stored.dtype))
    best = reduction.combine.accumulate(numbers, axis)
    if element.is_float:
        seen = np.logical_or.accumulate(_winning_zeros(reduction, numbers), axis)
        best = _with_zeros_signed(reduction, best, seen)
    return _with_plain_nan(best)


def histogram(samples: Cells, counted: Cells, *, cumulative: bool, to: Element) -> Cells:
    """Along the last axis: how many of the counted bytes have each value, or if `cumulative` at most that."""

    def count(bins: Array) -> Array:
        rows = bins.reshape(prod(bins.shape[:-1]), bins.shape[-1])
        counts = np.stack([np.bincount(row, minlength=BYTE_VALUES)[:BYTE_VALUES] for row in rows])
        return (counts.cumsum(-1) if cumulative else counts).reshape(*bins.shape[:-1], BYTE_VALUES)

    in_no_bin = Cells.of(BYTE_VALUES, u16)
    return along(count, select(counted, convert(reinterpret(samples, u8), u16), in_no_bin), to=to)
