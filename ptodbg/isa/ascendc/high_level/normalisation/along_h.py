"""RmsNorm, LayerNorm and DeepNorm, along the last axis of [B, S, H]."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    BASIC,
    REUSE,
    Tmp,
    call,
    check_basic_block,
    in_whole_blocks,
    positive,
    read,
    scratch_for,
)
from ptodbg.isa.ascendc.high_level.normalisation.moments import (
    AFFINE,
    declare_normalising_call,
    mean_of,
    moments,
    normalised,
    reciprocal_deviation,
    reused_floats,
    write_rows,
    write_statistic,
)
from ptodbg.isa.ascendc.high_level.tilings import fields_of, trust_tiling
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.hazards import Hazard
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, f32


def _rows(o: Any) -> int:
    return int(o.tiling_b_length * o.tiling_s_length)


def _over_h(name: str, formula: str, tensors: str, *hazards: Hazard) -> Callable[[Any], Any]:
    return call(
        name,
        f"{formula}, along H of [B, S, H]",
        element_in("dst", FLOATS),
        positive("tiling_b_length tiling_s_length tiling_original_hlength"),
        in_whole_blocks("tiling_h_length", "src"),
        Rule("originalHLength is at most hLength", lambda o: o.tiling_original_hlength <= o.tiling_h_length),
        hazards=[*scratch_for(tensors, "row", _rows), *hazards],
        ignores=fields_of(f"{name}Tiling"),
        aliases={"isReuseSrc": "is_reuse_source"},
        is_exact=False,
        note="What pads a row of dst is undefined.",
    )


_REUSED_ROWS = reused_floats(lambda o: _rows(o) * o.tiling_h_length)


@_over_h("RmsNorm", "dst = src / sqrt(mean(src²) + epsilon) * gamma", "dst src gamma")
def _rms_norm(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    gamma: Pointer,
    tmp: Tmp = None,
    *,
    epsilon: Scalar,
    tiling_b_length: int,
    tiling_s_length: int,
    tiling_h_length: int,
    tiling_original_hlength: int,
    tiling_reciprocal_of_hlength: Scalar,
    is_basic_block: bool,
) -> None:
    trust_tiling(core)
    if is_basic_block and core.target is A2A3:  # a5's library pays it no heed.
        check_basic_block(core, tiling_b_length * tiling_s_length, tiling_h_length)
    cols, pitch = tiling_original_hlength, tiling_h_length
    source = convert(read(core, src, tiling_b_length * tiling_s_length, cols, pitch=pitch), f32)
    rstd = reciprocal_deviation(
        mean_of(elementwise(np.square, source), tiling_reciprocal_of_hlength), epsilon
    )
    write_rows(
        core, dst, elementwise(lambda x, r, g: x * r * g, source, rstd, read(core, gamma, cols)), pitch
    )


@_over_h("LayerNorm", AFFINE, "dst mean variance src gamma beta", _REUSED_ROWS)
def _layer_norm(
    core: Core,
    dst: Out[Pointer],
    mean: Out[Pointer],
    variance: Out[Pointer],
    src: Pointer,
    gamma: Pointer,
    beta: Pointer,
    tmp: Tmp = None,
    *,
    epsilon: Scalar,
    is_reuse_source: bool,
    tiling_b_length: int,
    tiling_s_length: int,
    tiling_h_length: int,
    tiling_original_hlength: int,
    tiling_last_dim_value_back: Scalar,
) -> None:
    trust_tiling(core)
    cols, pitch = tiling_original_hlength, tiling_h_length
    source = read(core, src, tiling_b_length * tiling_s_length, cols, pitch=pitch)
    means, variances = moments(source, tiling_last_dim_value_back)
    rstd = reciprocal_deviation(variances, epsilon)
    write_rows(
        core, dst, normalised(source, means, rstd, read(core, gamma, cols), read(core, beta, cols)), pitch
    )
    write_statistic(core, mean, means)
    write_statistic(core, variance, variances)


@_over_h(
    "DeepNorm",
    "dst, mean and variance = LayerNorm(alpha * src + gx)",
    "dst mean variance src gx gamma beta",
    _REUSED_ROWS,
)
def _deep_norm(
    core: Core,
    dst: Out[Pointer],
    mean: Out[Pointer],
    variance: Out[Pointer],
    src: Pointer,
    gx: Pointer,
    beta: Pointer,
    gamma: Pointer,
    tmp: Tmp = None,
    *,
    alpha: Scalar,
    is_basic_block: bool,
    epsilon: Scalar,
    is_reuse_source: bool,
    tiling_b_length: int,
    tiling_s_length: int,
    tiling_h_length: int,
    tiling_original_hlength: int,
    tiling_last_dim_value_back: Scalar,
) -> None:
    trust_tiling(core)
    rows, cols, pitch = tiling_b_length * tiling_s_length, tiling_original_hlength, tiling_h_length
    if is_basic_block:
        check_basic_block(core, rows, pitch)
    own, residual = (convert(read(core, each, rows, cols, pitch=pitch), f32) for each in (src, gx))
    source = elementwise(lambda x, a, g: x * a + g, own, alpha, residual)
    means, variances = moments(source, tiling_last_dim_value_back)
    rstds = reciprocal_deviation(variances, epsilon)
    write_rows(
        core, dst, normalised(source, means, rstds, read(core, gamma, cols), read(core, beta, cols)), pitch
    )
    write_statistic(core, mean, means)
    write_statistic(core, variance, variances)


declare_normalising_call("LayerNorm", REUSE)
declare_call(
    "RmsNorm", f"typename T, {BASIC}", "dst, src, gamma, tmp?, __as<T> epsilon, const RmsNormTiling& tiling"
)
declare_call(
    "DeepNorm",
    f"typename T, bool isReuseSrc = false, {BASIC}",
    "dst, mean, variance, src, gx, beta, gamma, tmp?, __as<T> alpha, __as<T> epsilon, "
    "const DeepNormTiling& tiling",
)
