import ml_dtypes
import numpy as np
import pytest
from cube_support import complaint, counting, kernel, nibbles, nz, written

E4M3 = ml_dtypes.float8_e4m3fn
ONES = np.ones((32, 32), "f4")
ZERO_FIRST, FROM_BIAS = 1 << 63, 1 << 62


def xt(m, n, k, flags=0):
    return int(np.uint64(m | k << 12 | n << 24 | flags).view("i8"))


def multiplied(body, element, lhs, rhs, acc="f32", before=ONES, **more):
    """`lhs` and `rhs` are as they lie in L0. The result is as it lies in L0C."""
    pointers = {"lhs": f"{element}, l0a", "rhs": f"{element}, l0b", "dst": f"{acc}, l0c"}
    pointers |= {name: f"{acc}, bt" if name == "bias" else "ui8, l1" for name in more}
    return written(kernel(body, **pointers), lhs=lhs, rhs=rhs, dst=nz(before, 16), **more)


def assert_holds(result, expected):
    inside = nz(np.ones(expected.shape, bool), 16)
    assert result.defined[: inside.size].tolist() == inside.tolist()
    np.testing.assert_array_equal(result.array[: inside.size][inside], nz(expected, 16)[inside])


A, B, BIAS = counting(20, 40, period=7) - 3, counting(40, 24, period=5) - 2, counting(24)


@pytest.mark.parametrize(
    ("element", "dtype", "acc"),
    [
        ("f16", "f2", "f32"),
        ("bf16", ml_dtypes.bfloat16, "f32"),
        ("f32", "f4", "f32"),
        ("f8E4M3FN", E4M3, "f32"),
        ("i8", "i1", "i32"),
    ],
)
def test_each_type(element, dtype, acc):
    operands = nz(A.astype(dtype)), nz(B.T.astype(dtype))
    assert_holds(multiplied("pto.mad %lhs, %rhs, %dst, 20, 24, 40", element, *operands, acc), A @ B)


@pytest.mark.parametrize(
    ("body", "addend"),
    [
        ("pto.mad_acc %lhs, %rhs, %dst, 20, 24, 40 unit_flag(check_and_set) n_dir", 1),
        ("pto.mad_bias %lhs, %rhs, %dst, %bias, 20, 24, 40", BIAS),
        (f"pto.mad_raw %lhs, %rhs, %dst, {xt(20, 24, 40, ZERO_FIRST)}", 0),
        (f"pto.mad_raw %lhs, %rhs, %dst, {xt(20, 24, 40)}", 1),
        (f"pto.mad_bias_raw %lhs, %rhs, %dst, %bias, {xt(20, 24, 40, FROM_BIAS)}", BIAS),
    ],
)
def test_what_the_sum_starts_from(body, addend):
    assert_holds(multiplied(body, "f32", nz(A), nz(B.T), bias=BIAS), A @ B + addend)


@pytest.mark.parametrize(("clause", "lhs"), [("", A[0]), ("disable_gemv", nz(A[:1]))])
def test_a_single_row_is_contiguous_unless_gemv_is_disabled(clause, lhs):
    assert_holds(multiplied(f"pto.mad %lhs, %rhs, %dst, 1, 24, 40 {clause}", "f32", lhs, nz(B.T)), A[:1] @ B)


LARGEST = np.finfo("f4").max
TIE = 1 + 2.0**-11
ONE_BY_ONE = "pto.mad %lhs, %rhs, %dst, 1, 1, 1"


@pytest.mark.parametrize(
    ("body", "a", "b", "expected"),
    [
        (ONE_BY_ONE, TIE, 1, TIE),
        (f"{ONE_BY_ONE} tf32_mode(round_even)", TIE, 1, 1),
        (f"{ONE_BY_ONE} tf32_mode(round_away)", 1, TIE, 1 + 2.0**-10),
        (f"pto.set_ctrl {1 << 46}\npto.mad_raw %lhs, %rhs, %dst, {xt(1, 1, 1, ZERO_FIRST)}", TIE, 1, 1),
        (f"{ONE_BY_ONE} sat", np.inf, 0.5, LARGEST / 2),
        (f"{ONE_BY_ONE} sat", np.nan, 1, 0),
        (f"{ONE_BY_ONE} sat", 2e38, -2, -LARGEST),
        (f"{ONE_BY_ONE} nosat", 2e38, 2, np.inf),
        (ONE_BY_ONE, np.nan, 1, np.nan),
        (f"pto.set_ctrl 0\n{ONE_BY_ONE}", np.nan, 1, 0),
    ],
)
def test_rounding_and_saturation(body, a, b, expected):
    assert_holds(multiplied(body, "f32", np.float32([a]), np.float32([b])), np.float32([[expected]]))


def fragments(exponents):
    """For each 16 rows, a block for each pair of groups."""
    rows, groups = exponents.shape
    blocks = [exponents[r : r + 16, g : g + 2] for r in range(0, rows, 16) for g in range(0, groups, 2)]
    return (np.concatenate(blocks).ravel() + 127).astype("u1")


BY_SHAPE = "pto.mte_l1_l0a_mx %sa, %lhs, 32, 128\npto.mte_l1_l0b_mx %sb, %rhs, 128, 32, 0, 0\n"
BY_FRAGMENT = "pto.{}a_mx %sa, %lhs, 0, 0, 2, 2, 2, 2\npto.{}b_mx %sb, %rhs, 0, 0, 2, 2, 2, 2\n"
RAW = BY_FRAGMENT.replace("{}", "load_cbuf_to_c")


@pytest.mark.parametrize("element", ["f8E4M3FN", "!pto.f4E2M1x2"])
@pytest.mark.parametrize(
    ("body", "addend"),
    [
        (BY_SHAPE + "pto.mad_mx %lhs, %rhs, %dst, 32, 32, 128", 0),
        (BY_FRAGMENT.replace("{}", "mte_l1_l0") + "pto.mad_mx_acc %lhs, %rhs, %dst, 32, 32, 128 sat", 1),
        (BY_SHAPE + "pto.mad_mx_bias %lhs, %rhs, %dst, %bias, 32, 32, 128", counting(32)),
        (RAW + f"pto.mad_mx_raw %lhs, %rhs, %dst, {xt(32, 32, 128)}", 1),
        (RAW + f"pto.mad_mx_bias_raw %lhs, %rhs, %dst, %bias, {xt(32, 32, 128, FROM_BIAS)}", counting(32)),
    ],
)
def test_each_32_of_k_has_a_scale(body, addend, element):
    a, b = counting(32, 128, dtype="u1", period=5), counting(32, 128, dtype="u1", period=3)
    sa, sb = counting(32, 4, period=3) - 1, counting(32, 4, period=5) - 2
    # The first five codes of E2M1 count in halves.
    lhs, rhs = (nz((x / 2).astype(E4M3) if element == "f8E4M3FN" else nibbles(x)) for x in (a, b))
    result = multiplied(body, element, lhs, rhs, sa=fragments(sa), sb=fragments(sb), bias=counting(32))
    assert_holds(result, (a / 2 * 2 ** sa.repeat(32, 1)) @ (b / 2 * 2 ** sb.repeat(32, 1)).T + addend)


@pytest.mark.parametrize(
    ("name", "rest", "types", "words"),
    [
        ("mad", "64 sat", "i8 i8 i32", "floats with sat"),
        ("mad", "64 sat nosat", "f16 f16 f32", "twice"),
        ("mad", "64 tf32_mode(round_even)", "f16 f16 f32", "f32 with tf32_mode"),
        ("mad", "64", "!pto.hif8 f8E4M3FN f32", "hif8, or neither"),
        ("mad", "64", "f16 f16 f16", "unsupported"),
        ("mad_mx", "64", "f16 f16 f32", "lhs and rhs hold"),
        ("mad_mx", "32", "f8E5M2 f8E5M2 f32", "multiple of 64"),
    ],
)
def test_operand_rules(name, rest, types, words):
    lhs, rhs, dst = types.split()
    body = f"pto.{name} %lhs, %rhs, %dst, 16, 16, {rest}"
    assert words in complaint(kernel(body, lhs=f"{lhs}, l0a", rhs=f"{rhs}, l0b", dst=f"{dst}, l0c"))
