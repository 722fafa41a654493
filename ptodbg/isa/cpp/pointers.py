"""Pointers, and what is read and written through them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.cpp.references import Reference
from ptodbg.isa.cpp.variables import BY_ROLE, NULL, UNSET
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Addresses, Scalar
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.families import reinterpret
from ptodbg.isa.units import addresses
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Element, i64, u8, u64
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import PointerType, ScalarType, Space, Type


@structure("cpp.offset", "result = pointer + count")
def _offset(asm: Assembler, op: Op) -> None:
    (base, count), (result,) = op.items, op.results
    assert isinstance(result.type, PointerType)
    element, scale, shift = result.type.element, op.attributes["scale"], op.attributes["shift"]

    def run(core: Core) -> None:
        frame, step = core.frame, core.step
        pointer, number, step.operands = frame.values[base.slot], frame.values[count.slot], BY_ROLE
        if type(number) is not int or number >> 63:
            number = i64.wrap(core.steer(number, count.name))
        if type(pointer) is Pointer:
            moved = Pointer(
                pointer.buffer, element, pointer.offset + number * scale + shift, None, pointer.end
            )
        else:
            moved = pointer.plus_bytes(number * scale + shift)
        frame.values[result.slot], frame.born[result.slot] = moved, step.number

    asm.emit(op, run, roles={"pointer": base, "count": count})


def address_in(core: Core, pointer: Pointer | Reference) -> int:
    if isinstance(pointer, Reference):
        return pointer.extent.address + pointer.offset
    is_nowhere = pointer.buffer in (NULL, UNSET) or pointer.buffer.name == addresses.UNALLOCATED
    return pointer.offset if is_nowhere else addresses.address_of(core, pointer)


def pointer_to(core: Core, address: int, type: PointerType) -> Pointer:
    if not address and type.space in (Space.GM, Space.STACK):
        return Pointer(NULL, type.element)
    if type.space is Space.STACK:  # A plain pointer, whose address alone tells where it points.
        local = addresses.numbered_pointer(core, address, Space.STACK, type.element)
        return local or addresses.pointer_at(core, address, Space.GM, type.element)
    return addresses.pointer_at(core, address, type.space, type.element)


@instruction("cpp.pointer_cast", "result = value, as another pointer or as an address")
def _pointer_cast(core: Core, value: Pointer | int, *, result: PointerType | ScalarType) -> Any:
    if isinstance(value, int):
        assert isinstance(result, PointerType)
        return pointer_to(core, value, result)
    if isinstance(result, ScalarType):
        return result.element.wrap(address_in(core, value))
    if isinstance(value, Pointer):
        return Pointer(value.buffer, result.element, value.offset, end=value.end)
    return (value,)


@instruction("cpp.tested_address", "result = the address in pointer, to be compared with null")
def _tested_address(core: Core, pointer: Pointer) -> int:
    if isinstance(pointer, Pointer) and pointer.buffer.may_be_null and not pointer.offset:
        name = pointer.buffer.name
        core.assume(f"{name} is given as 0, and is taken for null.", "For a buffer of zeros, give `zeros`.")
        return 0
    return u64.wrap(address_in(core, pointer))


@instruction("cpp.array", "a new local array, which holds nothing yet but any constants")
def _array(core: Core, size: int, *, data: Any = None, result: PointerType, op: Op) -> Pointer:
    buffer = core.allocate(op.results[0].name, Space.STACK, size)
    pointer = Pointer(buffer, result.element, end=size)
    if data is not None:
        core.write(pointer.window([size], element=u8), Cells(np.frombuffer(data, np.uint8), u8))
    return pointer


def _reached(core: Core, pointer: Pointer, element: Element, offset: int, count: int | None = None) -> Place:
    if pointer.buffer in (NULL, UNSET):
        name = core.step.name(pointer.window(()), False)
        raise Fault("out-of-bounds", f"{name} is {pointer.buffer.name}, and this goes through it")
    start = pointer.plus_bytes(offset)
    if count is None and start.offset % element.size and start.space is not Space.STACK:
        core.require_aligned(f"this {element}", start.offset, element.size)
    return start.window(() if count is None else [count], element=element)


@instruction("cpp.load", "result = pointer[offset]")
def _load(
    core: Core, pointer: Pointer, offset: Addresses[int] = 0, *, size: int, shift: int, result: Type
) -> tuple[Any]:
    distance = i64.wrap(offset) * size + shift
    if isinstance(pointer, Reference):
        return (pointer.plus_bytes(distance).load(core, result, size),)
    if isinstance(result, ScalarType):
        return (core.read(_reached(core, pointer, result.element, distance)),)
    if not isinstance(result, PointerType):
        raise Fault("unsupported", "ptodbg does not model a tensor, tile, queue or register kept in memory")
    address = core.read(_reached(core, pointer, u64, distance))
    return (pointer_to(core, core.steer(address, "this pointer"), result),)


@instruction("cpp.store", "pointer[offset] = value")
def _store(
    core: Core, value: Scalar | Any, pointer: Pointer, offset: Addresses[int] = 0, *, size: int, shift: int
) -> None:
    distance = i64.wrap(offset) * size + shift
    if isinstance(pointer, Reference):
        return pointer.plus_bytes(distance).store(core, value, size)
    if isinstance(value, Pointer):
        value = Cells.of(u64.wrap(address_in(core, value)), u64)
    if not isinstance(value, Cells) or value.shape:
        raise Fault(
            "unsupported", "ptodbg does not model a local object, or a pointer to one, kept in memory"
        )
    return core.write(_reached(core, pointer, value.element, distance), value)


@instruction("cpp.copy", "the bytes at target = those at source")
def _copy(core: Core, target: Pointer, source: Pointer, size: int) -> None:
    ends: tuple[Pointer | Reference, ...] = source, target
    local = next((each for each in ends if isinstance(each, Reference)), None)
    if local is None:
        if size:
            core.write(_reached(core, target, u8, 0, size), core.read(_reached(core, source, u8, 0, size)))
        return
    fields = list(local.extent.overlapping(local.offset, size))
    for field in reversed(fields) if target.offset > source.offset else fields:  # They may overlap.
        at = max(field.offset - local.offset, 0)
        length = min(field.offset + field.size - local.offset, size) - at
        if length == field.size and not field.is_array:
            (value,) = _load(core, source, size=length, shift=at, result=field.variable.type)
            _store(core, value, target, size=length, shift=at)
        elif isinstance(source, Reference):
            _set_bytes(core, target, at, source.plus_bytes(at).bytes(core, length))
        else:
            _set_bytes(core, target, at, core.read(_reached(core, source, u8, at, length)))


def _set_bytes(core: Core, target: Pointer | Reference, offset: int, new: Cells) -> None:
    if isinstance(target, Reference):
        target.plus_bytes(offset).set_bytes(core, new)
    else:
        core.write(_reached(core, target, u8, offset, new.values.size), new)


@instruction("cpp.fill", "each byte at target = value")
def _fill(core: Core, target: Pointer, value: Scalar, size: int) -> None:
    if size:
        _set_bytes(core, target, 0, reinterpret(value, u8).broadcast_to((size,)))
