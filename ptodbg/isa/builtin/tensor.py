"""tensor: arrays that are values. Each op makes a new one."""

from __future__ import annotations

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from ptodbg.isa.builtin import shapes
from ptodbg.isa.builtin.control import terminator
from ptodbg.isa.builtin.shapes import Groups, Integers, indexed, marked_instruction
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.isa.define.records import structure
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, move, overlay, poisoned, reinterpret
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import MAX_ACCESS_ELEMENTS, Core
from ptodbg.machine.memory import POISON
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op, walk
from ptodbg.program.types import ScalarType, TensorType, format_shape

_SAME_ELEMENT = same_element("source result")
_SLICE = ("offsets", "sizes", "strides")


def spread(value: Cells, shape: Integers) -> Cells:
    if prod(shape) > MAX_ACCESS_ELEMENTS:
        raise Fault(
            "capacity", f"{format_shape(shape)} is over ptodbg's limit of {MAX_ACCESS_ELEMENTS} elements"
        )
    return value.broadcast_to(shape)


def undefined(element: Element, shape: Integers) -> Cells:
    bits = np.full(element.size, True if element.kind == "bool" else POISON, np.uint8)
    return spread(poisoned(Cells(bits.view(element.dtype).reshape(()), element)), shape)


@marked_instruction("tensor.empty", "result = a tensor whose elements are undefined")
def _empty(core: Core, sizes: Integers = (), *, result: TensorType) -> Cells:
    return undefined(result.element, shapes.filled_in(result, sizes))


@marked_instruction("ub.poison", "result = undefined")
def _poison(core: Core, value: str = "", *, result: ScalarType | TensorType) -> Cells:
    return undefined(result.element, result.shape if isinstance(result, TensorType) else ())


@marked_instruction("tensor.splat", "result[i] = source", rules=[_SAME_ELEMENT])
def _splat(core: Core, source: Scalar, sizes: Integers = (), *, result: TensorType) -> Cells:
    return spread(source, shapes.filled_in(result, sizes))


_ONE_FOR_EACH = [
    Rule(
        "there is one scalar of the result's type for each of its elements",
        lambda o: (
            None not in o.result.sizes
            and [each.element for each in o.elements] == [o.result.element] * prod(o.result.shape)
        ),
    )
]


@marked_instruction("tensor.from_elements", "result.flat = elements", rules=_ONE_FOR_EACH)
@marked_instruction("vector.from_elements", "result.flat = elements", rules=_ONE_FOR_EACH)
def _from_elements(core: Core, elements: tuple[Scalar, ...], *, result: TensorType) -> Cells:
    if not elements:
        return undefined(result.element, result.shape)
    return move(lambda *arrays: np.stack(arrays).reshape(result.shape), *elements)


@marked_instruction("tensor.dim", "result = the size of source along an axis")
def _dim(core: Core, source: Tensor, index: int) -> int:
    return shapes.size_along(source.shape, index)


def _inside(
    core: Core, whole: Cells, offsets: Integers, sizes: Integers, strides: Integers
) -> tuple[Any, Any, bool]:
    """Keys into the whole and into the slice for what they share, and whether that is all of the slice."""
    overhang = shapes.overhang(whole.shape, offsets, sizes, strides)
    if not overhang and min(strides, default=1) > 0:
        axes = zip(offsets, sizes, strides, strict=True)
        return tuple(slice(first, first + size * step, step) for first, size, step in axes), ..., True
    if overhang:
        message = f"{core.step.instruction.op.name} reaches {overhang}"
        core.report("out-of-bounds", message, "Lower the offsets or the sizes.")
    lines = [first + np.arange(n) * step for first, n, step in zip(offsets, sizes, strides, strict=True)]
    within = [(line >= 0) & (line < limit) for line, limit in zip(lines, whole.shape, strict=True)]
    return np.ix_(*[line[ok] for line, ok in zip(lines, within, strict=True)]), np.ix_(*within), False


def sliced(core: Core, whole: Cells, offsets: Integers, sizes: Integers, strides: Integers) -> Cells:
    """What lies outside is reported, and undefined."""
    in_whole, in_slice, is_all = _inside(core, whole, offsets, sizes, strides)
    return whole[in_whole] if is_all else overlay(undefined(whole.element, sizes), in_slice, whole[in_whole])


def patched(core: Core, whole: Cells, patch: Cells, offsets: Integers, strides: Integers) -> Cells:
    """What would lie outside is reported, and dropped."""
    in_whole, in_slice, is_all = _inside(core, whole, offsets, patch.shape, strides)
    return overlay(whole, in_whole, patch if is_all else patch[in_slice])


@marked_instruction(
    "tensor.extract_slice",
    "result[i] = source[offsets + i * strides], for i below sizes",
    rules=[_SAME_ELEMENT, indexed("source", *_SLICE)],
    segments="source offsets sizes strides",
)
def _extract_slice(
    core: Core,
    source: Tensor,
    offsets: Integers,
    sizes: Integers,
    strides: Integers,
    *,
    result: TensorType,
    op: Op,
) -> Cells:
    shape = [sizes[axis] for axis in shapes.kept_axes(op, sizes, result)]
    return sliced(core, source, offsets, sizes, strides).reshape(*shape)


@marked_instruction(
    "tensor.insert_slice",
    "result = dest, with source[i] at offsets + i * strides",
    rules=[same_element("source dest"), indexed("dest", *_SLICE)],
    segments="source dest offsets sizes strides",
)
def _insert_slice(
    core: Core, source: Tensor, dest: Tensor, offsets: Integers, sizes: Integers, strides: Integers
) -> Cells:
    if [size for size in source.shape if size != 1] != [size for size in sizes if size != 1]:
        message = f"the source is {format_shape(source.shape)}, but the slice is {format_shape(sizes)}"
        raise Fault("constraint", message, "Make the sizes equal.")
    return patched(core, dest, source.reshape(*sizes), offsets, strides)


@marked_instruction("tensor.extract", "result = source[indices]", rules=[indexed("source", "indices")])
def _extract(core: Core, source: Tensor, indices: Integers) -> Cells:
    ones = (1,) * len(indices)
    return sliced(core, source, indices, ones, ones).reshape()


@marked_instruction(
    "tensor.insert",
    "result = dest, with scalar at indices",
    rules=[same_element("scalar dest"), indexed("dest", "indices")],
)
def _insert(core: Core, scalar: Scalar, dest: Tensor, indices: Integers) -> Cells:
    ones = (1,) * len(indices)
    return patched(core, dest, scalar.reshape(*ones), indices, ones)


@marked_instruction(
    "tensor.cast", "result = source, at a type that knows more or less of it", rules=[_SAME_ELEMENT]
)
@marked_instruction(
    "tensor.bitcast",
    "result = the bits of source",
    rules=[Rule("the elements keep their size", lambda o: o.source.element.bits == o.result.element.bits)],
)
def _cast(core: Core, source: Tensor, *, result: TensorType) -> Cells:
    shapes.conforming(source.shape, result)
    return reinterpret(source, result.element)


@marked_instruction(
    "tensor.collapse_shape", "result = source, with each group of axes as one", rules=[_SAME_ELEMENT]
)
def _collapse_shape(core: Core, source: Tensor, reassociation: Groups, *, result: TensorType) -> Cells:
    return source.reshape(*shapes.collapsed(source.shape, reassociation, result))


@marked_instruction(
    "tensor.expand_shape",
    "result = source, with each axis split into a group",
    rules=[_SAME_ELEMENT],
    segments="source output_shape*",
)
def _expand_shape(
    core: Core,
    source: Tensor,
    reassociation: Groups,
    *,
    output_shape: Integers | None = None,
    result: TensorType,
) -> Cells:
    return source.reshape(*shapes.expanded(source.shape, reassociation, output_shape, result))


@marked_instruction(
    "tensor.reshape", "result = source, in the shape that a tensor holds", rules=[_SAME_ELEMENT]
)
def _reshape(core: Core, source: Tensor, shape: Tensor, *, result: TensorType) -> Cells:
    return source.reshape(*shapes.reshaped(source.shape, shapes.steering(core, shape, "the shape"), result))


@marked_instruction(
    "tensor.concat",
    "result = the inputs, one after another along dim",
    rules=[
        Rule(
            "the inputs have the result's rank and element type",
            lambda o: {(each.rank, each.element) for each in o.inputs} == {(o.result.rank, o.result.element)},
        ),
        Rule("dim is an axis", lambda o: 0 <= o.dim < o.result.rank),
    ],
)
def _concat(core: Core, inputs: tuple[Tensor, ...], *, dim: int, result: TensorType) -> Cells:
    if len({part.shape[:dim] + part.shape[dim + 1 :] for part in inputs}) > 1:
        listed = ", ".join(format_shape(part.shape) for part in inputs)
        raise Fault("constraint", f"the inputs are {listed}, which differ along axes other than {dim}")
    joined = concatenate(inputs, dim)
    shapes.conforming(joined.shape, result)
    return joined


@structure("tensor.pad", "result = source, with low and high copies of the region's value around it")
def _pad(asm: Assembler, op: Op) -> None:
    asm.expect(op, 1, 1)
    block = op.regions[0][0]
    if not block.ops or block.ops[-1].name != "tensor.yield" or len(block.ops[-1].operands) != 1:
        raise Fault("constraint", "the region of tensor.pad must end by yielding one value")
    if any(operand in block.arguments for inner in walk([block]) for operand in inner.operands):
        raise Fault("unsupported", "ptodbg does not model padding that depends on the position")
    for inner in block.ops[:-1]:
        asm.op(inner)
    with_value = replace(op, attributes=op.attributes | {"value": block.ops[-1].operands[0]})
    asm.emit_body(with_value, _padded, ignores=("nofold", MARKS), segments="source low high")


def _padded(
    core: Core, source: Tensor, *, low: Integers, high: Integers, value: Scalar, result: TensorType
) -> Cells:
    if not len(low) == len(high) == len(source.shape) or value.element is not source.element:
        raise Fault(
            "constraint", "tensor.pad needs a low and a high for each axis, and a value of source's type"
        )
    shape = shapes.conforming([sum(parts) for parts in zip(low, source.shape, high, strict=True)], result)
    return patched(core, spread(value, shape), source, low, (1,) * len(shape))


terminator("tensor.yield", "gives the element")
