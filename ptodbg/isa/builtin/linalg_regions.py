"""The linalg ops whose region says what to do with each element.

The region runs once, on all the elements together, so each of its scalars holds a whole array.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

import numpy as np

from ptodbg.isa.builtin import shapes
from ptodbg.isa.builtin.affine_maps import read_map
from ptodbg.isa.builtin.combining import Combining, combined
from ptodbg.isa.builtin.control import terminator
from ptodbg.isa.builtin.shaped import Shaped, deliver, deliver_all, read
from ptodbg.isa.builtin.shapes import Integers
from ptodbg.isa.builtin.tensor import undefined
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import InOut, as_cells
from ptodbg.isa.define.records import structure
from ptodbg.isa.define.signature import MARKS
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics import elements
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Block, Op, Variable
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, TensorType, ViewType

_COMBINERS = {
    **{f"arith.{kind}": kind for kind in get_args(Combining)},
    **{f"arith.{kind}{suffix}": kind for kind in ("add", "mul", "and", "or", "xor") for suffix in "if"},
}


@structure(
    "linalg.reduce", "dst = dst, combined with src along dimensions by the region's op", Trait.HOST_ROUNDED
)
def _reduce(asm: Assembler, op: Op) -> None:
    kind = _COMBINERS.get(_only_op(op))
    if kind is None:
        raise Fault(
            "unsupported", "ptodbg models linalg.reduce only where one arith op combines two elements"
        )

    def body(core: Core, src: Shaped, dst: InOut[Shaped], *, dimensions: Integers) -> Cells | None:
        return deliver(core, dst, combined(kind, read(core, src), dimensions, read(core, dst)))

    asm.emit_body(op, body, pipe=Pipe.V, ignores=(MARKS,))


def _only_op(op: Op) -> str:
    """The name of the op that is all of the region. The short form has it as `{ arith.addf }`."""
    if not op.regions:
        return next(iter(op.attributes), "")
    block = op.regions[0][0]
    if len(block.ops) != 2 or set(block.ops[0].operands) != set(block.arguments):
        return ""
    return block.ops[0].name if block.ops[1].operands == block.ops[0].results else ""


@structure("linalg.generic", "outs[i] = the region, on the elements of ins and outs that indexing_maps pick")
def _generic(asm: Assembler, op: Op) -> None:
    operands, iterators = asm.expect(op, 1, 1), op.attributes.get("iterator_types", [])
    maps = [read_map(str(text)) for text in op.attributes.get("indexing_maps", [])]
    if any(iterator != "parallel" for iterator in iterators):
        raise Fault("unsupported", "ptodbg models linalg.generic only with parallel iterators")
    if [(len(map.inputs), len(map.results)) for map in maps] != [
        (len(iterators), _rank(v)) for v in operands
    ]:
        raise Fault("constraint", "linalg.generic needs a map from its iterators to the axes of each operand")
    _on_all_elements(asm, op, [map.projection() for map in maps], len(iterators))


@structure("linalg.map", "outs[i] = the region, on ins[i]")
def _map(asm: Assembler, op: Op) -> None:
    if not op.regions:
        raise Fault("unsupported", "ptodbg does not model the short form of linalg.map")
    rank = _rank(asm.expect(op, 1, 1)[-1])
    if any(_rank(operand) != rank for operand in op.operands):
        raise Fault("constraint", "the operands of linalg.map must have one shape")
    _on_all_elements(asm, op, [range(rank)] * len(op.operands), rank)


def _rank(variable: Variable) -> int:
    if not isinstance(variable.type, ScalarType | TensorType | ViewType):
        raise Fault("unsupported", f"ptodbg does not model linalg on {variable.type}")
    return getattr(variable.type, "rank", 0)


def _on_all_elements(asm: Assembler, op: Op, axes: Sequence[Sequence[int | None]], rank: int) -> None:
    """`axes` says, for each operand, along which of the `rank` iterators its own axes lie."""
    block, operands = op.regions[0][0], op.operands
    ending = _checked_ending(block)
    first_out = len(operands) - len(ending.operands)
    if not 0 <= first_out <= len(block.arguments) <= len(operands):
        raise Fault("constraint", f"the region of {op.name} must take an element of each operand")
    if any(not set(range(rank)) <= set(each) for each in axes[first_out:]):
        raise Fault("unsupported", f"ptodbg needs each output of {op.name} to follow every iterator")
    _widen_types(block, rank)
    used = {operand for inner in block.ops for operand in inner.operands}

    def extents(core: Core) -> Integers:
        sizes: dict[int, int] = {}
        for operand, its_axes in zip(operands, axes, strict=True):
            for axis, size in zip(its_axes, _value(core, operand).shape, strict=True):
                if axis is not None and sizes.setdefault(axis, size) != size:
                    message = f"iterator {axis} has {sizes[axis]} steps, but {size} in {operand.name}"
                    raise Fault("constraint", message, "Make the sizes equal.")
        return tuple(sizes[axis] for axis in range(rank))

    def enter(core: Core) -> None:
        shape = extents(core)
        for name, operand, its_axes in zip(block.arguments, operands, axes, strict=False):
            value = _value(core, operand)
            lanes = (
                shapes.along_axes(read(core, value), its_axes, rank)
                if name in used
                else undefined(value.element, ())
            )
            core.assign(name, lanes.broadcast_to(shape))

    def emit_index(inner: Op) -> None:
        def index(core: Core, dim: int) -> Cells:
            shape = extents(core)
            steps = Cells.of(np.arange(shapes.size_along(shape, dim)), elements.index)
            return shapes.along_axes(steps, [dim], rank).broadcast_to(shape)

        asm.emit_body(inner, index)

    def leave(core: Core) -> None:
        shape, pairs = extents(core), zip(ending.operands, axes[first_out:], strict=True)
        results = [shapes.from_axes(as_cells(core, v).broadcast_to(shape), its_axes) for v, its_axes in pairs]
        tensors = deliver_all(core, [_value(core, out) for out in operands[first_out:]], results)
        for result, tensor in zip(op.results, tensors, strict=False):
            core.assign(result, tensor)

    def emit_yield(inner: Op) -> None:
        asm.emit(inner, leave, Pipe.V)

    asm.emit(op, enter, Pipe.V).extent = len(block.ops) + 1
    asm.region([block], {"linalg.yield": emit_yield, "linalg.index": emit_index})


def _checked_ending(block: Block) -> Op:
    if not block.ops or block.ops[-1].name != "linalg.yield":
        raise Fault("constraint", "the region must end with linalg.yield")
    for inner in block.ops[:-1]:
        if not inner.name.startswith(("arith.", "math.", "linalg.index")):
            raise Fault("unsupported", f"ptodbg does not model {inner.name} on each element of a linalg op")
    return block.ops[-1]


def _widen_types(block: Block, rank: int) -> None:
    """What differs from one element to the next becomes a tensor, and is shown as one."""
    varying = set(block.arguments)
    for inner in block.ops:
        if inner.name == "linalg.index" or varying.intersection(inner.operands):
            varying.update(inner.results)
    for variable in varying:
        if isinstance(variable.type, ScalarType):
            variable.type = TensorType(variable.type.element, (None,) * rank)


def _value(core: Core, variable: Variable) -> Cells | View:
    value = core.frame.values[variable.slot]
    return value if isinstance(value, View) else as_cells(core, variable)


terminator("linalg.yield", "gives an element of each output")
terminator("linalg.index", "result = the position along an iterator")
