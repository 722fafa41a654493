"""Pointers to local objects, where only the run tells which: the objects themselves are frame slots."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ptodbg.isa.cpp.variables import copy_of, is_whole, unset, wrapped
from ptodbg.isa.define.operands import as_cells
from ptodbg.isa.families import concatenate, overlay, poisoned, reinterpret
from ptodbg.isa.units.addresses import pointer_at
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Element, i1, u8, u64
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Variable
from ptodbg.program.types import PointerType, ScalarType, Type


class Field(NamedTuple):
    offset: int
    size: int
    variable: Variable
    is_array: bool = False
    """The variable points to its elements, which are in memory."""


@dataclass(eq=False)
class Extent:
    """The part of an object that a pointer may reach."""

    name: str
    address: int
    """Made up, for comparing pointers."""
    low: int
    high: int
    fields: list[Field]
    is_member: bool = False
    """It is not all of its object."""

    @cached_property
    def _offsets(self) -> list[int]:
        return [field.offset for field in self.fields]

    def overrun(self, offset: int, size: int) -> Fault | None:
        if self.low <= offset <= self.high - size:
            return None
        bytes = f"{offset - self.low}:{offset - self.low + size}"
        message = f"this reaches bytes {bytes} of {self.name}, which has {self.high - self.low}"
        return Fault("out-of-bounds", message, "Check the index.")

    def overlapping(self, offset: int, size: int) -> Iterator[Field]:
        if fault := self.overrun(offset, size):
            raise fault
        for number in range(max(bisect_right(self._offsets, offset) - 1, 0), len(self.fields)):
            if (field := self.fields[number]).offset >= offset + size:
                return
            if field.offset + field.size > offset:
                yield field


class Reference(NamedTuple):
    extent: Extent
    offset: int

    def plus_bytes(self, count: int) -> Reference:
        return Reference(self.extent, self.offset + count)

    def whole_field(self, size: int) -> Variable | None:
        field = next(self.extent.overlapping(self.offset, size), None)
        return field.variable if field and field == (self.offset, size, field.variable, False) else None

    def load(self, core: Core, type: Type, size: int) -> Any:
        if isinstance(type, ScalarType) and (fault := self.extent.overrun(self.offset, size)):
            # The vendor's operators copy more items of a tiling's array than it has, and use only those.
            core.report(fault.kind, fault.message, fault.fix, "warning" if self.extent.is_member else "error")
            return poisoned(Cells.of(0, type.element))
        if variable := self.whole_field(size):
            if not isinstance(variable.type, ScalarType) and not isinstance(type, ScalarType):
                return core.frame.values[variable.slot]
            if isinstance(type, ScalarType) and isinstance(variable.type, ScalarType):
                return _as_type(as_cells(core, variable), type.element)
        if isinstance(type, PointerType):
            address = core.steer(reinterpret(self.bytes(core, size), u64)[0], "this pointer")
            return pointer_at(core, address, type.space, type.element)
        if not isinstance(type, ScalarType):
            raise Fault(
                "unsupported", f"ptodbg does not model reading bytes of {self.extent.name} as an object"
            )
        return reinterpret(self.bytes(core, size), type.element)[0]

    def store(self, core: Core, value: Any, size: int) -> None:
        variable, is_number = self.whole_field(size), isinstance(value, Cells) and not value.shape
        if variable and isinstance(variable.type, ScalarType) == is_number:
            self.set_field(core, variable, value)
        elif is_number:
            self.set_bytes(core, reinterpret(value.reshape(1), u8))
        else:
            raise Fault(
                "unsupported", f"ptodbg does not model keeping an object in bytes of {self.extent.name}"
            )

    @staticmethod
    def set_field(core: Core, variable: Variable, value: Any) -> None:
        type = variable.type
        core.assign(
            variable, _as_type(value, type.element) if isinstance(type, ScalarType) else copy_of(value)
        )

    def bytes(self, core: Core, size: int) -> Cells:
        parts = [unset(ScalarType(u8)).reshape(1)] * size
        for field in self.extent.overlapping(self.offset, size):
            first, last = max(self.offset, field.offset), min(self.offset + size, field.offset + field.size)
            if field.is_array:
                start = core.frame.values[field.variable.slot].plus_bytes(first - field.offset)
                own = core.read(start.window([last - first], element=u8))
            else:
                own = bytes_of(core, field)[first - field.offset : last - field.offset]
            parts[first - self.offset : last - self.offset] = [own[n : n + 1] for n in range(last - first)]
        return concatenate(parts)

    def set_bytes(self, core: Core, new: Cells) -> None:
        size = new.values.size
        for field in self.extent.overlapping(self.offset, size):
            first, last = max(self.offset, field.offset), min(self.offset + size, field.offset + field.size)
            part, variable = new[first - self.offset : last - self.offset], field.variable
            if field.is_array:
                start = core.frame.values[variable.slot].plus_bytes(first - field.offset)
                core.write(start.window([last - first], element=u8), part)
                continue
            whole = overlay(bytes_of(core, field), slice(first - field.offset, last - field.offset), part)
            core.state["bytes", variable.slot] = core.step.number, whole.undefined
            assert isinstance(variable.type, ScalarType)
            core.assign(variable, reinterpret(whole, variable.type.element)[0])


def _as_type(cells: Cells, element: Element) -> Cells:
    is_truth = i1 in (element, cells.element) and is_whole(ScalarType(cells.element))
    return wrapped(cells, element) if is_truth else reinterpret(cells, element)


def bytes_of(core: Core, field: Field) -> Cells:
    """A number is undefined while any of its bytes is, so the core remembers which of them have been set."""
    variable = field.variable
    if not isinstance(variable.type, ScalarType):
        raise Fault("unsupported", f"ptodbg does not model the bytes of {variable.name}, a {variable.type}")
    number = as_cells(core, variable)
    cells = reinterpret(number.reshape(*number.shape, 1), u8)
    step, undefined = core.state.get(("bytes", variable.slot), (None, None))
    if step == core.frame.born[variable.slot] and cells.undefined is not None:
        return Cells(cells.values, u8, np.asarray(undefined), cells.origin)
    return cells
