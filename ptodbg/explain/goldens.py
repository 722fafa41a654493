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
        self._compared: tuple[list[object], list[Comparison]] = [], []
        """The last answer, with all that it depends on."""

    def comparisons(self, execution: Execution) -> list[Comparison]:
        """The one that goes wrong first comes first."""
        given = [execution, *execution.edits, *self.by_key.values()]
        if self.by_key and list(map(id, given)) != list(map(id, self._compared[0])):
            self._compared = given, self._compare(execution)
        return self._compared[1] if self.by_key else []

    def _compare(self, execution: Execution) -> list[Comparison]:
        with execution.excursion():
            execution.advance()
            if not execution.completed:
                raise UsageError("the run does not reach its end, so nothing can be compared")
            found = [compare(execution, key, *golden) for key, golden in self.by_key.items()]
        return sorted(found, key=lambda each: each.mismatch.earliest_step if each.mismatch else sys.maxsize)
