"""Maths that NumPy lacks or defines otherwise. Each function takes decoded numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ptodbg.numerics.elements import Array


def divide(dividend: Array, divisor: Array) -> Array:
    """True division of floats; integers truncate toward zero, as in C."""
    if np.result_type(dividend, divisor).kind not in "iu":
        return np.asarray(dividend / divisor)
    return np.asarray((dividend - np.fmod(dividend, divisor)) // divisor)


def floored_remainder(dividend: Array, divisor: Array) -> Array:
    """`a - floor(a/b)*b` with each operation rounded, so that large quotients lose the remainder."""
    return np.asarray(dividend - np.floor(dividend / divisor) * divisor)


def maximum(left: Array, right: Array) -> Array:
    """NaN if either is, and +0 above -0, which NumPy leaves to the host's processor."""
    return np.where(left == right, np.where(np.signbit(left), right, left), np.maximum(left, right))


def minimum(left: Array, right: Array) -> Array:
    """NaN if either is, and -0 below +0."""
    return np.where(left == right, np.where(np.signbit(left), left, right), np.minimum(left, right))


def truncated_remainder(dividend: Array, divisor: Array) -> Array:
    """`a - trunc(a/b)*b` with each operation rounded."""
    return np.asarray(dividend - np.trunc(dividend / divisor) * divisor)


def power(base: Array, exponent: Array) -> Array:
    """A negative power of an integer rounds toward zero, so only 1 and -1 survive it."""
    if base.dtype.kind == "f":
        return np.asarray(base**exponent)
    negative = exponent < 0
    return np.where(negative & (np.abs(base) != 1), 0, base ** np.where(negative, exponent & 1, exponent))


def relu(numbers: Array) -> Array:
    return np.where(numbers <= 0, numbers.dtype.type(0), numbers)


def leaky_relu(numbers: Array, slope: Array) -> Array:
    return np.where(numbers > 0, numbers, numbers * slope)


def reciprocal(numbers: Array) -> Array:
    return divide(np.ones_like(numbers), numbers)


def rsqrt(numbers: Array) -> Array:
    return np.asarray(1 / np.sqrt(numbers))


def erf(numbers: Array) -> Array:
    return np.asarray(np.vectorize(math.erf, otypes=[float])(numbers))


def fused_multiply_add(left: Array, right: Array, addend: Array) -> Array:
    """`left*right + addend` with the product not rounded."""
    wide = left.astype(np.float64) if left.dtype.kind == "f" else left
    return np.asarray(wide * right + addend)


def complex_product(left: Array, right: Array, part: np.dtype[Any]) -> Array:
    """Each of the four products and two sums is rounded to the type of a part."""
    a, b, c, d = (side.astype(part) for side in (left.real, left.imag, right.real, right.imag))
    return np.stack([a * c - b * d, b * c + a * d], axis=-1).astype(np.float32).view(np.complex64)[..., 0]


def modulus(numbers: Array, part: np.dtype[Any]) -> Array:
    """The squares are rounded to the type of a part, so they can overflow."""
    real, imaginary = numbers.real.astype(part), numbers.imag.astype(part)
    return np.asarray(np.sqrt(real * real + imaginary * imaginary))


def flushed(numbers: Array, smallest_normal: float) -> Array:
    """Subnormals become zeros of the same sign."""
    return np.where(np.abs(numbers) < smallest_normal, numbers * 0, numbers)


COMPARISONS: dict[str, np.ufunc] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
