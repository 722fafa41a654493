"""Welford's running mean and variance, a column for each lane, and the joining of those columns."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    Tmp,
    approximated,
    call,
    in_whole_blocks,
    positive,
    read,
    reused,
    scratch_for,
    scratch_on_a2a3,
    write,
)
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, convert, elementwise
from ptodbg.isa.units.reduce import SUM, fold
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, f32

_TENSORS = "mean variance old_mean old_variance"


@call(
    "WelfordUpdate",
    "mean = old_mean + (src - old_mean) * nRec; variance = old_variance + (src - old_mean) * (src - mean)",
    each("para_rn_length", "is 1", lambda length: length == 1),
    Rule("abComputeLength is from 1 to abLength", lambda o: 0 < o.para_ab_compute_length <= o.para_ab_length),
    element_in("mean", [f32]),
    a2a3=[element_in("src", FLOATS), in_whole_blocks("para_ab_length", "src")],
    a5=[element_in("src", ANY_FLOAT)],
    hazards=[
        *scratch_on_a2a3(f"{_TENSORS} src"),
        reused(
            "src",
            lambda o: o.para_ab_compute_length if o.is_reuse_source and o.core.target is A2A3 else 0,
            "on a2a3 with is_reuse_source",
        ),
    ],
    note="It updates abComputeLength elements. With is_inplace it copies the rest of abLength.",
)
def _update(
    core: Core,
    mean: Out[Pointer],
    variance: Out[Pointer],
    old_mean: Pointer,
    old_variance: Pointer,
    src: Pointer,
    tmp: Tmp = None,
    *,
    para_rn_length: int,
    para_ab_length: int,
    para_ab_compute_length: int,
    para_n_rec: Scalar,
    is_reuse_source: bool,
    config_is_inplace: bool,
) -> None:
    count = para_ab_compute_length
    means, squares = (
        read(core, old, para_ab_length if config_is_inplace else count) for old in (old_mean, old_variance)
    )
    source = convert(read(core, src, count), f32)
    step = elementwise(np.subtract, source, means[:count])
    new_means = elementwise(lambda m, d, share: m + d * share, means[:count], step, para_n_rec)
    new_squares = elementwise(lambda s, d, x, m: s + d * (x - m), squares[:count], step, source, new_means)
    write(core, mean, concatenate([new_means, means[count:]]), in_place=True)
    write(core, variance, concatenate([new_squares, squares[count:]]), in_place=True)


@call(
    "WelfordFinalize",
    "mean[0] = Σ n * old_mean * rRec; variance[0] = Σ (old_variance + n * (old_mean - mean)²) * rRec",
    positive("para_ab_length"),
    in_whole_blocks("para_ab_length", "old_mean"),
    Rule(
        "headCountLength and tailCountLength add up to abLength",
        lambda o: o.has("counts") or o.para_head_count_length + o.para_tail_count_length == o.para_ab_length,
    ),
    a2a3=[each("config_is_correction", "is false", lambda is_correction: not is_correction)],
    hazards=scratch_for(f"{_TENSORS} counts", "column", lambda o: o.para_ab_length),
    ignores=["isReuseSource"],
    is_exact=False,
    note="n is counts, or headCount and then tailCount. With no tail it is rnLength, and mean takes abRec.",
)
def _finalize(
    core: Core,
    mean: Out[Pointer],
    variance: Out[Pointer],
    old_mean: Pointer,
    old_variance: Pointer,
    counts: Pointer | None = None,
    tmp: Tmp = None,
    *,
    para_rn_length: Scalar,
    para_ab_length: int,
    para_head_count: Scalar,
    para_head_count_length: int,
    para_tail_count: Scalar,
    para_tail_count_length: int,
    para_ab_rec: Scalar,
    para_r_rec: Scalar,
    para_r_rec_with_correction: Scalar,
    config_is_correction: bool,
) -> None:
    is_even = not counts and not (para_tail_count.values and para_tail_count_length)
    length = para_head_count_length if is_even else para_ab_length
    means, squares = read(core, old_mean, length), read(core, old_variance, length)
    if counts:
        weights = read(core, counts, length)
    elif is_even:
        weights = para_rn_length
    else:
        head = para_head_count.broadcast_to((para_head_count_length,))
        weights = concatenate([head, para_tail_count.broadcast_to((para_tail_count_length,))])

    def scaled_sum(terms: Cells, share: Cells) -> Cells:
        return approximated(core, elementwise(np.multiply, fold(SUM, terms), share))

    joint = (
        scaled_sum(means, para_ab_rec)
        if is_even
        else scaled_sum(elementwise(np.multiply, means, weights), para_r_rec)
    )
    spreads = elementwise(lambda s, n, m, j: s + n * (m - j) ** 2, squares, weights, means, joint)
    share = para_r_rec_with_correction if config_is_correction else para_r_rec
    for dst, result in ((mean, joint), (variance, scaled_sum(spreads, share))):
        write(core, dst, result, aligned=core.target is A2A3, in_place=core.target is not A2A3)


declare_call(
    "WelfordUpdate",
    "typename T, typename U, bool isReuseSource = false, "
    "const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG",
    "mean:U, variance:U, oldMean:U, oldVariance:U, src, tmp?, const WelfordUpdateParam& para",
)
declare_call(
    "WelfordFinalize",
    "bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG",
    "mean:float, variance:float, oldMean:float, oldVariance:float, counts:int32_t?, tmp?, "
    "const WelfordFinalizePara& para",
)
declare(
    "AscendC",
    """
struct WelfordUpdateConfig { bool isInplace; constexpr WelfordUpdateConfig(bool is) : isInplace(is) {} };
constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {false};
struct WelfordUpdateParam { uint32_t rnLength, abLength, abComputeLength; float nRec; };
struct WelfordFinalizeConfig {
    bool isCorrection;
    constexpr WelfordFinalizeConfig(bool is) : isCorrection(is) {}
};
constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG = {false};
struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec, rRecWithCorrection;
};
""",
)
