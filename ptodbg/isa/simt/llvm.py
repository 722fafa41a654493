"""What PTO's SIMT code borrows from the LLVM dialect: each thread's local arrays, and vectors' parts."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.operands import Addresses, Number, Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import gather, reinterpret
from ptodbg.isa.simt.engine.access import distance
from ptodbg.isa.simt.engine.forms import loaded, moved, pointers_at, private_array, stored
from ptodbg.isa.simt.engine.values import even_alone
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import MAX_THREADS
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, ScalarType, TensorType

_LANEWISE: dict[str, Any] = {"traits": [Trait.LANEWISE], "ignores": ["alignment", "inbounds", "x"]}
_OF_NUMBERS = Rule(
    "its elements are numbers", lambda o: isinstance(o.elem_type, ScalarType), kind="unsupported"
)


@instruction(
    "llvm.alloca",
    "result = count elements for each thread, not yet written",
    rules=[_OF_NUMBERS],
    note="One that is made outside SIMT code lasts from each launch of threads to the next.",
    **_LANEWISE,
)
def _alloca(core: Core, count: int, elem_type: Any, *, op: Op) -> Pointer:
    threads = core.frame.threads.count if core.frame.threads else MAX_THREADS
    return private_array(core, op, count * elem_type.element.size, threads).cast(elem_type.element)


@instruction("llvm.getelementptr", "result = ptr + offset, in elements", rules=[_OF_NUMBERS], **_LANEWISE)
def _getelementptr(core: Core, ptr: Pointer, offset: Number | int, *, elem_type: Any) -> Any:
    further = distance(core, offset, elem_type.element.size)
    is_shared = isinstance(ptr, Pointer) and isinstance(further, int)
    return ptr.plus_bytes(further) if is_shared else moved(core, ptr, further)


@instruction("llvm.inttoptr", "result = a pointer to the byte at address", **_LANEWISE)
def _inttoptr(core: Core, address: Scalar, *, result: PointerType) -> Any:
    return pointers_at(core, address, result)


@instruction("llvm.load", "result = *ptr", **_LANEWISE)
def _load(core: Core, ptr: Pointer, *, result: ScalarType | TensorType) -> Any:
    return even_alone(core, lambda: loaded(core, ptr, 0, result), getattr(result, "rank", 0))


@instruction("llvm.store", "*ptr = value", **_LANEWISE)
def _store(core: Core, value: Scalar | Tensor, ptr: Pointer, *, op: Op) -> None:
    even_alone(core, lambda: stored(core, ptr, 0, value, op.operands[0].type))


@instruction("llvm.extractelement", "result = vector[index]", **_LANEWISE)
def _extractelement(core: Core, vector: Tensor, index: Addresses[Scalar]) -> Cells:
    threads = max(vector.shape[:-1], index.shape)
    lanes = vector.broadcast_to((*threads, vector.shape[-1]))
    return gather(lanes, index.broadcast_to(threads).reshape(*threads, 1), -1)[..., 0]


@instruction("llvm.bitcast", "result = the bits of a", **_LANEWISE)
def _bitcast(core: Core, a: Scalar | Tensor, *, result: ScalarType | TensorType, op: Op) -> Cells:
    is_vector = isinstance(op.operands[0].type, TensorType)
    cells = a if is_vector else a.reshape(*a.shape, 1)
    lanes = result.shape[-1] if isinstance(result, TensorType) else 1
    if cells.shape[-1] * a.element.size != lanes * result.element.size:
        raise Fault("constraint", f"a {op.operands[0].type} and a {result} differ in size")
    cells = reinterpret(cells, result.element)
    return cells if isinstance(result, TensorType) else cells[..., 0]
