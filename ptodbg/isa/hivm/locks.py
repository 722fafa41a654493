"""Locks that let blocks through a section of code one at a time."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.signature import MARKS
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import i64
from ptodbg.program.ops import Op
from ptodbg.program.types import Space

_VERBS = ("unlock", "lock")
_LOCK: dict[str, Any] = {
    "pipe": Pipe.ALL,
    "ignores": [MARKS],
    "note": "Blocks pass in the order of their numbers, and each once, unless the lock is marked unordered.",
}


class _Lock:
    """One lock, as one core sees it."""

    def __init__(self, core: Core, lock_var: View, op: Op) -> None:
        creation = op.operands[0].definition
        marks = " ".join([*op.attributes, *(creation.attributes if creation else ())])
        self.is_ordered = "unordered" not in marks
        self.scope = lock_var.buffer, lock_var.offset
        peers = [other for other in core.launch.cores if other.kind == core.kind]
        self.queue = [peer for peer in peers if "with_subblock" in marks or peer.subblock == core.subblock]
        self.turn = self.queue.index(core)

    def entry(self) -> Channel:
        return self._gate(self.turn)

    def exit(self) -> Channel | None:
        is_last = self.is_ordered and self.turn + 1 == len(self.queue)
        return None if is_last else self._gate(self.turn + 1)

    def _gate(self, turn: int) -> Channel:
        if not self.is_ordered:
            return Channel("lock", "between blocks", self.scope, 1, _VERBS)
        return Channel("lock", f"for the turn of {self.queue[turn]}", self.scope, int(turn == 0), _VERBS)


@instruction(
    "hivm.hir.create_sync_block_lock",
    "result = a lock that all blocks share",
    ignores=[MARKS],
    note="ptodbg keeps a lock's state apart from memory, so its bytes are never written.",
)
def _create_sync_block_lock(core: Core, lock_arg: View | None = None, *, op: Op) -> View:
    fresh = Buffer.unwritten("the lock", Space.GM, i64.size)
    return View(core.launch.globals.setdefault((op, 0), fresh), i64, 0, (1,), (1,))


@instruction(
    "hivm.hir.sync_block_lock",
    "holds the core until the block before it has unlocked",
    waits=lambda core, o: [Need(_Lock(core, o.lock_var, o.op).entry(), Pipe.S)],
    **_LOCK,
)
def _sync_block_lock(core: Core, lock_var: View, *, op: Op) -> None:
    """The wait is all that it does."""


@instruction("hivm.hir.sync_block_unlock", "drains the core's pipes, then lets the next block in", **_LOCK)
def _sync_block_unlock(core: Core, lock_var: View, *, op: Op) -> None:
    lock = _Lock(core, lock_var, op)
    core.barrier()
    core.state["unlocked", lock.scope] = True
    if channel := lock.exit():
        with core.on(Pipe.S):
            core.signal(channel)


def _owes_its_turn(core: Core, lock: _Lock) -> bool:
    return lock.is_ordered and ("unlocked", lock.scope) not in core.state


def _turn_if_owed(core: Core, o: Any) -> list[Need]:
    lock = _Lock(core, o.lock_var, o.op)
    return [Need(lock.entry(), Pipe.S)] if _owes_its_turn(core, lock) else []


@instruction(
    "hivm.hir.free_lock_var",
    "locks and unlocks, unless this block has had its turn",
    waits=_turn_if_owed,
    **_LOCK,
)
def _free_lock_var(core: Core, lock_var: View, *, op: Op) -> None:
    if _owes_its_turn(core, _Lock(core, lock_var, op)):
        _sync_block_unlock(core, lock_var, op=op)
