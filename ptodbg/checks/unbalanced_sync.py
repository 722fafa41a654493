"""`unbalanced-sync`: a flag that is raised twice, or left raised for the next kernel to find."""

from __future__ import annotations

from typing import Any

from ptodbg.machine.core import Core
from ptodbg.machine.events import Channel, Step, Sync
from ptodbg.machine.machine import Machine
from ptodbg.machine.observers import Observer
from ptodbg.program.ops import Op


class UnbalancedFlags(Observer):
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._raised_by: dict[Channel, tuple[Op, Core]] = {}

    def save(self) -> Any:
        return dict(self._raised_by)

    def restore(self, saved: Any) -> None:
        self._raised_by = dict(saved)

    def synchronise(self, step: Step, event: Sync) -> None:
        channel, op = event.channel, step.instruction.op
        if not (event.action == "signal" and channel and channel.kind == "flag"):
            return
        is_raised_twice = len(self._machine.tally(channel).pending) > 1 and channel in self._raised_by
        if is_raised_twice and not step.core.queues:
            earlier = self._raised_by[channel][0]
            message = f"{channel} is raised again, with no wait since line {earlier.span.line} raised it"
            fix = "A flag is one bit, so one set is lost. Wait in between, or use another event id."
            related = (("raised here before", earlier.span),)
            self._machine.report(op, "unbalanced-sync", message, fix, core=step.core, related=related)
        self._raised_by[channel] = op, step.core

    def finish(self) -> None:
        for channel, (op, core) in self._raised_by.items():
            if (tally := self._machine.tally(channel)).pending:
                message = (
                    f"the kernel ends with {channel} still raised ({tally.sent} set, {tally.taken} wait)"
                )
                fix = (
                    "Wait for it before the end, or the next kernel on this core will pass a wait too early."
                )
                self._machine.report(op, "unbalanced-sync", message, fix, core=core)
