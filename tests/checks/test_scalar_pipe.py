"""The scalar pipe against the others, and what Ascend C's compiler orders by itself."""

import pytest
from support import attempt, kinds, line_of, run

import ptodbg

TILES = """
!t = !pto.tile_buf<vec, 1x64xf32>
!w = !pto.partition_tensor_view<1x64xf32>
func.func @k(%p: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  %v = pto.make_tensor_view %p, shape = [%c1, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
  %w = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c1, %c64] : !pto.tensor_view<?x?xf32> -> !w
  %x = pto.alloc_tile : !t
  %y = pto.alloc_tile : !t
  pto.texpands ins(1.0) outs(%x)
  pto.barrier <PIPE_ALL>
  pto.tsetval ins(%c0, %one) outs(%x)
  BODY
  return
}"""
USES = {
    "V": "pto.tadd ins(%x, %x) outs(%y)",
    "MTE3": "pto.tstore ins(%x) outs(%w)",
    "MTE2": "pto.tload ins(%w) outs(%x)",
}


def flags(source, destination):
    route = f'["PIPE_{source}", "PIPE_{destination}", "EVENT_ID0"]'
    return f"pto.set_flag{route}\npto.wait_flag{route}\n"


def finished(text, **options):
    (debugger := ptodbg.loads(text, **options)).goto(10_000)
    return debugger


@pytest.mark.parametrize("pipe", USES)
def test_a_scalar_store_must_be_waited_for(pipe):
    (race,) = attempt(TILES.replace("BODY", flags("M", pipe) + USES[pipe])).findings
    assert race.kind == "race" and f"set_flag[<PIPE_S>, <PIPE_{pipe}>" in race.fix
    run(TILES.replace("BODY", flags("S", pipe) + USES[pipe]))
    run(TILES.replace("BODY", flags("M", pipe) + "pto.barrier <PIPE_ALL>\n" + USES[pipe]))


@pytest.mark.parametrize(("before", "severity"), [("", "error"), (flags("V", "MTE3"), "warning")])
def test_another_pipe_s_flag_in_between_makes_it_a_warning(before, severity):
    (race,) = attempt(TILES.replace("BODY", before + USES["MTE3"] + "\n" + flags("V", "MTE2"))).findings
    assert (race.kind, race.severity) == ("race", severity)


def test_a_wait_for_the_scalar_pipe_is_passed_on():
    run(TILES.replace("BODY", flags("S", "V") + flags("V", "MTE3") + USES["MTE3"]))


def test_the_scalar_pipe_sees_its_own_stores():
    run(TILES.replace("BODY", flags("M", "V") + "%s = pto.tgetval ins(%x, %c0) outs : f32"))


ASCEND_C = """
using namespace AscendC;
__global__ __aicore__ void k(__gm__ float* memory) {
    GlobalTensor<float> global; global.SetGlobalBuffer(memory, 64);
    LocalTensor<float> a(TPosition::VECCALC, 0, 64), b(TPosition::VECCALC, 256, 64);
    BODY
}"""


@pytest.mark.parametrize(
    "body",
    [
        "Duplicate(a, 1.0f, 64); Adds(b, a, 1.0f, 64);",
        "Duplicate(a, 1.0f, 64); b.SetValue(0, a.GetValue(0));",
        "a.SetValue(0, 1.0f); Duplicate(a, 1.0f, 64);",
        "DataCopy(a, global, 64); b.SetValue(0, a.GetValue(0));",
        "for (int i = 0; i < 8; ++i) a.SetValue(i, 1.0f); DataCopy(global, a, 8);",
        # The flag that the compiler adds for GetValue holds back all that follows.
        "DataCopy(a, global, 64); Muls(b, a, a.GetValue(0), 64);",
    ],
)
def test_the_compiler_s_orderings_are_assumed_unless_sync_is_manual(body):
    text = ASCEND_C.replace("BODY", body)
    trusting = finished(text, target="a2a3")
    assert trusting.findings == []
    assert any("--sync manual" in each.fix for each in trusting._stepper.execution.assumptions)
    assert set(kinds(finished(text, target="a2a3", sync="manual"))) == {"race"}


def test_the_compiler_does_not_order_copies_with_the_vector_pipe():
    assert kinds(finished(ASCEND_C.replace("BODY", "DataCopy(a, global, 64); Abs(b, a, 64);"))) == ["race"]


@pytest.mark.parametrize(
    ("second", "is_said"), [("pto.tabs ins(%x : !t) outs(%x : !t)", False), (None, True)]
)
def test_a_snippet_on_several_pipes_says_that_they_are_not_checked(second, is_said):
    second = second or "%s = pto.tgetval ins(%x, %i : !t, index) outs : f32"
    text = f"!t = !pto.tile_buf<vec, 1x64xf32>\npto.tabs ins(%a : !t) outs(%x : !t)\n{second}"
    assumptions = finished(text)._stepper.execution.assumptions
    assert any("--sync manual" in each.fix for each in assumptions) == is_said


QUEUES = """
using namespace AscendC;
__global__ __aicore__ void k(__gm__ float* memory) {
    GlobalTensor<float> global; global.SetGlobalBuffer(memory, 64);
    TPipe pipe; TQue<TPosition::VECIN, 1> queue; TBuf<TPosition::VECCALC> kept;
    pipe.InitBuffer(queue, 1, 256); pipe.InitBuffer(kept, 256);
    LocalTensor<float> sum = kept.Get<float>();
    for (int round = 0; round < 2; ++round) {
        LocalTensor<float> piece = queue.AllocTensor<float>();
        STEPS
    }
}"""
COPY, ENQUE, DEQUE = "DataCopy(piece, global, 64);", "queue.EnQue(piece);", "queue.DeQue<float>();"
USE, FREE = "Add(sum, sum, piece, 64);", "queue.FreeTensor(piece);"


@pytest.mark.parametrize(
    ("steps", "culprit"),
    [([COPY, ENQUE, DEQUE, FREE, USE], "FreeTensor"), ([ENQUE, COPY, DEQUE, USE, FREE], "EnQue")],
)
def test_a_buffer_that_is_given_up_too_early_is_named_as_the_cause(steps, culprit):
    text = QUEUES.replace("STEPS", "\n".join(steps))
    race = attempt(text).findings[0]
    assert (
        f"{culprit} at line {line_of(text, culprit)}" in race.message and " piece on pipe V" in race.message
    )
    assert race.fix.startswith(f"Move the {culprit}")


def test_a_queue_that_is_skipped_is_not_blamed_on_its_last_round():
    (race, *_) = attempt(QUEUES.replace("STEPS", "\n".join([COPY, USE, FREE]))).findings
    assert "HardEvent::MTE2_V" in race.fix
