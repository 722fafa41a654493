"""Normalize, and the LayerNorm that takes a matrix [A, R]."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ptodbg.isa.ascendc.high_level.calls import (
    REUSE,
    Tmp,
    approximated,
    call,
    in_whole_blocks,
    positive,
    read,
    scratch_for,
    scratch_on_a2a3,
    write,
)
from ptodbg.isa.ascendc.high_level.normalisation.moments import (
    AFFINE,
    moments,
    normalised,
    reciprocal_deviation,
    write_statistic,
)
from ptodbg.isa.ascendc.high_level.tilings import fields_of, trust_tiling
from ptodbg.isa.ascendc.overloads import declare_sparing_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, f32

_SETTLED = ["isReuseSource", "config_isNoGamma", "config_isNoBeta"]
"""The first is reserved, and the others have taken their tensors away."""
_PADDED = in_whole_blocks("para_r_length_with_padding", "src")
_PADDED_IF_SEVERAL = Rule(
    f"with several rows, {_PADDED.text}", lambda o: o.para_a_length == 1 or _PADDED.holds(o)
)
"""a5's code takes that length only as the step from one row to the next."""


def _over_r(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Any], Any]:
    return call(
        name,
        f"{formula}, along R of [A, R]",
        *rules,
        Rule("gamma is f32, or of the type of src", lambda o: o.gamma.element in (f32, o.src.element)),
        each("config_is_only_output", "is false", lambda is_only: not is_only),
        a2a3=[element_in("dst", FLOATS), _PADDED],
        a5=[element_in("dst", ANY_FLOAT), _PADDED_IF_SEVERAL],
        is_exact=False,
        **details,
    )


@_over_r(
    "Normalize",
    f"{AFFINE} and rstd = 1 / sqrt(variance + epsilon), with the mean and variance given",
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
    rstds = reciprocal_deviation(variances, epsilon)
    result = normalised(read(core, src, rows, cols, pitch=pitch), means, rstds, scale, shift)
    write(
        core,
        dst,
        approximated(core, convert(result, dst.element)),
        pitch=pitch,
        in_place=core.target is not A2A3,
    )
    write_statistic(core, rstd, rstds)


@_over_r(
    "LayerNorm",
    f"{AFFINE}; rstd = 1 / sqrt(variance + epsilon), or without is_output_rstd the variance",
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
    means, variances = moments(source, Cells.of(1 / cols, f32))
    rstds = reciprocal_deviation(variances, epsilon)
    result = normalised(source, means, rstds, scale, shift)
    write(
        core,
        dst,
        approximated(core, convert(result, dst.element)),
        pitch=pitch,
        in_place=core.target is not A2A3,
    )
    write_statistic(core, mean, means)
    write_statistic(core, rstd, rstds if config_is_output_rstd or core.target is A2A3 else variances)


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
