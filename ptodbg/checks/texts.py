"""What the checks need to know of a routine's text."""

from __future__ import annotations

from functools import lru_cache

from ptodbg.machine.code import Routine
from ptodbg.program.dataflow import Dataflow, TraitsOf
from ptodbg.program.ops import Op, Variable
from ptodbg.program.types import RegisterType, VectorType


def traits_in(routine: Routine) -> TraitsOf:
    traits = {instruction.op: instruction.traits for instruction in routine.code}
    return lambda op: traits.get(op, frozenset())


@lru_cache(maxsize=4)
def dataflow_of(routine: Routine) -> Dataflow:
    return Dataflow(routine.function, traits_in(routine))


@lru_cache(maxsize=1024)
def registers_of(op: Op) -> frozenset[Variable]:
    return frozenset(
        each for each in op.operands + op.results if isinstance(each.type, RegisterType | VectorType)
    )
