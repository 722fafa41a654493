"""Which element of a view, of any rank, goes with which element of a tile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import prod
from typing import NamedTuple

from ptodbg.isa.units.dma import MAX_16_BITS, MAX_BURSTS_A2A3
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place, ScatteredPlace, dense_strides
from ptodbg.machine.targets import A2A3, BLOCK_BYTES
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import u32
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Kind
from ptodbg.program.types import Layout, Space, TileType, format_shape

_SAME_SHAPE = "Give the view and the valid region the same shape."


class _Doubt(NamedTuple):
    """A finding about a view that a2a3's DMA does not move as it is written."""

    kind: Kind
    predicate: str
    fix: str = _SAME_SHAPE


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
    doubt: _Doubt | None


def paired(core: Core, view: View, tile: Tile) -> Place:
    """The view as a matrix, clipped to the tile's valid region. It warns where the DMA would differ."""
    type, (rows, cols) = tile.type, tile.valid
    if _holds_scales(type) and view.rank == 2 and type.rows > 1:
        view = _as_fractal_scales(view, type)
    extent, sizes, strides, shape, is_enough, inner_stride, doubt = _corner(
        view.shape, view.strides, view.element.size, type, core.target is A2A3
    )
    if is_enough and inner_stride != 1 and core.step.instruction.op.statement:
        return _ignoring_inner_stride(core, view, tile, inner_stride)
    is_collapsed = not is_enough and view.count == rows * cols
    if is_collapsed:
        place = view.window(view.shape, tile.valid)
    else:
        place = Place(view.buffer, view.element, view.offset, sizes, strides, view, shape)
        if shape[0] > rows or shape[1] > cols:
            place = ScatteredPlace(view.buffer, view.element, place.offsets()[:rows, :cols], owner=view)
        place.overrun = view.overrun(extent)
    if doubt:
        core.report(doubt.kind, f"on a2a3, {core.step.name(place, False)} {doubt.predicate}", doubt.fix)
    elif is_enough and inner_stride != 1:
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
        core.report("target-dependent", message, _SAME_SHAPE)
    return place


def _ignoring_inner_stride(core: Core, view: View, tile: Tile, stride: int) -> Place:
    """The C++ library never reads that stride."""
    down, across = _axes(view.shape, tile.type)
    strides = list(view.strides)
    strides[(across if tile.type.layout is Layout.ROW_MAJOR else down)[-1]] = 1
    place = paired(core, replace(view, strides=tuple(strides)), tile)
    place.owner = view
    message = (
        f"{core.step.name(place, False)} has stride {stride} along the tile's contiguous axis, "
        "but the DMA moves only contiguous runs, and so takes it for 1"
    )
    core.report("target-dependent", message, "Use a tile of the other blayout, and transpose it.")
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


def _on_a2a3(
    shape: tuple[int, ...], extent: dict[int, int], strides: tuple[int, ...], unit: int, tile: TileType
) -> tuple[dict[int, int], tuple[int, ...], _Doubt | None]:
    """The extent and strides that its DMA follows: a burst's length is the tile's, and the gap the view's."""
    is_by_columns = strides[-1] != 1 if tile.layout.is_fractal else tile.layout is Layout.COL_MAJOR
    run, burst = (len(shape) - 2, len(shape) - 1) if is_by_columns else (len(shape) - 1, len(shape) - 2)
    if not tile.layout.is_fractal and strides[run] == 1 and all(tile.valid):
        count, length = tile.valid[::-1] if is_by_columns else tile.valid
        if extent[burst] > 1 and shape[run] != length:
            pitch = strides[burst] - shape[run] + length
            said = f"has runs of {shape[run]} elements and the tile of {length}, so they end up {pitch} apart"
            doubt = _Doubt("target-dependent", f"{said}, not {strides[burst]}")
            return extent | {run: length}, (*strides[:burst], pitch, *strides[burst + 1 :]), doubt
        if (bursts := prod(shape) // max(shape[run], 1)) > count:
            said = f"has {bursts} runs, and the DMA moves them all; ptodbg moves the {count} that are valid"
            return extent, strides, _Doubt("target-dependent", said)
    if extent[burst] > 1 and (overflow := _overflow(extent[burst], strides[burst], shape[run], unit, tile)):
        return (
            extent,
            strides,
            _Doubt("constraint", overflow, "Move it in parts, or lay it out otherwise in GM."),
        )
    return extent, strides, None


def _overflow(bursts: int, stride: int, length: int, unit: int, tile: TileType) -> str | None:
    """`stride` and `length` count elements of `unit` bytes."""
    gap = (stride - length) * unit
    if tile.layout.is_fractal:
        if tile.space is Space.L1 and stride > MAX_16_BITS:
            return f"has a stride of {stride} elements, but the DMA into fractals holds at most {MAX_16_BITS}"
    elif bursts > MAX_BURSTS_A2A3:
        return f"takes {bursts} bursts, but the DMA counts at most {MAX_BURSTS_A2A3}"
    elif tile.space is Space.L1 and (length * unit % BLOCK_BYTES or gap % BLOCK_BYTES):
        return (
            f"has runs of {length * unit} bytes, {gap} apart, but for L1 the DMA counts both in whole blocks"
        )
    elif gap > (most := MAX_16_BITS * BLOCK_BYTES if tile.space is Space.L1 else u32.limits[1]):
        return f"has gaps of {gap} bytes, but the DMA holds at most {most}"
    return None


@lru_cache(maxsize=4096)
def _corner(
    shape: tuple[int, ...], strides: tuple[int, ...], unit: int, tile: TileType, is_a2a3: bool
) -> _Corner:
    (down, across), (rows, cols), (height, width) = _axes(shape, tile), tile.valid, matrix_shape(shape, tile)
    extent = _clipped(shape, down, rows) | _clipped(shape, across, cols)
    within_view, doubt = tuple(extent[axis] for axis in range(len(shape))), None
    side = int(tile.layout is Layout.ROW_MAJOR)
    is_enough = (height >= rows and width >= cols) or not (rows and cols)
    if (
        is_a2a3
        and len(shape) > 1
        and tile.space is not Space.L0C
        and (is_enough or prod(shape) != rows * cols)
    ):
        extent, strides, doubt = _on_a2a3(shape, extent, strides, unit, tile)
    matrix = tuple(prod(extent[axis] for axis in axes) for axes in (down, across))
    order = [axis for axis in down + across if extent[axis] != 1]
    has_runs = not tile.layout.is_fractal and min(matrix[side], tile.valid[side]) > 1
    return _Corner(
        within_view,
        tuple(extent[axis] for axis in order) or (1,),
        tuple(strides[axis] * unit for axis in order) or (0,),
        matrix,
        is_enough,
        strides[(down, across)[side][-1]] if has_runs else 1,
        doubt,
    )
