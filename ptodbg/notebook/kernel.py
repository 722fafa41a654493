"""Living in a Jupyter kernel: work that waits for the cell's end, and progress under a long cell."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import Any

from ptodbg.replay.execution import Execution
from ptodbg.views.launch import progress_text

_SECONDS_BEFORE_PROGRESS, _SECONDS_BETWEEN = 1.0, 0.25


class Kernel:
    def __init__(self, shell: Any) -> None:
        self._at_cell_end: dict[Callable[[], None], None] = {}
        self._turn = threading.Lock()
        self._progress: Any = None
        self._due = 0.0
        self.is_in_cell = False
        if shell.get_parent().get("msg_type") == "execute_request":
            self._begin_cell()
        shell.events.register("pre_run_cell", self._begin_cell)
        shell.events.register("post_run_cell", self._end_cell)

    def at_cell_end(self, work: Callable[[], None]) -> None:
        self._at_cell_end[work] = None

    @contextmanager
    def between_cells(self) -> Iterator[None]:
        """JupyterLab delivers a widget's requests on a thread of their own, even while a cell is running."""
        if threading.current_thread() is threading.main_thread():
            yield
            return
        with self._turn:
            yield

    def show_progress(self, execution: Execution) -> None:
        from IPython.display import display

        if self.is_in_cell and monotonic() >= self._due:
            self._due = monotonic() + _SECONDS_BETWEEN
            bundle = {"text/plain": f"ptodbg: {progress_text(execution)}. Interrupt the kernel (■) to pause."}
            if self._progress:
                self._progress.update(bundle, raw=True)
            else:
                self._progress = display(bundle, raw=True, display_id=True)  # type: ignore[no-untyped-call]

    def _begin_cell(self, *_: object) -> None:
        if not self.is_in_cell:
            self._turn.acquire()
        self.is_in_cell, self._due = True, monotonic() + _SECONDS_BEFORE_PROGRESS

    def _end_cell(self, *_: object) -> None:
        if not self.is_in_cell:
            return
        self.is_in_cell = False
        try:
            if self._progress:
                self._progress.update({"text/plain": ""}, raw=True)
            while self._at_cell_end:
                self._at_cell_end.popitem()[0]()
        finally:
            self._progress = None
            self._turn.release()


def current_kernel() -> Kernel | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return _kernel_of(shell) if hasattr(shell, "kernel") else None


@cache
def _kernel_of(shell: Any) -> Kernel:
    return Kernel(shell)


def show_progress_in_cells(execution: Execution) -> None:
    if kernel := current_kernel():
        execution.on_progress = lambda: kernel.show_progress(execution)
