"""Happens-before between the pipes of all cores, as vector clocks. Timing plays no part."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from ptodbg.machine.core import Core
from ptodbg.machine.events import Channel, Sync
from ptodbg.machine.targets import Pipe


class Actor(NamedTuple):
    core: Core
    pipe: Pipe


Clock: TypeAlias = dict[Actor, int]
"""For each actor, the tick up to which its accesses are known to have ended. Never changed once made."""

_PIPES = [pipe for pipe in Pipe if pipe is not Pipe.ALL]


def _joined(clock: Clock, other: Clock) -> Clock:
    later = {actor: tick for actor, tick in other.items() if tick > clock.get(actor, 0)}
    return clock | later if later else clock


class Clocks:
    def __init__(self, cores: list[Core], cores_in_order: set[Core]) -> None:
        """The pipes of `cores_in_order` act as one, since the compiler is trusted to order them."""
        self._actors = {
            core: {p: Actor(core, Pipe.S if p is Pipe.ALL or core in cores_in_order else p) for p in Pipe}
            for core in cores
        }
        self.tick = 0
        self._clocks: dict[Actor, Clock] = {}
        self._signals: dict[tuple[Channel, int], Clock] = {}
        self.last_signal: dict[Core, int] = {}
        """Accesses since then look alike to every other pipe."""

    def save(self) -> Any:
        return self.tick, dict(self._clocks), dict(self._signals), dict(self.last_signal)

    def restore(self, saved: Any) -> None:
        self.tick, self._clocks, self._signals, self.last_signal = saved[0], *map(dict, saved[1:])

    def actor(self, core: Core, pipe: Pipe) -> Actor:
        return self._actors[core][pipe]

    def has_ended(self, actor: Actor, other: Actor) -> int:
        """The tick up to which `other` has ended, for what `actor` starts now."""
        issuer = self._actors[actor.core][Pipe.S]
        if other == issuer:  # The scalar pipe issues everything, and finishes its own work first.
            return self.tick
        return max(self._clocks.get(actor, {}).get(other, 0), self._clocks.get(issuer, {}).get(other, 0))

    def synchronise(self, core: Core, step: int, event: Sync) -> None:
        actor = self.actor(core, event.pipe)
        self.last_signal[core] = self.tick
        if event.action == "signal" and event.channel:
            self._signals[event.channel, step] = self._after(core, event.pipe)
        elif event.action == "wait" and event.channel:
            self._learn(actor, self._signals.get((event.channel, event.cause), {}))
            if event.cause not in core.machine.tally(event.channel).pending:
                self._signals.pop((event.channel, event.cause), None)
        elif event.action == "barrier":
            self._learn(actor, self._after(core, event.pipe))
        elif event.detail == "unit_flag":  # The cube and the fixpipe then take turns on L0C by themselves.
            self._learn(actor, self._after(core, Pipe.FIX if event.pipe is Pipe.M else Pipe.M))
        elif event.detail in ("VS_ALL", "VST_LD", "VLD_ST", "VST_ST"):
            self._learn(Actor(core, Pipe.S), self._after(core, Pipe.V))

    def _learn(self, actor: Actor, clock: Clock) -> None:
        self._clocks[actor] = _joined(self._clocks.get(actor, {}), clock)

    def _after(self, core: Core, pipe: Pipe) -> Clock:
        """What has ended once the pipe has done all that was issued to it."""
        actors = {self.actor(core, each) for each in (_PIPES if pipe is Pipe.ALL else (pipe, Pipe.S))}
        clock = dict.fromkeys(actors, self.tick)
        for actor in actors:
            clock = _joined(clock, self._clocks.get(actor, {}))
        return clock
