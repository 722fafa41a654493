"""A mismatch with a golden, or with another run, as a finding."""

from __future__ import annotations

from collections.abc import Callable

from ptodbg.explain.causes import Cause
from ptodbg.explain.comparing import Comparison, Divergence, Tolerance, first_beyond, first_divergence
from ptodbg.numerics.elements import BY_DTYPE
from ptodbg.program.findings import Finding
from ptodbg.program.source import Span
from ptodbg.program.types import format_shape
from ptodbg.replay.execution import Execution
from ptodbg.views.cells import number_text
from ptodbg.views.mismatch import pattern
from ptodbg.views.tasks import task_of_step
from ptodbg.views.why import value_text


def tolerance_text(comparison: Comparison) -> str:
    return f"rtol {comparison.rtol:.3g} and atol {comparison.atol:.3g}"


def match_text(comparison: Comparison) -> str:
    return f"{comparison.name} is as expected, within {tolerance_text(comparison)}."


def mismatch_finding(
    execution: Execution, comparison: Comparison, golden: object, way_there: Callable[[int, Cause], str]
) -> Finding | None:
    """`way_there` says how to go to a step and ask about an element."""
    if not (mismatch := comparison.mismatch):
        return None
    cause, wrong = mismatch.cause, mismatch.wrong
    made = cause.derivation
    writer = made.instruction if made.kind == "step" else None
    op = writer.op if writer else None
    where = (
        f"every element from {mismatch.writer}" if mismatch.writer else pattern(wrong) if wrong.ndim else "it"
    )
    # In the golden's own type: rounded to the output's, it could look the same.
    element = BY_DTYPE.get(mismatch.expected.dtype, mismatch.actual.element)
    expected = number_text(mismatch.expected[mismatch.first], element)
    first = f"[{', '.join(map(str, mismatch.first))}] is {value_text(cause)}, not {expected}"
    sentences = [
        f"{mismatch.actual.name} differs in {wrong.sum()} of {wrong.size} elements: {where}",
        f"The first, {first}, and {writer.title if writer else 'no instruction'} wrote it",
        f"The tolerance is {tolerance_text(comparison)}",
    ]
    if op and mismatch.earliest_step < made.step:
        sentences.insert(2, f"The earliest wrong element is stored at step {mismatch.earliest_step}")
    ours, theirs = (tuple(n for n in getattr(each, "shape", ()) if n != 1) for each in (wrong, golden))
    if len(theirs) > 1 and ours != theirs:
        sentences.append(
            f"It is {format_shape(ours)} and the golden is {format_shape(theirs)}: both were read row by row"
        )
    return Finding(
        "mismatch",
        "error",
        ". ".join(sentences),
        op.span if op else execution.entry[0].span,
        op.name if op else None,
        f"To see why: {way_there(made.step if op else execution.position, cause)}",
        made.step if op else 0,
        str(task) if op and (task := task_of_step(execution, made.step)) else None,
    )


def differences(
    left: Execution, right: Execution, titles: tuple[str, str], tolerance: Tolerance
) -> tuple[list[Finding], Divergence | None]:
    """Takes both to their ends. The findings are where they first differ, or what stopped either."""
    for run in (left, right):
        run.advance()
    if halts := [run.device.halted_by for run in (left, right) if run.device.halted_by]:
        return halts, None
    if divergence := first_divergence(left, right, tolerance):
        return [_diverging(divergence, left, titles)], divergence
    beyond = _beyond(left, right, *titles) or _beyond(right, left, *titles[::-1])
    return [beyond] if beyond else [], None


def _diverging(divergence: Divergence, left: Execution, titles: tuple[str, str]) -> Finding:
    (ours, theirs), (made, its) = divergence.stored, divergence.earliest
    message = (
        f"{ours.name} differs in {divergence.elements} of its elements: {ours.label} is {value_text(ours)} "
        f"in {titles[0]} and {value_text(theirs)} in {titles[1]}"
    )
    other = its.derivation.instruction
    return _mismatch(message, made, left, *([(f"in {titles[1]}", other.op.span)] if other else []))


def _beyond(longer: Execution, shorter: Execution, ours: str, theirs: str) -> Finding | None:
    with longer.excursion():
        if not (cause := first_beyond(longer, shorter)):
            return None
        message = (
            f"{cause.label} is {value_text(cause)} in {ours}, but {cause.name} ends before it in {theirs}"
        )
        return _mismatch(message, cause, longer)


def _mismatch(message: str, at: Cause, run: Execution, *related: tuple[str, Span]) -> Finding:
    op = at.derivation.instruction.op if at.derivation.instruction else None
    span, name = (op.span, op.name) if op else (run.entry[0].span, None)
    return Finding("mismatch", "error", message, span, name, step=at.derivation.step, _related=related)
