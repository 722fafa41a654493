"""What every stop shows: the source around it, and what the last instruction did."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from textwrap import wrap

from rich.console import RenderableType
from rich.text import Text

from ptodbg.machine.code import Instruction
from ptodbg.machine.scheduler import waiters
from ptodbg.program.findings import Finding
from ptodbg.replay.breakpoints import Breakpoint
from ptodbg.replay.stepper import Stepper
from ptodbg.terminal.grids import Grid, legend
from ptodbg.terminal.lanes import lane_table
from ptodbg.terminal.values import body, heading, scalar_text
from ptodbg.views.cells import State, digest
from ptodbg.views.findings import finding_parts
from ptodbg.views.origins import origin_of
from ptodbg.views.source import Line, fitted, lines_near, pieces, printable
from ptodbg.views.step import Operand, StepView, view_of_last_step
from ptodbg.views.threads import thread_status


def rule(title: Text, width: int) -> Text:
    line = Text.assemble(("── ", "quiet"), title, " ")
    return line.append("─" * (width - line.cell_len), "quiet")


def finding_lines(finding: Finding, width: int) -> list[Text]:
    return [Text(part.text, part.kind) for part in finding_parts(finding, width)]


def _in_view(stepper: Stepper) -> Instruction | None:
    """What runs next. A core may issue all of its program and still hang, in a pipe's wait."""
    execution = stepper.execution
    stuck = (waiter.instruction for waiter in waiters(execution.core.launch) if waiter.core is execution.core)
    return execution.current_instruction or next(stuck, None)


def source_lines(stepper: Stepper, lines: list[Line], width: int, whole: bool = False) -> Iterator[Text]:
    """`→` marks what runs next, `✓` what has just run, and `●` a breakpoint."""
    execution = stepper.execution
    current, last = _in_view(stepper), execution.device.last
    points = [
        point
        for point in stepper.points.values()
        if isinstance(point, Breakpoint) and point.habits.is_enabled
    ]
    source = current.op.span.source if current else execution.source_in_view
    breaks = {i.op.span.line for point in points for i in point.instructions if i.op.span.source is source}
    last = last if last and last.instruction.op.span.source is source else None
    digits = len(str(lines[-1].first)) if lines else 0
    indent = min((len(line.text) - len(line.text.lstrip()) for line in lines), default=0)
    for line in lines:
        covered = range(line.first, line.last + 1)
        is_current = bool(current and current.op.span.line in covered)
        was_last = bool(last and last.core is execution.core and last.instruction.op.span.line in covered)
        arrow = ("✗" if execution.device.halted_by else "→") if is_current else "✓" if was_last else " "
        text = Text.assemble(
            ("●" if breaks.intersection(covered) else " ", "error"),
            (arrow, "current" if is_current else "result"),
            (f" {line.first:>{digits}}  ", "current" if is_current else "quiet"),
        )
        code, room = line.text[indent:], width - len(text)
        shown = list(pieces(code, fold=False)) if whole else fitted(code, room)
        text += Text.assemble(*((piece.text, piece.kind) for piece in shown))
        if len(text) > width and (is_current or was_last) and not whole:
            cut = max(text.plain.rfind(" ", 0, width), width // 2)
            yield text[:cut]
            text = Text(" " * (digits + 8)) + text[cut:]
        if not whole:
            text.truncate(width, overflow="ellipsis")
        yield text


def source_pane(stepper: Stepper, width: int, reach: int) -> list[Text]:
    execution = stepper.execution
    last = execution.device.last
    instruction = _in_view(stepper) or (last and last.instruction)
    assert instruction
    facts = [f"step {execution.position}"]
    if execution.cores[1:]:
        facts.append(execution.core.name)
    if threads := execution.threads:
        facts.append(thread_status(threads, execution.selected_thread))
    if stack := execution.stack():
        function = stack[0].routine.function
        inlined = instruction.op.statement and instruction.op.statement.stack
        if not function.is_snippet and f"({function.name})" not in facts[-1]:  # A task has its kernel's name.
            facts.append(inlined[-1][0] if inlined else f"@{function.name}")
        if instruction.op.span.source is not execution.source:
            facts.append(PurePath(instruction.op.span.source.name).name)
    lines = lines_near(execution.program, instruction.op.span.source, instruction.op.span.line, reach, reach)
    title = rule(Text(printable(" · ".join(facts)), "heading"), width)
    if origin := origin_of(instruction.op.span):
        (own := Text(f" from {origin}", "current")).truncate(width, overflow="ellipsis")
        return [title, own, *source_lines(stepper, lines, width)]
    return [title, *source_lines(stepper, lines, width)]


def step_pane(stepper: Stepper, width: int, height: int) -> list[RenderableType]:
    view = view_of_last_step(stepper.execution)
    if view is None or not (view.operands or view.notes):
        return []
    elsewhere = f" on {view.step.core}" if view.step.core is not stepper.execution.core else ""
    if view.step.number != stepper.execution.position:
        elsewhere = f" at step {view.step.number}"
    title, notes = Text.assemble((printable(view.title), "op"), (elsewhere, "quiet")), view.notes
    if len(title) + len(view.formula) + 6 > width:
        notes = [*wrap(view.formula, width - 1), *notes]
    elif view.formula:
        title.append(f"  {view.formula}")
    lines = [rule(title, width), *(Text(f" {printable(note)}") for note in notes)]
    return [*lines, *_operand_lines(view, width, height - len(lines))]


def _operand_lines(view: StepView, width: int, height: int) -> list[Text]:
    in_lanes = {(o.role, o.contents.name) for o in view.lanes.operands} if view.lanes else set()
    operands = [operand for operand in view.operands if (operand.role, operand.contents.name) not in in_lanes]
    scalars = [operand for operand in operands if operand.contents.form == "scalar"]
    others = [operand for operand in operands if operand.contents.form != "scalar"]
    lines = [Text(" ") + Text("   ").join(map(_scalar, scalars))] if scalars else []
    headings = [_headings(operand, width) for operand in others]
    height -= len(lines) + sum(1 + len(line) // (width + 1) for each in headings for line in each) + 1
    table = lane_table(view.lanes, width, height) if view.lanes else []
    height -= len(table)
    # Where room is short the results are drawn, then the first sources.
    drawn = [operand for operand in others if operand.has_data and operand.contents.defined.any()]
    drawn = sorted(drawn, key=lambda operand: not operand.is_result)[: max(height // 2, 0)]
    has_room = height >= 2 * len(drawn) + 3
    sides = view.sides if has_room and not any(operand.governs for operand in view.operands) else None
    remaining, present = len(drawn) + bool(sides), set[State]()
    height -= bool(sides)
    for operand, its_headings in zip(others, headings, strict=True):
        lines += its_headings
        if any(operand is each for each in drawn):
            share = height // remaining
            drawing = body(operand.contents, width, share, overview=operand.is_result) if share >= 2 else None
            lines += drawing.lines if drawing else []
            present |= drawing.states if drawing else set()
            height, remaining = height - len(drawing.lines if drawing else []), remaining - 1
    if sides and height >= 2:
        lines += [Text(" 1 where the element came from the first source, 0 from the second", "quiet")]
        lines += Grid(sides, width, height - 1).lines()
    return lines + table + legend(present)


def _role(operand: Operand) -> Text:
    return Text(operand.prefix, "result" if operand.is_result else "heading")


def _scalar(operand: Operand) -> Text:
    contents = operand.contents
    name = Text.assemble((printable(contents.name), "name"), " = " if contents.name else "")
    return Text.assemble(_role(operand), name, scalar_text(contents))


def _headings(operand: Operand, width: int) -> list[Text]:
    line = Text.assemble(" ", _role(operand), heading(operand.contents))
    if not operand.has_data or operand.contents.form == "handle":
        return [line]
    summary = digest(operand.contents)
    return (
        [line.append(f"  {summary}")]
        if len(line) + len(summary) + 2 <= width
        else [line, Text(f"   {summary}")]
    )
