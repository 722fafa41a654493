import numpy as np
import pytest
from hivm_support import program
from support import attempt, run

X, Y = np.float32([4, np.nan, -0.25]), np.float32([1, 2, 3])
INTEGERS, COUNTS = np.int8([-8, 5, 3]), np.int8([1, 2, 3])


def hfusion(head, ins, out):
    text, args = program(head, ins, [out])
    return text.replace("hivm.hir.", "hfusion."), args


def unary(name):
    return f"elemwise_unary {{fun = #hfusion.unary_fn<{name}>}}"


def binary(name):
    return f"elemwise_binary {{fun = #hfusion.binary_fn<{name}>}}"


def compare(name):
    return f"compare {{compare_fn = #hfusion.compare_fn<{name}>}}"


@pytest.mark.parametrize(
    ("head", "ins", "want"),
    [
        (unary("rec"), [X], np.float32([0.25, np.nan, -4])),
        (unary("exp2"), [Y], np.float32([2, 4, 8])),
        (unary("relu"), [X], np.float32([4, np.nan, 0])),
        (unary("vnot"), [Y > 1], Y <= 1),
        (binary("maxf"), [X, Y], np.float32([4, np.nan, 3])),
        (binary("maxnumf"), [X, Y], np.float32([4, 2, 3])),
        (binary("vxor"), [INTEGERS, COUNTS], np.int8([-7, 7, 0])),
        (binary("shrsi"), [INTEGERS, COUNTS], np.int8([-4, 1, 0])),
        (binary("shrui"), [INTEGERS, COUNTS], np.int8([124, 1, 0])),
        (compare("vne"), [X, X], np.isnan(X)),
        (compare("vlt"), [INTEGERS, COUNTS], np.bool_([1, 0, 0])),
        (compare("vuge"), [INTEGERS, COUNTS], np.bool_([1, 1, 1])),
        ("select", [Y > 1, Y, X], np.float32([4, 2, 3])),
        ("cast {round_mode = #hfusion.round_mode<ceil>}", [Y / 2], np.int32([1, 1, 2])),
        ("cast", [np.int32([257])], np.int8([1])),
        ("bitcast", [Y], Y.view(np.int32)),
    ],
)
def test_values(head, ins, want):
    text, args = hfusion(head, ins, want)
    np.testing.assert_array_equal(run(text, **args)["%result0"].array, want)


def test_other_functions_are_unsupported():
    text, args = hfusion(binary("ldexp"), [X, Y], X)
    assert attempt(text, **args).findings[0].kind == "unsupported"
