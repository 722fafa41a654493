"""A run's findings, with each suspect store traced back to whatever is to blame."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace

from ptodbg.explain.spilled import races_in_used_lanes
from ptodbg.explain.taint import generated_inputs_behind
from ptodbg.program.findings import Finding
from ptodbg.replay.execution import Execution


def findings_of(execution: Execution) -> list[Finding]:
    """From reading the program, then from running it so far. An op is unsupported only once met."""
    dynamic = execution.device.ledger.findings()
    met = {(finding.kind, finding._span) for finding in dynamic if finding.severity == "error"}
    static = [
        _if_unreached(execution, f)
        for f in dict.fromkeys(execution.linker.findings)
        if f.kind != "unsupported" and (f.kind, f._span) not in met
    ]
    dynamic += [f for f in races_in_used_lanes(execution) if (f.kind, f._span) not in met]
    dynamic = sorted(dynamic + _traced_findings(execution), key=lambda finding: finding.step)
    return execution.notices + static + [_with_caveat(execution, finding) for finding in dynamic]


def _if_unreached(execution: Execution, finding: Finding) -> Finding:
    if not execution.completed or execution.linker.reached.get(finding, True):
        return finding
    return replace(finding, severity="warning", message=f"{finding.message}. This run does not reach it")


def _with_caveat(execution: Execution, finding: Finding) -> Finding:
    entry = [execution.linker.routines[function] for function in execution.entry]
    if names := generated_inputs_behind(finding, entry, execution.arguments):
        caveat = f"It depends on generated values of {', '.join(names)}, so real inputs may not show it."
        return replace(finding, fix=f"{caveat} {finding.fix or ''}".rstrip())
    return finding


def _traced_findings(execution: Execution) -> list[Finding]:
    findings: dict[object, Finding] = {}
    verdicts = execution.stores.verdicts
    for key, suspect in list(execution.stores.suspects.items()):
        if not (count := bisect_right(suspect.steps, execution.position)):
            continue
        if key not in verdicts:
            from ptodbg.explain.verdicts import verdict_on  # A run with no suspect starts sooner without it.

            verdicts[key] = verdict_on(execution, suspect)
        if finding := verdicts[key]:
            core = suspect.step.core.launch.name_of(suspect.step.core)
            findings.setdefault((finding.kind, finding._span), replace(finding, count=count, core=core))
        elif suspect.trouble != "undefined" and (suspect.elements > 1 or count > 1):
            execution.device.launch.assume(
                f"The first {suspect.trouble} that line {suspect.step.instruction.op.span.line} stores "
                "comes from an input or a constant, so its others are taken to be meant too.",
                "`why` on an element shows where it comes from.",
            )
    return list(findings.values())
