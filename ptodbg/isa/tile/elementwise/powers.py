"""Elementwise powers, roots, exponentials and logarithms of tiles."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, Hazard
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, row_major, same_element, same_valid
from ptodbg.isa.define.verify import Rule, of_the_verifier
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.pointwise import (
    PRECISION_SPELLINGS,
    SCALAR_MATCHES,
    TMP_IS_A_TILE_IN_UB,
    TO_THE_LAST_PLACE,
    Precision,
    alike,
    deliver,
    deliver_counted,
    first_bytes,
    has_room,
    holding,
    over,
    scalar_loop,
    tmp_apart,
    tmp_under_dst,
    unary,
)
from ptodbg.isa.units import maths
from ptodbg.isa.units.convert import cast_as_in_c, under_ctrl
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import reciprocal, rsqrt
from ptodbg.numerics.elements import FLOATS, SMALL_INTEGERS, bf16, f32
from ptodbg.program.traits import Trait

unary("texp", "e ** src[i, j]", maths.exp, **holding(FLOATS, FLOATS), **TO_THE_LAST_PLACE)
unary("tlog", "ln(src[i, j])", maths.log, **holding(FLOATS, FLOATS), **TO_THE_LAST_PLACE)
unary("tsqrt", "sqrt(src[i, j])", np.sqrt, **holding(FLOATS, FLOATS), **TO_THE_LAST_PLACE)


@instruction(
    "pto.trsqrt",
    "dst[i, j] = 1 / sqrt(src[i, j])",
    pipe=Pipe.V,
    rules=[
        *alike("src dst"),
        element_in("dst", FLOATS),
        Rule(
            "high_precision has a tmp",
            lambda o: o.precision_type == "default" or o.has("tmp"),
            verifier_only=True,
        ),
        *TMP_IS_A_TILE_IN_UB,
        has_room("32 bytes", lambda o: BLOCK_BYTES),
    ],
    aliases=PRECISION_SPELLINGS,
    segments="src dst tmp*",
    hazards=[
        Clobbers("32 bytes of tmp", lambda o: first_bytes(o.tmp, BLOCK_BYTES), on=A2A3),
        tmp_apart("src dst"),
    ],
    traits=[Trait.HOST_ROUNDED],
    note="The root is rounded to dst's type, and then divided into 1. Without tmp, a2a3 has one instruction, "
    "which gives only an estimate of ptodbg's result.",
)
def _trsqrt(
    core: Core,
    src: Tile,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    (cells,) = over(core, dst, src)
    if core.target is A2A3 and not tmp:
        deliver(core, dst, elementwise(rsqrt, cells))
    else:
        root = under_ctrl(core, elementwise(np.sqrt, cells))
        deliver_counted(core, dst, under_ctrl(core, elementwise(reciprocal, root)))


def _of_floats(o: Any) -> bool:
    return bool(o.dst.element.is_float)


def _power_hazards(sources: str) -> list[Hazard]:
    because = "it builds a float's power in dst, and then reads the sources again"
    return [
        tmp_under_dst(_of_floats),
        Apart("dst", sources, because, on=A2A3, when=_of_floats),
        tmp_apart(f"{sources} dst"),
        scalar_loop("for integers", lambda o: not _of_floats(o), on=A2A3),
        Borrows(0, after="V→S S→V", on=A2A3, when=_of_floats, case="for floats"),
    ]


def _raise(core: Core, dst: Tile, base: Tile, exponent: Tile | Cells) -> None:
    require_unsaturated(core, dst.element)
    is_scalar_loop = core.target is A2A3 and dst.element.is_integer
    with core.on(Pipe.S if is_scalar_loop else Pipe.V):
        (bases,) = over(core, dst, base)
        exponents = exponent if isinstance(exponent, Cells) else over(core, dst, exponent)[0]
        result = elementwise(maths.power, bases, exponents)
        if is_scalar_loop:
            core.write(dst, result)
        else:
            deliver(core, dst, result)


_POWER_TMP = of_the_verifier(
    Rule("integers take no tmp", lambda o: not o.has("tmp") or o.dst.element.is_float),
    same_element("tmp dst"),
    row_major("tmp"),
    same_valid("tmp dst"),
)
_POWER: dict[str, Any] = {
    "pipe": Pipe.V,
    "also_on": [Pipe.S],
    "traits": [Trait.HOST_ROUNDED],
    "aliases": PRECISION_SPELLINGS,
    "a2a3": [
        Rule("precisionType is the default", lambda o: o.precision_type == "default", verifier_only=True),
        element_in("dst", (*SMALL_INTEGERS, f32)),
        *of_the_verifier(has_room("a copy of dst", lambda o: o.dst.size)),
        Rule(
            "for floats, tmp has dst's valid region",
            lambda o: not _of_floats(o) or o.tmp.valid == o.dst.valid,
        ),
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
    hazards=_power_hazards("base exp"),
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
    _raise(core, dst, base, exp)


@instruction(
    "pto.tpows",
    "dst[i, j] = src[i, j] ** scalar",
    rules=[*alike("src dst"), SCALAR_MATCHES, *_POWER_TMP],
    hazards=_power_hazards("src"),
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
    _raise(core, dst, src, cast_as_in_c(scalar, src.element))
