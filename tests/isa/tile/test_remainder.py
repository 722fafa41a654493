import numpy as np
import pytest
from support import attempt, dps, only_finding, run, tile, valid_part

SSA = "%dst = pto.trems %src, %scalar : (!pto.tile<...>, dtype) -> !pto.tile<...>"
PRECISE = "%dst = pto.trems %src, %scalar {precisionType = #pto<rem_precision high_precision>} : !pto.tile<...>, f32 -> !pto.tile<...>"  # noqa: E501


def trems(element="f32", src=None, dst=None, tmp=None):
    usual = tile(f"2x16x{element}")
    return dps("trems", {"src": src or usual, "scalar": element, "tmp": tmp or usual}, {"dst": dst or usual})


@pytest.mark.parametrize(
    "text",
    [
        "%dst = trems %src, %scalar : !pto.tile<...>, f32",
        "trems %dst, %src, %scalar : !pto.tile<...>, f32",
        SSA,
        "pto.trems ins(%src, %scalar : !pto.tile_buf<...>, dtype) outs(%dst : !pto.tile_buf<...>)",
        f"# 自动模式：由编译器/运行时负责资源放置与调度。\n# pto.tassign %arg0, @tile(0x1000)\n{SSA}",
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_each_form_of_the_manual_runs(text, target):
    assert valid_part(run(text, target, src=[7, -7, 6], scalar=3)["%dst"]).tolist() == [[1, 2, 0]]


@pytest.mark.parametrize(("target", "dtype"), [("a2a3", "f4"), ("a2a3", "i4"), ("a5", "f4"), ("a5", "f2")])
@pytest.mark.parametrize("divisor", [3, -3])
def test_the_sign_follows_the_divisor(target, dtype, divisor):
    numbers = range(-8, 8)
    result = run(SSA, target, src=np.array(numbers, dtype), scalar=divisor)["%dst"]
    assert valid_part(result).tolist() == [[number % divisor for number in numbers]]


@pytest.mark.parametrize("dtype", ["i2", "u2", "i4", "u4", "i8", "u8"])
def test_integers_on_a5(dtype):
    assert valid_part(run(SSA, src=np.array([7, 30000], dtype), scalar=7)["%dst"]).tolist() == [
        [0, 30000 % 7]
    ]


@pytest.mark.parametrize(("dtype", "expected"), [("i4", 2), ("i8", -1)])
def test_a5_promises_no_sign_for_integers(dtype, expected):
    debugger = attempt(SSA, src=np.array([-7], dtype), scalar=3)
    assert valid_part(debugger["%dst"]).tolist() == [[expected]]
    assert [(f.kind, f.severity) for f in debugger.findings] == [("target-dependent", "warning")]


@pytest.mark.parametrize(
    ("text", "target", "expected"), [(SSA, "a5", 0), (PRECISE, "a5", 1), (PRECISE, "a2a3", 0)]
)
def test_only_high_precision_on_a5_survives_a_large_quotient(text, target, expected):
    assert valid_part(run(text, target, src=[1e10], scalar=3)["%dst"]).tolist() == [[expected]]


def test_a5_narrows_f16_toward_zero():
    # 3 - 2**-12 lies between the f16 numbers 3 - 2**-9 and 3.
    result = run(SSA, src=np.array([-(2.0**-12)], "f2"), scalar=3)["%dst"]
    assert valid_part(result).tolist() == [[3 - 2.0**-9]]


def test_a2a3_is_exact_up_to_two_to_the_24():
    result = run(SSA, "a2a3", src=np.array([2**24, -(2**24)], "i4"), scalar=7)["%dst"]
    assert valid_part(result).tolist() == [[2**24 % 7, -(2**24) % 7]]


def test_a2a3_beyond_that_is_inexact_and_rounds_src_in_place():
    debugger = attempt(SSA, "a2a3", src=np.array([2**24 + 1], "i4"), scalar=2)
    assert [finding.kind for finding in debugger.findings] == ["inexact"]
    assert valid_part(debugger["%src"]).tolist() == [[2**24]]
    assert valid_part(debugger["%dst"]).tolist() == [[0]]


def test_a_zero_divisor_leaves_the_result_undefined():
    debugger = attempt(SSA, scalar=0)
    assert [finding.kind for finding in debugger.findings] == ["divide-by-zero"]
    assert not debugger["%dst"].defined.any()


@pytest.mark.parametrize(("target", "kept"), [("a2a3", [False, True]), ("a5", [True, True])])
def test_only_a2a3_clobbers_the_first_row_of_tmp(target, kept):
    assert run(trems(), target, tmp="ones")["%tmp"].defined.all(axis=1).tolist() == kept


def test_only_the_valid_region_is_written():
    partial = tile("2x16xf32", "valid=1x5")
    result = run(trems(src=partial, dst=partial))["%dst"]
    assert result.defined.sum() == 5
    assert (result.defined == result.valid).all()


EMPTY = tile("2x16xf32", "valid=0x16")


@pytest.mark.parametrize(
    ("text", "broken_on", "words"),
    [
        (trems("f16"), ["a2a3"], "dst holds f32 or i32"),
        (trems("bf16"), ["a2a3", "a5"], "dst holds"),
        (trems(src=tile("2x16xi32")), ["a2a3", "a5"], "same element type"),
        (trems(src=tile("2x16xf32", loc="mat")), ["a2a3", "a5"], "in UB"),
        (trems(src=tile("8x16xf32", "valid=2x16", "blayout=col_major")), ["a2a3", "a5"], "row-major"),
        (trems(src=tile("2x16xf32", "valid=2x8")), ["a2a3", "a5"], "same valid region"),
        (trems(src=EMPTY, dst=EMPTY), ["a2a3"], "not empty"),
        (trems(tmp=tile("1x8xf32")), ["a2a3"], "tmp has a valid row"),
        (trems(tmp=tile("1x16xi32")), ["a2a3"], "tmp and dst have the same element type"),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_operand_rules(text, broken_on, words, target):
    if target in broken_on:
        finding = attempt(text, target).findings[0]
        assert finding.kind == "constraint"
        assert words in finding.message
    else:
        run(text, target)


def test_a_rule_of_one_target_points_to_the_other():
    assert "--target a5" in only_finding(trems("f16"), "a2a3").fix
