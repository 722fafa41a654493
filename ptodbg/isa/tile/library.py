"""What the tile library's device code does beyond a result: its use of tmp, and of the scalar pipe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ptodbg.isa.define.hazards import Borrows
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import Element
from ptodbg.program.types import TileType

LIBRARY_EVENT = 0


def with_a_scalar_loop(case: str, when: Callable[[Any], object]) -> Borrows:
    """a2a3 fences its scalar loops with flags, so the other pipes may treat the whole as a vector op."""
    return Borrows(LIBRARY_EVENT, after="V→S S→V", on=A2A3, when=when, case=f"{case}, in a scalar loop,")


def as_written(core: Core, role: str) -> TileType:
    """A tile's type before the run, by which the library's templates choose their path."""
    type = core.step.instruction.roles[role].type
    assert isinstance(type, TileType)
    return type


def pitch(tile: Tile) -> int:
    """The bytes from one row to the next."""
    return tile.storage.cols * tile.element.size


def extent(tile: Tile) -> int:
    """The bytes from its first element to the end of its last."""
    rows, cols = tile.shape
    return int(tile.offset_of(rows - 1, cols - 1)) - tile.offset + tile.element.size


def lie_alike(one: Tile, other: Tile) -> bool:
    """Whether each row of one starts where that of the other does."""
    return one.offset == other.offset and (
        pitch(one) == pitch(other) or max(one.valid[0], other.valid[0]) == 1
    )


def rows_from(
    tile: Tile | None, element: Element, shape: Sequence[int], row_bytes: int | None = None
) -> Place | None:
    """Rows from a tile's first byte, whatever its own shape: dense, or `row_bytes` apart. They must fit."""
    if not (tile and all(shape)):
        return None
    place = tile.pointer.window(shape, None if row_bytes is None else (row_bytes, element.size), element)
    if (needed := place.high - tile.offset) > tile.type.size and needed > extent(tile):
        if tile.type.elided:
            return within_memory(place)
        place.overrun = f"as far as byte {needed} of a tile that has {extent(tile)}"
    return place


def within_memory(place: Place) -> Place:
    """For bytes that the library takes past a tile's end whatever its size. Only a neighbour can object."""
    return place if place.high <= place.buffer.size else place.where(place.inside())
