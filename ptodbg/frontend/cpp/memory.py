"""Loads, stores and pointers.

A load from a slot gives what was last stored there, if that store has certainly run and no other can have
come between. A loop can spoil that after the fact: the slot is then noted as varying, and the program is
lowered again.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace
from itertools import takewhile

import numpy as np

from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.llvm import UNTYPED
from ptodbg.frontend.cpp.objects import mark_folded
from ptodbg.frontend.cpp.scalars import LONG, Number, Scalars, element_of, from_bits, scalar, type_of
from ptodbg.frontend.cpp.values import Address, Constant, Held, Place, Slot, Store, Symbol, Value
from ptodbg.isa.cpp.references import Extent, Field, Reference
from ptodbg.isa.cpp.variables import NULL, is_whole, unset
from ptodbg.machine.values import Pointer
from ptodbg.numerics import elements
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Variable
from ptodbg.program.types import MaskType, PointerType, RegisterType, ScalarType, Space, Type

PLAIN_POINTER = PointerType(elements.u8, Space.STACK)
_FIRST_ADDRESS, _SPACING = 1 << 60, 1 << 32


class Memory:
    def __init__(self, out: Emitter, scalars: Scalars) -> None:
        self._out, self._scalars = out, scalars
        self._stale: list[Store] = []
        self._extents: dict[tuple[object, int, int], Extent] = {}

    @property
    def mistaken(self) -> set[Hashable]:
        """The slots whose values were taken for known, and are not."""
        return {store.slot.key for store in self._stale if store.is_relied_on}

    # Values

    def known(self, value: Value) -> Constant | None:
        """Through the variables that it was copied by, which then cannot be set by hand."""
        stores = []
        while isinstance(value, Held) and value.store:
            stores.append(value.store)
            value = value.store.value
        if not isinstance(value, Constant) or value.value is None:
            return None
        for store in stores:
            store.is_relied_on = True
            mark_folded(store.slot)
        return value

    def number(self, value: Value, is_null_test: bool = False) -> Number:
        """A pointer is its address."""
        if isinstance(value, Constant):
            return value if isinstance(value.type, ScalarType) else Constant(value.value, LONG)
        if isinstance(value, Held) and isinstance(value.variable.type, ScalarType):
            return value
        pointer = self.variable(value)
        if not isinstance(pointer.type, PointerType):
            raise Fault("unsupported", f"ptodbg does not model the bits of a {pointer.type}")
        op = "cpp.tested_address" if is_null_test else "cpp.pointer_cast"
        return Held(self._out.compute(op, scalar(elements.u64), pointer), pointer=value)

    def variable(self, value: Value, type: Type | None = None, escapes: bool = True) -> Variable:
        """That holds the value at run time, as the type if one is given."""
        out = self._out
        if isinstance(type, ScalarType):
            return self._scalars.variable(self._scalars.as_type(self.number(value), type))
        if isinstance(value, Constant):
            return self._constant(value, _placed(type, value.type))
        if isinstance(value, Symbol):
            extent = self._extents.setdefault((value, 0, 0), self._new_extent(value.name, []))
            return out.constant("a function", type or PLAIN_POINTER, Reference(extent, 0))
        if isinstance(value, Place):
            if not (address := self._in_array(value)):
                reference = Reference(self._extent(value), value.offset)
                self.expose(value) if escapes else None
                return out.constant(f"&{value.object.name}", type or PLAIN_POINTER, reference)
            value = address
        if isinstance(value, Held) and value.pointer and isinstance(type, PointerType):
            return self.variable(value.pointer, type)
        return self._pointer(value, type) if isinstance(value, Address) else self._held(value.variable, type)

    def _constant(self, value: Constant, type: Type) -> Variable:
        if isinstance(type, ScalarType):
            return self._scalars.variable(value)
        if value.value is None or not isinstance(type, PointerType):
            return self._out.constant("an undefined value", type, unset(type))
        if value.value or type.space not in (Space.GM, Space.STACK):  # On the chip, 0 is an address.
            return self._out.compute("cpp.pointer_cast", type, self._scalars.variable(self.number(value)))
        return self._out.constant("nullptr", type, Pointer(NULL, type.element))

    def _pointer(self, address: Address, type: Type | None) -> Variable:
        base, shift, index, scale, origin = address
        if not (shift or index):
            return self._held(base, type)
        count = index or self._scalars.variable(Constant(0, LONG))
        result = self._out.compute(
            "cpp.offset", _placed(type, base.type), base, count, scale=scale, shift=shift
        )
        self._out.origins[result] = origin or self._out.origins[result]
        return result

    def _held(self, variable: Variable, wanted: Type | None) -> Variable:
        own, type = variable.type, _placed(wanted, variable.type)
        if own == type or type is UNTYPED or (isinstance(own, MaskType) and isinstance(type, MaskType)):
            return variable
        if isinstance(type, PointerType) and isinstance(own, PointerType | ScalarType):
            name = "cpp.pointer_cast"
        elif isinstance(type, RegisterType) and isinstance(own, RegisterType):
            name = "cpp.reinterpret"
        elif own is UNTYPED:
            name = "cpp.assign"
        else:
            raise Fault("unsupported", f"ptodbg does not model reading a {own} as a {type}")
        result = self._out.compute(name, type, variable)
        if isinstance(own, ScalarType):
            return result
        result.name = variable.name
        self._out.origins[result] = self._out.origins.get(variable) or self._out.origins[result]
        return result

    # Pointers

    def moved(self, pointer: Value, shift: int, index: Variable | None = None, scale: int = 0) -> Value:
        if not (shift or index):
            return pointer
        if isinstance(pointer, Place) and not index:
            return pointer._replace(offset=pointer.offset + shift)
        base = self._address(pointer)
        if index and base.subscript:
            base = Address(self.variable(base))
        origin = self._out.statement.span, self._out.offset
        return Address(
            base.base, base.shift + shift, index or base.subscript, scale if index else base.scale, origin
        )

    def _address(self, pointer: Value) -> Address:
        if isinstance(pointer, Address):
            return pointer
        return (isinstance(pointer, Place) and self._in_array(pointer)) or Address(self.variable(pointer))

    def _in_array(self, place: Place) -> Address | None:
        found = place.object.overlapping(place.low, place.high - place.low)
        if len(found) == 1 and (slot := found[0]).is_array and slot.offset <= place.low:
            is_within = place.high <= slot.offset + slot.size
            return Address(slot.variable, place.offset - slot.offset) if is_within else None
        return None

    def is_in_memory(self, place: Place) -> bool:
        return self._in_array(place) is not None

    def _new_extent(self, name: str, fields: list[Field]) -> Extent:
        return Extent(name, _FIRST_ADDRESS - _SPACING * (len(self._extents) + 1), 0, 0, fields)

    def _extent(self, place: Place) -> Extent:
        whole, _, low, high, _ = place
        if (whole, low, high) not in self._extents:
            fields = [
                Field(s.offset, s.size, s.variable, s.is_array) for s in whole.overlapping(low, high - low)
            ]
            address = _FIRST_ADDRESS + _SPACING * whole.number
            is_member = high - low < whole.size
            name = (is_member and _common_name(fields)) or whole.name
            self._extents[whole, low, high] = Extent(name, address, low, high, fields, is_member)
        return self._extents[whole, low, high]

    def expose(self, place: Place) -> None:
        """From here on, the run may change what it reaches."""
        for slot in place.object.overlapping(place.low, place.high - place.low):
            if not slot.has_escaped:
                slot.has_escaped = slot.varies = True
                self.forget(slot)
                self._read_at_run(slot)

    def _read_at_run(self, slot: Slot) -> None:
        if not slot.is_read_at_run:
            slot.is_read_at_run = True
            for place in slot.places:
                self.expose(place)

    # Slots

    def forget(self, slot: Slot) -> None:
        if (last := slot.last) and any(last.time < start <= last.read_at for start in self._out.loops):
            self._stale.append(last)
        slot.last = None

    def read(self, slot: Slot, is_use: bool = False) -> Value:
        """A copy of an object is no use of its members, so they need not all be set."""
        out, source = self._out, slot.variable
        if slot.query:
            (result := out.compute(slot.query, source.type)).name = source.name
            return Held(result)
        store = slot.last if slot.last and not slot.varies and out.has_run(slot.last.region) else None
        if store:
            store.read_at = out.tick()
            # The user may set a variable that is shown, so it is really read.
            if source.is_temporary or isinstance(store.value, Place | Symbol):
                store.is_relied_on = True
                return store.value
        else:
            self._read_at_run(slot)
        if is_use and not (source.is_temporary or slot.may_be_unset or out.has_run(slot.set_in)):
            out.emit("cpp.require_set", [source])
            slot.set_in = out.region
        copy = out.temporary(source.type, source.name)
        copy.definition = out.emit("cpp.assign", [source], [copy], attributes={"is_load": True})
        return Held(copy, store)

    def write(self, slot: Slot, value: Value, is_first: bool = False) -> None:
        out, target = self._out, slot.variable
        self.forget(slot)
        if isinstance(value, Place):
            slot.places.append(value)
        elif not isinstance(value, Constant):
            slot.holds_only_places = False
        elif slot.is_const:  # clang has put its value wherever it is read.
            mark_folded(slot)
        self._settle(slot, value)
        with out.in_prologue(is_first):
            out.emit("cpp.assign", [self.variable(value, target.type, escapes=slot.is_read_at_run)], [target])
        region = out.root if is_first else out.region
        slot.last = Store(slot, value, region, 0 if is_first else out.tick())
        slot.set_in = slot.set_in if out.has_run(slot.set_in) else region

    def _settle(self, slot: Slot, value: Value) -> None:
        """Where a slot's type leaves something open, the first value to be stored settles it."""
        target = slot.variable
        own = value.variable.type if isinstance(value, Held) else None
        own = value.base.type if isinstance(value, Address) else own
        is_bare = target.is_temporary and slot.set_in is None and not slot.has_escaped
        if (isinstance(own, MaskType) and own.lane_bytes) or (own and target.type is UNTYPED):
            target.type = own
        elif isinstance(own, PointerType) and isinstance(target.type, PointerType):
            target.type = own if is_bare and isinstance(value, Held) else _placed(target.type, own)
        elif is_bare and isinstance(own, ScalarType) and isinstance(target.type, ScalarType):
            target.type = own if own.element.bits == target.type.element.bits else target.type

    # Through any pointer

    def load(self, pointer: Value, type: Type, size: int, is_use: bool = False) -> Value:
        """`type` is what the IR calls it, which the result may know better."""
        if isinstance(pointer, Place) and pointer.low <= pointer.offset <= pointer.high - size:
            slots = pointer.object.overlapping(pointer.offset, size)
            if not slots:
                return Constant(None, type)
            slot, at = slots[0], pointer.offset - slots[0].offset
            if slot.data is not None and isinstance(type, ScalarType) and at + size <= slot.size:
                return from_bits(np.frombuffer(slot.data, np.uint8, size, at), type)
            if (at, size) == (0, slot.size) and not slot.is_array:
                return self.read(slot, is_use and isinstance(type, ScalarType | PointerType))
            if isinstance(whole := slot.variable.type, RegisterType):
                half = RegisterType(elements.integer(whole.element.bits // 2, signed=False), whole.lanes)
                number = self._scalars.variable(Constant(at // size, LONG))
                return Held(self._out.compute("cpp.half", half, self.variable(self.read(slot)), number))
            pointer = _narrowed(pointer, size)
        items, shift = self._access(pointer, size)
        own = items[0].type.element  # type: ignore[attr-defined]
        if is_whole(type) and own.size == size and (is_whole(scalar(own)) or own.size == 1):
            type = scalar(own)
        return Held(self._out.compute("cpp.load", type, *items, size=size, shift=shift))

    def store(self, pointer: Value, value: Value, type: Type, size: int) -> None:
        if isinstance(pointer, Place) and pointer.low <= pointer.offset <= pointer.high - size:
            slots = pointer.object.overlapping(pointer.offset, size)
            if not slots:
                return None
            slot, at = slots[0], pointer.offset - slots[0].offset
            if (at, size) == (0, slot.size) and not slot.is_array:
                return self.write(slot, value)
            if isinstance(whole := slot.variable.type, RegisterType):
                parts = (self.read(slot), Constant(at // size, LONG), value)
                return self.write(
                    slot, Held(self._out.compute("cpp.set_half", whole, *map(self.variable, parts)))
                )
            pointer = _narrowed(pointer, size)
        items, shift = self._access(pointer, size)
        own = items[0].type.element  # type: ignore[attr-defined]
        if isinstance(type, ScalarType):
            value = self.number(value)
            fits = is_whole(type) and own.size == size and (is_whole(type_of(value)) == is_whole(scalar(own)))
            is_exact = is_whole(type) and element_of(type_of(value)).bits == 8 * size
            type = scalar(own) if fits else type_of(value) if is_exact else type
        source = self.variable(value, type if isinstance(type, ScalarType) else None)
        self._out.emit("cpp.store", [source, *items], attributes={"size": size, "shift": shift})
        return None

    def _access(self, pointer: Value, size: int) -> tuple[list[Variable], int]:
        """A pointer, an index if there is one, and a number of bytes to add."""
        base, shift, index, scale, _ = address = self._address(pointer)
        if index:
            return ([base, index], shift) if scale == size else ([self.variable(address)], 0)
        if shift % size:
            return [base], shift
        return [base, self._scalars.variable(Constant(shift // size, LONG))], 0

    def copy(self, target: Value, source: Value, size: Value) -> None:
        places = [each for each in (target, source) if isinstance(each, Place)]
        if not (places and isinstance(size, Constant)) or all(map(self._in_array, places)):
            self._out.emit("cpp.copy", [self.variable(target), self.variable(source), self.variable(size)])
            return
        place = max(places, key=lambda each: (not self._in_array(each), each.object.is_typed))
        is_upwards = places[0].object is places[-1].object and places[0].offset > places[-1].offset
        for at, length, slot in _parts(place, size.value)[:: -1 if is_upwards else 1]:  # They may overlap.
            to, of = (_narrowed(self.moved(each, at), length) for each in (target, source))
            if slot and length == slot.size and not slot.is_array:
                self.store(to, self.load(of, slot.variable.type, length), slot.variable.type, length)
            elif slot and isinstance(slot.variable.type, RegisterType):
                self.store(to, self.load(of, UNTYPED, length), UNTYPED, length)
            else:
                count = self.variable(Constant(length, LONG))
                self._out.emit("cpp.copy", [self.variable(to), self.variable(of), count])

    def fill(self, target: Value, byte: Value, size: Value) -> None:
        if not (isinstance(target, Place) and isinstance(byte, Constant) and isinstance(size, Constant)):
            self._out.emit(
                "cpp.fill",
                [self.variable(target), self.variable(byte, scalar(elements.u8)), self.variable(size)],
            )
            return
        for at, length, slot in _parts(target, size.value):
            if not slot or length < slot.size or slot.is_array:
                items = [_narrowed(self.moved(target, at), length), byte, Constant(length, LONG)]
                self._out.emit("cpp.fill", [self.variable(each) for each in items])
            else:
                self.write(slot, self.from_bytes(bytes([byte.value & 255]) * length, slot.variable.type))

    @staticmethod
    def from_bytes(data: bytes, type: Type) -> Constant:
        if isinstance(type, ScalarType):
            return from_bits(np.frombuffer(data, np.uint8), type)
        return Constant(int.from_bytes(data, "little") if isinstance(type, PointerType) else None, type)

    def text(self, pointer: Value) -> str | None:
        """Of a string literal."""
        if isinstance(pointer, Place) and (slots := pointer.object.slots) and slots[0].data is not None:
            return slots[0].data[pointer.offset :].partition(b"\0")[0].decode(errors="replace")
        return None


def _common_name(fields: list[Field]) -> str:
    """That of the member which they make up: `a.b` for `a.b[0]` and `a.b[1]`."""
    paths = [re.split(r"(?=[.\[])", each.variable.name) for each in fields if not each.variable.is_temporary]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))
    return "".join(parts[0] for parts in shared)


def _placed(wanted: Type | None, own: Type) -> Type:
    """A plain pointer points wherever its value does."""
    if isinstance(wanted, PointerType) and isinstance(own, PointerType) and wanted.space is Space.STACK:
        return replace(wanted, space=own.space)
    return wanted or own


def _parts(place: Place, size: int) -> list[tuple[int, int, Slot | None]]:
    """So many bytes, slot by slot. What overruns the object is one part, for the run to report."""
    if not place.low <= place.offset <= place.high - size:
        return [(0, size, None)]
    starts = [
        (max(slot.offset - place.offset, 0), slot) for slot in place.object.overlapping(place.offset, size)
    ]
    return [(at, min(slot.offset + slot.size - place.offset, size) - at, slot) for at, slot in starts]


def _narrowed(pointer: Value, size: int) -> Value:
    """For one access, which need not expose the rest of the object."""
    if isinstance(pointer, Place) and pointer.low <= pointer.offset <= pointer.high - size:
        return pointer._replace(low=pointer.offset, high=pointer.offset + size)
    return pointer
