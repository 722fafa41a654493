"""LocalTensor and GlobalTensor: each is a pointer that knows where its elements end."""

from __future__ import annotations

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, Space

IN_UB = each(
    "pos",
    "is VECIN, VECOUT or VECCALC, since ptodbg runs only the vector side of Ascend C",
    lambda pos: pos in ("VECIN", "VECOUT", "VECCALC"),
    kind="unsupported",
)


def in_ub(core: Core, address: int, size: int, type: PointerType) -> Pointer:
    memory = core.memory(Space.UB)
    if address + size > memory.size:
        message = f"this takes bytes {address}:{address + size} of UB, which has {memory.size}"
        core.report("capacity", message, "Use smaller tiles, or fewer buffers.")
    return Pointer(memory, type.element, address, end=address + size)


def require_room(core: Core, tensor: Pointer, size: int, is_write: bool) -> None:
    """The chip does not check this, and goes on into whatever comes next in UB."""
    if tensor.space is Space.UB and tensor.end is not None and size and tensor.offset + size > tensor.end:
        name, verb = core.step.name(tensor.window(()), is_write), "writes" if is_write else "reads"
        room = max(tensor.end - tensor.offset, 0)
        message = f"{core.step.instruction.op.name} {verb} {size} bytes of {name}, which has {room}"
        core.report("out-of-bounds", message, "Lower the count, or make the tensor larger.")


@instruction(
    "LocalTensor",
    "result = count elements of UB, from the byte addr",
    traits=[Trait.ORDERS_PIPES, Trait.AUTO_SYNCED],
    rules=[IN_UB],
)
def _local_tensor(core: Core, pos: str, addr: int, count: int, *, result: PointerType) -> Pointer:
    return in_ub(core, addr, count * result.element.size, result)


@instruction("SetSize", "the tensor has count elements")
@instruction("SetGlobalBuffer", "the tensor has count elements")
def _set_size(core: Core, tensor: Pointer, count: int) -> Pointer:
    end = tensor.offset + count * tensor.element.size
    return Pointer(tensor.buffer, tensor.element, tensor.offset, end=end)


@instruction("GetSize", "result = how many elements the tensor has, or 0 if it was given no size")
def _get_size(core: Core, tensor: Pointer) -> int:
    return 0 if tensor.end is None else max(tensor.end - tensor.offset, 0) // tensor.element.size
