import numpy as np
import pytest
from reg_calls import assert_holds, compute

LANES = np.arange(256)
HALF, THIRDS = LANES < 128, LANES % 3 == 0
SETUP = "MaskReg h = CreateMask<int8_t, MaskPattern::H>(), t = CreateMask<int8_t, MaskPattern::M3>();"


@pytest.mark.parametrize(
    ("body", "expected"),
    {
        "p = CreateMask<half, MaskPattern::VL3>()": np.isin(LANES, [0, 2, 4]),
        "p = CreateMask<int64_t, MaskPattern::Q>()": (LANES % 8 == 0) & (LANES < 64),
        "p = CreateMask<complex32, MaskPattern::ALL, RegTraitNumTwo>()": LANES % 2 == 0,
        "count = 66; p = UpdateMask<float>(count); p = UpdateMask<float>(count)": np.isin(LANES, [0, 4]),
        "p = MoveMask<half>()": LANES >= 0,
        "And(p, h, t, m)": HALF & THIRDS,
        "MaskOr(p, h, t, m)": HALF | THIRDS,
        "Xor(p, m, t, h)": ~THIRDS & HALF,
        "Not(p, t, h)": ~THIRDS & HALF,
        "Select(p, t, m, h)": THIRDS | ~HALF,
        "Move(p, t, h)": THIRDS & HALF,
        "MaskMov(p, t)": THIRDS,
        "Pack<HighLowPart::HIGHEST>(p, h)": (LANES >= 128) & (LANES < 192),
        "MaskUnPack(p, t)": LANES % 6 == 0,
        "Interleave<half>(q, p, h, m)": LANES % 4 >= 2,
        "MaskDeInterleave<int8_t>(p, q, h, m)": (LANES < 64) | ~HALF,
    }.items(),
)
def test_bits(body, expected):
    assert_holds(compute(f"{SETUP} {body}; Duplicate(bits, 1, p)", bits="uint8_t")["bits"], expected)


@pytest.mark.parametrize("type", ["half", "uint64_t", "int64_t x2"])
@pytest.mark.parametrize(
    ("mode", "expected"),
    {
        "LT": [1, 0, 0],
        "LE": [1, 1, 0],
        "EQ": [0, 1, 0],
        "NE": [1, 0, 1],
        "GE": [0, 1, 1],
        "GT": [0, 0, 1],
    }.items(),
)
def test_comparisons(type, mode, expected):
    arguments = f"<DefaultType, CMPMODE::{mode}>"
    body = f"Compare{arguments}(p, a, b, m); CompareScalar{arguments}(q, a, 2, m); "
    debugger = compute(body + "Duplicate(a, 1, p); Duplicate(b, 1, q)", 3, a=(type, [1, 2, 3]), b=(type, [2]))
    assert_holds(debugger["a"], expected)
    assert_holds(debugger["b"], expected)
