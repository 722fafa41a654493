"""DataCopy of slices, and out of the NZ order. The library makes each out of several padded copies."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from ptodbg.isa.ascendc.copies.bursts import require_rooms
from ptodbg.isa.ascendc.descriptions import shape_info
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import in_fields, within
from ptodbg.isa.define.verify import Operands
from ptodbg.isa.units.dma import MAX_BURSTS_A2A3, Loop, Padding, copy_in, copy_out
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_FRACTAL = 16


class _Slice(NamedTuple):
    """A SliceInfo. Its end is included, and its stride is a gap."""

    start: int
    end: int
    gap: int
    blocks: int
    size: int


class _Walk(NamedTuple):
    start: Pointer
    counts: list[int]
    strides: list[int]
    """In bytes."""


def _slices(role: str, fields: tuple[int, ...], axes: int) -> list[_Slice]:
    width = len(_Slice._fields)
    if len(fields) < axes * width:
        raise Fault("constraint", f"dimValue is {axes}, and {role} has {len(fields) // width} SliceInfo")
    return [_Slice(*fields[at : at + width]) for at in range(0, axes * width, width)]


def _walk(core: Core, tensor: Pointer, slices: list[_Slice], has_sizes: bool, burst: int) -> _Walk:
    sizes = [each.size for each in slices] if has_sizes else shape_info(core, tensor).shape
    start, counts, strides, size = tensor, [], [], tensor.element.size
    for axis, each in enumerate(slices):
        pitch, period = size * prod(sizes[:axis]), each.gap + (1 if axis else burst // size)
        start = start.plus_bytes(each.start * pitch)
        counts.append((each.end - each.start + 1 + each.gap) // max(period, 1))
        strides.append(period * pitch)
    return _Walk(Pointer(tensor.buffer, tensor.element, start.offset, tensor, tensor.end), counts, strides)


def _pipe(o: Operands) -> Pipe:
    """MTE2 out of GM, and MTE3 into it"""
    return Pipe.MTE2 if o.src.space is Space.GM else Pipe.MTE3


@instruction(
    "CopySlices",
    "the slices of dst = those of src; along the first axis each is burstLen blocks, and elsewhere a row",
    pipe=_pipe,
    rules=[within("dim_value", 1, 8)],
    note="It is DataCopy with SliceInfo. Without a shapeValue, the tensors' ShapeInfo gives their sizes.",
)
def _copy_slices(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    dst_slices: tuple[int, ...],
    src_slices: tuple[int, ...],
    dim_value: int,
) -> None:
    taken, put = _slices("src", src_slices, dim_value), _slices("dst", dst_slices, dim_value)
    length, has_sizes = taken[0].blocks * BLOCK_BYTES, bool(taken[0].size) or dim_value == 1
    source, target = _walk(core, src, taken, has_sizes, length), _walk(core, dst, put, has_sizes, length)
    if source.counts != target.counts or taken[0].blocks != put[0].blocks:
        message = (
            f"src has {source.counts} slices of {taken[0].blocks} blocks along its axes, "
            f"and dst {target.counts} of {put[0].blocks}"
        )
        raise Fault("constraint", message, "Give both the same number of slices, and the same burstLen.")
    loops = [Loop(*level) for level in zip(source.counts, source.strides, target.strides, strict=True)]
    require_rooms(core, source.start, target.start, loops, length)
    if src.space is Space.GM:
        copy_in(core, source.start, target.start, length, loops, Padding())
    else:
        copy_out(core, source.start, target.start, length, loops)


@instruction(
    "NzToNd",
    "dst[g, n, d] = src[g, d / 16, n, d % 16] for g < nd_num, n < n_value and d < d_value",
    pipe=Pipe.MTE3,
    rules=[in_fields("nd_num", MAX_BURSTS_A2A3), in_fields("n_value d_value", 8192)],
    note="It is DataCopy with Nz2NdParamsFull. src_matrix_stride counts fractals of 16 × 16, src_n_stride "
    "rows of 16, and the other strides elements. A row of src starts a block.",
)
def _nz_to_nd(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    nd_num: int,
    n_value: int,
    d_value: int,
    src_matrix_stride: int,
    src_n_stride: int,
    dst_d_stride: int,
    dst_matrix_stride: int,
) -> None:
    if src.space is not Space.UB:
        raise Fault("constraint", f"this copy reads UB, and {core.step.name_in('src')} is in {src.space}")
    size, (whole, rest) = src.element.size, divmod(d_value, _FRACTAL)
    row = _FRACTAL * size
    matrices = Loop(nd_num, src_matrix_stride * _FRACTAL * row, dst_matrix_stride * size)
    for first, columns, length in ((0, whole, row), (whole, int(rest > 0), rest * size)):
        # The library of a2a3 leaves no gap after a narrow last column, whose rows then lie a block apart.
        pitch = round_up(length if core.target is A2A3 else row, BLOCK_BYTES)
        loops = [Loop(n_value, pitch, dst_d_stride * size), Loop(columns, src_n_stride * row, row), matrices]
        source = Pointer(src.buffer, src.element, src.offset + first * src_n_stride * row, src, src.end)
        target = Pointer(dst.buffer, dst.element, dst.offset + first * row, dst, dst.end)
        if columns:
            require_rooms(core, source, target, loops, length)
            copy_out(core, source, target, length, loops)


declare(
    "AscendC",
    """
struct SliceInfo {
    uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;
    SliceInfo() = default;
    constexpr SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t size = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(size) {}
};
template <typename D, typename S, typename A, typename B>
void _CopySlices(D* dst, S* src, const A& dstSlices, const B& srcSlices, uint32_t dimValue);
template <typename T, size_t m, size_t n> void DataCopy(
    const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo (&to)[m],
    const SliceInfo (&from)[n], uint32_t dimValue = 1) {
    _CopySlices(dst._, src._, to, from, dimValue);
}
template <typename T, size_t m, size_t n> void DataCopy(
    const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo (&to)[m],
    const SliceInfo (&from)[n], uint32_t dimValue = 1) {
    _CopySlices(dst._, src._, to, from, dimValue);
}
struct Nz2NdParamsFull {
    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0, dstDStride = 0;
    uint16_t dstNdMatrixStride = 1;
    Nz2NdParamsFull() = default;
    constexpr Nz2NdParamsFull(
        uint16_t count, uint16_t n, uint16_t d, uint16_t srcMatrix, uint16_t srcN, uint16_t dstD,
        uint16_t dstMatrix)
        : ndNum(count), nValue(n), dValue(d), srcNdMatrixStride(srcMatrix), srcNStride(srcN),
          dstDStride(dstD), dstNdMatrixStride(dstMatrix) {}
};
template <typename T> void _NzToNd(
    __gm__ T* dst, __ubuf__ T* src, uint16_t ndNum, uint16_t nValue, uint16_t dValue,
    uint16_t srcMatrixStride, uint16_t src_n_stride, uint16_t dst_d_stride, uint16_t dstMatrixStride);
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& p) {
    _NzToNd(
        dst._, src._, p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride, p.srcNStride, p.dstDStride,
        p.dstNdMatrixStride);
}
""",
)
