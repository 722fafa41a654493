"""A rendezvous: no core of a party goes on until all have arrived.

The last to arrive takes every arrival and releases each core, so a meeting costs two signals a core.
"""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.isa.units.sync.parties import Party
from ptodbg.isa.units.sync.semaphores import untaken
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe

_VERBS = ("arrival", "wait")
_ATTENDED = "the meeting at which the core last arrived"


class Ids(NamedTuple):
    """The semaphores that a core waits on, where the chip makes the meeting out of those."""

    on_cube: tuple[int, ...] = ()
    on_vector: tuple[int, ...] = ()


class _Meeting(NamedTuple):
    name: str
    party: Party

    def present(self, core: Core) -> int:
        """A bit for each rank."""
        return core.launch.shared.get(self) or 0

    def release(self, core: Core) -> Channel:
        return Channel("barrier", self.name, (self.party, core), verbs=_VERBS)


def arrive(core: Core, party: Party, name: str, after: Pipe = Pipe.ALL, ids: Ids | None = None) -> None:
    """Once that pipe has done all before it. A core that is not of the party passes by."""
    if not party.has(core):
        core.state[_ATTENDED] = None
        return
    meeting = core.state[_ATTENDED] = _Meeting(name, party)
    arrivals = Channel("barrier", name, party, verbs=_VERBS)
    present = meeting.present(core) | 1 << party.rank(core)
    is_complete = present.bit_count() == party.size
    core.launch.shared[meeting] = 0 if is_complete else present
    with core.on(after):
        if after is Pipe.ALL:
            core.barrier()
            core.pipe = Pipe.S
        core.signal(arrivals)
        if is_complete:
            for _ in range(party.size):
                core.take(Need(arrivals))
            for member in party.members(core):
                core.signal(meeting.release(member))
                if ids:
                    _require_free(core, member, name, ids)


def _require_free(core: Core, member: Core, name: str, ids: Ids) -> None:
    # While a pipe has a queue, a signal may only be waiting for its turn there.
    for number in () if member.queues else ids.on_cube if member.kind == "cube" else ids.on_vector:
        if channel := untaken(member, number):
            message = f"{member} has not yet waited for {channel}, and {name} waits on that same id by itself"
            fix = f"{name} would take that signal for its own. Wait for it first, or use another id."
            core.report("unbalanced-sync", message, fix, "warning")


def await_party(core: Core) -> list[Need]:
    """The step after `arrive`. Until its release, it names the first core that is missing."""
    meeting: _Meeting | None = core.state[_ATTENDED]
    if meeting is None:
        return []
    releases = core.launch.tally(meeting.release(core))
    if releases.pending:
        return [Need(meeting.release(core))]
    present = meeting.present(core)
    missing = meeting.party.member(core, (present ^ present + 1).bit_length() - 1)
    name = f"{meeting.name} (round {releases.taken + 1})" if releases.taken else meeting.name
    return [Need(Channel("barrier", f"{name}, from {missing}", core, verbs=_VERBS))]
