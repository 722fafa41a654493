"""The mathematical functions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    REUSE,
    Tmp,
    approximated,
    call,
    read,
    scratch,
    scratch_on_a2a3,
    with_config,
    write,
)
from ptodbg.isa.ascendc.high_level.functions import Function, binary, unary
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import InOut, Out, Scalar, Scratch
from ptodbg.isa.define.rules import ONLY_ON_A5, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units import maths
from ptodbg.isa.units.maths import Transcendental
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.arithmetic import fused_multiply_add
from ptodbg.numerics.elements import FLOATS, INT16, SMALL_INTEGERS, Array, f32, i32, i64

_LARGEST_HALF = 65504
_HALF_RANGE = (-_LARGEST_HALF, _LARGEST_HALF)


def _with_algorithms(name: str, default: str, algorithms: str, more: str = "") -> str:
    """The template parameters of a function that has a choice of them."""
    declare(
        "AscendC",
        f"enum class {name}Algo {{ {algorithms} }};\n"
        f"struct {name}Config {{ {name}Algo algo = {name}Algo::{algorithms.split(',')[0]}; {more} }};\n"
        f"constexpr {name}Config {default} = {{}};",
    )
    return f"{REUSE}, const {name}Config& config = {default}"


def _periodic(name: str) -> dict[str, Any]:
    return {
        "template": _with_algorithms(
            name, f"default{name}Config", "POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION"
        ),
        "domain": _HALF_RANGE,
        "spills_on_a5": lambda o: o.config_algo == "RADIAN_REDUCTION",
        "reuses_source": True,
    }


_ATAN = _with_algorithms("Atan", "defaultAtanConfig", "TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION")
_TANH = _with_algorithms("Tanh", "DEFAULT_TANH_CONFIG", "INTRINSIC, SUBSECTION_COMPENSATION")
_ERF = _with_algorithms("Erf", "defaultErfConfig", "PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION")
_FMOD = _with_algorithms(
    "Fmod", "DEFAULT_FMOD_CONFIG", "NORMAL, ITERATION_COMPENSATION", "uint32_t iterationNum = 11;"
)
_POWER = _with_algorithms("Power", "defaultPowerConfig", "INTRINSIC, DOUBLE_FLOAT_TECH")
declare("AscendC", "constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;")

unary("Sin", "sin({})", maths.sin, **_periodic("Sin"))
unary("Cos", "cos({})", maths.cos, **_periodic("Cos"))
unary("Tan", "tan({})", maths.tan, domain=_HALF_RANGE)
unary("Asin", "asin({})", maths.asin, domain=(-1, 1))
unary("Acos", "acos({})", maths.acos, domain=(-1, 1))
unary("Atan", "atan({})", maths.atan, template=_ATAN)
unary("Sinh", "sinh({})", maths.sinh)
unary("Cosh", "cosh({})", maths.cosh)
unary("Tanh", "tanh({})", maths.tanh, template=_TANH)
unary("Asinh", "asinh({})", maths.asinh, domain=_HALF_RANGE)
unary("Acosh", "acosh({})", maths.acosh, domain=(1, _LARGEST_HALF))
unary("Atanh", "atanh({})", maths.atanh, domain=(-0.99, 0.99))
unary("Erf", "erf({})", maths.erf, template=_ERF)
unary("Erfc", "1 - erf({})", maths.erfc)
unary("Lgamma", "ln |Γ({})|", maths.lgamma, reuses_source=True, spills_on_a5=lambda o: True)
unary("Digamma", "Γ'({0}) / Γ({0})", maths.digamma, reuses_source=True)
unary("Log", "ln({})", maths.log, has_tmp=False)
unary("Log2", "log2({})", maths.log2)
unary("Log10", "log10({})", maths.log10, has_tmp=False)
unary("Floor", "floor({})", np.floor)
unary("Ceil", "ceil({})", np.ceil)
unary("Trunc", "trunc({})", np.trunc, in_place=True)
unary("Round", "the whole number nearest to {}, or the even one", np.rint, in_place=True)
unary(
    "Rint",
    "the whole number nearest to {}, or the even one",
    np.rint,
    template=with_config("Rint", "DEFAULT_RINT_CONFIG"),
    on_a2a3=(),
)
unary("Frac", "{0} - trunc({0})", lambda x: x - np.trunc(x))
unary("Sign", "-1, 0 or 1 by the sign of {}", lambda x: 1 * (x > 0) - (x < 0), on_a5=(*FLOATS, i64))
binary("Hypot", "sqrt({}² + {}²)", Transcendental(np.hypot), on_a2a3=(), on_a5=ANY_FLOAT)
binary("Fmod", "{0} - trunc({0} / {1}) * {1}", Transcendental(np.fmod), template=_FMOD)
binary("Xor", "{} ^ {}", np.bitwise_xor, on_a2a3=INT16, on_a5=SMALL_INTEGERS)
binary(
    "Power",
    "{} ** {}",
    maths.power,
    *(
        f"{pair}, tmp?, uint32_t count?"
        for pair in ("src0, src1", "src0, __as<T> src1", "__as<T> src0, src1")
    ),
    template=_POWER,
    on_a2a3=(*FLOATS, i32),
    on_a5=(*ANY_FLOAT, *SMALL_INTEGERS),
    spills_on_a5=lambda o: o.config_algo == "DOUBLE_FLOAT_TECH",
)
binary("ClampMax", "min({}, {})", np.minimum, "src0, tmp?, __as<T> src1, uint32_t count")
binary("ClampMin", "max({}, {})", np.maximum, "src0, tmp?, __as<T> src1, uint32_t count")


def _exp_by_series(x: Array, terms: Array) -> Array:
    whole = np.floor(x)
    series = sum((x - whole) ** n / math.factorial(n) for n in range(min(int(terms), 30) + 1))
    return np.where((terms > 0) & np.isfinite(x), np.exp(whole) * series, np.exp(x))


_EXP = Function(
    "Exp",
    "exp(src[i]), with a Taylor series up to the power taylor_expand_level, if not 0, for the fraction",
    Transcendental(_exp_by_series),
    spills_on_a5=lambda o: o.taylor_expand_level,
    reuses_source=True,
)


@_EXP.record("src")
def _exp(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    tmp: Tmp = None,
    *,
    count: int,
    taylor_expand_level: int,
    is_reuse_source: bool,
) -> None:
    _EXP.run(core, dst, read(core, src, count), Cells.of(taylor_expand_level, i32))


_FMA = Function("Fma", "src0[i] * src1[i] + src2[i], rounded once", fused_multiply_add, on_a2a3=())


@_FMA.record("src0 src1 src2")
def _fma(
    core: Core, dst: Out[Pointer], src0: Pointer, src1: Pointer, src2: Pointer, tmp: Tmp = None, *, count: int
) -> None:
    _FMA.run(core, dst, *(read(core, source, count) for source in (src0, src1, src2)))


@call(
    "SinCos",
    "dst0[i] = sin(src[i]) and dst1[i] = cos(src[i]), for i < count",
    element_in("src", FLOATS),
    a2a3=[ONLY_ON_A5],
    hazards=scratch("4 bytes an element", "dst0 dst1 src", lambda o: o.count * f32.size),
    ignores=["config_isReuseSource"],
    is_exact=False,
)
def _sin_cos(
    core: Core, dst0: Out[Pointer], dst1: Out[Pointer], src: Pointer, tmp: Tmp = None, *, count: int
) -> None:
    source = read(core, src, count)
    for dst, function in ((dst0, maths.sin), (dst1, maths.cos)):
        write(core, dst, approximated(core, elementwise(function, source)))


@call(
    "Axpy",
    "dst[i] += src[i] * scalar, for i < count, in f32",
    element_in("dst src", FLOATS),
    Rule("dst is no narrower than src", lambda o: o.dst.element.size >= o.src.element.size),
    hazards=scratch_on_a2a3("dst src"),
    ignores=["isReuseSource"],
)
def _axpy(
    core: Core, dst: InOut[Pointer], src: Pointer, scalar: Scalar, tmp: Scratch[Out[Pointer]], count: int
) -> None:
    product = elementwise(np.multiply, convert(read(core, src, count), f32), convert(scalar, f32))
    write(core, dst, elementwise(np.add, product, read(core, dst, count), to=dst.element), in_place=True)


declare_call(
    "Exp",
    "typename T, uint8_t taylorExpandLevel, bool isReuseSource = false",
    "dst, src, tmp?, uint32_t count",
)
declare_call("Fma", with_config("Fma", "DEFAULT_FMA_CONFIG"), "dst, src0, src1, src2, tmp?, uint32_t count")
declare_call(
    "SinCos", with_config("SinCos", "DEFAULT_SINCOS_CONFIG"), "dst0, dst1, src, tmp?, uint32_t count"
)
declare_call(
    "Axpy",
    "typename T, typename U, bool isReuseSource = false",
    "dst, src:U, __as<U> scalar, tmp, uint32_t count",
)
