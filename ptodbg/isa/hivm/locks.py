"""Locks that let blocks through a section of code one at a time."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.units.sync.locks import Lock
from ptodbg.isa.units.sync.parties import Party
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import i64
from ptodbg.program.ops import Op
from ptodbg.program.types import Space

_LOCK: dict[str, Any] = {
    "pipe": Pipe.ALL,
    "ignores": [MARKS],
    "note": "Blocks pass in the order of their numbers, and each once, unless the lock is marked unordered.",
}


def _lock(core: Core, lock_var: View, op: Op) -> Lock:
    creation = op.operands[0].definition
    marks = " ".join([*op.attributes, *(creation.attributes if creation else ())])

    def takes_turns(other: Core) -> bool:
        return other.kind == core.kind and ("with_subblock" in marks or other.subblock == core.subblock)

    order = None if "unordered" in marks else Party.of_launch(core, takes_turns)
    return Lock((lock_var.buffer, lock_var.offset), order)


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
    waits=lambda core, o: _lock(core, o.lock_var, o.op).acquire(core),
    **_LOCK,
)
def _sync_block_lock(core: Core, lock_var: View, *, op: Op) -> None:
    """The wait is all that it does."""


@instruction("hivm.hir.sync_block_unlock", "drains the core's pipes, then lets the next block in", **_LOCK)
def _sync_block_unlock(core: Core, lock_var: View, *, op: Op) -> None:
    _lock(core, lock_var, op).release(core)


def _turn_if_owed(core: Core, o: Any) -> list[Need]:
    lock = _lock(core, o.lock_var, o.op)
    return lock.acquire(core) if lock.awaits_turn_of(core) else []


@instruction(
    "hivm.hir.free_lock_var",
    "locks and unlocks, unless this block has had its turn",
    waits=_turn_if_owed,
    **_LOCK,
)
def _free_lock_var(core: Core, lock_var: View, *, op: Op) -> None:
    lock = _lock(core, lock_var, op)
    if lock.awaits_turn_of(core):
        lock.release(core)
