"""A build folder as its author follows it: by lines of Python, and by the names of the model's tensors."""

import re
import shutil

import numpy as np
import pytest
from support import EXAMPLES, script

import ptodbg
from ptodbg.terminal.prompt import status
from ptodbg.terminal.repl import Repl

X = np.arange(256, dtype=np.float32).reshape(16, 16)
LINES = {"scale": {"tload": 2, "tmuls": 3, "tstore": 4}, "add_rows": {"tadd": 7, "tstore": 8}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(EXAMPLES / "tasks", tmp_path_factory.mktemp("origins") / "build")
    for kernel, lines in LINES.items():
        text = (path := folder / "kernels" / "aiv" / f"{kernel}.pto").read_text()
        for op, line in lines.items():
            text = re.sub(rf"pto\.{op} .*", rf'\g<0> loc("model.py":{line}:1)', text)
        path.write_text(text)
    return folder


@pytest.fixture(scope="module")
def dbg(folder):
    return ptodbg.load(folder, args={"x": X, "gain": 3})


def test_stepping_by_line_passes_over_the_host_and_retraces_its_stops(dbg):
    dbg.restart()
    stops = []
    while dbg.next_line() or not dbg.finished:
        stops.append((dbg.position, dbg.origin.line))
    assert [line for _, line in stops] == [2, 3, 4] * 2 + [7, 8] * 2
    for position, _ in reversed(stops):
        dbg.back_line()
        assert dbg.position == position


def test_why_names_a_tensor_between_tasks_as_the_host_does_and_a_scalar_by_its_task(dbg):
    dbg.run(to_end=True)
    tree = dbg.why("out", (9, 1)).tree()
    assert f"scaled[9, 1] = {3 * X[9, 1]:g}  pto.tstore" in tree
    assert "%factor = 3  input, of task 1, submitted at residual.cpp:26" in tree


def test_why_says_which_golden_goes_wrong_first(folder, tmp_path):
    np.save(wrong := tmp_path / "wrong.npy", X)
    commands = f"expect out {wrong}", f"expect scaled {wrong}", "continue", "why out[9, 1] depth 1"
    said = script(folder, *commands, args={"x": X, "gain": 3})
    assert "Of the goldens, scaled goes wrong first" in said


def test_the_status_bar_names_the_file_that_its_line_is_in(dbg):
    dbg.restart()
    dbg.until("model.py:3")
    assert status(Repl(dbg._stepper).context).startswith(" scale.pto:13 ")


def test_a_breakpoint_on_python_names_the_kernels_file(folder):
    assert "model.py:3 (line 13 of scale.pto)" in script(folder, "break model.py:3")


def test_undefined_data_that_another_kernel_read_is_placed_in_that_kernels_file(tmp_path):
    folder = shutil.copytree(EXAMPLES / "tasks", tmp_path / "build")
    main = folder / "orchestration" / "residual.cpp"
    main.write_text(main.read_text().replace("add_input(x_rows)", "add_input(scaled_rows)"))
    debugger = ptodbg.load(folder, args={"x": X})
    debugger.run(to_end=True)
    (finding,) = debugger.findings
    assert finding.file.endswith("add_rows.pto")
    assert "scaled[0, 0], which nothing had written when line 12 of scale.pto read it" in finding.message
