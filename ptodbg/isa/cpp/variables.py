"""Variables, which are frame slots, and the conversions between their types."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Mask, Register, Scalar, as_cells
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise, move, reinterpret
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

NULL = Buffer("a null pointer", Space.GM, np.zeros(0, np.uint8))
UNSET = Buffer("a pointer that was never set", Space.GM, np.zeros(0, np.uint8))
BUILT_IN = {"threadIdx": "tid", "blockDim": "block_dim", "blockIdx": "block_idx", "gridDim": "grid_dim"}
"""SIMT's variables, and the word for each in the names of the ops that give it."""
Run = Callable[[Core], None]
BY_ROLE: dict[str, Any] = {}
"""As a step's operands: it computes from its op's own, which are still in the frame before it."""


@cache
def unset(type: Type) -> Any:
    """What a variable holds before it is given a value."""
    if isinstance(type, PointerType):
        return Pointer(UNSET, type.element)
    if isinstance(type, MaskType):
        return Cells(np.zeros(REGISTER_BYTES, np.bool_), elements.i1, np.ones(REGISTER_BYTES, np.bool_))
    if not isinstance(type, ScalarType | RegisterType):
        return "unset"
    element, shape = type.element, (type.lanes,) if isinstance(type, RegisterType) else ()
    poison = np.full((*shape, element.size), POISON if element.bits > 1 else 1, np.uint8).view(element.dtype)
    return Cells(poison.reshape(shape), element, np.ones(shape, np.bool_))


def is_unset(value: Any, type: Type) -> bool:
    if isinstance(value, Pointer):
        return value.buffer is UNSET
    return isinstance(value, Cells) and value.values is unset(type).values


def copy_of(value: Any) -> Any:
    """A copy of a tile is a descriptor of its own, which TASSIGN moves by itself."""
    return replace(value) if type(value) is Tile else value


@structure("cpp.refused", "C++ that ptodbg cannot run")
def _refused(asm: Assembler, op: Op) -> None:
    raise Fault(**op.attributes)


@instruction("cpp.trap", "ends the run with an error")
def _trap(core: Core) -> None:
    raise Fault("constraint", "the program traps, or reaches the end of a function that must return a value")


@structure("cpp.constants", "gives the function's constants their values")
def _constants(asm: Assembler, op: Op) -> None:
    values = [(variable.slot, value) for variable, value in op.attributes["values"].items()]

    def run(core: Core) -> None:
        for slot, value in values:
            core.frame.values[slot], core.frame.born[slot] = value, core.step.number

    asm.emit(op, run)


@structure("cpp.statement", "a statement that computes nothing itself")
def _statement(asm: Assembler, op: Op) -> None:
    asm.emit(op, lambda core: None)


def may_span_two_registers(element: elements.Element) -> bool:
    return element.size == 8 or element is elements.complex32


def _register_rule(text: str, holds: Callable[[RegisterType], bool]) -> Rule:
    return Rule(text, lambda o: all(holds(type) for type in o.results if isinstance(type, RegisterType)))


@instruction(
    "cpp.declare",
    "a new variable, which holds nothing yet",
    traits=[Trait.DECLARES],
    rules=[
        _register_rule(
            "RegTraitNumTwo is only for 64-bit types and complex32",
            lambda type: (
                type.lanes * type.element.size == REGISTER_BYTES or may_span_two_registers(type.element)
            ),
        ),
        _register_rule("a register does not hold double", lambda type: type.element is not elements.f64),
    ],
)
def _declare(core: Core, *, results: tuple[Type, ...]) -> tuple[Any, ...]:
    return tuple(map(unset, results))


@instruction("cpp.require_set", "the variable must have been given a value")
def _require_set(core: Core, variable: Any, *, op: Op) -> None:
    if is_unset(variable, op.items[0].type):
        message = f"{op.items[0].name} is read, but it has not been given a value"
        core.report("uninitialized", message, "Initialise it where it is declared.")


@instruction("cpp.require_given", "the field that the value came from must have been given")
def _require_given(core: Core, value: Any, *, field: str) -> None:
    if isinstance(value, Cells) and value.undefined is not None:
        core.report("uninitialized", f"{field} is read, but it was not given", f"Give it: --arg {field}=…")


@structure("cpp.assign", "result = value", Trait.ASSIGNS)
def _assign(asm: Assembler, op: Op) -> None:
    (source,), (result,) = op.items, op.results
    from_slot, to_slot = source.slot, result.slot

    def run(core: Core) -> None:
        frame, step = core.frame, core.step
        value, step.operands = frame.values[from_slot], BY_ROLE
        if type(value) is int:
            frame.values[to_slot], frame.born[to_slot] = value, step.number
        else:
            core.assign(result, value if result.is_temporary else copy_of(value))

    asm.emit(op, run, roles={"value": source})


@structure("cpp.convert", "result = value, in the result's type", Trait.CONVERTS)
def _convert(asm: Assembler, op: Op) -> None:
    (source,), (result,) = op.items, op.results
    assert isinstance(result.type, ScalarType)
    element, are_integers = result.type.element, is_whole(source.type) and is_whole(result.type)

    def run(core: Core) -> None:
        value, core.step.operands = core.frame.values[source.slot], BY_ROLE
        if are_integers and type(value) is int:
            return core.assign(result, element.wrap(value))
        cells = as_cells(core, source)
        if are_integers:
            return core.assign(result, wrapped(cells, element))
        rounding = Rounding.TRUNCATE if element.is_integer else Rounding.NEAREST_EVEN
        return core.assign(result, convert(cells, element, rounding))

    asm.emit(op, run, roles={"value": source})


def is_whole(type: Type) -> bool:
    """Whether a frame holds it as an int."""
    return (
        isinstance(type, ScalarType)
        and type.element.kind in ("int", "uint", "bool")
        and not type.element.is_packed
    )


def wrapped(cells: Cells, element: elements.Element) -> Cells:
    """Integers as another type, by their low bits."""
    if cells.element is element:
        return cells
    return elementwise(lambda numbers: numbers & 1 if element.bits == 1 else numbers, cells, to=element)


@instruction("cpp.reinterpret", "result = the bits of value")
def _reinterpret(core: Core, value: Scalar | Register | Mask, *, result: ScalarType | RegisterType) -> Cells:
    if value.values.nbytes != result.element.size * getattr(result, "lanes", 1):
        raise Fault("unsupported", f"ptodbg does not model reading {value.values.nbytes} bytes as a {result}")
    return reinterpret(value, result.element)


@instruction("cpp.complex", "result = real + imag * i")
def _complex(core: Core, real: Scalar, imag: Scalar, *, result: ScalarType) -> Cells:
    parts = move(lambda *each: np.stack(np.broadcast_arrays(*each), axis=-1), real, imag)
    return reinterpret(parts, result.element)[..., 0]
