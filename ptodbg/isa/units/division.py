"""What every integer division and every remainder does with a zero divisor."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.families import elementwise, poisoned, select
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.threads import name_threads
from ptodbg.numerics.arithmetic import divide
from ptodbg.numerics.elements import Array, i1


def quotient(core: Core, dividend: Cells, divisor: Cells, role: str) -> Cells:
    """Integers round toward zero. Floats give inf or NaN for a zero divisor, as IEEE 754 has it."""
    result = elementwise(divide, dividend, divisor)
    return unless_divided_by_zero(core, result, divisor, role) if result.element.is_integer else result


def unless_divided_by_zero(
    core: Core,
    result: Cells,
    divisor: Cells,
    role: str,
    active: Array | bool = True,
    *,
    gives: int | None = None,
) -> Cells:
    """The result, undefined wherever the operand in that role is zero, which is then reported.

    A library that divides in software `gives` a definite result instead, and draws only a warning.
    """
    zero = (divisor.numbers == 0) & ~divisor.undefined_array & active
    if not zero.any():
        return result
    name = getattr(core.step.instruction.roles.get(role), "name", role)
    where = f" at {np.argwhere(zero)[0].tolist()} ({zero.sum()} of {zero.size} elements)" if zero.ndim else ""
    if zero.ndim == 1 and core.step.instruction.in_threads:
        where = f" in {name_threads(zero)}"
    message = f"the divisor {name} is zero{where}, so the result is "
    fix = "Guard the division, or clamp the divisor away from zero."
    if gives is None:
        core.report("divide-by-zero", f"{message}undefined", fix)
        return poisoned(result, zero)
    instead = Cells.of(result.element.wrap(gives), result.element)
    core.report("divide-by-zero", f"{message}{instead.values}", fix, "warning")
    return select(elementwise(np.logical_not, divisor, to=i1), instead, result)
