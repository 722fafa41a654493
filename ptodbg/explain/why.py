"""Why an element has its value: the step that made it and its sources, and theirs, back to the inputs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ptodbg.explain.causes import Cause, Derivation
from ptodbg.explain.taint import data_dependent
from ptodbg.explain.writers import Past, Write
from ptodbg.isa.families.mapping import Computation, Selection
from ptodbg.isa.families.moving import Regrouping
from ptodbg.machine.bits import BitPlace
from ptodbg.machine.cells import Cells, Index, Made, Source, unravel
from ptodbg.machine.code import Frame
from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.memory import Place
from ptodbg.machine.tasks import Host, Task
from ptodbg.machine.threads import Merge
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.numerics.elements import Element, i1
from ptodbg.program.findings import UsageError
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Trait, Use
from ptodbg.program.types import ScalarType, format_shape
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.replay.locator import Held, Spot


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
        subscript = "" if index is None else f"[{', '.join(map(str, index)) or '()'}]"
        contents = self._execution.evaluate(text + subscript)
        if contents.form == "handle" or not contents.stored.size:
            raise UsageError(f"{text} has no elements")
        return self.cell(contents, _most_suspect(contents))

    def cell(self, contents: Contents, at: Index) -> Cause:
        """Of a grid, as it was when the grid was made."""
        if (locator := contents.locator) is None:
            raise UsageError(
                f"`why` takes a name or an element of one, such as %out[3, 5], not `{contents.name}`"
            )
        name, index, spot = locator.name or contents.name, locator.index(at), locator.spot(at)
        value = Cells(np.asarray(contents.stored[at]), contents.element, np.asarray(~contents.defined[at]))
        if isinstance(within := locator.within, Held):
            derive = partial(self._derive_held, within, spot, value, locator.moment.core)
            return Cause(name, index, value, spot, derive, spot=spot)
        cause = self._in_memory(name, index, value, within, spot)
        if isinstance(tile := within.owner, Tile) and contents.form != "access" and not contents.valid[at]:
            note = f"it is outside the valid region, which is {format_shape(tile.valid)}"
            return replace(cause, derive=lambda: replace(cause.derivation, note=note))
        return cause

    def written(self, step: Step, access: Access, position: Index) -> Cause:
        return self._as_written(Write(step, access, position))

    def last_write(self, place: Place) -> Write | None:
        return self._past.last_write(place.buffer, place.low, self._now + 1)

    # Elements in memory

    def _in_memory(self, name: str, index: Index, value: Cells, place: Place, spot: Spot) -> Cause:
        return Cause(
            name, index, value, spot, lambda: self._derive_bytes(place, spot, value.element), spot=spot
        )

    def _spot(self, place: Place, at: Index, position: int) -> Spot:
        if isinstance(place, BitPlace):
            return Spot(place.buffer, int(place.positions[at]), 1, position)
        return Spot(place.buffer, 8 * int(self._past.offsets(place)[at]), 8 * place.element.size, position)

    def _derive_bytes(self, place: Place, spot: Spot, element: Element) -> Derivation:
        buffer, past, before = place.buffer, self._past, spot.position + 1
        span = range(spot.address // 8, (spot.address + spot.width + 7) // 8)
        bit = spot.address % 8 if spot.width == 1 else None
        if not 0 <= span.start < span.stop <= buffer.size:
            return Derivation("unwritten", note=f"it lies outside {buffer.name}")
        writes: list[Write] = []
        byte = span.start
        while byte < span.stop:
            write = past.last_write(buffer, byte, before, bit=bit)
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
        written = self._spot(writes[0].access.place, writes[0].position, spot.position)
        if len(writes) == 1 and written == spot and writes[0].access.place.element is element:
            return self._derive_write(writes[0])
        if spot.width == 1:
            return self._derive_write(writes[0], spot.address - written.address)
        parts = tuple(self._as_written(write) for write in writes)
        note = "one half of this byte" if spot.width < 8 else f"these bytes, read as {element}"
        return Derivation("bytes", sources=parts, note=note)

    def _as_written(self, write: Write) -> Cause:
        step, place, cells, at = write.step, write.access.place, write.access.cells, write.position
        name, index = self._address(step, place, at, is_write=True)
        value, spot = _one(cells.broadcast_to(place.shape), at), self._spot(place, at, step.number)
        key = (step.number, id(place), at)
        return Cause(name, index, value, key, lambda: self._derive_write(write), spot=spot)

    def _derive_write(self, write: Write, bit: int | None = None) -> Derivation:
        place, cells = write.access.place, write.access.cells
        derivation = self._derive_cells(write.step, cells.broadcast_to(place.shape), write.position, bit)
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
            is_reread = argument.value.element.size != place.element.size
            reread = f"; the {place.element} at that address" if is_reread else ""
            return Derivation("input", note=argument.origin + reread)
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
        elif each := place.buffer.thread_bytes:
            return place.buffer.name, (offset // each, offset % each // size)
        elif place.buffer in self._shapes:
            shape, size = self._shapes[place.buffer]
            if 0 <= offset // size < np.prod(shape):
                return place.buffer.name, unravel(offset // size, shape)
        elif not is_write and (whole := _allocation(step, place)) and 0 <= offset < place.buffer.size:
            # Another task wrote it, in which the reader's name for it may mean something else.
            return place.buffer.name, unravel(offset // whole.element.size, whole.shape)
        elif isinstance(owner, Pointer):
            return step.name(place, is_write), ((offset - owner.offset) // owner.element.size,)
        return step.name(place, is_write), at

    # Within one step

    def _derive_cells(self, step: Step, cells: Cells, index: Index, bit: int | None = None) -> Derivation:
        """With `bit`, of only that bit of the element."""
        sources: dict[Any, Cause] = {}
        notes: list[str] = []
        computes = False
        pending, seen = [(cells, index, bit, False)], set()
        while pending:
            current, at, bit, decides = pending.pop()
            origin = current.origin
            if (id(current), at, bit) in seen or origin is None:
                continue
            seen.add((id(current), at, bit))
            if isinstance(origin, Place | Made):
                leaf = replace(self._leaf(step, current, at, bit), decides=decides)
                sources.setdefault(leaf.key, leaf)
                continue
            found, bit = _sources(current, at, bit)
            # `seen` holds ids, so what they stand for must stay alive.
            seen.add(tuple(source for source, _ in found))  # type: ignore[arg-type]
            computes |= isinstance(origin, Computation)
            is_select = isinstance(origin, Selection)
            if isinstance(origin, Selection) and origin.inactive and found[0][0] is origin.if_false:
                notes.append(f"the lane is inactive, so {origin.inactive}")
            pending += [
                (s, i, None if n else bit, decides or (is_select and n == 1))
                for n, (s, i) in enumerate(found)
            ][::-1]
        steering = [cause for cause in self._steering(step) if cause.key not in sources]
        return Derivation(
            "step",
            step.number,
            step.instruction,
            (*sources.values(), *steering),
            "; ".join(notes[:1]),
            computes,
        )

    def _leaf(self, step: Step, cells: Cells, at: Index, bit: int | None) -> Cause:
        origin, value = cells.origin, _one(cells, at)
        if isinstance(origin, Place):
            (name, index), spot = self._address(step, origin, at), self._spot(origin, at, step.number - 1)
            lane = None
            if bit is not None and index and cells.element is not i1:
                truth = value.values.view(cells.element.unsigned.dtype) >> bit & 1
                value = Cells(np.asarray(truth != 0), i1, value.undefined)
                spot = spot._replace(address=spot.address + bit, width=1)
                lane = (*index[:-1], index[-1] * cells.element.bits + bit)
            cause = self._in_memory(name, index, value, origin, spot)
            return replace(cause, role=step.role(origin, False) or "", lane=lane)
        assert isinstance(origin, Made)
        role = next((r for r, operand in (step.operands or {}).items() if operand is cells), "")
        variable = step.instruction.roles.get(role) or self._made_variable(origin, step)
        stride = getattr(variable.type, "lane_bytes", None) or 1
        index = tuple(i // stride for i in at)
        spot = _held_spot(origin, cells, at, step.number - 1)
        key = _key(origin, at, step)
        return Cause(
            variable.name,
            index,
            value,
            key,
            lambda: self._derive_made(origin, at, step.number, step.core.number),
            role,
            spot=spot,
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
                yield replace(self._in_frame(variable, frame, step), decides=True, steers=True)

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

    def _in_frame(self, variable: Variable, frame: Frame, user: Step) -> Cause:
        """A scalar or a descriptor, as that step found it."""
        held, made = frame.values[variable.slot], Made(frame.born[variable.slot], variable.slot)
        value = None
        if isinstance(held, Cells):
            value, made = _one(held, ()), held.origin if isinstance(held.origin, Made) else made
        elif isinstance(variable.type, ScalarType):
            value = Cells(np.array(held, variable.type.element.dtype), variable.type.element)
        derive = partial(self._derive_made, made, (), user.number, user.core.number)
        return Cause(variable.name, (), value, _key(made, (), user), derive)

    def _derive_held(self, held: Held, spot: Spot, value: Cells, core: int) -> Derivation:
        variable, made, cells = held
        bits, before = cells.element.bits, spot.position + 1
        numbers = range(spot.address // bits, (spot.address + spot.width - 1) // bits + 1)
        if value.element is cells.element:
            return self._derive_made(made, unravel(numbers[0], cells.shape), before, core)
        parts = tuple(
            Cause(
                variable.name,
                at,
                _one(cells, at),
                (made, at),
                partial(self._derive_made, made, at, before, core),
                spot=_held_spot(made, cells, at, spot.position),
            )
            for at in (unravel(number, cells.shape) for number in numbers)
        )
        return Derivation("bytes", sources=parts, note=f"these bits, read as {value.element}")

    def _derive_made(self, made: Made, at: Index, before: int, core: int) -> Derivation:
        while True:  # Back over the steps that set the variable only in other threads.
            for edit in reversed(self._edits):
                if (
                    (held := edit.held)
                    and held.after == made
                    and edit.core == core
                    and edit.position < before
                ):
                    if held.chosen[at]:
                        return Derivation("edit", edit.position)
                    made = held.before
            if not made.step and isinstance(task := self._execution.cores[core].launch, Task):
                return Derivation("input", note=f"of task {task.number}, {task.submission}")
            if not made.step:
                origins = [a.origin for a in self._execution.arguments if a.variable.slot == made.slot]
                return Derivation("input", note=next(iter(origins), ""))
            step = self._past.step(made.step)
            cells, is_kept = (step.results or {}).get(made.slot), False
            while cells and isinstance(merge := cells.origin, Merge):
                is_kept, ((cells, at),) = not merge.active[at[0]], merge(at)
            if not (cells and is_kept and isinstance(cells.origin, Made)):
                break
            made = cells.origin
        if cells and is_kept and cells.origin is None:
            return Derivation("unwritten", note="this thread never set it")
        op = step.instruction.op
        if op.is_constant and op.span == step.frame.routine.function.span:  # C++ gathers its literals there.
            return Derivation("constant")
        if op.is_constant:
            return Derivation("constant", step.number, step.instruction)
        result = next((i for i, variable in enumerate(op.results) if variable.slot == made.slot), 0)
        # A number that all the active threads share was computed as scalar code does, with no cells.
        if cells and (cells.origin or cells.shape or not step.instruction.in_threads):
            return replace(self._derive_cells(step, cells, at), result=result)
        frame = self._frame_before(step.number)
        operands = [
            replace(self._in_frame(v, frame, step), role=_role(step, v))
            for v in op.operands
            if np.ndim(getattr(frame.values[v.slot], "values", 0)) == 0
        ]
        if step.operands is not None:
            return Derivation("step", step.number, step.instruction, tuple(operands), result=result)
        return self._derive_passed(step, made, frame)

    def _derive_passed(self, step: Step, made: Made, before: Frame) -> Derivation:
        """A loop, branch, call or return only hands a value on."""
        operands = step.instruction.op.operands
        causes = [
            self._in_frame(v, before, step)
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


def _key(made: Made, at: Index, user: Step) -> tuple[object, ...]:
    """Each task has its own parameters."""
    is_of_task = not made.step and isinstance(user.core.launch, Task)
    return (made, at, user.core) if is_of_task else (made, at)


def _allocation(step: Step, place: Place) -> View | None:
    """The tensor that a host program made, and gave to this step's task."""
    host = step.core.launch.host
    return host.launch.allocations.get(place.buffer) if host and isinstance(host.launch, Host) else None


def _role(step: Step, variable: Variable) -> str:
    return next((role for role, operand in step.instruction.roles.items() if operand is variable), "")


def _sources(cells: Cells, at: Index, bit: int | None) -> tuple[list[Source], int | None]:
    """With the bit of the first that matters, where bits are only moved, packed or unpacked."""
    origin = cells.origin
    assert callable(origin)
    if isinstance(origin, Regrouping) and (bit is not None or cells.element is i1):
        return origin.of_bit(at, bit or 0)
    found = list(origin(at))
    is_moved = (
        not isinstance(origin, Computation) and found and found[0][0].element.bits == cells.element.bits
    )
    return found, bit if is_moved else None


def _held_spot(made: Made, cells: Cells, at: Index, position: int) -> Spot:
    number = int(np.ravel_multi_index(at, cells.shape)) if at else 0
    return Spot(made, number * cells.element.bits, cells.element.bits, position)


def _most_suspect(contents: Contents) -> Index:
    nonfinite = False if contents.element.is_packed else ~np.isfinite(contents.numbers)
    suspicion = contents.valid * (1 + 2 * ~contents.defined + nonfinite)
    return unravel(np.argmax(suspicion), contents.shape)
