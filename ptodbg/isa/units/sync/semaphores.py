"""Semaphores between cores.

A wait may stand for the signals of several cores. Each sender has a channel of its own to each receiver, so
that a deadlock can say who is missing, and a race check who came before.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from ptodbg.isa.units.sync.parties import Party
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A5, Pipe, Target

SEMAPHORE_IDS = 16
_TO_ALL = "has been signalled to every core of a kind"


class Mode(IntEnum):
    """Who is signalled, by the number that the hardware's scheduler (FFTS) gives it."""

    ALL_OF_KIND = 0
    """Every cube core of the launch, or every vector core."""
    VECTOR_PAIR = 1
    """The vector cores of a block."""
    BLOCK = 2
    """Both vector cores from the cube core, and the cube core from both."""
    ONE_TO_ONE = 4
    """The cube core and one vector core. The cube core adds 16 to the id for the second."""


def intra_block_mode(target: Target) -> Mode:
    return Mode.ONE_TO_ONE if target is A5 else Mode.BLOCK


def held_pipe(target: Target, pipe: Pipe) -> Pipe:
    """What a wait for another core holds up. On a2a3 the whole core stalls."""
    return pipe if target is A5 else Pipe.S


def signal_cores(core: Core, number: int, mode: Mode) -> None:
    if mode is Mode.ALL_OF_KIND:
        core.launch.shared[_TO_ALL, number] = True
    for partner in _partners(core, number, mode):
        core.signal(_semaphore(core, partner, number, mode))


def await_cores(core: Core, number: int, *modes: Mode) -> list[Need]:
    """A wait does not know the mode of the set. Of those given, it takes the one nearest to complete."""

    def progress(channels: list[Channel]) -> tuple[bool, bool, bool]:
        tallies = [core.launch.tally(channel) for channel in channels]
        arrived = [bool(tally.pending) for tally in tallies]
        return all(arrived), any(arrived), any(tally.sent for tally in tallies)

    likeliest, *others = modes or (Mode.BLOCK, Mode.ALL_OF_KIND, Mode.VECTOR_PAIR)
    # Only a launch that uses the mode pays for looking at all its cores.
    others = [m for m in others if m is not Mode.ALL_OF_KIND or core.launch.shared.get((_TO_ALL, number))]
    groups = [_incoming(core, number, mode) for mode in (likeliest, *others)]
    return [Need(channel) for channel in max(groups, key=progress)]


def untaken(core: Core, number: int) -> Channel | None:
    """A semaphore of that id that has been signalled to the core, in any mode, and not yet waited for."""
    modes = [Mode.BLOCK, Mode.VECTOR_PAIR]
    if core.launch.shared.get((_TO_ALL, number)):
        modes.append(Mode.ALL_OF_KIND)
    channels = (channel for mode in modes for channel in _incoming(core, number, mode))
    return next((channel for channel in channels if core.launch.tally(channel).pending), None)


def _incoming(core: Core, number: int, mode: Mode) -> list[Channel]:
    channels = [_semaphore(partner, core, number, mode) for partner in _partners(core, number, mode)]
    return channels or [Channel("semaphore", f"{number} from a core that was not launched", core)]


def _semaphore(sender: Core, receiver: Core, number: int, mode: Mode) -> Channel:
    detail = f" (mode {mode})" if mode < Mode.BLOCK else ""
    return Channel("semaphore", f"{number % SEMAPHORE_IDS}{detail} from {sender}", receiver)


def _partners(core: Core, number: int, mode: Mode) -> Sequence[Core]:
    if mode is Mode.ALL_OF_KIND:
        return Party.of_launch(core, lambda other: other.kind == core.kind).members(core)
    if mode is Mode.VECTOR_PAIR or core.kind == "any":
        return [other for other in core.siblings if other.kind == core.kind]
    others = [other for other in core.siblings if other.kind != core.kind]
    if mode is Mode.ONE_TO_ONE and core.kind == "cube":
        return [other for other in others if other.subblock == number // SEMAPHORE_IDS]
    return others
