"""What an instruction does beyond its formula: its scratch space, its own flags, and what must not overlap.

ptodbg computes a result whole and then stores it. The chip works through it piece by piece, so operands that
share bytes can spoil each other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ptodbg.isa.families import poisoned
from ptodbg.isa.units.sync.flags import flag
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access, accesses_among
from ptodbg.machine.footprint import Footprint, describe_bytes
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, Pipe, Target
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import either
from ptodbg.program.immutable import immutable
from ptodbg.program.ops import Item
from ptodbg.program.traits import Use
from ptodbg.program.types import TileType


@immutable
class Clobbers:
    """Bytes that the device writes on its way to the result, and leaves undefined."""

    text: str
    """Completes "it clobbers …"."""
    place: Callable[[Any], Place | None]
    """From the operands' values by role, and `core`. It is the device's, even where that overruns `tmp`."""
    on: Target | None = None
    given: str | None = None
    """An optional role without which there are no such bytes."""

    def __str__(self) -> str:
        return f"it clobbers {self.text}"


@immutable
class Apart:
    """What the instruction writes through one role may share no byte with its accesses through others."""

    written: str
    others: str
    because: str
    """Completes "because …"."""
    on: Target | None = None
    when: Callable[[Any], object] = lambda operands: True
    """From the operands' values by role, for a hazard that only one of the device's paths has."""

    def __str__(self) -> str:
        others = "each other" if self.others == self.written else either(self.others.split())
        return f"{self.written} must not overlap {others}, because {self.because}"


@immutable
class Borrows:
    """Flags that its library code raises and waits for by itself. They order those pipes, as any flags do."""

    event: int | Callable[[Core, Pipe, Pipe], int]
    """The id, or how to fetch the lowest free one between two pipes."""
    before: str = ""
    """The flags that come before its accesses, in order, as in "V→S MTE2→S"."""
    after: str = ""
    on: Target | None = None
    when: Callable[[Any], object] = lambda operands: True
    """From the operands' values by role, and `core`."""
    case: str = ""
    """Says `when` in words, as in "for integers"."""

    @property
    def routes(self) -> list[str]:
        return list(dict.fromkeys(f"{self.before} {self.after}".split()))

    def __str__(self) -> str:
        routes = either(self.routes, "and")
        event = "the lowest free ids" if callable(self.event) else f"EVENT_ID{self.event}"
        return f"{self.case} it raises and waits for {routes} with {event} by itself".lstrip()


@immutable
class ResetsMask:
    """Its library code sets a2a3's vector mask for itself, so whatever the program had set is gone."""

    case: str = ""
    """Says `when` in words."""
    when: Callable[[Any], object] = lambda operands: True
    on: Target = A2A3

    def __str__(self) -> str:
        return f"{self.case} it sets the vector mask, and leaves it with every lane on".lstrip()


Hazard = Clobbers | Apart | Borrows | ResetsMask


def applies(hazard: Hazard, target: Target, items: Mapping[str, Item]) -> bool:
    """To an op that has these operands, by role."""
    if hazard.on not in (None, target):
        return False
    if isinstance(hazard, Apart):
        others = [items[role] for role in hazard.others.split() if role in items]
        return hazard.written in items and any(_may_meet(items[hazard.written], other) for other in others)
    return not isinstance(hazard, Clobbers) or hazard.given is None or hazard.given in items


def _may_meet(*items: Item) -> bool:
    """Tiles in different memories never do."""
    types = [getattr(item, "type", None) for item in items]
    return len({type.space for type in types if isinstance(type, TileType) and not type.elided}) < 2


def apply_hazards(core: Core, hazards: Sequence[Hazard]) -> None:
    """After the instruction's body."""
    step = core.step
    operands, own = SimpleNamespace(core=core, **step.operands or {}), step.events.copy()
    scratch = []
    for hazard in hazards:
        if isinstance(hazard, Clobbers) and (place := hazard.place(operands)):
            accesses = accesses_among(own)
            if place.overrun and _is_on_the_chip(place):
                _report_overrun(core, place, accesses)
                place.overrun = None
            scratch.append(Access(place, core.poison(place.element), True, core.pipe))
            core.clobber(_without(place, [access for access in accesses if access.is_write]))
    for hazard in hazards:
        if isinstance(hazard, Apart):
            if hazard.when(operands) and _share_a_buffer(hazard, vars(operands)):
                _keep_apart(core, hazard, accesses_among(own), scratch)
        elif isinstance(hazard, Borrows) and hazard.when(operands):
            _borrow(core, hazard)
        elif isinstance(hazard, ResetsMask) and core.control and hazard.when(operands):
            reset_vector_mask(core)


def check_streaming(core: Core) -> None:
    """The vector unit reads and writes a register's worth at a time, in order, so a write may come too soon.

    That spares a result on its own source, a narrower one, and one that starts below it.
    """
    events = core.step.events
    for write in events:
        if not (isinstance(write, Access) and write.is_write):
            continue
        dst = write.place
        for read in events:
            if read is write or not isinstance(read, Access) or (src := read.place).buffer is not dst.buffer:
                continue
            if src.window is dst.window or read.is_write or src.high <= dst.low or dst.high <= src.low:
                continue
            if write.cells.origin and src.shape == dst.shape and _is_written_too_soon(src, dst):
                shared = max(src.low, dst.low), min(src.high, dst.high)
                because = f"it writes {REGISTER_BYTES} bytes at a time, before it has read the rest"
                return _spoil(core, write, read, shared, because, [write])
    return None


def _is_on_the_chip(place: Place) -> bool:
    """Otherwise it leaves the memory, or has no address yet and so may get any neighbour."""
    return place.buffer.is_whole_memory and place.low >= 0 and place.high <= place.buffer.size


def _report_overrun(core: Core, scratch: Place, accesses: Sequence[Access]) -> None:
    """It does harm only on data that is still needed. If a later instruction needs it, that one says so."""
    footprint = Footprint.of(scratch)
    near = (access for access in accesses if access.place.buffer is scratch.buffer)
    hit = next((access for access in near if footprint.shared(Footprint.of(access.place))), None)
    name = core.step.name(scratch, True)
    message = f"through {name}, {core.step.instruction.op.name} writes {scratch.overrun}"
    if hit:
        core.report("out-of-bounds", f"{message}, and into {_name(core, hit)}", f"Make {name} larger.")
    else:
        fix = f"Make {name} larger, or keep no data in the bytes that follow it."
        core.report("out-of-bounds", message, fix, "warning")


def _without(place: Place, results: Sequence[Access]) -> Place:
    """The result is written last, so it stands wherever the two share bytes."""
    for result in results:
        if result.place.buffer is place.buffer and Footprint.of(place).shared(Footprint.of(result.place)):
            place = place.where(~np.isin(place.offsets(), result.place.byte_offsets()))
    return place


def _roles(step: Step, access: Access, is_scratch: bool) -> set[str]:
    """One value may be given in several roles, or be one of a list."""
    if (owner := access.place.owner) is None:
        return set()
    outer, instruction, roles = getattr(owner, "owner", None) or owner, step.instruction, set()
    for role, given in (step.operands or {}).items():
        for value in given if isinstance(given, tuple) else (given,):
            if value is owner or value is outer:
                roles.add(role)
    if len(roles) < 2:
        return roles
    spare = {role for role in roles if instruction.has_use(role, Use.SCRATCH)}
    fitting = {role for role in roles - spare if (role in instruction.outputs) == access.is_write}
    return (spare if is_scratch else fitting) or roles


def _share_a_buffer(apart: Apart, operands: Mapping[str, Any]) -> bool:
    """Or may do so, for all that their values tell."""
    written = getattr(operands.get(apart.written), "buffer", None)
    for role in apart.others.split():
        if not written or getattr(operands.get(role), "buffer", written) is written:
            return True
    return False


def _keep_apart(core: Core, apart: Apart, accesses: Sequence[Access], scratch: Sequence[Access]) -> None:
    every, results = [*accesses, *scratch], [access for access in accesses if access.is_write]
    for write in (*results, *scratch):
        place = write.place
        for other in every:
            its = other.place
            if (
                other is write
                or its.buffer is not place.buffer
                or its.high <= place.low
                or place.high <= its.low
            ):
                continue
            if (
                _roles(core.step, other, other in scratch).intersection(apart.others.split())
                and apart.written in _roles(core.step, write, write in scratch)
                and (shared := Footprint.of(place).shared(Footprint.of(its)))
            ):
                return _spoil(core, write, other, shared, apart.because, results)
    return None


def _flags(core: Core, routes: Sequence[str], borrows: Borrows) -> Iterator[tuple[Pipe, Pipe, Channel]]:
    for route in routes:
        source, destination = (Pipe[name] for name in route.split("→"))
        event = borrows.event(core, source, destination) if callable(borrows.event) else borrows.event
        yield source, destination, flag(core, source, destination, event)


def _borrow(core: Core, borrows: Borrows) -> None:
    # While a pipe has a queue, a raised flag may only be waiting for its turn there.
    for _, _, channel in () if core.queues else _flags(core, borrows.routes, borrows):
        if core.launch.tally(channel).pending:
            message = (
                f"{channel} is still raised, and on {core.target} the library code of "
                f"{core.step.instruction.op.name} raises and waits for that same flag"
            )
            fix = "A flag is one bit, so one set is lost. Wait for it first, or use another event id."
            core.report("unbalanced-sync", message, fix)
    events = core.step.events
    own = events.copy()
    events.clear()
    _hand_over(core, borrows.before, borrows)
    events.extend(own)
    _hand_over(core, borrows.after, borrows)


def _hand_over(core: Core, routes: str, borrows: Borrows) -> None:
    """On a channel apart from the program's, so that a clash is reported once and the run goes on."""
    for source, destination, channel in _flags(core, routes.split(), borrows):
        private = channel._replace(kind="library flag")
        with core.on(source):
            core.signal(private)
        core.take(Need(private, destination))


def _coincide(one: Place, other: Place) -> bool:
    return one.is_strided and (one.start, one.strides, one.high) == (other.start, other.strides, other.high)


def _keeps_behind(src: Place, dst: Place) -> bool:
    """The source goes up through memory, and no result ends after its own source does."""
    if not (src.is_strided and dst.is_strided and src.sizes == dst.sizes) or dst.start > src.start:
        return False
    reach = src.element.size
    for size, stride, its_stride in zip(src.sizes[::-1], src.strides[::-1], dst.strides[::-1], strict=True):
        if size > 1 and (stride < reach or its_stride > stride):
            return False
        reach += (size - 1) * stride
    return dst.element.size <= src.element.size


def _is_written_too_soon(src: Place, dst: Place) -> bool:
    """Whether any byte is read after the turn that first writes it.

    An accumulator is not: each turn reads just what that same turn writes.
    """
    if _coincide(src, dst) or _keeps_behind(src, dst):
        return False
    if src.element.size == dst.element.size and np.array_equal(src.offsets(), dst.offsets()):
        return False
    lanes = REGISTER_BYTES // max(src.element.size, dst.element.size)
    width = src.shape[-1] if src.shape else 1
    number = np.arange(src.offsets().size)
    turns = (number // width * width + number % width // lanes).reshape(src.shape)

    def turn_of_each_byte(place: Place) -> Array:
        return np.repeat(turns.ravel() if place.active is None else turns[place.active], place.element.size)

    # intersect1d finds a byte's first occurrence, so the reads go in backwards.
    _, read, written = np.intersect1d(src.byte_offsets()[::-1], dst.byte_offsets(), return_indices=True)
    return bool((turn_of_each_byte(dst)[written] < turn_of_each_byte(src)[::-1][read]).any())


def _name(core: Core, access: Access) -> str:
    """An operand in a list has no role of its own to be named by."""
    step, place = core.step, access.place
    if step.role(place, access.is_write) is None:
        for variable in step.instruction.op.operands:
            if place.owner is not None and core.frame.values[variable.slot] is place.owner:
                return variable.name
    return step.name(place, access.is_write)


def _spoil(
    core: Core, write: Access, other: Access, shared: tuple[int, int], because: str, results: Sequence[Access]
) -> None:
    step = core.step
    written, its = _name(core, write), _name(core, other)
    names = f"{written} is both operands" if written == its else f"{written} and {its} overlap"
    message = (
        f"{names} at {describe_bytes(write.place, *shared)}. On {core.target} the result of "
        f"{step.instruction.op.name} is then undefined, because {because}"
    )
    fix = f"Give {written} memory of its own."
    core.report(
        "overlap",
        message,
        f"Use another buffer in one of the two places where {written} is given." if written == its else fix,
    )
    for result in results:
        result.cells = poisoned(result.cells)
        result.place.store(result.cells.values, result.cells.undefined)
