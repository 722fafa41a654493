"""Locks that let the cores of a party through a section of code one at a time."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from ptodbg.isa.units.sync.parties import Party
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe

_VERBS = ("unlock", "lock")


class Lock(NamedTuple):
    identity: Hashable
    order: Party | None
    """They pass by rank, and each once. With none, any core passes while the lock is free."""

    def acquire(self, core: Core) -> list[Need]:
        return [Need(self._gate(core, self.order.rank(core) if self.order else 0), Pipe.S)]

    def release(self, core: Core) -> None:
        core.barrier()
        core.state["unlocked", self.identity] = True
        following = self.order.rank(core) + 1 if self.order else 0
        if not self.order or following < self.order.size:
            with core.on(Pipe.S):
                core.signal(self._gate(core, following))

    def awaits_turn_of(self, core: Core) -> bool:
        return self.order is not None and ("unlocked", self.identity) not in core.state

    def _gate(self, core: Core, turn: int) -> Channel:
        name = f"for the turn of {self.order.member(core, turn)}" if self.order else "between blocks"
        return Channel("lock", name, self.identity, int(turn == 0), _VERBS)
