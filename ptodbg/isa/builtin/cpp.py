"""What C++ needs beyond arith and cf: variables, conversions and pointers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Mask, Register, Scalar, as_cells
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, convert, elementwise, reinterpret
from ptodbg.isa.units import addresses
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import POISON, Buffer
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.machine.values import Pointer, Tile
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import Rounding
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import MaskType, PointerType, RegisterType, ScalarType, Space, Type

_NULL = Buffer("a null or unset pointer", Space.GM, np.zeros(0, np.uint8))


@structure("cpp.refused", "C++ that ptodbg does not read")
def _refused(asm: Assembler, op: Op) -> None:
    raise Fault(**op.attributes)


def may_span_two_registers(element: elements.Element) -> bool:
    return element.size == 8 or element is elements.complex32


def _has_a_fitting_trait(type: Type) -> bool:
    if not isinstance(type, RegisterType) or type.lanes * type.element.size == REGISTER_BYTES:
        return True
    return may_span_two_registers(type.element)


@instruction(
    "cpp.declare",
    "a new variable, which holds nothing yet",
    traits=[Trait.DECLARES],
    rules=[
        Rule(
            "RegTraitNumTwo is only for 64-bit types and complex32",
            lambda o: _has_a_fitting_trait(o.result),
        ),
        Rule(
            "a register does not hold double",
            lambda o: not isinstance(o.result, RegisterType) or o.result.element is not elements.f64,
        ),
    ],
)
@instruction("cpp.null", "a pointer to nothing")
def _declare(core: Core, *, result: Type) -> Any:
    if isinstance(result, PointerType):
        return Pointer(_NULL, result.element)
    if isinstance(result, MaskType):
        return Cells(np.zeros(REGISTER_BYTES, np.bool_), elements.i1, np.ones(REGISTER_BYTES, np.bool_))
    if not isinstance(result, ScalarType | RegisterType):
        return "unset"
    element, shape = result.element, (result.lanes,) if isinstance(result, RegisterType) else ()
    poison = np.full((*shape, element.size), POISON if element.bits > 1 else 1, np.uint8).view(element.dtype)
    return Cells(poison.reshape(shape), element, np.ones(shape, np.bool_))


@instruction("cpp.call", "enters the function")
def _call(core: Core) -> None:
    """The function's own ops follow."""


@instruction("cpp.assign", "result = value", traits=[Trait.ASSIGNS])
def _assign(core: Core, value: Any) -> Any:
    # A copy of a tile is a descriptor of its own, which TASSIGN moves by itself.
    return (replace(value) if type(value) is Tile else value,)


@instruction("cpp.convert", "result = value, in the result's type", traits=[Trait.CONVERTS])
def _convert(core: Core, value: Any, *, result: ScalarType, op: Op) -> Any:
    element = result.element
    if type(value) is int and not op.items[0].type.element.is_float and element.is_integer:
        return element.wrap(value)
    cells = as_cells(core, op.items[0])
    if element is elements.i1:
        return elementwise(lambda numbers: numbers != 0, cells, to=element)
    return convert(cells, element, Rounding.TRUNCATE if element.is_integer else Rounding.NEAREST_EVEN)


@instruction("cpp.reinterpret", "result = the bits of value")
def _reinterpret(core: Core, value: Scalar | Register | Mask, *, result: ScalarType | RegisterType) -> Cells:
    if value.values.nbytes != result.element.size * getattr(result, "lanes", 1):
        raise Fault("unsupported", f"ptodbg does not model reading {value.values.nbytes} bytes as a {result}")
    return reinterpret(value, result.element)


@instruction("cpp.complex", "result = real + imag * i")
def _complex(core: Core, real: Scalar, imag: Scalar, *, result: ScalarType) -> Cells:
    return reinterpret(concatenate([real.reshape(1), imag.reshape(1)]), result.element)[0]


@instruction("cpp.offset", "result = pointer + count, in elements")
def _offset(core: Core, pointer: Pointer, count: int) -> Pointer:
    offset = pointer.offset + elements.i64.wrap(count) * pointer.element.size
    return Pointer(pointer.buffer, pointer.element, offset, end=pointer.end)


@instruction("cpp.pointer_cast", "result = value, as another pointer or as an address")
def _pointer_cast(core: Core, value: Pointer | int, *, result: PointerType | ScalarType) -> Pointer | int:
    if isinstance(result, ScalarType):
        assert isinstance(value, Pointer)
        return result.element.wrap(0 if value.buffer is _NULL else addresses.address_of(core, value))
    if isinstance(value, Pointer):
        return Pointer(value.buffer, result.element, value.offset, end=value.end)
    return addresses.pointer_at(core, value, result.space, result.element)


@instruction("cpp.array", "a new local array, which holds nothing yet")
def _array(core: Core, count: int, *, result: PointerType, op: Op) -> Pointer:
    return Pointer(
        core.allocate(op.results[0].name, Space.STACK, count * result.element.size), result.element
    )


@instruction("cpp.check_index", "the index must be within the array")
def _check_index(core: Core, index: int, count: int) -> None:
    if not 0 <= index < count:
        raise Fault("out-of-bounds", f"the index {index} is outside an array of {count}")
