"""Why an element has its value: the step that made it and its sources, and theirs, back to the inputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ptodbg.explain.taint import data_dependent
from ptodbg.explain.writers import Past, Write
from ptodbg.isa.families.mapping import Computation, Selection
from ptodbg.machine.bits import BitPlace
from ptodbg.machine.cells import Cells, Index, Made, unravel
from ptodbg.machine.code import Frame, Instruction
from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Pointer, Tile
from ptodbg.program.findings import UsageError
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Trait, Use
from ptodbg.program.types import ScalarType, format_shape
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution

LONGEST_TRAIL = 5000


@dataclass(frozen=True)
class Derivation:
    kind: Literal["step", "input", "constant", "unwritten", "edit", "bytes", "counter"]
    step: int = 0
    instruction: Instruction | None = None
    sources: tuple[Cause, ...] = ()
    note: str = ""
    computes: bool = False
    """The step did more than move the element."""


@dataclass(eq=False)
class Cause:
    """One element at one moment. What is behind it is worked out when it is first asked for."""

    name: str
    index: Index
    value: Cells | None
    """None for a view or another descriptor."""
    key: Any
    """The same for the same element at the same moment."""
    derive: Callable[[], Derivation] = field(repr=False)
    role: str = ""
    decides: bool = False
    """It is a mask lane, a condition or an address, not data."""

    @cached_property
    def derivation(self) -> Derivation:
        return self.derive()

    @property
    def label(self) -> str:
        return f"{self.name}[{', '.join(map(str, self.index))}]" if self.index else self.name

    @property
    def number(self) -> float:
        return float(np.real(self.value.numbers).flat[0]) if self.value is not None else 0.0

    @property
    def is_nan(self) -> bool:
        return not self.is_undefined and self.number != self.number

    @property
    def is_undefined(self) -> bool:
        return self.value is not None and bool(self.value.undefined_array.any())

    @property
    def is_nonfinite(self) -> bool:
        return self.value is not None and not self.is_undefined and not np.isfinite(self.value.numbers).all()


def _one(cells: Cells, index: Index) -> Cells:
    undefined = None if cells.undefined is None else np.asarray(cells.undefined[index])
    return Cells(np.asarray(cells.values[index]), cells.element, undefined)


class Tracer:
    """Its causes move the machine as they are derived: use them inside an excursion."""

    def __init__(self, execution: Execution) -> None:
        self._execution, self._edits, self._past = execution, execution.edits, Past(execution)
        self._now = execution.position
        self._shapes = {a.buffer: execution.shape_of(a) for a in execution.arguments if a.buffer}

    def element(self, text: str, index: Index | None = None) -> Cause:
        """Of an expression such as `%out[3, 5]`. A whole value stands for its most suspect element."""
        execution = self._execution
        expression = execution.expression(
            text if index is None else f"{text}[{', '.join(map(str, index)) or '()'}]"
        )
        if expression.root is None:
            raise UsageError(f"`why` takes a name or an element of one, such as %out[3, 5], not `{text}`")
        whole = execution.contents(expression.root)
        at = _most_suspect(whole, np.ravel(expression.selection(whole, execution.contents)), text)
        value = Cells(np.asarray(whole.stored[at]), whole.element, np.asarray(~whole.defined[at]))
        if whole.place:
            cause = self._in_memory(whole.name, at, value, whole.place, at, self._now + 1)
            if whole.form == "tile" and not whole.valid[at]:
                note = f"it is outside the valid region, which is {format_shape(whole.valid_part().shape)}"
                return replace(cause, derive=lambda: replace(cause.derivation, note=note))
            return cause
        variable, frame = execution.result_binding(expression.root)
        stride = len(whole.mask_bits) // whole.stored.size if whole.mask_bits is not None else 1
        cause = self._in_frame(variable, frame, tuple(i * stride for i in at), self._now + 1)
        return replace(cause, name=whole.name, index=at)

    def written(self, step: Step, access: Access, position: Index) -> Cause:
        return self._as_written(Write(step, access, position))

    def last_write(self, place: Place) -> Write | None:
        return self._past.last_write(place.buffer, place.low, self._now + 1)

    # Elements in memory

    def _in_memory(
        self, name: str, index: Index, value: Cells, place: Place, at: Index, before: int
    ) -> Cause:
        offset = int(self._past.offsets(place)[at])
        bit = int(place.positions[at]) % 8 if isinstance(place, BitPlace) else None
        span = range(offset, offset + place.element.size)
        key = (place.buffer, offset, bit, len(span), before)
        return Cause(name, index, value, key, lambda: self._derive_bytes(place, span, bit, before))

    def _derive_bytes(self, place: Place, span: range, bit: int | None, before: int) -> Derivation:
        buffer, past = place.buffer, self._past
        if not 0 <= span.start < span.stop <= buffer.size:
            return Derivation("unwritten", note=f"it lies outside {buffer.name}")
        writes: list[Write] = []
        byte, is_covered = span.start, True
        while byte < span.stop:
            write = past.last_write(buffer, byte, before, bit=bit)
            is_covered &= write is not None
            writes += [write] if write else []
            its = write and write.access.place
            byte = int(past.offsets(its)[write.position]) + its.element.size if write and its else byte + 1
        latest = max((write.step.number for write in writes), default=0)
        for edit in reversed(self._edits):
            if (
                latest <= edit.position < before
                and edit.place
                and edit.place.buffer is buffer
                and span.start in edit.place.byte_offsets()
            ):
                return Derivation("edit", edit.position)
        if not writes:
            return self._derive_unwritten(place, span.start, before)
        if len(writes) == 1 and is_covered and writes[0].access.place.element is place.element:
            return self._derive_write(writes[0])
        parts = tuple(self._as_written(write) for write in writes)
        return Derivation("bytes", sources=parts, note=f"these bytes, read as {place.element}")

    def _as_written(self, write: Write) -> Cause:
        step, place, cells, at = write.step, write.access.place, write.access.cells, write.position
        name, index = self._address(step, place, at, is_write=True)
        value = _one(cells.broadcast_to(place.shape), at)
        return Cause(name, index, value, (step.number, id(place), at), lambda: self._derive_write(write))

    def _derive_write(self, write: Write) -> Derivation:
        place, cells = write.access.place, write.access.cells
        derivation = self._derive_cells(write.step, cells.broadcast_to(place.shape), write.position)
        if write.step.instruction.has_use(write.step.role(place, True), Use.SCRATCH):
            return replace(derivation, note=f"{write.step.name(place, True)} was its scratch space")
        return derivation

    def _derive_unwritten(self, place: Place, byte: int, before: int) -> Derivation:
        buffer = place.buffer
        skipped = self._past.last_write(buffer, byte, before, masked_off=True)
        argument = next((a for a in self._execution.arguments if a.buffer is buffer), None)
        is_input = argument is not None and argument.origin != "unwritten"
        if skipped and not (is_input and before <= self._now):
            lane = int(np.ravel_multi_index(skipped.position, skipped.access.place.shape))
            derivation = self._derive_write(skipped)
            deciding = tuple(
                s for s in derivation.sources if skipped.step.instruction.has_use(s.role, Use.GOVERNS)
            )
            return replace(derivation, kind="unwritten", sources=deciding, note=f"lane {lane} was masked off")
        if (
            argument
            and is_input
            and (
                buffer.shadow is None
                or not isinstance(argument.value, Tile)
                or byte in argument.value.place.byte_offsets()
            )
        ):
            return Derivation("input", note=argument.origin)
        for step, access in self._past.writes(buffer, before):
            if access.place.low < place.high and place.low < access.place.high:
                # A load may pad its rows as well. The user knows it by the first of its writes.
                first = next(a.place for a in step.accesses if a.is_write and a.place.buffer is buffer)
                note = (
                    f"the nearest write covered only {format_shape(first.shape)} of {step.name(first, True)}"
                )
                return Derivation("unwritten", step.number, step.instruction, note=note)
        return Derivation("unwritten")

    def _address(self, step: Step, place: Place, at: Index, is_write: bool = False) -> tuple[str, Index]:
        """In the program's terms: an element of the tile, else of the argument, else of what was accessed."""
        offset, size = int(self._past.offsets(place)[at]), place.element.size
        owner = getattr(place.owner, "owner", None) or place.owner
        if isinstance(owner, Tile):
            offsets = self._past.offsets(owner.whole)
            if (hits := np.flatnonzero((offsets <= offset) & (offset < offsets + owner.element.size))).size:
                return step.name(place, is_write), unravel(hits[0], owner.shape)
        elif place.buffer in self._shapes:
            shape, size = self._shapes[place.buffer]
            if 0 <= offset // size < np.prod(shape):
                return place.buffer.name, unravel(offset // size, shape)
        elif isinstance(owner, Pointer):
            return step.name(place, is_write), ((offset - owner.offset) // owner.element.size,)
        return step.name(place, is_write), at

    # Within one step

    def _derive_cells(self, step: Step, cells: Cells, index: Index) -> Derivation:
        sources: dict[Any, Cause] = {}
        notes: list[str] = []
        computes = False
        pending, seen = [(cells, index, False)], set()
        while pending:
            current, at, decides = pending.pop()
            origin = current.origin
            if (id(current), at) in seen or origin is None:
                continue
            seen.add((id(current), at))
            if isinstance(origin, Place | Made):
                leaf = replace(self._leaf(step, current, at), decides=decides)
                sources.setdefault(leaf.key, leaf)
                continue
            found = list(origin(at))
            # `seen` holds ids, so what they stand for must stay alive.
            seen.add(tuple(source for source, _ in found))  # type: ignore[arg-type]
            computes |= isinstance(origin, Computation)
            is_select = isinstance(origin, Selection)
            if isinstance(origin, Selection) and origin.inactive and found[0][0] is origin.if_false:
                notes.append(f"the lane is inactive, so {origin.inactive}")
            pending += [(s, i, decides or (is_select and n == 1)) for n, (s, i) in enumerate(found)][::-1]
        steering = [cause for cause in self._steering(step) if cause.key not in sources]
        return Derivation(
            "step",
            step.number,
            step.instruction,
            (*sources.values(), *steering),
            "; ".join(notes[:1]),
            computes,
        )

    def _leaf(self, step: Step, cells: Cells, at: Index) -> Cause:
        origin, value = cells.origin, _one(cells, at)
        if isinstance(origin, Place):
            cause = self._in_memory(*self._address(step, origin, at), value, origin, at, step.number)
            return replace(cause, role=step.role(origin, False) or "")
        assert isinstance(origin, Made)
        role = next((r for r, operand in (step.operands or {}).items() if operand is cells), "")
        variable = step.instruction.roles.get(role) or self._made_variable(origin, step)
        stride = getattr(variable.type, "lane_bytes", None) or 1
        index = tuple(i // stride for i in at)
        key = (origin, at)
        return Cause(
            variable.name, index, value, key, lambda: self._derive_made(origin, at, step.number), role
        )

    def _steering(self, step: Step) -> Iterator[Cause]:
        """The addresses, sizes and conditions around a step, where they depend on the inputs."""
        instruction, function = step.instruction, step.frame.routine.function
        dependent = data_dependent(function)
        deciding = [variable for variable in instruction.op.operands if variable in dependent]
        code, depth = step.frame.code, instruction.depth
        for outer in reversed(code[: code.index(instruction)]) if dependent else ():
            if outer.depth < depth and outer.op.regions:
                depth = outer.depth
                deciding += [variable for variable in outer.op.operands[:3] if variable in dependent]
        frame = self._frame_before(step.number) if deciding else None
        for variable in dict.fromkeys(deciding):
            if (
                frame
                and frame.values[variable.slot] is not None
                and not getattr(frame.values[variable.slot], "values", np.zeros(())).ndim
            ):
                yield replace(self._in_frame(variable, frame, (), step.number), decides=True)

    # Values outside memory

    def _frame_before(self, number: int) -> Frame:
        self._execution.seek(number - 1)
        thread = self._execution.device.thread
        assert thread and thread.frame
        return thread.frame

    def _made_variable(self, made: Made, user: Step) -> Variable:
        frame = self._past.step(made.step).frame if made.step else user.frame.stack()[-1]
        variables = frame.routine.function.variables
        return variables[made.slot] if made.slot < len(variables) else user.instruction.op.operands[0]

    def _in_frame(self, variable: Variable, frame: Frame, at: Index, before: int) -> Cause:
        held, made = frame.values[variable.slot], Made(frame.born[variable.slot], variable.slot)
        value = None
        if isinstance(held, Cells):
            value, made = _one(held, at), held.origin if isinstance(held.origin, Made) else made
        elif isinstance(variable.type, ScalarType):
            value = Cells(np.array(held, variable.type.element.dtype), variable.type.element)
        return Cause(variable.name, at, value, (made, at), lambda: self._derive_made(made, at, before))

    def _derive_made(self, made: Made, at: Index, before: int) -> Derivation:
        for edit in reversed(self._edits):
            if edit.slot == made.slot and made.step <= edit.position < before:
                return Derivation("edit", edit.position)
        if not made.step:
            origins = [a.origin for a in self._execution.arguments if a.variable.slot == made.slot]
            return Derivation("input", note=next(iter(origins), ""))
        step = self._past.step(made.step)
        op = step.instruction.op
        if op.is_constant:
            return Derivation("constant", step.number, step.instruction)
        if step.results and made.slot in step.results:
            return self._derive_cells(step, step.results[made.slot], at)
        frame = self._frame_before(step.number)
        operands = [
            replace(self._in_frame(v, frame, (), step.number), role=_role(step, v))
            for v in op.operands
            if np.ndim(getattr(frame.values[v.slot], "values", 0)) == 0
        ]
        if step.operands is not None:
            return Derivation("step", step.number, step.instruction, tuple(operands))
        return self._derive_passed(step, made, frame)

    def _derive_passed(self, step: Step, made: Made, before: Frame) -> Derivation:
        """A loop, branch, call or return only hands a value on."""
        operands = step.instruction.op.operands
        causes = [
            self._in_frame(v, before, (), step.number)
            if np.ndim(getattr(before.values[v.slot], "values", 0)) == 0
            else None
            for v in operands
        ]
        self._execution.seek(step.number)
        after = step.core.thread.frame or before
        filled = [v for v in after.routine.function.variables if after.born[v.slot] == step.number]
        position = next((i for i, v in enumerate(filled) if v.slot == made.slot), 0)
        is_loop = any(
            Trait.COUNTS in each.traits and each.op.regions[0][0].arguments[0] in filled[:1]
            for each in after.code
        )
        source = causes[position - len(filled)] if len(filled) - position <= len(causes) else None
        if source is None or (is_loop and position == 0):
            return Derivation("counter", step.number, step.instruction, tuple(self._steering(step)))
        derivation = source.derivation
        return replace(derivation, sources=(*derivation.sources, *self._steering(step)))


def trail(cause: Cause, is_on_it: Callable[[Cause], bool]) -> list[Cause]:
    """From an element back through sources that share its trouble, as far as there are any."""
    causes = [cause]
    while len(causes) < LONGEST_TRAIL and (
        earlier := next(filter(is_on_it, causes[-1].derivation.sources), None)
    ):
        causes.append(earlier)
    return causes


def nonfinite_trail(cause: Cause) -> list[Cause]:
    """Back to where a NaN or an Inf was made. A NaN made of a computed Inf is followed on to that."""
    chain = trail(cause, lambda each: each.is_nan if cause.is_nan else each.is_nonfinite)
    further = trail(chain[-1], lambda each: each.is_nonfinite)[1:]
    return chain + further if further and further[-1].derivation.sources else chain


def inputs_behind(root: Cause) -> Iterator[Cause]:
    pending, seen = [root], set()
    while pending:
        cause = pending.pop()
        if cause.key not in seen:
            seen.add(cause.key)
            pending += cause.derivation.sources
            if cause.derivation.kind == "input":
                yield cause


def _role(step: Step, variable: Variable) -> str:
    return next((role for role, operand in step.instruction.roles.items() if operand is variable), "")


def _most_suspect(whole: Contents, positions: Any, text: str) -> Index:
    if whole.form == "handle" or not positions.size:
        raise UsageError(f"{text} has no elements")
    contents = whole.rearranged(lambda array: array.reshape(-1)[positions])
    nonfinite = False if whole.element.is_packed else ~np.isfinite(contents.numbers)
    suspicion = contents.valid * (1 + 2 * ~contents.defined + nonfinite)
    return unravel(positions[suspicion.argmax()], whole.shape)


def formula_with_numbers(derivation: Derivation, text_of: Callable[[Cause], str]) -> str:
    """The right side of the step's formula, with a number for each operand that gave just one element."""
    assert derivation.instruction
    formula = derivation.instruction.formula.partition(" = ")[2] or derivation.instruction.formula
    formula = re.split(r";|, (?:or|for|in|packed) | in the valid ", formula)[
        0
    ]  # What follows is about other modes.
    roles, outputs = derivation.instruction.roles, derivation.instruction.outputs
    for role in {source.role for source in derivation.sources if source.role} | roles.keys():
        # One value may be given as several operands, as in `x + x`.
        same = {role} | {other for other in roles if role not in outputs and roles[other] is roles.get(role)}
        sources = [
            source for source in derivation.sources if source.role in same and source.value is not None
        ]
        if len(sources) == 1:
            formula = re.sub(rf"\b{role}\b(?!'s)(\[[^\]]*\])?", text_of(sources[0]), formula)
    for clause in derivation.instruction.op.clauses:
        if len(clause.items) == 1 and isinstance(mode := clause.items[0], str) and mode.isidentifier():
            formula = re.sub(rf"\b{re.escape(clause.name)}\b", mode, formula)
    return formula
