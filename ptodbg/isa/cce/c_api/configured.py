"""The C API's calls that take part of their operands from registers, which earlier calls set."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.ascendc.copies.nddma import HAS_NDDMA, copy_axes
from ptodbg.isa.ascendc.memory_vector.rearrangement import transpose_blocks
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, within
from ptodbg.isa.units.dma import MAX_40_BITS
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import integer
from ptodbg.program.findings import Fault

_AXES = 5
_MAX_20_BITS = (1 << 20) - 1


def _set_by(core: Core, call: str) -> Any:
    if (value := core.state.get(call)) is None:
        message = f"{core.step.instruction.op.name} reads a register that this kernel has not set"
        raise Fault("uninitialized", message, f"Call {call} first.")
    return value


@instruction(
    "asc_set_ndim_loop_stride",
    "along that axis, the NDDMA's elements are so many apart in dst and in src",
    rules=[
        within("dst_stride", 0, _MAX_20_BITS, at_run=True),
        within("src_stride", 0, MAX_40_BITS, at_run=True),
    ],
    a2a3=[HAS_NDDMA],
)
def _set_stride(core: Core, axis: int, dst_stride: int, src_stride: int) -> None:
    core.state[f"asc_set_ndim_loop{axis}_stride"] = dst_stride, src_stride


@instruction(
    "asc_set_ndim_pad_count", "the NDDMA pads axes 1 to 4 by these, left then right", a2a3=[HAS_NDDMA]
)
def _set_pad_count(core: Core, counts: int) -> None:
    core.state["asc_set_ndim_pad_count"] = counts.to_bytes(8, "little", signed=counts < 0)


@instruction("asc_set_ndim_pad_value", "the NDDMA pads with these bits", a2a3=[HAS_NDDMA])
def _set_pad_value(core: Core, bits: int) -> None:
    core.state["asc_set_ndim_pad_value"] = bits


@instruction(
    "asc_ndim_copy_gm2ub",
    "dst[Σ (i + left) × dst_stride] = src[Σ i × src_stride] for i < sizes, with each axis padded",
    pipe=Pipe.MTE2,
    rules=[
        each(
            "sizes",
            f"are 1 to {_MAX_20_BITS}",
            lambda ns: 0 < min(ns) <= max(ns) <= _MAX_20_BITS,
            at_run=True,
        )
    ],
    a2a3=[HAS_NDDMA],
    note="Until asc_set_ndim_pad_count, only the first axis is padded. The cache mode changes no value.",
)
def _ndim_copy(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    sizes: tuple[int, ...],
    left: int,
    right: int,
    is_constant: bool,
) -> None:
    counts = [left, right, *core.state.get("asc_set_ndim_pad_count", bytes(8))]
    margins = list(zip(counts[::2], counts[1::2], strict=True))
    strides = [
        _set_by(core, f"asc_set_ndim_loop{axis}_stride") if sizes[axis] + sum(margins[axis]) > 1 else (0, 0)
        for axis in range(_AXES)
    ]
    value = None
    if is_constant and any(counts):
        raw = integer(8 * dst.element.size, signed=False)
        value = Cells.of(_set_by(core, "asc_set_ndim_pad_value") % (1 << raw.bits), raw)
    dst_strides, src_strides = zip(*strides, strict=True)
    copy_axes(core, dst, src, sizes, src_strides, dst_strides, margins, value)


@instruction("asc_set_va_reg", "that address register holds these eight blocks")
def _set_va_reg(core: Core, number: int, blocks: tuple[Pointer, ...]) -> None:
    core.state[f"asc_set_va_reg(VA{number}, …)"] = blocks


@instruction(
    "asc_transto5hd",
    "as TransDataTo5HD, of the blocks in the address register dst or src and in the one after it",
    pipe=Pipe.V,
    rules=[each("dst src", "is/are VA0, VA2, VA4 or VA6", lambda number: number in (0, 2, 4, 6))],
)
def _transto5hd(
    core: Core,
    bits: int,
    dst: int,
    src: int,
    repeat: int,
    dst_stride: int,
    src_stride: int,
    dst_high: bool,
    src_high: bool,
) -> None:
    def listed(first: int) -> list[Pointer]:
        blocks = [each for n in (first, first + 1) for each in _set_by(core, f"asc_set_va_reg(VA{n}, …)")]
        element = blocks[0].element if blocks[0].element.bits == bits else integer(bits, signed=False)
        return [Pointer(each.buffer, element, each.offset, end=each.end) for each in blocks]

    transpose_blocks(core, listed(dst), listed(src), repeat, (dst_stride, src_stride), (dst_high, src_high))


for _axis in range(_AXES):
    declare(
        "",
        f"void asc_set_ndim_loop{_axis}_stride(uint64_t dst, uint64_t src) "
        f"{{ _asc_set_ndim_loop_stride({_axis}, dst, src); }}",
    )
for _bits in (8, 16, 32):
    _halves = (", bool dstHigh, bool srcHigh", "dstHigh, srcHigh") if _bits == 8 else ("", "false, false")
    for _suffix, _after in (("", ""), ("_sync", "pipe_barrier(PIPE_ALL);")):
        declare(
            "",
            f"""
void asc_transto5hd_b{_bits}{_suffix}(ub_addr8_t dst, ub_addr8_t src, uint8_t repeat, uint16_t dstStride,
    uint16_t srcStride{_halves[0]}) {{
    _asc_transto5hd({_bits}, dst, src, repeat, dstStride, srcStride, {_halves[1]}); {_after}
}}""",
        )
declare(
    "",
    """
void _asc_set_ndim_loop_stride(int axis, uint64_t dstStride, uint64_t srcStride);
void _asc_set_ndim_pad_count(uint64_t counts);
void _asc_set_ndim_pad_value(uint64_t bits);
template <typename T, typename A>
void _asc_ndim_copy_gm2ub(__ubuf__ T* dst, __gm__ T* src, const A& sizes, uint8_t left, uint8_t right,
    bool isConstant);
union asc_ndim_pad_count_config {
    uint64_t config = 0;
    struct {
        uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
        uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
    };
};
void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& pad) { _asc_set_ndim_pad_count(pad.config); }
template <typename T> void asc_set_ndim_pad_value(T value) {
    if constexpr (sizeof(T) == 1) _asc_set_ndim_pad_value(__builtin_bit_cast(uint8_t, value));
    else _asc_set_ndim_pad_value(__bits_of(value));
}
template <typename T, typename Cache>
void asc_ndim_copy_gm2ub(__ubuf__ T* dst, __gm__ T* src, uint32_t n0, uint32_t n1, uint32_t n2, uint32_t n3,
    uint32_t n4, uint8_t left, uint8_t right, bool isConstant, Cache cache) {
    uint32_t sizes[] = {n0, n1, n2, n3, n4};
    _asc_ndim_copy_gm2ub(dst, src, sizes, left, right, isConstant);
}
void asc_ndim_copy_dci() { AscendC::NdDmaDci(); }

enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
template <typename A> void _asc_set_va_reg(int number, const A& blocks);
void _asc_transto5hd(int bits, int dst, int src, uint8_t repeat, uint16_t dstStride, uint16_t srcStride,
    bool dstHigh, bool srcHigh);
template <typename T> void asc_set_va_reg(ub_addr8_t number, __ubuf__ T** at) {
    __ubuf__ T* blocks[] = {at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]};
    _asc_set_va_reg(number, blocks);
}
""",
)
