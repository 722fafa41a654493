"""TMATMUL and TGEMV: from zero, onto an accumulator or from a bias, with or without MX scales."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.operands import Out
from ptodbg.isa.records import instruction
from ptodbg.isa.rules import each, laid_out, located, row_major, same_element, same_valid
from ptodbg.isa.tile.boxes import SCALES_OF, beside, check_packing, flat, in_bytes_along_k, packed
from ptodbg.isa.tile.product import MX_GROUP, mx_product, product
from ptodbg.isa.verify import Operands, Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import (
    FLOAT4,
    Element,
    bf16,
    f8e4m3,
    f8e5m2,
    f8e8m0,
    f16,
    f32,
    hif8,
    i8,
    i32,
    u8,
    u32,
)
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.ops import Op
from ptodbg.program.types import Layout, Space, TileType

Phase: TypeAlias = Literal["unspecified", "partial", "final"]

_LONGEST_SIDE = 4095
_MX_STEP = 64
_FP8 = (f8e4m3, f8e5m2)

# Execution


def _multiply(
    core: Core,
    is_gemv: bool,
    phase: Phase,
    lhs: Tile,
    rhs: Tile,
    dst: Tile,
    *,
    acc_in: Tile | None = None,
    bias: Tile | None = None,
    scales: tuple[Tile, Tile] | None = None,
) -> None:
    (m, k), n = (1, lhs.valid[1]) if is_gemv else lhs.valid, rhs.valid[1]
    if phase != "unspecified":
        core.fence("unit_flag")
    if not (m and k and n):
        return
    read_left = flat if is_gemv else _operand
    left = core.read(read_left(lhs, *in_bytes_along_k(lhs, m, k)))
    right = core.read(_operand(rhs, *in_bytes_along_k(rhs, k, n)))
    addend = None
    if acc_in:
        addend = core.read(_operand(_accumulated_onto(core, acc_in, dst), m, n))
    elif bias:
        addend = core.read(bias.window(1, n))
    if scales:
        left_scale = _read_scales(core, lhs, scales[0], read_left, m, k)
        right_scale = _read_scales(core, rhs, scales[1], _operand, k, n, k_axis=0)
        result = mx_product(left, left_scale, right, right_scale, addend)
    else:
        result = product(left, right, dst.element, addend)
    core.write(_operand(dst, m, n), result)
    _clobber_rest_of_boxes(core, dst, m, n)
    check_packing(core, dst)


def _clobber_rest_of_boxes(core: Core, dst: Tile, m: int, n: int) -> None:
    boxes = dst.type.packed(m, n)
    if boxes.shape != (m, n):
        row, col = np.ogrid[: boxes.rows, : boxes.cols]
        whole = Tile(boxes, dst.buffer, dst.offset, boxes, dst.allocation).window(*boxes.shape)
        whole.owner = dst
        core.clobber(whole.where((row >= m) | (col >= n)))


def _operand(tile: Tile, rows: int, cols: int) -> Place:
    return tile.window(rows, cols) if tile.type.space is Space.L1 else packed(tile, rows, cols)


def _accumulated_onto(core: Core, acc_in: Tile, dst: Tile) -> Tile:
    """The cube has one accumulator address, that of dst. A result in SSA form shares its input's bytes."""
    is_in_place = acc_in.buffer is dst.buffer and acc_in.offset == dst.offset
    if is_in_place or dst.type.elided or core.step.instruction.op.results:
        return acc_in
    is_placed = dst.buffer.is_whole_memory
    taken = "dst, as the chip does" if is_placed else "acc_in, as if the compiler gave both one address"
    message = (
        f"acc_in and dst are different bytes, and the cube adds onto dst alone; ptodbg adds onto {taken}"
    )
    core.report("target-dependent", message, "Pass the same tile as acc_in and dst.")
    return dst if is_placed else acc_in


def _read_scales(
    core: Core,
    operand: Tile,
    given: Tile,
    locate: Callable[[Tile, int, int], Place],
    *sizes: int,
    k_axis: int = 1,
) -> Cells:
    scales = beside(core, operand, given)
    if scales is not given and given.element is f8e8m0:
        if given.buffer.is_whole_memory:
            message = (
                f"the cube reads scales at {scales.offset:#x} of {scales.buffer.name}, not {given.offset:#x}"
            )
            core.report("target-dependent", message, "Place them with tget_scale_addr.")
        else:
            scales = given  # The compiler has yet to place it.
    if scales.element is not f8e8m0 and not scales.type.elided:  # Micro-ops fill such a stand-in with bytes.
        scales = Tile.at(replace(scales.type, element=f8e8m0), scales.buffer, scales.offset)
    rows, cols = (_groups(size) if axis == k_axis else size for axis, size in enumerate(sizes))
    place = locate(scales, rows, cols)
    place.owner = given
    return core.read(place)


# Rules


def _is_common_triple(o: Operands) -> bool:
    lhs, rhs, dst = o.lhs.element, o.rhs.element, o.dst.element
    if dst in (i32, u32):
        return lhs in (i8, u8) and rhs in (i8, u8)
    return dst is f32 and lhs is rhs and lhs in (f16, bf16, f32)


def _are_both(o: Operands, *groups: tuple[Element, ...]) -> bool:
    return o.dst.element is f32 and any(o.lhs.element in group and o.rhs.element in group for group in groups)


def _extents(tile: TileType) -> tuple[int, int]:
    """What the compiler compares: the valid sizes that it knows, else the shape."""
    rows, cols = tile.valid_sizes
    return tile.rows if rows is None else rows, tile.cols if cols is None else cols


def _sizes_agree(o: Operands) -> bool:
    (m, k), (depth, n) = _extents(o.lhs), _extents(o.rhs)
    return k == depth and _extents(o.dst) == (m, n)


def _sides(lowest: int, **options: Any) -> Rule:
    return Rule(
        f"M, K and N are from {lowest} to {_LONGEST_SIDE}",
        lambda o: all(lowest <= side <= _LONGEST_SIDE for side in (*o.lhs.valid, o.rhs.valid_cols)),
        **options,
    )


def _groups(k: int) -> int:
    return ceil_div(k, MX_GROUP)


def _scaling(role: str) -> Rule:
    spaces = (Space.SCALING, *SCALES_OF.values())
    return each(role, "is/are in the scaling space", lambda tile: tile.space in spaces or tile.elided)


def _if_typed(*rules: Rule) -> list[Rule]:
    """The manual's forms leave their types out, and our defaults for them are square f32 tiles."""

    def excused(rule: Rule) -> Rule:
        return replace(rule, holds=lambda o: o.dst.elided or rule.holds(o))

    return list(map(excused, rules))


_COMMON_TYPES = "lhs, rhs and dst hold i8, i8 and i32, or f16, bf16 or f32 twice and f32"
_PLACES = [located("lhs", Space.L0A), located("rhs", Space.L0B), located("dst", Space.L0C)]
_SHAPES = [Rule("lhs is M×K, rhs K×N and dst M×N", _sizes_agree), _sides(0)]
_A5_LAYOUTS = [laid_out("lhs dst", Layout.NZ), laid_out("rhs", Layout.ZN)]
_GEMV = [
    each(
        "lhs",
        "has just one row, since the cube reads it as one run of bytes",
        lambda tile: tile.rows == 1 or tile.cols <= tile.box[1] or tile.elided,
        at_run=True,
        kind="target-dependent",
        fix="Give lhs one row, or use tmatmul.",
    ),
    each("lhs dst", "has/have one valid row", lambda tile: tile.valid_rows == 1 or tile.elided),
    Rule(
        "lhs has as many valid columns as rhs has valid rows", lambda o: o.lhs.valid_cols == o.rhs.valid_rows
    ),
    Rule("rhs and dst have as many valid columns", lambda o: o.rhs.valid_cols == o.dst.valid_cols),
]
_STARTS = {
    "": [],
    ".acc": [located("acc_in", Space.L0C)],
    ".bias": [
        located("bias", Space.BIAS),
        each("bias", "has one row", lambda tile: tile.rows == 1 or tile.elided),
        same_element("bias dst"),
        row_major("bias"),
    ],
}
_ONLY_A5 = Rule("the chip has MX scales", lambda o: False, fix="Use --target a5.")
_MX = [
    Rule(
        "lhs and rhs both hold f8E4M3FN or f8E5M2, or both 4-bit floats, and dst f32",
        lambda o: _are_both(o, _FP8, FLOAT4),
    ),
    _sides(1),
    _scaling("lhs_scale rhs_scale"),
    Rule(
        f"lhs_scale is valid over M×⌈K/{MX_GROUP}⌉",
        lambda o: o.lhs_scale.valid == (o.lhs.valid_rows, _groups(o.lhs.valid_cols)),
    ),
    Rule(
        f"rhs_scale is valid over ⌈K/{MX_GROUP}⌉×N",
        lambda o: o.rhs_scale.valid == (_groups(o.lhs.valid_cols), o.rhs.valid_cols),
    ),
]
_MX_GEMV = [
    Rule(
        f"lhs_scale is 1×⌈K/{MX_GROUP}⌉, and rhs_scale has ⌈K/{MX_GROUP}⌉ rows and the columns of rhs",
        lambda o: (
            o.lhs_scale.shape == (1, _groups(o.lhs.valid_cols))
            and o.rhs_scale.shape == (_groups(o.lhs.valid_cols), o.rhs.cols)
        ),
    )
]
_MX_MATMUL = [
    Rule(
        f"the columns of lhs and the rows of rhs are multiples of {_MX_STEP}",
        lambda o: not (o.lhs.cols % _MX_STEP or o.rhs.rows % _MX_STEP),
    ),
    Rule(
        f"the scales have the shapes of lhs and rhs, with K divided by {MX_GROUP}",
        lambda o: (
            o.lhs_scale.shape == (o.lhs.rows, _groups(o.lhs.cols))
            and o.rhs_scale.shape == (_groups(o.lhs.cols), o.rhs.cols)
        ),
    ),
    laid_out("lhs_scale", Layout.ZZ),
    laid_out("rhs_scale", Layout.NN),
    each("lhs_scale rhs_scale", "has/have fractal=32", lambda tile: tile.fractal == 32),
]

# Records


def _record(name: str, start: str, is_mx: bool = False) -> Callable[[Callable[..., None]], object]:
    is_gemv = name == "tgemv"
    terms = (
        "lhs[i, k] * lhs_scale[i, k/32] * rhs[k, j] * rhs_scale[k/32, j]"
        if is_mx
        else "lhs[i, k] * rhs[k, j]"
    )
    first = {"": "", ".acc": "acc_in[i, j] + ", ".bias": "bias[0, j] + "}[start]
    formula = f"dst[i, j] = {first}sum over k of {terms}"
    a5 = [*_A5_LAYOUTS, *(_if_typed(*_SHAPES) if is_gemv else [])]
    if is_mx:
        a2a3 = [_ONLY_A5]
        a5 += _if_typed(*_MX, *(_MX_GEMV if is_gemv else _MX_MATMUL))
        a5 += _if_typed(same_element("acc_in dst"), same_valid("acc_in dst")) if start == ".acc" else []
    else:
        # The compiler leaves the types of some accumulating forms to the device library.
        a2a3 = [Rule(_COMMON_TYPES, _is_common_triple, at_run=start == ".acc")]
        a5.append(
            Rule(
                f"{_COMMON_TYPES}, or 8-bit floats and f32",
                lambda o: _is_common_triple(o) or _are_both(o, _FP8, (hif8,)),
                at_run=start == ".acc" and is_gemv,
            )
        )
    return instruction(
        f"pto.{name}{'.mx' * is_mx}{start}",
        formula.replace("[i,", "[0,") if is_gemv else formula,
        pipe=Pipe.M,
        rules=[*_PLACES, *(_GEMV if is_gemv else _SHAPES), *_STARTS[start]],
        a2a3=a2a3,
        a5=a5,
        elided=lambda o: o.dst.resized(
            1 if is_gemv else o.lhs.valid_rows, o.rhs.valid_cols, f32 if o.lhs.element.is_float else i32
        ),
        note="M and K are the valid sizes of lhs, and N is the valid columns of rhs. The cube takes each "
        "operand to be packed to those sizes, so a tile whose valid region leaves out whole boxes should be "
        "compact. The rest of dst's last boxes becomes undefined.",
    )


def _define(name: str) -> None:
    is_gemv = name == "tgemv"

    @_record(name, "")
    def _plain(core: Core, lhs: Tile, rhs: Tile, *, dst: Out[Tile], acc_phase: Phase = "unspecified") -> None:
        _multiply(core, is_gemv, acc_phase, lhs, rhs, dst)

    @_record(name, ".acc")
    def _acc(
        core: Core, acc_in: Tile, lhs: Tile, rhs: Tile, *, dst: Out[Tile], acc_phase: Phase = "unspecified"
    ) -> None:
        _multiply(core, is_gemv, acc_phase, lhs, rhs, dst, acc_in=acc_in)

    @_record(name, ".bias")
    def _bias(
        core: Core, lhs: Tile, rhs: Tile, bias: Tile, *, dst: Out[Tile], acc_phase: Phase = "unspecified"
    ) -> None:
        _multiply(core, is_gemv, acc_phase, lhs, rhs, dst, bias=bias)

    @_record(name, "", is_mx=True)
    def _mx(
        core: Core,
        lhs: Tile,
        lhs_scale: Tile,
        rhs: Tile,
        rhs_scale: Tile,
        *,
        dst: Out[Tile],
        acc_phase: Phase = "unspecified",
    ) -> None:
        _multiply(core, is_gemv, acc_phase, lhs, rhs, dst, scales=(lhs_scale, rhs_scale))

    @_record(name, ".acc", is_mx=True)
    def _mx_acc(
        core: Core,
        acc_in: Tile,
        lhs: Tile,
        lhs_scale: Tile,
        rhs: Tile,
        rhs_scale: Tile,
        *,
        dst: Out[Tile],
        acc_phase: Phase = "unspecified",
    ) -> None:
        _multiply(core, is_gemv, acc_phase, lhs, rhs, dst, acc_in=acc_in, scales=(lhs_scale, rhs_scale))

    @_record(name, ".bias", is_mx=True)
    def _mx_bias(
        core: Core,
        lhs: Tile,
        lhs_scale: Tile,
        rhs: Tile,
        rhs_scale: Tile,
        bias: Tile,
        *,
        dst: Out[Tile],
        acc_phase: Phase = "unspecified",
    ) -> None:
        _multiply(core, is_gemv, acc_phase, lhs, rhs, dst, bias=bias, scales=(lhs_scale, rhs_scale))


_define("tmatmul")
_define("tgemv")


def _scales_fit(o: Operands) -> bool:
    rows, cols = o.src.valid
    if o.src.space is Space.L0A:
        return bool((o.dst.shape, o.dst.valid) == ((o.src.rows, _groups(cols)), (rows, _groups(cols))))
    return bool((o.dst.shape, o.dst.valid) == ((_groups(rows), o.src.cols), (_groups(rows), cols)))


@instruction(
    "pto.tget_scale_addr",
    "dst is placed where the cube looks for the MX scales of src",
    a2a3=[_ONLY_A5],
    a5=[
        located("src", Space.L0A, Space.L0B),
        _scaling("dst"),
        *_if_typed(Rule(f"dst has the sizes of src, with K divided by {MX_GROUP}", _scales_fit)),
    ],
    note="That is a sixteenth of the address of src, in a memory of their own. The compiler moves this "
    "op ahead of a tmov that has just filled dst, so those scales come along.",
)
def _tget_scale_addr(core: Core, src: Tile, *, dst: Out[Tile], op: Op) -> None:
    placed = beside(core, src, dst)
    if placed is dst:
        return
    if _follows_tmov(core, op):
        with core.on(Pipe.MTE1):
            core.write(placed, core.read(dst))
    core.rebind(dst, placed)


def _follows_tmov(core: Core, op: Op) -> bool:
    users = [user for user in core.frame.routine.function.ops() if op.operands[-1] in user.operands]
    return any(user.name == "pto.tmov" for user in users[: users.index(op)][-1:])
