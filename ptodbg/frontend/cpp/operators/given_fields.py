"""Naming a field that the user left out, where the kernel reads it or a copy of it."""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.memory import Memory
from ptodbg.frontend.cpp.operators.usage import Usage
from ptodbg.frontend.cpp.scalars import Scalars
from ptodbg.frontend.cpp.values import Address, Constant, Held, Place, Slot, Value
from ptodbg.program.ops import Block, Op, Variable
from ptodbg.program.structs import STRUCT
from ptodbg.program.types import ScalarType, Type

_CHECK = "cpp.require_given"
_Origin = tuple[Variable, int]
"""A pointer, and a number of bytes to add."""


class FieldMemory(Memory):
    """It checks each use of a number from memory. `settle` then keeps the checks that are of a field."""

    def __init__(self, out: Emitter, scalars: Scalars) -> None:
        super().__init__(out, scalars)
        self._copied_from: dict[Slot, _Origin] = {}
        self._checks: list[tuple[Block, Op, _Origin]] = []

    def read(self, slot: Slot, is_use: bool = False) -> Value:
        if is_use and slot in self._copied_from:
            self._check(slot.variable, self._copied_from[slot])
        return super().read(slot, is_use)

    def write(self, slot: Slot, value: Value, is_first: bool = False) -> None:
        self._copied_from.pop(slot, None)
        super().write(slot, value, is_first)

    def load(self, pointer: Value, type: Type, size: int, is_use: bool = False) -> Value:
        value = super().load(pointer, type, size, is_use)
        if is_use and not isinstance(pointer, Place) and isinstance(value, Held):
            self._check(value.variable, self._origin(pointer, 0))
        return value

    def copy(self, target: Value, source: Value, size: Value) -> None:
        super().copy(target, source, size)
        if isinstance(target, Place) and isinstance(size, Constant):
            for slot in target.object.overlapping(target.offset, size.value):
                if origin := self._origin(source, slot.offset - target.offset):
                    self._copied_from[slot] = origin

    def _origin(self, pointer: Value, shift: int) -> _Origin | None:
        if isinstance(pointer, Place):
            slots = pointer.object.overlapping(pointer.offset + shift, 1)
            return self._copied_from.get(slots[0]) if slots else None
        if isinstance(pointer, Address) and not pointer.subscript:
            return pointer.base, pointer.shift + shift
        return (pointer.variable, shift) if isinstance(pointer, Held) else None

    def _check(self, variable: Variable, origin: _Origin | None) -> None:
        if origin and isinstance(variable.type, ScalarType):
            self._checks.append((self._out.blocks[-1], self._out.emit(_CHECK, [variable]), origin))

    def settle(self, parameters: Sequence[Variable], usages: Sequence[Usage]) -> None:
        structs = [pair for pair in zip(parameters, usages, strict=True) if STRUCT in pair[0].attributes]
        for block, op, (pointer, shift) in self._checks:
            for parameter, usage in structs:
                start = usage.offsets.get(pointer)
                if start is not None and (path := parameter.attributes[STRUCT].path_at(start + shift)):
                    op.attributes["field"] = parameter.name + path
            if not op.attributes:
                block.ops.remove(op)
