"""The high-level Matmul, on the cube core and from vector cores."""

import ml_dtypes
import numpy as np
import pytest
from support import attempt, kinds

M, N, K = 48, 64, 64
RANDOM = np.random.default_rng(7)
A, B = (RANDOM.integers(-3, 4, shape).astype(np.float16) for shape in ((M, K), (K, N)))
BIAS = RANDOM.integers(-9, 9, N).astype(np.float32)
PRODUCT = A.astype(np.float32) @ B.astype(np.float32)
C = PRODUCT + BIAS
TILING = {"M": M, "N": N, "Ka": K, "Kb": K, "singleCoreM": M, "singleCoreN": N, "singleCoreK": K}
TILING |= {"baseM": 32, "baseN": 32, "baseK": 32, "isBias": 1, "depthA1": 2, "depthB1": 2}
TILING |= dict.fromkeys(("stepM", "stepN", "stepKa", "stepKb", "dbL0A", "dbL0B", "dbL0C"), 1)
PRELUDE = """#include "lib/matmul_intf.h"
using namespace AscendC;
using P = TPosition; using F = CubeFormat;
template <class T, F format = F::ND, bool turns = false, LayoutMode layout = LayoutMode::NONE>
using Gm = MatmulType<P::GM, format, T, turns, layout>;
template <class T> GlobalTensor<T> at(GM_ADDR start, int offset = 0) {
    GlobalTensor<T> tensor; tensor.SetGlobalBuffer((__gm__ T*)start + offset); return tensor;
}
"""
PLAIN = "Gm<half>, Gm<half>, Gm<float>, Gm<float>"
SET = "mm.SetTensorA(at<half>(a)); mm.SetTensorB(at<half>(b)); mm.SetBias(at<float>(bias));"
TO_UB = "Gm<half>, Gm<half>, MatmulType<P::VECIN, F::ND, float>, Gm<float>"
UB = "TBuf<P::VECIN> room; pipe.InitBuffer(room, 16384); auto ub = room.Get<float>();"
FIRST_ONLY = "if (GetSubBlockIdx()) return;"


def run(body, types=PLAIN, target="a5", mixed=False, top="", tiling=(), outputs=4, **inputs):
    """`c` has room for several results."""
    inputs = {"a": A, "b": B, "bias": BIAS, "c": np.zeros(outputs * M * N, np.float32), **inputs}
    fields = " ".join(f"t.{name} = {value};" for name, value in (TILING | dict(tiling)).items())
    text = f"""{"" if mixed else "#define ASCENDC_CUBE_ONLY"}\n{PRELUDE}{top}
    __global__ __aicore__ void kernel({", ".join(f"GM_ADDR {name}" for name in inputs)}) {{
        TPipe pipe; TCubeTiling t; {fields}
        matmul::Matmul<{types}> mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
        {body}
        mm.End();
    }}"""
    return attempt(
        text,
        target,
        **{name: np.ascontiguousarray(each).ravel().view(np.uint8) for name, each in inputs.items()},
    )


def output(debugger, dtype=np.float32):
    assert debugger.findings == []
    return debugger["c"].array.ravel().view(dtype)


def matrices(debugger, dtype=np.float32):
    return output(debugger, dtype).reshape(-1, M, N)


def nz(matrix, strip):
    return matrix.reshape(len(matrix), -1, strip).transpose(1, 0, 2).ravel()


def test_whole_products_tails_atomics_and_partial_sums():
    body = f"""{SET} mm.IterateAll(at<float>(c));
    mm.SetTensorA(at<half>(a)); mm.DisableBias(); mm.IterateAll(at<float>(c), 1);
    {SET} while (mm.Iterate()) mm.GetTensorC(at<float>(c, {M * N}));
    mm.SetTail(17, 5); {SET} mm.IterateAll(at<float>(c, {2 * M * N}));
    mm.SetSingleShape(32, 32, 32); {SET} mm.Iterate();
    mm.SetTensorA(at<half>(a, 32)); mm.SetTensorB(at<half>(b, 32 * {N})); mm.Iterate(true);
    mm.GetTensorC(at<float>(c, {3 * M * N}));"""
    expected = np.zeros((4, M, N), np.float32)
    expected[0], expected[1], expected[2, :17, :5], expected[3, :32, :32] = (
        C + PRODUCT,
        C,
        C[:17, :5],
        C[:32, :32],
    )
    assert np.array_equal(matrices(run(body, target="a2a3")), expected)


def test_blocks_come_in_the_tilings_order():
    orders = {
        "t.iterateOrder = 0": [(0, 0), (1, 0), (0, 1), (1, 1)],
        "t.iterateOrder = 1": [(0, 0), (0, 1), (1, 0), (1, 1)],
        "t.iterateOrder = 0, t.stepN = 2": [(0, 0), (0, 1), (1, 0), (1, 1)],
    }
    loop = f"mm.Init(&t); {SET} while (mm.Iterate()) mm.GetTensorC(at<float>(c, 1024 * i++), 0, true);"
    slots = output(run("int i = 0;" + "".join(f"{each}; {loop}" for each in orders))).reshape(-1, 1024)
    for slot, (m, n) in zip(slots, (each for order in orders.values() for each in order), strict=True):
        block = C[32 * m : 32 * m + 32, 32 * n : 32 * n + 32].ravel()
        assert np.array_equal(slot[: block.size], block)


def test_layouts_policies_and_a_constant_tiling():
    top = """constexpr MatmulConfig withRelu() {
        auto config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{48, 64, 64, 16, 16, 64});
        config.enableRelu = true; return config;
    }
    constexpr auto constant = GetMatmulApiTiling<Gm<half>, Gm<half>, Gm<float>, Gm<float>>(withRelu());"""
    body = f"""mm.SetTensorA(at<half>(a_turned), true); mm.SetTensorB(at<half>(b_nz));
    mm.IterateAll(at<float>(c));
    {{ MatmulImpl<Gm<half, F::COLUMN_MAJOR>, Gm<half>, Gm<float, F::COLUMN_MAJOR>, Gm<float>> mm; mm.Init(&t);
      {SET} mm.SetTensorA(at<half>(a_turned)); mm.IterateAll(at<float>(c, {M * N})); }}
    {{ MatmulImpl<{PLAIN}, CFG_NORM, MatmulCallBackFunc<>, Impl::Detail::TrianLowerMatmulPolicy> mm;
      mm.Init(&t); {SET} mm.IterateAll(at<float>(c, {2 * M * N})); }}
    {{ MatmulImpl<{PLAIN}, constant> mm; mm.Init((TCubeTiling*)nullptr);
      {SET} mm.IterateAll(at<float>(c, {3 * M * N})); }}"""
    types = "Gm<half, F::ND, true>, Gm<half, F::NZ>, Gm<float, F::NZ>"
    found = matrices(run(body, types, top=top, a_turned=A.T, b_nz=nz(B, 16)))
    lower = C.copy()
    lower[:32, 32:] = 0
    for each, expected in zip(found, (nz(PRODUCT, 16), C.T, lower, np.maximum(C, 0)), strict=True):
        assert np.array_equal(each.ravel(), expected.ravel())


def test_quantised_four_bit_and_sparse_integers():
    a, b = A.astype(np.int8), B.astype(np.int8)
    scales = (2.0 ** -(np.arange(N) % 3)).astype(np.float32)
    pairs = {name: each[:, ::2] & 15 | each[:, 1::2] << 4 for name, each in (("a4", a), ("b4", b))}
    kept, sparse = b.T[:, : K // 2], np.zeros((N, K), np.int8)
    sparse[:, 1::4], sparse[:, 3::4] = kept[:, ::2], kept[:, 1::2]
    body = f"""mm.SetTensorA(at<int8_t>(a)); mm.SetTensorB(at<int8_t>(b)); mm.SetQuantScalar(0x3f000000);
    mm.IterateAll(at<half>(c));
    mm.SetTensorA(at<int8_t>(a)); mm.SetQuantVector(at<uint64_t>(words)); mm.IterateAll(at<half>(c, {M * N}));
    MatmulImpl<Gm<int4b_t>, Gm<int4b_t>, Gm<int32_t>> four; four.Init(&t);
    four.SetTensorA(at<int4b_t>(a4)); four.SetTensorB(at<int4b_t>(b4));
    four.IterateAll(at<int32_t>(c, {M * N}));
    MatmulImpl<Gm<int8_t>, SparseMatmulType<P::GM, P::GM, F::ND, int8_t, true>, Gm<int32_t>> few;
    few.Init(&t);
    few.SetTensorA(at<int8_t>(a)); few.SetTensorB(at<int8_t>(kept), true);
    few.SetSparseIndex(at<uint8_t>(index));
    few.IterateAll(at<int32_t>(c, {2 * M * N}));"""
    inputs = {"words": scales.view(np.uint32).astype(np.uint64), "index": np.full(N * K // 8, 0x99, np.uint8)}
    debugger = run(body, "Gm<int8_t>, Gm<int8_t>, Gm<half>", "a2a3", a=a, b=b, kept=kept, **pairs, **inputs)
    assert np.array_equal(matrices(debugger, np.float16)[:2], [PRODUCT / 2, PRODUCT * scales])
    assert np.array_equal(matrices(debugger, np.int32)[1:3], [PRODUCT, a.astype(int) @ sparse.T])


def test_mx_scales_stay_in_pairs_along_k():
    left, right = (RANDOM.integers(126, 129, shape).astype(np.uint8) for shape in ((M, 4), (4, N)))
    a, b = np.tile(A, 2), np.tile(B, (2, 1))
    scaled = "MatmulTypeWithScale<P::GM, P::GM, F::ND, fp8_e4m3fn_t>"
    body = """mm.SetTensorA(at<fp8_e4m3fn_t>(a)); mm.SetTensorB(at<fp8_e4m3fn_t>(b));
    mm.SetTensorScaleA(at<fp8_e8m0_t>(left)); mm.SetTensorScaleB(at<fp8_e8m0_t>(right), false);
    mm.IterateAll(at<float>(c));"""
    debugger = run(
        body,
        f"{scaled}, {scaled}, Gm<float>",
        tiling={"Ka": 128, "Kb": 128, "singleCoreK": 128, "baseK": 64},
        a=a.astype(ml_dtypes.float8_e4m3fn),
        b=b.astype(ml_dtypes.float8_e4m3fn),
        left=left,
        right=right.reshape(2, 2, N).transpose(0, 2, 1),
    )
    expected = (a * 2.0 ** (left.repeat(32, 1) - 127.0)) @ (b * 2.0 ** (right.repeat(32, 0) - 127.0))
    assert np.array_equal(matrices(debugger)[0], expected)


def test_a_batch_broadcasts_the_shorter_side():
    types = ", ".join(f"Gm<{each}, F::ND, false, LayoutMode::NORMAL>" for each in ("half", "half", "float"))
    body = f"{SET} mm.SetBatchNum(2, 1); mm.IterateBatch(at<float>(c), false, 0, false);"
    debugger = run(body, types, a=np.stack([A, -A]), bias=np.stack([BIAS, 2 * BIAS]))
    assert np.array_equal(matrices(debugger)[:2], [C, 2 * BIAS - PRODUCT])


def test_heads_side_by_side_in_rounds():
    types = ", ".join(f"Gm<{each}, F::ND, false, LayoutMode::BSNGD>" for each in ("half", "half", "float"))
    axes = {"A": (1, M, 2, 1, K), "B": (1, K, 2, 1, N)}
    tiling = {
        f"{side}LayoutInfo{axis}": n for side in axes for axis, n in zip("BSNGD", axes[side], strict=True)
    }
    tiling |= {
        f"CLayoutInfo{axis}": n for axis, n in zip(("B", "S1", "N", "G", "S2"), (1, M, 2, 1, N), strict=True)
    }
    body = f"""{FIRST_ONLY} mm.SetTensorA(at<half>(a)); mm.SetTensorB(at<half>(b));
    mm.SetWorkspace(at<float>(c)); mm.IterateNBatch<false, true>(2, 1, 1, false);
    mm.WaitIterateBatch(); mm.GetBatchTensorC<false>(1, 1);"""
    top = "constexpr auto config = GetNormalConfig(false, true);"
    inputs = {"a": np.hstack([A, 2 * A]), "b": np.hstack([B, -B])}
    debugger = run(body, f"{types}, Gm<float>, config", "a2a3", True, top, tiling, 2, **inputs)
    assert np.array_equal(output(debugger).reshape(M, -1), np.hstack([PRODUCT, -2 * PRODUCT]))


def test_copying_functions_move_the_blocks():
    top = f"""void copyA(const LocalTensor<int8_t>& l1, const __gm__ void* gm, int row, int col, int m, int k,
        const uint64_t skipped, const uint64_t) {{
        Nd2NzParams p(1, m, k, 0, {K}, m, 1, 0);
        DataCopy(l1.ReinterpretCast<half>(), at<half>((GM_ADDR)gm, skipped + row * 32 * {K} + col * 32), p);
    }}
    void copyOut(const __gm__ void* gm, const LocalTensor<int8_t>& l0c, const void* given, const uint64_t,
        const uint64_t further) {{
        auto* block = static_cast<const DataCopyOutParams*>(given);
        FixpipeParamsV220 p; p.nSize = block->oriNSize; p.mSize = p.srcStride = block->burstLen / 2;
        p.dstStride = block->dstStride;
        Fixpipe(at<float>((GM_ADDR)gm, further), l0c.ReinterpretCast<float>(), p);
    }}"""
    body = f"mm.SetUserDefInfo({M * K}); mm.SetSelfDefineData({M * N}); {SET} mm.IterateAll(at<float>(c));"
    debugger = run(
        body, f"{PLAIN}, CFG_NORM, MatmulCallBackFunc<copyOut, copyA>", top=top, a=np.stack([-A, A])
    )
    assert np.array_equal(matrices(debugger)[1], C)


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_each_vector_core_takes_its_blocks_into_ub(target):
    """First block by block, then from the workspace. A bias holds for one request."""
    leave = """SetFlag<HardEvent::V_MTE3>(0); WaitFlag<HardEvent::V_MTE3>(0);
        DataCopy(at<float>(c, 512 * (4 * me + i++)), ub, 512); PipeBarrier<PIPE_ALL>();"""
    body = f"""{UB} int me = GetBlockIdx(), i = 0; mm.SetSingleShape(16, {N}, {K});
    {SET} mm.SetTensorA(at<half>(a, 16 * {K} * me));
    while (mm.Iterate()) {{ mm.GetTensorC(ub, 0, true); {leave} }}
    mm.SetTensorB(at<half>(b)); mm.SetWorkspace(at<float>(c, 4096 + 2048 * me)); mm.Iterate<false>();
    while (i < 4) {{ mm.GetTensorC<false>(ub); {leave} }}"""
    debugger = run(body, TO_UB, target, mixed=True)
    blocks = [each[m : m + 16, n : n + 32] for m in (0, 16) for each in (C, PRODUCT) for n in (0, 32)]
    assert np.array_equal(output(debugger)[:4096], np.ravel(blocks))


@pytest.mark.parametrize(("target", "position"), [("a2a3", "VECOUT"), ("a5", "VECOUT"), ("a2a3", "TSCM")])
def test_an_input_on_the_chip(target, position):
    """L1 holds fractals, even for a type that says ND."""
    queue, a = ("TSCM<P::GM>", nz(A, 16)) if position == "TSCM" else ("TQueBind<P::VECIN, P::VECOUT, 1>", A)
    ready = "SetFlag<HardEvent::MTE2_V>(1); WaitFlag<HardEvent::MTE2_V>(1);"
    body = f"""{FIRST_ONLY} {queue} in; pipe.InitBuffer(in, 1, {A.nbytes});
    auto local = in.AllocTensor<half>();
    DataCopy(local, at<half>(a), {A.size}); in.EnQue(local); local = in.DeQue<half>(); {ready}
    mm.SetTensorA(local); mm.SetTensorB(at<half>(b)); mm.IterateAll(at<float>(c)); in.FreeTensor(local);"""
    types = f"MatmulType<P::{position}, F::ND, half>, Gm<half>, Gm<float>"
    assert np.array_equal(matrices(run(body, types, target, mixed=True, a=a))[0], PRODUCT)


def test_shared_matrices_are_multiplied_once_for_both_vector_cores():
    shared = "MatmulType<P::GM, F::ND, half, false, LayoutMode::NONE, true>"
    body = f"{SET} mm.IterateAll(at<float>(c), 1); {UB} DataCopy(ub, at<float>(c), 8);"
    assert np.array_equal(matrices(run(body, f"{shared}, {shared}, Gm<float>", "a2a3", mixed=True))[0], C)


@pytest.mark.parametrize(
    ("calls", "found"),
    [
        ("mm.IterateAll<false>(at<float>(c), 0, false, true); mm.WaitIterateAll();", []),
        ("mm.IterateAll<false>(at<float>(c), 0, false, true);", ["race"]),
        ("mm.IterateAll<false>(at<float>(c)); mm.WaitIterateAll();", ["deadlock"]),
    ],
)
def test_an_asynchronous_result_is_read_after_its_wait(calls, found):
    body = f"{FIRST_ONLY} {UB} {SET} {calls} DataCopy(ub, at<float>(c), 8);"
    assert kinds(run(body, mixed=True)) == found


@pytest.mark.parametrize(("target", "found"), [("a2a3", []), ("a5", ["race"])])
def test_only_a2a3_sends_a_request_behind_the_cores_stores(target, found):
    body = f"""{FIRST_ONLY} {UB} Duplicate(ub, 1.f, 8); PipeBarrier<PIPE_ALL>();
    DataCopy(at<float>(bias), ub, 8); {SET} mm.IterateAll(at<float>(c));"""
    assert kinds(run(body, target=target, mixed=True)) == found


def test_contradictions_are_named():
    body = f"""t.baseM = 24; mm.Init(&t);
    t.baseM = 256; t.baseK = 256; mm.Init(&t);
    t.baseM = t.baseK = 32; t.isBias = 0; mm.Init(&t); {SET}
    mm.SetTensorA(at<half>(a), true);
    mm.SetTensorA(at<half>(a)); mm.SetOrgShape({M}, {N}, 32, {K}); mm.IterateAll(at<float>(c));
    mm.SetOrgShape({M}, {N}, {K}); mm.SetTensorA(at<half>(a, {K})); mm.IterateAll(at<float>(c, {M * N}));
    mm.SetTensorA(at<half>(a)); mm.Iterate(); mm.Iterate(true);
    mm.SetTail(1); mm.SetOrgShape(1, {N}, 70000, {K}); mm.SetTensorA(at<half>(a)); mm.Iterate();
    mm.SetTail(0); mm.SetTensorA(at<half>(a)); mm.Iterate();"""
    said = " | ".join(finding.message for finding in run(body, target="a2a3").findings)
    for words in (
        "baseM is 24",
        "131072 bytes of l0a",
        "isBias = 0",
        "ISTRANS = false",
        "64 elements of each row of A, whose rows are 32 apart",
        "reads bytes 128:6272 of a",
        "enPartialSum adds to one base block",
        "rows of A are 70000 elements apart",
        "singleCoreM of mm is 0",
    ):
        assert words.lower() in said.lower()


def test_a_policy_of_the_programs_own_is_unsupported():
    top = "template <const auto& c, typename... T> struct Own : Impl::Detail::MatmulPolicy<c, T...> {};"
    debugger = run(
        f"{SET} mm.IterateAll(at<float>(c));", f"{PLAIN}, CFG_NORM, MatmulCallBackFunc<>, Own", top=top
    )
    assert kinds(debugger) == ["unsupported"]


def test_an_accumulator_of_the_kernels_own_a_scalar_and_hf32():
    body = f"""LocalTensor<float> l0c(P::CO1, 0, 1024); {SET} mm.Iterate(false, l0c);
    SetFlag<HardEvent::M_FIX>(0); WaitFlag<HardEvent::M_FIX>(0);
    FixpipeParamsV220 p; p.nSize = p.mSize = p.srcStride = 32; p.dstStride = {N};
    Fixpipe(at<float>(c), l0c, p);
    MatmulImpl<Gm<float, F::SCALAR>, Gm<float>, Gm<float>> sums; sums.Init(&t); sums.SetSingleShape(1, 1, 1);
    sums.SetTensorA(2.f); sums.SetTensorB(at<float>(fine)); sums.SetHF32(true);
    sums.IterateAll(at<float>(c, {M * N})); sums.SetHF32(false);"""
    types = "Gm<half>, Gm<half>, MatmulType<P::CO1, F::NZ, float>, Gm<float>"
    found = matrices(run(body, types, "a2a3", fine=np.float32([1 + 2**-9 + 2**-14])))
    assert np.array_equal(found[0, :32, :32], C[:32, :32])
    assert found[1, 0, 0] == 2 + 2**-8


def test_kept_blocks_are_loaded_ahead_or_read_where_they_lie():
    body = f"""{FIRST_ONLY} {UB} {SET} mm.SetWorkspace(at<float>(c, 4096)); mm.Iterate<false>();
    mm.AsyncGetTensorC(ub); mm.WaitGetTensorC(); Adds(ub, ub, 1.f, 1024);
    DataCopy(ub[1024], mm.GetTensorC<false>(), 512); PipeBarrier<PIPE_ALL>();
    DataCopy(at<float>(c), ub, 1536);"""
    found = output(run(body, TO_UB, mixed=True))[:1536].reshape(M, 32)
    assert np.array_equal(found, np.vstack([C[:32, :32] + 1, C[32:, :32]]))


def test_a_split_policy_gives_each_vector_core_half_of_the_rows():
    shared = "MatmulType<P::GM, F::ND, half, false, LayoutMode::NONE, true>"
    types = f"""{shared}, {shared}, MatmulType<P::VECIN, F::ND, float>, Gm<float>, CFG_NORM,
        MatmulCallBackFunc<>, Impl::Detail::SplitMMatmulPolicy"""
    body = f"""{UB} {SET} mm.Iterate(); mm.GetTensorC(ub, 0, true); PipeBarrier<PIPE_ALL>();
    DataCopy(at<float>(c, 512 * mm.GetSubBlockIdx()), ub, 512);"""
    assert np.array_equal(output(run(body, types, mixed=True))[:1024], C[:32, :32].ravel())


def test_a_stride_of_c_and_too_many_batches_in_l0c_are_reported():
    types = ", ".join(f"Gm<{each}, F::ND, false, LayoutMode::NORMAL>" for each in ("half", "half", "float"))
    top = """constexpr MatmulConfig gathering() {
        auto config = CFG_NORM; config.bmmOutMode = BatchOutMode::MULTI_BATCH; return config;
    }
    constexpr auto config = gathering();"""
    body = f"""mm.SetNBatchOutNum(64); mm.Init(&t); {SET} mm.SetBatchNum(1, 1);
    mm.IterateBatch(at<float>(c), false, 0, false, 0, 0, 8);
    mm.SetNBatchOutNum(65); mm.Init(&t);"""
    stride, room = run(body, f"{types}, Gm<float>, config", top=top).findings
    assert "stride_c is 0" in stride.message
    assert "for 65 batches" in room.message


def test_the_use_of_a_local_workspace_is_an_assumption():
    types = "MatmulType<P::VECOUT, F::ND, half>, Gm<half>, Gm<float>, Gm<float>"
    debugger = run(f"{UB} mm.SetLocalWorkspace(room.Get<uint8_t>());", types, mixed=True)
    assert any("may overwrite" in each.what for each in debugger.assumptions)
