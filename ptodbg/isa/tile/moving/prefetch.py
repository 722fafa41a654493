"""Warming the cache. ptodbg has no cache, so what is left is the accesses."""

from __future__ import annotations

from dataclasses import dataclass

from ptodbg.isa.define.operands import Handle, Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, located, same_element_size
from ptodbg.isa.tile.moving.pairing import matrix_shape
from ptodbg.isa.tile.moving.transfer import A2A3_ELEMENTS, tile_for_view, tload
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.types import Layout, Space


@instruction(
    "pto.tprefetch",
    "src passes through dst, to warm the cache",
    pipe=Pipe.MTE2,
    rules=[located("dst", Space.UB, Space.L1), same_element_size("src dst")],
    a2a3=[element_in("src dst", A2A3_ELEMENTS)],
    elided=tile_for_view,
    note="A dense row-major dst of the shape of src is left holding it. Any other is left undefined, since "
    "the device packs chunks into it.",
)
def _tprefetch(core: Core, src: View, *, dst: Out[Tile]) -> None:
    is_dense = dst.type.layout is Layout.ROW_MAJOR and dst.valid[1] == dst.type.cols
    if is_dense and matrix_shape(src.shape, dst.type) == dst.valid:
        tload(core, src, dst=dst)
    else:
        core.read(src)
        core.clobber(dst.window(*dst.shape))


@dataclass(frozen=True)
class Session:
    """It stands for a context, its session and their events alike, since a prefetch is done at once."""


@instruction("pto.make_prefetch_async_context", "result = a context for prefetches, kept in workspace")
def _make_context(core: Core, workspace: Pointer) -> Session:
    return Session()


@instruction("pto.get_prefetch_async_session", "result = the session of ctx")
def _get_session(core: Core, ctx: Handle) -> Session:
    return Session()


@instruction(
    "pto.tprefetch_async",
    "result = an event for the fetching of src into the L2 cache; no value changes",
    rules=[
        each("src", "is one row of static size", lambda v: None not in v.sizes and {*v.sizes[:-1]} <= {1})
    ],
)
def _tprefetch_async(core: Core, src: View, ctx: Handle) -> Session:
    return Session()


@instruction("pto.comm.wait_async_event", "result = true, once event is done")
@instruction("pto.comm.test_async_event", "result = whether event is done, which in ptodbg it always is")
def _is_done(core: Core, event: Handle, session: Handle) -> int:
    return 1
