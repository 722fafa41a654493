"""C++'s arithmetic: its literals, conversions and operators, folded where the operands are constants."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.frontend.cpp.emitter import Emitter, as_number
from ptodbg.frontend.cpp.entities import (
    BOOL,
    DOUBLE,
    INT,
    LONG,
    STRING,
    Address,
    ArrayOf,
    Class,
    Constant,
    Enumeration,
    PointerTo,
    Value,
    slot_type,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset
from ptodbg.numerics import elements
from ptodbg.program.types import MaskType, ScalarType, Type


def _quotient(a: Any, b: Any) -> Any:
    return np.float64(a) / b if isinstance(a, float) else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# How to fold each, and its op for signed, unsigned and floating operands.
_ARITHMETIC: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "+": (operator.add, "addi addi addf"),
    "-": (operator.sub, "subi subi subf"),
    "*": (operator.mul, "muli muli mulf"),
    "/": (_quotient, "divsi divui divf"),
    "%": (lambda a, b: a - _quotient(a, b) * b, "remsi remui"),
    "&": (operator.and_, "andi andi"),
    "|": (operator.or_, "ori ori"),
    "^": (operator.xor, "xori xori"),
    "<<": (lambda a, b: a << (b & 127), "shli shli"),
    ">>": (lambda a, b: a >> (b & 127), "shrsi shrui"),
}
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def literal(text: str) -> Constant:
    text = text.replace("'", "").lower()
    if whole := re.fullmatch(r"(-?)(0x[0-9a-f]+|0b[01]+|\d+)([ul]*)", text):
        sign, digits, suffix = whole.groups()
        number = (
            int(digits, 8)
            if re.fullmatch(r"0[0-7]+", digits)
            else int(digits.lstrip("0") or "0")
            if digits.isdigit()
            else int(digits, 0)
        )
        for bits in (64,) if "l" in suffix else (32, 64):
            for signed in (
                (False,) if "u" in suffix else (True, False) if digits[0] == "0" or bits == 64 else (True,)
            ):
                if number <= (element := elements.integer(bits, signed=signed)).limits[1]:
                    return Constant(ScalarType(element), element.wrap(-number if sign else number))
    if real := re.fullmatch(r"(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)([fl]?)", text):
        type = ScalarType(elements.f32) if real[2] == "f" else DOUBLE
        return Constant(type, as_number(float(real[1]), type))
    raise OutsideSubset(f"the literal {text}")


def is_arithmetic(type: Type) -> bool:
    return isinstance(type, ScalarType | Enumeration)


def part_type(type: Type) -> ScalarType | None:
    """Of the real and the imaginary part, if it is complex."""
    part = elements.COMPLEX_PARTS.get(type.element) if isinstance(type, ScalarType) else None
    return ScalarType(part) if part else None


def cast(out: Emitter, value: Value, type: Type) -> Value:
    """A leaf, converted."""
    value = out.load(value)
    source, target = slot_type(value.type), slot_type(type)
    if value.type is STRING and isinstance(type, PointerTo):
        return value
    if isinstance(value, Address):
        return Constant(BOOL, 1) if type == BOOL else Address(type, value.target)
    if isinstance(type, PointerTo) and isinstance(value.type, PointerTo):
        type = PointerTo(type.target, value.type.space or type.space)
        source, target = slot_type(value.type), slot_type(type)
    if source == target or (isinstance(source, MaskType) and isinstance(target, MaskType)):
        return value.__class__(**{**vars(value), "type": type})
    if (
        isinstance(value, Constant)
        and isinstance(target, ScalarType)
        and isinstance(value.value, int | float)
    ):
        return Constant(type, as_number(value.value, target))
    if isinstance(type, PointerTo) and isinstance(value, Constant) and isinstance(value.type, PointerTo):
        return Constant(type, 0)
    if isinstance(source, ScalarType) and isinstance(target, ScalarType):
        return out.compute("cpp.convert", type, value)
    if isinstance(value.type, PointerTo) and type == BOOL:
        return binary(out, "!=", value, Constant(value.type, 0))
    if isinstance(value.type, PointerTo) or isinstance(type, PointerTo):
        return out.compute("cpp.pointer_cast", type, value)
    raise OutsideSubset(f"converting a {value.type} to a {type}")


def promoted(type: Type) -> ScalarType:
    type = slot_type(type)
    if not isinstance(type, ScalarType) or type.element.kind == "complex":
        raise OutsideSubset(f"arithmetic on a {type}")
    return INT if not type.element.is_float and type.element.size < 4 else type


def common_type(left: Type, right: Type) -> ScalarType:
    return max(
        map(promoted, (left, right)),
        key=lambda t: (t.element.is_float, t.element.size, t.element.kind == "uint"),
    )


def binary(out: Emitter, symbol: str, left: Value, right: Value) -> Value:
    left, right = out.load(left), out.load(right)
    if isinstance(left.type, PointerTo) or isinstance(right.type, PointerTo):
        return _on_pointers(out, symbol, left, right)
    type = promoted(left.type) if symbol in ("<<", ">>") else common_type(left.type, right.type)
    if symbol in _COMPARISONS and isinstance(left.type, ScalarType) and _holds(left.type, right):
        type = left.type  # Promotion would change nothing, and cost a loop two steps a round.
    left, right = cast(out, left, type), cast(out, right, type)
    flavour = 2 if type.element.is_float else int(type.element.kind == "uint")
    numbers = (
        (left.value, right.value) if isinstance(left, Constant) and isinstance(right, Constant) else None
    )
    if predicate := _COMPARISONS.get(symbol):
        if numbers:
            return Constant(BOOL, int(getattr(operator, predicate)(*numbers)))
        if type.element.is_float:
            return out.compute(
                "arith.cmpf", BOOL, "une" if predicate == "ne" else f"o{predicate}", left, right
            )
        return out.compute(
            "arith.cmpi", BOOL, "su"[flavour] * (predicate not in ("eq", "ne")) + predicate, left, right
        )
    fold, names = _ARITHMETIC.get(symbol, (operator.add, ""))
    if flavour >= len(names.split()):
        raise OutsideSubset(f"`{symbol}` on a {type}")
    if numbers and (numbers[1] or symbol not in "/%" or type.element.is_float):
        with np.errstate(all="ignore"):
            return Constant(type, as_number(fold(*numbers), type))
    return out.compute(f"arith.{names.split()[flavour]}", type, left, right)


def stepped(out: Emitter, symbol: str, operand: Value) -> Value:
    """One more or one less, in its own type. An integer wraps alike with or without promotion."""
    operand, type = out.load(operand), operand.type
    if _is_integer(type) and not isinstance(operand, Constant):
        return out.compute("arith.addi" if symbol == "+" else "arith.subi", type, operand, Constant(type, 1))
    return cast(out, binary(out, symbol, operand, Constant(INT, 1)), type)


def _is_integer(type: Type) -> bool:
    return isinstance(type, ScalarType) and type.element.kind in ("int", "uint")


def _holds(type: ScalarType, value: Value) -> bool:
    """Whether this is an unsigned type that is sure to hold the value."""
    if type.element.kind != "uint" or not _is_integer(value.type):
        return False
    return value.type == type or (isinstance(value, Constant) and 0 <= value.value <= type.element.limits[1])


def unary(out: Emitter, symbol: str, operand: Value) -> Value:
    if symbol == "!":
        return binary(out, "==", cast(out, operand, BOOL), Constant(BOOL, 0))
    type = promoted(operand.type)
    factor = Constant(type, as_number(1 if symbol == "+" else -1, type))
    return binary(out, "^" if symbol == "~" else "*", operand, factor)


def _on_pointers(out: Emitter, symbol: str, left: Value, right: Value) -> Value:
    from ptodbg.frontend.cpp.objects import size_of

    if symbol == "+" and isinstance(right.type, PointerTo):
        left, right = right, left
    if isinstance(left, Address) or isinstance(right, Address):
        if symbol not in ("==", "!="):
            raise OutsideSubset("arithmetic on the address of a variable")
        return Constant(
            BOOL, int((getattr(left, "target", None) is getattr(right, "target", None)) == (symbol == "=="))
        )
    type = left.type if isinstance(left.type, PointerTo) else right.type
    assert isinstance(type, PointerTo)
    if symbol in "+-" and not isinstance(right.type, PointerTo):
        stride = size_of(type.target) if isinstance(type.target, Class | ArrayOf) else 1
        if symbol == "-" or stride != 1:
            right = binary(
                out, "*", cast(out, right, LONG), Constant(LONG, -stride if symbol == "-" else stride)
            )
        return out.compute("cpp.offset", type, left, right)
    result = binary(out, symbol, cast(out, left, LONG), cast(out, right, LONG))
    return binary(out, "/", result, Constant(LONG, size_of(type.target))) if symbol == "-" else result
