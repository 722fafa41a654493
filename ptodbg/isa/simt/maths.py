"""The maths library. Where MLIR's `math` has a function, its C++ names stand for that op."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, same_element
from ptodbg.isa.families import elementwise
from ptodbg.isa.units import compare, maths
from ptodbg.isa.units.maths import Transcendental
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import arithmetic
from ptodbg.numerics.conversion import Rounding, round_to_integral
from ptodbg.numerics.elements import Array
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, TensorType

_FLOATS = [each("a b c", "holds/hold floats", lambda type: type.element.is_float)]


def lanewise(name: str, text: str, function: Callable[..., Any], count: int = 1, **details: Any) -> None:
    def one(core: Core, a: Scalar | Tensor, *, result: ScalarType | TensorType) -> Cells:
        return elementwise(function, a, to=result.element)

    def two(core: Core, a: Scalar | Tensor, b: Scalar | Tensor, *, result: ScalarType | TensorType) -> Cells:
        return elementwise(function, a, b, to=result.element)

    def three(
        core: Core,
        a: Scalar | Tensor,
        b: Scalar | Tensor,
        c: Scalar | Tensor,
        *,
        result: ScalarType | TensorType,
    ) -> Cells:
        return elementwise(function, a, b, c, to=result.element)

    bodies: list[Callable[..., Cells]] = [one, two, three]
    traits = [Trait.LANEWISE, *maths.rounding_traits(function)]
    instruction(name, f"result = {text}", traits=traits, **details)(bodies[count - 1])


_PTO: dict[str, tuple[str, Callable[..., Any], int]] = {
    "absf": ("|a|", np.abs, 1),
    "sqrt": ("sqrt(a)", np.sqrt, 1),
    "exp": ("exp(a)", maths.exp, 1),
    "log": ("log(a)", maths.log, 1),
    "sin": ("sin(a)", maths.sin, 1),
    "cos": ("cos(a)", maths.cos, 1),
    "ceil": ("ceil(a)", np.ceil, 1),
    "floor": ("floor(a)", np.floor, 1),
    "rint": ("a as a whole number, ties to even", np.rint, 1),
    "round": (
        "a as a whole number, ties away from zero",
        lambda a: round_to_integral(a, Rounding.NEAREST_AWAY),
        1,
    ),
    "pow": ("a ** b", maths.power, 2),
    "fmin": ("min(a, b), passing over a NaN", compare.minimum_number, 2),
    "fmax": ("max(a, b), passing over a NaN", compare.maximum_number, 2),
    "fma": ("a * b + c, rounded once", arithmetic.fused_multiply_add, 3),
}
for _name, _row in _PTO.items():
    lanewise(f"pto.{_name}", *_row, rules=[*_FLOATS, same_element("a b c result")])


def _of_python(
    function: Callable[..., float], at_error: Callable[..., float] = lambda *_: math.nan
) -> Transcendental:
    """NumPy lacks these, so they do go number by number."""

    def total(*numbers: float) -> float:
        try:
            return function(*numbers)
        except (ValueError, OverflowError):
            return at_error(*numbers)

    return Transcendental(np.vectorize(total, otypes=[float]))


def _pole_of_gamma(x: float) -> float:
    return math.nan if x < 0 else math.copysign(math.inf, x)


def _scaled_erfc(x: float) -> float:
    if x < 25:
        return math.exp(x * x) * math.erfc(x)
    return (1 - 1 / (2 * x * x) + 3 / (4 * x * x * x * x)) / (x * math.sqrt(math.pi))


def _erfinv(x: Array) -> Array:
    return np.where(
        abs(x) < 1e-5, x * math.sqrt(math.pi) / 2, -np.sign(x) * _quantile((1 - abs(x)) / 2) / math.sqrt(2)
    )


def _sinpi(x: Array) -> Array:
    whole = np.rint(x)
    return np.where(x == whole, x * 0, np.sin(np.pi * (x - whole)) * (1 - 2 * (whole % 2)))


def _cospi(x: Array) -> Array:
    return _sinpi(0.5 - np.fmod(abs(x), 2)) + 0.0


_erfc = _of_python(math.erfc)
_quantile = _of_python(NormalDist().inv_cdf, lambda p: {0: -math.inf, 1: math.inf}.get(p, math.nan))
_OWN: dict[str, tuple[str, Callable[..., Any], int]] = {
    "exp10": ("10 ** a", Transcendental(lambda a: 10.0**a), 1),
    "sinpi": ("sin(pi * a)", Transcendental(_sinpi), 1),
    "cospi": ("cos(pi * a)", Transcendental(_cospi), 1),
    "tanpi": ("tan(pi * a)", Transcendental(lambda a: _sinpi(a) / _cospi(a)), 1),
    "rcbrt": ("1 / cbrt(a)", Transcendental(lambda a: 1 / np.cbrt(a)), 1),
    "logb": ("the exponent of a", Transcendental(lambda a: np.floor(np.log2(abs(a)))), 1),
    "erfc": ("1 - erf(a)", _erfc, 1),
    "erfcx": ("exp(a * a) * erfc(a)", _of_python(_scaled_erfc, lambda _: math.inf), 1),
    "erfinv": ("the x whose erf is a", Transcendental(_erfinv), 1),
    "erfcinv": ("the x whose erfc is a", Transcendental(lambda a: -_quantile(a / 2) / math.sqrt(2)), 1),
    "normcdf": (
        "the standard normal distribution at a",
        Transcendental(lambda a: _erfc(-a / math.sqrt(2)) / 2),
        1,
    ),
    "normcdfinv": ("the x whose normcdf is a", _quantile, 1),
    "tgamma": ("gamma(a)", _of_python(math.gamma, _pole_of_gamma), 1),
    "lgamma": ("log |gamma(a)|", _of_python(math.lgamma, lambda _: math.inf), 1),
    "hypot": ("sqrt(a * a + b * b)", Transcendental(np.hypot), 2),
    "rhypot": ("1 / sqrt(a * a + b * b)", Transcendental(lambda a, b: 1 / np.hypot(a, b)), 2),
    "fdim": ("max(a - b, 0)", lambda a, b: np.where(a <= b, 0, a - b), 2),
    "remainder": ("a - b * rint(a / b), exactly", _of_python(math.remainder), 2),
    "nextafter": ("the float next to a, toward b", np.nextafter, 2),
}
for _name, _row in _OWN.items():
    lanewise(f"simt.{_name}", *_row)
lanewise("simt.ldexp", "a * 2 ** b", lambda a, b: np.ldexp(a, b.clip(-999, 999).astype(np.int32)), 2)
lanewise("simt.frexp", "the n that brings |a| / 2 ** n from 0.5 to below 1", lambda a: np.frexp(a)[1])

# C++. Each is a template with an empty pack, so that it gives way to a program's own.

_OPS = {
    **{
        name: (f"math.{name}", 1)
        for name in ("sqrt", "rsqrt", "cbrt", "floor", "ceil", "trunc", "round", "erf")
    },
    **{name: (f"math.{name}", 1) for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")},
    **{
        f"{a}{name}{h}": (f"math.{a}{name}{h}", 1)
        for name in ("sin", "cos", "tan")
        for a in ("", "a")
        for h in ("", "h")
    },
    **{name: (f"simt.{name}", count) for name, (_, _, count) in _OWN.items()},
    **dict.fromkeys(("rint", "nearbyint"), ("math.roundeven", 1)),
    "fabs": ("math.absf", 1),
    "pow": ("math.powf", 2),
    "atan2": ("math.atan2", 2),
    "copysign": ("math.copysign", 2),
    "fmod": ("arith.remf", 2),
    "fmax": ("arith.maxnumf", 2),
    "fmin": ("arith.minnumf", 2),
    "fdivide": ("arith.divf", 2),
    "fma": ("math.fma", 3),
}
"""By C's name, less its `f`."""
_FORMER = {"fabs": "", "fmax": "", "fmin": "", "fdivide": "", "normcdfinv": "", "fmod": "Mod"}
_FORMER |= {"copysign": "CopySign", "nearbyint": "NearbyInt", "nextafter": "NextAfter"}
_OF_THE_COMPILER = (
    "exp",
    "log",
    "pow",
    "sqrt",
    "fabs",
    "floor",
    "ceil",
    "rint",
    "round",
    "fmax",
    "fmin",
    "fma",
)
_OF_HALVES = ("cos", "sin", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10", "sqrt", "rsqrt")
_OF_HALVES += ("floor", "rint", "ceil", "trunc")  # type: ignore[assignment]


def calling(name: str, op: str, count: int, type: str = "T", result: str = "") -> str:
    """A C++ function that is the op, on operands of one type."""
    names, generic = "abc"[:count], "typename T, " if type == "T" else ""
    parameters = ", ".join(
        f"{f'__as<{type}>' if generic and n else type} {each}" for n, each in enumerate(names)
    )
    body = f'return __op<{result or type}>("{op}", {", ".join(names)});'
    return (
        f"template <{generic}typename... None> {result or type} {name}({parameters}, None...) {{ {body} }}\n"
    )


declare(
    "",
    "".join(calling(f"{name}f", op, count, "float") for name, (op, count) in _OPS.items())
    + "".join(calling(f"__{name}f", *_OPS[name], "float") for name in _OF_THE_COMPILER)
    + "".join(calling(f"__builtin_cce_{name}f", *_OPS[name], "float") for name in ("exp", "log", "sqrt"))
    + "".join(calling(f"h{name}", *_OPS[name]) for name in _OF_HALVES)
    + "".join(
        f"template <typename T> __short<T, 2> h2{name}(__short<T, 2> a) "
        f"{{ return {{h{name}(a.x), h{name}(a.y)}}; }}\n"
        for name in (*_OF_HALVES, "rcp")
    )
    + "".join(calling(name, f"math.{name}", 1, "float", "bool") for name in ("isnan", "isinf", "isfinite"))
    + "".join(calling(f"__h{name}", f"math.{name}", 1, result="bool") for name in ("isnan", "isinf"))
    + "".join(
        calling(name, op, count)
        for name, op, count in (
            *(("__habs", "math.absf", 1), ("__hneg", "arith.negf", 1), ("__hfma", "math.fma", 3)),
            *(("__hmax", "arith.maxnumf", 2), ("__hmin", "arith.minnumf", 2)),
            *(("__hmax_nan", "arith.maximumf", 2), ("__hmin_nan", "arith.minimumf", 2)),
            *(("__hsub", "arith.subf", 2), ("__hmul", "arith.mulf", 2), ("__hdiv", "arith.divf", 2)),
        )
    )
    + "".join(
        f"template <typename T> bool __h{name}(T a, T b) "
        f'{{ return __op<bool>("arith.cmpf", "{mode}", a, b); }}\n'
        for test in compare.COMPARISONS
        for name, mode in ((test, f"o{test}"), (f"{test}u", f"u{test}"))
    )
    + """
template <typename T> T hrcp(T a) { return T(1) / a; }
float __fdividef(float a, float b) { return a / b; }
float __saturatef(float a) { return fminf(fmaxf(a, 0), 1); }
template <typename... None> float ldexpf(float a, long n, None...) { return __op<float>("simt.ldexp", a, n); }
template <typename... None> float scalbnf(float a, int n, None...) { return ldexpf(a, n); }
template <typename... None> float scalblnf(float a, long n, None...) { return ldexpf(a, n); }
template <typename P> float frexpf(float a, P n) { return ldexpf(a, -(*n = __op<int>("simt.frexp", a))); }
template <typename P> float modff(float a, P whole) {
    *whole = truncf(a);
    return copysignf(isinf(a) ? 0 : a - *whole, a);
}
template <typename S, typename C> void sincosf(float a, S s, C c) { *s = sinf(a); *c = cosf(a); }
template <typename S, typename C> void sincospif(float a, S s, C c) { *s = sinpif(a); *c = cospif(a); }
template <typename... None> int signbit(float a, None...) { return __float_as_uint(a) >> 31; }
template <typename... None> long lroundf(float a, None...) { return __float2ll_rna(a); }
template <typename... None> long long llroundf(float a, None...) { return __float2ll_rna(a); }
template <typename... None> long lrintf(float a, None...) { return __float2ll_rn(a); }
template <typename... None> long long llrintf(float a, None...) { return __float2ll_rn(a); }
float norm3df(float a, float b, float c) { return hypotf(hypotf(a, b), c); }
float norm4df(float a, float b, float c, float d) { return hypotf(hypotf(a, b), hypotf(c, d)); }
float rnorm3df(float a, float b, float c) { return rhypotf(hypotf(a, b), c); }
float rnorm4df(float a, float b, float c, float d) { return rhypotf(hypotf(a, b), hypotf(c, d)); }
constexpr float ASCRT_INF_F = __builtin_inff(), ASCRT_NAN_F = __builtin_nanf(""), ASCRT_NEG_ZERO_F = -0.0f;
constexpr float ASCRT_MAX_NORMAL_F = __FLT_MAX__, ASCRT_MIN_DENORM_F = __FLT_DENORM_MIN__;
constexpr float ASCRT_ZERO_F = 0, ASCRT_ONE_F = 1;
"""
    + "".join(
        f"constexpr float ASCRT_{name}_F = {number!r};\n"
        for name, number in {
            "PI": math.pi,
            "PIO2": math.pi / 2,
            "PIO4": math.pi / 4,
            "3PIO4": 0.75 * math.pi,
            "2_OVER_PI": 2 / math.pi,
            "SQRT_2_OVER_PI": math.sqrt(2 / math.pi),
            "THIRD": 1 / 3,
            "SQRT_TWO": math.sqrt(2),
            "SQRT_HALF": math.sqrt(0.5),
            "LN2": math.log(2),
            "LNT": math.log(10),
            "L2E": math.log2(math.e),
            "L2T": math.log2(10),
            "LG2": math.log10(2),
            "LGE": math.log10(math.e),
        }.items()
    ),
)
declare(
    "AscendC::Simt",
    "".join(
        calling(former, *row)
        for name, row in _OPS.items()
        if (former := _FORMER.get(name, name.capitalize()))
    )
    + "".join(
        calling(f"Is{name}", f"math.is{name.lower()}", 1, result="bool") for name in ("Nan", "Inf", "Finite")
    )
    + """
template <typename T> T Abs(T a) {
    if constexpr (__is_integral(T)) return a < 0 ? -a : a; else return __habs(a);
}
template <typename T> T Max(T a, T b) {
    if constexpr (__is_integral(T)) return a < b ? b : a; else return __hmax(a, b);
}
template <typename T> T Min(T a, T b) {
    if constexpr (__is_integral(T)) return b < a ? b : a; else return __hmin(a, b);
}
template <typename T> void Sincos(T a, T& s, T& c) { s = Sin(a); c = Cos(a); }
template <typename T> void Sincospi(T a, T& s, T& c) { s = Sinpi(a); c = Cospi(a); }
template <typename T, typename U> T Ldexp(T a, U n) { return ldexpf(a, n); }
template <typename T, typename U> T ScaLbn(T a, U n) { return ldexpf(a, n); }
template <typename T, typename U> T Frexp(T a, U& n) { return frexpf(a, &n); }
""",
)
