"""Constants, and the ops that pass a value on without computing."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import reinterpret, select, steered
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer, View
from ptodbg.numerics.conversion import encode
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Item, NaN, Op, Unread
from ptodbg.program.types import DynamicError, ScalarType, Space, TensorType, Type, ViewType


def constant_value(literal: Item, type: Type) -> Any:
    """As a frame holds it."""
    if isinstance(literal, Unread):
        raise Fault(
            "unsupported", literal, "Print the program with its constants in full, or make it an input."
        )
    if not isinstance(type, ScalarType | TensorType):
        raise Fault("unsupported", f"ptodbg does not model constants of {type}")
    element = type.element
    with suppress(ValueError, TypeError, OverflowError, DynamicError):
        if isinstance(type, TensorType) and isinstance(literal, list):
            cells = Cells(_stored(literal, element), element)
            is_splat = cells.values.size == 1
            return cells.reshape().broadcast_to(type.shape) if is_splat else cells.reshape(*type.shape)
        if isinstance(type, ScalarType) and isinstance(literal, int | float | complex):
            if element.kind == "complex":
                return Cells.of(literal, element)
            return _stored([literal], element)[0] if element.is_float else _integer(literal, element)
    raise Fault("constraint", f"{str(literal)[:40]} is not a constant of {type}")


def _integer(literal: Item, element: Element) -> int:
    """MLIR's integers have no sign, so a literal may be written either way."""
    if not (isinstance(literal, int) and -(1 << element.bits - 1) <= literal < 1 << element.bits):
        raise ValueError
    return element.wrap(literal)


def _stored(numbers: list[Item], element: Element) -> Array:
    if element.is_packed:
        return encode(numbers * 2 if len(numbers) == 1 else numbers, element)
    if element.kind == "complex":
        return encode(numbers, element)
    if not element.is_float:
        return np.array([_integer(number, element) for number in numbers], element.dtype)
    stored = encode(np.array(numbers, np.float64), element)
    for position, number in enumerate(numbers):
        if isinstance(number, NaN):
            stored.view(element.unsigned.dtype)[position] = number.bits
    return stored


@structure("arith.constant", "result = the constant")
def _constant(asm: Assembler, op: Op) -> None:
    if len(op.results) != 1:
        raise Fault("constraint", "arith.constant has one result")
    result = op.results[0]
    if isinstance(result.type, ViewType):
        _memref_constant(asm, op, result.type)
        return
    slot, value = result.slot, constant_value(op.attributes.get("value"), result.type)

    def run(core: Core) -> None:
        core.frame.values[slot], core.frame.born[slot] = value, core.step.number

    asm.emit(op, (lambda core: core.assign(result, value)) if isinstance(value, Cells) else run)


def _memref_constant(asm: Assembler, op: Op, type: ViewType) -> None:
    contents = constant_value(op.attributes.get("value"), TensorType(type.element, type.sizes))
    if type.strides:
        raise Fault("unsupported", "ptodbg does not model constants of a strided memref")

    def run(core: Core) -> None:
        result, size = op.results[0], contents.values.size * type.element.size
        start = Pointer(core.allocate(result.name, type.space or Space.GM, size), type.element)
        view = View.at(start, contents.shape)
        core.write(view, contents)
        core.assign(result, view)

    asm.emit(op, run)


@instruction("arith.select", "result = condition ? a : b")
def _select(core: Core, condition: Scalar | Tensor, a: Scalar | Tensor, b: Scalar | Tensor) -> Cells:
    return select(condition, a, b)


@instruction("arith.select", "result = condition ? a : b, for tiles, views and registers")
def _select_whole(core: Core, condition: bool, a: Any, b: Any) -> Any:
    chosen = a if condition else b
    return steered(chosen) if isinstance(chosen, Cells) else chosen


_SAME_SIZE = Rule("a and the result have the same size", lambda o: o.a.element.size == o.result.element.size)


@instruction("arith.bitcast", "result = the bits of a", rules=[_SAME_SIZE])
@instruction("builtin.unrealized_conversion_cast", "result = the bits of a", rules=[_SAME_SIZE])
def _bitcast(core: Core, a: Scalar | Tensor, *, result: ScalarType | TensorType) -> Cells:
    return reinterpret(a, result.element)


@instruction("cf.assert", "stops the program unless the condition holds")
def _assert(core: Core, condition: bool, msg: str = "") -> None:
    if not condition:
        raise Fault("constraint", f"the program's own assertion failed: {msg}")
