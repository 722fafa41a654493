"""Whether the lanes of a load that raced go on to matter, followed forwards to the end of their scope."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ptodbg.checks.spills import Spill
from ptodbg.explain.writers import Past
from ptodbg.machine.cells import Cells, Index, Made
from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.memory import Place
from ptodbg.program.findings import Finding
from ptodbg.program.traits import Use
from ptodbg.replay.execution import Execution


def races_in_used_lanes(execution: Execution) -> Iterator[Finding]:
    """One for each op. A scope that has not ended yet may still add to them."""
    past = Past(execution)
    for spills in execution.spills.by_op.values():
        for spill in spills:
            if spill.finding.step > execution.position:
                break
            if spill.is_used is None:
                now = execution.position
                with execution.excursion():
                    spill.is_used = _Lanes(spill, past).are_used(now)
            if spill.is_used:
                yield spill.finding
                break


class _Lanes:
    def __init__(self, spill: Spill, past: Past) -> None:
        self._spill, self._past = spill, past
        self._tainted: dict[Made, set[Index]] = {}

    def are_used(self, now: int) -> bool | None:
        """None if the run has not gone far enough to tell."""
        may_be_hidden = False
        for number in range(self._first_load(), now + 1):
            step = self._past.step(number)
            if step.core is not self._spill.core:
                continue
            if not step.instruction.in_vector_scope or step.instruction.extent > 1:
                return False
            is_touched = self._is_raced_load(step) or any(
                map(self._is_tainted, (step.operands or {}).values())
            )
            if (is_touched or may_be_hidden) and self._carry(step):
                return True
            # An unaligned access keeps part of its data in a handle, for the next one.
            may_be_hidden |= is_touched and len(step.results or ()) < len(step.instruction.op.results)
        return None

    def _first_load(self) -> int:
        spill = self._spill
        first = number = spill.step
        has_found = False
        while spill.may_be_several:
            step = self._past.step(number)
            if step.core is spill.core:
                if self._is_raced_load(step):
                    first, has_found = number, True
                elif step.instruction.extent > 1 or (has_found and step.instruction is spill.load):
                    break
            number -= 1
        return first

    def _is_raced_load(self, step: Step) -> bool:
        spill = self._spill
        low, high = spill.shared
        return (
            step.instruction is spill.load
            and step.number <= spill.step
            and any(access.place.low < high and low < access.place.high for access in step.accesses)
        )

    def _carry(self, step: Step) -> bool:
        """Marks the lanes of its results that depend on the raced bytes. Tells whether it stores any such."""
        for slot, cells in (step.results or {}).items():
            if lanes := {at for at in np.ndindex(cells.shape) if self._depends(step, cells, at)}:
                self._tainted[Made(step.number, slot)] = lanes
        return any(self._stores_any(step, access) for access in step.accesses if access.is_write)

    def _stores_any(self, step: Step, write: Access) -> bool:
        operands, place = step.operands or {}, write.place
        if any(self._is_tainted(operands.get(role)) for role in step.instruction.uses.get(Use.GOVERNS, ())):
            return True
        cells = write.cells.broadcast_to(place.shape)
        lanes = (at for at in np.ndindex(place.shape) if place.active is None or place.active[at])
        return any(self._depends(step, cells, at) for at in lanes)

    def _is_tainted(self, value: object) -> bool:
        return isinstance(value, Cells) and value.origin in self._tainted

    def _depends(self, step: Step, cells: Cells, at: Index) -> bool:
        origin, spill = cells.origin, self._spill
        if isinstance(origin, Made):
            return at in self._tainted.get(origin, ())
        if isinstance(origin, Place):
            offset, (low, high) = self._past.offsets(origin)[at], spill.shared
            is_raced = origin.buffer is spill.buffer and low - origin.element.size < offset < high
            return (
                bool(is_raced) and (origin.active is None or origin.active[at]) and self._is_raced_load(step)
            )
        return origin is not None and any(self._depends(step, *source) for source in origin(at))
