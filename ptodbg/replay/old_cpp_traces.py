"""Opening a trace of C++ whose positions count the steps of an earlier reader.

Such a trace also has digests of the latest variables, by their names in the source. So the statements are
searched, the likeliest first, for the places of its edits and the position that give those digests again.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ptodbg.numerics.elements import Array
from ptodbg.program.findings import UsageError
from ptodbg.program.ops import FOLDED
from ptodbg.program.types import ScalarType
from ptodbg.replay.breakpoints import Breakpoint
from ptodbg.replay.fingerprints import digest
from ptodbg.replay.stepper import Stepper

_STEPS_PER_OLD_STEP = 0.8
MAX_TRIALS = 300
MAX_STEPS = 3_000_000
"""In all the trials together."""


class SavedEdit(NamedTuple):
    position: int
    core: int
    target: str
    value: Array

    def make(self, stepper: Stepper, position: int) -> None:
        stepper.goto(position)
        with stepper.execution.viewing(stepper.execution.core_numbered(self.core)):
            stepper.set(self.target, self.value)


def migrate(
    stepper: Stepper, edits: Sequence[SavedEdit], position: int, digests: Mapping[str, str]
) -> dict[str, str]:
    """Makes the edits and goes to the position. Returns the digests of the names that still exist."""
    search = _Search(stepper, position, digests)
    earlier = [edit for edit in edits if edit.position <= position]
    places, matches = search.places(earlier)
    here = search.choose(matches, search.estimate(position, earlier, places))
    for edit in edits[len(earlier) :]:
        edit.make(stepper, search.statement_from(here + edit.position - position))
    stepper.goto(here)
    return search.digests


class _Search:
    def __init__(self, stepper: Stepper, position: int, digests: Mapping[str, str]) -> None:
        self._stepper, self._execution, self._position = stepper, stepper.execution, position
        variables = [each for function in self._execution.entry for each in function.variables]
        names = {each.name for each in variables if not (each.is_temporary or FOLDED in each.attributes)}
        self.digests = {name: value for name, value in digests.items() if name in names}
        self._order = list(reversed(self.digests))
        # The first release gave each constant a step at the start.
        self._head_start = sum(each.constant is not None for each in variables) // len(self._execution.entry)
        self._reach = 2 * position + 100
        self._trials = max(min(MAX_TRIALS, MAX_STEPS // self._reach), 1)

    def estimate(self, old: int, edits: Sequence[SavedEdit], places: Sequence[int]) -> int:
        """From the latest edit that has a place."""
        start, its_old = (places[-1], edits[len(places) - 1].position) if places else (1, self._head_start)
        return max(start + round((old - its_old) * _STEPS_PER_OLD_STEP), 0)

    def _stops(self, end: int) -> Iterator[int]:
        """From here, each position at which a user could have stood."""
        execution, device = self._execution, self._execution.device
        while True:
            following = device.next_instruction
            if not (following and execution.position) or following.op.starts_statement or self._is_error():
                yield execution.position
            if execution.finished or execution.position >= end:
                return
            execution.seek(execution.position + 1)

    def _is_error(self) -> bool:
        return self._execution.position in self._execution.device.ledger.error_steps

    def statement_from(self, position: int) -> int:
        self._execution.seek(position)
        return next(self._stops(position + self._reach), position)

    def _replay(self, edits: Sequence[SavedEdit], places: Sequence[int]) -> bool:
        self._stepper.restart()
        try:
            for edit, place in zip(edits, places, strict=False):
                edit.make(self._stepper, place)
        except UsageError:
            return False
        return True

    def _placings(self, edits: Sequence[SavedEdit], places: list[int]) -> Iterator[list[int]]:
        """Each way to place the rest of the edits. The run stands at the last of them."""
        if self._trials <= 0 or not self._replay(edits, places):
            return
        if len(places) == len(edits):
            self._trials -= 1
            yield places
        elif places and edits[len(places)].position == edits[len(places) - 1].position:
            yield from self._placings(edits, [*places, places[-1]])
        else:
            likely = self.estimate(edits[len(places)].position, edits, places)
            for place in sorted(self._stops(self._reach), key=lambda stop: abs(stop - likely)):
                yield from self._placings(edits, [*places, place])

    def places(self, edits: Sequence[SavedEdit]) -> tuple[list[int], list[int]]:
        """Those of the edits, which have then been made, and the positions that match."""
        first = None
        for places in self._placings(edits, []):
            first = places if first is None else first
            if matches := [stop for stop in self._stops(self._reach) if self._matches()]:
                return places, matches
        self._replay(edits, first or [])
        return first or [], []

    def _matches(self) -> bool:
        bindings = self._execution.bindings()
        for name in self._order:
            if name not in bindings or digest(self._execution.contents(name)) != self.digests[name]:
                self._order.insert(
                    0, self._order.pop(self._order.index(name))
                )  # It is likely to differ again.
                return False
        return True

    def choose(self, matches: list[int], likely: int) -> int:
        """Statements that set no variable leave the same digests, so several positions may match."""
        execution, ranks = self._execution, {}
        if not matches:
            return self.statement_from(likely)
        for position in sorted(matches, key=lambda each: abs(each - likely))[:MAX_TRIALS]:
            execution.seek(position)
            following, points = execution.device.next_instruction, self._stepper.points.values()
            is_hit = any(
                isinstance(p, Breakpoint) and following in p.instructions and p.is_hit(execution)
                for p in points
            )
            is_end = execution.finished and self._position >= position
            # The record would have had a number that is set here and not in it.
            unrecorded = sum(
                isinstance(each.variable.type, ScalarType) for each in execution.bindings().values()
            )
            ranks[position] = not (is_hit or self._is_error()), unrecorded, not is_end, abs(position - likely)
        best = min(ranks, key=ranks.__getitem__)
        if sum(rank[:2] == ranks[best][:2] for rank in ranks.values()) > 1:
            execution.device.launch.assume(
                "The trace counts steps as an earlier release did, so it opens at the likeliest of the "
                "statements at which its variables had these values.",
                "Save it again to record this one.",
            )
        return best
