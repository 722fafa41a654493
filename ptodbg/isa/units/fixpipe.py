"""What happens to accumulator elements on their way out of L0C: scaling, ReLU, narrowing and sharing out."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units.compare import minimum
from ptodbg.isa.units.convert import converted
from ptodbg.isa.units.ctrl import FLOATS_OVERFLOW, KEEPS_NAN, ctrl_bit
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import arithmetic
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import Array, Element, f32, hif8, i8, i16, u8, u16
from ptodbg.numerics.integers import ceil_div

ReluMode: TypeAlias = Literal["no_relu", "normal_relu"]
VectorCores: TypeAlias = Literal[
    "single_mode_vec0", "single_mode_vec1", "dual_mode_split_m", "dual_mode_split_n"
]
Saturation: TypeAlias = Literal["sat", "preserve_nan", "nosat"]

# The fields of a 64-bit quantisation word.
_SCALE_BITS = 0xFFFFE000  # An f32 that keeps 10 bits of its mantissa.
_OFFSET_SHIFT, _OFFSET_WIDTH = 37, 9
_COUNT_SHIFT, _COUNT_MASK = 32, 15  # How far i32 is shifted right on its way to i16, less one.
SIGNED_SHIFT = 46


def drain(
    acc: Cells,
    to: Element,
    quant: Cells | None = None,
    *,
    relu: bool = False,
    slope: Cells | None = None,
    clip: Cells | None = None,
    saturation: Saturation | None = None,
) -> Cells:
    """The accumulator as it arrives. Each parameter is a scalar, or a row with an entry for each column.

    quant       float scales, or the hardware's 64-bit words of scale, shift, offset and signedness
    slope       what a leaky ReLU multiplies negative numbers by
    clip        an upper limit, applied after ReLU
    saturation  for narrow floats; by default a scaled number saturates and a plain cast does not
    """
    is_word = quant is not None and quant.element.is_integer
    result = acc
    if quant is not None and is_word and acc.element.is_integer and to in (i16, u16):
        result = elementwise(_shifted_by_word, result, quant)
    elif quant is not None:
        result = elementwise(_scaled_by_word if is_word else _scaled, result, quant, to=f32)
    if slope is not None:
        result = elementwise(arithmetic.leaky_relu, result, slope)
    elif relu:
        result = elementwise(arithmetic.relu, result)
    if quant is not None and is_word and to in (i8, u8):
        result = elementwise(_requantised, result, quant, to=i16)
        return convert(result if clip is None else elementwise(minimum, result, clip), to)
    if clip is not None:
        result = elementwise(minimum, result, clip)
    return _narrowed(result, to, saturation or ("nosat" if quant is None else "preserve_nan"))


def saturation_in_ctrl(core: Core) -> Saturation | None:
    """None until the program sets CTRL."""
    keeps_all = ctrl_bit(core, FLOATS_OVERFLOW)
    if keeps_all is None:
        return None
    return "nosat" if keeps_all else "preserve_nan" if ctrl_bit(core, KEEPS_NAN) else "sat"


def held_scale(scale: Cells) -> Cells:
    """A float scale, with just the bits that a quantisation word has room for."""
    return elementwise(
        lambda x: (x.astype(np.float32).view(np.uint32) & _SCALE_BITS).view(np.float32), scale, to=f32
    )


def shared_out(cells: Cells, mode: VectorCores) -> dict[int, Cells]:
    """What each vector core's UB receives, by sub-block."""
    if mode == "dual_mode_split_m":
        half = ceil_div(cells.shape[-2], 2)
        return {0: cells[..., :half, :], 1: cells[..., half:, :]}
    if mode == "dual_mode_split_n":
        half = ceil_div(cells.shape[-1], 2)
        return {0: cells[..., :half], 1: cells[..., half:]}
    return {int(mode == "single_mode_vec1"): cells}


def _scaled(numbers: Array, scale: Array) -> Array:
    return np.asarray(numbers.astype(np.float32) * scale)


def _scaled_by_word(numbers: Array, words: Array) -> Array:
    bits = np.asarray(words.astype(np.uint64) & _SCALE_BITS).astype(np.uint32)
    return _scaled(numbers, bits.view(np.float32))


def _shifted_by_word(numbers: Array, words: Array) -> Array:
    return np.asarray(numbers >> (words.astype(np.int64) >> _COUNT_SHIFT & _COUNT_MASK) + 1)


def _requantised(numbers: Array, words: Array) -> Array:
    """Rounded to 9 bits, offset, then clamped to the byte that the word asks for."""
    words, half = words.astype(np.int64), 1 << _OFFSET_WIDTH - 1
    offset = ((words >> _OFFSET_SHIFT) + half) % (2 * half) - half
    lowest = np.where(words >> SIGNED_SHIFT & 1, -128, 0)
    whole = np.rint(np.nan_to_num(numbers).clip(-half, half - 1))
    return np.asarray(np.clip(whole + offset, lowest, lowest + 255))


def _narrowed(cells: Cells, to: Element, saturation: Saturation) -> Cells:
    if cells.element is to:
        return cells
    rounding = Rounding.NEAREST_AWAY if to is hif8 else Rounding.NEAREST_EVEN
    saturate = to.is_integer or saturation != "nosat"
    return converted(cells, to, rounding, saturate=saturate, keep_nan=saturation == "preserve_nan")
