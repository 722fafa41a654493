"""TMOV, TEXTRACT and TINSERT: from one tile to another, in any of the on-chip memories."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, ResetsMask
from ptodbg.isa.define.operands import InOut, Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import laid_out, located, same_element
from ptodbg.isa.families import concatenate, convert
from ptodbg.isa.tile.cube.fractals import flat, in_bytes_along_k, in_pairs, packed
from ptodbg.isa.tile.moving import move_rules
from ptodbg.isa.tile.moving.paths import CUBE_INPUTS, Fixpipe, copy_row_major, load_cube_input, pipe_between
from ptodbg.isa.units.fixpipe import ReluMode, VectorCores
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, A5, BLOCK_BYTES, Pipe, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import f32, u8
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import Layout, Space, TileType

_FIXPIPE_NOTE = (
    "Out of L0C, each element is scaled by pre_quant_scalar or by its column's entry in fp, passes ReLU if "
    "asked, and is narrowed to dst; from i32 to i16 it is shifted right instead, by 1 more than bits 32:36 "
    "of that word. Fractals get whole blocks of each row. acc_to_vec_mode picks a vector core, or gives "
    "half to each."
)
_REARRANGES = Apart(
    "dst",
    "src",
    "it rearranges the elements a register at a time",
    on=A5,
    when=lambda o: o.src.type.space is Space.UB and o.src.type.layout is not o.dst.type.layout,
)
_INDICES_IN_FP = Clobbers(
    "64 bytes of an fp in UB, and one for each column of each 16 rows, unless grp_axis is axis0",
    lambda o: (
        flat(o.fp, 1, move_rules.scratch_bytes(*o.dst.valid))
        if move_rules.is_scratch(o.fp.type) and o.grp_axis != "axis0"
        else None
    ),
    on=A5,
    given="fp",
)


def _by_the_scalar_pipe(role: str, holds: Callable[[Any], bool] = lambda o: True) -> Borrows:
    return Borrows(
        0,
        before="V→S",
        after="S→V",
        when=lambda o: (
            o.src.type.space is o.dst.type.space is Space.UB
            and move_rules.is_one_element(getattr(o, role).type)
            and holds(o)
        ),
        case="for one element within UB,",
    )


def _copies_a_tail(role: str) -> ResetsMask:
    def applies(o: Any) -> bool:
        tile = getattr(o, role)
        is_in_ub = o.src.type.space is o.dst.type.space is Space.UB
        return bool(is_in_ub and tile.valid != (1, 1) and tile.valid[1] * tile.element.size % BLOCK_BYTES)

    return ResetsMask("within UB, for rows that end inside a block,", applies)


_SEGMENTS = "src index_row index_col dst fp pre_quant_scalar"
_SCALE_FRACTAL_ROWS = 16


@instruction(
    "pto.tmov",
    "dst[i, j] = src[i, j]",
    pipe=pipe_between,
    rules=move_rules.TMOV,
    a2a3=move_rules.TMOV_A2A3,
    a5=move_rules.TMOV_A5,
    hazards=[_REARRANGES, _INDICES_IN_FP],
    segments="src dst fp pre_quant_scalar",
    note=f"{_FIXPIPE_NOTE} With fp in UB as scratch space, it packs MX exponents into ZZ fractals instead. "
    "Within UB, a5 loads a register at each row, which is misaligned for a column-major tile. PTOAS "
    "reshapes such a move into one of rows, but in C++ nothing does. From UB to L1 it runs on MTE3, "
    "whatever PTOAS names, and copies row-major bytes without making fractals.",
)
def _tmov(
    core: Core,
    src: Tile,
    fp: Tile | None = None,
    pre_quant_scalar: Scalar | None = None,
    *,
    dst: Out[Tile],
    acc_to_vec_mode: VectorCores | None = None,
    relu_pre_mode: ReluMode = "no_relu",
    grp_axis: Literal["axis0", "axis1"] | None = None,
    st_phase: Literal["unspecified", "partial", "final"] = "unspecified",
) -> None:
    fixpipe = Fixpipe(fp, pre_quant_scalar, acc_to_vec_mode, relu_pre_mode)
    if fp and move_rules.is_scratch(fp.type):
        if grp_axis == "axis0":
            _fractal_column_exponents(core, src, dst)
        else:
            _fractal_row_exponents(core, src, dst)
    elif fixpipe.applies_to(src):
        # a5 takes a valid height that only the run knows to be that of a packed accumulator.
        declared = core.step.instruction.roles["src"].type
        is_packed = core.target is A5 and isinstance(declared, TileType) and declared.valid_sizes[0] is None
        fixpipe.move(core, _accumulator(core, src, dst, is_packed), dst)
    elif dst.type.space in CUBE_INPUTS:
        load_cube_input(core, src, dst)
    elif dst.type.space is Space.BIAS:
        core.write(flat(dst, *src.shape), convert(core.read(flat(src, *src.shape)), dst.element))
    elif dst.type.space is Space.SCALING:
        core.write(flat(dst, *src.shape), core.read(flat(src, *src.shape)))
    elif dst.type.space is Space.L1:
        _extract_to_l1(core, src, dst, 0, 0)
    else:
        _copy_within_ub(core, src, dst)


def _spell_tmov(suffix: str) -> None:
    """The ISA manual also names TMOV after the path that it takes."""

    @instruction(
        f"pto.tmov.{suffix}",
        "dst[i, j] = src[i, j], scaled by fp[0, j]" if suffix == "fp" else "dst[i, j] = src[i, j]",
        pipe=pipe_between,
        a2a3=[move_rules.ROUTES_A2A3],
        a5=[move_rules.ROUTES_A5],
        note="The same as pto.tmov.",
    )
    def _spelled(core: Core, src: Tile, fp: Tile | None = None, *, dst: Out[Tile]) -> None:
        _tmov(core, src, fp, dst=dst)


for _suffix in ("s2d", "m2l", "m2r", "m2b", "m2s", "a2v", "v2v", "fp"):
    _spell_tmov(_suffix)


@instruction(
    "pto.textract",
    "dst[i, j] = src[index_row + i, index_col + j]",
    pipe=pipe_between,
    rules=move_rules.TEXTRACT,
    a2a3=move_rules.TEXTRACT_A2A3,
    a5=move_rules.TEXTRACT_A5,
    hazards=[_by_the_scalar_pipe("dst"), _copies_a_tail("dst")],
    segments=_SEGMENTS,
    note="From L1 it moves whole fractals, valid or not, and starts on the edge of one, since the device "
    "drops an index's low bits. From L0C, and between NZ tiles on a5, it moves whole blocks of each row. "
    f"The entries of fp go with the columns of src. {_FIXPIPE_NOTE}",
)
def _textract(
    core: Core,
    src: Tile,
    index_row: int,
    index_col: int,
    pre_quant_scalar: Scalar | None = None,
    *,
    dst: Out[Tile],
    fp: Tile | None = None,
    acc_to_vec_mode: VectorCores | None = None,
    relu_pre_mode: ReluMode = "no_relu",
) -> None:
    fixpipe = Fixpipe(fp, pre_quant_scalar, acc_to_vec_mode, relu_pre_mode)
    if fixpipe.applies_to(src):
        rows, cols = src.valid if fixpipe.is_split else dst.valid
        cols = _in_whole_blocks(cols, dst, src.type.cols - index_col, dst.type.cols)
        fixpipe.move(core, src.window(rows, cols, index_row, index_col), dst, first=index_col)
    elif dst.type.space in CUBE_INPUTS:
        load_cube_input(core, src, dst, index_row, index_col)
    elif dst.type.space is Space.L1:
        _extract_to_l1(core, src, dst, index_row, index_col)
    else:
        rows, cols = dst.valid
        if core.target is A5 and dst.type.layout is Layout.NZ and not move_rules.is_one_element(dst.type):
            cols = _in_whole_blocks(cols, dst, src.type.cols - index_col, dst.type.cols)
        core.write(dst.window(rows, cols), core.read(src.window(rows, cols, index_row, index_col)))


@instruction(
    "pto.tinsert",
    "dst[index_row + i, index_col + j] = src[i, j]",
    pipe=pipe_between,
    rules=move_rules.TINSERT,
    a2a3=move_rules.TINSERT_A2A3,
    a5=move_rules.TINSERT_A5,
    hazards=[
        _by_the_scalar_pipe("src", lambda o: o.core.target is A2A3 or not o.src.type.layout.is_fractal),
        _copies_a_tail("src"),
    ],
    aliases={"pre_quant": "pre_quant_scalar"},
    segments=_SEGMENTS,
    note=f"{_FIXPIPE_NOTE} a5 copies whole blocks of each row of an NZ tile, and with a tinsert_mode whole "
    "fractals; a2a3 copies just the valid region. In a function with micro-ops, an f32 NZ tile in UB gets "
    "fractals 16 wide from L0C, not 8, since their back end does not split channels as the C++ library does.",
)
def _tinsert(
    core: Core,
    src: Tile,
    index_row: int,
    index_col: int,
    *,
    dst: InOut[Tile],
    fp: Tile | None = None,
    pre_quant_scalar: Scalar | None = None,
    acc_to_vec_mode: VectorCores | None = None,
    relu_pre_mode: ReluMode = "no_relu",
    tinsert_mode: Literal["split2", "split4"] | None = None,
) -> None:
    fixpipe = Fixpipe(fp, pre_quant_scalar, acc_to_vec_mode, relu_pre_mode)
    if fixpipe.applies_to(src):
        source = _accumulator(core, src, dst, True, index_row, index_col)
        fixpipe.move(core, source, _as_inserted_into(core, dst, index_row, index_col), index_row, index_col)
    elif dst.type.space is Space.L1 and src.type.layout is Layout.ROW_MAJOR:
        copy_row_major(core, src.place, dst, index_row, index_col, dst.type.cols)
    else:
        if src.type.layout.is_fractal and (halved := in_pairs(core, src)) is not src:
            index_row, index_col = in_bytes_along_k(src, index_row, index_col)
            src, dst = halved, in_pairs(core, dst)
        rows, cols = src.valid
        if tinsert_mode:
            rows = min(src.type.packed(rows, cols).rows, src.type.rows)
        if core.target is A5 and src.type.layout is Layout.NZ:
            cols = _in_whole_blocks(cols, dst, src.type.cols, dst.type.cols - index_col)
        core.write(dst.window(rows, cols, index_row, index_col), core.read(src.window(rows, cols)))


def _extracts_one_by_one(core: Core, dst: Tile, col: int) -> bool:
    return dst.valid == (1, 1) or (core.target is A2A3 and col % per_block(dst.element) != 0)


@instruction(
    "pto.textract.two",
    "dst0[i, j] = src[index_row0 + i, index_col0 + j], and dst1 likewise",
    pipe=Pipe.V,
    also_on=[Pipe.S],
    rules=[
        located("src dst0 dst1", Space.UB),
        same_element("src dst0 dst1"),
        laid_out("src", Layout.ROW_MAJOR),
        laid_out("dst0 dst1", Layout.NZ),
    ],
    hazards=[
        ResetsMask(),
        *(Apart(dst, "src", "it rearranges the elements as it reads them") for dst in ("dst0", "dst1")),
        Borrows(
            0,
            after="V→S S→V",
            when=lambda o: (
                _extracts_one_by_one(o.core, o.dst0, o.index_col0)
                or _extracts_one_by_one(o.core, o.dst1, o.index_col1)
            ),
            case="for one element, or on a2a3 from inside a block, in a scalar loop,",
        ),
    ],
    note="TEXTRACT with two destinations. Columns count 4-bit numbers singly.",
)
def _textract_two(
    core: Core,
    src: Tile,
    index_row0: int = 0,
    index_col0: int = 0,
    index_row1: int = 0,
    index_col1: int = 0,
    *,
    dst0: Out[Tile],
    dst1: Out[Tile],
) -> None:
    per_element = 2 if src.element.is_packed else 1
    for dst, row, col in ((dst0, index_row0, index_col0), (dst1, index_row1, index_col1)):
        rows, cols = dst.valid[0], dst.valid[1] // per_element
        core.write(dst.window(rows, cols), core.read(src.window(rows, cols, row, col // per_element)))


def _as_inserted_into(core: Core, dst: Tile, row: int, col: int) -> Tile:
    """Only the VPTO back end compiles micro-ops, and it leaves f32 in the accumulator's 16-wide fractals."""
    type = dst.type
    if (type.space, type.layout, type.element, type.fractal) != (Space.UB, Layout.NZ, f32, 512):
        return dst
    if not any(op.name.startswith(("pto.mte_", "pto.vecscope")) for op in core.frame.routine.function.ops()):
        return dst
    if row or col or type.cols > 16:
        message = (
            "beside micro-ops, dst gets f32 fractals 16 wide, but the chip places them as if they were 8"
        )
        core.report("target-dependent", message, "Insert into a row-major tile.")
    return replace(dst, storage=replace(dst.storage, fractal=1024))


def _in_whole_blocks(cols: int, dst: Tile, *limits: int) -> int:
    """Columns rounded up to dst's blocks or fractals, as far as the tiles have them."""
    unit = dst.type.fractal_shape[1] if dst.type.layout is Layout.NZ else per_block(dst.element)
    return max(cols, min(round_up(cols, unit), *limits))


def _accumulator(core: Core, src: Tile, dst: Tile, is_packed: bool, row: int = 0, col: int = 0) -> Place:
    """Its valid region. Into fractals, the chip moves all of its rows, and whole blocks of each."""
    rows, cols = src.valid
    if dst.type.layout.is_fractal:
        if src.storage.rows < src.type.rows and cols > src.type.fractal_shape[1]:
            message = (
                f"src is compact, with {src.storage.rows} rows to a column of fractals, but into fractals "
                f"the library reads it as if it had all {src.type.rows}"
            )
            core.report("target-dependent", message, "Give src the rows of its valid region.")
        rows = max(rows, min(src.storage.rows, src.type.rows, dst.type.rows - row))
        return src.window(rows, _in_whole_blocks(cols, dst, src.storage.cols, dst.type.cols - col))
    return packed(src, rows, cols) if is_packed else src.place


def _extract_to_l1(core: Core, src: Tile, dst: Tile, row: int, col: int) -> None:
    if src.type.layout is Layout.ROW_MAJOR:
        run = src.pointer.plus(row * src.valid[1] + col).window(dst.valid)
        copy_row_major(core, run, dst, 0, 0, dst.valid[1])
    else:
        rows, cols = map(min, dst.type.packed(*dst.valid).shape, dst.shape)
        core.write(dst.window(rows, cols), core.read(src.window(rows, cols, row, col)))


def _copy_within_ub(core: Core, src: Tile, dst: Tile) -> None:
    rows, cols = map(min, src.valid, dst.valid)
    if (
        core.target is A5
        and core.step.instruction.op.statement
        and not src.type.layout.outer_row_major
        and rows > 1
    ):
        message = (
            f"a5 loads a register at the start of each row of src, and takes those of a {src.type.layout} "
            f"tile to be {src.element.size} bytes apart, so the second load is not {BLOCK_BYTES}-byte "
            "aligned"
        )
        core.report("misaligned", message, move_rules.AS_A_ROW)
    if core.target is A2A3 and src.type.layout is dst.type.layout is Layout.ROW_MAJOR:
        block = per_block(src.element)
        cols = min(round_up(cols, block), src.type.cols, dst.type.cols)
    core.write(dst.window(rows, cols), core.read(src.window(rows, cols)))


def _fractal_row_exponents(core: Core, src: Tile, dst: Tile) -> None:
    """The exponents of each row lie side by side. The chip first zeroes src up to a whole fractal of rows."""
    rows, cols = dst.valid
    exponents = core.read(flat(src, rows, cols))
    if missing := -rows % _SCALE_FRACTAL_ROWS:
        zeros = Cells.of(np.zeros((missing, cols)), u8)
        core.write(src.pointer.plus(rows * cols).window(zeros.shape), zeros)
        exponents = concatenate([exponents, zeros], axis=0)
    _write_fractals(core, exponents, dst)


def _fractal_column_exponents(core: Core, src: Tile, dst: Tile) -> None:
    _write_fractals(core, core.read(src).transpose(), dst)


def _write_fractals(core: Core, exponents: Cells, dst: Tile) -> None:
    rows, cols = exponents.shape
    fractals = exponents.reshape(rows // _SCALE_FRACTAL_ROWS, _SCALE_FRACTAL_ROWS, cols // 2, 2).transpose(
        0, 2, 1, 3
    )
    core.write(dst.pointer.window(fractals.shape), fractals)
