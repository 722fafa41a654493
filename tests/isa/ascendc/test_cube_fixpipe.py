"""The ways out of L0C, and the other ways into and out of L1."""

import numpy as np
import pytest
from ascendc_cube import attempted, exact, local, numbers, results
from cube_support import nz
from numpy.testing import assert_array_equal
from support import run

A, B = numbers(16, 32, dtype="i1"), numbers(48, 32, dtype="i1")
C = exact(A, B.T)
PRODUCT = [
    local("a1", "int8_t", "A1", 2048) + local("c2", "int32_t", "CO1", 768),
    local("a2", "int8_t", "A2", 512) + local("b2", "int8_t", "B2", 1536),
    "DataCopy(a1, aGm, 512); DataCopy(a1[512], bGm, 1536);",
    "LoadData(a2, a1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));",
    "LoadData(b2, a1, LoadData2DParams(1, 3, 1, 0, 0, false, 0));",
    "Mmad(c2, a2, b2, MmadParams(16, 48, 32, 0, false, true));",
]
SCALES = 2.0 ** (np.arange(48) % 3 - 1)


def word(scale, offset=0, is_signed=False):
    return np.asarray(scale, "f4").view("u4").astype("u8") | np.uint64(offset << 37 | is_signed << 46)


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_quantisation_relu_and_layouts(target):
    nz_stride, nd_stride = (16, 1) if target == "a2a3" else (256, 16)
    lines = [
        *PRODUCT,
        local("q1", "uint64_t", "C1", 48, 4096) + local("q2", "uint64_t", "C2PIPE2GM", 48, 512),
        "DataCopy(q1, qGm, 48);",
        f"Fixpipe(scalarGm, c2, FixpipeParamsV220(48, 16, 16, 48, true, DEQF16, {word(0.5)}, 1, 0, 0, 0));",
        f"FixpipeParamsV220 p(48, 16, 16, {nz_stride}, false); p.quantPre = VDEQF16;",
        "Fixpipe<half, int32_t, CFG_NZ>(vectorGm, c2, q1, p);",
        f"Fixpipe(stripsGm, c2, FixpipeParamsV220(16, 16, 16, 16, false, NoQuant, 0, 3, {nd_stride}, 256, "
        "0));",
        f"SetFixpipePreQuantFlag({word(1, 3, True)});",
        "DataCopy(bytesGm, c2, DataCopyCO12DstParams(48, 16, 16, 16, REQ8, 0, false, false));",
        f"DataCopy(q2, q1, DataCopyParams(1, {3 if target == 'a2a3' else 6}, 0, 0));",
        "SetFixPipeConfig(q2); SetFixpipeNz2ndFlag(1, 0, 0);",
        "DataCopy(tableGm, c2, DataCopyCO12DstParams(48, 16, 48, 16, VDEQF16, 0, false, true));",
    ]
    halves = {name: np.zeros((16, 48), "f2") for name in ("scalar", "vector", "table")}
    others = {"strips": np.zeros((3, 16, 16), "i4"), "bytes": np.zeros(768, "i1")}
    got = results(lines, target, a=A, b=B, q=word(SCALES), **halves, **others)
    assert_array_equal(got["scalar"], np.maximum(C / 2, 0))
    assert_array_equal(got["vector"].ravel(), nz(C * SCALES, 16).ravel())
    assert_array_equal(got["table"], C * SCALES)
    assert_array_equal(got["strips"], np.stack(np.hsplit(C, 3)))
    merged = np.concatenate([C[:, :32].ravel(), C[:, 32:].ravel()])
    assert_array_equal(got["bytes"], (merged + 3).clip(-128, 127))


def test_a5_transposes_on_the_way_out():
    lines = [
        *PRODUCT,
        "FixpipeParamsArch3510<CO2Layout::COLUMN_MAJOR> p(48, 8, 16, 8); p.params.srcNzC0Stride = 2;",
        "Fixpipe<int32_t, int32_t, CFG_COLUMN_MAJOR>(cGm, c2, p);",
    ]
    assert_array_equal(results(lines, "a5", a=A, b=B, c=np.zeros((48, 8), "i4"))["c"], C[::2].T)


def test_a2a3_goes_through_l1_splits_channels_and_loads_backwards():
    a = numbers(2, 16, 16)
    lines = [
        local("a2", "half", "A2", 256) + local("b2", "half", "B2", 256) + local("c2", "float", "CO1", 256),
        local("l1", "half", "A1", 1024) + "LoadData(l1, aGm, LoadData2DParams(1, 2, 1, 0, 0, false, 1));",
        "LoadData2DParams one(0, 1, 1, 0, 0, false, 0); LoadData(a2, aGm, one); LoadData(b2, l1, one);",
        "Mmad(c2, a2, b2, MmadParams(16, 16, 16, 0, false, true)); "
        "FixpipeParamsV220 p(16, 16, 16, 16, false);",
        "p.isChannelSplit = true; Fixpipe<float, float, CFG_NZ>(splitGm, c2, p);",
        "p.isChannelSplit = false; p.quantPre = F322F16; Fixpipe(l1[512], c2, p);",
        "DataCopy(keptGm, l1[256], 512);",
    ]
    got = results(lines, "a2a3", a=a, split=np.zeros((2, 16, 8), "f4"), kept=np.zeros_like(a))
    assert_array_equal(got["split"], np.stack(np.hsplit(exact(a[0], a[1].T), 2)))
    assert_array_equal(got["kept"], [a[0], exact(a[0], a[1].T)])


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        ("Fixpipe(cGm, c2, FixpipeParamsV220(48, 16, 16, 48, false));", "constraint", "quantPre is NoQuant"),
        (
            "DataCopy(cGm, c2, DataCopyCO12DstParams(48, 16, 48, 16, DEQF16, 0, false, true));",
            "uninitialized",
            "SetFixpipeNz2ndFlag",
        ),
        ("DataCopy(a2, a1, 512);", "constraint", "no way from L1 to L0A"),
    ],
)
def test_mistakes_are_named(call, kind, words):
    (finding,) = attempted([*PRODUCT, call], "a5", a=A, b=B, c=np.zeros(768, "f2")).findings
    assert finding.kind == kind
    assert words in f"{finding.message} {finding.fix}"


MIXED = """using namespace AscendC;
constexpr FixpipeConfig TO_UB = {CO2Layout::ROW_MAJOR, true};
__global__ __mix__(1, 2) void kernel(__gm__ half* a, __gm__ float* c, __gm__ half* back) {
    GlobalTensor<half> aGm, backGm; GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer(a); backGm.SetGlobalBuffer(back); cGm.SetGlobalBuffer(c);
    LocalTensor<half> ub(TPosition::VECIN, 0, 512), l1(TPosition::A1, 0, 512);
    LocalTensor<half> a2(TPosition::A2, 0, 512), b2(TPosition::B2, 0, 512);
    LocalTensor<float> c2(TPosition::CO1, 0, 256), sums(TPosition::VECOUT, 1024, 128);
    if ASCEND_IS_AIV {
        int own = GetSubBlockIdx() * 256;
        DataCopy(ub, aGm[own], 256); PipeBarrier<PIPE_ALL>();
        if (own) DataCopy(l1[own], ub, Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0));
        else DataCopy(l1, ub, 256);
        CrossCoreSetFlag<2, PIPE_MTE3>(0);
    }
    if ASCEND_IS_AIC CrossCoreWaitFlag(0);
    LocalTensor<half> spare(TPosition::A1, 1024, 256);
    DataCopy(spare, backGm[256], 256);
    asc_copy_gm2l1_align((__cbuf__ half*)2048, back + 256, 1, 32, 0, 0, false, 0, 0, 32);
    LoadData2DParamsV2 one(0, 0, 1, 1, 1, 1, false, 0);
    LoadData(a2, l1, one); LoadData(b2, l1[256], one); DataCopyL1ToUB<half, 1>(ub[256], l1, 256);
    PipeBarrier<PIPE_ALL>();
    Mmad(c2, a2, b2, MmadParams(16, 16, 16, 0, false, true)); PipeBarrier<PIPE_ALL>();
    FixpipeParamsArch3510<> p(16, 16, 16, 16); p.dualDstCtl = 1;
    Fixpipe<float, float, TO_UB>(sums, c2, p);
    if ASCEND_IS_AIC CrossCoreSetFlag<2, PIPE_FIX>(1);
    if ASCEND_IS_AIV {
        CrossCoreWaitFlag(1);
        DataCopy(cGm[GetSubBlockIdx() * 128], sums, 128);
        if (GetSubBlockIdx()) DataCopy(backGm, ub[256], 256);
    }
}"""


def test_vector_cores_feed_l1_and_share_the_result_and_skip_the_cubes_calls():
    a = numbers(2, 16, 16)
    debugger = run(MIXED, a=a, c=np.zeros((16, 16), "f4"), back=np.ones((2, 16, 16), "f2"))
    assert_array_equal(debugger["c"].array.reshape(16, 16), exact(a[0], a[1].T))
    assert_array_equal(debugger["back"].array.reshape(2, 16, 16)[0], a[0])


@pytest.mark.parametrize(
    ("position", "is_to_ub", "written"), [("VECOUT", "false", "L1"), ("A1", "true", "UB")]
)
def test_on_a5_the_config_chooses_the_memory(position, is_to_ub, written):
    lines = [
        *PRODUCT,
        local("sums", "int32_t", position, 768, 4096),
        f"static constexpr FixpipeConfig config = {{CO2Layout::ROW_MAJOR, {is_to_ub}}};",
        "Fixpipe<int32_t, int32_t, config>(sums, c2, FixpipeParamsArch3510<>(48, 16, 16, 48));",
    ]
    (finding,) = attempted(lines, "a5", a=A, b=B).findings
    assert finding.kind == "constraint"
    assert finding.message.endswith(f"that address of {written}")
