import math
import operator

import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part

FULL, COLUMN, ROW = tile("8x16xf32"), tile("8x1xf32", "blayout=col_major"), tile("1x16xf32")
MATRIX = np.arange(1, 129, dtype="f4").reshape(8, 16) / 8
PER_ROW, PER_COLUMN = np.arange(1, 9, dtype="f4")[:, None], np.arange(1, 17, dtype="f4")[None]
COMBINATIONS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "max": np.maximum,
    "min": np.minimum,
    "expdif": lambda a, b: np.vectorize(math.exp)(a - b).astype("f4"),
}
AXES = [("row", COLUMN, PER_ROW), ("col", ROW, PER_COLUMN)]


@pytest.mark.parametrize(("axis", "type", "line"), AXES)
def test_a_plain_expansion(axis, type, line):
    result = run(dps(f"t{axis}expand", {"src": type}, {"dst": FULL}), src=line)["%dst"]
    assert (valid_part(result) == line).all()


@pytest.mark.parametrize("name", COMBINATIONS)
@pytest.mark.parametrize(("axis", "type", "line"), AXES)
def test_each_combination(name, axis, type, line):
    text = dps(f"t{axis}expand{name}", {"a": FULL, "b": type}, {"dst": FULL})
    assert (valid_part(run(text, a=MATRIX, b=line)["%dst"]) == COMBINATIONS[name](MATRIX, line)).all()


def test_the_first_source_may_be_the_one_that_is_spread():
    text = dps("trowexpandsub", {"a": COLUMN, "b": FULL}, {"dst": FULL})
    assert (valid_part(run(text, a=PER_ROW, b=MATRIX)["%dst"]) == PER_ROW - MATRIX).all()


@pytest.mark.parametrize(("slope", "kinds"), [(0, []), (1, ["target-dependent"])])
def test_of_a_block_the_first_element_is_spread(slope, kinds):
    text = dps("trowexpandmul", {"a": FULL, "b": tile("8x8xf32")}, {"dst": FULL})
    debugger = attempt(text, a=MATRIX, b=PER_ROW + slope * np.arange(8, dtype="f4"))
    assert (valid_part(debugger["%dst"]) == MATRIX * PER_ROW).all()
    assert [finding.kind for finding in debugger.findings] == kinds


def test_on_a2a3_a_block_repeats_along_the_row():
    text = dps("trowexpandmul", {"a": FULL, "b": tile("8x8xf32")}, {"dst": FULL})
    blocks = PER_ROW + np.arange(8, dtype="f4")
    assert (valid_part(run(text, "a2a3", a=MATRIX, b=blocks)["%dst"]) == MATRIX * np.tile(blocks, 2)).all()


def test_integer_division_truncates_and_reports_zero():
    row = tile("1x8xi32", "valid=1x3")
    debugger = attempt(dps("tcolexpanddiv", {"a": row, "b": row}, {"dst": row}), a=[-7, 7, 1], b=[2, 2, 0])
    assert debugger["%dst"].array[0, :2].tolist() == [-3, 3]
    assert [finding.kind for finding in debugger.findings] == ["divide-by-zero"]


@pytest.mark.parametrize(
    ("name", "ins", "words"),
    [
        ("trowexpandmax", {"a": FULL, "b": tile("8x8xf32", "valid=8x3")}, "32 bytes wide"),
        ("trowexpandmul", {"a": FULL, "b": COLUMN, "tmp": tile("1x8xf32")}, "tmp holds 256 bytes"),
        ("tcolexpandadd", {"a": FULL, "b": tile("1x16xf32", "valid=1x8")}, "same valid columns"),
    ],
)
def test_operand_rules(name, ins, words):
    assert words in attempt(dps(name, ins, {"dst": FULL}), "a2a3", b="ones").findings[0].message
