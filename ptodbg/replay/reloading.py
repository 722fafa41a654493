"""Reading an edited program again, and finding the breakpoints and the place in its new text."""

from __future__ import annotations

import re
from dataclasses import replace
from difflib import SequenceMatcher

from ptodbg.machine.code import Instruction
from ptodbg.program.findings import UsageError
from ptodbg.program.source import Source
from ptodbg.replay.breakpoints import Breakpoint, Watchpoint, locate
from ptodbg.replay.execution import Execution
from ptodbg.replay.opening import open_file
from ptodbg.replay.stepper import Stepper


def reload(old: Stepper) -> tuple[Stepper, list[str]]:
    """The new run, and what it could not keep. The old one is left as it was."""
    if old.path is None:
        raise UsageError("only a program that was opened from its own file can be reloaded")
    new, lost = open_file(old.path, old.execution.options), []
    for folder in reversed(old.execution.source.originals.folders):
        new.execution.add_source_folder(folder)
    if old.execution.edits:
        lost.append("Values that were set by hand are undone.")
    for point in old.points.values():
        try:
            new.keep(_moved_point(point, old.execution, new.execution))
        except UsageError as error:
            lost.append(f"Number {point.number} ({point}) is deleted: {error}")
    if not _go_to_same_place(old.execution, new):
        lost.append("The new run does not come to the same place, so it stands at its start.")
    if old.execution.selected_thread is not None:
        try:
            new.execution.select_thread(old.execution.selected_thread)
        except UsageError as error:
            lost.append(f"No thread is chosen now: {error}")
    return new, lost


def _moved_point(point: Breakpoint | Watchpoint, old: Execution, new: Execution) -> Breakpoint | Watchpoint:
    if isinstance(point, Watchpoint):
        return Watchpoint(point.number, new.expression(point.expression.text), habits=point.habits)
    where = point.where
    if re.fullmatch(r"(.+(?<!\.py):)?\d+", str(where)):
        where = _moved_line(min(point.instructions, key=lambda each: each.op.span.start), new)
    condition = point.condition and new.expression(point.condition.text)
    return replace(point, where=where, instructions=locate(new, where), condition=condition)


def _moved_line(instruction: Instruction, new: Execution) -> str:
    span = instruction.op.span
    if not (edited := next((each for each in new.sources if each.name == span.source.name), None)):
        raise UsageError(f"the program no longer has {span.source.name}")
    return f"{edited.name}:{_line_after_edit(span.source, edited, span.line)}"


def _line_after_edit(before: Source, after: Source, line: int) -> int:
    """A line that was changed is where its replacement is, and one that was deleted where the next is."""
    changes = SequenceMatcher(None, before.lines, after.lines).get_opcodes()
    _, start, _, new_start, new_end = next(change for change in changes if change[1] < line <= change[2])
    return max(min(new_start + line - start, new_end), new_start + 1)


def _go_to_same_place(old: Execution, new: Stepper) -> bool:
    """The same arrival of the same core at the same line."""
    position, thread, instruction = old.position, old.device.thread, old.current_instruction
    if not position:
        return True
    if instruction is None or old.completed:
        new.execution.advance()
        return True
    core = (thread.core if thread else old.core).name
    try:
        ours = locate(old, f"{instruction.op.span.source.name}:{instruction.op.span.line}")
        theirs = locate(new.execution, _moved_line(instruction, new.execution))
    except UsageError:
        return False
    with old.excursion():
        old.seek(0)
        left = _is_at(old, ours, core) + sum(_is_at(old, ours, core) for _ in old.replay(position))

    def has_arrived() -> bool:
        nonlocal left
        left -= _is_at(new.execution, theirs, core)
        return left <= 0

    if left and (has_arrived() or new.execution.advance(has_arrived)):
        return True
    new.goto(0)
    return False


def _is_at(execution: Execution, instructions: frozenset[Instruction], core: str) -> bool:
    thread = execution.device.thread
    return bool(thread and thread.core.name == core and execution.device.next_instruction in instructions)
