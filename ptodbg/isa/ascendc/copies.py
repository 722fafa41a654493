"""DataCopy and DataCopyPad, between global memory and UB and within UB."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.dma import Loop, Padding, copy_blocks, copy_in, copy_out
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import Space

PaddingMode: TypeAlias = Literal["Normal", "Compact"]
_FIELDS = {
    "params_blockCount": "block_count",
    "params_blockLen": "block_len",
    "params_srcStride": "src_stride",
    "params_dstStride": "dst_stride",
}
_COMPACT_IS_A5 = Rule("the mode is Normal, since Compact came with a5", lambda o: o.mode == "Normal")


def _pipe(o: Operands) -> Pipe:
    return Pipe.MTE2 if o.src.space is Space.GM else Pipe.MTE3 if o.dst.space is Space.GM else Pipe.V


def _span(times: int, stride: int, length: int) -> int:
    return (times - 1) * stride + length if times and length else 0


@instruction(
    "DataCopy",
    "dst[i] = src[i] for i < count, in whole 32-byte blocks",
    pipe=_pipe,
)
def _copy_count(core: Core, dst: Out[Pointer], src: Pointer, count: int) -> None:
    blocks, rest = divmod(count * dst.element.size, BLOCK_BYTES)
    if rest:
        copied = blocks * BLOCK_BYTES // dst.element.size
        message = (
            f"DataCopy moves whole {BLOCK_BYTES}-byte blocks, so only {copied} of these {count} elements"
        )
        core.report("misaligned", message, "Use DataCopyPad, or round the count up.", "warning")
    _copy_bursts(core, dst, src, 1, blocks, 0, 0)


@instruction(
    "DataCopy",
    "dst = src, in block_count bursts of block_len 32-byte blocks; the strides are the gaps, in blocks",
    pipe=_pipe,
    aliases=_FIELDS,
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
    length = block_len * BLOCK_BYTES
    bursts = Loop(block_count, length + src_stride * BLOCK_BYTES, length + dst_stride * BLOCK_BYTES)
    require_room(core, src, _span(block_count, bursts.src_stride, length), is_write=False)
    require_room(core, dst, _span(block_count, bursts.dst_stride, length), is_write=True)
    if src.space is Space.GM:
        copy_in(core, src, dst, length, [bursts], Padding())
    elif dst.space is Space.GM:
        copy_out(core, src, dst, length, [bursts])
    else:
        copy_blocks(core, src, dst, block_len, block_count, (src_stride, dst_stride))


@instruction(
    "DataCopyPad",
    "dst = src, in block_count bursts of block_len bytes, each padded and filled up to a 32-byte block",
    pipe=Pipe.MTE2,
    a2a3=[_COMPACT_IS_A5],
    note="A stride is a gap: in bytes in GM, and in blocks in UB. Without is_pad the padding is undefined, "
    "unless SetPadValue gave it. In the Compact mode, bursts lie end to end in UB.",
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
    value = padding_value if is_pad else core.control.get("pad_value")
    if mode == "Compact":
        padding, row, pitch = Padding(value), block_len, block_len
    else:
        padding = Padding(value, left_padding, right_padding)
        row = block_len + (left_padding + right_padding) * dst.element.size
        pitch = round_up(row, BLOCK_BYTES) + dst_stride * BLOCK_BYTES
    require_room(core, dst, _span(block_count, pitch, row), is_write=True)
    copy_in(core, src, dst, block_len, [Loop(block_count, block_len + src_stride, pitch)], padding)


@instruction(
    "DataCopyPad",
    "dst = src, in block_count bursts of block_len bytes, each from the start of a 32-byte block",
    pipe=Pipe.MTE3,
    a2a3=[_COMPACT_IS_A5],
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
    require_room(core, src, _span(block_count, pitch, block_len), is_write=False)
    copy_out(core, src, dst, block_len, [Loop(block_count, pitch, block_len + dst_stride)])


@instruction("SetPadValue", "DataCopyPad without is_pad pads with padding_value")
def _set_pad_value(core: Core, padding_value: Scalar) -> None:
    core.control["pad_value"] = padding_value
