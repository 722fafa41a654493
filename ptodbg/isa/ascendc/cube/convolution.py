"""The 3D form of LoadData, which unfolds a feature map, and the registers that describe that map."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ptodbg.isa.ascendc.cube.calls import check_reach, declare_params, is_left_out, require_in
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each, in_fields
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.units.cube.addressing import (
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    aligned,
    fractal_width,
    fractals,
    row_major_fractals,
)
from ptodbg.isa.units.cube.img2col import Image, Slide, unfolded
from ptodbg.isa.units.cube.loads import transposed
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, A5, Pipe, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array, Element
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_LONGEST_SIDE = 32767
_LONGEST_STRIDE = 63
_LONGER_FILTER = 256
_MOST_ELEMENTS = 1 << 20  # Several times what L0A holds.
_OUTSIDE = 1 << 40


class _FeatureMap(NamedTuple):
    height: int
    width: int
    left: int
    right: int
    top: int
    bottom: int


class _Repeats(NamedTuple):
    stride: int = 0
    times: int = 1
    is_across: bool = False
    dst_stride: int | None = None

    def spread(self, indices: Array, unit: int) -> Array:
        return np.add.outer(np.arange(self.times) * self.stride * unit, indices).ravel()


@instruction(
    "SetFmatrix",
    "3D loads unfold a map of l1_h×l1_w, padded on the left, right, top and bottom",
    rules=[in_fields("l1_h l1_w", _LONGEST_SIDE)],
    note="There are two such registers, and a load's fMatrixCtrl chooses the right one.",
)
def _set_feature_map(
    core: Core, l1_h: int, l1_w: int, left: int, right: int, top: int, bottom: int, is_right: bool
) -> None:
    core.control[f"fmatrix_{is_right:d}"] = _FeatureMap(l1_h, l1_w, left, right, top, bottom)


@instruction("SetLoadDataPaddingValue", "3D loads pad the feature map with pad_value")
def _set_padding_value(core: Core, pad_value: Scalar) -> None:
    core.control["load_padding"] = pad_value


@instruction(
    "SetLoadDataBoundary",
    "3D loads that reach this byte of L1 go on from its start, unless it is 0",
    rules=[each("boundary_value", "is 0, or at least 1024", lambda n: not 0 < n < 1024, at_run=True)],
    a5=[each("boundary_value", "is 0, since a5 has no such boundary", lambda n: n == 0, at_run=True)],
)
def _set_boundary(core: Core, boundary_value: int) -> None:
    core.control["load_boundary"] = boundary_value


_REPEAT_FIELDS = "uint16_t repeatStride = 0; uint8_t repeatTime = 1, repeatMode = 0;"
declare_params("LoadDataRepeatParam", _REPEAT_FIELDS, "*")
_REPEATS = declare_params("LoadDataRepeatParamWithStride", f"{_REPEAT_FIELDS} uint16_t dstStride = 0;", "*")
_REPEATING = "each 3D load repeats repeat_time times, repeat_stride fractals down or, in mode 1, across"


@instruction("SetLoadDataRepeat", _REPEATING, aliases=_REPEATS)
@instruction(
    "SetLoadDataRepeatWithStride",
    f"{_REPEATING}; dst's strips lie dst_stride fractals apart",
    a2a3=[ONLY_ON_A5],
    aliases=_REPEATS,
)
def _set_repeats(
    core: Core, repeat_stride: int, repeat_time: int, repeat_mode: int, dst_stride: int | None = None
) -> None:
    core.control["load_repeats"] = _Repeats(repeat_stride, repeat_time, bool(repeat_mode), dst_stride)


_WINDOW = declare_params(
    "__Unfolding",
    """uint16_t channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool filterSizeW = false, filterSizeH = false, enTranspose = false, fMatrixCtrl = false,
    takesDstStride = false;""",
    "*",
)


@instruction(
    "LoadData",
    "dst = m_extension×k_extension of the unfolded feature map src, from [m_start_pt, k_start_pt]",
    pipe=Pipe.MTE1,
    rules=[
        in_fields("stride_w stride_h", _LONGEST_STRIDE),
        Rule(
            "k_start_pt is at the start of a fractal",
            lambda o: o.k_start_pt % fractal_width(o.src.element) == 0,
            at_run=True,
        ),
    ],
    aliases=_WINDOW,
    note="Into L0B it always transposes. The rest of the last fractals is undefined. On a5, the V2Pro form "
    "and LoadDataWithStride take dst's stride from SetLoadDataRepeatWithStride. V1 is for older chips.",
)
def _load_unfolded(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    channel_size: int,
    k_extension: int,
    m_extension: int,
    k_start_pt: int,
    m_start_pt: int,
    stride_w: int,
    stride_h: int,
    filter_w: int,
    filter_h: int,
    dilation_filter_w: int,
    dilation_filter_h: int,
    filter_size_w: bool,
    filter_size_h: bool,
    en_transpose: bool,
    f_matrix_ctrl: bool,
    takes_dst_stride: bool,
) -> None:
    require_in(core, "src", src, Space.L1)
    require_in(core, "dst", dst, Space.L0A, Space.L0B)
    if is_left_out(core):
        return
    image, repeats = _feature_map(core, f_matrix_ctrl), core.control.get("load_repeats", _Repeats())
    filter_h, filter_w = filter_h + _LONGER_FILTER * filter_size_h, filter_w + _LONGER_FILTER * filter_size_w
    if not all(
        (image.height, image.width, channel_size, k_extension, m_extension, filter_h, filter_w, repeats.times)
    ):
        return
    element, transposes = src.element, en_transpose or dst.space is Space.L0B
    if core.target is A2A3 and transposes and element.size == 1:
        raise Fault(
            "constraint", f"on a2a3, a 3D load cannot transpose {element}", "Use LoadDataWithTranspose."
        )
    if core.target is A2A3 and repeats.is_across and repeats.times > 1 and not transposes:
        raise Fault("unsupported", "ptodbg does not model where a2a3 puts the repeats across of a 3D load")
    if m_extension * k_extension * repeats.times > _MOST_ELEMENTS:
        raise Fault(
            "capacity", f"{repeats.times}×{m_extension}×{k_extension} elements do not fit {dst.space}"
        )
    width, packed = fractal_width(element), fractal_width(element) // per_block(element)
    rows = _whole_fractals(m_start_pt, m_extension, width if transposes else FRACTAL_ROWS)
    cols = _whole_fractals(
        k_start_pt // packed,
        ceil_div(k_extension, packed),
        max(width, FRACTAL_ROWS if transposes else 0) // packed,
    )
    if repeats.is_across:
        cols = repeats.spread(cols, per_block(element))
    else:
        rows = repeats.spread(rows, FRACTAL_ROWS)
    down = Slide(image.height, image.top, image.bottom, filter_h, stride_h, dilation_filter_h)
    across = Slide(image.width, image.left, image.right, filter_w, stride_w, dilation_filter_w)
    pad = _padding(core, element) if any(image[2:]) else core.poison(element)
    image_in_l1 = Image(aligned(core, src), channel_size // packed, pad, core.control.get("load_boundary", 0))
    matrix = unfolded(core, image_in_l1, down, across, rows, cols)
    # This is what a5's library derives, and it goes by enTranspose even for L0B.
    stride = ceil_div(k_extension if en_transpose else m_extension, FRACTAL_ROWS)
    _place(
        core,
        dst,
        matrix,
        transposes,
        _dst_stride(repeats) if takes_dst_stride and core.target is A5 else stride,
    )
    check_reach(core, dst, is_write=True)


def _whole_fractals(start: int, count: int, side: int) -> Array:
    """What fills the last one up lies outside any matrix."""
    indices = np.arange(round_up(count, side))
    return np.where(indices < count, start + indices, _OUTSIDE)


def _feature_map(core: Core, is_right: bool) -> _FeatureMap:
    image: _FeatureMap | None = core.control.get(f"fmatrix_{is_right:d}")
    if image is None:
        side = "FMATRIX_RIGHT" if is_right else "FMATRIX_LEFT"
        raise Fault(
            "uninitialized", "nothing has described this load's feature map", f"Call SetFmatrix with {side}."
        )
    return image


def _dst_stride(repeats: _Repeats) -> int:
    if repeats.dst_stride is None:
        raise Fault(
            "uninitialized", "nothing has set this load's dstStride", "Call SetLoadDataRepeatWithStride."
        )
    return repeats.dst_stride


def _padding(core: Core, element: Element) -> Cells:
    value: Cells | None = core.control.get("load_padding")
    if value is None:
        return core.poison(element)
    if not value.values.any() and value.element.size != element.size:
        return Cells(np.zeros((), element.dtype), element)
    if value.element.size != element.size or (core.target is A5 and element.size == 4 and value.values.any()):
        message = (
            f"on {core.target}, ptodbg does not model padding {element} with a {value.element} other than 0"
        )
        raise Fault("unsupported", message)
    return reinterpret(value, element)


def _place(core: Core, dst: Pointer, matrix: Cells, transposes: bool, stride_on_a5: int) -> None:
    start, matrix = aligned(core, dst, FRACTAL_BYTES), transposed(matrix) if transposes else matrix
    rows, cols = matrix.shape
    if core.target is A5:
        place = fractals(start, rows, cols, stride_on_a5)
    elif dst.space is Space.L0B:
        place = fractals(start, rows, cols)
    else:
        filled = round_up(cols, FRACTAL_ROWS) if transposes else cols
        place = row_major_fractals(start, rows, cols, filled // per_block(dst.element))
    core.write(place, matrix)


declare_params(
    "LoadData3DParamsV2Pro",
    """uint16_t channelSize = 0; bool enTranspose = false, enSmallK = false, filterSizeW = false,
    filterSizeH = false, fMatrixCtrl = false; uint64_t extConfig = 0, filterConfig = 0x10101010101;""",
    "*",
)
declare(
    "AscendC",
    """
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };
struct IsResetLoad3dConfig { bool isSetFMatrix = true, isSetPadding = true; };
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};
void _SetFmatrix(
    uint16_t l1H, uint16_t l1W, uint8_t left, uint8_t right, uint8_t top, uint8_t bottom, bool isRight);
void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], const FmatrixMode& mode) {
    _SetFmatrix(l1H, l1W, padList[0], padList[1], padList[2], padList[3], mode == FmatrixMode::FMATRIX_RIGHT);
}
template <typename T> void SetLoadDataPaddingValue(T padValue);
void Load3DSetFMatrixCal(uint16_t l1H, uint16_t l1W, const uint8_t padList[4]) {
    SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_LEFT);
}
template <typename T> void Load3DSetPaddingCal(T padValue) { SetLoadDataPaddingValue(padValue); }
void SetLoadDataBoundary(uint32_t boundaryValue);
void SetLoadDataRepeat(const LoadDataRepeatParam& params);
void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params);
template <typename T> struct LoadData3DParamsV2 {
    uint8_t padList[4] = {0, 0, 0, 0};
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    T padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[4], uint16_t l1H, uint16_t l1W, uint16_t channelSize,
        uint16_t kExtension, uint16_t mExtension, uint16_t kStartPt, uint16_t mStartPt, uint8_t strideW,
        uint8_t strideH, uint8_t filterW, uint8_t filterH, uint8_t dilationFilterW, uint8_t dilationFilterH,
        bool enTranspose, bool enSmallK, T padValue, bool filterSizeW = false, bool filterSizeH = false,
        bool fMatrixCtrl = false)
        : padList{pads[0], pads[1], pads[2], pads[3]}, l1H(l1H), l1W(l1W), channelSize(channelSize),
          kExtension(kExtension), mExtension(mExtension), kStartPt(kStartPt), mStartPt(mStartPt),
          strideW(strideW), strideH(strideH), filterW(filterW), filterH(filterH),
          dilationFilterW(dilationFilterW), dilationFilterH(dilationFilterH), enTranspose(enTranspose),
          enSmallK(enSmallK), padValue(padValue), filterSizeW(filterSizeW), filterSizeH(filterSizeH),
          fMatrixCtrl(fMatrixCtrl) {}
};
template <const IsResetLoad3dConfig& config, typename T> void __Unfold(
    const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& p,
    bool takesDstStride) {
    if constexpr (config.isSetFMatrix) SetFmatrix(p.l1H, p.l1W, p.padList, FmatrixMode::FMATRIX_LEFT);
    if constexpr (config.isSetPadding) SetLoadDataPaddingValue(p.padValue);
    _LoadData(dst._, src._, __Unfolding(p.channelSize, p.kExtension, p.mExtension, p.kStartPt, p.mStartPt,
        p.strideW, p.strideH, p.filterW, p.filterH, p.dilationFilterW, p.dilationFilterH, p.filterSizeW,
        p.filterSizeH, p.enTranspose, p.fMatrixCtrl, takesDstStride));
}
template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<__as<T>>& p) {
    __Unfold<config>(dst, src, p, false);
}
template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadDataWithStride(
    const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<__as<T>>& p) {
    __Unfold<config>(dst, src, p, true);
}
template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& p) {
    uint64_t sizes = p.extConfig, filter = p.filterConfig;
    _LoadData(dst._, src._, __Unfolding(p.channelSize, sizes, sizes >> 16, sizes >> 32, sizes >> 48, filter,
        filter >> 8, filter >> 16, filter >> 24, filter >> 32, filter >> 40, p.filterSizeW, p.filterSizeH,
        p.enTranspose, p.fMatrixCtrl, true));
}
""",
)
