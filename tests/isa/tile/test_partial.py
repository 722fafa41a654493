import numpy as np
import pytest
from support import dps, only_finding, run, tile, valid_part


def part(valid, element="f32"):
    return tile(f"2x8x{element}", f"valid={valid}")


@pytest.mark.parametrize(
    ("name", "both"),
    [("tpartadd", [5, 0]), ("tpartmul", [4, -4]), ("tpartmax", [4, 2]), ("tpartmin", [1, -2])],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_the_larger_source_is_copied_where_it_is_alone(name, both, target):
    text = dps(name, {"a": part("1x2"), "b": part("2x3")}, {"dst": part("2x3")})
    result = run(text, target, a=[[4, -2]], b=[[1, 2, 3], [4, 5, 6]])["%dst"]
    assert valid_part(result).tolist() == [[*both, 3], [4, 5, 6]]


def crossed(name):
    return dps(name, {"a": part("1x2", "i32"), "b": part("2x1", "i32")}, {"dst": part("2x2", "i32")})


@pytest.mark.parametrize(("name", "expected"), [("tpartmax", -(2**31)), ("tpartmin", 2**31 - 1)])
def test_a5_pads_an_extremum_where_neither_is_valid(name, expected):
    assert valid_part(run(crossed(name), a=[[1, 2]], b=[[1], [3]])["%dst"]).tolist() == [
        [1, 2],
        [3, expected],
    ]


def test_a_sum_is_undefined_where_neither_is_valid():
    assert run(crossed("tpartadd"))["%dst"].defined[:, :2].tolist() == [[True, True], [True, False]]


def test_a2a3_needs_one_whole_source():
    assert "has dst's valid region" in only_finding(crossed("tpartadd"), "a2a3").message


@pytest.mark.parametrize(
    ("name", "values", "indices"),
    [("tpartargmax", [5, 2, 7, 9], [10, 11, 22, 23]), ("tpartargmin", [1, 2, 3, 9], [20, 11, 12, 23])],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_indices_follow_their_values_and_src0_wins_a_tie(name, values, indices, target):
    ins = {"a": part("1x3"), "b": part("1x4"), "i": part("1x3", "i32"), "j": part("1x4", "i32")}
    text = dps(name, ins, {"dst": ins["b"], "at": ins["j"]})
    debugger = run(text, target, a=[5, 2, 3], b=[1, 2, 7, 9], i=np.arange(10, 13), j=np.arange(20, 24))
    assert valid_part(debugger["%dst"]).tolist() == [values]
    assert valid_part(debugger["%at"]).tolist() == [indices]
