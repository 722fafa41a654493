"""The order of numbers. A NaN is unequal to everything; an extremum takes it, and puts +0 above -0."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.families import elementwise
from ptodbg.machine.cells import Cells
from ptodbg.numerics.elements import Array, Element, i1

Comparison: TypeAlias = Literal["eq", "ne", "lt", "le", "gt", "ge"]
COMPARISONS: dict[str, np.ufunc] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def compared(comparison: str, left: Cells, right: Cells, to: Element = i1) -> Cells:
    return elementwise(COMPARISONS[comparison], left, right, to=to)


# Which of two zeros NumPy's own extrema give is left to the host's processor.


def maximum(left: Array, right: Array) -> Array:
    return np.where(left == right, np.where(np.signbit(left), right, left), np.maximum(left, right))


def minimum(left: Array, right: Array) -> Array:
    return np.where(left == right, np.where(np.signbit(left), left, right), np.minimum(left, right))


def maximum_number(left: Array, right: Array) -> Array:
    """It passes over a NaN."""
    return np.where(np.isnan(left), right, np.where(np.isnan(right), left, maximum(left, right)))


def minimum_number(left: Array, right: Array) -> Array:
    """It passes over a NaN."""
    return np.where(np.isnan(left), right, np.where(np.isnan(right), left, minimum(left, right)))
