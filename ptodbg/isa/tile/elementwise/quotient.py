"""Elementwise division of tiles."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import distinct, element_in
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.tile.pointwise import (
    A5_NUMBERS,
    NUMBERS,
    TO_THE_LAST_PLACE,
    alike,
    built_in,
    cast,
    coincide,
    holding,
    over,
    without,
)
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import divide, reciprocal
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import FLOATS, INT8, bf16, f16, f32


def _quotient(core: Core, dividend: Cells, divisor: Cells, divisor_role: str) -> Cells:
    result = elementwise(divide, dividend, divisor)
    if result.element.is_float:
        return result
    if core.target is A2A3:
        result = _through_floats(core, dividend, divisor, result)
    return unless_divided_by_zero(core, result, divisor, divisor_role)


def _as_float(integers: Cells) -> Cells:
    return convert(integers, f16 if integers.element.size == 2 else f32)


def _through_floats(core: Core, dividend: Cells, divisor: Cells, exact: Cells) -> Cells:
    """a2a3 has no integer division, and uses the float type of the same size."""
    quotient = elementwise(divide, _as_float(dividend), _as_float(divisor))
    result = convert(quotient, exact.element, Rounding.TRUNCATE, saturate=True)
    wrong = (result.values != exact.values) & (divisor.values != 0) & ~result.undefined_array
    if wrong.any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        message = (
            f"a2a3 divides {exact.element} through {quotient.element}, so at {list(at)} it gives "
            f"{result.values[at]} for {exact.values[at]} ({wrong.sum()} of {wrong.size} elements)"
        )
        core.report("inexact", message, f"Keep both operands exact in {quotient.element}, or use a5.")
    return result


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
    core.write(dst, _quotient(core, dividend, divisor, "src1"))


_TDIVS: dict[str, Any] = {
    "pipe": Pipe.V,
    "rules": alike("src dst", any_layout=True),
    **holding(NUMBERS, without(A5_NUMBERS, bf16)),
    **TO_THE_LAST_PLACE,
    "note": "Integers round toward zero. a2a3 divides them as floats of the same size, which it leaves in "
    "src. With a float dst at src's address, a2a3 multiplies by 1 / scalar.",
}


def _read_dividing(core: Core, src: Tile, dst: Tile) -> Cells:
    (cells,) = over(core, dst, src)
    if core.target is A2A3 and src.element.is_integer:
        core.write(src.window(*dst.valid), _as_float(cells))
    return cells


@instruction("pto.tdivs", "dst[i, j] = src[i, j] / scalar", **_TDIVS)
def _tile_by_scalar(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
    dividend, divisor = _read_dividing(core, src, dst), cast(scalar, src.element)
    if core.target is A2A3 and src.element.is_float and coincide(src, dst):
        core.write(dst, elementwise(np.multiply, dividend, elementwise(reciprocal, divisor)))
    else:
        core.write(dst, _quotient(core, dividend, divisor, "scalar"))


@instruction("pto.tdivs", "dst[i, j] = scalar / src[i, j]", **_TDIVS)
def _scalar_by_tile(core: Core, scalar: Scalar, src: Tile, *, dst: Out[Tile]) -> None:
    result = _quotient(core, cast(scalar, src.element), _read_dividing(core, src, dst), "src")
    core.write(dst, built_in(core, dst, result, src))


@instruction(
    "pto.trecip",
    "dst[i, j] = 1 / src[i, j]",
    pipe=Pipe.V,
    rules=[*alike("src dst"), element_in("dst", FLOATS)],
    a2a3=[distinct("src dst")],
    **TO_THE_LAST_PLACE,
)
def _trecip(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
    core.write(dst, built_in(core, dst, elementwise(reciprocal, *over(core, dst, src)), src))
