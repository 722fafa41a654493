"""One core, which is all that an instruction sees of the machine."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.code import Frame
from ptodbg.machine.events import Access, Channel, Need, Step, Sync, Tally
from ptodbg.machine.memory import POISON, Buffer, Place
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Assumption, Fault, Kind, Severity
from ptodbg.program.ops import Variable
from ptodbg.program.types import Space

if TYPE_CHECKING:
    from ptodbg.machine.machine import Machine

CoreKind: TypeAlias = Literal["cube", "vector", "any"]
"""`any` runs a program that does not say which of its parts go to which core."""

MAX_BUFFER_BYTES = 1 << 34
MAX_ACCESS_ELEMENTS = 1 << 30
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


class Core:
    def __init__(self, machine: Machine, kind: CoreKind, block: int = 0, subblock: int = 0) -> None:
        self.machine, self.target = machine, machine.target
        self.kind, self.block, self.subblock = kind, block, subblock
        self.name = ""
        self.issue = Thread(self, None)
        self.queues: dict[Pipe, tuple[Thread, ...]] = {}
        """What was issued to a pipe while it waited."""
        self.returned: dict[str, Frame] = {}
        """The last frame of each function that has returned, so that its names stay readable."""
        self.state: dict[Hashable, Any] = {}
        """For instructions to keep immutable values in. It is part of history."""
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

    @property
    def siblings(self) -> list[Core]:
        """The cores of its block, itself included: the cube core first."""
        return [core for core in self.machine.cores if core.block == self.block]

    # Values

    def assign(self, variable: Variable, value: Any) -> None:
        """Gives a result its value. A defined scalar is kept as a plain number."""
        slot, step = variable.slot, self.step
        if type(value) is Cells:
            step.results = step.results | {slot: value} if step.results else {slot: value}
            values, undefined = value.values, value.undefined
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
            message = f"{name} decides {what}, but it was computed from memory that was never written"
            self.report("uninitialized", message, f"`why {name}` leads to its origin.", "error")
        return int(value.values)

    def rebind(self, old: object, new: object) -> None:
        """Changes a descriptor in place, under every name that it has."""
        for frame in self.frame.stack():
            frame.values[:] = [new if value is old else value for value in frame.values]

    # Memory

    def memory(self, space: Space, subblock: int | None = None) -> Buffer:
        """An on-chip memory. Each vector core has its own UB; a block shares the rest."""
        if space not in self.target.capacity:
            raise Fault("constraint", f"{self.target} has no on-chip {space}")
        owner = self._owner(space, subblock)
        if owner not in self.machine.memories:
            buffer = Buffer.unwritten(str(space), space, self.target.capacity[space])
            buffer.is_whole_memory = True
            self.machine.memories[owner] = buffer
        return self.machine.memories[owner]

    def allocate(
        self, name: str, space: Space, size: int, site: Hashable = None, subblock: int | None = None
    ) -> Buffer:
        """Bytes of their own. The same `site` always gives the same ones; with none they are new."""
        if not 0 <= size <= MAX_BUFFER_BYTES:
            raise Fault("capacity", f"{name} asks for {size} bytes, and ptodbg's limit is {MAX_BUFFER_BYTES}")
        # Replaying a step must find the buffer that later checkpoints know.
        pool = self.machine.allocations if site is None else self.machine.memories
        key = (site or self.step.number, name, size, *self._owner(space, subblock))
        buffer = pool.get(key)
        if buffer is None:
            buffer = pool[key] = Buffer.unwritten(name, space, size)
        return buffer

    def counterpart(self, buffer: Buffer, subblock: int) -> Buffer:
        """The same bytes of UB, as that vector core has them."""
        if buffer.is_whole_memory:
            return self.memory(buffer.space, subblock)
        pools = self.machine.memories, self.machine.allocations
        homes = ((pool, key) for pool in pools for key, known in pool.items() if known is buffer)
        key: Any
        pool, key = next(homes, (pools[0], (buffer, 0)))  # An input tile is the first core's.
        if key[-1] == subblock:
            return buffer
        return pool.setdefault(
            (*key[:-1], subblock), Buffer.unwritten(buffer.name, buffer.space, buffer.size)
        )

    def read(self, source: Tile | View | Place, *, may_overhang: bool = False, atomic: bool = False) -> Cells:
        """A tile's valid region, a whole view, or a place. What lies outside its buffer is undefined.

        With `may_overhang` that is no finding, unless the buffer is a whole on-chip memory.
        """
        place = source if isinstance(source, Place) else source.place
        inside = self._confine(place, False, may_overhang)
        values, shadow = inside.load()
        undefined = None if shadow is None else shadow != 0
        if inside is not place:
            outside = ~place.inside() if place.active is None else ~place.inside() & place.active
            values[outside] = np.full(place.element.size, POISON, np.uint8).view(values.dtype)[0]
            undefined = outside if undefined is None else undefined | outside
        cells = Cells(values, place.element, undefined, inside)
        self.step.events.append(Access(inside, cells, False, self.pipe, atomic))
        return cells

    def write(self, destination: Tile | View | Place, cells: Cells, *, atomic: bool = False) -> None:
        """Stores the bits of the cells, broadcast to the destination. `atomic` only marks the access."""
        place = destination if isinstance(destination, Place) else destination.place
        if cells.element.size != place.element.size:
            name = self.step.name(place, True)
            raise Fault("constraint", f"{name} holds {place.element}, but the result is {cells.element}")
        place = self._confine(place, True, False)
        self.machine.remember_pages(place)
        place.store(cells.values, cells.undefined)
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

    def _owner(self, space: Space, subblock: int | None = None) -> tuple[Space, int, int]:
        if space is Space.STACK:
            return space, self.block, self.machine.cores.index(self)
        return space, self.block, (self.subblock if subblock is None else subblock) * (space is Space.UB)

    def _confine(self, place: Place, is_write: bool, may_overhang: bool) -> Place:
        """Reports an access that leaves its bounds, and returns the part of it that can be made."""
        buffer, owner = place.buffer, place.owner
        if type(owner) is Tile and owner.offset % BLOCK_BYTES and place.high and self.pipe in _BLOCK_PIPES:
            self.require_aligned(self.step.name(place, is_write), owner.offset)
        fits = place.low >= 0 and place.high <= buffer.size
        if fits and not place.overrun:
            return place
        subject = f"{self.step.instruction.op.name} {'writes' if is_write else 'reads'}"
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
        pending, sent, taken = self.machine.tally(channel)
        self.machine.channels[channel] = Tally((*pending, self.step.number), sent + 1, taken)
        self.step.events.append(Sync("signal", self.pipe, channel))

    def take(self, need: Need) -> None:
        pending, sent, taken = self.machine.tally(need.channel)
        self.machine.channels[need.channel] = Tally(pending[1:], sent, taken + 1)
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
        self.machine.report(self.step.instruction.op, kind, message, fix, severity, core=self)

    def assume(self, what: str, fix: str) -> None:
        """Says that ptodbg had to guess, and how the user can settle it."""
        self.machine.assumptions.setdefault(Assumption(what, fix))

    def print(self, text: str) -> None:
        self.machine.output = (self.machine.output, self.step.number, text)
