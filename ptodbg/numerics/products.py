"""Matrix products that have the same bits on every processor and with every BLAS.

Floats are summed in f64, and rounded once. A BLAS adds in an order of its own. That does not show with
factors of 16 bits or fewer, whose terms f64 adds exactly unless they lie some 2³⁰ apart. With wider factors,
a sum that another order could round differently is added up again, from its first term to its last.
"""

from __future__ import annotations

import numpy as np

from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Array, Element, bf16, f64, is_any_true

_TERMS_AT_ONCE = 1 << 20


def integer_product(a: Array, b: Array) -> Array:
    # BLAS has no integer product, and f64 holds sums of 8- and 16-bit products exactly.
    wide = np.float64 if max(a.itemsize, b.itemsize) <= 2 else np.int64
    return np.asarray((a.astype(wide) @ b.astype(wide)).astype(np.int64))


def float_product(left: Array, left_element: Element, right: Array, right_element: Element) -> Array:
    """Of stored elements, over the last two axes. It is f32, unless `left` is f64."""
    a, b = _widened(left, left_element), _widened(right, right_element)
    sums = a @ b
    result: Array = sums.astype(np.float64 if left_element is f64 else np.float32)
    if left_element.size > 2 or right_element.size > 2:
        slack = _reordering_bound(a, b)
        if (doubtful := (sums - slack).astype(result.dtype) < (sums + slack).astype(result.dtype)).any():
            result[doubtful] = _summed_in_order(a, b, doubtful)
    if is_any_true(is_nan := np.isnan(result)):
        result[is_nan] = np.nan  # Its sign is the host's too.
    return result


def _widened(stored: Array, element: Element) -> Array:
    return (stored if element is bf16 else decode(stored, element)).astype(np.float64)


def _reordering_bound(a: Array, b: Array) -> Array:
    """How far apart two orders of adding can end. The lengths of a row and a column bound their terms."""
    rows, cols = np.sqrt(np.einsum("...k,...k", a, a)), np.sqrt(np.einsum("...kn,...kn->...n", b, b))
    return np.asarray(2 * a.shape[-1] * np.finfo(np.float64).eps * rows[..., :, None] * cols[..., None, :])


def _summed_in_order(a: Array, b: Array, wanted: Array) -> Array:
    *batch, m, n = wanted.shape
    depth = a.shape[-1]
    rows = np.broadcast_to(a, (*batch, m, depth))
    cols = np.broadcast_to(b.swapaxes(-1, -2), (*batch, n, depth))
    indices, step = np.argwhere(wanted), max(_TERMS_AT_ONCE // depth, 1)
    sums = []
    for start in range(0, len(indices), step):
        *outer, row, col = indices[start : start + step].T
        sums.append((rows[(*outer, row)] * cols[(*outer, col)]).cumsum(-1)[:, -1])
    return np.concatenate(sums)
