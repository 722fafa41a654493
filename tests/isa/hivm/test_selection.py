import ml_dtypes
import numpy as np
import pytest
from hivm_support import UB, assert_gives, finding_of, program
from support import run

import ptodbg
from ptodbg.program.findings import ReadError

TRUTHS = np.array([[True, False, False], [False, True, True]])
A, B = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([[10, 20, 30], [40, 50, 60]])
CHOSEN = np.float32([[1, 20, 30], [40, 5, 6]])


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "f2", ml_dtypes.bfloat16, "i4", "u4", "f4", "i8"])
def test_vsel_takes_every_element_type(dtype):
    assert_gives(CHOSEN.astype(dtype), "vsel", [TRUTHS, A.astype(dtype), B.astype(dtype)])


@pytest.mark.parametrize(
    ("ins", "tail", "expected"),
    [
        ([TRUTHS, A > 2, A < 3], "", np.bool_([[0, 1, 0], [0, 1, 1]])),
        ([np.int8([[2, 0, 0], [0, -1, 64]]), A, B], "", CHOSEN),
        ([np.True_, A, B], "", A),
        ([np.int8(0), A, B], "", B),
        ([TRUTHS, np.float32(7), B], "", np.float32([[7, 20, 30], [40, 7, 7]])),
        ([TRUTHS, np.int32(1), np.int32(-1)], "", np.int32([[1, -1, -1], [-1, 1, 1]])),
        ([np.False_, np.int32(1), np.int32(2)], "", np.int32([2, 2])),
        ([TRUTHS[:1], A, B[:, :1]], "broadcast = [0, 1]", np.float32([[1, 10, 10], [4, 40, 40]])),
        ([TRUTHS[None], A[None], B[None]], "transpose = [1, 0, 2]", CHOSEN[:, None]),
    ],
)
def test_vsel_operands(ins, tail, expected):
    assert_gives(expected, "vsel", ins, tail)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("eq", "0100"), ("ne", "1011"), ("lt", "1000"), ("le", "1100"), ("gt", "0010"), ("ge", "0110")],
)
def test_vcmp_modes(mode, expected):
    ins = [np.float16([1, 2, 3, np.nan]), np.float16(2)]
    assert_gives(np.array([bit == "1" for bit in expected]), "vcmp", ins, f"compare_mode = <{mode}>")


@pytest.mark.parametrize("tail", ["is_signed : false", "is_signed = false"])
def test_vcmp_unsigned_into_bytes(tail):
    assert_gives(np.int8([0, 1]), "vcmp", [np.int8([-1, 1]), np.int8([5, 5])], f"compare_mode = <lt> {tail}")


def test_a_compare_and_a_select_pasted_on_one_line():
    text = (
        "%cond = hivm.hir.vcmp ins(%a, %b : tensor<23x77xf32>, f32) outs(%init : tensor<23x77xi1>) "
        "compare_mode = <ne> -> tensor<23x77xi1> %result = hivm.hir.vsel ins(%cond, %yes, %no : "
        "tensor<23x77xi1>, f32, tensor<23x77xf32>) outs(%dst : tensor<23x77xf32>) -> tensor<23x77xf32>"
    )
    a = np.arange(23 * 77, dtype=np.float32).reshape(23, 77) % 3
    assert (run(text, a=a, b=1.0, yes=9.0, no=-a)["%result"].array == np.where(a == 1, -1, 9)).all()


def test_two_examples_on_one_line_reuse_their_names():
    text = (
        "%result = hivm.hir.vsel ins(%cond, %src0, %src1 : tensor<23x77xi1>, f32, tensor<23x77xf32>) "
        "outs(%dst : tensor<23x77xf32>) -> tensor<23x77xf32> %result = hivm.hir.vsel ins(%cond, %a, %b : "
        "i1, tensor<5x?x10xf32>, tensor<5x?x10xf32>) outs(%dst : tensor<5x?x10xf32>) -> tensor<5x?x10xf32>"
    )
    assert run(text)["%result"].array.shape == (5, 16, 10)


@pytest.mark.parametrize("text", ["hivm.hir.vcmp ... compare_mode = <ne>", "hivm.hir.vsel ins(%c, %a : ...)"])
def test_operands_left_out_are_named_as_such(text):
    with pytest.raises(ReadError) as raised:
        ptodbg.loads(f"%r = {text} -> tensor<Nxi1>")
    assert "left out" in raised.value.finding.fix


@pytest.mark.parametrize("outs", ["", "outs(%dst : tensor<Nxf32>)"])
def test_linalg_select(outs):
    text = f"%r = linalg.select ins(%c, %a, %b : tensor<Nxi1>, tensor<Nxf32>, tensor<Nxf32>) {outs}"
    a = np.arange(16, dtype=np.float32)
    assert (run(f"{text} -> tensor<Nxf32>", c=a < 8, a=a, b=-a)["%r"].array == np.where(a < 8, a, -a)).all()


def test_generic_vsel_clobbers_its_scratch_and_ignores_the_undefined_side():
    debugger = run(
        """%unset = memref.alloc() : memref<2xf32>
        "hivm.hir.vsel"(%c, %a, %unset, %dst, %tmp) <{operandSegmentSizes = array<i32: 3, 1, 1>}>
          : (i1, memref<2xf32>, memref<2xf32>, memref<2xf32>, memref<8xf32>) -> ()""",
        c=True,
        a=A[0, :2],
        tmp=np.zeros(8, np.float32),
    )
    assert debugger["%dst"].array.tolist() == [1, 2]
    assert not debugger["%tmp"].defined.any()


@pytest.mark.parametrize(
    ("ins", "form", "severity", "words"),
    [
        ([A, A, B], "tensor", "error", "condition holds i1 or i8"),
        ([TRUTHS[0], A, B], "tensor", "error", "same rank"),
        ([TRUTHS, A, B.astype(np.float16)], "tensor", "warning", "same element type"),
        ([TRUTHS, A, B[:1]], "memref", "error", "dst's sizes"),
    ],
)
def test_vsel_rules(ins, form, severity, words):
    finding = finding_of("vsel", ins, [A], form=form)
    assert (finding.kind, finding.severity) == ("constraint", severity)
    assert words in finding.message


def test_dynamic_sizes_that_differ_are_named():
    text = "%r = hivm.hir.vsel ins(%c, %a, %a : i1, tensor<?xf32>, tensor<?xf32>) outs(%d : tensor<?xf32>)"
    debugger = ptodbg.loads(f"{text} -> tensor<?xf32>", args={"a": A[0], "d": A[0, :2]})
    debugger.run()
    assert debugger.findings[0].message == "%a is 3, but %d is 2"


@pytest.mark.parametrize(
    ("dtype", "reading", "expected", "warns"),
    [
        (np.float32, None, [1, 0, 0, 1], True),
        (np.float32, "nonzero", [1, 0, 0, 1], False),
        (np.float32, "bits", [0, 1, 1, 0], False),
        (np.int64, None, [1, 0, 0, 1], False),
        (np.int64, "bits", [1, 0, 0, 1], False),
    ],
)
def test_the_two_readings_of_an_i8_condition(dtype, reading, expected, warns):
    ones = np.ones(4, dtype)
    text, args = program("vsel", [np.int8([0b0110, 0, 0, 1]), ones, 0 * ones], [ones], "", "memref", UB)
    debugger = ptodbg.loads(text, args=args, defines={"VSEL_I8_CONDITION": reading} if reading else {})
    debugger.run()
    assert debugger["%outs0"].array.tolist() == expected
    warned = [(f.kind, "-D VSEL_I8_CONDITION=bits" in f.fix) for f in debugger.findings]
    assert warned == [("target-dependent", True)] * warns


def test_readings_that_agree_give_no_warning():
    text, args = program("vsel", [np.int8([1, 0, 0]), A[0], B[0]], [A[0]], "", "memref", UB)
    assert run(text, **args)["%outs0"].array.tolist() == [1, 20, 30]


def test_a_mark_makes_the_select_bitwise():
    mask, bytes_, halves, truths, data = (
        np.int8([0b1101, -128, *[0] * 14]),
        *(f"tensor<16x{element}>" for element in ("i8", "f16", "i1", "f32")),
    )
    text = f"""%h = tensor.empty() : {halves}
    %t = tensor.empty() : {truths}
    %zero = arith.constant dense<0.0> : {halves}
    %wide = hivm.hir.vcast ins(%mask : {bytes_}) outs(%h : {halves}) -> {halves}
    %off = hivm.hir.vcmp ins(%wide, %zero : {halves}, {halves}) outs(%t : {truths}) -> {truths}
    %on = hivm.hir.vnot ins(%off : {truths}) outs(%t : {truths}) -> {truths}
    %y = hivm.hir.vsel ins(%on, %a, %b : {truths}, {data}, {data}) outs(%a : {data}) -> {data}
    """
    args = {"mask": mask, "a": np.ones(16, np.float32), "b": np.zeros(16, np.float32)}
    assert np.flatnonzero(run(text, **args)["%y"].array).tolist() == [0, 1]
    marked = run(f"{text}annotation.mark %y {{bitwise_mask}} : {data}", **args)
    assert np.flatnonzero(marked["%y"].array).tolist() == [0, 2, 3, 15]
