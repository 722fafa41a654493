import numpy as np
import pytest
from support import attempt, dps, only_finding, run, tile

SRC = tile("2x16xi16", "valid=1x3")


@pytest.mark.parametrize("name", ["tfillpad", "tfillpad_expand", "tfillpad_inplace"])
@pytest.mark.parametrize(("pad", "value"), [(1, 0), (2, 32767), (3, -32768)])
def test_whole_rows_are_filled_down_to_the_last_valid_one(name, pad, value):
    dst = run(dps(name, {"src": SRC}, {"dst": tile("4x32xi16", "valid=3x8", f"pad={pad}")}), src=[1, 2, 3])[
        "%dst"
    ]
    expected = np.full((3, 32), value)
    expected[0, :3] = [1, 2, 3]
    assert dst.array[:3].tolist() == expected.tolist()
    assert dst.defined.all(axis=1).tolist() == [True, True, True, False]


def test_in_l1_it_zeroes_beyond_the_valid_fractals():
    type = tile("16x32xf16", "valid=3x16", "blayout=col_major", "slayout=row_major", "pad=1", loc="mat")
    filled = run(dps("tfillpad", {"t": type}, {"t": type}), t="ones")["%t"]
    assert filled.defined.all()
    assert filled.array.sum() == 3 * 16


@pytest.mark.parametrize(
    ("dst", "words"), [(tile("2x16xi16"), "pad value"), (tile("1x16xi16", "pad=1"), "smaller")]
)
def test_rules(dst, words):
    assert words in attempt(dps("tfillpad", {"src": SRC}, {"dst": dst})).findings[0].message


def test_a2a3_counts_on_a_source_with_a_pad_value_to_be_padded():
    src, dst = tile("8x16xf32", "valid=8x5", "pad=1"), tile("8x16xf32", "pad=1")
    text, ones = dps("tfillpad", {"src": src}, {"dst": dst}), np.ones((8, 16))
    assert only_finding(text, "a2a3", src=ones).kind == "target-dependent"
    run(text, "a2a3", src=ones * (np.arange(16) < 5))
    run(text, "a5", src=ones)
