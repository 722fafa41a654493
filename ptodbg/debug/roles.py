"""Integer parameters that nobody gave are chosen by their use, so that a sound kernel stays in bounds."""

from __future__ import annotations

import re

from ptodbg.program.ops import Function, Item, Variable, variables_in
from ptodbg.program.types import ScalarType

DIMENSION = 128
"""Kernels move whole tiles, so a tensor whose size is a parameter must hold some."""
_DIVISION = re.compile(r"arith\.\w*(div|rem)")


def plausible_integers(halves: list[Function]) -> dict[int, int]:
    """By position: the dimensions of views, and what only places an access. Any other does well as 1."""
    if not any(isinstance(p.type, ScalarType) for function in halves for p in function.parameters):
        return {}
    dimensions: list[Item] = []
    offsets: list[Item] = []
    counts: list[Item] = []
    for op in (op for function in halves for op in function.ops()):
        if op.name == "pto.make_tensor_view":
            dimensions += op.clause("shape") or []
        elif op.name == "pto.partition_view":
            offsets += op.clause("offsets") or []
            counts += op.clause("sizes") or []
        elif op.name == "pto.alloc_tile":
            counts += op.operands
        elif op.name == "scf.for" or _DIVISION.match(op.name):
            counts += op.operands[1:3]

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
            pending += op.operands if op and op.name.startswith("arith.") else []
    return found
