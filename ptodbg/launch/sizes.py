"""A `?` size that nobody gave follows the inputs that the program combines it with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ptodbg.launch.arguments import Request
from ptodbg.program.ops import Function, Variable
from ptodbg.program.types import Size, TensorType, ViewType


def follow_given_sizes(function: Function, requests: Sequence[Request]) -> None:
    """Sets `likely_sizes` of each request that has no shape of its own."""
    with_open_sizes = [request for request in requests if None in _sizes(request.variable)]
    given = {request.variable: shape for request in with_open_sizes if (shape := request.given_shape())}
    for request in with_open_sizes if given else ():
        if request.variable in given or request.is_endless:
            continue
        for axis, size in enumerate(_sizes(request.variable)):
            alike = _alike(function, request.variable, axis) if size is None else ()
            if model := next((variable for variable in alike if variable in given), None):
                request.likely_sizes[axis] = given[model][axis]


def _sizes(variable: Variable) -> tuple[Size, ...]:
    return variable.type.sizes if isinstance(variable.type, TensorType | ViewType) else ()


def _alike(function: Function, start: Variable, axis: int) -> Iterator[Variable]:
    """Those of its rank, open on the same axis, that ops connect it to. The nearest come first."""
    groups = [op.operands + op.results for op in function.ops()]
    found, rank = [start], len(_sizes(start))
    for variable in found:
        yield variable
        for group in (group for group in groups if variable in group):
            found += [
                v for v in group if len(_sizes(v)) == rank and _sizes(v)[axis] is None and v not in found
            ]
