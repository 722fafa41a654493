"""`overlap`: a tile that is overwritten through another, and then read as if it still held its own data.

Compilers reuse the addresses of dead tiles, read one tile's result through another, and carry an accumulator
from one name to the next at the same address. None of those is a finding.
"""

from __future__ import annotations

from collections import deque
from typing import NamedTuple
from weakref import WeakValueDictionary

from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.footprint import Footprint, describe_bytes
from ptodbg.machine.memory import Buffer, Place
from ptodbg.machine.observers import Observer, Watch
from ptodbg.program.ops import Op
from ptodbg.program.traits import Use

_MOST_REMEMBERED = 256


class _Write(NamedTuple):
    number: int
    allocation: object
    place: Place
    op: Op
    name: str
    is_scratch: bool


class _Holding(NamedTuple):
    write: _Write
    checked_to: int
    """The number of the latest write that is known to have left it alone. Its own until it is first read."""
    was_read: bool = False


def _allocation(place: Place) -> object:
    owner = getattr(place.owner, "owner", None) or place.owner
    return getattr(owner, "allocation", None) if place.buffer.is_whole_memory else None


class Overlaps(Observer):
    def __init__(self) -> None:
        self._memories: WeakValueDictionary[Buffer, _Memory] = WeakValueDictionary()

    def on_read(self, buffer: Buffer) -> Watch | None:
        return self._memories.setdefault(buffer, _Memory()).read if buffer.is_whole_memory else None

    def on_write(self, buffer: Buffer) -> Watch | None:
        return self._memories.setdefault(buffer, _Memory()).write if buffer.is_whole_memory else None


class _Memory:
    def __init__(self) -> None:
        self._count = 0
        self._writes: deque[_Write] = deque(maxlen=_MOST_REMEMBERED)
        self._holdings: dict[object, _Holding] = {}

    def write(self, step: Step, access: Access) -> None:
        place = access.place
        if not (allocation := _allocation(place)):
            return
        self._count += 1
        role = step.role(place, True)
        name = getattr(step.instruction.roles.get(role or ""), "name", place.buffer.name)
        write = _Write(
            self._count,
            allocation,
            place,
            step.instruction.op,
            name,
            step.instruction.has_use(role, Use.SCRATCH),
        )
        self._writes.append(write)
        self._holdings.pop(allocation, None)
        if not write.is_scratch:
            self._holdings[allocation] = _Holding(write, self._count)
        if len(self._holdings) > _MOST_REMEMBERED:
            del self._holdings[next(iter(self._holdings))]

    def read(self, step: Step, access: Access) -> None:
        place = access.place
        if not (allocation := _allocation(place)):
            return
        if not (holding := self._holdings.get(allocation)):
            self._read_as_alias(place)
            return
        own = holding.write.place
        for write in reversed(self._writes):
            if write.number <= holding.checked_to:
                break
            other = write.place
            if (
                other.buffer is place.buffer
                and other.low < min(place.high, own.high)
                and max(place.low, own.low) < other.high
            ):
                shared = Footprint.of(other).shared(Footprint.of(place))
                if (
                    shared
                    and Footprint.of(other).shared(Footprint.of(own))
                    and not _is_handed_on(step, holding, write)
                ):
                    self._report(step, place, holding.write, write, shared)
                    break
        self._holdings[allocation] = _Holding(holding.write, self._count, True)

    def _read_as_alias(self, place: Place) -> None:
        """A tile with no data of its own reads that of whichever lies at its address."""
        for allocation, holding in self._holdings.items():
            if (holding.write.place.buffer, holding.write.place.low) == (place.buffer, place.low):
                self._holdings[allocation] = holding._replace(was_read=True)

    def _report(self, step: Step, place: Place, own: _Write, other: _Write, shared: tuple[int, int]) -> None:
        name, through = (
            step.name(place, False),
            f"its scratch tile {other.name}" if other.is_scratch else other.name,
        )
        message = (
            f"{name} no longer holds what line {own.op.span.line} wrote: {other.op.name} at line "
            f"{other.op.span.line} has since written {describe_bytes(place, *shared)} through {through}"
        )
        fix = f"Move {other.name} or {name}, so that they share no bytes while both are in use."
        related = ((f"{name} is overwritten here", other.op.span),)
        step.core.report_at(step.instruction.op, "overlap", message, fix, related=related)


def _is_handed_on(reader: Step, holding: _Holding, write: _Write) -> bool:
    """Whether the two are names for one tile: alike in place, and never wanted as two values at once."""
    own, other = holding.write.place, write.place
    is_alike = (own.low, own.element) == (other.low, other.element)
    reads_both = any(
        _allocation(access.place) == write.allocation for access in reader.accesses if not access.is_write
    )
    return is_alike and holding.was_read and not (write.is_scratch or reads_both)
