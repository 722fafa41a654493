"""What the user expects of a run's end, compared from wherever the run stands."""

from __future__ import annotations

import sys
from typing import Any

from ptodbg.explain.comparing import Comparison, Tolerance, compare
from ptodbg.program.findings import UsageError
from ptodbg.replay.execution import Execution


class Goldens:
    def __init__(self) -> None:
        self.by_key: dict[str, tuple[Any, Tolerance]] = {}
        self._compared: tuple[int, list[object], list[Comparison]] = 0, [], []
        """The last answer, with all that it depends on."""

    def comparisons(self, execution: Execution) -> list[Comparison]:
        """The one that goes wrong first comes first."""
        if not self.by_key:
            return []
        (revision, known, found), given = self._compared, [execution, *self.by_key.values()]
        if revision != execution.revision or list(map(id, given)) != list(map(id, known)):
            found = self._compare(execution)
            self._compared = execution.revision, given, found
        return found

    def _compare(self, execution: Execution) -> list[Comparison]:
        with execution.excursion():
            execution.advance()
            if not execution.completed:
                raise UsageError("the run does not reach its end, so nothing can be compared")
            found = [compare(execution, key, *golden) for key, golden in self.by_key.items()]
        return sorted(found, key=lambda each: each.mismatch.earliest_step if each.mismatch else sys.maxsize)
