"""LocalTensor and GlobalTensor: each is a pointer that knows where its elements end."""

from __future__ import annotations

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Severity
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, Space

IN_UB = each(
    "pos",
    "is VECIN, VECOUT or VECCALC, since ptodbg runs only the vector side of Ascend C",
    lambda pos: pos in ("VECIN", "VECOUT", "VECCALC"),
    kind="unsupported",
)


def in_ub(core: Core, address: int, size: int, type: PointerType, may_use_reserve: bool = False) -> Pointer:
    """Build options can free what the compiler reserves, so a tensor placed there by hand may be meant."""
    memory, capacity = core.memory(Space.UB), core.target.ascendc_ub
    if (end := address + size) > capacity:
        message = f"this takes bytes {address}:{end} of UB, which has {capacity} for Ascend C"
        severity: Severity = "warning" if may_use_reserve and end <= memory.size else "error"
        core.report("capacity", message, "Use smaller tiles, or fewer buffers.", severity)
    return Pointer(memory, type.element, address, end=end)


def require_room(core: Core, tensor: Pointer, size: int, is_write: bool) -> None:
    """The chip does not check this, and goes on into whatever comes next."""
    end = tensor.offset + size
    # An access that leaves an argument altogether is reported as that.
    if tensor.end is not None and size and tensor.end < end <= tensor.buffer.size:
        name, verb = core.step.name(tensor.window(()), is_write), "writes" if is_write else "reads"
        room = max(tensor.end - tensor.offset, 0)
        message = f"{core.step.instruction.op.name} {verb} {size} bytes of {name}, which has {room}"
        larger = "make the tensor larger" if tensor.space is Space.UB else "correct SetGlobalBuffer's length"
        core.report("out-of-bounds", message, f"Lower the count, or {larger}.")


def first(core: Core, tensor: Pointer, count: int, is_write: bool, alignment: int = BLOCK_BYTES) -> Place:
    require_aligned(core, tensor, alignment)
    require_room(core, tensor, count * tensor.element.size, is_write)
    return tensor.window((max(count, 0),))


def load(core: Core, tensor: Pointer, count: int) -> Cells:
    return core.read(first(core, tensor, count, is_write=False))


def store(core: Core, tensor: Pointer, count: int, cells: Cells, alignment: int = BLOCK_BYTES) -> None:
    """The result of a call on whole tensors. On a2a3 each sets the mask for itself, and then resets it."""
    core.write(first(core, tensor, count, is_write=True, alignment=alignment), cells)
    reset_vector_mask(core)


@instruction(
    "LocalTensor",
    "result = count elements of UB, from the byte addr",
    traits=[Trait.ORDERS_PIPES, Trait.AUTO_SYNCED, Trait.BOUNDS],
    note="Ascend C has 192 KB of UB on a2a3, and 248 KB on a5, where reaching into the last 8 is a warning.",
    rules=[IN_UB],
)
def _local_tensor(core: Core, pos: str, addr: int, count: int, *, result: PointerType) -> Pointer:
    return in_ub(core, addr, count * result.element.size, result, may_use_reserve=True)


@instruction("SetSize", "the tensor has count elements", traits=[Trait.BOUNDS])
@instruction(
    "SetGlobalBuffer",
    "the tensor has count elements",
    traits=[Trait.BOUNDS],
    note="The chip does not check the length, but ptodbg reports an access past it.",
)
def _set_size(core: Core, tensor: Pointer, count: int) -> Pointer:
    end = tensor.offset + count * tensor.element.size
    return Pointer(tensor.buffer, tensor.element, tensor.offset, end=end)


@instruction("GetSize", "result = how many elements the tensor has, or 0 if it was given no size")
def _get_size(core: Core, tensor: Pointer) -> int:
    return 0 if tensor.end is None else max(tensor.end - tensor.offset, 0) // tensor.element.size
