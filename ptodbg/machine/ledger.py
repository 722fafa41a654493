"""What a run has to say: its findings and what it prints, each with its step.

Replay repeats the run exactly, so these are written once, as far as it has ever gone, and never undone.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from dataclasses import replace
from typing import NamedTuple

from ptodbg.program.findings import Finding, Kind
from ptodbg.program.ops import Op, at_authors_line


class _Entry(NamedTuple):
    finding: Finding
    steps: array[int]
    """Each that showed it."""


class Ledger:
    def __init__(self) -> None:
        self.position = 0
        """How many steps have been taken. It is all that going back changes here."""
        self.frontier = 0
        """The furthest position that the run has reached."""
        self.is_open = True
        """False during a step that has been taken before."""
        self.error_steps: set[int] = set()
        """Those that showed a new error."""
        self.output: list[tuple[int, str]] = []
        self._entries: dict[tuple[Op, Kind], list[_Entry]] = {}

    def clear(self) -> None:
        for record in (self.error_steps, self.output, self._entries):
            record.clear()
        self.frontier, self.is_open = self.position, True

    def enter(self, op: Op, finding: Finding) -> None:
        """There is one finding a site and kind. Later ones only add to its count, unless they are graver."""
        if not self.is_open:
            return
        entries = self._entries.setdefault((op, finding.kind), [])
        if not entries or (entries[-1].finding.severity, finding.severity) == ("warning", "error"):
            entries.append(_Entry(at_authors_line(finding, op), array("q")))
            if finding.severity == "error":
                self.error_steps.add(finding.step)
        entries[-1].steps.append(finding.step)

    def at_site(self, op: Op, kind: Kind) -> Finding | None:
        for finding, steps in reversed(self._entries.get((op, kind), ())):
            if count := bisect_right(steps, self.position):
                return replace(finding, count=count)
        return None

    def ever_has(self, op: Op, kind: Kind) -> bool:
        return (op, kind) in self._entries

    def findings(self) -> list[Finding]:
        return [finding for op, kind in self._entries if (finding := self.at_site(op, kind))]

    def printed(self) -> list[tuple[int, str]]:
        return self.output[: bisect_right(self.output, self.position, key=lambda piece: piece[0])]
