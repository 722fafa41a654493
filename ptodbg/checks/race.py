"""`race`: two accesses to the same bytes, one of them a write, with nothing to order them."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from weakref import WeakValueDictionary

from ptodbg.checks.clocks import Actor, Clocks
from ptodbg.checks.logs import Kind, Log, LogByPlace, LogByTime, Record
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access, Sync
from ptodbg.machine.footprint import Footprint, describe_bytes
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, Pipe
from ptodbg.program.findings import Severity
from ptodbg.program.ops import Op, Variable
from ptodbg.program.types import RegisterType, Space

MOST_REMEMBERED = 1 << 20
"""Distinct accesses to one buffer."""
_LONG_CHAIN_BYTES = 16 * REGISTER_BYTES
_MOVERS = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX)
SyncWords = Callable[[Op, Pipe, Pipe], tuple[str, str, str, str]]


class Races(Observer):
    def __init__(self, launch: Launch[Core], pipes_act_as_one: bool, sync_words: SyncWords) -> None:
        self._launch, self._sync_words = launch, sync_words
        self._clocks = Clocks(pipes_act_as_one)
        self._is_all_in_order = len(launch.cores) == 1 and pipes_act_as_one
        self._logs: WeakValueDictionary[Buffer, Log] = WeakValueDictionary()
        self._store_fences: dict[Core, int] = {}
        """The tick up to which a core's vector stores can be seen by its vector loads."""

    def on_read(self, buffer: Buffer) -> Watch | None:
        if buffer.space is Space.STACK:
            return None
        log = self._logs.setdefault(buffer, LogByPlace() if buffer.space is Space.GM else LogByTime())
        return partial(self._access, log)

    on_write = on_read

    def synchronise(self, step: Step, event: Sync) -> None:
        if event.detail in ("VST_VLD", "VV_ALL") or (event.action, event.pipe) == ("barrier", Pipe.V):
            self._store_fences[step.core] = self._clocks.tick
        self._clocks.synchronise(step.core, step.number, event)

    def end_block(self, cores: Sequence[Core]) -> None:
        self._clocks.forget(cores)

    def _access(self, log: Log, step: Step, access: Access) -> None:
        place, instruction = access.place, step.instruction
        is_kept = not self._is_all_in_order or (access.is_write and instruction.in_vector_scope)
        if not (place.high and (log.count or is_kept)):
            return
        actors = self._clocks.actors(step.core)
        kind: Kind = "atomic" if access.is_atomic else "write" if access.is_write else "read"
        footprint, checksum = Footprint.of(place), _checksum(access)
        ended = partial(self._ordered_until, step, access, actors)
        if unordered := log.unordered(kind, footprint, checksum, ended):
            self._compare(step, access, footprint, checksum, unordered)
        if not is_kept:
            return
        # To other pipes, a scalar access in a vector scope ends with that scope.
        actor = actors[Pipe.V if _is_scalar_in_scope(instruction) else access.pipe]
        can_join = place.is_solid and checksum is None
        if can_join and (record := log.extend(actor, kind, instruction, place.low, place.high)):
            record.step = step.number
        elif log.count < MOST_REMEMBERED:
            name = step.name(place, access.is_write)
            log.add(
                Record(actor, kind, self._clocks.tick, step.number, footprint, instruction, name, checksum)
            )
        else:
            self._launch.assume(
                f"Only the first {MOST_REMEMBERED} accesses to {place.buffer.name} are checked for races.",
                "Run it on a smaller input to check them all.",
            )

    def _ordered_until(
        self, step: Step, access: Access, actors: dict[Pipe, Actor], other: Actor, kind: Kind
    ) -> int:
        actor, clocks = actors[access.pipe], self._clocks
        if other is not actor:
            # The vector pipe runs the scope's scalar accesses too, so they follow what it has waited for.
            return clocks.has_ended(actors[Pipe.V] if _is_scalar_in_scope(step.instruction) else actor, other)
        if access.pipe is Pipe.V and step.instruction.in_vector_scope:
            return clocks.tick if access.is_write else self._store_fences.get(step.core, 0)
        overtakes = actor.pipe in _MOVERS and access.is_write and kind != "read"
        if overtakes or (actor.pipe is Pipe.V and self._launch.target is A2A3):
            return clocks.has_ended(actor, other)
        return clocks.tick

    def _compare(
        self, step: Step, access: Access, footprint: Footprint, checksum: int | None, others: Iterable[Record]
    ) -> None:
        is_vector = access.pipe is Pipe.V or step.instruction.in_vector_scope
        for record in others:
            is_own_scalar = record.actor.core is step.core and _is_scalar_in_scope(record.instruction)
            if record.step == step.number or (is_vector and is_own_scalar):
                continue
            if checksum is not None and (checksum, footprint.key) == (record.checksum, record.footprint.key):
                continue  # Either order leaves the same bytes.
            shared = footprint.shared(record.footprint)
            if shared and self._conflict(step, access, footprint, record, shared) == "error":
                return

    def _conflict(
        self, step: Step, access: Access, footprint: Footprint, record: Record, shared: tuple[int, int]
    ) -> Severity | None:
        other, was_write = record.actor, record.kind != "read"
        is_same = (footprint.low, footprint.high) == (record.footprint.low, record.footprint.high)
        is_same_pipe = (other.core, other.pipe) == (step.core, access.pipe)
        is_chained = is_same and footprint.is_solid and shared[1] - shared[0] >= _LONG_CHAIN_BYTES
        if is_same_pipe and access.pipe is Pipe.V and self._launch.target is A2A3 and is_chained:
            return None
        op, earlier = step.instruction.op, record.instruction.op
        if is_same_pipe and op.statement and _registers(op) & _registers(earlier):
            return None  # The chip keeps the order of two accesses through one register.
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
        step.core.report_at(op, "race", message, fix, severity, (("the earlier access", earlier.span),))
        return severity

    def _fix(self, step: Step, pipe: Pipe, other: Actor, earlier: Op) -> str:
        op = step.instruction.op
        after, before = f"after line {earlier.span.line}", f"before line {op.span.line}"
        if other.core is not step.core:
            ordering = f"have {other.core} signal {after} and {step.core} wait {before}"
            return f"Give each core its own bytes, or {ordering}."
        barrier, fence, signal, wait = self._sync_words(op, other.pipe, pipe)
        if step.instruction.in_vector_scope and other.pipe in (Pipe.V, Pipe.S):
            return f"Add {fence} {after}, {before}."
        if other.pipe is pipe:
            return f"Add {barrier} {after}, {before}."
        # An earlier access on a later line was made in the previous round of a loop.
        wraps = " In a loop, also set it once before the first round, and wait once after the last."
        return f"Add {signal} {after}, and {wait} {before}." + wraps * (earlier.span.start > op.span.start)


def _is_scalar_in_scope(instruction: Instruction) -> bool:
    return instruction.in_vector_scope and instruction.pipe is Pipe.S


def _registers(op: Op) -> set[Variable]:
    return {variable for variable in op.operands + op.results if isinstance(variable.type, RegisterType)}


def _spills_into(read: Footprint, write: Footprint) -> bool:
    """A load fills a whole register, even where its data ends sooner and the next buffer begins."""
    return read.low < write.low and read.high - write.low < REGISTER_BYTES and read.high <= write.high


def _checksum(access: Access) -> int | None:
    """Of what is written where other cores may write too: to GM, or from a vector core to its cube's L1."""
    if not access.is_write or access.is_atomic or access.pipe is Pipe.V:
        return None
    is_shared = access.place.buffer.space is Space.GM or access.pipe is Pipe.MTE3
    return zlib.crc32(access.cells.values.tobytes()) if is_shared else None
