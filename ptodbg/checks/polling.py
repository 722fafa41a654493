"""A flag in global memory, on which a core waits in a loop, is synchronisation that the program makes itself.

The reads are told from the text, since a core that comes late finds the flag raised and never repeats them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ptodbg.checks.cache_lines import goes_through_cache
from ptodbg.checks.clocks import Actor, Clock, Clocks
from ptodbg.checks.logs import Record
from ptodbg.checks.texts import dataflow_of, traits_in
from ptodbg.machine.code import Instruction, Routine
from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.footprint import Footprint
from ptodbg.machine.spinning import LARGEST_POLL_BYTES
from ptodbg.machine.targets import Pipe
from ptodbg.program.dataflow import Dataflow, Loop, uncounted_loops
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Trait


class Polls:
    def __init__(self, clocks: Clocks, routines: Sequence[Routine]) -> None:
        self._clocks = clocks
        self._is_refreshed = {poll: is_it for routine in routines for poll, is_it in _polls_in(routine)}
        """For each instruction that may poll, whether its loop invalidates the data cache."""
        self._released: dict[int, Clock] = {}
        """What had ended before each step that may have raised a flag."""

    def __bool__(self) -> bool:
        return bool(self._is_refreshed)

    def release(self, step: Step, write: Access, actor: Actor) -> None:
        if write.place.high - write.place.low <= LARGEST_POLL_BYTES:
            self._released[step.number] = self._clocks.after(step.core, write.pipe)
            self._clocks.advance(actor)

    def settles(self, record: Record, step: Step, access: Access, footprint: Footprint, actor: Actor) -> bool:
        """Whether one of two cores' accesses is a poll. A poll follows the write that it finds."""
        if access.is_write:
            return record.kind != "write" and self._polls(
                record.instruction, record.footprint, record.kind == "atomic"
            )
        if not self._polls(step.instruction, footprint, access.is_atomic):
            return False
        self._clocks.actors(step.core)[access.pipe].learn(self._released.get(record.step, {}))
        self._clocks.advance(actor)
        step.core.assume(
            f"Line {step.instruction.op.span.line} is taken to poll a flag, and so to follow its writer.",
            "If it reads data, order it after the other core's write.",
        )
        return True

    def is_stale(self, instruction: Instruction) -> bool:
        """Whether it would poll, but that it goes on reading its core's cached copy."""
        return self._is_refreshed.get(instruction) is False and goes_through_cache(instruction)

    def _polls(self, instruction: Instruction, footprint: Footprint, is_atomic: bool) -> bool:
        is_small = footprint.high - footprint.low <= LARGEST_POLL_BYTES
        return (
            instruction in self._is_refreshed and is_small and (is_atomic or not self.is_stale(instruction))
        )


def _polls_in(routine: Routine) -> Iterator[tuple[Instruction, bool]]:
    """In loops that only read, and that get no nearer to their end unless memory changes."""
    for loop in uncounted_loops(routine.function.blocks, traits_in(routine)):
        body = [instruction for instruction in routine.code if instruction.op in loop.ops]
        if not loop.conditions or any(each.outputs and each.pipe not in (Pipe.S, Pipe.MTE2) for each in body):
            continue
        flow = dataflow_of(routine)
        defined = {v for v, ways in flow.definitions.items() if any(way.op in loop.ops for way in ways)}
        advancing = _advancing(flow, loop, defined)
        if advancing.intersection(loop.conditions):
            continue
        carried = defined & flow.behind(loop.conditions)
        # A first read may stand before the loop.
        before = [way for variable in carried for way in flow.definitions[variable] if way.op not in loop.ops]
        first = flow.ops_behind(v for way in before for v in way.sources) | {way.op for way in before}
        is_refreshed = any(Trait.INVALIDATES_CACHE in each.traits for each in body)
        for each in routine.code:
            if (each.op in loop.ops or each.op in first) and advancing.isdisjoint(each.op.operands):
                yield each, is_refreshed


def _advancing(flow: Dataflow, loop: Loop, defined: set[Variable]) -> set[Variable]:
    """The values that each round takes further: counters, and what is made from them."""
    found = set(defined)
    while fresh := {
        variable
        for variable in found
        if any(way.op in loop.ops and found.isdisjoint(way.sources) for way in flow.definitions[variable])
    }:
        found -= fresh
    return found
