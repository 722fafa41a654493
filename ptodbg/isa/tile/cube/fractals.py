"""Tiles as the cube and its data paths address them: by the sizes of one instruction, not by their types."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ptodbg.isa.units.matmul import SCALE_RATIO, SCALES_OF
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import FLOAT4
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Layout, format_shape


def packed(tile: Tile, rows: int, cols: int) -> Place:
    """A matrix at the tile's address, in fractals that follow one another with no gaps."""
    if (rows, cols) == tile.storage.shape or not tile.type.layout.is_fractal:
        return tile.window(rows, cols)
    storage = tile.type.packed(rows, cols)
    if storage.strides == tile.storage.strides:
        return tile.window(rows, cols)
    place = Tile(tile.type, tile.buffer, tile.offset, storage, tile.allocation).window(rows, cols)
    place.owner = tile
    return place


def check_packing(core: Core, dst: Tile, rows: int, cols: int) -> None:
    """Warns where a tile in L0 places its fractals by its shape, while the cube goes by the sizes in use."""
    type = dst.type
    if (rows, cols) == dst.storage.shape or not (rows and cols and type.layout.is_fractal):
        return
    used, outer = type.packed(rows, cols), int(not type.layout.outer_row_major)
    if used.strides != dst.storage.strides and used.shape[outer] > used.fractal_shape[outer]:
        message = (
            f"dst is laid out as {format_shape(dst.storage.shape)}, but the cube takes it for the "
            f"{format_shape(used.shape)} that its valid region needs, and so finds its fractals elsewhere"
        )
        core.report("target-dependent", message, "Give dst compact=1, or the shape of its valid region.")


def k_aligned(tile: Tile, is_aligned: bool) -> Tile:
    return Tile.at(replace(tile.type, is_k_aligned=is_aligned), tile.buffer, tile.offset, tile.allocation)


def flat(tile: Tile, rows: int, cols: int) -> Place:
    """A row-major matrix at the tile's address, whatever its layout."""
    return tile.pointer.window((rows, cols))


def is_along_rows(tile: Tile) -> bool:
    """Whether the neighbours in a row are neighbours in memory."""
    return tile.type.layout.inner_row_major or tile.type.layout is Layout.ROW_MAJOR


def in_bytes_along_k(tile: Tile, rows: int, cols: int) -> tuple[int, int]:
    """The cube counts 4-bit numbers, and memory holds them in pairs along the short side of a fractal."""
    if not tile.element.is_packed:
        return rows, cols
    return (rows, ceil_div(cols, 2)) if is_along_rows(tile) else (ceil_div(rows, 2), cols)


@dataclass(eq=False, slots=True)
class _InPairs(Tile):
    owner: object = None
    """The operand that it stands in for."""


def in_pairs(core: Core, tile: Tile) -> Tile:
    """To move, pad or convert them, C++ counts 4-bit floats singly, where MLIR counts their bytes."""
    if not (tile.element in FLOAT4 and core.step.instruction.op.statement):
        return tile
    (rows, cols), valid = in_bytes_along_k(tile, *tile.shape), in_bytes_along_k(tile, *tile.valid)
    type = replace(tile.type, rows=rows, cols=cols, valid_sizes=valid)
    return _InPairs(type, tile.buffer, tile.offset, type.storage, tile.allocation, tile)


def beside(core: Core, operand: Tile, scales: Tile) -> Tile:
    """The scales where the cube looks for those of `operand`. With no address, the compiler sees to it."""
    if not operand.buffer.is_whole_memory or operand.type.space not in SCALES_OF:
        return scales
    memory, address = core.memory(SCALES_OF[operand.type.space]), operand.offset // SCALE_RATIO
    is_there = scales.buffer is memory and scales.offset == address
    return scales if is_there else Tile.at(scales.type, memory, address)
