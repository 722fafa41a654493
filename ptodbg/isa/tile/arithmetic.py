"""Elementwise arithmetic on tiles."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.operands import Out, Scalar
from ptodbg.isa.records import instruction
from ptodbg.isa.tile.pointwise import A5_NUMBERS, NUMBERS, binary, cast, holding, unary, with_scalar
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics import arithmetic

for _name, _expression, _function in (
    ("tadd", "{} + {}", np.add),
    ("tsub", "{} - {}", np.subtract),
    ("tmul", "{} * {}", np.multiply),
    ("tdiv", "{} / {}", arithmetic.divide),
    ("tmax", "max({}, {})", np.maximum),
    ("tmin", "min({}, {})", np.minimum),
):
    _types = holding(NUMBERS, A5_NUMBERS)
    binary(_name, _expression.format("src0[i, j]", "src1[i, j]"), _function, **_types)
    with_scalar(f"{_name}s", _expression.format("src[i, j]", "scalar"), _function, **_types)

for _name, _function in (
    ("abs", np.abs),
    ("neg", np.negative),
    ("relu", arithmetic.relu),
    ("exp", np.exp),
    ("log", np.log),
    ("sqrt", np.sqrt),
    ("rsqrt", arithmetic.rsqrt),
    ("recip", arithmetic.reciprocal),
):
    unary(f"t{_name}", f"{_name}(src[i, j])", _function, **holding(NUMBERS, A5_NUMBERS))


@instruction("pto.texpands", "dst[i, j] = scalar", pipe=Pipe.V)
def _texpands(core: Core, scalar: Scalar, *, dst: Out[Tile]) -> None:
    core.write(dst, cast(scalar, dst.element))
