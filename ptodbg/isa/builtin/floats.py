"""arith on floats, and math."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import elementwise
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import arithmetic, elements
from ptodbg.numerics.elements import Array
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, TensorType

HINTS = ("reductionOp", "fastmath", "fast", "none", "contract")
_AS_IN_NUMPY = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt", "floor", "ceil"),
    *("trunc", "sin", "cos", "tan", "sinh", "cosh", "tanh", "isnan", "isinf", "isfinite"),
)

UNARY: dict[str, Callable[..., Any]] = {
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.absi": np.abs,
    "math.rsqrt": arithmetic.rsqrt,
    "math.erf": arithmetic.erf,
    "math.roundeven": np.rint,
    **{f"math.a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"math.{name}": getattr(np, name) for name in _AS_IN_NUMPY},
}
_BINARY: dict[str, tuple[str, Callable[..., Any]]] = {
    "arith.addf": ("a + b", np.add),
    "arith.subf": ("a - b", np.subtract),
    "arith.mulf": ("a * b", np.multiply),
    "arith.divf": ("a / b", np.divide),
    "arith.remf": ("a mod b, with the sign of a", np.fmod),
    "arith.maximumf": ("max(a, b), NaN if either is", arithmetic.maximum),
    "arith.minimumf": ("min(a, b), NaN if either is", arithmetic.minimum),
    "arith.maxnumf": ("max(a, b), passing over a NaN", np.fmax),
    "arith.minnumf": ("min(a, b), passing over a NaN", np.fmin),
    "math.powf": ("a ** b", np.power),
    "math.fpowi": ("a ** b", np.power),
    "math.ipowi": ("a ** b", arithmetic.power),
    "mathExt.divfhp": ("a / b, correctly rounded", np.divide),
    "math.atan2": ("atan2(a, b)", np.arctan2),
    "math.copysign": ("a with the sign of b", np.copysign),
}
_DIVISIONS = ("arith.divf", "arith.remf")


def _unary(name: str, function: Callable[..., Any]) -> None:
    @instruction(name, f"result = {name.partition('.')[2]}(a)", ignores=HINTS)
    def body(core: Core, a: Scalar | Tensor, *, result: ScalarType | TensorType) -> Cells:
        return elementwise(function, a, to=result.element)


def _binary(name: str, text: str, function: Callable[..., Any]) -> None:
    @instruction(
        name, f"result = {text}", traits=[Trait.DIVIDES] if name in _DIVISIONS else [], ignores=HINTS
    )
    def body(core: Core, a: Scalar | Tensor, b: Scalar | Tensor) -> Cells:
        return elementwise(function, a, b)


for _name, _function in UNARY.items():
    _unary(_name, _function)
for _name, (_text, _function) in _BINARY.items():
    _binary(_name, _text, _function)


@instruction("math.fma", "result = a * b + c, rounded once", ignores=HINTS)
def _fma(core: Core, a: Scalar | Tensor, b: Scalar | Tensor, c: Scalar | Tensor) -> Cells:
    return elementwise(arithmetic.fused_multiply_add, a, b, c)


_Predicate = Literal[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"
]  # fmt: skip


@instruction(
    "arith.cmpf", "result = a predicate b; with a NaN, o… is false and u… is true", ignores=HINTS[:-1]
)
def _cmpf(core: Core, predicate: _Predicate, a: Scalar | Tensor, b: Scalar | Tensor) -> Cells:
    def compare(x: Array, y: Array) -> Array:
        if predicate[1:] in arithmetic.COMPARISONS:
            ordered = arithmetic.COMPARISONS[predicate[1:]](x, y)
        else:
            ordered = predicate in ("ord", "true")
        return np.where(np.isnan(x) | np.isnan(y), predicate[0] in "ut", ordered)

    return elementwise(compare, a, b, to=elements.i1)
