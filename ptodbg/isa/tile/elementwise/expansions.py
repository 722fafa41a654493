"""One element for each row, or for each column, spread over a tile: alone, or as an operand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import (
    element_in,
    laid_out,
    located,
    nonempty,
    row_major,
    same,
    same_element,
    same_valid,
)
from ptodbg.isa.define.verify import Operands, Rule, if_static
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.lines import UP_TO_32_BITS, plain, unless_elided, unless_idle
from ptodbg.isa.tile.pointwise import NUMBERS, Precision, clobber_start
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, Pipe, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import divide
from ptodbg.numerics.elements import FLOATS, INT8, Element
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Layout, Space, TileType

Combine: TypeAlias = Callable[[Core, Cells, Cells], Cells]
_A5_ELEMENTS = (*INT8, *NUMBERS)
_UNREAD_LABELS = ("src1Col", "src0eqdst", "highPrecision")
"""Attributes that kernels carry and that the compiler never looks at."""


@instruction(
    "pto.trowexpand",
    "dst[i, j] = src[i, 0]",
    pipe=Pipe.V,
    rules=[
        located("src", Space.UB),
        laid_out("src", Layout.ROW_MAJOR, Layout.COL_MAJOR),
        *plain("dst"),
        same_element("src dst"),
        element_in("src", UP_TO_32_BITS),
        unless_idle(same("src dst", "valid rows", lambda tile: tile.valid_rows)),
        unless_idle(nonempty("src dst")),
    ],
)
def _trowexpand(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    if all(dst.valid):
        core.write(dst, core.read(src.window(dst.valid[0], 1)).broadcast_to(dst.valid))


@instruction(
    "pto.tcolexpand",
    "dst[i, j] = src[0, j]",
    pipe=Pipe.V,
    rules=[
        *plain("src dst"),
        same_element("src dst"),
        element_in("src", UP_TO_32_BITS),
        Rule(
            "src and dst have the same valid columns",
            if_static(lambda o: o.src.valid_cols == o.dst.valid_cols),
        ),
    ],
)
def _tcolexpand(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    if all(dst.valid) and (all(src.valid) or core.target is not A2A3):
        core.write(dst, core.read(src.window(1, dst.valid[1])).broadcast_to(dst.valid))


def _spread_role(src0: TileType, src1: TileType, dst: TileType) -> str:
    """Either source may be the one that has an element for each row."""
    return "src0" if src0.valid != dst.valid == src1.valid else "src1"


def _spread(o: Operands) -> TileType:
    return o[_spread_role(o.src0, o.src1, o.dst)]  # type: ignore[no-any-return]


def _is_a_column_or_blocks(o: Operands) -> bool:
    spread = _spread(o)
    cols = per_block(spread.element) if spread.layout.outer_row_major else 1
    return spread.valid == (o.dst.valid_rows, cols) and o.dst.valid in (o.src0.valid, o.src1.valid)


def _spread_bytes(rows: int) -> int:
    """a2a3 first repeats each element of a column over a block, eight rows at a time."""
    return REGISTER_BYTES * (ceil_div(rows, 8) if rows < 256 else 30)


_SPREAD_SHAPE = unless_elided(
    Rule(
        "one source has dst's valid region, and the other its rows: a column-major column, or 32 bytes wide",
        _is_a_column_or_blocks,
    )
)
_TMP_GOES_WITH_A_COLUMN = unless_elided(
    Rule(
        "with tmp, the source that is spread is a column-major column",
        lambda o: not o.has("tmp") or (_spread(o).layout is Layout.COL_MAJOR and _spread(o).valid_cols == 1),
    )
)
_ROW_TMP = [
    _TMP_GOES_WITH_A_COLUMN,
    located("tmp", Space.UB),
    same_element("tmp dst"),
    Rule(
        "tmp holds 256 bytes for each 8 valid rows", lambda o: o.tmp.size >= _spread_bytes(o.dst.valid_rows)
    ),
]
_ROW_OPERANDS = [same_element("src0 src1 dst"), row_major("dst")]
_EITHER_WAY_ROUND = [same_element("tmp dst"), unless_idle(nonempty("dst")), unless_idle(_SPREAD_SHAPE)]
_ROW_NOTE = "Either source may be the one that is spread. a2a3 clobbers tmp."


def _first_column(core: Core, tile: Tile, role: str, rows: int) -> Cells:
    is_blocks = tile.type.layout.outer_row_major and not tile.type.elided
    cols = min(max(tile.valid[1], 1), per_block(tile.element)) if is_blocks else 1
    cells = core.read(tile.window(rows, cols))
    if cols == 1:
        return cells
    bits, defined = cells.values.view(tile.element.unsigned.dtype), ~cells.undefined_array
    uneven = ((bits != bits[:, :1]) & defined & defined[:, :1]).any(axis=1)
    if uneven.any():
        name = core.step.name_in(role)
        message = (
            f"the elements in row {uneven.argmax()} of {name} differ. ptodbg spreads the first, as PTOAS's "
            "own code does, but the PTO-ISA library repeats the whole 32 bytes"
        )
        core.report(
            "target-dependent", message, f"Fill each row of {name} with one value, or make it a column."
        )
    return cells[:, :1]


def _expand_rows(core: Core, combine: Combine, src0: Tile, src1: Tile, tmp: Tile | None, dst: Tile) -> None:
    if not all(dst.valid):
        return
    rows, cols = dst.valid
    spread = _spread_role(src0.type, src1.type, dst.type)
    left, right = (
        _first_column(core, tile, role, rows) if role == spread else core.read(tile.window(rows, cols))
        for role, tile in (("src0", src0), ("src1", src1))
    )
    clobber_start(core, tmp, _spread_bytes(rows))
    core.write(dst, combine(core, left, right))


def _by_row(name: str, formula: str, combine: Combine, rules: Sequence[Rule] = ()) -> None:
    @instruction(
        f"pto.trowexpand{name}",
        "dst[i, j] = " + formula.format("src0[i, j]", "src1[i, 0]"),
        pipe=Pipe.V,
        rules=[*_ROW_OPERANDS, *rules],
        a2a3=[element_in("dst", NUMBERS), *_ROW_TMP],
        a5=[element_in("dst", _A5_ELEMENTS)],
        ignores=_UNREAD_LABELS,
        segments="src0 src1 tmp dst",
        note=_ROW_NOTE,
    )
    def _(core: Core, src0: Tile, src1: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
        _expand_rows(core, combine, src0, src1, tmp, dst)


def _by_column(
    name: str,
    formula: str,
    combine: Combine,
    a2a3: Sequence[Element] = NUMBERS,
    a5: Sequence[Element] = _A5_ELEMENTS,
) -> None:
    @instruction(
        f"pto.tcolexpand{name}",
        "dst[i, j] = " + formula.format("src0[i, j]", "src1[0, j]"),
        pipe=Pipe.V,
        rules=[
            same("src0 dst", "shape", lambda tile: tile.shape),
            same_valid("src0 dst"),
            row_major("src0 src1 dst"),
            same("src1 dst", "valid columns", lambda tile: tile.valid_cols),
            same_element("src0 src1 dst", at_run=True),
        ],
        a2a3=[element_in("src0 src1 dst", a2a3)],
        a5=[element_in("src0 src1 dst", a5)],
        ignores=["precisionType"] if combine is _quotient else [],
    )
    def _(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        if all(dst.valid):
            rows, cols = dst.valid
            core.write(
                dst, combine(core, core.read(src0.window(rows, cols)), core.read(src1.window(1, cols)))
            )


def _mapping(function: np.ufunc) -> Combine:
    return lambda core, left, right: elementwise(function, left, right)


def _quotient(core: Core, dividend: Cells, divisor: Cells) -> Cells:
    result = elementwise(divide, dividend, divisor)
    return unless_divided_by_zero(core, result, divisor, "src1") if result.element.is_integer else result


def _exp_of_difference(core: Core, left: Cells, right: Cells) -> Cells:
    return elementwise(np.exp, elementwise(np.subtract, left, right))


for _name, _formula, _function, _row_rules in (
    ("add", "{} + {}", np.add, [same_valid("src0 dst"), row_major("src0"), _SPREAD_SHAPE]),
    ("sub", "{} - {}", np.subtract, []),
    ("mul", "{} * {}", np.multiply, []),
    ("max", "max({}, {})", np.maximum, _EITHER_WAY_ROUND),
    ("min", "min({}, {})", np.minimum, _EITHER_WAY_ROUND),
):
    _by_row(_name, _formula, _mapping(_function), _row_rules)
    _by_column(_name, _formula, _mapping(_function))

_by_row("expdif", "exp({} - {})", _exp_of_difference, [element_in("dst", FLOATS), *_EITHER_WAY_ROUND])
_by_column("expdif", "exp({} - {})", _exp_of_difference, FLOATS, FLOATS)
_by_column("div", "{} / {}", _quotient, a2a3=FLOATS)


@instruction(
    "pto.trowexpanddiv",
    "dst[i, j] = src0[i, j] / src1[i, 0]",
    pipe=Pipe.V,
    rules=[
        *_ROW_OPERANDS,
        Rule("high_precision has a tmp", lambda o: o.precision_type == "default" or o.has("tmp")),
    ],
    a2a3=[element_in("dst", FLOATS), *_ROW_TMP],
    a5=[element_in("dst", _A5_ELEMENTS)],
    ignores=_UNREAD_LABELS,
    segments="src0 src1 tmp dst",
    note=f"{_ROW_NOTE} Floats are correctly rounded at either precision, and integers truncate.",
)
def _trowexpanddiv(
    core: Core,
    src0: Tile,
    src1: Tile,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    _expand_rows(core, _quotient, src0, src1, tmp, dst)
