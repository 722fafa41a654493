"""Making tiles, and giving them addresses. What their bytes held before stays there."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import pairwise

from ptodbg.isa.define.operands import Counts, Handle
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Operands, Rule, if_static
from ptodbg.isa.units.addresses import pointer_at
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Tile
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import MultiTileType, Space, TileType

_ALIGNMENTS = dict.fromkeys((Space.L0A, Space.L0B, Space.L0C), 512)


def with_valid(
    core: Core, type: TileType, name: str, rows: int | None, cols: int | None, *, is_checked: bool = True
) -> TileType:
    """The type with its valid region known: from the operands, else from the type, else all of the tile.

    A C++ constructor only notes the sizes, which a tmp is seldom asked for. There an access is the error.
    """
    if rows is None or cols is None:
        given = zip((rows, cols), type.valid_sizes, type.shape, strict=True)
        rows, cols = (next(size for size in sizes if size is not None) for sizes in given)
    if not (0 <= rows <= type.rows and 0 <= cols <= type.cols):
        message = f"the valid region {rows}×{cols} does not fit {name}, which is {type.rows}×{type.cols}"
        fix = "Clamp it to the tile's shape."
        if not is_checked and min(rows, cols) >= 0:
            core.report("constraint", message, fix, "warning")
            return type.with_valid(rows, cols)
        core.report("constraint", message, fix)
        rows, cols = min(max(rows, 0), type.rows), min(max(cols, 0), type.cols)
    return type.with_valid(rows, cols)


def place_tile(core: Core, type: TileType, name: str, address: int | None, site: Hashable) -> Tile:
    """At an address on the chip, or with none, in bytes of its own."""
    target, space = core.target, type.space
    if space not in target.capacity:
        raise Fault("constraint", f"{name} is in {space}, where {target} keeps no tiles")
    start, end = address or 0, (address or 0) + type.size
    if start < 0 or end > target.capacity[space]:
        message = (
            f"{name} takes bytes {start}:{end} of {space}, which has {target.capacity[space]} on {target}"
        )
        core.report("capacity", message, "Make the tile smaller, or place it lower.")
    elif space is Space.UB and end > target.usable_ub:
        message = (
            f"{name} takes bytes {start}:{end} of UB, "
            f"and on {target} the tile library may use those from {target.usable_ub} as scratch space"
        )
        core.report("target-dependent", message, f"Keep tiles below {target.usable_ub}.")
    if address is None:
        return Tile.at(type, core.allocate(name, space, type.size, site))
    core.require_aligned(name, address, _alignment(type))
    return Tile.at(type, core.memory(space), address)


def _alignment(tile: TileType) -> int:
    return _ALIGNMENTS.get(tile.space, BLOCK_BYTES)


def _tile_type(type: TileType | MultiTileType) -> TileType:
    return type.slot if isinstance(type, MultiTileType) else type


def _tile_rule(text: str, holds: Callable[[TileType], object]) -> Rule:
    return Rule(text, lambda o: holds(_tile_type(o.result)))


def _valid_fits(tile: TileType) -> bool:
    return all(0 <= (valid or 0) <= size for valid, size in zip(tile.valid_sizes, tile.shape, strict=True))


def _has_whole_blocks(tile: TileType) -> bool:
    run = tile.cols if tile.layout.outer_row_major else tile.rows
    return tile.layout.is_fractal or run * tile.element.size % (16 if tile.element.is_packed else 32) == 0


def _has_whole_fractals(tile: TileType) -> bool:
    height, width = (16, 2) if tile.fractal == 32 else tile.fractal_shape
    any_height = tile.space is Space.UB or tile.fractal == 32 or tile.rows == 1
    return not tile.layout.is_fractal or (tile.cols % width == 0 and (any_height or tile.rows % height == 0))


def _open_sizes_are_given(o: Operands) -> bool:
    rows, cols = _tile_type(o.result).valid_sizes
    return (o.has("valid_row"), o.has("valid_col")) == (rows is None, cols is None)


def _aligned(role: str) -> Rule:
    return Rule(
        "addr is not negative, and is a multiple of 32 bytes, or of 512 in L0",
        if_static(lambda o: o.addr >= 0 and o.addr % _alignment(_tile_type(o[role])) == 0),
    )


WELL_FORMED = [
    _tile_rule("the tile has rows and columns", lambda tile: min(tile.shape) > 0),
    _tile_rule("the valid region is within the tile", _valid_fits),
    _tile_rule("fractal is 32, 512 or 1024", lambda tile: tile.fractal in (32, 512, 1024)),
]
_ALLOCATABLE = [
    *WELL_FORMED,
    _tile_rule("a row, or a column of a column-major tile, is whole 32-byte blocks", _has_whole_blocks),
    _tile_rule("a fractal tile is whole fractals", _has_whole_fractals),
    _aligned("result"),
    Rule("valid_row and valid_col are given just where the type has `?`", _open_sizes_are_given),
]


@instruction(
    "pto.alloc_tile",
    "result = a tile at addr, or where the compiler puts it; its bytes stay as they were",
    traits=[Trait.DESCRIBES],
    rules=_ALLOCATABLE,
    segments="addr valid_row valid_col",
)
def _alloc_tile(
    core: Core,
    *,
    addr: int | None = None,
    valid_row: Counts[int] | None = None,
    valid_col: Counts[int] | None = None,
    result: TileType,
    op: Op,
) -> Tile:
    name = op.results[0].name
    type = with_valid(core, result, name, valid_row, valid_col, is_checked=not op.statement)
    return place_tile(core, type, name, addr, op)


@dataclass(frozen=True)
class Slots:
    tiles: tuple[Tile, ...]


@instruction(
    "pto.alloc_multi_tile",
    "result = count tiles one after another from addr, or where the compiler puts them",
    rules=[
        *_ALLOCATABLE,
        Rule("there are 2 to 16 slots", lambda o: 2 <= o.result.count <= 16),
        _tile_rule("a slot is not row_plus_one", lambda tile: tile.compact != "row_plus_one"),
        Rule("each slot has one planned address", lambda o: len(o.planned) == o.result.count),
        Rule(
            "addr and planned addresses are not both given",
            lambda o: not (o.has("addr") and o.has("planned")),
        ),
        Rule(
            "the planned slots do not overlap",
            lambda o: all(high - low >= o.result.slot.size for low, high in pairwise(sorted(o.planned))),
        ),
    ],
    aliases={"pto.multi_buffer_addrs": "planned"},
    segments="addr valid_row valid_col",
)
def _alloc_multi_tile(
    core: Core,
    *,
    addr: int | None = None,
    valid_row: int | None = None,
    valid_col: int | None = None,
    planned: tuple[int, ...] | None = None,
    result: MultiTileType,
    op: Op,
) -> Slots:
    name = op.results[0].name
    type = with_valid(core, result.slot, name, valid_row, valid_col)
    addresses = planned or [None if addr is None else addr + n * type.size for n in range(result.count)]
    return Slots(tuple(place_tile(core, type, f"{name}[{n}]", at, op) for n, at in enumerate(addresses)))


@instruction(
    "pto.multi_tile_get",
    "result = source[slot]",
    rules=[
        Rule("the result has the type of a slot", lambda o: getattr(o.source, "slot", None) == o.result),
        Rule("the slot exists", if_static(lambda o: 0 <= o.slot < o.source.count)),
    ],
)
def _multi_tile_get(core: Core, source: Handle, slot: int, *, result: TileType, op: Op) -> Tile:
    name = op.operands[0].name
    if not isinstance(source, Slots):
        raise Fault("unsupported", f"ptodbg takes no input for {name}", "Make it with pto.alloc_multi_tile.")
    if not 0 <= slot < (count := len(source.tiles)):
        raise Fault("out-of-bounds", f"{name} has no slot {slot}, only {count}", f"Take it modulo {count}.")
    # A descriptor of its own, since set_validshape changes one in place.
    return replace(source.tiles[slot])


@instruction(
    "pto.declare_tile",
    "result = a tile whose address comes later, from tassign or a pop",
    rules=WELL_FORMED,
    note="Until then it has undefined bytes of its own.",
)
def _declare_tile(core: Core, *, result: TileType, op: Op) -> Tile:
    name = op.results[0].name
    return place_tile(core, with_valid(core, result, name, None, None), name, None, op)


@instruction(
    "pto.tassign",
    "tile moves to addr, under all its names",
    traits=[Trait.REDESCRIBES],
    rules=[_aligned("tile")],
    note="Its bytes do not move with it, except that an input of a snippet takes its contents along. "
    "In C++, an address within another tile, computed from its data(), makes this a name for part of that.",
)
def _tassign(core: Core, tile: Tile, addr: int, *, derived_from: tuple[int, ...] = (), op: Op) -> Tile:
    start = pointer_at(core, addr, tile.type.space, tile.element)
    if start.buffer.is_whole_memory:
        moved = place_tile(core, tile.type, op.operands[0].name, addr, op)
    else:  # The address was taken from a tile that has bytes of its own.
        moved = Tile.at(tile.type, start.buffer, start.offset)
    for other in (core.frame.values[slot] for slot in derived_from):
        is_beside = isinstance(other, Tile) and other.buffer is moved.buffer
        if is_beside and 0 <= moved.offset - other.offset < other.type.size:
            moved.allocation = other.allocation
    if tile.buffer.is_argument and not op.results:
        contents = core.read(tile.window(*tile.shape))
        core.write(moved.window(*tile.shape).where(~contents.undefined_array), contents)
    core.rebind(tile, moved)
    return moved
