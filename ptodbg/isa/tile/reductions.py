"""Each row, or each column, to one element."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart, Clobbers, Hazard, ResetsMask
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
from ptodbg.isa.define.verify import Operands, Rule, if_static, of_the_verifier
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.library import as_written, lie_alike, pitch, rows_from, with_a_scalar_loop
from ptodbg.isa.tile.lines import plain, sized, unless_elided, unless_idle
from ptodbg.isa.tile.moving.padding import rest_of_blocks
from ptodbg.isa.tile.pointwise import A5_NUMBERS, NUMBERS, under_vector_mask
from ptodbg.isa.units.convert import under_ctrl
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.reduce import (
    MAX,
    MIN,
    PRODUCT,
    SUM,
    Order,
    Reduction,
    by_halves,
    fold,
    grouped,
    in_turn,
    lane_by_lane,
    pair_by_pair,
    tree,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, A5, BLOCK_BYTES, Pipe, Target, lanes_of, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import FLOATS, INT8, INT64, Array, Element, bf16, f32
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.traits import Trait
from ptodbg.program.types import Layout, Space, TileType

ROW_OPERANDS = [
    *plain("src"),
    located("tmp dst", Space.UB),
    laid_out("dst", Layout.ROW_MAJOR, Layout.COL_MAJOR),
    Rule("a column-major dst has one column", lambda o: o.dst.layout is Layout.ROW_MAJOR or o.dst.cols == 1),
]
ROW_SHAPES = [
    nonempty("src"),
    same("src dst", "valid rows", lambda tile: tile.valid_rows),
    Rule("dst has one valid column", if_static(lambda o: o.dst.valid_cols == 1), verifier_only=True),
]
COLUMN_OPERANDS = [
    *plain("src dst"),
    unless_idle(same("src dst", "valid columns", lambda tile: tile.valid_cols)),
]
TMP_LIKE_SRC = of_the_verifier(
    same_element("src tmp"),
    Rule(f"tmp holds at least {BLOCK_BYTES} bytes", lambda o: o.tmp.size >= BLOCK_BYTES),
)
SOME_SRC = unless_idle(nonempty("src"))

_TUNED_SHAPES = ((64, 128), (32, 256), (16, 512), (8, 1024))
"""Of f32. a2a3 has code of its own for each."""


def has_work(o: Any) -> bool:
    return all(o.src.valid) and all(o.dst.valid)


def _is_tuned(src: TileType, dst: TileType) -> bool:
    is_whole = src.shape in _TUNED_SHAPES and src.element is f32 and src.valid_sizes == src.shape
    return is_whole and dst.layout is Layout.COL_MAJOR and dst.valid_sizes[1] == 1


def _takes_tuned_path(core: Core, src: Tile) -> bool:
    if core.target is not A2A3 or src.shape not in _TUNED_SHAPES:
        return False
    return _is_tuned(as_written(core, "src"), as_written(core, "dst"))


def _goes_by_blocks(reduction: Reduction, element: Element) -> bool:
    """a2a3 has no instruction that folds a register's integers, or multiplies its lanes."""
    return element.is_integer or reduction is PRODUCT


def _registers_in_pairs(lanes: int, lines: Array, combine: np.ufunc) -> Array:
    """a2a3's sum of long rows. An odd register out, and then the short one, join the first pair."""
    whole, rest = divmod(lines.shape[-1], lanes)
    registers = lines[:, : whole * lanes].reshape(len(lines), whole, lanes)
    pairs = combine(registers[:, :-1:2], registers[:, 1::2]) if whole > 1 else registers.copy()
    if whole > 1 and whole % 2:
        pairs[:, 0] = combine(pairs[:, 0], registers[:, -1])
    if rest:
        pairs[:, 0, :rest] = combine(pairs[:, 0, :rest], lines[:, -rest:])
    return tree(tree(pairs.swapaxes(1, 2), combine, odd="last"), combine)


def _in_turn_in_f32(lines: Array, combine: np.ufunc) -> Array:
    return in_turn(lines.astype(np.float32), combine)


@cache
def _row_order(target: Target, reduction: Reduction, element: Element, cols: int, is_tuned: bool) -> Order:
    lanes, block = lanes_of(element), per_block(element)
    if reduction is PRODUCT and target is A2A3:
        return lane_by_lane(block, between=in_turn, within=_in_turn_in_f32)
    if reduction is PRODUCT:
        return lane_by_lane(lanes, between=in_turn, within=by_halves)
    if cols <= lanes:
        return tree
    if target is not A2A3:
        return grouped(lanes, within=tree, between=in_turn)
    if is_tuned:
        by_blocks = lane_by_lane(block, between=tree, within=tree)
        return grouped(block if cols < block * lanes else lanes, within=tree, between=by_blocks)
    return partial(_registers_in_pairs, lanes)


def _partial_results(reduction: Reduction, src: TileType) -> int:
    """How many a2a3 keeps in tmp for each row, on its general path."""
    cols, lanes = src.valid_cols, lanes_of(src.element)
    if cols <= lanes or _goes_by_blocks(reduction, src.element):
        return 0
    return lanes * (max(cols // lanes // 2, 1) if reduction is SUM else 1)


def _row_scratch(reduction: Reduction, o: Any) -> Place | None:
    src, tmp, element = o.src, o.tmp, o.src.element
    if not (tmp and has_work(o)):
        return None
    if _goes_by_blocks(reduction, element):
        return rows_from(tmp, element, [per_block(element)])
    if _takes_tuned_path(o.core, src):
        return rows_from(tmp, element, [src.type.rows * src.type.cols // per_block(element)])
    return rows_from(tmp, element, (src.valid[0], _partial_results(reduction, src.type)), pitch(tmp))


def _row_hazards(reduction: Reduction) -> list[Hazard]:
    def by_blocks(o: Any) -> bool:
        return _goes_by_blocks(reduction, o.src.element) and has_work(o)

    def spoils_src(o: Any) -> bool:
        return bool(o.tmp and (not lie_alike(o.tmp, o.src) or by_blocks(o)))

    def lands_on_later_rows(o: Any) -> bool:
        is_buffered = o.core.target is A2A3 and _partial_results(reduction, o.src.type)
        return not is_buffered and o.dst.offset >= o.src.offset + pitch(o.src)

    used = "32 bytes of tmp"
    if reduction is not PRODUCT:
        width = "half a row's whole registers, or at least one," if reduction is SUM else "256 bytes"
        used += (
            f" for integers. For float rows over 256 bytes it takes {width} in a row of tmp for each row of "
            "src; for a whole f32 src of 64×128, 32×256, 16×512 or 8×1024 and a column-major dst, just 4 KB"
        )
    return [
        Clobbers(used, partial(_row_scratch, reduction), on=A2A3),
        Apart("tmp", "src", "it keeps partial results in tmp while it reads src", on=A2A3, when=spoils_src),
        Apart("dst", "src", "it stores each row's result before it reads the next", when=lands_on_later_rows),
        with_a_scalar_loop("for each row" if reduction is PRODUCT else "for integers", by_blocks),
    ]


def _under_control(core: Core, reduction: Reduction, src: Tile, result: Cells, *, counts: bool) -> Cells:
    """CTRL would saturate each step, which only an extreme is indifferent to."""
    if reduction.sign:
        result = under_ctrl(core, result) if src.element.is_float else result
    else:
        require_unsaturated(core, src.element)
    if core.target is not A2A3:
        return result
    is_long = src.valid[1] >= 2 * lanes_of(src.element)
    return under_vector_mask(core, src, result, counts=counts, has_whole_repeats=is_long)


def _row_reduction(name: str, noun: str, reduction: Reduction, a5: Sequence[Element], note: str) -> None:
    def keeps_rows_apart(o: Operands) -> bool:
        is_wide = o.tmp.cols >= _partial_results(reduction, o.src)
        return bool(is_wide or o.src.valid_rows <= 1 or _is_tuned(o.src, o.dst))

    @instruction(
        f"pto.trow{name}",
        f"dst[i, 0] = the {noun} of src[i, :]",
        traits=[] if reduction.sign else [Trait.HOST_ROUNDED],
        pipe=Pipe.V,
        rules=[*ROW_OPERANDS, same_element("src dst"), *map(unless_idle, ROW_SHAPES)],
        a2a3=[
            element_in("src", NUMBERS),
            *TMP_LIKE_SRC,
            unless_elided(
                Rule("a row of tmp holds the partial results of a row", keeps_rows_apart, at_run=True)
            ),
        ],
        a5=[element_in("src", a5)],
        elided=lambda o: sized(o.src, cols=1),
        hazards=_row_hazards(reduction),
        segments="src tmp dst",
        note=note,
    )
    def _(core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
        if all(src.valid) and all(dst.valid):
            cols, lanes, is_tuned = src.valid[1], lanes_of(src.element), _takes_tuned_path(core, src)
            order = _row_order(core.target, reduction, src.element, cols, is_tuned)
            result = fold(reduction, core.read(src), order=order)
            if core.control:
                counts = is_tuned or cols == lanes or _goes_by_blocks(reduction, src.element)
                result = _under_control(core, reduction, src, result, counts=counts)
            core.write(dst.window(*result.shape), result)


_EXTREME_NOTE = "The result is NaN if any element is, and +0 lies above -0."
_row_reduction(
    "sum",
    "sum",
    SUM,
    (*NUMBERS, *INT64),
    "Each step is rounded or wrapped, in the library's order. A register's lanes are added as a binary tree: "
    "a5 does that first and adds the results in turn, and a2a3 first adds the registers in pairs.",
)
_row_reduction(
    "prod",
    "product",
    PRODUCT,
    NUMBERS,
    "Each step is rounded or wrapped, in the library's order: lane by lane along the row, then the lanes.",
)
_row_reduction("max", "maximum", MAX, (*INT8, *NUMBERS, *INT64), _EXTREME_NOTE)
_row_reduction("min", "minimum", MIN, (*INT8, *NUMBERS, *INT64), _EXTREME_NOTE)


def _fold_columns(core: Core, reduction: Reduction, src: Tile, dst: Tile, *, as_tree: bool = False) -> None:
    if not (all(src.valid) and all(dst.valid)):
        return
    order: Order = in_turn if core.target is A2A3 else pair_by_pair
    if as_tree:
        order = partial(tree, odd="first" if core.target is A2A3 else "last")
    result = fold(reduction, core.read(src), 0, order=order)
    if core.control:
        counts = reduction is SUM or src.valid[1] >= lanes_of(src.element)
        result = _under_control(core, reduction, src, result, counts=counts)
    core.write(dst.window(1, src.valid[1]), result)


def _builds_on_a_later_row(o: Any) -> bool:
    return o.dst.offset != o.src.offset and not getattr(o, "is_binary", False)


_COLUMN_HAZARDS: list[Hazard] = [
    Clobbers(
        "the rest of dst's last 32-byte block",
        lambda o: rest_of_blocks(o.dst, 1, o.src.valid[1]) if has_work(o) else None,
        on=A2A3,
    ),
    Apart(
        "dst",
        "src",
        "it builds the result in dst, from the first row on",
        on=A2A3,
        when=_builds_on_a_later_row,
    ),
]
_ROW_BY_ROW = "Each step is rounded or wrapped. a2a3 takes the rows in turn, and a5 two at a time"


def _column_reduction(name: str, noun: str, reduction: Reduction, a5: Sequence[Rule]) -> None:
    @instruction(
        f"pto.tcol{name}",
        f"dst[0, j] = the {noun} of src[:, j]",
        traits=[] if reduction.sign else [Trait.HOST_ROUNDED],
        pipe=Pipe.V,
        rules=[*COLUMN_OPERANDS, same_element("src dst")],
        a2a3=[element_in("src", NUMBERS)],
        a5=a5,
        elided=lambda o: sized(o.src, rows=1),
        hazards=_COLUMN_HAZARDS,
        note=_EXTREME_NOTE if reduction.sign else f"{_ROW_BY_ROW}.",
    )
    def _(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
        _fold_columns(core, reduction, src, dst)


_COLUMNS_ON_A5 = [element_in("src", A5_NUMBERS), *of_the_verifier(SOME_SRC)]
_column_reduction("prod", "product", PRODUCT, [element_in("src", (*NUMBERS, bf16))])
_column_reduction("max", "maximum", MAX, _COLUMNS_ON_A5)
_column_reduction("min", "minimum", MIN, _COLUMNS_ON_A5)


def _holds_half_of_src(o: Operands) -> bool:
    return bool(o.tmp.size >= ceil_div(o.src.valid_rows, 2) * o.src.valid_cols * o.src.element.size)


def _sums_of_pairs(o: Any) -> Place | None:
    if not (o.tmp and o.is_binary and has_work(o)):
        return None
    (rows, cols), element = o.src.valid, o.src.element
    shape = (rows // 2, cols) if o.core.target is A2A3 else (max(rows // 2, 1), min(cols, lanes_of(element)))
    return rows_from(o.tmp, element, shape, pitch(o.tmp))


@instruction(
    "pto.tcolsum",
    "dst[0, j] = the sum of src[:, j]",
    traits=[Trait.HOST_ROUNDED],
    pipe=Pipe.V,
    rules=[
        *COLUMN_OPERANDS,
        *plain("tmp"),
        same_element("src dst"),
        same_element("src tmp", verifier_only=True),
        Rule(
            "a binary sum's tmp is as wide as src",
            lambda o: (
                not o.is_binary or o.tmp.cols * o.tmp.element.size >= o.src.valid_cols * o.src.element.size
            ),
        ),
        Rule(
            "a binary sum's tmp holds half of src's rows",
            lambda o: not o.is_binary or _holds_half_of_src(o),
            verifier_only=True,
        ),
    ],
    a2a3=[element_in("src", NUMBERS)],
    a5=_COLUMNS_ON_A5,
    elided=lambda o: sized(o.src, rows=1),
    hazards=[
        Clobbers("with isBinary a row of tmp for each two of src", _sums_of_pairs, on=A2A3),
        Clobbers("with isBinary up to 256 bytes of a row of tmp for each two of src", _sums_of_pairs, on=A5),
        Apart(
            "tmp",
            "src",
            "it keeps partial sums in tmp while it reads src",
            when=lambda o: o.tmp and not lie_alike(o.tmp, o.src),
        ),
        *_COLUMN_HAZARDS,
    ],
    segments="src tmp dst",
    note=f"{_ROW_BY_ROW}. With isBinary they add a tree, in which an odd row out joins the first pair on "
    "a2a3 and the last on a5.",
)
def _tcolsum(
    core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile], is_binary: bool = False
) -> None:
    _fold_columns(core, SUM, src, dst, as_tree=is_binary)


@instruction(
    "pto.tpairreducesum",
    "dst[i, j] = src[i, 2j] + src[i, 2j + 1]",
    pipe=Pipe.V,
    rules=[
        located("src dst", Space.UB),
        row_major("src dst"),
        same_element("src dst"),
        element_in("src", FLOATS),
        same_valid("src dst"),
    ],
    hazards=[
        ResetsMask("for rows that end inside a vector,", lambda o: o.dst.valid[1] % lanes_of(o.dst.element))
    ],
    note="Only the left half of dst is written. Where both types say that rows are wholly valid, the "
    "sums are packed row after row instead.",
)
def _tpairreducesum(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    rows, cols = dst.valid
    terms = core.read(src.window(rows, cols - cols % 2))
    sums = elementwise(np.add, terms[:, 0::2], terms[:, 1::2])
    is_dense = all(
        as_written(core, role).valid_sizes[1] == tile.type.cols for role, tile in (("src", src), ("dst", dst))
    )
    core.write(dst.pointer.window(sums.shape) if is_dense else dst.window(*sums.shape), sums)
