"""vector: reading and writing a window of a memref or a tensor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ptodbg.isa.builtin import shapes
from ptodbg.isa.builtin.affine_maps import read_map
from ptodbg.isa.builtin.shaped import Shaped, name_of
from ptodbg.isa.builtin.shapes import Integers, indexed, marked_instruction
from ptodbg.isa.builtin.tensor import undefined
from ptodbg.isa.define.operands import Governs, Scalar, Tensor
from ptodbg.isa.define.rules import element_in, same, same_element
from ptodbg.isa.families import overlay, poisoned, select, steered
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import dense_strides
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import Array, i1
from ptodbg.program.findings import Fault
from ptodbg.program.types import TensorType, format_shape


@dataclass
class _Window:
    """The lanes of a transfer, arranged along the axes of the memref or tensor."""

    axes: list[int | None]
    """Along which of them each axis of the vector lies. None is a broadcast."""
    offsets: Array
    """In elements."""
    wanted: Cells
    """The lanes that are neither masked off nor cut off at an edge."""
    inside: Array

    @classmethod
    def of(
        cls,
        whole: Cells | View,
        indices: Integers,
        lanes: Integers,
        mask: Cells | None,
        in_bounds: Sequence[bool],
        permutation_map: str | None = None,
    ) -> _Window:
        rank = len(whole.shape)
        axes = _axes(rank, len(lanes), permutation_map)
        sizes = [lanes[axes.index(axis)] if axis in axes else 1 for axis in range(rank)]
        promised = [axis for axis, promise in zip(axes, in_bounds, strict=False) if promise]
        strides = whole.strides if isinstance(whole, View) else dense_strides(whole.shape)
        offsets, uncut, inside = np.zeros(sizes, np.int64), np.ones(sizes, np.bool_), np.ones(sizes, np.bool_)
        for axis, steps in enumerate(np.indices(sizes, sparse=True)):
            positions = indices[axis] + steps
            offsets += positions * strides[axis]
            inside &= _exists(whole, axis, positions)
            if axis in axes and axis not in promised:
                uncut &= positions < whole.shape[axis]
        wanted = Cells.of(uncut, i1)
        if mask is not None:
            expected = tuple(size for axis, size in enumerate(sizes) if axis in axes)
            if mask.shape != expected and mask.shape + expected != (1,):
                message = (
                    f"the mask is {format_shape(mask.shape)}, but the lanes are {format_shape(expected)}"
                )
                raise Fault("constraint", message, "A mask follows the order of the axes in memory.")
            wanted = select(wanted, mask.reshape(*sizes), wanted)
        return cls(axes, offsets, wanted, inside)

    def read(self, core: Core, whole: Cells | View) -> Cells:
        """Lanes past the edge are undefined. The device loads whole registers, so that is no error."""
        active = np.asarray(self.wanted.values & self.inside)
        if isinstance(whole, View):
            core.barrier()  # The compiler adds the mem_bar later.
            return poisoned(core.read(whole.picks(self.offsets, None if active.all() else active)), ~active)
        if not active.any():
            return undefined(whole.element, active.shape)
        return poisoned(whole.reshape(whole.values.size)[self.offsets * active], ~active)

    def write(self, core: Core, whole: Cells | View, vector: Cells) -> Cells | None:
        lanes, active = shapes.along_axes(vector, self.axes, len(whole.shape)), self.wanted.values
        if self.wanted.undefined is not None:
            lanes, active = steered(lanes, self.wanted), active | self.wanted.undefined
        if beyond := np.count_nonzero(active & ~self.inside):
            name, shape = name_of(core, whole), format_shape(whole.shape)
            message = f"{beyond} lanes are written outside {name}, which is {shape}"
            core.report("out-of-bounds", message, "Mask those lanes off, or lower the indices.")
        if isinstance(whole, View):
            core.barrier()
            core.write(whole.picks(self.offsets, None if active.all() else np.asarray(active)), lanes)
            return None
        active = active & self.inside
        return overlay(whole.reshape(whole.values.size), self.offsets[active], lanes[active]).reshape(
            *whole.shape
        )


def _axes(rank: int, vector_rank: int, permutation_map: str | None) -> list[int | None]:
    if permutation_map is None and vector_rank <= rank:
        return list(range(rank - vector_rank, rank))
    if permutation_map is None and (rank, vector_rank) == (0, 1):
        return [None]
    map = read_map(permutation_map) if permutation_map else None
    if map is None or (len(map.inputs), len(map.results)) != (rank, vector_rank):
        raise Fault("constraint", f"this needs a permutation_map from {rank} axes to {vector_rank}")
    return map.projection()


def _exists(whole: Cells | View, axis: int, positions: Array) -> Any:
    """A subview may itself hang over the edge of what it was cut from."""
    if isinstance(whole, View) and whole.is_endless:
        return positions >= 0
    exists = (positions >= 0) & (positions < whole.shape[axis])
    if isinstance(whole, View) and whole.cut_from:
        start, limit = (part[axis] for part in whole.cut_from)
        exists &= (start + positions >= 0) & (start + positions < limit)
    return exists


_READ_RULES = [indexed("source", "indices"), same_element("source result")]
_WRITE_RULES = [indexed("dest", "indices"), same_element("vector dest")]
_MASK_RULE = element_in("mask", [i1])


@marked_instruction(
    "vector.transfer_read",
    "result[i] = source[indices + i], or padding where it is masked off or past an edge",
    pipe=Pipe.V,
    rules=[*_READ_RULES, _MASK_RULE, same_element("padding result")],
    segments="source indices padding mask",
    note="The device loads whole registers, so lanes past an edge despite in_bounds are undefined, with no "
    "finding.",
)
def _transfer_read(
    core: Core,
    source: Shaped,
    indices: Integers,
    padding: Scalar,
    mask: Governs[Tensor] | None = None,
    *,
    in_bounds: tuple[bool, ...] = (),
    permutation_map: str | None = None,
    result: TensorType,
) -> Cells:
    window = _Window.of(source, indices, result.shape, mask, in_bounds, permutation_map)
    lanes = window.read(core, source)
    if mask is not None or not window.wanted.values.all():
        lanes = select(window.wanted, lanes, padding)
    return shapes.from_axes(lanes, window.axes).broadcast_to(result.shape)


@marked_instruction(
    "vector.transfer_write",
    "dest[indices + i] = vector[i], unless it is masked off or past an edge",
    pipe=Pipe.V,
    rules=[*_WRITE_RULES, _MASK_RULE],
    segments="vector dest indices mask",
)
def _transfer_write(
    core: Core,
    vector: Tensor,
    dest: Shaped,
    indices: Integers,
    mask: Governs[Tensor] | None = None,
    *,
    in_bounds: tuple[bool, ...] = (),
    permutation_map: str | None = None,
) -> Cells | None:
    return _Window.of(dest, indices, vector.shape, mask, in_bounds, permutation_map).write(core, dest, vector)


def _uncut(view: View, indices: Integers, lanes: Integers, mask: Cells | None = None) -> _Window:
    return _Window.of(view, indices, lanes, mask, [True] * len(lanes))


@marked_instruction("vector.load", "result[i] = source[indices + i]", pipe=Pipe.V, rules=_READ_RULES)
def _load(core: Core, source: View, indices: Integers, *, result: TensorType) -> Cells:
    return _uncut(source, indices, result.shape).read(core, source).reshape(*result.shape)


@marked_instruction(
    "vector.maskedload",
    "result[i] = mask[i] ? source[indices + i] : pass_thru[i]",
    pipe=Pipe.V,
    rules=[*_READ_RULES, _MASK_RULE, same("pass_thru result", "type", str)],
)
def _maskedload(
    core: Core,
    source: View,
    indices: Integers,
    mask: Governs[Tensor],
    pass_thru: Tensor,
    *,
    result: TensorType,
) -> Cells:
    return select(
        mask, _uncut(source, indices, result.shape, mask).read(core, source).reshape(*result.shape), pass_thru
    )


@marked_instruction("vector.store", "dest[indices + i] = vector[i]", pipe=Pipe.V, rules=_WRITE_RULES)
def _store(core: Core, vector: Tensor, dest: View, indices: Integers) -> None:
    _uncut(dest, indices, vector.shape).write(core, dest, vector)


@marked_instruction(
    "vector.maskedstore",
    "dest[indices + i] = vector[i], where mask[i]",
    pipe=Pipe.V,
    rules=[*_WRITE_RULES, _MASK_RULE],
)
def _maskedstore(core: Core, dest: View, indices: Integers, mask: Governs[Tensor], vector: Tensor) -> None:
    _uncut(dest, indices, vector.shape, mask).write(core, dest, vector)
