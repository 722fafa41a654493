"""Which function a run starts in, on which target, and on which cores."""

from __future__ import annotations

import re
from dataclasses import replace

from ptodbg.isa.define.placement import (
    callees,
    core_kind,
    is_for_one_vector_core,
    is_marked_as_entry,
    kinds_of_core,
    marked_target,
)
from ptodbg.isa.define.records import traits_of
from ptodbg.launch.options import MAX_BLOCKS, LaunchOptions
from ptodbg.machine.core import CoreKind
from ptodbg.machine.targets import A5, TARGETS, Target
from ptodbg.program.findings import Assumption, UsageError, did_you_mean, either
from ptodbg.program.ops import LAUNCHED_BLOCKS, VECTOR_CORES, Function, Program
from ptodbg.program.traits import Trait

_HALF_OF_PAIR = re.compile(r"(.+?)(?:_mix)?_ai[cv]")


def target_of(function: Function, requested: str | None) -> Target:
    return target_named(requested) if requested else marked_target(function) or A5


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise UsageError(f"the target must be {either(TARGETS)}, not {name!r}")
    return TARGETS[name]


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
    called = {callee for function in defined for callee in callees(program, function)}
    for preferred in (
        lambda f: f.is_snippet,
        lambda f: f.attributes.get("hacc.function_kind") != "HOST",
        lambda f: f not in called,
        is_marked_as_entry,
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


def with_launched_blocks(program: Program, kernel: Function, options: LaunchOptions) -> LaunchOptions:
    """Where the user gives no number, and the kernel's own host code does."""
    blocks = kernel.attributes.get(LAUNCHED_BLOCKS)
    if options.blocks or not isinstance(blocks, int) or blocks > MAX_BLOCKS:
        return options
    if blocks > 1:
        what = f"{blocks} blocks run, as many as the file's own <<<…>>> launches."
        program.assumptions.append(Assumption(what, "--blocks N says otherwise."))
    return replace(options, blocks=blocks)


def cores_for(
    program: Program, entry: list[Function], target: Target
) -> list[tuple[CoreKind, int, Function]]:
    """The cores of one block, as kind, sub-block and function. A mixed kernel has one cube and two vector."""
    runs: dict[CoreKind, Function] = {}
    for function in entry:
        runs |= dict.fromkeys(kinds_of_core(program, function), function)
    if runs.keys() >= {"cube", "vector"}:
        vectors = 1 if target is A5 and is_for_one_vector_core(program, entry) else 2
        vectors = runs["vector"].attributes.get(VECTOR_CORES, vectors)
        return [("cube", 0, runs["cube"]), *(("vector", number, runs["vector"]) for number in range(vectors))]
    return [(next(iter(runs), "any"), 0, entry[0])]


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
    return pair if all(any(Trait.CROSSES_CORES in traits_of(op) for op in f.ops()) for f in pair) else None


def _listed(kernels: dict[str, list[Function]]) -> str:
    return ", ".join(kernels)
