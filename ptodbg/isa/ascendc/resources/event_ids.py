"""TPipe's pool of event ids, from which a kernel, its queues and library code all take theirs."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count, product
from typing import TypeAlias

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.endpoints import EVENT_EXISTS
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.sync.flags import EVENT_IDS, flag
from ptodbg.machine.channels import Channel
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Fault

Route: TypeAlias = tuple[Pipe, Pipe]


def ends_of(event: str) -> Route:
    """A HardEvent is named SOURCE_DESTINATION."""
    source, destination = event.split("_")
    return Pipe[source], Pipe[destination]


def _holders(core: Core, route: Route) -> Mapping[int, Channel | None]:
    """For each allocated id, the queue's flag that it stands for, or None if the kernel took it."""
    holders: Mapping[int, Channel | None] = core.state.get(("event ids", route), {})
    return holders


def lowest_free(core: Core, source: Pipe, destination: Pipe) -> int:
    return next(number for number in count() if number not in _holders(core, (source, destination)))


def _allocate(core: Core, route: Route, number: int, holder: Channel | None) -> None:
    core.state["event ids", route] = {**_holders(core, route), number: holder}


def _release(core: Core, route: Route, number: int) -> None:
    core.state["event ids", route] = {n: held for n, held in _holders(core, route).items() if n != number}


def _report_clash(core: Core, clash: str) -> None:
    if not core.queues:  # Else a raised flag may only be waiting for its turn in a pipe.
        fix = "A flag is one bit, so one set is lost. FetchEventID reserves nothing: use AllocEventID."
        core.report("unbalanced-sync", clash, fix)


def lend(core: Core, route: Route, holder: Channel) -> None:
    """A queue holds an id from each of its signals until the wait."""
    if route[0] is route[1]:
        return
    number, call = lowest_free(core, *route), core.step.instruction.op.name
    channel = flag(core, *route, number)
    if number >= EVENT_IDS:
        message = f"{call} needs an id of {route[0]}_{route[1]}, but all {EVENT_IDS} are taken"
        core.report("capacity", message, "Each buffer that is queued or freed holds one, so use fewer.")
    elif core.launch.tally(channel).pending:
        _report_clash(core, f"{channel} is still raised, and on {core.target} {call} takes that same id")
    _allocate(core, route, number, holder)


def reclaim(core: Core, route: Route, holder: Channel) -> None:
    for number, held in _holders(core, route).items():
        if held == holder:
            _release(core, route, number)


def release_all(core: Core) -> None:
    for route in product(Pipe, Pipe):
        core.state.pop(("event ids", route), None)


def require_not_lent(core: Core, route: Route, number: int) -> None:
    if holder := _holders(core, route).get(number):
        _report_clash(core, f"{flag(core, *route, number)} is already raised, for {holder}")


@instruction(
    "FetchEventID",
    "result = the lowest id of the event that is not allocated",
    note="It reserves nothing, so the next caller gets the same id. On a2a3, so does a queue.",
)
def _fetch_event_id(core: Core, event: str) -> int:
    if (number := lowest_free(core, *ends_of(event))) >= EVENT_IDS:
        raise Fault("capacity", f"all {EVENT_IDS} ids of {event} are allocated", "Call ReleaseEventID.")
    return number


@instruction("AllocEventID", "result = the lowest free id of the event, which is then allocated")
def _alloc_event_id(core: Core, event: str) -> int:
    number = _fetch_event_id(core, event)
    _allocate(core, ends_of(event), number, None)
    return number


@instruction("ReleaseEventID", "the id is free again", rules=[EVENT_EXISTS])
def _release_event_id(core: Core, event: str, event_id: int) -> None:
    _release(core, ends_of(event), event_id)


declare(
    "AscendC",
    """
TEventID _FetchEventID(HardEvent event);
TEventID _AllocEventID(HardEvent event);
void _ReleaseEventID(HardEvent event, TEventID eventId);
""",
)
