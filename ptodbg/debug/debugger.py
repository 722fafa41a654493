"""The Python API."""

from __future__ import annotations

from typing import Any

from ptodbg.debug.execution import Execution
from ptodbg.debug.launch import Launch
from ptodbg.program.findings import Finding
from ptodbg.program.source import Source


class Value:
    def __init__(self, contents: Any) -> None:
        self.array, self.valid, self.defined = contents.stored, contents.valid, contents.defined


class Debugger:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution

    def run(self) -> None:
        self._execution.advance()

    @property
    def finished(self) -> bool:
        return self._execution.finished

    @property
    def findings(self) -> list[Finding]:
        return self._execution.findings

    def __getitem__(self, key: str | int) -> Value:
        return Value(self._execution.contents(key).unpacked())


def loads(text: str, **options: Any) -> Debugger:
    return Debugger(Execution(Source("<text>", text), Launch(**options)))
