"""Logic and shifts on the bits of each element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Array


def on_bits(function: Callable[..., Any], *operands: Cells) -> Cells:
    """The result has the first operand's type, whatever its bits then mean."""
    element = operands[0].element
    if not element.is_float:
        return elementwise(function, *operands)
    bits = [reinterpret(operand, element.unsigned) for operand in operands]
    return reinterpret(elementwise(function, *bits), element)


def shift_out(direction: np.ufunc, numbers: Array, counts: Array) -> Array:
    """A count below 0, or of the width or more, shifts every bit out."""
    return np.asarray(direction(numbers, np.where(counts < 0, 64, counts.clip(0, 64)).astype(numbers.dtype)))


def shifted(core: Core, direction: np.ufunc, cells: Cells, counts: Cells, *, modulo: bool = False) -> Cells:
    """A count that is out of range is reported, unless the code takes it `modulo` the width."""
    bits = cells.element.bits
    if modulo:
        return elementwise(lambda numbers, by: shift_out(direction, numbers, by % bits), cells, counts)
    wild = ((counts.values < 0) | (counts.values >= bits)) & ~counts.undefined_array
    if wild.any():
        message = (
            f"the shift count {counts.values[wild][0]} is outside 0 to {bits - 1}, where the targets promise "
            "nothing; ptodbg shifts every bit out"
        )
        core.report("target-dependent", message, f"Clamp the count, or take it modulo {bits}.")
    return elementwise(lambda numbers, by: shift_out(direction, numbers, by), cells, counts)
