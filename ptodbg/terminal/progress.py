"""One line that says how far long work has got."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import IO

from ptodbg.replay.execution import Execution
from ptodbg.views.launch import progress_text

_SECONDS_BEFORE, _SECONDS_BETWEEN = 0.4, 0.1
_CLEAR = "\r\x1b[K"


@contextmanager
def showing_progress(execution: Execution, file: IO[str], hint: str) -> Iterator[None]:
    """On a terminal only, and it leaves nothing behind."""
    due, is_showing = monotonic() + _SECONDS_BEFORE, False

    def show() -> None:
        nonlocal due, is_showing
        if monotonic() >= due:
            due, is_showing = monotonic() + _SECONDS_BETWEEN, True
            text = f"{progress_text(execution)}. {hint}"[: shutil.get_terminal_size().columns - 1]
            print(_CLEAR + text, end="", file=file, flush=True)

    execution.on_progress = show if file.isatty() and os.environ.get("TERM") != "dumb" else None
    try:
        yield
    finally:
        execution.on_progress = None
        if is_showing:
            print(_CLEAR, end="", file=file, flush=True)
