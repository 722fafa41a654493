"""Breakpoints, which stop before an instruction, and watchpoints, which stop after a change."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ptodbg.debug.contents import Contents
from ptodbg.debug.execution import Execution, NoValueError
from ptodbg.debug.expressions import Expression
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.events import Step
from ptodbg.program.findings import UsageError, did_you_mean


@dataclass(eq=False)
class Breakpoint:
    number: int
    where: int | str
    instructions: frozenset[Instruction]
    condition: Expression | None = None
    core: int | None = None

    def __str__(self) -> str:
        lines = sorted({instruction.op.span.line for instruction in self.instructions})
        places = f"line {lines[0]}" if len(lines) == 1 else f"{len(lines)} lines"
        text = places if isinstance(self.where, int) else f"{self.where} ({places})"
        return (
            text
            + f" on core {self.core}" * (self.core is not None)
            + f" if {self.condition}" * bool(self.condition)
        )

    def is_hit(self, execution: Execution) -> bool:
        """Given that one of its instructions is next."""
        if self.core is not None and execution.machine.cores[self.core] is not execution.core:
            return False
        try:
            return self.condition is None or self.condition.holds(execution.contents)
        except NoValueError:
            return False


@dataclass(eq=False)
class Watchpoint:
    number: int
    expression: Expression
    _seen: dict[Core, Contents | None] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"watch {self.expression}"

    def reset(self, execution: Execution) -> None:
        """Takes the present values as the ones to compare with."""
        self._seen = {core: self._value(execution, core) for core in execution.machine.cores}

    def change(self, execution: Execution, step: Step) -> tuple[Contents | None, Contents] | None:
        """The old and the new value, if the step changed it."""
        if not (step.events or self._renames(step)):
            return None
        old, new = self._seen[step.core], self._value(execution, step.core)
        if new is None or not _differs(old, new):
            return None
        self.reset(execution)  # Other cores see the same global memory, and must not report this again.
        return old, new

    def _renames(self, step: Step) -> bool:
        frames = (step.frame, step.core.thread.frame or step.frame)
        return any(
            frame.born[variable.slot] == step.number
            for frame in frames
            for name in self.expression.names
            for variable in frame.routine.function.named(name if name.startswith("%") else f"%{name}")
        )

    def _value(self, execution: Execution, core: Core) -> Contents | None:
        with execution.viewing(core):
            try:
                return self.expression.evaluate(execution.contents)
            except NoValueError:
                return None


def _differs(old: Contents | None, new: Contents) -> bool:
    if old is None or old.shape != new.shape or old.element is not new.element:
        return bool(new.defined.any())
    bits = new.element.unsigned.dtype
    return bool(
        np.any((old.defined != new.defined) | new.defined & (old.stored.view(bits) != new.stored.view(bits)))
    )


def locate(execution: Execution, where: int | str) -> frozenset[Instruction]:
    """The instructions that a line, an op's name or a function's name stands for."""
    routines = execution.linker.routines.values()
    code = [instruction for routine in routines for instruction in routine.code]
    if isinstance(where, int):
        return _on_line(execution, code, where)
    by_function = {routine.function.name: routine.code[:1] for routine in routines}
    names = {instruction.op.name for instruction in code}
    found = [] if where.startswith("@") else [i for i in code if f".{i.op.name}".endswith(f".{where}")]
    if found := found or by_function.get(where.removeprefix("@"), []):
        return frozenset(found)
    hint = did_you_mean(where, {*names, *(name.rpartition(".")[2] for name in names), *by_function})
    raise UsageError(f"what runs here has no op or function `{where}`. {hint or ''}".rstrip())


def _on_line(execution: Execution, code: list[Instruction], line: int) -> frozenset[Instruction]:
    """The op that covers the line, else the next one in the same function."""
    if not 1 <= line <= len(execution.source.lines):
        raise UsageError(
            f"{execution.source.name} has {len(execution.source.lines)} lines, so no line {line}"
        )
    before = [function for function in execution.program.functions if function.span.line <= line]
    if before and before[-1] not in execution.linker.routines:
        raise UsageError(f"line {line} is in @{before[-1].name}, which this run never enters. See --entry.")
    later = [instruction for instruction in code if instruction.op.span.last_line >= line]
    if not later:
        raise UsageError(f"there is no instruction on or after line {line}")
    return frozenset([min(later, key=lambda instruction: instruction.op.span.start)])
