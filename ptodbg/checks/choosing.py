"""Which checks a launch needs."""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.checks.overlap import Overlaps
from ptodbg.checks.race import Races, SyncWords
from ptodbg.checks.unbalanced_sync import UnbalancedFlags
from ptodbg.machine.code import Routine
from ptodbg.machine.core import Core
from ptodbg.machine.launch import Launch
from ptodbg.machine.observers import Observer


def checks_for(
    launch: Launch[Core], routines: Sequence[Routine], sync: str, words: SyncWords
) -> list[Observer]:
    is_in_order = sync == "auto" and not any(routine.orders_its_pipes for routine in routines)
    if is_in_order and not any(routine.function.is_snippet for routine in routines):
        launch.assume("It has no flags, so pipes are taken to be in order.", "--sync manual checks them.")
    has_vector_scope = any(each.in_vector_scope for routine in routines for each in routine.code)
    can_race = has_vector_scope or len(launch.cores) > 1 or not is_in_order
    races = [Races(launch, is_in_order, words)] if can_race else []
    return [*races, UnbalancedFlags(), Overlaps()]
