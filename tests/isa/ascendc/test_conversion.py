import numpy as np
import pytest
from reg_calls import assert_holds, compute, finding, launch


def cast(layout="ZERO", sat="SAT", rounding="CAST_RINT", mode="ZEROING"):
    trait = f"RegLayout::{layout}, SatMode::{sat}, {mode}, RoundMode::{rounding}"
    return f"static constexpr CastTrait trait = {{{trait}}}; Cast<DefaultType, DefaultType, trait>(c, a, m)"


@pytest.mark.parametrize(
    ("rounding", "expected"),
    {
        "CAST_RINT": [2, -2, 4],
        "CAST_ROUND": [3, -3, 4],
        "CAST_FLOOR": [2, -3, 3],
        "CAST_CEIL": [3, -2, 4],
        "CAST_TRUNC": [2, -2, 3],
    }.items(),
)
def test_roundings(rounding, expected):
    body = f"{cast('UNKNOWN', rounding=rounding)}; Truncate<float, RoundMode::{rounding}>(a, a, m)"
    debugger = compute(body, 3, c="int32_t", a=("float", [2.5, -2.5, 3.5]))
    assert_holds(debugger["c"], expected)
    assert_holds(debugger["a"], expected)


@pytest.mark.parametrize(
    ("source", "values", "to", "call", "expected"),
    [
        ("half", [1, 2, 3, 4], "float", cast("ONE"), [2, 4]),
        ("int8_t", [1, 2, 3, -4], "int32_t", cast("THREE"), [-4]),
        ("float", [1e9, np.nan, 2], "half", cast("ONE"), [0, 65504, 0, 0, 0, 2]),
        ("float", [1 + 2**-20], "half", cast(rounding="CAST_ODD"), [1 + 2**-10]),
        ("int32_t", [300, -1], "uint8_t", cast("TWO"), [0, 0, 255]),
        ("int16_t", [-5, 0, 7], "uint32_t", cast(sat="UNKNOWN"), [0, 7]),
        ("half", [1 + 2**-10], "bfloat16_t", cast(rounding="CAST_CEIL"), [1 + 2**-7]),
        ("float", [-2.5], "int32_t", "Cast<int32_t, float, layoutZMrgZRndF>(c, a, m)", [-3]),
        ("float", [1000], "fp8_e4m3fn_t", cast(), [448]),
        ("int32_t", [-1, 2, 3], "int64_t", cast(), [-1, 3]),
        ("int32_t", [-1, 2, 3], "int64_t x2", cast("UNKNOWN"), [-1, 2, 3]),
        ("int64_t", [2**40, 5], "int32_t", cast("ONE"), [0, 2**31 - 1, 0, 5]),
        ("int64_t x2", [2**40, 5], "float", cast(), [2**40, 5]),
        ("int4x2_t", [0xF2], "half", cast(), [2, -1]),
        ("fp4x2_e2m1_t", [0x72], "bfloat16_t", cast(), [1, 6]),
        ("fp8_e8m0_t", [129], "bfloat16_t", cast(), [4]),
    ],
)
def test_layouts_and_types(source, values, to, call, expected):
    assert_holds(compute(call, len(values), c=to, a=(source, values))["c"], expected)


@pytest.mark.parametrize(
    ("source", "values", "to", "expected"),
    [("int16_t", [2, -100], "int4x2_t", 0x82), ("bfloat16_t", [-6, 0], "fp8_e8m0_t", 129)],
)
def test_codes_of_narrow_types(source, values, to, expected):
    body = f"{cast()}; Move(bytes, (RegTensor<uint8_t>&)c)"
    assert_holds(compute(body, 2, bytes="uint8_t", c=to, a=(source, values))["bytes"], [expected])


def test_merging_keeps_the_inactive_lanes():
    debugger = compute(cast(mode="MERGING"), 2, c=("int32_t", [9]), a=("float", [1, 2]))
    assert_holds(debugger["c"], [1, 2] + [9] * 62)


@pytest.mark.parametrize(("before", "expected"), [("", 1), ("InitSocState();", 255)])
def test_ctrl_overrides_the_saturation_mode(before, expected):
    debugger = launch(cast(sat="NO_SAT"), 1, before, c="uint8_t", a=("half", [257]))
    assert [each.kind for each in debugger.findings] == ["target-dependent"]
    assert_holds(debugger["c"], [expected])


def test_no_warning_where_saturation_changes_nothing():
    assert_holds(compute(cast(sat="NO_SAT"), 1, "InitSocState();", c="uint8_t", a=("half", [7]))["c"], [7])


@pytest.mark.parametrize(
    ("source", "to", "call", "kind", "complaint"),
    [
        ("float", "uint32_t", cast(), "constraint", "converts between"),
        ("float", "half", cast("TWO"), "constraint", "layoutMode"),
        ("float", "bfloat16_t", cast(rounding="CAST_NONE"), "constraint", "roundMode"),
        ("float", "half", cast("ONE", mode="MERGING"), "constraint", "MERGING"),
        ("float", "half", cast(rounding="CAST_HYBRID"), "constraint", "roundMode"),
    ],
)
def test_rules(source, to, call, kind, complaint):
    found = finding(call, c=to, a=(source, [1]))
    assert found.kind == kind
    assert complaint in found.message


def test_muls_cast_rounds_ties_away():
    body = "FusedMulsCast<half, float, float, RegLayout::ONE>(c, a, 0.5f, m)"
    assert_holds(compute(body, 1, c="half", a=("float", [4098]))["c"], [0, 2050])


def test_exp_sub_widens_half():
    body = "FusedExpSub<float, half, RegLayout::ONE>(c, a, b, m)"
    debugger = compute(body, c="float", a=("half", [0, 21]), b=("half", [1]))
    np.testing.assert_allclose(debugger["c"].array, np.exp(20), rtol=3e-7)


@pytest.mark.parametrize(
    ("source", "pairs"),
    [
        # From 16 to 32 hifloat8 has steps of 4, and an f32's last 14 bits are worth up to 2 ** -5.
        (
            "float",
            {1.0625: 1.125, 1.06: 1, 17 + 2**-8: 20, -17 - 2**-6: -16, 19 + 2**-6: 20, 2**-24: 0, 0: 0},
        ),
        # An f16's threshold is a quarter of a step if it is even, and else three quarters.
        ("half", {17: 20, 16.5: 16, 18 + 2**-6: 16, 19 + 2**-6: 20, 2**-23: 2**-22, 65504: 32768}),
    ],
)
def test_hybrid_rounding_takes_its_threshold_from_the_last_bits(source, pairs):
    debugger = compute(cast(rounding="CAST_HYBRID"), len(pairs), c="hifloat8_t", a=(source, list(pairs)))
    spacing = [0] * (3 if source == "float" else 1)
    assert_holds(debugger["c"], [lane for each in pairs.values() for lane in (each, *spacing)])
