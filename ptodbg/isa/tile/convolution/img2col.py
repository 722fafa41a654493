"""TIMG2COL, which unfolds a feature map into the left matrix of a convolution, and its settings."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import located, same_element
from ptodbg.isa.families import poisoned, reinterpret, select
from ptodbg.isa.tile.cube.fractals import packed
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import i1
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

Mode: TypeAlias = Literal["FMATRIX_A_AUTO", "FMATRIX_B_AUTO", "FMATRIX_A_MANUAL", "FMATRIX_B_MANUAL"]

_SETTINGS = {
    "uint16_t": {
        "FmapH": 0, "FmapW": 0, "FilterH": 1, "FilterW": 1, "ChannelSize": 0, "RepeatStride": 0,
        "DstStride": 0, "DstMposition": 0,
    },
    "uint8_t": {"DilationH": 1, "DilationW": 1, "StrideH": 1, "StrideW": 1, "RepeatTime": 1, "RepeatMode": 0},
    "bool": {"Transpose": 0},
    "T": {"PadValue": 0},
}  # fmt: skip
_MEMBERS = "\n".join(
    f"    {type} {field} = {first}; {type} Get{name}() const {{ return {field}; }}"
    f" void Set{name}({type} value) {{ {field} = value; }}"
    for type, settings in _SETTINGS.items()
    for name, first in settings.items()
    for field in [f"{name[0].lower()}{name[1:]}_"]
)

declare(
    "pto",
    """
enum class SetFmatrixMode { FMATRIX_A_AUTO, FMATRIX_B_AUTO, FMATRIX_A_MANUAL, FMATRIX_B_MANUAL };
template <int... Sizes> struct ConvTileShape {
    static constexpr int totalDimCount = sizeof...(Sizes), dynamicDimCount = ((Sizes == DYNAMIC) + ...);
    static constexpr int64_t staticShape[6] = {Sizes...}, __count = (int64_t(Sizes) * ...);
};
template <TileType Where, typename T, int Size, Layout L, typename Sizes> struct ConvTile;
template <TileType Where, typename T, int Size, Layout L, int... Sizes>
struct ConvTile<Where, T, Size, L, ConvTileShape<Sizes...>> {
    using DType = T;
    using ShapeType = ConvTileShape<Sizes...>;
    using TileDType = decltype(__pointer_into<Where, T>());
    static constexpr TileType Loc = Where;
    static constexpr Layout layout = L;
    static constexpr int bufferSize = Size, totalDimCount = sizeof...(Sizes);
    static constexpr int dynamicDimCount = ShapeType::dynamicDimCount;
    static constexpr int64_t staticShape[6] = {Sizes...};
    // Programs give Size in bytes or in elements, so the shape is believed where it is known.
    static constexpr int __c0 = 32 / sizeof(T);
    static constexpr int __count = dynamicDimCount ? Size / sizeof(T) : ShapeType::__count;
    using __Descriptor = typename Tile<Where, T, (__count + __c0 - 1) / __c0, __c0>::__Descriptor;
    __Descriptor _;
    int64_t shape[sizeof...(Sizes)] = {Sizes...};
    uint8_t padList_[4] = {0, 0, 0, 0};
MEMBERS
    ConvTile() : _(__op<__Descriptor>("pto.alloc_tile")) {}
    template <typename... N> explicit ConvTile(int64_t size, N... more) : ConvTile() {
        SetDynamicShape(size, more...);
    }
    template <int Axis = 0, typename... N> void SetDynamicShape(int64_t size, N... more) {
        static_assert(Axis < totalDimCount, "there are more sizes than DYNAMIC axes");
        if constexpr (staticShape[Axis] != DYNAMIC) SetDynamicShape<Axis + 1>(size, more...);
        else {
            shape[Axis] = size;
            if constexpr (sizeof...(N) > 0) SetDynamicShape<Axis + 1>(more...);
        }
    }
    constexpr int64_t GetShape(int axis) const {
        if (axis < 0 || axis >= totalDimCount) return -1;
        return staticShape[axis] == DYNAMIC ? shape[axis] : staticShape[axis];
    }
    uint8_t GetPadList(uint8_t side) const { return padList_[side]; }
    void SetPadList(uint8_t side, uint8_t size) { padList_[side] = size; }
    const uint8_t* GetPadListArray() const { return padList_; }
    void SetPadListArray(const uint8_t* sizes) {
        padList_[0] = sizes[0], padList_[1] = sizes[1], padList_[2] = sizes[2], padList_[3] = sizes[3];
    }
    TileDType data() const { return __op<TileDType>("pto.tile_buf_addr", _); }
    template <typename Address> void __assign(Address at) { __op("pto.tassign", _, (int64_t)at); }
    void __set_fmatrix(SetFmatrixMode mode) {
        __op("pto.setfmatrix", mode, fmapH_, fmapW_, padList_[0], padList_[1], padList_[2], padList_[3]);
    }
    void __set_repeat(SetFmatrixMode mode) {
        __op("pto.set_img2col_rpt", mode, repeatTime_, dstStride_, dstMposition_);
    }
    void __set_padding(SetFmatrixMode mode) { __op("pto.set_img2col_padding", mode, padValue_); }
};
template <typename Dst, typename Src, SetFmatrixMode Mode = SetFmatrixMode::FMATRIX_A_MANUAL, typename... E>
RecordEvent TIMG2COL(Dst& dst, Src& src, uint16_t posM = 0, uint16_t posK = 0, E&... events) {
    static_assert(Src::layout == Layout::NC1HWC0 || Src::layout == Layout::NDC1HWC0, "src has no C0 axis");
    (events.Wait(), ...);
    if constexpr (Mode < SetFmatrixMode::FMATRIX_A_MANUAL) {
        src.__set_fmatrix(Mode), src.__set_repeat(Mode), src.__set_padding(Mode);
    }
    __op("pto.timg2col", "src=", src._, "dst=", dst._, "mode=", Mode, "corner=", posM, posK,
         "filter=", src.filterH_, src.filterW_, "stride=", src.strideH_, src.strideW_,
         "dilation=", src.dilationH_, src.dilationW_, "channels=", src.channelSize_,
         "transposes=", src.transpose_);
    return RecordEvent();
}
""".replace("MEMBERS", _MEMBERS),
)
for _call, _part in (
    ("SETFMATRIX", "fmatrix"),
    ("SET_IMG2COL_RPT", "repeat"),
    ("SET_IMG2COL_PADDING", "padding"),
):
    declare(
        "pto",
        f"""
template <typename Src, SetFmatrixMode Mode = SetFmatrixMode::FMATRIX_A_MANUAL, typename... E>
RecordEvent {_call}(Src& src, E&... events) {{
    (events.Wait(), ...);
    if constexpr (Mode >= SetFmatrixMode::FMATRIX_A_MANUAL) src.__set_{_part}(Mode);
    return RecordEvent();
}}
""",
    )
declare(
    "",
    """
void set_padding(uint64_t bits) { __op("pto.set_img2col_padding", "FMATRIX_A_MANUAL", bits); }
void set_padding_b(uint64_t bits) { __op("pto.set_img2col_padding", "FMATRIX_B_MANUAL", bits); }
""",
)


def _register(core: Core, name: str, mode: Mode) -> str:
    """There is an A and a B of each, except that a2a3 has two only of FMATRIX."""
    return name if core.target is A2A3 and name != "FMATRIX" else f"{name}_{mode.split('_')[1]}"


@instruction("pto.setfmatrix", "FMATRIX = the feature map's size, and the padding on each of its sides")
def _setfmatrix(
    core: Core, mode: Mode, height: int, width: int, left: int, right: int, top: int, bottom: int
) -> None:
    core.control[_register(core, "FMATRIX", mode)] = height, width, left, right, top, bottom


@instruction(
    "pto.set_img2col_rpt",
    "L3D_RPT = how often pto.timg2col repeats, and on a5 the fractals in a column of its dst",
    note="Only one repeat, from dst's first row, is modelled.",
)
def _set_img2col_rpt(core: Core, mode: Mode, repeats: int, dst_stride: int, dst_row: int) -> None:
    if repeats != 1 or dst_row:
        raise Fault("unsupported", "ptodbg does not model a TIMG2COL that repeats, or has a DstMposition")
    core.control[_register(core, "L3D_RPT", mode)] = dst_stride


@instruction("pto.set_img2col_padding", "PADDING = the value around the feature map")
def _set_img2col_padding(core: Core, mode: Mode, value: Scalar) -> None:
    bits = reinterpret(value.reshape(1), value.element.unsigned)
    core.control[_register(core, "PADDING", mode)] = int(bits.values[0])


def _padding(core: Core, mode: Mode, dst: Tile) -> Cells:
    name, bits = _register(core, "PADDING", mode), dst.element.unsigned
    if name not in core.control:
        core.assume(f"{name} is 0, since nothing set it.", "Call SET_IMG2COL_PADDING in TIMG2COL's own mode.")
    return reinterpret(Cells.of([bits.wrap(core.control.get(name, 0))], bits), dst.element)


def _laid_out(core: Core, mode: Mode, dst: Tile, rows: int, cols: int) -> Tile:
    """a5 goes by the stride that the program set."""
    height = 16 * core.control.get(_register(core, "L3D_RPT", mode), 0)
    if height < rows and cols > per_block(dst.element):
        message = f"DstStride leaves {height} rows for each column of fractals, but dst has {rows}"
        raise Fault("constraint", message, "Set it to dst's rows / 16, before SET_IMG2COL_RPT.")
    return Tile(dst.type, dst.buffer, dst.offset, dst.type.packed(max(height, rows), cols), dst.allocation)


@instruction(
    "pto.timg2col",
    "dst[m, k] = what weight k of a filter meets in src at output pixel m, both counted from corner",
    pipe=Pipe.MTE1,
    rules=[located("src", Space.L1), located("dst", Space.L0A), same_element("src dst")],
    note="Weights are in the order C1, H, W, C0. What lies past the last pixel or weight is undefined. "
    "Transposing, and channels that are not whole blocks, are not modelled.",
)
def _timg2col(
    core: Core,
    src: Tile,
    *,
    dst: Out[Tile],
    mode: Mode,
    corner: tuple[int, ...],
    filter: tuple[int, ...],
    stride: tuple[int, ...],
    dilation: tuple[int, ...],
    channels: int,
    transposes: bool,
) -> None:
    c0 = per_block(src.element)
    if transposes or channels % c0:
        raise Fault(
            "unsupported", "ptodbg does not model a TIMG2COL that transposes, or takes part of a block"
        )
    if (register := _register(core, "FMATRIX", mode)) not in core.control:
        raise Fault("constraint", f"nothing has set {register}", "Call SETFMATRIX in TIMG2COL's own mode.")
    height, width, left, right, top, bottom = core.control[register]
    if not all((*filter, *stride, *dilation)):
        raise Fault("constraint", "a filter's size, stride and dilation are at least 1")
    down, across = (
        (size - dilation[axis] * (filter[axis] - 1) - 1) // stride[axis] + 1
        for axis, size in enumerate((top + height + bottom, left + width + right))
    )
    if min(down, across) < 1:
        raise Fault("constraint", "the filter is larger than the padded feature map")
    rows, cols = dst.valid[0], round_up(dst.valid[1], c0)
    pixel, weight = np.ogrid[corner[0] : corner[0] + rows, corner[1] : corner[1] + cols]
    block, tap = np.divmod(weight // c0, filter[0] * filter[1])
    y = pixel // across * stride[0] + tap // filter[1] * dilation[0] - top
    x = pixel % across * stride[1] + tap % filter[1] * dilation[1] - left
    exists = (pixel < down * across) & (block < channels // c0)
    inside = exists & (y >= 0) & (y < height) & (x >= 0) & (x < width)
    offsets = (((block * height + y) * width + x) * c0 + weight % c0) * src.element.size
    cells = core.read(src.pointer.picks(np.where(inside, offsets, 0)).where(inside))
    if (exists & ~inside).any():
        cells = select(Cells.of(inside, i1), cells, _padding(core, mode, dst))
    if core.target is A2A3:
        place = packed(dst, rows, cols)
    else:
        place = _laid_out(core, mode, dst, rows, cols).window(rows, cols)
        place.owner = dst
    core.write(place, poisoned(cells, ~exists))
