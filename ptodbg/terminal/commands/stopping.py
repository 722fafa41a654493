"""Commands that set breakpoints and watchpoints."""

from __future__ import annotations

import re

from rich.text import Text

from ptodbg.program.findings import UsageError
from ptodbg.terminal.commands.registry import Context, Shown, command, whole_number
from ptodbg.views.source import printable


@command("break b", "[WHERE] [core N] [if CONDITION]")
def _break(context: Context, argument: str) -> Shown:
    """Stop before a line, an op or a function.

    With no WHERE, at the current line. A condition that mentions a name with no value yet is false.

        break 42 if %i == 3
        break trowsum if isnan(%acc).any()
        break @helper core 1
    """
    parts = re.fullmatch(r"(?!if\b|core\b)(\S+)?\s*(.*)|()(.*)", argument)
    assert parts
    where, rest = parts[1] or "", parts[2] or parts[4] or ""
    options = re.fullmatch(r"(?:core\s+(\d{1,9}))?\s*(?:if\b\s*(.+))?", rest)
    if not options:
        raise UsageError(f"expected `core N` or `if CONDITION`, but found `{rest}`")
    if not where:
        if not (current := context.execution.current_instruction):
            raise UsageError("the run has ended, so say where to break")
        where = f"{current.op.span.source.name}:{current.op.span.line}"
    core = int(options[1]) if options[1] else None
    point = context.stepper.break_at(whole_number(where) if where.isdecimal() else where, options[2], core)
    return [Text(printable(f"Breakpoint {point.number}: {point}"))]


@command("watch wa", "EXPRESSION")
def _watch(context: Context, argument: str) -> Shown:
    """Stop after a value, an element or a slice changes.

    It sees the bytes, so a write through another tile at the same address stops it too.

        watch %acc[0, 3]
        watch isnan(%out).any()
    """
    point = context.stepper.watch(argument)
    return [Text(printable(f"Watchpoint {point.number}: {argument}"))]


@command("delete d", "[N…]")
def _delete(context: Context, argument: str) -> Shown:
    """Delete breakpoints and watchpoints by number, or all of them."""
    numbers = [whole_number(word, "the number of a breakpoint") for word in argument.split()]
    deleted = numbers or list(context.stepper.points)
    for number in deleted:
        context.stepper.delete(number)
    return [Text(f"Deleted {', '.join(map(str, deleted)) or 'nothing'}.")]
