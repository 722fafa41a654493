"""Semaphores between cores.

A wait may stand for the signals of several cores. Each sender has a channel of its own to each receiver, so
that a deadlock can say who is missing, and a race check who came before.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.sync.endpoints import Endpoint, numbered
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A5, Pipe
from ptodbg.machine.values import Pointer, View
from ptodbg.program.ops import Function
from ptodbg.program.traits import Trait

SEMAPHORE_IDS = 16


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


def signal_cores(core: Core, number: int, mode: Mode) -> None:
    for partner in _partners(core, number, mode):
        core.signal(_semaphore(core, partner, number, mode))


def await_cores(core: Core, number: int, *modes: Mode) -> list[Need]:
    """A wait does not know the mode of the set. Of those given, it takes the one nearest to complete."""

    def progress(channels: list[Channel]) -> tuple[bool, bool, bool]:
        tallies = [core.launch.tally(channel) for channel in channels]
        arrived = [bool(tally.pending) for tally in tallies]
        return all(arrived), any(arrived), any(tally.sent for tally in tallies)

    groups = [
        _incoming(core, number, mode) for mode in modes or (Mode.BLOCK, Mode.ALL_OF_KIND, Mode.VECTOR_PAIR)
    ]
    return [Need(channel) for channel in max(groups, key=progress)]


def _incoming(core: Core, number: int, mode: Mode) -> list[Channel]:
    channels = [_semaphore(partner, core, number, mode) for partner in _partners(core, number, mode)]
    return channels or [Channel("semaphore", f"{number} from a core that was not launched", core)]


def _semaphore(sender: Core, receiver: Core, number: int, mode: Mode) -> Channel:
    detail = f" (mode {mode})" if mode < Mode.BLOCK else ""
    return Channel("semaphore", f"{number % SEMAPHORE_IDS}{detail} from {sender}", receiver)


def _partners(core: Core, number: int, mode: Mode) -> Sequence[Core]:
    if mode is Mode.ALL_OF_KIND:
        return [other for other in core.launch.cores if other.kind == core.kind]
    if mode is Mode.VECTOR_PAIR or core.kind == "any":
        return [other for other in core.siblings if other.kind == core.kind]
    others = [other for other in core.siblings if other.kind != core.kind]
    if mode is Mode.ONE_TO_ONE and core.kind == "cube":
        return [other for other in others if other.subblock == number // SEMAPHORE_IDS]
    return others


def _waiting_pipe(operands: Operands) -> Pipe:
    """On a2a3 the whole core stalls."""
    return operands.pipe if operands.target is A5 else Pipe.S


def _intra_block_mode(core: Core) -> Mode:
    return Mode.ONE_TO_ONE if core.target is A5 else Mode.BLOCK


def _mode(core: Core, number: int, stated: int | None) -> Mode:
    """On a5, `sync.set` and `sync.wait` were once one to one. Only ids from 16 up tell of such a program."""
    if stated in (Mode.ALL_OF_KIND, Mode.VECTOR_PAIR, Mode.BLOCK):
        return Mode(stated)
    is_older = number >= SEMAPHORE_IDS or _addresses_second_vector_core(core.frame.routine.function)
    return _intra_block_mode(core) if is_older else Mode.BLOCK


@lru_cache(maxsize=64)
def _addresses_second_vector_core(function: Function) -> bool:
    items = [item for op in function.ops() if op.name.startswith("pto.sync.") for item in op.items]
    numbers = [getattr(item, "constant", item) for item in items]
    return any(isinstance(number, int) and number >= SEMAPHORE_IDS for number in numbers)


_SIGNALLING_PIPES = (Pipe.FIX, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.V)
_PIPE = each("pipe", "is FIX, MTE1, MTE2, MTE3 or V", lambda pipe: pipe in _SIGNALLING_PIPES)
_ID, _ID_OF_EITHER_CORE = numbered("event_id", SEMAPHORE_IDS), numbered("event_id", 2 * SEMAPHORE_IDS)
_ID_WITH_MODE = Rule(
    f"event_id is below {SEMAPHORE_IDS} where ffts_mode is given",
    lambda o: not o.has("ffts_mode") or o.event_id < SEMAPHORE_IDS,
)
_FFTS: dict[str, Any] = {
    "rules": [numbered("ffts_mode", 3)],
    "a2a3": [numbered("event_id", SEMAPHORE_IDS, at_run=True)],
    "a5": [_PIPE, _ID_OF_EITHER_CORE, _ID_WITH_MODE],
}
_INTRA_BLOCK: dict[str, Any] = {"rules": [_PIPE], "a2a3": [_ID], "a5": [_ID_OF_EITHER_CORE]}
_MODES = "Mode 0 joins all cores of one kind, 1 the vector cores of a block, and 2 its cube and vector cores."


@instruction(
    "pto.sync.set",
    "signals event_id to the cores that ffts_mode names, once the pipe has done all before it",
    traits=[Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
    pipe=lambda o: o.pipe,
    note=_MODES,
    **_FFTS,
)
def _sync_set(core: Core, pipe: Endpoint, event_id: int, *, ffts_mode: int | None = None) -> None:
    signal_cores(core, event_id, _mode(core, event_id, ffts_mode))


def _sync_needs(core: Core, o: Any) -> list[Need]:
    likeliest = _mode(core, o.event_id, o.ffts_mode)
    if likeliest is Mode.ONE_TO_ONE:
        return await_cores(core, o.event_id, likeliest)
    return await_cores(core, o.event_id, likeliest, Mode.BLOCK, Mode.ALL_OF_KIND, Mode.VECTOR_PAIR)


@instruction(
    "pto.sync.wait",
    "holds the pipe (on a2a3, the core) until all of its partners have signalled event_id",
    traits=[Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
    pipe=_waiting_pipe,
    waits=_sync_needs,
    note=_MODES,
    **_FFTS,
)
def _sync_wait(core: Core, pipe: Endpoint, event_id: int, *, ffts_mode: int | None = None) -> None:
    """The wait is all that it does."""


def _wait(core: Core, pipe: Endpoint, event_id: int) -> None:
    """The wait is all that it does."""


@instruction(
    "pto.set_cross_block",
    "signals event_id to every core of its kind, once the pipe has done all before it",
    pipe=lambda o: o.pipe,
    rules=[_PIPE, _ID, Rule("ffts_mode is 0", lambda o: o.ffts_mode == 0)],
)
def _set_cross_block(core: Core, pipe: Endpoint, event_id: int, *, ffts_mode: int = 0) -> None:
    signal_cores(core, event_id, Mode.ALL_OF_KIND)


instruction(
    "pto.wait_cross_block",
    "holds the pipe (on a2a3, the core) until every core of its kind has signalled event_id",
    pipe=_waiting_pipe,
    rules=[_PIPE, _ID],
    waits=lambda core, o: await_cores(core, o.event_id, Mode.ALL_OF_KIND, Mode.BLOCK, Mode.VECTOR_PAIR),
)(_wait)


def _set_intra_block(core: Core, pipe: Endpoint, event_id: int) -> None:
    signal_cores(core, event_id, _intra_block_mode(core))


_SECOND = "On a5 the cube core adds 16 to event_id for the second vector core. On a2a3 one id is for both."

for _set_name, _wait_name in (("set_intra_block", "wait_intra_block"), ("set_intra_core", "wait_intra_core")):
    instruction(
        f"pto.{_set_name}",
        "signals event_id between cube and vector cores, once the pipe has done all before it",
        traits=[Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
        pipe=lambda o: o.pipe,
        note=_SECOND,
        **_INTRA_BLOCK,
    )(_set_intra_block)
    instruction(
        f"pto.{_wait_name}",
        "holds the pipe (on a2a3, the core) until the other kind of core has signalled event_id",
        traits=[Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
        pipe=_waiting_pipe,
        waits=lambda core, o: await_cores(core, o.event_id, _intra_block_mode(core)),
        note=_SECOND,
        **_INTRA_BLOCK,
    )(_wait)


@instruction(
    "pto.set_cross_core",
    "signals event_id between cube and vector cores, once every pipe has done all before it",
    pipe=Pipe.ALL,
    rules=[_ID],
    note="core_id chooses nothing: the cube core signals both vector cores, and waits for both.",
)
def _set_cross_core(core: Core, core_id: int, event_id: int) -> None:
    core.barrier()
    with core.on(Pipe.S):
        signal_cores(core, event_id, Mode.BLOCK)


@instruction(
    "pto.wait_flag_dev",
    "holds the core until all of its partners have signalled event_id",
    rules=[_ID],
    waits=lambda core, o: await_cores(core, o.event_id),
)
def _wait_flag_dev(core: Core, event_id: int) -> None:
    """The wait is all that it does."""


@instruction(
    "pto.wait_flag_dev",
    "holds the core until all of its partners have signalled event_id",
    rules=[_ID],
    waits=lambda core, o: await_cores(core, o.event_id),
)
def _wait_flag_dev_of(core: Core, core_id: int, event_id: int) -> None:
    """As for `set_cross_core`, core_id chooses nothing."""


@instruction(
    "pto.set_ffts",
    "tells the core where the hardware's scheduler takes its messages",
    rules=[
        each(
            "ffts",
            "points to i64 or i8",
            lambda type: not type.element.is_float and type.element.size in (1, 8),
        )
    ],
    note="ptodbg's semaphores need no such address.",
)
def _set_ffts(core: Core, ffts: Pointer | View) -> None:
    """The address is the runtime's, and the program never looks behind it."""
