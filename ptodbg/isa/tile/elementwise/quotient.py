"""Elementwise division of tiles."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import distinct, element_in
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.pointwise import (
    A5_NUMBERS,
    MASK_NOTE,
    NUMBERS,
    TO_THE_LAST_PLACE,
    alike,
    coincide,
    deliver,
    holding,
    over,
    scalar_loop,
    walked_by_rows,
    without,
)
from ptodbg.isa.units.convert import cast_as_in_c
from ptodbg.isa.units.division import quotient, unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import divide, reciprocal
from ptodbg.numerics.elements import FLOATS, INT8, INT64, bf16


def _quotient(core: Core, dividend: Cells, divisor: Cells, divisor_role: str) -> Cells:
    if dividend.element in INT64:
        return unless_divided_by_zero(
            core, elementwise(divide, dividend, divisor), divisor, divisor_role, gives=0
        )
    return quotient(core, dividend, divisor, divisor_role)


@instruction(
    "pto.tdiv",
    "dst[i, j] = src0[i, j] / src1[i, j]",
    pipe=Pipe.V,
    rules=alike("src0 src1 dst"),
    **holding(FLOATS, without(A5_NUMBERS, *INT8, bf16)),
    **TO_THE_LAST_PLACE,
)
def _tdiv(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
    dividend, divisor = over(core, dst, src0, src1)
    deliver(core, dst, _quotient(core, dividend, divisor, "src1"))


def _is_scalar_loop(dst: Tile) -> bool:
    return dst.element.is_integer and dst.element not in INT64


_SCALAR_LOOP = scalar_loop("for integers of up to 32 bits", lambda o: _is_scalar_loop(o.dst))
_FILLS_DST_FIRST = Apart(
    "dst",
    "src",
    "it fills a float dst with the dividend before it reads src",
    on=A2A3,
    when=lambda o: o.dst.element.is_float,
)
_TDIVS: dict[str, Any] = {
    "pipe": Pipe.V,
    "also_on": [Pipe.S],
    "rules": alike("src dst", any_layout=True),
    "a2a3": [element_in("dst", NUMBERS), walked_by_rows("src dst")],
    "a5": [element_in("dst", without(A5_NUMBERS, bf16))],
    **TO_THE_LAST_PLACE,
    "note": "Integers are exact, and round toward zero. With a float dst at src's address, a2a3 "
    f"multiplies by 1 / scalar. {MASK_NOTE}",
}


def _divide(core: Core, src: Tile, dst: Tile, compute: Callable[[Cells], Cells]) -> None:
    if _is_scalar_loop(dst):
        with core.on(Pipe.S):
            core.write(dst, compute(*over(core, dst, src)))
    else:
        deliver(core, dst, compute(*over(core, dst, src)))


@instruction("pto.tdivs", "dst[i, j] = src[i, j] / scalar", hazards=[_SCALAR_LOOP], **_TDIVS)
def _tile_by_scalar(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
    divisor = cast_as_in_c(scalar, src.element)
    if core.target is A2A3 and src.element.is_float and coincide(src, dst):
        _divide(
            core, src, dst, lambda cells: elementwise(np.multiply, cells, elementwise(reciprocal, divisor))
        )
    else:
        _divide(core, src, dst, lambda cells: _quotient(core, cells, divisor, "scalar"))


@instruction(
    "pto.tdivs", "dst[i, j] = scalar / src[i, j]", hazards=[_SCALAR_LOOP, _FILLS_DST_FIRST], **_TDIVS
)
def _scalar_by_tile(core: Core, scalar: Scalar, src: Tile, *, dst: Out[Tile]) -> None:
    _divide(core, src, dst, lambda cells: _quotient(core, cast_as_in_c(scalar, src.element), cells, "src"))


@instruction(
    "pto.trecip",
    "dst[i, j] = 1 / src[i, j]",
    pipe=Pipe.V,
    rules=[*alike("src dst"), element_in("dst", FLOATS)],
    a2a3=[distinct("src dst", verifier_only=True)],
    hazards=[_FILLS_DST_FIRST],
    **TO_THE_LAST_PLACE,
)
def _trecip(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    deliver(core, dst, elementwise(reciprocal, *over(core, dst, src)))
