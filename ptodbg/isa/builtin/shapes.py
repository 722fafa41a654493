"""What memrefs and tensors share: the shapes of new ones, of slices, and of regrouped axes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import prod
from typing import TypeAlias

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import ShapedType, format_shape

Integers: TypeAlias = tuple[int, ...]
Groups: TypeAlias = tuple[Integers, ...]
"""For each axis of the lower rank, the axes of the higher rank that make it up."""

marked_instruction = partial(instruction, ignores=(MARKS,))
"""For an op that declares all of its own attributes. Any other is a note between compiler passes."""


def indexed(role: str, *lists: str) -> Rule:
    return Rule(
        f"each axis of {role} has an entry in {', '.join(lists)}",
        lambda o: all(len(o[name]) == o[role].rank for name in lists),
    )


def filled_in(type: ShapedType, dynamic_sizes: Integers) -> Integers:
    """The type's shape, with a size for each `?`."""
    if len(dynamic_sizes) != type.sizes.count(None):
        message = f"a {type} needs {type.sizes.count(None)} sizes, but {len(dynamic_sizes)} are given"
        raise Fault("constraint", message, "Give one size for each `?`.")
    given = iter(dynamic_sizes)
    return conforming([next(given) if size is None else size for size in type.sizes], type)


def conforming(shape: Sequence[int], type: ShapedType) -> Integers:
    """The shape, once it is seen to be one that the type allows."""
    if min(shape, default=0) < 0:
        raise Fault("constraint", f"the shape {format_shape(tuple(shape))} has a negative size")
    if len(shape) != type.rank or any(
        size not in (None, n) for size, n in zip(type.sizes, shape, strict=True)
    ):
        message = f"the shape is {format_shape(tuple(shape)) or 'of rank 0'}, but the type says {type}"
        raise Fault("constraint", message, "Make the type's sizes agree, or write `?` for them.")
    return tuple(shape)


def size_along(shape: Integers, axis: int) -> int:
    if not 0 <= axis < len(shape):
        raise Fault("constraint", f"there is no axis {axis} in a shape of rank {len(shape)}")
    return shape[axis]


def kept_axes(op: Op, sizes: Integers, slice_type: ShapedType) -> list[int]:
    """The axes of a slice that its type keeps. It may drop those whose size is a literal 1."""
    written = op.attributes.get("static_sizes") or (op.items[-2] if sizes else [])
    kept: list[int] = []
    for axis, size in enumerate(written):
        if size != 1 or slice_type.sizes[len(kept) : len(kept) + 1] == (1,):
            kept.append(axis)
    if len(kept) < slice_type.rank:  # A literal 1 may also stand for a `?`.
        dropped = [axis for axis in range(len(sizes)) if axis not in kept]
        kept = sorted(kept + dropped[len(kept) - slice_type.rank :])
    conforming([sizes[axis] for axis in kept], slice_type)
    return kept


def overhang(shape: Integers, offsets: Integers, sizes: Integers, strides: Integers) -> str | None:
    """How a slice leaves the shape, if it does."""
    axes = list(zip(offsets, sizes, strides, strict=True))
    ends = [(first, first + (size - 1) * step) for first, size, step in axes]
    if not all(sizes) or all(
        0 <= end < limit for pair, limit in zip(ends, shape, strict=True) for end in pair
    ):
        return None
    spans = [
        f"{first}:{first + size * step}" + (f":{step}" if step != 1 else "") for first, size, step in axes
    ]
    return f"[{', '.join(spans)}] of {format_shape(shape)}"


def collapsed(shape: Integers, groups: Groups, result: ShapedType) -> Integers:
    if [axis for group in groups for axis in group] != list(range(len(shape))) and (
        groups or prod(shape) != 1
    ):
        listed = [list(group) for group in groups]
        raise Fault("constraint", f"{listed} does not group the axes of {format_shape(shape)} in order")
    return conforming([prod(shape[axis] for axis in group) for group in groups], result)


def expanded(shape: Integers, groups: Groups, output_shape: Integers | None, result: ShapedType) -> Integers:
    """Older dumps give no `output_shape`, and have at most one `?` in a group."""
    if output_shape is None:
        known = [1 if size is None else size for size in result.sizes]
        for size, group in zip(shape, groups, strict=False):
            for axis in (axis for axis in group if result.sizes[axis : axis + 1] == (None,)):
                known[axis] = size // max(prod(known[group[0] : group[-1] + 1]), 1)
        output_shape = tuple(known)
    if collapsed(output_shape, groups, ShapedType(result.element, (None,) * len(groups))) != shape:
        raise Fault("constraint", f"{format_shape(shape)} does not split into {format_shape(output_shape)}")
    return conforming(output_shape, result)


def reshaped(shape: Integers, wanted: Sequence[int], result: ShapedType) -> Integers:
    if prod(wanted) != prod(shape):
        message = (
            f"{format_shape(shape)} and {format_shape(tuple(wanted))} differ in their number of elements"
        )
        raise Fault("constraint", message)
    return conforming(wanted, result)


def steering(core: Core, cells: Cells, name: str) -> list[int]:
    """The elements as plain integers, now that a shape depends on them."""
    flat = cells.reshape(cells.values.size)
    if cells.undefined is not None and cells.undefined.any():
        core.steer(flat[int(flat.undefined_array.argmax())], name, "a size")
    return [int(number) for number in flat.values]


def permuted(cells: Cells, permutation: Integers) -> Cells:
    if sorted(permutation) != list(range(len(cells.shape))):
        raise Fault(
            "constraint", f"{list(permutation)} does not permute the axes of {format_shape(cells.shape)}"
        )
    return cells.transpose(*permutation)


def along_axes(cells: Cells, axes: Sequence[int | None], rank: int) -> Cells:
    """The cells with axis i at `axes[i]` among `rank`, and size 1 elsewhere. An axis with None is dropped."""
    kept = [axis for axis in axes if axis is not None]
    if len(kept) < len(axes):
        cells = cells[tuple(0 if axis is None else slice(None) for axis in axes)]
    if kept != sorted(kept):
        cells = cells.transpose(*[kept.index(axis) for axis in sorted(kept)])
    sizes = iter(cells.shape)
    return cells.reshape(*[next(sizes) if axis in kept else 1 for axis in range(rank)])


def from_axes(cells: Cells, axes: Sequence[int | None]) -> Cells:
    """The inverse of `along_axes`, with size 1 for each None."""
    named = [axis for axis in axes if axis is not None]
    order = named + [axis for axis in range(len(cells.shape)) if axis not in named]
    shape = [1 if axis is None else cells.shape[axis] for axis in axes]
    return (cells if order == sorted(order) else cells.transpose(*order)).reshape(*shape)
