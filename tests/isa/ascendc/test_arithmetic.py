import numpy as np
import pytest
from reg_calls import assert_holds, compute, filled, finding, launch

A, B, C = np.array([-7, 3, 0, 12, 5]), np.array([2, 1, 4, 3, 5]), np.array([1, -2, 6, 0, 9])


@pytest.mark.parametrize(
    ("call", "types", "expected"),
    [
        ("Abs(c, a, m)", "int8_t, half, int64_t x2", abs(A)),
        ("Neg(c, a, m)", "float, int64_t", -A),
        ("Relu(c, a, m)", "half, int64_t x2", A.clip(0)),
        ("Not(c, a, m)", "int16_t, int64_t x2", ~A),
        ("Add(c, a, b, m)", "bfloat16_t, complex64", A + B),
        ("Sub(c, a, b, m)", "int8_t, complex64 x2", A - B),
        ("Mul(c, a, b, m)", "half, int64_t x2", A * B),
        ("Max(c, a, b, m)", "float, int64_t x2", np.maximum(A, B)),
        ("Min(c, a, b, m)", "int32_t", np.minimum(A, B)),
        ("And(c, a, b, m)", "int64_t x2", A & B),
        ("Or(c, a, b, m)", "int8_t", A | B),
        ("Xor(c, a, b, m)", "int32_t", A ^ B),
        ("ShiftLeft(c, a, b, m)", "int16_t, int64_t x2", A << B),
        ("ShiftRight(c, a, b, m)", "int8_t, int64_t", A >> B),
        ("Prelu(c, a, b, m)", "float", [-14, 3, 0, 12, 5]),
        ("AbsSub(c, a, b, m)", "half, int64_t", abs(A - B)),
        ("FusedAbsSub(c, a, b, m)", "float", abs(A - B)),
        ("Adds(c, a, 2, m)", "half, complex64 x2", A + 2),
        ("Muls(c, a, -3, m)", "int64_t x2, complex64", A * -3),
        ("Maxs(c, a, 1, m)", "int8_t", A.clip(1)),
        ("Mins(c, a, 4, m)", "bfloat16_t", A.clip(max=4)),
        ("LeakyRelu(c, a, 0.5f, m)", "half", [-3.5, 3, 0, 12, 5]),
        ("ShiftLefts(c, a, (int16_t)40, m)", "int64_t x2", A << 40),
        ("ShiftRights(c, a, (int16_t)40, m)", "int32_t", [-1, 0, 0, 0, 0]),
        ("Axpy(c, a, 3, m)", "float, int64_t", 3 * A + C),
        ("MulAddDst(c, a, b, m)", "half, int64_t x2", A * B + C),
        ("Mula(c, a, b, m)", "int16_t", A * B + C),
        ("MulDstAdd(c, a, b, m)", "bfloat16_t", C * A + B),
        ("FusedMulDstAdd(c, a, b, m)", "float", C * A + B),
    ],
)
def test_active_lanes_are_computed_and_the_rest_zeroed(call, types, expected):
    for type in types.split(", "):
        assert_holds(compute(call, 5, a=(type, A), b=(type, B), c=(type, C))["c"], expected)


@pytest.mark.parametrize(("name", "function"), [("Add", np.add), ("Max", np.maximum), ("Min", np.minimum)])
def test_merging_keeps_the_inactive_lanes(name, function):
    type = "int64_t x2"
    debugger = compute(f"{name}<int64_t, MERGING>(c, a, b, m)", 3, a=(type, A), b=(type, B), c=(type, C))
    assert_holds(debugger["c"], [*function(A, B)[:3], *filled(type, C)[3:]])


def test_logic_takes_bool():
    debugger = compute("Xor(c, a, b, m)", 3, a=("bool", [1, 1, 0]), b=("bool", [1, 0, 1]), c="bool")
    assert_holds(debugger["c"], [0, 1, 1])


def test_a_complex_product_rounds_each_real_product():
    real, imaginary = np.float16([1.001, 1.002])
    z = ("complex32 x2", np.array([real, imaginary]).view(np.uint32))
    parts = compute("Mul(c, a, a, m)", a=z, c=z[0])["c"].array
    assert parts[127] == complex(real * real - imaginary * imaginary, 2 * (real * imaginary))


@pytest.mark.parametrize(("type", "lanes"), [("complex64", 32), ("complex64 x2", 64)])
def test_moduli_fill_the_lowest_lanes(type, lanes):
    assert_holds(compute("Abs(c, a, m)", c="float", a=(type, [3 - 4j]))["c"], [5] * lanes)


@pytest.mark.parametrize(
    ("call", "expected", "carries"),
    [
        ("Add(p, c, a, b, m)", [1, 3], [1, 0]),
        ("AddC(p, c, a, b, m, m)", [2, 4], [1, 0]),
        ("Sub(p, c, a, b, m)", [2**32 - 3, 2**32 - 1], [1, 0]),
        ("Not(q, m, m); SubCarryOuts(p, c, a, b, q, m)", [2**32 - 4, 2**32 - 2], [1, 0]),
        ("Mull(c, d, a, b, m)", [2**32 - 2, 2], None),
    ],
)
def test_what_overflows_is_kept(call, expected, carries):
    word = "uint32_t"
    show = "; Duplicate(d, 1, p)" if carries else ""
    debugger = compute(call + show, 2, a=(word, [2**32 - 1, 1]), b=(word, [2]), c=word, d=word)
    assert_holds(debugger["c"], expected)
    assert_holds(debugger["d"], carries or [1, 0])


@pytest.mark.parametrize(
    ("call", "type", "complaint"),
    [
        ("Mul(a, a, a, m)", "int8_t", "holds"),
        ("Sub(a, a, a, m)", "bool", "holds"),
        ("Max(a, a, a, m)", "complex64", "holds"),
        ("Sub<float, MERGING>(a, a, a, m)", "float", "mode is ZEROING"),
        ("Add(a, a, other, m)", "float", "same type"),
        ("Add(a, a, 1.0f, m)", "float", "a register is expected"),
        ("ShiftLeft(a, a, a, m)", "uint32_t", "signed integers"),
        ("Mull(a, a, a, a, m)", "int32_t", "different"),
    ],
)
def test_rules(call, type, complaint):
    found = finding(call, other="half", a=(type, [1]))
    assert found.kind == "constraint"
    assert complaint in found.message


def test_an_undefined_source_spoils_only_the_active_lanes():
    assert (
        launch("Add(c, a, a, m)", 3, a="float", c="float")["c"].defined.tolist() == [False] * 3 + [True] * 61
    )
