"""The values that one cell takes, as a row of entries."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.explain.history import versions
from ptodbg.machine.cells import Index
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.views.cells import texts
from ptodbg.views.source import indexable, line_number


class Entry(NamedTuple):
    step: int
    line: str | None
    value: str
    account: str


class CellHistory(NamedTuple):
    label: str
    entries: list[Entry]
    note: str
    """What it leaves out."""


def cell_history(execution: Execution, contents: Contents, at: Index, most: int) -> CellHistory:
    """Of a long one, the entries nearest to the cell's own moment."""
    entries = []
    with execution.excursion():
        for position, step, cells in versions(execution, contents, at):
            (value,) = texts(Contents.of_array("", "scalar", "", cells.values, cells.element))
            value = "undefined" if cells.undefined_array.any() else value
            if step is None:
                entries.append(Entry(position, None, value, "set by hand" if position else "at the start"))
            else:
                op, core = step.instruction.op, f" on {step.core}" if execution.cores[1:] else ""
                entries.append(Entry(position, line_number(op.span, execution.source), value, op.name + core))
    entries.sort(key=lambda entry: entry.step)
    locator = contents.locator
    assert locator
    index = f"[{', '.join(map(str, locator.index(at)))}]" if locator.shape else ""
    past = sum(entry.step <= locator.moment.position for entry in entries)
    first = max(min(past - most // 2, len(entries) - most), 0)
    shown = entries[first : first + most]
    note = f"{len(shown)} of its {len(entries)} values, " if len(shown) < len(entries) else ""
    note += f"up to step {execution.device.ledger.frontier}, which is as far as the run has gone"
    return CellHistory(indexable(locator.name or contents.name) + index, shown, note)
