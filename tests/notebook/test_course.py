"""Each notebook runs the same wherever the reader leaves its widgets, and its exercise judges fairly."""

import random
import re
import sys
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import ptodbg

FOLDER = Path(__file__).parents[2] / "notebooks"
each_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


@pytest.fixture
def shell(monkeypatch, tmp_path):
    monkeypatch.chdir(FOLDER)
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # A shell replaces it.
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


def shown_by(shell, source):
    """What a cell prints, and its pictures."""
    with capture_output() as captured:
        shell.run_cell(source).raise_error()
    data = [output.data for output in captured.outputs if "Slider" not in str(output.data)]
    return captured.stdout, [each.get("image/svg+xml") or each.get("text/plain") for each in data]


def meddle(debugger, generator):
    debugger.goto(generator.randrange(debugger.position + 5))
    if debugger.line:
        debugger.break_at(debugger.line)
        debugger.back(2)


@each_notebook
def test_a_notebook_does_not_depend_on_its_widgets_and_judges_each_answer(shell, path):
    setup, *cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    shown_by(shell, setup.source)
    undisturbed, generator = [shown_by(shell, cell.source) for cell in cells], random.Random(0)
    for cell, expected in zip(cells, undisturbed, strict=True):
        assert shown_by(shell, cell.source) == expected, cell.source
        if isinstance(debugger := shell.user_ns.get("dbg"), ptodbg.Debugger):
            meddle(debugger, generator)

    question, rest = cells[-1].source.split("\n", 1)
    answers = cells[-1].metadata.answers
    for answer in answers.right:
        assert shown_by(shell, f"{answer}\n{rest}")[0].endswith("Right.\n"), answer
    for answer in (question, *answers.wrong):
        assert re.search(r"^Not yet\. .{20}", shown_by(shell, f"{answer}\n{rest}")[0], re.MULTILINE), answer


@each_notebook
def test_a_notebook_has_pictures_that_show_with_no_kernel_and_no_trust(path):
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", ())]
    pictures = [output.data for output in outputs if "image/svg+xml" in output.get("data", {})]
    assert pictures and all('src="data:image/svg+xml' in picture["text/html"] for picture in pictures)
    assert "widget-view" not in path.read_text()
    assert path.stat().st_size < 250_000
