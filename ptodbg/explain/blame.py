"""Setting the checks to watch a run, and tracing their suspects back to whatever is to blame."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ptodbg.checks.outputs import Outputs, Suspect
from ptodbg.checks.overlap import Overlaps
from ptodbg.checks.race import Races
from ptodbg.checks.unbalanced_sync import UnbalancedFlags
from ptodbg.explain.why import Cause, Tracer, nonfinite_trail, trail
from ptodbg.isa.define.wording import sync_words
from ptodbg.program.findings import Finding, Kind
from ptodbg.program.types import Space

if TYPE_CHECKING:
    from ptodbg.replay.execution import Execution


class Checks:
    def __init__(self, execution: Execution) -> None:
        self._execution, machine, routines = execution, execution.machine, execution.linker.routines
        self.trusts_the_compiler = execution.launch.sync == "auto" and not any(
            routine.orders_its_pipes for routine in routines.values()
        )
        """A program with no flags leaves the order of each core's pipes to the compiler."""
        in_vector_scope = {i for routine in routines.values() for i in routine.code if i.in_vector_scope}
        if in_vector_scope or machine.cores[1:] or not self.trusts_the_compiler:
            in_order = set(machine.cores) if self.trusts_the_compiler else set()
            machine.observers.append(Races(machine, in_order, in_vector_scope, sync_words))
        arguments = [a for a in execution.arguments if a.buffer and a.origin != "unwritten"]
        self._outputs = Outputs({a.buffer for a in arguments if a.buffer and a.buffer.space is Space.GM})
        machine.observers += [UnbalancedFlags(machine), Overlaps(machine), self._outputs]
        self._blamed: dict[tuple[int, str], Finding | None] = {}

    def forget(self) -> None:
        self._blamed.clear()

    def traced_findings(self) -> list[Finding]:
        findings: dict[object, Finding] = {}
        for suspect in list(self._outputs.suspects.values()):
            key = suspect.step.number, suspect.trouble
            if key not in self._blamed:
                with self._execution.excursion():
                    cause = Tracer(self._execution).written(suspect.step, suspect.access, suspect.position)
                    self._blamed[key] = (_uninitialized if suspect.trouble == "undefined" else _nonfinite)(
                        suspect, cause
                    )
            if finding := self._blamed[key]:
                core = suspect.step.core.name if self._execution.machine.cores[1:] else None
                findings.setdefault(
                    (finding.kind, finding._span), replace(finding, count=suspect.times, core=core)
                )
        return list(findings.values())


def _finding(
    kind: Kind, message: str, fix: str, suspect: Suspect, at: Cause, other: Cause, note: str
) -> Finding:
    instruction, related = at.derivation.instruction or suspect.step.instruction, other.derivation.instruction
    also = ((note, related.op.span),) if related and related is not instruction else ()
    return Finding(
        kind,
        "warning",
        message,
        instruction.op.span,
        instruction.op.name,
        fix,
        suspect.step.number,
        _related=also,
    )


def _uninitialized(suspect: Suspect, stored: Cause) -> Finding | None:
    *path, origin = trail(stored, lambda cause: cause.is_undefined)
    made = origin.derivation
    reader = next((cause for cause in reversed(path) if cause.derivation.instruction), stored)
    if made.kind == "unwritten" or not made.instruction:
        line = (reader.derivation.instruction or suspect.step.instruction).op.span.line
        source = (
            f"{origin.label}, which nothing had written when line {line} read it"
            + f" ({made.note})" * bool(made.note)
        )
    else:
        reader, source = (
            origin,
            f"{origin.label}, which {made.instruction.op.name} at line {made.instruction.op.span.line} "
            "left undefined",
        )
    entry = (reader.derivation.instruction or suspect.step.instruction).op
    if any(
        (entry, kind) in suspect.step.core.machine.findings for kind in ("divide-by-zero", "out-of-bounds")
    ):
        return None  # That error has said it all.
    count = f"{suspect.elements} undefined element{'s' * (suspect.elements > 1)}"
    message = (
        f"{count} reach{'es' * (suspect.elements == 1)} global memory: {stored.label} comes from {source}"
    )
    fix = f"Write it first, or leave it out of the valid region or mask. `why {stored.label}` shows its path."
    return _finding(
        "uninitialized", message, fix, suspect, stored, reader, "the undefined data comes in here"
    )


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
    later = f" as {suspect.trouble}" * (trouble != suspect.trouble)
    message = (
        f"{made.instruction.op.name} makes {maker.label} {trouble} at step {made.step}, from {operands}"
        f"{' and more' * bool(made.sources[3:])}, and it reaches {stored.label}{later}"
    )
    fix = f"Clamp or mask the operands. `why {stored.label}` shows its path."
    return _finding("nonfinite", message, fix, suspect, maker, stored, "it is stored here")
