"""What every stop shows: the source around it, and what the last instruction did."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ptodbg.debug.breakpoints import Breakpoint
from ptodbg.debug.stepper import Stepper
from ptodbg.program.findings import Finding
from ptodbg.terminal.grids import Grid, legend
from ptodbg.terminal.lanes import lane_table
from ptodbg.terminal.values import body, heading, scalar_text
from ptodbg.views.cells import State, digest
from ptodbg.views.findings import finding_parts
from ptodbg.views.source import Line, fitted, lines_near, pieces, printable
from ptodbg.views.step import Operand, StepView, view_of_last_step


def rule(title: Text, width: int) -> Text:
    line = Text.assemble(("── ", "quiet"), title, " ")
    return line.append("─" * (width - line.cell_len), "quiet")


def finding_lines(finding: Finding, width: int) -> list[Text]:
    return [Text(part.text, part.kind) for part in finding_parts(finding, width)]


def source_lines(stepper: Stepper, lines: list[Line], width: int, whole: bool = False) -> Iterator[Text]:
    """`→` marks what runs next, `✓` what has just run, and `●` a breakpoint."""
    execution = stepper.execution
    current, last = execution.current_instruction, execution.machine.last
    points = [point for point in stepper.points.values() if isinstance(point, Breakpoint)]
    source = execution.source_in_view
    breaks = {i.op.span.line for point in points for i in point.instructions if i.op.span.source is source}
    last = last if last and last.instruction.op.span.source is source else None
    digits = len(str(lines[-1].first)) if lines else 0
    indent = min((len(line.text) - len(line.text.lstrip()) for line in lines), default=0)
    for line in lines:
        covered = range(line.first, line.last + 1)
        is_current = bool(current and current.op.span.line in covered)
        was_last = bool(last and last.core is execution.core and last.instruction.op.span.line in covered)
        arrow = ("✗" if execution.machine.halted_by else "→") if is_current else "✓" if was_last else " "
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
    last = execution.machine.last
    instruction = execution.current_instruction or (last and last.instruction)
    assert instruction
    facts = [f"step {execution.position}"]
    facts += [execution.core.name] * (len(execution.machine.cores) > 1)
    if stack := execution.stack():
        function = stack[0].routine.function
        inlined = instruction.op.statement and instruction.op.statement.stack
        facts += [inlined[-1][0] if inlined else f"@{function.name}"] * (not function.is_snippet)
        facts += [instruction.op.span.source.name] * (instruction.op.span.source is not execution.source)
        facts += [f"from {instruction.op.origin}"] * bool(instruction.op.origin)
    lines = lines_near(execution.program, instruction.op.span.source, instruction.op.span.line, reach, reach)
    return [rule(Text(printable(" · ".join(facts)), "heading"), width), *source_lines(stepper, lines, width)]


def step_pane(stepper: Stepper, width: int, height: int) -> list[RenderableType]:
    view = view_of_last_step(stepper.execution)
    if view is None or not (view.operands or view.notes) or stepper.execution.machine.halted_by:
        return []
    instruction = view.step.instruction
    elsewhere = f" on {view.step.core}" if view.step.core is not stepper.execution.core else ""
    title = Text.assemble((instruction.op.name, "op"), (elsewhere, "quiet"), "  ", instruction.formula)
    lines = [rule(title, width), *(Text(f" {printable(note)}") for note in view.notes)]
    return [*lines, *_operand_lines(view, width, height - len(lines) - (len(title) + 4 > width))]


def _operand_lines(view: StepView, width: int, height: int) -> list[Text]:
    in_lanes = {(o.role, o.contents.name) for o in view.lanes.operands} if view.lanes else set()
    operands = [operand for operand in view.operands if (operand.role, operand.contents.name) not in in_lanes]
    scalars = [operand for operand in operands if operand.contents.form == "scalar"]
    others = [operand for operand in operands if operand.contents.form != "scalar"]
    lines = [Text(" ") + Text("   ").join(map(_scalar, scalars))] if scalars else []
    headings = [_headings(operand, width) for operand in others]
    height -= len(lines) + sum(1 + len(line) // (width + 1) for each in headings for line in each) + 1
    table = lane_table(view.lanes, width, height) if view.lanes else []
    drawn = [operand for operand in others if operand.has_data and operand.contents.form != "handle"]
    sides = None if any(operand.role == "mask" for operand in view.operands) else view.sides
    remaining, present = len(drawn) + bool(sides), set[State]()
    height -= len(table) + bool(sides)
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
    role = "" if f"%{operand.role}" == operand.contents.name else operand.role
    return Text(
        f"{'→ ' * operand.is_result}{role} ".lstrip() if role else "→ " * operand.is_result,
        "result" if operand.is_result else "heading",
    )


def _scalar(operand: Operand) -> Text:
    contents = operand.contents
    return Text.assemble(_role(operand), (printable(contents.name), "name"), " = ", scalar_text(contents))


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
