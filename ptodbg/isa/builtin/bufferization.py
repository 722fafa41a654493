"""bufferization: between tensors and memrefs."""

from __future__ import annotations

from ptodbg.isa.builtin import shapes
from ptodbg.isa.builtin.memref import allocated
from ptodbg.isa.builtin.shaped import Shaped, deliver, read
from ptodbg.isa.builtin.shapes import Integers, marked_instruction
from ptodbg.isa.builtin.tensor import undefined
from ptodbg.isa.define.operands import Out, Tensor
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import View
from ptodbg.program.ops import Op
from ptodbg.program.types import TensorType, ViewType

_PROMISES = ("restrict", "writable", "read_only", MARKS)
"""They tell the compiler where it may save a copy."""


@marked_instruction(
    "bufferization.to_tensor",
    "result[i] = memref[i], for each i, as it is now",
    rules=[same_element("memref result")],
    ignores=_PROMISES,
)
def _to_tensor(core: Core, memref: View, *, result: TensorType) -> Cells:
    shapes.conforming(memref.shape, result)
    return core.read(memref)


@marked_instruction("bufferization.to_memref", "result = memory that holds source", ignores=_PROMISES)
@marked_instruction("bufferization.to_buffer", "result = memory that holds source", ignores=_PROMISES)
@marked_instruction("bufferization.clone", "result = new memory that holds a copy of source")
def _to_memref(core: Core, source: Shaped, *, result: ViewType, op: Op) -> View:
    view = allocated(core, op.results[0].name, result, shapes.conforming(source.shape, result))
    deliver(core, view, read(core, source))
    return view


@marked_instruction(
    "bufferization.alloc_tensor",
    "result = copy, or else a tensor whose elements are undefined",
    segments="sizes copy size_hint",
)
def _alloc_tensor(
    core: Core, sizes: Integers = (), *, copy: Tensor | None = None, size_hint: int = 0, result: TensorType
) -> Cells:
    return undefined(result.element, shapes.filled_in(result, sizes)) if copy is None else copy


@marked_instruction("bufferization.materialize_in_destination", "dest = source", ignores=("in", *_PROMISES))
def _materialize(core: Core, source: Tensor, dest: Out[Shaped]) -> Cells | None:
    return deliver(core, dest, source)
