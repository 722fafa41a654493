"""A run, with what its names hold at the present step."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ptodbg.launch.arguments import Argument
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.sources import is_cpp
from ptodbg.machine.cells import Cells
from ptodbg.machine.code import Frame
from ptodbg.machine.core import MAX_BUFFER_BYTES
from ptodbg.machine.events import Access
from ptodbg.machine.memory import NEVER_WRITTEN, Place, dense_strides
from ptodbg.machine.targets import MAX_THREADS, REGISTER_BYTES
from ptodbg.machine.tasks import Task
from ptodbg.machine.threads import Threads, is_per_thread
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.findings import UsageError, did_you_mean
from ptodbg.program.ops import Variable
from ptodbg.program.source import Source
from ptodbg.program.types import ShapedType, Type, format_shape
from ptodbg.replay.contents import Contents, Look, address, contents_of, in_memory
from ptodbg.replay.expressions import Expression
from ptodbg.replay.locator import Moment
from ptodbg.replay.members import fields_in_memory, listed_tensors, members_of, with_dots
from ptodbg.replay.threads import BUILT_IN, built_in, held_by_threads, local_array, of_one
from ptodbg.replay.timeline import Timeline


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


class Execution(Timeline):
    def __init__(self, source: Source, options: LaunchOptions) -> None:
        super().__init__(source, options)
        self.selected_thread: int | None = None
        """In SIMT code, the thread whose values are shown, in place of all of theirs."""
        self._own_sigil = "" if is_cpp(source) else "%"

    @property
    def _sigil(self) -> str:
        """An orchestration is C++, and its kernels may be MLIR."""
        if not self.device.launch.is_one_of_many:
            return self._own_sigil
        return "" if self.linker.routines[self.core.launch.functions[0]].code[0].op.statement else "%"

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
                f"{variable.name.removesuffix('#0')} has no value {self._lacking(variable)}.{where}"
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

    def _lacking(self, variable: Variable) -> str:
        """A kernel that is not in view may have had it already."""
        in_view = (function.variables for function in self.core.launch.functions)
        is_elsewhere = self.device.tasks and not any(variable in each for each in in_view)
        return "on this core" if self.selected_core or is_elsewhere else "yet"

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
