"""Undefined data, NaNs and Infs flow silently. They become suspects where they leave for global memory."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from ptodbg.machine.cells import Index, unravel
from ptodbg.machine.events import Access, Step
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.numerics.elements import Array
from ptodbg.program.ops import Op

Trouble = Literal["undefined", "NaN", "Inf"]


class Suspect(NamedTuple):
    """The first store of some trouble by one op. Where it came from is found out by going back."""

    trouble: Trouble
    step: Step
    access: Access
    position: Index
    elements: int
    times: int = 1


class Outputs(Observer):
    def __init__(self, outputs: set[Buffer]) -> None:
        self._outputs = outputs
        self.suspects: dict[tuple[Op, Trouble], Suspect] = {}

    def save(self) -> Any:
        return dict(self.suspects)

    def restore(self, saved: Any) -> None:
        self.suspects = dict(saved)

    def on_write(self, buffer: Buffer) -> Watch | None:
        return self._examine if buffer in self._outputs else None

    def _examine(self, step: Step, access: Access) -> None:
        cells, element = access.cells, access.cells.element
        if cells.undefined is not None and cells.origin:  # With none, it is a clobber.
            self._suspect("undefined", step, access, cells.undefined)
        if element.is_float and not element.is_packed:
            numbers = cells.numbers
            if np.count_nonzero(np.isfinite(numbers)) < numbers.size:
                self._suspect("NaN", step, access, np.isnan(numbers) & ~cells.undefined_array)
                self._suspect("Inf", step, access, np.isinf(numbers) & ~cells.undefined_array)

    def _suspect(self, trouble: Trouble, step: Step, access: Access, where: Array) -> None:
        place, key = access.place, (step.instruction.op, trouble)
        where = np.broadcast_to(where if place.active is None else where & place.active, place.shape)
        if not where.any():
            return
        earlier = self.suspects.get(key)
        first = Suspect(trouble, step, access, unravel(where.argmax(), where.shape), int(where.sum()))
        self.suspects[key] = earlier._replace(times=earlier.times + 1) if earlier else first
