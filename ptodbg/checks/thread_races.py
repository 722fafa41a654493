"""`race` between the threads of a block: the same bytes, one access a write, and no barrier between.

Each piece of memory has a stamp of its last writer and of two of its readers, so a whole block's access is
checked in a few operations on arrays. A barrier makes all earlier stamps too old to count.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import THREAD_BARRIER, THREAD_FENCE, THREADS_BEGIN, Access, Sync
from ptodbg.machine.footprint import describe_bytes
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.targets import MAX_THREADS, WARP_THREADS
from ptodbg.machine.threads import name_threads
from ptodbg.numerics.elements import Array, is_any_true
from ptodbg.program.findings import Severity
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

MOST_CHECKED_BYTES = 1 << 26
_SITES = 1 << 18
_STEP = _SITES * MAX_THREADS
"""A stamp is a step, a site and a thread, in one number that grows with the step."""


class _Site(NamedTuple):
    instruction: Instruction
    is_write: bool
    is_atomic: bool

    @property
    def verb(self) -> str:
        return "updates" if self.is_atomic else "writes" if self.is_write else "reads"


class _Stamps:
    """Of one buffer, in pieces of the smallest element that has been used on it."""

    def __init__(self) -> None:
        self.unit = 8
        self.table = np.zeros((3, 0), np.int64)
        self.written_bytes = np.zeros(0, np.uint8)

    def cover(self, end: int, unit: int) -> None:
        if unit < self.unit:
            self.table, self.unit = self.table.repeat(self.unit // unit, 1), unit
        if end > (size := self.written_bytes.size):
            more = max(end - size + 7, size) // 8 * 8
            self.table = np.pad(self.table, ((0, 0), (0, more // self.unit)))
            self.written_bytes = np.pad(self.written_bytes, (0, more))


class ThreadRaces(Observer):
    def __init__(self) -> None:
        self._stamps: dict[Buffer, _Stamps] = {}
        self._numbers: dict[_Site, int] = {}
        self._sites: list[_Site] = []
        self._core: Core | None = None
        self._floor = self._fenced = _STEP
        """Stamps below the first are ordered before all that follows."""
        self._twins: dict[int, Array] = {}
        """For each site whose threads last wrote one value to one place: those threads' pieces, sorted."""

    def on_read(self, buffer: Buffer) -> Watch | None:
        return None if buffer.space is Space.STACK else partial(self._access, buffer)

    on_write = on_read

    def synchronise(self, step: Step, event: Sync) -> None:
        if event.detail in (THREADS_BEGIN, THREAD_BARRIER):
            self._floor = step.number * _STEP
        elif event.detail.startswith(THREAD_FENCE):
            self._fenced = step.number * _STEP

    def end_block(self, cores: Sequence[Core]) -> None:
        for buffer in cores[0].local.buffers():
            self._stamps.pop(buffer, None)

    def _access(self, buffer: Buffer, step: Step, access: Access) -> None:
        place = access.place
        if not (step.instruction.in_threads and place.high) or (access.is_atomic and not access.is_write):
            return
        if place.high > MOST_CHECKED_BYTES:
            step.core.assume(
                f"Threads' races are sought only in the first {MOST_CHECKED_BYTES >> 20} MB "
                f"of {buffer.name}.",
                "Run it on a smaller input to check it all.",
            )
            return
        if step.core is not self._core:
            self._core, self._floor = step.core, step.number * _STEP
        if access.is_atomic:  # After a fence, it tells other threads that what came before is done.
            self._floor = max(self._floor, self._fenced)
        stamps = self._stamps.get(buffer) or self._stamps.setdefault(buffer, _Stamps())
        stamps.cover(place.high, place.element.size)
        threads, pieces, bits = _pieces(step, access, stamps.unit)
        site = _Site(step.instruction, access.is_write, access.is_atomic)
        if (number := self._numbers.setdefault(site, len(self._sites))) == len(self._sites):
            self._sites.append(site)
        own = step.number * _STEP + number * MAX_THREADS + threads
        rivals = (
            self._write(stamps, pieces, own, bits) if access.is_write else self._read(stamps, pieces, own)
        )
        for rival in rivals:
            if is_any_true(clash := (rival >= self._floor) & (rival % MAX_THREADS != threads)):
                self._judge(step, access, own[clash], rival[clash], pieces[clash], stamps.unit)

    def _read(self, stamps: _Stamps, pieces: Array, own: Array) -> list[Array]:
        writer, reader, other_reader = stamps.table
        before = reader[pieces]
        if is_any_true(kept := (before >= self._floor) & ((before - own) % MAX_THREADS != 0)):
            other_reader[pieces[kept]] = before[kept]
        reader[pieces] = own
        if is_any_true(lost := reader[pieces] != own):
            other_reader[pieces[lost][::-1]] = own[lost][::-1]
        return [writer[pieces]]

    def _write(self, stamps: _Stamps, pieces: Array, own: Array, bits: Array) -> list[Array]:
        """Either order of two writes of one value leaves the same bytes."""
        writer, reader, other_reader = stamps.table
        held, number = stamps.written_bytes.view(bits.dtype), _site_number(own[0])
        earlier = np.where(held[pieces] == bits, 0, writer[pieces])
        writer[pieces], held[pieces] = own, bits
        rivals = [earlier, reader[pieces], other_reader[pieces]]
        if not self._sites[number].is_atomic and is_any_true(writer[pieces] != own):
            self._twins[number] = np.sort(pieces * MAX_THREADS + own % MAX_THREADS)
            rivals.append(np.where(held[pieces] == bits, 0, writer[pieces]))
        return rivals

    def _judge(self, step: Step, access: Access, own: Array, rivals: Array, pieces: Array, unit: int) -> None:
        site, numbers = self._sites[_site_number(own[0])], _site_number(rivals)
        for number in np.unique(numbers).tolist():
            other, chosen = self._sites[number], numbers == number
            retries = Trait.RETRIES in site.instruction.traits | other.instruction.traits
            if (site.is_atomic and other.is_atomic) or (retries and site.is_write != other.is_write):
                continue
            # A warp runs in step, so a fence is all that its own threads need.
            chosen &= (rivals >= self._fenced) | ((own ^ rivals) % MAX_THREADS >= WARP_THREADS)
            if not site.is_write and number in self._twins:  # A thread may read what it wrote itself.
                chosen &= ~np.isin(pieces * MAX_THREADS + own % MAX_THREADS, self._twins[number])
            if chosen.any():
                _report(step, access, site, other, own[chosen], rivals[chosen], pieces[chosen] * unit)


def _site_number(stamps: Any) -> Any:
    return stamps // MAX_THREADS % _SITES


def _pieces(step: Step, access: Access, unit: int) -> tuple[Array, Array, Array]:
    """For each piece that is accessed: by which thread, where it is, and for a write its bits."""
    place, count = access.place, step.threads.count
    offsets, bits = place.offsets(), np.zeros(0, np.uint8)
    if place.shape[:1] == (count,):
        threads = np.arange(count).repeat(offsets.size // count)
    else:  # They all read the same, so the first and the last stand for them.
        threads = np.flatnonzero(step.threads.active)[[0, -1]].repeat(offsets.size)
        offsets = np.tile(offsets.ravel(), 2)
    chosen = slice(None) if place.active is None else place.active.ravel()
    threads, pieces = threads[chosen], offsets.ravel()[chosen] // unit
    if access.is_write:
        bits = np.ascontiguousarray(np.broadcast_to(access.cells.values, place.shape).ravel()[chosen])
    if (parts := place.element.size // unit) > 1:
        threads, pieces = threads.repeat(parts), (pieces[:, None] + np.arange(parts)).ravel()
    return threads, pieces, bits.view(f"u{unit}")


def _report(
    step: Step, access: Access, site: _Site, other: _Site, own: Array, rivals: Array, offsets: Array
) -> None:
    """A warp runs in step, so its own threads are sure to clash only within one instruction."""
    threads, others, is_one_step = own % MAX_THREADS, rivals % MAX_THREADS, rivals // _STEP == step.number
    is_grave = is_one_step | (threads // WARP_THREADS != others // WARP_THREADS)
    at, involved = is_grave.argmax(), np.zeros(step.threads.count, np.bool_)
    # Of a read that they all share, only two were looked at.
    involved[threads[threads != threads[at]]] = access.place.shape[:1] == involved.shape
    where = describe_bytes(access.place, int(offsets[at]), int(offsets[at]) + access.place.element.size)
    span, also = other.instruction.op.span, f" (so too {name_threads(involved)})" if involved.any() else ""
    if is_one_step[at]:
        message = f"threads {threads[at]} and {others[at]} write different values to {where}{also}"
        fix = "Give each thread its own element, let one of them write, or use an atomic."
        step.core.report_at(step.instruction.op, "race", message, fix, "error")
        return
    message = (
        f"thread {threads[at]} {site.verb} {where}, which thread {others[at]} {other.verb} "
        f"at line {span.line}, with no barrier between{also}"
    )
    fix = f"Add a barrier of the block after line {span.line}, before line {step.instruction.op.span.line}."
    if not is_grave[at]:
        fix += " These threads share a warp, so a fence of the block is enough."
    is_a_glance = site.is_write != other.is_write and (site.is_atomic or other.is_atomic)
    severity: Severity = "error" if is_grave[at] and not is_a_glance else "warning"
    step.core.report_at(step.instruction.op, "race", message, fix, severity, (("the other access", span),))
