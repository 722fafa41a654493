import numpy as np
from support import run

X = np.arange(128, dtype=np.float32) / 4 - 9
A, B = X[:64], X[64:]
KEPT = np.full(64, -1, np.float32)
BLOCKS = X.reshape(16, 8)


def check(cases, target):
    """Each case leaves its result in `r`, which starts as -1."""
    body = "".join(
        f"""copy_gm_to_ubuf(r, kept, 0, 1, 8, 0, 0); SYNC; {calls}; SYNC;
        copy_ubuf_to_gm(out + {64 * n}, r, 0, 1, 8, 0, 0); SYNC;\n"""
        for n, calls in enumerate(cases)
    )
    text = f"""#define SYNC pipe_barrier(PIPE_ALL)
    __global__ AICORE void k(__gm__ float* out, __gm__ float* x, __gm__ float* kept) {{
        auto a = (__ubuf__ float*)0, b = a + 64, r = a + 128;
        auto h = (__ubuf__ half*)1024; auto n = (__ubuf__ int32_t*)2048; auto l1 = (__cbuf__ float*)0;
        copy_gm_to_ubuf((__ubuf__ void*)a, (__gm__ void*)x, 0, 1, 16, 0, 0);
        {body}
    }}"""
    out = run(text, target, out=np.zeros(64 * len(cases), np.float32), x=X, kept=KEPT)["out"].array
    expected = {calls: [*start, *KEPT[len(start) :]] for calls, start in cases.items()}
    assert dict(zip(cases, out.reshape(-1, 64).tolist(), strict=True)) == expected


def test_vector_intrinsics_of_a2a3():
    counting = "set_mask_count(); set_vector_mask(0, {}); {}; set_mask_norm(); set_vector_mask(-1, -1)"
    cases = {
        "vsub(r, a, b, 1, 1, 1, 0, 8, 8, 8)": A - np.tile(B[:8], 8),
        "vabs(r, a, 1, 1, 2, 8, 300)": abs(BLOCKS[::2]).ravel(),
        counting.format(5, "vmuls(r, a, 1.5f, 1, 1, 1, 8, 8)"): A[:5] * 1.5,
        "set_vector_mask(0, 7); vector_dup(r, 2, 1, 1, 1, 8, 8); set_vector_mask(-1, -1)": [2, 2, 2],
        "vconv_f322f16(h, a, 1, 1, 1, 4, 8); SYNC; vconv_f162f32(r, h, 1, 1, 1, 8, 4)": A,
        "vconv_f322s32f(n, a, 1, 1, 1, 8, 8); SYNC; vconv_s322f32(r, n, 1, 1, 1, 8, 8)": np.floor(A),
        "vconv_f322f32c(r, a, 1, 1, 1, 8, 8)": np.ceil(A),
        "vbrcb((__ubuf__ uint32_t*)r, (__ubuf__ uint32_t*)b, 1, 8, 1)": B[:8].repeat(8),
        "vcadd(r, a, 2, 2, 1, 8, false)": [A.sum(), -1, B.sum()],
        "vcgadd(r, a, 2, 1, 1, 8)": BLOCKS.sum(1),
        "vcgmin(r, a, 2, 1, 1, 8)": BLOCKS.min(1),
        counting.format(11, "vcgmax(r, a, 1, 1, 1, 8)"): [A[7], A[10]],
    }
    check(cases, "a2a3")


def test_copies_of_a2a3():
    padded = "set_mov_pad_val(0x40000000); copy_gm_to_ubuf_align_b32(r, x, 0, 2, 20, 1, 2, 4, 0)"
    through_l1 = (
        "copy_cbuf_to_gm(out + 192, l1, 0, 1, 2, 0, 0); SYNC; copy_gm_to_ubuf(r, out + 192, 0, 1, 2, 0, 0)"
    )
    cases = {
        "copy_gm_to_ubuf(r, x, 0, 2, 1, 2, 1)": [*BLOCKS[0], *KEPT[:8], *BLOCKS[3]],
        "copy_ubuf_to_ubuf(r, a, 0, 2, 1, 1, 0)": BLOCKS[[0, 2]].ravel(),
        padded: [2, *X[:5], 2, 2, 2, *X[6:11], 2, 2],
        "copy_gm_to_cbuf(l1, x, 0, 1, 2, 0, 0, PAD_NONE); SYNC; "
        f"create_cbuf_matrix(l1, 1 << 16 | 1, 0x40400000u); SYNC; {through_l1}": [*[3] * 8, *BLOCKS[1]],
        "copy_ubuf_to_gm_align_b32(out + 256, a, 0, 2, 16, 0, 0, 1, 0); SYNC; "
        "copy_gm_to_ubuf(r, out + 256, 0, 1, 1, 0, 0)": [*X[:4], *X[16:20]],
    }
    check(cases, "a2a3")


def test_copies_of_a5():
    looped = (
        "set_loop_size_outtoub(1 << 21 | 2); set_loop1_stride_outtoub(32UL << 40 | 256); "
        "copy_gm_to_ubuf_align_v2(r, x, 0, 1, 32, 0, 0, false, 0, 32, 32); set_loop_size_outtoub(1 << 21 | 1)"
    )
    cases = {
        "copy_ubuf_to_gm_align_v2(out, a, 0, 2, 16, 0, 16, 64); SYNC; "
        "copy_gm_to_ubuf(r, out, 0, 1, 1, 0, 0)": [*X[:4], *X[16:20]],
        looped: [*A[:8], *B[:8]],
    }
    check(cases, "a5")
