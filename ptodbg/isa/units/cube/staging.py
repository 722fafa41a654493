"""What the cube's operands go through before L0: matrices cut into strips in L1, and the bias table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from ptodbg.isa.families import convert
from ptodbg.isa.units.cube.addressing import aligned, columns_in_strips, grid
from ptodbg.isa.units.dma import zero_padded
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Pointer

Order: TypeAlias = Literal["nd2nz", "dn2nz"]
SMALL_C0 = 4


class Matrices(NamedTuple):
    """Each is n×d, stored by rows for nd2nz and by columns for dn2nz. Strides are in bytes."""

    times: int
    n: int
    d: int
    line_stride: int
    matrix_stride: int = 0
    order: Order = "nd2nz"


def into_fractals(
    core: Core,
    src: Pointer,
    dst: Pointer,
    matrices: Matrices,
    dst_strides: Sequence[int],
    *,
    small_c0: bool = False,
) -> None:
    """Into NZ, with d padded by zeros. dst's strides count blocks between rows, strips and matrices."""
    start, size = aligned(core, dst), src.element.size
    (count, n, d, inner, outer, order), width = matrices, BLOCK_BYTES // size
    row_stride, strip_stride, group_stride = (blocks * BLOCK_BYTES for blocks in dst_strides)
    down, across = (inner, size) if order == "nd2nz" else (size, inner)
    cells = core.read(grid(src, (count, outer), (n, down), (d, across)))
    if small_c0 and d <= SMALL_C0:
        rows = zero_padded(cells, SMALL_C0)
        packed = zero_padded(rows.reshape(count, n * rows.shape[-1]), width)
        core.write(grid(start, (count, group_stride), (packed.shape[1], size)), packed)
    else:
        padded = zero_padded(cells, width)
        outer_axes = [(count, group_stride), (n, row_stride)]
        core.write(columns_in_strips(start, outer_axes, padded.shape[-1], width, strip_stride), padded)


def into_bias_table(
    core: Core, src: Pointer, dst: Pointer, blocks: int, times: int, gaps: Sequence[int]
) -> None:
    """Bursts of src's blocks, widened to dst's type."""
    source, table = aligned(core, src), aligned(core, dst)
    bias = convert(core.read(runs(source, times, blocks, gaps[0])), table.element)
    core.write(runs(table, times, blocks * table.element.size // source.element.size, gaps[1]), bias)


def runs(start: Pointer, count: int, blocks: int, gap: int) -> Place:
    size = start.element.size
    return grid(start, (count, (blocks + gap) * BLOCK_BYTES), (blocks * BLOCK_BYTES // size, size))
