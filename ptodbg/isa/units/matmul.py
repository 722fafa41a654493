"""The cube unit's matrix product, on operands that have been read already."""

from __future__ import annotations

from functools import partial

import numpy as np

from ptodbg.isa.families import convert, elementwise, matmul, reinterpret
from ptodbg.isa.units.ctrl import HIF8_BIT, TF32_AWAY_BIT, TF32_BIT, ctrl_bit
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.conversion import Rounding, to_tf32
from ptodbg.numerics.elements import Element, f8e4m3, f8e8m0, f32, hif8, i8
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Space

SCALES_OF = {Space.L0A: Space.L0A_SCALE, Space.L0B: Space.L0B_SCALE}
SCALE_RATIO = 16
"""The MX scales of the data at an address in L0A or L0B lie at that address divided by this."""
MX_GROUP = 32
"""How many numbers along K share one scale."""
LONGEST_SIDE = 4095
"""M, K and N each have 12 bits."""


def mx_groups(k: int) -> int:
    return ceil_div(k, MX_GROUP)


def product(
    left: Cells,
    right: Cells,
    to: Element,
    addend: Cells | None = None,
    *,
    scales: tuple[Cells, Cells] | None = None,
    tf32: Rounding | None = None,
    is_hf32: bool = False,
    saturate: bool = False,
) -> Cells:
    """`left @ right + addend`, for M×K and K×N. A 4-bit operand comes in pairs along K.

    addend    the accumulator, or a bias with an entry for each column
    scales    for MX, M×G and G×N bytes of E8M0: one for each group along K
    tf32      how f32 operands are first rounded to 11 bits
    is_hf32   to 12 bits instead, as on a2a3
    saturate  ±inf counts as the largest number and NaN as 0, in the operands and in the result
    """
    if left.element.is_packed:
        left = _unpacked(left)
    if right.element.is_packed:
        right = _unpacked(right.transpose()).transpose()
    if tf32 and left.element is f32:
        left, right = (
            elementwise(partial(to_tf32, rounding=tf32, is_hf32=is_hf32), each) for each in (left, right)
        )
    if saturate:
        left, right = _finite(left), _finite(right)
    if scales:
        left, right = _scaled(left, scales[0]), _scaled(right.transpose(), scales[1].transpose()).transpose()
    result = matmul(left, right, to)
    if addend is not None:
        result = elementwise(np.add, _finite(result) if saturate else result, addend)
    return _finite(result) if saturate else result


def tf32_in_ctrl(core: Core) -> Rounding | None:
    if not ctrl_bit(core, TF32_BIT):
        return None
    return Rounding.NEAREST_AWAY if ctrl_bit(core, TF32_AWAY_BIT) else Rounding.NEAREST_EVEN


def byte_float_in_ctrl(core: Core) -> Element:
    """E4M3 and hifloat8 share one instruction, and CTRL tells them apart."""
    return hif8 if ctrl_bit(core, HIF8_BIT) else f8e4m3


def _unpacked(pairs: Cells) -> Cells:
    return convert(pairs, f32 if pairs.element.is_float else i8)


def _finite(cells: Cells) -> Cells:
    lowest, highest = cells.element.limits
    return elementwise(lambda numbers: np.nan_to_num(numbers, neginf=lowest, posinf=highest), cells)


def _scaled(rows: Cells, scales: Cells) -> Cells:
    groups = np.arange(rows.shape[1]) // MX_GROUP
    factors = reinterpret(scales, f8e8m0) if scales.element.size == 1 else scales
    return elementwise(np.multiply, rows, factors[:, groups], to=f32)
