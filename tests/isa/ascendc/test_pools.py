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


def test_buffers_at_addresses_of_the_programs_choosing():
    text = """struct Own {
        template <typename Q> void InitBuffer(Q& q, uint8_t num, uint32_t len) {
            for (int i = 0; i < num; ++i)
                q.InitBufHandle(this, i, GetBufHandle(i), GetCurAddr() + 2 * i * len, len);
            SetCurAddr(GetCurAddr() + 2 * num * len);
        }
        EXTERN_IMPL_BUFPOOL(Own, AscendC::TPosition::VECCALC, 4);
    };"""
    body = """TPipe pipe; TQue<TPosition::VECIN, 1> q, r; TBuf<> b; Own own;
    pipe.InitBuffer(q, Std::make_tuple(4096, 64), Std::make_tuple(1024, 128));
    pipe.InitBuffer(b, 32); pipe.InitBufPool(own, 512); own.InitBuffer(r, 2, 64);
    for (int i = 0; i < 2; ++i) {
        y[i] = q.AllocTensor<float>().GetPhyAddr(); y[2 + i] = r.AllocTensor<float>().GetPhyAddr();
    }
    y[4] = own.GetCurAddr();"""
    assert run(text + kernel(body), **buffers())["y"].array[:5].tolist() == [4096, 1024, 32, 160, 288]


def test_what_a_tensor_carries_and_a_core_knows():
    body = f"""{QUEUES} auto a = out.AllocTensor<float>(); int before = a.GetUserTag(); a.SetUserTag(5);
    out.EnQue(a); auto b = out.DeQue<float>(); uint32_t sizes[] = {{2, 8}};
    b.SetShapeInfo(ShapeInfo(2, sizes, DataFormat::NZ)); SetSaturationFlag<SaturationMode::FLOAT>(true);
    TBuffAddr at; at.logicPos = uint8_t(TPosition::B1); at.bufferAddr = 64; at.dataLen = 128;
    LocalTensor<half> placed; placed.SetAddr(at); PrintTimeStamp(1);"""
    expected = {
        "before": -1,
        "b.GetUserTag()": 5,
        "b[8].GetPosition() == int(TPosition::VECOUT)": 1,
        "placed.GetPosition() == int(TPosition::B1)": 1,
        "placed.GetSize()": 64,
        "GetShapeSize(b.GetShapeInfo())": 16,
        "b.GetShapeInfo().dataFormat == DataFormat::NZ": 1,
        "yGm.ReinterpretCast<half>().GetSize()": 128,
        "GetCtrlSpr<48, 48>()": 0,
        "GetSaturationFlag<SaturationMode::FLOAT>()": 1,
        "GetTaskRation()": 1,
        "GetUBSizeInBytes()": 248 * 1024,
        "GetRuntimeUBSize()": 248 * 1024,
        "AscendCUtils::GetC0Count(2)": 16,
    }
    assert answers(body, *expected) == list(expected.values())


def test_a_tensor_placed_beside_another_and_what_no_model_can_know():
    body = f"""{QUEUES} auto a = out.AllocTensor<float>(); LocalTensor<half> b; b.SetAddrWithOffset(a, 8);
    uint32_t version; GetArchVersion(version); int64_t counter = GetProgramCounter();
    int distance = b.GetPhyAddr() - a.GetPhyAddr(); out.FreeTensor(a); pipe.DestroyWithoutPipeAll();
    int id = pipe.FetchEventID(HardEvent::MTE3_V);"""
    debugger = run(kernel(body), "a2a3", **buffers())
    assert (debugger["distance"].array, debugger["id"].array) == (32, 0)
    assert not (debugger["version"].defined or debugger["counter"].defined)


def test_a_dump_has_a_line_for_each_row_of_its_shape():
    body = "uint32_t sizes[] = {2, 3}; DumpTensor(xGm, 7, 6, ShapeInfo(2, sizes));"
    body += "DumpAccChkPoint(xGm, 8, 4, 2);"
    lines = [line for line in run(kernel(body), **buffers()).output.splitlines() if "desc" not in line]
    assert [[float(word) for word in line.split()] for line in lines] == [[1, 2, 3], [4, 5, 6], [5, 6]]


def configured(position, fields, init):
    queue = f"static constexpr TQueConfig config = {{{fields}}}; TQue<TPosition::{position}, 1, &config> q;"
    return f"TPipe pipe; {queue} {init}"


@pytest.mark.parametrize(
    ("position", "fields", "init", "expected"),
    [
        ("VECIN", ".bufferLen = 64, .bufferNumber = 2", "pipe.InitBuffer(q, 2, 60);", []),
        ("VECIN", ".bufferNumber = 1", "pipe.InitBuffer(q, 2, 64);", ["constraint"]),
        ("VECIN", ".bufferLen = 32", "pipe.InitBuffer(q, 2, 64);", ["constraint"]),
        ("A2", ".bufferLen = 32768, .bufferNumber = 2", "q.AllocTensor<half>();", ["unsupported"]),
    ],
)
def test_a_queue_is_held_to_its_config(position, fields, init, expected):
    assert kinds(attempt(kernel(configured(position, fields, init)), **buffers())) == expected


@pytest.mark.parametrize(("target", "expected"), [("a2a3", 1), ("a5", 0)])
def test_static_ids_spare_the_event_ids_of_a5(target, expected):
    body = configured("A1", ".enableStaticEvtId = true", "pipe.InitBuffer(q, 1, 512);")
    body += "q.EnQue(q.AllocTensor<half>()); int id = pipe.FetchEventID(HardEvent::MTE2_MTE1);"
    assert answers(body + "q.FreeTensor(q.DeQue<half>());", "id", target=target) == [expected]


def test_the_saturation_flags_of_a2a3():
    body = """LocalTensor<half> h(TPosition::VECCALC, 0, 16), sum(TPosition::VECCALC, 32, 16);
    LocalTensor<int8_t> narrow(TPosition::VECCALC, 64, 32); int got[4];
    for (int on = 0; on < 2; on++) {
        SetSaturationFlag<SaturationMode::FLOAT>(on); SetSaturationFlag<SaturationMode::CAST>(on);
        Duplicate(h, half(257), 16); Muls(sum, h, half(257), 16); Cast(narrow, h, RoundMode::CAST_RINT, 16);
        PipeBarrier<PIPE_ALL>();
        got[on] = float(sum.GetValue(0)) == 65504; got[2 + on] = narrow.GetValue(0);
    }"""
    assert answers(body, *(f"got[{i}]" for i in range(4)), target="a2a3") == [0, 1, 1, 127]
