"""One core, which is all that an instruction sees of the device, and the record of a step on it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.channels import Channel, Need, Tally
from ptodbg.machine.code import Frame, Instruction
from ptodbg.machine.events import Access, Sync, accesses_among
from ptodbg.machine.launch import Launch
from ptodbg.machine.local import Key, LocalMemory
from ptodbg.machine.memory import POISON, Buffer, Place
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.threads import Threads
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault, Finding, Kind, Severity, usual_severity, way_to_origin
from ptodbg.program.ops import Op, Variable
from ptodbg.program.source import Span
from ptodbg.program.types import Space

CoreKind: TypeAlias = Literal["cube", "vector", "any"]
"""`any` runs a program that does not say which of its parts go to which core."""

Phase: TypeAlias = Literal["new", "live", "dropped"]

MAX_BUFFER_BYTES = 1 << 34
MAX_ACCESS_ELEMENTS = 1 << 30
_BYTES_OF_WORK = 12  # As a power of two: moving so many takes about as long as a scalar step.
_MOST_KEPT = 64  # Such units of one store. History does not count the room that they take.
_BLOCK_PIPES = (Pipe.V, Pipe.MTE2, Pipe.MTE3)  # A tile that these use must start on a block.


@dataclass(eq=False, slots=True)
class Thread:
    """A place in the code: the core's own, or that of a piece that waits in a pipe's queue."""

    core: Core
    frame: Frame | None
    control: dict[str, Any] = field(default_factory=dict)
    end: tuple[Frame, int] | None = None
    """For a queued piece, where it is done."""
    turn: int = 0
    """For a queued piece, a number above that of every piece queued before it."""


class Step:
    """Step N takes the machine from position N-1 to position N."""

    __slots__ = ("core", "events", "frame", "instruction", "number", "operands", "results", "threads")
    threads: Threads
    """Those that took it. Only a step of SIMT code has this."""

    def __init__(self, number: int, core: Core, frame: Frame, instruction: Instruction) -> None:
        self.number, self.core, self.frame, self.instruction = number, core, frame, instruction
        self.events: list[Access | Sync] = []
        """In the order in which they happened."""
        self.operands: dict[str, Any] | None = None
        """By role, as the instruction received them."""
        self.results: dict[int, Cells] | None = None
        """By slot, still connected to their sources."""

    @property
    def accesses(self) -> list[Access]:
        return accesses_among(self.events)

    @property
    def weight(self) -> int:
        """Roughly, the bytes that it keeps alive, with those between its sources and its results."""
        held = [*(access.cells for access in self.accesses), *(self.results or {}).values()]
        return 500 + sum(1000 + 2 * cells.values.nbytes for cells in held)

    def role(self, place: Place, is_write: bool) -> str | None:
        """The operand through which a place was reached."""
        if not (owner := place.owner):
            return None
        outer, operands, first = getattr(owner, "owner", None) or owner, self.operands or {}, None
        for role in (*self.instruction.outputs, *operands) if is_write else operands:
            value = operands.get(role)
            if value is owner or value is outer:
                if (role in self.instruction.outputs) == is_write:
                    return role
                first = first or role
        return first

    def name_in(self, role: str) -> str:
        """What the program calls the operand in that role."""
        return self.instruction.roles[role].name

    def name(self, place: Place, is_write: bool) -> str:
        """What the program calls the value through which a place was reached."""
        variable = self.instruction.roles.get(self.role(place, is_write) or "")
        return variable.name if variable else place.buffer.name


class _Saved(NamedTuple):
    """Values are immutable, so only their holders are copied. They are restored into the same objects."""

    phase: Phase
    tables: tuple[dict[Any, Any], ...]
    threads: list[tuple[Thread, Frame | None, dict[str, Any]]]
    frames: list[tuple[Frame, Frame]]
    size: int


class Core:
    """It is only a name until it is first scheduled, and again once its block has ended."""

    __slots__ = (
        *("launch", "target", "journal", "name", "kind", "block", "subblock", "number", "siblings", "local"),
        *("_first_frame", "_memories", "phase", "issue", "queues", "returned", "state", "saved_at"),
        *("dropped_at", "thread", "frame", "step", "pipe", "__weakref__"),
    )

    def __init__(
        self,
        launch: Launch[Core],
        name: str,
        kind: CoreKind,
        block: int,
        subblock: int,
        first_frame: Callable[[Core], Frame],
        sibling: Core | None = None,
    ) -> None:
        """It joins the launch, and the block of `sibling`."""
        self.launch, self.target, self.journal = launch, launch.target, launch.journal
        self.name, self.kind, self.block, self.subblock = name, kind, block, subblock
        self.number = len(launch.cores)
        self.siblings: list[Core] = sibling.siblings if sibling else []
        """The cores of its block, itself included: the cube core first."""
        self.local: LocalMemory = sibling.local if sibling else LocalMemory(launch.spares)
        launch.cores.append(self)
        self.siblings.append(self)
        self._first_frame = first_frame
        self._memories: dict[tuple[Space, int | None], Buffer] = {}
        self.phase: Phase = "new"
        self.issue = Thread(self, None)
        self.queues: dict[Pipe, tuple[Thread, ...]] = {}
        """What was issued to a pipe while it waited."""
        self.returned: dict[str, Frame] = {}
        """The last frame of each function that has returned, so that its names stay readable."""
        self.state: dict[Hashable, Any] = {}
        """For instructions to keep immutable values in. It is part of history."""
        self.saved_at = -1
        """The journal's epoch when it last noted this core."""
        self.dropped_at = 0
        """The last position at which its block was whole."""
        self.thread = self.issue
        self.frame: Frame
        self.step: Step
        self.pipe = Pipe.S

    def __repr__(self) -> str:
        return self.name

    @property
    def control(self) -> dict[str, Any]:
        """Registers that the scalar pipe sets. A queued instruction sees them as they were at its issue."""
        return self.thread.control

    # Its life, and history

    @property
    def has_ended(self) -> bool:
        return self.phase != "new" and self.issue.frame is None and not self.queues

    def wake(self) -> None:
        """Called before anything changes it."""
        changes, self.saved_at = self.journal.changes, self.journal.epoch
        if (self, None) not in changes:
            changes[self, None] = self.save()
        if self.phase == "new":
            self.phase, self.issue.frame = "live", self._first_frame(self)

    def drop(self, position: int) -> None:
        self.journal.put(self, None, _Saved("dropped", ({}, {}, {}), [(self.issue, None, {})], [], 0))
        self.dropped_at = position

    def save(self) -> _Saved:
        threads = [self.issue, *(piece for queue in self.queues.values() for piece in queue)]
        frames = [*self.returned.values(), *(f for t in threads if t.frame for f in t.frame.stack())]
        return _Saved(
            self.phase,
            (dict(self.queues), dict(self.returned), dict(self.state)),
            [(thread, thread.frame, dict(thread.control)) for thread in threads],
            [(frame, frame.copy()) for frame in frames],
            sum(frame.weight(self.journal.since) for frame in frames),
        )

    def swap(self, key: None, saved: _Saved) -> _Saved:
        current = self.save()
        self.phase = saved.phase
        self.queues, self.returned, self.state = saved.tables
        for thread, frame, control in saved.threads:
            thread.frame, thread.control = frame, control
        for frame, copy in saved.frames:
            frame.pc, frame.values, frame.born, frame.threads = copy.pc, copy.values, copy.born, copy.threads
        # These three only matter during a step, and would keep its data alive.
        self.thread = self.issue
        with suppress(AttributeError):
            del self.frame, self.step
        return current._replace(size=max(current.size, saved.size))

    def weigh(self, saved: _Saved) -> int:
        return 1000 + saved.size

    # Values

    def assign(self, variable: Variable, value: Any) -> None:
        """Gives a result its value. A defined scalar is kept as a plain number."""
        slot, step = variable.slot, self.step
        if type(value) is Cells:
            step.results = step.results | {slot: value} if step.results else {slot: value}
            values, undefined = value.values, value.undefined
            self.journal.work += 1 + (values.nbytes >> _BYTES_OF_WORK)
            if undefined is not None and not np.count_nonzero(undefined):
                undefined = None
            if undefined is None and not values.ndim and not hasattr(variable.type, "sizes"):
                value = values[()] if values.dtype.kind not in "iub" else int(values)
            else:
                value = Cells(values, value.element, undefined, Made(step.number, slot))
        self.frame.values[slot] = value
        self.frame.born[slot] = step.number

    def steer(self, value: int | Cells, name: str, what: str = "an address") -> int:
        """A scalar as a plain integer, now that something depends on it."""
        if not isinstance(value, Cells):
            return value
        if value.undefined is not None:
            message = f"{name} decides {what}, but it comes from data that was never written, or is undefined"
            self.report("uninitialized", message, way_to_origin(name), "error")
        return int(value.values)

    def rebind(self, old: object, new: object) -> None:
        """Changes a descriptor in place, under every name that it has."""
        for frame in self.frame.stack():
            frame.values[:] = [new if value is old else value for value in frame.values]

    # Memory

    def memory(self, space: Space, subblock: int | None = None) -> Buffer:
        """An on-chip memory. Each vector core has its own UB; a block shares the rest."""
        if buffer := self._memories.get((space, subblock)):
            return buffer
        if space not in self.target.capacity:
            raise Fault("constraint", f"{self.target} has no on-chip {space}")
        key = Key(None, str(space), space, self.target.capacity[space], self._owner(space, subblock))
        buffer = self._memories[space, subblock] = self.local.buffer(key)
        buffer.is_whole_memory = True
        return buffer

    def allocate(
        self, name: str, space: Space, size: int, site: Hashable = None, subblock: int | None = None
    ) -> Buffer:
        """Bytes of their own. The same `site` always gives the same ones; with none they are new."""
        if not 0 <= size <= MAX_BUFFER_BYTES:
            raise Fault("capacity", f"{name} asks for {size} bytes, and ptodbg's limit is {MAX_BUFFER_BYTES}")
        key = Key(site or self.step.number, name, space, size, self._owner(space, subblock))
        return self.local.buffer(key, is_lasting=site is not None)

    def counterpart(self, buffer: Buffer, subblock: int) -> Buffer:
        """The same bytes of UB, as that vector core has them."""
        if buffer.is_whole_memory:
            return self.memory(buffer.space, subblock)
        return self.local.counterpart(buffer, subblock)

    def read(self, source: Tile | View | Place, *, may_overhang: bool = False, atomic: bool = False) -> Cells:
        """A tile's valid region, a whole view, or a place. What lies outside its buffer is undefined.

        With `may_overhang` that is no finding, unless the buffer is a whole on-chip memory.
        """
        place = source if isinstance(source, Place) else source.place
        inside = place if place.is_sound else self._confine(place, False, may_overhang)
        latest = inside.buffer.latest
        if latest and latest[0] is inside.window and latest[1].shape == inside.shape:
            values, undefined = latest[1], None
        else:
            values, shadow = inside.load()
            undefined = None if shadow is None else shadow != 0
        if inside is not place:
            outside = ~place.inside() if place.active is None else ~place.inside() & place.active
            values[outside] = np.full(place.element.size, POISON, np.uint8).view(values.dtype)[0]
            undefined = outside if undefined is None else undefined | outside
        cells = Cells(values, place.element, undefined, inside)
        self.journal.work += 2 + (values.nbytes >> _BYTES_OF_WORK)
        self.step.events.append(Access(inside, cells, False, self.pipe, atomic))
        return cells

    def write(self, destination: Tile | View | Place, cells: Cells, *, atomic: bool = False) -> None:
        """Stores the bits of the cells, broadcast to the destination. `atomic` only marks the access."""
        place = destination if isinstance(destination, Place) else destination.place
        if cells.element.size != place.element.size:
            name = self.step.name(place, True)
            raise Fault("constraint", f"{name} holds {place.element}, but the result is {cells.element}")
        if not place.is_sound:
            place = self._confine(place, True, False)
        journal = self.journal
        if place.window.saved_at != journal.epoch:
            journal.remember_pages(place)
        values = cells.values
        bulk = values.nbytes >> _BYTES_OF_WORK
        journal.work += 2 + bulk
        place.store(values, cells.undefined)
        if 0 < bulk <= _MOST_KEPT and place.is_solid and cells.undefined is None:
            place.keep(values)
        self.step.events.append(Access(place, cells, True, self.pipe, atomic))

    def clobber(self, scratch: Tile | View | Place) -> None:
        """Leaves undefined data in what the instruction used as scratch space."""
        self.write(scratch, self.poison(scratch.element))

    @staticmethod
    @cache
    def poison(element: Element) -> Cells:
        bits = np.full(element.size, POISON, np.uint8).view(element.unsigned.dtype).reshape(())
        return Cells(bits, element, np.ones((), np.bool_))

    def require_aligned(self, name: str, address: int, alignment: int = BLOCK_BYTES) -> None:
        if address % alignment:
            below = address - address % alignment
            message = f"{name} is at {address:#x}, which is not a multiple of {alignment} bytes"
            self.report("misaligned", message, f"Use {below:#x} or {below + alignment:#x}.")

    def _owner(self, space: Space, subblock: int | None) -> int:
        if space is Space.UB:
            return self.subblock if subblock is None else subblock
        return self.number if space is Space.STACK else 0

    def _confine(self, place: Place, is_write: bool, may_overhang: bool) -> Place:
        """Reports an access that leaves its bounds, and returns the part of it that can be made."""
        buffer, owner = place.buffer, place.owner
        start = owner.offset if type(owner) is Tile else 0
        if start % BLOCK_BYTES and place.high and self.pipe in _BLOCK_PIPES:
            self.require_aligned(self.step.name(place, is_write), start)
        fits = place.low >= 0 and place.high <= buffer.size
        if fits and not place.overrun:
            place.is_sound = not start % BLOCK_BYTES
            return place
        subject = f"{self.step.instruction.title} {'writes' if is_write else 'reads'}"
        name = self.step.name(place, is_write)
        if place.overrun:
            fix = "Lower the offset, or shrink the size or the valid region."
            self.report("out-of-bounds", f"through {name}, {subject} {place.overrun}", fix)
        elif buffer.is_whole_memory or not may_overhang:
            through = "" if name == buffer.name else f"through {name}, "
            message = f"{subject} bytes {place.low}:{place.high} of {buffer.name}, which has {buffer.size}"
            fix = "Check the offsets and strides" + (", and the input's size." if buffer.is_argument else ".")
            self.report("out-of-bounds", through + message, fix)
        if np.prod(place.shape, dtype=float) > MAX_ACCESS_ELEMENTS:
            raise Fault("capacity", f"{subject} over {MAX_ACCESS_ELEMENTS} elements, which is ptodbg's limit")
        return place if fits else place.where(place.inside())

    # Synchronisation

    @contextmanager
    def on(self, pipe: Pipe) -> Iterator[None]:
        """For a phase of an instruction that runs on another pipe."""
        own, self.pipe = self.pipe, pipe
        yield
        self.pipe = own

    def signal(self, channel: Channel) -> None:
        pending, sent, taken = self.launch.tally(channel)
        self.launch.channels[channel] = Tally((*pending, self.step.number), sent + 1, taken)
        self.step.events.append(Sync("signal", self.pipe, channel))

    def take(self, need: Need) -> None:
        pending, sent, taken = self.launch.tally(need.channel)
        self.launch.channels[need.channel] = Tally(pending[1:], sent, taken + 1)
        self.step.events.append(Sync("wait", need.pipe or self.pipe, need.channel, pending[0]))

    def barrier(self) -> None:
        """What came before on this pipe ends before what follows begins."""
        self.step.events.append(Sync("barrier", self.pipe))

    def fence(self, detail: str) -> None:
        self.step.events.append(Sync("fence", self.pipe, detail=detail))

    # Speaking to the user

    def report(
        self, kind: Kind, message: str, fix: str | None = None, severity: Severity | None = None
    ) -> None:
        """A finding at the current instruction, after which the run goes on."""
        if self.launch.ledger.is_open:
            self.report_at(self.step.instruction.op, kind, message, fix, severity)

    def report_at(
        self,
        op: Op,
        kind: Kind,
        message: str,
        fix: str | None = None,
        severity: Severity | None = None,
        related: tuple[tuple[str, Span], ...] = (),
    ) -> Finding:
        ledger, name = self.launch.ledger, self.launch.name_of(self)
        severity = severity or usual_severity(kind)
        finding = Finding(kind, severity, message, op.span, op.name, fix, ledger.position, name, 1, related)
        ledger.enter(op, finding)
        return ledger.at_site(op, kind) or finding

    def assume(self, what: str, fix: str) -> None:
        """Says that ptodbg had to guess, and how the user can settle it."""
        self.launch.assume(what, fix)

    def print(self, text: str) -> None:
        if self.launch.ledger.is_open:
            self.launch.ledger.output.append((self.step.number, text))
