"""The whole chip, and the taking of one step."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from ptodbg.machine import scheduler
from ptodbg.machine.code import Frame, Instruction
from ptodbg.machine.core import Core, Thread
from ptodbg.machine.events import Channel, Step, Tally
from ptodbg.machine.memory import PAGE_BYTES, Buffer, Page, Place
from ptodbg.machine.observers import Observer, notify
from ptodbg.machine.targets import Target
from ptodbg.program.findings import Assumption, Fault, Finding, Kind, Severity, usual_severity
from ptodbg.program.ops import Op
from ptodbg.program.source import Span

Journal: TypeAlias = dict[tuple[Buffer, int], Page]
Output: TypeAlias = "tuple[Output, int, str] | None"
"""What the program has printed, as a linked list from the newest, so that a checkpoint copies nothing."""


class Machine:
    def __init__(
        self,
        target: Target,
        blocks: int = 1,
        defines: Mapping[str, str] | None = None,
        max_steps: int | None = None,
    ) -> None:
        self.target, self.blocks, self.max_steps = target, blocks, max_steps
        self.defines = defines or {}
        """The launch's definitions. Some choose between readings of an instruction."""
        self.cores: list[Core] = []
        self.observers: list[Observer] = []
        self.memories: MutableMapping[Hashable, Buffer] = {}
        self.allocations: MutableMapping[Hashable, Buffer] = WeakValueDictionary()
        self.assumptions: dict[Assumption, None] = {}
        self.journal: Journal | None = None
        """Where history wants each page as it was before its first write."""

        # The rest is what a checkpoint holds, beside the cores and memory.
        self.position = 0
        self.thread: Thread | None = None
        """The one whose instruction runs next, or None when none can."""
        self.last: Step | None = None
        self.halted_by: Finding | None = None
        self.last_error_step = -1
        """The latest step that showed a new error."""
        self.findings: dict[tuple[Op, Kind], Finding] = {}
        self.channels: dict[Channel, Tally] = {}
        self.shared: dict[Hashable, Any] = {}
        """For instructions to keep immutable values in, where several cores see them."""
        self.output: Output = None

    @property
    def next_instruction(self) -> Instruction | None:
        frame = self.thread and self.thread.frame
        return frame.code[frame.pc] if frame else None

    def start(self, frames: Sequence[tuple[Core, Frame]]) -> None:
        for core, frame in frames:
            core.issue.frame = core.frame = frame
            self.cores.append(core)
        self.choose_next(self.cores[0])

    def step(self) -> None:
        thread = self.thread
        assert thread and thread.frame
        core, frame = thread.core, thread.frame
        instruction = frame.code[frame.pc]
        frame.pc += 1
        self.position += 1
        core.step = self.last = step = Step(self.position, core, frame, instruction)
        core.thread, core.frame, core.pipe = thread, frame, instruction.pipe
        try:
            if self.position - 1 == self.max_steps:
                fix = "A loop may never end. If the run is only long, raise --max-steps."
                raise Fault("capacity", f"the run has not ended after {self.max_steps} steps", fix)
            if instruction.needs:
                for need in instruction.needs(core):
                    core.take(need)
            instruction.run(core)
        except Fault as fault:
            is_symptom = fault.kind == "constraint" and instruction.broken_rule
            return self._halt(step, self._explain(instruction, fault) if is_symptom else fault)
        except (ArithmeticError, ValueError, LookupError, TypeError, AttributeError, MemoryError) as error:
            return self._halt(step, self._explain(instruction, error))
        if step.events:
            notify(self.observers, step)
        following = thread.frame
        if following is None or core.queues or following.code[following.pc].needs:
            self.choose_next(core)
        return None

    def tally(self, channel: Channel) -> Tally:
        return self.channels.get(channel) or Tally((0,) * channel.initial)

    def remember_pages(self, place: Place) -> None:
        """Called before a write."""
        journal, buffer = self.journal, place.buffer
        if journal is None or not place.high:
            return
        first, last = place.low // PAGE_BYTES, (place.high - 1) // PAGE_BYTES
        if last - first < 2 and (buffer, first) in journal and (buffer, last) in journal:
            return
        for number in place.pages():
            if (buffer, number) not in journal:
                buffer.prepare(place)
                journal[buffer, number] = buffer.copy_page(number)

    def report(
        self,
        op: Op,
        kind: Kind,
        message: str,
        fix: str | None = None,
        severity: Severity | None = None,
        *,
        core: Core | None = None,
        related: tuple[tuple[str, Span], ...] = (),
    ) -> Finding:
        """There is one finding a site and kind. Later ones only add to its count, unless they are graver."""
        severity = severity or usual_severity(kind)
        earlier = self.findings.get((op, kind))
        if earlier and (earlier.severity == "error" or severity == "warning"):
            finding = replace(earlier, count=earlier.count + 1)
        else:
            if severity == "error":
                self.last_error_step = self.position
            where = core.name if core and len(self.cores) > 1 else None
            finding = Finding(
                kind, severity, message, op.span, op.name, fix, self.position, where, 1, related
            )
        self.findings[op, kind] = finding
        return finding

    def choose_next(self, current: Core) -> None:
        self.thread = scheduler.choose(self, current)
        if self.thread:
            return
        if any(core.issue.frame or core.queues for core in self.cores):
            scheduler.report_deadlock(self)
            self.halted_by = next(f for f in self.findings.values() if f.kind == "deadlock")
        else:
            for observer in self.observers:
                observer.finish()

    def _halt(self, step: Step, fault: Fault) -> None:
        step.frame.pc = step.frame.code.index(step.instruction)
        op = step.instruction.op
        self.halted_by = self.report(op, fault.kind, fault.message, fault.fix, "error", core=step.core)
        self.thread = None

    def _explain(self, instruction: Instruction, error: Exception) -> Fault:
        """Operands that break an instruction's rules may leave it nothing to compute. Else we erred."""
        op = instruction.op
        if isinstance(error, MemoryError):
            return Fault("capacity", f"{op.name} needs more memory than this computer gives ptodbg")
        if broken := instruction.broken_rule or self.findings.get((op, "constraint")):
            return Fault("constraint", broken.message, broken.fix)
        message = f"ptodbg failed to run {op.name} on these operands ({type(error).__name__}: {error})"
        return Fault("unsupported", message, "If the operands are valid, this is a fault of ptodbg's.")
