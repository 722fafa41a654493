"""One line that says how far long work has got."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import IO

from ptodbg.replay.execution import Execution
from ptodbg.views.launch import progress_text
from ptodbg.views.source import printable

_SECONDS_BEFORE, _SECONDS_BETWEEN = 0.4, 0.1
_CLEAR = "\r\x1b[K"


@contextmanager
def progress_line(file: IO[str], hint: str) -> Iterator[Callable[[Callable[[], str]], None]]:
    """On a terminal only, and it leaves nothing behind. The text is asked for only when it is due."""
    due, is_showing = monotonic() + _SECONDS_BEFORE, False
    is_terminal = file.isatty() and os.environ.get("TERM") != "dumb"

    def show(text: Callable[[], str]) -> None:
        nonlocal due, is_showing
        if is_terminal and monotonic() >= due:
            due, is_showing = monotonic() + _SECONDS_BETWEEN, True
            line = printable(f"{text()}. {hint}")[: shutil.get_terminal_size().columns - 1]
            print(_CLEAR + line, end="", file=file, flush=True)

    try:
        yield show
    finally:
        if is_showing:
            print(_CLEAR, end="", file=file, flush=True)


@contextmanager
def showing_progress(execution: Execution, file: IO[str], hint: str) -> Iterator[None]:
    with progress_line(file, hint) as show:
        execution.on_progress = lambda: show(lambda: progress_text(execution))
        try:
            yield
        finally:
            execution.on_progress = None
