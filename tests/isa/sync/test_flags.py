import pytest
from kernels import complaint, function, syncs
from support import only_finding

from ptodbg.machine.targets import Pipe

SPELLINGS = [
    ("set_flag", "wait_flag", '["PIPE_MTE2", "PIPE_V", "EVENT_ID3"]'),
    ("set_flag", "wait_flag", "[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]"),
    ("set_flag_dyn", "wait_flag_dyn", "[#pto.pipe<PIPE_MTE2>, #pto.pipe<PIPE_V>, %c3]"),
    ("record_event", "wait_event", "[#pto.pipe_event_type<TLOAD>, #pto.sync_op_type<TVEC>, <EVENT_ID3>]"),
]


@pytest.mark.parametrize("setter", SPELLINGS)
@pytest.mark.parametrize("waiter", SPELLINGS)
def test_every_spelling_names_the_same_flag(setter, waiter):
    (step, signal), (_, wait) = syncs(function(f"pto.{setter[0]}{setter[2]}\npto.{waiter[1]}{waiter[2]}"))
    assert (signal.action, signal.pipe, str(signal.channel)) == ("signal", Pipe.MTE2, "flag MTE2→V EVENT_ID3")
    assert (wait.action, wait.pipe, wait.cause) == ("wait", Pipe.V, step.number)


def test_generic_form():
    fields = "src_op = #pto.sync_op_type<TMATMUL>, dst_op = #pto.sync_op_type<TSTORE_ACC>"
    ops = [
        f'"pto.{name}_event"() <{{{fields}, event_id = #pto.event<EVENT_ID0>}}> : () -> ()'
        for name in ("record", "wait")
    ]
    assert [event.pipe for _, event in syncs(function("\n".join(ops)))] == [Pipe.M, Pipe.FIX]


@pytest.mark.parametrize(
    "other", ["<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>", "<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>"]
)
def test_another_id_or_direction_is_another_flag(other):
    text = function(f"pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]\npto.wait_flag[{other}]")
    assert only_finding(text).kind == "deadlock"


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID8>]", "event_id is from 0 to 7"),
        ("set_flag_dyn[<PIPE_V>, <PIPE_S>, %c8]", "event_id is from 0 to 7"),
        ("set_flag[<PIPE_V>, <PIPE_MTE4>, <EVENT_ID0>]", "unsupported: ptodbg does not model PIPE_MTE4"),
    ],
)
def test_rules(op, expected):
    assert expected in complaint(function(f"pto.{op}"))
