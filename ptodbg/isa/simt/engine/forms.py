"""The ops whose scalar records cannot take arrays, as threads run them: those on pointers and memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ptodbg.isa.cpp.pointers import address_in, pointer_to
from ptodbg.isa.cpp.references import Field, Reference, bytes_of
from ptodbg.isa.define.operands import Addresses, Number, Scalar, Tensor, as_cells
from ptodbg.isa.families import elementwise, move, reinterpret, select
from ptodbg.isa.simt.engine.access import Reach, distance, from_each, reaches, read, write
from ptodbg.isa.simt.engine.values import (
    alike,
    as_held,
    decided,
    for_each,
    merged,
    pointers,
    setting_only,
    threads_of,
)
from ptodbg.isa.units.printing import formatted
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.threads import name_threads
from ptodbg.machine.values import Pointer, View
from ptodbg.numerics.elements import i64, is_any_true, u8, u64
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import PointerType, ScalarType, Space, TensorType, Type

Body = TypeVar("Body", bound=Callable[..., Any])
FORMS: dict[str, Callable[..., Any]] = {}
"""Each stands in for the bodies of the op's records."""
WHERE_THEY_DIFFER: set[str] = set()
"""For these the scalar record serves, as long as every thread gives it the same operands."""
_NEIGHBOURS_BITS = 21
"""Addresses that agree above this bit are in one buffer."""


def form(*names: str, only_where_they_differ: bool = False) -> Callable[[Body], Body]:
    def register(body: Body) -> Body:
        FORMS.update(dict.fromkeys(names, body))
        WHERE_THEY_DIFFER.update(names if only_where_they_differ else ())
        return body

    return register


# Pointers


def moved(core: Core, pointer: Pointer | Reference | Cells, further: Any) -> Cells:
    if isinstance(pointer, Cells):
        return elementwise(lambda numbers: numbers + further, pointer)
    return pointers(core, pointer, further)


@form("cpp.offset", only_where_they_differ=True)
def _offset(core: Core, pointer: Pointer, count: Number, *, scale: int, shift: int) -> Cells:
    return moved(core, pointer, distance(core, count, scale, shift, "count"))


@form("pto.addptr", only_where_they_differ=True)
def _addptr(core: Core, ptr: Pointer, offset: Number, *, op: Op) -> Cells:
    return moved(core, ptr, distance(core, offset, op.operands[0].type.stride))  # type: ignore[attr-defined]


def _addresses(core: Core, pointer: Any) -> Cells:
    def address(reach: Reach) -> Cells:
        return Cells(np.asarray(i64.wrap(address_in(core, reach.base)) + reach.offsets, np.int64), i64)

    return reinterpret(from_each(reaches(core, pointer), address), u64)


def pointers_at(core: Core, addresses: Cells, type: PointerType) -> Any:
    if not addresses.shape:
        return pointer_to(core, core.steer(addresses, "this pointer"), type)
    numbers = decided(core, addresses, "this pointer", "an address").astype(np.int64)

    def found() -> Any:
        for _, mask in alike(
            np.where(numbers == 0, -1, numbers >> _NEIGHBOURS_BITS), threads_of(core).active
        ):
            first = int(numbers[mask.argmax()])
            yield Reach(pointer_to(core, first, type), numbers - first, mask)

    return from_each(found(), lambda reach: pointers(core, reach.base, reach.offsets))


@form("cpp.pointer_cast", "cpp.tested_address", only_where_they_differ=True)
@form("pto.castptr", "pto.inttoptr", "pto.ptrtoint", only_where_they_differ=True)
def _cast(core: Core, value: Pointer | Scalar, *, result: PointerType | ScalarType, op: Op) -> Any:
    assert isinstance(value, Cells)
    if isinstance(result, ScalarType):
        return elementwise(lambda numbers: numbers, _addresses(core, value), to=result.element)
    return value if isinstance(op.operands[0].type, PointerType) else pointers_at(core, value, result)


@form("arith.select", only_where_they_differ=True)
def _select(core: Core, condition: Scalar | Tensor, a: Any, b: Any, *, result: Type, op: Op) -> Cells:
    if not isinstance(result, ScalarType | TensorType):
        return select(condition, as_held(core, a, result), as_held(core, b, result))
    if isinstance(result, TensorType) and isinstance(op.operands[0].type, ScalarType):
        condition = condition.reshape(*condition.shape, *(1,) * result.rank)
    return select(condition, *(as_cells(core, each) for each in op.operands[1:]))


@form("cpp.reinterpret", only_where_they_differ=True)
def _reinterpret(core: Core, value: Scalar, *, result: ScalarType) -> Cells:
    return reinterpret(value, result.element)


# Local objects, which are frame slots


def _array_in(core: Core, reach: Reach, field: Field, at: int) -> Reach:
    """From that byte of an object, which lies in one of its arrays."""
    return next(reaches(core, core.frame.values[field.variable.slot], at - field.offset, reach.active))


def _parts(local: Reference, size: int) -> list[tuple[Field, int, int]]:
    """Each field that so many bytes touch, with the range of the object's bytes that they share."""
    return [
        (field, max(local.offset, field.offset), min(local.offset + size, field.offset + field.size))
        for field in local.extent.overlapping(local.offset, size)
    ]


def _within_bounds(reach: Reach, size: int) -> Reference:
    local = reach.base
    assert isinstance(local, Reference)
    try:
        next(local.extent.overlapping(local.offset, size), None)
    except Fault as fault:
        raise Fault(fault.kind, f"in {name_threads(reach.active)}, {fault.message}", fault.fix) from None
    return local


def _overlaid(core: Core, under: Cells, first: int, patch: Cells) -> Cells:
    def assign(old: Any, new: Any) -> Any:
        result = old.copy()
        result[:, first : first + new.shape[-1]] = new
        return result

    return move(assign, for_each(threads_of(core), under, 1), patch)


def _bytes(core: Core, reach: Reach, size: int) -> Cells:
    if not isinstance(reach.base, Reference):
        return read(core, reach, u8, (size,))
    local, cells = _within_bounds(reach, size), core.poison(u8).broadcast_to((size,))
    for field, first, last in _parts(local, size):
        if field.is_array:
            part = read(core, _array_in(core, reach, field, first), u8, (last - first,))
        else:
            part = bytes_of(core, field)[..., first - field.offset : last - field.offset]
        cells = _overlaid(core, cells, first - local.offset, part)
    return cells


def _set_bytes(core: Core, reach: Reach, new: Cells) -> None:
    if not isinstance(reach.base, Reference):
        return write(core, reach, new, 1)
    local = _within_bounds(reach, new.shape[-1])
    for field, first, last in _parts(local, new.shape[-1]):
        part, variable = new[..., first - local.offset : last - local.offset], field.variable
        if field.is_array:
            write(core, _array_in(core, reach, field, first), part, 1)
            continue
        old = bytes_of(core, field)
        whole = merged(reach.active, _overlaid(core, old, first - field.offset, part), old, 1)
        core.state["bytes", variable.slot] = core.step.number, whole.undefined
        core.assign(variable, reinterpret(whole, variable.type.element)[..., 0])  # type: ignore[attr-defined]
    return None


# Loads and stores


def _load_at(core: Core, reach: Reach, type: Type, size: int) -> Any:
    element = type.element if isinstance(type, ScalarType) else u64
    if isinstance(reach.base, Reference):
        if (local := _within_bounds(reach, size)).whole_field(size):
            return local.load(core, type, size)
        cells = reinterpret(_bytes(core, reach, size), element)[..., 0]
    else:
        cells = read(core, reach, element)
    if not isinstance(type, ScalarType | PointerType):
        raise Fault("unsupported", "ptodbg does not model a tensor, tile, queue or register kept in memory")
    return pointers_at(core, cells, type) if isinstance(type, PointerType) else cells


@form("cpp.load")
def _load(
    core: Core, pointer: Pointer, offset: Addresses[Number] = 0, *, size: int, shift: int, result: Type
) -> tuple[Any]:
    found = list(reaches(core, pointer, distance(core, offset, size, shift)))
    if not found[1:]:
        return (_load_at(core, found[0], result, size),)
    return (from_each(iter(found), lambda reach: as_held(core, _load_at(core, reach, result, size), result)),)


@form("cpp.store")
def _store(
    core: Core,
    value: Scalar | Any,
    pointer: Pointer,
    offset: Addresses[Number] = 0,
    *,
    size: int,
    shift: int,
    op: Op,
) -> None:
    type = op.operands[0].type
    for reach in list(reaches(core, pointer, distance(core, offset, size, shift))):
        variable = (
            _within_bounds(reach, size).whole_field(size) if isinstance(reach.base, Reference) else None
        )
        if variable and isinstance(type, ScalarType) == isinstance(variable.type, ScalarType):
            with setting_only(core, core.frame, reach.active, [variable]):
                Reference.set_field(core, variable, value)
            continue
        if not isinstance(type, ScalarType | PointerType):
            raise Fault(
                "unsupported", "ptodbg does not model a tensor, tile, queue or register kept in memory"
            )
        cells = _addresses(core, value) if isinstance(type, PointerType) else value
        if isinstance(reach.base, Reference):
            _set_bytes(core, reach, reinterpret(cells.reshape(*cells.shape, 1), u8))
        else:
            write(core, reach, cells)


def _same_size(core: Core, size: int | Cells) -> int:
    if isinstance(size, Cells) and size.shape:
        (first, _), *others = alike(decided(core, size, "the size", "a copy"), threads_of(core).active)
        if others:
            raise Fault("unsupported", "ptodbg does not model a copy whose size differs between threads")
        return int(first)
    return core.steer(size, "the size", "a copy")


@form("cpp.copy")
def _copy(core: Core, target: Pointer, source: Pointer, size: Number) -> None:
    if count := _same_size(core, size):
        cells = from_each(reaches(core, source), lambda reach: _bytes(core, reach, count), 1)
        for reach in list(reaches(core, target)):
            _set_bytes(core, reach, cells)


@form("cpp.fill")
def _fill(core: Core, target: Pointer, value: Scalar, size: Number) -> None:
    if count := _same_size(core, size):
        cells = reinterpret(value, u8).reshape(*value.shape, 1).broadcast_to((*value.shape, count))
        for reach in list(reaches(core, target)):
            _set_bytes(core, reach, cells)


def private_array(core: Core, op: Op, size: int, count: int) -> Pointer:
    """So many bytes for each of so many threads."""
    buffer = core.allocate(op.results[0].name, Space.STACK, size * count, op)
    buffer.thread_bytes = size
    return Pointer(buffer, getattr(op.results[0].type, "element", u8))


@form("cpp.array")
def _array(core: Core, size: int, *, data: Any = None, result: PointerType, op: Op) -> Pointer:
    if data is not None:  # A global, which the threads share.
        pointer = Pointer(core.allocate(op.results[0].name, Space.STACK, size), result.element, end=size)
        core.write(pointer.window([size], element=u8), Cells(np.frombuffer(data, np.uint8), u8))
        return pointer
    pointer = private_array(core, op, size, threads_of(core).count)
    if op in core.state:  # What an earlier round left in it is gone.
        write(core, next(reaches(core, pointer)), core.poison(u8).broadcast_to((size,)), 1)
    core.state[op] = True
    return pointer


def loaded(core: Core, ptr: Any, offset: int | Cells, type: ScalarType | TensorType) -> Cells:
    """One number or one short vector for each thread. `offset` counts those."""
    shape = type.shape if isinstance(type, TensorType) else ()
    found = reaches(core, ptr, distance(core, offset, type.element.size * int(np.prod(shape))))
    return from_each(found, lambda reach: read(core, reach, type.element, shape), len(shape))


def stored(core: Core, ptr: Any, offset: int | Cells, cells: Cells, type: Type) -> None:
    shape = type.shape if isinstance(type, TensorType) else ()
    for reach in reaches(core, ptr, distance(core, offset, cells.element.size * int(np.prod(shape)))):
        write(core, reach, cells, len(shape))


@form("pto.load", "pto.load_scalar")
def _pto_load(
    core: Core, ptr: Pointer | View, offset: Addresses[Number | int], *, result: ScalarType | TensorType
) -> Cells:
    return loaded(core, ptr, offset, result)


@form("pto.store", "pto.store_scalar")
def _pto_store(
    core: Core, value: Scalar | Tensor, ptr: Pointer | View, offset: Addresses[Number | int]
) -> None:
    stored(core, ptr, offset, value, core.step.instruction.roles["value"].type)


# Speaking to the user


@form("printf", "PRINTF")
def _printf(core: Core, format: str, rest: tuple[Scalar | str | Any, ...] = ()) -> None:
    if not all(isinstance(each, Cells | Pointer | str) for each in rest):
        raise Fault("unsupported", "ptodbg prints only numbers, strings, and pointers that all threads share")
    for thread in np.flatnonzero(threads_of(core).active):
        core.print(formatted(format, [v[thread] if isinstance(v, Cells) and v.shape else v for v in rest]))


@form("Assert", "cf.assert", only_where_they_differ=True)
def _assert(core: Core, condition: Scalar, msg: str = "") -> None:
    holds = decided(core, condition, "the condition", "an assertion") != 0
    if is_any_true(failing := threads_of(core).active & ~holds):
        message = f"this assertion fails in {name_threads(failing)}{f': {msg}' if msg else ''}"
        raise Fault("constraint", message, "Print the values that it tests.")
