"""Between stored elements and the numbers they stand for, under every rounding mode."""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

from ptodbg.numerics.elements import (
    Array,
    Element,
    bf16,
    bf16x2,
    complex32,
    f4e1m2x2,
    f4e2m1x2,
    f8e8m0,
    f16,
    hif8,
)


class Rounding(Enum):
    NEAREST_EVEN = "to nearest, ties to even"
    NEAREST_AWAY = "to nearest, ties away from zero"
    FLOOR = "toward -inf"
    CEIL = "toward +inf"
    TRUNCATE = "toward zero"
    ODD = "to odd"
    HYBRID = "as round_hybrid does"
    """It depends on the source's type, which `encode` does not know: call `round_hybrid` first."""

    __hash__ = object.__hash__  # Enum's own is written in Python.


_TF32_BITS = 11


def decode(stored: Array, element: Element) -> Array:
    """Stored elements as numbers that NumPy computes with well: narrow floats become f32.

    A packed type gives two numbers an element, along the last axis.
    """
    if element.is_native:
        return stored
    if element.table is not None:
        if element.is_packed:
            stored = np.stack([stored & 15, stored >> 4], axis=-1).reshape(*stored.shape[:-1], -1)
        return np.asarray(element.table[stored])
    if element is bf16x2:
        return np.ascontiguousarray(stored).view(bf16.dtype).astype(np.float32)
    if element is complex32:
        halves = np.ascontiguousarray(stored).view(np.float16)
        return halves.astype(np.float32).view(np.complex64).reshape(stored.shape)
    return stored.astype(np.float32)


def encode(
    numbers: npt.ArrayLike,
    element: Element,
    rounding: Rounding = Rounding.NEAREST_EVEN,
    *,
    saturate: bool = False,
) -> Array:
    """Numbers as stored elements. What does not fit wraps or overflows, unless `saturate` clamps it.

    An infinity has no low bits, so it always becomes an integer's limit.
    An array that has the type already is not copied.
    """
    if type(numbers) is not np.ndarray:
        numbers = np.asarray(numbers)
    if element is bf16x2:
        pairs = encode(numbers if numbers.ndim else [numbers] * 2, bf16, rounding, saturate=saturate)
        words = np.ascontiguousarray(pairs).view(element.dtype)
        return words if numbers.ndim else words.reshape(())
    if numbers.dtype == element.dtype and not saturate and element.table is None and element is not complex32:
        return numbers
    if element.is_float:
        stored = _to_float(numbers, element, rounding, saturate)
    elif element.is_integer:
        stored = _to_integer(numbers, element, rounding, saturate)
    elif element is complex32:
        halves = np.ascontiguousarray(numbers, np.complex64).view(np.float32).astype(np.float16)
        stored = halves.view(np.uint32).reshape(numbers.shape)
    else:
        stored = numbers.astype(element.dtype)
    if not element.is_packed:
        return np.asarray(stored)
    low, high = (stored[..., 0::2], stored[..., 1::2]) if stored.ndim else (stored, stored)
    return np.asarray(low & 15 | high << 4)


def round_to_integral(numbers: Array, rounding: Rounding) -> Array:
    """Floats rounded to whole numbers, still as floats."""
    if rounding in _UFUNCS:
        return np.asarray(_UFUNCS[rounding](numbers))
    whole = np.trunc(numbers)
    if rounding is Rounding.NEAREST_AWAY:
        outward = np.abs(numbers - whole) >= 0.5
    else:
        outward = (whole != numbers) & (np.fmod(whole, 2) == 0)
    return np.asarray(whole + np.copysign(outward, numbers))


_UFUNCS: dict[Rounding, np.ufunc] = {
    Rounding.NEAREST_EVEN: np.rint,
    Rounding.FLOOR: np.floor,
    Rounding.CEIL: np.ceil,
    Rounding.TRUNCATE: np.trunc,
}


def _to_integer(numbers: Array, element: Element, rounding: Rounding, saturate: bool) -> Array:
    lowest, highest = element.limits
    if numbers.dtype.kind in "iub":
        if saturate and numbers.dtype.kind != "b":
            source = np.iinfo(numbers.dtype)
            numbers = np.clip(numbers, max(lowest, source.min), min(highest, source.max))
        return numbers.astype(element.dtype)
    whole = round_to_integral(numbers.astype(np.float64), rounding)
    magnitude = np.fmod(np.abs(np.where(np.isfinite(whole), whole, 0)), 2.0**64).astype(np.uint64)
    wrapped = np.where(whole < 0, np.negative(magnitude), magnitude).astype(element.dtype)
    clamps = saturate or np.isinf(whole)
    if not np.any(clamps):
        return wrapped
    low, high = (np.array(limit).astype(element.dtype) for limit in (lowest, highest))
    return np.where(clamps & (whole <= lowest), low, np.where(clamps & (whole >= highest), high, wrapped))


def _to_float(numbers: Array, element: Element, rounding: Rounding, saturate: bool) -> Array:
    if not saturate and _cast_rounds(numbers.dtype, element, rounding):
        return numbers.astype(element.dtype)
    if element is bf16 and numbers.dtype == np.float32 and rounding is Rounding.NEAREST_AWAY and not saturate:
        # Compilers ask for this on every result. With its last bit set, a tie lies just past the middle.
        nudged = (numbers.view(np.uint32) | 1).view(np.float32)
        return np.where(np.isinf(numbers), numbers, nudged).astype(element.dtype)

    wide = _to_float64(numbers)
    quantum = np.ldexp(1.0, _quantum_exponent(np.frexp(wide)[1] - 1, element))
    rounded = round_to_integral(wide / quantum, rounding) * quantum
    lowest, highest = element.limits
    if element is f8e8m0:  # It has no zero.
        rounded = np.where(rounded == 0, lowest, rounded)
    clamped = np.copysign(np.minimum(np.abs(rounded), highest), rounded)
    if not (saturate or element.is_packed):
        overflows = (np.abs(rounded) > highest) & (np.isinf(wide) | _rounds_outward(wide, rounding))
        clamped = np.where(overflows, np.copysign(np.inf, rounded), clamped)
    return clamped.astype(element.dtype) if element.table is None else _codes(clamped, element)


@cache
def _cast_rounds(source: np.dtype[Any], element: Element, rounding: Rounding) -> bool:
    """Whether NumPy's own cast rounds like that, or has nothing to round."""
    exact = element.size >= 4 and source.itemsize < 8 and np.can_cast(source, element.dtype)
    # ml_dtypes narrows through f32, so only from there does its cast round once.
    is_direct = source == np.float32 or element.size >= 4 or (element is f16 and source == np.float64)
    is_alike = exact or (rounding is Rounding.NEAREST_EVEN and is_direct)
    return is_alike and element.table is None and element is not f8e8m0


def _to_float64(numbers: Array) -> Array:
    """Exact, except that the bits of an integer past the 53rd fold into one, so that it rounds only once."""
    if numbers.dtype.kind not in "iu" or numbers.itemsize < 8:
        return numbers.astype(np.float64)
    magnitude = np.abs(numbers).astype(np.uint64)
    folded = (magnitude >> 11 | (magnitude & 0x7FF != 0)) << 11
    return np.asarray(np.where(magnitude >> 53 != 0, folded, magnitude) * np.where(numbers < 0, -1.0, 1.0))


def _quantum_exponent(exponent: Array, element: Element) -> Array:
    """log2 of the gap between neighbouring numbers in each binade."""
    if element is hif8:
        mantissa_bits = 3 - np.digitize(np.abs(exponent), (4, 8, 16))
        return np.asarray(np.maximum(exponent, -22) - mantissa_bits)
    lowest_exponent, mantissa = _format(element)
    return np.asarray(np.maximum(exponent, lowest_exponent) - mantissa)


@cache
def _format(element: Element) -> tuple[int, int]:
    """The lowest normal exponent, and the bits of mantissa."""
    if element.is_packed:
        return {f4e2m1x2: (0, 1), f4e1m2x2: (0, 2)}[element]
    info = ml_dtypes.finfo(element.dtype)
    return int(info.minexp), int(info.nmant)


def _rounds_outward(numbers: Array, rounding: Rounding) -> Array | bool:
    if rounding in (Rounding.FLOOR, Rounding.CEIL):
        return np.asarray((numbers > 0) == (rounding is Rounding.CEIL))
    return rounding in (Rounding.NEAREST_EVEN, Rounding.NEAREST_AWAY)


def _codes(numbers: Array, element: Element) -> Array:
    """The codes of numbers that a table type holds exactly. Its second half mirrors the first."""
    assert element.table is not None
    sign_bit = len(element.table) // 2
    order = np.argsort(element.table[:sign_bit])
    codes = order[np.searchsorted(element.table[order], np.abs(numbers)).clip(max=sign_bit - 1)]
    # hifloat8 spends the code of -0 on NaN; the 4-bit types have no NaN, and give 0.
    negative, nan = (numbers < 0, sign_bit) if element is hif8 else (np.signbit(numbers), 0)
    return np.where(np.isnan(numbers), nan, codes | negative * sign_bit).astype(np.uint8)


def round_hybrid(numbers: Array, source: Element) -> Array:
    """To hifloat8's steps, as f32: ties away where it has 3 bits of mantissa, and elsewhere "stochastically".

    That draws no random number. The threshold for rounding up is the last bits of the f16 or f32 itself.
    """
    magnitude = np.abs(np.where(np.isfinite(numbers), numbers, 0)).astype(np.float64)
    fraction, exponent = np.frexp(magnitude)
    quantum = np.ldexp(1.0, _quantum_exponent(exponent - 1, hif8))
    rest, steps = np.modf(magnitude / quantum)
    if source is f16:
        threshold = np.ldexp(fraction, 11) % 2 / 2 + 1 / 4
    else:
        threshold = np.ldexp(fraction, 24) % 2**14 / 2**14
    steps += (rest >= np.where(np.abs(exponent - 1) < 4, 0.5, threshold)) & (magnitude >= 2.0**-23)
    return np.where(np.isfinite(numbers), np.copysign(steps * quantum, numbers), numbers).astype(np.float32)


def to_tf32(numbers: Array, rounding: Rounding, is_hf32: bool = False) -> Array:
    """Still as f32, with 11 significant bits, or 12 for HF32."""
    bits = _TF32_BITS + 1 if is_hf32 else _TF32_BITS
    fraction, exponent = np.frexp(numbers)
    rounded = np.ldexp(round_to_integral(np.ldexp(fraction, bits), rounding), exponent - bits)
    return np.where(np.isfinite(numbers), rounded, numbers)
