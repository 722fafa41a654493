"""Happens-before between the pipes of all cores, as vector clocks. Timing plays no part."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ptodbg.machine.channels import Channel
from ptodbg.machine.core import Core
from ptodbg.machine.events import Sync
from ptodbg.machine.targets import Pipe

Clock: TypeAlias = dict["Actor", int]
"""For each actor, the tick up to which its accesses are known to have ended. Never changed once made."""

_PIPES = [pipe for pipe in Pipe if pipe is not Pipe.ALL]


class Actor:
    """One pipe of one core."""

    __slots__ = ("clock", "core", "issuer", "last_sync", "pipe", "stores")

    def __init__(self, core: Core, pipe: Pipe, issuer: Actor | None = None) -> None:
        self.core, self.pipe = core, pipe
        self.issuer: Actor = issuer or self
        """The core's scalar pipe."""
        self.stores: Actor = self
        """On the issuer: its stores, which it leaves on their way while it issues what follows."""
        self.clock: Clock = {}
        self.last_sync = 0
        """On the issuer: the core's accesses since this tick look alike to every other pipe."""

    def learn(self, clock: Clock) -> None:
        self.clock = joined(self.clock, clock)


def joined(clock: Clock, other: Clock) -> Clock:
    if len(other) > len(clock):  # After a barrier, all the cores can then share one clock.
        clock, other = other, clock
    later = {actor: tick for actor, tick in other.items() if tick > clock.get(actor, 0)}
    return clock | later if later else clock


class Clocks:
    def __init__(self, pipes_act_as_one: bool) -> None:
        """They do where the compiler is trusted to order them."""
        self._pipes_act_as_one = pipes_act_as_one
        self._actors: dict[Core, dict[Pipe, Actor]] = {}
        self._signals: dict[tuple[Channel, int], Clock] = {}
        self._release: tuple[int, int, Clock] = 0, 0, {}
        """The latest signal's step, the tick that followed it, and its clock."""
        self.tick = 1
        """What an access is stamped with. It goes up at each synchronisation."""

    def actors(self, core: Core) -> dict[Pipe, Actor]:
        if core not in self._actors:
            issuer = Actor(core, Pipe.S)
            if not self._pipes_act_as_one:
                issuer.stores = Actor(core, Pipe.S, issuer)
            own = [] if self._pipes_act_as_one else [pipe for pipe in _PIPES if pipe is not Pipe.S]
            self._actors[core] = dict.fromkeys(Pipe, issuer) | {p: Actor(core, p, issuer) for p in own}
        return self._actors[core]

    def forget(self, cores: Sequence[Core]) -> None:
        for core in cores:
            for actor in self._actors.pop(core, {}).values():
                actor.clock = {}

    def has_ended(self, actor: Actor, other: Actor) -> int:
        """The tick up to which `other` has ended, for what `actor` starts now."""
        issuer = actor.issuer
        # The scalar pipe issues everything, once it has what it read. It sees its own stores.
        if other is issuer or (other is issuer.stores and actor.pipe is Pipe.S):
            return self.tick
        return max(actor.clock.get(other, 0), issuer.clock.get(other, 0))

    def synchronise(self, core: Core, step: int, event: Sync) -> None:
        actor = self.actors(core)[event.pipe]
        if event.action == "signal" and event.channel:
            # A barrier releases all its cores in a row of signals, which can share one clock.
            if event.channel.kind != "barrier" or self._release[:2] != (step, self.tick):
                self._release = step, self.tick, self.after(core, event.pipe)
            clock = self._signals[event.channel, step] = self._release[2]
            self._release = step, self.tick + 1, clock
        elif event.action == "wait" and event.channel:
            actor.learn(self._signals.get((event.channel, event.cause), {}))
            if event.cause not in core.launch.tally(event.channel).pending:
                self._signals.pop((event.channel, event.cause), None)
        elif event.action == "barrier":
            actor.learn(self.after(core, event.pipe))
        elif event.detail == "unit_flag":  # The cube and the fixpipe then take turns on L0C by themselves.
            actor.learn(self.after(core, Pipe.FIX if event.pipe is Pipe.M else Pipe.M))
        elif event.detail.startswith(("DSB", "DCCI")):
            actor.issuer.learn(self.after(core, Pipe.S))
        self.advance(actor)

    def advance(self, actor: Actor) -> None:
        """Follows whatever orders anything, so that later accesses are told from earlier ones."""
        actor.issuer.last_sync = self.tick
        self.tick += 1

    def after(self, core: Core, pipe: Pipe) -> Clock:
        """What has ended once the pipe has done all that was issued to it."""
        own = self.actors(core)
        actors = {own[each] for each in (_PIPES if pipe is Pipe.ALL else (pipe, Pipe.S))}
        if pipe in (Pipe.S, Pipe.ALL):
            actors.add(own[Pipe.S].stores)
        clock = dict.fromkeys(actors, self.tick)
        for actor in actors:
            clock = joined(clock, actor.clock)
        return clock
