"""The activations that work element by element."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import REUSE, Tmp, read
from ptodbg.isa.ascendc.high_level.functions import Function, binary, count_of, unary
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.units.maths import Transcendental
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _swish(x: Array, beta: Array | float = 1) -> Array:
    return np.asarray(x * _sigmoid(beta * x))


def _gelu(x: Array) -> Array:
    """By the approximation with tanh."""
    return np.asarray(x * _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))


def _faster_gelu_v2(x: Array) -> Array:
    bend = 0.5 - 0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2
    return np.asarray(x * (np.sign(x + 1e-12) * bend + 0.5))


_GELU: dict[str, Any] = {
    "template": "typename T, bool highPrecision = false, bool highPerformance = false",
    "in_place": True,
}
unary("Sigmoid", "1 / (1 + exp(-{}))", Transcendental(_sigmoid))
unary("Silu", "{0} * sigmoid({0})", Transcendental(_swish), has_tmp=False)
unary("Gelu", "{0} * sigmoid(1.59577 * ({0} + 0.044715 * {0}³))", Transcendental(_gelu), **_GELU)
unary("FasterGelu", "{0} * sigmoid(1.702 * {0})", Transcendental(partial(_swish, beta=1.702)), **_GELU)
unary(
    "FasterGeluV2",
    "{0} * (0.5 + sign({0}) * (0.5 - 0.1444 * (min(|0.7071 * {0}|, 1.769) - 1.769)²))",
    Transcendental(_faster_gelu_v2),
    **_GELU,
)
binary(
    "Swish",
    "{0} * sigmoid(src1 * {0})",
    Transcendental(_swish),
    "src0, uint32_t count, __as<T> src1",
    has_tmp=False,
)
binary("GeGLU", "{} * gelu({})", Transcendental(lambda x, gate: x * _gelu(gate)))
binary(
    "ReGlu", "{} * max({}, 0)", lambda x, gate: x * np.maximum(gate, 0), on_a2a3=ANY_FLOAT, on_a5=ANY_FLOAT
)

_SWIGLU = Function(
    "SwiGLU", "src0[i] * src1[i] * sigmoid(beta * src1[i])", Transcendental(lambda x, y, b: x * _swish(y, b))
)


@_SWIGLU.record("src0 src1")
def _swiglu(
    core: Core,
    dst: Out[Pointer],
    src0: Pointer,
    src1: Pointer,
    beta: Scalar,
    tmp: Tmp = None,
    count: int | None = None,
    *,
    is_reuse_source: bool,
) -> None:
    count = count_of(count, src0)
    _SWIGLU.run(core, dst, read(core, src0, count), read(core, src1, count), beta)


declare_call("SwiGLU", REUSE, "dst, src0, src1, float beta, tmp?, uint32_t count?")
