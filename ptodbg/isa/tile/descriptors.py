"""Making tiles, and other names for their bytes. None of these touches memory."""

from __future__ import annotations

from ptodbg.isa.records import instruction
from ptodbg.isa.rules import each
from ptodbg.machine.core import Core
from ptodbg.machine.values import Tile
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.types import TileType

WELL_FORMED = [
    each("result", "has rows and columns", lambda tile: min(tile.shape) > 0),
    each(
        "result",
        "has a valid region within its shape",
        lambda tile: all(0 <= (v or 0) <= size for v, size in zip(tile.valid_sizes, tile.shape, strict=True)),
    ),
]


def with_valid(core: Core, type: TileType, name: str, rows: int | None, cols: int | None) -> TileType:
    """The type with its valid region known: from the operands, else from the type, else all of the tile."""
    given = zip((rows, cols), type.valid_sizes, type.shape, strict=True)
    rows, cols = (next(size for size in sizes if size is not None) for sizes in given)
    if not (0 <= rows <= type.rows and 0 <= cols <= type.cols):
        message = f"the valid region {rows}×{cols} does not fit {name}, which is {type.rows}×{type.cols}"
        core.report("constraint", message, "Clamp it to the tile's shape.")
        rows, cols = min(max(rows, 0), type.rows), min(max(cols, 0), type.cols)
    return type.with_valid(rows, cols)


def place_tile(core: Core, type: TileType, name: str, address: int | None, site: object) -> Tile:
    """At an address on the chip, or with none, in bytes of its own."""
    capacity = core.target.capacity.get(type.space)
    if capacity is None:
        raise Fault("constraint", f"{name} is in {type.space}, where {core.target} keeps no tiles")
    start, end = address or 0, (address or 0) + type.size
    if start < 0 or end > capacity:
        message = f"{name} takes bytes {start}:{end} of {type.space}, which has {capacity} on {core.target}"
        core.report("capacity", message, "Make the tile smaller, or place it lower.")
    if address is None:
        return Tile.at(type, core.allocate(name, type.space, type.size, site))
    core.require_aligned(name, address)
    return Tile.at(type, core.memory(type.space), address)


@instruction(
    "pto.alloc_tile",
    "result = a tile at addr, or where the compiler puts it; its bytes stay as they were",
    segments="addr valid_row valid_col",
)
def _alloc_tile(
    core: Core,
    *,
    addr: int | None = None,
    valid_row: int | None = None,
    valid_col: int | None = None,
    result: TileType,
    op: Op,
) -> Tile:
    name = op.results[0].name
    return place_tile(core, with_valid(core, result, name, valid_row, valid_col), name, addr, op)
