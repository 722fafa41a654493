"""Other names for a tile's bytes, and its valid region. None of these touches memory."""

from __future__ import annotations

from dataclasses import replace

from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, same, same_element
from ptodbg.isa.define.verify import Operands, Rule, if_static
from ptodbg.isa.tile.descriptors.allocation import WELL_FORMED, with_valid
from ptodbg.machine.core import Core
from ptodbg.machine.values import Tile
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import TileType, format_shape


def _same_memory(roles: str) -> Rule:
    return same(roles, "memory", lambda tile: tile.space)


def _same_configuration(roles: str) -> Rule:
    return same(roles, "layout, fractal and pad", lambda t: (t.layout, t.fractal, t.pad, t.compact))


def _valid_matches_type(o: Operands) -> bool:
    stated = o.result.valid_sizes
    return all(size is None or size == o.valid[axis] for axis, size in enumerate(stated))


def _open_sizes_are_given(o: Operands) -> bool:
    return o.has("valid") or o.has("valid_row") or None not in o.result.valid_sizes


def _keeps_valid(o: Operands) -> bool:
    return all(new in (None, old) for new, old in zip(o.result.valid_sizes, o.src.valid_sizes, strict=True))


def _in_whole_fractals(role: str) -> Rule:
    """Kernels do step through an NZ tile a row at a time, with offsets that the compiler cannot see."""
    return Rule(
        f"{role} are in whole fractals",
        if_static(
            lambda o: not any(n % fractal for n, fractal in zip(o[role], o.source.fractal_shape, strict=True))
        ),
    )


@instruction(
    "pto.subview",
    "result = source[offsets : offsets + sizes], in the same bytes",
    rules=[
        each("offsets sizes valid", "has/have a row and a column", lambda pair: len(pair) == 2),
        Rule("the result's shape is sizes", lambda o: o.result.shape == o.sizes and min(o.sizes) > 0),
        same_element("source result"),
        _same_memory("source result"),
        _same_configuration("source result"),
        *WELL_FORMED,
        Rule(
            "valid_row and valid_col come together",
            lambda o: o.has("valid_row") == o.has("valid_col"),
            verifier_only=True,
        ),
        Rule("valid is the result's valid region", _valid_matches_type),
        Rule("valid is given if the result's type has `?`", _open_sizes_are_given),
        Rule("offsets are not negative", lambda o: min(o.offsets) >= 0),
        _in_whole_fractals("sizes"),
        _in_whole_fractals("offsets"),
    ],
    segments="source offsets valid_row valid_col",
    note="Without `valid` all of the result is valid, whatever the source's valid region is.",
)
def _subview(
    core: Core,
    source: Tile,
    offsets: tuple[int, ...],
    *,
    sizes: tuple[int, ...],
    valid: tuple[int, ...] | None = None,
    valid_row: int | None = None,
    valid_col: int | None = None,
    result: TileType,
    op: Op,
) -> Tile:
    name, (row, col) = op.results[0].name, offsets
    type = with_valid(core, result, name, *(valid or (valid_row, valid_col)))
    rows, cols = type.valid
    if rows and cols and (row + rows > source.type.rows or col + cols > source.type.cols):
        message = (
            f"{name} is [{row}:{row + rows}, {col}:{col + cols}] "
            f"of {op.operands[0].name}, which is {format_shape(source.shape)}"
        )
        core.report("out-of-bounds", message, "Lower the offsets, or shrink the sizes or the valid region.")
    return Tile(type, source.buffer, int(source.offset_of(row, col)), source.storage, source.allocation)


def _reshape_rules(role: str) -> list[Rule]:
    return [
        _same_memory(f"src {role}"),
        same(f"src {role}", "number of bytes", lambda tile: tile.rows * tile.cols * tile.element.size),
        Rule("both or neither are fractal", lambda o: o.src.layout.is_fractal == o[role].layout.is_fractal),
    ]


@instruction(
    "pto.treshape",
    "result = the bytes of src, in another shape or layout",
    rules=_reshape_rules("result"),
    note="Where the result's type leaves its valid region open, it is src's if the shape stays, else all. "
    "One back end inherits it, and the other leaves it unset.",
)
def _treshape(core: Core, src: Tile, *, result: TileType, op: Op) -> Tile:
    inherited = src.valid if src.shape == result.shape else result.shape
    valid = [old if new is None else new for new, old in zip(result.valid_sizes, inherited, strict=True)]
    return Tile.at(
        with_valid(core, result, op.results[0].name, *valid), src.buffer, src.offset, src.allocation
    )


@instruction("pto.treshape", "dst moves onto the bytes of src", rules=_reshape_rules("dst"))
def _treshape_into(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    core.rebind(dst, Tile.at(dst.type, src.buffer, src.offset, src.allocation))


@instruction(
    "pto.bitcast",
    "result = the bytes of src, as elements of another type",
    rules=[
        _same_memory("src result"),
        Rule(
            "the element type changes",
            lambda o: o.src.element is not o.result.element or o.src.element.is_integer,
        ),
        same("src result", "shape", lambda tile: tile.shape),
        _same_configuration("src result"),
        Rule("the valid region stays", _keeps_valid),
        Rule(
            "the result needs no more bytes than src", lambda o: o.result.element.size <= o.src.element.size
        ),
    ],
)
def _bitcast(core: Core, src: Tile, *, result: TileType) -> Tile:
    storage = replace(src.storage, element=result.element)
    return Tile(result.with_valid(*src.valid), src.buffer, src.offset, storage, src.allocation)


@instruction(
    "pto.set_validshape",
    "the valid region of source = valid_row × valid_col",
    traits=[Trait.REDESCRIBES],
    rules=[
        Rule("valid_row is within the tile", if_static(lambda o: 0 <= o.valid_row <= o.source.rows)),
        Rule("valid_col is within the tile", if_static(lambda o: 0 <= o.valid_col <= o.source.cols)),
        Rule(
            "the type of source has `?` for both valid sizes",
            lambda o: o.source.elided or o.source.valid_sizes == (None, None),
            severity="warning",
            fix="PTOAS rejects it. Give the type valid=?x?, and the first sizes to pto.alloc_tile.",
            verifier_only=True,
        ),
    ],
)
def _set_validshape(core: Core, source: Tile, valid_row: int, valid_col: int, *, op: Op) -> None:
    type = with_valid(core, source.type, op.operands[0].name, valid_row, valid_col)
    core.rebind(source, replace(source, type=type))


@instruction("pto.get_validshape", "rows, cols = the valid region of source")
def _get_validshape(core: Core, source: Tile) -> tuple[int, int]:
    return source.valid


@instruction("pto.tile_valid_rows", "result = the valid rows of src")
def _tile_valid_rows(core: Core, src: Tile) -> int:
    return src.valid[0]


@instruction("pto.tile_valid_cols", "result = the valid columns of src")
def _tile_valid_cols(core: Core, src: Tile) -> int:
    return src.valid[1]
