"""Which element of a view, of any rank, goes with which element of a tile."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place, dense_strides
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Layout, TileType, format_shape


def paired(core: Core, view: View, tile: Tile) -> Place:
    """The view as a matrix, clipped to the tile's valid region. It warns where the DMA would differ."""
    type, (rows, cols) = tile.type, tile.valid
    if _holds_scales(type) and view.rank == 2 and type.rows > 1:
        view = _as_boxed_scales(view, type)
    height, width = matrix_shape(view, type)
    is_covered = (height >= rows and width >= cols) or not (rows and cols)
    is_collapsed = not is_covered and view.count == rows * cols
    place = view.window(view.shape, tile.valid) if is_collapsed else _corner(view, tile)
    if is_covered:
        _check_contiguous(core, place, view, type)
    elif not (is_collapsed and 1 in tile.valid):
        message = (
            f"{core.step.name(place, False)} is {height}×{width}, which does not cover the tile's valid "
            f"{rows}×{cols}; ptodbg moves {format_shape(place.shape)}, and the chip may do otherwise"
        )
        core.report("target-dependent", message, "Give the view and the valid region the same shape.")
    return place


def matrix_shape(view: View, tile: TileType) -> tuple[int, int]:
    down, across = _axes(view, tile)
    return prod(view.shape[axis] for axis in down), prod(view.shape[axis] for axis in across)


def _holds_scales(tile: TileType) -> bool:
    return tile.fractal == 32 and tile.layout in (Layout.ZZ, Layout.NN)


def _as_boxed_scales(view: View, tile: TileType) -> View:
    """A matrix of MX scales is already in dense boxes in GM. The compiler disregards its view's strides."""
    lines, along_k = view.shape if tile.layout is Layout.ZZ else view.shape[::-1]
    shape = (ceil_div(lines, 16), ceil_div(along_k, 2), 16, 2)
    return View(view.buffer, view.element, view.offset, shape, dense_strides(shape))


def _axes(view: View, tile: TileType) -> tuple[list[int], list[int]]:
    """The axes that count the tile's rows, and those that count its columns, slowest first."""
    axes = list(range(view.rank))
    if view.rank < 2:
        return (axes, []) if tile.cols == 1 else ([], axes)
    if view.rank > 2 and _holds_scales(tile) and view.shape[-1] == 2:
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
        count = ceil_div(count, max(shape[axis], 1))
    return sizes


def _corner(view: View, tile: Tile) -> Place:
    """The part of the view that pairs with the valid region."""
    (down, across), (rows, cols) = _axes(view, tile.type), tile.valid
    sizes = _clipped(view.shape, down, rows) | _clipped(view.shape, across, cols)
    window = view.window([sizes[axis] for axis in range(view.rank)])
    shape = [prod(sizes[axis] for axis in axes) for axes in (down, across)]
    order = [axis for axis in down + across if sizes[axis] != 1]
    steps = [sizes[axis] for axis in order] or [1], [window.strides[axis] for axis in order] or [0]
    place = Place(view.buffer, view.element, view.offset, *steps, shape=shape, owner=view)
    if shape[0] > rows or shape[1] > cols:
        place = Place.scattered(view.buffer, view.element, place.offsets()[:rows, :cols], owner=view)
    place.overrun = window.overrun
    return place


def _check_contiguous(core: Core, place: Place, view: View, tile: TileType) -> None:
    if tile.layout.is_boxed:
        return
    side = int(tile.layout is Layout.ROW_MAJOR)
    if place.shape[side] > 1 and (stride := view.strides[_axes(view, tile)[side][-1]]) != 1:
        message = (
            f"{core.step.name(place, False)} has stride {stride} along the tile's contiguous axis; "
            "ptodbg follows it, but the DMA moves only contiguous runs"
        )
        core.report("target-dependent", message, "Use a tile of the other blayout, and transpose it.")
