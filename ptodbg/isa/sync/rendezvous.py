"""`syncall`: no core goes on until all have arrived."""

from __future__ import annotations

from math import prod
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.binding import bind
from ptodbg.isa.define.records import Record, structure
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.atomics import increment
from ptodbg.isa.units.sync.parties import Party
from ptodbg.isa.units.sync.rendezvous import Ids, arrive, await_party
from ptodbg.machine.core import Core
from ptodbg.machine.targets import TARGETS, Pipe
from ptodbg.machine.values import Pointer, View, pointer_of
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import PointerType, Space

CoreType: TypeAlias = Literal["aiv_only", "aic_only", "mix"]
_LEFT_OUT = {"aiv_only": "cube", "aic_only": "vector", "mix": None}
_IDS = {"aiv_only": Ids((), (14,)), "aic_only": Ids((11,)), "mix": Ids((11, 12), (13,))}
_WORKSPACE_ELEMENTS = 16


def _party(core: Core, core_type: CoreType, used_cores: int | None) -> Party:
    party = Party.of_launch(core, lambda other: other.kind != _LEFT_OUT[core_type])
    if not (used_cores and party.has(core)):
        return party
    if not 0 < used_cores <= party.size:
        message = f"used_cores is {used_cores}, but {party.size} such cores were launched"
        raise Fault("deadlock", message, "Launch more with --blocks, or pass 0 for all that there are.")
    if party.rank(core) >= used_cores:
        raise Fault(
            "unsupported", f"ptodbg models used_cores = {used_cores} only for the first that many cores"
        )
    return party._replace(size=used_cores)


def _arrive(
    core: Core,
    gm_workspace: Pointer | View | None = None,
    used_cores: int | None = None,
    *,
    mode: Literal["hard", "soft"],
    core_type: CoreType,
) -> None:
    party = _party(core, core_type, used_cores)
    core.barrier()
    with core.on(Pipe.S):
        if gm_workspace and party.has(core):
            increment(core, pointer_of(gm_workspace).window((1,)))
    arrive(core, party, "syncall", after=Pipe.S, ids=_IDS[core_type] if mode == "hard" else None)


def _is_large_enough(type: Any) -> bool:
    return isinstance(type, PointerType) or prod(type.shape) >= _WORKSPACE_ELEMENTS


_RULES = [
    Rule("only the soft mode has a gm_workspace", lambda o: o.has("gm_workspace") == (o.mode == "soft")),
    Rule("only the soft mode has used_cores", lambda o: o.mode == "soft" or not o.has("used_cores")),
    each("gm_workspace", "is in GM", lambda type: type.space in (Space.GM, None)),
    each("gm_workspace", "holds i32", lambda type: type.element.size == 4 and not type.element.is_float),
    each("gm_workspace", f"has at least {_WORKSPACE_ELEMENTS} elements", _is_large_enough),
]
_FORMULA = (
    "drains the core's pipes, then holds it until every core of core_type has arrived; the hard mode takes "
    "semaphores 11 to 14, and the soft mode adds 1 to its workspace's first i32"
)
_ARRIVAL = Record(
    "pto.syncall",
    _FORMULA,
    _arrive,
    pipe=Pipe.ALL,
    rules=dict.fromkeys(TARGETS, _RULES),
    segments="gm_workspace used_cores",
)


@structure("pto.syncall", _FORMULA)
def _sync_all(asm: Assembler, op: Op) -> None:
    arrival, findings = bind(op, [_ARRIVAL], asm.function, asm.target)
    asm.emit(op, arrival.run, arrival.pipe, roles=arrival.roles)
    asm.emit(op, lambda core: None, needs=await_party)
    asm.linker.findings += findings
