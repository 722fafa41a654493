"""32-bit arithmetic that keeps what overflows, from which wider integers are built."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.operands import Governs, Mask, Register
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.families import convert, elementwise, reinterpret
from ptodbg.isa.vector.lanes import lanes_on, mask_of, zeroing
from ptodbg.isa.vector.micro import Results, governs, micro, same_type, yields
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Array, i1, i32, i64, u32


def add_with_carry(
    lhs: Cells, rhs: Cells, carry_in: Cells | None, mask: Cells, *, subtract: bool = False
) -> tuple[Cells, Cells]:
    """The sum and its carry mask."""
    total, carry_out = carried(lhs, rhs, carry_in, subtract=subtract)
    return zeroing(total, mask), zeroing(mask_of(carry_out), mask)


def carried(lhs: Cells, rhs: Cells, carry_in: Cells | None, *, subtract: bool = False) -> tuple[Cells, Cells]:
    """In every lane. To subtract is to add the complement and 1, so a carry means no borrow."""

    def add(left: Array, right: Array, carry: Array) -> Array:
        return np.asarray(left.astype(np.int64) + (~right if subtract else right) + carry)

    carry = Cells.of(subtract, i1) if carry_in is None else lanes_on(carry_in, lhs)
    total = elementwise(add, reinterpret(lhs, u32), reinterpret(rhs, u32), carry, to=i64)
    carry_out = elementwise(lambda sums: sums >> 32 != 0, total, to=i1)
    return convert(total, lhs.element), carry_out


def multiply_long(lhs: Cells, rhs: Cells, mask: Cells) -> tuple[Cells, Cells]:
    """The low and the high halves of the products."""
    product = elementwise(np.multiply, convert(lhs, i64), convert(rhs, i64))
    halves = reinterpret(product, lhs.element)
    return zeroing(halves[0::2], mask), zeroing(halves[1::2], mask)


_RULES = (same_type("lhs rhs"), element_in("lhs", (i32, u32)), governs("lhs"))


def _carrying(name: str, formula: str, chained_formula: str, *, subtract: bool) -> None:
    @micro(name, formula, *_RULES, yields("lhs", "mask"))
    def _first(
        core: Core, lhs: Register, rhs: Register, mask: Governs[Mask], *, results: Results
    ) -> tuple[Cells, Cells]:
        return add_with_carry(lhs, rhs, None, mask, subtract=subtract)

    @micro(f"{name}s", chained_formula, *_RULES, governs("lhs", "carry_in"), yields("lhs", "mask"))
    def _chained(
        core: Core, lhs: Register, rhs: Register, carry_in: Mask, mask: Governs[Mask], *, results: Results
    ) -> tuple[Cells, Cells]:
        return add_with_carry(lhs, rhs, carry_in, mask, subtract=subtract)


_carrying(
    "vaddc",
    "result[i] = lhs[i] + rhs[i]; carry[i] = whether that overflowed, unsigned",
    "result[i] = lhs[i] + rhs[i] + carry_in[i]; carry[i] = whether that overflowed, unsigned",
    subtract=False,
)
_carrying(
    "vsubc",
    "result[i] = lhs[i] - rhs[i]; carry[i] = whether that needed no borrow",
    "result[i] = lhs[i] - rhs[i] - (1 - carry_in[i]); carry[i] = whether that needed no borrow",
    subtract=True,
)


@micro("vmull", "low[i], high[i] = the 32-bit halves of lhs[i] * rhs[i]", *_RULES, yields("lhs", "rhs"))
def _vmull(
    core: Core, lhs: Register, rhs: Register, mask: Governs[Mask], *, results: Results
) -> tuple[Cells, Cells]:
    return multiply_long(lhs, rhs, mask)
