"""Each result comes from a whole line of elements: reductions, scans, sorts and matrix products."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from ptodbg.machine.cells import Cells, Index, Source, before_broadcast
from ptodbg.numerics.conversion import encode
from ptodbg.numerics.elements import Array, Element
from ptodbg.numerics.products import float_product, integer_product


def along(
    function: Callable[..., Any], *inputs: Cells, axis: int | tuple[int, ...] = -1, to: Element | None = None
) -> Cells:
    """Every result depends on all of its line in each input, as with an argsort or a histogram.

    `function` gets decoded numbers. It keeps their rank, and may change the length of the axes.
    """
    element, rank = to or inputs[0].element, inputs[0].values.ndim
    axes = tuple(a % rank for a in axis) if isinstance(axis, tuple) else (axis % rank,)
    values = encode(function(*[cells.numbers for cells in inputs]), element)
    undefined = None
    for cells in inputs:
        if cells.undefined is not None:
            lines = np.broadcast_to(cells.undefined.any(axes, keepdims=True), values.shape)
            undefined = lines if undefined is None else undefined | lines

    def sources(index: Index) -> Iterator[Source]:
        for cells in inputs:
            at = before_broadcast(index, cells.shape)
            spans = [range(size) if a in axes else [at[a]] for a, size in enumerate(cells.shape)]
            yield from ((cells, position) for position in product(*spans))

    return Cells(values, element, undefined, sources)


def reduce(
    function: Callable[..., Any], cells: Cells, axis: int | tuple[int, ...] = -1, to: Element | None = None
) -> Cells:
    """`function` is one like `np.sum` or `np.argmax`. The axis stays, with length 1."""
    return along(lambda numbers: function(numbers, axis=axis, keepdims=True), cells, axis=axis, to=to)


def scan(function: Callable[[Array, int], Array], cells: Cells, axis: int = -1) -> Cells:
    """Running results: each depends on the elements up to its own."""
    axis %= cells.values.ndim
    values = encode(function(cells.numbers, axis), cells.element)
    undefined = None if cells.undefined is None else np.logical_or.accumulate(cells.undefined, axis)

    def sources(index: Index) -> list[Source]:
        return [(cells, (*index[:axis], i, *index[axis + 1 :])) for i in range(index[axis] + 1)]

    return Cells(values, cells.element, undefined, sources)


def matmul(left: Cells, right: Cells, to: Element) -> Cells:
    """The matrix product over the last two axes, with the same bits on every host."""
    if left.element.is_float:
        numbers = float_product(left.values, left.element, right.values, right.element)
    elif left.element.is_integer:
        numbers = integer_product(left.numbers, right.numbers)
    else:
        numbers = left.numbers @ right.numbers
    undefined: Any = None
    if left.undefined is not None or right.undefined is not None:
        undefined = left.undefined_array.any(-1, keepdims=True) | right.undefined_array.any(-2, keepdims=True)

    def sources(index: Index) -> Iterator[Source]:
        *batch, row, col = index
        for k in range(left.shape[-1]):
            yield left, before_broadcast((*batch, row, k), left.shape)
            yield right, before_broadcast((*batch, k, col), right.shape)

    return Cells(encode(numbers, to), to, undefined, sources)
