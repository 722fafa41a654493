"""Breakpoints, which stop before an instruction, and watchpoints, which stop after a change."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ptodbg.isa.define.records import short_name
from ptodbg.machine.code import Instruction, Routine
from ptodbg.machine.core import Core, Step
from ptodbg.machine.tasks import Task
from ptodbg.program.findings import UsageError, did_you_mean, either
from ptodbg.program.ops import Op
from ptodbg.program.origins import is_named, places_of
from ptodbg.program.source import Source
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution, NoValueError
from ptodbg.replay.expressions import Expression

_TASK = re.compile(r"task +(\d{1,9})")


@dataclass
class Habits:
    """Whether a point that is hit stops the run."""

    is_enabled: bool = True
    is_temporary: bool = False
    """It is deleted when it first stops the run."""
    ignores: int = 0
    """How many more hits are passed over, in either direction."""

    def __str__(self) -> str:
        words = {
            "disabled": not self.is_enabled,
            "temporary": self.is_temporary,
            f"ignores {self.ignores} more": self.ignores,
        }
        return ", ".join(word for word, applies in words.items() if applies)

    def ignores_hit(self) -> bool:
        """Uses one up."""
        ignored, self.ignores = self.ignores > 0, max(self.ignores - 1, 0)
        return ignored


@dataclass(eq=False)
class Breakpoint:
    number: int
    where: int | str
    instructions: frozenset[Instruction]
    condition: Expression | None = None
    core: int | None = None
    habits: Habits = field(default_factory=Habits)
    names_file: bool = False

    def __str__(self) -> str:
        lines = {(each.op.span.line, Path(each.op.span.source.name).name) for each in self.instructions}
        line, file = min(lines)
        places = f"line {line}" + (f" of {file}" if self.names_file else "")
        places = places if len(lines) == 1 else f"{len(lines)} lines"
        is_line = re.fullmatch(r"(.+(?<!\.py):)?\d+", str(self.where))
        text = places if is_line else f"{self.where} ({places})"
        if _TASK.fullmatch(str(self.where)):
            text = str(self.where)
        if self.core is not None:
            text += f" on core {self.core}"
        return f"{text} if {self.condition}" if self.condition else text

    def is_hit(self, execution: Execution) -> bool:
        """Given that one of its instructions is next."""
        if self.core is not None and self.core != execution.core.number:
            return False
        if (task := _TASK.fullmatch(str(self.where))) and not _begins_task(execution.core, int(task[1])):
            return False
        active = execution.threads.active if execution.threads else None
        try:
            return self.condition is None or self.condition.holds(execution.contents, active)
        except NoValueError:
            return False


@dataclass(eq=False)
class Watchpoint:
    number: int
    expression: Expression
    habits: Habits = field(default_factory=Habits)
    _seen: dict[Core, Contents | None] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"watch {self.expression}"

    def reset(self, execution: Execution) -> None:
        """Takes the present values as the ones to compare with."""
        self._seen = {}
        self._note_next_block(execution)

    def change(self, execution: Execution, step: Step) -> tuple[Contents | None, Contents] | None:
        """The old and the new value, if the step changed it."""
        if step.events or self._renames(execution, step):
            old, new = self._seen.get(step.core), self._value(execution, step.core)
            if new is not None and _differs(old, new):
                self.reset(execution)  # Its siblings may see the same memory, and must not report this again.
                return old, new
        self._note_next_block(execution)
        return None

    def _note_next_block(self, execution: Execution) -> None:
        thread = execution.device.thread
        if thread and thread.core not in self._seen:
            self._seen = {core: self._value(execution, core) for core in thread.core.siblings}

    def _renames(self, execution: Execution, step: Step) -> bool:
        frames = (step.frame, step.core.thread.frame or step.frame)
        return any(
            frame.born[variable.slot] == step.number
            for frame in frames
            for name in self.expression.names
            for variable in frame.routine.function.named(execution.spelling(name))
        )

    def _value(self, execution: Execution, core: Core) -> Contents | None:
        with execution.viewing(core):
            try:
                return self.expression.evaluate(execution.contents)
            except NoValueError:
                return None


def _begins_task(core: Core, number: int) -> bool:
    return isinstance(task := core.launch, Task) and task.number == number and core is task.cores[0]


def _differs(old: Contents | None, new: Contents) -> bool:
    if old is None or old.shape != new.shape or old.element is not new.element:
        return bool(new.defined.any())
    bits = new.element.unsigned.dtype
    return bool(
        np.any((old.defined != new.defined) | new.defined & (old.stored.view(bits) != new.stored.view(bits)))
    )


def locate(execution: Execution, where: int | str) -> frozenset[Instruction]:
    """The instructions that a line, a `file:line`, an op's name or a function's name stands for."""
    code = [instruction for routine in execution.linker.routines.values() for instruction in routine.code]
    if isinstance(where, int):
        return _on_line(execution, code, execution.source, where)
    if place := re.fullmatch(r"(.+):(\d{1,9})", where):
        source = max(execution.sources, key=lambda each: _likeness(each.name, place[1]))
        if _likeness(source.name, place[1]):
            return _on_line(execution, code, source, int(place[2]))
        return _from_line(execution.linker.routines.values(), place[1], int(place[2]))
    if execution.device.launch.is_one_of_many and (firsts := _kernel_entries(execution, where)):
        return firsts
    entries, ops = _function_entries(execution), dict[str, list[Instruction]]()
    for instruction in code:
        for name in {instruction.op.name, short_name(instruction.op.name)}:
            ops.setdefault(name, []).append(instruction)
    # Test kernels are often named after their op. `@name` is always the function.
    if found := ops.get(where) or entries.get(where.removeprefix("@")):
        return frozenset(found)
    hint = did_you_mean(where, {*ops, *entries})
    raise UsageError(f"what runs here has no op or function `{where}`. {hint or ''}".rstrip())


def _likeness(path: str, other: str) -> int:
    """In how many parts they end alike. A trace keeps only the end of a path, and files may share a name."""
    pairs = zip(reversed(Path(path).parts), reversed(Path(other).parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))) + (path == other)


def _from_line(routines: Iterable[Routine], name: str, line: int) -> frozenset[Instruction]:
    """The first of each run of instructions that a compiler made from a line of the author's."""
    firsts, lines = [], set[int]()
    for routine in routines:
        before = set[int]()
        for instruction in routine.code:
            if (origin := instruction.op.span.origin) and not instruction.op.is_constant:
                own = {place.line for place in places_of(origin) if is_named(place.file, name)}
                firsts += [instruction] if line in own - before else []
                lines, before = lines | own, own
    if not lines:
        raise UsageError(f"the program has no file {name}")
    if not firsts:
        nearest = sorted(sorted(lines, key=lambda other: abs(other - line))[:2])
        raise UsageError(f"no instruction comes from line {line} of {name}. Try {either(nearest)}.")
    return frozenset(firsts)


def _kernel_entries(execution: Execution, where: str) -> frozenset[Instruction]:
    """Of a kernel, or of both halves of a mixed one. Any of them may begin a task."""
    names = [where.removeprefix("@") + half for half in ("", "_aic", "_aiv")]
    return frozenset(
        routine.code[0]
        for function, routine in execution.linker.routines.items()
        if function.name in names or (_TASK.fullmatch(where) and function is not execution.entry[0])
    )


def _function_entries(execution: Execution) -> dict[str, list[Instruction]]:
    """The first instruction of each function, wherever it is inlined."""
    entries: dict[str, list[Instruction]] = {}
    for function, routine in execution.linker.routines.items():
        entered: set[tuple[Any, ...]] = set()
        for instruction in routine.code:
            stack = instruction.op.statement.stack if instruction.op.statement else ()
            for calls in {stack[: depth + 1] for depth in range(len(stack))} - entered:
                entered.add(calls)
                entries.setdefault(calls[-1][0].partition("<")[0], []).append(instruction)
        entries.setdefault(function.name, routine.code[:1])
    return entries


def _may_stop_at(op: Op) -> bool:
    """Stepping passes over most of a framework, but a breakpoint may be put there."""
    return op.starts_statement or bool(op.statement and op.statement.on_behalf_of)


def _on_line(
    execution: Execution, code: list[Instruction], source: Source, line: int
) -> frozenset[Instruction]:
    """The statement that covers the line, else the next one."""
    if not 1 <= line <= len(source.lines):
        raise UsageError(f"{source.name} has {len(source.lines)} lines, so no line {line}")
    functions = (function for function in execution.program.functions if function.span.source is source)
    before = [function for function in functions if function.span.line <= line]
    if before and before[-1] not in execution.linker.routines:
        raise UsageError(f"line {line} is in @{before[-1].name}, which this run never enters. See --entry.")
    stops = [i for i in code if i.op.span.source is source and _may_stop_at(i.op)]
    if not (later := [instruction for instruction in stops if instruction.op.span.last_line >= line]):
        raise UsageError(f"there is no instruction on or after line {line}")
    nearest = min(later, key=lambda instruction: instruction.op.span.start)
    if nearest.op.statement is None:
        return frozenset([nearest])
    firsts = {i.op.statement: i for i in reversed(later) if i.op.span.line == nearest.op.span.line}
    return frozenset(firsts.values())
