import random

import numpy as np
import pytest
from support import EXAMPLES, example

import ptodbg

NAMES = sorted(file.stem for file in EXAMPLES.glob("[a-z]*"))


def state(debugger):
    """All that a user can see, on every core."""
    execution, seen = (
        debugger._execution,
        [debugger.line, debugger.finished, debugger.findings, debugger.core],
    )
    for core in execution.machine.cores:
        with execution.viewing(core):
            for name in execution.bindings():
                value = debugger[name]
                seen.append((name, value.array.tobytes(), value.valid.tobytes(), value.defined.tobytes()))
    return [str(each) for each in seen[:4]] + seen[4:]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("interval", "cap"), [(10, 512 << 20), (0, 512 << 20), (0, 100_000)])
def test_going_back_gives_the_state_of_running_forwards(name, interval, cap):
    blocks = 2 if name == "grid" else 1
    forwards = ptodbg.load(example(name), blocks=blocks)
    states = [state(forwards)]
    while not forwards.finished:
        forwards.goto(forwards.position + 1)
        states.append(state(forwards))

    debugger, generator = ptodbg.load(example(name), blocks=blocks), random.Random(name)
    history = debugger._execution.history
    history.interval, history._cap, history._due = interval, cap, 0
    debugger.goto(len(states))
    for _ in range(25):
        debugger.goto(generator.choice([generator.randrange(len(states)), max(debugger.position - 1, 0)]))
        assert state(debugger) == states[debugger.position]


def test_history_stays_under_its_cap():
    debugger = ptodbg.load(example("pipeline"))
    history = debugger._execution.history
    history.interval, history._cap, history._due = 0, 150_000, 0
    debugger.run()
    assert sum(checkpoint.size for checkpoint in history._checkpoints) < 300_000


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
