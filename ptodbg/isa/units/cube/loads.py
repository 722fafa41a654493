"""Fractals and their MX scales, on their way into L0A and L0B.

Both memories hold their operand with K across: L0A has a row for each m, and L0B one for each n.
"""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.isa.families import convert, reinterpret
from ptodbg.isa.units.cube.addressing import (
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    Axis,
    aligned,
    fractal_width,
    fractals,
    grid,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Element, f8e8m0, i4x2, i8
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

MOST_STEPS = 255


def load_fractals(
    core: Core,
    src: Pointer,
    dst: Pointer,
    starts: Sequence[int],
    steps: Sequence[int],
    strides: Sequence[int],
    transpose: bool,
) -> None:
    """A rectangle of an NZ matrix. Starts and steps go down and across, and strides are src's and dst's."""
    (m_start, k_start), (m_step, k_step), (src_stride, dst_stride) = starts, steps, strides
    source, start = _ends(core, src, dst)
    element, rows = source.element, m_step * FRACTAL_ROWS
    if transpose and (rows % fractal_width(element) or k_step * fractal_width(element) % FRACTAL_ROWS):
        message = f"{m_step}×{k_step} fractals of {element} do not transpose into whole fractals"
        fix = "m_step must be a multiple of 2 for 8 bits and of 4 for 4 bits, and k_step of 2 for 32 bits."
        raise Fault("constraint", message, fix)
    corner = source.plus_bytes((k_start * abs(src_stride) + m_start) * FRACTAL_BYTES)
    region = fractals(corner, rows, k_step * BLOCK_BYTES // element.size, src_stride)
    if rows and k_step:
        data = core.read(region, may_overhang=True)
        data = transposed(data) if transpose else data
        core.write(fractals(start, data.shape[0], data.shape[1], dst_stride), data)


def load_groups(
    core: Core,
    src: Pointer,
    dst: Pointer,
    times: int,
    strides: Sequence[int],
    inner_strides: Sequence[int] = (1, 1),
    group: int = 1,
    transpose: bool = False,
) -> None:
    """Groups of fractals. Strides count fractals in src and in dst: between groups, and within one.

    A group that is transposed is one square.
    """
    source, start = _ends(core, src, dst)
    if times:
        taken, placed = (
            _groups(side, (times, outer * FRACTAL_BYTES), (group, inner * FRACTAL_BYTES))
            for side, outer, inner in zip((source, start), strides, inner_strides, strict=True)
        )
        data = core.read(taken, may_overhang=source.space is not Space.GM)
        core.write(placed, _squares_transposed(data) if transpose else data)


def square_fractals(element: Element) -> int:
    """How many fractals make a square."""
    width = fractal_width(element)
    return max(width // FRACTAL_ROWS, FRACTAL_ROWS // width)


def load_scales(core: Core, src: Pointer, scales: Pointer, *controls: int) -> None:
    """A fragment is a block, with two scales for each of 16 rows. x counts them down, and y along K."""
    x_start, y_start, x_step, y_step, src_stride, dst_stride = controls
    corner = aligned(core, src).cast(f8e8m0).plus((x_start * src_stride + y_start) * BLOCK_BYTES)
    along_k = (y_step * BLOCK_BYTES, 1)
    fragments = core.read(grid(corner, (x_step, src_stride * BLOCK_BYTES), along_k), may_overhang=True)
    core.write(grid(scales, (x_step, dst_stride * BLOCK_BYTES), along_k), fragments)


def transposed(cells: Cells) -> Cells:
    """Along its last two axes. 4-bit numbers are paired anew."""
    if cells.element.is_packed:
        return convert(transposed(convert(reinterpret(cells, i4x2), i8)), i4x2)
    return cells.moved(lambda array: array.swapaxes(-1, -2))


def _ends(core: Core, src: Pointer, dst: Pointer) -> tuple[Pointer, Pointer]:
    source = src if src.space is Space.GM else aligned(core, src)
    return source, aligned(core, dst, BLOCK_BYTES if dst.space is Space.L1 else FRACTAL_BYTES)


def _groups(start: Pointer, *axes: Axis) -> Place:
    return grid(start, *axes, (FRACTAL_ROWS, BLOCK_BYTES), (per_block(start.element), start.element.size))


def _squares_transposed(groups: Cells) -> Cells:
    """Fractals that are wider than high lie one above the other, and narrow ones side by side."""
    times, group, rows, width = groups.shape
    if width >= rows:
        return transposed(groups.reshape(times, group * rows, width)).reshape(*groups.shape)
    halves = groups.reshape(times, 2, rows // width, width, width)
    return halves.moved(lambda array: array.transpose(0, 2, 1, 4, 3)).reshape(*groups.shape)
