import numpy as np
import pytest
from support import only_finding, run
from ub_kernels import defined, kernel, ptr

A, B = np.arange(128) % 13 - 4, np.arange(128) % 5 + 1


def result(body, element="i32", dst=(0,) * 128):
    text = kernel(body, dst=ptr(element), a=ptr(element), b=ptr(element), scalar="i64")
    scalar = int(np.float32(3).view("i4")) if element == "f32" else 3
    return defined(run(text, "a2a3", dst=list(dst), a=A.tolist(), b=B.tolist(), scalar=scalar)["%dst"])


TWO, ONE, SCALAR = "%a, %b, 2, 1, 1, 1, 8, 8, 8", "{}, 2, 1, 1, 8, 8", "%a, %scalar, 2, 1, 1, 8, 8"


@pytest.mark.parametrize(
    ("op", "operands", "element", "expected"),
    [
        ("vadd", TWO, "i32", A + B),
        ("vsub", TWO, "f32", A - B),
        ("vmul", TWO, "i32", A * B),
        ("vdiv", TWO, "f32", A / B),
        ("vmax", TWO, "f32", np.maximum(A, B)),
        ("vmin", TWO, "i32", np.minimum(A, B)),
        ("vand", TWO, "i32", A & B),
        ("vor", TWO, "i32", A | B),
        ("vaddrelu", TWO, "f32", (A + B).clip(0)),
        ("vnot", ONE.format("%a"), "i32", ~A),
        ("vabs", ONE.format("%a"), "f32", abs(A)),
        ("vrelu", ONE.format("%a"), "f32", A.clip(0)),
        ("vexp", ONE.format("%a"), "f32", np.exp(A)),
        ("vln", ONE.format("%b"), "f32", np.log(B)),
        ("vsqrt", ONE.format("%b"), "f32", B**0.5),
        ("vrsqrt", ONE.format("%b"), "f32", B**-0.5),
        ("vdup", ONE.format("%scalar"), "f32", A * 0 + 3),
        ("vadds", SCALAR, "f32", A + 3),
        ("vmuls", SCALAR, "i32", A * 3),
        ("vmaxs", SCALAR, "f32", A.clip(3)),
        ("vmins", SCALAR, "i32", A.clip(None, 3)),
        ("vshl", SCALAR, "i32", A * 8),
        ("vshr", SCALAR, "i32", A % 2**32 // 8),
    ],
)
def test_operations(op, operands, element, expected):
    assert result(f"pto.ub.{op} %dst, {operands}", element) == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    ("setup", "active"),
    [
        ("pto.ub.set_mask 5, 0", [0, 2, 64, 66]),
        ("pto.ub.set_mask_count\npto.ub.set_mask 70, 0", range(70)),
        ("pto.ub.set_mask_count\npto.ub.set_mask_norm\npto.ub.set_mask 2, 0", [1, 65]),
    ],
)
def test_the_mask(setup, active):
    body = f"{setup}\npto.ub.vdup %dst, {ONE.format('%scalar')}\npto.ub.set_mask_norm"
    assert result(body) == [3 * (i in active) for i in range(128)]


def test_the_high_word_of_the_mask_governs_lanes_from_64():
    body = "pto.ub.set_mask 0, 2\npto.ub.vdup %dst, %scalar, 1, 1, 1, 8, 8"
    assert result(body, "i16") == [3 * (i == 65) for i in range(128)]


def test_strides_count_blocks():
    expected = [A[i] + B[i // 64 * 8 + i % 8] for i in range(128)]
    assert result("pto.ub.vadd %dst, %a, %b, 2, 1, 1, 0, 8, 8, 1") == expected


def test_a_repeat_sees_what_the_one_before_it_wrote():
    body = "pto.ub.vadd %dst, %a, %dst, 2, 1, 1, 1, 0, 8, 0"
    assert result(body, dst=[1] * 64) == (A[:64] + A[64:] + 1).tolist()


def test_a5_has_none_of_them():
    assert "--target a2a3" in only_finding(kernel("pto.ub.set_mask_norm"), "a5").fix
