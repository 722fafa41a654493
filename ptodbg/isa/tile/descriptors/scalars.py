"""Single elements of tiles, and the scalar pipe's own arrays and structs."""

from __future__ import annotations

from dataclasses import dataclass

from ptodbg.isa.define.operands import Handle, InOut, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import located, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer, Place, dense_strides
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import ScalarType, Space, StructType, Type, ViewType

_STORAGE_ORDER = "The offset counts elements as they are stored, so rows are a whole stride apart."


def _element_of(tile: Tile, offset: int) -> Place:
    place = tile.pointer.plus(offset).window(())
    last = tile.offset_of(tile.type.rows - 1, tile.type.cols - 1)
    if not tile.offset <= place.start <= last:
        place.overrun = f"element {offset} of a tile that ends at {(last - tile.offset) // tile.element.size}"
    return place


@instruction(
    "pto.tgetval",
    "result = src.flat[offset]",
    rules=[located("src", Space.UB), same_element("src result")],
    note=_STORAGE_ORDER,
)
def _tgetval(core: Core, src: Tile, offset: int, *, result: ScalarType) -> Cells:
    return core.read(_element_of(src, offset))


@instruction(
    "pto.tsetval",
    "dst.flat[offset] = val",
    rules=[same_element("dst val"), located("dst", Space.UB, at_run=True)],
    segments="dst offset val",
    note=_STORAGE_ORDER,
)
def _tsetval(core: Core, offset: int, val: Scalar, *, dst: InOut[Tile]) -> None:
    core.write(_element_of(dst, offset), val)


@instruction("pto.declare_local_array", "result = an array on the stack, not yet written")
@instruction("pto.declare_eventid_array", "result = an array of event ids on the stack, not yet written")
def _declare_array(core: Core, *, result: ViewType, op: Op) -> View:
    if None in result.sizes:
        raise Fault("constraint", f"{op.name} needs a static shape, but it is a {result}")
    strides = dense_strides((1, *result.shape))
    buffer = core.allocate(op.results[0].name, Space.STACK, strides[0] * result.element.size)
    return View(buffer, result.element, 0, result.shape, strides[1:])


def _entry(array: View, indices: tuple[int, ...]) -> Place:
    ones = (1,) * array.rank
    entry = array.partition(indices, ones).window(ones, ())
    entry.owner = array
    return entry


_ONE_INDEX_AN_AXIS = Rule("each axis has an index", lambda o: len(o.indices) == o.array.rank)
_GET_RULES = [_ONE_INDEX_AN_AXIS, same_element("array result")]
_SET_RULES = [_ONE_INDEX_AN_AXIS, same_element("array value")]


@instruction("pto.local_array_get", "result = array[indices]", rules=_GET_RULES)
@instruction("pto.eventid_array_get", "result = array[indices]", rules=_GET_RULES)
def _array_get(core: Core, array: View, indices: tuple[int, ...], *, result: ScalarType) -> Cells:
    return core.read(_entry(array, indices))


@instruction("pto.local_array_set", "array[indices] = value", rules=_SET_RULES)
@instruction("pto.eventid_array_set", "array[indices] = value", rules=_SET_RULES)
def _array_set(core: Core, array: View, indices: tuple[int, ...], value: Scalar) -> None:
    core.write(_entry(array, indices), value)


@dataclass(frozen=True)
class Struct:
    """Its scalars lie in order, each in a slot of 8 bytes. No program can take its address and tell."""

    type: StructType
    buffer: Buffer


_SLOT_BYTES = 8


def _size(type: Type) -> int:
    return sum(map(_size, type.fields)) if isinstance(type, StructType) else _SLOT_BYTES


def _follow(type: Type, path: tuple[int, ...]) -> tuple[Type | None, int]:
    """The field at the end of the path, if there is one, and its offset."""
    offset = 0
    for index in path:
        if not (isinstance(type, StructType) and 0 <= index < len(type.fields)):
            return None, 0
        offset += sum(map(_size, type.fields[:index]))
        type = type.fields[index]
    return type, offset


def _leads_to(role: str) -> Rule:
    def holds(o: Operands) -> bool:
        return bool(_follow(o.s, o.path)[0] == o[role])

    return Rule(f"path leads to a field of the type of {role}", holds)


def _field(struct: object, path: tuple[int, ...]) -> Place:
    if not isinstance(struct, Struct):
        raise Fault("unsupported", "ptodbg takes no input for a struct", "Make it with pto.declare_struct.")
    type, offset = _follow(struct.type, path)
    if not isinstance(type, ScalarType):
        raise Fault("constraint", f"{list(path)} does not lead to a scalar in a {struct.type}")
    return Pointer(struct.buffer, type.element, offset, struct).window(())


@instruction("pto.declare_struct", "result = a struct on the stack, not yet written")
def _declare_struct(core: Core, *, result: StructType, op: Op) -> Struct:
    return Struct(result, core.allocate(op.results[0].name, Space.STACK, _size(result)))


@instruction("pto.struct_get", "result = the field of s at path", rules=[_leads_to("result")])
def _struct_get(core: Core, s: Handle, path: tuple[int, ...], *, result: ScalarType) -> Cells:
    return core.read(_field(s, path))


@instruction("pto.struct_set", "the field of s at path = value", rules=[_leads_to("value")])
def _struct_set(core: Core, s: Handle, path: tuple[int, ...], value: Scalar) -> None:
    core.write(_field(s, path), value)
