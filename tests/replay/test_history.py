import random

import numpy as np
import pytest
from support import EXAMPLES, example

import ptodbg
from ptodbg.replay import history

NAMES = sorted(file.stem for file in EXAMPLES.glob("[a-z]*"))


def state(debugger):
    """All that a user can see, on every core."""
    execution, seen = (
        debugger._execution,
        [debugger.line, debugger.finished, debugger.findings, debugger.core],
    )
    for core in execution.cores:
        with execution.viewing(core):
            for name in execution.bindings():
                value = debugger[name]
                seen.append((name, value.array.tobytes(), value.valid.tobytes(), value.defined.tobytes()))
    return [str(each) for each in seen[:4]] + seen[4:]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("interval", "cap"), [(2000, 512 << 20), (1, 512 << 20), (7, 512 << 20), (1, 100_000)]
)
def test_going_back_gives_the_state_of_running_forwards(name, interval, cap, monkeypatch):
    blocks = 4 if name == "grid" else 1
    forwards = ptodbg.load(example(name), blocks=blocks)
    states = [state(forwards)]
    while not forwards.finished:
        forwards.goto(forwards.position + 1)
        states.append(state(forwards))

    monkeypatch.setattr(history, "WORK_BETWEEN_MARKS", interval)
    debugger, generator = ptodbg.load(example(name), blocks=blocks), random.Random(name)
    debugger._execution.history = history.History(debugger._execution.device, cap)
    debugger.goto(len(states))
    for _ in range(25):
        debugger.goto(generator.choice([generator.randrange(len(states)), max(debugger.position - 1, 0)]))
        assert state(debugger) == states[debugger.position]


def test_an_edit_drops_the_future_and_is_part_of_the_past():
    debugger = ptodbg.load(example("trems"))
    debugger.run()
    debugger.goto(13)
    debugger.set("%scalar", -3)
    debugger.set("%src[0, :2]", [10, 11])
    numbers = [10, 11, *range(-5, 5)]
    for start in (13, 0):
        debugger.goto(start)
        debugger.run()
        assert debugger["%out"].array.tolist() == [number % -3 for number in numbers]
    debugger.goto(12)
    assert debugger["%scalar"].array == 3
    debugger.restart()
    debugger.run()
    assert debugger["%out"].array.tolist() == [number % 3 for number in range(-7, 5)]


def test_the_users_array_is_never_written():
    out = np.zeros(12, np.float32)
    ptodbg.load(example("trems"), args={"out": out}).run()
    assert not out.any()
