"""`overlap`: a tile that is overwritten through another, and then read as if it still held its own data.

Compilers reuse the addresses of dead tiles, read one tile's result through another, and carry an accumulator
from one name to the next at the same address. None of those is a finding.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from ptodbg.machine.core import Step
from ptodbg.machine.events import Access
from ptodbg.machine.footprint import Footprint, describe_bytes
from ptodbg.machine.memory import Buffer, Place
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import Element
from ptodbg.program.ops import Op
from ptodbg.program.traits import Use

_PAGE_SHIFT = 14
MOST_TILES = 1 << 17
"""That one memory keeps track of."""
_ROUNDS_KEPT = 8
_SHAPED = (Tile, View)


@dataclass(eq=False, slots=True)
class _Write:
    number: int
    allocation: object
    footprint: Footprint
    element: Element
    shape: tuple[int, ...]
    """Of the tile or memref. A pointer has none."""
    op: Op
    name: str
    is_scratch: bool
    checked_to: dict[tuple[int, int], int] = field(default_factory=dict)
    """For each part that has been read, the number of the latest write that it was compared with."""
    intact_to: int = 0
    """The number of the latest write that updated a part of it."""
    was_read: bool = False
    overruns: bool = False
    """Scratch that went past its own tile, which no reuse of addresses explains."""
    copies: object = None
    """The allocation whose own bytes it only put back, as in extracting a slice where it lies."""


def _owner(place: Place) -> object:
    return getattr(place.owner, "owner", None) or place.owner


def _allocation(place: Place) -> object:
    return getattr(_owner(place), "allocation", None)


class Overlaps(Observer):
    def __init__(self) -> None:
        self._memories: WeakValueDictionary[Buffer, _Memory] = WeakValueDictionary()

    def on_read(self, buffer: Buffer) -> Watch | None:
        return self._memories.setdefault(buffer, _Memory()).read if buffer.is_whole_memory else None

    def on_write(self, buffer: Buffer) -> Watch | None:
        return self._memories.setdefault(buffer, _Memory()).write if buffer.is_whole_memory else None


class _Memory:
    """A write is forgotten only once another has replaced just the same bytes."""

    def __init__(self) -> None:
        self._count = 0
        self._pages: defaultdict[int, dict[Hashable, _Write]] = defaultdict(dict)
        """The writes to each, by footprint, the latest last."""
        self._holdings: dict[object, _Write] = {}
        """The latest write through each allocation."""
        self._starting_at: dict[int, _Write] = {}
        self._thin_above = MOST_TILES

    def write(self, step: Step, access: Access) -> None:
        place, instruction = access.place, step.instruction
        owner = _owner(place)
        if not (place.high and (allocation := getattr(owner, "allocation", None))):
            return
        self._count = number = self._count + 1
        role, footprint = step.role(place, True), Footprint.of(place)
        name = getattr(instruction.roles.get(role or ""), "name", place.buffer.name)
        shape = owner.shape if isinstance(owner, _SHAPED) else ()
        is_scratch = bool(instruction.uses) and instruction.has_use(role, Use.SCRATCH)
        write = _Write(number, allocation, footprint, place.element, shape, instruction.op, name, is_scratch)
        write.copies = _copied_in_place(step, access)
        key = footprint.key
        for page in _pages(place.low, place.high):
            writes = self._pages[page]
            writes.pop(key, None)
            writes[key] = write
        if is_scratch:
            write.overruns = isinstance(owner, Tile) and place.high > owner.offset + owner.type.size
            self._holdings.pop(allocation, None)
        elif (own := self._holdings.get(allocation)) and self._only_updates(own, write):
            own.intact_to, own.was_read = number, False
        elif own is None or own.number < number - 1 or not _is_padding(step, access):
            self._holdings[allocation] = self._starting_at[place.low] = write
            if len(self._holdings) > self._thin_above:
                self._forget_old_rounds(step)

    def _forget_old_rounds(self, step: Step) -> None:
        """A loop that allocates its tiles in each round would else leave a holding for every one."""
        by_op: defaultdict[Op, deque[_Write]] = defaultdict(lambda: deque(maxlen=_ROUNDS_KEPT))
        for write in sorted(self._holdings.values(), key=lambda write: write.number):
            by_op[write.op].append(write)
        self._holdings = {write.allocation: write for writes in by_op.values() for write in writes}
        self._thin_above = len(self._holdings) + MOST_TILES
        step.core.assume(
            f"After {MOST_TILES} tiles, overlaps are checked only for each op's latest {_ROUNDS_KEPT}.",
            "Run it on a smaller input to check them all.",
        )

    def _only_updates(self, own: _Write, write: _Write) -> bool:
        """Whether it changes a part of data that is still whole, so that the rest stays in use."""
        whole, part = own.footprint, write.footprint
        if part.low < whole.low or part.high > whole.high or (part.low, part.high) == (whole.low, whole.high):
            return False
        since = self._writes_since(own.intact_to or own.number, whole.low, whole.high)
        return all(each.allocation == own.allocation for each in since)

    def _writes_since(self, number: int, low: int, high: int) -> Iterator[_Write]:
        for page in _pages(low, high):
            for write in reversed(self._pages[page].values()):
                if write.number <= number:
                    break
                if write.footprint.low < high and low < write.footprint.high:
                    yield write

    def read(self, step: Step, access: Access) -> None:
        place = access.place
        if not (place.high and (allocation := _allocation(place))):
            return
        if own := self._holdings.get(allocation):
            if own.number < self._count:
                part = place.low, place.high
                self._check(step, place, own, own.checked_to.get(part, own.number))
                own.checked_to[part] = self._count
            own.was_read = True
        # Under whichever name, it reads the data that lies at its address.
        if latest := self._starting_at.get(place.low):
            latest.was_read = True

    def _check(self, step: Step, place: Place, own: _Write, checked_to: int) -> None:
        low, high = max(place.low, own.footprint.low), min(place.high, own.footprint.high)
        for write in sorted(self._writes_since(checked_to, low, high), key=lambda write: -write.number):
            is_foreign = own.allocation not in (write.allocation, write.copies)
            shared = is_foreign and write.footprint.shared(Footprint.of(place))
            if not (shared and write.footprint.shared(own.footprint)):
                continue
            if not _is_handed_on(step, own, write):
                _report(step, place, own, write, shared)
                return
            if write.footprint.high >= high:  # The tile was dead before that, and has been filled anew.
                return


def _pages(low: int, high: int) -> range:
    return range(low >> _PAGE_SHIFT, (high - 1 >> _PAGE_SHIFT) + 1)


def _copied_in_place(step: Step, write: Access) -> object:
    read, place = step.events[0], write.place
    if not isinstance(read, Access) or read.is_write or read.place.low != place.low:
        return None
    is_same = read.place.buffer is place.buffer and read.place.high == place.high
    if is_same and (source := _allocation(read.place)) != _allocation(place):
        return source if read.cells.values.tobytes() == write.cells.values.tobytes() else None
    return None


def _is_padding(step: Step, write: Access) -> bool:
    """Whether it only fills out what the same step has just written."""
    first = next(event for event in step.events if type(event) is Access and event.is_write)
    return first is not write and _owner(first.place) is _owner(write.place)


def _report(step: Step, place: Place, own: _Write, other: _Write, shared: tuple[int, int]) -> None:
    name = step.name(place, False)
    through = f"its scratch tile {other.name}" if other.is_scratch else other.name
    message = (
        f"{name} no longer holds what line {own.op.span.line} wrote: {other.op.name} at line "
        f"{other.op.span.line} has since written {describe_bytes(place, *shared)} through {through}"
    )
    fix = f"Move {other.name} or {name}, so that they share no bytes while both are in use."
    related = ((f"{name} is overwritten here", other.op.span),)
    if other.overruns:
        fix = f"Make {other.name} larger: the library writes past its end."
    step.core.report_at(
        step.instruction.op, "overlap", message, fix, "error" if other.overruns else None, related
    )


def _is_handed_on(reader: Step, own: _Write, write: _Write) -> bool:
    """Whether the two are names for one tile: alike in place and shape, and never two values at once."""
    is_alike = (own.footprint.low, own.element) == (write.footprint.low, write.element)
    is_alike = is_alike and _squeezed(own.shape) == _squeezed(write.shape)
    reads_both = any(
        _allocation(access.place) == write.allocation for access in reader.accesses if not access.is_write
    )
    return is_alike and own.was_read and not (write.is_scratch or reads_both)


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    """A row and a column of the same length hold their elements alike."""
    return [size for size in shape if size != 1]
