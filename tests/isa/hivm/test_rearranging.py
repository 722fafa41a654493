import numpy as np
import pytest
from hivm_support import assert_gives, finding_of
from numpy import float16, int32, int64
from support import run

GRID = int32([[1, 2, 3, 4], [5, 6, 7, 8]])
ROW = GRID[0]


@pytest.mark.parametrize(
    ("head", "ins", "tail", "expected"),
    [
        ("vbrc", [float16(2)], "", float16([[2, 2]])),
        ("vbrc", [GRID[:, :1]], "broadcast_dims = [1]", int32([[1, 1], [5, 5]])),
        ("vtranspose", [GRID[None, :, :2]], "permutation = [2, 0, 1]", int32([[[1, 5]], [[2, 6]]])),
        ("vflip", [GRID], "flip_axis = 0", int32([[5, 6, 7, 8], [1, 2, 3, 4]])),
        ("vconcat dim(1)", [GRID[:, 3:], GRID[:, :2]], "", int32([[4, 1, 2], [8, 5, 6]])),
        ("vinterleave", [ROW[:2], ROW[2:]], "interleave_channel_nums = 2", int32([1, 3, 2, 4])),
        ("vdeinterleave", [GRID], "index_mode = <CHANNEL_1>", int32([[2, 4], [6, 8]])),
        ("vdeinterleave", [GRID], "channel_num = 4 index_mode = <CHANNEL_0>", int32([[1], [5]])),
        ("vdeinterleave", [ROW], "", [int32([1, 3]), int32([2, 4])]),
    ],
)
def test_moves(head, ins, tail, expected):
    assert_gives(expected, head, ins, tail)


def test_vgather():
    assert_gives(int32([[4, 1], [6, 6]]), "vgather", [GRID], indices=int32([[3, 0], [1, 1]]))
    assert_gives(int32([[5, 2, 3, 8]]), "vgather", [GRID], "gather_axis = 0", indices=int32([[1, 0, 0, 1]]))


def test_vgather_reports_an_index_out_of_range():
    finding = finding_of("vgather", [ROW], [ROW[:2]], indices=int32([0, 4]))
    assert finding.kind == "out-of-bounds"
    assert "%indices0[1] is 4" in finding.message


def test_vgathermask():
    assert_gives([int32([2, 4, 0, 0]), int64([2])], "vgathermask", [ROW], mask=np.bool_([0, 1, 0, 1]))


@pytest.mark.parametrize(("offset", "first"), [("", 0), ("offset[]", 0), ("offset[%two]", 2)])
def test_varange(offset, first):
    text = f"""%two = arith.constant 2 : index
        %ten = arith.constant 10 : index
        hivm.hir.varange {offset} strides[%ten, %two] outs(%dst : memref<2x3xf32>)"""
    assert (run(text)["%dst"].array - first).tolist() == [[0, 2, 4], [10, 12, 14]]


@pytest.mark.parametrize(
    "op",
    [
        "hivm.hir.vpad ins(%a : tensor<4xi32>) outs(%d : tensor<7xi32>) low[%two] high[1] pad_value %p : i32",
        """"hivm.hir.vpad"(%a, %d, %p, %two) <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 0>,
        static_low = array<i64: -9223372036854775808>, static_high = array<i64: 1>}>
        : (tensor<4xi32>, tensor<7xi32>, i32, index)""",
    ],
)
def test_vpad(op):
    debugger = run(f"%two = arith.constant 2 : index\n%r = {op} -> tensor<7xi32>", a=ROW, p=9)
    assert debugger["%r"].array.tolist() == [9, 9, 1, 2, 3, 4, 9]


def test_vpad_cuts_where_a_length_is_negative():
    text = "hivm.hir.vpad ins(%a : memref<2x4xi32>) outs(%d : memref<2x2xi32>) low[1, -2] high[-1, 0]"
    assert run(f"{text} pad_value %p : i32", a=GRID, p=9)["%d"].array.tolist() == [[9, 9], [3, 4]]


@pytest.mark.parametrize(
    ("name", "count", "attributes", "expected"),
    [
        ("vconcat", 2, "dim = 0 : i64", [1, 2, 3, 4, 1, 2, 3, 4]),
        ("vflip", 1, "flip_axis = 0 : i64", [4, 3, 2, 1]),
        ("vtranspose", 1, "permutation = array<i64: 0>, disable_align = false", [1, 2, 3, 4]),
        ("vdeinterleave", 1, "index_mode = #hivm.deinterleave_mode<CHANNEL_1>", [2, 4]),
        ("vinterleave", 2, "operandSegmentSizes = array<i32: 2, 1, 0>", [1, 1, 2, 2, 3, 3, 4, 4]),
        ("vcumsum", 1, "cum_dims = array<i64: 0>, reverse = false", [1, 3, 6, 10]),
        ("vsort", 1, "descending = true, operandSegmentSizes = array<i32: 1, 1, 0>", [4, 3, 2, 1]),
    ],
)
def test_generic_forms(name, count, attributes, expected):
    dst = f"tensor<{len(expected)}xi32>"
    op = f'"hivm.hir.{name}"({"%a, " * count}%d) <{{{attributes}}}> : ({"tensor<4xi32>, " * count}{dst})'
    assert run(f"%r = {op} -> {dst}", a=ROW)["%r"].array.tolist() == expected


@pytest.mark.parametrize(
    ("head", "ins", "tail", "words"),
    [
        ("vbrc", [GRID], "broadcast_dims = [0]", "size 1"),
        ("vtranspose", [GRID], "permutation = [0, 0]", "each axis"),
        ("vtranspose", [GRID], "permutation = [1, 0]", "%ins0 is 4×2 once transposed"),
        ("vconcat dim(0)", [GRID, GRID], "", "the result is 4×4"),
        ("vconcat dim(0)", [GRID[:, :1]], "", "only along axis 0"),
    ],
)
def test_rules(head, ins, tail, words):
    assert words in finding_of(head, ins, [GRID], tail).message
