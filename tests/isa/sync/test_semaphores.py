import pytest
from kernels import complaint, function, handovers, on_vector, sections, syncs
from support import only_finding

from ptodbg.machine.targets import Pipe

TO_BOTH = [("cube", "vector 0"), ("cube", "vector 1")]
FROM_BOTH = [("vector 0", "cube"), ("vector 1", "cube")]
BROADCASTS = [
    ("a2a3", "pto.sync.set <PIPE_MTE2>, 3", "pto.sync.wait <PIPE_MTE2>, 3"),
    ("a5", "pto.sync.set <PIPE_MTE2>, %c3", "pto.sync.wait <PIPE_MTE2>, %c3"),
    ("a5", "pto.sync.set <PIPE_MTE2>, 3 {ffts_mode = 2 : i32}", "pto.sync.wait <PIPE_MTE2>, 3"),
    ("a2a3", "pto.set_intra_block <PIPE_MTE2>, 3", "pto.wait_intra_block <PIPE_MTE2>, 3"),
    ("a2a3", "pto.set_cross_core %c0, %c3 : index, index", "pto.wait_flag_dev %c3 : index"),
    ("a2a3", "pto.set_cross_core %c0, %c3 : index, index", "pto.wait_flag_dev %c0, %c3 : index, index"),
]
ONE_TO_ONE = [
    ("set_intra_block", "wait_intra_block"),
    ("set_intra_core", "wait_intra_core"),
    ("sync.set", "sync.wait"),
]


@pytest.mark.parametrize(("target", "signal", "wait"), BROADCASTS)
def test_mode_2_reaches_both_vector_cores_and_waits_for_both(target, signal, wait):
    assert handovers(sections(signal, wait), target) == TO_BOTH
    assert handovers(sections(wait, signal), target) == FROM_BOTH
    assert "semaphore 3 from vector 1" in only_finding(sections(wait, on_vector(0, signal)), target).message


@pytest.mark.parametrize(("signal", "wait"), ONE_TO_ONE)
def test_on_a5_adding_16_addresses_the_second_vector_core(signal, wait):
    def ops(name, *ids):
        return "".join(f"pto.{name} <PIPE_MTE2>, {id}\n" for id in ids)

    assert handovers(sections(ops(signal, 1, 17), ops(wait, 1))) == TO_BOTH
    assert handovers(sections(ops(wait, 1, 17), ops(signal, 1))) == FROM_BOTH
    assert "of vector 0 waits" in only_finding(sections(ops(signal, 17), ops(wait, 1))).message


@pytest.mark.parametrize(
    "ops",
    [
        "pto.sync.set <PIPE_MTE3>, 0 {ffts_mode = 0 : i32}\npto.sync.wait <PIPE_MTE2>, 0",
        "pto.set_cross_block <PIPE_MTE3>, 0\npto.wait_cross_block <PIPE_MTE2>, 0",
    ],
)
def test_mode_0_joins_every_core_of_a_kind(ops):
    names = [f"block {block} vector {sub}" for block in (0, 1) for sub in (0, 1)]
    assert handovers(sections("", ops), blocks=2) == [(a, b) for a in names for b in names]


def test_mode_1_joins_the_vector_cores_of_a_block():
    ops = "pto.sync.set <PIPE_MTE3>, 0 {ffts_mode = 1 : i32}\npto.sync.wait <PIPE_MTE2>, 0"
    pairs = handovers(sections("", ops), blocks=2)
    assert len(pairs) == 8
    assert all(sender.split()[1] == receiver.split()[1] for sender, receiver in pairs)


@pytest.mark.parametrize(("target", "pipe"), [("a5", Pipe.MTE3), ("a2a3", Pipe.S)])
def test_a_wait_holds_one_pipe_on_a5_and_the_core_on_a2a3(target, pipe):
    events = syncs(sections("pto.sync.set <PIPE_FIX>, 0", "pto.sync.wait <PIPE_MTE3>, 0"), target)
    assert {event.pipe for _, event in events if event.action == "wait"} == {pipe}


def test_a_partner_that_was_not_launched_is_named():
    assert "not launched" in only_finding(function("pto.sync.wait <PIPE_V>, 0", kind="vector")).message


def test_set_ffts_changes_nothing():
    assert syncs(function("pto.set_ffts %ffts : !pto.ptr<i64>", "%ffts: !pto.ptr<i64>")) == []


@pytest.mark.parametrize(
    ("target", "op", "expected"),
    [
        ("a5", "sync.set <PIPE_S>, 0", "pipe is FIX, MTE1, MTE2, MTE3 or V"),
        ("a5", "sync.set <PIPE_V>, 0 {ffts_mode = 3 : i32}", "ffts_mode is from 0 to 2"),
        ("a5", "sync.wait <PIPE_V>, 16 {ffts_mode = 2 : i32}", "below 16"),
        ("a5", "set_intra_block <PIPE_V>, 32", "from 0 to 31"),
        ("a2a3", "set_intra_block <PIPE_V>, 16", "from 0 to 15"),
        ("a5", "set_cross_block <PIPE_V>, 0 {ffts_mode = 1 : i32}", "ffts_mode is 0"),
        ("a5", "set_ffts %p : !pto.ptr<f32>", "points to i64 or i8"),
        ("a5", "set_intra_block %c1, %c0 : index, index", "unsupported: ptodbg needs the pipe by name"),
    ],
)
def test_rules(target, op, expected):
    assert expected in complaint(function(f"pto.{op}", "%p: !pto.ptr<f32>"), target)


def test_a2a3_sends_no_signal_from_the_scalar_pipe():
    text = sections("pto.sync.set <PIPE_S>, 1\n", "pto.sync.wait <PIPE_V>, 1\n")
    assert "is not S or ALL" in only_finding(text, "a2a3").message
