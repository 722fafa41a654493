import os
import signal
import threading

import numpy as np
import pytest
from support import example, line_of

import ptodbg

PROGRAM = """func.func private @twice(%x: index) -> index {
  %y = arith.addi %x, %x : index
  return %y : index
}
func.func @main(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %c0) -> index {
    %d = func.call @twice(%i) : (index) -> index
    %new = arith.addi %acc, %d : index
    scf.yield %new : index
  }
  %bad = arith.divsi %sum, %c0 : index
  return %sum : index
}"""


@pytest.fixture
def debugger():
    return ptodbg.loads(PROGRAM, args={"n": 5})


def test_step_enters_a_call_and_next_does_not(debugger):
    debugger.step(4)
    assert debugger.line == 2
    debugger.finish()
    assert debugger.line == 10
    debugger.goto(3)
    debugger.next()
    assert (debugger.line, debugger.position) == (10, 6)


@pytest.mark.parametrize("start", [2, 7])
def test_until_leaves_the_loop(debugger, start):
    debugger.goto(start)
    debugger.until()
    assert (debugger.line, debugger["%sum"].array) == (13, 20)


@pytest.mark.parametrize(
    ("where", "line"), [(10, 10), ("func.call", 9), ("call", 9), ("@twice", 2), ("twice", 2)]
)
def test_breakpoints_with_conditions_in_both_directions(debugger, where, line):
    debugger.break_at(where, when="%i % 2 == 1")
    for move, i in [(debugger.run, 1), (debugger.run, 3), (debugger.run_back, 1)]:
        move()
        assert (debugger.line, debugger["%i"].array) == (line, i)
    debugger.run_back()
    assert debugger.position == 0


def test_run_stops_at_each_new_error_and_then_goes_on(debugger):
    debugger.run()
    assert ([finding.kind for finding in debugger.findings], debugger.line) == (["divide-by-zero"], 14)
    debugger.run()
    assert debugger.finished
    assert debugger["ret0"].array == 20
    debugger.back(2)
    assert debugger.findings == []


def test_a_watch_stops_only_where_the_value_changes(debugger):
    number = debugger.watch("%new // 10")
    seen = []
    for _ in range(3):
        debugger.run()
        seen.append(int(debugger["%new"].array))
    assert seen == [0, 12, 20]
    debugger.delete(number)
    with pytest.raises(ptodbg.Error, match="no breakpoint"):
        debugger.delete(number)


def test_a_watch_on_an_element_and_moving_by_data():
    text, debugger = example("softmax").read_text(), ptodbg.load(example("softmax"))
    debugger.watch("%e[1, 2]")
    debugger.run()
    assert debugger.line == line_of(text, "pto.trowsum")
    debugger.back_data()
    assert debugger.line == line_of(text, "pto.texp")
    debugger.restart()
    debugger.next_data()
    assert debugger.line == line_of(text, "pto.trowmax")


def test_a_breakpoint_on_one_core():
    debugger = ptodbg.load(example("handshake"))
    debugger.break_at("trelu", core=2)
    debugger.run()
    assert (debugger.core, debugger["%row"].array) == (2, 8)
    debugger.core = 0
    assert debugger["%product"].array.shape == (16, 16)


def test_ctrl_c_pauses_between_steps():
    debugger = ptodbg.loads(PROGRAM, args={"n": 10**9})
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        debugger.run()
    debugger.until(10)
    i = int(debugger["%i"].array)
    assert debugger["%acc"].array == i * (i - 1)


def test_a_run_that_never_ends_is_given_up():
    debugger = ptodbg.loads(PROGRAM, args={"n": 10**9}, max_steps=100)
    debugger.run()
    assert debugger.finished
    assert "has not ended after 100 steps" in debugger.findings[0].message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%x[1, :3]", [10, 11, 12]),
        ("x.max()", 39),
        ("(%x * 2)[0, 1] % 2 + %cols", 10),
        ("isnan(%x).any() or 0 < %x.sum(axis=1)[0] <= 45", True),
        ("np.argwhere(%x == 21)", [[2, 1]]),
        ("%x.valid.sum()", 40),
        ("%x.T[3]", [3, 13, 23, 33]),
        ("%x[0, 1] / 10 == 0.1", True),
    ],
)
def test_expressions(text, expected):
    debugger = ptodbg.load(example("softmax"), args={"in": "arange"})
    debugger.next_data()
    assert debugger[text].array.tolist() == expected


def test_what_is_computed_from_undefined_elements_is_undefined():
    debugger = ptodbg.load(example("softmax"))
    debugger.next_data()
    assert debugger["%x[3:5, 0] + 1"].defined.tolist() == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "%x.__class__",
        "%x.tofile('f')",
        "(lambda: 1)()",
        "[1 for _ in %x]",
        "%x[99]",
        "1 +",
        "%nope",
        "",
    ],
)
def test_expressions_reach_nothing_else(text):
    debugger = ptodbg.load(example("softmax"))
    debugger.next_data()
    with pytest.raises(ptodbg.Error):
        debugger[text]


@pytest.mark.parametrize(
    ("target", "value", "words"),
    [
        ("%cols", 1.5, "cannot represent 1.5"),
        ("%x[0]", [1, 2], "is 16, not 2"),
        ("%x + 1", 0, "cannot be set"),
        ("%x", np.full((4, 10), 0.1), "Convert the float64"),
    ],
)
def test_a_bad_edit_changes_nothing(target, value, words):
    debugger = ptodbg.load(example("softmax"), args={"in": "ones"})
    debugger.next_data()
    with pytest.raises(ptodbg.Error, match=words):
        debugger.set(target, value)
    assert debugger["%x.sum() + %cols"].array == 50
