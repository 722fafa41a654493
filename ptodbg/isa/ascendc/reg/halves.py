"""`reg[0]` and `reg[1]` of a RegTraitNumTwo register, whose lanes are kept whole and in order.

A lane is undefined while either of its halves is. So that a register can be filled one half after the other,
the core remembers which halves were undefined when each variable last had one set.
"""

from __future__ import annotations

from ptodbg.isa.define.operands import Register, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import overlay, reinterpret
from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Element
from ptodbg.program.ops import Op
from ptodbg.program.types import RegisterType, ScalarType


def _halves(core: Core, whole: Cells, element: Element) -> Cells:
    halves = reinterpret(whole.reshape(whole.values.size), element)
    if isinstance(whole.origin, Made):
        step, undefined = core.state.get(("halves", whole.origin.slot), (None, None))
        if step == whole.origin.step:
            halves.undefined = undefined
    return halves


@instruction("cpp.half", "result[i] = the low (0) or high (1) half of whole[i]")
def _half(core: Core, whole: Register | Scalar, number: int, *, result: RegisterType | ScalarType) -> Cells:
    return _halves(core, whole, result.element)[number::2].reshape(*whole.shape)


@instruction("cpp.set_half", "result = whole, with value[i] as the low (0) or high (1) half of lane i")
def _set_half(
    core: Core, whole: Register | Scalar, number: int, value: Register | Scalar, *, op: Op
) -> Cells:
    halves = overlay(_halves(core, whole, value.element), slice(number, None, 2), value)
    core.state["halves", op.results[0].slot] = core.step.number, halves.undefined
    return reinterpret(halves, whole.element).reshape(*whole.shape)
