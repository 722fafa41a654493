"""`unbalanced-sync`: a mode that is left on for the next kernel to inherit."""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.machine.core import Core
from ptodbg.machine.obligations import unsettled
from ptodbg.machine.observers import Observer


class ModesLeftSet(Observer):
    def end_block(self, cores: Sequence[Core]) -> None:
        for core in cores:
            for obligation, op in unsettled(core).items():
                message = f"the kernel ends with {obligation.state}, which the next on this core inherits"
                core.report_at(op, "unbalanced-sync", message, obligation.fix, obligation.severity)
