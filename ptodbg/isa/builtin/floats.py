"""arith on floats, and math."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import elementwise
from ptodbg.isa.units import compare, maths
from ptodbg.isa.units.convert import under_ctrl
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import arithmetic, elements
from ptodbg.numerics.elements import Array
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, TensorType

HINTS = ("reductionOp", "fastmath", "fast", "none", "contract")
_EXACT = ("sqrt", "floor", "ceil", "trunc", "isnan", "isinf", "isfinite")
_TRANSCENDENTAL = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh"),
)

UNARY: dict[str, Callable[..., Any]] = {
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.absi": np.abs,
    "math.rsqrt": arithmetic.rsqrt,
    "math.roundeven": np.rint,
    **{f"math.{name}": getattr(np, name) for name in _EXACT},
    **{f"math.{name}": getattr(maths, name) for name in _TRANSCENDENTAL},
}
BINARY: dict[str, tuple[str, Callable[..., Any]]] = {
    "arith.addf": ("a + b", np.add),
    "arith.subf": ("a - b", np.subtract),
    "arith.mulf": ("a * b", np.multiply),
    "arith.divf": ("a / b", np.divide),
    "arith.remf": ("a mod b, with the sign of a", np.fmod),
    "arith.maximumf": ("max(a, b), NaN if either is", compare.maximum),
    "arith.minimumf": ("min(a, b), NaN if either is", compare.minimum),
    "arith.maxnumf": ("max(a, b), passing over a NaN", compare.maximum_number),
    "arith.minnumf": ("min(a, b), passing over a NaN", compare.minimum_number),
    "math.powf": ("a ** b", maths.power),
    "math.fpowi": ("a ** b", maths.power),
    "math.ipowi": ("a ** b", maths.power),
    "mathExt.divfhp": ("a / b, correctly rounded", np.divide),
    "math.atan2": ("atan2(a, b)", maths.atan2),
    "math.copysign": ("a with the sign of b", np.copysign),
}
_DIVISIONS = ("arith.divf", "arith.remf")


def _finished(core: Core, result: Cells) -> Cells:
    """CTRL does not bind the scalar unit."""
    return under_ctrl(core, result) if result.shape else result


def _unary(name: str, function: Callable[..., Any]) -> None:
    @instruction(
        name, f"result = {name.partition('.')[2]}(a)", traits=maths.rounding_traits(function), ignores=HINTS
    )
    def body(core: Core, a: Scalar | Tensor, *, result: ScalarType | TensorType) -> Cells:
        return _finished(core, elementwise(function, a, to=result.element))


def _binary(name: str, text: str, function: Callable[..., Any]) -> None:
    @instruction(
        name,
        f"result = {text}",
        traits=[Trait.DIVIDES] if name in _DIVISIONS else maths.rounding_traits(function),
        ignores=HINTS,
    )
    def body(core: Core, a: Scalar | Tensor, b: Scalar | Tensor) -> Cells:
        return _finished(core, elementwise(function, a, b))


for _name, _function in UNARY.items():
    _unary(_name, _function)
for _name, (_text, _function) in BINARY.items():
    _binary(_name, _text, _function)


@instruction("math.fma", "result = a * b + c, rounded once", ignores=HINTS)
def _fma(core: Core, a: Scalar | Tensor, b: Scalar | Tensor, c: Scalar | Tensor) -> Cells:
    return _finished(core, elementwise(arithmetic.fused_multiply_add, a, b, c))


_Predicate = Literal[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"
]  # fmt: skip


@instruction(
    "arith.cmpf", "result = a predicate b; with a NaN, o… is false and u… is true", ignores=HINTS[:-1]
)
def _cmpf(core: Core, predicate: _Predicate, a: Scalar | Tensor, b: Scalar | Tensor) -> Cells:
    def holds(x: Array, y: Array) -> Array:
        if predicate[1:] in compare.COMPARISONS:
            ordered = compare.COMPARISONS[predicate[1:]](x, y)
        else:
            ordered = predicate in ("ord", "true")
        return np.where(np.isnan(x) | np.isnan(y), predicate[0] in "ut", ordered)

    return elementwise(holds, a, b, to=elements.i1)
