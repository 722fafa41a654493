"""How the cores of an Ascend C kernel wait for each other: by the hardware's semaphores, or by flags in GM.

The library polls for the second kind. ptodbg waits on channels instead, so a deadlock says who is missing.
"""

from __future__ import annotations

from typing import Any

from ptodbg.isa.ascendc.tensors import first, require_room
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.endpoints import numbered
from ptodbg.isa.define.operands import InOut, Scratch
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.sync.semaphores import MODES
from ptodbg.isa.units.atomics import increment
from ptodbg.isa.units.sync.parties import Party
from ptodbg.isa.units.sync.rendezvous import Ids, arrive, await_party
from ptodbg.isa.units.sync.semaphores import SEMAPHORE_IDS, Mode, await_cores, held_pipe, signal_cores
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A5, BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import i32
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait

_SLOT = BLOCK_BYTES // i32.size
"""The elements of a workspace that one core's flag takes."""
_LACKED_ON_A5 = {"cube": (Pipe.V, Pipe.MTE3, Pipe.ALL), "vector": (Pipe.M, Pipe.MTE1, Pipe.FIX, Pipe.ALL)}
_ID_OF_MODE = Rule(
    f"flag_id is below {SEMAPHORE_IDS}, or in mode 4 below {2 * SEMAPHORE_IDS}",
    lambda o: o.flag_id < SEMAPHORE_IDS * (2 if o.mode_id == Mode.ONE_TO_ONE else 1),
)
_SEMAPHORES: dict[str, Any] = {
    "traits": [Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
    "a5": [each("mode_id", "is 0, 1, 2 or 4", lambda mode: mode in tuple(Mode)), _ID_OF_MODE],
    "note": f"{MODES} Mode 4, on a5, joins the cube core and one vector core: the second has its ids from "
    "16. On a5 a core that lacks the pipe passes by.",
}


def _lacks(core: Core, pipe: Pipe) -> bool:
    return core.target is A5 and pipe in _LACKED_ON_A5.get(core.kind, ())


@instruction(
    "CrossCoreSetFlag",
    "signals flag_id to the cores that mode_id names, once the pipe has done all before it",
    pipe=lambda o: o.pipe,
    a2a3=[numbered("mode_id", 3), numbered("flag_id", SEMAPHORE_IDS)],
    **_SEMAPHORES,
)
def _set_flag(core: Core, flag_id: int, *, mode_id: int, pipe: Pipe) -> None:
    if mode_id in tuple(Mode) and not _lacks(core, pipe):
        signal_cores(core, flag_id, Mode(mode_id))


def _waiting_pipe(o: Operands) -> Pipe:
    """The one named on a5, and S on a2a3."""
    return held_pipe(o.target, o.pipe)


def _signals(core: Core, o: Any) -> list[Need]:
    if _lacks(core, o.pipe):
        return []
    if o.mode_id == Mode.ONE_TO_ONE and core.target is A5:
        return await_cores(core, o.flag_id, Mode.ONE_TO_ONE)
    return await_cores(core, o.flag_id)


@instruction(
    "CrossCoreWaitFlag",
    "holds the pipe (on a2a3, the core) until all of its partners have signalled flag_id",
    pipe=_waiting_pipe,
    waits=_signals,
    a2a3=[numbered("flag_id", SEMAPHORE_IDS)],
    **_SEMAPHORES,
)
def _wait_flag(core: Core, flag_id: int, *, mode_id: int, pipe: Pipe) -> None:
    """The wait is all that it does."""


def _vector_cores(core: Core) -> Party:
    return Party.of_launch(core, lambda other: other.kind != "cube")


@structure("SyncAll", "drains the core's pipes, then holds it until every vector core has arrived")
def _sync_all(asm: Assembler, op: Op) -> None:
    """With isAIVOnly = false, the cube cores come too. Else a5 can name the pipes to drain and hold."""
    is_for_vector_cores, trigger, held = (
        (op.clause(name) or [None])[0] for name in ("isAIVOnly", "triggerPipe", "waitPipe")
    )
    after, before = (
        Pipe[str(name).removeprefix("PIPE_")] if is_for_vector_cores else Pipe.ALL for name in (trigger, held)
    )

    def run(core: Core) -> None:
        if is_for_vector_cores:
            arrive(core, _vector_cores(core), "syncall", after, Ids((), (14,)))
        else:
            arrive(core, Party.of_launch(core, lambda other: True), "syncall", ids=Ids((11, 12), (13,)))

    asm.emit(op, run, after)
    asm.emit(op, lambda core: None, Pipe.S if before is Pipe.ALL else before, needs=await_party)


def _slot(core: Core, workspace: Pointer, number: int) -> Place:
    require_room(core, workspace, (number + 1) * BLOCK_BYTES, is_write=True)
    return workspace.plus(number * _SLOT).window(())


def _require_holds(core: Core, slot: Place, expected: int) -> None:
    name = core.step.name_in("gm_workspace")
    held = core.steer(core.read(slot, atomic=True), name, "whether the cores go on")
    if held != expected:
        message = f"{name} holds {held} at byte {slot.low}, where the library counts on {expected}"
        core.report("unbalanced-sync", message, f"Fill {name} with zeros before its first use.")


def _counted_cores(core: Core, is_aiv_only: bool) -> int:
    return core.launch.blocks if is_aiv_only else _vector_cores(core).size


@instruction(
    "SoftSyncAll",
    "drains the core's pipes, and counts it in gm_workspace as one of used_cores vector cores, or 0 for all",
    pipe=Pipe.ALL,
    traits=[Trait.BYPASSES_CACHE],
    note="It is SyncAll with workspaces. Each has 32 bytes for each core, and that in GM starts as zeros.",
)
def _soft_sync_all(
    core: Core,
    gm_workspace: InOut[Pointer],
    ub_workspace: Scratch[Pointer],
    used_cores: int,
    *,
    aiv_only: bool,
) -> None:
    launched = _vector_cores(core)
    party = launched._replace(size=used_cores or _counted_cores(core, aiv_only))
    if party.size > launched.size:
        message = f"SyncAll waits for {party.size} cores, and {launched.size} were launched"
        raise Fault("deadlock", message, "Lower usedCores.")
    if launched.has(core) and not party.has(core):
        message = f"{core} is not one of the first {party.size} cores, which are all that SyncAll counts"
        raise Fault("unsupported", message, "Call it only from those, or raise usedCores.")
    if party.has(core):
        core.barrier()
        key = "soft SyncAll", gm_workspace.buffer, gm_workspace.offset
        slot, core.state[key] = _slot(core, gm_workspace, party.rank(core)), core.state.get(key, 0) + 1
        with core.on(Pipe.MTE3):
            _require_holds(core, slot, core.state[key] - 1)
            increment(core, slot)
            core.clobber(first(core, ub_workspace, party.size * _SLOT, is_write=True))
    arrive(core, party, "syncall")


@instruction("AwaitCores", "holds the core until all have arrived", waits=lambda core, o: await_party(core))
def _await_cores(core: Core) -> None:
    """The wait is all that it does."""


def _mailbox(name: str, formula: str, finds: int) -> None:
    """A flag of one bit. Each call waits until it finds the one value there, and then stores the other."""

    def number(core: Core, block_idx: int, event_id: int, aiv_only: bool) -> int:
        return core.launch.blocks * (1 if aiv_only else 2) * event_id + block_idx

    def channel(gm_workspace: Pointer, slot: int, label: str, bit: int) -> Channel:
        scope = gm_workspace.buffer, gm_workspace.offset + slot * BLOCK_BYTES
        if bit:
            return Channel("flag in GM", label, scope, 0, ("IBSet", "IBWait"))
        return Channel("room for the flag in GM", label, scope, 1, ("IBWait", "IBSet"))

    def waits(core: Core, o: Any) -> list[Need]:
        slot, label = number(core, o.block_idx, o.event_id, o.aiv_only), f"{o.event_id} of core {o.block_idx}"
        return [] if core.kind == "cube" else [Need(channel(o.gm_workspace, slot, label, finds), Pipe.S)]

    @instruction(
        name,
        formula,
        pipe=Pipe.ALL,
        traits=[Trait.BYPASSES_CACHE],
        waits=waits,
        note="It drains the pipes. gm_workspace has 32 bytes for each core and id, and starts as zeros.",
    )
    def run(
        core: Core,
        gm_workspace: InOut[Pointer],
        ub_workspace: Scratch[Pointer],
        block_idx: int,
        event_id: int,
        *,
        aiv_only: bool,
    ) -> None:
        if core.kind == "cube":
            return
        slot = number(core, block_idx, event_id, aiv_only)
        core.barrier()
        with core.on(Pipe.MTE3):
            _require_holds(core, place := _slot(core, gm_workspace, slot), finds)
            core.write(place, Cells.of(1 - finds, i32), atomic=True)
            core.clobber(first(core, ub_workspace, _SLOT, is_write=True))
        core.barrier()
        with core.on(Pipe.S):
            core.signal(channel(gm_workspace, slot, f"{event_id} of core {block_idx}", 1 - finds))


_mailbox("IBSet", "waits until the flag event_id of the core block_idx is down, and raises it", finds=0)
_mailbox("IBWait", "waits until the flag event_id of the core block_idx is raised, and lowers it", finds=1)

_IN_TURN: dict[str, Any] = {
    "pipe": Pipe.ALL,
    "note": "It drains the core's pipes. The counts that the library keeps in the workspaces are not shown.",
}


def _turn(core: Core, workspace: Pointer, ahead: int) -> Channel:
    party = _vector_cores(core)
    rank = (party.rank(core) + ahead) % party.size
    scope, verbs = (workspace.buffer, workspace.offset), ("NotifyNextBlock", "WaitPreBlock")
    return Channel("turn", f"of {party.member(core, rank)}", scope, int(rank == 0), verbs)


@instruction("InitDetermineComputeWorkspace", "the first core fills gm_workspace with zeros", **_IN_TURN)
def _init_turns(core: Core, gm_workspace: InOut[Pointer], ub_workspace: Scratch[Pointer]) -> None:
    if (party := _vector_cores(core)).has(core):
        core.barrier()
        with core.on(Pipe.MTE3):
            core.clobber(first(core, ub_workspace, party.size * _SLOT + 1, is_write=True))
            if party.rank(core) == 0:
                core.write(first(core, gm_workspace, party.size * _SLOT, True, i32.size), Cells.of(0, i32))
        core.barrier()


@instruction(
    "WaitPreBlock",
    "holds the core until the one before it has called NotifyNextBlock",
    waits=lambda core, o: [] if core.kind == "cube" else [Need(_turn(core, o.gm_workspace, 0), Pipe.S)],
    **_IN_TURN,
)
def _await_turn(core: Core, gm_workspace: Pointer, ub_workspace: Pointer) -> None:
    core.barrier()


@instruction("NotifyNextBlock", "gives the turn to the next core, or from the last to the first", **_IN_TURN)
def _pass_turn(core: Core, gm_workspace: Pointer, ub_workspace: Pointer) -> None:
    core.barrier()
    if core.kind != "cube":
        with core.on(Pipe.S):
            core.signal(_turn(core, gm_workspace, 1))


@instruction("SetNextTaskStart", "lets the next kernel of a SuperKernel start; elsewhere, nothing")
@instruction("WaitPreTaskEnd", "waits for the kernel before it in a SuperKernel; elsewhere, nothing")
def _between_tasks(core: Core) -> None:
    """ptodbg runs each kernel by itself, and in full."""


declare(
    "AscendC",
    """
template <uint8_t modeId, pipe_t pipe> void CrossCoreSetFlag(uint16_t flagId);
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t flagId);
struct SyncAllConfig { pipe_t triggerPipe, waitPipe; };
constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};
template <bool isAIVOnly, pipe_t triggerPipe, pipe_t waitPipe> void _SyncAll();
template <bool isAIVOnly = true, const SyncAllConfig& config = DEFAULT_SYNC_ALL_CONFIG> void SyncAll() {
    _SyncAll<isAIVOnly, config.triggerPipe, config.waitPipe>();
}
template <bool aivOnly>
void _SoftSyncAll(__gm__ int32_t* gmWorkspace, __ubuf__ int32_t* ubWorkspace, int32_t usedCores);
void _AwaitCores();
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub, int32_t usedCores = 0) {
    _SoftSyncAll<isAIVOnly>(gm._, ub._, usedCores);
    _AwaitCores();
}
template <bool aivOnly = true> void IBSet(
    const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t blockIdx,
    int32_t eventId);
template <bool aivOnly = true> void IBWait(
    const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t blockIdx,
    int32_t eventId);
void InitDetermineComputeWorkspace(
    const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace);
void WaitPreBlock(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace);
void NotifyNextBlock(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace);
void _SetNextTaskStart();
template <pipe_t vectorPipe = PIPE_MTE3, pipe_t cubePipe = PIPE_FIX> void SetNextTaskStart() {
    _SetNextTaskStart();
}
void WaitPreTaskEnd();
""",
)
