"""Arithmetic lane by lane."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.families import elementwise
from ptodbg.isa.operands import Mask, Register
from ptodbg.isa.records import instruction
from ptodbg.isa.vector.lanes import zeroing
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe


@instruction("pto.vadd", "result[i] = lhs[i] + rhs[i]", pipe=Pipe.V)
def _vadd(core: Core, lhs: Register, rhs: Register, mask: Mask) -> Cells:
    return zeroing(elementwise(np.add, lhs, rhs), mask)
