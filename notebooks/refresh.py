"""Runs the notebooks, or those named, and saves them with pictures in place of widgets."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent


class Client(NotebookClient):
    def _update_display_id(self, display_id: str, message: object) -> None:
        """A picture stays as its own cell left it, and does not give away what later cells do."""


for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(FOLDER.glob("*.ipynb")):
    notebook = nbformat.read(path, 4)
    resources = {"metadata": {"path": FOLDER}}
    Client(notebook, resources=resources, record_timing=False).execute()
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if "application/vnd.jupyter.widget-view+json" not in output.get("data", {})
                and output.get("data") != {"text/plain": ""}
            ]
    nbformat.write(notebook, path)
