"""A mixed Ascend C kernel is compiled for both kinds of core, and its library guards each vector call."""

from __future__ import annotations

from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.types import OpaqueType, PointerType, Space

GUARDS_VECTOR_CALLS = "ptodbg.guards_vector_calls"
"""The attribute of such a kernel's cube half."""


def guard_vector_call(instruction: Instruction) -> None:
    """Has it do nothing to UB. Only the run knows where a tensor is. A queue's own flags still pair up."""
    op = instruction.op
    is_call = "." not in op.name and instruction.pipe in (Pipe.V, Pipe.MTE2, Pipe.MTE3)
    if not is_call or op.results or any(isinstance(each.type, OpaqueType) for each in op.operands):
        return
    run, slots = instruction.run, [each.slot for each in op.operands if isinstance(each.type, PointerType)]

    def unless_in_ub(core: Core) -> None:
        pointers = (core.frame.values[slot] for slot in slots)
        if not any(isinstance(each, Pointer) and each.space is Space.UB for each in pointers):
            run(core)

    instruction.run = unless_in_ub
