import numpy as np
import pytest
from hivm_support import assert_gives, finding_of
from numpy import float16, float32, int8, int32

GRID = int32([[3, 7, 7, 3], [-2, 5, -2, 1]])


@pytest.mark.parametrize(
    ("arith", "values", "indices"),
    [
        ("sum", [20, 2], None),
        ("prod", [441, 20], None),
        ("max", [7, 5], None),
        ("min", [3, -2], None),
        ("andi", [3, 0], None),
        ("ori", [7, -1], None),
        ("xori", [0, 4], None),
        ("max_with_index_left", [7, 5], [1, 1]),
        ("max_with_index_right", [7, 5], [2, 1]),
        ("min_with_index_left", [3, -2], [0, 0]),
        ("min_with_index_right", [3, -2], [3, 2]),
        ("max_with_index", [7, 5], [1, 1]),
    ],
)
def test_reductions_of_rows(arith, values, indices):
    expected = [int32(column)[:, None] for column in (values, indices) if column]
    assert_gives(expected, f"vreduce <{arith}>", [GRID], "reduce_dims = [1]")


@pytest.mark.parametrize(
    ("arith", "source", "tail", "expected"),
    [
        ("any", np.bool_([0, 1]), "", np.bool_([1])),
        ("all", np.bool_([0, 1]), "", np.bool_([0])),
        ("max", int8([-1, 5]), "unsigned_src = true", int8([-1])),
        ("sum", np.ones(4096, float16), "", float16([4096])),
        ("min_with_index_left", float32([0, np.nan, -1]), "", [float32([np.nan]), int32([1])]),
        ("min_with_index", float32([1, 1]), "tie_break_left = false", [float32([1]), int32([1])]),
    ],
)
def test_reductions_of_a_line(arith, source, tail, expected):
    assert_gives(expected, f"vreduce <{arith}>", [source], f"{tail} reduce_dims = [0]")


def test_reducing_two_axes():
    assert_gives(int32([[22]]), "vreduce <sum>", [GRID], "reduce_dims = [0, 1]")


def test_indices_of_its_own_break_ties_by_their_value():
    head, indices = "vreduce <max_with_index_left>", int32([9, 8, 6, 5])
    assert_gives([int32([7]), int32([6])], head, [GRID[0]], "reduce_dims = [0]", indices=indices)


@pytest.mark.parametrize(
    ("head", "source", "tail", "expected"),
    [
        ("vcumsum", GRID, "cum_dims = [0] reverse = false", int32([[3, 7, 7, 3], [1, 12, 5, 4]])),
        ("vcumsum", GRID, "cum_dims = [1] reverse = true", int32([[20, 17, 10, 3], [2, 4, -1, 1]])),
        ("vcumprod", GRID[1], "cum_dims = [0] reverse = false", int32([-2, -10, 20, 20])),
        ("vcummin", GRID[1], "cum_dims = [0] reverse = true", int32([-2, -2, -2, 1])),
        ("vcummax", float32([1, np.nan, 2]), "cum_dims = [0] reverse = false", float32([1, np.nan, np.nan])),
        ("vcummax {propagate_nan = false}", float32([1, np.nan]), "cum_dims = [0]", float32([1, 1])),
        ("vsort", GRID[1], "descending = false sort_axis = 0", int32([-2, -2, 1, 5])),
        ("vsort", GRID[0], "descending = true sort_axis = -1", [int32([7, 7, 3, 3]), int32([1, 2, 0, 3])]),
    ],
)
def test_scans_and_sorts(head, source, tail, expected):
    assert_gives(expected, head, [source], tail)


@pytest.mark.parametrize(
    ("head", "dst", "tail", "words"),
    [
        ("vreduce <sum>", GRID, "reduce_dims = [1]", "1 along reduce_dims"),
        ("vreduce <sum>", GRID[:1], "reduce_dims = [2]", "axes of src"),
        ("vreduce <max_with_index_left>", GRID[:1], "reduce_dims = [0]", "second destination"),
        ("vcumsum", GRID, "cum_dims = [0, 1] reverse = false", "one axis"),
        ("vsort", GRID, "descending = true sort_axis = 0", "last axis"),
    ],
)
def test_rules(head, dst, tail, words):
    assert words in finding_of(head, [GRID], [dst], tail).message
