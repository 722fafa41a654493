"""`race`: two accesses to the same bytes, one of them a write, with nothing to order them."""

from __future__ import annotations

import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal, TypeAlias
from weakref import WeakValueDictionary

from ptodbg.checks.auto_sync import insert_ordering
from ptodbg.checks.cache_lines import CacheLines
from ptodbg.checks.clocks import Actor, Clock, Clocks, joined
from ptodbg.checks.fences import Scope
from ptodbg.checks.logs import Kind, Log, LogByPlace, LogByTime, Record
from ptodbg.checks.polling import Polls
from ptodbg.checks.race_reports import Report, Reports, SyncWords
from ptodbg.checks.spills import Spill, Spills, is_in_last_lanes
from ptodbg.checks.streaks import Streak
from ptodbg.checks.texts import registers_of
from ptodbg.machine.code import Instruction, Routine
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import THREAD_FENCE, Access, Sync
from ptodbg.machine.footprint import Footprint
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, Pipe
from ptodbg.program.findings import Finding, Severity
from ptodbg.program.ops import Op
from ptodbg.program.types import Space

Trust: TypeAlias = Literal["all", "auto-sync", "none"]
"""Which orderings between a core's pipes are left to the compiler."""

MOST_REMEMBERED = 1 << 20
"""Distinct accesses to one buffer."""
_LONG_CHAIN_BYTES = 16 * REGISTER_BYTES
_MOVERS = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX)


class Races(Observer):
    def __init__(
        self,
        launch: Launch[Core],
        routines: Sequence[Routine],
        trust: Trust,
        words: SyncWords,
        spills: Spills,
    ) -> None:
        self._launch, self._trust, self._spills = launch, trust, spills
        self._clocks, self._reports = Clocks(pipes_act_as_one=trust == "all"), Reports(words)
        self._has_many_cores = len(launch.cores) > 1
        self._is_all_in_order = trust == "all" and not self._has_many_cores
        self._polls = Polls(self._clocks, routines if self._has_many_cores else ())
        self._logs: WeakValueDictionary[Buffer, Log] = WeakValueDictionary()
        self._scopes: defaultdict[Core, Scope] = defaultdict(lambda: Scope(0, self._feeders))
        self._lines: dict[Buffer, CacheLines] = {}
        self._streaks: dict[Instruction, Streak] = {}
        self._feeders: dict[Instruction, set[Op]] = {}
        self._fenced: dict[Core, Clock] = {}
        """What had ended at each core's latest fence of threads."""
        self._published: dict[Buffer, Clock] = {}

    def on_read(self, buffer: Buffer) -> Watch | None:
        return None if buffer.space is Space.STACK else partial(self._access, self._log_of(buffer))

    def on_write(self, buffer: Buffer) -> Watch | None:
        if buffer.space is Space.GM and self._has_many_cores:
            log = self._log_of(buffer)
            lines = self._lines[buffer] = CacheLines(self._clocks, log)
            return partial(self._shared_write, log, lines)
        return self.on_read(buffer)

    def synchronise(self, step: Step, event: Sync) -> None:
        if step.instruction.in_vector_scope:
            if event.action == "barrier":
                self._scopes[step.core] = Scope(self._clocks.tick, self._feeders)
            else:
                self._scopes[step.core].fence(event.detail, self._clocks.tick)
        if event.detail == THREAD_FENCE:
            self._fenced[step.core] = self._clocks.after(step.core, event.pipe)
        self._streaks.clear()
        self._reports.synchronise(step, event)
        self._clocks.synchronise(step.core, step.number, event)

    def end_block(self, cores: Sequence[Core]) -> None:
        for buffer, lines in self._lines.items():
            for later, earlier, offset in lines.unequal_echoes():
                message, fix, related = self._reports.unequal_lines(buffer, later, earlier, offset)
                later.actor.core.report_at(later.instruction.op, "race", message, fix, "error", related)
        self._clocks.forget(cores)
        for core in cores:
            self._scopes.pop(core, None)
            self._reports.forget(core)

    def _log_of(self, buffer: Buffer) -> Log:
        return self._logs.setdefault(buffer, LogByPlace() if buffer.space is Space.GM else LogByTime())

    def _actor(self, step: Step, access: Access) -> Actor:
        actors = self._clocks.actors(step.core)
        if access.pipe is not Pipe.S:
            return actors[access.pipe]
        if step.instruction.in_vector_scope:  # The vector pipe runs a scope's scalar accesses too.
            return actors[Pipe.V]
        return actors[Pipe.S].stores if access.is_write else actors[Pipe.S]

    def _access(self, log: Log, step: Step, access: Access) -> None:
        place, instruction = access.place, step.instruction
        scope = self._scopes[step.core] if instruction.in_vector_scope else None
        if not place.high or (self._is_all_in_order and scope is None):
            return
        streak = None
        if scope:
            scope.note(step, access.is_write)
            streak = self._streaks.get(instruction)
            if streak and streak.log is log and streak.goes_on_to(place, step.number):
                return
        actor, kind = self._actor(step, access), _kind(access)
        if access.is_atomic and self._fenced and instruction.in_threads:
            self._hand_over(step.core, actor, place.buffer)
        footprint, checksum = Footprint.of(place), _checksum(access)
        ended = partial(self._ordered_until, step, access, actor, scope)
        if unordered := log.unordered(kind, footprint, checksum, ended):
            self._compare(step, access, actor, scope, footprint, checksum, unordered)
        # Neighbouring operands of one op must keep their own names.
        can_join = place.is_solid and checksum is None and len(step.events) <= 2
        if can_join and (record := log.extend(actor, kind, instruction, place.low, place.high)):
            record.step = step.number
            if scope and len(step.events) == 1 and place.buffer.space is Space.UB:
                self._keep_streak(log, record, scope, streak)
        elif log.count < MOST_REMEMBERED:
            self._streaks.clear()
            name = step.name(place, access.is_write)
            log.add(
                Record(actor, kind, self._clocks.tick, step.number, footprint, instruction, name, checksum)
            )
        else:
            self._launch.assume(
                f"Only the first {MOST_REMEMBERED} accesses to {place.buffer.name} are checked for races.",
                "Run it on a smaller input to check them all.",
            )

    def _hand_over(self, core: Core, actor: Actor, buffer: Buffer) -> None:
        """An atomic after a fence tells those who follow it on that buffer that the earlier work is done."""
        published = self._published.get(buffer, {})
        actor.learn(published)
        if fenced := self._fenced.get(core):
            self._published[buffer] = joined(published, fenced)

    def _keep_streak(self, log: Log, record: Record, scope: Scope, streak: Streak | None) -> None:
        """Its rivals are looked for only once it has lasted a round."""
        if streak is None or streak.record is not record:
            self._streaks[record.instruction] = Streak(log, record)
        elif streak.rivals is None:

            def ended(other: Actor, kind: Kind) -> int:
                return scope.began if other is record.actor else self._clocks.has_ended(record.actor, other)

            rivals = log.unordered(record.kind, Footprint(0, sys.maxsize), None, ended)
            streak.rivals = [rival for rival in rivals if rival is not record]

    def _shared_write(self, log: Log, lines: CacheLines, step: Step, access: Access) -> None:
        """To global memory, where other cores may cache the line or poll it."""
        place, instruction = access.place, step.instruction
        if not place.high:
            return
        self._access(log, step, access)
        actor, footprint, name = self._actor(step, access), Footprint.of(place), step.name(place, True)
        # An op on a whole array has no pipe until it is lowered, and then becomes a copy.
        is_scalar = access.pipe is Pipe.S and not place.shape
        kind, checksum = _kind(access), _checksum(access) if is_scalar else None
        write = Record(actor, kind, self._clocks.tick, step.number, footprint, instruction, name, checksum)
        # One that shares bytes with it has been compared.
        sharers = [
            each for each in lines.sharers(write, is_scalar) if not footprint.shared(each[0].footprint)
        ]
        if sharers:
            _report(step, self._reports.shared_line(step, access, *sharers[0]), "error")
        if self._polls:
            self._polls.release(step, access, actor)

    def _ordered_until(
        self, step: Step, access: Access, actor: Actor, scope: Scope | None, other: Actor, kind: Kind
    ) -> int:
        clocks = self._clocks
        if other is not actor:
            return clocks.has_ended(actor, other)
        if scope:
            return scope.ended(step, access.is_write, kind, clocks.tick)
        overtakes = actor.pipe in _MOVERS and access.is_write and kind != "read"
        if overtakes or (actor.pipe is Pipe.V and self._launch.target is A2A3):
            return clocks.has_ended(actor, other)
        return clocks.tick

    def _compare(
        self,
        step: Step,
        access: Access,
        actor: Actor,
        scope: Scope | None,
        footprint: Footprint,
        checksum: int | None,
        others: Iterable[Record],
    ) -> None:
        for record in others:
            other = record.actor
            in_scope = scope is not None and other is actor
            if record.step == step.number or (
                scope and in_scope and scope.orders(record, step, access.is_write)
            ):
                continue
            if checksum is not None and (checksum, footprint.key) == (record.checksum, record.footprint.key):
                continue  # Either order leaves the same bytes.
            if not (shared := footprint.shared(record.footprint)):
                continue
            if other.core is not step.core:
                if self._polls and self._polls.settles(record, step, access, footprint, actor):
                    continue
            elif not in_scope and self._is_kept_in_order(access, actor, footprint, record, shared):
                continue
            if self._conflict(step, access, actor, footprint, record, shared):
                return

    def _is_kept_in_order(
        self, access: Access, actor: Actor, footprint: Footprint, record: Record, shared: tuple[int, int]
    ) -> bool:
        """By the compiler or by the chip, though the program does not say so."""
        if self._trust == "auto-sync" and insert_ordering(self._clocks, record, actor, _kind(access)):
            return True
        is_same = (footprint.low, footprint.high) == (record.footprint.low, record.footprint.high)
        is_chained = is_same and footprint.is_solid and shared[1] - shared[0] >= _LONG_CHAIN_BYTES
        return record.actor is actor and actor.pipe is Pipe.V and is_chained

    def _conflict(
        self,
        step: Step,
        access: Access,
        actor: Actor,
        footprint: Footprint,
        record: Record,
        shared: tuple[int, int],
    ) -> bool:
        """Reports it, and tells whether it is an error."""
        report = self._reports.race(step, access, record, shared)
        if self._polls.is_stale(record.instruction if access.is_write else step.instruction):
            report = report._replace(
                fix="To poll a flag, invalidate its cache line in each round (dcci), or read past the cache."
            )
        severity = _severity(step, access, actor, record)
        if not access.is_write:
            core, load, number, read = step.core, step.instruction, step.number, footprint
        else:
            core, load, number, read = record.actor.core, record.instruction, record.step, record.footprint
        is_load = load.in_vector_scope and (not access.is_write or record.kind == "read")
        if is_load and is_in_last_lanes(read, shared, len(registers_of(load.op))):
            op, name = step.instruction.op, self._launch.name_of(step.core)
            message, fix, related = report
            finding = Finding("race", severity, message, op.span, op.name, fix, step.number, name, 1, related)
            self._spills.add(
                op, Spill(finding, core, load, number, access.is_write, access.place.buffer, shared)
            )
            return False
        _report(step, report, severity)
        return severity == "error"


def _severity(step: Step, access: Access, actor: Actor, record: Record) -> Severity:
    """A warning where the manuals want an ordering that upstream's compiler or device tests do without."""
    if record.actor is actor.issuer.stores and record.tick <= actor.clock.get(actor.issuer, 0):
        return "warning"  # It has waited for another pipe's flag, which was issued after the scalar store.
    if record.actor is not actor:
        return "error"
    is_vector_store = step.instruction.in_vector_scope and access.pipe is Pipe.V and access.is_write
    return "warning" if actor.pipe in _MOVERS or (is_vector_store and record.kind == "read") else "error"


def _report(step: Step, report: Report, severity: Severity) -> None:
    step.core.report_at(step.instruction.op, "race", report.message, report.fix, severity, report.related)


def _kind(access: Access) -> Kind:
    return "atomic" if access.is_atomic else "write" if access.is_write else "read"


def _checksum(access: Access) -> int | None:
    """Of what is written where other cores may write too: to GM, or from a vector core to its cube's L1."""
    if not access.is_write or access.is_atomic:
        return None
    is_shared = access.place.buffer.space is Space.GM or access.pipe is Pipe.MTE3
    return zlib.crc32(access.cells.values.tobytes()) if is_shared else None
