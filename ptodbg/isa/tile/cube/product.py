"""The cube unit's matrix product, on operands that have been read already."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.families import convert, elementwise, matmul, reinterpret
from ptodbg.machine.cells import Cells
from ptodbg.numerics.elements import Element, f8e8m0, f32, i8
from ptodbg.numerics.integers import ceil_div

MX_GROUP = 32
"""How many numbers along K share one scale."""


def mx_groups(k: int) -> int:
    return ceil_div(k, MX_GROUP)


def product(left: Cells, right: Cells, to: Element, addend: Cells | None = None) -> Cells:
    """`left @ right + addend`, for M×K and K×N. A 4-bit operand comes in pairs along K."""
    if left.element.is_packed:
        left = _unpacked(left)
    if right.element.is_packed:
        right = _unpacked(right.transpose()).transpose()
    result = matmul(left, right, to)
    return result if addend is None else elementwise(np.add, result, addend)


def mx_product(
    left: Cells, left_scale: Cells, right: Cells, right_scale: Cells, addend: Cells | None = None
) -> Cells:
    """The same with E8M0 scales, M×G and G×N: one byte for each group along K."""
    scaled_right = _scaled(right.transpose(), right_scale.transpose()).transpose()
    return product(_scaled(left, left_scale), scaled_right, f32, addend)


def _unpacked(pairs: Cells) -> Cells:
    return convert(pairs, f32 if pairs.element.is_float else i8)


def _scaled(rows: Cells, scales: Cells) -> Cells:
    numbers = convert(rows, f32)
    groups = np.arange(numbers.shape[1]) // MX_GROUP
    factors = reinterpret(scales, f8e8m0) if scales.element.size == 1 else scales
    return elementwise(np.multiply, numbers, factors[:, groups])
