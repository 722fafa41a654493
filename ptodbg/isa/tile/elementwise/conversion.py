"""TCVT: from one element type to another."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np

from ptodbg.isa.define.hazards import Clobbers
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import row_major
from ptodbg.isa.define.verify import Operands, Rule, of_the_verifier
from ptodbg.isa.tile.cube.fractals import in_pairs
from ptodbg.isa.tile.pointwise import (
    TMP_IS_A_TILE_IN_UB,
    deliver,
    first_bytes,
    has_room,
    tmp_apart,
    walked_by_rows,
)
from ptodbg.isa.units.convert import (
    ROUNDINGS,
    converted,
    converted_on,
    rounded_to_whole,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, A5, BLOCK_BYTES, Pipe, Target
from ptodbg.machine.values import Tile
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import (
    FLOAT4,
    FLOAT8,
    Element,
    bf16,
    f16,
    f32,
    hif8,
    i4x2,
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
)
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.types import TileType

RoundMode = Literal["NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD", "CAST_RINT"]
SatMode = Literal["ON", "OFF"]

_DESTINATIONS: dict[Target, dict[Element, tuple[Element, ...]]] = {
    A2A3: {
        f32: (f32, f16, bf16, i16, i32, i64),
        f16: (f32, i32, i16, i8, u8, i4x2),
        bf16: (f32, i32),
        i64: (f32, i32),
        i32: (f32, f16, i16, i64),
        i16: (f32, f16),
        **dict.fromkeys((i8, u8, i4x2), (f16,)),
    },
    A5: {
        f32: (f32, f16, bf16, i16, i32, i64, *FLOAT8),
        f16: (f32, i32, i16, i8, u8, hif8),
        bf16: (f32, f16, i32, *FLOAT4),
        i64: (f32, i32),
        i32: (f32, i64, i16, u16, u8),
        u32: (i16, u16, u8),
        i16: (f32, f16, i32, u32, u8),
        i8: (f16, i32, i16),
        u8: (f16, u16),
        **dict.fromkeys(FLOAT8, (f32,)),
        **dict.fromkeys(FLOAT4, (bf16,)),
    },
}
_WRAPPING = {(f16, u8), (f16, i8), (f16, i16), (f32, i16), (i32, i16), (i64, i32)}
"""Left to themselves, the device libraries saturate every other conversion to an integer."""
_THROUGH_I32 = {(f16, i8), (f16, i16), (f32, i16)}
"""To wrap these as PyTorch does, the libraries convert to i32 first. a2a3 needs a tmp for that."""
_DISPUTED = {
    (source, to)
    for source in (f32, bf16, i32, u32, i16)
    for to in _DESTINATIONS[A5][source]
    if (source, to) not in _WRAPPING and to not in (f32, hif8, u32, *FLOAT4)
}
"""The a5 conversions whose overflow, without a satmode, depends on the compiler's back end."""
_MAX_REPEATS = 255
_LANES = 64


@cache
def _rounding(mode: RoundMode, source: Element, to: Element) -> Rounding:
    if to is hif8:
        return Rounding.NEAREST_AWAY
    if mode == "NONE" or (mode == "ODD" and (source, to) != (f32, f16)):
        return Rounding.TRUNCATE if to.is_integer else Rounding.NEAREST_EVEN
    return ROUNDINGS[mode]


@cache
def _saturates(target: Target, source: Element, to: Element, mode: SatMode | None, has_tmp: bool) -> bool:
    if to in (f32, hif8):
        return False
    by_itself = (to.is_integer and (source, to) not in _WRAPPING) or to in FLOAT8
    if target is A2A3:
        return mode == "ON" or (by_itself and not has_tmp)
    has_no_wrapping_form = (source, to) == (i16, u32)
    return mode == "ON" or (by_itself and mode is None) or has_no_wrapping_form


def _check_range(core: Core, cells: Cells, to: Element) -> None:
    numbers, (lowest, highest) = cells.numbers, to.limits
    # The sum of their squares settles the usual case in one pass.
    if cells.element.is_float and float(np.vdot(numbers, numbers)) < (highest / 2) ** 2:
        return
    beyond = (numbers < lowest) | (numbers > highest)
    if np.count_nonzero(beyond) and (beyond := beyond & np.isfinite(numbers) & ~cells.undefined_array).any():
        at = tuple(np.argwhere(beyond)[0].tolist())
        message = (
            f"{numbers[at]} at {list(at)} does not fit {to} ({beyond.sum()} of {beyond.size} elements), and "
            "without a satmode it depends on the compiler's back end whether a5 saturates"
        )
        core.report("target-dependent", message, "Clamp the values first.")


def _exists(o: Operands) -> bool:
    return o.dst.element in _DESTINATIONS[o.target].get(o.src.element, ())


def _numbers(cols: int, element: Element) -> int:
    return cols * (2 if element.is_packed else 1)


def _same_valid_numbers(o: Operands) -> bool:
    src, dst = o.src, o.dst
    same_cols = _numbers(src.valid_cols, src.element) == _numbers(dst.valid_cols, dst.element)
    return bool(same_cols and src.valid_rows == dst.valid_rows)


def _same_numbers(o: Operands) -> bool:
    src, dst = o.src, o.dst
    return bool(src.rows == dst.rows and _numbers(src.cols, src.element) == _numbers(dst.cols, dst.element))


def _scratch_bytes(src: TileType, dst: TileType, sat_mode: SatMode | None) -> int:
    """a2a3 makes a float wrap to 8 or 16 bits by going through i32, in tmp."""
    if sat_mode == "ON" or not dst.element.is_integer or not all(dst.valid):
        return 0
    rows, cols = dst.valid
    if src.element is f32 and dst.element.size == 2:
        vectors, rest = divmod(cols, _LANES)
        tail = (min(rows, _MAX_REPEATS) - 1) * src.cols * 4 + round_up(4 * rest, BLOCK_BYTES) if rest else 0
        return max(4 * _LANES * min(vectors, _MAX_REPEATS), tail)
    if src.element is f16 and dst.element.size <= 2:
        width = min(cols, _LANES)
        for_bytes = 2 * _LANES + round_up(2 * width, BLOCK_BYTES) if dst.element.size == 1 else 0
        return max(round_up(4 * width, BLOCK_BYTES), for_bytes)
    return 0


_EXISTS = Rule(
    "it has a conversion from src's type to dst's", _exists, fix="Convert in two steps, through f32 or f16."
)


@instruction(
    "pto.tcvt",
    "dst[i, j] = src[i, j] in dst's type, rounded by rmode",
    pipe=Pipe.V,
    rules=[
        Rule(
            "only an f32 is rounded to its own type",
            lambda o: o.src.element is not o.dst.element or o.src.element is f32,
            at_run=True,
            fix="To round, convert to f32, round f32 to f32, and convert back. To copy, use pto.tmov.",
        ),
        # The compiler checks the pair only where it has a narrow float.
        replace(
            _EXISTS, holds=lambda o: {o.src.element, o.dst.element}.isdisjoint(FLOAT8 + FLOAT4) or _exists(o)
        ),
        replace(_EXISTS, at_run=True),
        Rule(
            "src and dst have the same shape, counting a packed pair as two",
            _same_numbers,
            verifier_only=True,
        ),
        Rule(
            "src and dst have the same valid region, counting a packed pair as two",
            _same_valid_numbers,
            verifier_only=True,
        ),
        Rule(
            "src and dst have the same valid region",
            lambda o: o.src.valid == o.dst.valid or _same_valid_numbers(o),
        ),
        *TMP_IS_A_TILE_IN_UB,
    ],
    a2a3=[
        *of_the_verifier(
            has_room(
                "the values as i32",
                lambda o: _scratch_bytes(o.src, o.dst, o.sat_mode if o.has("sat_mode") else None),
            )
        ),
        row_major("src dst", at_run=True, fix="View a column as a row with pto.treshape, and convert that."),
    ],
    a5=[walked_by_rows("src dst")],
    hazards=[
        Clobbers(
            "the start of tmp with up to a row as i32, when it wraps a float to 8 or 16 bits",
            lambda o: first_bytes(o.tmp, _scratch_bytes(o.src.type, o.dst.type, o.sat_mode)),
            on=A2A3,
            given="tmp",
        ),
        tmp_apart("src dst"),
    ],
    aliases={"satmode": "sat_mode"},
    segments="src tmp* dst",
    note="f32 to f32 rounds to an integer. ODD is for f32 to f16; elsewhere it is NONE, which truncates to "
    "an integer and rounds a float to nearest. hif8 always rounds ties away from zero, and never saturates. "
    "Without a satmode, f16 and bf16 overflow to infinity; f16 to 8 or 16 bits, f32 or i32 to i16, and i64 "
    "to i32 wrap; the rest saturate. There the manual and the C++ back end default to OFF, while a5's "
    "templates, whose tests run on devices, saturate. i16 to ui32 always saturates, and so does a float to "
    "i32 or i64 on a2a3 without tmp. Saturating turns NaN into 0. A float wraps to i8 or i16 by way of i32, "
    "so +inf gives -1, except on a2a3 without tmp. With CTRL[60] set, CTRL[48] says whether floats saturate.",
)
def _tcvt(
    core: Core,
    src: Tile,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    rmode: RoundMode = "CAST_RINT",
    sat_mode: SatMode | None = None,
) -> None:
    if {src.element, dst.element} & {*FLOAT4}:
        src, dst = in_pairs(core, src), in_pairs(core, dst)
    source, to, (rows, cols) = src.element, dst.element, dst.valid
    width = ceil_div(_numbers(cols, to), _numbers(1, source)) if source.is_packed or to.is_packed else cols
    cells = core.read(src.window(rows, width))
    rounding = _rounding(rmode, source, to)
    saturate = _saturates(core.target, source, to, sat_mode, tmp is not None)
    if core.target is A5 and sat_mode is None and (source, to) in _DISPUTED:
        _check_range(core, cells, to)
    if source is to is f32:
        result = rounded_to_whole(cells, rounding)
    elif not saturate and (source, to) in _THROUGH_I32 and (tmp or core.target is A5):
        result = converted(converted(cells, i32, rounding, saturate=core.target is A2A3), to)
    elif to.is_float and (source, to) != (bf16, f16):
        result = converted_on(core, cells, to, rounding, saturate=saturate)
    else:  # The library sets CTRL for these itself.
        result = converted(cells, to, rounding, saturate=saturate)
    deliver(core, dst, result if result.shape == dst.valid else result[:, :cols], is_arithmetic=False)
