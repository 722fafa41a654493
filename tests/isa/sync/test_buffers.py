import pytest
from kernels import complaint, function, syncs
from support import only_finding

from ptodbg.machine.targets import Pipe


def hold(pipe, mode=0):
    return f'pto.get_buf "PIPE_{pipe}", 3, {mode}\npto.rls_buf "PIPE_{pipe}", 3, {mode}\n'


@pytest.mark.parametrize(
    "operands",
    [
        ' "PIPE_V", 3, 0',
        ' "PIPE_V", %c3, %c0 : index, index',
        ' %c3, "PIPE_V", %c0 : index, index',
        "[#pto.pipe_event_type<TVEC>, 3]",
        "_dyn [TVEC, %c3, 0]",
    ],
)
def test_a_holder_follows_the_last_release(operands):
    events = syncs(function(f"{hold('MTE2')}pto.get_buf{operands}\npto.rls_buf{operands}"))
    (_, first), (release, _), (_, second), (_, last) = events
    assert (first.cause, second.cause) == (0, release.number)
    assert (second.pipe, last.pipe, last.action) == (Pipe.V, Pipe.V, "signal")


def test_mode_1_takes_its_turn_at_the_release():
    events = syncs(function(hold("MTE2", mode=1)))
    assert [(step.instruction.op.name, event.action) for step, event in events] == [
        ("pto.rls_buf", "wait"),
        ("pto.rls_buf", "signal"),
    ]


def test_a_missing_release_is_a_deadlock():
    finding = only_finding(function('pto.get_buf "PIPE_MTE2", 3, 0\n' + hold("V")))
    assert finding.kind == "deadlock"
    assert "buffer id 3 (0 rls_buf, 1 get_buf done so far)" in finding.message


def test_turns_follow_the_program_even_when_the_next_holder_is_held_up():
    flag = "_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]\n"
    events = syncs(function(f"pto.wait{flag}{hold('V')}{hold('MTE3')}pto.set{flag}"))
    assert [e.pipe for _, e in events if e.channel.kind == "buffer"] == [Pipe.V, Pipe.V, Pipe.MTE3, Pipe.MTE3]


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        ('"PIPE_V", 32, 0', "from 0 to 31"),
        ('"PIPE_ALL", 0, 0', "a single one"),
        ('"PIPE_V", 0, 2', "unsupported"),
    ],
)
def test_rules(operands, expected):
    assert expected in complaint(function(f"pto.get_buf {operands}"))


def test_a2a3_has_none():
    assert "came with a5" in only_finding(function('pto.rls_buf "PIPE_V", 0, 1'), "a2a3").message
