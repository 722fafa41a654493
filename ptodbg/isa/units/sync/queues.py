"""The ring of slots through which cube and vector cores pass tiles. PTO calls it a pipe.

The cube core has a lane to each vector core. A lane is two channels: one counts the entries that are ready,
the other the slots that are free. Their tallies are the only positions in the ring that anyone keeps.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum, IntFlag

from ptodbg.isa.units.sync.epilogue import Epilogue
from ptodbg.isa.units.sync.semaphores import held_pipe
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space, TileType


class Direction(IntFlag):
    """The bits of `dir_mask`."""

    TO_VECTOR = 1
    TO_CUBE = 2


class Split(IntEnum):
    """How an entry is shared between the vector cores. In an odd split, the first has one line more."""

    NONE = 0
    ROWS = 1
    COLUMNS = 2
    ODD_ROWS = 3
    ODD_COLUMNS = 4


class Reservation(int):
    """The address of the bytes in which a consumer receives."""

    name: str
    size: int
    space: Space | None
    site: Hashable
    """Where the compiler is yet to place them, they are bytes of their own, known by this."""

    def buffer(self, core: Core, space: Space, subblock: int) -> Buffer:
        if self.space is not space:
            message = f"{self.name} is reserved in {self.space}, but is to receive in {space}"
            raise Fault("constraint", message, "Vector cores receive in vec, and the cube core in mat.")
        if self.site is None:
            return core.memory(space, subblock)
        return core.allocate(self.name, space, self.size, self.site, subblock)


@dataclass(frozen=True, eq=False)
class Queue:
    """One direction of a pipe, as one of its ends has set it up."""

    name: str
    """What both ends know it by."""
    direction: Direction
    slot_size: int
    slots: int
    local_slots: int
    address: int | None
    """Of the consumer's slots on the chip. A queue of global entries has none."""
    ring: Pointer | None
    """The slots in GM, for a queue that goes through it."""
    entry: View | None
    """What one slot in GM looks like as a global entry."""
    nosplit: bool | None
    epilogue: Epilogue | None

    @property
    def to_vector(self) -> bool:
        return self.direction is Direction.TO_VECTOR

    @property
    def producer_pipe(self) -> Pipe:
        return Pipe.FIX if self.to_vector else Pipe.MTE3

    @property
    def consumer_pipe(self) -> Pipe:
        return Pipe.MTE2 if self.ring else Pipe.V if self.to_vector else Pipe.MTE1

    def ready(self, core: Core, split: int) -> list[Channel]:
        return [
            Channel("queue", self._lane_name(lane), core.block, verbs=("push", "pop"))
            for lane in lanes(core, split)
        ]

    def free(self, core: Core, split: int) -> list[Channel]:
        batch = self._batch(core)
        room = f"{self.slots} slots" + (f" handed back {batch} at a time" if batch > 1 else "")
        return [
            Channel(
                "queue", f"{self._lane_name(lane)}, with {room}", core.block, self.slots, ("free", "push")
            )
            for lane in lanes(core, split)
        ]

    def await_slot(self, core: Core, split: int) -> list[Need]:
        batch, pipe = self._batch(core), held_pipe(core.target, self.producer_pipe)
        return [
            Need(channel, pipe, 1 if core.launch.tally(channel).taken % batch else batch)
            for channel in self.free(core, split)
        ]

    def await_entry(self, core: Core, split: int) -> list[Need]:
        return [
            Need(channel, held_pipe(core.target, self.consumer_pipe)) for channel in self.ready(core, split)
        ]

    def global_slot(self, index: int) -> Pointer:
        assert self.ring
        return self.ring.plus_bytes(index % self.slots * self.slot_size)

    def local_slot(self, core: Core, index: int, type: TileType, lane: int) -> Tile:
        if self.address is None:
            raise Fault("constraint", f"{self.name} has no consumer buffer, so it cannot carry tiles")
        space = Space.UB if self.to_vector else Space.L1
        stride = type.size if self.ring and core.target is not A2A3 else self.slot_size
        start = index % self.local_slots * stride
        if not isinstance(self.address, Reservation):
            return Tile.at(type, core.memory(space, lane), self.address + start)
        if start + type.size > self.address.size:
            where = f"bytes {start}:{start + type.size} of {self.address.name}, which has {self.address.size}"
            fix = f"Reserve {self.local_slots * stride} bytes, for {self.local_slots} slots."
            core.report("out-of-bounds", f"entry {index} takes {where}", fix)
        return Tile.at(type, self.address.buffer(core, space, lane), self.address + start)

    def _lane_name(self, lane: int) -> str:
        return f"{self.name} {'to' if self.to_vector else 'from'} vector {lane}"

    def _batch(self, core: Core) -> int:
        """To send fewer signals, a2a3 hands back half the ring at once, or all of a ring of two."""
        if core.target is not A2A3 or self.slots % 2:
            return 1
        return max(self.slots // 2, 2)


def lanes(core: Core, split: int) -> tuple[int, ...]:
    """The vector cores that an op concerns. On a5, an entry that is not split is for the first alone."""
    if core.kind != "cube":
        return (core.subblock,)
    return (0, 1) if split or core.target is A2A3 else (0,)


def latest(core: Core, channels: list[Channel]) -> int:
    """The number of the entry whose signal was last taken."""
    return core.launch.tally(channels[0]).taken - 1
