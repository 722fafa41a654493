"""Filling a tensor: with one number, with a block for each number, or with a count upward."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import BLOCKS, RESERVED_FIELDS, SETS_MASK, counted, in_each_form
from ptodbg.isa.ascendc.memory_vector.masking import narrowed
from ptodbg.isa.ascendc.memory_vector.sweeps import Repeats, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.resources.event_ids import lowest_free
from ptodbg.isa.ascendc.tensors import first, load
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Apart, Borrows, ResetsMask
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each, element_in
from ptodbg.isa.families import elementwise
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe, lanes_of, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INT16, INT32, Array, bf16, i8, i16, i32, i64

OF_16_OR_32_BITS = (*INT16, *INT32, *FLOATS, bf16)
UNPACKED = each("dst", "holds whole bytes", lambda tensor: not tensor.element.is_packed, kind="unsupported")
_STRIDES = "__Mask<sizeof(T)> mask, int64_t repeatTime, uint16_t dstBlkStride, uint8_t dstRepStride"


@in_each_form("Duplicate", "dst[i] = scalar", "dst", UNPACKED, a2a3=[element_in("dst", OF_16_OR_32_BITS)])
def _duplicate_scalar(sweep: Sweep, dst: Out[Pointer], scalar: Scalar) -> None:
    sweep.write(dst, scalar)


@counted("Duplicate", "dst[i] = src[0]", UNPACKED, a2a3=[replace(ONLY_ON_A5, text="the source is a scalar")])
def _duplicate_first(sweep: Sweep, dst: Out[Pointer], src: Pointer) -> None:
    sweep.write(dst, sweep.core.read(first(sweep.core, src, 1, is_write=False, alignment=src.element.size)))


@in_each_form(
    "CreateVecIndex",
    "dst[i] = first_value + i",
    "dst",
    a2a3=[element_in("dst", (i16, i32, *FLOATS))],
    a5=[element_in("dst", (i8, i16, i32, i64, *FLOATS))],
    hazards=[Borrows(lowest_free, before="S→V", on=A2A3)],
    note="i counts every lane of every repeat. Floats are rounded once; the chip adds by repeats.",
)
def _create_vec_index(sweep: Sweep, dst: Out[Pointer], first_value: Scalar) -> None:
    steps = np.arange(sweep.active.size).reshape(sweep.shape)

    def count_up(start: Array) -> Array:
        return np.asarray(start + steps)

    sweep.write(dst, elementwise(count_up, first_value.broadcast_to(sweep.shape)))


STRIDES_OF_DST = {
    "repeatParams_dstBlkStride": "dst_blk_stride",
    "repeatParams_dstRepStride": "dst_rep_stride",
}
UNREAD_STRIDES = [
    *RESERVED_FIELDS,
    *(f"repeat_params_src{number}_{kind}_stride" for number in "01" for kind in ("blk", "rep")),
]


def whole_repeats(
    core: Core, dst: Pointer, repeat_time: int, block_stride: int, repeat_stride: int
) -> Repeats:
    """For a call that heeds no mask."""
    active = np.ones((narrowed(core, repeat_time), lanes_of(dst.element)), np.bool_)
    return Repeats(core, active, {"dst": (block_stride, repeat_stride)})


@instruction(
    "Brcb",
    "block b of repeat r of dst = 32 bytes of src[8 * r + b], whatever the mask",
    pipe=Pipe.V,
    rules=[UNPACKED],
    a2a3=[element_in("dst", OF_16_OR_32_BITS)],
    aliases=STRIDES_OF_DST,
    ignores=UNREAD_STRIDES,
    hazards=[Apart("dst", "src", "it stores each repeat before it reads the next"), ResetsMask()],
)
def _brcb(
    core: Core, dst: Out[Pointer], src: Pointer, repeat_time: int, dst_blk_stride: int, dst_rep_stride: int
) -> None:
    sweep = whole_repeats(core, dst, repeat_time, dst_blk_stride, dst_rep_stride)
    numbers = load(core, src, sweep.shape[0] * BLOCKS)
    sweep.write(dst, numbers.moved(lambda run: run.repeat(per_block(dst.element)).reshape(sweep.shape)))


declare_call("Duplicate", "typename T", "dst, __as<T> scalar, int32_t count")
declare_call("Duplicate", "typename T", "dst, src, int32_t count")
declare_call("Duplicate", f"typename T, {SETS_MASK}", f"dst, __as<T> scalar, {_STRIDES}")
declare_call("CreateVecIndex", "typename T", "dst, __as<T> firstValue, uint32_t count")
declare_call("CreateVecIndex", "typename T", f"dst, __as<T> firstValue, {_STRIDES}")
declare_call("Brcb", "typename T", "dst, src, int64_t repeatTime, const BrcbRepeatParams& repeatParams")
for _name, _stride in ("Brcb", "uint16_t"), ("Gather", "uint8_t"):
    declare(
        "AscendC",
        f"""
struct {_name}RepeatParams {{
    uint32_t blockNumber = 8;
    uint16_t dstRepStride = 8;
    {_stride} dstBlkStride = 1;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
    {_name}RepeatParams() {{}}
    {_name}RepeatParams({_stride} block, {_stride} repeat) : dstRepStride(repeat), dstBlkStride(block) {{}}
}};""",
    )
