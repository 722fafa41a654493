"""One program on one device, and moving through its steps."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ptodbg.checks.choosing import device_checks
from ptodbg.checks.outputs import Outputs
from ptodbg.checks.spills import Spills
from ptodbg.isa.define.wording import sync_words
from ptodbg.launch.arguments import Argument
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.preparing import prepare
from ptodbg.machine.cells import Made
from ptodbg.machine.code import Frame, Instruction, Routine
from ptodbg.machine.core import Core, Step
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import Place
from ptodbg.machine.observers import Observers
from ptodbg.machine.tasks import Host
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Assumption, Finding, UsageError, owning_faults
from ptodbg.program.source import Source, Span
from ptodbg.replay.collector import paused_collector
from ptodbg.replay.extents import Extents
from ptodbg.replay.history import History
from ptodbg.replay.interrupts import held_interrupt

Reason = TypeVar("Reason")
_STRIDE = 64
"""The most steps between two looks at Ctrl-C and at the clock."""


class HeldEdit(NamedTuple):
    """Of a value outside memory."""

    before: Made
    after: Made
    chosen: Array
    """The cells that were set. Of a mask, the bits."""


class Edit(NamedTuple):
    position: int
    core: int
    target: str
    stored: Array
    place: Place | None
    """The memory that it wrote, or else:"""
    held: HeldEdit | None


class Timeline:
    def __init__(self, source: Source, options: LaunchOptions) -> None:
        with paused_collector(), owning_faults(Span(source, 0, 0), "reading the program"):
            prepared = prepare(source, options)
        self.source, self.options, self.inputs = source, options, prepared.inputs
        self.linker, self.entry, self.arguments = prepared.linker, prepared.entry, prepared.arguments
        self.program, self.device, self.cores = self.linker.program, prepared.device, prepared.device.cores
        self.history = History(self.device, options.history_mb << 20)
        self.edits: list[Edit] = []
        self.revision = 0
        """Each edit and each restart begins another. What was learnt of one says nothing of the next."""
        self.selected_core: Core | None = None
        """The core whose names the user asked to see, in place of the one that runs."""
        self.notices: list[Finding] = []
        """Findings about the run as a whole."""
        self.on_progress: Callable[[], None] | None = None
        self._watch()

    def _watch(self) -> None:
        """Sets the checks on a run that has taken no step."""
        routines = self.linker.routines
        self.extents = Extents(self.device.ledger, self.arguments, [routines[each] for each in self.entry])
        self.stores = Outputs({a.buffer for a in self.arguments if a.buffer and a.origin != "unwritten"})
        self.spills = Spills()
        checks = device_checks(
            self.device.launch, self._routines_of, self.options.sync, sync_words, self.spills
        )
        self.device.observers = Observers(lambda launch: [self.extents, *checks(launch), self.stores])
        self.device.observers.enter(self.device.launch)

    def _routines_of(self, launch: Launch[Core]) -> list[Routine]:
        """A task's kernels are in one file, with all that they call."""
        files = {function.span.source for function in launch.functions}
        routines = self.linker.routines.values()
        return [each for each in routines if not launch.host or each.function.span.source in files]

    # Moving

    @property
    def position(self) -> int:
        return self.device.position

    @property
    def finished(self) -> bool:
        return self.device.thread is None

    @property
    def completed(self) -> bool:
        return self.finished and self.device.halted_by is None

    @property
    def sources(self) -> list[Source]:
        return [self.source, *self.program.headers]

    def add_source_folder(self, folder: str | Path) -> None:
        """Where the Python that the program was compiled from is now."""
        if not (path := Path(folder).expanduser()).is_dir():
            raise UsageError(f"there is no folder {folder}")
        for source in self.sources:
            source.originals.folders.insert(0, path)

    def advance(
        self,
        stop: Callable[[], Reason | None] | None = None,
        *,
        end: int = sys.maxsize,
        at_errors: bool = False,
    ) -> Reason | None:
        """Takes steps until `stop` gives a reason after one, the position is `end`, or none is left.

        `at_errors` says that it can have a reason only after a new error, and need not be asked at each step.
        """
        device, run, is_watched = self.device, self.history.run, stop and not at_errors
        with held_interrupt() as interrupted, np.errstate(all="ignore"):
            while device.thread and (position := device.position) < end and not interrupted:
                run(position + 1 if is_watched else min(end, position - position % _STRIDE + _STRIDE))
                if stop and (reason := stop()):
                    return reason
                if self.on_progress and not device.position % _STRIDE:
                    self.on_progress()
        return None

    def seek(self, position: int) -> None:
        with held_interrupt():
            self.history.seek(position := max(position, 0))
        if self.position < position:
            self.advance(end=position)

    def replay(self, end: int) -> Iterator[Step]:
        """The steps from here to a position, each while the machine stands just after it."""
        with held_interrupt() as interrupted, np.errstate(all="ignore"):
            while self.device.thread and self.position < end and not interrupted:
                self.history.run(self.position + 1)
                assert self.device.last
                yield self.device.last
                if self.on_progress and not self.position % _STRIDE:
                    self.on_progress()

    def note_edit(self, edit: Edit) -> None:
        self.edits.append(edit)
        self.revision += 1
        self.device.ledger.is_open = True
        if self.device.thread:
            self.device.choose_next(self.device.thread.core)
        self.history.note_edit()

    def forget_history(self) -> None:
        """Back to the launch, with no edit, and with nothing found or checked."""
        self.edits = []
        self.revision += 1
        self.history.forget()
        if isinstance(self.device.launch, Host):
            self.device.launch.forget()
        if self.device.thread:  # Else it is stuck before its first step, and has said so.
            self.device.ledger.clear()
        self._watch()

    @contextmanager
    def excursion(self) -> Iterator[None]:
        """For looking at other moments, and coming back."""
        here, core = self.position, self.selected_core
        try:
            yield
        finally:
            self.seek(here)
            self.selected_core = core

    @contextmanager
    def at_launch(self) -> Iterator[None]:
        with self.excursion():
            self.history.go_to_launch()
            yield

    @property
    def output(self) -> list[tuple[int, str]]:
        """What the program has printed so far, with the step of each piece."""
        return self.device.ledger.printed()

    @property
    def assumptions(self) -> list[Assumption]:
        return list(self.device.launch.assumptions)

    def outputs(self) -> list[Argument]:
        """The arguments that the program has written to."""
        return [a for a in self.arguments if a.buffer and self.extents.of(a.buffer).is_written]

    # The core in view

    @property
    def core(self) -> Core:
        device = self.device
        running = device.thread.core if device.thread else device.last and device.last.core
        core = self.selected_core or running or self.cores[0]
        if core.phase == "new":
            core.wake()
        elif core.phase == "dropped":
            self._recall(core)
        return core

    def _recall(self, core: Core) -> None:
        """Fetches an ended block from the past, so that it can be looked at."""
        with self.excursion():
            self.seek(core.dropped_at)
            kept = self.device.block_as_it_is(core)
        for (holder, key), state in kept.items():
            self.device.journal.put(holder, key, state)

    def core_numbered(self, number: int) -> Core:
        count = len(self.device.launch.cores) + sum(len(task.cores) for task in self.device.tasks)
        if not 0 <= number < count:
            raise UsageError(f"there is no core {number}: they are numbered from 0 to {count - 1}")
        return self.cores[number]

    @contextmanager
    def viewing(self, core: Core | None) -> Iterator[None]:
        """None stands for the core that runs."""
        before, self.selected_core = self.selected_core, core
        try:
            yield
        finally:
            self.selected_core = before

    def stack(self) -> list[Frame]:
        """The frames of the core in view, the innermost first."""
        thread = self.device.thread
        frame = thread.frame if thread and thread.core is self.core else self.core.issue.frame
        return frame.stack() if frame else []

    @property
    def current_instruction(self) -> Instruction | None:
        """What the core in view runs next, or failed to run."""
        stack = self.stack()
        return stack[0].code[stack[0].pc] if stack else None

    @property
    def source_in_view(self) -> Source:
        """The program's own, or the header that the run is in."""
        instruction = self.current_instruction or (self.device.last and self.device.last.instruction)
        return instruction.op.span.source if instruction else self.source
