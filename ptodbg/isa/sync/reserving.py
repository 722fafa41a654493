"""The on-chip bytes in which the consumer of a queue receives its entries."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.sync.queues import Reservation
from ptodbg.machine.core import Core
from ptodbg.program.findings import Fault, did_you_mean
from ptodbg.program.ops import Function, Op
from ptodbg.program.types import Space

_SPACES = {"vec": Space.UB, "ub": Space.UB, "mat": Space.L1, "l1": Space.L1}


class Reserved(Reservation):
    """It remembers its `reserve_buffer`, and the function that has it."""

    op: Op
    function: Function

    def __new__(cls, op: Op, function: Function) -> Reserved:
        given = op.attributes
        self = super().__new__(cls, given.get("base", 0))
        self.name, self.size = str(given["name"]), int(given["size"])
        self.space, self.site = _SPACES.get(given["location"].lower()), None if "base" in given else op
        self.op, self.function = op, function
        return self


@instruction(
    "pto.reserve_buffer",
    "result = the address of size bytes at base, or where the compiler puts them",
    rules=[
        each("size", "is positive", lambda size: size > 0),
        Rule("base is given unless auto is true", lambda o: o.auto or o.has("base")),
        each("base", "is not negative", lambda base: base >= 0),
    ],
    aliases={"autoAlloc": "auto"},
    note="With auto, the buffer has bytes of its own, and its address reads as 0.",
)
def _reserve_buffer(
    core: Core,
    *,
    name: str,
    size: int,
    location: Literal["vec", "mat", "ub", "l1"],
    auto: bool,
    base: int | None = None,
    op: Op,
) -> Reserved:
    space, start = _SPACES[location], base or 0
    if start + size > (capacity := core.target.capacity[space]):
        message = (
            f"{name} takes bytes {start}:{start + size} of {space}, which has {capacity} on {core.target}"
        )
        core.report("capacity", message, "Use fewer or smaller slots, or place them lower.")
    core.require_aligned(name, start)
    return Reserved(op, core.frame.routine.function)


@structure("pto.import_reserved_buffer", "result = the address that peer_func reserves under this name")
def _import_reserved_buffer(asm: Assembler, op: Op) -> None:
    name, peer_name = op.attributes.get("name"), op.attributes.get("peer_func")
    if not (isinstance(name, str) and isinstance(peer_name, str) and len(op.results) == 1):
        raise Fault("constraint", f"{op.name} needs a name, a peer_func and a result")
    peer = asm.linker.program.resolve(peer_name, asm.function)
    if peer is None:
        raise Fault("constraint", f"there is no function @{peer_name}")
    reserved = {
        str(each.attributes.get("name")): each for each in peer.ops() if each.name == "pto.reserve_buffer"
    }
    if name not in reserved:
        raise Fault(
            "constraint", f"@{peer_name} reserves no buffer named {name}", did_you_mean(name, reserved)
        )
    asm.emit(op, lambda core: core.assign(op.results[0], Reserved(reserved[name], peer)))
