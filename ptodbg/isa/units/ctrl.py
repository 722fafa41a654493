"""The bits of the CTRL register, which every instruction set consults."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.machine.core import Core
from ptodbg.machine.obligations import Obligation
from ptodbg.numerics.elements import Element, bf16, f8e4m3, f8e5m2, f8e8m0, f16, f32, i8, i16, i32
from ptodbg.numerics.integers import bits
from ptodbg.program.findings import Fault

ATOMIC_TYPE_BIT, ATOMIC_OPERATION_BIT = 6, 9
HIF8_BIT, TF32_BIT, TF32_AWAY_BIT = 45, 46, 47
FLOATS_OVERFLOW, KEEPS_NAN, INTEGERS_WRAP, OVERRIDES_SAT = 48, 50, 59, 60
INTEGERS_SATURATE, COUNT_MODE_BIT = 53, 56
MODELLED_BITS = {*range(6, 11), *range(45, 49), 50, 51, 53, 56, 59, 60}

ATOMIC_TYPES = {"none": None, "f32": f32, "f16": f16, "s16": i16, "s32": i32, "s8": i8, "bf16": bf16}
ATOMIC_OPERATIONS = ("add", "max", "min")
_ATOMIC_BITS = 0b11111 << ATOMIC_TYPE_BIT

_LEFT_ON = {
    0b111 << ATOMIC_TYPE_BIT: Obligation(
        "stores to GM still atomic", "Turn the atomic mode off after the last store that needs it."
    ),
    1 << COUNT_MODE_BIT: Obligation(
        "the vector mask still a count", "Go back to the normal mask mode after the last op that counts."
    ),
    **{
        1 << bit: Obligation(f"{mode} still on", f"Clear CTRL[{bit}] after its last use.", "warning")
        for bit, mode in (
            (HIF8_BIT, "the cube's HiF8 mode"),
            (TF32_BIT, "the cube's TF32 mode"),
            (INTEGERS_SATURATE, "saturating integer arithmetic"),
        )
    },
}
"""By their bits. The others have no value that all runtimes agree on, or mean nothing by themselves."""


class AtomicMode(NamedTuple):
    operation: str
    element: Element


def ctrl_bits(core: Core, first: int = 0, count: int = 64) -> int:
    control = core.control
    return bits(int(control.get("CTRL", 0) | control.get("atomic", 0)), first, count) if control else 0


def ctrl_bit(core: Core, number: int) -> bool | None:
    """None until the program sets CTRL."""
    return bool(ctrl_bits(core, number, 1)) if "CTRL" in core.control else None


def set_ctrl_bits(core: Core, value: int, first: int = 0, count: int = 64) -> None:
    field = (1 << count) - 1 << first
    register = ctrl_bits(core) & ~field | value << first & field
    # The atomic mode is kept apart, since setting it tells nothing of the other bits.
    core.control["atomic"] = register & _ATOMIC_BITS
    if field & ~_ATOMIC_BITS:
        core.control["CTRL"] = register & ~_ATOMIC_BITS
    for mode, obligation in _LEFT_ON.items():
        if mode & field:
            obligation.track(core, bool(register & mode))


def saturates_globally(core: Core, element: Element) -> bool:
    """Whether CTRL makes results of this type saturate, whatever the instruction asks."""
    lets_overflow = FLOATS_OVERFLOW if element.is_float else INTEGERS_WRAP
    return bool(ctrl_bits(core, OVERRIDES_SAT, 1)) and not ctrl_bits(core, lets_overflow, 1)


def saturates(core: Core, to: Element, asked: bool) -> bool:
    """Whether a conversion saturates: as its instruction has `asked`, unless CTRL overrides that."""
    return saturates_globally(core, to) if ctrl_bits(core, OVERRIDES_SAT, 1) else asked


def keeps_nan(core: Core, to: Element) -> bool:
    """Whether a NaN comes through a saturating conversion to this type."""
    return to in (f8e4m3, f8e5m2, f8e8m0) and bool(ctrl_bits(core, KEEPS_NAN, 1))


def require_unsaturated(core: Core, element: Element) -> None:
    """For arithmetic that CTRL may be asking to saturate, where ptodbg has no model of that."""
    if element.is_integer and ctrl_bits(core, INTEGERS_SATURATE, 1):
        raise Fault("unsupported", "ptodbg does not model the saturating integer arithmetic of CTRL[53]")
    if element is f16 and saturates_globally(core, f16):
        name = core.step.instruction.op.name
        raise Fault("unsupported", f"ptodbg does not model how {name} saturates while CTRL[48] is clear")


def atomic_mode(core: Core) -> AtomicMode | None:
    """How a store to global memory now combines with what is there, and in which type."""
    if not core.control.get("atomic"):
        return None
    types = list(ATOMIC_TYPES.values())
    type, operation = ctrl_bits(core, ATOMIC_TYPE_BIT, 3), ctrl_bits(core, ATOMIC_OPERATION_BIT, 2)
    if type >= len(types) or (type and operation >= len(ATOMIC_OPERATIONS)):
        raise Fault(
            "unsupported", f"CTRL[10:6] is {operation:02b}{type:03b}, which is no documented atomic mode"
        )
    element = types[type]
    return AtomicMode(ATOMIC_OPERATIONS[operation], element) if element else None


def set_atomic_mode(core: Core, mode: tuple[str, Element] | None) -> None:
    operation, element = mode or ("add", None)
    set_ctrl_bits(core, list(ATOMIC_TYPES.values()).index(element), ATOMIC_TYPE_BIT, 3)
    set_ctrl_bits(core, ATOMIC_OPERATIONS.index(operation), ATOMIC_OPERATION_BIT, 2)
