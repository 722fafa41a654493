"""What a function's marks and ops say of where it runs: on which target, and on which kinds of core."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ptodbg.isa.define.records import traits_of
from ptodbg.machine.core import CoreKind
from ptodbg.machine.targets import A2A3, A5, Target
from ptodbg.program.ops import Function, Op, Program
from ptodbg.program.traits import Trait

SECTIONS: dict[str, CoreKind] = {"pto.section.cube": "cube", "pto.section.vector": "vector"}
SIMT_ENTRY = "pto.simt_entry"
"""The attribute of a function that each thread of a block runs."""
_MARKS: dict[str, CoreKind] = {"cube": "cube", "aic": "cube", "vector": "vector", "aiv": "vector"}
_ENTRY_MARKS = ("pto.entry", "pto.kernel", "pto.aicore", "hacc.entry")
_TARGET_MARKS = ("pto.target_arch", "pto.device-spec", "hacc.target")


def is_marked_as_entry(function: Function) -> bool:
    return any(mark in function.attributes for mark in _ENTRY_MARKS)


def marked_target(function: Function) -> Target | None:
    named = " ".join(str(function.attributes[mark]) for mark in _TARGET_MARKS if mark in function.attributes)
    if not named:
        return None
    return A2A3 if re.search(r"\ba[23]|Ascend910(B|_93)", named, re.IGNORECASE) else A5


def core_kind(function: Function) -> CoreKind:
    mark = function.attributes.get("pto.kernel_kind") or function.attributes.get("hivm.func_core_type")
    return _MARKS.get(str(mark).lower(), "any")


def runs_on(kind: CoreKind, core: CoreKind) -> bool:
    return kind == core or "any" in (kind, core)


def kinds_of_core(program: Program, function: Function) -> set[CoreKind]:
    """Those that it, its sections and the functions that it calls are marked for."""
    kinds: set[CoreKind] = set()
    functions = [function]
    for each in functions:
        if (kind := core_kind(each)) != "any":
            kinds.add(kind)
        else:
            kinds |= {SECTIONS[op.name] for op in each.ops() if op.name in SECTIONS}
            functions += dict.fromkeys(callee for callee in callees(program, each) if callee not in functions)
    return kinds


def callee_name(call: Op) -> str:
    return call.attributes.get("callee") or next((item for item in call.items if isinstance(item, str)), "")


def callees(program: Program, function: Function) -> Iterator[Function]:
    for op in function.ops():
        if Trait.CALLS in traits_of(op) and (callee := program.resolve(callee_name(op), function)):
            yield callee


def reachable(program: Program, entry: list[Function]) -> list[Function]:
    found = list(entry)
    for function in found:
        found += dict.fromkeys(callee for callee in callees(program, function) if callee not in found)
    return found


def is_for_one_vector_core(program: Program, entry: list[Function]) -> bool:
    """On a5, pipes that split nothing reach only the first, so code blind to sub-blocks is for it alone."""
    functions = reachable(program, entry)
    if any("subblock_idx" in parameter.name for function in functions for parameter in function.parameters):
        return False
    ops = [op for function in functions for op in function.ops()]
    if any(Trait.KNOWS_SUBBLOCKS in traits_of(op) for op in ops):
        return False
    return {op.attributes.get("split") for op in ops if Trait.CROSSES_CORES in traits_of(op)} == {0}
