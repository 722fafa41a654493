"""The order of accesses within one vector scope.

They come in four classes: vector loads (VLD) and stores (VST), and scalar ones (LD and ST). One waits for an
earlier one only if a fence names both classes, if they use the same register, or if it stores what was
made from a load that waited.
"""

from __future__ import annotations

from itertools import product

from ptodbg.checks.logs import Kind, Record
from ptodbg.checks.texts import dataflow_of, registers_of
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Step
from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Op

_VECTOR, _SCALAR = ("VLD", "VST"), ("LD", "ST")
_PAIRS = {
    **{f"{a}_{b}": [(a, b)] for a, b in product(_VECTOR + _SCALAR, repeat=2)},
    "VV_ALL": list(product(_VECTOR, _VECTOR)),
    "VS_ALL": list(product(_VECTOR, _SCALAR)),
    "SV_ALL": list(product(_SCALAR, _VECTOR)),
}


def class_of(instruction: Instruction, is_write: bool) -> str:
    return (_SCALAR if instruction.pipe is Pipe.S else _VECTOR)[is_write]


class Scope:
    """One run of a vector scope."""

    def __init__(self, tick: int, feeders: dict[Instruction, set[Op]]) -> None:
        """`feeders` keeps the ops behind what each store stores, from one run to the next."""
        self.began, self._feeders = tick, feeders
        self._fences: dict[tuple[str, str], int] = {}
        self._loads: dict[Op, tuple[int, int]] = {}
        """The latest step of each vector load, and the tick up to which vector stores had ended for it."""
        self._last_load: Op | None = None
        self._stores_seen = tick
        self._has_scalars = False

    def fence(self, name: str, tick: int) -> None:
        self._fences.update(dict.fromkeys(_PAIRS.get(name, ()), tick))
        self._stores_seen = self._fenced("VST", "VLD")

    def note(self, step: Step, is_write: bool) -> None:
        if step.instruction.pipe is Pipe.S:
            self._has_scalars = True
        elif not is_write:
            self._last_load = op = step.instruction.op
            self._loads[op] = step.number, self._stores_seen

    def ended(self, step: Step, is_write: bool, kind: Kind, now: int) -> int:
        """A tick up to which all accesses of a kind have ended. `orders` judges those after it."""
        if self._has_scalars:
            return self.began
        if not is_write:
            return self._stores_seen
        if kind == "read":
            is_fed_by_last = self._last_load is None or self._last_load in self._ops_behind(step)
            return now if is_fed_by_last else self._fenced("VLD", "VST")
        return self._stores_ended(step) if self._fences else self.began

    def orders(self, record: Record, step: Step, is_write: bool) -> bool:
        earlier = class_of(record.instruction, record.kind != "read")
        later = class_of(step.instruction, is_write)
        if earlier == "LD" or (earlier in _SCALAR and later in _SCALAR):
            return True
        registers, own = registers_of(record.instruction.op), registers_of(step.instruction.op)
        if record.tick <= self._fenced(earlier, later):
            return True
        # In MLIR a load makes a new value, for which the compiler may choose any register.
        if registers & own and (is_write or step.instruction.op.statement):
            return True
        if earlier == later and not (registers or own):  # Both may store one special register or mask.
            return True
        if later != "VST" or earlier == "ST":
            return False
        feeders = self._loads.keys() & self._ops_behind(step)
        since = [load for load in feeders if self._loads[load][0] >= record.step]
        if earlier == "VLD":  # Loads keep their order among themselves.
            return bool(since)
        return record.tick <= self._stores_ended(step) or any(registers & registers_of(op) for op in since)

    def _fenced(self, earlier: str, later: str) -> int:
        return self._fences.get((earlier, later), self.began)

    def _stores_ended(self, store: Step) -> int:
        seen = (self._loads[load][1] for load in self._loads.keys() & self._ops_behind(store))
        return max(self._fenced("VST", "VST"), max(seen, default=0))

    def _ops_behind(self, store: Step) -> set[Op]:
        instruction = store.instruction
        if instruction not in self._feeders:
            self._feeders[instruction] = dataflow_of(store.frame.routine).ops_behind(instruction.op.operands)
        return self._feeders[instruction]
