"""SoftMax along the rows of a matrix, and its simple, logarithmic, flash and gradient forms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any, Literal

import numpy as np

from ptodbg.isa.ascendc.descriptions import shape_info
from ptodbg.isa.ascendc.high_level.calls import (
    REUSE,
    Tmp,
    approximated,
    call,
    check_basic_block,
    read,
    scratch_for,
    with_padding,
    write,
)
from ptodbg.isa.ascendc.high_level.tilings import trust_tiling
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import InOut, Out, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import along, convert, elementwise, reduce, reinterpret, select
from ptodbg.isa.units import maths
from ptodbg.isa.units.reduce import MAX, SUM, fold
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, Array, f32, i1
from ptodbg.program.findings import Fault

_Shape = tuple[int, ...]
"""srcM, srcK, oriSrcM and oriSrcK: the matrix as it lies, and then without its padding."""


@dataclass
class _Matrix:
    """Reads as f32 and writes the tensors of one call. A statistic has a whole block for each row."""

    core: Core
    rows: int
    pitch: int
    cols: int
    is_compact: bool = False
    """Then a statistic has an element for each row."""

    @classmethod
    def of(cls, core: Core, src: Pointer, shape: _Shape, is_basic: bool, is_compact: bool = False) -> _Matrix:
        rows, pitch, _, cols = shape
        if not (rows and pitch):
            described = shape_info(core, src)
            rows, pitch, cols = (
                prod(described.shape[:-1]),
                prod(described.shape[-1:]),
                prod(described.original_shape[-1:]),
            )
        if not 0 < cols <= pitch or pitch % per_block(src.element):
            message = (
                f"{core.step.instruction.op.name} is given {rows} rows of {cols} elements, {pitch} apart"
            )
            fix = f"Give oriSrcK, and as srcK that length rounded up to {BLOCK_BYTES} bytes."
            raise Fault("constraint", message, fix)
        if is_basic:
            check_basic_block(core, rows, pitch)
        trust_tiling(core)
        return cls(core, rows, pitch, cols, is_compact)

    def read(self, tensor: Pointer) -> Cells:
        return convert(read(self.core, tensor, self.rows, self.cols, pitch=self.pitch), f32)

    def write(self, tensor: Pointer, cells: Cells) -> None:
        result = approximated(self.core, convert(cells, tensor.element))
        write(self.core, tensor, with_padding(result, self.pitch), in_place=True)

    def _width(self, statistic: Pointer) -> int:
        return 1 if self.is_compact else per_block(statistic.element)

    def read_statistic(self, tensor: Pointer) -> Cells:
        return convert(read(self.core, tensor, self.rows, 1, pitch=self._width(tensor)), f32)

    def write_statistic(self, tensor: Pointer | None, cells: Cells) -> None:
        if tensor:
            spread = convert(cells, tensor.element).broadcast_to((self.rows, self._width(tensor)))
            write(self.core, tensor, spread, in_place=True)


def _exponentials(source: Cells, largest: Cells) -> Cells:
    return elementwise(lambda x, m: maths.exp(x - m), source, largest)


def _call(name: str, formula: str, tensors: str, *rules: Rule) -> Callable[[Any], Any]:
    return call(
        name,
        f"{formula}, for each row",
        *rules,
        element_in("dst", FLOATS),
        each("is_nz", "is false", lambda is_nz: not is_nz, kind="unsupported"),
        hazards=scratch_for(f"dst src {tensors}", "row", lambda o: o.shape[0] or 1),
        is_exact=False,
        note="A sum or a maximum fills a block for each row. What pads a row of dst is undefined.",
    )


def _softmax(name: str, formula: str, finish: Callable[..., Any]) -> None:
    @_call(name, f"dst = {formula}, where sum = Σ exp(src - max)", "sum max")
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        sum: Out[Pointer] | None = None,
        max: Out[Pointer] | None = None,
        tmp: Tmp = None,
        *,
        shape: _Shape,
        is_nz: bool,
        is_basic: bool,
    ) -> None:
        matrix = _Matrix.of(core, src, shape, is_basic)
        source = matrix.read(src)
        largest = fold(MAX, source)
        total = fold(SUM, terms := _exponentials(source, largest))
        matrix.write(dst, elementwise(finish, terms, total))
        matrix.write_statistic(sum, total)
        matrix.write_statistic(max, largest)


_softmax("SoftMax", "exp(src - max) / sum", np.divide)
_softmax("LogSoftMax", "log10(exp(src - max) / sum)", lambda term, total: maths.log10(term / total))


@_call("SimpleSoftMax", "dst = exp(src - max) / sum", "sum max")
def _simple(
    core: Core,
    dst: Out[Pointer],
    sum: Pointer,
    max: Pointer,
    src: Pointer,
    tmp: Tmp = None,
    *,
    shape: _Shape,
    is_nz: bool,
    is_basic: bool,
) -> None:
    matrix = _Matrix.of(core, src, shape, is_basic)
    terms = _exponentials(matrix.read(src), matrix.read_statistic(max))
    matrix.write(dst, elementwise(np.divide, terms, matrix.read_statistic(sum)))


@_call(
    "SoftmaxFlash",
    "as SoftmaxFlashV2, and then dst /= sum and exp_max *= old_sum / sum",
    "sum max exp_max old_sum old_max",
)
@_call(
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
    shape: _Shape,
    is_nz: bool,
    is_basic: bool,
    is_update: bool,
    mode: Literal["SOFTMAX_NORMAL", "SOFTMAX_OUTPUT_WITHOUT_BRC"] = "SOFTMAX_NORMAL",
    divides: bool = False,
) -> None:
    if row_max and mode == "SOFTMAX_NORMAL":
        raise Fault("constraint", "with outReduceMax, SoftmaxFlashV2 does nothing in the mode SOFTMAX_NORMAL")
    matrix = _Matrix.of(core, src, shape, is_basic, is_compact=mode != "SOFTMAX_NORMAL")
    source = matrix.read(src)
    largest = own = fold(MAX, source)
    if is_update:
        largest = elementwise(np.maximum, own, earlier := matrix.read_statistic(old_max))
    total = fold(SUM, terms := _exponentials(source, largest))
    if is_update:
        rescale = _exponentials(earlier, largest)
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


@_call(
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
    shape: _Shape,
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

    matrix = _Matrix.of(core, src, shape, is_basic)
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
    total = fold(SUM, terms := _exponentials(source, shifted(largest, own, overall)))
    if is_update:
        rescale = _exponentials(earlier, largest)
        total = elementwise(
            lambda new, by, old: new + by * old, total, rescale, matrix.read_statistic(old_sum)
        )
        matrix.write_statistic(exp_max, rescale)
    matrix.write(dst, terms)
    for tensor, statistic in ((mean, overall), (sum, total), (max, largest)):
        matrix.write_statistic(tensor, statistic)


@_call("SoftmaxGrad", "dst = (grad - Σ grad * src) * src, or with is_front that sum", "grad")
@_call("SoftmaxGradFront", "dst = Σ grad * src", "grad")
def _gradient(
    core: Core,
    dst: Out[Pointer],
    grad: Pointer,
    src: Pointer,
    tmp: Tmp = None,
    *,
    shape: _Shape,
    is_nz: bool,
    is_basic: bool,
    is_front: bool = True,
) -> None:
    matrix = _Matrix.of(core, src, shape, is_basic)
    gradient, source = matrix.read(grad), matrix.read(src)
    total = fold(SUM, elementwise(np.multiply, gradient, source))
    if is_front:
        matrix.write_statistic(dst, total)
    else:
        matrix.write(dst, elementwise(lambda g, t, x: (g - t) * x, gradient, total, source))


@call(
    "AdjustSoftMaxRes",
    "each row of dst whose max has the bits `bits` is filled with value; result = whether any is",
    element_in("dst max", FLOATS),
    each("is_nz", "is false", lambda is_nz: not is_nz, kind="unsupported"),
)
def _adjust(
    core: Core,
    dst: InOut[Pointer],
    max: Pointer,
    bits: Scalar,
    value: Scalar,
    shape: _Shape,
    is_nz: bool,
    step_size_mode: int,
) -> Cells:
    rows, cols = shape[:2]
    largest = read(core, max, rows, 1, pitch=1 if step_size_mode else per_block(max.element))
    unsigned = max.element.unsigned
    is_hit = elementwise(np.equal, reinterpret(largest, unsigned), convert(bits, unsigned), to=i1)
    write(core, dst, select(is_hit, value, read(core, dst, rows, cols)), in_place=True)
    return reduce(np.any, is_hit, 0).reshape()


def _declare(name: str, template: str, tensors: str, **options: str) -> None:
    """The call works out its shape, and hands that on with its tensors. Each option is a type and a value."""
    tiling = "LogSoftMaxTiling" if name == "LogSoftMax" else "SoftMaxTiling"
    flags = "".join(f"bool {flag} = false, " for flag in options if flag in _FLAGS and flag not in template)
    options["isNz"] = "bool isDataFormatNZ" if _NZ in template else "bool false"
    config = "config" if _CONFIG in template else "SOFTMAX_DEFAULT_CFG"
    options["isBasic"] = f"bool isBasicBlock&&!__is_fixed({config})" if _BASIC in template else "bool false"
    types, values = zip(*map(str.split, options.values()), strict=True)
    names = ", ".join(each.partition(":")[0] for each in tensors.split(", "))
    shape = f"__shape_of(info, {config})"
    statistic = ", typename S" if ":S" in tensors else ""
    declare_call(
        name,
        template + statistic,
        f"{tensors}, tmp?, const {tiling}& tiling, {flags}const SoftMaxShapeInfo& info = {{}}",
        f"_{name}({names}, tmp, {shape}, {', '.join(values)});",
    )
    settings = ", ".join(map(" ".join, zip(types, options, strict=True)))
    declare_call(
        f"_{name}", f"typename T{statistic}", f"{tensors}, tmp?, const __Words<4>& shape, {settings}"
    )


_BASIC, _NZ = "bool isBasicBlock = false", "bool isDataFormatNZ = false"
_FLAGS = ("isFront", "isUpdate")
"""Each is a parameter of the calls whose template lacks it."""
_CONFIG = "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
_FLASH = f"typename T, bool isUpdate = false, bool isReuseSource = false, {_BASIC}, {_NZ}, {_CONFIG}"
_declare("SoftMax", f"{REUSE}, {_BASIC}, {_CONFIG}", "dst, src")
_declare("SoftMax", f"{REUSE}, {_BASIC}, {_NZ}, {_CONFIG}", "dst, sum:S, max:S, src")
_declare("SimpleSoftMax", f"{REUSE}, {_BASIC}, {_NZ}, {_CONFIG}", "dst, sum:S, max:S, src")
_declare("LogSoftMax", f"{REUSE}, {_NZ}", "dst, sum, max, src")
_declare("SoftmaxGrad", f"{REUSE}, {_NZ}", "dst, grad, src", isFront="bool isFront")
_declare("SoftmaxGradFront", f"typename T, {_BASIC}, {_NZ}", "dst, grad, src")
_declare(
    "SoftmaxFlash",
    f"{REUSE}, {_BASIC}",
    "dst, sum:S, max:S, src, expMax, oldSum:S, oldMax:S",
    isUpdate="bool isUpdate",
    divides="bool true",
)
for _first in ("dst", "dst, rowMax"):
    _tensors = f"{_first}, sum:S, max:S, src, expMax, oldSum:S, oldMax:S"
    _declare("SoftmaxFlashV2", _FLASH, _tensors, isUpdate="bool isUpdate", mode="SoftmaxMode config.mode")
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
enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    bool isCheckTiling;
    uint32_t oriSrcM, oriSrcK;
    SoftmaxMode mode;
    constexpr SoftmaxConfig(bool check, uint32_t m = 0, uint32_t k = 0, SoftmaxMode its = SoftmaxMode(0))
        : isCheckTiling(check), oriSrcM(m), oriSrcK(k), mode(its) {}
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {true};
struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375;
};
struct SoftMaxShapeInfo { uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0; };
// Only a2a3's library takes a shape from the config, and only one that is given whole.
constexpr bool __is_fixed(const SoftmaxConfig& config) {
    return __is_a2a3 && config.oriSrcM && config.oriSrcK;
}
__Words<4> __shape_of(const SoftMaxShapeInfo& info, const SoftmaxConfig& config) {
    return {{info.srcM, info.srcK, info.oriSrcM, __is_fixed(config) ? config.oriSrcK : info.oriSrcK}};
}
template <typename T, typename S>
bool _AdjustSoftMaxRes(const LocalTensor<T>& dst, const LocalTensor<S>& max, uint32_t bits, T value,
    const __Words<4>& shape, bool isNz, uint8_t stepSizeMode);
template <typename T, typename S, bool isNz = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& dst, const LocalTensor<S>& max, uint32_t bits, __as<T> value,
    const SoftMaxShapeInfo& info) {
    return _AdjustSoftMaxRes(dst, max, bits, value, (__Words<4>&)info, isNz, stepSizeMode);
}
""",
)
