import numpy as np
import pytest
from reg_calls import assert_holds, compute, finding

A, B = np.arange(64) + 1, np.arange(64) + 101
THIRDS = "p = CreateMask<int32_t, MaskPattern::M3>(); "


@pytest.mark.parametrize("type", ["int32_t", "int64_t x2"])
@pytest.mark.parametrize(
    ("body", "expected"),
    {
        "Duplicate(b, 7)": [7] * 64,
        "Duplicate(b, 7, m)": [7, 7],
        "Duplicate<DefaultType, MERGING>(b, 7, m)": [7, 7, *B[2:]],
        "Duplicate(b, a, m)": [1, 1],
        "Duplicate<DefaultType, HighLowPart::HIGHEST>(b, a, m)": [64, 64],
        "Arange(b, 1)": A,
        "Arange<DefaultType, IndexOrder::DECREASE_ORDER>(b, 1)": A[::-1],
        "Move(b, a)": A,
        "Copy(b, a, m)": [1, 2, *B[2:]],
        "Select(b, b, a, m)": [101, 102, *A[2:]],
        "Interleave(a, b, a, b)": np.stack([A, B], 1).ravel()[64:],
        "DeInterleave(b, a, a, b)": [*A[::2], *B[::2]],
    }.items(),
)
def test_moves(type, body, expected):
    assert_holds(compute(body, 2, a=(type, A), b=(type, B))["b"], expected)


@pytest.mark.parametrize(
    ("body", "source", "values", "to", "expected"),
    [
        ("Pack(c, a)", "int32_t", [0x10002], "uint16_t", [2] * 64),
        (
            "Pack<uint32_t, int64_t, HighLowPart::HIGHEST>(c, a)",
            "int64_t",
            [5],
            "uint32_t",
            [0] * 32 + [5] * 32,
        ),
        ("Pack(c, a)", "uint64_t x2", A + 2**40, "uint32_t", A),
        ("UnPack<int64_t, int32_t, HighLowPart::HIGHEST>(c, a)", "int32_t", -A, "int64_t", -A[32:]),
        ("UnPack(c, a)", "int32_t", -A, "int64_t x2", -A),
        ("UnPack(c, a)", "uint8_t", [255], "uint16_t", [255] * 128),
        (THIRDS + "GatherMask(c, a, p)", "float", A, "float", A[::3]),
        (THIRDS + "PrefixSum(c, p)", "int32_t", A, "int32_t", (np.arange(64) + 2) // 3),
        ("Gather(c, a, a)", "uint32_t", A, "uint32_t", np.roll(A, -1)),
    ],
)
def test_packing_and_picking(body, source, values, to, expected):
    assert_holds(compute(body, c=to, a=(source, values))["c"], expected)


@pytest.mark.parametrize("type", ["bool", "fp4x2_e2m1_t", "hifloat8_t", "fp8_e8m0_t", "fp8_e5m2_t"])
def test_every_byte_type_is_duplicated_bit_for_bit(type):
    body = "Duplicate(a, a, m); Move(c, (RegTensor<uint8_t>&)a)"
    assert_holds(compute(body, 3, c="uint8_t", a=(type, [1, 0]))["c"], [1, 1, 1])


@pytest.mark.parametrize(
    ("body", "type", "kind"),
    [
        ("Interleave(a, b, a, b)", "int64_t", "constraint"),
        ("Interleave(a, a, a, b)", "float", "constraint"),
        ("Move<float, ZEROING>(a, b, m)", "float", "constraint"),
        ("Arange<int64_t, IndexOrder::DECREASE_ORDER>(a, 0)", "int64_t", "target-dependent"),
    ],
)
def test_rules(body, type, kind):
    assert finding(body, a=(type, A), b=(type, B)).kind == kind
