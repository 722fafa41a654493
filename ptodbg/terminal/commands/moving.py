"""Commands that move through the run."""

from __future__ import annotations

from collections.abc import Callable

from rich.console import RenderableType
from rich.text import Text

from ptodbg.explain.blame import findings_of
from ptodbg.program.findings import UsageError
from ptodbg.replay.reloading import reload
from ptodbg.replay.stepper import Stop
from ptodbg.terminal.commands.registry import Context, Shown, command, nothing_after, whole_number
from ptodbg.terminal.panes import finding_lines, source_pane, step_pane
from ptodbg.terminal.values import scalar_text
from ptodbg.views import launch
from ptodbg.views.cells import index_text
from ptodbg.views.differences import match_text, mismatch_finding
from ptodbg.views.source import printable

_MOST_FINDINGS = 3
_HALTED = "The run cannot go on from here. Values can be printed, and `back` works."


def displayed(context: Context) -> list[Text]:
    lines = []
    for number, text in context.displays.items():
        try:
            shown = launch.summary(context.execution.evaluate(text))
        except UsageError as error:
            shown = str(error)
        lines.append(Text.assemble((f" {number}: ", "quiet"), printable(shown)))
    return lines


def verdicts(context: Context) -> list[Text]:
    lines = []
    for comparison in context.goldens.comparisons(context.execution):
        mismatch = mismatch_finding(
            context.execution,
            comparison,
            None,
            lambda step, cause: f"`goto {step}`, then `why {cause.label}`",
        )
        lines += (
            finding_lines(mismatch, context.width) if mismatch else [Text(printable(match_text(comparison)))]
        )
    return lines


def stop_display(context: Context, messages: list[Text]) -> list[RenderableType]:
    """Fits the screen, with the messages last, where the eye is."""
    stepper, width = context.stepper, context.width
    messages = [*displayed(context), *messages]
    used = sum(len(message.wrap(context.console, width)) for message in messages)
    source = source_pane(stepper, width, 1 if context.height - used < 18 else 2 if context.height < 36 else 4)
    context.listed_to = None
    return [*source, *step_pane(stepper, width, context.height - used - len(source)), *messages]


def _move(context: Context, move: Callable[[], Stop], times: int = 1) -> Shown:
    execution, start = context.execution, context.execution.position
    was_halted = execution.finished
    stop: Stop | None = Stop("arrived")
    try:
        for _ in range(times):
            stop = move()
            if stop.reason in ("start", "end", "error"):
                break
    except KeyboardInterrupt:
        stop = None
    if stop and stop.reason == "end" and execution.position == start:
        if execution.completed:
            return [Text("The run has ended. `back`, `goto N` and `restart` go into it again.", "heading")]
        if was_halted and execution.device.halted_by:
            return [*finding_lines(execution.device.halted_by, context.width), Text(_HALTED, "heading")]
    first = start if execution.position > start else execution.position - 1
    messages = [Text(printable(text)) for step, text in execution.output if start < step < execution.position]
    new = [finding for finding in findings_of(execution) if finding.step > max(first, 0)]
    messages += [line for finding in new[-_MOST_FINDINGS:] for line in finding_lines(finding, context.width)]
    if len(new) > _MOST_FINDINGS:
        messages.append(
            Text(f"{len(new) - _MOST_FINDINGS} more findings came before: `info findings`.", "warning")
        )
    return stop_display(context, messages + _reason(context, stop))


def _reason(context: Context, stop: Stop | None) -> list[Text]:
    execution = context.execution
    if stop is None:
        return [Text("Paused. `continue` goes on.", "heading")]
    lines = []
    if stop.point:
        point = str(stop.point).removeprefix("watch ")
        lines.append(Text(printable(f"{stop.reason.capitalize()} {stop.point.number}: {point}"), "heading"))
    if stop.change:
        old, new = stop.change
        if new.form == "scalar":
            lines[-1] += Text.assemble(": ", scalar_text(old) if old else "no value", " → ", scalar_text(new))
        elif old and old.shape == new.shape:
            bits = new.element.unsigned.dtype
            changed = (old.stored.view(bits) != new.stored.view(bits)) | (old.defined != new.defined)
            lines[-1].append(f": {changed.sum()} of {changed.size} changed, from {index_text(new, changed)}")
    if execution.completed:
        lines.append(Text(f"The run ended after {execution.position} steps.", "heading"))
        shown = execution.device.last and execution.entry[0].is_snippet
        lines += [
            Text(printable(f" {launch.summary(output)}")) for output in launch.outputs(execution) if not shown
        ]
        lines += verdicts(context)
    elif execution.finished:
        lines.append(Text(_HALTED, "heading"))
    elif stop.reason == "start":
        lines.append(Text("This is the start of the run.", "heading"))
    return lines


@command("step s si", "[N]", repeats=True)
def _step(context: Context, argument: str) -> Shown:
    """Execute one op or C++ statement, or N."""
    return _move(context, lambda: context.stepper.step(whole_number(argument, default=1)))


@command("next n ni", "[N]", repeats=True)
def _next(context: Context, argument: str) -> Shown:
    """Execute one op or statement of this core, stepping over calls."""
    return _move(context, context.stepper.next, whole_number(argument, default=1))


@command("next-data nd", "[N]", repeats=True)
def _next_data(context: Context, argument: str) -> Shown:
    """Run through the next op that touches a tile, register or memory.

    Compiled kernels are mostly constants and index arithmetic, which this passes over.
    """
    return _move(context, context.stepper.next_data, whole_number(argument, default=1))


@command("next-line nl", "[N]", repeats=True)
def _next_line(context: Context, argument: str) -> Shown:
    """Run to the next line of the Python that was compiled."""
    return _move(context, context.stepper.next_line, whole_number(argument, default=1))


@command("continue c", "[N]", repeats=True)
def _continue(context: Context, argument: str) -> Shown:
    """Run to a breakpoint, a watchpoint, a new error or the end.

    With N, to the Nth breakpoint or watchpoint from here. Ctrl-C pauses.
    """
    return _move(context, context.stepper.run, whole_number(argument, default=1))


@command("until u", "[WHERE]", repeats=True)
def _until(context: Context, argument: str) -> Shown:
    """Run to a line, op or function, or else past this loop.

    With no argument, run until this function is at a later instruction that is not inside the current op.
    At a loop's first line or its last, that runs the rest of the loop.
    """
    where = int(argument) if argument.isdecimal() else argument or None
    return _move(context, lambda: context.stepper.until(where))


@command("finish fin", repeats=True)
def _finish(context: Context, argument: str) -> Shown:
    """Run until the current function returns."""
    nothing_after(argument)
    return _move(context, context.stepper.finish)


@command("back bs reverse-step rs", "[N]", repeats=True)
def _back(context: Context, argument: str) -> Shown:
    """Undo one op or C++ statement, or N."""
    return _move(context, lambda: context.stepper.back(whole_number(argument, default=1)))


@command("back-data bd", "[N]", repeats=True)
def _back_data(context: Context, argument: str) -> Shown:
    """Go back to the previous op that touched data."""
    return _move(context, context.stepper.back_data, whole_number(argument, default=1))


@command("back-line bl", "[N]", repeats=True)
def _back_line(context: Context, argument: str) -> Shown:
    """Go back to the previous line of the Python that was compiled."""
    return _move(context, context.stepper.back_line, whole_number(argument, default=1))


@command("reverse-continue rc", "[N]", repeats=True)
def _reverse_continue(context: Context, argument: str) -> Shown:
    """Go back to the previous breakpoint, watchpoint or error."""
    return _move(context, context.stepper.reverse_run, whole_number(argument, default=1))


@command("goto g", "N")
def _goto(context: Context, argument: str) -> Shown:
    """Go to just after step N, forwards or back.

    Findings name their step, so this leads to any of them. Breakpoints do not stop it.
    """
    return _move(context, lambda: context.stepper.goto(whole_number(argument, "the number of a step")))


@command("restart")
def _restart(context: Context, argument: str) -> Shown:
    """Go to the start, undoing every `set`. Breakpoints stay."""
    nothing_after(argument)
    context.branches = {}
    return _move(context, context.stepper.restart)


@command("reload")
def _reload(context: Context, argument: str) -> Shown:
    """Read the program again after an edit, keeping inputs, breakpoints and the place.

    The place is the same arrival at the same line. If the new text cannot be read, the old run stays.
    """
    nothing_after(argument)
    context.stepper, lost = reload(context.stepper)
    context.links, context.branches = [], {}
    findings = findings_of(context.execution)
    lines = [line for finding in findings[:_MOST_FINDINGS] for line in finding_lines(finding, context.width)]
    lines += [Text(printable(text), "warning") for text in lost]
    lines += _reason(context, Stop("arrived"))
    return stop_display(context, [*lines, Text(f"Reloaded. Findings so far: {len(findings)}.", "heading")])


@command("run r")
def _run(context: Context, argument: str) -> Shown:
    """Go to the start, then continue. Edits and breakpoints stay."""
    nothing_after(argument)
    context.stepper.goto(0)
    return _move(context, context.stepper.run)


@command("thread", "N | all")
def _thread(context: Context, argument: str) -> Shown:
    """In SIMT code, show one thread's values in place of the whole block's.

    `print`, `why` and `set` are then about that thread. Moves still take the whole block along.
    `info threads` tells where each is.
    """
    number = None if argument == "all" else whole_number(argument, "the number of a thread, or `all`")
    context.execution.select_thread(number)
    return stop_display(context, [])


@command("core", "N")
def _core(context: Context, argument: str) -> Shown:
    """Look at another core and its last instruction, until the next move.

    `info cores` gives their numbers. `next`, `until` and `finish` then follow this core.
    """
    execution = context.execution
    execution.selected_core = execution.core_numbered(whole_number(argument, "the number of a core"))
    if not execution.stack():
        finished = Text(f"Core {argument} ({execution.core}) has finished. Its names can still be printed.")
        return [*step_pane(context.stepper, context.width, context.height - 1), finished]
    return stop_display(context, [])
