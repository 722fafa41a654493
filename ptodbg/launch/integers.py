"""Integer parameters that nobody gave are chosen by their use, so that a sound kernel stays in bounds."""

from __future__ import annotations

from ptodbg.isa.define.records import traits_of
from ptodbg.machine.code import Routine
from ptodbg.program.ops import Item, Variable, variables_in
from ptodbg.program.traits import Trait, Use
from ptodbg.program.types import ScalarType

DIMENSION = 128
"""Kernels move whole tiles, so a tensor whose size is a parameter must hold some."""


def plausible_integers(routines: list[Routine]) -> dict[int, int]:
    """By position: the dimensions of views, and what only places an access. Any other does well as 1.

    Traces rely on these values, so what is looked at here must never change.
    """
    halves = [routine.function for routine in routines]
    if not any(isinstance(p.type, ScalarType) for function in halves for p in function.parameters):
        return {}
    dimensions: list[Item] = []
    offsets: list[Item] = []
    counts: list[Item] = []
    for instruction in (instruction for routine in routines for instruction in routine.code):
        if Trait.DESCRIBES in instruction.traits:
            counts += instruction.used_as(Use.COUNTS)
            if instruction.op.form != "generic":
                dimensions += instruction.used_as(Use.DIMENSIONS)
                offsets += instruction.used_as(Use.ADDRESSES)
        elif instruction.traits & {Trait.COUNTS, Trait.DIVIDES}:
            counts += instruction.op.operands[1:3]

    def positions(items: list[Item]) -> set[int]:
        behind = _behind(items)
        return {n for function in halves for n, p in enumerate(function.parameters) if p in behind}

    only_offsets = positions(offsets) - positions(counts)
    return dict.fromkeys(only_offsets, 0) | dict.fromkeys(positions(dimensions), DIMENSION)


def _behind(items: list[Item]) -> set[Variable]:
    """The variables, and all that they are computed from by arithmetic."""
    found, pending = set(), variables_in(items)
    while pending:
        if (variable := pending.pop()) not in found:
            found.add(variable)
            op = variable.definition
            pending += op.operands if op and Trait.ARITHMETIC in traits_of(op) else []
    return found
