import math

import numpy as np
import pytest
from registers import BF16, E4M3, attempt_op, complaint, compute, lanes, register, with_ctrl
from support import attempt

NAN, INF = math.nan, math.inf


def operands(dtype, *sources):
    return [register(s, dtype) if isinstance(s, list) else s for s in sources]


@pytest.mark.parametrize(
    ("name", "dtype", "sources", "expected"),
    [
        ("vabs", "i2", [[-3, 4, -32768]], [3, 4, -32768]),
        ("vneg", "f2", [[1.5, 0]], [-1.5, -0.0]),
        ("vexp", "f2", [[0, 1, 12]], [1, math.e, INF]),
        ("vln", "f2", [[1, 2, 0]], [0, math.log(2), -INF]),
        ("vsqrt", "f4", [[9, 2, -1]], [3, math.sqrt(2), NAN]),
        ("vrelu", "f4", [[-2, 3, -0.0, NAN]], [0, 3, 0, NAN]),
        ("vrelu", "i4", [[-2, 3]], [0, 3]),
        ("vnot", "u1", [[0, 0x0F]], [0xFF, 0xF0]),
        ("vadd", "i2", [[1, 32767], [2, 1]], [3, -32768]),
        ("vadd", "i8", [[2**40], [1]], [2**40 + 1]),
        ("vadd", BF16, [[256, 256], [1, 3]], [256, 260]),
        ("vsub", "u2", [[5, 0], [2, 1]], [3, 65535]),
        ("vmul", "f4", [[1.5, INF], [4, 0]], [6, NAN]),
        ("vdiv", "f4", [[1, -1], [4, 0]], [0.25, -INF]),
        ("vdiv", "i4", [[7, -7, 2**31 - 1, -(2**31)], [2, 2, 1, -1]], [3, -3, 2**31 - 1, -(2**31)]),
        ("vmax", "f4", [[1, -0.0, 0, NAN], [2, 0, -0.0, 1]], [2, 0, 0, NAN]),
        ("vmin", "f4", [[1, -0.0, 0, 1], [2, 0, -0.0, NAN]], [1, -0.0, -0.0, NAN]),
        ("vand", "u2", [[0b1100], [0b1010]], [0b1000]),
        ("vor", "f2", [[1.5], [-0.0]], [-1.5]),
        ("vxor", E4M3, [[-1.5], [-0.0]], [1.5]),
        ("vshl", "u2", [[0x8001, 1, 1], register([1, 15, 16], "i2")], [2, 0x8000, 0]),
        ("vshr", "u2", [[0x8000, 0x8000], [15, 300]], [1, 0]),
        ("vshr", "i2", [[-8, -8, 8], [1, 16, 16]], [-4, -1, 0]),
        ("vshls", "u1", [[3], np.int16(256)], [0]),
        ("vshrs", "i4", [[-64], np.int16(3)], [-8]),
        ("vprelu", "f4", [[2, -2], [3, 0.25]], [2, -0.5]),
        ("vadds", "u2", [[5], np.int16(-1)], [4]),
        ("vmuls", "f2", [[3], np.float16(0.5)], [1.5]),
        ("vmaxs", "u2", [[5], np.int16(-1)], [65535]),
        ("vmins", "i2", [[5, -5], np.int16(-1)], [-1, -5]),
        ("vlrelu", "f4", [[2, -2], np.float32(0.25)], [2, -0.5]),
        ("vmula", "i4", [[1], [2], [3]], [7]),
        # A rounded product would lose the 2**-24.
        ("vmula", "f4", [[-1], [1 + 2**-12], [1 + 2**-12]], [2**-11 + 2**-24]),
        ("vmadd", "f4", [[2], [3], [4]], [10]),
        ("vaxpy", "f2", [[2], [3], np.float16(4)], [11]),
    ],
)
def test_active_lanes_are_computed_and_the_others_zeroed(name, dtype, sources, expected):
    wanted = register(expected, dtype)
    wanted[-5:] = 0
    result = compute(name, *operands(dtype, *sources), lanes(len(wanted), slice(-5)))
    assert list(map(repr, result.tolist())) == list(map(repr, wanted.tolist()))


@pytest.mark.parametrize(
    ("name", "bad", "kind"), [("vdiv", 0, "divide-by-zero"), ("vshl", -1, "target-dependent")]
)
def test_a_bad_operand_matters_only_in_an_active_lane(name, bad, kind):
    sources = operands("i4", [8], [1, bad])
    compute(name, *sources, lanes(64, 0))
    debugger = attempt_op(name, *sources, lanes(64, 0, 1))
    assert [finding.kind for finding in debugger.findings] == [kind]
    assert np.flatnonzero(~debugger["%r0"].defined).tolist() == [1]


def test_saturating_integers_are_refused():
    sources = operands("i4", [1], [1])
    assert complaint("vadd", *sources, lanes(64), before=with_ctrl(53)).startswith("unsupported")


@pytest.mark.parametrize(
    ("name", "sources", "count", "words"),
    [
        ("vadd", operands(E4M3, [1], [1]), 256, "lhs holds"),
        ("vadd", [register([1], "f4"), register([1], "i4")], 64, "same type"),
        ("vadd", operands("f4", [1], [1]), 128, "mask is for lanes as wide"),
        ("vrelu", operands(BF16, [1]), 128, "input holds i32, f16 or f32"),
        ("vexp", operands("i4", [1]), 64, "input holds f16 or f32"),
        ("vmul", operands("i1", [1], [1]), 256, "lhs holds"),
        ("vadds", [register([1], "f4"), np.float16(1)], 64, "scalar has the element type of input"),
        ("vshl", [register([1], "i4"), register([1], "i2")], 64, "as wide as those of lhs"),
        ("vshls", [register([1], "i4"), np.int32(1)], 64, "scalar holds i16"),
    ],
)
def test_rules(name, sources, count, words):
    message = complaint(name, *sources, lanes(count))
    assert message.startswith("constraint")
    assert words in message


def test_the_generic_form():
    register_type, mask_type = "!pto.vreg<64xf32>", "!pto.mask<b32>"
    text = f"""%m = "pto.pset_b32"() {{pattern = "PAT_VL2"}} : () -> {mask_type}
    %r = "pto.vadd"(%a, %a, %m) : ({register_type}, {register_type}, {mask_type}) -> {register_type}"""
    assert attempt(text, a="ones")["%r"].array[:3].tolist() == [2, 2, 0]


@pytest.mark.parametrize(("name", "count"), [("vabs", 1), ("vmul", 2), ("vmax", 2)])
def test_the_chip_has_no_64_bit_form(name, count):
    assert complaint(name, *[register([1], "i8")] * count, lanes(64)).startswith("constraint")
