"""Sorting, sequences and filters."""

import numpy as np
import pytest
from tensor_calls import assert_results, floats, launch

X = floats(64).round(1) + 0
ORDER = np.argsort(-X, kind="stable")
IDS = np.arange(100, 164, dtype=np.uint32)
BOTH = pytest.mark.parametrize("target", ["a2a3", "a5"])


@BOTH
def test_sorting_records_and_top_k(target):
    rows = X.reshape(2, 32)[:, :30]
    top = "LocalTensor<int32_t> none; LocalTensor<bool> finish; TopkTiling t; TopKInfo info{2, 32, 30}; TopK"
    expected = {
        "LocalTensor<float> c; Concat(c, x, spare, 4); Sort<float, true>(records, c, ids, spare, 2);"
        "Extract(spare, $, records, 2)": IDS[ORDER],
        "Sort<float, false>(records, x, ids, spare, 2); Extract($, other, records, 2)": -np.sort(
            -X.reshape(2, 32)
        ),
        "uint16_t lengths[4] = {32, 32}; uint32_t taken[4]; auto r = records;"
        "MrgSort<float, false>(spare, {r, r[64], r, r}, lengths, taken, 3, 1);"
        "Extract($, other, spare, 2)": X[ORDER],
        f"{top}<float, true, true>(spare, $, x, places, done, 8, t, info)": np.int32(
            [100 + np.argsort(-rows[0], kind="stable")[:8], [30] * 8]
        ),
        f"{top}(spare, $, x, none, finish, tmp, 8, t, info)": np.int32(
            np.argsort(-rows, kind="stable")[:, :8]
        ),
        f"{top}<float, false, false, false, TopKMode::TOPK_NSMALL>"
        "($, places, x, none, finish, 3, t, info, false)": np.sort(rows)[:, :3],
    }
    wide = floats(128)
    assert_results(
        expected,
        target,
        done=np.bool_([0, 1]),
        x=X,
        ids=IDS,
        other=IDS,
        places=np.int32(IDS),
        records=wide,
        spare=wide,
    )


def test_sorting_by_a_configuration():
    expected = {
        "Sort($, x, 64)": np.sort(X),
        "Sort<float, false, down>(spare, $, x, tmp, 64)": np.uint32(ORDER),
        "Sort<float, uint32_t, false, down>(spare, $, x, ids, 64)": IDS[ORDER],
    }
    before = "constexpr SortConfig down = {SortType::RADIX_SORT, true};"
    assert_results(expected, "a5", before, x=X, ids=IDS, spare=X)


@BOTH
def test_sequences_and_filters(target):
    mask, m = np.uint8(np.arange(128) % 3), X.reshape(4, 16)
    bits = np.unpackbits(mask[:8], bitorder="little")
    expected = {
        "Arange<int32_t>($, 5, 3, 10)": np.arange(5, 35, 3, np.int32),
        "CumSum($, spare, x, {4, 16})": m.cumsum(1),
        "CumSum<float, down>(spare, $, x, {4, 16})": m.sum(0),
        "Select($, x, 9.0f, mask, tmp, SelectWithBytesMaskShapeInfo{4, 16, 16})": np.where(mask[:64], 9, X),
        "DropOut($, x, mask, 0.5f, {4, 16, 2})": 2 * X * bits,
        "DropOut($, x, mask, tmp, 0.5f, {4, 16, 32})": 2 * m * (mask.reshape(4, 32)[:, :16] > 0),
    }
    assert_results(
        expected, target, "constexpr CumSumConfig down{false, false, true};", x=X, spare=X, mask=mask
    )


@pytest.mark.parametrize(
    ("target", "mask_cols", "expected"), [("a2a3", 2, ["unsupported"]), ("a2a3", 32, []), ("a5", 2, [])]
)
def test_a_drop_out_that_leaves_its_set_up_to_the_program_is_not_guessed(target, mask_cols, expected):
    call = f"DropOut<float, true>(out, x, mask, tmp, 0.5f, {{4, 16, {mask_cols}}})"
    debugger = launch(call, target, out=X, x=X, mask=np.ones(128, np.uint8))
    assert [finding.kind for finding in debugger.findings] == expected


def test_philox_gives_the_published_words():
    words = np.uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])  # Random123's vector for all zeros.
    last = ", ".join(["0xffffffffu"] * 3)
    expected = {
        "PhiloxRandom<10>($, {0, 0}, {0, 0, 0, 0}, 4)": words,
        f"PhiloxRandom<10>($, {{0, 0}}, {{0xfffffffeu, {last}}}, PhiloxRandomParams{{8, 2, 4}})": np.float32(
            [*[np.nan] * 4, *(words % 2**23 / 2**23)]
        ),
    }
    assert_results(expected, tolerance=0)
