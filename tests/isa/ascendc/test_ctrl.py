import numpy as np
import pytest
from reg_calls import assert_holds, compute, finding, launch

import ptodbg

LARGEST_HALF = 65504


def cast(sat):
    trait = f"RegLayout::ZERO, SatMode::{sat}, ZEROING, RoundMode::CAST_RINT"
    return f"static constexpr CastTrait trait = {{{trait}}}; Cast<DefaultType, DefaultType, trait>(c, a, m)"


@pytest.mark.parametrize(
    ("before", "sat", "expected"),
    [
        ("SetCtrlSpr<60, 60>(0);", "NO_SAT", 1),
        ("SetCtrlSpr<60, 60>(0);", "SAT", 255),
        ("SetCtrlSpr<59, 59>(1);", "NO_SAT", 1),
        ("SetCtrlSpr<59, 59>(1); ResetCtrlSpr<59, 59>();", "SAT", 255),
    ],
)
def test_the_bits_that_decide_whether_a_cast_to_integers_saturates(before, sat, expected):
    assert_holds(compute(cast(sat), 1, before, c="uint8_t", a=("half", [257]))["c"], [expected])


@pytest.mark.parametrize(("keeps_nan", "expected"), [(0, 0), (1, np.nan)])
def test_bit_50_keeps_nan_in_8_bit_floats(keeps_nan, expected):
    before = f"SetCtrlSpr<48, 48>(0); SetCtrlSpr<50, 50>({keeps_nan});"
    result = compute(cast("SAT"), 1, before, c="fp8_e5m2_t", a=("float", [np.nan]))["c"]
    np.testing.assert_array_equal(result.array.astype("f4")[0], expected)


@pytest.mark.parametrize(("overflows", "expected"), [(0, [LARGEST_HALF, 0]), (1, [np.inf, np.nan])])
def test_bit_48_lets_half_arithmetic_overflow(overflows, expected):
    before = f"SetCtrlSpr<48, 48>({overflows});"
    assert_holds(compute("Add(c, a, a, m)", 2, before, c="half", a=("half", [6e4, np.nan]))["c"], expected)


def test_whole_tensor_calls_follow_bit_48_too():
    debugger = ptodbg.loads("""
    using namespace AscendC;
    __global__ __aicore__ void k() {
        LocalTensor<half> t(TPosition::VECCALC, 0, 16);
        Duplicate(t, (half)60000, 16);
        SetCtrlSpr<48, 48>(0);
        Add(t, t, t, 16);
        SetFlag<HardEvent::V_S>(0); WaitFlag<HardEvent::V_S>(0);
        half first = t.GetValue(0);
    }""")
    debugger.step(1000)
    assert debugger["first"].array == LARGEST_HALF


def test_a_bit_reads_back_and_resets():
    body = """int64_t fresh = GetCtrlSpr<60, 60>(); SetCtrlSpr<60, 60>(0);
    int64_t cleared = GetCtrlSpr<60, 60>(); ResetCtrlSpr<60, 60>(); int64_t reset = GetCtrlSpr<60, 60>()"""
    debugger = compute(body, a="half")
    assert [debugger[name].array for name in ("fresh", "cleared", "reset")] == [1, 0, 1]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("SetCtrlSpr<6, 8>(1)", "unsupported"),
        ("SetCtrlSpr<60, 60>(2)", "constraint"),
        ("SetCtrlSpr<53, 53>(1); Add(a, a, a, m)", "unsupported"),
    ],
)
def test_what_it_refuses(body, kind):
    assert finding(body, a=("int32_t", [1])).kind == kind


def test_reading_a_bit_changes_no_result():
    debugger = launch(cast("NO_SAT"), 1, "GetCtrlSpr<60, 60>();", c="uint8_t", a=("half", [257]))
    assert_holds(debugger["c"], [1])


@pytest.mark.parametrize(
    ("before", "type", "call"),
    [
        ("SetCtrlSpr<48, 48>(0);", "half", "Reduce<ReduceType::SUM>"),
        ("SetCtrlSpr<48, 48>(0);", "half", "ReduceDataBlock<ReduceType::SUM>"),
        ("SetCtrlSpr<48, 48>(0);", "half", "PairReduceElem"),
        ("SetCtrlSpr<53, 53>(1);", "int32_t", "Reduce<ReduceType::SUM>"),
    ],
)
def test_a_sum_that_would_saturate_is_unsupported(before, type, call):
    refusal = finding(f"{call}(c, a, m)", None, before, c=type, a=(type, [1]))
    assert refusal.kind == "unsupported" and "CTRL" in refusal.message


def test_tile_calls_are_not_run_under_a_mode_that_they_ignore():
    debugger = ptodbg.loads("""
    using namespace pto;
    __global__ __aicore__ void k() {
        Tile<TileType::Vec, half, 16, 16> t;
        AscendC::SetCtrlSpr<48, 48>(0);
        TADD(t, t, t);
    }""")
    debugger.run()
    (refusal,) = debugger.findings
    assert refusal.kind == "unsupported" and "tile calls" in refusal.message


@pytest.mark.parametrize(("mode", "expected"), [(0, LARGEST_HALF), (1, np.inf)])
def test_set_overflow_decides_whether_half_saturates(mode, expected):
    before = f"AscendCUtils::SetOverflow({mode});"
    assert_holds(compute("Add(c, a, a, m)", 1, before, c="half", a=("half", [60000]))["c"], [expected])
