"""The tasks that a host program has submitted, and what each waits for."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ptodbg.machine.tasks import Host, Task
from ptodbg.replay.execution import Execution


class TaskRow(NamedTuple):
    number: int
    kernel: str
    blocks: int
    """0 if it runs nothing."""
    step: int
    """The one that submitted it. At that position it is about to begin."""
    line: int
    """Of the orchestration."""
    waits_for: tuple[int, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    """These two are what it declares."""
    state: Literal["done", "running", "stopped", "skipped"]


def running(execution: Execution) -> Task | None:
    device = execution.device
    core = device.thread.core if device.thread else device.last and device.halted_by and device.last.core
    return core.launch if core and isinstance(core.launch, Task) else None


def task_of_step(execution: Execution, step: int) -> Task | None:
    """Of a step that has been taken. None if it was the host's, or the program is one launch."""
    host = execution.device.launch
    for task in host.tasks_until(step - 1)[-1:] if isinstance(host, Host) else ():
        if any(not core.dropped_at or step <= core.dropped_at for core in task.cores):
            return task
    return None


def task_rows(execution: Execution, until: int | None = None) -> list[TaskRow]:
    """Those submitted by now, or by a position that the run has reached."""
    host, current = execution.device.launch, running(execution)
    tasks = host.tasks_until(execution.position if until is None else until) if isinstance(host, Host) else []
    under_way: Literal["running", "stopped"] = "stopped" if execution.finished else "running"
    return [
        TaskRow(
            task.number,
            task.name,
            task.blocks if task.cores else 0,
            task.submitted_at,
            task.site.span.line,
            tuple(sorted(task.waits_for)),
            tuple(name for name, direction, _ in task.operands if direction != "output"),
            tuple(name for name, direction, _ in task.operands if direction in ("output", "inout")),
            "skipped" if task.is_skipped else under_way if task is current else "done",
        )
        for task in tasks
    ]
