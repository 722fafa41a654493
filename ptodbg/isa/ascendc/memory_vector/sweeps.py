"""Which elements of its tensors a call covers: the first so many, or the masked lanes of strided repeats."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ptodbg.isa.ascendc.tensors import first, require_room
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.isa.vector.arithmetic import Operation
from ptodbg.isa.vector.repeats import Walk
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array

Operand = Pointer | Cells
"""Cells are a scalar, or have the shape of the whole sweep."""


@dataclass
class Sweep:
    """The first `count` elements of each tensor, as one row."""

    core: Core
    active: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.active.shape

    @property
    def reach(self) -> int:
        """The elements up to the last active one."""
        return self.active.size

    def place(self, role: str, tensor: Pointer, is_write: bool = False) -> Place:
        count = self.active.size
        return first(self.core, tensor, count // 2 if tensor.element.is_packed else count, is_write)

    def read(self, role: str, operand: Operand) -> Cells:
        return operand if isinstance(operand, Cells) else self.core.read(self.place(role, operand))

    def read_dense(self, tensor: Pointer) -> Cells:
        """Of a tensor that has no strides: an element for each lane, active or not, end to end."""
        first(self.core, tensor, self.reach, is_write=False)
        return self.core.read(tensor.window(self.shape).where(self.active))

    def write(self, dst: Pointer, cells: Cells) -> None:
        self.core.write(self.place("dst", dst, is_write=True), cells)
        self.end()

    def end(self) -> None:
        """On a2a3 the call has set the mask for itself, and now resets it."""
        reset_vector_mask(self.core)

    def turns(self, dst: Pointer, sources: Mapping[str, Operand]) -> Iterable[Sweep]:
        """Its parts that can each be read whole and then written, in order."""
        return [self]

    def map(self, compute: Callable[..., Cells], dst: Pointer, /, **sources: Operand) -> None:
        """Sources are given by role, in the order that `compute` takes them."""
        for turn in self.turns(dst, sources):
            turn.write(dst, compute(*[turn.read(*source) for source in sources.items()]))

    def apply(self, operation: Operation, dst: Pointer, /, **sources: Operand) -> None:
        for turn in self.turns(dst, sources):
            operands = [turn.read(*source) for source in sources.items()]
            result = operation.on(self.core, *operands)
            if operation.hazard:
                result = operation.hazard(self.core, result, operands[-1], [*sources][-1], turn.active)
            turn.write(dst, result)


@dataclass
class Repeats(Sweep):
    """A row of lanes for each repeat."""

    strides: Mapping[str, tuple[int, int]]
    """Between blocks and between repeats, by role."""
    accumulator: str | None = None
    """The source through which a2a3 lets a repeat read an earlier one's result, at a repeat stride of 0."""
    start: int = 0
    """The number of its first repeat."""

    @property
    def reach(self) -> int:
        return int(np.flatnonzero(self.active).max(initial=-1)) + 1

    def _walk(self, role: str, tensor: Pointer) -> Place:
        active = self.active[:, ::2] if tensor.element.is_packed else self.active
        return Walk(tensor, *self.strides[role]).place(active, self.start)

    def place(self, role: str, tensor: Pointer, is_write: bool = False) -> Place:
        require_aligned(self.core, tensor)
        place = self._walk(role, tensor)
        if self.active.any():
            require_room(self.core, tensor, place.high - tensor.offset, is_write)
        return place

    def read(self, role: str, operand: Operand) -> Cells:
        if isinstance(operand, Cells) and operand.values.ndim == 2:
            return operand[self.start : self.start + len(self.active)]
        return super().read(role, operand)

    def write(self, dst: Pointer, cells: Cells) -> None:
        place = self.place("dst", dst, is_write=True)
        if self.strides["dst"][0] == 0 and self.active[:, BLOCK_BYTES // dst.element.size :].any():
            message = (
                f"the block stride of {self.core.step.name_in('dst')} is 0, which gives no defined result"
            )
            self.core.report("target-dependent", message, "A stride of 1 puts the blocks end to end.")
        self.core.write(place, cells.broadcast_to(place.shape))

    def end(self) -> None:
        """The mask stays as the call set it."""

    def turns(self, dst: Pointer, sources: Mapping[str, Operand]) -> Iterable[Sweep]:
        written = self._walk("dst", dst)
        fed = [
            role
            for role, source in sources.items()
            if isinstance(source, Pointer) and _reads_earlier_result(self._walk(role, source), written)
        ]
        if not fed:
            return [self]
        if self.core.target is A2A3:
            self._report_feedback(fed)
        return [replace(self, active=row[None], start=number) for number, row in enumerate(self.active)]

    def _report_feedback(self, roles: list[str]) -> None:
        step = self.core.step
        for role in roles:
            if role != self.accumulator or (self.strides[role][1] and self.strides["dst"][1]):
                message = (
                    f"a repeat reads through {step.name_in(role)} what an earlier one wrote to "
                    f"{step.name_in('dst')}, and a2a3 does not promise that the write is over by then"
                )
                fix = (
                    "Use a call for each repeat. To accumulate, give dst as src1, with a repeat stride of 0."
                )
                self.core.report("overlap", message, fix, "warning")


def _reads_earlier_result(src: Place, dst: Place) -> bool:
    if src.buffer is not dst.buffer or src.shape[0] < 2 or max(src.low, dst.low) >= min(src.high, dst.high):
        return False
    size = max(src.element.size, dst.element.size)

    def with_repeats(place: Place) -> tuple[Array, Array]:
        active = np.ones(place.shape, np.bool_) if place.active is None else place.active
        return place.offsets()[active] // size, np.nonzero(active)[0]

    (read, read_in), (written, written_in) = with_repeats(src), with_repeats(dst)
    # intersect1d finds first occurrences, so the reads go in backwards.
    _, last_read, first_write = np.intersect1d(read[::-1], written, return_indices=True)
    return bool((written_in[first_write] < read_in[::-1][last_read]).any())
