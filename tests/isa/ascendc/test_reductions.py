import numpy as np
import pytest
from reg_calls import assert_holds, compute, finding

VALUES = np.array([3, 9, -4, 9, 1, 0, 2, 5, 30, 7])


@pytest.mark.parametrize(
    ("call", "source", "to", "expected"),
    [
        ("Reduce<Reg::ReduceType::SUM>", "int16_t", "int32_t", [62]),
        ("ReduceSum", "int64_t x2", "int64_t x2", [62]),
        ("ReduceMax", "int64_t", "int64_t", [30, 8]),
        ("ReduceMin", "int64_t x2", "int64_t x2", [-4, 2]),
        ("ReduceMin", "float", "float", [-4, np.uint32(2).view(np.float32)]),
        ("ReduceDataBlock", "int16_t", "int32_t", [62]),
        ("ReduceSumWithDataBlock", "float", "float", [25, 37]),
        ("ReduceMaxWithDataBlock", "float", "float", [9, 30, *[-np.inf] * 6]),
        ("ReduceMinWithDataBlock", "int32_t", "int32_t", [-4, 7, *[2**31 - 1] * 6]),
        ("PairReduceSum", "half", "half", [12, 5, 1, 7, 37]),
    ],
)
def test_results_fill_the_lowest_lanes(call, source, to, expected):
    assert_holds(compute(f"{call}(c, a, m)", 10, c=to, a=(source, VALUES))["c"], expected)


def test_a_sum_of_16_bit_integers_is_widened():
    assert "twice as wide" in finding("ReduceSum(a, a, m)", a=("int16_t", [1])).message


@pytest.mark.parametrize(("half", "type"), [(0, "FREQUENCY"), (1, "FREQUENCY"), (1, "ACCUMULATE")])
def test_histograms_add_to_dst(half, type):
    samples = [0, 5, 5, 130, 255]
    counts = np.bincount(samples)
    call = f"Histograms<uint8_t, uint16_t, HistogramsBinType::BIN{half}, HistogramsType::{type}>(c, a, m)"
    expected = (counts.cumsum() if type == "ACCUMULATE" else counts).reshape(2, 128)[half] + 10
    assert_holds(compute(call, 5, c=("uint16_t", [10]), a=("uint8_t", samples))["c"], expected)
