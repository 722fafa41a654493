"""Tensors and queues at every position, TPipe's life, and TBufPool."""

import pytest
from support import attempt, kinds, run

from tests.isa.ascendc.test_kernels import PIPELINE, QUEUES, X, buffers, kernel


def answers(body, *questions, target="a5"):
    stores = "".join(f"y[{i}] = int({each});" for i, each in enumerate(questions))
    return run(kernel(body + stores), target, **buffers())["y"].array[: len(questions)].tolist()


def test_each_position_has_its_memory_and_each_memory_its_own_addresses():
    memories = {"A1": "L1", "B1": "L1", "C1": "L1", "A2": "L0A", "B2": "L0B", "CO1": "L0C", "C2": "BIAS"}
    memories |= {"C2PIPE2GM": "FIXBUF", "VECIN": "UB"}
    body = "TPipe pipe;" + "".join(
        f"TQue<TPosition::{p}, 1> q{p}; pipe.InitBuffer(q{p}, 1, 500); auto t{p} = q{p}.AllocTensor<half>();"
        for p in memories
    )
    are_placed = [f"_MemoryOf(t{p}._) == Hardware::{memory}" for p, memory in memories.items()]
    addresses = [f"t{p}.GetPhyAddr()" for p in memories]
    assert answers(body, *are_placed, *addresses) == [1] * 9 + [0, 512, 1024, 0, 0, 0, 0, 0, 0]


def test_a_queue_signals_between_the_pipes_of_its_position():
    events = {"A1": "MTE2_MTE1", "A2": "MTE1_M", "B2": "MTE1_M", "CO1": "M_FIX", "C2PIPE2GM": "MTE1_FIX"}
    body = "TPipe pipe;" + "".join(
        f"TQue<TPosition::{p}, 1> q{p}; pipe.InitBuffer(q{p}, 1, 512); q{p}.EnQue(q{p}.AllocTensor<half>());"
        for p in events
    )
    body += "".join(f"int id{p} = pipe.FetchEventID(HardEvent::{event});" for p, event in events.items())
    body += "".join(f"q{p}.FreeTensor(q{p}.DeQue<half>());" for p in events)
    assert answers(body, *(f"id{p}" for p in events)) == [1, 2, 2, 1, 1]


def test_tscm_comes_from_the_top_of_l1_and_an_allocator_from_the_bottom():
    body = "TPipe pipe; TSCM<TPosition::GM, 1> q; pipe.InitBuffer(q, 1, 1024);"
    body += "LocalMemAllocator<Hardware::L0B> b;"
    questions = "q.AllocTensor<half>().GetPhyAddr()", "_MemoryOf(b.Alloc<half>(16)._) == Hardware::L0B"
    assert answers(body, *questions) == [511 * 1024, 1]


@pytest.mark.parametrize(
    "body",
    [
        "TPipe pipe; TBuf<TPosition::A2> b; pipe.InitBuffer(b, 65 * 1024);",
        "TPipe pipe; TBufPool<TPosition::VECCALC> p; TBuf<> b; pipe.InitBufPool(p, 64); p.InitBuffer(b, 96);",
    ],
)
def test_a_memory_or_a_pool_that_is_too_small(body):
    assert kinds(attempt(kernel(body), **buffers())) == ["capacity"]


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_memory_is_given_out_again_after_reset_and_destroy(target):
    again = "pipe.InitBuffer(in, 2, 64); pipe.InitBuffer(out, 1, 64);" + PIPELINE
    body = f"""{{ {QUEUES} {PIPELINE} PipeBarrier<PIPE_ALL>(); pipe.Reset(); {again} }}
    {QUEUES} {PIPELINE} in.FreeAllEvent(); {PIPELINE} GetTPipePtr()->Destroy();
    TPipe next; TBuf<> first; next.InitBuffer(first, 32); int address = first.Get<float>().GetPhyAddr();"""
    debugger = run(kernel(body), target, **buffers())
    assert (debugger["y"].array.tolist(), debugger["address"].array) == ((2 * X).tolist(), 0)


def test_pools_nest_and_share():
    body = """TPipe pipe; TBuf<> a, b, c, d; TBufPool<TPosition::VECCALC> outer, one, other;
    pipe.InitBuffer(a, 32); pipe.InitBufPool(outer, 1024); outer.InitBuffer(b, 64);
    outer.InitBufPool(one, 256); outer.InitBufPool(other, 256, one);
    one.InitBuffer(c, 256); one.Reset(); other.InitBuffer(d, 128);"""
    assert answers(body, *(f"{name}.Get<half>().GetPhyAddr()" for name in "abcd")) == [0, 32, 96, 96]


def test_a_queue_of_depth_0_and_one_whose_pipes_each_call_chooses():
    body = """TPipe pipe; TQue<TPosition::VECIN, 0> in; TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> both;
    pipe.InitBuffer(in, 2, 64); pipe.InitBuffer(both, 1, 64); LocalTensor<float> a;
    for (int i = 0; i < 64; i += 16) {
        in.AllocTensor(a); DataCopy(a, xGm[i], 16); in.EnQue(a); in.DeQue(a);
        auto b = both.AllocTensor<float>(); DataCopy(b, xGm[i], 16);
        both.EnQue<TPosition::GM, TPosition::VECIN>(b);
        b = both.DeQue<TPosition::GM, TPosition::VECIN, float>();
        Add(b, a, b, 16); in.FreeTensor(a);
        both.EnQue<TPosition::VECOUT, TPosition::GM>(b);
        b = both.DeQue<TPosition::VECOUT, TPosition::GM, float>();
        DataCopy(yGm[i], b, 16); both.FreeTensor(b);
    }"""
    assert run(kernel(body), **buffers())["y"].array.tolist() == (2 * X).tolist()
