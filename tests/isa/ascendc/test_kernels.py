"""Tensors, copies, queues and the calls on whole tensors."""

import numpy as np
import pytest
from support import attempt, run

X = np.arange(1, 65, dtype=np.float32)
TENSORS = """LocalMemAllocator<> ub;
auto a = ub.Alloc<float, 64>(); auto b = ub.Alloc<float>(64); auto c = ub.Alloc<float>(64);"""
QUEUES = """TPipe pipe; TQue<TPosition::VECIN, 1> in; TQue<TPosition::VECOUT, 1> out;
pipe.InitBuffer(in, 2, 64); pipe.InitBuffer(out, 1, 64);"""
PIPELINE = """for (int i = 0; i < 64; i += 16) {
    auto a = in.AllocTensor<float>(); DataCopy(a, xGm[i], 16); in.EnQue(a); a = in.DeQue<float>();
    auto b = out.AllocTensor<float>(); Add(b, a, a, 16); in.FreeTensor(a);
    out.EnQue(b); b = out.DeQue<float>(); DataCopy(yGm[i], b, 16); out.FreeTensor(b);
}"""


def kernel(body):
    return f"""using namespace AscendC;
__global__ __aicore__ void kernel(__gm__ float* x, __gm__ float* y) {{
GlobalTensor<float> xGm, yGm; xGm.SetGlobalBuffer(x); yGm.SetGlobalBuffer(y, 64);
{body}
}}"""


def flag(event):
    return f"SetFlag<HardEvent::{event}>(EVENT_ID0); WaitFlag<HardEvent::{event}>(EVENT_ID0);"


def buffers():
    return {"x": X, "y": np.zeros(64, np.float32)}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        *((f"{name}(b, a, 64)", f(X)) for name, f in {"Exp": np.exp, "Ln": np.log, "Sqrt": np.sqrt}.items()),
        ("Mul(b, a, a, 64)", X * X),
        ("Muls(b, a, -2, 64); Abs(b, b, 64); Sub(b, b, a, 64)", X),
        ("Mins(b, a, 9.0f, 64); Div(b, a, b, 64)", X / np.minimum(X, 9)),
        ("Adds(b, a, -9.0f, 64); Relu(b, b, 64)", np.maximum(X - 9, 0)),
        ("Adds(b, a, -9.0f, 64); LeakyRelu(b, b, 0.5f, 64)", np.where(X > 9, X - 9, (X - 9) / 2)),
        ("Maxs(b, a, 9.0f, 64)", np.maximum(X, 9)),
        ("Duplicate(c, 9.0f, 64); Max(b, a, c, 64)", np.maximum(X, 9)),
        ("Duplicate(c, 9.0f, 64); Min(b, a, c, 64)", np.minimum(X, 9)),
        ("ReduceMin(b, a[8], c, 10)", [9]),
        ("Duplicate(b, 2.5f, 64)", [2.5] * 64),
        ("Duplicate(b, a[8], 64)", [9] * 64),
        ("ReduceSum(b, a, c, 10)", [55]),
        ("ReduceMax(b, a, c, 10)", [10]),
        ("Muls(b, a, 0.4f, 64); Cast(b, b, RoundMode::CAST_CEIL, 4)", [1, 1, 2, 2]),
    ],
)
def test_whole_tensor_calls(call, expected):
    store = f"DataCopyPad(yGm, b, DataCopyExtParams{{1, {4 * len(expected)}, 0, 0, 0}});"
    body = f"{TENSORS} DataCopy(a, xGm, 64); {flag('MTE2_V')} {call}; {flag('V_MTE3')} {store}"
    np.testing.assert_allclose(run(kernel(body), **buffers())["y"].array[: len(expected)], expected, 1e-6)


@pytest.mark.parametrize(
    ("call", "expected"),
    [("And(r, p, q, 16)", 0b1000), ("Or(r, p, q, 16)", 0b1110), ("Not(r, p, 16)", ~0b1100)],
)
def test_logic_on_whole_tensors(call, expected):
    body = "LocalMemAllocator<> ub;" + "".join(f"auto {name} = ub.Alloc<int16_t>(16);" for name in "pqr")
    body += f"Duplicate(p, int16_t(0b1100), 16); Duplicate(q, int16_t(0b1010), 16); {call};"
    assert run(kernel(body), **buffers())["r"].array.tolist() == [expected] * 16


def test_set_pad_value_serves_a_copy_that_gives_none():
    copy = (
        "DataCopyPad(a, xGm, DataCopyExtParams{1, 12, 0, 0, 0}, DataCopyPadExtParams<float>{false, 1, 4, 0});"
    )
    a = run(kernel(f"{TENSORS} SetPadValue(7.0f); {copy}"), **buffers())["a"].array
    assert a[:8].tolist() == [7, 1, 2, 3, 7, 7, 7, 7]


def test_a_barrier_on_all_pipes_orders_them():
    body = f"{TENSORS} DataCopy(a, xGm, 64); PipeBarrier<PIPE_ALL>(); Abs(b, a, 64);"
    assert run(kernel(body), **buffers())["b"].array.tolist() == X.tolist()


ONE_QUEUED = QUEUES + "in.EnQue(in.AllocTensor<float>());"
ONE_ID = "TPipe pipe; auto id = pipe.AllocEventID<HardEvent::V_S>();"


@pytest.mark.parametrize(
    ("before", "question", "expected"),
    [
        (TENSORS, "b.GetSize()", 64),
        (TENSORS + "b.SetSize(24);", "b.GetSize()", 24),
        ("TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 128);", "buffer.Get<half>().GetSize()", 64),
        (QUEUES, "in.GetTensorCountInQue()", 0),
        (ONE_QUEUED, "in.GetTensorCountInQue()", 1),
        (ONE_QUEUED, "in.HasIdleBuffer()", 1),
        (ONE_QUEUED + "in.AllocTensor<float>();", "in.HasIdleBuffer()", 0),
        (ONE_ID, "pipe.AllocEventID<HardEvent::V_S>() == id", 0),
        (ONE_ID + "pipe.ReleaseEventID<HardEvent::V_S>(id);", "pipe.AllocEventID<HardEvent::V_S>() == id", 1),
        ("", "GetSubBlockIdx()", 0),
        ("", "GetSubBlockNum()", 1),
    ],
)
def test_queries(before, question, expected):
    assert attempt(kernel(f"{before} int answer = {question};"), **buffers())["answer"].array == expected


def test_each_block_knows_its_number_and_how_many_there_are():
    debugger = run(kernel("y[16 * GetBlockIdx()] = GetBlockNum();"), blocks=3, **buffers())
    assert debugger["y"].array[::16].tolist() == [3, 3, 3, 0]


def test_a_padded_copy_and_the_extent_of_a_tensor():
    copy = (
        "DataCopyPad(a, xGm, DataCopyExtParams{2, 12, 4, 0, 0}, DataCopyPadExtParams<float>{true, 1, 4, -1});"
    )
    a = run(kernel(f"{TENSORS} {copy}"), **buffers())["a"].array
    assert a.shape == (64,)
    assert a[:16].tolist() == [-1, 1, 2, 3, -1, -1, -1, -1, -1, 5, 6, 7, -1, -1, -1, -1]


def test_queues_order_their_pipes():
    assert run(kernel(QUEUES + PIPELINE + "SyncAll();"), **buffers())["y"].array.tolist() == (2 * X).tolist()


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (TENSORS + "DataCopy(a, xGm, 64); Abs(b, a, 64);", "race"),
        (TENSORS + "Duplicate(a, 0.0f, 72);", "out-of-bounds"),
        (TENSORS + "DataCopy(a, xGm, 12);", "misaligned"),
        (TENSORS + "ub.Alloc<float>(1 << 20);", "capacity"),
        (QUEUES + PIPELINE.replace("in.EnQue(a); a = in.DeQue<float>();", ""), "race"),
        (QUEUES + PIPELINE.replace("in.FreeTensor(a);", ""), "deadlock"),
        (QUEUES + "in.DeQue<float>();", "deadlock"),
        (QUEUES + "out.FreeTensor(in.AllocTensor<float>());", "constraint"),
        ("auto id = GetTPipePtr()->FetchEventID(HardEvent::V_S); WaitFlag<HardEvent::V_S>(id);", "deadlock"),
        ("Trap();", "constraint"),
        ("assert(GetBlockIdx() == 1);", "constraint"),
    ],
)
def test_mistakes_are_found(body, kind):
    assert attempt(kernel(body), **buffers()).findings[0].kind == kind


def test_time_is_undefined():
    assert not run(kernel('int64_t t = GetSystemCycle(); printf("%ld %s", t, "x");'), **buffers())[
        "t"
    ].defined
