import numpy as np
from support import run

A = np.arange(64, dtype=np.float32) - 20
B = np.arange(64, dtype=np.float32)[::-1] / 4 + 1
FIRST = np.arange(64) < 40
WHOLE = A.astype(np.int32)
PAIR = np.concatenate([A, B])
CASES = {
    "vadd(r, a, b, all)": A + B,
    "vdiv(r, a, b, some, MODE_ZEROING)": np.where(FIRST, A / B, 0),
    "vabs(r, a, all); vmuls(r, b, 3, some, MODE_MERGING)": np.where(FIRST, B * 3, abs(A)),
    "vbr(r, 2); vmula(r, a, b, all)": 2 + A * B,
    "vdup(r, 2, all, MODE_ZEROING); vmadd(r, a, b, all)": 2 * A + B,
    "r = b; vaxpy(r, a, 4, all)": 4 * A + B,
    "vdup(r, b, all, POS_HIGHEST, MODE_ZEROING)": np.full(64, B[-1]),
    "vcmp_lt(m, a, b, all); pnot(m, m, all); vsel(r, a, b, m)": np.maximum(A, B),
    "vcmps_ge(m, a, 0, all); pand(m, m, some, all); vsel(r, a, b, m)": np.where((A >= 0) & FIRST, A, B),
    "vcadd(r, a, some, MODE_ZEROING)": np.r_[A[:40].sum(), np.zeros(63)],
    "vtrc(r, b, ROUND_F, all)": np.floor(B),
    "vcvt(n, a, all, ROUND_Z, RS_ENABLE); vshls(n, n, 2, all); vcvt(r, n, all, ROUND_R)": WHOLE * 4,
    "vci(n, 1); vgather2(r, in, (vector_u32&)n, all)": PAIR[1:65],
    "vcvt(h, b, all, ROUND_R, RS_DISABLE, PART_ODD); vcvt(r, h, pset_b16(PAT_ALL), PART_ODD)": B,
    "vdintlv(t, r, a, b)": PAIR[1::2],
    "vlds(r, t, in, 0, DINTLV_B32)": PAIR[::2],
    "vlds(r, in, 3, BRC_B32)": np.full(64, A[3]),
    "pand(m, pset_b8(PAT_ALL), some, all); vsel(r, a, b, m)": np.where(FIRST, A, B),
    "ppack(m, pset_b16(PAT_VL32), LOWER); punpack(m, m, LOWER); vsel(r, a, b, m)": np.r_[A[:16], B[16:]],
    "pintlv_b32(m, spare, all, pset_b32(PAT_ALLF)); vsel(r, a, b, m)": np.where(np.arange(64) % 2, B, A),
    "vbr(r, count)": np.zeros(64),
}


def test_each_family_of_intrinsics():
    body = "\n".join(f"{calls}; vsts(r, to, 64, NORM_B32, all, POST_UPDATE);" for calls in CASES)
    text = f"""
    static_assert(sizeof(vector_f16) == 256);
    void calls(__ubuf__ float* out, __ubuf__ float* in) {{
        __VEC_SCOPE__ {{
            uint32_t count = 40;
            __ubuf__ float *from = in, *to = out;
            pto::MaskReg m, spare, all = pset_b32(PAT_ALL), some = pto::CreatePredicate<float>(count);
            pto::RegTensor<float> t;
            vector_f32 a, b, r;
            vector_s32 n;
            vector_f16 h;
            vlds(a, from, 64, NORM, POST_UPDATE);
            vlds(b, from, 0, NORM);
            {body}
        }}
    }}"""
    out = run(text, out=np.zeros(64 * len(CASES), np.float32), **{"in": PAIR})["out"].array.reshape(-1, 64)
    assert dict(zip(CASES, out.tolist(), strict=True)) == {
        calls: expected.astype(np.float32).tolist() for calls, expected in CASES.items()
    }
