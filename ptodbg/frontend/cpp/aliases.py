"""Telling each `TASSIGN` which tiles' `data()` its address may have been computed from."""

from __future__ import annotations

from ptodbg.program.ops import Function, Op, Variable


def mark_aliases(function: Function) -> None:
    ops = list(function.ops())
    origins = {op.results[0]: {op.operands[0].slot} for op in ops if op.name == "pto.tile_buf_addr"}
    if not origins:
        return
    readers: dict[Variable, list[Op]] = {}
    for op in ops:
        for operand in op.operands if op.name.startswith("cpp.") and op.name != "cpp.load" else ():
            readers.setdefault(operand, []).append(op)
    pending = list(origins)
    for variable in pending:
        for result in (result for op in readers.get(variable, ()) for result in op.results):
            if not origins[variable] <= origins.setdefault(result, set()):
                origins[result] |= origins[variable]
                pending.append(result)
    for op in ops:
        if op.name == "pto.tassign" and (slots := origins.get(op.operands[-1])):
            op.attributes["derived_from"] = [*sorted(slots)]
