"""Opening a trace of C++ whose positions count the steps of an earlier reader.

Such a trace also has digests of the latest variables, by their names in the source. So the statements are
searched, the likeliest first, for the places of its edits and the position that give those digests again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ptodbg.frontend.cpp.first_release import old_steps, was_a_stop
from ptodbg.isa.cpp.variables import is_whole
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import UsageError
from ptodbg.program.ops import FOLDED
from ptodbg.program.types import PointerType
from ptodbg.replay.breakpoints import Breakpoint
from ptodbg.replay.fingerprints import digest, latest_values
from ptodbg.replay.stepper import Stepper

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


class _Stop(NamedTuple):
    position: int
    old: int
    """The earlier reader's count there: exact at the start and at an edit, and estimated from those."""


_START = _Stop(0, 0)


def migrate(
    stepper: Stepper, edits: Sequence[SavedEdit], position: int, digests: Mapping[str, str]
) -> dict[str, str]:
    """Makes the edits and goes to the position. Returns the digests of the names that still exist."""
    search = _Search(stepper, position, digests)
    earlier = [edit for edit in edits if edit.position <= position]
    places, matches = search.places(earlier)
    last = places[-1] if places else _START
    here = last = _Stop(search.choose(matches) if matches else search.nearest(last, position)[0], position)
    for edit in edits[len(earlier) :]:
        last = _Stop(search.nearest(last, edit.position)[0], edit.position)
        edit.make(stepper, last.position)
    stepper.goto(here.position)
    return {name: value for name, value in search.digests.items() if search.is_comparable(name)}


class _Search:
    def __init__(self, stepper: Stepper, position: int, digests: Mapping[str, str]) -> None:
        self._stepper, self._execution, self._position = stepper, stepper.execution, position
        variables = [each for function in self._execution.entry for each in function.variables]
        names = {each.name for each in variables if not (each.is_temporary or FOLDED in each.attributes)}
        self.digests = {name: value for name, value in digests.items() if name in names}
        self._recorded, self._order = set(digests), list(reversed(self.digests))
        parameters = {each for function in self._execution.entry for each in function.parameters}
        own = {each.name for each in variables if not (each.is_temporary or each in parameters)}
        self._moved = {each.name for each in parameters if isinstance(each.type, PointerType)} & own
        self._integers = {each.name for each in variables if is_whole(each.type)}
        self._reach = 2 * position + 100
        self._trials = max(min(MAX_TRIALS, MAX_STEPS // self._reach), 1)

    def _stops(self, start: _Stop, end: int) -> Iterator[_Stop]:
        """Each position at which a user could have stood."""
        execution, device, old = self._execution, self._execution.device, start.old
        execution.seek(start.position)
        while True:
            following = device.next_instruction
            if not (following and execution.position) or was_a_stop(following.op) or self._is_error():
                yield _Stop(execution.position, old)
            if not following or execution.finished or execution.position >= end:
                return
            old += old_steps(following.op, execution.entry[0])
            execution.seek(execution.position + 1)

    def _is_error(self) -> bool:
        return self._execution.position in self._execution.device.ledger.error_steps

    def nearest(self, start: _Stop, old: int) -> list[int]:
        """The positions from one on, by how near they are to an old one."""
        stops = self._stops(start, max(self._reach, start.position + 2 * (old - start.old)))
        return [stop.position for stop in _by_distance(stops, old)]

    def _replay(self, edits: Sequence[SavedEdit], places: Sequence[_Stop]) -> bool:
        self._stepper.restart()
        try:
            for edit, place in zip(edits, places, strict=False):
                edit.make(self._stepper, place.position)
        except UsageError:
            return False
        return True

    def _placings(self, edits: Sequence[SavedEdit], places: list[_Stop]) -> Iterator[list[_Stop]]:
        """Each way to place the rest of the edits. The run stands at the last of them."""
        if self._trials <= 0 or not self._replay(edits, places):
            return
        if len(places) == len(edits):
            self._trials -= 1
            yield places
        elif places and edits[len(places)].position == places[-1].old:
            yield from self._placings(edits, [*places, places[-1]])
        else:
            old = edits[len(places)].position
            for position in self.nearest(places[-1] if places else _START, old):
                yield from self._placings(edits, [*places, _Stop(position, old)])

    def places(self, edits: Sequence[SavedEdit]) -> tuple[list[_Stop], list[_Stop]]:
        """Those of the edits, which have then been made, and the positions that match."""
        first = None
        for places in self._placings(edits, []):
            first = places if first is None else first
            stops = self._stops(places[-1] if places else _START, self._reach)
            if matches := self._matching(stops):
                return places, matches
        self._replay(edits, places := first or [])
        # Some float is computed otherwise now, and the counters still tell where the run stood.
        self._order = [name for name in self._order if name in self._integers]
        return places, self._matching(self._stops(places[-1] if places else _START, self._reach))

    def is_comparable(self, name: str) -> bool:
        """At the end, a pointer that the kernel moved means its whole argument again. Once it did not."""
        return not (self._execution.finished and name in self._moved)

    def _matching(self, stops: Iterator[_Stop]) -> list[_Stop]:
        matches, does_match = [], False
        for stop in stops:
            if all(map(self.is_comparable, self._moved)):  # Else the stop before the end speaks for it.
                does_match = self._matches()
            matches += [stop] if does_match else []
        return matches

    def _matches(self) -> bool:
        bindings = self._execution.bindings()
        for name in self._order:
            if name not in bindings or digest(self._execution.contents(name)) != self.digests[name]:
                self._order.remove(name)
                self._order.insert(0, name)  # It is likely to differ again.
                return False
        return True

    def choose(self, matches: list[_Stop]) -> int:
        """Statements that set no variable leave the same digests, so several positions may match."""
        execution, ranks = self._execution, {}
        for position, _ in [*_by_distance(matches, self._position)[:MAX_TRIALS], matches[-1]]:
            execution.seek(position)
            following, points = execution.device.next_instruction, self._stepper.points.values()
            is_hit = any(
                isinstance(p, Breakpoint) and following in p.instructions and p.is_hit(execution)
                for p in points
            )
            ranks[position] = self._unrecorded(), not (is_hit or self._is_error()), not execution.finished
        best = min(ranks, key=ranks.__getitem__)
        if sum(rank[:2] == ranks[best][:2] for rank in ranks.values()) > 1:
            execution.device.launch.assume(
                "The trace counts steps as an earlier release did, so it opens at the likeliest of the "
                "statements at which its variables had these values.",
                "Save it again to record this one.",
            )
        return best

    def _unrecorded(self) -> int:
        """How many values the record would have had, if it had been made here, and has not."""
        latest = [b.variable for b in latest_values(self._execution) if FOLDED not in b.variable.attributes]
        return len(
            {each.name for each in [*latest, *(a.variable for a in self._execution.outputs())]}
            - self._recorded
        )


def _by_distance(stops: Iterable[_Stop], old: int) -> list[_Stop]:
    """Of two with one count the later comes first, since the earlier took no step."""
    return sorted(stops, key=lambda stop: (abs(stop.old - old), -stop.position))
