"""Quantisation and layouts."""

import numpy as np
import pytest
from tensor_calls import assert_results, floats

X, SCALE = floats(2, 64, high=90), floats(64, low=1)
BYTES = np.arange(-64, 64, dtype=np.int8).reshape(2, 64)
WORDS = np.int32(BYTES) * 1000
BOTH = pytest.mark.parametrize("target", ["a2a3", "a5"])


def test_quantising_by_a_policy():
    def of(name, policy, has_offset, more=""):
        return f"static constexpr {name}Config c{{{name}Policy::PER_{policy}, {has_offset}{more}}}; {name}<c>"

    def saturated(numbers):
        return np.int8(numbers.clip(-128, 127))

    groups = SCALE[:4].repeat(32).reshape(2, 64)
    expected = {
        f"{of('Quantize', 'TENSOR', 'true')}($, x, 2.0f, 0.25f, {{2, 64}})": saturated(np.rint(2 * X + 0.25)),
        f"{of('Quantize', 'GROUP', 'false', ', RoundMode::CAST_FLOOR')}"
        "($, x, tmp, s, LocalTensor<float>(), {2, 64, 32})": saturated(np.floor(X * groups)),
        f"{of('Dequantize', 'CHANNEL', 'false')}($, words, s, 0, {{2, 64}})": np.float32(WORDS * SCALE),
        f"{of('AntiQuantize', 'TOKEN', 'true')}($, bytes, s, s, {{2, 64}})": (BYTES + SCALE[:2, None])
        * SCALE[:2, None],
    }
    assert_results(expected, x=X, s=SCALE, words=WORDS, bytes=BYTES)


@BOTH
def test_the_older_quantising_calls(target):
    half, scale = np.float16(X), np.float16(SCALE)
    expected = {
        "AscendQuant($, x, 0.5f, 1.0f, 128)": np.int8(np.rint(half / 2 + 1)),
        "AscendQuant($, halves, tmp, h, h)": np.int8(np.rint(half * scale + scale).clip(-128, 127)),
        "AscendDequant($, words, s)": np.float32(WORDS * SCALE),
        "AscendDequant($, words, 0.5f, tmp, {2, 64, 64})": np.float32(WORDS / 2),
        "AscendAntiQuant<int8_t, half, false>($, bytes, h, h, tmp, 2)": (BYTES + scale) * scale,
    }
    assert_results(
        expected, target, tolerance=2e-3, x=X, halves=half, s=SCALE, h=scale, words=WORDS, bytes=BYTES
    )


def nz(matrices):
    """By the address that the format gives each element."""
    *batch, rows, cols = matrices.shape
    row, col = np.indices((rows, cols))
    result = np.zeros((*batch, rows * cols), matrices.dtype)
    result[..., col // 16 * rows * 16 + row * 16 + col % 16] = matrices
    return result


def test_transposing():
    def call(type, source, *numbers):
        tiling = ", ".join(map(str, numbers))
        return (
            f"Transpose($, {source}, TransposeType::TRANSPOSE_{type}, ConfusionTransposeTiling{{{tiling}}})"
        )

    heads = np.arange(1024, dtype=np.int16).reshape(2, 16, 32)
    inside = heads.transpose(1, 0, 2)
    joined, cube = inside.reshape(16, 64), heads.reshape(4, 16, 16)
    expected = {
        call("NZ2ND_0213", "heads", 16, 1, 2, 32, 16): inside,
        call("NZ2NZ_0213", "heads", 16, 1, 2, 32, 16): nz(inside),
        call("NZ2NZ_012_WITH_N", "joined", 16, 1, 2, 32, 1, 64, 4, 1): nz(heads),
        call("NZ2ND_012_WITH_N", "joined", 16, 1, 2, 32, 64, 4, 1): heads,
        call("NZ2ND_012_WITHOUT_N", "heads", 16, 1, 2, 32, 64, 4, 1): joined,
        call("NZ2NZ_012_WITHOUT_N", "heads", 16, 1, 2, 32, 64, 4, 1): nz(joined),
        call("ND2ND_ONLY", "plain", 16, 64, 16): cube.reshape(64, 16).T,
        call("ND2ND_021", "plain", 4, 16, 16): cube.swapaxes(1, 2),
        call("ND2ND_102", "plain", 4, 16, 16): cube.swapaxes(0, 1),
        call("ND2ND_210", "plain", 16, 4, 16): cube.reshape(16, 4, 16).T,
    }
    assert_results(expected, heads=nz(heads), joined=nz(joined), plain=heads)


@BOTH
def test_padding(target):
    rows = X.reshape(16, 8)
    expected = {
        "Pad($, x, {1, 2, 7}, PadTiling{8, 5})": np.pad(
            X.ravel()[:40].reshape(8, 5), ((0, 0), (1, 2)), constant_values=7
        ),
        "Pad($, x, {0, 2, 0}, tmp, PadTiling{16, 8})": rows * (np.arange(8) < 6),
        "UnPad($, x, {0, 3}, UnPadTiling{16, 8})": rows[:, :5],
    }
    assert_results(expected, target, x=X)


def test_splitting_the_channels_and_joining_them_again():
    plain = np.arange(2 * 18 * 2 * 16, dtype=np.int16).reshape(2, 18, 2, 16)
    n, c, d, hw = np.indices((2, 18, 2, 15))
    six, fractal = np.zeros((2, 2, 2, 15, 16), np.int16), np.zeros((2, 2, 15, 16, 16), np.int16)
    six[n, d, c // 16, hw, c % 16] = fractal[d, c // 16, hw, n, c % 16] = plain[..., :15]

    def call(source, before, after, dst="$"):
        config = f"static constexpr TransDataConfig c{{DataFormat::{before}, DataFormat::{after}}};"
        return f"{config} TransData<c>({dst}, {source}, tmp, TransDataParams<L, L>())"

    expected = {call("plain", "NCDHW", "NDC1HWC0"): six, call("plain", "NCDHW", "FRACTAL_Z_3D"): fractal}
    for source, format in (("six", "NDC1HWC0"), ("fractal", "FRACTAL_Z_3D")):
        text = (
            f"{call(source, format, 'NCDHW', 'spare')}; for (int i = 0; i < 15; i++) $(i) = spare(1136 + i)"
        )
        expected[text] = plain[1, 17, 1, :15]
    layout = "struct L { auto GetShape() const { return Std::make_tuple(2, 18, 2, 3, 5); } };"
    assert_results(expected, "a5", layout, plain=plain, six=six, fractal=fractal, spare=plain)
