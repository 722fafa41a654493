"""The transcendental functions, with the same bits on every host.

NumPy's f32 routines differ in the last place from one processor to the next. So do its f64 ones, but that is
29 bits below what an f32 keeps. Each function here therefore gives f64, for its caller to round once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.numerics.elements import Array
from ptodbg.program.immutable import immutable
from ptodbg.program.traits import Trait


@immutable
class Transcendental:
    function: Callable[..., Any]

    def __call__(self, *numbers: Array) -> Array:
        result = self.function(*[each.astype(np.float64) for each in numbers])
        return np.where(np.isnan(result), np.nan, result)  # A NaN's sign is the host's too.


exp, exp2, expm1 = map(Transcendental, (np.exp, np.exp2, np.expm1))
log, log2, log10, log1p = map(Transcendental, (np.log, np.log2, np.log10, np.log1p))
sin, cos, tan = map(Transcendental, (np.sin, np.cos, np.tan))
asin, acos, atan, atan2 = map(Transcendental, (np.arcsin, np.arccos, np.arctan, np.arctan2))
sinh, cosh, tanh = map(Transcendental, (np.sinh, np.cosh, np.tanh))
asinh, acosh, atanh = map(Transcendental, (np.arcsinh, np.arccosh, np.arctanh))
cbrt = Transcendental(np.cbrt)
erf = Transcendental(np.vectorize(math.erf, otypes=[float]))
erfc = Transcendental(np.vectorize(math.erfc, otypes=[float]))
_float_power = Transcendental(np.power)


def _is_pole(numbers: Array) -> Array:
    """Of the gamma function."""
    return np.asarray((numbers <= 0) & (numbers == np.floor(numbers)))


@Transcendental
def lgamma(numbers: Array) -> Array:
    poles = _is_pole(numbers)
    return np.where(poles, np.inf, np.vectorize(math.lgamma, otypes=[float])(np.where(poles, 1, numbers)))


@Transcendental
def digamma(numbers: Array) -> Array:
    """Reflected to the right of 1/2, stepped up by 10, and there summed as an asymptotic series."""
    x = np.maximum(numbers, 1 - numbers)
    far, steps = x + 10, sum(1 / (x + step) for step in range(10))
    series = np.polyval([1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12, 0], far**-2)
    result = np.log(far) - 0.5 / far - series - steps
    result = np.where(numbers < 0.5, result - np.pi / np.tan(np.pi * np.fmod(numbers, 1)), result)
    return np.where(_is_pole(numbers) & (numbers != 0), np.nan, result)


def power(base: Array, exponent: Array) -> Array:
    """A negative power of an integer rounds toward zero, so only 1 and -1 survive it."""
    if base.dtype.kind == "f":
        return _float_power(base, exponent)
    negative = exponent < 0
    return np.where(negative & (np.abs(base) != 1), 0, base ** np.where(negative, exponent & 1, exponent))


def rounding_traits(function: Callable[..., Any]) -> list[Trait]:
    """For the record of an instruction that computes this function."""
    return [Trait.HOST_ROUNDED] if isinstance(function, Transcendental) or function is power else []
