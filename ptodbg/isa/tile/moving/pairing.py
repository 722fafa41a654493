"""Which element of a view, of any rank, goes with which element of a tile."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place, ScatteredPlace, dense_strides
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Layout, TileType, format_shape


class _Corner(NamedTuple):
    """The part of a view that pairs with a valid region, wherever that view starts."""

    extent: tuple[int, ...]
    """On each of the view's axes."""
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    shape: tuple[int, ...]
    is_enough: bool
    inner_stride: int
    """In elements, along the tile's contiguous axis."""


def paired(core: Core, view: View, tile: Tile) -> Place:
    """The view as a matrix, clipped to the tile's valid region. It warns where the DMA would differ."""
    type, (rows, cols) = tile.type, tile.type.valid
    if _holds_scales(type) and view.rank == 2 and type.rows > 1:
        view = _as_fractal_scales(view, type)
    extent, sizes, strides, shape, is_enough, inner_stride = _corner(
        view.shape, view.strides, view.element.size, type
    )
    is_collapsed = not is_enough and view.count == rows * cols
    if is_collapsed:
        place = view.window(view.shape, tile.valid)
    else:
        place = Place(view.buffer, view.element, view.offset, sizes, strides, shape=shape, owner=view)
        if shape[0] > rows or shape[1] > cols:
            place = ScatteredPlace(view.buffer, view.element, place.offsets()[:rows, :cols], owner=view)
        place.overrun = view.overrun(extent)
    if is_enough and inner_stride != 1:
        message = (
            f"{core.step.name(place, False)} has stride {inner_stride} along the tile's contiguous axis; "
            "ptodbg follows it, but the DMA moves only contiguous runs"
        )
        core.report("target-dependent", message, "Use a tile of the other blayout, and transpose it.")
    elif not (is_enough or (is_collapsed and 1 in tile.valid)):
        height, width = matrix_shape(view.shape, type)
        message = (
            f"{core.step.name(place, False)} is {height}×{width}, which does not cover the tile's valid "
            f"{rows}×{cols}; ptodbg moves {format_shape(place.shape)}, and the chip may do otherwise"
        )
        core.report("target-dependent", message, "Give the view and the valid region the same shape.")
    return place


def matrix_shape(shape: tuple[int, ...], tile: TileType) -> tuple[int, int]:
    down, across = _axes(shape, tile)
    return prod(shape[axis] for axis in down), prod(shape[axis] for axis in across)


def _holds_scales(tile: TileType) -> bool:
    return tile.fractal == 32 and tile.layout in (Layout.ZZ, Layout.NN)


def _as_fractal_scales(view: View, tile: TileType) -> View:
    """MX scales are already in dense fractals in GM. The compiler disregards their view's strides."""
    lines, along_k = view.shape if tile.layout is Layout.ZZ else view.shape[::-1]
    shape = (ceil_div(lines, 16), ceil_div(along_k, 2), 16, 2)
    return View(view.buffer, view.element, view.offset, shape, dense_strides(shape))


def _axes(shape: tuple[int, ...], tile: TileType) -> tuple[list[int], list[int]]:
    """The axes that count the tile's rows, and those that count its columns, slowest first."""
    axes = list(range(len(shape)))
    if len(shape) < 2:
        return (axes, []) if tile.cols == 1 else ([], axes)
    if len(shape) > 2 and _holds_scales(tile) and shape[-1] == 2:
        # MX scales are [blocks of 16 lines, pairs along K, 16 lines, 2].
        lines, along_k = [*axes[:-3], axes[-2]], [axes[-3], axes[-1]]
        return (lines, along_k) if tile.layout is Layout.ZZ else (along_k, lines)
    if tile.layout is Layout.NZ and prod(shape[:-3]) > 1:
        # [columns of fractals, rows of fractals, rows in a fractal, columns in a fractal]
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


@lru_cache(maxsize=4096)
def _corner(shape: tuple[int, ...], strides: tuple[int, ...], unit: int, tile: TileType) -> _Corner:
    (down, across), (rows, cols), (height, width) = _axes(shape, tile), tile.valid, matrix_shape(shape, tile)
    extent = _clipped(shape, down, rows) | _clipped(shape, across, cols)
    matrix = tuple(prod(extent[axis] for axis in axes) for axes in (down, across))
    order = [axis for axis in down + across if extent[axis] != 1]
    side = int(tile.layout is Layout.ROW_MAJOR)
    has_runs = not tile.layout.is_fractal and min(matrix[side], tile.valid[side]) > 1
    return _Corner(
        tuple(extent[axis] for axis in range(len(shape))),
        tuple(extent[axis] for axis in order) or (1,),
        tuple(strides[axis] * unit for axis in order) or (0,),
        matrix,
        (height >= rows and width >= cols) or not (rows and cols),
        strides[(down, across)[side][-1]] if has_runs else 1,
    )
