"""Which function a run starts in, on which target, and on which cores."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ptodbg.isa.placement import SECTIONS, core_kind
from ptodbg.machine.core import CoreKind
from ptodbg.machine.targets import A2A3, A5, TARGETS, Target
from ptodbg.program.findings import UsageError, did_you_mean, either
from ptodbg.program.ops import Function, Program

_ENTRY_MARKS = ("pto.entry", "pto.kernel", "pto.aicore", "hacc.entry")
_TARGET_MARKS = ("pto.target_arch", "pto.device-spec", "hacc.target")
_HALF_OF_PAIR = re.compile(r"(.+?)(?:_mix)?_ai[cv]")
_PIPE_TRANSFER = re.compile(r"pto\.t(push|pop)")
_CROSSES_CORES = re.compile(r"pto\.(t(push|pop)|sync\.|(set|wait)_intra_)")
_KNOWS_OF_SUBBLOCKS = re.compile(r"subblock_idx|pto\.(sync\.|(set|wait)_intra_)")


def target_of(function: Function, requested: str | None) -> Target:
    if requested:
        if requested not in TARGETS:
            raise UsageError(f"the target must be {either(TARGETS)}, not {requested!r}")
        return TARGETS[requested]
    named = " ".join(str(function.attributes.get(mark, "")) for mark in _TARGET_MARKS)
    return A2A3 if re.search(r"\ba[23]|Ascend910(B|_93)", named, re.IGNORECASE) else A5


def choose_entry(program: Program, requested: str | None) -> list[Function]:
    """One function, or the cube and vector halves of a kernel, which are launched together."""
    defined = [function for function in program.functions if function.blocks]
    kernels = _kernels(defined)
    if requested:
        name = requested.removeprefix("@")
        if found := kernels.get(name) or [function for function in defined if function.name == name][:1]:
            return found
        hint = did_you_mean(name, kernels) or f"It has {_listed(kernels)}."
        raise UsageError(f"{program.source.name} has no function @{name}. {hint}")
    called = {callee for function in defined for callee in _callees(program, function)}
    for preferred in (
        lambda f: f.is_snippet,
        lambda f: f.attributes.get("hacc.function_kind") != "HOST",
        lambda f: f not in called,
        lambda f: any(mark in f.attributes for mark in _ENTRY_MARKS),
        lambda f: not f.is_private,
    ):
        if pair := _talking_pair([function for halves in kernels.values() for function in halves]):
            return pair
        kernels = {name: halves for name, halves in kernels.items() if any(map(preferred, halves))} or kernels
    if not kernels:
        raise UsageError(f"{program.source.name} only declares functions, so there is nothing to run")
    if len(kernels) > 1:
        raise UsageError(
            f"{program.source.name} has several kernels. Choose with --entry: {_listed(kernels)}"
        )
    return next(iter(kernels.values()))


def cores_for(
    program: Program, entry: list[Function], target: Target
) -> list[tuple[CoreKind, int, Function]]:
    """The cores of one block, as kind, sub-block and function. A mixed kernel has one cube and two vector."""
    runs: dict[CoreKind, Function] = {}
    for function in entry:
        runs |= dict.fromkeys(_kinds(program, function, set()), function)
    if runs.keys() >= {"cube", "vector"}:
        vectors = 1 if target is A5 and _is_for_one_vector_core(program, entry) else 2
        return [("cube", 0, runs["cube"]), *(("vector", number, runs["vector"]) for number in range(vectors))]
    return [(next(iter(runs), "any"), 0, entry[0])]


def _is_for_one_vector_core(program: Program, entry: list[Function]) -> bool:
    """On a5, pipes that split nothing reach only the first, so code blind to sub-blocks is for it alone."""
    functions = _reachable(program, entry)
    ops = [op for function in functions for op in function.ops()]
    splits = {op.attributes.get("split") for op in ops if _PIPE_TRANSFER.match(op.name)}
    names = [op.name for op in ops] + [p.name for function in functions for p in function.parameters]
    return splits == {0} and not any(map(_KNOWS_OF_SUBBLOCKS.search, names))


def _reachable(program: Program, entry: list[Function]) -> list[Function]:
    found = list(entry)
    for function in found:
        found += dict.fromkeys(callee for callee in _callees(program, function) if callee not in found)
    return found


def _kernels(functions: list[Function]) -> dict[str, list[Function]]:
    groups: dict[str, dict[CoreKind, Function]] = {}
    for function in functions:
        half = _HALF_OF_PAIR.fullmatch(function.name)
        groups.setdefault(half[1] if half else function.name, {}).setdefault(core_kind(function), function)
    kernels = {}
    for name, group in groups.items():
        if group.keys() == {"cube", "vector"}:
            kernels[name] = [group["cube"], group["vector"]]
        else:
            kernels |= {function.name: [function] for function in group.values()}
    return kernels


def _talking_pair(functions: list[Function]) -> list[Function] | None:
    """A lone cube function and a lone vector function that signal each other are one kernel, by any names."""
    pair = sorted(functions, key=core_kind)
    if [core_kind(function) for function in pair] != ["cube", "vector"]:
        return None
    return pair if all(any(_CROSSES_CORES.match(op.name) for op in f.ops()) for f in pair) else None


def _callees(program: Program, function: Function) -> Iterator[Function]:
    for op in function.ops():
        if op.name == "func.call":
            name = op.attributes.get("callee") or next(
                (item for item in op.items if isinstance(item, str)), ""
            )
            if callee := program.resolve(name, function):
                yield callee


def _kinds(program: Program, function: Function, seen: set[Function]) -> set[CoreKind]:
    if (kind := core_kind(function)) != "any":
        return {kind}
    seen.add(function)
    kinds = {SECTIONS[op.name] for op in function.ops() if op.name in SECTIONS}
    for callee in _callees(program, function):
        if callee not in seen:
            kinds |= _kinds(program, callee, seen)
    return kinds


def _listed(kernels: dict[str, list[Function]]) -> str:
    return ", ".join(kernels)
