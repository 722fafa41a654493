"""Flags between the pipes of one core."""

from __future__ import annotations

from ptodbg.isa.define.endpoints import EVENT_EXISTS, Endpoint
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.sync.flags import EVENT_IDS, flag
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.program.traits import Trait

_ALIASES = {"src_op": "src_pipe", "dst_op": "dst_pipe"}


def _set(core: Core, src_pipe: Endpoint, dst_pipe: Endpoint, event_id: str | int) -> None:
    core.signal(flag(core, src_pipe, dst_pipe, event_id))


def _wait(core: Core, src_pipe: Endpoint, dst_pipe: Endpoint, event_id: str | int) -> None:
    """The wait is all that it does."""


for _name in ("pto.set_flag", "pto.set_flag_dyn", "pto.record_event"):
    instruction(
        _name,
        "raises the flag once src_pipe has done all before it",
        traits=[Trait.ORDERS_PIPES],
        pipe=lambda o: o.src_pipe,
        rules=[EVENT_EXISTS],
        aliases=_ALIASES,
    )(_set)

for _name in ("pto.wait_flag", "pto.wait_flag_dyn", "pto.wait_event"):
    instruction(
        _name,
        "holds dst_pipe until the flag is raised, then lowers it",
        traits=[Trait.ORDERS_PIPES],
        pipe=lambda o: o.dst_pipe,
        rules=[EVENT_EXISTS],
        waits=lambda core, o: [Need(flag(core, o.src_pipe, o.dst_pipe, o.event_id))],
        aliases=_ALIASES,
    )(_wait)


@instruction("cpp.next_event_id", "result = the next id for an Event between these pipes, in rotation")
def _next_event_id(core: Core, src_pipe: Endpoint, dst_pipe: Endpoint) -> int:
    event: int = core.state.get(key := ("next event id", src_pipe, dst_pipe), 0)
    core.state[key] = (event + 1) % EVENT_IDS
    return event
