"""LayerNorm backwards."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    REUSE,
    Tmp,
    approximated,
    call,
    in_whole_blocks,
    positive,
    read,
    reused,
    scratch_on_a2a3,
    write,
)
from ptodbg.isa.ascendc.high_level.tilings import fields_of, trust_tiling
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.families import convert, elementwise, reinterpret
from ptodbg.isa.units.reduce import SUM, fold
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, f32

_RULES = (
    element_in("dy", FLOATS),
    positive("tiling_b_length tiling_s_length tiling_h_length"),
    in_whole_blocks("tiling_h_length", "dy"),
)
_NOTE = "It works on whole rows, so what pads them must be 0."
_WHEN_REUSED = "on a2a3 with is_reuse_source"


def _spoilt_elements(o: Any) -> int:
    is_spoilt = o.is_reuse_source and o.dy.element is f32 and o.core.target is A2A3
    return o.tiling_b_length * o.tiling_s_length * o.tiling_h_length if is_spoilt else 0


def _write(core: Core, dst: Pointer, result: Cells) -> None:
    write(core, dst, approximated(core, convert(result, dst.element)), in_place=True)


@call(
    "LayerNormGrad",
    "dx = the gradient of LayerNorm by src, along H; normalised = (src - mean) / sqrt(variance + epsilon)",
    *_RULES,
    each("info_data_format", "is ND", lambda format: format == "ND"),
    hazards=[*scratch_on_a2a3("dx normalised dy src"), reused("src", _spoilt_elements, _WHEN_REUSED)],
    ignores=fields_of("LayerNormGradTiling"),
    is_exact=False,
    note=_NOTE,
)
def _by_source(
    core: Core,
    dx: Out[Pointer],
    normalised: Out[Pointer],
    dy: Pointer,
    src: Pointer,
    variance: Pointer,
    mean: Pointer,
    gamma: Pointer,
    tmp: Tmp = None,
    *,
    epsilon: Scalar,
    is_reuse_source: bool,
    tiling_b_length: int,
    tiling_s_length: int,
    tiling_h_length: int,
    tiling_last_dim_value_back: Scalar,
    info_data_format: str = "ND",
) -> None:
    trust_tiling(core)
    rows, cols = tiling_b_length * tiling_s_length, tiling_h_length
    rstd = elementwise(lambda v, e: 1 / np.sqrt(v + e), read(core, variance, rows, 1), epsilon, to=f32)
    unit = elementwise(
        lambda r, x, m: (x - m) * r, rstd, read(core, src, rows, cols), read(core, mean, rows, 1)
    )
    scaled = elementwise(np.multiply, read(core, dy, rows, cols), read(core, gamma, cols), to=f32)
    along_one, along_unit = fold(SUM, scaled), fold(SUM, elementwise(np.multiply, scaled, unit))
    share = reinterpret(tiling_last_dim_value_back, f32)
    terms = scaled, along_one, along_unit, unit, share, rstd
    _write(core, dx, elementwise(lambda g, a, b, u, s, r: (g - (a + b * u) * s) * r, *terms))
    _write(core, normalised, unit)


@call(
    "LayerNormGradBeta",
    "d_gamma = Σ dy * normalised and d_beta = Σ dy, over B and S",
    *_RULES,
    hazards=[*scratch_on_a2a3("d_gamma d_beta normalised dy"), reused("dy", _spoilt_elements, _WHEN_REUSED)],
    ignores=fields_of("LayerNormGradBetaTiling"),
    is_exact=False,
    note=_NOTE,
)
def _by_parameters(
    core: Core,
    d_gamma: Out[Pointer],
    d_beta: Out[Pointer],
    normalised: Pointer,
    dy: Pointer,
    tmp: Tmp = None,
    *,
    is_reuse_source: bool,
    tiling_b_length: int,
    tiling_s_length: int,
    tiling_h_length: int,
) -> None:
    trust_tiling(core)
    shape = tiling_b_length * tiling_s_length, tiling_h_length
    gradient = convert(read(core, dy, *shape), f32)
    _write(core, d_gamma, fold(SUM, elementwise(np.multiply, gradient, read(core, normalised, *shape)), 0))
    _write(core, d_beta, fold(SUM, gradient, 0))


declare("AscendC", "struct LayerNormGradShapeInfo { DataFormat dataFormat = DataFormat::ND; };")
declare_call(
    "LayerNormGrad",
    REUSE,
    "dx, normalised, dy, src, variance, mean, gamma, tmp?, __as<T> epsilon, "
    "const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& info?",
)
declare_call(
    "LayerNormGradBeta", REUSE, "dGamma, dBeta, normalised, dy, tmp?, const LayerNormGradBetaTiling& tiling"
)
