"""One program on one device: moving through its steps, and reading its names."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ptodbg.checks.choosing import device_checks
from ptodbg.checks.outputs import Outputs
from ptodbg.checks.spills import Spills
from ptodbg.isa.define.wording import sync_words
from ptodbg.launch.arguments import Argument
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.preparing import prepare
from ptodbg.launch.sources import is_cpp
from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.code import Frame, Instruction, Routine
from ptodbg.machine.core import MAX_BUFFER_BYTES, Core, Step
from ptodbg.machine.events import Access
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import NEVER_WRITTEN, Place, dense_strides
from ptodbg.machine.observers import Observers
from ptodbg.machine.targets import MAX_THREADS, REGISTER_BYTES
from ptodbg.machine.tasks import Host, Task
from ptodbg.machine.threads import Threads, is_per_thread
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Assumption, Finding, UsageError, did_you_mean, owning_faults
from ptodbg.program.ops import Variable
from ptodbg.program.source import Source, Span
from ptodbg.program.types import ShapedType, Type, format_shape
from ptodbg.replay.collector import paused_collector
from ptodbg.replay.contents import Contents, Look, address, contents_of, in_memory
from ptodbg.replay.expressions import Expression
from ptodbg.replay.extents import Extents
from ptodbg.replay.history import History
from ptodbg.replay.interrupts import held_interrupt
from ptodbg.replay.locator import Moment
from ptodbg.replay.members import fields_in_memory, listed_tensors, members_of, with_dots
from ptodbg.replay.threads import BUILT_IN, built_in, held_by_threads, local_array, of_one

Reason = TypeVar("Reason")
_STRIDE = 64
"""The most steps between two looks at Ctrl-C and at the clock."""


class Binding(NamedTuple):
    variable: Variable
    frame: Frame

    @property
    def value(self) -> Any:
        return self.frame.values[self.variable.slot]

    @property
    def type(self) -> Type:
        """With the sizes that the run has given it."""
        value, type = self.value, self.variable.type
        if isinstance(value, Tile):
            return value.type
        if is_per_thread(value, type):
            return type
        is_sized = isinstance(value, Cells) or (isinstance(value, View) and not value.is_endless)
        return replace(type, sizes=value.shape) if is_sized and isinstance(type, ShapedType) else type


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


class Execution:
    def __init__(self, source: Source, options: LaunchOptions) -> None:
        with paused_collector(), owning_faults(Span(source, 0, 0), "reading the program"):
            prepared = prepare(source, options)
        self.source, self.options, self.inputs = source, options, prepared.inputs
        self.linker, self.entry, self.arguments = prepared.linker, prepared.entry, prepared.arguments
        self.program, self.device, self.cores = self.linker.program, prepared.device, prepared.device.cores
        self.history = History(self.device, options.history_mb << 20)
        self.edits: list[Edit] = []
        self.selected_core: Core | None = None
        """The core whose names the user asked to see, in place of the one that runs."""
        self.selected_thread: int | None = None
        """In SIMT code, the thread whose values are shown, in place of all of theirs."""
        self._own_sigil = "" if is_cpp(source) else "%"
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
    def current_instruction(self) -> Instruction | None:
        """What the core in view runs next, or failed to run."""
        stack = self.stack()
        return stack[0].code[stack[0].pc] if stack else None

    @property
    def source_in_view(self) -> Source:
        """The program's own, or the header that the run is in."""
        instruction = self.current_instruction or (self.device.last and self.device.last.instruction)
        return instruction.op.span.source if instruction else self.source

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
        self.device.ledger.is_open = True
        if self.device.thread:
            self.device.choose_next(self.device.thread.core)
        self.history.note_edit()

    def forget_history(self) -> None:
        """Back to the launch, with no edit, and with nothing found or checked."""
        self.edits = []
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

    # Names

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

    @property
    def _sigil(self) -> str:
        """An orchestration is C++, and its kernels may be MLIR."""
        if not self.device.launch.is_one_of_many:
            return self._own_sigil
        return "" if self.linker.routines[self.core.launch.functions[0]].code[0].op.statement else "%"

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

    def expression(self, text: str) -> Expression:
        """Read, and seen to mention only names that the program has."""
        expression = Expression(text if self._sigil else with_dots(text), self._is_name)
        for name in expression.names:
            self.require_key(name)
        return expression

    def _is_name(self, name: str) -> bool:
        is_variable = any(not v.is_temporary for f in self.linker.routines for v in f.named(name))
        return (
            is_variable
            or name in self._in_scope()
            or self._field(name) is not None
            or self._is_built_in(name)
        )

    def _is_built_in(self, name: str) -> bool:
        """As `threadIdx.x` is, unless the program has its own."""
        routines = self.linker.routines.values()
        return (
            BUILT_IN.fullmatch(name) is not None
            and all(v.is_temporary for each in routines for v in each.function.named(self.spelling(name)))
            and any(instruction.in_threads for each in routines for instruction in each.code)
        )

    @property
    def threads(self) -> Threads | None:
        """Of the core in view, while it is in SIMT code."""
        return next((frame.threads for frame in self.stack()), None)

    def select_thread(self, number: int | None) -> None:
        count = self.threads.count if self.threads else MAX_THREADS
        if not any(each.in_threads for routine in self.linker.routines.values() for each in routine.code):
            raise UsageError("the program has no SIMT code, so no threads")
        if number is not None and not 0 <= number < count:
            raise UsageError(f"there is no thread {number}: they are numbered from 0 to {count - 1}")
        self.selected_thread = number

    def as_selected(self, key: str, most: int | None = None) -> Contents:
        """The contents, in the thread that the user has chosen, if any."""
        return of_one(self.contents(key, most), self.selected_thread)

    def _field(self, name: str) -> Place | None:
        """Of a C++ struct in memory, or a tensor of a list."""
        if self._sigil or not re.search(r"[.[]", name):
            return None
        return dict([*fields_in_memory(self.bindings()), *listed_tensors(self.arguments)]).get(name)

    def members(self, name: str) -> list[str]:
        """The names of the parts of a C++ struct, or of an array of them."""
        if self._sigil:
            return []
        bindings, in_scope = self.bindings(), self._in_scope()
        if name in in_scope and isinstance(
            in_scope[name].value, View
        ):  # Its elements say more than its fields.
            return []
        fields = [field for field, _ in (*fields_in_memory(bindings), *listed_tensors(self.arguments))]
        near = members_of(name, [*in_scope, *fields])
        return near if near or name in in_scope else members_of(name, bindings)

    def require_key(self, key: str) -> None:
        """Raises unless `contents` could give it at some point of the run."""
        if key.isdecimal():
            self._argument(int(key))
            return
        if self._field(key) or self._is_built_in(key):
            return
        with suppress(NoValueError):
            self.contents(key) if re.fullmatch(r"ret\d+", key) else self.binding(key)

    def _argument(self, position: int) -> Argument:
        if argument := next((a for a in self.arguments if a.position == position), None):
            return argument
        raise UsageError(f"the program has no argument {position}")

    def evaluate(self, text: str) -> Contents:
        return self.expression(text).evaluate(self.as_selected)

    def stack(self) -> list[Frame]:
        """The frames of the core in view, the innermost first."""
        thread = self.device.thread
        frame = thread.frame if thread and thread.core is self.core else self.core.issue.frame
        return frame.stack() if frame else []

    def spelling(self, name: str) -> str:
        """MLIR's names may be given without their `%`."""
        return self._sigil + name.removeprefix("%")

    def bindings(self) -> dict[str, Binding]:
        """Every name that has a value. Where a function reuses one, the latest to be set has it."""
        last = self.device.last
        frames = [*self.stack(), *([last.frame] if last and last.core is self.core else [])]
        frames += sorted(self.core.returned.values(), key=lambda frame: frame.caller is not None)
        found: dict[str, Binding] = {}
        for frame in reversed(frames):
            variables = [
                v
                for v in frame.routine.function.variables
                if frame.values[v.slot] is not None and not v.is_temporary
            ]
            found |= {v.name: Binding(v, frame) for v in sorted(variables, key=lambda v: frame.born[v.slot])}
        return found | self._in_scope()

    def _in_scope(self) -> dict[str, Binding]:
        """In C++, what each name means at the current statement, which at the end is the kernel's last."""
        frame = next(iter(self.stack() or self.core.returned.values()), None)
        if self._sigil or not frame:
            return {}
        statement = frame.code[frame.pc if self.stack() else -1].op.statement
        names = statement.names if statement else {}
        return {name: Binding(v, frame) for name, v in names.items() if frame.values[v.slot] is not None}

    def binding(self, name: str) -> Binding:
        name = self.spelling(name)
        if binding := self._in_scope().get(name):
            return binding
        for frame in self.stack()[:1]:  # The usual case, and the one that breakpoint conditions repeat.
            variables = [v for v in frame.routine.function.named(name) if frame.values[v.slot] is not None]
            if variables:  # A temporary is named after the variable that it was converted from.
                return Binding(max(variables, key=lambda v: (not v.is_temporary, frame.born[v.slot])), frame)
        if binding := (bindings := self.bindings()).get(name) or bindings.get(f"{name}#0"):
            return binding
        if host := self.core.launch.host:
            with self.viewing(host), suppress(UsageError):
                return self.binding(name)
        variables = [variable for function in self.linker.routines for variable in function.variables]
        bare = name.removeprefix("%")
        spellings = (bare, f"%{bare}") if self.device.launch.is_one_of_many else (name, f"{name}#0")
        if variable := next((v for v in variables if v.name in spellings), None):
            where = f" Line {variable.definition.span.line} defines it." if variable.definition else ""
            raise NoValueError(
                f"{name} has no value {'on this core' if self.selected_core else 'yet'}.{where}"
            )
        if members := self.members(name):
            raise UsageError(f"{name} has several parts. Name one: {', '.join(members[:12])}")
        if not self._sigil and name in re.findall(r"\w+", self.source_in_view.text):
            raise UsageError(
                f"{name} is no variable of this run. "
                "Macros, template arguments and constants outside functions are built into the code."
            )
        hint = did_you_mean(name, {variable.name for variable in variables if not variable.is_temporary})
        raise UsageError(f"the program has no {name}. {hint or ''}".rstrip())

    def contents(self, key: str | int, most: int | None = None) -> Contents:
        """Of a name, of an argument by its position, or of a result such as `ret0`. `most` is a Look's."""
        key = str(key)
        if self.completed and self.device.launch.is_one_of_many:  # No local of its name is left to hide it.
            key = next((str(a.position) for a in self.arguments if a.variable.name == key), key)
        if key.isdecimal():
            argument = self._argument(int(key))
            return self.describe(argument.variable, argument.value_on(self.core), 0, most)
        if key.startswith("ret") and key[3:].isdecimal():
            if int(key[3:]) >= len(self.entry[0].result_types):
                raise UsageError(f"the program has no result {key}")
            if "results" not in self.cores[0].state:
                raise NoValueError(f"{key} has no value until the function returns")
            variable, value = self.cores[0].state["results"][int(key[3:])]
            born = self.cores[0].returned[self.entry[0].name].born[variable.slot]
            return replace(self.describe(variable, value, born, most), name=key)
        if self._is_built_in(key):
            if not self.threads:
                raise NoValueError(f"{key} has no value outside SIMT code")
            return built_in(key, self.core, self.threads)
        if place := self._field(key):
            field = in_memory(
                key, f"{format_shape(place.shape)} {place.element}".lstrip(), place, self.look(most)
            )
            return field if place.shape else replace(field, form="scalar")
        binding = self.binding(key)
        if (host := self.core.launch.host) and binding.variable in self._variables_of_host:
            with self.viewing(host):
                return self.contents(key, most)
        born = binding.frame.born[binding.variable.slot]
        return replace(self.describe(binding.variable, binding.value, born, most), name=self.spelling(key))

    @cached_property
    def _variables_of_host(self) -> set[Variable]:
        return set(self.entry[0].variables)

    def shape_of(self, argument: Argument) -> tuple[tuple[int, ...], int]:
        """Of an argument in memory, with the size of its elements."""
        value = argument.value
        shape = (
            self._pointed_shape(Pointer(value.buffer, value.element)) if self._is_open(value) else value.shape
        )
        return shape, value.element.size

    def _is_open(self, value: Any) -> bool:
        """Whether only the run tells how much memory it stands for."""
        is_argument = isinstance(value, View) and any(a.value is value for a in self.arguments)
        return isinstance(value, Pointer) or (is_argument and value.buffer.size == MAX_BUFFER_BYTES)

    def describe(
        self, variable: Variable, value: Any, born: int | None = None, most: int | None = None
    ) -> Contents:
        look = self.look(most)
        if is_per_thread(value, variable.type):
            whole, last = contents_of(variable, value, born, look), self.device.last
            if last and last.instruction.in_threads and last.threads.count == whole.shape[0]:
                whole = replace(whole, just_written=whole.just_written & last.threads.mask_for(whole.stored))
            return held_by_threads(whole, variable, value, self.core, self.threads)
        if isinstance(value, Pointer) and value.buffer.thread_bytes:
            return local_array(variable.name, value, look, self.threads)
        if self._is_open(value):
            pointer = Pointer(value.buffer, value.element, value.offset, end=getattr(value, "end", None))
            return self._behind_pointer(variable.name, pointer, look)
        return contents_of(variable, value, born, look)

    def look(self, most: int | None = None) -> Look:
        return Look(Moment(self.core.number, self.position), self.last_writes(), most)

    def last_writes(self) -> list[Access]:
        last = self.device.last
        return [access for access in last.accesses if access.is_write] if last else []

    def outputs(self) -> list[Argument]:
        """The arguments that the program has written to."""
        return [a for a in self.arguments if a.buffer and self.extents.of(a.buffer).is_written]

    def _behind_pointer(self, name: str, pointer: Pointer, look: Look) -> Contents:
        shape, buffer = self._pointed_shape(pointer), pointer.buffer
        where = str(buffer.space) if buffer.name == name else address(pointer)
        return in_memory(
            name, f"{format_shape(shape)} {pointer.element} in {where}", pointer.window(shape), look
        )

    def _pointed_shape(self, pointer: Pointer) -> tuple[int, ...]:
        """To the end of its tensor or argument, or a little past what is written of its memory."""
        buffer, size = pointer.buffer, pointer.element.size
        end, shapes = buffer.size, []
        for _, _, tensor in self.core.launch.operands if isinstance(self.core.launch, Task) else ():
            is_start = (tensor.buffer, tensor.offset, tensor.element.size) == (buffer, pointer.offset, size)
            if is_start and tensor.strides == dense_strides(tensor.shape):
                return tensor.shape
        if pointer.end is not None and pointer.offset < pointer.end:
            end = min(pointer.end, end)
        elif buffer.is_whole_memory and buffer.shadow is not None:
            written = np.flatnonzero(buffer.shadow[max(pointer.offset, 0) :] != NEVER_WRITTEN)
            end = min(
                pointer.offset + (int(written.max(initial=0)) // REGISTER_BYTES + 2) * REGISTER_BYTES, end
            )
        elif buffer.is_argument:
            extent = self.extents.of(buffer)
            argument = next(a for a in self.arguments if a.buffer is buffer)
            shapes = [shape for shape in (argument.shape, extent.shape) if shape and not pointer.offset]
            if end == MAX_BUFFER_BYTES:
                own = argument.value.element.size
                end = max(
                    extent.reach, prod(extent.shape) * own, prod(getattr(argument.value, "shape", [0])) * own
                )
        count = max(end - pointer.offset, 0) // size
        return max((shape for shape in shapes if prod(shape) == count), key=len, default=(count,))


class NoValueError(UsageError):
    """The name exists, but the run has not given it a value at this point."""
