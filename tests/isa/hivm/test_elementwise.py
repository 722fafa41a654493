import math

import numpy as np
import pytest
from hivm_support import assert_gives, finding_of
from numpy import float16, float32, int8, int16, int32
from support import run

FUNCTIONS = {
    **{f"v{name}": getattr(math, name) for name in ("sqrt", "exp", "expm1", "log2", "log10", "log1p")},
    **{f"v{name}": getattr(math, name) for name in ("sin", "cos", "tan", "atan", "tanh", "erf")},
    "vln": math.log,
    "vexp2": lambda x: 2**x,
    "vrec": lambda x: 1 / x,
    "vrsqrt": lambda x: x**-0.5,
    "vilogb": lambda x: math.frexp(x)[1] - 1,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    numbers = [0.25, 1.5, 7]
    assert_gives(float32([FUNCTIONS[name](x) for x in numbers]), name, [float32(numbers)], rtol=1e-6)


@pytest.mark.parametrize(
    ("head", "ins", "tail", "expected"),
    [
        ("vabs", [int8([-3, -128])], "", int8([3, -128])),
        ("vrelu", [float16([-1, 2])], "", float16([0, 2])),
        ("vnot", [np.bool_([1, 0])], "", np.bool_([0, 1])),
        ("vnot", [float16([-4])], "", np.uint16([0x3BFF]).view(float16)),
        ("visinf", [float32([-np.inf, np.nan])], "", np.bool_([1, 0])),
        ("visnan", [float32([-np.inf, np.nan])], "", np.bool_([0, 1])),
        ("vadd", [int16([32767, 1]), int16(1)], "", int16([-32768, 2])),
        ("vsub", [float32(1), float32([3, -1])], "", float32([-2, 2])),
        ("vmul", [int32([[1], [2]]), int32([[3, 4]])], "broadcast = [0, 1]", int32([[3, 4], [6, 8]])),
        ("vdiv", [int32([-7, 7]), int32([2, -2])], "", int32([-3, -3])),
        ("vdiv", [int8([-2]), int8([2])], "isSigned = false", int8([127])),
        ("vdiv", [float32([1]), float32([4])], "isHP = true", float32([0.25])),
        ("vmod", [int32([-7, 7]), int32([3, -3])], "", int32([-1, 1])),
        ("vmod", [float32([-7.5, 1]), float32([2, np.inf])], "", float32([-1.5, np.nan])),
        ("vmod", [np.bool_([1, 1]), np.bool_([1, 0])], "", np.bool_([0, 0])),
        ("vmodui", [int8([-1]), int8(10)], "", int8([5])),
        ("vmax", [float32([1, np.nan]), float32(2)], "", float32([2, np.nan])),
        ("vmax", [np.bool_([1, 0, 0]), np.bool_([0, 1, 0])], "", np.bool_([1, 1, 0])),
        ("vmin", [int16([-1, 1]), int16(2)], "is_signed = false", int16([2, 1])),
        ("vpow", [int32([2, -1, 2]), int32([5, -3, -1])], "", int32([32, -1, 0])),
        ("vldexp", [float32([3]), float32([4])], "", float32([12])),
        ("vand", [float32([-1.5]), float32([1])], "", float32([1])),
        ("vor", [int8([5]), int8([3])], "", int8([7])),
        ("vxor", [int8([5]), int8([3])], "", int8([6])),
        ("vshl", [int16([3, 0x4000]), int16(1)], "", int16([6, -32768])),
        ("vshr", [int16([7, -7]), int16(1)], "round : true", int16([3, -4])),
        ("vshr", [int16([-2]), int16([1])], "round : false is_signed : false", int16([32767])),
        ("vmulext", [int32([-(2**30)]), int32([6])], "", [int32([-(2**31)]), int32([-2])]),
        ("vmulextui", [int32([-1]), int32([-1])], "", [int32([1]), int32([-2])]),
        ("vmulextended", [int16([300]), int16([300])], "", [int16([1]), int16([24464])]),
    ],
)
def test_ops(head, ins, tail, expected):
    assert_gives(expected, head, ins, tail)


@pytest.mark.parametrize("sizes", ["2, 1, 0", "2, 1"])
def test_generic_form_with_or_without_a_scratch_segment(sizes):
    text = f"""%r = "hivm.hir.vsub"(%a, %b, %d) <{{operandSegmentSizes = array<i32: {sizes}>}}>
        : (tensor<2xi32>, i32, tensor<2xi32>) -> tensor<2xi32>"""
    assert run(text, a=int32([5, 6]), b=1)["%r"].array.tolist() == [4, 5]


@pytest.mark.parametrize(
    ("head", "ins", "kind", "words"),
    [
        ("vdiv", [int32([1, 2]), int32([1, 0])], "divide-by-zero", "%ins1 is zero at [1]"),
        ("vshl", [int32([1, 2]), int32(32)], "target-dependent", "outside 0 to 31"),
        ("vadd", [int32(1), int32([1, 2])], "constraint", "not scalar"),
        ("vadd", [int32([1, 2]), int16([1, 2])], "constraint", "same element type"),
        ("vexp", [int32([1, 2])], "constraint", "f16 or f32"),
    ],
)
def test_findings(head, ins, kind, words):
    finding = finding_of(head, ins, [int32([0, 0])])
    assert finding.kind == kind
    assert words in finding.message
