"""The instructions that read and set CTRL, and its atomic mode."""

from __future__ import annotations

from ptodbg.isa.define.operands import Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.units.ctrl import (
    ATOMIC_OPERATION_BIT,
    ATOMIC_OPERATIONS,
    ATOMIC_TYPE_BIT,
    ATOMIC_TYPES,
    MODELLED_BITS,
    ctrl_bits,
    set_ctrl_bits,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import i64
from ptodbg.program.findings import Fault


@instruction("pto.get_ctrl", "result = CTRL", note="It begins as 0, since PTOAS clears bit 60 on entry.")
def _get_ctrl(core: Core) -> int:
    return i64.wrap(ctrl_bits(core))


@instruction(
    "pto.set_ctrl",
    "CTRL = value",
    note="Bits 6 to 10 make stores atomic, 45 to 48 and 51 are for the cube, and 56 makes the mask of pto.ub "
    "ops a count. Bits 48, 50, 53, 59 and 60 say what saturates.",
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
    _atomic_setter(_name, _formula, _code, ATOMIC_TYPE_BIT, 3)
for _code, _name in enumerate(ATOMIC_OPERATIONS):
    _atomic_setter(_name, f"an atomic store leaves {_name}(old, new)", _code, ATOMIC_OPERATION_BIT, 2)
