"""Undefined data, NaNs and Infs flow silently. They become suspects where they leave for global memory."""

from __future__ import annotations

from array import array
from typing import Literal, NamedTuple

import numpy as np

from ptodbg.machine.cells import Index, unravel
from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.numerics.elements import Array, are_all_true
from ptodbg.program.findings import Finding
from ptodbg.program.ops import Op
from ptodbg.program.types import Space

Trouble = Literal["undefined", "NaN", "Inf"]


class Suspect(NamedTuple):
    """The first store of some trouble by one op. Where it came from is found out by going back."""

    trouble: Trouble
    step: Step
    access: Access
    position: Index
    elements: int
    steps: array[int]
    """Of this store, and of each later one."""


class Outputs(Observer):
    def __init__(self, outputs: set[Buffer]) -> None:
        self._outputs = outputs
        self.verdicts: dict[tuple[Op, Trouble], Finding | None] = {}
        """For whoever has gone back, to keep what came of it."""
        self.suspects: dict[tuple[Op, Trouble], Suspect] = {}

    def on_write(self, buffer: Buffer) -> Watch | None:
        return self._examine if buffer in self._outputs and buffer.space is Space.GM else None

    def _examine(self, step: Step, access: Access) -> None:
        cells, element = access.cells, access.cells.element
        if cells.undefined is not None and cells.origin:  # With none, it is a clobber.
            self._suspect("undefined", step, access, cells.undefined)
        if element.is_float and not element.is_packed:
            numbers = cells.numbers
            if not are_all_true(np.isfinite(numbers)):
                self._suspect("NaN", step, access, np.isnan(numbers) & ~cells.undefined_array)
                self._suspect("Inf", step, access, np.isinf(numbers) & ~cells.undefined_array)

    def _suspect(self, trouble: Trouble, step: Step, access: Access, where: Array) -> None:
        place, key = access.place, (step.instruction.op, trouble)
        where = np.broadcast_to(where if place.active is None else where & place.active, place.shape)
        if not where.any():
            return
        if key not in self.suspects:
            position = unravel(where.argmax(), where.shape)
            self.suspects[key] = Suspect(trouble, step, access, position, int(where.sum()), array("q"))
        self.suspects[key].steps.append(step.number)
