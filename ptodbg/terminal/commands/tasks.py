"""What `tasks` shows."""

from __future__ import annotations

import numpy as np
from rich.table import Table
from rich.text import Text

from ptodbg.machine.values import View
from ptodbg.program.findings import UsageError
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import address
from ptodbg.terminal.commands.registry import Context, Shown, table, whole_number
from ptodbg.views.cells import runs
from ptodbg.views.source import printable
from ptodbg.views.tasks import TaskRow, task_rows

_MOST_ROWS = 40


def show_tasks(context: Context, argument: str) -> Shown:
    execution = context.execution
    if not execution.device.launch.is_one_of_many:
        return [Text("This program is one launch. A PyPTO build folder has tasks.")]
    rows = task_rows(execution)
    if argument not in ("", "all"):
        if (number := whole_number(argument, "the number of a task, or `all`")) >= len(rows):
            raise UsageError(f"task {number} has not been submitted. `until task {number}` runs to it.")
        task = execution.device.tasks[number]
        tensors = [(direction, name, _described(tensor)) for name, direction, tensor in task.operands]
        scalars = [("scalar", "", f"{bits:#x}") for bits in task.scalars]
        return [_table(rows[number : number + 1]), table(tensors + scalars)]
    if not rows:
        return [Text("No task has been submitted so far.")]
    shown = rows if argument else rows[-_MOST_ROWS:]
    earlier = Text(f"… {len(rows) - len(shown)} earlier ones: `tasks all`", "quiet")
    return [earlier, _table(shown)] if len(shown) < len(rows) else [_table(shown)]


def _described(tensor: View) -> str:
    return f"{format_shape(tensor.shape)} {tensor.element} of {address(tensor.pointer)}"


def _table(rows: list[TaskRow]) -> Table:
    def cells(row: TaskRow) -> tuple[object, ...]:
        kernel = row.kernel + (f" ×{row.blocks}" if row.blocks > 1 else "")
        waits = runs(np.isin(np.arange(row.number), row.waits_for)) if row.waits_for else ""
        number = f"{'*' if row.state in ('running', 'stopped') else ' '} {row.number}"
        state = "" if row.state == "done" else row.state
        return number, kernel, row.step, row.line, waits, printable(", ".join(row.writes)), state

    return table(map(cells, rows), "  task", "kernel", "step", "line", "waits for", "writes", "")
