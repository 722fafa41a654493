import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part

ROW = tile("1x8xi32", "valid=1x4")
A, B = [1, 2, 3, 4], [5, 6, 7, 8]


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_the_valid_region_is_transposed(target):
    src = np.arange(15, dtype="f4").reshape(3, 5)
    dst = run("%dst = pto.ttrans %src : !pto.tile<...> -> !pto.tile<...>", target, src=src)["%dst"]
    assert valid_part(dst).tolist() == src.T.tolist()


@pytest.mark.parametrize(("target", "kept"), [("a2a3", False), ("a5", True)])
def test_only_a2a3_transposes_through_tmp(target, kept):
    square = tile("16x16xf32")
    text = dps("ttrans", {"src": square, "tmp": square}, {"dst": square})
    assert (run(text, target, tmp="ones")["%tmp"].defined == kept).all()


def test_tconcat_joins_the_valid_columns():
    text = "%dst = pto.tconcat %a, %b : (!pto.tile<...>, !pto.tile<...>) -> !pto.tile<...>"
    assert valid_part(run(text, a=A, b=B)["%dst"]).tolist() == [A + B]


def test_tconcatidx_counts_in_bytes_of_an_index():
    data, index = tile("2x8xi32", "valid=2x4"), tile("2x8xi32", "valid=2x1")
    text = dps("tconcatidx", {"a": data, "b": data, "i": index, "j": index}, {"dst": data})
    dst = run(text, a=[A, A], b=[B, B], i=[[4], [12]], j=[[8], [16]], dst="zeros")["%dst"]
    assert valid_part(dst).tolist() == [[1, 5, 6, 0], [1, 2, 3, 5]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("tinterleave", [[1, 5, 2, 6], [3, 7, 4, 8]]), ("tdeinterleave", [[1, 3, 5, 7], [2, 4, 6, 8]])],
)
def test_interleaves(name, expected):
    text = dps(name, {"a": ROW, "b": ROW}, {"c": ROW, "d": ROW})
    debugger = run(text, a=A, b=B)
    assert [valid_part(debugger[name])[0].tolist() for name in ("%c", "%d")] == expected
    assert "a5" in attempt(text, "a2a3").findings[0].fix


def test_one_source_is_dealt_to_two():
    debugger = run(dps("tdeinterleave", {"a": tile("1x8xi32")}, {"c": ROW, "d": ROW}), a=A + B)
    assert [valid_part(debugger[name])[0].tolist() for name in ("%c", "%d")] == [[1, 3, 5, 7], [2, 4, 6, 8]]
