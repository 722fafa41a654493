import operator

import numpy as np
import pytest
from support import attempt, dps, only_finding, run, tile, valid_part

DATA = tile("2x16xf32", "valid=2x11")
MASK = tile("2x32xi8", "valid=2x2")
LEFT = np.arange(22, dtype="f4").reshape(2, 11) % 5
RIGHT = np.full((2, 11), 2, "f4")
BITS = np.array([[0b1000_0101, 0b100], [0b10, 0b001]], "u1")
CHOSEN = np.array([[j in (0, 2, 7, 10) for j in range(11)], [j in (1, 8) for j in range(11)]])


def compare(mode, right=DATA, left=DATA):
    return dps(
        "tcmp" if right.startswith("!") else "tcmps",
        {"a": left, "b": right},
        {"m": MASK},
        f"{{cmpMode = #pto<cmp {mode}>}}",
    )


def as_numbers(mask):
    return [int.from_bytes(row.tobytes(), "little") for row in valid_part(mask)]


@pytest.mark.parametrize("mode", ["eq", "ne", "lt", "le", "gt", "ge"])
@pytest.mark.parametrize(("right", "b"), [(DATA, RIGHT), ("f32", 2)])
def test_a_mask_has_a_bit_for_each_element(mode, right, b):
    expected = [sum(getattr(operator, mode)(x, 2) << j for j, x in enumerate(row)) for row in LEFT.tolist()]
    assert as_numbers(run(compare(mode, right), a=LEFT, b=b)["%m"]) == expected


@pytest.mark.parametrize(("target", "defined"), [("a2a3", 2), ("a5", 16)])
def test_only_a5_zeroes_the_rest_of_its_last_vector(target, defined):
    assert run(compare("eq"), target, a=LEFT, b=RIGHT)["%m"].defined.sum(axis=1).tolist() == [defined] * 2


def test_a2a3_tests_i32_only_for_equality():
    text = compare("lt", "i32", tile("2x16xi32", "valid=2x11"))
    debugger = attempt(text, "a2a3", a=LEFT.astype("i4"), b=2)
    assert [finding.kind for finding in debugger.findings] == ["constraint"]
    assert as_numbers(debugger["%m"])[0] == 1 << 2 | 1 << 7


def test_a2a3_orders_negative_i16_as_f16():
    text = compare("lt", "i16", tile("2x16xi16", "valid=2x11"))
    run(text, "a2a3", a=LEFT.astype("i2"), b=2)
    assert only_finding(text, "a2a3", a=-LEFT.astype("i2"), b=2).kind == "target-dependent"


@pytest.mark.parametrize(
    ("name", "others", "args"),
    [
        ("tsel", {"b": DATA}, {"b": np.full((2, 11), -1, "f4")}),
        ("tsel", {"b": DATA, "tmp": DATA}, {"b": np.full((2, 11), -1, "f4")}),
        ("tsels", {"s": "f32"}, {"s": -1}),
        ("tsels", {"tmp": DATA, "s": "f32"}, {"s": -1}),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_selecting(name, others, args, target):
    text = dps(name, {"m": MASK, "a": DATA, **others}, {"dst": DATA})
    selected = run(text, target, m=BITS.view("i1"), a=LEFT, **args)["%dst"]
    assert (valid_part(selected) == np.where(CHOSEN, LEFT, -1)).all()


def test_the_side_not_chosen_may_be_undefined():
    text = f"%b = pto.alloc_tile : {DATA}\n" + dps("tsel", {"m": MASK, "a": DATA, "b": DATA}, {"dst": DATA})
    assert (run(text, m=BITS.view("i1"), a=LEFT)["%dst"].defined[:, :11] == CHOSEN).all()


def test_the_manuals_forms_chain():
    text = """
    %m = pto.tcmp %a, %b {cmpMode = #pto<cmp gt>} : (!pto.tile<...>, !pto.tile<...>) -> !pto.tile<...>
    %dst = pto.tsel %m, %a, %b : (!pto.tile<...>, !pto.tile<...>, !pto.tile<...>) -> !pto.tile<...>
    """
    assert (valid_part(run(text, a=LEFT, b=RIGHT)["%dst"]) == np.maximum(LEFT, RIGHT)).all()
