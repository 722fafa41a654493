"""One element for each row, or for each column, spread over a tile: alone, or as an operand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, Hazard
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
from ptodbg.isa.tile.library import pitch
from ptodbg.isa.tile.lines import UP_TO_32_BITS, plain, unless_elided, unless_idle
from ptodbg.isa.tile.pointwise import (
    MASK_NOTE,
    NUMBERS,
    Precision,
    deliver,
    deliver_counted,
    first_bytes,
    tmp_apart,
)
from ptodbg.isa.units import maths
from ptodbg.isa.units.compare import maximum, minimum
from ptodbg.isa.units.convert import under_ctrl
from ptodbg.isa.units.division import quotient
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, REGISTER_BYTES, Pipe, per_block
from ptodbg.machine.values import Pointer, Tile
from ptodbg.numerics.elements import FLOATS, INT8, INT64, Array, Element, bf16, u8
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.traits import Trait
from ptodbg.program.types import Layout, Space, TileType

Combine: TypeAlias = Callable[[Core, Cells, Cells], Cells]
_A5_ELEMENTS = (*INT8, *NUMBERS)
_MAX_FIELD = 255
"""Of a2a3's repeat counts and strides."""
_UNREAD_LABELS = ("src1Col", "src0eqdst", "highPrecision")
"""Attributes that kernels carry and that the compiler never looks at."""


_MOVED: dict[str, Any] = {
    "a2a3": [element_in("src", UP_TO_32_BITS)],
    "a5": [element_in("src", UP_TO_32_BITS, verifier_only=True), element_in("src", (*UP_TO_32_BITS, *INT64))],
}


def _on_a5(elements: Sequence[Element]) -> list[Rule]:
    """The library also takes bf16 wherever it takes integers."""
    if elements is FLOATS:
        return [element_in("src0 src1 dst", elements)]
    return [element_in("src0 src1 dst", elements, verifier_only=True), element_in("dst", (*elements, bf16))]


def _goes_row_by_row(src: Tile, dst: Tile) -> bool:
    """a2a3 has one instruction only for a whole column of 16- or 32-bit elements, spread over one block."""
    is_whole = src.valid == src.shape == (dst.type.rows, 1) and dst.valid == dst.shape
    return all(dst.valid) and not (
        is_whole and dst.element.size > 1 and dst.type.cols == per_block(dst.element)
    )


def _lands_on_later_rows(o: Any) -> bool:
    """Whether a row of dst covers an element of src that is read in a later turn."""
    (rows, cols), size = o.dst.valid, o.dst.element.size
    if o.src.buffer is not o.dst.buffer or not (rows and cols):
        return False
    covering, byte = np.divmod(o.src.window(rows, 1).offsets().ravel() - o.dst.offset, pitch(o.dst))
    at_once = 1 if _goes_row_by_row(o.src, o.dst) else REGISTER_BYTES // BLOCK_BYTES
    is_sooner = covering // at_once < np.arange(rows) // at_once
    return bool(((covering >= 0) & (byte < cols * size) & is_sooner).any())


@instruction(
    "pto.trowexpand",
    "dst[i, j] = src[i, 0]",
    pipe=Pipe.V,
    rules=[
        located("src", Space.UB),
        laid_out("src", Layout.ROW_MAJOR, Layout.COL_MAJOR),
        *plain("dst"),
        same_element("src dst"),
        unless_idle(same("src dst", "valid rows", lambda tile: tile.valid_rows)),
        unless_idle(nonempty("src dst")),
    ],
    **_MOVED,
    also_on=[Pipe.S],
    hazards=[
        Borrows(
            0,
            before="V→S S→V",
            after="S→V",
            on=A2A3,
            when=lambda o: _goes_row_by_row(o.src, o.dst),
            case="unless it spreads a whole column over one block, it reads src on the scalar pipe, and",
        ),
        Apart("dst", "src", "it fills each row before it reads the next", when=_lands_on_later_rows),
    ],
)
def _trowexpand(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    if not all(dst.valid):
        return
    with core.on(Pipe.S if core.target is A2A3 and _goes_row_by_row(src, dst) else Pipe.V):
        column = core.read(src.window(dst.valid[0], 1))
    deliver_counted(core, dst, column.broadcast_to(dst.valid))


@instruction(
    "pto.tcolexpand",
    "dst[i, j] = src[0, j]",
    pipe=Pipe.V,
    rules=[
        *plain("src dst"),
        same_element("src dst"),
        Rule(
            "src and dst have the same valid columns",
            if_static(lambda o: o.src.valid_cols == o.dst.valid_cols),
        ),
    ],
    **_MOVED,
    hazards=[
        Apart(
            "dst",
            "src",
            "it reads src again for each row, which is safe only if src is one of them",
            when=lambda o: o.dst.valid[0] > 1 and (o.src.offset - o.dst.offset) % pitch(o.dst),
        )
    ],
    note="a2a3 copies whole 32-byte blocks, past the valid columns too. Valid columns that only the run "
    "knows may differ, as in DeepSeek's kernels: the device walks those of dst.",
)
def _tcolexpand(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    rows, cols = dst.valid
    if core.target is A2A3:
        cols = (
            min(round_up(cols, per_block(dst.element)), src.type.cols, dst.type.cols) if all(src.valid) else 0
        )
    if rows and cols:
        core.write(dst.window(rows, cols), core.read(src.window(1, cols)).broadcast_to((rows, cols)))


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
    same_element("tmp dst", verifier_only=True),
    Rule(
        "tmp holds 256 bytes for each 8 valid rows",
        lambda o: o.tmp.size >= _spread_bytes(o.dst.valid_rows),
        verifier_only=True,
    ),
]
_ROW_OPERANDS = [same_element("src0 src1 dst"), row_major("dst")]
_EITHER_WAY_ROUND = [
    same_element("tmp dst", verifier_only=True),
    unless_idle(nonempty("dst")),
    unless_idle(_SPREAD_SHAPE),
]
_ROW_NOTE = (
    "Either source may be the one that is spread. If it is row-major, its first 32 bytes repeat along the "
    "row. PTOAS's own a5 back end spreads only the first element, so MLIR on a5 does, and warns if that "
    f"matters. {MASK_NOTE}"
)


def _spread_of(o: Any) -> Tile:
    tile: Tile = getattr(o, _spread_role(o.src0.type, o.src1.type, o.dst.type))
    return tile


def _is_blocks(spread: Tile) -> bool:
    return spread.type.layout.outer_row_major and not spread.type.elided and spread.valid[1] > 1


def _hidden_scratch(o: Any) -> Place | None:
    """The library's own bytes matter only while the program keeps something there."""
    ub = o.dst.buffer
    if o.tmp or not ub.is_whole_memory or _spread_of(o).type.layout.outer_row_major or not all(o.dst.valid):
        return None
    place = Pointer(ub, u8, A2A3.usable_ub).window([_spread_bytes(o.dst.valid[0])])
    undefined = place.load()[1]
    return None if undefined is not None and undefined.all() else place


def _spread_apart(role: str) -> Apart:
    """a2a3 has copied a column before it writes."""

    def is_read_in_turn(o: Any) -> bool:
        spread = getattr(o, role)
        is_copied = o.core.target is A2A3 and not spread.type.layout.outer_row_major
        return spread.valid[1] < o.dst.valid[1] and o.dst.valid[0] > 1 and not is_copied

    return Apart("dst", role, f"a {role} that is spread is read a row at a time", when=is_read_in_turn)


_ROW_HAZARDS: list[Hazard] = [
    Clobbers(
        "256 bytes of tmp for each 8 rows",
        lambda o: first_bytes(o.tmp, _spread_bytes(o.dst.valid[0])),
        on=A2A3,
    ),
    Clobbers(f"as many from byte {A2A3.usable_ub} of UB, for a column without tmp", _hidden_scratch, on=A2A3),
    tmp_apart("src0 src1 dst"),
    _spread_apart("src0"),
    _spread_apart("src1"),
]


def _spread_along_rows(core: Core, spread: Tile, role: str, rows: int, cols: int) -> Cells:
    if not _is_blocks(spread):
        return core.read(spread.window(rows, 1))
    width = min(per_block(spread.element), cols)
    if core.target is A2A3 or core.step.instruction.op.statement:
        return core.read(spread.window(rows, width))[:, np.arange(cols) % width]
    blocks = core.read(spread.window(rows, min(width, spread.valid[1])))
    _warn_if_uneven(core, blocks, core.step.name_in(role))
    return blocks[:, :1]


def _warn_if_uneven(core: Core, blocks: Cells, name: str) -> None:
    bits, defined = blocks.values.view(blocks.element.unsigned.dtype), ~blocks.undefined_array
    uneven = ((bits != bits[:, :1]) & defined & defined[:, :1]).any(axis=1)
    if uneven.any():
        message = (
            f"the elements in row {uneven.argmax()} of {name} differ. ptodbg spreads the first, as PTOAS's "
            "own code does, but the PTO-ISA library repeats the whole 32 bytes"
        )
        fix = f"Fill each row of {name} with one value, or make it a column."
        core.report("target-dependent", message, fix)


def _expand_rows(core: Core, combine: Combine, src0: Tile, src1: Tile, dst: Tile) -> None:
    if not all(dst.valid):
        return
    rows, cols = dst.valid
    spread = _spread_role(src0.type, src1.type, dst.type)
    left, right = (
        _spread_along_rows(core, tile, role, rows, cols)
        if role == spread
        else core.read(tile.window(rows, cols))
        for role, tile in (("src0", src0), ("src1", src1))
    )
    deliver(core, dst, combine(core, left, right))


def _traits(combine: Combine) -> list[Trait]:
    return [Trait.HOST_ROUNDED] if combine is _exp_of_difference else []


def _fits_the_fields(o: Operands) -> bool:
    dst = o.dst
    if dst.valid_sizes[1] != dst.cols or dst.valid_rows <= 1:
        return True
    return bool(dst.valid_rows <= _MAX_FIELD and dst.cols * dst.element.size <= _MAX_FIELD * BLOCK_BYTES)


_NARROW_FIELDS = Rule(
    f"a dst whose columns are all valid has at most {_MAX_FIELD} valid rows, of at most {_MAX_FIELD} blocks",
    if_static(_fits_the_fields),
    severity="warning",
    fix="The library keeps both in 8 bits. Split the tile, or make its valid columns dynamic.",
)


def _by_row(name: str, formula: str, combine: Combine, rules: Sequence[Rule] = ()) -> None:
    @instruction(
        f"pto.trowexpand{name}",
        "dst[i, j] = " + formula.format("src0[i, j]", "src1[i, 0]"),
        pipe=Pipe.V,
        rules=[*_ROW_OPERANDS, *rules],
        a2a3=[element_in("dst", NUMBERS), *_ROW_TMP],
        a5=_on_a5(_A5_ELEMENTS),
        hazards=_ROW_HAZARDS,
        ignores=_UNREAD_LABELS,
        segments="src0 src1 tmp dst",
        note=_ROW_NOTE,
        traits=_traits(combine),
    )
    def _(core: Core, src0: Tile, src1: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
        _expand_rows(core, combine, src0, src1, dst)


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
            *of_the_verifier(same("src0 dst", "shape", lambda tile: tile.shape), same_valid("src0 dst")),
            Rule("one source has dst's valid region", lambda o: o.dst.valid in (o.src0.valid, o.src1.valid)),
            row_major("src0 src1 dst"),
            same("src1 dst", "valid columns", lambda tile: tile.valid_cols),
            same_element("src0 src1 dst", at_run=True),
        ],
        a2a3=[element_in("src0 src1 dst", a2a3), _NARROW_FIELDS],
        a5=_on_a5(a5),
        hazards=[
            Apart(
                "dst",
                "src1",
                "it reads that row again for each of dst's",
                on=A2A3,
                when=lambda o: o.src1.valid[0] < o.dst.valid[0],
            )
        ],
        traits=_traits(combine),
        note=f"In C++, either source may be the row. {MASK_NOTE}",
        ignores=["precisionType"] if combine is _quotient else [],
    )
    def _(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        if all(dst.valid):
            rows, cols = dst.valid
            heights = (1, rows) if _spread_role(src0.type, src1.type, dst.type) == "src0" else (rows, 1)
            left, right = core.read(src0.window(heights[0], cols)), core.read(src1.window(heights[1], cols))
            deliver(core, dst, combine(core, left, right))


def _mapping(function: Callable[[Array, Array], Array]) -> Combine:
    return lambda core, left, right: elementwise(function, left, right)


def _quotient(core: Core, dividend: Cells, divisor: Cells) -> Cells:
    return quotient(core, dividend, divisor, "src1")


def _exp_of_difference(core: Core, left: Cells, right: Cells) -> Cells:
    return elementwise(maths.exp, under_ctrl(core, elementwise(np.subtract, left, right)))


for _name, _formula, _function, _row_rules in (
    ("add", "{} + {}", np.add, [*of_the_verifier(same_valid("src0 dst"), row_major("src0")), _SPREAD_SHAPE]),
    ("sub", "{} - {}", np.subtract, []),
    ("mul", "{} * {}", np.multiply, []),
    ("max", "max({}, {})", maximum, _EITHER_WAY_ROUND),
    ("min", "min({}, {})", minimum, _EITHER_WAY_ROUND),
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
        Rule(
            "high_precision has a tmp",
            lambda o: o.precision_type == "default" or o.has("tmp"),
            verifier_only=True,
        ),
    ],
    a2a3=[element_in("dst", FLOATS), *_ROW_TMP],
    a5=_on_a5(_A5_ELEMENTS),
    hazards=_ROW_HAZARDS,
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
    _expand_rows(core, _quotient, src0, src1, dst)
