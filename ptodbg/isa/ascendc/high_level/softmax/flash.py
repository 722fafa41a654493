"""Flash attention's SoftMax, which takes each row a piece at a time."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    BASIC,
    REUSE,
    Tmp,
)
from ptodbg.isa.ascendc.high_level.softmax.calls import (
    CONFIG,
    NZ,
    Matrix,
    Shape,
    declare_softmax,
    exponentials,
    softmax_call,
)
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import along, elementwise, reduce
from ptodbg.isa.units.reduce import MAX, SUM, fold
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Fault


@softmax_call(
    "SoftmaxFlash",
    "as SoftmaxFlashV2, and then dst /= sum and exp_max *= old_sum / sum",
    "sum max exp_max old_sum old_max",
)
@softmax_call(
    "SoftmaxFlashV2",
    "dst = exp(src - max) and sum = Σ dst; with is_update max takes in old_max, "
    "exp_max = exp(old_max - max), and sum gains exp_max * old_sum",
    "sum max exp_max old_sum old_max",
)
def _flash(
    core: Core,
    dst: Out[Pointer],
    sum: Out[Pointer],
    max: Out[Pointer],
    src: Pointer,
    exp_max: Out[Pointer],
    old_sum: Pointer,
    old_max: Pointer,
    row_max: Out[Pointer] | None = None,
    tmp: Tmp = None,
    *,
    shape: Shape,
    is_nz: bool,
    is_basic: bool,
    is_update: bool,
    mode: Literal["SOFTMAX_NORMAL", "SOFTMAX_OUTPUT_WITHOUT_BRC"] = "SOFTMAX_NORMAL",
    divides: bool = False,
) -> None:
    if row_max and mode == "SOFTMAX_NORMAL":
        raise Fault("constraint", "with outReduceMax, SoftmaxFlashV2 does nothing in the mode SOFTMAX_NORMAL")
    matrix = Matrix.of(core, src, shape, is_basic, is_compact=mode != "SOFTMAX_NORMAL")
    source = matrix.read(src)
    largest = own = fold(MAX, source)
    if is_update:
        largest = elementwise(np.maximum, own, earlier := matrix.read_statistic(old_max))
    total = fold(SUM, terms := exponentials(source, largest))
    if is_update:
        rescale = exponentials(earlier, largest)
        carried = elementwise(np.multiply, rescale, matrix.read_statistic(old_sum))
        total = elementwise(np.add, carried, total)
        if divides:
            rescale = elementwise(np.divide, carried, total)
        matrix.write_statistic(exp_max, rescale)
        matrix.write_statistic(row_max, own)
    matrix.write(dst, elementwise(np.divide, terms, total) if divides else terms)
    matrix.write_statistic(sum, total)
    matrix.write_statistic(max, largest)


_PARTS = 8


def _means_of_parts(rows: Array) -> Array:
    """The first 512 elements go to the parts by runs of 64, and the rest by blocks."""
    column = np.arange(rows.shape[-1])
    part = np.where(column < 512, column // 64, column % 64 // 8)
    return np.stack([rows[:, part == each].mean(-1, np.float64) for each in range(_PARTS)], -1)


@softmax_call(
    "SoftmaxFlashV3",
    "as SoftmaxFlashV2, with each eighth of src first shifted by alpha / (1 - alpha) times how far its mean "
    "is from the whole one; mean = the mean over loop_cnt calls",
    "mean sum max exp_max old_mean old_sum old_max",
    Rule(
        "srcK is oriSrcK, a multiple of 64, and at least 512",
        lambda o: o.shape[1] == o.shape[3] >= 512 and o.shape[1] % 64 == 0,
    ),
    each("split_mean_cnt", f"is {_PARTS}", lambda count: count == _PARTS),
)
def _shifted_flash(
    core: Core,
    dst: Out[Pointer],
    mean: Out[Pointer],
    sum: Out[Pointer],
    max: Out[Pointer],
    src: Pointer,
    exp_max: Out[Pointer],
    old_mean: Pointer,
    old_sum: Pointer,
    old_max: Pointer,
    tmp: Tmp = None,
    *,
    shape: Shape,
    is_nz: bool,
    is_basic: bool,
    is_update: bool,
    loop_cnt: int,
    split_mean_cnt: int,
    alpha: Scalar,
) -> None:
    def shifted(cells: Cells, start: Cells, end: Cells) -> Cells:
        return elementwise(
            lambda x, a, b, alpha: x + (b - a) * (alpha / (1 - alpha)), cells, start, end, alpha
        )

    matrix = Matrix.of(core, src, shape, is_basic)
    source = matrix.read(src)
    parts = along(_means_of_parts, source)
    overall = own = reduce(np.mean, parts)
    source = shifted(source, own, parts.moved(lambda array: array.repeat(matrix.cols // _PARTS, -1)))
    largest = fold(MAX, source)
    if is_update:
        before = matrix.read_statistic(old_mean)
        overall = elementwise(lambda new, old: (new + old * (loop_cnt - 1)) / loop_cnt, own, before)
        earlier = shifted(matrix.read_statistic(old_max), overall, before)
        largest = elementwise(np.maximum, shifted(largest, overall, own), earlier)
    total = fold(SUM, terms := exponentials(source, shifted(largest, own, overall)))
    if is_update:
        rescale = exponentials(earlier, largest)
        total = elementwise(
            lambda new, by, old: new + by * old, total, rescale, matrix.read_statistic(old_sum)
        )
        matrix.write_statistic(exp_max, rescale)
    matrix.write(dst, terms)
    for tensor, statistic in ((mean, overall), (sum, total), (max, largest)):
        matrix.write_statistic(tensor, statistic)


_FLASH = f"typename T, bool isUpdate = false, bool isReuseSource = false, {BASIC}, {NZ}, {CONFIG}"
declare_softmax(
    "SoftmaxFlash",
    f"{REUSE}, {BASIC}",
    "dst, sum:S, max:S, src, expMax, oldSum:S, oldMax:S",
    isUpdate="bool isUpdate",
    divides="bool true",
)
for _first in ("dst", "dst, rowMax"):
    _tensors = f"{_first}, sum:S, max:S, src, expMax, oldSum:S, oldMax:S"
    declare_softmax(
        "SoftmaxFlashV2", _FLASH, _tensors, isUpdate="bool isUpdate", mode="SoftmaxMode config.mode"
    )
_SHIFTED = "dst, mean:S, sum:S, max:S, src, expMax, oldMean:S, oldSum:S, oldMax:S, tmp?"
declare_call(
    "_SoftmaxFlashV3",
    "bool isUpdate, bool isNz, bool isBasic, typename T, typename S",
    f"{_SHIFTED}, const __Words<4>& shape, uint32_t loopCnt, uint32_t splitMeanCnt, float alpha",
)
declare_call(
    "SoftmaxFlashV3",
    _FLASH.replace("typename T", "typename T, typename S"),
    f"{_SHIFTED}, const SoftMaxTiling& tiling, const SoftMaxParams& params",
    "_SoftmaxFlashV3<isUpdate, isDataFormatNZ, isBasicBlock>(dst, mean, sum, max, src, expMax, oldMean, "
    "oldSum, oldMax, tmp, (__Words<4>&)params, params.loopCnt, params.splitMeanCnt, params.alpha);",
)
declare(
    "AscendC",
    """
struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375;
};
""",
)
