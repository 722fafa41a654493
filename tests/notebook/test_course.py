"""Every notebook runs, and its exercise tells a wrong answer from the right one."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_checks_its_exercise(path):
    notebook = nbformat.read(path, 4)
    exercise = notebook.cells[-1]
    solution = exercise.metadata.solution
    notebook.cells.append(
        nbformat.v4.new_code_cell(exercise.source.replace(solution.replace, solution["with"]))
    )
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": FOLDER}}).execute()
    assert "Not yet." in printed(exercise)
    assert "Right." in printed(notebook.cells[-1])
    assert "\x1b[" not in str([cell.get("outputs") for cell in notebook.cells]).replace("\\x1b", "\x1b")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_reads_with_no_kernel(path):
    text = path.read_text()
    assert "image/svg+xml" in text
    assert "widget-view" not in text
    assert len(text) < 100_000
