"""Destination-passing style. An op returns a new tensor shaped like its `outs`, or writes to that memref.

def _copy(core: Core, src: Operand, *, dst: Out[Shaped]) -> Cells | None:
    return deliver(core, dst, read_for(core, dst, src))
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ptodbg.isa.define.operands import Scalar, Tensor
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import View
from ptodbg.program.findings import Fault
from ptodbg.program.types import format_shape

Shaped: TypeAlias = Tensor | View
Operand: TypeAlias = Tensor | View | Scalar
Axes: TypeAlias = tuple[int, ...]


def read(core: Core, operand: Cells | View) -> Cells:
    return core.read(operand) if isinstance(operand, View) else operand


def read_for(
    core: Core,
    dst: Cells | View,
    operand: Cells | View,
    broadcast: Sequence[int] = (),
    transpose: Sequence[int] = (),
) -> Cells:
    """The operand in dst's shape. A scalar spreads everywhere, and a size of 1 along the `broadcast` axes.

    Axis i of the result is axis `transpose[i]` of the operand.
    """
    return fitted(core, dst, operand, read(core, operand), broadcast, transpose)


def fitted(
    core: Core,
    dst: Cells | View,
    operand: Cells | View,
    cells: Cells,
    broadcast: Sequence[int] = (),
    transpose: Sequence[int] = (),
) -> Cells:
    """As `read_for`, for cells that were already taken from the operand."""
    if cells.shape and transpose:
        if sorted(transpose) != list(range(len(cells.shape))):
            message = f"{list(transpose)} is no permutation of the axes of {name_of(core, operand)}"
            raise Fault("constraint", message, f"List each axis from 0 to {len(cells.shape) - 1} once.")
        cells = cells.transpose(*transpose)
    if cells.shape and not spreads_to(cells.shape, dst.shape, broadcast):
        once = " once transposed" if transpose else ""
        message = (
            f"{name_of(core, operand)} is {format_shape(cells.shape)}{once}, "
            f"but {name_of(core, dst)} is {format_shape(dst.shape) or 'of rank 0'}"
        )
        raise Fault("constraint", message, "Make the sizes equal, or broadcast along the axes of size 1.")
    return cells.broadcast_to(dst.shape)


def spreads_to(shape: Sequence[int], whole: Sequence[int], axes: Sequence[int]) -> bool:
    return len(shape) == len(whole) and all(
        size == whole[axis] or (size == 1 and axis in axes) for axis, size in enumerate(shape)
    )


def deliver(core: Core, dst: Cells | View, result: Cells) -> Cells | None:
    """What the op's body returns. The result must have dst's shape and element type."""
    if result.shape != dst.shape or result.element is not dst.element:
        message = (
            f"the result is {format_shape(result.shape)} {result.element}, "
            f"but {name_of(core, dst)} is {format_shape(dst.shape)} {dst.element}"
        )
        raise Fault("constraint", message, "Give the destination the result's shape and element type.")
    if not isinstance(dst, View):
        return result
    core.write(dst, result)
    return None


def deliver_all(
    core: Core, destinations: Sequence[Cells | View], results: Sequence[Cells]
) -> tuple[Cells, ...]:
    delivered = [deliver(core, dst, result) for dst, result in zip(destinations, results, strict=True)]
    return tuple(result for result in delivered if result is not None)


def name_of(core: Core, operand: Cells | View) -> str:
    """What the current op's text calls it."""
    variables = core.step.instruction.op.operands
    return next((v.name for v in variables if core.frame.values[v.slot] is operand), "an operand")
