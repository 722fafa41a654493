"""The memory-vector calls. clang is slow, so each program holds many: a case has a row of `y` for its `d`."""

import re
from functools import cache

import numpy as np
import pytest
from support import attempt, kinds, run, script
from tensor_calls import assert_results

N = 256
A = (np.random.default_rng(0).permutation(N) - 100).astype(np.float32)
B = np.random.default_rng(1).integers(1, 9, N).astype(np.float32)
I, J = A.astype(np.int32), B.astype(np.int32)  # noqa: E741
AT = np.arange(N)
KEPT = 7
"""What `d` holds before a case."""
BOTH, A2A3, A5 = ("a2a3", "a5"), ("a2a3",), ("a5",)
RINT, NONE = "RoundMode::CAST_RINT", "RoundMode::CAST_NONE"
PLAIN, WIDEN, NARROW = "{1, 1, 1, 8, 8, 8}", "{1, 1, 8, 4}", "{1, 1, 4, 8}"
FROM_INTEGERS = f"Cast(d, k, {RINT}, 64)"
FROM_HALVES = f"Cast(d, g, {NONE}, 256)"
OFFSETS = "CreateVecIndex(k, -63, 64); Muls(k, k, -4, 64); auto at = k.ReinterpretCast<uint32_t>();"


def program(*bodies):
    rows = "\n".join(
        f"Duplicate(d, {KEPT}, {N}); {{ {body}; }} PipeBarrier<PIPE_ALL>(); "
        f"DataCopy(yGm[{number * N}], d, {N}); PipeBarrier<PIPE_ALL>();"
        for number, body in enumerate(bodies)
    )
    return f"""using namespace AscendC;
constexpr BinaryConfig FIRST = {{0}};
constexpr DivConfig EXACT = {{DivAlgo::PRECISION_0ULP_FTZ_FALSE}};
__global__ __aicore__ void kernel(__gm__ float* x, __gm__ float* y) {{
GlobalTensor<float> xGm, yGm; xGm.SetGlobalBuffer(x); yGm.SetGlobalBuffer(y);
LocalMemAllocator<> ub;
auto a = ub.Alloc<float>({N}), b = ub.Alloc<float>({N}), d = ub.Alloc<float>({N}), t = ub.Alloc<float>(1024);
auto i = ub.Alloc<int>({N}), j = ub.Alloc<int>({N}), k = ub.Alloc<int>({N});
auto h = ub.Alloc<half>({N}), g = ub.Alloc<half>({N}); auto m = ub.Alloc<uint8_t>({N});
DataCopy(a, xGm, {N}); DataCopy(b, xGm[{N}], {N}); PipeBarrier<PIPE_ALL>();
Cast(i, a, {RINT}, {N}); Cast(j, b, {RINT}, {N}); Cast(h, a, {RINT}, {N});
{rows}
}}"""


def buffers(rows):
    return {"x": np.concatenate([A, B]), "y": np.zeros(rows * N, np.float32)}


def only(where, values):
    return np.where(where, values, KEPT)


def as_floats(numbers):
    return np.asarray(numbers, np.uint32).view(np.float32)


def records(scores, indices):
    order = np.argsort(-scores, kind="stable")
    return np.stack([scores[order], as_floats(indices[order])], -1).ravel()


def with_lane(rows, extreme, lane):
    return np.stack([extreme(rows, -1), as_floats(lane(rows, -1))], -1)


ROWS, BLOCKS = A.reshape(4, 64), A.reshape(32, 8)
SORTED = "Sort32(t, a, j.ReinterpretCast<uint32_t>(), 4); uint16_t n[4] = {32, 32, 32, 32};"
LISTS = "MrgSortSrcList<float>(t, t[64], t[128], t[192])"
TAKEN = [(A[at : at + 32] >= max(A[:32].min(), A[32:64].min())).sum() for at in (0, 32)]

# Each gives the start of d, whose rest is kept.
CASES = {
    BOTH: {
        # The forms.
        f"Add(d, a, b, 40, 3, {PLAIN})": only((AT % 64 < 40) & (AT < 192), A + B),
        f"uint64_t bits[1] = {{0xAAAAAAAAAAAAAAAA}}; Sub(d, a, b, bits, 4, {PLAIN})": only(AT % 2, A - B),
        "Mul(d, a, b, 64, 4, {1, 1, 0, 8, 8, 1})": A * B[AT // 64 * 8 + AT % 8],
        "Abs(d, a, 64, 2, {2, 1, 1, 8})": abs(A[:128]).reshape(2, 8, 8).swapaxes(0, 1).ravel(),
        "Abs(d, a, 64, 1, {1, 2, 8, 8})": abs(BLOCKS[:16:2]).ravel(),
        "Duplicate(d, 1, 8, 2, 1, 2)": [1] * 8 + [KEPT] * 8 + [1] * 8,
        "Add(d, a, d, 64, 4, {1, 1, 1, 0, 8, 0})": KEPT + ROWS.sum(0),
        f"Add(d, a, b, 64, 0, {PLAIN})": [],
        "SetVectorMask<float>(5); Relu<float, false>(d, a, MASK_PLACEHOLDER, 2, {}); ResetMask()": only(
            (AT % 64 < 5) & (AT < 128), np.maximum(A, 0)
        ),
        "SetVectorMask<float>(0, 6); Muls<float, false>(d, a, 2, MASK_PLACEHOLDER, 1, {})": only(
            np.isin(AT, (1, 2)), 2 * A
        ),
        "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(130); "
        "Maxs<float, false>(d, a, 0, MASK_PLACEHOLDER, 1, {}); SetMaskNorm()": np.maximum(A, 0)[:130],
        "SetMaskCount(); uint64_t n[2] = {70, 0}; Adds(d, a, 1, n, 1, {}); SetMaskNorm()": A[:70] + 1,
        f"uint64_t bits[2] = {{0, 1}}; Duplicate(g, 0, 256); Adds(g, h, 0, bits, 2, {{}}); {FROM_HALVES}": (
            A * (AT % 128 == 64)
        ),
        f"Cast(g, a, {RINT}, 64, 4, {NARROW}); Cast(d, g, {NONE}, 60, 4, {WIDEN})": only(AT % 64 < 60, A),
        "d = a + b": A + B,
        f"k = i & j; Cast(d, k, {RINT}, 256)": I & J,
        "auto c = t; c.SetSize(256); c = a * b; d = c - a": A * B - A,
        "auto bits = m; bits = a < b; Select(d, m, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 256)": np.minimum(
            A, B
        ),
        # Arithmetic.
        "Reciprocal(d, b, 64)": 1 / B[:64],
        "Rsqrt(d, b, 64, 1, {})": 1 / np.sqrt(B[:64]),
        "AddRelu(d, a, b, 256)": np.maximum(A + B, 0),
        "SubRelu(d, a, b, 256)": np.maximum(A - B, 0),
        "Axpy(d, a, 2, 256)": KEPT + 2 * A,
        f"Axpy(d, h, 2, 64, 4, {WIDEN})": KEPT + 2 * A,
        "MulAddDst(d, a, b, 256)": KEPT + A * B,
        "FusedMulAdd(d, a, b, 256)": KEPT * A + B,
        "FusedMulAddRelu(d, a, b, 256)": np.maximum(KEPT * A + B, 0),
        f"ShiftLeft(k, i, 2, 64); {FROM_INTEGERS}": A[:64] * 4,
        f"ShiftRight(k, i, 2, 64); {FROM_INTEGERS}": A[:64] // 4,
        f"ShiftRight(k, i, 2, 64, 1, {{}}, true); {FROM_INTEGERS}": np.floor(A[:64] / 4 + 0.5),
        # Casts.
        f"AddReluCast(g, a, b, 256); {FROM_HALVES}": np.maximum(A + B, 0),
        f"SubReluCast(g, a, b, 256); {FROM_HALVES}": np.maximum(A - B, 0),
        f"MulCast(m, h, h, 256); Cast(g, m, {NONE}, 256); {FROM_HALVES}": np.minimum(A * A, 255),
        f"SetDeqScale((half)0.5); Cast(g, i, {NONE}, 256); {FROM_HALVES}": A / 2,
        f"SetDeqScale((half)2); CastDeq(g, i, 256); {FROM_HALVES}": A * 2,
        f"SetDeqScale((half)2); AddDeqRelu(g, i, j, 256); {FROM_HALVES}": np.maximum(A + B, 0) * 2,
        f"Muls(k, i, 900, 64); auto s = g.ReinterpretCast<int16_t>(); Cast(s, k, {NONE}, 64); "
        f"Cast(d, s, {NONE}, 64)": (A[:64] * 900).clip(-32768, 32767),
        f"auto q = m.ReinterpretCast<int4b_t>(); Cast(q, h, {RINT}, 256); Cast(g, q, {NONE}, 256); "
        f"{FROM_HALVES}": A.clip(-8, 7),
        # Selection.
        f"Compare(m, a, b, CMPMODE::GT, 64, 4, {PLAIN}); "
        f"Select(d, m, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 9, 4, {PLAIN})": only(
            AT % 64 < 9, np.maximum(A, B)
        ),
        "Compares(m, a, 0, CMPMODE::LT, 64, 4, {}); "
        f"Select(d, m, a, 0, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64, 4, {PLAIN})": np.minimum(A, 0),
        f"ResetMask(); Compare(a, b, CMPMODE::LT, 64, {PLAIN}); "
        f"Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 2, {PLAIN})": np.where(
            np.tile((A < B)[:64], 2), A[:128], B[:128]
        ),
        f"Compare(a, b, CMPMODE::LT, 64, {PLAIN}); GetCmpMask(m); SetCmpMask(b); ResetMask(); "
        f"Select(d, m, a, 1, {PLAIN})": np.where(A < B, A, B[0])[:64],
        "uint64_t n; GatherMask(d, a, 2, false, 0, {1, 4, 8, 0}, n); Duplicate(d[128], n, 1)": [
            *A[1::2],
            128,
        ],
        "uint64_t n; Compares(m, a, 0, CMPMODE::GT, 256); "
        "GatherMask(d, a, m.ReinterpretCast<uint32_t>(), true, 200, {1, 1, 0, 0}, n)": A[:200][A[:200] > 0],
        # Reductions.
        "ReduceSum(d, a, t, 10, 2, 16)": [ROWS[::2, :10].sum()],
        "ReduceSum(t, a, t, 100); Duplicate(d, GetAccVal<float>(), 1)": [A[:100].sum()],
        "ReduceMax(d, a, t, 64, 4, 8, true)": with_lane(A, np.max, np.argmax),
        "ReduceMin(d, a, t, 10, 4, 8)": [ROWS[:, :10].min()],
        "WholeReduceSum(d, a, 50, 4, 1, 1, 8)": ROWS[:, :50].sum(-1),
        "RepeatReduceSum(d, a, 2, 64, 0, 1, 2, 8)": [ROWS[0].sum(), KEPT, ROWS[1].sum()],
        "WholeReduceMax(d, a, 50, 4, 1, 1, 8)": with_lane(ROWS[:, :50], np.max, np.argmax).ravel(),
        "WholeReduceMin(d, a, 64, 4, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE)": (
            with_lane(ROWS, np.min, np.argmin)[:, ::-1].ravel()
        ),
        "ReduceRepeat<ReduceType::MAX>(d, a, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_INDEX)": as_floats(
            ROWS.argmax(-1)
        ),
        "BlockReduceSum(d, a, 4, 64, 1, 1, 8)": BLOCKS.sum(-1),
        "BlockReduceMin(d, a, 4, 64, 1, 1, 8)": BLOCKS.min(-1),
        "ReduceDataBlock<ReduceType::MAX>(d, a, 64, 4, 1, 1, 8)": BLOCKS.max(-1),
        "PairReduceSum(d, a, 4, 64, 1, 1, 8)": A[::2] + A[1::2],
        "ReducePairElem<ReduceType::SUM>(d, a, 63, 1, 1, 1, 8)": (A[::2] + A[1::2] * (AT[:128] < 31))[:32],
        # Moves.
        "Brcb(d, a, 4, {1, 8})": A[:32].repeat(8),
        "CreateVecIndex(d, 3, 10, 2, 1, 8)": only((AT % 64 < 10) & (AT < 128), AT + 3),
        f"{OFFSETS} Gather(d, a, at, 8, 64)": A[65:1:-1],
        f"{OFFSETS} Gather(d, a, at, 0, 10, 1, 8)": A[63:53:-1],
        "CreateVecIndex(k, -7, 8); Muls(k, k, -32, 8); Gatherb(d, a, k.ReinterpretCast<uint32_t>(), 1, {})": (
            BLOCKS[7::-1].ravel()
        ),
        f"Adds(g, h, 0, 256); Transpose(g, g); {FROM_HALVES}": A.reshape(16, 16).T.ravel(),
        "Transpose(d, a, t.ReinterpretCast<uint8_t>(), {2, 4, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC})": (
            A.reshape(2, 4, 32).swapaxes(1, 2).ravel()
        ),
        "uint64_t to[16], from[16]; for (int r = 0; r < 16; r++) "
        "{ to[r] = (uint64_t)d[8 * r].GetPhyAddr(); from[r] = (uint64_t)a[16 * r].GetPhyAddr(); } "
        "TransDataTo5HD<float>(to, from, {false, false, 2, 16, 1})": A.reshape(16, 16).T.ravel(),
        "__ubuf__ float *to[16], *from[16]; for (int r = 0; r < 16; r++) { to[r] = (__ubuf__ float*)"
        "d[8 * r].GetPhyAddr(); from[r] = (__ubuf__ float*)a[16 * r].GetPhyAddr(); } "
        "TransDataTo5HDImpl(to, from, {false, false, 2, 16, 1})": A.reshape(16, 16).T.ravel(),
        "LocalTensor<half> to[16], from[16]; for (int r = 0; r < 16; r++) "
        "{ to[r] = g[16 * r]; from[r] = h[16 * r]; } "
        f"TransDataTo5HD(to, from, {{}}); {FROM_HALVES}": A.reshape(16, 16).T.ravel(),
        "Sort32(d, a, j.ReinterpretCast<uint32_t>(), 1)": records(A[:32], J[:32]),
        f"{SORTED} MrgSort(d, {LISTS}, {{n, false, 15, 1}})": records(A[:128], J[:128]),
        f"{SORTED} MrgSort(t[512], {LISTS}, {{n, true, 3, 1}}); GetMrgSortResult(n[0], n[1], n[2], n[3]); "
        "Duplicate(d, n[0] * 100 + n[1], 1)": [TAKEN[0] * 100 + TAKEN[1]],
    },
    A2A3: {
        "SetVectorMask<float>(3); Adds<float, false>(d, a, 1, 100); ResetMask()": A[:3] + 1,
        "Abs(t, a, 3, 1, {}); Adds<float, false>(d, a, 1, MASK_PLACEHOLDER, 1, {})": A[:3] + 1,
        "BlockReduceMax(d, a, 1, 16, 1, 1, 8)": BLOCKS[:2].max(-1),
        "float top, at; WholeReduceMax(t, a, 64, 4, 1, 1, 8); GetReduceMaxMinCount(top, at); "
        "Duplicate(d, at, 2); Duplicate(d, top, 1)": with_lane(A, np.max, np.argmax),
        "Compares(m, a, 0, CMPMODE::LT, 1, 1, {}); "
        "Select(d, m, a, 0, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)": (np.minimum(A, 0)[:64]),
    },
    A5: {
        "SetVectorMask<float>(3); Adds<float, false>(d, a, 1, 100)": A[:100] + 1,
        "ResetMask(); Abs(t, a, 3, 1, {}); Adds<float, false>(d, a, 1, MASK_PLACEHOLDER, 1, {})": A[:64] + 1,
        "SetMaskCount(); Adds(d, a, 1, 70, 1, {}); SetMaskNorm()": A[:70] + 1,
        "BlockReduceMax(d, a, 1, 16, 1, 1, 8)": [*BLOCKS[:2].max(-1), *[-np.inf] * 6],
        "Subs(d, a, 1, 256)": A - 1,
        "Subs(d, 1, a, 256)": 1 - A,
        "Subs(d, a, b[3], 256)": A - B[3],
        "Divs<BinaryDefaultType, true, FIRST>(d, a[3], b, 64, 4, {})": A[3] / B,
        f"Ands(k, i, 6, 64); Ors(k, 1, k, 64); {FROM_INTEGERS}": I[:64] & 6 | 1,
        f"ShiftLeft(k, i, j, 64); {FROM_INTEGERS}": (I << J)[:64],
        f"Muls(k, i, 1 << 24, 64); Mull(k[64], k[128], k, j, 64); Cast(d, k[128], {RINT}, 64)": (
            ((I << 24).astype(np.int64) * J >> 32)[:64]
        ),
        "Duplicate(t, 1e-30f, 8); Duplicate(t[8], 1e10f, 8); Div(d, t, t[8], 1)": [0],
        "Duplicate(t, 1e-30f, 8); Duplicate(t[8], 1e10f, 8); Div<float, EXACT>(d, t, t[8], 1)": [1e-40],
        "Neg(d, a, 256)": -A,
        "Prelu(d, a, b, 256)": np.where(A > 0, A, A * B),
        "AbsSub(d, a, b, 256)": abs(A - B),
        "ExpSub(d, b, b[8], 64)": np.exp(B[:64] - B[8:72]),
        f"MulsCast(g, a, 0.5f, 256); {FROM_HALVES}": A / 2,
        "Muls(d, a, 0.25f, 256); Truncate<float, RoundMode::CAST_FLOOR>(d, d, 256)": A // 4,
        "Compares(m, 0, a, CMPMODE::LT, 9, 1, {}); "
        "Select(d, m, 1, a, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)": (np.where((A > 0) & (AT < 9), 1, A)[:64]),
        f"{OFFSETS} Scatter(d, a, at, 0, 64)": A[63::-1],
        "Interleave(d, d[64], a, b, 64)": np.stack([A[:64], B[:64]], -1).ravel(),
        "DeInterleave(d, d[64], a, b, 64)": [*A[:64:2], *B[:64:2], *A[1:64:2], *B[1:64:2]],
        "DeInterleave(d, d[64], a, 128)": [*A[:128:2], *A[1:128:2]],
    },
}


def cases_on(target):
    return {
        body: start for targets, cases in CASES.items() if target in targets for body, start in cases.items()
    }


@cache
def results_on(target):
    bodies = cases_on(target)
    rows = run(program(*bodies), target, **buffers(len(bodies)))["y"].array.reshape(-1, N)
    return dict(zip(bodies, rows, strict=True))


@pytest.mark.parametrize(("target", "body"), [(target, body) for target in BOTH for body in cases_on(target)])
def test_a_call(target, body):
    start = cases_on(target)[body]
    expected = np.array([*start, *[KEPT] * (N - len(start))], np.float32)
    np.testing.assert_allclose(results_on(target)[body], expected, 1e-6)


MISTAKES = {
    f"Add(d, a, b, 64, 256, {PLAIN})": ("constraint", "256 repeats become 0"),
    f"Add(d, a, b, 128, 1, {PLAIN})": ("constraint", "a repeat has 64"),
    "Abs(d, a, 64, 2, {1, 1, 8, 32})": ("out-of-bounds", "reads 1280 bytes of a"),
    "Abs(d, a[1], 64, 1, {})": ("misaligned", "not a multiple of 32"),
    "Abs(d, a, 64, 1, {0, 1, 8, 8})": ("target-dependent", "block stride of d is 0"),
    "Abs(d[64], d, 64, 3, {})": ("overlap", "what an earlier one wrote"),
    "Duplicate(k, 2, 8); Gather(d, a, k.ReinterpretCast<uint32_t>(), 0, 8)": (
        "misaligned",
        "leads to byte 2",
    ),
    "Duplicate(k, 1024, 8); Gather(d, a, k.ReinterpretCast<uint32_t>(), 0, 8)": (
        "out-of-bounds",
        "1028 bytes",
    ),
    "SetMaskCount(); Abs(d, a, 64, 1, {})": ("constraint", "counter mode"),
}


def test_mistakes_are_named_at_their_lines():
    text = program(*MISTAKES)
    first = len(text.splitlines()) - len(MISTAKES)
    findings = attempt(text, "a2a3", **buffers(len(MISTAKES))).findings
    assert [(each.line - first, each.kind) for each in findings] == [
        (number, kind) for number, (kind, _) in enumerate(MISTAKES.values())
    ]
    for finding, (_, words) in zip(findings, MISTAKES.values(), strict=True):
        assert words in finding.message


def test_a5_does_not_promise_which_of_two_scattered_elements_stays():
    body = "Duplicate(k, 0, 8); Scatter(t, a, k.ReinterpretCast<uint32_t>(), 0, 8)"
    assert kinds(attempt(program(body), **buffers(1))) == ["target-dependent"]


def test_cast_rounds_to_hifloat8_in_the_hybrid_mode():
    """From 16 to 32 hifloat8 has steps of 4. An even f16 goes up from a quarter of one, an odd from 3/4."""
    there_and_back = "auto q = tmp.ReinterpretCast<hifloat8_t>(); Cast(q, x, RoundMode::CAST_{}, 16); "
    there_and_back += f"Cast($, q, {NONE}, 16)"
    expected = {
        there_and_back.format(mode): np.resize(np.float16(wanted), 16)
        for mode, wanted in {"HYBRID": [20, 16, 16, 20], "ROUND": [16, 16, 20, 20]}.items()
    }
    assert_results(expected, x=np.resize(np.float16([17, 16.5, 18 + 2**-6, 19 + 2**-6]), 16))


def test_a_step_shows_no_reserved_field():
    text = program(f"Add(d, a, b, 40, 3, {PLAIN})")
    line = next(number for number, each in enumerate(text.splitlines(), 1) if "Add(" in each)
    shown = script(
        text.replace("{ Add", "{\nAdd"), f"break {line + 1}", "continue", "step", args=buffers(1), width=200
    )
    assert "src1_rep_stride 8" in shown
    assert not re.search(r"\b(\w+) = \1\b", shown)
