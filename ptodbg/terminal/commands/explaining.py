"""Commands that look back for causes."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import wrap

from rich.text import Text

from ptodbg.explain.why import Tracer
from ptodbg.program.findings import UsageError
from ptodbg.replay.contents import address
from ptodbg.terminal.commands.looking import pointer_from
from ptodbg.terminal.commands.registry import Context, Shown, command, table
from ptodbg.views.history import cell_history
from ptodbg.views.origins import line_with_origin
from ptodbg.views.source import printable
from ptodbg.views.why import WhyLine, why_lines


def _linked(context: Context, rows: Sequence[tuple[int | None, str | None, Text]]) -> Shown:
    """A table of steps, lines and texts, in which each step gets a number to jump to it by."""
    context.links = list(dict.fromkeys(step for step, _, _ in rows if step))
    cells = [
        (
            Text(f"[{context.links.index(step) + 1}]", "current"),
            Text(str(step), "quiet"),
            Text(printable(line or ""), "quiet"),
            text,
        )
        if step
        else ("", "", "", text)
        for step, line, text in rows
    ]
    hint = [Text("Type a number in [brackets] to go to its step.", "quiet")] if context.links else []
    return [table(cells, "", "step", "line", ""), *hint]


@command("why", "ELEMENT")
def _why(context: Context, argument: str) -> Shown:
    """Show where an element came from, back to the inputs.

    Each line gives an element, the op that wrote it and its formula with the actual numbers. A NaN, an Inf or
    an undefined value is followed straight to its origin. Given a whole value or a slice, it takes the first
    such element.

        why %out[3, 5]
    """
    execution = context.execution
    with execution.excursion():
        lines = why_lines(Tracer(execution).element(argument), max(context.height * 2 // 3, 12))
    numbers = [line_with_origin(line.span, execution.source) if line.span else "" for line in lines]
    room = context.width - 16 - max(len("line"), *map(len, numbers))
    rows = [(line.step, number, _why_text(line, room)) for line, number in zip(lines, numbers, strict=True)]
    return _linked(context, rows)


def _why_text(line: WhyLine, width: int) -> Text:
    text = Text.assemble(
        (line.prefix, "quiet"),
        (printable(line.subject), "name"),
        (f" = {line.value}" if line.value else "", "heading"),
    )
    fits = len(text) + len(line.account) + 2 <= width
    rails = "".join("│" if mark in "│├" else " " for mark in line.prefix)
    account = printable(line.account)
    for piece in [account] if fits else wrap(account, max(width - len(rails) - 4, 20)):
        text.append("  " if fits else f"\n{rails}    ", "quiet").append(piece)
    return text


@command("history", "ELEMENT")
def _history(context: Context, argument: str) -> Shown:
    """Show each value that an element takes, and the step that gave it.

    An element of memory is followed by its address, under whatever name it is written.

        history %acc[0, 3]
    """
    execution = context.execution
    element = execution.evaluate(argument)
    if element.stored.size != 1:
        raise UsageError(f"`history` takes one element, such as %out[3, 5], and `{argument}` is not one")
    found = cell_history(execution, element, (0,) * element.stored.ndim, max(context.height - 4, 8))
    present = max((entry.step for entry in found.entries if entry.step <= execution.position), default=-1)
    rows = [
        (
            entry.step,
            entry.line,
            Text.assemble(
                (entry.value, "heading"),
                printable(f"  {entry.account}"),
                ("  ← now" if entry.step == present else "", "current"),
            ),
        )
        for entry in found.entries
    ]
    return [Text(printable(f"{found.label}, {found.note}"), "quiet"), *_linked(context, rows)]


@command("who", "SPACE ADDRESS | NAME")
def _who(context: Context, argument: str) -> Shown:
    """Show the last instruction that wrote a byte.

    who UB 0x1040
    who %tile + 64
    """
    execution, pointer = context.execution, pointer_from(context, argument)
    with execution.excursion():
        tracer = Tracer(execution)
        if (write := tracer.last_write(pointer.window((1,)))) is None:
            return [Text(printable(f"No instruction has written {address(pointer)}."))]
        element = tracer.written(*write).label
    step, op = write.step, write.step.instruction.op
    core = f" of {step.core}" if len(execution.cores) > 1 else ""
    text = f"{op.name} wrote {address(pointer)} as {element}, on pipe {write.access.pipe}{core}"
    return _linked(
        context, [(step.number, line_with_origin(op.span, execution.source), Text(printable(text)))]
    )
