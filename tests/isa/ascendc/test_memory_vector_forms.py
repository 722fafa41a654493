"""Every form of the element-wise memory-vector calls, each of which is a record of its own."""

import numpy as np
import pytest
from tensor_calls import assert_results

RANDOM = np.random.default_rng(0)
A, B = RANDOM.integers(-9, 10, 128), RANDOM.integers(1, 10, 128)
TENSORS = {"f": np.float32, "h": np.float16, "i": np.int32, "s": np.int16}
"""By the letter that begins their names: `fa` is A as floats."""
ARRAYS = {
    f"{letter}{name}": type(each) for letter, type in TENSORS.items() for name, each in (("a", A), ("b", B))
}
WITH_SCALAR = {
    "Adds": ("f", np.add),
    "Subs": ("f", np.subtract),
    "Muls": ("f", np.multiply),
    "Divs": ("f", np.divide),
    "Maxs": ("f", np.maximum),
    "Mins": ("f", np.minimum),
    "Ands": ("s", np.bitwise_and),
    "Ors": ("s", np.bitwise_or),
}


def masked(result, dtype=np.float32):
    """Of one repeat of 40 lanes, into zeros."""
    return np.where(np.arange(128) < 40, result, 0).astype(dtype)


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_one_masked_repeat(target):
    cases = {
        "Exp($, fb": masked(np.exp(B)),
        "Ln($, fb": masked(np.log(B)),
        "Sqrt($, fb": masked(np.sqrt(B)),
        "Reciprocal($, fb": masked(1 / B),
        "Not($, sa": masked(~A, np.int16),
        "Div($, fa, fb": masked(A / B),
        "Max($, fa, fb": masked(np.maximum(A, B)),
        "Min($, fa, fb": masked(np.minimum(A, B)),
        "And($, sa, sb": masked(A & B, np.int16),
        "Or($, sa, sb": masked(A | B, np.int16),
        "AddRelu($, fa, fb": masked(np.maximum(A + B, 0)),
        "SubRelu($, fa, fb": masked(np.maximum(A - B, 0)),
        "LeakyRelu($, fa, 0.5f": masked(np.where(A < 0, A / 2, A)),
        "ShiftLeft($, ia, 3": masked(A * 8, np.int32),
        "Duplicate($, 2.f, 40); MulAddDst($, fa, fb": masked(2 + A * B),
        "Duplicate($, 2.f, 40); FusedMulAdd($, fa, fb": masked(2 * A + B),
        "Duplicate($, 2.f, 40); MulAddRelu($, fa, fb": masked(np.maximum(2 * A + B, 0)),
        "MulCast($, ha, hb": masked(A * B, np.int8),
        "AddReluCast($, fa, fb": masked(np.maximum(A + B, 0), np.float16),
        "SubReluCast($, fa, fb": masked(np.maximum(A - B, 0), np.float16),
        "SetDeqScale((half)0.5); AddDeqRelu($, ia, ib": masked(np.maximum(A + B, 0) / 2, np.float16),
        "SetDeqScale((half)0.5); CastDequant($, ia": masked(A / 2, np.float16),
    }
    expected = {f"{start}, 40, 1, {{}})": result for start, result in cases.items()}
    expected["Rsqrt($, fb, 40)"] = masked(1 / np.sqrt(B))
    expected["CompareScalar($, fa, 2.f, CMPMODE::LT, 64, 2, {})"] = np.packbits(A < 2, bitorder="little")
    assert_results(expected, target, **ARRAYS)


@pytest.mark.parametrize("form", ["40", "40, 1, {}"])
def test_a5_takes_the_scalar_on_either_side(form):
    expected = {}
    for name, (letter, function) in WITH_SCALAR.items():
        expected[f"{name}($, {letter}b, 6, {form})"] = masked(function(B, 6), TENSORS[letter])
        expected[f"{name}($, 6, {letter}b, {form})"] = masked(function(6, B), TENSORS[letter])
    assert_results(expected, **ARRAYS)


def test_a5_shifts_by_a_tensor_and_scatters_in_repeats():
    expected = {
        "ShiftRight($, ia, ib, 40)": masked(A >> B, np.int32),
        "Scatter($, fa, at, 0, 40, 1, 8)": masked(A)[::-1],
    }
    assert_results(expected, at=np.uint32(4 * np.arange(128)[::-1]), **ARRAYS)
