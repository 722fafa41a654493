import random
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, example

import ptodbg
from ptodbg.replay import history

KEPT = Path(__file__).parents[2] / "traces"
NAMES = sorted(file.stem for file in EXAMPLES.glob("[a-z]*"))


def state(debugger):
    """All that a user can see, on every core of the first launch and of the block that runs."""
    execution, seen = (
        debugger._execution,
        [debugger.line, debugger.finished, debugger.findings, debugger.core],
    )
    for core in dict.fromkeys([*execution.device.launch.cores, *execution.core.siblings]):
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
    monkeypatch.setattr(history, "WORK_BETWEEN_MARKS", interval)
    debugger, generator = ptodbg.load(example(name), blocks=blocks), random.Random(name)
    debugger._execution.history = history.History(debugger._execution.device, cap)
    debugger.run(to_end=True)
    visits = [debugger.position]
    for _ in range(16):
        visits.append(generator.choice([generator.randrange(visits[0] + 1), max(visits[-1] - 1, 0)]))

    forwards, states = ptodbg.load(example(name), blocks=blocks), {}
    for position in sorted(set(visits)):
        forwards.goto(position)
        states[position] = state(forwards)
    for position in visits:
        debugger.goto(position)
        assert state(debugger) == states[position]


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


ACCUMULATING = """
!tile = !pto.tile_buf<vec, 16x1024xf32>
func.func @k(%rounds: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = pto.alloc_tile : !tile
  pto.texpands ins(0.0) outs(%x)
  scf.for %i = %c0 to %rounds step %c1 {
    pto.tadds ins(%x, 1.0) outs(%x)
  }
  return
}"""


def test_history_stays_under_its_cap_and_still_reaches_every_step(monkeypatch):
    monkeypatch.setattr(history, "WORK_BETWEEN_MARKS", 100)
    debugger = ptodbg.loads(ACCUMULATING, args={"rounds": 300}, history_mb=4)
    tracemalloc.start()
    debugger.run()
    assert debugger.why("%x", (3, 3)).step == 5 + 2 * 299 + 1
    for rounds in random.Random(0).sample(range(300), 12):
        debugger.goto(5 + 2 * rounds)
        assert (debugger["%x"].array == rounds).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 << 20  # With nothing thinned out, it is over 12 MB.


def test_every_run_has_the_same_checkpoints():
    def positions():
        debugger = ptodbg.loads(ACCUMULATING, args={"rounds": 300})
        debugger.run()
        return list(debugger._execution.history.intervals_before(debugger.position))

    assert positions() == positions()
    assert len(positions()) > 3


DIVIDING = """
func.func @k(%divisor: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %q = arith.divsi %divisor, %divisor : i32
  }
  return
}"""


def test_findings_are_counted_as_far_as_the_position_and_only_once():
    debugger = ptodbg.loads(DIVIDING, args={"divisor": 0})
    debugger.run()
    first = debugger.position
    for position, count in ((99, [4]), (first - 1, []), (first + 2, [2]), (99, [4])):
        debugger.goto(position)
        assert [finding.count for finding in debugger.findings] == count
    debugger.goto(0)
    debugger.run()
    assert debugger.position == first


def test_an_edit_takes_away_the_findings_of_the_future_and_keeps_those_of_the_past():
    debugger = ptodbg.loads(DIVIDING, args={"divisor": 1})
    debugger.goto(6)
    debugger.set("%divisor", 0)
    debugger.goto(99)
    assert [finding.count for finding in debugger.findings] == [3]
    debugger.goto(8)
    debugger.set("%divisor", 1)
    debugger.goto(99)
    assert [(finding.step, finding.count) for finding in debugger.findings] == [(7, 1)]


def test_the_checks_go_on_where_they_were_after_going_back():
    whole = ptodbg.load(KEPT / "missing-flag.ptotrace")
    whole.goto(10_000)
    halting = ptodbg.load(KEPT / "missing-flag.ptotrace")
    halting.restart()
    while not halting.finished:
        halting.goto(halting.position // 2 if halting.position % 3 == 0 else halting.position)
        halting.goto(halting._execution.device.ledger.frontier + 1)
    assert list(map(str, halting.findings)) == list(map(str, whole.findings))
    assert {finding.kind for finding in whole.findings} == {"race"}


def test_a_mode_set_later_does_not_reach_back():
    store = "pto.tstore ins(%x : !pto.tile_buf<vec, 1x8xf32>) outs(%out : memref<1x8xf32>)\n"
    text = f"{store}pto.set_atomic_f32\n{store}pto.set_atomic_none"
    debugger = ptodbg.loads(text, args={"x": "ones", "out": "ones"})
    for position, number in ((3, 2), (1, 1), (3, 2)):
        debugger.goto(position)
        assert (debugger["%out"].array == number).all()


def test_a_write_is_undone_beyond_a_page_that_was_written_before():
    text = """memref.store %one, %out[0] : memref<20000xf32>
              linalg.fill ins(%one : f32) outs(%out : memref<20000xf32>)"""
    debugger = ptodbg.loads(text, args={"one": 1, "out": "zeros"})
    debugger.run()
    assert debugger["%out"].array.all()
    debugger.goto(1)
    assert debugger["%out"].array.sum() == 1


@pytest.mark.parametrize("edited", [19, 21, 23])
def test_thinning_keeps_an_edit(monkeypatch, edited):
    monkeypatch.setattr(history, "WORK_BETWEEN_MARKS", 60)
    debugger = ptodbg.loads(ACCUMULATING, args={"rounds": 100}, history_mb=1)
    debugger.goto(edited)
    debugger.set("%x", 1000)
    debugger.run()
    debugger.goto(edited + 4)
    assert (debugger["%x"].array == 1002).all()
