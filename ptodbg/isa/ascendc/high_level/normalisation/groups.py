"""BatchNorm and GroupNorm, whose statistics span several rows."""

from __future__ import annotations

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
    scratch_on_a2a3,
)
from ptodbg.isa.ascendc.high_level.normalisation.moments import (
    AFFINE,
    declare_normalising_call,
    moments,
    normalised,
    reciprocal_deviation,
    reused_floats,
    write_rows,
    write_statistic,
)
from ptodbg.isa.ascendc.high_level.tilings import fields_of, trust_tiling
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS


@call(
    "BatchNorm",
    f"{AFFINE}, along B of [B, S, H], where gamma and beta have B elements",
    element_in("dst", FLOATS),
    positive("tiling_original_blength tiling_mean_var_size"),
    in_whole_blocks("tiling_mean_var_size", "src"),
    hazards=scratch_on_a2a3("dst mean variance src gamma beta"),
    ignores=[*fields_of("BatchNormTiling"), "isReuseSource"],
    is_exact=False,
)
def _batch_norm(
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
    tiling_original_blength: int,
    tiling_mean_var_size: int,
    tiling_first_dim_value_back: Scalar,
    is_basic_block: bool,
) -> None:
    trust_tiling(core)
    rows, cols = tiling_original_blength, tiling_mean_var_size
    if is_basic_block:
        check_basic_block(core, rows, cols)
    source, scale, shift = read(core, src, rows, cols), read(core, gamma, rows, 1), read(core, beta, rows, 1)
    means, variances = moments(source, tiling_first_dim_value_back, 0)
    write_rows(
        core, dst, normalised(source, means, reciprocal_deviation(variances, epsilon), scale, shift), cols
    )
    write_statistic(core, mean, means)
    write_statistic(core, variance, variances)


@call(
    "GroupNorm",
    f"{AFFINE}, over each of g groups of channels in [N, C, HW], where gamma and beta have C elements",
    element_in("dst", FLOATS),
    positive("tiling_n tiling_g tiling_d tiling_hw"),
    Rule("hw is at most hwAlignSize", lambda o: o.tiling_hw <= o.tiling_hw_align_size),
    hazards=[
        *scratch_for("dst mean variance src gamma beta", "group", lambda o: o.tiling_n * o.tiling_g),
        reused_floats(lambda o: o.tiling_n * o.tiling_g * o.tiling_d * o.tiling_hw_align_size),
    ],
    ignores=fields_of("GroupNormTiling"),
    is_exact=False,
)
def _group_norm(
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
    tiling_n: int,
    tiling_g: int,
    tiling_d: int,
    tiling_hw: int,
    tiling_hw_align_size: int,
    tiling_factor: Scalar,
) -> None:
    trust_tiling(core)
    source = read(core, src, tiling_n * tiling_g * tiling_d, tiling_hw, pitch=tiling_hw_align_size)
    source = source.reshape(tiling_n, tiling_g, tiling_d, tiling_hw)
    scale, shift = (read(core, each, tiling_g, tiling_d, 1) for each in (gamma, beta))
    means, variances = moments(source, tiling_factor, (2, 3))
    result = normalised(source, means, reciprocal_deviation(variances, epsilon), scale, shift)
    write_rows(core, dst, result, tiling_hw_align_size)
    write_statistic(core, mean, means)
    write_statistic(core, variance, variances)


declare_normalising_call("BatchNorm", f"{REUSE}, {BASIC}")
declare_normalising_call("GroupNorm", REUSE)
