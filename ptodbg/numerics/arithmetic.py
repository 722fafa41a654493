"""Maths that NumPy lacks or defines otherwise. Each function takes decoded numbers."""

from __future__ import annotations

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


def truncated_remainder(dividend: Array, divisor: Array) -> Array:
    """`a - trunc(a/b)*b` with each operation rounded."""
    return np.asarray(dividend - np.trunc(dividend / divisor) * divisor)


def relu(numbers: Array) -> Array:
    return np.where(numbers <= 0, numbers.dtype.type(0), numbers)


def leaky_relu(numbers: Array, slope: Array) -> Array:
    return np.where(numbers > 0, numbers, numbers * slope)


def reciprocal(numbers: Array) -> Array:
    return divide(np.ones_like(numbers), numbers)


def rsqrt(numbers: Array) -> Array:
    return np.asarray(1 / np.sqrt(numbers))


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
