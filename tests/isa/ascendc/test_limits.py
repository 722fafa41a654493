"""What each target lacks, what the library takes for itself, and where tensors end."""

import numpy as np
import pytest
from support import attempt, kinds, line_of, only_finding, run

from tests.isa.ascendc.test_kernels import PIPELINE, QUEUES, TENSORS, buffers, flag, kernel

ALL = "PipeBarrier<PIPE_ALL>();"


def tensors(count=64, **types):
    return "LocalMemAllocator<> ub;" + "".join(
        f"auto {n} = ub.Alloc<{t}>({count});" for n, t in types.items()
    )


def found(body, target="a5"):
    return kinds(attempt(kernel(body), target, **buffers()))


@pytest.mark.parametrize(
    ("type", "call", "targets"),
    [
        ("bfloat16_t", "Add(a, a, a, 64)", "a5"),
        ("int16_t", "Add(a, a, a, 64)", "a2a3 a5"),
        ("uint16_t", "Adds(a, a, uint16_t(1), 64)", ""),
        ("int8_t", "Mul(a, a, a, 64)", ""),
        ("int32_t", "Abs(a, a, 64)", "a5"),
        ("int32_t", "And(a, a, a, 64)", "a5"),
        ("int16_t", "Relu(a, a, 64)", ""),
        ("float", "Not(a, a, 64)", "a5"),
        ("int32_t", "ReduceMax(a, a, a, 64)", "a5"),
        ("int64_t", "ReduceSum(a, a, a, 64)", "a5"),
        ("int8_t", "Duplicate(a, int8_t(1), 64)", "a5"),
        ("float", "Duplicate(a, a, 64)", "a5"),
        ("float", "ReduceSum(a, a, a, 0)", "a2a3"),
        ("float", "PipeBarrier<PIPE_S>()", "a2a3"),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_each_target_has_its_own_calls(type, call, targets, target):
    assert found(f"{tensors(a=type)} {call};", target) == ([] if target in targets else ["constraint"])


@pytest.mark.parametrize(
    ("source", "to", "mode", "targets"),
    [
        ("float", "int8_t", "RINT", ""),
        ("half", "int8_t", "NONE", "a2a3 a5"),
        ("half", "bfloat16_t", "RINT", "a5"),
        ("float", "bfloat16_t", "NONE", ""),
        ("half", "float", "RINT", ""),
        ("float", "half", "ODD", "a2a3 a5"),
        ("int8_t", "float", "NONE", ""),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_each_target_has_its_own_casts(source, to, mode, targets, target):
    body = f"{tensors(a=source, b=to)} Cast(b, a, RoundMode::CAST_{mode}, 64);"
    assert found(body, target) == ([] if target in targets else ["constraint"])


@pytest.mark.parametrize(("target", "kilobytes"), [("a2a3", 192), ("a5", 248)])
def test_the_size_of_ub(target, kilobytes):
    body = "TPipe pipe; TBuf<TPosition::VECCALC> b; pipe.InitBuffer(b, {});"
    assert found(body.format(kilobytes * 1024), target) == []
    assert found(body.format(kilobytes * 1024 + 1), target) == ["capacity"]


@pytest.mark.parametrize(("kilobytes", "severity"), [(256, "warning"), (257, "error")])
def test_a_tensor_placed_in_the_compilers_reserve(kilobytes, severity):
    finding = only_finding(kernel(tensors(kilobytes * 1024, a="uint8_t")), **buffers())
    assert (finding.kind, finding.severity) == ("capacity", severity)


def test_a_pipe_has_64_buffers():
    body = QUEUES + "TQue<TPosition::VECIN, 1> more; pipe.InitBuffer(more, {}, 32);"
    assert (found(body.format(61)), found(body.format(62))) == ([], ["capacity"])


def test_buffers_are_allocated_in_rotation_whatever_the_order_of_freeing():
    body = f"""{QUEUES} auto p = in.AllocTensor<float>(); auto q = in.AllocTensor<float>();
    p.SetValue(0, 1.0f); q.SetValue(0, 2.0f); in.FreeTensor(q); in.FreeTensor(p);
    yGm.SetValue(0, in.AllocTensor<float>().GetValue(0));"""
    assert run(kernel(body), **buffers())["y"].array[0] == 1


@pytest.mark.parametrize(
    ("target", "call", "spoiled"),
    [
        ("a2a3", "ReduceMax(b, a, c, 1024)", 32),
        ("a2a3", "ReduceMin(b, a, c, 1024, true)", 34),
        ("a2a3", "ReduceMax(b, a, c, 64, true)", 0),
        ("a2a3", "ReduceMax(b, a, c, 10)", 2),
        ("a2a3", "ReduceSum(b, a, c, 1024)", 0),
        ("a5", "ReduceMax(b, a, c, 1024)", 0),
        ("a5", "ReduceSum(b, a, c, 1024)", 16),
    ],
)
def test_the_scratch_of_reductions(target, call, spoiled):
    body = tensors(1024, a="float", b="float", c="float")
    body += f"Duplicate(a, 1.0f, 1024); Duplicate(c, 0.0f, 1024); {ALL} {call};"
    defined = run(kernel(body), target, **buffers())["c"].defined
    assert np.flatnonzero(~defined).tolist() == list(range(spoiled))


def test_scratch_that_is_too_small():
    body = f"{tensors(1024, a='float')} auto c = ub.Alloc<float>(8); ReduceMax(a, a, c, 1024);"
    assert (found(body, "a2a3"), found(body, "a5")) == (["out-of-bounds"], [])


def test_on_a2a3_a_reduction_orders_the_store_of_its_result():
    body = f"{TENSORS} DataCopy(a, xGm, 64); {flag('MTE2_V')} ReduceMax(b, a, c, 64); c.SetValue(0, 1.0f);"
    body += "DataCopyPad(yGm, b, DataCopyExtParams{1, 4, 0, 0, 0});"
    assert run(kernel(body), "a2a3", **buffers())["y"].array[0] == 64


def around(middle, taking, event="MTE2_V"):
    return f"""{QUEUES} auto id = pipe.{taking}EventID<HardEvent::{event}>(); SetFlag<HardEvent::{event}>(id);
    {middle} WaitFlag<HardEvent::{event}>(id);"""


def test_on_a2a3_a_queue_takes_an_id_that_was_only_fetched():
    assert found(around(PIPELINE, "Fetch"), "a2a3") == ["unbalanced-sync"]
    assert found(around(PIPELINE, "Alloc"), "a2a3") == found(around(PIPELINE, "Fetch"), "a5") == []


def test_so_does_a_reduction():
    reduction = "auto a = in.AllocTensor<float>(); ReduceSum(a, a, a, 8);"
    assert found(around(reduction, "Fetch", "V_S"), "a2a3") == ["unbalanced-sync"]
    assert found(around(reduction, "Alloc", "V_S"), "a2a3") == []


def test_a_freed_buffer_holds_its_id():
    freed = QUEUES + "in.FreeTensor(in.AllocTensor<float>());"
    assert found(freed + flag("V_MTE2"), "a2a3") == ["unbalanced-sync"]
    assert (
        run(kernel(freed + "int id = pipe.FetchEventID(HardEvent::V_MTE2); y[0] = id;"), "a2a3", **buffers())[
            "y"
        ].array[0]
        == 1
    )


def test_queues_run_out_of_ids_on_a2a3():
    body = """TPipe pipe; TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 9, 32);
    for (int i = 0; i < 9; ++i) q.FreeTensor(q.AllocTensor<float>());"""
    assert (found(body, "a2a3"), found(body, "a5")) == (["capacity"], [])


@pytest.mark.parametrize(
    "access",
    [
        "DataCopy(a, g, N)",
        "DataCopy(g[8], a, N - 8)",
        "DataCopyPad(a, g, DataCopyExtParams{1, N * 4, 0, 0, 0}, DataCopyPadExtParams<float>{})",
        "DataCopyPad(g, a, DataCopyExtParams{1, N * 4, 0, 0, 0})",
        "float v = g.GetValue(N - 1)",
        "g.SetValue(N - 1, 0.0f)",
        "a.SetValue(N + 47, 0.0f)",
    ],
)
def test_an_access_past_the_length_of_a_tensor(access):
    body = f"{TENSORS} Duplicate(a, 0.0f, 64); {ALL} GlobalTensor<float> g; g.SetGlobalBuffer(y, 16);"
    assert found(f"{body} constexpr uint32_t N = 16; {access};") == []
    assert found(f"{body} constexpr uint32_t N = 24; {access};") == ["out-of-bounds"]


@pytest.mark.parametrize("lanes", [8, 9])
def test_a_register_stored_past_its_tensor(lanes):
    text = kernel(f"""{TENSORS} auto p = (__ubuf__ float*)a.GetPhyAddr(); __VEC_SCOPE__ {{
    Reg::RegTensor<float> r; Reg::Duplicate(r, 1.0f);
    uint32_t n = {lanes}; Reg::MaskReg m = Reg::UpdateMask<float>(n);
    Reg::StoreAlign(p + 56, r, m); }}""")
    if lanes == 8:
        run(text, **buffers())
    else:
        finding = only_finding(text, **buffers())
        assert (finding.kind, finding.line) == ("out-of-bounds", line_of(text, "StoreAlign"))
