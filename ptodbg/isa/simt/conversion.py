"""Conversions with a rounding mode, and C++'s short vectors."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.simt.warps import Signedness, read_as
from ptodbg.isa.units.compare import COMPARISONS
from ptodbg.isa.units.convert import ROUNDINGS, converted, rounded_to_whole
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import integer
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, TensorType


@instruction(
    "pto.convert",
    "result = src, rounded to the result's type",
    traits=[Trait.LANEWISE],
    rules=[
        Rule("src or the result is a float", lambda o: o.src.element.is_float or o.result.element.is_float),
        Rule("a float saturates to an integer", lambda o: o.result.element.is_float or o.saturation == "sat"),
    ],
    note="To its own type, a float is rounded to a whole number.",
)
def _convert(
    core: Core,
    src: Scalar | Tensor,
    *,
    round: Literal["r", "a", "f", "c", "z", "o"],
    saturation: Literal["sat", "nosat"],
    signedness: Signedness | None = None,
    result: ScalarType | TensorType,
) -> Cells:
    to, rounding = result.element, ROUNDINGS[round.upper()]
    if to is src.element:
        return rounded_to_whole(src, rounding)
    if to.is_integer and signedness:
        to = integer(to.bits, signed=signedness == "signed")
    cells = converted(read_as(src, signedness), to, rounding, saturate=saturation == "sat")
    return reinterpret(cells, result.element)


_FLOATS = {"float": "float", "half": "half", "bfloat16": "bfloat16_t"}
_INTEGERS = {"int": "int32_t", "uint": "uint32_t", "ll": "int64_t", "ull": "uint64_t"}
_MODES = {"rn": "r", "rz": "z", "rd": "f", "ru": "c", "rna": "a", "ro": "o"}
_NARROW = (("half", "half2", "half"), ("bfloat16", "bfloat162", "bfloat16_t"))
"""The word for one in the calls' names, that for a pair, and the type."""


def _conversions() -> str:
    """`__float2half_rn`, `__half2int_rz`, `__float22half2_rd_sat` and all their like."""
    types, lines = _FLOATS | _INTEGERS, []
    for source, to in ((a, b) for a in types for b in types if a in _FLOATS or b in _FLOATS):
        endings = (
            {"": "sat"} if to in _INTEGERS else {"": "nosat"} | ({"_sat": "sat"} if to != "float" else {})
        )
        for suffix, mode in _MODES.items():
            for ending, saturation in endings.items():
                call = f'__op<{types[to]}>("pto.convert", a, "{mode}", "{saturation}")'
                lines.append(
                    f"{types[to]} __{source}2{to}_{suffix}{ending}({types[source]} a) {{ return {call}; }}"
                )
    for one, pair, type in _NARROW:
        lines += [
            f"{type} __float2{one}(float a) {{ return __float2{one}_rn(a); }}",
            f"float __{one}2float({type} a) {{ return a; }}",
            f"{type} __ushort_as_{one}(uint16_t a) {{ return __builtin_bit_cast({type}, a); }}",
            f"__short<{type}, 2> make_{pair}({type} x, {type} y) {{ return {{x, y}}; }}",
            f"__short<{type}, 2> __halves2{pair}({type} x, {type} y) {{ return {{x, y}}; }}",
            f"__short<{type}, 2> __floats2{pair}_rn(float x, float y) {{ return make_{pair}(x, y); }}",
            f"__short<{type}, 2> __float2{pair}_rn(float a) {{ return __floats2{pair}_rn(a, a); }}",
            f"float2 __{pair}2float2(__short<{type}, 2> a) {{ return {{a.x, a.y}}; }}",
        ]
        for half, field in (("low", "x"), ("high", "y")):
            lines += [
                f"float __{half}2float(__short<{type}, 2> a) {{ return a.{field}; }}",
                f"{type} __{half}2{one}(__short<{type}, 2> a) {{ return a.{field}; }}",
                f"__short<{type}, 2> __{half}2{pair}(__short<{type}, 2> a) "
                f"{{ return {{a.{field}, a.{field}}}; }}",
            ]
        for mode in (f"{suffix}{ending}" for suffix in _MODES for ending in ("", "_sat")):
            each = f"__float2{one}_{mode}"
            lines.append(
                f"__short<{type}, 2> __float22{pair}_{mode}(float2 a) "
                f"{{ return {{{each}(a.x), {each}(a.y)}}; }}"
            )
    for word in ("int", "uint"):
        lines.append(f"float __{word}_as_float({types[word]} a) {{ return __builtin_bit_cast(float, a); }}")
        lines.append(
            f"{types[word]} __float_as_{word}(float a) {{ return __builtin_bit_cast({types[word]}, a); }}"
        )
    return "\n".join(lines)


def _short_vectors() -> str:
    types = {
        "char": "signed char",
        "uchar": "uint8_t",
        "short": "int16_t",
        "ushort": "uint16_t",
        "float": "float",
    }
    types |= {"int": "int32_t", "uint": "uint32_t", "long": "int64_t", "ulong": "uint64_t"}
    types |= {"longlong": "long long", "ulonglong": "unsigned long long"}
    lines = []
    for word, type in types.items():
        for fields in ("xy", "xyz", "xyzw"):
            name, parameters = f"{word}{len(fields)}", ", ".join(f"{type} {field}" for field in fields)
            lines.append(f"using {name} = __short<{type}, {len(fields)}>;")
            lines.append(f"{name} make_{name}({parameters}) {{ return {{{', '.join(fields)}}}; }}")
    return "\n".join(lines)


def _on_pairs() -> str:
    """`__haddx2`, `__hltx2_mask` and their like, from the calls on one half."""
    pair = "__short<T, 2>"

    def call(name: str, one: str, result: str = pair, form: str = "{{T({}), T({})}}") -> str:
        both = form.format(f"__h{one}(a.x, b.x)", f"__h{one}(a.y, b.y)")
        return f"template <typename T> {result} __h{name}({pair} a, {pair} b) {{ return {both}; }}\n"

    lines = [call(f"{name}x2", name) for name in ("add", "sub", "mul", "div", "max", "min")]
    lines += [call(f"{name}x2_nan", f"{name}_nan") for name in ("max", "min")]
    for test in (f"{name}{unordered}" for name in COMPARISONS for unordered in ("", "u")):
        lines += [call(f"{test}x2", test), call(f"b{test}x2", test, "bool", "{} && {}")]
        lines.append(call(f"{test}x2_mask", test, "uint32_t", "{} * 0xffffu | {} * 0xffff0000u"))
    for name, one in (("__habsx2", "__habs"), ("__hnegx2", "__hneg"), ("__isnanx2", "__hisnan")):
        lines.append(
            f"template <typename T> {pair} {name}({pair} a) {{ return {{T({one}(a.x)), T({one}(a.y))}}; }}\n"
        )
    return "".join(lines)


_OPERATORS = "".join(
    f"    friend __short operator{sign}(__short a, __short b) "
    f"{{ return {{T(a.x {sign} b.x), T(a.y {sign} b.y)}}; }}\n"
    f"    __short& operator{sign}=(__short b) {{ return *this = *this {sign} b; }}\n"
    for sign in "+-*/"
)
declare(
    "",
    f"""
template <typename T, int count> struct __short;
template <typename T> struct __short<T, 2> {{
    alignas(2 * sizeof(T)) T x;
    T y;
{_OPERATORS}}};
template <typename T> struct __short<T, 3> {{ T x, y, z; }};
template <typename T> struct __short<T, 4> {{ alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) T x; T y, z, w; }};
using half2 = __short<half, 2>;
using bfloat16x2_t = __short<bfloat16_t, 2>;
using uint = unsigned;
{_short_vectors()}
{_conversions()}
"""
    + _on_pairs()
    + """
template <typename T> __short<T, 2> __hfmax2(__short<T, 2> a, __short<T, 2> b, __short<T, 2> c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
""",
)
declare(
    "AscendC::Simt",
    """
enum class SatMode { NO_SAT, SAT };
template <typename T, typename U, RoundMode mode, SatMode sat = SatMode::NO_SAT> T Cast(U a) {
    constexpr auto round = mode == RoundMode::CAST_FLOOR ? "f" : mode == RoundMode::CAST_CEIL ? "c"
        : mode == RoundMode::CAST_ROUND ? "a" : mode == RoundMode::CAST_ODD ? "o"
        : mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ZERO ? "z"
        : mode == RoundMode::CAST_HYBRID ? "h" : "r";
    constexpr auto saturation = __is_integral(T) || sat == SatMode::SAT ? "sat" : "nosat";
    return __op<T>("pto.convert", a, +round, +saturation);
}
""",
)
