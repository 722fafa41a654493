"""Mutex: a5's buffer ids, as Ascend C spells them. Its queues in UB take theirs from the same pool."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.endpoints import numbered
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.sync.flags import buffer_id
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait

_IDS = 28  # The library keeps the last four.
_TAKEN = "a bit for each mutex id that is allocated"
_NOT_ON_A2A3 = "On a2a3 the library leaves it out."


def take_mutex_id(core: Core) -> int:
    taken: int = core.state.get(_TAKEN, 0)
    core.state[_TAKEN] = taken | taken + 1
    return (~taken & taken + 1).bit_length() - 1


def release_mutex_ids(core: Core) -> None:
    core.state[_TAKEN] = 0


@instruction("AllocMutexID", "result = the lowest free mutex id, which is then allocated", note=_NOT_ON_A2A3)
def _allocate(core: Core) -> int:
    if (number := take_mutex_id(core)) >= _IDS:
        fix = "Call ReleaseMutexID, or use fewer buffers: each of a queue's holds an id."
        raise Fault("capacity", f"all {_IDS} mutex ids are allocated", fix)
    return number


@instruction("ReleaseMutexID", "the id is free again", rules=[numbered("id", _IDS)], note=_NOT_ON_A2A3)
def _release(core: Core, id: int) -> None:
    core.state[_TAKEN] = core.state.get(_TAKEN, 0) & ~(1 << id)


@instruction(
    "Lock",
    "holds the pipe until every earlier holder has unlocked the id",
    traits=[Trait.ORDERS_PIPES],
    pipe=lambda o: o.pipe,
    rules=[numbered("id", _IDS)],
    waits=lambda core, o: [Need(buffer_id(core, o.id))],
    note=_NOT_ON_A2A3,
)
def _lock(core: Core, id: int, *, pipe: Pipe) -> None:
    """The wait is all that it does."""


@instruction(
    "Unlock",
    "gives the id up once the pipe has done all before it",
    traits=[Trait.ORDERS_PIPES],
    pipe=lambda o: o.pipe,
    rules=[numbered("id", _IDS)],
    note=_NOT_ON_A2A3,
)
def _unlock(core: Core, id: int, *, pipe: Pipe) -> None:
    core.signal(buffer_id(core, id))


declare(
    "AscendC",
    """
using MutexID = uint8_t;
MutexID _AllocMutexID();
void _ReleaseMutexID(MutexID id);
MutexID AllocMutexID() { return __is_a2a3 ? 0 : _AllocMutexID(); }
void ReleaseMutexID(MutexID id) { if constexpr (!__is_a2a3) _ReleaseMutexID(id); }
template <pipe_t pipe> void _Lock(MutexID id);
template <pipe_t pipe> void _Unlock(MutexID id);
struct Mutex {
    template <pipe_t pipe> static void Lock(MutexID id) { if constexpr (!__is_a2a3) _Lock<pipe>(id); }
    template <pipe_t pipe> static void Unlock(MutexID id) { if constexpr (!__is_a2a3) _Unlock<pipe>(id); }
};
""",
)
