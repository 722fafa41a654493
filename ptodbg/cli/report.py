"""How a subcommand ends: findings as text or as JSON, and the exit status."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ptodbg.program.findings import Assumption, Finding, as_json

OK, FOUND_ERROR, CANNOT_READ, UNSUPPORTED = 0, 1, 2, 3


def exit_status(findings: Sequence[Finding], strict: bool = False) -> int:
    kinds = {finding.kind for finding in findings if strict or finding.severity == "error"}
    if "internal" in kinds:
        return UNSUPPORTED
    if "syntax" in kinds:
        return CANNOT_READ
    return FOUND_ERROR if kinds - {"unsupported"} else UNSUPPORTED if kinds else OK


def print_json(
    steps: int, findings: Sequence[Finding], assumptions: Sequence[Assumption] = (), **more: Any
) -> None:
    import json

    answer = {"steps": steps, "findings": [as_json(finding) for finding in findings]}
    print(json.dumps(answer | {"assumptions": [each._asdict() for each in assumptions]} | more))


def print_assumptions(assumptions: Sequence[Assumption]) -> None:
    from ptodbg.views.source import printable

    if assumptions:
        print("Assumed:", *(printable(f"  {each}") for each in assumptions), sep="\n")


def as_text(finding: Finding) -> str:
    from ptodbg.views.findings import finding_text

    return finding_text(finding, shutil.get_terminal_size((120, 24)).columns)


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(n, severity) for severity, n in sorted(counts.items())) or "no findings"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
