"""Commands that say where to stop, and what to show there."""

from __future__ import annotations

import re

from rich.text import Text

from ptodbg.program.findings import UsageError
from ptodbg.replay.breakpoints import Breakpoint
from ptodbg.terminal.commands.moving import displayed
from ptodbg.terminal.commands.registry import Context, Shown, command, whole_number
from ptodbg.views.source import printable


@command("break b", "[WHERE] [core N] [if CONDITION]")
def _break(context: Context, argument: str) -> Shown:
    """Stop before a line, an op, a function or a task.

    With no WHERE, at the current line. A condition that mentions a name with no value yet is false.

        break 42 if %i == 3
        break trowsum if isnan(%acc).any()
        break @helper core 1
        break model.py:41
        break task 3
    """
    point = _breakpoint(context, argument)
    return [Text(printable(f"Breakpoint {point.number}: {point}"))]


@command("tbreak tb", "[WHERE] [core N] [if CONDITION]")
def _tbreak(context: Context, argument: str) -> Shown:
    """As `break`, but stop there only once."""
    point = _breakpoint(context, argument)
    point.habits.is_temporary = True
    return [Text(printable(f"Temporary breakpoint {point.number}: {point}"))]


def _breakpoint(context: Context, argument: str) -> Breakpoint:
    parts = re.fullmatch(r"(?!if\b|core\b)(task +\d+\b|\S+)?\s*(.*)|()(.*)", argument)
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
    return context.stepper.break_at(whole_number(where) if where.isdecimal() else where, options[2], core)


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
    numbers = _numbers(context, argument)
    for number in numbers:
        context.stepper.delete(number)
    return [_done("Deleted", numbers)]


@command("disable dis", "[N…]")
def _disable(context: Context, argument: str) -> Shown:
    """Keep breakpoints and watchpoints from stopping the run, by number or all."""
    numbers = _numbers(context, argument)
    for number in numbers:
        context.stepper.enable(number, False)
    return [_done("Disabled", numbers)]


@command("enable en", "[N…]")
def _enable(context: Context, argument: str) -> Shown:
    """Let them stop it again."""
    numbers = _numbers(context, argument)
    for number in numbers:
        context.stepper.enable(number, True)
    return [_done("Enabled", numbers)]


@command("ignore", "N COUNT")
def _ignore(context: Context, argument: str) -> Shown:
    """Pass over the next COUNT hits of a breakpoint or watchpoint."""
    number, _, count = argument.partition(" ")
    point = context.stepper.point(whole_number(number, "the number of a breakpoint"))
    point.habits.ignores = whole_number(count.strip())
    hits = "hit" if point.habits.ignores == 1 else f"{point.habits.ignores} hits"
    return [Text(f"Number {point.number} ignores its next {hits}.")]


@command("display disp", "[EXPRESSION]")
def _display(context: Context, argument: str) -> Shown:
    """Show an expression at every stop. With none, show them all now."""
    if argument:
        context.displays[max(context.displays, default=0) + 1] = context.execution.expression(argument).text
    return displayed(context) or [Text("Nothing is displayed.")]


@command("undisplay undisp", "[N…]")
def _undisplay(context: Context, argument: str) -> Shown:
    """Stop showing expressions, by number or all."""
    numbers = [whole_number(word, "the number of a display") for word in argument.split()]
    if unknown := [number for number in numbers if number not in context.displays]:
        raise UsageError(f"there is no display {unknown[0]}")
    numbers = list(dict.fromkeys(numbers or context.displays))
    for number in numbers:
        del context.displays[number]
    return [_done("Undisplayed", numbers)]


def _numbers(context: Context, argument: str) -> list[int]:
    numbers = [whole_number(word, "the number of a breakpoint") for word in argument.split()]
    return [
        context.stepper.point(number).number for number in dict.fromkeys(numbers or context.stepper.points)
    ]


def _done(verb: str, numbers: list[int]) -> Text:
    return Text(f"{verb} {', '.join(map(str, numbers)) or 'nothing'}.")
