"""Flags and barriers, as Ascend C spells them."""

from __future__ import annotations

from ptodbg.isa.ascendc.event_ids import ends_of, require_not_lent
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.endpoints import EVENT_EXISTS
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.rules import each
from ptodbg.isa.units.sync.flags import flag
from ptodbg.isa.units.sync.parties import Party
from ptodbg.isa.units.sync.rendezvous import arrive, await_party
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Op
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


@structure("SyncAll", "drains the core's pipes, then holds it until every vector core has arrived")
def _sync_all(asm: Assembler, op: Op) -> None:
    """With isAIVOnly = false, the cube cores come too."""
    is_for_vector_cores = op.attributes.get("isAIVOnly", True)

    def run(core: Core) -> None:
        party = Party.of_launch(core, lambda other: other.kind != "cube" or not is_for_vector_cores)
        arrive(core, party, "syncall")

    asm.emit(op, run, Pipe.ALL)
    asm.emit(op, lambda core: None, needs=await_party)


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
template <bool isAIVOnly = true> void SyncAll();
""",
)
