"""What users bring from gdb, and the ways of reading a `why`."""

import numpy as np
import pytest

import ptodbg
from ptodbg.cli.main import main
from tests.support import example, script

SUMS = """func.func @sums(%x: memref<4xi32>, %doubled: memref<4xi32>, %out: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %at = arith.subi %c3, %i : index
    %a = memref.load %x[%at] : memref<4xi32>
    %b = arith.addi %a, %a : i32
    memref.store %b, %doubled[%at] : memref<4xi32>
  }
  scf.for %j = %c0 to %c4 step %c1 {
    %c = memref.load %doubled[%j] : memref<4xi32>
    memref.store %c, %out[%j] : memref<4xi32>
  }
  return
}
"""
X = {"x": [1, 2, 3, 4]}
GATHER = """func.func @pick(%x: memref<4xi32>, %rows: memref<1xi32>, %out: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %row = memref.load %rows[%c0] : memref<1xi32>
  %at = arith.index_cast %row : i32 to index
  %a = memref.load %x[%at] : memref<4xi32>
  memref.store %a, %out[%c0] : memref<1xi32>
  return
}
"""


def counter(debugger):
    return int(debugger["%i"].array)


def test_a_temporary_breakpoint_stops_once():
    assert "Breakpoint 1" in script(SUMS, "tbreak 9", "continue")
    assert "The run ended" in script(SUMS, "tbreak 9", "continue", "continue")


def test_ignored_hits_are_passed_over_in_both_directions():
    debugger = ptodbg.loads(SUMS)
    debugger.ignore(number := debugger.break_at(9), 3)
    debugger.run()
    assert counter(debugger) == 3
    debugger.ignore(number, 1)
    debugger.run_back()
    assert counter(debugger) == 1


def test_an_ignored_hit_does_not_lengthen_a_step():
    debugger = ptodbg.loads(SUMS)
    debugger.until(8)
    debugger.ignore(debugger.break_at(9), 1)
    debugger.step()
    assert debugger.line == 9


def test_a_disabled_point_does_not_stop_until_it_is_enabled():
    assert "The run ended" in script(SUMS, "break 9", "watch %doubled", "disable", "continue")
    assert "Watchpoint 2" in script(SUMS, "break 9", "watch %doubled", "disable", "enable 2", "continue")
    assert "no breakpoint or watchpoint 3" in script(SUMS, "disable 3")


def test_a_trace_keeps_these(tmp_path):
    debugger = ptodbg.loads(SUMS)
    debugger.disable(debugger.break_at(8))
    debugger.ignore(debugger.break_at(9, once=True), 2)
    debugger.save(tmp_path / "a.ptotrace")
    (reopened := ptodbg.load(tmp_path / "a.ptotrace")).run()
    assert (reopened.line, counter(reopened)) == (9, 2)
    reopened.run()
    assert reopened.finished


def test_a_display_is_shown_at_every_stop():
    assert "%b has no value yet" in script(SUMS, "display %b", "step", args=X)
    assert "= 6" in script(SUMS, "display %b", "break 10", "c", "c", args=X).split(" 1: ")[1]
    assert " 1: " not in script(SUMS, "display %b", "undisplay 1", "step")


def test_reload_keeps_inputs_breakpoints_and_the_place(tmp_path):
    (file := tmp_path / "sums.mlir").write_text(SUMS)
    debugger = ptodbg.load(file, args=X)
    debugger.ignore(debugger.break_at(10), 1)
    debugger.run()
    file.write_text(
        SUMS.replace(
            "    %b = arith.addi %a, %a", "    %t = arith.addi %a, %a : i32\n    %b = arith.muli %t, %a"
        )
    )
    debugger.reload()
    assert (debugger.line, counter(debugger), int(debugger["%b"].array)) == (11, 1, 18)
    debugger.run()
    assert (debugger.line, counter(debugger)) == (11, 2)


def test_reload_says_what_it_loses_and_a_broken_file_loses_nothing(tmp_path):
    (file := tmp_path / "sums.mlir").write_text(SUMS)
    debugger = ptodbg.load(file, args=X)
    debugger.break_at(10, "%at == 0")
    debugger.run()
    file.write_text(SUMS[:-30])
    with pytest.raises(ptodbg.Error):
        debugger.reload()
    assert counter(debugger) == 3
    file.write_text(SUMS.replace("%at", "%back").replace("constant 4", "constant 2"))
    with pytest.warns() as said:
        debugger.reload()
    assert [word in str(each.message) for word, each in zip(("deleted", "start"), said, strict=True)] == [
        True
    ] * 2
    assert "its own file" in script(SUMS, "reload")


def test_the_profile_counts_ops_and_bytes():
    costs = {cost.line: cost[2:] for cost in ptodbg.loads(SUMS).profile()}
    assert (costs["<text>:8"], costs["<text>:9"], costs["<text>:10"]) == ((4, 16, 0), (4, 0, 0), (4, 0, 16))
    assert script(SUMS, "profile").splitlines()[1].split()[-2:] == ["32", "32"]


def test_why_folds_addresses_until_they_are_asked_for():
    args = X | {"rows": [2]}
    folded = script(GATHER, "c", "why %out[0]", args=args, width=120)
    assert "steered by %at = 2" in folded and "%rows[0]" not in folded
    assert "%rows[0] = 2" in script(GATHER, "c", "why %out[0] addresses", args=args, width=120)


def test_why_has_a_depth_and_a_branch_can_be_expanded():
    shallow = script(SUMS, "c", "why %out[0] depth 2", args=X)
    assert "%doubled[0]" in shallow and "%x[0]" not in shallow
    assert "%x[0] = 1" in script(SUMS, "c", "why %out[0] depth 2", "expand 3", args=X)
    assert "has [9]" in script(SUMS, "c", "why %out[0] depth 2", "expand 9")


def test_the_golden_that_goes_wrong_first_comes_first_and_why_marks_it(tmp_path):
    np.save(golden := tmp_path / "golden.npy", np.array([3, 4, 6, 9], np.int32))
    expect = [f"expect out {golden}", f"expect doubled {golden}"]
    said = " ".join(script(SUMS, *expect, args=X, width=200).split())
    assert said.index("%doubled differs") < said.index("%out differs")
    assert "earliest wrong element is stored at step 9" in said  # Four constants, the loop, and four ops.
    why = script(SUMS, *expect, "c", "why %out[0]", args=X, width=120)
    assert "%out[0] = 2 ✗ expected 3" in why and "%doubled[0] = 2 ✗ expected 3" in why


def test_the_repl_takes_expect(tmp_path, capsys, monkeypatch):
    np.save(golden := tmp_path / "golden.npy", np.array([2, 4, 6, 9], np.int32))
    (tmp_path / "none").write_text("")
    with (tmp_path / "none").open() as nothing:
        monkeypatch.setattr("sys.stdin", nothing)
        assert main(["-c", SUMS, "--arg", "x=[1,2,3,4]", "--expect", f"out={golden}", "-x", "c"]) == 1
    assert "differs in 1 of 4" in capsys.readouterr().out


def test_reload_keeps_the_chosen_thread_and_a_literal_has_no_line_of_its_own():
    commands = "until 16", "thread 2", "next", "reload", "why n"
    said = script(example("divergence"), *commands, width=120)
    assert "n[2] = 10" in said
    constants = [line for line in said.splitlines() if line.endswith("constant")]
    assert constants
    assert not any(line.startswith("[") for line in constants)
