"""TMATMUL and TGEMV: from zero, onto an accumulator or from a bias, with or without MX scales."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.tile.cube import matmul_rules
from ptodbg.isa.tile.cube.fractals import beside, check_packing, flat, in_bytes_along_k, k_aligned, packed
from ptodbg.isa.units.matmul import mx_groups, product, tf32_in_ctrl
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import f8e8m0, f32, i32
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

Phase: TypeAlias = Literal["unspecified", "partial", "final"]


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
    (m, k), n = (1, rhs.valid[0]) if is_gemv else lhs.valid, rhs.valid[1]
    if phase != "unspecified":
        core.fence("unit_flag")
    if not (m and k and n):
        return
    if rhs.type.is_k_aligned:
        lhs = k_aligned(lhs, True)
    read_left = flat if is_gemv else _operand
    left = core.read(read_left(lhs, *in_bytes_along_k(lhs, m, k)))
    right = core.read(_operand(rhs, *in_bytes_along_k(rhs, k, n)))
    addend = None
    if acc_in:
        addend = core.read(_operand(_accumulated_onto(core, acc_in, dst), m, n))
    elif bias:
        addend = core.read(bias.window(1, n))
    factors = scales and (
        _read_scales(core, lhs, scales[0], read_left, m, k),
        _read_scales(core, rhs, scales[1], _operand, k, n, k_axis=0),
    )
    result = product(
        left,
        right,
        f32 if scales else dst.element,
        addend,
        scales=factors,
        tf32=tf32_in_ctrl(core),
        is_hf32=core.target is A2A3,
    )
    core.write(_operand(dst, m, n), result)
    _clobber_rest_of_fractals(core, dst, m, n)
    check_packing(core, dst, m, n)


def _clobber_rest_of_fractals(core: Core, dst: Tile, m: int, n: int) -> None:
    fractals = dst.type.packed(m, n)
    if fractals.shape != (m, n):
        row, col = np.ogrid[: fractals.rows, : fractals.cols]
        whole = Tile(fractals, dst.buffer, dst.offset, fractals, dst.allocation).window(*fractals.shape)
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
    rows, cols = (mx_groups(size) if axis == k_axis else size for axis, size in enumerate(sizes))
    place = locate(scales, rows, cols)
    place.owner = given
    return core.read(place)


def _record(name: str, start: str, is_mx: bool = False) -> Callable[[Callable[..., None]], object]:
    is_gemv = name == "tgemv"
    terms = (
        "lhs[i, k] * lhs_scale[i, k/32] * rhs[k, j] * rhs_scale[k/32, j]"
        if is_mx
        else "lhs[i, k] * rhs[k, j]"
    )
    first = {"": "", ".acc": "acc_in[i, j] + ", ".bias": "bias[0, j] + "}[start]
    formula = f"dst[i, j] = {first}sum over k of {terms}"
    return instruction(
        f"pto.{name}.mx{start}" if is_mx else f"pto.{name}{start}",
        formula.replace("[i,", "[0,") if is_gemv else formula,
        traits=[Trait.HOST_ROUNDED],
        pipe=Pipe.M,
        **matmul_rules.of_product(start, is_gemv, is_mx),
        elided=lambda o: o.dst.resized(
            1 if is_gemv else o.lhs.valid_rows, o.rhs.valid_cols, f32 if o.lhs.element.is_float else i32
        ),
        note="M and K are the valid sizes of lhs, and N is the valid columns of rhs. The cube takes each "
        "operand to be packed to those sizes, so a tile whose valid region leaves out whole fractals should "
        "be compact. dst's fractals are 16×16 whatever its type says, and the rest of the last ones becomes "
        "undefined. The device library ignores an acc_in and adds onto dst, though the manual says "
        "otherwise. CTRL[46] rounds f32 operands to TF32.",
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


@instruction(
    "pto.tget_scale_addr",
    "dst is placed where the cube looks for the MX scales of src",
    a2a3=[matmul_rules.HAS_SCALES],
    a5=matmul_rules.TGET_SCALE_ADDR,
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
