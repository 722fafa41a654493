"""Numbers: arithmetic, comparisons and conversions, folded where the operands are constants.

LLVM's integers have no sign, and ours do. A value keeps the type of the variable that it came from for as
long as that holds it, so most widening takes no step.
"""

from __future__ import annotations

from functools import cache
from math import isnan
from typing import Any

import numpy as np

from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.values import Constant, Held
from ptodbg.isa.builtin.values import constant_value
from ptodbg.isa.cpp.integers import ARITHMETIC, COMPARISONS, is_defined_for
from ptodbg.isa.cpp.variables import is_whole, unset
from ptodbg.machine.cells import Cells
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import encode
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.ops import Variable
from ptodbg.program.types import ScalarType, Type

Number = Constant | Held
scalar = cache(ScalarType)
TRUTH, LONG = scalar(elements.i1), scalar(elements.i64)
_BY_BITS = ("add", "sub", "mul", "and", "or", "xor", "shl")
"""The low bits of their results depend only on those of their operands."""


def element_of(type: Type | None) -> Element:
    assert isinstance(type, ScalarType), type
    return type.element


def type_of(value: Number) -> Type:
    return value.type if isinstance(value, Constant) else value.variable.type


def integer(bits: int, signed: bool) -> Element:
    return elements.i1 if bits == 1 else elements.integer(bits, signed=signed)


def bits_of(constant: Constant) -> Array:
    """As the bytes that memory would hold."""
    element = element_of(constant.type)
    if isinstance(constant.value, np.ndarray):
        return constant.value
    number = element.wrap(constant.value) if is_whole(constant.type) else constant.value
    return np.asarray(encode(number, element)).reshape(1).view(np.uint8)


def from_bits(bits: Array, type: ScalarType) -> Constant:
    """The types that clang lacks stay as their bytes, and so does a NaN, whose bits a float would change."""
    element = type.element
    if is_whole(type) or element in (elements.f16, elements.bf16, elements.f32, elements.f64):
        number = (int if is_whole(type) else float)(bits.view(element.dtype)[0])
        return Constant(bits if isnan(number) else number, type)
    return Constant(bits, type)


class Scalars:
    def __init__(self, out: Emitter) -> None:
        self._out = out

    def variable(self, value: Number) -> Variable:
        if isinstance(value, Held):
            return value.variable
        number, type = value
        if number is None:
            return self._out.constant("an undefined value", type, unset(type))
        element = element_of(type)
        if isinstance(number, np.ndarray):
            cells = Cells(number.view(element.dtype).reshape(()), element)
            return self._out.constant(str(cells.numbers), type, cells)
        if is_whole(type):
            number = element.wrap(number)
            text = str(bool(number)).lower() if element is elements.i1 else str(number)
            return self._out.constant(text, type, number, number)
        held = constant_value(float(number), type)
        return self._out.constant(str(held) if element.size > 2 else repr(number), type, held, number)

    def converted(self, value: Number, element: Element) -> Number:
        """Its value in another type."""
        type = scalar(element)
        if type_of(value) == type:
            return value
        if isinstance(value, Constant) and value.value is None:
            return Constant(None, type)
        if isinstance(value, Constant) and is_whole(value.type) and is_whole(type):
            return Constant(element.wrap(value.value), type)
        if (
            isinstance(value, Constant)
            and element in elements.FLOATS
            and isinstance(value.value, int | float)
        ):
            with np.errstate(all="ignore"):
                return Constant(float(encode(value.value, element)), type)
        return self._derived("cpp.convert", type, value)

    def _derived(self, name: str, type: ScalarType, value: Number) -> Held:
        source = self.variable(value)
        result = self._out.compute(name, type, source)
        if name == "cpp.convert" and is_whole(type) and is_whole(source.type) and source.name:
            result.name = source.name
        return Held(
            result,
            value.store if isinstance(value, Held) and is_whole(type) and is_whole(source.type) else None,
        )

    def as_type(self, value: Number, type: ScalarType) -> Number:
        """Its bits in another type of their size."""
        own = type_of(value)
        if own == type:
            return value
        if (is_whole(own) and is_whole(type)) or (isinstance(value, Constant) and value.value is None):
            return self.converted(value, type.element)
        if is_whole(own) and element_of(own).size != type.element.size:
            value = self.converted(value, type.element.unsigned)
        if isinstance(value, Constant):
            return from_bits(bits_of(value), type)
        return self._derived("cpp.reinterpret", type, value)

    def read_as(self, value: Number, element: Element) -> Number:
        """In a type whose values are all ones of the element."""
        own = type_of(value)
        if isinstance(value, Held) and is_whole(own) and is_whole(scalar(element)):
            (low, high), (lowest, highest) = element_of(own).limits, element.limits
            if lowest <= low and high <= highest:
                return value
        return self.as_type(value, scalar(element))

    def _whole(self, value: Number) -> Number:
        own = type_of(value)
        return value if is_whole(own) else self.as_type(value, scalar(element_of(own).unsigned))

    def binary(self, opcode: str, flags: list[str], a: Number, b: Number, type: Type | None) -> Number:
        element = element_of(type)
        if opcode[0] == "f":
            operands = [self.variable(self.as_type(each, scalar(element))) for each in (a, b)]
            if opcode == "fcmp":
                return Held(self._out.compute("arith.cmpf", TRUTH, flags[-1], *operands))
            return Held(self._out.compute(f"arith.{opcode[1:]}f", scalar(element), *operands))
        a, b = self._whole(a), self._whole(b)
        word = flags[-1] if opcode == "icmp" else opcode
        is_signed_op = word in ("sdiv", "srem", "ashr", "slt", "sle", "sgt", "sge") or "nsw" in flags
        name = word if word in (*_BY_BITS, "eq", "ne") else word[1:]
        if name == word and "nsw" not in flags:
            held = [element_of(each.variable.type) for each in (a, b) if isinstance(each, Held)]
            unsigned = name in ("add", "sub", "mul") or any(
                e.kind == "uint" and e.bits == element.bits for e in held
            )
            is_signed_op = not unsigned
        reading = integer(element.bits, is_signed_op)
        if name not in _BY_BITS or "nsw" in flags or name == "shl":
            a, b = self.read_as(a, reading), self.read_as(b, reading)
        a, b = (self.converted(each, reading) if isinstance(each, Constant) else each for each in (a, b))
        return self._integer(name, a, b, reading, is_checked="nsw" in flags or word == "sdiv")

    def _integer(self, name: str, a: Number, b: Number, element: Element, is_checked: bool) -> Number:
        type = TRUTH if name in COMPARISONS else scalar(element)
        x, y = (each.value if isinstance(each, Constant) else None for each in (a, b))
        if x is not None and y is not None and is_defined_for(name, y, element):
            exact = (COMPARISONS.get(name) or ARITHMETIC[name])[1](x, y)
            if not is_checked or exact == element.wrap(exact):
                return Constant(type.element.wrap(exact), type)
        if (name, y) == ("ne", 0) and type_of(a) == TRUTH:
            return a
        attributes: dict[str, Any] = {"type": element, "undefined": is_checked}
        return Held(self._out.compute(f"cpp.{name}", type, self.variable(a), self.variable(b), **attributes))

    def cast(self, opcode: str, value: Number, source: Element, to: Element) -> Number:
        if opcode == "trunc":
            return self.converted(value, to) if isinstance(value, Constant) or to.bits == 1 else value
        if opcode == "bitcast":
            return self.as_type(self.read_as(value, source), scalar(to))
        if not source.is_float:
            source = integer(source.bits, signed=opcode[0] == "s")
        value = self.read_as(value, source)
        if opcode == "sext" and source.bits == 1:
            return self._integer("sub", Constant(0, scalar(to)), value, to, is_checked=False)
        if opcode in ("zext", "sext"):
            return self.converted(value, to) if isinstance(value, Constant) else value
        return self.converted(value, to if to.is_float else integer(to.bits, signed=opcode == "fptosi"))
