"""Each row, or each column, to one element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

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
from ptodbg.isa.families import along, gather, reduce
from ptodbg.isa.tile.lines import UP_TO_32_BITS, clobber_corner, plain, sized, unless_idle
from ptodbg.isa.tile.pointwise import NUMBERS, clobber_start
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe, lanes_of, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import INT16, INT32, Array, Element, bf16, i32
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Layout, Space, TileType

Finder: TypeAlias = Callable[..., Any]

_ROW_OPERANDS = [
    *plain("src"),
    located("tmp dst", Space.UB),
    laid_out("dst", Layout.ROW_MAJOR, Layout.COL_MAJOR),
    Rule("a column-major dst has one column", lambda o: o.dst.layout is Layout.ROW_MAJOR or o.dst.cols == 1),
    element_in("src", NUMBERS),
]
_ROW_SHAPES = [
    nonempty("src"),
    same("src dst", "valid rows", lambda tile: tile.valid_rows),
    Rule("dst has one valid column", if_static(lambda o: o.dst.valid_cols == 1)),
]
_COLUMN_OPERANDS = [
    *plain("src dst"),
    unless_idle(same("src dst", "valid columns", lambda tile: tile.valid_cols)),
]
_TMP_LIKE_SRC = [
    same_element("src tmp"),
    Rule(f"tmp holds at least {BLOCK_BYTES} bytes", lambda o: o.tmp.size >= BLOCK_BYTES),
]
_SOME_SRC = unless_idle(nonempty("src"))


def _clobber_partial_results(core: Core, tmp: Tile | None, src: Tile, fold: np.ufunc) -> None:
    """a2a3 folds integers and products in one block, and other rows only when they outgrow a register."""
    (rows, cols), lanes = src.valid, lanes_of(src.element)
    if src.element.is_integer or fold is np.multiply:
        clobber_start(core, tmp, BLOCK_BYTES)
    elif cols > lanes:
        clobber_corner(core, tmp, rows, lanes * (max(cols // lanes // 2, 1) if fold is np.add else 1))


def _row_reduction(name: str, noun: str, fold: np.ufunc) -> None:
    @instruction(
        f"pto.trow{name}",
        f"dst[i, 0] = the {noun} of src[i, :]",
        pipe=Pipe.V,
        rules=[*_ROW_OPERANDS, same_element("src dst"), *map(unless_idle, _ROW_SHAPES)],
        a2a3=_TMP_LIKE_SRC,
        elided=lambda o: sized(o.src, cols=1),
        segments="src tmp dst",
        note="f16 is folded in f32, and integers wrap. a2a3 clobbers tmp.",
    )
    def _(core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
        if all(src.valid) and all(dst.valid):
            result = reduce(fold.reduce, core.read(src))
            if core.target is A2A3:
                _clobber_partial_results(core, tmp, src, fold)
            core.write(dst.window(*result.shape), result)


_row_reduction("sum", "sum", np.add)
_row_reduction("prod", "product", np.multiply)
_row_reduction("max", "maximum", np.maximum)
_row_reduction("min", "minimum", np.minimum)


def _row_by_row(fold: np.ufunc, cells: Cells) -> Cells:
    """Columns are folded with one vector instruction a row, so each partial result is rounded."""
    dtype = cells.element.dtype
    return along(
        lambda rows: fold.accumulate(rows.astype(dtype), 0, dtype)[-1:].astype(rows.dtype), cells, axis=0
    )


def _column_reduction(name: str, noun: str, fold: np.ufunc, a5: Sequence[Rule]) -> None:
    @instruction(
        f"pto.tcol{name}",
        f"dst[0, j] = the {noun} of src[:, j]",
        pipe=Pipe.V,
        rules=[*_COLUMN_OPERANDS, same_element("src dst")],
        a2a3=[element_in("src", NUMBERS)],
        a5=a5,
        elided=lambda o: sized(o.src, rows=1),
    )
    def _(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
        if all(src.valid) and all(dst.valid):
            result = _row_by_row(fold, core.read(src))
            core.write(dst.window(*result.shape), result)


_column_reduction("prod", "product", np.multiply, [element_in("src", (*NUMBERS, bf16))])
_column_reduction("max", "maximum", np.maximum, [element_in("src", UP_TO_32_BITS), _SOME_SRC])
_column_reduction("min", "minimum", np.minimum, [element_in("src", UP_TO_32_BITS), _SOME_SRC])


def _tree_sum(numbers: Array, element: Element, spare_joins: int) -> Array:
    """Adds neighbouring rows until one is left. An odd row out joins the sum at index `spare_joins`."""
    rows = numbers.astype(element.dtype)
    while len(rows) > 1:
        sums = rows[:-1:2] + rows[1::2]
        if len(rows) % 2:
            sums[spare_joins] += rows[-1]
        rows = sums
    return rows.astype(numbers.dtype)


def _holds_half_of_src(o: Operands) -> bool:
    return bool(o.tmp.size >= ceil_div(o.src.valid_rows, 2) * o.src.valid_cols * o.src.element.size)


@instruction(
    "pto.tcolsum",
    "dst[0, j] = the sum of src[:, j]",
    pipe=Pipe.V,
    rules=[
        *_COLUMN_OPERANDS,
        *plain("tmp"),
        same_element("src tmp dst"),
        Rule(
            "a binary sum's tmp is as wide as src",
            lambda o: not o.is_binary or o.tmp.cols >= o.src.valid_cols,
        ),
        Rule(
            "a binary sum's tmp holds half of src's rows", lambda o: not o.is_binary or _holds_half_of_src(o)
        ),
    ],
    a2a3=[element_in("src", NUMBERS)],
    a5=[element_in("src", UP_TO_32_BITS), _SOME_SRC],
    elided=lambda o: sized(o.src, rows=1),
    segments="src tmp dst",
    note="Each partial sum is rounded to the element type. Rows are added in order, or with isBinary "
    "as a tree, which clobbers tmp.",
)
def _tcolsum(
    core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile], is_binary: bool = False
) -> None:
    if not (all(src.valid) and all(dst.valid)):
        return
    rows, cols = src.valid
    if is_binary:
        spare_joins = 0 if core.target is A2A3 else -1
        result = along(lambda numbers: _tree_sum(numbers, src.element, spare_joins), core.read(src), axis=0)
        clobber_corner(core, tmp, rows // 2, cols)
    else:
        result = _row_by_row(np.add, core.read(src))
    core.write(dst.window(1, cols), result)


def _candidate_columns(src: TileType) -> int:
    """What a2a3 keeps for a row: a value and an index for each register of it, then the values alone."""
    registers, block = ceil_div(src.valid_cols, lanes_of(src.element)), per_block(src.element)
    return (ceil_div(2 * registers, block) + ceil_div(registers, block)) * block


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


def _search(
    core: Core, find: Finder, axis: int, src: Tile, tmp: Tile | None, dst: Tile
) -> tuple[Cells, Cells]:
    """Writes where each line's extreme is. Returns the lines, and those positions."""
    cells, (rows, cols), lanes = core.read(src), src.valid, lanes_of(src.element)
    positions = reduce(find, cells, axis, to=dst.element)
    if axis == 0:
        clobber_start(core, tmp, 2 * min(cols, lanes) * src.element.size)
    elif core.target is A2A3 and cols > lanes:
        clobber_corner(core, tmp, rows, _candidate_columns(src.type))
    core.write(dst.window(*positions.shape), positions)
    return cells, positions


def _searches(name: str, formula: str, find: Finder, axis: int, rules: list[Rule], tmp_suits: Rule) -> None:
    def line_of(o: Operands, element: Element) -> TileType:
        return sized(o.src, cols=1, element=element) if axis else sized(o.src, rows=1, element=element)

    shared: dict[str, Any] = {
        "pipe": Pipe.V,
        "a2a3": [*_TMP_LIKE_SRC, tmp_suits],
        "a5": [row_major("tmp")],
        "elided": lambda o: {"dst": line_of(o, i32), "value": line_of(o, o.src.element)},
        "note": "Of equal elements the first wins. a2a3 clobbers tmp.",
    }

    @instruction(name, formula, rules=[*rules, element_in("dst", INT32)], segments="src tmp dst", **shared)
    def _position(core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
        if all(src.valid) and all(dst.valid):
            _search(core, find, axis, src, tmp, dst)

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
            cells, positions = _search(core, find, axis, src, tmp, dst)
            core.write(value.window(*positions.shape), gather(cells, positions, axis))


for _name, _noun, _find in (("argmax", "maximum", np.argmax), ("argmin", "minimum", np.argmin)):
    _searches(
        f"pto.trow{_name}",
        f"dst[i, 0] = the column of the {_noun} of src[i, :]",
        _find,
        axis=1,
        rules=[*_ROW_OPERANDS, *_ROW_SHAPES],
        tmp_suits=Rule(
            "tmp has room for a value and an index for each 256 bytes of src", _suits_a_row_search
        ),
    )
    _searches(
        f"pto.tcol{_name}",
        f"dst[0, j] = the row of the {_noun} of src[:, j]",
        _find,
        axis=0,
        rules=[
            *_COLUMN_OPERANDS,
            *plain("tmp"),
            Rule("dst has one valid row", if_static(lambda o: o.dst.valid_rows == 1)),
            _SOME_SRC,
            element_in("src", UP_TO_32_BITS),
        ],
        tmp_suits=Rule(
            "tmp has room for a value and an index for each 256 bytes of a row", _suits_a_column_search
        ),
    )
