"""Arithmetic whose result MLIR calls poison. ptodbg gives the usual bits, and warns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.define.operands import as_cells
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import elements
from ptodbg.program.ops import Op

_POISON = "so the result is poison, and a compiler may make anything of it"


def check_shift(core: Core, op: Op, count: int | Cells) -> None:
    bits = op.items[-1].type.element.bits
    if isinstance(count, Cells):
        is_beyond = bool((((count.values < 0) | (count.values >= bits)) & ~count.undefined_array).any())
    else:
        is_beyond = not 0 <= count < bits
    if is_beyond:
        message = f"{op.name} shifts by a count outside 0 to {bits - 1}, {_POISON}"
        core.report("target-dependent", message, "Clamp the count, or shift a wider type.")


def check_range(core: Core, op: Op, whole: Cells, to: elements.Element) -> None:
    """For floats that are already rounded. One past the highest integer is exact as a float."""
    numbers, (lowest, highest) = whole.numbers.astype(np.float64), to.limits
    beyond = ~((numbers >= float(lowest)) & (numbers < float(highest + 1))) & ~whole.undefined_array
    if beyond.any():
        message = f"{op.name} is given {numbers[beyond].flat[0]}, which {to} cannot hold, {_POISON}"
        core.report("target-dependent", message, "Clamp it first, or convert to a wider type.")


def check_promises(core: Core, op: Op, formula: Callable[..., Any]) -> None:
    """`nsw` and `nuw` promise that it does not overflow, as signed and as unsigned."""
    flags = op.attributes.get("overflow") or op.attributes.get("overflowFlags") or ()
    bits = op.items[-1].type.element.bits
    for flag in ("nsw", "nuw"):
        if flag not in flags or bits == 1:
            continue
        reading = elements.integer(bits, signed=flag == "nsw")
        a, b = (as_cells(core, operand) for operand in op.operands)
        exact = formula(*(np.atleast_1d(each.values).view(reading.dtype).astype(object) for each in (a, b)))
        lowest, highest = reading.limits
        if (((exact < lowest) | (exact > highest)) & ~a.undefined_array & ~b.undefined_array).any():
            message = f"{op.name} overflows {reading} although it is marked {flag}, {_POISON}"
            core.report("target-dependent", message, f"Use a wider type, or remove {flag} if it should wrap.")
