"""What lives where on the chip."""

from __future__ import annotations

from dataclasses import dataclass, field

from ptodbg.machine.memory import Buffer
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.ops import Variable, walk
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space, format_shape
from ptodbg.replay.execution import Binding, Execution


@dataclass
class Resident:
    name: str
    description: str
    start: int | None
    """None if the program leaves its address to the compiler."""
    size: int
    """0 for a pointer."""
    overlaps: list[str] = field(default_factory=list)
    is_done_with: bool = False


@dataclass
class Area:
    space: Space
    capacity: int
    residents: list[Resident]


def memory_map(execution: Execution, everything: bool = False) -> list[Area]:
    """The names that are still to be used and those that share their bytes, or with `everything`, all."""
    found: dict[Space, list[tuple[Buffer, int, Resident]]] = {}
    capacities = execution.device.target.capacity
    # With jumps, as in C++, the order of the text does not tell what is still to be used.
    has_jumps = any(i.op.successors for frame in execution.stack() for i in frame.code)
    wanted = None if everything or has_jumps or execution.finished else _still_used(execution)
    for binding in execution.bindings().values():
        value = binding.value
        is_on_chip = isinstance(value, Tile | View | Pointer) and value.buffer.space in capacities
        if is_on_chip:
            resident = _resident(binding)
            resident.is_done_with = wanted is not None and binding.variable not in wanted
            start = value.pointer.offset if isinstance(value, View) else value.offset
            found.setdefault(value.buffer.space, []).append((value.buffer, start, resident))
    for entries in found.values():
        for buffer, start, resident in entries:
            resident.overlaps = [
                other.name
                for its_buffer, its_start, other in entries
                if other is not resident and its_buffer is buffer and other.size and resident.size
                if its_start < start + resident.size and start < its_start + other.size
            ]
    areas = []
    for space, capacity in capacities.items():
        residents = sorted((e[2] for e in found.get(space, ())), key=lambda r: (r.start is None, r.start))
        in_use = {resident.name for resident in residents if not resident.is_done_with}
        if shown := [r for r in residents if r.name in in_use or in_use.intersection(r.overlaps)]:
            areas.append(Area(space, capacity, shown))
    return areas


def _resident(binding: Binding) -> Resident:
    value = binding.value
    offset = value.pointer.offset if isinstance(value, View) else value.offset
    start = offset if value.buffer.is_whole_memory else None
    if isinstance(value, Pointer) and value.end is not None and value.end > value.offset:
        size = value.end - value.offset
        return Resident(binding.variable.name, f"{size // value.element.size} {value.element}", start, size)
    if isinstance(value, Pointer):
        return Resident(binding.variable.name, f"pointer to {value.element}", start, 0)
    place = value.place if isinstance(value, View) else value.whole
    description = f"{format_shape(value.shape)} {value.element}"
    return Resident(binding.variable.name, description, start, place.high - place.low)


def _still_used(execution: Execution) -> set[Variable]:
    """By the last instruction, by a later one, or by an earlier one of a loop that they were made before."""
    last = execution.device.last
    used = {*last.instruction.op.operands, *last.instruction.op.results} if last else set()
    for frame in execution.stack():
        here = frame.code[min(frame.pc, len(frame.code) - 1)].op
        for instruction in frame.code[frame.pc :]:
            used.update(v for v in instruction.op.operands if not v.definition or frame.born[v.slot])
        for loop in (instruction.op for instruction in frame.code if Trait.LOOPS in instruction.traits):
            body = [op for region in loop.regions for op in walk(region)]
            if body and loop.span.start < here.span.start <= (loop.regions[-1][-1].end or body[-1].span).end:
                inside = {result for op in body for result in op.results}
                used.update(variable for op in body for variable in op.operands if variable not in inside)
        # What is defined further on holds only what an earlier round of a loop left in it.
        used -= {result for instruction in frame.code[frame.pc :] for result in instruction.op.results}
    return used
