from itertools import groupby
from pipes import acc, piped

import numpy as np
import pytest
from kernels import function, launch, on_vector, pair, repeat, sections, steps
from support import dps, only_finding, run, tile

from ptodbg.program.findings import UsageError

ROW = tile("1x8xf32")
FLAG = "_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]\n"
SET, WAIT = f"pto.set{FLAG}", f"pto.wait{FLAG}"
ACC = acc("16x32xf32")
PUSH = f"pto.tpush_to_aiv(%acc : {ACC}) {{split = 1}}"
POP = f"%got = pto.tpop_from_aic {{split = 1}} -> {tile('8x32xf32')}\npto.tfree_from_aic {{split = 1}}"
PING = "pto.sync.set <PIPE_FIX>, 0\npto.sync.wait <PIPE_MTE1>, 1"
PONG = "pto.sync.wait <PIPE_MTE3>, 0\npto.sync.set <PIPE_MTE3>, 1"
# Adds 0, 1 and 2 on a pipe that is released only after the loop.
PAST_A_WAIT = function(
    WAIT
    + repeat(
        3,
        "%n = arith.index_cast %i : index to i32\n%x = arith.sitofp %n : i32 to f32\n"
        + dps("tadds", {"sum": ROW, "x": "f32"}, {"sum": ROW}),
    )
    + SET,
    f"%sum: {ROW}",
)


def turns(text, **options):
    return [name for name, _ in groupby(step.core.name for step in steps(launch(text, **options)))]


def cores(text, target="a5"):
    return [core.kind for core in launch(text, target).device.launch.cores]


def test_cores_run_to_their_end_in_a_fixed_order():
    names = [f"block {block} {core}" for block in (0, 1) for core in ("cube", "vector 0", "vector 1")]
    assert turns(sections("", ""), blocks=2) == names
    assert turns(function(""), blocks=3) == ["block 0", "block 1", "block 2"]


@pytest.mark.parametrize("kernel", [sections, pair])
def test_a_core_runs_until_it_must_wait(kernel):
    assert turns(kernel(PING, PONG)) == ["cube", "vector 0", "vector 1", "cube"]


def test_each_core_runs_only_its_own_section():
    text = sections("pto.barrier <PIPE_M>", "pto.barrier <PIPE_V>")
    ran = [(s.core.name, str(s.instruction.pipe)) for s in steps(launch(text)) if s.events]
    assert ran == [("cube", "M"), ("vector 0", "V"), ("vector 1", "V")]


def test_functions_that_signal_each_other_are_one_kernel_by_any_names():
    def named(cube, vector):
        return function(vector, name="second", kind="vector") + function(cube, name="first", kind="cube")

    assert cores(named(PING, PONG)) == ["cube", "vector", "vector"]
    with pytest.raises(UsageError, match="several kernels"):
        launch(named("", ""))


@pytest.mark.parametrize(
    ("target", "split", "asks", "vectors"),
    [("a5", 0, False, 1), ("a5", 0, True, 2), ("a5", 1, False, 2), ("a2a3", 0, False, 2)],
)
def test_a5_gives_unsplit_pipes_one_vector_core(target, split, asks, vectors):
    text = piped(PUSH, on_vector(0, POP) if asks else POP, f"%acc: {ACC}", target=target)
    assert cores(text.replace("split = 1", f"split = {split}"), target) == ["cube"] + ["vector"] * vectors


def test_ops_behind_a_wait_run_on_release_with_the_operands_of_their_issue():
    names = [step.instruction.op.name for step in steps(launch(PAST_A_WAIT))]
    order = [name for name in names if name.startswith("pto.")]
    assert order == ["pto.set_flag", "pto.wait_flag", *["pto.tadds"] * 3]
    np.testing.assert_array_equal(run(PAST_A_WAIT, sum="zeros")["sum"].array, np.full((1, 8), 3))


@pytest.mark.parametrize(
    "text",
    [
        WAIT + "pto.barrier <PIPE_ALL>\n" + SET,
        (WAIT + SET).replace("PIPE_V", "PIPE_S"),
        WAIT
        + "pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]\n"
        + "pto.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]\n"
        + SET,
    ],
    ids=["a barrier on every pipe", "the scalar pipe", "a cycle"],
)
def test_what_cannot_be_issued_past(text):
    assert only_finding(function(text)).kind == "deadlock"


def test_without_flags_no_access_passes_a_wait():
    """The compiler would put the store behind the addition, and so behind the wait."""
    view = "!pto.partition_tensor_view<1x8xf32>"
    vector = (
        "pto.sync.wait <PIPE_V>, 0\n"
        + dps("tadd", {"row": ROW, "other": ROW}, {"row": ROW})
        + dps("tstore", {"row": ROW}, {"out": view})
        + "pto.sync.set <PIPE_MTE3>, 1"
    )
    cube = "pto.sync.wait <PIPE_FIX>, 1\npto.sync.set <PIPE_FIX>, 0"
    assert only_finding(pair(cube, vector, f"%row: {ROW}, %other: {ROW}, %out: {view}")).kind == "deadlock"


def test_a_deadlock_gives_the_line_and_the_counts():
    text = function(SET + repeat(2, WAIT))
    finding, line = only_finding(text), text.splitlines().index(WAIT.strip()) + 1
    assert (finding.kind, finding.line, finding.op) == ("deadlock", line, "pto.wait_flag")
    assert finding.message == (
        f"nothing can go on: pipe V waits at line {line} for flag MTE2→V EVENT_ID0 "
        "(1 set, 1 wait done so far)"
    )


def test_a_deadlock_names_every_core_that_waits():
    message = only_finding(pair("pto.sync.wait <PIPE_FIX>, 1", PONG)).message
    assert all(f"of {core} waits" in message for core in ("cube", "vector 0", "vector 1"))
    assert "6 more wait" in only_finding(pair("pto.sync.wait <PIPE_FIX>, 1", PONG), blocks=4).message


def state(execution):
    device = execution.device
    threads = [
        t for core in device.launch.cores for t in (core.issue, *(p for q in core.queues.values() for p in q))
    ]
    buffers = [
        *(b for core in execution.cores for b in core.local.buffers()),
        *(a.buffer for a in execution.arguments if a.origin == "supplied"),
    ]
    written = [b for b in buffers if b.shadow is None or not b.shadow.all()]
    return (
        device.thread and device.thread.core.name,
        [(channel, device.launch.tally(channel)) for channel in device.launch.channels],
        [
            (thread.core.name, thread.frame and (thread.frame.pc, thread.frame.born.copy()))
            for thread in threads
        ],
        [(buffer.name, buffer.data.tobytes()) for buffer in written],
    )


@pytest.mark.parametrize(
    ("text", "args"),
    [
        (PAST_A_WAIT, {"sum": "zeros"}),
        (piped(repeat(5, PUSH), repeat(5, POP), f"%acc: {ACC}", options=", slot_num = 2"), {"acc": "arange"}),
        (pair(repeat(3, PING), repeat(3, PONG)), {}),
    ],
    ids=["queued pieces", "a pipe", "semaphores"],
)
def test_seeking_back_and_forth_gives_the_same_states(text, args):
    execution = launch(text, **args)
    states = [state(execution)]
    execution.advance(lambda: states.append(state(execution)))
    assert execution.completed
    for position in np.random.default_rng(0).permutation(len(states)):
        execution.seek(int(position))
        assert state(execution) == states[position]
