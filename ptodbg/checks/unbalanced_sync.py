"""`unbalanced-sync`: a flag that is raised twice, or left raised for the next kernel to find."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ptodbg.machine.channels import Channel
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Sync
from ptodbg.machine.observers import Observer
from ptodbg.program.ops import Op


class UnbalancedFlags(Observer):
    def __init__(self) -> None:
        self._raised_by: defaultdict[Core, dict[Channel, Op]] = defaultdict(dict)

    def synchronise(self, step: Step, event: Sync) -> None:
        channel, op = event.channel, step.instruction.op
        if not (event.action == "signal" and channel and channel.kind == "flag"):
            return
        core, raised_by = step.core, self._raised_by[step.core]
        if len(core.launch.tally(channel).pending) > 1 and channel in raised_by and not core.queues:
            earlier = raised_by[channel]
            message = f"{channel} is raised again, with no wait since line {earlier.span.line} raised it"
            fix = "A flag is one bit, so one set is lost. Wait in between, or use another event id."
            core.report_at(
                op, "unbalanced-sync", message, fix, related=(("raised here before", earlier.span),)
            )
        raised_by[channel] = op

    def end_block(self, cores: Sequence[Core]) -> None:
        fix = "Wait for it before the end, or the next kernel on this core will pass a wait too early."
        for core in cores:
            for channel, op in self._raised_by.pop(core, {}).items():
                if (tally := core.launch.tally(channel)).pending:
                    counts = f"{tally.sent} set, {tally.taken} wait"
                    message = f"the kernel ends with {channel} still raised ({counts})"
                    core.report_at(op, "unbalanced-sync", message, fix)
