"""Ascend C's calls on scalars: counts of bits, conversions, and the constants of a fast division."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, poisoned
from ptodbg.isa.units.convert import converted
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import Element, f16, f32, i32, i64, u32, u64
from ptodbg.program.types import ScalarType

_A_BIT = each("count_value", "is 0 or 1", lambda bit: bit in (0, 1))
_ROUNDINGS = {
    (f16, "CAST_ODD"): Rounding.ODD,
    (i32, "CAST_RINT"): Rounding.NEAREST_EVEN,
    (i32, "CAST_ROUND"): Rounding.NEAREST_AWAY,
    (i32, "CAST_FLOOR"): Rounding.FLOOR,
    (i32, "CAST_CEIL"): Rounding.CEIL,
}


def _of_integer(compute: Callable[[int], int], value: Cells, to: Element = i64) -> Cells:
    return elementwise(lambda number: np.array(to.wrap(compute(int(number))), to.dtype), value, to=to)


def _where_bits_are(bit: int, number: int) -> int:
    return u64.wrap(number if bit else ~number)


@instruction("GetBitCount", "result = how many of the 64 bits of value_in are count_value", rules=[_A_BIT])
def _bit_count(core: Core, value_in: Scalar, *, count_value: int) -> Cells:
    return _of_integer(lambda number: _where_bits_are(count_value, number).bit_count(), value_in)


@instruction("GetSFFValue", "result = the lowest bit of value_in that is count_value, or -1", rules=[_A_BIT])
def _first_bit(core: Core, value_in: Scalar, *, count_value: int) -> Cells:
    def lowest(number: int) -> int:
        bits = _where_bits_are(count_value, number)
        return (bits & -bits).bit_length() - 1

    return _of_integer(lowest, value_in)


@instruction("CountLeadingZero", "result = how many of the 64 bits of value_in are above its highest 1")
def _leading_zeros(core: Core, value_in: Scalar) -> Cells:
    return _of_integer(lambda number: 64 - number.bit_length(), value_in)


@instruction(
    "CountBitsCntSameAsSignBit", "result = how many bits below the sign repeat it, or -1 if all of them do"
)
def _sign_bits(core: Core, value_in: Scalar) -> Cells:
    return _of_integer(lambda n: -1 if n in (0, -1) else 63 - max(n, ~n).bit_length(), value_in)


@instruction(
    "GetUintDivMagicAndShift",
    "shift = ⌈log₂ divisor⌉; magic = ⌊2^width × (2^shift - divisor) / divisor⌋ + 1",
    rules=[element_in("divisor", (u32, u64))],
    note="For a divisor of 0 both are undefined.",
)
def _magic_and_shift(core: Core, divisor: Scalar) -> tuple[Cells, Cells]:
    element = divisor.element
    if not divisor.values:
        return poisoned(divisor), poisoned(divisor)

    def shift(by: int) -> int:
        return (by - 1).bit_length()

    def magic(by: int) -> int:
        return ((1 << shift(by)) - by << element.bits) // by + 1

    return _of_integer(magic, divisor, element), _of_integer(shift, divisor, element)


@instruction(
    "ScalarCast",
    "result = value_in, rounded by round_mode",
    rules=[
        element_in("value_in", [f32]),
        Rule(
            "it makes a half by CAST_ODD, or an int32_t by CAST_RINT, CAST_ROUND, CAST_FLOOR or CAST_CEIL",
            lambda o: (o.result.element, o.round_mode) in _ROUNDINGS,
        ),
    ],
)
def _scalar_cast(core: Core, value_in: Scalar, *, round_mode: str, result: ScalarType) -> Cells:
    rounding = _ROUNDINGS.get((result.element, round_mode), Rounding.NEAREST_EVEN)
    return converted(value_in, result.element, rounding, saturate=result.element.is_integer)


declare(
    "AscendC",
    """
template <int countValue> int64_t GetBitCount(uint64_t valueIn);
template <int countValue> int64_t GetSFFValue(uint64_t valueIn);
int64_t CountLeadingZero(uint64_t valueIn);
int64_t CountBitsCntSameAsSignBit(int64_t valueIn);
template <typename T> void GetUintDivMagicAndShift(T& magic, T& shift, T divisor);
template <typename T, typename U, RoundMode roundMode> U ScalarCast(T valueIn);
template <typename T, typename U, RoundMode roundMode> U Cast(T valueIn) {
    return ScalarCast<T, U, roundMode>(valueIn);
}
bfloat16_t ToBfloat16(float value) { return bfloat16_t(value); }
template <typename T> float ToFloat(const T& value) { return float(value); }
template <typename T, typename U = std::conditional_t<std::is_same_v<T, float>, bfloat16_t, float>>
U Cast(T value) { return U(value); }
template <typename T, typename U = uint64_t> U GetScalarBitcodeValue(T value) {
    using Narrow = std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>;
    using Wide = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    return __builtin_bit_cast(std::conditional_t<sizeof(T) <= 2, Narrow, Wide>, value);
}
""",
    ScalarGetCountOfValue="GetBitCount",
    ScalarGetSFFValue="GetSFFValue",
    ScalarCountLeadingZero="CountLeadingZero",
)
declare(
    "",
    """
int64_t clz(uint64_t bits) { return AscendC::CountLeadingZero(bits); }
int64_t bcnt0(uint64_t bits) { return AscendC::GetBitCount<0>(bits); }
int64_t bcnt1(uint64_t bits) { return AscendC::GetBitCount<1>(bits); }
int64_t sff0(uint64_t bits) { return AscendC::GetSFFValue<0>(bits); }
int64_t sff1(uint64_t bits) { return AscendC::GetSFFValue<1>(bits); }
int64_t sflbits(int64_t bits) { return AscendC::CountBitsCntSameAsSignBit(bits); }
""",
)
