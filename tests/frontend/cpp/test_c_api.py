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
    "asc_copy(d, a, 70)": A[:70],
    "asc_copy(d, a, 2, 1, 1, 8, 0)": np.tile(A[:64], 2),
    "asc_reduce((Words)d, (Words)a, (Words)k, 2, 1, 2, 8, 0); asc_sync(); d[64] = asc_get_rsvd_count()": [
        *A[1::2],
        64,
    ],
    "asc_duplicate(k, 5, 8); asc_reduce((Words)d, (Words)a, (Words)k, 64)": A[[0, 2, 32, 34]],
    "asc_repeat_reduce_max_value_index(d, a, 2, 1, 1, 8); asc_sync(); float most; uint32_t at; "
    "asc_get_reduce_max_cnt(most, at); d[0] = d[2] = most; d[1] = d[3] = at": [A.max(), A.argmax()] * 2,
}


def kernel(body):
    return f"""using Words = __ubuf__ uint32_t*;
__global__ __aicore__ void kernel(__gm__ float* x, __gm__ float* y) {{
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


X = A[:64]
ON_REGISTERS = {
    "asc_load(r, a + 3)": A[3:67],
    "asc_loadalign(r, a, 8)": A[8:72],
    "asc_loadalign_brc_elem(r, a + 5)": [A[5]] * 64,
    "asc_loadalign_brc_datablock(r, a + 8)": np.tile(A[8:16], 8),
    "asc_loadalign_brc_elem2datablock(r, a)": A[:8].repeat(8),
    "asc_loadalign_deintlv(s, r, a)": A[1::2],
    "auto p = a + 0; asc_loadalign_postupdate(s, p, 16); asc_loadalign(r, p)": A[16:80],
    "vector_load_unalign u; asc_loadunalign_pre(u, a + 1); asc_loadunalign(r, u, a + 1)": A[1:65],
    "using Halves = AscendC::Reg::RegTensor<uint16_t>; using Lanes = AscendC::Reg::RegTensor<uint32_t>; "
    "asc_arange(i, 0); AscendC::Reg::Pack((Halves&)s, (Lanes&)i); asc_unpack_lower(i, (vector_int16_t&)s); "
    "asc_int322float_rn(r, i, m)": np.arange(64),
    "asc_neg(s, v, m); asc_abs_sub(r, v, s, m)": abs(2 * X),
    "asc_leakyrelu(r, v, 0.5f, m)": np.maximum(X, X / 2),
    "asc_copy(r, v, m); asc_axpy(r, v, 2.f, m)": 3 * X,
    "asc_mul_scalar(s, v, 0.25f, m); asc_floor(r, s, m)": X // 4,
    "asc_duplicate(r, v, m)": [X[0]] * 64,
    "asc_neg(s, v, m); vector_float t; asc_intlv(r, t, v, s)": np.stack([X, -X], 1).ravel()[:64],
    "asc_reduce_sum(s, v, m); asc_duplicate(r, s, m)": [X.sum()] * 64,
    "asc_reduce_max_datablock(r, v, m)": [*X.reshape(8, 8).max(1), *[0] * 56],
    "asc_arange(i, 3); asc_shiftleft_scalar(i, i, 1, m); asc_int322float_rn(r, i, m)": 2 * np.arange(3, 67),
    "asc_mul_scalar(s, v, 0.25f, m); asc_float2int32_ru(i, s, m); asc_int322float_rn(r, i, m)": np.ceil(
        X / 4
    ),
    "vector_half h; asc_float2half_rz_sat_v2(h, v, m); "
    "asc_half2float_v2(r, h, asc_create_mask_b16(PAT_ALL))": X,
    "vector_bool p, q; asc_gt_scalar(p, v, 0, m); asc_lt_scalar(q, v, 30, m); asc_and(p, p, q, m); "
    "asc_not(p, p, m); asc_neg(s, v, m); asc_select(r, v, s, p)": np.where((X > 0) & (X < 30), -X, X),
    "vector_uint32_t at; asc_duplicate_scalar(at, 9); asc_gather(r, a, at, m)": [A[9]] * 64,
}
STORES = {
    "asc_store(d + 1, v, 5)": [KEPT, *X[:5]],
    "asc_storealign_1st(d + 2, v)": [KEPT, KEPT, X[0]],
    "asc_storealign_intlv(d, v, v)": X.repeat(2),
    "auto p = d + 0; asc_storealign_postupdate(p, v, 64, m); asc_storealign(p, v, m)": np.tile(X, 2),
    "auto p = d + 1; vector_store_unalign u; asc_storeunalign_postupdate(p, u, v, 3); "
    "asc_storeunalign_postupdate(p, u, v, 9); asc_storeunalign_post(p, u, 0)": [KEPT, *X[:3], *X[:9]],
}


def test_computing_in_registers():
    cases = {f"{body}; asc_storealign(d, r, m)": want for body, want in ON_REGISTERS.items()} | STORES
    rows = "\n".join(
        f"""__VEC_SCOPE__ {{ vector_float r, s, v; vector_int32_t i;
        vector_bool m = asc_create_mask_b32(PAT_ALL);
        asc_duplicate_scalar(s, {KEPT}); asc_storealign(d, s, m); asc_storealign(d, s, 64, m);
        asc_mem_bar(VST_VST); asc_loadalign(v, a); {body}; }}
        asc_sync(); asc_copy_ub2gm_sync(y + {128 * number}, d, 512);"""
        for number, body in enumerate(cases)
    )
    y = run(kernel(f"asc_copy_gm2ub_sync(a, x, 512);\n{rows}"), x=A, y=np.zeros(128 * len(cases), np.float32))
    for row, (body, start) in zip(y["y"].array.reshape(-1, 128), cases.items(), strict=True):
        np.testing.assert_array_equal(row, [*start, *[KEPT] * (128 - len(start))], body)


def test_loops_padded_axes_atomics_and_bits():
    body = """asc_set_gm2ub_loop_size(2, 3);
    asc_set_gm2ub_loop1_stride(64, 32); asc_set_gm2ub_loop2_stride(160, 64);
    asc_copy_gm2ub_align_sync(a, x, 32); asc_set_gm2ub_loop_size(1, 1); asc_copy_ub2gm_sync(y, a, 192);
    asc_set_ndim_loop0_stride(1, 16); asc_set_ndim_loop1_stride(4, 1); asc_set_ndim_pad_value(9.f);
    asc_ndim_pad_count_config pad; pad.loop1_rp_count = 1; asc_set_ndim_pad_count(pad);
    asc_ndim_copy_gm2ub(b, x, 3, 3, 1, 1, 1, 1, 0, true, 0); asc_sync(); asc_copy_ub2gm_sync(y + 48, b, 64);
    asc_set_atomic_max_float(); asc_copy_ub2gm_sync(y + 64, a, 32); asc_set_atomic_none();
    y[72] = asc_clz(5); y[73] = asc_ffs(12); y[74] = asc_ffz(7); y[75] = asc_popc(asc_set_nthbit(3, 9));"""
    y = run(kernel(body), x=A, y=np.zeros(76, np.float32))["y"].array
    looped = [A[40 * outer + 16 * inner :][:8] for outer in range(3) for inner in range(2)]
    turned = np.pad(A.reshape(8, 16)[:3, :3].T, ((0, 1), (1, 0)), constant_values=9)
    np.testing.assert_array_equal(y, [*np.ravel(looped), *turned.ravel(), *A[:8].clip(0), 61, 2, 3, 3])


def test_merging_and_transposing_blocks():
    body = """asc_copy_gm2ub_sync(a, x, 512);
    __ubuf__ float *from[16], *to[16];
    for (int n = 0; n < 16; n++) from[n] = a + 8 * n, to[n] = d + 8 * n;
    asc_set_va_reg(VA0, to); asc_set_va_reg(VA1, to + 8);
    asc_set_va_reg(VA2, from); asc_set_va_reg(VA3, from + 8);
    asc_transto5hd_b32_sync(VA0, VA2, 1, 0, 0); asc_copy_ub2gm_sync(y, d, 512);
    for (int n = 0; n < 16; n++) b[n] = n % 2 ? 0 : 20 - n % 8 - n / 8;
    asc_sync(); __ubuf__ float* lists[4] = {b, b + 8};
    asc_mrgsort4(d, lists, 1, 4, 4, 0, 0, true, 3); asc_sync(); asc_copy_ub2gm_sync(y + 128, d, 32);
    uint16_t taken[4]; asc_get_vms4_sr(taken); y[136] = taken[0]; y[137] = taken[1];"""
    y = run(kernel(body), "a2a3", x=A, y=np.zeros(138, np.float32))["y"].array
    np.testing.assert_array_equal(y, [*A.reshape(16, 8).T.ravel(), 20, 0, 19, 0, 18, 0, 17, 0, 4, 3])
