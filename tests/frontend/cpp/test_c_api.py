"""The vector half of the C API."""

import numpy as np
import pytest
from support import attempt, kinds, run

A = (np.random.default_rng(0).permutation(128) - 60).astype(np.float32)
B = A[::-1] + 0.5
KEPT = 7
ALL = "asc_set_vector_mask(-1, -1)"
CASES = {
    "asc_add(d, a, b, 100)": (A + B)[:100],
    "asc_mul_sync(d, a, b, 9)": (A * B)[:9],
    "asc_sub(d, a, b, 2, 1, 1, 1, 8, 8, 0)": A - np.tile(B[:64], 2),
    "asc_set_vector_mask(0, 7); asc_abs(d, a, 1, 1, 1, 8, 8)": abs(A[:3]),
    "asc_abs(d, d, 3); asc_abs(d, a, 1, 1, 1, 8, 8)": abs(A[:2]),
    "asc_sub_scalar(d, a, 2, 128)": A - 2,
    "asc_fma(d, a, b, 128)": KEPT + A * B,
    "asc_mul_add(d, a, b, 128)": KEPT * A + B,
    "asc_duplicate(d, 3, 1, 1, 8)": [3] * 64,
    "asc_float2int32_rd(k, b, 128); asc_shiftleft(k, k, 1, 128); asc_int322float(d, k, 128)": np.floor(B) * 2,
    "asc_lt(a, b, 1, 1, 1, 1, 8, 8, 8); asc_select(d, a, b, 64)": np.minimum(A, B)[:64],
    "asc_gt_scalar((__ubuf__ uint8_t*)k, a, 0, 2, 1, 1, 8, 8); asc_set_cmp_mask(k); "
    "asc_select(d, a, b, 1, 1, 1, 1, 8, 8, 8)": np.where(A > 0, A, B)[:64],
    "asc_repeat_reduce_sum(d, a, 100)": [A[:64].sum(), A[64:100].sum()],
    "asc_repeat_reduce_max_only_value(d, a, 2, 1, 1, 8)": A.reshape(2, 64).max(-1),
    "asc_datablock_reduce_min(d, a, 128)": A.reshape(16, 8).min(-1),
    "asc_pair_reduce_sum(d, a, 128)": A[::2] + A[1::2],
    "asc_duplicate(k, 8, 64); asc_gather(d, a, (__ubuf__ uint32_t*)k, 5)": [A[2]] * 5,
    f"asc_duplicate(k, 8, 64); {ALL}; asc_gather(d, a, (__ubuf__ uint32_t*)k, 8, 1)": [A[2]] * 64,
    "asc_copy_ub2ub(d, a, 64)": A[:16],
}


def kernel(body):
    return f"""__global__ __aicore__ void kernel(__gm__ float* x, __gm__ float* y) {{
__ubuf__ float a[128], b[128], d[128]; __ubuf__ int32_t k[128];
{body}
}}"""


def in_order(body):
    return body.replace(";", "; asc_sync_pipe(PIPE_V);")


def test_computing_in_ub():
    rows = "\n".join(
        f"asc_duplicate(d, {KEPT}, 128); {ALL}; asc_sync_vec(); {in_order(body)}; asc_sync_vec(); "
        f"asc_copy_ub2gm(y + {128 * number}, d, 512); asc_sync_mte3(0);"
        for number, body in enumerate(CASES)
    )
    text = kernel(f"asc_copy_gm2ub(a, x, 512); asc_copy_gm2ub(b, x + 128, 512); asc_sync_mte2(0);\n{rows}")
    y = run(text, "a2a3", x=np.concatenate([A, B]), y=np.zeros(128 * len(CASES), np.float32))["y"].array
    for row, (body, start) in zip(y.reshape(-1, 128), CASES.items(), strict=True):
        np.testing.assert_array_equal(row, [*start, *[KEPT] * (128 - len(start))], body)


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_each_block_copies_its_part(target):
    body = """int at = 32 * asc_get_block_idx();
    asc_copy_gm2ub_align(a, x + at, 20);
    asc_sync_notify(PIPE_MTE2, PIPE_MTE3, EVENT_ID0); asc_sync_wait(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
    asc_copy_ub2gm_align(y + at, a, 20);
    asc_copy_gm2ub_sync(b, x + at + 16, 32); asc_copy_ub2gm(y + at + 16, b, 32);"""
    y = run(kernel(body), target, 4, x=A, y=np.zeros(128, np.float32))["y"].array
    np.testing.assert_array_equal(y, A * np.isin(np.arange(128) % 32, [*range(5), *range(16, 24)]))


def test_a5_does_not_compute_on_pointers():
    assert kinds(attempt(kernel("asc_duplicate(a, 1, 8);"), x=A, y=A)) == ["unsupported"]
