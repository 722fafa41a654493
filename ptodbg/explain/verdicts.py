"""A suspect store, traced back to whatever is to blame."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from ptodbg.checks.outputs import Suspect
from ptodbg.explain.causes import Cause, nonfinite_trail, trail
from ptodbg.explain.why import Tracer
from ptodbg.machine.code import Instruction
from ptodbg.program.findings import Finding, Kind, ReadError, owning_faults
from ptodbg.program.ops import at_authors_line
from ptodbg.program.traits import Trait
from ptodbg.replay.execution import Execution

_MOST_SEARCHED = 16


def verdict_on(execution: Execution, suspect: Suspect) -> Finding | None:
    try:
        with execution.excursion(), owning_faults(suspect.step.instruction.op.span, "tracing a value back"):
            cause = Tracer(execution).written(suspect.step, suspect.access, suspect.position)
            return (_uninitialized if suspect.trouble == "undefined" else _nonfinite)(suspect, cause)
    except ReadError as error:
        return replace(error.finding, step=suspect.step.number)


def _finding(
    kind: Kind, message: str, fix: str, suspect: Suspect, at: Cause, other: Cause, note: str
) -> Finding:
    instruction, related = at.derivation.instruction or suspect.step.instruction, other.derivation.instruction
    also = ((note, related.op.span),) if related and related is not instruction else ()
    finding = Finding(
        kind,
        "warning",
        message,
        instruction.op.span,
        instruction.op.name,
        fix,
        suspect.step.number,
        _related=also,
    )
    return at_authors_line(finding, instruction.op)


def _line_of(instruction: Instruction, suspect: Suspect) -> str:
    """With its file, unless that is the store's."""
    span = instruction.op.span
    is_near = span.source is suspect.step.instruction.op.span.source
    return str(span.line) if is_near else f"{span.line} of {PurePath(span.source.name).name}"


def _uninitialized(suspect: Suspect, stored: Cause) -> Finding | None:
    *path, origin = trail(stored, lambda cause: cause.is_undefined)
    made = origin.derivation
    reader = next((cause for cause in reversed(path) if cause.derivation.instruction), stored)
    if made.kind == "unwritten" or not made.instruction:
        line = _line_of(reader.derivation.instruction or suspect.step.instruction, suspect)
        note = f" ({made.note})" if made.note else ""
        source = f"{origin.label}, which nothing had written when line {line} read it{note}"
    else:
        reader, source = (
            origin,
            f"{origin.label}, which {made.instruction.title} at line {_line_of(made.instruction, suspect)} "
            "left undefined",
        )
    entry = (reader.derivation.instruction or suspect.step.instruction).op
    ledger = suspect.step.core.launch.ledger
    if any(ledger.ever_has(entry, kind) for kind in ("divide-by-zero", "out-of-bounds")):
        return None  # That error has said it all.
    if reader is origin and ledger.ever_has(entry, "overlap"):
        return None  # The op spoilt its own result, and has said why.
    reach = "element reaches" if suspect.elements == 1 else "elements reach"
    message = f"{suspect.elements} undefined {reach} global memory: {stored.label} comes from {source}"
    if made.kind == "unwritten" and (spent := _spent_count(origin)):
        lane, cause, fix = spent
        return _finding(
            "uninitialized", f"{message}. {cause}", fix, suspect, lane, stored, "it is stored here"
        )
    fix = f"Write it first, or leave it out of the valid region or mask. `why {stored.label}` shows its path."
    return _finding(
        "uninitialized", message, fix, suspect, stored, reader, "the undefined data comes in here"
    )


def _spent_count(skipped: Cause) -> tuple[Cause, str, str] | None:
    """Where a store's mask came from a count that was used up too soon: its lane, the cause and the cure."""
    lane = _counted_down(skipped.derivation.sources)
    if not (lane and lane.derivation.instruction and lane.derivation.sources):
        return None
    op, count = lane.derivation.instruction.op, lane.derivation.sources[0]
    last = _counted_down([count])
    if not (last and last.derivation.instruction):
        return None
    before = _counted_down(last.derivation.sources)
    ops = [each.derivation.instruction.op for each in (last, before) if each and each.derivation.instruction]
    cause = f"{op.name} masked it off, since {count.name} was down to {count.number:g}"
    if other := next((each for each in ops if each is not op), None):
        fix = "Each call takes a register's lanes off the count. Call it once a round, or on a copy."
        return lane, f"{cause}: {other.name} at line {other.span.line} counts it down too", fix
    if count.number == 0:
        fix = f"Each call takes a register's lanes off the count. Set {count.name} again before each pass."
        return lane, f"{cause} from its earlier calls", fix
    return None  # An ordinary last round.


def _counted_down(causes: Iterable[Cause]) -> Cause | None:
    """The nearest result of such an op, among these and the values that they are made from."""
    nearest = deque(causes)
    for _ in range(_MOST_SEARCHED):
        if not nearest:
            break
        made = (cause := nearest.popleft()).derivation
        if made.instruction and Trait.COUNTS_DOWN in made.instruction.traits:
            return cause
        nearest.extend(made.sources)
    return None


def _nonfinite(suspect: Suspect, stored: Cause) -> Finding | None:
    maker = nonfinite_trail(stored)[-1]
    root = trail(maker, lambda cause: cause.is_nonfinite)[-1]
    made = maker.derivation
    # What the user passed in, or wrote as a constant or a pad, is meant.
    if (
        root.derivation.kind in ("input", "edit")
        or made.kind != "step"
        or not (made.sources and made.instruction)
    ):
        return None
    operands = ", ".join(
        f"{source.label} = {source.number:g}" for source in made.sources[:3] if source.value is not None
    )
    trouble = "NaN" if maker.is_nan else "Inf"
    later = "" if trouble == suspect.trouble else f" as {suspect.trouble}"
    message = (
        f"{made.instruction.title} makes {maker.label} {trouble} at step {made.step}, from {operands}"
        f"{' and more' if made.sources[3:] else ''}, and it reaches {stored.label}{later}"
    )
    fix = f"Clamp or mask the operands. `why {stored.label}` shows its path."
    return _finding("nonfinite", message, fix, suspect, maker, stored, "it is stored here")
