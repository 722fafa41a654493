"""Every access to one buffer that a later one could race with, kept so that few need be looked at.

Nothing is forgotten but an access that the same pipe has since repeated: whatever is not ordered after the
first is not ordered after the second either.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ptodbg.checks.clocks import Actor
from ptodbg.machine.code import Instruction
from ptodbg.machine.footprint import Footprint

Kind: TypeAlias = Literal["read", "write", "atomic"]
Ended: TypeAlias = Callable[[Actor, Kind], int]
"""The tick up to which an actor's accesses of a kind are ordered before the one at hand."""

CONFLICTS: dict[Kind, tuple[Kind, ...]] = {
    "read": ("write", "atomic"),
    "write": ("read", "write", "atomic"),
    "atomic": ("read", "write"),
}
_MOST_RECENT = 16


@dataclass(eq=False, slots=True)
class Record:
    actor: Actor
    kind: Kind
    tick: int
    step: int
    footprint: Footprint
    instruction: Instruction
    name: str
    checksum: int | None


class Log:
    """A loop's neighbouring accesses become one record, as long as no synchronisation comes between them."""

    def __init__(self) -> None:
        self._growing: dict[tuple[Instruction, Kind], Record] = {}
        self.count = 0

    def extend(
        self, actor: Actor, kind: Kind, instruction: Instruction, low: int, high: int
    ) -> Record | None:
        record = self._growing.get((instruction, kind))
        if record is None or record.actor is not actor or record.tick <= actor.issuer.last_sync:
            return None
        its = record.footprint
        if its.low > high or low > its.high:
            return None
        if low < its.low:
            its.low = low
        if high > its.high:
            its.high = high
        return record

    def add(self, record: Record) -> None:
        self.count += 1
        if record.checksum is None and record.footprint.is_solid:
            self._growing[record.instruction, record.kind] = record

    def unordered(
        self, kind: Kind, footprint: Footprint, checksum: int | None, ended: Ended
    ) -> Iterable[Record]:
        """At least those that conflict with such an access."""
        raise NotImplementedError


class LogByTime(Log):
    """For the chip's own memories, which few pipes use and which are soon synchronised."""

    def __init__(self) -> None:
        super().__init__()
        self._streams: dict[Kind, dict[Actor, list[Record]]] = {kind: {} for kind in CONFLICTS}
        self._compact_at = 256

    def add(self, record: Record) -> None:
        super().add(record)
        self._streams[record.kind].setdefault(record.actor, []).append(record)
        if self.count > self._compact_at:
            self._compact()

    def unordered(self, kind: Kind, footprint: Footprint, checksum: int | None, ended: Ended) -> list[Record]:
        found, low, high = [], footprint.low, footprint.high
        for other in CONFLICTS[kind]:
            for actor, records in self._streams[other].items():
                tick = ended(actor, other)
                for record in reversed(records):
                    if record.tick <= tick:
                        break
                    if record.footprint.low < high and low < record.footprint.high:
                        found.append(record)
        return found

    def _compact(self) -> None:
        streams = [records for by_actor in self._streams.values() for records in by_actor.values()]
        for records in streams:
            latest = {record.footprint.key: record for record in records}
            records[:] = sorted(latest.values(), key=lambda record: record.tick)
        self._growing.clear()
        self.count = sum(map(len, streams))
        self._compact_at = 2 * self.count + 256


@dataclass(slots=True)
class _Site:
    """The latest access of each actor to just these bytes."""

    footprint: Footprint
    checksum: int | None
    """Of what they all wrote, if it was the same."""
    records: dict[Actor, Record] = field(default_factory=dict)


class LogByPlace(Log):
    """For global memory, which thousands of cores share, each in its own part and with no order at all."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: list[Record] = []
        """Still free to grow."""
        self._sites: dict[Kind, dict[Hashable, _Site]] = {kind: {} for kind in CONFLICTS}
        self._indexes = {kind: _Index() for kind in CONFLICTS}

    def add(self, record: Record) -> None:
        if len(self._recent) == _MOST_RECENT:
            self._file(self._recent.pop(0))
        super().add(record)
        self._recent.append(record)

    def unordered(
        self, kind: Kind, footprint: Footprint, checksum: int | None, ended: Ended
    ) -> Iterator[Record]:
        others, low, high = CONFLICTS[kind], footprint.low, footprint.high
        for record in reversed(self._recent):
            is_near = record.kind in others and record.footprint.low < high and low < record.footprint.high
            if is_near and record.tick > ended(record.actor, record.kind):
                yield record
        for other in others:
            for site in self._indexes[other].near(footprint) if self._sites[other] else ():
                its = site.footprint
                is_repeated = checksum is not None and (site.checksum, its.key) == (checksum, footprint.key)
                if its.low < high and low < its.high and not is_repeated:
                    yield from (r for r in reversed(site.records.values()) if r.tick > ended(r.actor, other))

    def _file(self, record: Record) -> None:
        if self._growing.get((record.instruction, record.kind)) is record:
            del self._growing[record.instruction, record.kind]
        sites, key = self._sites[record.kind], record.footprint.key
        if key not in sites:
            sites[key] = _Site(record.footprint, record.checksum)
            self._indexes[record.kind].unplaced.append(sites[key])
        site = sites[key]
        self.count -= site.records.pop(record.actor, None) is not None
        site.checksum = record.checksum if site.checksum == record.checksum or not site.records else None
        site.records[record.actor] = record


class _Index:
    """Sites in grids whose cells are about their own size: by address, then by column within their pitch."""

    def __init__(self) -> None:
        self.unplaced: list[_Site] = []
        """A buffer that is only ever read never has its reads looked up."""
        self._grids: dict[tuple[int, int, int], dict[int, dict[int, list[_Site]]]] = {}

    def near(self, footprint: Footprint) -> Iterator[_Site]:
        while self.unplaced:
            self._place(self.unplaced.pop())
        low, (own_pitch, width) = footprint.low, footprint.band
        for (shift, pitch, column_shift), rows in self._grids.items():
            columns: Iterable[int] | None = None
            span = width if own_pitch == pitch else footprint.high - low
            if span + (1 << column_shift) < pitch:
                # A site begins at most one cell before it, which may be at the end of the row above.
                first, last = (low - (1 << column_shift)) % pitch, (low + span - 1) % pitch
                pieces = [(first, last)] if first <= last else [(first, pitch - 1), (0, last)]
                columns = {n for a, b in pieces for n in range(a >> column_shift, (b >> column_shift) + 1)}
            numbers = range((low >> shift) - 1, (footprint.high - 1 >> shift) + 1)
            for number in numbers if len(numbers) < len(rows) else [n for n in rows if n in numbers]:
                cells = rows.get(number, {})
                for column in cells if columns is None else sorted(columns):
                    yield from cells.get(column, ())

    def _place(self, site: _Site) -> None:
        low, (pitch, width) = site.footprint.low, site.footprint.band
        shift, column_shift = (site.footprint.high - low).bit_length(), width.bit_length()
        cells = self._grids.setdefault((shift, pitch, column_shift), {}).setdefault(low >> shift, {})
        cells.setdefault(low % pitch >> column_shift if pitch else 0, []).append(site)
