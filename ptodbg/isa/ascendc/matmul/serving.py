"""The pipes of a Matmul, and what a vector core waits for when the cube core serves it.

On the chip the vector core posts a message, and the cube core computes. Here the work is a step of the core
that asks, at the author's own line. MTE1, M and FIX, which a vector core lacks, stand for the cube core.
"""

from __future__ import annotations

from typing import Any

from ptodbg.isa.ascendc.matmul.objects import Matmul, settings_of
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Operands
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A5, Pipe
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

COMPUTES: dict[str, Any] = {
    "pipe": Pipe.M,
    "also_on": (Pipe.MTE2, Pipe.MTE1, Pipe.MTE3, Pipe.FIX),
    "traits": [Trait.HOST_ROUNDED],
}


def is_served(core: Core) -> bool:
    return core.kind == "vector"


def fetch(core: Core, place: Place) -> Cells:
    """Something on its way to the cube."""
    with core.on(Pipe.MTE2 if place.buffer.space is Space.GM and not is_served(core) else Pipe.MTE1):
        return core.read(place)


def post(core: Core, mm: Matmul) -> None:
    """A request. On a2a3 it travels behind the core's stores, and on a5 only if an input is said to."""
    if not is_served(core):
        return
    core.assume(
        "The cube core's work for a Matmul is a step of the vector core that asks, on pipes MTE1, M and FIX.",
        "To step through the cube core itself, use ASCENDC_CUBE_ONLY or MatmulImpl.",
    )
    follows_stores = any(Space.UB in (each.space, each.comes_from) for each in (mm.a, mm.b))
    hand_over(core, Pipe.MTE3 if follows_stores or core.target is not A5 else Pipe.S, Pipe.MTE1)


def before_multiplying(core: Core, mm: Matmul) -> None:
    """The operands have arrived, and the last result has left L0C."""
    if not is_served(core):
        hand_over(core, Pipe.MTE2, Pipe.MTE1)
    hand_over(core, Pipe.MTE1, Pipe.M)
    if mm.c.space is not Space.L0C:
        hand_over(core, Pipe.FIX, Pipe.M)


def reply_pipe(core: Core, into_ub: bool) -> Pipe:
    """What a wait for the cube core holds up."""
    return Pipe.S if core.target is not A5 else Pipe.V if into_ub else Pipe.MTE2


def _reply(core: Core, mm: Matmul) -> Channel:
    # Two cores that ask as one make their objects in different steps.
    verbs = ("call that waits or sets its wait flag", "wait")
    return Channel("result", f"of {mm.name}", core if mm.is_shared else (core, mm), 0, verbs)


def is_passenger(core: Core, mm: Matmul) -> bool:
    """With both matrices shared, the second vector core's requests are dropped. It only waits."""
    return is_served(core) and mm.is_shared and core.subblock > 0


def reply(core: Core, mm: Matmul, to_all: bool = True) -> None:
    if is_served(core):
        with core.on(Pipe.FIX):
            for asker in filter(is_served, core.siblings) if mm.is_shared and to_all else [core]:
                core.signal(_reply(asker, mm))


def _waiting_pipe(o: Operands) -> Pipe:
    """S on a2a3. On a5, V for a result in UB, and MTE2 for one in GM"""
    return Pipe.S if o.target is not A5 else Pipe.V if o.into_ub else Pipe.MTE2


def _replies(core: Core, o: Any) -> list[Need]:
    settings_of(core, o.mm)
    return [Need(_reply(core, o.mm))]


_WAITS: dict[str, Any] = {"pipe": _waiting_pipe, "waits": _replies, "traits": [Trait.CROSSES_CORES]}


@instruction("WaitIterateAll", "holds the pipe until the cube core has written the result", **_WAITS)
@instruction("WaitIterateBatch", "holds the pipe until the cube core has written the batch", **_WAITS)
def _wait(core: Core, mm: Handle, *, into_ub: bool) -> None:
    """The wait is all that it does."""


def _partner(core: Core) -> Channel:
    return Channel("request", "of the second vector core", core.siblings[0], 0, ("IterateAll", "IterateAll"))


@instruction(
    "JoinRequests",
    "a Matmul whose A and B are both shared starts once both vector cores have asked",
    pipe=Pipe.MTE1,
    also_on=[Pipe.MTE3],
    traits=[Trait.CROSSES_CORES],
    waits=lambda core, o: [Need(_partner(core))] if core.siblings[2:] and not core.subblock else [],
)
def _join_requests(core: Core, mm: Handle) -> None:
    if core.subblock:
        post(core, mm)
        core.signal(_partner(core))


declare(
    "AscendC",
    """
template <bool intoUb> void _WaitIterateAll(_Mm mm);
template <bool intoUb> void _WaitIterateBatch(_Mm mm);
void _JoinRequests(_Mm mm);
""",
)
