"""Two cores that write one line of global memory, at least one of them through its scalar data cache.

The caches are not coherent, and each writes its line back whole, over whatever the other core put there.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ptodbg.checks.clocks import Actor, Clocks
from ptodbg.checks.logs import Kind, Log, Record
from ptodbg.machine.code import Instruction
from ptodbg.machine.footprint import Footprint
from ptodbg.machine.targets import Pipe
from ptodbg.program.traits import Trait

LINE_BYTES = 64


def goes_through_cache(instruction: Instruction) -> bool:
    return instruction.pipe is Pipe.S and Trait.BYPASSES_CACHE not in instruction.traits


@dataclass(eq=False, slots=True)
class _Copy:
    """A line in one core's cache."""

    latest: Record
    stores: set[object] = field(default_factory=set)
    """Where each went, with what."""


class CacheLines:
    """Of one buffer, which starts on a line."""

    def __init__(self, clocks: Clocks, log: Log) -> None:
        self._clocks, self._log = clocks, log
        self._copies: dict[int, list[_Copy]] = {}
        """By line, those of the last two cores to store to it."""
        self._cached_stores: set[Instruction] = set()
        self._has_direct_writes = False
        self._echoes: dict[tuple[_Copy, _Copy], int] = {}
        """Copies of a line that are excused for as long as they may yet turn out the same."""

    def sharers(self, write: Record, is_scalar: bool) -> Iterator[tuple[Record, int]]:
        """Takes in a write. Gives other cores' unordered writes to its lines, each with the line's offset."""
        footprint = write.footprint
        lines = range(footprint.low // LINE_BYTES, (footprint.high - 1) // LINE_BYTES + 1)
        if is_scalar and write.kind == "write" and goes_through_cache(write.instruction):
            self._cached_stores.add(write.instruction)
            for line in lines:
                yield from ((record, line * LINE_BYTES) for record in self._store(write, line))
            return
        self._has_direct_writes = True
        for line in lines if len(lines) < len(self._copies) else [n for n in self._copies if n in lines]:
            for copy in self._copies.get(line, ()):
                if self._is_unordered(copy.latest, write.actor) and footprint.shared(_bytes_of(line)):
                    yield copy.latest, line * LINE_BYTES

    def unequal_echoes(self) -> Iterator[tuple[Record, Record, int]]:
        """Of cores that have both ended: the latest store of each, and the line's offset."""
        for pair, line in list(self._echoes.items()):
            if all(copy.latest.actor.core.has_ended for copy in pair):
                del self._echoes[pair]
                if pair[0].stores != pair[1].stores:
                    yield pair[0].latest, pair[1].latest, line * LINE_BYTES

    def _store(self, write: Record, line: int) -> Iterator[Record]:
        actor, copies = write.actor, self._copies.get(line, [])
        own = next((copy for copy in copies if copy.latest.actor is actor), None)
        is_new_to_others = own is None or own.latest.tick <= actor.issuer.last_sync
        own, others = own or _Copy(write), [copy for copy in copies if copy is not own][-1:]
        own.latest, store = write, (write.footprint.key, write.checksum)
        own.stores.add(store)
        self._copies[line] = [*others, own]
        for copy in others:
            # Cores that all make the same stores write back the same line.
            is_echo = store in copy.stores or copy.stores <= own.stores
            if not self._is_unordered(copy.latest, actor):
                continue
            if is_echo:
                self._echoes[own, copy] = line
            else:
                yield copy.latest
        if self._has_direct_writes and is_new_to_others:
            whole = _bytes_of(line)

            def ended(other: Actor, kind: Kind) -> int:
                return self._ended(actor, other)

            for record in self._log.unordered("read", whole, None, ended):
                if record.instruction not in self._cached_stores and record.footprint.shared(whole):
                    yield record

    def _is_unordered(self, record: Record, actor: Actor) -> bool:
        return record.tick > self._ended(actor, record.actor)

    def _ended(self, actor: Actor, other: Actor) -> int:
        return self._clocks.tick if other.core is actor.core else self._clocks.has_ended(actor, other)


def _bytes_of(line: int) -> Footprint:
    return Footprint(line * LINE_BYTES, (line + 1) * LINE_BYTES)
