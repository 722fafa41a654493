"""`syncall`: no core goes on until all have arrived."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.binding import bind
from ptodbg.isa.define.records import Record, structure
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import TARGETS, Pipe
from ptodbg.machine.values import Pointer, View, pointer_of
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import PointerType, Space

CoreType: TypeAlias = Literal["aiv_only", "aic_only", "mix"]
_LEFT_OUT = {"aiv_only": "cube", "aic_only": "vector", "mix": None}
_WORKSPACE_ELEMENTS = 16
_PARTY = "syncall party"


def participants(core: Core, core_type: CoreType) -> tuple[Core, ...]:
    """No one, for a core that is not of the type: the op is compiled away there."""
    cores = tuple(other for other in core.launch.cores if other.kind != _LEFT_OUT[core_type])
    return cores if core in cores else ()


def arrive(core: Core, cores: Sequence[Core], name: str = "syncall") -> None:
    for other in cores:
        if other is not core:
            core.signal(_arrival(core, other, name))


def arrivals(core: Core, cores: Sequence[Core], name: str = "syncall") -> list[Need]:
    return [Need(_arrival(other, core, name)) for other in cores if other is not core]


def _arrival(sender: Core, receiver: Core, name: str) -> Channel:
    return Channel("barrier", f"{name}, from {sender}", receiver, verbs=("arrival", "wait"))


def _party(core: Core, core_type: CoreType, used_cores: int | None) -> tuple[Core, ...]:
    cores = participants(core, core_type)
    if not (cores and used_cores):
        return cores
    if not 0 < used_cores <= len(cores):
        message = f"used_cores is {used_cores}, but {len(cores)} such cores were launched"
        raise Fault(
            "deadlock", message, "LaunchOptions more with --blocks, or pass 0 for all that there are."
        )
    if core not in cores[:used_cores]:
        raise Fault(
            "unsupported", f"ptodbg models used_cores = {used_cores} only for the first that many cores"
        )
    return cores[:used_cores]


def _arrive(
    core: Core,
    gm_workspace: Pointer | View | None = None,
    used_cores: int | None = None,
    *,
    mode: Literal["hard", "soft"],
    core_type: CoreType,
) -> None:
    core.barrier()
    with core.on(Pipe.S):
        party = core.state[_PARTY] = _party(core, core_type, used_cores)
        if gm_workspace and party:
            _count_arrival(core, gm_workspace)
        arrive(core, party)


def _count_arrival(core: Core, workspace: Pointer | View) -> None:
    counter = pointer_of(workspace).window((1,))
    core.write(counter, elementwise(lambda count: count + 1, core.read(counter, atomic=True)), atomic=True)


def _is_large_enough(type: Any) -> bool:
    return isinstance(type, PointerType) or prod(type.shape) >= _WORKSPACE_ELEMENTS


_RULES = [
    Rule("only the soft mode has a gm_workspace", lambda o: o.has("gm_workspace") == (o.mode == "soft")),
    Rule("only the soft mode has used_cores", lambda o: o.mode == "soft" or not o.has("used_cores")),
    each("gm_workspace", "is in GM", lambda type: type.space in (Space.GM, None)),
    each("gm_workspace", "holds i32", lambda type: type.element.size == 4 and not type.element.is_float),
    each("gm_workspace", f"has at least {_WORKSPACE_ELEMENTS} elements", _is_large_enough),
]
_FORMULA = "drains the core's pipes, then holds it until every core of core_type has arrived"
_ARRIVAL = Record(
    "pto.syncall",
    _FORMULA,
    _arrive,
    pipe=Pipe.ALL,
    rules=dict.fromkeys(TARGETS, _RULES),
    segments="gm_workspace used_cores",
)


@structure("pto.syncall", _FORMULA)
def sync_all(asm: Assembler, op: Op) -> None:
    arrival, findings = bind(op, [_ARRIVAL], asm.function, asm.target)
    asm.emit(op, arrival.run, arrival.pipe, roles=arrival.roles)
    asm.emit(op, lambda core: None, needs=lambda core: arrivals(core, core.state[_PARTY]))
    asm.linker.findings += findings
