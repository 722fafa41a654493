"""What depends on a program's inputs, as far as its text tells."""

from __future__ import annotations

from functools import lru_cache

from ptodbg.isa.define.records import traits_of
from ptodbg.launch.arguments import Argument
from ptodbg.machine.code import Routine
from ptodbg.program.findings import Finding
from ptodbg.program.ops import Function, Variable, walk
from ptodbg.program.traits import Trait, Use
from ptodbg.program.types import ScalarType

_ABOUT_INTEGERS = (
    "out-of-bounds",
    "constraint",
    "divide-by-zero",
    "misaligned",
    "capacity",
    "deadlock",
    "race",
)


def generated_inputs_behind(finding: Finding, entry: list[Routine], arguments: list[Argument]) -> list[str]:
    """The generated integers that flow into the op's offsets, sizes or indices, judged from the text."""
    for routine in entry if finding.kind in _ABOUT_INTEGERS else ():
        function, site = routine.function, next((i for i in routine.code if i.op.span == finding._span), None)
        if site is None:
            continue
        sources = _sources(function)
        indices = site.used_as(Use.ADDRESSES)
        pending = [(v, finding.kind == "divide-by-zero" or v in indices) for v in site.op.operands]
        seen: set[tuple[Variable, bool]] = set()
        while pending:
            variable, data_matters = pending.pop()
            data_matters |= isinstance(variable.type, ScalarType)
            if (variable, data_matters) not in seen:
                seen.add((variable, data_matters))
                descriptor, data = sources.get(variable, ([], []))
                pending += [(source, data_matters) for source in descriptor + data * data_matters]
        return [
            parameter.name
            for argument in arguments
            for parameter in function.parameters[argument.position : argument.position + 1]
            if argument.origin == "generated" and (parameter, True) in seen and _holds_integers(parameter)
        ]
    return []


@lru_cache(maxsize=16)
def data_dependent(function: Function) -> frozenset[Variable]:
    """The scalar parameters, the scalars read from memory, and every value or descriptor made from them."""
    sources = {variable: defining for variable, (defining, _) in _sources(function).items()}
    found = {
        variable
        for variable, defining in sources.items()
        if isinstance(variable.type, ScalarType)
        if variable in function.parameters or any(not isinstance(v.type, ScalarType) for v in defining)
    }
    while more := {v for v, defining in sources.items() if v not in found and not found.isdisjoint(defining)}:
        found |= more
    return frozenset(found)


def _holds_integers(variable: Variable) -> bool:
    element = getattr(variable.type, "element", None)
    return element is not None and not element.is_float


def _sources(function: Function) -> dict[Variable, tuple[list[Variable], list[Variable]]]:
    """For each variable, what defines it, and what is written into it."""
    sources: dict[Variable, tuple[list[Variable], list[Variable]]] = {v: ([], []) for v in function.variables}
    for op in function.ops():
        blocks = [block for region in op.regions for block in region]
        yielded = [v for inner in walk(blocks) if Trait.YIELDS in traits_of(inner) for v in inner.operands]
        for variable in op.results + [argument for block in blocks for argument in block.arguments]:
            sources[variable][0].extend(op.operands + yielded)
        if Trait.REDESCRIBES in traits_of(op) and op.operands:
            sources[op.operands[0]][0].extend(op.operands[1:])
        for destination in op.clause("outs") or []:
            if isinstance(destination, Variable):
                sources[destination][1].extend(op.operands)
    return sources
