"""What a `race` says: who does what, the cause where the program shows one, and the cure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ptodbg.checks.cache_lines import LINE_BYTES
from ptodbg.checks.fences import class_of
from ptodbg.checks.logs import Record
from ptodbg.machine.cells import unravel
from ptodbg.machine.channels import Channel
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access, Sync
from ptodbg.machine.footprint import describe_bytes
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Op
from ptodbg.program.source import Span
from ptodbg.program.types import Space

SyncWords = Callable[[Op, Pipe, Pipe, tuple[str, str]], tuple[str, str, str, str]]


class Report(NamedTuple):
    message: str
    fix: str
    related: tuple[tuple[str, Span], ...]


class _Handover(NamedTuple):
    channel: Channel
    op: Op
    step: int


class Reports:
    def __init__(self, sync_words: SyncWords) -> None:
        self._sync_words = sync_words
        self._handovers: defaultdict[Core, dict[tuple[Pipe, int, int], _Handover]] = defaultdict(dict)
        """The bytes that each pipe has given up, and has not been given back."""

    def synchronise(self, step: Step, event: Sync) -> None:
        if event.channel and event.channel.guards:
            handovers, key = self._handovers[step.core], (event.pipe, *event.channel.guards)
            if event.action == "signal":
                handovers[key] = _Handover(event.channel, step.instruction.op, step.number)
            else:
                handovers.pop(key, None)

    def forget(self, core: Core) -> None:
        self._handovers.pop(core, None)

    def race(self, step: Step, access: Access, record: Record, shared: tuple[int, int]) -> Report:
        earlier, other = record.instruction.op, record.actor
        here, there = f"pipe {access.pipe}", f"pipe {_pipe_of(record)}"
        if step.instruction.in_threads and access.place.shape[:1] == (step.threads.count,):
            here = _thread_at(access, shared[0])
        if other.core is not step.core:
            here, there = f"{here} of {step.core}", f"{there} of {other.core}"
        does = "writes" if access.is_write else "reads"
        doing = "reading" if record.kind == "read" else "writing"
        message = (
            f"{step.instruction.title} {does} {step.name(access.place, access.is_write)} on {here} "
            f"while {record.instruction.title} at line {earlier.span.line} may still be {doing} "
            f"{record.name} on {there}: they share {describe_bytes(access.place, *shared)}"
        )
        related = (("the earlier access", earlier.span),)
        is_own_ub = other.core is step.core and access.place.buffer.space is Space.UB
        if is_own_ub and (handover := self._early_handover(record, shared)):
            verb, span = handover.channel.verbs[0], handover.op.span
            return Report(
                f"{message}. {verb} at line {span.line} had already given that buffer up",
                f"Move the {verb} of line {span.line} after line {earlier.span.line}, "
                f"and after any later use of {record.name}.",
                (*related, (f"{verb} comes too early", span)),
            )
        return Report(message, self._cure(step, access, record), related)

    def unequal_lines(self, buffer: Buffer, later: Record, earlier: Record, offset: int) -> Report:
        message = (
            f"{later.actor.core} and {earlier.actor.core} both store to the cache line at bytes "
            f"{offset}:{offset + LINE_BYTES} of {buffer.name}, and one stores more of it than the other. "
            "Each writes the line back whole"
        )
        fix = f"Let one core make these stores, or give each core {LINE_BYTES} bytes of its own."
        return Report(message, fix, (("the other core's store", earlier.instruction.op.span),))

    def shared_line(self, step: Step, access: Access, record: Record, line: int) -> Report:
        earlier = record.instruction.op
        message = (
            f"{step.instruction.title} writes {step.name(access.place, True)} on {step.core}, and "
            f"{record.instruction.title} at line {earlier.span.line} writes {record.name} "
            f"on {record.actor.core}, within one cache line: "
            f"{describe_bytes(access.place, line, line + LINE_BYTES)}. "
            "A scalar store writes the whole line back, so one core's data can be lost"
        )
        fix = (
            f"Give each core whole lines of {LINE_BYTES} bytes, or keep both writes out of the cache: "
            "copy from UB, or store with WriteGmByPassDCache or st_dev."
        )
        return Report(message, fix, (("the other core's write", earlier.span),))

    def _early_handover(self, record: Record, shared: tuple[int, int]) -> _Handover | None:
        for (pipe, low, high), handover in self._handovers[record.actor.core].items():
            if pipe is record.actor.pipe and low <= shared[0] < high and handover.step < record.step:
                return handover
        return None

    def _cure(self, step: Step, access: Access, record: Record) -> str:
        instruction, earlier, other = step.instruction, record.instruction, record.actor
        after, before = f"after line {earlier.op.span.line}", f"before line {instruction.op.span.line}"
        if other.core is not step.core and instruction.in_threads and earlier.in_threads:
            return "Blocks keep no order. Give each its own bytes, use atomics, or use two launches."
        if other.core is not step.core:
            ordering = f"have {other.core} signal {after} and {step.core} wait {before}"
            return f"Give each core its own bytes, or {ordering}."
        pipe = Pipe.V if instruction.in_vector_scope else access.pipe
        classes = class_of(earlier, record.kind != "read"), class_of(instruction, access.is_write)
        barrier, fence, signal, wait = self._sync_words(instruction.op, other.pipe, pipe, classes)
        if instruction.in_vector_scope and earlier.in_vector_scope:
            return f"Add {fence} {after}, {before}."
        if other.pipe is pipe:
            return f"Add {barrier} {after}, {before}."
        cure = f"Add {signal} {after}, and {wait} {before}."
        if earlier.op.span.start > instruction.op.span.start:  # So it was made in the round before.
            cure += " In a loop, also set it once before the first round, and wait once after the last."
        return cure


def _thread_at(access: Access, byte: int) -> str:
    place, offsets = access.place, access.place.offsets()
    hits = (offsets <= byte) & (byte < offsets + place.element.size) & (place.active is None or place.active)
    return f"thread {unravel(hits.argmax(), hits.shape)[0]}"


def _pipe_of(record: Record) -> Pipe:
    """Where pipes act as one, the scalar pipe is the actor of every access."""
    actor = record.actor
    acts_for_all = actor is actor.issuer and actor is actor.stores
    return record.instruction.pipe if acts_for_all else actor.pipe
