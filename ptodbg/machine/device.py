"""The whole chip: global memory, the launches that run on it, and the taking of one step."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from ptodbg.machine import scheduler, spinning
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core, Step, Thread
from ptodbg.machine.journal import Changes, Journal
from ptodbg.machine.launch import Launch
from ptodbg.machine.ledger import Ledger
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observers
from ptodbg.machine.targets import Target
from ptodbg.machine.tasks import Host, Task, running_task
from ptodbg.program.findings import Fault, Finding, our_fault


class Standing(NamedTuple):
    """All that a checkpoint holds beside the journal's changes."""

    position: int
    thread: Thread | None
    last: Step | None
    halted_by: Finding | None
    ended: Core | None


class Device:
    def __init__(self, target: Target, max_steps: int | None = None) -> None:
        self.target, self.max_steps = target, max_steps
        self.journal, self.ledger, self.observers = Journal(), Ledger(), Observers()
        self.globals: dict[Hashable, Buffer] = {}
        """The global memory that programs make for themselves."""
        self.launch: Launch[Core]
        """The one that the user made. If it is a host program's, that makes the others."""
        self.position = 0
        self.thread: Thread | None = None
        """The one whose instruction runs next, or None when none can."""
        self.last: Step | None = None
        self.halted_by: Finding | None = None
        self._ended: Core | None = None
        """Of the block that the last step ended. It can be looked at until the next."""
        self._has_many_cores = False

    @property
    def next_instruction(self) -> Instruction | None:
        frame = self.thread and self.thread.frame
        return frame.code[frame.pc] if frame else None

    @property
    def cores(self) -> list[Core]:
        """By number. The list grows as the run comes to new tasks."""
        return self.launch.every_core if isinstance(self.launch, Host) else self.launch.cores

    @property
    def tasks(self) -> list[Task]:
        """Those submitted so far."""
        return self.launch.tasks_until(self.position) if isinstance(self.launch, Host) else []

    @property
    def standing(self) -> Standing:
        return Standing(self.position, self.thread, self.last, self.halted_by, self._ended)

    @standing.setter
    def standing(self, standing: Standing) -> None:
        self.position, self.thread, self.last, self.halted_by, self._ended = standing
        self.ledger.position = self.position

    def new_launch(self, blocks: int, defines: Mapping[str, str]) -> Launch[Core]:
        """With no cores yet."""
        return Launch(self.target, self.journal, self.ledger, self.globals, blocks, defines)

    def start(self, launch: Launch[Core]) -> None:
        self.launch, self._has_many_cores = launch, len(launch.cores) > 1 or launch.is_one_of_many
        self.choose_next(launch.cores[0])

    def run(self, end: int, due: int = sys.maxsize) -> None:
        """Takes at least one step, and goes on towards a position.

        It stops short after a new error, and once the position and the journal's work add up to `due`.
        """
        while thread := self.thread:
            self._run_straight(thread, end, due)
            number = self.position
            if number >= end or number + self.journal.work >= due or number in self.ledger.error_steps:
                break

    def _run_straight(self, thread: Thread, end: int, due: int) -> None:
        """As `run`, while there is nothing to schedule: in one frame, and on one side of the frontier."""
        journal, ledger, core, frame = self.journal, self.ledger, thread.core, thread.frame
        assert frame
        if self._ended:
            self._drop_block(self._ended)
        if core.saved_at != journal.epoch:
            core.wake()
        number, error_steps = self.position, ledger.error_steps
        one_too_many = 0 if self.max_steps is None else self.max_steps + 1
        ledger.is_open = is_new = number >= ledger.frontier
        if core.queues:
            end = number + 1
        elif not is_new:
            end = min(end, ledger.frontier)
        core.thread, core.frame, code = thread, frame, frame.code
        instruction = code[frame.pc]
        try:
            while True:
                frame.pc += 1
                ledger.position = number = number + 1
                core.step = step = Step(number, core, frame, instruction)
                core.pipe = instruction.pipe
                try:
                    if number == one_too_many:
                        raise _endless(number - 1)
                    if instruction.needs:
                        for need in instruction.needs(core):
                            core.take(need)
                    instruction.run(core)
                except Exception as error:
                    return self._halt(step, self._explain(instruction, error))
                if step.events:
                    if is_new:
                        self.observers.notify(step)
                    if self._has_many_cores and spinning.has_begun(step):
                        return self.choose_next(core)
                if thread.frame is not frame or (instruction := code[frame.pc]).needs:
                    break
                if number >= end or number + journal.work >= due or number in error_steps:
                    break
            if (frame := thread.frame) is None or core.queues or frame.code[frame.pc].needs:
                self.choose_next(core)
        except Exception as error:
            self._halt(step, our_fault(error, f"checking {step.instruction.op.name}"))
        finally:
            self.position, self.last = number, step
            if is_new:
                ledger.frontier = number
        return None

    def choose_next(self, current: Core) -> None:
        if task := running_task(current):
            current = task.cores[0]
        launch = current.launch
        self.thread = scheduler.choose(current)
        if all(core.has_ended for core in current.siblings):
            if self.ledger.is_open:
                self.observers.end_block(current.siblings)
            # The first block's results are those of the launch.
            self._ended = current if current.block or launch.host else None
        if self.thread:
            return
        if not all(core.has_ended for core in launch.cores):
            self.halted_by = scheduler.report_deadlock(launch)
        elif launch.host:
            self.thread = scheduler.choose(launch.host)

    def block_as_it_is(self, core: Core) -> Changes:
        """All that dropping the block would lose, in the form that the journal can put back."""
        kept: Changes = {(each, None): each.save() for each in core.siblings}
        return kept | {(b, page): b.save(page) for b in core.local.buffers() for page in b.written}

    def _drop_block(self, core: Core) -> None:
        changes, self._ended = self.journal.changes, None
        for each in core.siblings:
            each.drop(self.position)
        for buffer in core.local.buffers():
            for page in list(buffer.written):
                if (buffer, page) not in changes:
                    changes[buffer, page] = buffer.save(page)
                buffer.blank(page)
            buffer.release_if_blank()

    def _halt(self, step: Step, fault: Fault) -> None:
        step.frame.pc = step.frame.code.index(step.instruction)
        self.halted_by = step.core.report_at(
            step.instruction.op, fault.kind, fault.message, fault.fix, "error"
        )
        self.thread = None

    def _explain(self, instruction: Instruction, error: Exception) -> Fault:
        """Operands that break an instruction's rules may leave it nothing to compute. Else we erred."""
        op, broken = instruction.op, instruction.broken_rule
        if isinstance(error, MemoryError):
            return Fault("capacity", f"{op.name} needs more memory than this computer gives ptodbg")
        if isinstance(error, Fault) and not (error.kind == "constraint" and broken):
            return error
        if broken := broken or self.ledger.at_site(op, "constraint"):
            return Fault("constraint", broken.message, broken.fix)
        return our_fault(error, f"running {op.name}")


def _endless(steps: int) -> Fault:
    fix = "A loop may never end. If the run is only long, raise --max-steps."
    return Fault("capacity", f"the run has not ended after {steps} steps", fix)
