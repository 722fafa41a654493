"""Flags and barriers within a core, and semaphores between cores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.binding import bind
from ptodbg.isa.define.endpoints import EVENT_EXISTS, Endpoint, numbered
from ptodbg.isa.define.operands import Scalar
from ptodbg.isa.define.records import Record, instruction, structure
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.sync.flags import flag
from ptodbg.isa.units.sync.parties import Party
from ptodbg.isa.units.sync.rendezvous import Ids, arrive, await_party
from ptodbg.isa.units.sync.semaphores import SEMAPHORE_IDS, Mode, await_cores, held_pipe, signal_cores
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import TARGETS, Pipe
from ptodbg.program.findings import either
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait

CoreType: TypeAlias = Literal["CUBE", "VECTOR", "CUBE_OR_VECTOR", "CUBE_AND_VECTOR"]
Reach: TypeAlias = Literal[
    "INTER_BLOCK_SYNCHRONIZATION", "INTER_SUBBLOCK_SYNCHRONIZATION", "INTRA_BLOCK_SYNCHRONIZATION"
]
Attendance: TypeAlias = Literal[
    "ALL_CUBE", "ALL_VECTOR", "ALL_SUB_VECTOR", "BARRIER_CUBE", "BARRIER_VECTOR", "ALL"
]


_FLAG: dict[str, Any] = {
    "rules": [EVENT_EXISTS],
    "aliases": {"static_event_id": "event_id"},
    "ignores": [MARKS],
}


@instruction(
    "hivm.hir.set_flag",
    "raises the flag once set_pipe has done all before it",
    traits=[Trait.ORDERS_PIPES],
    pipe=lambda o: o.set_pipe,
    **_FLAG,
)
def _set_flag(core: Core, set_pipe: Endpoint, wait_pipe: Endpoint, event_id: str | int) -> None:
    core.signal(flag(core, set_pipe, wait_pipe, event_id))


@instruction(
    "hivm.hir.wait_flag",
    "holds wait_pipe until the flag is raised, then lowers it",
    traits=[Trait.ORDERS_PIPES],
    pipe=lambda o: o.wait_pipe,
    waits=lambda core, o: [Need(flag(core, o.set_pipe, o.wait_pipe, o.event_id))],
    **_FLAG,
)
def _wait_flag(core: Core, set_pipe: Endpoint, wait_pipe: Endpoint, event_id: str | int) -> None:
    """The wait is all that it does."""


@instruction(
    "hivm.hir.pipe_barrier",
    "what came before on the pipe ends before what follows begins",
    pipe=lambda o: o.pipe,
    ignores=[MARKS],
)
def _pipe_barrier(core: Core, pipe: Endpoint) -> None:
    core.barrier()


_MODES = {
    "INTER_BLOCK_SYNCHRONIZATION": Mode.ALL_OF_KIND,
    "INTER_SUBBLOCK_SYNCHRONIZATION": Mode.VECTOR_PAIR,
    "INTRA_BLOCK_SYNCHRONIZATION": Mode.BLOCK,
}
_SEMAPHORE: dict[str, Any] = {
    "a2a3": [numbered("flag", SEMAPHORE_IDS, at_run=True)],
    "a5": [numbered("flag", SEMAPHORE_IDS, at_run=True, kind="unsupported")],
    "aliases": {"static_flag_id": "flag", "tsync_instr_mode": "sync_instr_mode"},
    "ignores": [MARKS],
    "note": "By default the cube core signals both vector cores of its block, and waits for both.",
}


def _is_for(core: Core, core_type: CoreType) -> bool:
    """When a mixed function is split, each half keeps only the ops of its own core type."""
    return core.kind == "any" or core.kind.upper() in core_type


@instruction(
    "hivm.hir.sync_block_set",
    "signals flag to the other cores, once tpipe has done all before it",
    pipe=lambda o: o.tpipe,
    segments="flag ffts_base_addr",
    **_SEMAPHORE,
)
def _sync_block_set(
    core: Core,
    tcore_type: CoreType,
    tpipe: Endpoint,
    pipe: Endpoint,
    flag: int,
    *,
    ffts_base_addr: Scalar | None = None,
    sync_instr_mode: Reach = "INTRA_BLOCK_SYNCHRONIZATION",
) -> None:
    if _is_for(core, tcore_type):
        signal_cores(core, flag, _MODES[sync_instr_mode])


def _semaphore_needs(core: Core, o: Any) -> list[Need]:
    modes = [_MODES[o.sync_instr_mode]] if o.sync_instr_mode else []
    return await_cores(core, o.flag, *modes) if _is_for(core, o.tcore_type) else []


@instruction(
    "hivm.hir.sync_block_wait",
    "holds pipe (on a2a3, the core) until all of its partners have signalled flag",
    pipe=lambda o: held_pipe(o.target, o.pipe),
    waits=_semaphore_needs,
    **_SEMAPHORE,
)
def _sync_block_wait(
    core: Core,
    tcore_type: CoreType,
    tpipe: Endpoint,
    pipe: Endpoint,
    flag: int,
    *,
    sync_instr_mode: Reach | None = None,
) -> None:
    """The wait is all that it does."""


def _party(core: Core, mode: Attendance) -> Party:
    def belongs(other: Core) -> bool:
        is_of_kind = mode == "ALL" or other.kind == "any" or other.kind.upper() in mode
        return is_of_kind and (other is core or "BARRIER" not in mode)

    is_within_block = "BARRIER" in mode or "SUB" in mode
    return Party.of_block(core, belongs) if is_within_block else Party.of_launch(core, belongs)


def _arrive(
    core: Core,
    sync_block_mode: Attendance,
    flag_id: int | None = None,
    ffts_base_addr: Scalar | None = None,
    *,
    tcube_pipe: Endpoint | None = None,
    cube_pipe: Endpoint | None = None,
    tvector_pipe: Endpoint | None = None,
    vector_pipe: Endpoint | None = None,
) -> None:
    sender = (tcube_pipe if core.kind == "cube" else tvector_pipe) or Pipe.ALL
    arrive(core, _party(core, sync_block_mode), "sync_block", sender, _ids(core, sync_block_mode, flag_id))


def _ids(core: Core, mode: Attendance, flag_id: int | None) -> Ids | None:
    """Those that the compiler gives the sets and waits that it makes of the op."""
    if "BARRIER" in mode:
        return None
    if mode == "ALL":
        is_mixed = any(sibling.kind != core.kind for sibling in core.siblings)
        return Ids((10, 13), (11,)) if is_mixed else Ids((13,), (12,))
    return Ids((15,), (14,)) if flag_id is None else Ids((flag_id,), (flag_id,))


def _pipes_of(kind: str, modes: Sequence[Attendance], foreign: Sequence[Pipe]) -> list[Rule]:
    sender, waiter = f"t{kind}_pipe", f"{kind}_pipe"
    return [
        Rule(
            f"{sender} is given for {either(modes, 'and')}, and {waiter} for no others",
            lambda o: o.has(sender) if o.sync_block_mode in modes else not (o.has(sender) or o.has(waiter)),
        ),
        each(f"{sender} {waiter}", f"is/are not {either(foreign)}", lambda pipe: pipe not in foreign),
    ]


_MEETING_RULES = [
    *_pipes_of("cube", ("ALL", "ALL_CUBE"), (Pipe.V, Pipe.MTE3)),
    *_pipes_of("vector", ("ALL", "ALL_VECTOR", "ALL_SUB_VECTOR"), (Pipe.M, Pipe.MTE1, Pipe.FIX)),
    numbered("flag_id", SEMAPHORE_IDS, at_run=True),
]


_SYNC_BLOCK = (
    "holds the core until every core that the mode names has arrived; "
    "it takes semaphore flag_id, else 15 on cube and 14 on vector cores, or 10 to 13 for ALL"
)


@structure("hivm.hir.sync_block", _SYNC_BLOCK)
def _sync_block(asm: Assembler, op: Op) -> None:
    record = Record(
        op.name, _SYNC_BLOCK, _arrive, rules=dict.fromkeys(TARGETS, _MEETING_RULES), ignores=[MARKS]
    )
    arrival, findings = bind(op, [record], asm.function, asm.target)
    asm.emit(op, arrival.run, Pipe.ALL, roles=arrival.roles)
    asm.emit(op, lambda core: None, needs=await_party)
    asm.linker.findings += findings
