"""LayerNorm and its kin. Each works in f32, and scales its sums by a factor from the tiling."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    REUSE,
    Tmp,
    approximated,
    call,
    check_basic_block,
    in_whole_blocks,
    positive,
    read,
    reused,
    scratch_for,
    scratch_on_a2a3,
    with_padding,
    write,
)
from ptodbg.isa.ascendc.high_level.tilings import fields_of, trust_tiling
from ptodbg.isa.ascendc.overloads import declare_call, declare_sparing_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Hazard
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units.reduce import SUM, fold
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, f32

_AFFINE = "dst = (src - mean) / sqrt(variance + epsilon) * gamma + beta"


def _mean(cells: Cells, share: Cells, axis: int | tuple[int, ...] = -1) -> Cells:
    return elementwise(np.multiply, fold(SUM, cells, axis, to=f32), share)


def _moments(source: Cells, share: Cells, axis: int | tuple[int, ...] = -1) -> tuple[Cells, Cells]:
    mean = _mean(source, share, axis)
    return mean, _mean(elementwise(lambda m, x: (x - m) ** 2, mean, source), share, axis)


def _reciprocal_deviation(variance: Cells, epsilon: Cells) -> Cells:
    return elementwise(lambda v, e: 1 / np.sqrt(v + e), variance, epsilon)


def _normalised(source: Cells, mean: Cells, rstd: Cells, gamma: Cells | None, beta: Cells | None) -> Cells:
    result = elementwise(lambda m, x, r: (x - m) * r, mean, source, rstd)
    result = result if gamma is None else elementwise(np.multiply, result, gamma)
    return result if beta is None else elementwise(np.add, result, beta)


def _write_rows(core: Core, dst: Pointer, rows: Cells, length: int) -> None:
    write(core, dst, with_padding(approximated(core, convert(rows, dst.element)), length), in_place=True)


def _write_statistic(core: Core, dst: Pointer, statistic: Cells) -> None:
    write(core, dst, convert(statistic, dst.element).reshape(-1), aligned=core.target is A2A3, in_place=True)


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


def _reused_floats(count: Callable[[Any], int]) -> Hazard:
    return reused("src", lambda o: count(o) if o.is_reuse_source and o.src.element is f32 else 0)


_REUSED_ROWS = _reused_floats(lambda o: _rows(o) * o.tiling_h_length)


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
    rstd = _reciprocal_deviation(_mean(elementwise(np.square, source), tiling_reciprocal_of_hlength), epsilon)
    _write_rows(
        core, dst, elementwise(lambda x, r, g: x * r * g, source, rstd, read(core, gamma, cols)), pitch
    )


@_over_h("LayerNorm", _AFFINE, "dst mean variance src gamma beta", _REUSED_ROWS)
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
    means, variances = _moments(source, tiling_last_dim_value_back)
    rstd = _reciprocal_deviation(variances, epsilon)
    _write_rows(
        core, dst, _normalised(source, means, rstd, read(core, gamma, cols), read(core, beta, cols)), pitch
    )
    _write_statistic(core, mean, means)
    _write_statistic(core, variance, variances)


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
    means, variances = _moments(source, tiling_last_dim_value_back)
    rstds = _reciprocal_deviation(variances, epsilon)
    _write_rows(
        core, dst, _normalised(source, means, rstds, read(core, gamma, cols), read(core, beta, cols)), pitch
    )
    _write_statistic(core, mean, means)
    _write_statistic(core, variance, variances)


@call(
    "BatchNorm",
    f"{_AFFINE}, along B of [B, S, H], where gamma and beta have B elements",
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
    means, variances = _moments(source, tiling_first_dim_value_back, 0)
    _write_rows(
        core, dst, _normalised(source, means, _reciprocal_deviation(variances, epsilon), scale, shift), cols
    )
    _write_statistic(core, mean, means)
    _write_statistic(core, variance, variances)


@call(
    "GroupNorm",
    f"{_AFFINE}, over each of g groups of channels in [N, C, HW], where gamma and beta have C elements",
    element_in("dst", FLOATS),
    positive("tiling_n tiling_g tiling_d tiling_hw"),
    Rule("hw is at most hwAlignSize", lambda o: o.tiling_hw <= o.tiling_hw_align_size),
    hazards=[
        *scratch_for("dst mean variance src gamma beta", "group", lambda o: o.tiling_n * o.tiling_g),
        _reused_floats(lambda o: o.tiling_n * o.tiling_g * o.tiling_d * o.tiling_hw_align_size),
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
    means, variances = _moments(source, tiling_factor, (2, 3))
    result = _normalised(source, means, _reciprocal_deviation(variances, epsilon), scale, shift)
    _write_rows(core, dst, result, tiling_hw_align_size)
    _write_statistic(core, mean, means)
    _write_statistic(core, variance, variances)


_SETTLED = ["isReuseSource", "config_isNoGamma", "config_isNoBeta"]
"""The first is reserved, and the others have taken their tensors away."""


def _over_r(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Any], Any]:
    return call(
        name,
        f"{formula}, along R of [A, R]",
        *rules,
        in_whole_blocks("para_r_length_with_padding", "src"),
        Rule("gamma is f32, or of the type of src", lambda o: o.gamma.element in (f32, o.src.element)),
        each("config_is_only_output", "is false", lambda is_only: not is_only),
        a2a3=[element_in("dst", FLOATS)],
        a5=[element_in("dst", ANY_FLOAT)],
        is_exact=False,
        **details,
    )


@_over_r(
    "Normalize",
    f"{_AFFINE} and rstd = 1 / sqrt(variance + epsilon), with the mean and variance given",
    each("config_reduce_pattern", "is AR", lambda pattern: pattern == "AR"),
    Rule("the config's aLength is -1, or that of para", lambda o: o.config_a_length in (-1, o.para_a_length)),
    hazards=scratch_on_a2a3("dst rstd mean variance src gamma beta"),
    ignores=_SETTLED,
)
def _normalize(
    core: Core,
    dst: Out[Pointer],
    rstd: Out[Pointer],
    mean: Pointer,
    variance: Pointer,
    src: Pointer,
    gamma: Pointer | None = None,
    beta: Pointer | None = None,
    tmp: Tmp = None,
    *,
    epsilon: Scalar,
    para_a_length: int,
    para_r_length: int,
    para_r_length_with_padding: int,
    config_reduce_pattern: str,
    config_a_length: int,
    config_is_only_output: bool,
) -> None:
    rows, cols, pitch = para_a_length, para_r_length, para_r_length_with_padding
    means, variances = (read(core, each, rows, 1, aligned=core.target is A2A3) for each in (mean, variance))
    scale, shift = (read(core, each, cols) if each else None for each in (gamma, beta))
    rstds = _reciprocal_deviation(variances, epsilon)
    result = _normalised(read(core, src, rows, cols, pitch=pitch), means, rstds, scale, shift)
    write(
        core,
        dst,
        approximated(core, convert(result, dst.element)),
        pitch=pitch,
        in_place=core.target is not A2A3,
    )
    _write_statistic(core, rstd, rstds)


@_over_r(
    "LayerNorm",
    f"{_AFFINE}; rstd = 1 / sqrt(variance + epsilon), or without is_output_rstd the variance",
    positive("tiling_r_length"),
    hazards=scratch_for("dst mean rstd src gamma beta", "row", lambda o: o.para_a_length),
    ignores=[*fields_of("LayerNormSeparateTiling"), *_SETTLED, "para_rLength"],
    note="The length of R is the tiling's.",
)
def _layer_norm_over_r(
    core: Core,
    dst: Out[Pointer],
    mean: Out[Pointer],
    rstd: Out[Pointer],
    src: Pointer,
    gamma: Pointer | None = None,
    beta: Pointer | None = None,
    tmp: Tmp = None,
    *,
    epsilon: Scalar,
    para_a_length: int,
    para_r_length_with_padding: int,
    tiling_r_length: int,
    config_is_only_output: bool,
    config_is_output_rstd: bool,
) -> None:
    trust_tiling(core)
    cols, pitch = tiling_r_length, para_r_length_with_padding
    source = read(core, src, para_a_length, cols, pitch=pitch)
    scale, shift = (read(core, each, cols) if each else None for each in (gamma, beta))
    means, variances = _moments(source, Cells.of(1 / cols, f32))
    rstds = _reciprocal_deviation(variances, epsilon)
    result = _normalised(source, means, rstds, scale, shift)
    write(
        core,
        dst,
        approximated(core, convert(result, dst.element)),
        pitch=pitch,
        in_place=core.target is not A2A3,
    )
    _write_statistic(core, mean, means)
    _write_statistic(core, rstd, rstds if config_is_output_rstd or core.target is A2A3 else variances)


_BASIC = "bool isBasicBlock = false"
for _name, _template in (("LayerNorm", REUSE), ("GroupNorm", REUSE), ("BatchNorm", f"{REUSE}, {_BASIC}")):
    _tensors = "dst, mean, variance, src, gamma, beta, tmp?"
    declare_call(_name, _template, f"{_tensors}, __as<T> epsilon, const {_name}Tiling& tiling")
declare_call(
    "RmsNorm", f"typename T, {_BASIC}", "dst, src, gamma, tmp?, __as<T> epsilon, const RmsNormTiling& tiling"
)
declare_call(
    "DeepNorm",
    f"typename T, bool isReuseSrc = false, {_BASIC}",
    "dst, mean, variance, src, gx, beta, gamma, tmp?, __as<T> alpha, __as<T> epsilon, "
    "const DeepNormTiling& tiling",
)
_AFFINE_PARTS = {"gamma": "!config.isNoGamma", "beta": "!config.isNoBeta"}
declare_sparing_call(
    "Normalize",
    f"typename U, {REUSE}, const NormalizeConfig& config = NLCFG_NORM",
    "dst, rstd:float, mean:float, variance:float, src, gamma:U, beta:U, tmp?, float epsilon, "
    "const NormalizePara& para",
    **_AFFINE_PARTS,
)
declare_sparing_call(
    "LayerNorm",
    f"typename U, {REUSE}, const LayerNormConfig& config = LNCFG_NORM",
    "dst, mean:float, rstd:float, src, gamma:U, beta:U, float epsilon, tmp?, const LayerNormPara& para, "
    "const LayerNormSeparateTiling& tiling",
    **_AFFINE_PARTS,
)
declare(
    "AscendC",
    """
struct NormalizePara { uint32_t aLength, rLength, rLengthWithPadding; };
struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr NormalizeConfig GetNormalizeConfig(bool isNoBeta, bool isNoGamma) {
    return {ReducePattern::AR, -1, isNoBeta, isNoGamma};
}
constexpr NormalizeConfig NLCFG_NORM = {}, NLCFG_NOBETA = {ReducePattern::AR, -1, true, false},
    NLCFG_NOGAMMA = {ReducePattern::AR, -1, false, true}, NLCFG_NOOPT = {ReducePattern::AR, -1, true, true};
struct LayerNormPara { uint32_t aLength, rLength, rLengthWithPadding; };
struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
constexpr LayerNormConfig LNCFG_NORM = {};
""",
)
