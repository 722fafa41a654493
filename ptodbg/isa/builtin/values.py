"""Constants, and the ops that pass a value on without computing."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import reinterpret, select, steered
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Item, Op
from ptodbg.program.types import DynamicError, ScalarType, TensorType, Type


def constant_value(literal: Item, type: Type) -> Any:
    """As a frame holds it."""
    if (
        isinstance(type, ScalarType)
        and type.element.kind == "complex"
        and isinstance(literal, int | float | complex)
    ):
        return Cells.of(literal, type.element)
    if isinstance(type, ScalarType) and isinstance(literal, int | float):
        element = type.element
        if element.is_float:
            return Cells.of(float(literal), element).values[()]
        if isinstance(literal, int) and -(1 << element.bits - 1) <= literal < 1 << element.bits:
            return element.wrap(literal)
    elif isinstance(type, TensorType) and isinstance(literal, list):
        try:
            cells = Cells.of(np.array(literal), type.element)
            return (
                cells.reshape().broadcast_to(type.shape) if len(literal) == 1 else cells.reshape(*type.shape)
            )
        except (ValueError, TypeError, DynamicError):
            pass
    elif not isinstance(type, ScalarType | TensorType):
        raise Fault("unsupported", f"ptodbg does not model constants of {type}")
    raise Fault("constraint", f"{str(literal)[:40]} is not a constant of {type}")


@structure("arith.constant", "result = the constant")
def _constant(asm: Assembler, op: Op) -> None:
    if len(op.results) != 1:
        raise Fault("constraint", "arith.constant has one result")
    result = op.results[0]
    slot, value = result.slot, constant_value(op.attributes.get("value"), result.type)

    def run(core: Core) -> None:
        core.frame.values[slot], core.frame.born[slot] = value, core.step.number

    asm.emit(op, (lambda core: core.assign(result, value)) if isinstance(value, Cells) else run)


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
