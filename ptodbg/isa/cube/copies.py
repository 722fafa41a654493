"""Bursts into and out of L1, and fills."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ptodbg.isa.cube.addressing import (
    ONLY_A5,
    Address,
    Axis,
    aligned,
    bits,
    grid,
    has_items,
    in_bank,
    in_subblock,
    route,
    start_of,
    within,
)
from ptodbg.isa.cube.registers import required
from ptodbg.isa.families import convert
from ptodbg.isa.operands import Out, Scalar
from ptodbg.isa.records import instruction
from ptodbg.isa.rules import each, located, same
from ptodbg.isa.verify import Rule
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import bf16, f16, f32, i32, integer, u8, u32
from ptodbg.program.types import Space

Repeat: TypeAlias = tuple[int, ...]
"""A count, a source stride and a destination stride."""

SAME_WIDTH = same("src dst", "element size", lambda type: type.element.size)
_STRIDED = [has_items(role, "count, src_stride, dst_stride") for role in ("nburst", "loop")]
_GAPPED = has_items("nburst", "count, src_gap, dst_gap")
_GROUPED_SEGMENTS = "src dst len_burst nburst nburst nburst"
_FB_UNIT = 64


def _bursts(pointer: Pointer, length: int, repeats: Sequence[Axis]) -> Place:
    """`repeats` go from the innermost outward."""
    size = pointer.element.size
    return grid(pointer, *reversed(repeats), (length // size, size))


def _copy(core: Core, src: Pointer, dst: Pointer, length: int, repeats: Sequence[Repeat]) -> None:
    if length % src.element.size or src.element.size != dst.element.size:
        src, dst = src.cast(u8), dst.cast(u8)
    data = core.read(_bursts(src, length, [(count, stride) for count, stride, _ in repeats]))
    core.write(_bursts(dst, length, [(count, stride) for count, _, stride in repeats]), data)


def _in_blocks(len_burst: int, count: int, src_gap: int, dst_gap: int) -> tuple[int, Repeat]:
    """A length and gaps in blocks, as a length and strides in bytes."""
    length = len_burst * BLOCK_BYTES
    return length, (count, length + src_gap * BLOCK_BYTES, length + dst_gap * BLOCK_BYTES)


def _load(core: Core, src: Address, dst: Address, length: int, repeats: Sequence[Repeat]) -> None:
    start = aligned(core, "dst", dst)
    _copy(core, start_of(src), start, length, repeats)
    # L1 is written in whole blocks. Bursts that touch count as one, and are padded only at their end.
    strides = [(count, stride) for count, _, stride in repeats]
    if strides[0][1] == length:
        length *= strides.pop(0)[0]
    if padding := -length % BLOCK_BYTES:
        core.clobber(_bursts(start.cast(u8).plus(length), padding, strides))


_PADDED = "A burst that ends inside a 32-byte block leaves the rest of that block undefined."


@instruction(
    "pto.mte_gm_l1",
    "dst = bursts of len_burst bytes from src, repeated by nburst and each loop, with strides in bytes",
    pipe=Pipe.MTE2,
    rules=[*route(Space.GM, Space.L1), SAME_WIDTH, *_STRIDED],
    a2a3=[ONLY_A5],
    note=_PADDED,
)
def _mte_gm_l1(
    core: Core,
    src: Address,
    dst: Out[Address],
    len_burst: int,
    *,
    nburst: tuple[int, ...],
    loop: list[tuple[int, ...]] | None = None,
) -> None:
    _load(core, src, dst, len_burst, [nburst, *(loop or ())])


@instruction(
    "pto.copy_gm_to_cbuf",
    "dst = n_burst bursts of len_burst bytes from src, inside the loops of set_loop_size_outtol1",
    pipe=Pipe.MTE2,
    a2a3=[ONLY_A5],
    note=_PADDED,
)
def _copy_gm_to_cbuf(
    core: Core,
    src: Pointer,
    dst: Out[Pointer],
    n_burst: int,
    len_burst: int,
    src_stride: int,
    dst_stride: int,
) -> None:
    repeats = [(n_burst, src_stride, dst_stride)]
    if (sizes := core.control.get("loop_size_outtol1")) is not None:
        for level, count in enumerate((bits(sizes, 0, 21), bits(sizes, 21, 21)), 1):
            strides = required(core, f"loop{level}_stride_outtol1") if count > 1 else 0
            repeats.append((count, bits(strides, 0, 40), bits(strides, 40, 21)))
    _load(core, src, dst, len_burst, repeats)


@instruction(
    "pto.mte_l1_ub",
    "dst in the first vector core = bursts of len_burst 32-byte blocks from src, nburst's gaps apart",
    pipe=Pipe.MTE1,
    rules=[*route(Space.L1, Space.UB), SAME_WIDTH, _GAPPED, _STRIDED[1]],
    a2a3=[ONLY_A5],
    note="The manual speaks of bytes and strides, but the compiler passes these on as blocks and gaps. "
    "Only the strides of a loop are bytes.",
)
def _mte_l1_ub(
    core: Core,
    src: Address,
    dst: Out[Address],
    len_burst: int,
    *,
    nburst: tuple[int, ...],
    loop: list[tuple[int, ...]] | None = None,
) -> None:
    length, bursts = _in_blocks(len_burst, *nburst)
    target = in_subblock(core, aligned(core, "dst", dst), 0)
    _copy(core, aligned(core, "src", src), target, length, [bursts, *(loop or ())])


@instruction(
    "pto.copy_cbuf_to_ubuf",
    "dst in vector core sid = n_burst bursts of len_burst 32-byte blocks from src",
    pipe=Pipe.MTE1,
    rules=[*route(Space.L1, Space.UB), SAME_WIDTH],
    a2a3=[ONLY_A5],
)
def _copy_cbuf_to_ubuf(
    core: Core,
    src: Pointer,
    dst: Out[Pointer],
    sid: int,
    n_burst: int,
    len_burst: int,
    src_gap: int,
    dst_gap: int,
) -> None:
    length, bursts = _in_blocks(len_burst, n_burst, src_gap, dst_gap)
    target = in_subblock(core, aligned(core, "dst", dst), sid & 1)
    _copy(core, aligned(core, "src", src), target, length, [bursts])


@instruction(
    "pto.mte_ub_l1",
    "dst = bursts of len_burst 32-byte blocks from src, nburst's gaps apart",
    pipe=Pipe.MTE3,
    rules=[*route(Space.UB, Space.L1), _GAPPED],
    a2a3=[ONLY_A5],
    segments="src dst nburst len_burst nburst nburst",
)
def _mte_ub_l1(
    core: Core, src: Pointer, dst: Out[Pointer], len_burst: int, *, nburst: tuple[int, ...]
) -> None:
    length, bursts = _in_blocks(len_burst, *nburst)
    _copy(core, aligned(core, "src", src), aligned(core, "dst", dst), length, [bursts])


@instruction(
    "pto.copy_ubuf_to_cbuf",
    "dst = n_burst bursts of len_burst 32-byte blocks from src",
    pipe=Pipe.MTE3,
    rules=route(Space.UB, Space.L1),
    a2a3=[ONLY_A5],
    note="sid is a hint for the memory system.",
)
def _copy_ubuf_to_cbuf(
    core: Core,
    src: Pointer,
    dst: Out[Pointer],
    sid: int,
    n_burst: int,
    len_burst: int,
    src_gap: int,
    dst_gap: int,
) -> None:
    _mte_ub_l1(core, src, dst, len_burst, nburst=(n_burst, src_gap, dst_gap))


_BIAS_TYPES = Rule(
    "src and dst hold 32-bit integers, or dst holds f32 and src f32, f16 or bf16",
    lambda o: (
        o.src.element in (f32, f16, bf16)
        if o.dst.element is f32
        else {o.src.element, o.dst.element} <= {i32, u32}
    ),
)


@instruction(
    "pto.mte_l1_bt",
    "dst = bursts of len_burst 32-byte blocks from src, widened to dst's type, nburst's gaps apart",
    pipe=Pipe.MTE1,
    rules=[*route(Space.L1, Space.BIAS), _BIAS_TYPES, _GAPPED],
    a2a3=[ONLY_A5],
    segments=_GROUPED_SEGMENTS,
)
def _mte_l1_bt(
    core: Core, src: Address, dst: Out[Address], len_burst: int, *, nburst: tuple[int, ...]
) -> None:
    source, table = aligned(core, "src", src), aligned(core, "dst", dst)
    length, (count, src_stride, dst_stride) = _in_blocks(len_burst, *nburst)
    growth = length * table.element.size // source.element.size - length
    bias = core.read(_bursts(source, length, [(count, src_stride)]))
    core.write(_bursts(table, length + growth, [(count, dst_stride + growth)]), convert(bias, table.element))


@instruction(
    "pto.copy_cbuf_to_bt",
    "dst = n_burst bursts of len_burst 32-byte blocks from src, widened to 32 bits",
    pipe=Pipe.MTE1,
    rules=[
        Rule(
            "conv_control is set for an f16 src: ptodbg does not model an f16 bias table",
            lambda o: o.src.element is not f16 or o.conv_control,
            kind="unsupported",
            at_run=True,
        )
    ],
    a2a3=[ONLY_A5],
)
def _copy_cbuf_to_bt(
    core: Core,
    src: Pointer,
    dst: Out[Pointer],
    conv_control: bool,
    n_burst: int,
    len_burst: int,
    src_gap: int,
    dst_gap: int,
) -> None:
    table = dst.cast(f32 if src.element.is_float else i32)
    _mte_l1_bt(core, src, table, len_burst, nburst=(n_burst, src_gap, dst_gap))


_FB_UNITS = (
    "src_gap counts 32 bytes, and dst_gap 64. Quantisation words go to 0 on, ReLU slopes to 0x10000 on."
)


@instruction(
    "pto.mte_l1_fb",
    "dst = bursts of len_burst 64-byte units from src, nburst's gaps apart",
    pipe=Pipe.FIX,
    rules=[*route(Space.L1, Space.SCALING), _GAPPED],
    a2a3=[ONLY_A5],
    segments=_GROUPED_SEGMENTS,
    note=_FB_UNITS,
)
def _mte_l1_fb(
    core: Core, src: Address, dst: Out[Address], len_burst: int, *, nburst: tuple[int, ...]
) -> None:
    (count, src_gap, dst_gap), blocks = nburst, _FB_UNIT // BLOCK_BYTES
    length, bursts = _in_blocks(len_burst * blocks, count, src_gap, dst_gap * blocks)
    _copy(core, aligned(core, "src", src), in_bank(core, aligned(core, "dst", dst)), length, [bursts])


@instruction(
    "pto.copy_cbuf_to_fbuf",
    "dst = n_burst bursts of len_burst 64-byte units from src",
    pipe=Pipe.FIX,
    a2a3=[ONLY_A5],
    note=_FB_UNITS,
)
def _copy_cbuf_to_fbuf(
    core: Core, src: Pointer, dst: Out[Pointer], n_burst: int, len_burst: int, src_gap: int, dst_gap: int
) -> None:
    _mte_l1_fb(core, src, dst, len_burst, nburst=(n_burst, src_gap, dst_gap))


_FILL_RULES = [
    located("dst", Space.L1),
    each("fill_word_bits", "is 16 or 32", lambda width: width in (16, 32)),
    within("repeat_times block_num_32b dst_gap_32b", 0, 32767),
]


@instruction(
    "pto.create_cbuf_matrix",
    "dst = raw_value, in repeat_times runs of block_num_32b blocks, dst_gap_32b apart",
    pipe=Pipe.MTE2,
    rules=[
        *_FILL_RULES,
        Rule(
            "dst holds unsigned integers of fill_word_bits",
            lambda o: o.dst.element is integer(o.fill_word_bits, signed=False),
        ),
    ],
)
def _create_cbuf_matrix(
    core: Core,
    dst: Out[Pointer],
    raw_value: Scalar,
    repeat_times: int,
    block_num_32b: int,
    dst_gap_32b: int,
    *,
    fill_word_bits: int,
) -> None:
    word = integer(fill_word_bits, signed=False)
    length, (count, _, stride) = _in_blocks(block_num_32b, repeat_times, 0, dst_gap_32b)
    start = aligned(core, "dst", dst).cast(word)
    core.write(_bursts(start, length, [(count, stride)]), convert(raw_value, word))


@instruction(
    "pto.raw_fill_l1",
    "dst + byte_offset = raw_value, in repeat_times runs of block_num_32b blocks, dst_gap_32b apart",
    pipe=Pipe.MTE2,
    rules=[
        *_FILL_RULES,
        each(
            "byte_offset", "is a multiple of 32, and not negative", lambda n: n >= 0 and n % BLOCK_BYTES == 0
        ),
    ],
)
def _raw_fill_l1(
    core: Core,
    dst: Out[Address],
    byte_offset: int,
    raw_value: Scalar,
    repeat_times: int,
    block_num_32b: int,
    dst_gap_32b: int,
    *,
    fill_word_bits: int,
) -> None:
    start, runs = start_of(dst).plus_bytes(byte_offset), (repeat_times, block_num_32b, dst_gap_32b)
    _create_cbuf_matrix(core, start, raw_value, *runs, fill_word_bits=fill_word_bits)
