"""Commands that look back for causes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from textwrap import wrap

from rich.text import Text

from ptodbg.explain.causes import Cause
from ptodbg.explain.comparing import Mismatch, Tolerance
from ptodbg.explain.profile import profile
from ptodbg.explain.why import Tracer
from ptodbg.launch.supplied import interpret
from ptodbg.program.findings import UsageError
from ptodbg.replay.contents import address
from ptodbg.terminal.commands.looking import pointer_from
from ptodbg.terminal.commands.moving import verdicts
from ptodbg.terminal.commands.registry import Context, Shown, command, table, whole_number
from ptodbg.views.history import cell_history
from ptodbg.views.origins import line_with_origin
from ptodbg.views.source import printable
from ptodbg.views.why import MOST_LINES, WhyLine, against, why_lines

_ROOM_FOR_A_TREE = 60
"""With fewer columns left, the line of Python goes under the compiler's."""


def _linked(context: Context, rows: Sequence[tuple[int | None, str | None, Text]]) -> Shown:
    """A table of steps, lines and texts, in which each step gets a number to jump to it by."""
    context.branches = {}
    context.links = list(dict.fromkeys(step for step, _, _ in rows if step))
    cells = [
        (
            Text(f"[{context.links.index(step) + 1}]", "current"),
            Text(str(step), "quiet"),
            Text("\n".join(map(printable, (line or "").splitlines())), "quiet"),
            text,
        )
        if step
        else ("", "", "", text)
        for step, line, text in rows
    ]
    hint = [Text("Type a number in [brackets] to go to its step.", "quiet")] if context.links else []
    return [table(cells, "", "step", "line", ""), *hint]


@command("why", "ELEMENT [depth N] [addresses]")
def _why(context: Context, argument: str) -> Shown:
    """Show where an element came from, back to the inputs.

    Each line gives an element, the op that wrote it and its formula with the actual numbers. A NaN, an Inf or
    an undefined value is followed straight to its origin. Given a whole value or a slice, it takes the first
    such element.

    Address arithmetic is folded into `steered by`, unless `addresses` is asked for. `expand` goes on from
    a line that ends in `…`.

        why %out[3, 5]
        why %out[3, 5] depth 3 addresses
    """
    element, depth, addresses = _why_options(argument)
    with context.execution.excursion():
        return _why_table(context, Tracer(context.execution).element(element), depth, addresses)


@command("expand ex", "N [depth N] [addresses]")
def _expand(context: Context, argument: str) -> Shown:
    """Go on with the last `why` from the line that has N in brackets."""
    number, depth, addresses = _why_options(argument)
    link = whole_number(number, "a number that `why` showed in brackets")
    branches = context.branches
    if not 1 <= link <= len(context.links) or context.links[link - 1] not in branches:
        raise UsageError(f"no line of the last `why` has [{link}]")
    with context.execution.excursion():
        return _why_table(context, branches[context.links[link - 1]], depth, addresses)


def _why_options(argument: str) -> tuple[str, int | None, bool]:
    parts = re.fullmatch(r"(.*?)(?:\s+depth\s+(\d{1,9})|\s+(addresses))*", argument)
    assert parts
    return parts[1], int(parts[2]) if parts[2] else None, bool(parts[3])


def _why_table(context: Context, cause: Cause, depth: int | None, addresses: bool) -> Shown:
    lines = why_lines(cause, max(context.height * 2 // 3, 12), depth, addresses)
    mismatches: list[Mismatch] = []
    with suppress(UsageError):  # A run that cannot end still has causes.
        mismatches = [
            each.mismatch for each in context.goldens.comparisons(context.execution) if each.mismatch
        ]
        lines = [against(line, mismatches) for line in lines]
    numbers = [line_with_origin(line.span, context.execution.source) if line.span else "" for line in lines]
    if context.width - max(map(len, numbers)) < _ROOM_FOR_A_TREE:
        numbers = [number.replace(", ", "\n") for number in numbers]
    room = context.width - 16 - max(map(len, "\n".join(["line", *numbers]).splitlines()))
    rows = [(line.step, number, _why_text(line, room)) for line, number in zip(lines, numbers, strict=True)]
    shown = [*_linked(context, rows)]
    for line in sorted(lines, key=lambda line: not line.is_cut):  # One step may have several lines.
        if line.step and line.cause:
            context.branches.setdefault(line.step, line.cause)
    if len(lines) == MOST_LINES:
        shown.append(Text(f"Only the first {MOST_LINES} lines are shown.", "warning"))
    elif any(line.is_cut for line in lines):
        shown.append(Text("`expand N` goes on behind a line that ends in …", "quiet"))
    if mismatches and (first := mismatches[0]).earliest_step < cause.derivation.step and mismatches[1:]:
        text = f"Of the goldens, {first.actual.name} goes wrong first, at step {first.earliest_step}."
        shown.append(Text(printable(text), "warning"))
    return shown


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


@command("expect", "[KEY FILE]")
def _expect(context: Context, argument: str) -> Shown:
    """Compare a value at the end of the run with a .npy or .bin, as `--expect` does.

    With several, the one that goes wrong at the earliest step comes first. `why` then marks each element
    that a golden has. With no argument, it compares them all again.
    """
    goldens = dict(context.goldens.by_key)
    if argument:
        if not (parts := re.fullmatch(r"([^\s=]+)\s*[\s=]\s*(.+)", argument)):
            raise UsageError("expected `expect KEY FILE`")
        context.execution.require_key(parts[1])
        context.goldens.by_key[parts[1]] = interpret(parts[1], parts[2]), Tolerance()
    try:
        return verdicts(context) or [Text("Nothing is expected yet: `expect KEY FILE`.")]
    except UsageError:
        context.goldens.by_key = goldens
        raise


@command("profile", "[N]")
def _profile(context: Context, argument: str) -> Shown:
    """Count the whole run's ops and bytes moved, by pipe and for the N busiest lines.

    These are counts, not times.
    """
    most, costs = whole_number(argument, default=max(context.height - 10, 8)), profile(context.execution)
    rows = []
    for pipe in dict.fromkeys(cost.pipe for cost in costs):
        totals = map(sum, zip(*(cost[2:] for cost in costs if cost.pipe == pipe), strict=True))
        rows.append(("all", pipe, *totals))
    counts = [(*row[:2], *(f"{count:,}" for count in row[2:])) for row in (*rows, *costs[:most])]
    shown = table(counts, "line", "pipe", "ops", "bytes read", "bytes written")
    for column in shown.columns[2:]:
        column.justify = "right"
    return [shown, *([Text(f"`profile {len(costs)}` shows every line.", "quiet")] if costs[most:] else [])]
