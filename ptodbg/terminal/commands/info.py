"""The topics of `info`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import groupby

from rich.text import Text

from ptodbg.explain.blame import findings_of
from ptodbg.program.types import IN_REGISTERS, PointerType, ViewType
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Binding
from ptodbg.replay.threads import of_one
from ptodbg.terminal.commands.registry import Context, Shown, table
from ptodbg.terminal.panes import finding_lines
from ptodbg.terminal.values import scalar_text
from ptodbg.views.cells import digest
from ptodbg.views.cores import channel_rows, core_rows
from ptodbg.views.source import printable
from ptodbg.views.threads import thread_rows

_MOST_LOCALS = 40
_MOST_CORES_ALIKE = 8


def _row(contents: Contents, with_digest: bool = True) -> tuple[Text, Text, Text | str]:
    value = scalar_text(contents) if contents.form == "scalar" else ""
    value = digest(contents) if with_digest and contents.form not in ("scalar", "handle") else value
    return Text(printable(contents.name), "name"), Text(printable(contents.description), "quiet"), value


def _latest(context: Context, bindings: Iterable[Binding], empty: str) -> Shown:
    ordered = sorted(bindings, key=lambda binding: binding.frame.born[binding.variable.slot])
    rows: list[tuple[Text, Text, Text | str]] = []
    for binding in ordered[-_MOST_LOCALS:]:
        if isinstance(type := binding.type, PointerType | ViewType):  # They may stand for gigabytes.
            rows.append((Text(printable(binding.variable.name), "name"), Text(str(type), "quiet"), ""))
        else:
            rows.append(
                _row(
                    of_one(
                        context.execution.describe(binding.variable, binding.value),
                        context.execution.selected_thread,
                    )
                )
            )
    earlier = (
        [Text(f"… {len(ordered) - _MOST_LOCALS} earlier ones", "quiet")]
        if len(ordered) > _MOST_LOCALS
        else []
    )
    return [*earlier, table(rows) if rows else Text(empty)]


def _locals(context: Context) -> Shown:
    bindings = [
        b for b in dict.fromkeys(context.execution.bindings().values()) if b.variable.constant is None
    ]
    return _latest(context, bindings, "No name has a value yet.")


def _registers(context: Context) -> Shown:
    bindings = context.execution.bindings().values()
    registers = [binding for binding in bindings if isinstance(binding.variable.type, IN_REGISTERS)]
    control = context.execution.core.issue.control
    settings = [(name, hex(value) if type(value) is int else value) for name, value in control.items()]
    return [
        *_latest(context, registers, "No register or mask has a value yet."),
        *([table(settings)] if settings else []),
    ]


def _args(context: Context) -> Shown:
    execution, rows = context.execution, []
    for argument in execution.arguments:
        variable = argument.variable
        is_large = isinstance(variable.type, PointerType | ViewType)
        row = (variable.name, variable.type, "") if is_large else _row(execution.contents(argument.position))
        rows.append((argument.position, *row, argument.origin))
    return [table(rows) if rows else Text("The program takes no arguments.")]


def _breakpoints(context: Context) -> Shown:
    points = [(point.number, point, point.habits) for point in context.stepper.points.values()]
    return [table(points) if points else Text("There are no breakpoints or watchpoints.")]


def _findings(context: Context) -> Shown:
    findings = findings_of(context.execution)
    lines = [line for finding in findings for line in finding_lines(finding, context.width)]
    assumed = [Text(printable(f"Assumed: {each}"), "quiet") for each in context.execution.assumptions]
    return [*(lines or [Text("No findings so far.")]), *assumed]


def _output(context: Context) -> Shown:
    output = context.execution.output
    return [table(output, "step", "") if output else Text("The program has printed nothing so far.")]


def _cores(context: Context) -> Shown:
    execution = context.execution
    rows = []
    for (is_in_view, line, state), group in groupby(
        core_rows(execution), lambda row: (row.name == execution.core.name, row.line or "", row.state)
    ):
        alike = list(group)
        if len(alike) > _MOST_CORES_ALIKE:
            first, last = alike[0], alike[-1]
            rows.append((f"  {first.number}–{last.number}", f"{first.name} to {last.name}", line, state))
        else:
            rows += [(f"{'*' if is_in_view else ' '} {row.number}", row.name, line, state) for row in alike]
    return [table(rows, "  core", "", "line", "state")]


def _threads(context: Context) -> Shown:
    rows = thread_rows(context.execution)
    return [table(rows, "threads", "line", "state") if rows else Text("No SIMT code is running.")]


def _sync(context: Context) -> Shown:
    rows = channel_rows(context.execution)
    return [table(rows) if rows else Text("No flag, semaphore or queue has been used so far.")]


TOPICS: dict[str, Callable[[Context], Shown]] = {
    "args": _args,
    "locals": _locals,
    "breakpoints": _breakpoints,
    "findings": _findings,
    "output": _output,
    "registers": _registers,
    "cores": _cores,
    "threads": _threads,
    "sync": _sync,
}
