"""What `bisect` found, as data."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.explain.bisecting import RESULTS, Bisector, Culprit
from ptodbg.explain.blame import findings_of
from ptodbg.explain.comparing import Divergence, Tolerance
from ptodbg.program.findings import Assumption, Finding
from ptodbg.views.differences import differences


class Bisection(NamedTuple):
    culprit: Culprit | None
    findings: list[Finding]
    """The error that the culprit brings, or the earliest op behind the first output that it changes."""
    assumptions: list[Assumption]
    """They include each section that was skipped."""


class Evidence(NamedTuple):
    titles: tuple[str, str]
    divergence: Divergence


def bisection(bisector: Bisector, tolerance: Tolerance) -> tuple[Bisection, Evidence | None]:
    assumptions = bisector.assumptions()
    if not (verdict := bisector.verdict()):
        return Bisection(None, [], assumptions), None
    good, bad, trouble = verdict
    culprit, broken = Culprit(bad.first, bisector.pass_of(bad)), bisector.execution(bad.first)
    if good.last + 1 < bad.first:
        what = (
            f"Section {good.last} is the last that is known to be right, so any pass since may be at fault."
        )
        assumptions.append(
            Assumption(what, f"`ptodbg diff --pass {good.last} --pass {bad.first}` compares the two.")
        )
    if trouble != RESULTS:
        findings = [finding for finding in findings_of(broken) if finding.kind == trouble]
        findings.sort(key=lambda finding: finding != broken.device.halted_by)
        return Bisection(culprit, findings, assumptions), None
    # Against the nearest good version, whose ops are most alike. A slow drift shows only against the first.
    assert bisector.baseline
    titles = f"section {bad.first}", f"section {good.last}"
    findings, divergence = differences(broken, bisector.execution(good.last), titles, tolerance)
    if not findings:
        titles = titles[0], "the first section"
        findings, divergence = differences(broken, bisector.baseline, titles, tolerance)
    return Bisection(culprit, findings, assumptions), Evidence(titles, divergence) if divergence else None
