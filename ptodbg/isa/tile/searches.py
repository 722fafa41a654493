"""Where the extreme of each row, or of each column, lies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart, Clobbers, Hazard, ResetsMask
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, row_major, same_element, same_valid
from ptodbg.isa.define.verify import Operands, Rule, if_static, of_the_verifier
from ptodbg.isa.families import convert, gather
from ptodbg.isa.tile.library import pitch, rows_from, with_a_scalar_loop
from ptodbg.isa.tile.lines import UP_TO_32_BITS, plain, sized
from ptodbg.isa.tile.pointwise import NUMBERS
from ptodbg.isa.tile.reductions import (
    COLUMN_OPERANDS,
    ROW_OPERANDS,
    ROW_SHAPES,
    SOME_SRC,
    TMP_LIKE_SRC,
    has_work,
)
from ptodbg.isa.units.reduce import MAX, MIN, Reduction, position
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, Pipe, lanes_of, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import INT16, INT32, Element, f16, i32
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.types import Layout, TileType


def _candidate_columns(src: TileType) -> int:
    """What a2a3 keeps for a row: a value and an index for each register of it, then the values alone."""
    registers, block = ceil_div(src.valid_cols, lanes_of(src.element)), per_block(src.element)
    return round_up(2 * registers, block) + round_up(registers, block)


def _suits_a_row_search(o: Operands) -> bool:
    src, tmp = o.src, o.tmp
    if tmp.valid_sizes == src.valid_sizes:
        return True
    if src.valid_cols > lanes_of(src.element):
        is_tall = tmp.rows == src.rows and tmp.valid_rows >= src.valid_rows
        return bool(is_tall and tmp.valid_cols >= _candidate_columns(src))
    if tmp.layout is Layout.COL_MAJOR:
        return bool(tmp.cols == 1 and tmp.valid_rows >= 2 * src.valid_rows)
    return bool(tmp.valid_rows >= src.valid_rows and tmp.valid_cols >= 2)


def _suits_a_column_search(o: Operands) -> bool:
    src, tmp = o.src, o.tmp
    is_like_src = tmp.valid_sizes == src.valid_sizes
    return bool(is_like_src or (tmp.valid_rows >= 1 and tmp.valid_cols >= _candidate_columns(src)))


def _has_long_rows(o: Any) -> bool:
    return bool(o.src.valid[1] > lanes_of(o.src.element))


def _row_candidates(o: Any) -> Place | None:
    if not (o.tmp and has_work(o)):
        return None
    rows, element = o.src.valid[0], o.src.element
    if _has_long_rows(o):
        return rows_from(o.tmp, element, (rows, _candidate_columns(o.src.type)), pitch(o.tmp))
    return rows_from(o.tmp, element, (rows, 2)) if hasattr(o, "value") else None


def _ends_on_the_scalar_pipe(o: Any) -> bool:
    is_spread = hasattr(o, "value") and max(o.value.type.cols, o.dst.type.cols) > 1
    return has_work(o) and (_has_long_rows(o) or is_spread)


def _counts_in_tmp(o: Any) -> bool:
    """Rows are counted in lanes as wide as src's, which only 32-bit elements or a value's dst match."""
    return o.src.element.size == 2 and not hasattr(o, "value")


def _column_candidates(o: Any) -> Place | None:
    element = o.src.element
    width = min(round_up(o.src.valid[1], per_block(element)), lanes_of(element))
    return rows_from(o.tmp, element, (3 if _counts_in_tmp(o) else 2, width)) if has_work(o) else None


_CANDIDATES_APART = Apart("tmp", "src", "it keeps candidates in tmp while it reads src", on=A2A3)
_ROW_HAZARDS: list[Hazard] = [
    Clobbers(
        "for rows over 256 bytes, three elements for each 256 bytes in a row of tmp for each row of src; "
        "for shorter ones with value, two elements a row at the start of tmp",
        _row_candidates,
        on=A2A3,
    ),
    ResetsMask(when=has_work),
    _CANDIDATES_APART,
    with_a_scalar_loop(
        "for rows over 256 bytes, or a value and a row-major result", _ends_on_the_scalar_pipe
    ),
]
_COLUMN_HAZARDS: list[Hazard] = [
    Clobbers(
        "twice a row of src at the start of tmp, or three times for 16-bit elements with no value, "
        "counting at most 256 bytes a row",
        _column_candidates,
        on=A2A3,
    ),
    ResetsMask(when=has_work),
    _CANDIDATES_APART,
    Apart("dst", "src", "it clears dst before it reads src", on=A2A3, when=lambda o: not _counts_in_tmp(o)),
]


def _search(core: Core, extreme: Reduction, axis: int, src: Tile, to: Element) -> tuple[Cells, Cells]:
    """The lines, and where each one's extreme is."""
    cells = core.read(src)
    if src.element.is_float and (np.isnan(cells.numbers) & ~cells.undefined_array).any():
        message = (
            f"{core.step.name_in('src')} holds NaN, which the library's comparisons pass over or stick at, "
            "by target and shape; ptodbg gives the first NaN"
        )
        core.report("target-dependent", message, "Replace each NaN first.")
    return cells, position(extreme, cells, axis, to=to)


def _through_f16(core: Core, rows: Cells) -> Cells:
    rounded = convert(convert(rows, f16, Rounding.NEAREST_AWAY), rows.element)
    if (moved := (rounded.values != rows.values) & ~rows.undefined_array).any():
        message = (
            f"a2a3 widens the row numbers of 16-bit elements through f16, so row {rows.values[moved][0]} "
            f"becomes {rounded.values[moved][0]}"
        )
        core.report("inexact", message, "Search at most 2049 rows at a time, or ask for the value too.")
    return rounded


def _searches(
    name: str,
    formula: str,
    extreme: Reduction,
    axis: int,
    rules: list[Rule],
    tmp_suits: Rule,
    hazards: Sequence[Hazard],
) -> None:
    def line_of(o: Operands, element: Element) -> TileType:
        return sized(o.src, cols=1, element=element) if axis else sized(o.src, rows=1, element=element)

    shared: dict[str, Any] = {
        "pipe": Pipe.V,
        "a2a3": [*TMP_LIKE_SRC, *of_the_verifier(tmp_suits), element_in("src", NUMBERS, at_run=True)],
        "a5": of_the_verifier(row_major("tmp")),
        "elided": lambda o: {"dst": line_of(o, i32), "value": line_of(o, o.src.element)},
        "hazards": hazards,
        "note": "Of equal elements the first wins. A NaN is target-dependent.",
    }

    @instruction(name, formula, rules=[*rules, element_in("dst", INT32)], segments="src tmp dst", **shared)
    def _position(core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
        if all(src.valid) and all(dst.valid):
            _, positions = _search(core, extreme, axis, src, dst.element)
            if core.target is A2A3 and axis == 0 and src.element.size == 2:
                positions = _through_f16(core, positions)
            core.write(dst.window(*positions.shape), positions)

    with_value = [
        *rules,
        element_in("dst", (*INT16, *INT32)),
        same_element("src value"),
        same_valid("value dst"),
    ]

    @instruction(name, f"{formula}, and value that element", rules=with_value, **shared)
    def _both(
        core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, value: Out[Tile], dst: Out[Tile]
    ) -> None:
        if all(src.valid) and all(dst.valid):
            cells, positions = _search(core, extreme, axis, src, dst.element)
            core.write(dst.window(*positions.shape), positions)
            core.write(value.window(*positions.shape), gather(cells, positions, axis))


for _name, _noun, _extreme in (("argmax", "maximum", MAX), ("argmin", "minimum", MIN)):
    _searches(
        f"pto.trow{_name}",
        f"dst[i, 0] = the column of the {_noun} of src[i, :]",
        _extreme,
        axis=1,
        rules=[*ROW_OPERANDS, element_in("src", NUMBERS), *ROW_SHAPES],
        tmp_suits=Rule(
            "tmp has room for a value and an index for each 256 bytes of src", _suits_a_row_search
        ),
        hazards=_ROW_HAZARDS,
    )
    _searches(
        f"pto.tcol{_name}",
        f"dst[0, j] = the row of the {_noun} of src[:, j]",
        _extreme,
        axis=0,
        rules=[
            *COLUMN_OPERANDS,
            *of_the_verifier(*plain("tmp")),
            Rule("dst has one valid row", if_static(lambda o: o.dst.valid_rows == 1)),
            SOME_SRC,
            element_in("src", UP_TO_32_BITS),
        ],
        tmp_suits=Rule(
            "tmp has room for a value and an index for each 256 bytes of a row", _suits_a_column_search
        ),
        hazards=_COLUMN_HAZARDS,
    )
