"""C++'s operators on integers. Each computes in its attribute `type`, and stores in that of its result.

An operand may be of any type that holds its value. Where overflow is `undefined`, it is a finding.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.cpp.variables import BY_ROLE, wrapped
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import as_cells
from ptodbg.isa.define.records import structure
from ptodbg.isa.families import elementwise
from ptodbg.isa.units import compare
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.threads import name_first
from ptodbg.numerics.elements import Element
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType

Function = Callable[[Any, Any], Any]


def _quotient(a: int, b: int) -> int:
    """By operators alone, like all of these, so that it serves threads' arrays too."""
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


ARITHMETIC: dict[str, tuple[str, Function]] = {
    "add": ("+", operator.add),
    "sub": ("-", operator.sub),
    "mul": ("*", operator.mul),
    "div": ("/", _quotient),
    "rem": ("%", lambda a, b: a - _quotient(a, b) * b),
    "and": ("&", operator.and_),
    "or": ("|", operator.or_),
    "xor": ("^", operator.xor),
    "shl": ("<<", operator.lshift),
    "shr": (">>", operator.rshift),
}
COMPARISONS: dict[str, tuple[str, Function]] = {
    "eq": ("==", lambda a, b: int(a == b)),
    "ne": ("!=", lambda a, b: int(a != b)),
    "lt": ("<", lambda a, b: int(a < b)),
    "le": ("<=", lambda a, b: int(a <= b)),
    "gt": (">", lambda a, b: int(a > b)),
    "ge": (">=", lambda a, b: int(a >= b)),
}


def is_defined_for(name: str, b: int, element: Element) -> bool:
    """Whether the operator can take this on its right."""
    return 0 <= b < element.bits if name in ("shl", "shr") else b != 0 or name not in ("div", "rem")


def _carefully(core: Core, op: Op, name: str, to: Element) -> None:
    """For undefined operands, and for what C++ leaves undefined."""
    symbol, function = (ARITHMETIC | COMPARISONS)[name]
    element: Element = op.attributes["type"]
    a, b = (as_cells(core, variable) for variable in op.items)
    if a.shape or b.shape:
        core.step.operands = {"a": a, "b": b}
        return core.assign(op.results[0], _in_threads(core, op, name, a, b, to))
    x, y = int(a.values), int(b.values)
    exact = function(x, y if is_defined_for(name, y, element) else y % element.bits or 1)
    if a.undefined is None and b.undefined is None:
        if name in ("shl", "shr") and not is_defined_for(name, y, element):
            message = f"{x} {symbol} {y} overflows: an {element} can be shifted by 0 to {element.bits - 1}"
            core.report("overflow", message, "C++ leaves the result undefined. Use a wider type.")
        elif op.attributes.get("undefined") and exact != element.wrap(exact):
            message = f"{x} {symbol} {y} overflows {element}, and is taken to wrap to {element.wrap(exact)}"
            core.report("overflow", message, "C++ leaves signed overflow undefined. Widen an operand first.")
    own = to if name in COMPARISONS else element
    result = elementwise(lambda *_: np.array(own.wrap(exact), own.dtype), a, b, to=own)
    if name in ("div", "rem"):
        result = unless_divided_by_zero(core, result, b, "b")
    return core.assign(op.results[0], wrapped(result, to))


def _in_threads(core: Core, op: Op, name: str, a: Cells, b: Cells, to: Element) -> Cells:
    element: Element = op.attributes["type"]
    x, y = (
        each.values.astype(np.uint8 if element.bits == 1 else element.dtype, copy=False) for each in (a, b)
    )
    if name in COMPARISONS:
        return elementwise(lambda *_: compare.COMPARISONS[name](x, y), a, b, to=to)
    symbol, function = ARITHMETIC[name]
    is_shift = name in ("shl", "shr")
    wrong: Any = (y < 0) | (y >= element.bits) if is_shift else np.False_
    numbers = function(x, y & element.bits - 1 if is_shift else y)
    if op.attributes["undefined"] and not is_shift:  # A wrapped result is far from the true one.
        wrong = abs(function(x.astype(float), y.astype(float)) - numbers) > 2.0 ** (element.bits - 1)
        wrong = wrong & (y != 0)
    if wrong.any() and (wrong := wrong & ~a.undefined_array & ~b.undefined_array).any():
        thread, others = name_first(wrong)
        left, right = (np.broadcast_to(each, wrong.shape)[thread] for each in (x, y))
        message = f"in thread {thread}, {left} {symbol} {right} overflows {element}{others}"
        core.report("overflow", message, "C++ leaves the result undefined. Widen an operand first.")
    result = elementwise(lambda *_: numbers & 1 if element.bits == 1 else numbers, a, b, to=element)
    return wrapped(unless_divided_by_zero(core, result, b, "b") if name in ("div", "rem") else result, to)


def _operator(name: str, symbol: str, function: Function) -> None:
    traits = [Trait.ARITHMETIC, Trait.DIVIDES] if name in ("div", "rem") else [Trait.ARITHMETIC]
    is_total = name not in ("shl", "shr", "div", "rem")

    @structure(f"cpp.{name}", f"result = a {symbol} b", *traits)
    def lower(asm: Assembler, op: Op) -> None:
        (a, b), (result,), element = op.items, op.results, op.attributes["type"]
        assert isinstance(result.type, ScalarType)
        left, right, slot, to = a.slot, b.slot, result.slot, result.type.element
        is_checked = op.attributes["undefined"]
        low, high = max(element.limits[0], to.limits[0]), min(element.limits[1], to.limits[1])

        def run(core: Core) -> None:
            frame, step = core.frame, core.step
            values, step.operands = frame.values, BY_ROLE
            x, y = values[left], values[right]
            if not (type(x) is int is type(y) and (is_total or is_defined_for(name, y, element))):
                return _carefully(core, op, name, to)
            if not low <= (number := function(x, y)) <= high:
                if is_checked and number != element.wrap(number):
                    return _carefully(core, op, name, to)
                number = to.wrap(element.wrap(number))
            values[slot], frame.born[slot] = number, step.number
            return None

        asm.emit(op, run, roles={"a": a, "b": b})


for _name, _row in (ARITHMETIC | COMPARISONS).items():
    _operator(_name, *_row)
