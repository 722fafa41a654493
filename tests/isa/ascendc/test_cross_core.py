"""Semaphores and flags between cores, and mutexes between pipes."""

import numpy as np
import pytest
from support import attempt, kinds, run

from tests.isa.ascendc.test_kernels import TENSORS, X, buffers, flag, kernel

BLOCKS = 3


def on_blocks(body):
    """Each core has its own row of x in `a`."""
    return f"""using namespace AscendC;
    __global__ __aicore__ void kernel(__gm__ float* x, __gm__ float* y, __gm__ int32_t* w) {{
    GlobalTensor<float> xGm, yGm; xGm.SetGlobalBuffer(x); yGm.SetGlobalBuffer(y);
    GlobalTensor<int32_t> gm; gm.SetGlobalBuffer(w);
    {TENSORS} auto scratch = ub.Alloc<int32_t>(64); int me = GetBlockIdx(), next = (me + 1) % {BLOCKS};
    DataCopy(a, xGm[8 * me], 8); PipeBarrier<PIPE_ALL>();
    {body}
    }}"""


def exchange(meeting, target="a5", workspace=0):
    body = f"""DataCopy(yGm[8 * me], a, 8); {meeting};
    DataCopy(b, yGm[8 * next], 8); {flag("MTE2_MTE3")} DataCopy(yGm[32 + 8 * me], b, 8);"""
    return attempt(on_blocks(body), target, BLOCKS, w=np.full(64, workspace, np.int32), **buffers())


@pytest.mark.parametrize(
    ("meeting", "target"),
    [
        ("CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3)", "a2a3"),
        ("CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag<0, PIPE_MTE2>(3)", "a5"),
        ("static constexpr SyncAllConfig pipes = {PIPE_MTE3, PIPE_MTE2}; SyncAll<true, pipes>()", "a5"),
        ("WaitPreTaskEnd(); SyncAll(gm, scratch); SyncAll(gm, scratch, 3); SetNextTaskStart()", "a2a3"),
        ("IBSet(gm, scratch, me, 1); IBWait(gm, scratch, next, 1)", "a2a3"),
    ],
)
def test_cores_meet_before_they_read_each_others_rows(meeting, target):
    debugger = exchange(meeting, target)
    assert kinds(debugger) == []
    assert debugger["y"].array[32:56].tolist() == np.roll(X[:24], -8).tolist()


@pytest.mark.parametrize(
    ("meeting", "workspace", "kind"),
    [
        ("CrossCoreSetFlag<0, PIPE_V>(3); CrossCoreWaitFlag(3)", 0, "race"),
        ("static constexpr SyncAllConfig pipes = {PIPE_V, PIPE_ALL}; SyncAll<true, pipes>()", 0, "race"),
        ("SyncAll(gm, scratch)", 7, "unbalanced-sync"),
        ("IBWait(gm, scratch, next, 0); IBSet(gm, scratch, me, 0)", 0, "deadlock"),
    ],
)
def test_a_meeting_that_does_not_order_them(meeting, workspace, kind):
    assert kinds(exchange(meeting, workspace=workspace))[0] == kind


def test_cores_take_turns():
    body = """InitDetermineComputeWorkspace(gm, scratch);
    for (int round = 0; round < 2; ++round) {
        WaitPreBlock(gm, scratch); DataCopy(b, yGm, 8); PipeBarrier<PIPE_ALL>();
        Muls(b, b, 2.0f, 8); Add(b, b, a, 8); PipeBarrier<PIPE_ALL>();
        DataCopy(yGm, b, 8); NotifyNextBlock(gm, scratch);
    }"""
    y = run(on_blocks(body), "a2a3", BLOCKS, w=np.ones(64, np.int32), **buffers())["y"].array
    rows = np.tile(X[:24].reshape(3, 8), (2, 1))
    assert y[:8].tolist() == (2.0 ** np.arange(5, -1, -1) @ rows).tolist()


def test_a_mutex_orders_pipes_only_on_a5():
    def locked(pipe, call):
        return f"Mutex::Lock<PIPE_{pipe}>(id); {call}; Mutex::Unlock<PIPE_{pipe}>(id);"

    body = f"""{TENSORS} TPipe pipe; TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 2, 32);
    MutexID id = AllocMutexID(); {locked("MTE2", "DataCopy(a, xGm, 64)")} {locked("V", "Abs(b, a, 64)")}
    TQueSync<PIPE_V, PIPE_MTE3> sync; sync.SetFlag(0); sync.WaitFlag(0); DataCopy(yGm, b, 64);
    ReleaseMutexID(id); int again = AllocMutexID();"""
    debugger = run(kernel(body), **buffers())
    assert (debugger["y"].array.tolist(), debugger["again"].array) == (X.tolist(), 2)
    assert kinds(attempt(kernel(body), "a2a3", **buffers())) == ["race"]


def test_async_runs_a_function_on_one_kind_of_core():
    text = """__aicore__ void mark(__gm__ float* y) { y[0] = 1; }
    __global__ __vector__ void kernel(__gm__ float* y) {
        AscendC::Async<AscendC::EngineType::AIV, mark>(y);
        AscendC::Async<AscendC::EngineType::AIC, mark>(y + 1);
    }"""
    assert run(text, y=np.zeros(2, np.float32))["y"].array.tolist() == [1, 0]
