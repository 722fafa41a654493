"""Broadcasts and reductions."""

import numpy as np
import pytest
from support import kinds
from tensor_calls import assert_results, floats, launch

M = floats(5, 72, low=0.8, high=1.2)
BITS = np.float32(np.arange(360).reshape(5, 72) % 75 > 1)
SHAPE = "uint32_t shape[] = {5, 72};"


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_reducing_and_broadcasting_a_matrix(target):
    functions = {"Sum": np.sum, "Mean": np.mean, "Prod": np.prod, "Max": np.max, "Min": np.min}
    cases = [
        *((name, "m", f, M) for name, f in functions.items()),
        ("Any", "bits", np.any, BITS),
        ("All", "bits", np.all, BITS),
    ]
    expected = {
        f"{SHAPE} Reduce{name}<float, Pattern::Reduce::{pattern}>($, {source}, tmp, shape, true)": np.float32(
            f(array, axis)
        )
        for name, source, f, array in cases
        for pattern, axis in (("AR", 1), ("RA", 0))
    }
    a = np.arange(16, dtype=np.int16)
    expected |= {
        "Sum($, m, tmp, SumParams{5, 72, 70})": M[:, :70].sum(1),
        "Mean($, m, MeanParams{5, 72, 70})": M[:, :70].mean(1),
        "Mean<half, float>($, large, MeanParams{1, 16, 16})": np.float16([60000]),
        "ReduceXorSum($, a, b, 16)": np.int16([(a ^ 3 * a).sum()]),
        f"{SHAPE} uint32_t from[] = {{1, 72}}; Broadcast<float, 2, 0>($, m, shape, from, tmp)": M[[0] * 5],
        f"{SHAPE} uint32_t from[] = {{5, 1}}; BroadCast<float, 2, 1>($, m, shape, from)": M[0, :5].repeat(72),
    }
    assert_results(expected, target, m=M, bits=BITS, large=np.float16([60000] * 16), a=a, b=3 * a)


def test_broadcasting_by_a_tiling():
    text = """uint32_t to[] = {2, 3, 4}, from[] = {2, 1, 4}; BroadcastTiling tiling;
    GetBroadcastTilingInfo<float>(3, to, from, false, tiling); Broadcast<float>($, m, to, from, &tiling)"""
    assert_results({text: M[0, :8].reshape(2, 1, 4).repeat(3, 1)}, m=M)


@pytest.mark.parametrize(("target", "pitch"), [("a2a3", 72), ("a5", 70)])
def test_ragged_rows_are_padded_only_on_a2a3_and_a_reused_source_is_spoilt(target, pitch):
    text = "uint32_t shape[] = {5, 70}; ReduceSum<float, Pattern::Reduce::AR, true>($, m, tmp, shape, true)"
    debugger = assert_results({text: M.ravel()[: 5 * pitch].reshape(5, pitch)[:, :70].sum(1)}, target, m=M)
    assert not debugger["mAt"].defined[0]
    assert debugger["tmpAt"].defined.all()


def test_scratch_on_the_source_is_an_overlap():
    text = f"{SHAPE} ReduceSum<float, Pattern::Reduce::RA>(y, m, m.ReinterpretCast<uint8_t>(), shape, true)"
    assert kinds(launch(text, m=M, y=M)) == ["overlap"]


def test_a_constant_rank_is_that_of_the_tiling():
    body = """uint32_t to[] = {2, 8}, from[] = {1, 8}; BroadcastTiling t;
    GetBroadcastTilingInfo<float>(2, to, from, false, t); Broadcast<float, 3>(y, x, to, from, &t)"""
    (finding,) = launch(body, x=floats(8), y=floats(16)).findings
    assert "constRank" in finding.message
