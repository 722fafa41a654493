"""`race`: two accesses to the same bytes, one of them a write, with nothing to order them."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from ptodbg.checks.clocks import Actor, Clocks
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.events import Access, Step, Sync
from ptodbg.machine.footprint import Footprint, describe_bytes
from ptodbg.machine.machine import Machine
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, Pipe
from ptodbg.program.findings import Severity
from ptodbg.program.ops import Op, Variable
from ptodbg.program.types import RegisterType, Space

MOST_REMEMBERED = 512
"""Of one pipe's reads, or writes, of one buffer."""
_LONG_CHAIN_BYTES = 16 * REGISTER_BYTES
_MOVERS = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX)
SyncWords = Callable[[Op, Pipe, Pipe], tuple[str, str, str, str]]


class _Record(NamedTuple):
    tick: int
    step: int
    footprint: Footprint
    instruction: Instruction
    name: str
    is_atomic: bool
    checksum: int | None


class _Log(NamedTuple):
    low: int
    high: int
    records: tuple[_Record, ...]


class Races(Observer):
    def __init__(
        self,
        machine: Machine,
        cores_in_order: set[Core],
        in_vector_scope: set[Instruction],
        sync_words: SyncWords,
    ) -> None:
        self._sync_words = sync_words
        self._machine, self._in_vector_scope = machine, in_vector_scope
        self._clocks = Clocks(machine.cores, cores_in_order)
        self._is_all_in_order = len(machine.cores) == 1 and bool(cores_in_order)
        self._logs: dict[Buffer, dict[tuple[Actor, bool], _Log]] = {}
        self._store_fences: dict[Core, int] = {}
        """The tick up to which a core's vector stores can be seen by its vector loads."""

    def save(self) -> Any:
        logs = {buffer: dict(its) for buffer, its in self._logs.items()}
        return self._clocks.save(), logs, dict(self._store_fences)

    def restore(self, saved: Any) -> None:
        self._clocks.restore(saved[0])
        self._logs, self._store_fences = (
            {buffer: dict(its) for buffer, its in saved[1].items()},
            dict(saved[2]),
        )

    def on_read(self, buffer: Buffer) -> Watch | None:
        return None if buffer.space is Space.STACK else self._access

    on_write = on_read

    def synchronise(self, step: Step, event: Sync) -> None:
        self._clocks.synchronise(step.core, step.number, event)
        if event.detail in ("VST_VLD", "VV_ALL") or (event.action, event.pipe) == ("barrier", Pipe.V):
            self._store_fences[step.core] = self._clocks.tick

    def _access(self, step: Step, access: Access) -> None:
        place, is_write, clocks = access.place, access.is_write, self._clocks
        is_kept = not self._is_all_in_order or (is_write and step.instruction in self._in_vector_scope)
        logs = self._logs.get(place.buffer)
        if not (place.high and (logs or is_kept)):
            return
        if logs is None:
            logs = self._logs[place.buffer] = {}
        actor = clocks.actor(step.core, access.pipe)
        for (other, was_write), log in logs.items():
            if (is_write or was_write) and log.low < place.high and place.low < log.high:
                ended = self._ordered_until(step, access, actor, other, was_write)
                if log.records[-1].tick > ended:
                    self._compare(step, access, other, was_write, log, ended)
        clocks.tick += 1
        if is_kept:
            if self._is_scalar_in_scope(step.instruction):  # To other pipes, it ends with its scope.
                actor = clocks.actor(step.core, Pipe.V)
            logs[actor, is_write] = self._with(logs.get((actor, is_write)), step, access)

    def _compare(
        self, step: Step, access: Access, other: Actor, was_write: bool, log: _Log, ended: int
    ) -> None:
        """With each of the log's accesses that may not have ended."""
        footprint = Footprint.of(access.place)
        is_vector = access.pipe is Pipe.V or step.instruction in self._in_vector_scope
        follows_scalars = is_vector and other == (step.core, Pipe.V)
        for record in reversed(log.records):
            if record.tick <= ended:
                break
            if follows_scalars and self._is_scalar_in_scope(record.instruction):
                continue
            if record.step != step.number and (shared := footprint.shared(record.footprint)):
                self._conflict(step, access, footprint, other, was_write, record, shared)

    def _is_scalar_in_scope(self, instruction: Instruction) -> bool:
        return instruction.pipe is Pipe.S and instruction in self._in_vector_scope

    def _ordered_until(self, step: Step, access: Access, actor: Actor, other: Actor, was_write: bool) -> int:
        if other != actor:
            if self._is_scalar_in_scope(step.instruction):
                # The vector pipe runs the scope's scalar accesses too, so they follow what it has waited for.
                actor = self._clocks.actor(step.core, Pipe.V)
            return self._clocks.has_ended(actor, other)
        if step.instruction in self._in_vector_scope and access.pipe is Pipe.V:
            return self._clocks.tick if access.is_write else self._store_fences.get(step.core, 0)
        overtakes = actor.pipe in _MOVERS and access.is_write and was_write
        if overtakes or (actor.pipe is Pipe.V and self._machine.target is A2A3):
            return self._clocks.has_ended(actor, other)
        return self._clocks.tick

    def _with(self, log: _Log | None, step: Step, access: Access) -> _Log:
        place, instruction, tick = access.place, step.instruction, self._clocks.tick
        low, high = place.low, place.high
        lowest, highest, records = log or (low, high, ())
        lowest, highest = low if low < lowest else lowest, high if high > highest else highest
        since = self._clocks.last_signal.get(step.core, 0)
        # A loop's neighbouring accesses become one record, as long as no signal comes between them.
        for earlier in records[:-16:-1] if place.is_solid else ():
            its = earlier.footprint
            if earlier.tick <= since or earlier.checksum is not None:
                break
            if earlier.instruction is instruction and its.low <= high and low <= its.high and its.is_solid:
                if low < its.low or high > its.high:
                    its = Footprint(min(its.low, low), max(its.high, high))
                merged = _Record(tick, step.number, its, instruction, earlier.name, earlier.is_atomic, None)
                others = records[:-1] if earlier is records[-1] else [r for r in records if r is not earlier]
                return _Log(lowest, highest, (*others, merged))
        name, footprint = step.name(place, access.is_write), Footprint.of(place)
        record = _Record(tick, step.number, footprint, instruction, name, access.is_atomic, _checksum(access))
        return _Log(lowest, highest, (*records[-MOST_REMEMBERED:], record))

    def _conflict(
        self,
        step: Step,
        access: Access,
        footprint: Footprint,
        other: Actor,
        was_write: bool,
        record: _Record,
        shared: tuple[int, int],
    ) -> None:
        is_same = (footprint.low, footprint.high) == (record.footprint.low, record.footprint.high)
        is_same_pipe = other == (step.core, access.pipe)
        if access.is_atomic and record.is_atomic:
            return
        if is_same and record.checksum is not None and record.checksum == _checksum(access):
            return  # Either order leaves the same bytes.
        is_chained = is_same and footprint.is_solid and shared[1] - shared[0] >= _LONG_CHAIN_BYTES
        if is_same_pipe and access.pipe is Pipe.V and self._machine.target is A2A3 and is_chained:
            return
        op, earlier = step.instruction.op, record.instruction.op
        if is_same_pipe and op.statement and _registers(op) & _registers(earlier):
            return  # The chip keeps the order of two accesses through one register.
        here = f"pipe {access.pipe}" + f" of {step.core}" * (other.core is not step.core)
        there = (
            f"pipe {record.instruction.pipe if other.pipe is Pipe.S else other.pipe}"
            + f" of {other.core}" * (other.core is not step.core)
        )
        does, doing = "writes" if access.is_write else "reads", "writing" if was_write else "reading"
        message = (
            f"{op.name} {does} {step.name(access.place, access.is_write)} on {here} "
            f"while {earlier.name} at line {earlier.span.line} may still be {doing} "
            f"{record.name} on {there}: they share {describe_bytes(access.place, *shared)}"
        )
        fix = self._fix(step, access.pipe, other, earlier)
        # Ascend C's manual wants a barrier between one mover's writes, where PTOAS trusts their order.
        severity: Severity = "warning" if is_same_pipe and access.pipe in _MOVERS else "error"
        read, write = (record.footprint, footprint) if access.is_write else (footprint, record.footprint)
        is_load = access.is_write != was_write and _registers(earlier if access.is_write else op)
        if is_load and not is_same_pipe and _spills_into(read, write):
            severity = "warning"
            message += ". That is only the load's last lanes, and harmless if later masks leave them out"
        self._machine.report(
            op,
            "race",
            message,
            fix,
            severity,
            core=step.core,
            related=(("the earlier access", earlier.span),),
        )

    def _fix(self, step: Step, pipe: Pipe, other: Actor, earlier: Op) -> str:
        op = step.instruction.op
        after, before = f"after line {earlier.span.line}", f"before line {op.span.line}"
        if other.core is not step.core:
            ordering = f"have {other.core} signal {after} and {step.core} wait {before}"
            return f"Give each core its own bytes, or {ordering}."
        barrier, fence, signal, wait = self._sync_words(op, other.pipe, pipe)
        if step.instruction in self._in_vector_scope and other.pipe in (Pipe.V, Pipe.S):
            return f"Add {fence} {after}, {before}."
        if other.pipe is pipe:
            return f"Add {barrier} {after}, {before}."
        # An earlier access on a later line was made in the previous round of a loop.
        wraps = " In a loop, also set it once before the first round, and wait once after the last."
        return f"Add {signal} {after}, and {wait} {before}." + wraps * (earlier.span.start > op.span.start)


def _registers(op: Op) -> set[Variable]:
    return {variable for variable in op.operands + op.results if isinstance(variable.type, RegisterType)}


def _spills_into(read: Footprint, write: Footprint) -> bool:
    """A load fills a whole register, even where its data ends sooner and the next buffer begins."""
    return read.low < write.low and read.high - write.low < REGISTER_BYTES and read.high <= write.high


def _checksum(access: Access) -> int | None:
    """Of what is written where other cores may write too: to GM, or from a vector core to its cube's L1."""
    is_shared = access.place.buffer.space is Space.GM or access.pipe is Pipe.MTE3
    if access.is_write and access.pipe is not Pipe.V and is_shared:
        return zlib.crc32(access.cells.values.tobytes())
    return None
