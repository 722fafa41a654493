"""What a tensor carries beside its address: its position, its shape and its buffer's tag.

A tensor here is one pointer, so the core keeps these, by address.
"""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.isa.ascendc.positions import POSITIONS, Region, region_of
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault

_MOST_AXES = 8


class ShapeInfo(NamedTuple):
    shape: tuple[int, ...]
    original_shape: tuple[int, ...]
    format: int


def _key(tensor: Pointer) -> tuple[object, ...]:
    return "ShapeInfo", tensor.buffer, tensor.offset, tensor.element


def shape_info(core: Core, tensor: Pointer) -> ShapeInfo:
    info: ShapeInfo | None = core.state.get(_key(tensor))
    if info is None:
        message = f"ptodbg knows no ShapeInfo for {core.step.name(tensor.window(()), is_write=False)}"
        raise Fault("unsupported", message, "Call SetShapeInfo on that very tensor first.")
    return info


@instruction(
    "SetShapeInfo",
    "the tensor has that shape, original shape and format",
    note="So has every other tensor of its type at its address, and none that is cut from it further on.",
)
def _set_shape_info(
    core: Core,
    tensor: Pointer,
    axes: int,
    shape: tuple[int, ...],
    original_axes: int,
    original_shape: tuple[int, ...],
    format: int,
) -> None:
    core.state[_key(tensor)] = ShapeInfo(shape[:axes], original_shape[:original_axes], format)


@instruction(
    "ShapeInfoWord", "result = that word of the tensor's ShapeInfo: two ranks, the format, two shapes"
)
def _shape_info_word(core: Core, tensor: Pointer, word: int) -> int:
    info = shape_info(core, tensor)
    sizes = [size for shape in info[:2] for size in (*shape, *[0] * _MOST_AXES)[:_MOST_AXES]]
    return [len(info.shape), len(info.original_shape), info.format, *sizes][word]


def _region(core: Core, tensor: Pointer) -> Region:
    if region := region_of(core, tensor):
        return region
    name = core.step.name_in("tensor")
    raise Fault("unsupported", f"ptodbg knows no position for {name}, which lies outside every buffer")


@instruction(
    "GetPosition", "result = the TPosition of the latest buffer that was placed at the tensor's address"
)
def _position(core: Core, tensor: Pointer) -> int:
    return POSITIONS.index(_region(core, tensor).position)


@instruction("SetUserTag", "the tensor's buffer has the tag")
def _set_user_tag(core: Core, tensor: Pointer, tag: int) -> None:
    core.state["tag", _region(core, tensor)] = tag


@instruction("GetUserTag", "result = the tag of the tensor's buffer, which starts as -1")
def _user_tag(core: Core, tensor: Pointer) -> int:
    tag: int = core.state.get(("tag", _region(core, tensor)), -1)
    return tag


declare(
    "AscendC",
    """
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
constexpr int K_MAX_DIM = 8, K_MAX_SHAPE_DIM = 8;
struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[8] = {}, originalShape[8] = {};
    DataFormat dataFormat = DataFormat::ND;
    ShapeInfo() = default;
    ShapeInfo(
        uint8_t axes, const uint32_t sizes[], uint8_t originalAxes, const uint32_t originalSizes[],
        DataFormat format)
        : shapeDim(axes), originalShapeDim(originalAxes), dataFormat(format) {
        for (int i = 0; i < axes; ++i) shape[i] = sizes[i];
        for (int i = 0; i < originalAxes; ++i) originalShape[i] = originalSizes[i];
    }
    ShapeInfo(uint8_t axes, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(axes, sizes, axes, sizes, format) {}
};
uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
    return size;
}
template <typename T, typename A> void _SetShapeInfo(
    T* tensor, uint8_t axes, const A& shape, uint8_t originalAxes, const A& originalShape, uint8_t format);
template <typename T> void _Describe(T* tensor, const ShapeInfo& info) {
    _SetShapeInfo(
        tensor, info.shapeDim, info.shape, info.originalShapeDim, info.originalShape,
        uint8_t(info.dataFormat));
}
template <typename T> uint32_t _ShapeInfoWord(T* tensor, int word);
template <typename T> ShapeInfo _Description(T* tensor) {
    ShapeInfo info;
    info.shapeDim = _ShapeInfoWord(tensor, 0);
    info.originalShapeDim = _ShapeInfoWord(tensor, 1);
    info.dataFormat = DataFormat(_ShapeInfoWord(tensor, 2));
    for (int i = 0; i < info.shapeDim; ++i) info.shape[i] = _ShapeInfoWord(tensor, 3 + i);
    for (int i = 0; i < info.originalShapeDim; ++i) info.originalShape[i] = _ShapeInfoWord(tensor, 11 + i);
    return info;
}
using TTagType = int32_t;
template <typename T> int32_t _GetPosition(T* tensor);
template <typename T> void _SetUserTag(T* tensor, TTagType tag);
template <typename T> TTagType _GetUserTag(T* tensor);
""",
)
