"""The mathematical functions, activations and logic, against Python's own."""

import math

import numpy as np
import pytest
from support import kinds
from tensor_calls import assert_results, floats, launch

X, UNIT, BIG = floats(16, high=3), floats(16, low=-0.9, high=0.9), floats(16, low=1, high=9)
A, B = np.arange(-8, 8, dtype=np.int16), np.arange(16, dtype=np.int16) % 3


def of(function, *arrays):
    return np.float32([function(*map(float, each)) for each in zip(*arrays, strict=True)])


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def gelu(x):
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_functions_of_both_targets(target):
    anywhere = "Sin Cos Tan Atan Sinh Cosh Tanh Asinh Erf Erfc Lgamma Floor Ceil Trunc"
    domains = {"x": (X, anywhere), "unit": (UNIT, "Asin Acos Atanh"), "big": (BIG, "Acosh Log Log2 Log10")}
    expected = {
        f"{name}($, {source}, 16)": of(getattr(math, name.lower()), array)
        for source, (array, names) in domains.items()
        for name in names.split()
    }
    bend = -0.1444 * (np.abs(0.7071 * X).clip(max=1.769) - 1.769) ** 2 + 0.5
    expected |= {
        "Digamma($, x, tmp, 16)": of(lambda x: (math.lgamma(x + 1e-6) - math.lgamma(x - 1e-6)) / 2e-6, X),
        "Round($, x, tmp, 16)": of(round, X),
        "Frac($, x)": np.modf(X)[0],
        "Sign($, x, tmp)": np.sign(X),
        "Fmod($, big, x)": of(math.fmod, BIG, X),
        "Xor($, a, b, 16)": A ^ B,
        "Power($, big, x, tmp, 16)": BIG**X,
        "Power($, x, 3.0f)": X**3,
        "Power($, 2.0f, x, 16)": 2**X,
        "ClampMax($, x, tmp, 1.0f, 16)": X.clip(max=1),
        "ClampMin($, x, 1.0f, 16)": X.clip(min=1),
        "Exp<float, 0>($, x, 16)": np.exp(X),
        "Exp<float, 1>($, x, tmp, 16)": np.exp(X // 1) * (1 + X % 1),
        "Axpy($, x, 2.0f, tmp, 16); Axpy($, big, 3.0f, tmp, 16)": 2 * X + 3 * BIG,
        "Sigmoid($, x)": sigmoid(X),
        "Silu($, x, 16)": X * sigmoid(X),
        "Swish($, x, 16, 2.0f)": X * sigmoid(2 * X),
        "Gelu<float, true>($, x, tmp, 16)": gelu(X),
        "FasterGelu($, x, 16)": X * sigmoid(1.702 * X),
        "FasterGeluV2($, x, 16)": X * (np.sign(X) * bend + 0.5),
        "GeGLU($, big, x)": BIG * gelu(X),
        "ReGlu($, big, x, 16)": BIG * X.clip(min=0),
        "SwiGLU($, big, x, 2.0f, 16)": BIG * X * sigmoid(2 * X),
    }
    debugger = assert_results(expected, target, x=X, unit=UNIT, big=BIG, a=A, b=B)
    assert any("only approximates" in assumption.what for assumption in debugger.assumptions)


def test_functions_of_a5():
    odd = np.float32([0, np.nan, np.inf, -np.inf] * 4)
    expected = {
        "Rint($, x, 16)": of(round, X),
        "Hypot($, x, big)": of(math.hypot, X, BIG),
        "Fma($, x, big, x, 16)": X * BIG + X,
        "SinCos($, spare, x, 16)": np.sin(X),
        "SinCos(spare, $, x, tmp, 16)": np.cos(X),
        "Sin<float, false, reduced>($, huge, 16)": of(math.sin, BIG * 1e9),
        "IsNan($, odd, 16)": np.isnan(odd),
        "IsInf($, odd, tmp, 16)": np.isinf(odd).astype(np.float32),
        "IsFinite($, odd, 16)": odd == 0,
        "LogicalNot($, b, 16)": B == 0,
        "LogicalAnd($, a, b, 16)": (A != 0) & (B != 0),
        "LogicalOr($, a, b, 16)": (A != 0) | (B != 0),
        "LogicalXor($, a, b, 16)": (A != 0) ^ (B != 0),
        "LogicalAnds($, a, b[1], 16)": A != 0,
        "LogicalOrs($, (int16_t)0, b, 16)": B != 0,
        "BitwiseNot($, a, 16)": ~A,
        "BitwiseAnd($, a, b, 16)": A & B,
        "BitwiseOr($, a, b, 16)": A | B,
        "BitwiseXor($, a, b, 16)": A ^ B,
        "Clamp($, big, 2.0f, x, 16)": np.minimum(BIG.clip(min=2), X),
        "Where($, x, 7.0f, flags, 16)": np.where(B == 1, X, 7),
    }
    before = "constexpr SinConfig reduced = {SinAlgo::RADIAN_REDUCTION};"
    assert_results(
        expected, "a5", before, x=X, big=BIG, huge=BIG * 1e9, odd=odd, a=A, b=B, flags=B == 1, spare=X
    )


@pytest.mark.parametrize(("target", "is_kept"), [("a2a3", False), ("a5", True)])
def test_only_a2a3_needs_scratch_for_a_sine(target, is_kept):
    debugger = launch(
        "Sin<float, true>(y, x, tmp, 16); Cos(y, y, 16); Asin(z, big)", target, x=X, y=X, z=X, big=BIG
    )
    assert debugger["tmpAt"].defined.all() == debugger["xAt"].defined.all() == is_kept
    assert kinds(debugger) == ["overlap"] * (not is_kept) + ["target-dependent"]
