"""Where the threads of SIMT code are."""

from __future__ import annotations

from ptodbg.machine.threads import Threads
from ptodbg.replay.execution import Execution
from ptodbg.views.cells import runs


def thread_status(threads: Threads, selected: int | None) -> str:
    if selected is not None and selected < threads.count:
        return f"thread {selected}" if threads.active[selected] else f"thread {selected}, inactive"
    return (
        f"{threads.count} threads"
        if threads.are_all_active
        else f"{threads.active.sum()} of {threads.count} threads"
    )


def thread_rows(execution: Execution) -> list[tuple[str, int, str]]:
    """The threads at each place, that place's line, and whether they run next."""
    rows: list[tuple[str, int, str]] = []
    for frame in execution.stack():
        if threads := frame.threads:
            rows = rows or [(runs(threads.active), frame.code[frame.pc].op.span.line, "active")]
            for pc, mask in threads.waiting:
                place = frame.code[pc]
                rows.append((runs(mask), place.op.span.line, "waiting" if place.in_threads else "ended"))
    return rows
