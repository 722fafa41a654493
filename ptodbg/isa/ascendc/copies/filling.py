"""Filling GM with one value, which the library does through the UB that TPipe has not given out."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.ascendc.memory_vector.masking import MOST_REPEATS
from ptodbg.isa.ascendc.resources.event_ids import lowest_free
from ptodbg.isa.ascendc.resources.pools import free_stack
from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units import atomics
from ptodbg.isa.units.sync.flags import flag
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault


def _already_holds(place: Place, value: Cells) -> bool:
    held, shadow = place.load()
    return (shadow is None or not shadow.any()) and held.tobytes() == np.resize(
        value.values, held.shape
    ).tobytes()


def _spread(core: Core, value: Cells, most_bytes: int) -> Place:
    stack = free_stack(core, value.element)
    room = min((stack.end or 0) - stack.offset, most_bytes)
    if room < BLOCK_BYTES:
        message = f"{core.step.instruction.op.name} works in the UB that TPipe has left, and there is none"
        raise Fault("capacity", message, "Call it before InitBuffer, or leave some UB free.")
    scratch = stack.window((room // value.element.size,))
    with core.on(Pipe.V):
        # To write the same bytes again does no harm to an earlier fill that is still reading them.
        if not _already_holds(scratch, value):
            core.write(scratch, value)
        core.signal(filled := flag(core, Pipe.V, Pipe.MTE3, lowest_free(core, Pipe.V, Pipe.MTE3)))
    core.take(Need(filled))
    reset_vector_mask(core)
    return scratch


def _filling(name: str, most_bytes: int, *, has_barrier: bool) -> None:
    @instruction(
        name,
        "dst[i] = value for i < size",
        pipe=Pipe.MTE3,
        also_on=[Pipe.V],
        note=f"It first spreads the value over up to {most_bytes} bytes of the UB that TPipe has left, and "
        "orders V before MTE3. The store is atomic if that mode is on. A cube core passes by.",
    )
    def fill(core: Core, dst: Out[Pointer], size: int, value: Scalar) -> None:
        if core.kind == "cube":
            return
        scratch = _spread(core, value, most_bytes)
        core.read(scratch)
        require_room(core, dst, size * dst.element.size, is_write=True)
        atomics.store(core, dst.window((size,)), value.broadcast_to((size,)))
        if has_barrier:
            core.barrier()


_filling("InitOutput", MOST_REPEATS * BLOCK_BYTES, has_barrier=False)
_filling("InitGlobalMemory", MOST_REPEATS * REGISTER_BYTES, has_barrier=True)

declare(
    "AscendC",
    """
template <typename T> void InitOutput(const GlobalTensor<T>& dst, uint32_t size, __as<T> value = 0);
template <typename T> void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t size, __as<T> value);
template <typename T> void Fill(const GlobalTensor<T>& dst, uint64_t size, __as<T> value) {
    InitGlobalMemory(dst, size, value);
}
""",
)
