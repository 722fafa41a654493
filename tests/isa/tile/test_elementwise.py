"""Arithmetic, division, powers and logic on tiles."""

import math
import operator

import numpy as np
import pytest
from support import attempt, dps, only_finding, run, tile, valid_part

TARGETS = ["a2a3", "a5"]
A = [1.5, -2.0, 4.0, -0.25]
B = [2.0, 4.0, -8.0, -0.5]
C = [10.0, 20.0, 30.0, 40.0]
POSITIVE = [0.25, 1.0, 2.0, 9.0]
M = [12, -7, 100, 0]
N = [10, 3, 1, 5]


def op(name, operands, element="f32", attributes="", **types):
    """Operands are 1×4 valid, and `s` is a scalar."""
    usual = tile(f"2x32x{element}", "valid=1x4")
    ins = {role: types.get(role, element if role == "s" else usual) for role in operands.split()}
    return dps(name, ins, {"dst": types.get("dst", usual)}, attributes)


def result(text, target="a5", **args):
    return valid_part(run(text, target, **args)["%dst"])[0].tolist()


def check(name, operands, element, expected, target):
    """A list among the operands is a tile, and a number is the scalar."""
    args = {"s" if np.isscalar(value) else f"x{i}": value for i, value in enumerate(operands)}
    columns = [[value] * 4 if np.isscalar(value) else value for value in operands]
    got = result(op(name, " ".join(args), element), target, **args)
    assert got == pytest.approx(list(map(expected, *columns)), rel=1e-6)


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        *[
            (name + suffix, (A, second), function)
            for name, function in [
                ("tadd", operator.add),
                ("tsub", operator.sub),
                ("tmul", operator.mul),
                ("tdiv", operator.truediv),
                ("tmax", max),
                ("tmin", min),
                ("tfmod", math.fmod),
                ("trem", operator.mod),
            ]
            for suffix, second in [("", B), ("s", -1.25)]
        ],
        ("tdivs", (3.0, A), operator.truediv),
        ("tabs", (A,), abs),
        ("tneg", (A,), operator.neg),
        ("trelu", (A,), lambda a: max(a, 0)),
        ("trecip", (A,), lambda a: 1 / a),
        ("texp", (A,), math.exp),
        ("tlog", (POSITIVE,), math.log),
        ("tsqrt", (POSITIVE,), math.sqrt),
        ("trsqrt", (POSITIVE,), lambda a: a**-0.5),
        ("tpow", (POSITIVE, B), pow),
        ("tpows", (A, 3.0), pow),
        ("tlrelu", (A, 0.5), lambda a, s: a if a > 0 else a * s),
        ("tprelu", (A, B), lambda a, b: a if a > 0 else a * b),
        ("tsubrelu", (A, B), lambda a, b: max(a - b, 0)),
        ("taddc", (A, B, C), lambda a, b, c: a + b + c),
        ("tsubc", (A, B, C), lambda a, b, c: a - b + c),
        ("taddsc", (A, 3.0, C), lambda a, b, c: a + b + c),
        ("tsubsc", (A, 3.0, C), lambda a, b, c: a - b + c),
        ("texpands", (2.5,), float),
    ],
)
@pytest.mark.parametrize("target", TARGETS)
def test_on_floats(name, operands, expected, target):
    check(name, operands, "f32", expected, target)


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        *[
            (name + suffix, (M, second), function)
            for name, function in [
                ("tand", operator.and_),
                ("tor", operator.or_),
                ("txor", operator.xor),
                ("tshl", operator.lshift),
                ("tshr", operator.rshift),
                ("tpow", lambda a, b: (a**b + 2**15) % 2**16 - 2**15),
            ]
            for suffix, second in [("", N), ("s", 3)]
        ],
        ("tnot", (M,), operator.invert),
        ("tdivs", (M, 5), lambda a, b: int(a / b)),
        ("tmuls", (M, 1000), lambda a, b: (a * b + 2**15) % 2**16 - 2**15),
    ],
)
@pytest.mark.parametrize("target", TARGETS)
def test_on_integers(name, operands, expected, target):
    check(name, operands, "i16", expected, target)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tmuladddst", lambda a, b, d: a * b + d),
        ("tfusedmuladd", lambda a, b, d: a * d + b),
        ("tfusedmuladdrelu", lambda a, b, d: max(a * d + b, 0)),
    ],
)
def test_ops_that_read_dst(name, expected):
    assert result(op(name, "a b"), a=A, b=B, dst=C) == list(map(expected, A, B, C))


def test_taxpy_accumulates_f16_in_f32():
    text = op("taxpy", "a s", "f16", dst=tile("2x32xf32", "valid=1x4"))
    assert result(text, a=A, s=2, dst=[1e5] * 4) == [1e5 + 2 * a for a in A]


def test_taddrelu_is_for_a2a3():
    assert result(op("taddrelu", "a b"), "a2a3", a=A, b=B) == [3.5, 2, 0, 0]
    assert "pto.trelu" in only_finding(op("taddrelu", "a b")).fix


def test_a_ternary_op_rounds_twice():
    assert result(op("taddc", "a b c", "f16"), a=[2048] * 4, b=[1] * 4, c=[1] * 4) == [2048] * 4


def test_a_negative_power_of_an_integer():
    assert result(op("tpows", "a s", "i32"), a=[1, -1, 2, 0], s=-3) == [1, -1, 0, 0]


def test_tfmod_of_a_large_quotient_needs_high_precision():
    precise = op("tfmod", "a b", attributes="{precisionType = #pto<fmod_precision high_precision>}")
    assert result(op("tfmod", "a b"), a=[1e10] * 4, b=[3] * 4) == [0] * 4
    assert result(precise, a=[1e10] * 4, b=[3] * 4) == [1] * 4


def test_only_integer_division_by_zero_is_an_error():
    debugger = attempt(op("tdiv", "a b", "i32"), a=M, b=[5, 2, 0, 1])
    assert [finding.kind for finding in debugger.findings] == ["divide-by-zero"]
    assert debugger["%dst"].defined[0, :4].tolist() == [True, True, False, True]
    assert debugger["%dst"].array[0, :2].tolist() == [2, -3]
    assert attempt(op("tdivs", "a s"), a=A, s=0)["%dst"].array[0, :2].tolist() == [np.inf, -np.inf]


def test_a2a3_divides_integers_exactly_and_leaves_src_alone():
    debugger = run(op("tdivs", "a s", "i16"), "a2a3", a=[2049] * 4, s=1)
    assert valid_part(debugger["%dst"]).tolist() == valid_part(debugger["%a"]).tolist() == [[2049] * 4]


def test_a2a3_cannot_divide_a_scalar_in_place():
    text = op("tdivs", "s dst")
    assert only_finding(text, "a2a3", s=1, dst=A).kind == "overlap"
    assert result(text, s=1, dst=B) == [1 / b for b in B]


def test_a_shift_past_the_width_is_target_dependent():
    assert only_finding(op("tshl", "a b", "i16"), a=M, b=[0, 15, 16, 1]).kind == "target-dependent"


@pytest.mark.parametrize(("name", "element"), [("txor", "i16"), ("tpow", "f32")])
@pytest.mark.parametrize(("target", "undefined"), [("a2a3", 4), ("a5", 0)])
def test_only_a2a3_clobbers_tmp(name, element, target, undefined):
    tmp = run(op(name, "a b tmp", element), target, a=N, b=N, tmp="ones")["%tmp"]
    assert (tmp.valid & ~tmp.defined).sum() == undefined


def test_texpands_fills_the_valid_region_in_ub_and_the_whole_tile_in_l1():
    assert run(op("texpands", "s"), s=1)["%dst"].defined.sum() == 4
    assert run(op("texpands", "s", dst=tile("2x32xf32", "valid=1x4", loc="mat")), s=1)["%dst"].defined.all()


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [("trem", "a b dst", 1), ("trem", "a b tmp dst", 1), ("tpow", "a b dst tmp", 343), ("tcvt", "a dst", 7)],
)
def test_the_generic_form_may_leave_out_tmp(name, operands, expected):
    names = operands.split()
    types = ", ".join([tile("1x8xf32", "valid=1x1")] * len(names))
    text = f'"pto.{name}"({", ".join(f"%{name}" for name in names)}) : ({types}) -> ()'
    assert result(text, **{role: [x] for role, x in (("a", 7), ("b", 3)) if role in names}) == [expected]


def test_an_elided_tile_holds_integers_where_the_op_needs_them():
    debugger = run("%dst = tnot %src : !pto.tile<...>")
    assert (debugger["%dst"].array == ~debugger["%src"].array).all()


PRECISE = "{precisionType = #pto<pow_precision high_precision>}"


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (op("tadd", "a b", "bf16"), "a2a3", "dst holds"),
        (op("tmul", "a b", "i8"), "a5", "dst holds"),
        (op("tadd", "a b", b=tile("2x32xf32")), "a5", "same valid region"),
        (op("tadds", "a s", a=tile("2x32xf16", "valid=1x4")), "a5", "same element type"),
        (op("texp", "a", "i32"), "a5", "f16 or f32"),
        (op("texpands", "s", s="i32"), "a5", "scalar and dst have the same element type"),
        (op("tands", "dst s", "i16"), "a5", "different values"),
        ("%s = arith.constant -1 : i16\n" + op("tshls", "a s", "i16"), "a5", "not negative"),
        (op("trecip", "dst"), "a2a3", "different values"),
        (op("trsqrt", "a", attributes=PRECISE), "a5", "has a tmp"),
        (op("tpow", "a b", attributes=PRECISE), "a2a3", "the default"),
        (op("tpow", "a b tmp", "i32"), "a5", "integers take no tmp"),
        (op("tprelu", "a b tmp", tmp=tile("1x32xui8")), "a2a3", "a row more"),
        (op("trem", "a b tmp"), "a2a3", "two valid rows"),
        (op("txors", "a s tmp", "i16", tmp=tile("1x32xi16")), "a2a3", "room for a copy"),
    ],
)
def test_operand_rules(text, target, words):
    (finding,) = (finding for finding in attempt(text, target).findings if finding.kind == "constraint")
    assert words in finding.message
