"""Matrix products that have the same bits on every processor and with every BLAS.

A float result is the sum of its terms in f64, from first to last, rounded once to f32. A BLAS adds in an
order of its own, so its sum is taken only where no order could round to anything else.
"""

from __future__ import annotations

import ml_dtypes
import numpy as np

from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Array, Element, bf16, f8e4m3, f8e5m2, f16, f64

_F64_BITS = 53
_TERMS_AT_ONCE = 1 << 20
_FRACTION_BITS = {
    element: int(ml_dtypes.finfo(element.dtype).nmant) for element in (f16, bf16, f8e4m3, f8e5m2)
}


def integer_product(a: Array, b: Array) -> Array:
    # BLAS has no integer product, and f64 holds sums of 8- and 16-bit products exactly.
    wide = np.float64 if max(a.itemsize, b.itemsize) <= 2 else np.int64
    return np.asarray((a.astype(wide) @ b.astype(wide)).astype(np.int64))


def float_product(left: Array, left_element: Element, right: Array, right_element: Element) -> Array:
    """Of stored elements, over the last two axes. It is f32, unless `left` is f64."""
    a, b = _widened(left, left_element), _widened(right, right_element)
    sums, depth = a @ b, a.shape[-1]
    if _span(left, left_element) + _span(right, right_element) + (depth - 1).bit_length() <= _F64_BITS:
        return np.asarray(sums.astype(np.float32))  # Every partial sum is exact.
    dtype = np.float64 if left_element is f64 else np.float32
    # Two orders differ by less than this, since the norms' product bounds the sum of the terms' magnitudes.
    lengths = np.sqrt(np.einsum("...k,...k", a, a)), np.sqrt(np.einsum("...kn,...kn->...n", b, b))
    slack = depth * 2.0 ** (2 - _F64_BITS) * lengths[0][..., :, None] * lengths[1][..., None, :]
    result = (sums + slack).astype(dtype)
    if (doubtful := (sums - slack).astype(dtype) < result).any():
        result[doubtful] = _summed_in_order(a, b, doubtful)
    if not (is_finite := np.isfinite(sums)).all():  # A NaN's sign is the host's too.
        result = np.where(is_finite, result, np.where(np.isnan(sums), np.nan, sums)).astype(dtype)
    return np.asarray(result)


def _widened(stored: Array, element: Element) -> Array:
    return (stored if element is bf16 else decode(stored, element)).astype(np.float64)


def _span(stored: Array, element: Element) -> int:
    """No fewer than the bits from the highest that any element has to the lowest."""
    if element not in _FRACTION_BITS or not stored.size:
        return _F64_BITS
    magnitudes, precision = stored.view(element.unsigned.dtype) << 1, _FRACTION_BITS[element] + 1
    highest = int(magnitudes.max()) >> precision
    if highest + 1 == 1 << element.bits - precision:  # The exponent of inf and NaN.
        return _F64_BITS
    magnitudes -= 1  # Zeros wrap around, out of the minimum's way.
    return max(highest - (int(magnitudes.min()) >> precision), 0) + precision


def _summed_in_order(a: Array, b: Array, wanted: Array) -> Array:
    *batch, m, n = wanted.shape
    depth = a.shape[-1]
    rows, cols = (
        np.broadcast_to(a, (*batch, m, depth)),
        np.broadcast_to(b.swapaxes(-1, -2), (*batch, n, depth)),
    )
    indices, step = np.argwhere(wanted), max(_TERMS_AT_ONCE // depth, 1)
    sums = []
    for start in range(0, len(indices), step):
        *outer, row, col = indices[start : start + step].T
        sums.append((rows[(*outer, row)] * cols[(*outer, col)]).cumsum(-1)[:, -1] + 0.0)
    return np.concatenate(sums)
