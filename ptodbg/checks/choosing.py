"""Which checks a launch needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ptodbg.checks.idle import Idleness
from ptodbg.checks.left_set import ModesLeftSet
from ptodbg.checks.overlap import Overlaps
from ptodbg.checks.spills import Spills
from ptodbg.checks.tensor_bounds import TensorBounds
from ptodbg.checks.unbalanced_sync import UnbalancedFlags
from ptodbg.machine.code import Instruction, Routine
from ptodbg.machine.core import Core
from ptodbg.machine.launch import Launch
from ptodbg.machine.observers import Observer
from ptodbg.machine.targets import Pipe
from ptodbg.machine.tasks import Host, Task
from ptodbg.program.traits import Trait
from ptodbg.program.types import IN_REGISTERS, PointerType, TileType, ViewType

if TYPE_CHECKING:
    from ptodbg.checks.race import Trust
    from ptodbg.checks.race_reports import SyncWords


def device_checks(
    first: Launch[Core],
    routines_of: Callable[[Launch[Core]], Sequence[Routine]],
    sync: str,
    words: SyncWords,
    spills: Spills,
) -> Callable[[Launch[Core]], list[Observer]]:
    """For each launch. Those within a task start afresh, and that between tasks goes on."""
    if not isinstance(first, Host):
        return lambda launch: checks_for(launch, routines_of(launch), sync, words, spills)
    from ptodbg.checks.tasks import TaskRaces, WrittenInputs

    between = TaskRaces(first)

    def of_launch(launch: Launch[Core]) -> list[Observer]:
        if not isinstance(launch, Task):
            return [between]
        return [*checks_for(launch, routines_of(launch), sync, words, spills), between, WrittenInputs(launch)]

    return of_launch


def checks_for(
    launch: Launch[Core], routines: Sequence[Routine], sync: str, words: SyncWords, spills: Spills
) -> list[Observer]:
    code = [instruction for routine in routines for instruction in routine.code]
    trust: Trust = "none"
    has_threads = any(each.in_threads for each in code)
    if sync == "auto" and not any(routine.orders_its_pipes for routine in routines):
        trust = "all"
        is_simple = any(routine.function.is_snippet for routine in routines) or has_threads
        if not is_simple or len(_pipes_with_accesses(code)) > 1:
            subject = "Where a kernel has no flags," if launch.host else "It has no flags, so"
            launch.assume(f"{subject} pipes are taken to be in order.", "--sync manual checks them.")
    elif sync == "auto" and any(Trait.AUTO_SYNCED in instruction.traits for instruction in code):
        trust = "auto-sync"
    can_race = trust != "all" or len(launch.cores) > 1 or any(each.in_vector_scope for each in code)
    races: list[Observer] = []
    if can_race:
        from ptodbg.checks.race import Races  # A kernel that cannot race starts sooner without it.

        races.append(Races(launch, routines, trust, words, spills))
    if has_threads:
        from ptodbg.checks.thread_races import ThreadRaces

        races.append(ThreadRaces())
    bounds = [TensorBounds()] if any(Trait.BOUNDS in each.traits for each in code) else []
    may_idle = code[0].op.statement and not launch.host and not _has_registers(routines)
    idle = [Idleness(launch)] if may_idle else []
    return [*races, *bounds, *idle, UnbalancedFlags(), ModesLeftSet(), Overlaps()]


def _has_registers(routines: Sequence[Routine]) -> bool:
    """Work on them is no event, so no observer would see it."""
    types = (variable.type for routine in routines for variable in routine.function.variables)
    return any(isinstance(type, IN_REGISTERS) for type in types)


def _pipes_with_accesses(code: Sequence[Instruction]) -> set[Pipe]:
    return {Pipe.V if each.in_vector_scope else each.pipe for each in code if _reaches_memory(each)}


def _reaches_memory(instruction: Instruction) -> bool:
    """What only makes or changes a descriptor does not."""
    op, descriptors = instruction.op, (TileType, ViewType, PointerType)
    if not any(isinstance(operand.type, descriptors) for operand in op.operands):
        return False
    only_describes = Trait.REDESCRIBES in instruction.traits or any(
        isinstance(result.type, descriptors) for result in op.results
    )
    return instruction.pipe is not Pipe.S or bool(instruction.roles and not only_describes)
