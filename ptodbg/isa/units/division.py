"""What every integer division and every remainder does with a zero divisor."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.families import poisoned
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Array


def unless_divided_by_zero(
    core: Core, result: Cells, divisor: Cells, role: str, active: Array | bool = True
) -> Cells:
    """The result, undefined wherever the operand in that role is zero, which is then reported."""
    zero = (divisor.numbers == 0) & ~divisor.undefined_array & active
    if not zero.any():
        return result
    name = getattr(core.step.instruction.roles.get(role), "name", role)
    where = f" at {np.argwhere(zero)[0].tolist()} ({zero.sum()} of {zero.size} elements)" if zero.ndim else ""
    message = f"the divisor {name} is zero{where}, so the result is undefined"
    core.report("divide-by-zero", message, "Guard the division, or clamp the divisor away from zero.")
    return poisoned(result, zero)
