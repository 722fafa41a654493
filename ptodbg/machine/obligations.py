"""State of a core that outlives the kernel. One instruction sets it, and a later one must put it back."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.machine.core import Core
from ptodbg.program.findings import Severity
from ptodbg.program.ops import Op


class Obligation(NamedTuple):
    state: str
    """Completes "the kernel ends with …"."""
    fix: str
    severity: Severity = "error"

    def track(self, core: Core, is_owed: bool) -> None:
        """Called by whatever changes the state. The op that first set it stays the one to blame."""
        if not is_owed:
            core.state.pop(self, None)
        elif not core.frame.routine.function.is_snippet:
            core.state.setdefault(self, core.step.instruction.op)


def unsettled(core: Core) -> dict[Obligation, Op]:
    return {key: op for key, op in core.state.items() if isinstance(key, Obligation)}
