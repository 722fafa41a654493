"""Arithmetic and logic lane by lane. Lanes that the mask leaves out become zero."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ptodbg.isa.define.operands import Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, masked, poisoned, reinterpret
from ptodbg.isa.units import bitwise, maths
from ptodbg.isa.units.compare import maximum, minimum
from ptodbg.isa.units.convert import under_ctrl
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.isa.vector.lanes import lanes_on
from ptodbg.isa.vector.micro import ORDINARY, governs, micro, same_type, scalar_for
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.arithmetic import divide, fused_multiply_add, leaky_relu, relu
from ptodbg.numerics.elements import (
    FLOAT4,
    FLOAT8,
    FLOATS,
    INTEGERS,
    SMALL_INTEGERS,
    Array,
    Element,
    bf16,
    f8e8m0,
    i16,
    i32,
    integer,
    u16,
)
from ptodbg.program.traits import Trait
from ptodbg.program.types import RegisterType

Hazard = Callable[[Core, Cells, Cells, str, Array], Cells]
"""Given the result, the last operand, its role and the active lanes, undefines and reports bad lanes."""


@dataclass(frozen=True)
class Operation:
    formula: str
    """With a `{}` for each operand."""
    function: Callable[..., Array]
    elements: tuple[Element, ...] = ORDINARY
    """Those that the compiler accepts."""
    on_chip: tuple[Element, ...] | None = None
    """Those that the chip computes with, if they are fewer."""
    on_bits: bool = False
    hazard: Hazard | None = None

    def __call__(self, *operands: Cells) -> Cells:
        """In every lane."""
        return (bitwise.on_bits if self.on_bits else elementwise)(self.function, *operands)

    @property
    def traits(self) -> list[Trait]:
        return maths.rounding_traits(self.function)

    def on(self, core: Core, *operands: Cells) -> Cells:
        """In every lane, saturated if the core's CTRL asks for that."""
        result = self(*operands)
        return result if self.on_bits else under_ctrl(core, result)

    def under(
        self, core: Core, mask: Cells, *operands: Cells, last_role: str = "rhs", kept: Cells | None = None
    ) -> Cells:
        """In the lanes that the mask enables. The others are those of `kept`, or else zero."""
        result = self.on(core, *operands)
        active = lanes_on(mask, result)
        if self.hazard:
            result = self.hazard(core, result, operands[-1], last_role, active.values)
        return masked(result, active, kept or "zeroed")

    def rules(self, registers: str) -> list[Rule]:
        first = registers.split()[0]
        on_chip = [element_in(first, self.on_chip, at_run=True)] if self.on_chip else []
        return [same_type(f"{registers} result"), element_in(first, self.elements), governs(first), *on_chip]


def _zero_divisor(core: Core, result: Cells, divisor: Cells, role: str, active: Array) -> Cells:
    """Floats give inf or NaN, as IEEE 754 has it."""
    if not divisor.element.is_integer:
        return result
    return unless_divided_by_zero(core, result, divisor, role, active)


def _negative_count(core: Core, result: Cells, count: Cells, role: str, active: Array) -> Cells:
    counts = np.broadcast_to(reinterpret(count, integer(count.element.bits)).values, active.shape)
    negative = (counts < 0) & active & ~count.undefined_array
    if negative.any():
        lane = negative.argmax()
        message = f"{role} shifts lane {lane} by {counts[lane]}, and a negative count gives no defined result"
        core.report("target-dependent", message, "Shift the other way, by the count's magnitude.")
    return poisoned(result, negative)


def _shift(symbol: str, function: np.ufunc) -> Operation:
    """A count of the lane's width or more shifts every bit out."""
    return Operation(
        f"{{}} {symbol} {{}}", partial(bitwise.shift_out, function), INTEGERS, hazard=_negative_count
    )


_ANY = (*ORDINARY, *FLOAT8, *FLOAT4, f8e8m0)
# Where Ascend C has 64-bit integers, its library builds them from 32-bit instructions.
_NUMBERS = (*SMALL_INTEGERS, *FLOATS)
_ORDERED = (*_NUMBERS, bf16)
_MULTIPLIED = tuple(element for element in _ORDERED if element.size > 1)

UNARY = {
    "vabs": Operation("|{}|", np.abs, on_chip=_NUMBERS),
    "vneg": Operation("-{}", np.negative, on_chip=_NUMBERS),
    "vexp": Operation("exp({})", maths.exp, on_chip=FLOATS),
    "vln": Operation("ln({})", maths.log, on_chip=FLOATS),
    "vsqrt": Operation("sqrt({})", np.sqrt, on_chip=FLOATS),
    "vrelu": Operation("max({}, 0)", relu, (i32, *FLOATS)),
    "vnot": Operation("~{}", np.invert, on_bits=True),
}
BINARY = {
    "vadd": Operation("{} + {}", np.add),
    "vsub": Operation("{} - {}", np.subtract),
    "vmul": Operation("{} * {}", np.multiply, on_chip=_MULTIPLIED),
    "vdiv": Operation("{} / {}", divide, on_chip=(i16, i32, *FLOATS), hazard=_zero_divisor),
    "vmax": Operation("max({}, {})", maximum, on_chip=_ORDERED),
    "vmin": Operation("min({}, {})", minimum, on_chip=_ORDERED),
    "vand": Operation("{} & {}", np.bitwise_and, _ANY, on_bits=True),
    "vor": Operation("{} | {}", np.bitwise_or, _ANY, on_bits=True),
    "vxor": Operation("{} ^ {}", np.bitwise_xor, _ANY, on_bits=True),
    "vprelu": Operation("{0} if {0} > 0 else {0} * {1}", leaky_relu, FLOATS),
}
WITH_SCALAR = {f"{name}s": BINARY[name] for name in ("vmul", "vmax", "vmin")} | {
    "vadds": replace(BINARY["vadd"], on_chip=_ORDERED),
    "vlrelu": BINARY["vprelu"],
}
SHIFTS = {"vshl": _shift("<<", np.left_shift), "vshr": _shift(">>", np.right_shift)}
ACCUMULATING = {
    "vmula": Operation(
        "{} + {} * {}, rounded once", lambda acc, a, b: fused_multiply_add(a, b, acc), on_chip=_MULTIPLIED
    ),
    "vmadd": Operation("{} * {} + {}, rounded once", fused_multiply_add, (*FLOATS, bf16)),
}


def _record(name: str, operation: Operation, operands: str, body: Callable[..., Cells], *rules: Rule) -> None:
    micro(
        name, f"result[i] = {operation.formula.format(*operands.split())}", *rules, traits=operation.traits
    )(body)


def _unary(name: str, operation: Operation) -> None:
    def body(core: Core, input: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
        return operation.under(core, mask, input)

    _record(name, operation, "input[i]", body, *operation.rules("input"))


def _binary(name: str, operation: Operation, *rules: Rule) -> None:
    def body(core: Core, lhs: Register, rhs: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
        return operation.under(core, mask, lhs, rhs)

    _record(name, operation, "lhs[i] rhs[i]", body, *(rules or operation.rules("lhs rhs")))


def _with_scalar(name: str, operation: Operation) -> None:
    def body(
        core: Core, input: Register, scalar: Scalar, mask: Governs[Mask], *, result: RegisterType
    ) -> Cells:
        return operation.under(core, mask, input, reinterpret(scalar, input.element))

    _record(name, operation, "input[i] scalar", body, *operation.rules("input"), scalar_for("input"))


def _shifts(name: str, operation: Operation) -> None:
    def body(
        core: Core, input: Register, scalar: Scalar, mask: Governs[Mask], *, result: RegisterType
    ) -> Cells:
        return operation.under(core, mask, input, scalar, last_role="scalar")

    counts = Rule(
        "rhs holds integers as wide as those of lhs",
        lambda o: o.rhs.element.is_integer and o.rhs.lanes == o.lhs.lanes,
    )
    _binary(name, operation, *operation.rules("lhs"), counts)
    rules = *operation.rules("input"), element_in("scalar", (i16, u16))
    _record(f"{name}s", operation, "input[i] scalar", body, *rules)


def _accumulating(name: str, operation: Operation) -> None:
    def body(
        core: Core, acc: Register, lhs: Register, rhs: Register, mask: Governs[Mask], *, result: RegisterType
    ) -> Cells:
        return operation.under(core, mask, acc, lhs, rhs)

    _record(name, operation, "acc[i] lhs[i] rhs[i]", body, *operation.rules("acc lhs rhs"))


for _define, _table in (
    (_unary, UNARY),
    (_binary, BINARY),
    (_with_scalar, WITH_SCALAR),
    (_shifts, SHIFTS),
    (_accumulating, ACCUMULATING),
):
    for _name, _operation in _table.items():
        _define(_name, _operation)


@micro(
    "vaxpy",
    "result[i] = alpha * src0[i] + src1[i], rounded once",
    same_type("src0 src1 result"),
    element_in("src0", FLOATS),
    scalar_for("src0", "alpha"),
    governs("src0"),
)
def _vaxpy(
    core: Core, src0: Register, src1: Register, alpha: Scalar, mask: Governs[Mask], *, result: RegisterType
) -> Cells:
    return ACCUMULATING["vmadd"].under(core, mask, src0, alpha, src1)
