"""The mathematical functions and the activations that work element by element."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    ALL_OF_IT,
    ANY_FLOAT,
    ONLY_ON_A5,
    REUSE,
    Tmp,
    approximated,
    call,
    declare_call,
    read,
    reused,
    scratch,
    scratch_on_a2a3,
    size_of,
    taken,
    with_config,
    write,
)
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import InOut, Out, Scalar, Scratch
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units import maths
from ptodbg.isa.units.maths import Transcendental
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.arithmetic import fused_multiply_add
from ptodbg.numerics.elements import FLOATS, INT16, SMALL_INTEGERS, Array, Element, f32, i32, i64

_LARGEST_HALF = 65504
_HALF_RANGE = (-_LARGEST_HALF, _LARGEST_HALF)


@dataclass(frozen=True)
class _Function:
    name: str
    formula: str
    compute: Callable[..., Array]
    _: KW_ONLY
    template: str = REUSE
    on_a2a3: Sequence[Element] = FLOATS
    on_a5: Sequence[Element] = FLOATS
    domain: tuple[float, float] | None = None
    """Beyond it the manual calls the result invalid."""
    has_tmp: bool = True
    spills_on_a5: Callable[[Any], object] = lambda o: False
    """Whether it needs tmp there too. Most work in registers."""
    reuses_source: bool = False
    """For the others isReuseSource is reserved."""
    in_place: bool = False
    """On a2a3. On a5 each reads a register, and then writes it."""

    def scratch_bytes(self, o: Any) -> int:
        if o.core.target is A2A3:
            return ALL_OF_IT if self.has_tmp else 0
        return (getattr(o, "count", None) or size_of(o.dst)) * f32.size if self.spills_on_a5(o) else 0

    def spoilt_elements(self, o: Any) -> int:
        is_spoilt = o.is_reuse_source and o.src.element is f32 and self.scratch_bytes(o)
        return _count(getattr(o, "count", None), o.src) if is_spoilt else 0

    def record(self, sources: str) -> Callable[[Any], Any]:
        amount = "all on a2a3, and where a5 needs any 4 bytes an element,"
        return call(
            self.name,
            f"dst[i] = {self.formula}, for i < count",
            a2a3=[element_in("dst", self.on_a2a3) if self.on_a2a3 else ONLY_ON_A5],
            a5=[element_in("dst", self.on_a5)],
            hazards=[
                *(scratch(amount, f"dst {sources}", self.scratch_bytes) if self.has_tmp else ()),
                *([reused("src", self.spoilt_elements)] if self.reuses_source else ()),
            ],
            # They choose among the library's approximations, or are reserved.
            ignores=["highPrecision", "highPerformance", "config_iterationNum", "config_isReuseSource"],
            is_exact=not maths.rounding_traits(self.compute),
            note="Without count it takes the whole source.",
        )

    def run(self, core: Core, dst: Pointer, *sources: Cells) -> None:
        result = elementwise(self.compute, *sources, to=dst.element)
        if dst.element.is_float and maths.rounding_traits(self.compute):
            result = approximated(core, result)
        write(core, dst, result, in_place=self.in_place or core.target is not A2A3)

    def check_domain(self, core: Core, source: Cells) -> None:
        if self.domain:
            (lowest, highest), numbers = self.domain, source.numbers
            outside = ((numbers < lowest) | (numbers > highest)) & np.isfinite(numbers)
            if (outside := outside & ~source.undefined_array).any():
                message = (
                    f"{self.name} is given {numbers[outside][0]:g}, and promises a result only from "
                    f"{lowest:g} to {highest:g}; ptodbg gives that of its formula"
                )
                core.report("target-dependent", message, "Bring the source into that range.", "warning")


def _count(given: int | None, *sources: Pointer | Cells) -> int:
    return size_of(next(s for s in sources if isinstance(s, Pointer))) if given is None else given


def _with_algorithms(name: str, default: str, algorithms: str, more: str = "") -> str:
    """The template parameters of a function that has a choice of them."""
    declare(
        "AscendC",
        f"enum class {name}Algo {{ {algorithms} }};\n"
        f"struct {name}Config {{ {name}Algo algo = {name}Algo::{algorithms.split(',')[0]}; {more} }};\n"
        f"constexpr {name}Config {default} = {{}};",
    )
    return f"{REUSE}, const {name}Config& config = {default}"


def _unary(name: str, formula: str, compute: Callable[..., Array], **options: Any) -> None:
    function = _Function(name, formula.format("src[i]"), compute, **options)

    @function.record("src")
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        tmp: Tmp = None,
        count: int | None = None,
        *,
        is_reuse_source: bool = False,
        config_algo: str = "",
    ) -> None:
        source = read(core, src, _count(count, src))
        if config_algo != "RADIAN_REDUCTION":
            function.check_domain(core, source)
        function.run(core, dst, source)

    declare_call(name, function.template, f"dst, src, {'tmp?, ' if function.has_tmp else ''}uint32_t count?")


def _binary(name: str, formula: str, compute: Callable[..., Array], *forms: str, **options: Any) -> None:
    """Each form gives the parameters after dst, where they are not the usual ones."""
    function = _Function(name, formula.format("src0[i]", "src1[i]"), compute, **options)

    @function.record("src0 src1")
    def body(
        core: Core,
        dst: Out[Pointer],
        src0: Pointer | Scalar,
        src1: Pointer | Scalar,
        tmp: Tmp = None,
        count: int | None = None,
        *,
        is_reuse_source: bool = False,
        config_algo: str = "",
    ) -> None:
        count = _count(count, src0, src1)
        function.run(core, dst, taken(core, src0, count), taken(core, src1, count))

    for form in forms or ["src0, src1, tmp?, uint32_t count?"]:
        declare_call(name, function.template, f"dst, {form}")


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

_unary("Sin", "sin({})", maths.sin, **_periodic("Sin"))
_unary("Cos", "cos({})", maths.cos, **_periodic("Cos"))
_unary("Tan", "tan({})", maths.tan, domain=_HALF_RANGE)
_unary("Asin", "asin({})", maths.asin, domain=(-1, 1))
_unary("Acos", "acos({})", maths.acos, domain=(-1, 1))
_unary("Atan", "atan({})", maths.atan, template=_ATAN)
_unary("Sinh", "sinh({})", maths.sinh)
_unary("Cosh", "cosh({})", maths.cosh)
_unary("Tanh", "tanh({})", maths.tanh, template=_TANH)
_unary("Asinh", "asinh({})", maths.asinh, domain=_HALF_RANGE)
_unary("Acosh", "acosh({})", maths.acosh, domain=(1, _LARGEST_HALF))
_unary("Atanh", "atanh({})", maths.atanh, domain=(-0.99, 0.99))
_unary("Erf", "erf({})", maths.erf, template=_ERF)
_unary("Erfc", "1 - erf({})", maths.erfc)
_unary("Lgamma", "ln |Γ({})|", maths.lgamma, reuses_source=True, spills_on_a5=lambda o: True)
_unary("Digamma", "Γ'({0}) / Γ({0})", maths.digamma, reuses_source=True)
_unary("Log", "ln({})", maths.log, has_tmp=False)
_unary("Log2", "log2({})", maths.log2)
_unary("Log10", "log10({})", maths.log10, has_tmp=False)
_unary("Floor", "floor({})", np.floor)
_unary("Ceil", "ceil({})", np.ceil)
_unary("Trunc", "trunc({})", np.trunc, in_place=True)
_unary("Round", "the whole number nearest to {}, or the even one", np.rint, in_place=True)
_unary(
    "Rint",
    "the whole number nearest to {}, or the even one",
    np.rint,
    template=with_config("Rint", "DEFAULT_RINT_CONFIG"),
    on_a2a3=(),
)
_unary("Frac", "{0} - trunc({0})", lambda x: x - np.trunc(x))
_unary("Sign", "-1, 0 or 1 by the sign of {}", lambda x: 1 * (x > 0) - (x < 0), on_a5=(*FLOATS, i64))
_binary("Hypot", "sqrt({}² + {}²)", Transcendental(np.hypot), on_a2a3=(), on_a5=ANY_FLOAT)
_binary("Fmod", "{0} - trunc({0} / {1}) * {1}", Transcendental(np.fmod), template=_FMOD)
_binary("Xor", "{} ^ {}", np.bitwise_xor, on_a2a3=INT16, on_a5=SMALL_INTEGERS)
_binary(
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
_binary("ClampMax", "min({}, {})", np.minimum, "src0, tmp?, __as<T> src1, uint32_t count")
_binary("ClampMin", "max({}, {})", np.maximum, "src0, tmp?, __as<T> src1, uint32_t count")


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
_unary("Sigmoid", "1 / (1 + exp(-{}))", Transcendental(_sigmoid))
_unary("Silu", "{0} * sigmoid({0})", Transcendental(_swish), has_tmp=False)
_unary("Gelu", "{0} * sigmoid(1.59577 * ({0} + 0.044715 * {0}³))", Transcendental(_gelu), **_GELU)
_unary("FasterGelu", "{0} * sigmoid(1.702 * {0})", Transcendental(partial(_swish, beta=1.702)), **_GELU)
_unary(
    "FasterGeluV2",
    "{0} * (0.5 + sign({0}) * (0.5 - 0.1444 * (min(|0.7071 * {0}|, 1.769) - 1.769)²))",
    Transcendental(_faster_gelu_v2),
    **_GELU,
)
_binary(
    "Swish",
    "{0} * sigmoid(src1 * {0})",
    Transcendental(_swish),
    "src0, uint32_t count, __as<T> src1",
    has_tmp=False,
)
_binary("GeGLU", "{} * gelu({})", Transcendental(lambda x, gate: x * _gelu(gate)))
_binary(
    "ReGlu", "{} * max({}, 0)", lambda x, gate: x * np.maximum(gate, 0), on_a2a3=ANY_FLOAT, on_a5=ANY_FLOAT
)

_SWIGLU = _Function(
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
    count = _count(count, src0)
    _SWIGLU.run(core, dst, read(core, src0, count), read(core, src1, count), beta)


def _exp_by_series(x: Array, terms: Array) -> Array:
    whole = np.floor(x)
    series = sum((x - whole) ** n / math.factorial(n) for n in range(min(int(terms), 30) + 1))
    return np.where((terms > 0) & np.isfinite(x), np.exp(whole) * series, np.exp(x))


_EXP = _Function(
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


_FMA = _Function("Fma", "src0[i] * src1[i] + src2[i], rounded once", fused_multiply_add, on_a2a3=())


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


declare_call("SwiGLU", REUSE, "dst, src0, src1, float beta, tmp?, uint32_t count?")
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
