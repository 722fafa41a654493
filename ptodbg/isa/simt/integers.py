"""The integer functions of SIMT code: wide products, and the counting and moving of bits."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.families import elementwise
from ptodbg.isa.simt.maths import calling, lanewise
from ptodbg.isa.simt.warps import Signedness, read_as
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import INT32, INT64, Array
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType

_LANEWISE = [Trait.LANEWISE]


def _wide(numbers: Array) -> Array:
    return numbers.astype(f"{numbers.dtype.kind}8")


def _high_half(a: Array, b: Array) -> Array:
    if a.itemsize < 8:
        return np.asarray(_wide(a) * _wide(b) >> 32)
    (a_high, a_low), (b_high, b_low) = ((n >> 32, n & 0xFFFF_FFFF) for n in (a, b))
    middle = a_high * b_low + ((a_low * b_low).astype(np.uint64) >> 32).astype(a.dtype)
    return np.asarray(a_high * b_high + (middle >> 32) + ((middle & 0xFFFF_FFFF) + a_low * b_high >> 32))


@instruction(
    "pto.mulhi",
    "result = the high half of a * b",
    traits=_LANEWISE,
    rules=[same_element("a b result"), element_in("a", (*INT32, *INT64))],
)
def _mulhi(
    core: Core, a: Scalar, b: Scalar, *, signedness: Signedness | None = None, result: ScalarType
) -> Cells:
    return elementwise(_high_half, read_as(a, signedness), read_as(b, signedness), to=result.element)


@instruction(
    "pto.mul_i32toi64", "result = a * b, in 64 bits", traits=_LANEWISE, rules=[element_in("a b", INT32)]
)
def _product(
    core: Core, a: Scalar, b: Scalar, *, signedness: Signedness | None = None, result: ScalarType
) -> Cells:
    operands = read_as(a, signedness), read_as(b, signedness)
    return elementwise(lambda x, y: _wide(x) * _wide(y), *operands, to=result.element)


def _permuted(high: Array, low: Array, selector: Array) -> Array:
    low, high, selector = (each.astype(np.uint32).astype(np.uint64) for each in (low, high, selector))
    return np.asarray(
        sum(((high << 32 | low) >> 8 * (selector >> 4 * n & 7) & 255) << 8 * n for n in range(4))
    )


def _bits(numbers: Array) -> Array:
    """Along a new last axis, the lowest first."""
    return np.unpackbits(np.ascontiguousarray(numbers[..., None]).view(np.uint8), axis=-1, bitorder="little")


def _reversed(numbers: Array) -> Array:
    return np.packbits(_bits(numbers)[..., ::-1], axis=-1, bitorder="little").view(numbers.dtype)[..., 0]


lanewise(
    "pto.prmt", "four of the bytes of a:b, each picked by the low three bits of a nibble of c", _permuted, 3
)
lanewise("simt.popc", "how many bits of a are set", lambda a: _bits(a).sum(-1))
lanewise("simt.clz", "how many zeros lead a", lambda a: (_bits(a)[..., ::-1].cumsum(-1) == 0).sum(-1))
lanewise(
    "simt.ffs", "where a's lowest set bit is, from 1; else 0", lambda a: (_bits(a).argmax(-1) + 1) * (a != 0)
)
lanewise("simt.ctz", "how many zeros end a", lambda a: (_bits(a).cumsum(-1) == 0).sum(-1))
lanewise("simt.brev", "the bits of a, in reverse", _reversed)

_COUNTS = ("popc", "clz", "ffs")
declare(
    "",
    "".join(calling(f"__{name}", f"simt.{name}", 1, result="int32_t") for name in _COUNTS)
    + calling("__brev", "simt.brev", 1)
    + calling("__mulhi", "pto.mulhi", 2, "int32_t")
    + calling("__umulhi", "pto.mulhi", 2, "uint32_t")
    + calling("__mul64hi", "pto.mulhi", 2, "int64_t")
    + calling("__umul64hi", "pto.mulhi", 2, "uint64_t")
    + calling("__mul_i32toi64", "pto.mul_i32toi64", 2, "int32_t", "int64_t")
    + """
uint64_t __mul_i32toi64(uint32_t a, uint32_t b) { return __op<uint64_t>("pto.mul_i32toi64", a, b); }
uint32_t __byte_perm(uint32_t x, uint32_t y, uint32_t s) { return __op<uint32_t>("pto.prmt", y, x, s); }
int32_t __mul24(int32_t a, int32_t b) { return int64_t(a << 8 >> 8) * (b << 8 >> 8); }
uint32_t __umul24(uint32_t a, uint32_t b) { return (a & 0xffffff) * (b & 0xffffff); }
uint32_t __sad(int32_t a, int32_t b, uint32_t c) { return (a < b ? uint32_t(b) - a : uint32_t(a) - b) + c; }
uint32_t __usad(uint32_t a, uint32_t b, uint32_t c) { return (a < b ? b - a : a - b) + c; }
template <typename T> T __hadd(T a, T b) {
    if constexpr (__is_integral(T)) return int64_t(a) + b >> 1; else return a + b;
}
int32_t __rhadd(int32_t a, int32_t b) { return int64_t(a) + b + 1 >> 1; }
uint32_t __uhadd(uint32_t a, uint32_t b) { return uint64_t(a) + b >> 1; }
uint32_t __urhadd(uint32_t a, uint32_t b) { return uint64_t(a) + b + 1 >> 1; }
template <typename T, typename... None> T abs(T a, None...) { return std::abs(a); }
template <typename... None> long labs(long a, None...) { return std::abs(a); }
template <typename... None> long long llabs(long long a, None...) { return std::abs(a); }
"""
    + "".join(
        f"{type} {prefix}{extreme}({type} a, {type} b) {{ return std::{extreme}(a, b); }}\n"
        for prefix, type in (("u", "uint32_t"), ("ll", "int64_t"), ("ull", "uint64_t"))
        for extreme in ("min", "max")
    ),
)
declare(
    "AscendC::Simt",
    "".join(calling(name.title(), f"simt.{name}", 1, result="int32_t") for name in _COUNTS)
    + calling("Brev", "simt.brev", 1)
    + calling("MulHi", "pto.mulhi", 2)
    + """
template <typename T> T BytePerm(T x, T y, T s) { return __byte_perm(x, y, s); }
template <typename T> T UintDiv(T dividend, __as<T> magic, __as<T> shift) {
    return dividend + MulHi(dividend, magic) >> shift;
}
""",
)
