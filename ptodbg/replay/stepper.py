"""The ways of moving through a run, and the reasons for which a move stops."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ptodbg.launch.sources import is_cpp
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access
from ptodbg.machine.tasks import Host
from ptodbg.program.findings import UsageError
from ptodbg.program.ops import Statement
from ptodbg.replay.breakpoints import Breakpoint, Watchpoint, locate
from ptodbg.replay.contents import Contents
from ptodbg.replay.edits import edit
from ptodbg.replay.execution import Execution, NoValueError

Test = Callable[[], object]


class Stop(NamedTuple):
    reason: Literal["arrived", "breakpoint", "watchpoint", "error", "start", "end"]
    point: Breakpoint | Watchpoint | None = None
    change: tuple[Contents | None, Contents] | None = None


def touches_data(step: Step | None) -> bool:
    """Whether it read or wrote memory, or made a register, mask or tensor."""
    if step is None:
        return False
    return Access in map(type, step.events) or any(c.values.ndim for c in (step.results or {}).values())


def _call_depth(core: Core) -> int:
    """Inlined calls count too. A core that has finished is at 0."""
    frame = core.issue.frame
    statement = frame and frame.code[frame.pc].op.statement
    inlined = max(len(statement.stack) - statement.inner_calls - 1, 0) if statement else 0
    return len(frame.stack()) + inlined if frame else 0


class Stepper:
    def __init__(self, execution: Execution, path: Path | None = None) -> None:
        self.execution, self._device = execution, execution.device
        self.path = path
        """Of the program, if it can be read from there again."""
        self.points: dict[int, Breakpoint | Watchpoint] = {}
        self.followers: list[Callable[[], None]] = []
        """Called after each move or change."""
        self._numbers = count(1)

    def notify(self) -> None:
        for follower in self.followers:
            follower()

    # Forwards

    def step(self, steps: int = 1) -> Stop:
        """A step is an op in MLIR, and a statement in C++."""
        taken = count(1)
        return (
            self.run(lambda: self._is_at_statement() and next(taken) >= steps) if steps else Stop("arrived")
        )

    def next(self) -> Stop:
        """One step of this core, with all of any function that it calls."""
        core, depth = self.execution.core, _call_depth(self.execution.core)
        first = self._statement()

        def arrived() -> bool:
            thread, last = self._device.thread, self._device.last
            if core.issue.frame is None and last and last.core is core:
                return True
            before = last.instruction.op.statement if last else None
            if first and before and self._statement() is first and len(before.stack) > len(first.stack):
                return False  # The rest of the statement, after a call.
            return bool(
                thread and thread.core is core and self._is_at_statement() and _call_depth(core) <= depth
            )

        return self.run(arrived)

    def _statement(self) -> Statement | None:
        instruction = self._device.next_instruction
        return instruction.op.statement if instruction else None

    def _is_at_statement(self) -> bool:
        instruction = self._device.next_instruction
        return instruction is None or instruction.op.starts_statement

    def next_data(self) -> Stop:
        return self.run(lambda: touches_data(self._device.last))

    def next_line(self) -> Stop:
        """To the first op that comes from another line of the author's, on this core or in a later task."""
        core, start = self.execution.core, self._original_line(self.execution.current_instruction)

        def arrived() -> bool:
            if core.has_ended and not core.launch.is_one_of_many:
                return True
            return self._next_line_of(None if core.has_ended else core) not in (None, (core, start))

        return self.run(arrived) if self._has_origins() else self.next()

    def _has_origins(self) -> bool:
        """A host program has none of its own, and is passed over on the way to its kernels'."""
        execution = self.execution
        is_host = isinstance(execution.core.launch, Host)
        return any(
            source.origins for source in (execution.sources if is_host else [execution.source_in_view])
        )

    def _next_line_of(self, core: Core | None) -> tuple[Core, tuple[str, int]] | None:
        """The core that runs next with its author's line, unless that core only runs beside this one."""
        thread, line = self._device.thread, self._original_line(self._device.next_instruction)
        if not (thread and line):
            return None
        beside = core and (core.siblings if core.launch.is_one_of_many else core.launch.cores)
        return None if beside and thread.core is not core and thread.core in beside else (thread.core, line)

    @staticmethod
    def _original_line(instruction: Instruction | None) -> tuple[str, int] | None:
        """Compilers share constants among lines, and hoist them."""
        origin = instruction.op.span.origin if instruction and not instruction.op.is_constant else None
        return (origin.file, origin.line) if origin else None

    def finish(self) -> Stop:
        core, depth = self.execution.core, _call_depth(self.execution.core)
        return self.run(lambda: _call_depth(core) < depth)

    def until(self, where: int | str | None = None) -> Stop:
        """To a place, or else to the first instruction after the current op and any loop that it closes."""
        if where is not None:
            where = self._in_view(where) if self._device.launch.is_one_of_many else where
            place = Breakpoint(0, where, locate(self.execution, where))
            return self.run(
                lambda: self._device.next_instruction in place.instructions and place.is_hit(self.execution)
            )
        if not (stack := self.execution.stack()):
            return Stop("end")
        core, frame = self.execution.core, stack[0]
        routine, pc, depth = frame.routine, frame.pc, frame.code[frame.pc].depth

        def is_past() -> bool:
            frames = core.issue.frame.stack() if core.issue.frame else []
            if len(frames) != len(stack):
                return len(frames) < len(stack)
            return self._is_at_statement() and frames[0].pc > pc and routine.code[frames[0].pc].depth <= depth

        return self.run(is_past)

    def run(self, arrived: Test | None = None) -> Stop:
        """Until the test holds, unless a breakpoint, a watchpoint, a new error or the end comes first."""
        self.execution.selected_core = None
        interruption = self._interruptions(counts_hits=True)

        def interruption_or_arrival() -> Stop | None:
            return interruption() or (Stop("arrived") if arrived and arrived() else None)

        stop = interruption_or_arrival if arrived else interruption
        try:
            reason = self.execution.advance(stop, at_errors=not (arrived or self.points))
            return self._stopped(reason or Stop("end"))
        finally:
            self.notify()

    def _stopped(self, stop: Stop) -> Stop:
        if stop.point and stop.point.habits.is_temporary:
            self.delete(stop.point.number)
        return stop

    # Backwards, and to any step

    def goto(self, position: int) -> Stop:
        self.execution.selected_core = None
        self.execution.seek(position)
        self.notify()
        return Stop("arrived" if self._device.position == position else "start" if position < 0 else "end")

    def back(self, steps: int = 1) -> Stop:
        if not is_cpp(self.execution.source):
            return self.goto(self._device.position - steps)
        stop = Stop("arrived")
        for _ in range(min(steps, self._device.position + 1)):
            stop = self._latest(lambda: lambda: Stop("arrived") if self._is_at_statement() else None)
        return stop

    def back_line(self) -> Stop:
        """To where `next_line` would last have stopped."""
        if not self._has_origins():
            return self.back()
        core, arrived = self.execution.core, Stop("arrived")
        stop = self._latest(lambda: lambda: arrived if self._next_line_of(core) else None)
        if stop.reason == "start" or not (last := self._next_line_of(core)):
            return stop
        core = last[0]
        self._latest(lambda: lambda: None if self._next_line_of(core) in (None, last) else arrived)
        if self._next_line_of(core) != last:
            self.execution.advance(lambda: arrived if self._next_line_of(core) == last else None)
        return self.goto(self._device.position)

    def back_data(self) -> Stop:
        return self._latest(lambda: lambda: Stop("arrived") if touches_data(self._device.last) else None)

    def reverse_run(self) -> Stop:
        """To the latest earlier position at which running forwards would have stopped."""
        while (stop := self._latest(self._interruptions)).point and stop.point.habits.ignores_hit():
            pass
        return self._stopped(stop)

    def restart(self) -> Stop:
        self.execution.forget_history()
        return self.goto(0)

    def _latest(self, make_test: Callable[[], Callable[[], Stop | None]]) -> Stop:
        execution = self.execution
        execution.selected_core, end = None, execution.position - 1
        found: list[tuple[int, Stop]] = []
        with execution.excursion():
            for start, stop in execution.history.intervals_before(end + 1):
                execution.seek(start)
                test = make_test()
                # An interval may begin with an edit, which the end of the one before it does not show.
                found = [(start, hit)] if start and (hit := test()) else []
                found += [(step.number, hit) for step in execution.replay(min(stop, end)) if (hit := test())]
                if found:
                    break
        position, reason = found[-1] if found else (0, Stop("start"))
        self.goto(position)
        return reason

    def _interruptions(self, counts_hits: bool = False) -> Callable[[], Stop | None]:
        """A test to apply after each step."""
        execution, device = self.execution, self._device
        enabled = [point for point in self.points.values() if point.habits.is_enabled]
        breakpoints = [point for point in enabled if isinstance(point, Breakpoint)]
        watchpoints = [point for point in enabled if isinstance(point, Watchpoint)]
        for watchpoint in watchpoints:
            watchpoint.reset(execution)

        error_steps = device.ledger.error_steps

        def stops(point: Breakpoint | Watchpoint) -> bool:
            return not (counts_hits and point.habits.ignores_hit())

        def test() -> Stop | None:
            if device.position in error_steps:
                return Stop("error")
            for watchpoint in watchpoints:
                if (
                    device.last
                    and (change := watchpoint.change(execution, device.last))
                    and stops(watchpoint)
                ):
                    return Stop("watchpoint", watchpoint, change)
            for point in breakpoints:
                if device.next_instruction in point.instructions and point.is_hit(execution) and stops(point):
                    return Stop("breakpoint", point)
            return None

        return test

    # Breakpoints and edits

    def break_at(self, where: int | str, when: str | None = None, core: int | None = None) -> Breakpoint:
        if self._device.launch.is_one_of_many:  # Its cores are yet to be made, and it has many files.
            where = self._in_view(where)
        elif core is not None:
            self.execution.core_numbered(core)
        instructions = locate(self.execution, where)
        condition = self.execution.expression(when) if when else None
        point = Breakpoint(next(self._numbers), where, instructions, condition, core)
        point.names_file = self._device.launch.is_one_of_many
        self.points[point.number] = point
        self.notify()
        return point

    def _in_view(self, where: int | str) -> str:
        """A bare line is one of the file in view."""
        return f"{self.execution.source_in_view.name}:{where}" if isinstance(where, int) else where

    def watch(self, text: str) -> Watchpoint:
        expression = self.execution.expression(text)
        if not expression.names:
            raise UsageError(f"`{text}` names nothing of the program's, so it can never change")
        with suppress(NoValueError):  # It may be watched from before it is made.
            expression.evaluate(self.execution.contents)
        point = Watchpoint(next(self._numbers), expression)
        self.points[point.number] = point
        self.notify()
        return point

    def keep(self, point: Breakpoint | Watchpoint) -> None:
        """Under the number that it has."""
        self.points[point.number] = point
        self._numbers = count(max(self.points) + 1)

    def point(self, number: int) -> Breakpoint | Watchpoint:
        if number not in self.points:
            raise UsageError(f"there is no breakpoint or watchpoint {number}")
        return self.points[number]

    def delete(self, number: int | None = None) -> None:
        if number is None:
            self.points.clear()
        else:
            del self.points[self.point(number).number]
        self.notify()

    def enable(self, number: int | None, is_enabled: bool) -> None:
        """With no number, all."""
        for point in self.points.values() if number is None else [self.point(number)]:
            point.habits.is_enabled = is_enabled
        self.notify()

    def set(self, target: str, value: Any) -> None:
        edit(self.execution, target, value)
        self.notify()
