"""Elementwise powers, roots, exponentials and logarithms of tiles."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, row_major, same_element, same_valid
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.pointwise import (
    PRECISION_SPELLINGS,
    SCALAR_MATCHES,
    TMP_IS_A_TILE_IN_UB,
    TO_THE_LAST_PLACE,
    Precision,
    alike,
    cast,
    clobber_start,
    clobber_under,
    has_room,
    holding,
    over,
    unary,
)
from ptodbg.isa.units.maths import power
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import rsqrt
from ptodbg.numerics.elements import FLOATS, SMALL_INTEGERS, bf16, f32

unary("texp", "e ** src[i, j]", np.exp, **holding(FLOATS, FLOATS), **TO_THE_LAST_PLACE)
unary("tlog", "ln(src[i, j])", np.log, **holding(FLOATS, FLOATS), **TO_THE_LAST_PLACE)
unary("tsqrt", "sqrt(src[i, j])", np.sqrt, **holding(FLOATS, FLOATS), **TO_THE_LAST_PLACE)


@instruction(
    "pto.trsqrt",
    "dst[i, j] = 1 / sqrt(src[i, j])",
    pipe=Pipe.V,
    rules=[
        *alike("src dst"),
        element_in("dst", FLOATS),
        Rule("high_precision has a tmp", lambda o: o.precision_type == "default" or o.has("tmp")),
        *TMP_IS_A_TILE_IN_UB,
        has_room("32 bytes", lambda o: BLOCK_BYTES),
    ],
    aliases=PRECISION_SPELLINGS,
    segments="src dst tmp*",
    note=TO_THE_LAST_PLACE["note"] + " Without tmp, a2a3 gives only an estimate.",
)
def _trsqrt(
    core: Core,
    src: Tile,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    result = elementwise(rsqrt, *over(core, dst, src))
    clobber_start(core, tmp, BLOCK_BYTES)
    core.write(dst, result)


_POWER_TMP = [
    Rule("integers take no tmp", lambda o: not o.has("tmp") or o.dst.element.is_float),
    same_element("tmp dst"),
    row_major("tmp"),
    same_valid("tmp dst"),
]
_POWER: dict[str, Any] = {
    "pipe": Pipe.V,
    "aliases": PRECISION_SPELLINGS,
    "a2a3": [
        Rule("precisionType is the default", lambda o: o.precision_type == "default"),
        element_in("dst", (*SMALL_INTEGERS, f32)),
        has_room("a copy of dst", lambda o: o.dst.size),
    ],
    "a5": [
        element_in("dst", (*SMALL_INTEGERS, *FLOATS, bf16)),
        Rule(
            "high_precision is for floats", lambda o: o.precision_type == "default" or o.dst.element.is_float
        ),
        Rule("bf16 has high_precision", lambda o: o.dst.element is not bf16 or o.precision_type != "default"),
    ],
    "note": TO_THE_LAST_PLACE["note"] + " A negative power of an integer rounds toward zero, and is 0 for 0.",
}


@instruction(
    "pto.tpow",
    "dst[i, j] = base[i, j] ** exp[i, j]",
    rules=[*alike("base exp dst"), *_POWER_TMP],
    segments="base exp dst tmp*",
    **_POWER,
)
def _tpow(
    core: Core,
    base: Tile,
    exp: Tile,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    result = elementwise(power, *over(core, dst, base, exp))
    clobber_under(core, tmp, dst)
    core.write(dst, result)


@instruction(
    "pto.tpows",
    "dst[i, j] = src[i, j] ** scalar",
    rules=[*alike("src dst"), SCALAR_MATCHES, *_POWER_TMP],
    segments="src scalar dst tmp*",
    **_POWER,
)
def _tpows(
    core: Core,
    src: Tile,
    scalar: Scalar,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    result = elementwise(power, *over(core, dst, src), cast(scalar, src.element))
    clobber_under(core, tmp, dst)
    core.write(dst, result)
