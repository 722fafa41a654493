import math

import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part

ROWS = [[3, -1, 4, 4, -2], [2, 7, 1, -3, -3], [3, 7, -2, 1, 5]]
COLUMNS = [list(column) for column in zip(*ROWS, strict=True)]
FOLDS = {
    "sum": sum,
    "prod": math.prod,
    "max": max,
    "min": min,
    "argmax": lambda line: line.index(max(line)),
    "argmin": lambda line: line.index(min(line)),
}
SRC, COLUMN, ROW = tile("8x64xf32"), tile("8x1xf32", "blayout=col_major"), tile("1x64xf32")


@pytest.mark.parametrize("name", FOLDS)
@pytest.mark.parametrize(("target", "dtype"), [("a2a3", "f4"), ("a5", "f2"), ("a5", "i2")])
def test_each_fold(name, target, dtype):
    def result(op):
        text = f"%dst = pto.{op} %src : !pto.tile<...> -> !pto.tile<...>"
        return valid_part(run(text, target, src=np.array(ROWS, dtype))["%dst"]).tolist()

    assert result(f"trow{name}") == [[FOLDS[name](row)] for row in ROWS]
    assert result(f"tcol{name}") == [[FOLDS[name](column) for column in COLUMNS]]


@pytest.mark.parametrize(
    ("target", "binary", "column", "expected"),
    [
        ("a5", "false", [2048, 0, 1, 1, 0], 2048),
        ("a5", "true", [2048, 0, 1, 1, 0], 2050),
        ("a5", "true", [2048, 0, 0, 1, 1], 2050),
        ("a2a3", "true", [2048, 0, 0, 1, 1], 2048),
    ],
)
def test_a_column_sum_rounds_each_partial_sum(target, binary, column, expected):
    src = tile("5x16xf16")
    text = dps("tcolsum", {"src": src, "tmp": src}, {"dst": tile("1x16xf16")}, f"{{isBinary = {binary}}}")
    debugger = run(text, target, src=np.tile(np.array(column, "f2")[:, None], 16))
    assert valid_part(debugger["%dst"]).tolist() == [[expected] * 16]


@pytest.mark.parametrize(
    ("target", "cols", "clobbered"), [("a2a3", 256, 128), ("a2a3", 64, 0), ("a5", 256, 0)]
)
def test_tmp_is_clobbered_only_where_the_device_uses_it(target, cols, clobbered):
    src = tile(f"8x{cols}xf32")
    debugger = run(dps("trowsum", {"src": src, "tmp": src}, {"dst": COLUMN}), target, tmp="ones")
    assert (~debugger["%tmp"].defined).sum() == 8 * clobbered


def test_an_empty_dst_marks_an_op_that_does_nothing():
    empty = tile("8x64xf32", "valid=0x0")
    assert not run(dps("trowmax", {"src": empty}, {"dst": empty}))["%dst"].defined.any()


@pytest.mark.parametrize(
    ("name", "ins", "dst", "target", "words"),
    [
        ("trowsum", {"src": SRC}, SRC, "a5", "one valid column"),
        ("trowsum", {"src": tile("4x64xf32")}, COLUMN, "a5", "same valid rows"),
        ("trowmax", {"src": SRC, "tmp": tile("8x64xf16")}, COLUMN, "a2a3", "same element type"),
        ("trowargmax", {"src": SRC}, COLUMN, "a5", "dst holds i32"),
        ("tcolmax", {"src": tile("8x32xf32")}, ROW, "a5", "same valid columns"),
        ("tcolmin", {"src": tile("8x64xi8")}, tile("1x64xi8"), "a2a3", "src holds"),
        ("tcolargmin", {"src": SRC, "tmp": tile("1x8xf32")}, tile("1x64xi32"), "a2a3", "tmp has room"),
    ],
)
def test_operand_rules(name, ins, dst, target, words):
    assert words in attempt(dps(name, ins, {"dst": dst}), target).findings[0].message


def test_a_search_may_also_give_the_element():
    text = "%value, %dst = pto.tcolargmin %src : !pto.tile<...> -> !pto.tile<...>, !pto.tile<...>"
    debugger = run(text, src=np.array(ROWS, "f4"))
    assert valid_part(debugger["%value"]).tolist() == [[2, -1, -2, -3, -3]]
    assert valid_part(debugger["%dst"]).tolist() == [[1, 0, 2, 1, 1]]
