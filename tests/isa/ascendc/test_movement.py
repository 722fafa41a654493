"""Loop mode, NDDMA, slices, fractals and fills. Expected values are NumPy's."""

import numpy as np
import pytest
from support import attempt, kinds, run

from tests.isa.ascendc.test_kernels import TENSORS, X, buffers, kernel

ALL = "PipeBarrier<PIPE_ALL>();"
GRID = X.reshape(8, 8)


def ran(body, target="a5"):
    return run(kernel(TENSORS + body), target, **buffers())


def test_loop_mode_repeats_the_copies_of_its_direction_until_it_is_reset():
    debugger = ran(f"""SetLoopModePara(LoopModeParams(2, 2, 128, 32, 32, 64), DataCopyMVType::OUT_TO_UB);
    DataCopy(a, xGm, 8); ResetLoopModePara(DataCopyMVType::OUT_TO_UB); DataCopy(b, xGm, 8); {ALL}
    LoopModeParams out; out.loop1Size = 4; out.loop2Size = 1;
    out.loop1SrcStride = 32; out.loop1DstStride = 12;
    SetLoopModePara(out, DataCopyMVType::UB_TO_OUT); DataCopyPad(yGm, a, DataCopyExtParams(1, 12, 0, 0, 0));
    ResetLoopModePara(DataCopyMVType::UB_TO_OUT);""")
    assert debugger["y"].array[:12].tolist() == GRID[[0, 4, 1, 5], :3].ravel().tolist()
    assert debugger["b"].defined.sum() == 8


def test_a_gap_is_another_name_for_a_stride():
    body = "DataCopyParams p; p.blockCount = 2; p.blockLen = 1; p.srcGap = 2; DataCopy(a, xGm, p);"
    assert ran(body)["a"].array[:16].tolist() == GRID[[0, 3]].ravel().tolist()


def test_nddma_transposes_broadcasts_and_pads():
    debugger = ran("""auto d = ub.Alloc<float>(64); NdDmaDci();
    NdDmaLoopInfo<2> turned{{8, 1}, {1, 8}, {8, 8}};
    DataCopy<float, 2>(a, xGm, NdDmaParams<float, 2>{turned, 0});
    MultiCopyParams<float, 2> spread; spread.constantValue = 0;
    for (int i = 0; i < 2; ++i) {
        spread.loopInfo.loopSrcStride[i] = i; spread.loopInfo.loopDstStride[i] = i ? 4 : 1;
        spread.loopInfo.loopSize[i] = 4;
    }
    DataCopy(b, xGm, spread);
    NdDmaParams<float, 2> padded{{{1, 8}, {1, 6}, {3, 2}, {1, 2}, {2, 0}}, -1}; DataCopy(c, xGm, padded);
    static constexpr NdDmaConfig nearest = {true, 1, NdDmaConfig::unsetPad, false};
    DataCopy<float, 2, nearest>(d, xGm, padded);""")
    expected = {
        "a": GRID.T,
        "b": np.repeat(X[:4], 4),
        "c": np.pad(GRID[:2, :3], [(2, 0), (1, 2)], constant_values=-1),
        "d": np.pad(GRID[:2, :3], [(1, 0), (1, 2)], "edge"),
    }
    for name, values in expected.items():
        assert debugger[name].array[debugger[name].defined].tolist() == values.ravel().tolist()


@pytest.mark.parametrize(
    ("body", "target", "kind"),
    [
        ("DataCopy(a, xGm, NdDmaParams<float, 2>{{{1, 8}, {1, 2}, {4, 2}}, 0});", "a5", "target-dependent"),
        ("DataCopy(a, xGm, NdDmaParams<float, 1>{{{1}, {2}, {64}}, 0});", "a5", "out-of-bounds"),
        ("DataCopy(a, xGm, NdDmaParams<float, 1>{{{1}, {1}, {8}}, 0});", "a2a3", "constraint"),
    ],
)
def test_mistakes_are_found(body, target, kind):
    assert kinds(attempt(kernel(TENSORS + body), target, **buffers())) == [kind]


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_gm_is_filled_through_the_ub_that_is_left(target):
    body = """TPipe pipe; TBuf<> mine; pipe.InitBuffer(mine, 32); auto kept = mine.Get<float>();
    Duplicate(kept, 9.0f, 8); InitOutput(yGm, 3, 2); InitOutput<float>(yGm[3], 2, 2); PipeBarrier<PIPE_ALL>();
    auto rest = yGm[5]; Fill(rest, 4, 7.0f);
    LocalTensor<float> stack; PopStackBuffer<float, TPosition::LCM>(stack);"""
    debugger = run(kernel(body), target, **buffers())
    assert debugger["y"].array[:10].tolist() == [2] * 5 + [7] * 4 + [0]
    assert (debugger["kept"].array[0], debugger["stack"].array[0]) == (9, 7)


def test_slices_go_in_and_out():
    debugger = ran(f"""SliceInfo apart[] = {{{{1, 19, 3, 1, 21}}, {{0, 2, 1, 1, 3}}}};
    SliceInfo dense[] = {{{{0, 15, 0, 1, 16}}, {{0, 1, 0, 1, 2}}}}; DataCopy(a, xGm, dense, apart, 2); {ALL}
    uint32_t sizes[] = {{16, 2}}, wide[] = {{21, 3}}; dense[0].shapeValue = 0;
    a.SetShapeInfo(ShapeInfo(2, sizes)); yGm.SetShapeInfo(ShapeInfo(2, wide));
    DataCopy(yGm, a, apart, dense, 2);""")
    picked = np.zeros((3, 21), np.bool_)
    picked[::2, 1:9] = picked[::2, 12:20] = True
    assert debugger["a"].array[:32].tolist() == X[:63][picked.ravel()].tolist()
    assert debugger["y"].array[:63].tolist() == (X[:63] * picked.ravel()).tolist()


def test_nz_goes_out_as_nd():
    y = ran(f"DataCopy(a, xGm, 64); {ALL} DataCopy(yGm, a, Nz2NdParamsFull(1, 2, 19, 1, 2, 20, 1));")[
        "y"
    ].array
    matrix = X.reshape(2, 2, 16).transpose(1, 0, 2).reshape(2, 32)
    assert y[:40].reshape(2, 20).tolist() == np.pad(matrix[:, :19], [(0, 0), (0, 1)]).tolist()


def test_copy_within_ub():
    debugger = ran(f"DataCopy(a, xGm, 64); {ALL} Copy(b, a, 13); Copy(c, a[8], 16, 2, {{1, 0, 2, 3}});")
    assert debugger["b"].array[debugger["b"].defined].tolist() == X[:13].tolist()
    assert debugger["c"].array[debugger["c"].defined].tolist() == GRID[[1, 1, 4, 4]].ravel().tolist()


def test_in_counter_mode_each_repeat_of_copy_has_the_count():
    debugger = ran(f"""DataCopy(a, xGm, DataCopyParams(1, 8, 0, 0), DataCopyEnhancedParams()); {ALL}
    SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(16);
    Copy<float, false>(b, a, MASK_PLACEHOLDER, 2, {{1, 4, 2, 1}}); SetMaskNorm(); ResetMask();""")
    assert debugger["b"].array[debugger["b"].defined].tolist() == GRID[[0, 4, 1, 5]].ravel().tolist()


def test_a_tensor_is_spilled_and_read_back():
    debugger = ran("""TPipe pipe; pipe.InitSpmBuffer(yGm, 256); DataCopy(a, xGm, 16);
    pipe.WriteSpmBuffer(a, 16, 8); pipe.ReadSpmBuffer(b, DataCopyParams(1, 1, 0, 0), 16); Abs(c, b, 8);""")
    assert debugger["c"].array[:8].tolist() == X[8:16].tolist()
