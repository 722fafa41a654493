"""arith on integers. Each formula uses operators only, so it serves ints and arrays alike."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, Literal

from ptodbg.isa.builtin.poison import check_promises, check_shift
from ptodbg.isa.define.operands import Number, as_cells
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, TensorType

Formula = Callable[..., Any]
HINTS = ("reductionOp", "overflow", "overflowFlags", "isExact", "exact", "nsw", "nuw", "none")


def apply(
    core: Core, op: Op, formula: Formula, operands: tuple[Any, ...], to: Element, unsigned: bool = False
) -> int | Cells:
    """The formula on the op's operands, each read as signed or as unsigned whatever its type says."""
    source: Element = op.items[-1].type.element
    a, b = operands[0], operands[-1]  # There are one or two.
    if type(a) is int is type(b) and not (a | b) >> source.bits - 1:  # They read the same either way.
        return to.wrap(int(formula(*operands)))
    reading, sign = _read_as(source, unsigned)
    if Cells not in map(type, operands):
        numbers = map(reading.wrap, operands)
        return to.wrap(int(formula(*(numbers if sign > 0 else map(operator.neg, numbers)))))

    def on_arrays(*arrays: Any) -> Any:
        result = formula(*(array.astype("int8") * sign if source.bits == 1 else array for array in arrays))
        return result & 1 if to.bits == 1 else result

    return elementwise(on_arrays, *[reinterpret(as_cells(core, v), reading) for v in op.operands], to=to)


@cache
def _read_as(element: Element, unsigned: bool) -> tuple[Element, int]:
    """The type that its bits are read as, and a sign to apply: a signed i1 that is set is -1."""
    if element.bits == 1:
        return element, 1 if unsigned else -1
    return elements.integer(element.bits, signed=not unsigned), 1


def _truncated_quotient(a: Any, b: Any) -> Any:
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


def _binary(name: str, text: str, formula: Formula, unsigned: bool = False, divides: bool = False) -> None:
    shifts = name.startswith("sh")
    can_overflow = formula in (operator.add, operator.sub, operator.mul)

    @instruction(
        f"arith.{name}", f"result = {text}", traits=[Trait.DIVIDES] if divides else [], ignores=HINTS
    )
    def body(core: Core, a: Number, b: Number, *, result: ScalarType | TensorType, op: Op) -> int | Cells:
        if op.attributes:
            check_promises(core, op, formula)
        if shifts:
            check_shift(core, op, b)
        if can_overflow and type(result) is not ScalarType:
            require_unsaturated(core, result.element)
        if not divides or (type(a) is type(b) is int and b):
            return apply(core, op, formula, (a, b), result.element, unsigned)
        dividend, divisor = (as_cells(core, variable) for variable in op.operands)
        quotient = apply(core, op, formula, (dividend, divisor), result.element, unsigned)
        assert isinstance(quotient, Cells)
        return unless_divided_by_zero(core, quotient, divisor, "b")


_binary("addi", "a + b", operator.add)
_binary("subi", "a - b", operator.sub)
_binary("muli", "a * b", operator.mul)
_binary("andi", "a & b", operator.and_)
_binary("ori", "a | b", operator.or_)
_binary("xori", "a ^ b", operator.xor)
_binary("shli", "a << b", lambda a, b: a << (b & 127))
_binary("shrsi", "a >> b, signed", lambda a, b: a >> (b & 127))
_binary("shrui", "a >> b, unsigned", lambda a, b: a >> (b & 127), unsigned=True)
_binary("floordivsi", "floor(a / b)", operator.floordiv, divides=True)
for _suffix, _unsigned, _reading in (("si", False, "signed"), ("ui", True, "unsigned")):
    _binary(f"max{_suffix}", f"max(a, b), {_reading}", lambda a, b: a + (b - a) * (b > a), _unsigned)
    _binary(f"min{_suffix}", f"min(a, b), {_reading}", lambda a, b: a + (b - a) * (b < a), _unsigned)
    _binary(f"div{_suffix}", f"a / b toward zero, {_reading}", _truncated_quotient, _unsigned, True)
    _binary(
        f"ceildiv{_suffix}", f"ceil(a / b), {_reading}", lambda a, b: a // b + (a % b != 0), _unsigned, True
    )
    _binary(
        f"rem{_suffix}",
        f"a mod b with the sign of a, {_reading}",
        lambda a, b: a - _truncated_quotient(a, b) * b,
        _unsigned,
        True,
    )

_Predicate = Literal["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


@instruction("arith.cmpi", "result = a predicate b")
def _cmpi(core: Core, predicate: _Predicate, a: Number, b: Number, *, op: Op) -> int | Cells:
    return apply(core, op, getattr(operator, predicate[-2:]), (a, b), elements.i1, predicate[0] == "u")


def _extended(name: str, text: str, formula: Formula, unsigned: bool) -> None:
    @instruction(f"arith.{name}", text)
    def body(core: Core, a: Number, b: Number, *, op: Op) -> tuple[int | Cells, ...]:
        element = op.items[0].type.element
        high = elements.i1 if formula is operator.add else element

        def upper_half(x: Any, y: Any) -> Any:
            if isinstance(x, int):
                return formula(x, y) >> element.bits
            return (x * 0 + formula(x.astype(object), y.astype(object)) >> element.bits).astype(x.dtype)

        return apply(core, op, formula, (a, b), element), apply(core, op, upper_half, (a, b), high, unsigned)


_extended("addui_extended", "sum, carry = a + b, unsigned", operator.add, True)
_extended("mulsi_extended", "low, high = a * b, signed", operator.mul, False)
_extended("mului_extended", "low, high = a * b, unsigned", operator.mul, True)
