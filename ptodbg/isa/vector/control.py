"""The CTRL register, and the atomic stores to global memory that it turns on."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.families import elementwise
from ptodbg.isa.operands import Scalar
from ptodbg.isa.records import instruction
from ptodbg.isa.verify import Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Element, bf16, f16, f32, i8, i16, i32, i64
from ptodbg.program.findings import Fault

MODELLED_BITS = {*range(6, 11), *range(45, 49), 50, 51, 53, 56, 59, 60}
FLOATS_OVERFLOW, FP8_KEEPS_NAN, INTEGERS_WRAP, OVERRIDES_SAT = 48, 50, 59, 60
_ATOMIC_TYPE_BIT, _ATOMIC_OPERATION_BIT = 6, 9
ATOMIC_TYPES = {"none": None, "f32": f32, "f16": f16, "s16": i16, "s32": i32, "s8": i8, "bf16": bf16}
ATOMIC_OPERATIONS = {"add": np.add, "max": np.maximum, "min": np.minimum}


def ctrl_bits(core: Core, first: int = 0, count: int = 64) -> int:
    return int(core.control.get("CTRL", 0)) >> first & (1 << count) - 1


def set_ctrl_bits(core: Core, value: int, first: int = 0, count: int = 64) -> None:
    field = (1 << count) - 1 << first
    core.control["CTRL"] = ctrl_bits(core) & ~field | value << first & field


def saturates_globally(core: Core, element: Element) -> bool:
    """Whether CTRL makes results of this type saturate, whatever the instruction asks."""
    lets_overflow = FLOATS_OVERFLOW if element.is_float else INTEGERS_WRAP
    return bool(ctrl_bits(core, OVERRIDES_SAT, 1)) and not ctrl_bits(core, lets_overflow, 1)


def atomic_mode(core: Core) -> tuple[Callable[..., Any], Element] | None:
    """How a store to global memory now combines with what is there, and in which type."""
    types, operations = list(ATOMIC_TYPES.values()), list(ATOMIC_OPERATIONS.values())
    type, operation = ctrl_bits(core, _ATOMIC_TYPE_BIT, 3), ctrl_bits(core, _ATOMIC_OPERATION_BIT, 2)
    if type >= len(types) or (type and operation >= len(operations)):
        raise Fault(
            "unsupported", f"CTRL[10:6] is {operation:02b}{type:03b}, which is no documented atomic mode"
        )
    element = types[type]
    return (operations[operation], element) if element else None


def set_atomic_mode(core: Core, mode: tuple[str, Element] | None) -> None:
    operation, element = mode or ("add", None)
    set_ctrl_bits(core, list(ATOMIC_TYPES.values()).index(element), _ATOMIC_TYPE_BIT, 3)
    set_ctrl_bits(core, list(ATOMIC_OPERATIONS).index(operation), _ATOMIC_OPERATION_BIT, 2)


@instruction("pto.get_ctrl", "result = CTRL", note="It begins as 0, since PTOAS clears bit 60 on entry.")
def _get_ctrl(core: Core) -> int:
    return i64.wrap(ctrl_bits(core))


@instruction(
    "pto.set_ctrl",
    "CTRL = value",
    note="Bits 6 to 10 make stores atomic, 45 to 48 and 51 are for the cube, and 56 makes the mask of pto.ub "
    "ops a count. Register instructions warn where bits 48, 50, 53, 59 or 60 would change their result.",
)
def _set_ctrl(core: Core, value: int) -> None:
    if unknown := [bit for bit in range(64) if value >> bit & 1 and bit not in MODELLED_BITS]:
        raise Fault("unsupported", f"ptodbg does not model what CTRL{unknown} turns on")
    set_ctrl_bits(core, value)


_IS_BIT = Rule("bit is from 0 to 63", lambda o: 0 <= o.bit < 64, at_run=True)


@instruction("pto.sbitset0", "result = value with that bit cleared", rules=[_IS_BIT])
def _sbitset0(core: Core, value: Scalar, bit: int) -> Cells:
    return elementwise(lambda number: number & i64.wrap(~(1 << bit % 64)), value)


@instruction("pto.sbitset1", "result = value with that bit set", rules=[_IS_BIT])
def _sbitset1(core: Core, value: Scalar, bit: int) -> Cells:
    return elementwise(lambda number: number | i64.wrap(1 << bit % 64), value)


def _atomic_setter(name: str, formula: str, value: int, first: int, count: int) -> None:
    @instruction(f"pto.set_atomic_{name}", formula)
    def set_field(core: Core) -> None:
        set_ctrl_bits(core, value, first, count)


for _code, (_name, _element) in enumerate(ATOMIC_TYPES.items()):
    _formula = f"stores to GM are atomic, in {_element}" if _element else "stores to GM are plain again"
    _atomic_setter(_name, _formula, _code, _ATOMIC_TYPE_BIT, 3)
for _code, _name in enumerate(ATOMIC_OPERATIONS):
    _atomic_setter(_name, f"an atomic store leaves {_name}(old, new)", _code, _ATOMIC_OPERATION_BIT, 2)
