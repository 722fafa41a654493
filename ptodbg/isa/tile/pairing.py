"""Which element of a view, of any rank, goes with which element of a tile."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Tile, View
from ptodbg.program.types import Layout, Space, TileType, format_shape


def paired(core: Core, view: View, tile: Tile) -> Place:
    """The view as a matrix, clipped to the tile's valid region. It warns where the DMA would differ."""
    down, across = _axes(view, tile.type)
    height, width = matrix_shape(view, tile.type)
    rows, cols = tile.valid
    sizes = _clipped(view.shape, down, rows) | _clipped(view.shape, across, cols)
    place = _permuted(view, sizes, down, across)
    if place.shape[0] > rows or place.shape[1] > cols:
        overrun = place.overrun
        place = Place.scattered(view.buffer, view.element, place.offsets()[:rows, :cols], owner=view)
        place.overrun = overrun
    if rows and cols and (height < rows or width < cols):
        message = (
            f"{core.step.name(place, False)} is {height}×{width}, which does not cover the tile's valid "
            f"{rows}×{cols}; ptodbg moves {format_shape(place.shape)}, and the chip may move more"
        )
        core.report("target-dependent", message, "Give the view and the valid region the same shape.")
    elif tile.type.space is not Space.L0C and not tile.type.layout.is_boxed:
        _check_contiguous(core, place, view, sizes, across if tile.type.layout.outer_row_major else down)
    return place


def matrix_shape(view: View, tile: TileType) -> tuple[int, int]:
    down, across = _axes(view, tile)
    return prod(view.shape[axis] for axis in down), prod(view.shape[axis] for axis in across)


def _axes(view: View, tile: TileType) -> tuple[list[int], list[int]]:
    """The axes that count the tile's rows, and those that count its columns, slowest first."""
    axes = list(range(view.rank))
    if view.rank < 2:
        return (axes, []) if tile.cols == 1 else ([], axes)
    if view.rank > 2 and tile.fractal == 32 and tile.layout in (Layout.ZZ, Layout.NN) and view.shape[-1] == 2:
        # MX scales are [blocks of 16 lines, pairs along K, 16 lines, 2].
        lines, along_k = [*axes[:-3], axes[-2]], [axes[-3], axes[-1]]
        return (lines, along_k) if tile.layout is Layout.ZZ else (along_k, lines)
    if tile.layout is Layout.NZ and prod(view.shape[:-3]) > 1:
        # [columns of boxes, rows of boxes, rows in a box, columns in a box]
        return axes[-3:-1], [*axes[:-3], axes[-1]]
    if tile.layout is Layout.COL_MAJOR:
        return [axes[-2]], [*axes[:-2], axes[-1]]
    return axes[:-1], axes[-1:]


def _clipped(shape: Sequence[int], axes: Sequence[int], count: int) -> dict[int, int]:
    """The least size on each of the axes that holds their first `count` elements."""
    sizes = {}
    for axis in reversed(axes):
        sizes[axis] = min(shape[axis], count)
        count = -(-count // max(shape[axis], 1))
    return sizes


def _permuted(view: View, sizes: dict[int, int], down: list[int], across: list[int]) -> Place:
    corner = view.window([sizes[axis] for axis in range(view.rank)])
    order = [axis for axis in down + across if sizes[axis] != 1]
    shape = [prod(sizes[axis] for axis in axes) for axes in (down, across)]
    strides = [corner.strides[axis] for axis in order]
    place = Place(
        view.buffer,
        view.element,
        view.offset,
        [sizes[a] for a in order] or [1],
        strides or [0],
        shape=shape,
        owner=view,
    )
    place.overrun = corner.overrun
    return place


def _check_contiguous(core: Core, place: Place, view: View, sizes: dict[int, int], run: list[int]) -> None:
    if run and sizes[run[-1]] > 1 and (stride := view.strides[run[-1]]) != 1:
        message = (
            f"{core.step.name(place, False)} has stride {stride} along the tile's contiguous axis; "
            "ptodbg follows it, but the DMA moves only contiguous runs"
        )
        core.report("target-dependent", message, "Use a tile of the other blayout, and transpose it.")
