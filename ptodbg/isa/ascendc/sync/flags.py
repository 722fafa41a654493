"""Flags and barriers, as Ascend C spells them."""

from __future__ import annotations

from ptodbg.isa.ascendc.resources.event_ids import ends_of, require_not_lent
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.endpoints import EVENT_EXISTS
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.units.sync.flags import flag
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.traits import Trait


@instruction(
    "SetFlag",
    "raises the flag once the event's first pipe has done all before it",
    traits=[Trait.ORDERS_PIPES],
    pipe=lambda o: ends_of(o.event)[0],
    rules=[EVENT_EXISTS],
)
def _set_flag(core: Core, event_id: int, *, event: str) -> None:
    require_not_lent(core, ends_of(event), event_id)
    core.signal(flag(core, *ends_of(event), event_id))


@instruction(
    "WaitFlag",
    "holds the event's second pipe until the flag is raised, then lowers it",
    traits=[Trait.ORDERS_PIPES],
    pipe=lambda o: ends_of(o.event)[1],
    rules=[EVENT_EXISTS],
    waits=lambda core, o: [Need(flag(core, *ends_of(o.event), o.event_id))],
)
def _wait_flag(core: Core, event_id: int, *, event: str) -> None:
    """The wait is all that it does."""


@instruction(
    "PipeBarrier",
    "what came before on the pipe ends before what follows begins",
    pipe=lambda o: o.pipe,
    a5=[each("pipe", "is not PIPE_S, which keeps its own order", lambda pipe: pipe is not Pipe.S)],
)
def _pipe_barrier(core: Core, *, pipe: Pipe) -> None:
    core.barrier()


declare(
    "AscendC",
    """
enum class HardEvent : uint8_t {
    MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE2_V, V_MTE2, MTE3_V, V_MTE3, M_V, V_M, V_V, MTE3_MTE1, MTE1_MTE3,
    MTE1_V, MTE2_M, M_MTE2, V_MTE1, M_FIX, FIX_M, MTE3_MTE2, MTE2_MTE3, S_V, V_S, S_MTE2, MTE2_S, S_MTE3,
        MTE3_S,
    MTE2_FIX, FIX_MTE2, FIX_S, M_S, FIX_MTE3, MTE1_FIX, FIX_MTE1, FIX_FIX
};
template <HardEvent event> void SetFlag(int32_t eventId);
template <HardEvent event> void WaitFlag(int32_t eventId);
template <pipe_t pipe> void PipeBarrier();
template <pipe_t src, pipe_t dst> struct TQueSync {
    void SetFlag(TEventID id) { __op("pto.set_flag", src, dst, id); }
    void WaitFlag(TEventID id) { __op("pto.wait_flag", src, dst, id); }
};
template <int count = 1> void Nop() { if constexpr (count > 0 && !__is_a2a3) PipeBarrier<PIPE_ALL>(); }
""",
)
