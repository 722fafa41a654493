"""Calls on scalars. The counts of bits are the manual's own examples."""

import numpy as np
from support import run

ANSWERS = {
    "CountBitsCntSameAsSignBit(0x0100000000000020)": 6,
    "CountBitsCntSameAsSignBit(-2)": 62,
    "CountBitsCntSameAsSignBit(0)": -1,
    "CountLeadingZero(0x0100000000000020)": 7,
    "ScalarCountLeadingZero(0)": 64,
    "GetSFFValue<1>(0x1000000000000100)": 8,
    "ScalarGetSFFValue<0>(7)": 3,
    "GetSFFValue<1>(0)": -1,
    "GetBitCount<1>(0xf0f)": 8,
    "ScalarGetCountOfValue<0>(0xf0f)": 56,
    "Cast<float, int32_t, RoundMode::CAST_ROUND>(2.5f)": 3,
    "ScalarCast<float, int32_t, RoundMode::CAST_RINT>(2.5f)": 2,
    "Cast<float, int32_t, RoundMode::CAST_FLOOR>(-2.5f)": -3,
    "Cast<float, half, RoundMode::CAST_ODD>(2048.5f)": 2050,
    "ToFloat(ToBfloat16(259.0f))": 260,
    "Cast(Cast(257.0f))": 256,
    "GetScalarBitcodeValue(1.0f)": 0x3F800000,
}


def test_bits_and_conversions():
    stores = "".join(f"y[{i}] = int64_t({call});" for i, call in enumerate(ANSWERS))
    text = f"using namespace AscendC; __global__ __aicore__ void kernel(__gm__ int64_t* y) {{ {stores} }}"
    assert run(text, y=np.zeros(len(ANSWERS), np.int64))["y"].array.tolist() == list(ANSWERS.values())


def test_the_magic_number_divides():
    divisors = [1, 2, 3, 7, 64, 1000, 2**31 - 1]
    text = f"""template <typename T> __aicore__ void of(__gm__ uint64_t* y, T divisor) {{
        T magic, shift; AscendC::GetUintDivMagicAndShift(magic, shift, divisor); y[0] = magic; y[1] = shift;
    }}
    __global__ __aicore__ void kernel(__gm__ uint64_t* d, __gm__ uint64_t* y) {{
        for (int i = 0; i < {len(divisors)}; ++i) of<uint32_t>(y + 4 * i, d[i]), of(y + 4 * i + 2, d[i]);
    }}"""
    y = run(text, d=np.array(divisors, np.uint64), y=np.zeros(4 * len(divisors), np.uint64))["y"].array
    for divisor, pairs in zip(divisors, y.reshape(-1, 2, 2).tolist(), strict=True):
        for width, (magic, shift) in zip((32, 64), pairs, strict=True):
            for n in (0, divisor - 1, divisor, 12345, 2 ** (width - 1) - 1):
                assert ((n * magic >> width) + n) >> shift == n // divisor
