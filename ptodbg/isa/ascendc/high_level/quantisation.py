"""Scaling to narrow types and back: a5's three uniform calls, and the older ones that both targets have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    REUSE,
    Tmp,
    approximated,
    call,
    in_whole_blocks,
    padded,
    positive,
    read,
    scratch_on_a2a3,
    write,
)
from ptodbg.isa.ascendc.overloads import declare_call, declare_sparing_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT, size_of
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import ONLY_ON_A5, each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise, reinterpret
from ptodbg.isa.units.convert import ROUNDINGS, converted
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import FLOAT8, FLOATS, Element, f16, f32, hif8, i8, i32, u64
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Fault

Policy: TypeAlias = Literal["PER_TENSOR", "PER_CHANNEL", "PER_TOKEN", "PER_GROUP"]
Factor: TypeAlias = Pointer | Scalar
_NARROW = (i8, *FLOAT8)
_TENSORS = "dst src scale offset"


def _spread(core: Core, factor: Pointer | Cells, shape: tuple[int, int], sharing: tuple[int, int]) -> Cells:
    """As f32, for each element of a matrix in which each `sharing` rows and columns have one in common."""
    if not isinstance(factor, Pointer):
        return convert(factor, f32)
    (rows, cols), (down, across) = shape, sharing
    given = read(core, factor, ceil_div(rows, down), ceil_div(cols, across))
    if given.element is u64:
        given = reinterpret(given, f32)[:, ::2]
    return convert(given, f32).moved(
        lambda array: array[np.ix_(np.arange(rows) // down, np.arange(cols) // across)]
    )


def _quantised(source: Cells, scale: Cells, offset: Cells | None, via: Element) -> Cells:
    result = elementwise(np.multiply, convert(source, via), convert(scale, via))
    return result if offset is None else elementwise(np.add, result, convert(offset, via))


def _restored(core: Core, source: Cells, scale: Cells, offset: Cells | None, to: Element) -> Cells:
    shifted = convert(source, f32) if offset is None else elementwise(np.add, convert(source, f32), offset)
    return approximated(core, elementwise(np.multiply, shifted, scale, to=to))


def _by_policy(name: str, formula: str, *rules: Rule) -> None:
    @call(
        name,
        f"dst = {formula}, with a factor for all of [m, n], each column, each row, or each group along k_dim",
        *rules,
        positive("params_m params_n"),
        in_whole_blocks("params_n", "src"),
        Rule(
            "with PER_GROUP, groupSize is a positive multiple of 32, and kDim is 0 or 1",
            lambda o: (
                o.config_policy != "PER_GROUP"
                or (o.params_group_size > 0 and o.params_group_size % 32 == 0 and o.config_k_dim in (0, 1))
            ),
        ),
        a2a3=[ONLY_ON_A5],
        ignores=["config_hasOffset"],
    )
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        scale: Factor,
        offset: Factor | None = None,
        tmp: Tmp = None,
        *,
        params_m: int,
        params_n: int,
        params_group_size: int,
        config_policy: Policy,
        config_k_dim: int,
        config_round_mode: str | None = None,
    ) -> None:
        shape, group = (params_m, params_n), params_group_size
        sharing = {
            "PER_TENSOR": shape,
            "PER_CHANNEL": (params_m, 1),
            "PER_TOKEN": (1, params_n),
            "PER_GROUP": (1, group) if config_k_dim else (group, 1),
        }[config_policy]
        source, factor = read(core, src, *shape), _spread(core, scale, shape, sharing)
        shift = None if offset is None else _spread(core, offset, shape, sharing)
        if config_round_mode is None:
            write(core, dst, _restored(core, source, factor, shift, dst.element))
            return
        # A mode that the cast to this type lacks gives way to its usual one.
        usual = Rounding.NEAREST_AWAY if dst.element is hif8 else Rounding.NEAREST_EVEN
        rounding = ROUNDINGS.get(config_round_mode, usual) if dst.element is i8 else usual
        scaled = approximated(core, _quantised(source, factor, shift, f32))
        write(core, dst, converted(scaled, dst.element, rounding, saturate=True))


_by_policy(
    "Quantize",
    "src * scale + offset, rounded and saturated",
    element_in("dst", _NARROW, kind="unsupported"),
    element_in("src", ANY_FLOAT),
    each("config_round_mode", "is not CAST_HYBRID", lambda mode: mode != "CAST_HYBRID", kind="unsupported"),
)
_by_policy(
    "Dequantize",
    "src * scale",
    element_in("dst", ANY_FLOAT),
    element_in("src", (i32, f32)),
    Rule("hasOffset is false", lambda o: not o.has("offset")),
)
_by_policy(
    "AntiQuantize",
    "(src + offset) * scale",
    element_in("dst", ANY_FLOAT),
    element_in("src", _NARROW, kind="unsupported"),
)


def _older(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Any], Any]:
    return call(name, formula, *rules, hazards=scratch_on_a2a3(_TENSORS), **details)


@_older(
    "AscendQuant",
    "dst[i] = src[i] * scale + offset in f16, rounded to even and saturated; a tensor of factors repeats",
    element_in("src", FLOATS),
    each("config_round_mode", "is CAST_RINT", lambda mode: mode == "CAST_RINT", kind="unsupported"),
    ignores=["isReuseSource", "config_workLocalSize", "config_hasOffset", "config_kDim"],
)
def _ascend_quant(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    scale: Factor,
    offset: Factor,
    tmp: Tmp = None,
    *,
    count: int | None = None,
    scale_count: int = 0,
    offset_count: int = 0,
    config_calc_count: int,
    config_scale_count: int,
    config_offset_count: int,
    config_round_mode: str,
) -> None:
    length = config_calc_count or (size_of(src) if count is None else count)

    def repeated(factor: Pointer | Cells, period: int) -> Cells:
        if not isinstance(factor, Pointer):
            return factor
        return read(core, factor, period or size_of(factor)).moved(lambda array: np.resize(array, length))

    source = converted(read(core, src, length), f16, saturate=True)
    factors = (
        repeated(scale, config_scale_count or scale_count),
        repeated(offset, config_offset_count or offset_count),
    )
    write(core, dst, converted(_quantised(source, *factors, f16), i8, saturate=True))


@_older(
    "AscendDequant",
    "dst[i, j] = src[i, j] * scale[j], for the first calCount elements of m rows of n",
    element_in("dst", ANY_FLOAT),
    positive("params_m params_cal_count"),
    in_whole_blocks("params_n", "src"),
    Rule("calCount is at most n", lambda o: o.params_cal_count <= o.params_n),
    note="Each row of dst starts on a block. DEQUANT_WITH_SINGLE_ROW cuts one row into rows of calCount.",
)
def _ascend_dequant(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    scale: Factor,
    tmp: Tmp = None,
    *,
    params_m: int,
    params_n: int,
    params_cal_count: int,
    mode: Literal["DEQUANT_WITH_SINGLE_ROW", "DEQUANT_WITH_MULTI_ROW"],
) -> None:
    rows, pitch, cols = params_m, params_n, params_cal_count
    if mode == "DEQUANT_WITH_SINGLE_ROW" and rows == 1 and cols % per_block(dst.element) == pitch % cols == 0:
        rows, pitch = pitch // cols, cols
    source, factor = read(core, src, rows, cols, pitch=pitch), _spread(core, scale, (rows, cols), (rows, 1))
    write(core, dst, _restored(core, source, factor, None, dst.element), pitch=padded(pitch, dst))


@_older(
    "AscendAntiQuant",
    "dst = (src + offset) * scale, for all of src as [k, n] or transposed, with factors for groups along k",
    element_in("dst", ANY_FLOAT),
    element_in("src", _NARROW, kind="unsupported"),
    positive("k"),
    ignores=["info_offsetHeight", "info_offsetWidth"],
)
def _ascend_anti_quant(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    scale: Factor,
    offset: Factor | None = None,
    tmp: Tmp = None,
    *,
    k: int,
    is_transpose: bool,
    info_scale_height: int,
    info_scale_width: int,
) -> None:
    n, groups = size_of(src) // k, info_scale_width if is_transpose else info_scale_height
    if n and not groups and isinstance(scale, Pointer):
        core.assume("AscendAntiQuant's scale is taken to fill its tensor.", "Give it an AntiQuantShapeInfo.")
        groups = size_of(scale) // n
    if not n or (isinstance(scale, Pointer) and (not groups or k % groups)):
        raise Fault("constraint", f"{size_of(src)} elements do not make {groups} equal groups along k = {k}")
    group = k // max(groups, 1)
    shape, sharing = ((n, k), (1, group)) if is_transpose else ((k, n), (group, 1))
    shift = None if offset is None else _spread(core, offset, shape, sharing)
    write(
        core,
        dst,
        _restored(core, read(core, src, *shape), _spread(core, scale, shape, sharing), shift, dst.element),
    )


_FACTORS = "const S& scale, const O& offset"
for _name, _operands, _options in (
    ("Quantize", f"tmp?, {_FACTORS}", "bool hasOffset; RoundMode roundMode = RoundMode::CAST_RINT;"),
    ("Dequantize", f"{_FACTORS}, tmp?", "bool hasOffset = false;"),
    ("AntiQuantize", f"{_FACTORS}, tmp?", "bool hasOffset;"),
):
    declare(
        "AscendC",
        f"enum class {_name}Policy : int32_t {{ PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP }};\n"
        f"struct {_name}Config {{ {_name}Policy policy; {_options} int32_t kDim = 1; }};\n"
        f"struct {_name}Params {{ uint32_t m, n, groupSize = 0; }};",
    )
    declare_sparing_call(
        _name,
        f"const {_name}Config& config, typename T, typename U, typename S, typename O",
        f"dst, src:U, {_operands}, const {_name}Params& params",
        offset="config.hasOffset",
    )

for _factors in (
    "float scale, float offset, uint32_t count?",
    "scale, __as<T> offset",
    "scale, __as<T> offset, uint32_t scaleCount, uint32_t count",
    "scale, offset",
    "scale, offset, uint32_t scaleCount, uint32_t offsetCount, uint32_t count",
):
    _template = f"{REUSE}, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG"
    declare_call("AscendQuant", _template, f"dst:int8_t, src, tmp?, {_factors}")

_DEQUANT = "typename T, typename S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW"
for _scale in ("scale:S", "const S scale"):
    declare_call("AscendDequant", _DEQUANT, f"dst, src:int32_t, {_scale}, tmp?, DequantParams params")
for _count, _parameter in (("count", ", uint32_t count"), ("scale.GetSize()", "")):
    _body = f"AscendDequant<T, S, mode>(dst, src, scale, tmp, DequantParams{{1, src.GetSize(), {_count}}});"
    declare_call("AscendDequant", _DEQUANT, f"dst, src:int32_t, scale:S, tmp?{_parameter}", _body)

for _factors in ("offset, scale, tmp?", "scale, tmp", "T offset, T scale, tmp?", "T scale, tmp"):
    _parameters = f"dst, src:U, {_factors}, uint32_t k, const AntiQuantShapeInfo& info = {{}}"
    declare_call("AscendAntiQuant", "typename U, typename T, bool isTranspose", _parameters)
declare(
    "AscendC",
    """
struct AscendQuantConfig {
    uint32_t calcCount, offsetCount, scaleCount, workLocalSize;
    bool hasOffset = false;
    int32_t kDim = 1;
    RoundMode roundMode = RoundMode::CAST_RINT;
};
constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {};
enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams { uint32_t m, n, calCount; };
struct AntiQuantShapeInfo { uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0; };
""",
)
