"""What every shift does with a count that is out of range."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.families import elementwise
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core


def shifted(core: Core, function: np.ufunc, cells: Cells, counts: Cells) -> Cells:
    bits = cells.element.bits
    wild = ((counts.values < 0) | (counts.values >= bits)) & ~counts.undefined_array
    if wild.any():
        message = (
            f"the shift count {counts.values[wild][0]} is outside 0 to {bits - 1}, where the targets promise "
            "nothing; ptodbg shifts every bit out"
        )
        core.report("target-dependent", message, f"Clamp the count, or take it modulo {bits}.")
    return elementwise(function, cells, counts)
