import numpy as np
import pytest
from support import attempt, only_finding, run

from tests.isa.hivm.memrefs import constants, kernel, memref, move, placed

RANDOM = np.random.default_rng(0)
A, B, C = (RANDOM.integers(-3, 4, shape).astype(np.float32) for shape in ((20, 24), (24, 18), (20, 18)))
L1, L0C = memref("3x2x16x8xf32", "cbuf"), memref("2x2x16x16xf32", "cc")
ND2ND = "{dma_mode = #hivm.dma_mode<nz2nd>}"


def tensor(array):
    return f"tensor<{'x'.join(map(str, array.shape))}xf32>"


def mmad(a, b, c, attributes="", init="true", bias=None, name="mmadL1"):
    extra = (", %bias", f", {tensor(bias)}") if bias is not None else ("", "")
    text = f"""{constants(z=0)}%init = arith.constant {init}
    %y = hivm.hir.{name} {{{attributes}}} ins(%a, %b, %init, %z, %z, %z{extra[0]}
      : {tensor(a)}, {tensor(b)}, i1, index, index, index{extra[1]}) outs(%c : {tensor(c)}) -> {tensor(c)}"""
    return run(text, a=a, b=b, c=c, **({} if bias is None else {"bias": bias}))["%y"].array


def test_sizes_of_zero_mean_the_whole_tensors():
    assert (mmad(A, B, C) == A @ B).all()
    assert (mmad(A, B, C, init="false") == A @ B + C).all()
    assert (mmad(A.T, B.T, C, "a_transpose, b_transpose") == A @ B).all()


def test_the_bias_is_what_an_initialised_accumulator_starts_from():
    assert (mmad(A, B, C, bias=C[:1]) == A @ B + C[:1]).all()
    assert (mmad(A, B, C, bias=C[:1], init="false") == A @ B + C).all()


def test_batches():
    a, b, c = np.stack([A, -A]), np.stack([B, B + 1]), np.stack([C, C])
    assert (mmad(a, b, c, name="batchMmadL1") == a @ b).all()


def test_hf32_rounds_the_factors():
    a, one = np.float32([[1 + 2**-14]]), np.float32([[1]])
    assert mmad(a, one, one, "enable_HF32") == 1


def product_in_l0c(before="", sync=""):
    return f"""{placed("l1a", L1, 0)}{placed("l1b", L1, 4096)}{placed("acc", L0C, 0)}
    {constants(m=20, k=24, n=18)}%init = arith.constant true
    {move("nd2nz", "a", memref("20x24xf32"), "l1a", L1)}{move("nd2nz", "b", memref("24x18xf32"), "l1b", L1)}
    {before}
    hivm.hir.mmadL1 ins(%l1a, %l1b, %init, %m, %k, %n : {L1}, {L1}, i1, index, index, index)
      outs(%acc : {L0C}) {sync}
    """


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_through_fractals_and_back(target):
    text = product_in_l0c() + move("fixpipe", "acc", L0C, "y", memref("20x18xf32"), attributes=ND2ND)
    debugger = run(text, target, a=A, b=B)
    assert debugger["%l1a"].array[2, 1, 3, 5] == A[19, 21]
    assert debugger["%l1b"].array[2, 0, 0].tolist() == [*B[0, 16:], *[0] * 6]
    assert (debugger["%y"].array == A @ B).all()


@pytest.mark.parametrize(
    ("attributes", "shape", "options", "expected"),
    [
        ("dma_mode = #hivm.dma_mode<nz2dn>", "18x20xf32", "", (A @ B).T),
        (
            "enable_nz2nd, pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>, "
            "pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>",
            "20x18xf16",
            "",
            np.maximum(A @ B, 0),
        ),
        (
            "enable_nz2nd, pre_quant = #hivm.fixpipe_pre_quant_mode<QF322F32_PRE>",
            "20x18xf32",
            "quant_scale = %scale : f32",
            A @ B / 2,
        ),
    ],
)
def test_fixpipe_modes(attributes, shape, options, expected):
    text = product_in_l0c() + constants("f32", scale=0.50001)
    text += move("fixpipe", "acc", L0C, "y", memref(shape), options, f"{{{attributes}}}")
    assert (run(text, a=A, b=B)["%y"].array == expected).all()


def test_each_vector_core_gets_half_of_the_rows():
    half, out = memref("10x18xf32", "ub"), memref("20x18xf32")
    part = memref("10x18xf32", layout="[18, 1], offset: ?")
    cube = product_in_l0c() + placed("ub", half, 0)
    cube += move("fixpipe", "acc", L0C, "ub", half, "dual_dst_mode = <ROW_SPLIT>", ND2ND)
    cube += "hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE3>] flag = 0"
    vector = f"""{placed("ub", half, 0)}{constants(rows=10)}
    %id = hivm.hir.get_sub_block_idx -> i64
    %index = arith.index_cast %id : i64 to index
    %row = arith.muli %index, %rows : index
    %part = memref.subview %y[%row, 0] [10, 18] [1, 1] : {out} to {part}
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE3>] flag = 0
    {move("store", "ub", half, "part", part)}"""
    parameters = {"a": memref("20x24xf32"), "b": memref("24x18xf32"), "y": out}
    text = kernel(cube, "k_mix_aic", "AIC", **parameters) + kernel(vector, "k_mix_aiv", "AIV", **parameters)
    assert (run(text, a=A, b=B)["%y"].array == A @ B).all()


def test_mmad_waits_and_sets_through_its_sync_arguments():
    ids = constants("i64", e=1, f=2, no=-1)
    sync = f"sync_related_args(%e, %no, %f, %no, %no, %no, %no : {', '.join(['i64'] * 7)})"
    loaded = "hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID1>]"
    freed = "hivm.hir.wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID2>]"
    run(product_in_l0c(ids + loaded, sync) + freed, a=A, b=B)
    assert [f.kind for f in attempt(product_in_l0c(ids, sync), a=A, b=B).findings] == ["deadlock"]


def test_a_matrix_must_fit_in_its_fractals():
    assert only_finding(move("nd2nz", "a", memref("40x24xf32"), "l1", L1)).kind == "out-of-bounds"


@pytest.mark.parametrize("name", ["nz2nd", "l12ub"])
def test_taking_a_matrix_out_of_its_fractals(name):
    text = placed("l1", L1, 0) + move("nd2nz", "a", memref("20x24xf32"), "l1", L1)
    assert (run(text + move(name, "l1", L1, "y", "memref<20x24xf32>"), a=A)["%y"].array == A).all()


def test_convert_layout_fractals_a_tensor_with_zeros():
    text = f"""%y = hivm.hir.convert_layout %a output_shape [3, 2, 16, 8]
      {{srcLayout = #hivm.data_layout<ND>, dstLayout = #hivm.data_layout<Fractal, fractalSizes = [16, 8]>}}
      : ({tensor(A)}) -> tensor<3x2x16x8xf32>"""
    expected = np.pad(A, ((0, 12), (0, 0))).reshape(2, 16, 3, 8).transpose(2, 0, 1, 3)
    assert (run(text, a=A)["%y"].array == expected).all()


@pytest.mark.parametrize("name", ["matmul", "mix_matmul"])
def test_matmul_from_global_memory(name):
    text = f"""%y = hivm.hir.{name} ins(%a, %b : {tensor(A)}, {tensor(B.T)}) outs(%c : {tensor(C)})
      bias = %bias : tensor<18xf32> descale = %scale : tensor<18xf32> b_transpose
      descale_mode = #hivm.descale_mode<DescalePerChannel> -> {tensor(C)}"""
    assert (run(text, a=A, b=B.T, bias=C[0], scale=C[1])["%y"].array == (A @ B + C[0]) * C[1]).all()


@pytest.mark.parametrize(("mode", "clashes"), [("ENABLED_WITH_UPDATE", True), ("DISABLED", False)])
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_a_unit_flag_on_part_of_the_accumulator_falls_back_on_event_7(target, mode, clashes):
    unit, flag = f"unit_flag_mode([#hivm.unit_flag<{mode}>])", "[<PIPE_M>, <PIPE_FIX>, <EVENT_ID7>]\n"
    text = product_in_l0c(sync=unit).replace("%n = arith.constant 18", "%n = arith.constant 16")
    drained = move("fixpipe", "acc", L0C, "y", memref("20x16xf32"), unit, ND2ND)
    text += f"hivm.hir.set_flag{flag}{drained}hivm.hir.wait_flag{flag}"
    findings = attempt(text, target, a=A, b=B).findings
    assert any("raises and waits for that same flag" in finding.message for finding in findings) == clashes


@pytest.mark.parametrize(("event", "expected"), [(1, ["unbalanced-sync"]), (2, [])])
def test_on_a2a3_mmad_guards_l0_with_events_0_and_1(event, expected):
    flag = f"[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID{event}>]\n"
    text = product_in_l0c(f"hivm.hir.set_flag{flag}") + f"hivm.hir.wait_flag{flag}"
    findings = attempt(text, "a2a3", a=A, b=B).findings
    assert [finding.kind for finding in findings if finding.kind != "race"] == expected


@pytest.mark.parametrize("event", [0, 7])
@pytest.mark.parametrize(("target", "taken"), [("a2a3", 7), ("a5", 0)])
def test_each_library_hands_l0_to_the_cube_with_its_own_event(target, taken, event):
    flag = f"[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID{event}>]\n"
    text = product_in_l0c(f"hivm.hir.set_flag{flag}") + f"hivm.hir.wait_flag{flag}"
    findings = attempt(text, target, a=A, b=B).findings
    assert any(finding.kind == "unbalanced-sync" for finding in findings) == (event == taken)


def test_a_vector_for_a_matrix_stops_the_run():
    text = f"""{constants(n=16)}%init = arith.constant true
    %a = memref.alloc() : memref<16xf32>
    hivm.hir.mmadL1 ins(%a, %a, %init, %n, %n, %n : memref<16xf32>, memref<16xf32>, i1, index, index, index)
      outs(%a : memref<16xf32>)"""
    finding = only_finding(text)
    assert finding.kind == "constraint" and "%a has rank 1" in finding.message


def test_the_transpose_flag_of_a_matrix_marked_as_nz_does_not_transpose():
    marked = memref("24x18xf32", "cbuf")
    text = f"""{constants(z=0)}%init = arith.constant true
    %l1 = memref.alloc() {{hivm.fractal_layout = "nZ"}} : {marked}
    {move("load", "b", memref("24x18xf32"), "l1", marked)}
    %t = bufferization.to_tensor %l1 : {marked}
    %y = hivm.hir.mmadL1 {{b_transpose}} ins(%a, %t, %init, %z, %z, %z
      : {tensor(A)}, {tensor(B)}, i1, index, index, index) outs(%c : {tensor(C)}) -> {tensor(C)}"""
    assert (run(text, a=A, b=B, c=C)["%y"].array == A @ B).all()


def test_a_leaky_relu_has_no_slope():
    text = f"""%y = hivm.hir.fixpipe {{pre_relu = #hivm.fixpipe_pre_relu_mode<LEAKY_RELU>}}
      ins(%c : {tensor(C)}) outs(%d : {tensor(C)}) -> {tensor(C)}"""
    assert (run(text, c=abs(C), d=C)["%y"].array == abs(C)).all()
    debugger = attempt(text, c=C, d=C)
    assert debugger.findings[0].kind == "uninitialized"
    assert (debugger["%y"].defined == (C >= 0)).all()
