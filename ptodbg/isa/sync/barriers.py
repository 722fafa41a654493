"""Barriers and fences within one core. Memory is modelled without caches, so none of them changes a value."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.define.endpoints import Endpoint
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.sync.fences import MemoryBarrier
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

_NO_CACHES = "ptodbg has no caches: every core sees a store at once, with or without this."


def _barrier(core: Core, pipe: Endpoint) -> None:
    core.barrier()


for _name in ("pto.barrier", "pto.barrier_sync", "pto.pipe_barrier"):
    instruction(
        _name,
        "what came before on the pipe ends before what follows begins",
        pipe=lambda o: o.pipe,
        aliases={"op_type": "pipe"},
    )(_barrier)


@instruction(
    "pto.tsync",
    "what came before ends before what follows begins",
    pipe=Pipe.ALL,
    note="Its operands do not say which ops to wait for, so ptodbg waits for every pipe.",
)
def _tsync(core: Core, events: tuple[Tile | View, ...]) -> None:
    core.barrier()


@instruction(
    "pto.mem_bar",
    "kind is EARLIER_LATER: accesses to UB of the first class end before those of the second begin",
    pipe=Pipe.V,
    note="VLD and VST are vector loads and stores, LD and ST scalar ones; V and S stand for both.",
)
def _mem_bar(core: Core, kind: MemoryBarrier) -> None:
    core.fence(kind)


@instruction("pto.dsb", "the scalar pipe's accesses to mem end before what follows begins")
def _dsb(core: Core, mem: Literal["ALL", "DDR", "UB", "SEQ"]) -> None:
    core.fence(f"DSB_{mem}")


@instruction(
    "pto.fence.barrier_all", "drains every pipe, then makes its stores visible in scope", pipe=Pipe.ALL
)
def _barrier_all(core: Core, scope: Literal["local_memory", "gm", "all"]) -> None:
    core.barrier()
    core.fence({"local_memory": "DSB_UB", "gm": "DSB_DDR", "all": "DSB_ALL"}[scope])


@instruction(
    "pto.dcci",
    "writes back and drops the data cache's line at ptr, or all of it",
    rules=[each("ptr", "is in GM or UB", lambda type: type.space in (Space.GM, Space.UB, None))],
    traits=[Trait.INVALIDATES_CACHE],
    note=_NO_CACHES,
)
def _dcci(
    core: Core,
    ptr: Pointer | View,
    cache: Literal["SINGLE_CACHE_LINE", "ENTIRE_DATA_CACHE"],
    dst: Literal["CACHELINE_ALL", "CACHELINE_UB", "CACHELINE_OUT", "CACHELINE_ATOMIC"] | None = None,
) -> None:
    core.fence("DCCI")


@instruction(
    "pto.cmo.cacheinvalid",
    "writes back and drops the data cache's line at addr, or all of it",
    rules=[
        Rule("the space is gm", lambda o: o.space.lower() in ("gm", "zero")),
        each("addr", "is in GM", lambda type: type.space in (Space.GM, None)),
    ],
    traits=[Trait.INVALIDATES_CACHE],
    note=_NO_CACHES,
)
def _cacheinvalid(
    core: Core,
    addr: Pointer | View | None = None,
    extent: Literal["single_cache_line", "all"] | None = None,
    space: str = "gm",
) -> None:
    core.fence("DCCI")
