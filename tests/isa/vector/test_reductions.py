import math

import numpy as np
import pytest
from registers import attempt_op, complaint, compute, lanes, register, vreg

COUNTING = register(range(64), "f4")


def low(result, count):
    assert not result[count:].any()
    return result[:count].tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vcadd", [54]),
        ("vcpadd", [0, 5, 9, 13, 17, 10] + [0] * 26),
        ("vcgadd", [27, 27] + [0] * 6),
        ("vcgmax", [7, 10] + [-math.inf] * 6),
        ("vcgmin", [2, 8] + [math.inf] * 6),
    ],
)
def test_only_active_lanes_count(name, expected):
    assert low(compute(name, COUNTING, lanes(64, slice(2, 11))), len(expected)) == expected


def test_sums_go_by_a_binary_tree():
    # From left to right each 1 would be lost; in pairs they first make 2.
    assert low(compute("vcadd", register([2048, 0, 1, 1], "f2"), lanes(128, slice(4))), 1) == [2050]


@pytest.mark.parametrize(("dtype", "to", "each"), [("i2", "i32", -30000), ("u1", "ui16", 255)])
def test_vcadd_widens_narrow_integers(dtype, to, each):
    source = register([each], dtype)
    assert low(compute("vcadd", source, lanes(len(source)), to=vreg(to)), 1) == [each * len(source)]


@pytest.mark.parametrize(
    ("name", "dtype", "numbers", "active", "value", "lane"),
    [
        ("vcmax", "f4", [9, 1, 7, 7], slice(1, 4), 7, 2),
        ("vcmin", "f2", [3, 1, 1, 0], slice(3), 1, 1),
        ("vcmax", "f4", [9, math.nan], slice(None), math.nan, 1),
        ("vcmin", "u1", [5] * 200 + [4] * 56, slice(None), 4, 200),
        ("vcmax", "i2", [5], slice(0), -32768, 0),
    ],
)
def test_an_extreme_and_its_first_lane(name, dtype, numbers, active, value, lane):
    source = register(numbers, dtype)
    result = compute(name, source, lanes(len(source), active))
    np.testing.assert_equal(low(result, 2)[0], value)
    assert result.view(f"u{source.itemsize}")[1] == lane


@pytest.mark.parametrize(("name", "value", "where"), [("vcbmax", 7, [0, 2]), ("vcbmin", -1, [1])])
def test_an_extreme_and_all_its_lanes(name, value, where):
    source, to = register([7, -1, 7, 3], "i2"), [vreg("i16"), "!pto.mask<b16>"]
    result, predicate = compute(name, source, lanes(128, slice(4)), to=to)
    assert low(result, 1) == [value]
    assert (predicate == lanes(128, where)).all()


@pytest.mark.parametrize(("name", "counts"), [("dhistv2", int.__eq__), ("chistv2", int.__le__)])
@pytest.mark.parametrize("half", [0, 1])
def test_histograms(name, counts, half):
    samples = [0, 3, 3, 127, 128, 200, 255]
    result = compute(
        name, register([10], "u2"), register(samples, "u1"), lanes(256, slice(7)), np.int32(half)
    )
    assert result.tolist() == [10 + sum(counts(s, 128 * half + i) for s in samples) for i in range(128)]


def test_block_sums_of_narrow_integers_are_in_doubt():
    debugger = attempt_op("vcgadd", register([2], "i2"), lanes(128))
    assert [(f.kind, f.severity) for f in debugger.findings] == [("target-dependent", "warning")]
    assert low(debugger["%r0"].array, 8) == [32] * 8


def test_rules():
    assert "twice as wide" in complaint("vcadd", register([1], "i2"), lanes(128))
    assert "bin is 0 or 1" in complaint(
        "dhistv2", register([0], "u2"), register([0], "u1"), lanes(256), np.int32(2)
    )
