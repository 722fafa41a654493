"""The function that runs one op: it fetches the operands, calls the record's body, and assigns the results.

It is generated, since gathering operands in a loop and unpacking them for the call takes longer than most
bodies do. Ops that name the same parameters in the same ways share their code. No text of a program is in it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from ptodbg.isa.define.hazards import Hazard, apply_hazards, check_streaming
from ptodbg.isa.define.operands import Computed, Steering
from ptodbg.machine.core import Core
from ptodbg.program.ops import Variable

Run: TypeAlias = Callable[[Core], None]
Check: TypeAlias = Callable[[Core, dict[str, Any]], bool]
"""Of the operands' values. It tells whether it need never be made again."""

_MAKER = """
def make(body, check, streams, hazards, only, results, outputs, {bounds}):
    def run(core):
        nonlocal check
        values = core.frame.values
        core.step.operands = operands = {{{operands}}}
        if check and check(core, operands):
            check = None
        returned = body(core, {keywords})
        if streams:
            check_streaming(core)
        if hazards:
            apply_hazards(core, hazards)
        if only and returned is not None and type(returned) is not tuple:
            core.assign(only, returned)
        elif results:
            # An op in destination-passing style may also name its destinations as results.
            assign_all(core, results, map(operands.get, outputs) if returned is None else returned)
    return run
"""
_FETCHES: dict[type, str] = {
    Variable: "values[{0}.slot]",
    Computed: "{0}.fetch(core)",
    Steering: "n if type(n := values[{0}.slot]) is int else {0}.fetch(core)",
}
"""By the type of what a parameter is bound to. Anything else is a constant."""


def runner(
    body: Callable[..., Any],
    bound: Mapping[str, Any],
    check: Check | None,
    streams: bool,
    hazards: Sequence[Hazard],
    results: Sequence[Variable],
    outputs: Sequence[str],
) -> Run:
    """`bound` is what `Kind.bind` made of each operand."""
    make = _maker(tuple(bound), tuple(map(_FETCHES.get, map(type, bound.values()))))
    only = results[0] if len(results) == 1 else None
    return make(body, check, streams, hazards, only, results, outputs, *bound.values())


@cache
def _maker(names: tuple[str, ...], fetches: tuple[str | None, ...]) -> Callable[..., Run]:
    bounds, operands, keywords = [], [], []
    for name, fetch in zip(names, fetches, strict=True):
        bounds.append(bound := f"bound_{name}")
        operands.append(f"{name!r}: (_{name} := {fetch.format(bound)})" if fetch else f"{name!r}: {bound}")
        keywords.append(f"{name}=_{name}" if fetch else f"{name}={bound}")
    text = _MAKER.format(bounds=", ".join(bounds), operands=", ".join(operands), keywords=", ".join(keywords))
    scope: dict[str, Any] = {
        "check_streaming": check_streaming,
        "apply_hazards": apply_hazards,
        "assign_all": _assign_all,
    }
    exec(compile(text, "<the run of an op>", "exec"), scope)
    return scope["make"]  # type: ignore[no-any-return]


def _assign_all(core: Core, results: Sequence[Variable], returned: Any) -> None:
    for result, value in zip(results, [*returned][: len(results)], strict=True):
        core.assign(result, value)
