import numpy as np
import pytest
from support import only_finding, run

from tests.isa.hivm.memrefs import constants, memref, move, placed

GM, UB = memref("3xi32"), memref("3xi32", "ub")
WIDE = memref("6xi32", "ub")
NUMBERS = constants(one=1, two=2) + constants("i32", nine=9)
VALUE = "pad_mode = <PadValue> pad_value = %nine : i32"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (VALUE, [1, 2, 3, 9, 9, 9]),
        (f"{VALUE} left_padding_num = %one : index", [9, 1, 2, 3, 9, 9]),
        (f"{VALUE} right_padding_num = %one : index", [9, 9, 1, 2, 3, 9]),
        ("pad_mode = <PadFirstElem> left_padding_num = %two : index", [1, 1, 1, 2, 3, 1]),
    ],
)
def test_load_pads_a_wider_destination(options, expected):
    text = NUMBERS + placed("ub", WIDE, 0) + move("load", "x", GM, "ub", WIDE, options)
    assert run(text, x=[1, 2, 3])["%ub"].array.tolist() == expected


def into_the_middle(allocation, options):
    whole, part = memref("16xi32", "ub"), memref("3xi32", "ub", "[1], offset: 2")
    text = NUMBERS + allocation(whole) + f"%part = memref.subview %ub[2] [3] [1] : {whole} to {part}\n"
    return run(text + move("load", "x", GM, "part", part, f"{VALUE} {options}"), x=[1, 2, 3])["%ub"]


def test_padding_lands_around_a_placed_destination_up_to_the_end_of_the_block():
    ub = into_the_middle(lambda type: placed("ub", type, 0), "left_padding_num = %two : index")
    assert ub.array[ub.defined].tolist() == [9, 9, 1, 2, 3, 9, 9, 9]


def test_init_out_buffer_fills_the_whole_allocation():
    ub = into_the_middle(lambda type: f"%ub = memref.alloc() : {type}\n", "init_out_buffer = true")
    assert ub.array.tolist() == [9, 9, 1, 2, 3] + [9] * 11


def test_copy_pads_on_the_left():
    text = NUMBERS + move("copy", "x", UB, "y", WIDE, VALUE)
    assert run(text, x=[1, 2, 3])["%y"].array.tolist() == [9, 9, 9, 1, 2, 3]


def test_local_store_and_load():
    text = f"hivm.hir.local_store ins(%ub : {UB}, %x : tensor<3xi32>)\n"
    text += f"%y = hivm.hir.local_load ins(%ub : {UB}) -> tensor<3xi32>"
    assert run(text, x=[1, 2, 3])["%y"].array.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        move("load", "x", UB, "y", GM),
        move("load", "x", GM, "y", WIDE),
        move("store", "x", UB, "y", memref("3xf32")),
        move("load", "x", GM, "y", WIDE, "pad_mode = <PadValue>"),
    ],
)
def test_rules(text):
    assert only_finding(text).kind == "constraint"


def test_the_generic_form_with_a_mark_from_a_pass():
    sizes = "operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0>"
    text = f'"hivm.hir.load"(%x, %y) <{{{sizes}}}> {{a_mark}} : ({GM}, {UB}) -> ()'
    assert np.array_equal(run(text, x=[1, 2, 3])["%y"].array, [1, 2, 3])
