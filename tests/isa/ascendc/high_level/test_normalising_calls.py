"""Normalisation and softmax, on 8 rows of 14 elements that lie 16 apart."""

import numpy as np
import pytest
from support import kinds
from tensor_calls import assert_results, floats, launch

M, GAMMA, BETA = floats(8, 16), floats(16), floats(16, high=3)
X = M[:, :14]
BOTH = pytest.mark.parametrize("target", ["a2a3", "a5"])
BSH = "t.bLength = 2; t.sLength = 4; t.hLength = 16; t.originalHLength = 14;"


def padded(rows):
    return np.pad(np.float32(rows), ((0, 0), (0, 2)), constant_values=np.nan)


def blocks(column):
    return np.float32(column).reshape(-1, 1).repeat(8, 1)


def standard(x, axis=-1):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 0.5)


@BOTH
def test_normalisation(target):
    affine = padded(standard(X) * GAMMA[:14] + BETA[:14])
    layer = f"LayerNormTiling t; {BSH} t.lastDimValueBack = 1.0f / 14; LayerNorm"
    separate = "LayerNormSeparateTiling t; t.rLength = 14; LayerNorm"
    batch = "BatchNormTiling t; t.originalBLength = 8; t.meanVarSize = 16; t.firstDimValueBack = 0.125f;"
    group = "GroupNormTiling t{2, 4, 14, 2, 2, 16}; t.factor = 1.0f / 28;"
    grouped = standard(X.reshape(4, 28)).reshape(2, 4, 14) * GAMMA[:4, None] + BETA[:4, None]
    expected = {
        f"RmsNormTiling t; {BSH} t.reciprocalOfHLength = 1.0f / 14;"
        "RmsNorm($, m, gamma, tmp, 0.5f, t)": padded(
            X / np.sqrt((X**2).mean(1, keepdims=True) + 0.5) * GAMMA[:14]
        ),
        f"{layer}($, a, b, m, gamma, beta, tmp, 0.5f, t)": affine,
        f"{layer}(spare, a, $, m, gamma, beta, 0.5f, t)": X.var(1),
        f"{separate}($, a, b, m, gamma, beta, 0.5f, {{8, 14, 16}}, t)": affine,
        f"{separate}(spare, a, $, m, gamma, beta, 0.5f, tmp, {{8, 14, 16}}, t)": (X.var(1) + 0.5) ** -0.5,
        "Normalize($, a, mean, var, m, gamma, beta, tmp, 0.5f, {8, 14, 16})": affine,
        "LocalTensor<float> none; Normalize<float, float, false, NLCFG_NOOPT>"
        "($, a, mean, var, m, none, none, 0.5f, {8, 14, 16})": padded(standard(X)),
        f"DeepNormTiling t; {BSH} t.lastDimValueBack = 1.0f / 14;"
        "DeepNorm($, a, b, m, m, beta, gamma, 2.0f, 0.5f, t)": padded(
            standard(3 * X) * GAMMA[:14] + BETA[:14]
        ),
        f"{batch} BatchNorm($, a, b, m, gamma, beta, 0.5f, t)": standard(M, 0) * GAMMA[:8, None]
        + BETA[:8, None],
        f"{group} GroupNorm($, a, b, m, gamma, beta, 0.5f, t)": padded(grouped.reshape(8, 14)),
    }
    assert_results(
        expected, target, m=M, gamma=GAMMA, beta=BETA, a=BETA, b=BETA, spare=M, mean=X.mean(1), var=X.var(1)
    )


@BOTH
def test_welford_gives_the_moments_of_all_the_rows(target):
    def updates(last):
        return f"""Duplicate(a, 0.0f, 16); Duplicate(b, 0.0f, 16);
        for (uint32_t i = 0; i < 8; i++)
            WelfordUpdate(a, b, a, b, m[16 * i], tmp, {{1, 16, i < 7 ? 16u : {last}u, 1.0f / (i + 1)}});"""

    even = f"{updates(16)} WelfordFinalizePara p{{8, 16, 8, 16, 0, 0, 1.0f / 16, 1.0f / 128}};"
    ragged = f"{updates(5)} WelfordFinalizePara p{{8, 16, 8, 5, 7, 11, 1.0f / 16, 1.0f / 117}};"
    expected = {
        f"{even} WelfordFinalize($, spare, a, b, p)": np.float32([M.mean()]),
        f"{even} WelfordFinalize(spare, $, a, b, tmp, p)": np.float32([M.var()]),
        f"{ragged} WelfordFinalize(spare, $, a, b, p)": np.float32([M.ravel()[:117].var()]),
        f"{ragged} WelfordFinalize($, spare, a, b, counts, p)": np.float32([M.ravel()[:117].mean()]),
    }
    assert_results(expected, target, m=M, a=BETA, b=BETA, spare=BETA, counts=np.int32([8] * 5 + [7] * 11))


@BOTH
def test_softmax(target):
    exps = np.exp(X - X.max(1, keepdims=True))
    soft = exps / exps.sum(1, keepdims=True)
    raised = X.max(1, keepdims=True).clip(min=1.75)
    update = "SoftmaxFlashV2<float, true>"
    expected = {
        "SoftMax($, m, t, shape)": padded(soft),
        "SoftMax(spare, a, $, m, tmp, t, shape)": blocks(X.max(1)),
        "SoftMax(spare, a, b, m, t, shape); SimpleSoftMax($, a, b, m, tmp, t, shape)": padded(soft),
        "LogSoftMax($, a, b, m, tmp, LogSoftMaxTiling(), shape)": padded(np.log10(soft)),
        "SoftmaxFlashV2($, a, b, m, spare, old, old, t, shape)": padded(exps),
        f"{update}(spare, a, b, m, $, old, old, t, shape)": blocks(np.exp(1.75 - raised)),
        f"{update}(spare, $, b, m, a, old, old, tmp, t, shape)": blocks(
            1.75 * np.exp(1.75 - raised) + np.exp(X - raised).sum(1, keepdims=True)
        ),
        "SoftmaxGrad($, m, m, t, false, shape)": padded((X - (X * X).sum(1, keepdims=True)) * X),
        "Duplicate(a, 0.0f, 64); Duplicate(a[8], 1.0f, 8);"
        "if (!AdjustSoftMaxRes($, a, 0x3f800000, 7.0f, shape)) Duplicate($, 9.0f, 8)": np.float32(
            [0, 7, 0, 0, 0, 0, 0, 0]
        ).repeat(16),
        "SoftmaxFlash($, a, b, m, spare, old, old, t, true, shape)": padded(
            np.exp(X) / (np.exp(X).sum(1, keepdims=True) + 1.75 * np.exp(1.75))
        ),
        "uint32_t sizes[] = {2, 4, 16}, real[] = {2, 4, 14};"
        "m.SetShapeInfo({3, sizes, 3, real, DataFormat::ND}); SoftMax($, m, t)": padded(soft),
        "SoftmaxGradFront($, m, m, tmp, t, shape)": blocks((X * X).sum(1)),
    }
    before = "constexpr SoftMaxTiling t; constexpr SoftMaxShapeInfo shape{8, 16, 8, 14};"
    assert_results(expected, target, before, m=M, a=M, b=M, spare=M, old=blocks([1.75] * 8))


@BOTH
def test_the_gradients_of_layer_norm_agree_with_differences(target):
    dy, x = floats(8, 16, high=5), np.float64(M)

    def loss(x):
        return (standard(x) * GAMMA * dy).sum(1)

    slopes = np.transpose([(loss(x + step) - loss(x - step)) / 2e-6 for step in 1e-6 * np.eye(16)])
    by_source = "LayerNormGradTiling t{0, 2, 4, 16, 16}; t.lastDimValueBack = 0x3d800000; LayerNormGrad"
    expected = {
        f"{by_source}($, unit, dy, m, var, mean, gamma, tmp, 0.5f, t)": np.float32(slopes),
        "LayerNormGradBeta($, spare, unit, dy, {0, 2, 4, 16, 16})": (standard(M) * dy).sum(0),
        "LayerNormGradBeta(spare, $, unit, dy, {0, 2, 4, 16, 16})": dy.sum(0),
    }
    assert_results(expected, target, m=M, dy=dy, gamma=GAMMA, unit=M, spare=M, mean=M.mean(1), var=M.var(1))


def test_the_shifted_flash_softmax_undoes_the_shift_of_two_halves():
    """Its caller has taken away alpha of each eighth's mean. The result is the softmax from before that."""
    x = np.float64(floats(2, 8, 64)) + floats(2, 8, 1)
    given = np.float32(x - 0.75 * x.mean(-1, keepdims=True))
    call = "SoftmaxFlashV3<float, float, {}>({}, mean, sum, max, x[{}], by, mean, sum, max, "
    call += "{{}}, {{1, 512, 1, 512, {}, 8, 0.75f}})"
    text = f"{call.format('false', 'spare', 0, 1)}; {call.format('true', '$', 512, 2)};"
    text += "Muls($, $, 1 / sum(0), 512)"
    block = np.zeros(8, np.float32)
    expected = {text: np.float32(np.exp(x[1]) / np.exp(x).sum())}
    assert_results(expected, x=given, spare=given, mean=block, sum=block, max=block, by=block)


def test_an_empty_tiling_is_refused():
    assert kinds(launch("RmsNorm(y, m, m, 0.5f, RmsNormTiling())", m=M, y=M))[0] == "constraint"


@pytest.mark.parametrize(("target", "lines"), [("a2a3", [0, 1, 2, 3, 4]), ("a5", [0, 2, 3])])
def test_a_basic_block_is_held_to_its_shape(target, lines):
    calls = [
        "SoftMax<float, false, true>(y, x, SoftMaxTiling(), {8, 16, 8, 16})",
        "SoftMax<float, false, true>(y, x, SoftMaxTiling(), {4, 64, 4, 64})",
        "DeepNorm<float, false, true>(y, a, b, x, x, x, x, 1.f, 0.5f, {1, 8, 16, 16})",
        "BatchNorm<float, false, true>(y, a, b, x, x, x, 0.5f, {8, 16})",
        "RmsNorm<float, true>(y, x, x, 0.5f, {1, 8, 16, 16})",
        "SoftMax<float, false, true>(y, x, SoftMaxTiling(), {8, 64, 8, 64})",
        "RmsNorm<float, true>(y, x, x, 0.5f, {1, 8, 64, 64})",
    ]
    x = floats(512)
    findings = launch(";\n".join(calls), target, x=x, y=x, a=x, b=x).findings
    assert all("isBasicBlock" in finding.message for finding in findings)
    assert [finding.line - findings[0].line for finding in findings] == lines


@BOTH
def test_only_a2a3_takes_a_length_from_the_config_and_only_with_the_rows(target):
    def soft(cols):
        exps = np.exp(M[:, :cols])
        return np.pad(exps / exps.sum(1, keepdims=True), ((0, 0), (0, 16 - cols)), constant_values=np.nan)

    call = "SoftMax<float, false, false, {}>($, m, SoftMaxTiling(), {{8, 16, 8, 16}})".format
    expected = {call("WHOLE"): soft(14 if target == "a2a3" else 16), call("PART"): soft(16)}
    assert_results(expected, target, "constexpr SoftmaxConfig WHOLE{true, 8, 14}, PART{true, 0, 14};", m=M)
