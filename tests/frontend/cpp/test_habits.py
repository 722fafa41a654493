"""What production operators do that is sound on the chip, beside the fault that looks like it."""

import numpy as np
import pytest
from support import attempt
from tensor_calls import floats, launch
from threads import finished, kernel

import ptodbg

MASKED = """
    LocalTensor<float> padded = tmp.ReinterpretCast<float>(); padded._ = (__ubuf__ float*)0x8000;
    Abs(padded, x, 11);
    Compares(tmp, padded, 1.0f, CMPMODE::GT, 64);
    Select(y, tmp, x, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)"""


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_undefined_padding_spoils_only_its_own_bits_of_a_mask(target):
    x = floats(64)
    y = launch(MASKED, target, x=x, y=np.zeros(64, np.float32))["yAt"]
    assert y.defined.tolist() == [True] * 11 + [False] * 53
    np.testing.assert_array_equal(y.array[:11], np.where(abs(x) > 1, x, 0)[:11])


def test_so_too_through_a_mask_register():
    body = """__VEC_SCOPE__ {
        Reg::RegTensor<uint8_t> some, ones, picked;
        uint32_t count = 11;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>(), first = Reg::UpdateMask<uint8_t>(count), bits, again;
        auto unwritten = (__ubuf__ uint8_t*)0x8000;
        Reg::Duplicate(ones, 1);
        Reg::StoreAlign(unwritten, ones, first);
        Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
        Reg::LoadAlign(some, unwritten);
        Reg::Compare<uint8_t, CMPMODE::EQ>(bits, some, ones, all);
        Reg::StoreAlign(tmpAt, bits);
        Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
        Reg::LoadAlign(again, tmpAt);
        Reg::Select(picked, ones, some, again);
        Reg::StoreAlign(yAt, picked, all);
    }"""
    assert launch(body, y=np.zeros(256, np.uint8))["yAt"].defined.tolist() == [True] * 11 + [False] * 245


@pytest.mark.parametrize(("is_reached", "severity"), [(0, "warning"), (1, "error")])
def test_a_broken_rule_is_an_error_only_if_the_run_reaches_it(is_reached, severity):
    arrays = {"x": floats(8), "y": np.zeros(8, np.int64), "flag": np.array([is_reached], np.int32)}
    (finding,) = launch("if (flag.GetValue(0)) Cast(y, x, RoundMode::CAST_NONE, 8)", **arrays).findings
    assert (finding.kind, finding.severity) == ("constraint", severity)
    assert finding.message.endswith("This run does not reach it") != is_reached


def test_a_struct_needs_only_the_fields_that_the_call_uses():
    body = """WelfordFinalizePara para;
        para.rnLength = para.headCount = 1; para.abLength = para.headCountLength = 8;
        para.tailCountLength = para.tailCount = 0; para.abRec = para.rRec = 0.125f;
        WelfordFinalize(mean, variance, x, zeros, tmp, para)"""
    arrays = {"x": floats(8)} | dict.fromkeys(("mean", "variance", "zeros"), np.zeros(8, np.float32))
    debugger = launch(body, **arrays)
    assert debugger.findings == []
    assert debugger["varianceAt"].array[0] == pytest.approx(arrays["x"].var())
    assert all(each.what.endswith(".") for each in debugger.assumptions)
    debugger = launch(body.replace("para.abLength = ", ""), **arrays)
    assert debugger.findings[0].message.startswith("para.abLength is read")


@pytest.mark.parametrize(("rows", "kinds"), [(1, []), (2, ["constraint"])])
def test_one_row_needs_no_padding_to_be_normalised(rows, kinds):
    body = f"""Normalize<float, float, false>(
        y, rstd, zeros, ones, x, ones, zeros, tmp, 0.0f, NormalizePara{{{rows}, 5, 5}})"""
    zeros = np.zeros(16, np.float32)
    debugger = launch(body, x=floats(16), y=zeros, rstd=zeros, zeros=zeros, ones=zeros + 1)
    assert [finding.kind for finding in debugger.findings] == kinds
    np.testing.assert_allclose(debugger["yAt"].array[:5], floats(16)[:5], rtol=1e-6)


def test_reading_past_a_members_array_gives_undefined_data_and_the_run_goes_on():
    text = """struct Tiling { long sizes[2], total; };
    __global__ void op(__gm__ long* y, int count) {
        Tiling tiling{{3, 4}, 12};
        long sizes[3], alone[2] = {};
        for (int i = 0; i < count; i++) sizes[i] = tiling.sizes[i];
        y[0] = sizes[0] * sizes[1];
        y[1] = alone[count - 1];
    }"""
    debugger = attempt(text, y=np.zeros(2, np.int64), count=3)
    assert [(each.severity, each.message) for each in debugger.findings if each.kind == "out-of-bounds"] == [
        ("warning", "this reaches bytes 16:24 of tiling.sizes, which has 16"),
        ("error", "the statement reads bytes 16:24 of alone, which has 16"),
    ]
    assert (debugger[0].array[0], debugger[0].defined.tolist()) == (12, [True, False])


def test_the_host_may_register_a_struct_that_the_kernel_defines_again(tmp_path):
    files = {
        "op_host/my_op_tiling.h": """
            BEGIN_TILING_DATA_DEF(Data) TILING_DATA_FIELD_DEF(int32_t, count); END_TILING_DATA_DEF;
            REGISTER_TILING_DATA_CLASS(MyOp, Data)""",
        "op_kernel/my_op.cpp": """struct Data { int32_t count; };
            template <uint8_t mode, int8_t sign, uint16_t step, uint64_t key>
            __global__ void my_op(__gm__ int* y, GM_ADDR tiling) {
                GET_TILING_DATA(data, tiling);
                y[0] = data.count;
            }""",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    args = {"y": np.zeros(1, np.int32), "tiling.count": 7}
    (debugger := ptodbg.load(tmp_path / name, args=args, entry="my_op<10, -2, 3, 4>")).run()
    assert debugger[0].array[0] == 7
    assert debugger._execution.entry[0].name == "my_op<10, -2, 3, 4>"


def test_findings_in_threads_speak_of_the_source():
    debugger = finished(
        kernel("int v;\nif (t) v = 1;\nif (v + t > 3) out[t] = 1;"), 32, args={"out": "zeros"}
    )
    assert any(each.fix.startswith("`why NAME[0]`, for a variable") for each in debugger.findings)
    debugger = finished(kernel("out[t] = t;"), 32, args={"out": np.zeros(32, np.int32)})
    assert "and the statement wrote it" in debugger.expect("out", np.zeros(32, np.int32)).message


def test_threads_in_the_compilers_own_spelling():
    text = """__simt_vf__ void sums(__gm__ float* y) {
        uint32_t lane = __cce_simt_get_TID_X(), warp = __cce_simt_get_TID_Y();
        y[warp] = __builtin_cce_redux_add_f32(lane) * __builtin_cce_expf(warp);
    }
    __global__ AICORE void op(__gm__ float* y) { cce::async_invoke<sums>(cce::dim3{32, 2}, y); }"""
    debugger = attempt(text, y=np.zeros(2, np.float32))
    np.testing.assert_allclose(debugger["y"].array, [496, 496 * np.e], rtol=1e-6)


def test_a_loops_pragma_is_cut_out_with_it():
    text = """__global__ void op(__gm__ int* y) {
        y[0] = 1;
        { Unheard(y);
    #pragma unroll
          for (int i = 0; i < 2; ++i) y[i] = 2; }
    }"""
    (finding,) = attempt(text, y=np.zeros(2, np.int32)).findings
    assert (finding.kind, finding.line) == ("unsupported", 3)


def test_a_macro_of_the_build_is_named_and_not_what_follows_from_its_absence():
    text = """constexpr int scenario = SCENARIO;
    __global__ void op(__gm__ int* y) { if constexpr (scenario == 1) y[0] = 1; }"""
    (finding,) = attempt(text, y=np.zeros(1, np.int32)).findings
    assert finding.fix.startswith("If your build defines it, give -D SCENARIO=")


@pytest.mark.parametrize(("member", "count"), [("", 0), ("char data;", 1)])
def test_a_class_with_no_data_may_be_called_through_an_unset_pointer(member, count):
    text = f"""struct Base {{ {member} }};
    struct Sum : Base {{ int of(int a, int b) {{ return a + b; }} }};
    struct Schedule {{ Sum* sum; }};
    __global__ void op(__gm__ int* y) {{ Schedule schedule; y[0] = schedule.sum->of(2, 3); }}"""
    debugger = attempt(text, y=np.zeros(1, np.int32))
    assert (debugger["y"].array[0], len(debugger.findings)) == (5, count)
