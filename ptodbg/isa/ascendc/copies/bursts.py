"""DataCopy and DataCopyPad, between global memory and UB and within UB."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from ptodbg.isa.ascendc.cube.bursts import PIPES_BESIDE_L1, burst_unit, copy_beside_l1, is_beside_l1
from ptodbg.isa.ascendc.cube.calls import is_left_out
from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, in_fields
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.dma import (
    MAX_16_BITS,
    MAX_21_BITS,
    MAX_40_BITS,
    MAX_BURSTS_A2A3,
    Direction,
    Loop,
    Padding,
    copy_blocks,
    copy_in,
    copy_out,
    loop_registers,
    set_loop_register,
)
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u32
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import Space

PaddingMode: TypeAlias = Literal["Normal", "Compact"]
Move: TypeAlias = Literal["UB_TO_OUT", "OUT_TO_UB"]
_DIRECTIONS: dict[tuple[Space, Space], Direction] = {
    (Space.GM, Space.UB): "outtoub",
    (Space.UB, Space.GM): "ubtoout",
}
_FIELDS = {
    "params_blockCount": "block_count",
    "params_blockLen": "block_len",
    "params_srcStride": "src_stride",
    "params_dstStride": "dst_stride",
}
_COMPACT_IS_A5 = Rule("the mode is Normal, since Compact came with a5", lambda o: o.mode == "Normal")


_COUNT_FITS = in_fields("block_count", MAX_BURSTS_A2A3)
# The manual gives a5 the same limit, but its library passes all 16 bits on.
_COUNT_ON_A5 = replace(
    _COUNT_FITS, kind="target-dependent", fix="The manual promises no more. Split the copy."
)
_IN_BYTES = [
    in_fields("block_len", MAX_21_BITS),
    Rule(
        "block_len is a whole number of elements",
        lambda o: o.block_len % o.dst.element.size == 0,
        at_run=True,
        fix="It counts bytes: multiply by sizeof(T).",
    ),
]
_PADDED_ON_A2A3 = [_COMPACT_IS_A5, _COUNT_FITS, in_fields("src_stride dst_stride", u32.limits[1])]


def _pipe(o: Operands) -> Pipe:
    """MTE2 out of GM, MTE3 into it, V within UB, and that of its route into or out of L1"""
    return Pipe.MTE2 if o.src.space is Space.GM else Pipe.MTE3 if o.dst.space is Space.GM else Pipe.V


def _in_loops(core: Core, bursts: Loop, src: Pointer, dst: Pointer) -> list[Loop]:
    """The loop mode of a5 repeats each copy between GM and UB."""
    direction = _DIRECTIONS.get((src.space, dst.space))
    return [bursts, *(loop_registers(core, direction) if direction else ())]


def require_rooms(
    core: Core, src: Pointer, dst: Pointer, loops: Sequence[Loop], length: int, padded: int = 0
) -> None:
    """For bursts of `length` bytes, or in dst of `padded`."""
    if length and all(loop.times for loop in loops):
        read = length + sum((loop.times - 1) * max(loop.src_stride, 0) for loop in loops)
        written = (padded or length) + sum((loop.times - 1) * loop.dst_stride for loop in loops)
        require_room(core, src, read, is_write=False)
        require_room(core, dst, written, is_write=True)


@instruction(
    "DataCopy",
    "dst[i] = src[i] for i < count, in whole 32-byte blocks",
    pipe=_pipe,
    also_on=PIPES_BESIDE_L1,
    note="The library rounds count down to whole blocks in silence; ptodbg warns.",
)
def _copy_count(core: Core, dst: Out[Pointer], src: Pointer, count: int) -> None:
    unit = burst_unit(core, dst, src) if is_beside_l1(dst, src) else BLOCK_BYTES
    blocks, rest = divmod(count * dst.element.size, unit)
    if rest:
        copied = blocks * unit // dst.element.size
        message = f"DataCopy moves whole {unit}-byte blocks, so only {copied} of these {count} elements"
        core.report("misaligned", message, "Use DataCopyPad, or round the count up.", "warning")
    _copy_bursts(core, dst, src, 1, blocks, 0, 0)


@instruction(
    "DataCopy",
    "dst = src, in block_count bursts of block_len 32-byte blocks; the strides are the gaps, in blocks",
    pipe=_pipe,
    also_on=PIPES_BESIDE_L1,
    rules=[in_fields("block_len src_stride dst_stride", MAX_16_BITS)],
    a2a3=[_COUNT_FITS],
    a5=[_COUNT_ON_A5],
    ignores=["params_srcGap", "params_dstGap"],  # Other names for the strides.
    aliases=_FIELDS,
    note="Into the bias table, block_len and dst_stride count 64 bytes on a2a3. Into FB they count 128 on "
    "a2a3, and 64 on a5.",
)
def _copy_bursts(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    block_count: int,
    block_len: int,
    src_stride: int,
    dst_stride: int,
) -> None:
    if is_beside_l1(dst, src):
        copy_beside_l1(core, dst, src, block_count, block_len, (src_stride, dst_stride))
        return
    if dst.space is Space.L1 and is_left_out(core):
        return
    length = block_len * BLOCK_BYTES
    bursts = Loop(block_count, length + src_stride * BLOCK_BYTES, length + dst_stride * BLOCK_BYTES)
    loops = _in_loops(core, bursts, src, dst)
    require_rooms(core, src, dst, loops, length)
    if src.space is Space.GM:
        copy_in(core, src, dst, length, loops, Padding())
    elif dst.space is Space.GM:
        copy_out(core, src, dst, length, loops)
    else:
        copy_blocks(core, src, dst, block_len, block_count, (src_stride, dst_stride))


@instruction(
    "DataCopyPad",
    "dst = src, in block_count bursts of block_len bytes, each padded and filled up to a 32-byte block",
    pipe=Pipe.MTE2,
    rules=_IN_BYTES,
    a2a3=_PADDED_ON_A2A3,
    a5=[
        Rule(
            f"src_stride is from -block_len to {MAX_40_BITS}",
            lambda o: -o.block_len <= o.src_stride <= MAX_40_BITS,
            at_run=True,
        ),
        in_fields("dst_stride", MAX_16_BITS),
        _COUNT_ON_A5,
    ],
    note="A stride is a gap: in bytes in GM, and in blocks in UB. Without is_pad the padding is undefined, "
    "unless SetPadValue gave it; is_pad overwrites what that gave. With no left or right padding, a2a3 "
    "fills the block with copies of the burst's first element whatever is_pad says, and they count as "
    "undefined. 64-bit elements pad only with 0. In the Compact mode, bursts lie end to end in UB.",
)
def _copy_in_padded(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    block_count: int,
    block_len: int,
    src_stride: int,
    dst_stride: int,
    is_pad: bool,
    left_padding: int,
    right_padding: int,
    padding_value: Scalar,
    *,
    mode: PaddingMode,
) -> None:
    if dst.space is Space.L1 and is_left_out(core):
        return
    value = padding_value if is_pad else core.control.get("pad_value")
    if is_pad and "pad_value" in core.control:
        core.control["pad_value"] = padding_value
    if is_pad and dst.element.size == 8 and padding_value.values.any():
        message = (
            f"the pad register has 32 bits, so {dst.element} cannot be padded with {padding_value.values}"
        )
        core.report("constraint", message, "Pad with 0.")
    if mode == "Compact":
        padding, row, pitch = Padding(value), block_len, block_len
    else:
        padding = Padding(value, left_padding, right_padding)
        row = block_len + (left_padding + right_padding) * dst.element.size
        pitch = round_up(row, BLOCK_BYTES) + dst_stride * BLOCK_BYTES
    loops = _in_loops(core, Loop(block_count, block_len + src_stride, pitch), src, dst)
    require_rooms(core, src, dst, loops, block_len, row)
    copy_in(core, src, dst, block_len, loops, padding)


@instruction(
    "DataCopyPad",
    "dst = src, in block_count bursts of block_len bytes, each from the start of a 32-byte block",
    pipe=Pipe.MTE3,
    rules=_IN_BYTES,
    a2a3=_PADDED_ON_A2A3,
    a5=[in_fields("src_stride", MAX_16_BITS), in_fields("dst_stride", MAX_40_BITS), _COUNT_ON_A5],
)
def _copy_out_padded(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    block_count: int,
    block_len: int,
    src_stride: int,
    dst_stride: int,
    *,
    mode: PaddingMode,
) -> None:
    pitch = block_len if mode == "Compact" else round_up(block_len, BLOCK_BYTES) + src_stride * BLOCK_BYTES
    loops = _in_loops(core, Loop(block_count, pitch, block_len + dst_stride), src, dst)
    require_rooms(core, src, dst, loops, block_len)
    copy_out(core, src, dst, block_len, loops)


@instruction(
    "SetPadValue",
    "DataCopyPad without is_pad pads with padding_value",
    rules=[each("pos", "is VECIN, VECOUT or MAX", lambda pos: pos in ("VECIN", "VECOUT", "MAX"))],
)
def _set_pad_value(core: Core, padding_value: Scalar, *, pos: str) -> None:
    core.control["pad_value"] = padding_value


_HAS_LOOP_MODE = Rule("the chip has a loop mode, which came with a5", lambda o: False)


@instruction(
    "SetLoopModePara",
    "each copy of that direction runs in an inner and an outer loop; the strides are in bytes",
    rules=[in_fields("size1 size2", MAX_21_BITS), in_fields("src1 dst1 src2 dst2", MAX_40_BITS)],
    a2a3=[_HAS_LOOP_MODE],
)
def _set_loop_mode(
    core: Core, size1: int, size2: int, src1: int, dst1: int, src2: int, dst2: int, type: Move
) -> None:
    direction: Direction = "ubtoout" if type == "UB_TO_OUT" else "outtoub"
    set_loop_register(core, direction, 1, times=size1, src_stride=src1, dst_stride=dst1)
    set_loop_register(core, direction, 2, times=size2, src_stride=src2, dst_stride=dst2)


@instruction("ResetLoopModePara", "each copy of that direction runs once again", a2a3=[_HAS_LOOP_MODE])
def _reset_loop_mode(core: Core, type: Move) -> None:
    _set_loop_mode(core, 1, 1, 0, 0, 0, 0, type)


declare(
    "AscendC",
    """
enum class PaddingMode : uint8_t { Normal, Compact };
struct DataCopyParams {
    uint16_t blockCount = 1, blockLen = 0;
    union { uint16_t srcStride = 0, srcGap; };
    union { uint16_t dstStride = 0, dstGap; };
    DataCopyParams() = default;
    constexpr DataCopyParams(uint16_t count, uint16_t len, uint16_t srcStride = 0, uint16_t dstStride = 0)
        : blockCount(count), blockLen(len), srcStride(srcStride), dstStride(dstStride) {}
};
struct DataCopyExtParams {
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    int64_t srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
    DataCopyExtParams() = default;
    constexpr DataCopyExtParams(
        uint16_t count, uint32_t len, int64_t srcStride = 0, int64_t dstStride = 0, uint32_t rsv = 0)
        : blockCount(count), blockLen(len), srcStride(srcStride), dstStride(dstStride), rsv(rsv) {}
};
template <typename T> struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = {};
    DataCopyPadExtParams() = default;
    constexpr DataCopyPadExtParams(bool isPad, uint8_t left = 0, uint8_t right = 0, T value = {})
        : isPad(isPad), leftPadding(left), rightPadding(right), paddingValue(value) {}
};
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};
template <typename T> void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count);
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params);
template <typename T> void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count);
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params);
template <typename T> void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count);
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params);
enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t padValue = 0, deqTensorAddr = 0;
};
template <typename D, typename S, typename E, auto = sizeof(E::blockMode)>
void DataCopy(const D& dst, const S& src, const DataCopyParams& params, const E& enhanced) {
    if (enhanced.blockMode != decltype(E::blockMode){} || int(enhanced.deqScale) || enhanced.isRelu)
        __unmodelled("DataCopyEnhancedParams other than the default, which older chips had for L0C");
    DataCopy(dst, src, params);
}
template <PaddingMode mode, typename T, typename P> void _DataCopyPad(
    __ubuf__ T* dst, __gm__ T* src, uint16_t blockCount, uint32_t blockLen, int64_t srcStride,
        int64_t dstStride,
    bool isPad, uint8_t leftPadding, uint8_t rightPadding, P paddingValue);
template <PaddingMode mode, typename T> void _DataCopyPad(
    __gm__ T* dst, __ubuf__ T* src, uint16_t blockCount, uint32_t blockLen, int64_t srcStride,
        int64_t dstStride);
template <typename T, PaddingMode mode = PaddingMode::Normal, typename P = DataCopyExtParams, typename V = T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const P& p,
    const DataCopyPadExtParams<V>& pad) {
    _DataCopyPad<mode>(
        dst._, src._, p.blockCount, p.blockLen, p.srcStride, p.dstStride,
        pad.isPad, pad.leftPadding, pad.rightPadding, pad.paddingValue);
}
template <typename T, PaddingMode mode = PaddingMode::Normal, typename P = DataCopyExtParams>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const P& p) {
    _DataCopyPad<mode>(dst._, src._, p.blockCount, p.blockLen, p.srcStride, p.dstStride);
}
template <typename T, TPosition pos = TPosition::MAX> void SetPadValue(T paddingValue);
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };
struct LoopModeParams {
    uint32_t loop1Size = 0, loop2Size = 0;
    uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
    LoopModeParams() = default;
    constexpr LoopModeParams(
        uint32_t size1, uint32_t size2, uint64_t src1, uint64_t dst1, uint64_t src2, uint64_t dst2)
        : loop1Size(size1), loop2Size(size2), loop1SrcStride(src1), loop1DstStride(dst1),
          loop2SrcStride(src2), loop2DstStride(dst2) {}
};
void _SetLoopModePara(
    uint32_t size1, uint32_t size2, uint64_t src1, uint64_t dst1, uint64_t src2, uint64_t dst2,
    DataCopyMVType type);
void SetLoopModePara(const LoopModeParams& p, DataCopyMVType type) {
    _SetLoopModePara(
        p.loop1Size, p.loop2Size, p.loop1SrcStride, p.loop1DstStride, p.loop2SrcStride, p.loop2DstStride,
        type);
}
void ResetLoopModePara(DataCopyMVType type);
""",
)
