"""Semaphores between cores, as PTO spells them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ptodbg.isa.define.endpoints import Endpoint, numbered
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.sync.semaphores import (
    SEMAPHORE_IDS,
    Mode,
    await_cores,
    held_pipe,
    intra_block_mode,
    signal_cores,
)
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer, View
from ptodbg.program.ops import Function
from ptodbg.program.traits import Trait


def _waiting_pipe(operands: Operands) -> Pipe:
    """The one named on a5, and S on a2a3."""
    return held_pipe(operands.target, operands.pipe)


def _mode(core: Core, number: int, stated: int | None) -> Mode:
    """On a5, `sync.set` and `sync.wait` were once one to one. Only ids from 16 up tell of such a program."""
    if stated in (Mode.ALL_OF_KIND, Mode.VECTOR_PAIR, Mode.BLOCK):
        return Mode(stated)
    is_older = number >= SEMAPHORE_IDS or _addresses_second_vector_core(core.frame.routine.function)
    return intra_block_mode(core.target) if is_older else Mode.BLOCK


@lru_cache(maxsize=64)
def _addresses_second_vector_core(function: Function) -> bool:
    items = [item for op in function.ops() if op.name.startswith("pto.sync.") for item in op.items]
    numbers = [getattr(item, "constant", item) for item in items]
    return any(isinstance(number, int) and number >= SEMAPHORE_IDS for number in numbers)


_SIGNALLING_PIPES = (Pipe.FIX, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.V)
_PIPE = each(
    "pipe", "is FIX, MTE1, MTE2, MTE3 or V", lambda pipe: pipe in _SIGNALLING_PIPES, verifier_only=True
)
_CAN_SIGNAL = each(
    "pipe",
    "is not S or ALL, from which the chip sends no such signal",
    lambda pipe: pipe not in (Pipe.S, Pipe.ALL),
    at_run=True,
    severity="warning",
    fix="Name the pipe whose work the other cores wait for, such as PIPE_MTE3 or PIPE_FIX.",
)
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
_FFTS_SET: dict[str, Any] = _FFTS | {"a2a3": [*_FFTS["a2a3"], _CAN_SIGNAL]}
_INTRA_BLOCK: dict[str, Any] = {"rules": [_PIPE], "a2a3": [_ID], "a5": [_ID_OF_EITHER_CORE]}
MODES = "Mode 0 joins all cores of one kind, 1 the vector cores of a block, and 2 its cube and vector cores."
_SYNC_NOTE = (
    f"{MODES} With none given, PTOAS now lowers it to mode 2. On a5 it was once one to one, and so it is "
    "here in a function that uses an id of 16 or more. A wait takes a set of any mode."
)


@instruction(
    "pto.sync.set",
    "signals event_id to the cores that ffts_mode names, once the pipe has done all before it",
    traits=[Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
    pipe=lambda o: o.pipe,
    note=_SYNC_NOTE,
    **_FFTS_SET,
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
    note=_SYNC_NOTE,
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
    signal_cores(core, event_id, intra_block_mode(core.target))


_SECOND = (
    "On a5 the cube core adds 16 to event_id for the second vector core, as in the device library; the "
    "manual says 15. On a2a3 one id is for both."
)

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
        waits=lambda core, o: await_cores(core, o.event_id, intra_block_mode(core.target)),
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
