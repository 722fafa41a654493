"""TQUANT.MX: each group of 32 elements becomes narrow floats that share one power of two."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each, element_in, located, nonempty, row_major, same_element
from ptodbg.isa.define.verify import Operands, Rule, of_the_verifier
from ptodbg.isa.families import concatenate, elementwise, reduce
from ptodbg.isa.tile.library import pitch, rows_from
from ptodbg.isa.units.convert import converted
from ptodbg.isa.units.ctrl import saturates
from ptodbg.isa.units.matmul import MX_GROUP
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import INT8, Array, Element, bf16, f4e2m1x2, f8e4m3, f16, f32, u8
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.types import Space, TileType

_BIAS, _LARGEST, _NAN = 127, 254, 255
"""Of an E8M0 exponent."""
_MANTISSA_BITS = 23
_FORMATS = {"MXFP8": f8e4m3, "MXFP4_E2M1": f4e2m1x2}


def _ocp_exponent(largest: Array, to: Element) -> Array:
    """The exponent of the group's largest magnitude, less that of the format's."""
    biased = largest.view(np.int32) >> _MANTISSA_BITS
    return np.where(np.isnan(largest), _NAN, np.maximum(biased - int(np.log2(to.limits[1])), 0))


def _nv_exponent(largest: Array, to: Element) -> Array:
    """The least power of two that brings the group's largest magnitude within the format."""
    ratio = largest * (np.float32(1) / np.float32(to.limits[1]))
    biased = (ratio.view(np.int32) - 1 >> _MANTISSA_BITS) + 1
    return np.select([np.isnan(ratio), ratio <= 2.0**-_BIAS], [_NAN, 0], np.minimum(biased, _LARGEST))


def _reciprocal_scale(exponent: Array) -> Array:
    return np.where(exponent == _NAN, np.nan, np.ldexp(1.0, _BIAS - exponent.astype(np.int32)))


def _scaled_for_fp4(numbers: Array, scale: Array) -> Array:
    """The format has no NaN, and the device gives its largest number instead."""
    return np.where(np.isnan(product := numbers * scale), np.inf, product)


def _is_flat(exp: TileType) -> bool:
    return exp.rows == 1


def _repeats_scaling(src: TileType, exp: TileType) -> bool:
    """Whether the device takes its unrolled path, which stores each scale twice."""
    size = prod(src.shape)
    return (
        src.element is f32
        and _is_flat(exp)
        and size > 1024
        and size % 256 == src.valid_rows * src.cols % 256 == 0
    )


def _groups(o: Operands) -> tuple[int, int]:
    rows, cols = o.src.valid
    return (rows // MX_GROUP, cols) if o.grp_axis == "axis0" else (rows, cols // MX_GROUP)


def _has_group_shape(role: str) -> Rule:
    def holds(o: Operands) -> bool:
        rows, cols = _groups(o)
        if role == "exp" and o.interleave:
            return bool(rows % 2 == 0 and o.exp.valid == (rows // 2, 2 * cols))
        flat = [(1, rows * cols)] if o.grp_axis == "axis1" else []
        return o[role].valid in [(rows, cols), *flat]

    return Rule(f"{role} has a valid element for each group", holds, verifier_only=True)


def _pack(o: Operands) -> int:
    return 2 if o.quant_type == "MXFP4_E2M1" else 1


def _is_one_run(o: Operands) -> bool:
    return bool(
        o.src.valid_cols == o.src.cols
        and o.dst.rows == 1
        and o.dst.valid_cols * _pack(o) >= prod(o.src.valid)
    )


def _scaling_room(o: Operands) -> int:
    """In bytes. The device stores scales under a mask, except where it stores each twice."""
    size = int(prod(_groups(o)) * o.src.element.size)
    return round_up(2 * size, 256) if _repeats_scaling(o.src, o.exp) else size


def _along(axis: str, text: str, holds: Callable[[Operands], object]) -> Rule:
    return Rule(f"with grpAxis {axis}, {text}", lambda o: o.grp_axis != axis or holds(o))


_TILES = "src dst exp max scaling exp_zz"
_RULES = [
    located(_TILES, Space.UB),
    row_major(_TILES),
    each(
        _TILES,
        "has/have a valid region that is known at compile time",
        lambda t: None not in t.valid_sizes,
        verifier_only=True,
    ),
    element_in("src", (f32, f16, bf16)),
    same_element("src max scaling"),
    element_in("exp exp_zz", INT8),
    Rule(
        "dst holds bytes for MXFP8, and f4E2M1x2 for MXFP4_E2M1",
        lambda o: o.dst.element in (INT8 if _pack(o) == 1 else (f4e2m1x2,)),
    ),
    Rule("MXFP4_E2M1 has an f16 or bf16 src", lambda o: _pack(o) == 1 or o.src.element is not f32),
    Rule("exp_zz and storeMode come together", lambda o: o.has("exp_zz") == o.has("store_mode")),
    Rule("storeMode has the ocp scale", lambda o: not o.has("store_mode") or o.quant_scale_alg == "ocp"),
    nonempty("src"),
    Rule(
        "src's valid region is whole groups of 32",
        lambda o: prod(_groups(o)) * MX_GROUP == prod(o.src.valid),
        verifier_only=True,
    ),
    Rule(
        "src has room for whole groups of 32",
        lambda o: (o.src.valid_rows if o.grp_axis == "axis0" else o.src.cols) % MX_GROUP == 0,
    ),
    Rule(
        "dst has src's valid region, counting a packed pair as two",
        lambda o: (o.dst.valid_rows, o.dst.valid_cols * _pack(o)) == o.src.valid,
        verifier_only=True,
    ),
    Rule(
        "dst has src's row length, counting a packed pair as two",
        lambda o: (
            o.dst.cols * _pack(o) == o.src.cols or (o.grp_axis, _pack(o)) == ("axis0", 1) or _is_one_run(o)
        ),
        verifier_only=True,
    ),
    *map(_has_group_shape, ("exp", "max", "scaling")),
    Rule("exp_zz has a valid element for each group", lambda o: prod(o.exp_zz.valid) == prod(_groups(o))),
    Rule(
        "a padded 16-bit src whose rows divide a vector fills whole vectors",
        lambda o: (
            o.src.element is f32
            or o.src.valid_cols == o.src.cols
            or 128 % o.src.cols
            or o.src.valid_rows * o.src.cols % 128 == 0
        ),
    ),
    _along("axis0", "there is no exp_zz", lambda o: not o.has("exp_zz")),
    _along(
        "axis0", "max and scaling have src's row length", lambda o: o.max.cols == o.scaling.cols == o.src.cols
    ),
    _along(
        "axis0",
        "exp has src's row length, or if interleaved twice that, in whole blocks, and a row for 64 of src's",
        lambda o: (
            (o.exp.rows * 2 * MX_GROUP, o.exp.cols) == (o.src.rows, ceil_div(o.src.cols, 16) * 32)
            if o.interleave
            else o.exp.cols == o.src.cols
        ),
    ),
    _along(
        "axis0", "only a 16-bit src is interleaved", lambda o: not o.interleave or o.src.element is not f32
    ),
    _along(
        "axis0",
        "packed rows from f16 are whole blocks",
        lambda o: _pack(o) == 1 or o.src.element is not f16 or o.src.cols % 64 == 0,
    ),
    _along("axis1", "exp is not interleaved", lambda o: not o.interleave),
    _along(
        "axis1",
        "max and scaling have no gaps between their valid rows",
        lambda o: all(tile.valid_rows == 1 or tile.valid_cols == tile.cols for tile in (o.max, o.scaling)),
    ),
    *of_the_verifier(
        _along(
            "axis1", "exp has one row if just one is valid", lambda o: _is_flat(o.exp) or o.exp.valid_rows > 1
        )
    ),
    _along(
        "axis1",
        "a flat exp has a src without padding",
        lambda o: not _is_flat(o.exp) or o.src.cols == o.src.valid_cols,
    ),
    *of_the_verifier(
        _along(
            "axis1",
            "a 16-bit src has a flat exp and the ocp scale",
            lambda o: o.src.element is f32 or (_is_flat(o.exp) and o.quant_scale_alg == "ocp"),
        ),
        _along(
            "axis1",
            "with a flat exp scaling has room for whole vectors of scales",
            lambda o: not _is_flat(o.exp) or o.scaling.size >= round_up(_scaling_room(o), 256),
        ),
    ),
    _along("axis1", "scaling has room for the scales", lambda o: o.scaling.size >= _scaling_room(o)),
]


@instruction(
    "pto.tquant.mx",
    "for each group of 32: max = its largest magnitude; scaling = 2 ** (127 - exp); dst = src * scaling",
    pipe=Pipe.V,
    rules=[
        Rule(
            "there is no exp_zz, whose deprecated layouts ptodbg does not model",
            lambda o: not o.has("exp_zz"),
            kind="unsupported",
            fix="Rearrange exp with a pto.tmov of its own.",
        )
    ],
    a2a3=[ONLY_ON_A5],
    a5=_RULES,
    segments="src dst exp max scaling exp_zz*",
    note="It rounds to nearest even, as the device does; the ISA manual says stochastic rounding. With an "
    "f16 src, scaling holds the bits of a bf16, and so does max under the ocp scale. The device stores each "
    "scale twice for an f32 src of over 1,024 elements with a flat exp.",
)
def _tquant_mx(
    core: Core,
    src: Tile,
    *,
    dst: Out[Tile],
    exp: Out[Tile],
    max: Out[Tile],
    scaling: Out[Tile],
    exp_zz: Out[Tile] | None = None,
    quant_type: Literal["MXFP8", "MXFP4_E2M1"],
    quant_scale_alg: Literal["ocp", "nv"] = "ocp",
    store_mode: Literal["nd", "nz"] | None = None,
    grp_axis: Literal["axis0", "axis1"] = "axis1",
    interleave: bool = False,
) -> None:
    to, (rows, cols), down = _FORMATS[quant_type], src.valid, grp_axis == "axis0"
    numbers = core.read(src)
    if not down and cols % MX_GROUP:
        numbers = concatenate([numbers, Cells.of(np.zeros((rows, -cols % MX_GROUP)), src.element)])
        cols = round_up(cols, MX_GROUP)
    grouped = (rows // MX_GROUP, MX_GROUP, cols) if down else (rows, cols // MX_GROUP, MX_GROUP)
    groups = numbers.reshape(*grouped)
    largest = reduce(np.max, elementwise(np.abs, groups), axis=1 if down else 2)
    if src.element is f16 and quant_scale_alg == "ocp":
        largest = converted(largest, bf16, Rounding.TRUNCATE)
    rule = _ocp_exponent if quant_scale_alg == "ocp" else _nv_exponent
    exponents = elementwise(partial(rule, to=to), largest, to=u8)
    scales = elementwise(_reciprocal_scale, exponents, to=f32 if src.element is f32 else bf16)
    scaled = elementwise(_scaled_for_fp4 if to.is_packed else np.multiply, groups, scales, to=f32)

    if src.element is not f32 and (padding := src.type.cols - src.valid[1]):
        core.write(src.window(rows, padding, col=src.valid[1]), Cells.of(0, src.element))
    lines = len(groups.values)
    _write_groups(core, max, largest.reshape(lines, -1), is_flat=not down)
    if interleave:
        exponents = exponents.reshape(-1, 2, cols).transpose(0, 2, 1)
    _write_groups(core, exp, exponents.reshape(len(exponents.values), -1), is_flat=_is_flat(exp.type))
    if not down and _repeats_scaling(src.type, exp.type):
        core.write(scaling.pointer.window((scales.values.size, 2)), scales.reshape(-1, 1))
    else:
        _write_groups(core, scaling, scales.reshape(lines, -1), is_flat=not down)
    result = converted(scaled.reshape(rows, -1), to, saturate=saturates(core, to, True), keep_nan=True)
    # The device takes dst's pitch from src, except for bytes that are grouped down the columns.
    row_bytes = dst.type.cols if down and not to.is_packed else src.type.cols // (2 if to.is_packed else 1)
    if row_bytes == dst.type.cols:
        core.write(dst.window(*result.shape), result)
    elif place := rows_from(dst, dst.element, result.shape, row_bytes):
        core.write(place, result)


def _write_groups(core: Core, tile: Tile, cells: Cells, *, is_flat: bool) -> None:
    """The device never asks for this tile's valid region."""
    if prod(tile.valid) == cells.values.size:
        core.write(tile, cells.reshape(*tile.valid))
    elif place := rows_from(tile, tile.element, cells.shape, None if is_flat else pitch(tile)):
        core.write(place, cells)
