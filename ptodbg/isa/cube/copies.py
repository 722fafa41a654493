"""Bursts into and out of L1, and fills."""

from __future__ import annotations

from ptodbg.isa.cube.rules import ONLY_A5, has_items, route
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, in_fields, located, same_element_size, within
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert
from ptodbg.isa.units.cube.addressing import (
    aligned,
    in_bank,
    in_subblock,
)
from ptodbg.isa.units.cube.staging import into_bias_table, runs
from ptodbg.isa.units.dma import (
    MAX_16_BITS,
    MAX_21_BITS,
    MAX_40_BITS,
    Loop,
    Padding,
    copy_blocks,
    copy_in,
    grouped_loops,
)
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import bf16, f16, f32, i32, integer, u32
from ptodbg.program.types import Space

_STRIDED = [has_items(role, "count, src_stride, dst_stride") for role in ("nburst", "loop")]
_GAPPED = has_items("nburst", "count, src_gap, dst_gap")
_GAPS_FIT = in_fields("nburst", MAX_16_BITS, MAX_16_BITS, MAX_16_BITS)
_RAW_GAPS_FIT = in_fields("n_burst len_burst src_gap dst_gap", MAX_16_BITS)
_GROUPED_SEGMENTS = "src dst len_burst nburst nburst nburst"
_FB_UNIT = 64
_PADDED = "A burst that ends inside a 32-byte block leaves the rest of that block undefined."


@instruction(
    "pto.mte_gm_l1",
    "dst = bursts of len_burst bytes from src, repeated by nburst and each loop, with strides in bytes",
    pipe=Pipe.MTE2,
    rules=[
        *route(Space.GM, Space.L1),
        same_element_size("src dst"),
        *_STRIDED,
        in_fields("nburst", MAX_21_BITS, MAX_40_BITS, MAX_21_BITS),
    ],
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
    loops = grouped_loops(core, "outtol1", nburst, loop or ())
    copy_in(core, pointer_of(src), pointer_of(dst), len_burst, loops, Padding())


@instruction(
    "pto.copy_gm_to_cbuf",
    "dst = n_burst bursts of len_burst bytes from src, inside the loops of set_loop_size_outtol1",
    pipe=Pipe.MTE2,
    rules=[in_fields("src_stride", MAX_40_BITS), in_fields("n_burst dst_stride", MAX_21_BITS)],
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
    _mte_gm_l1(core, src, dst, len_burst, nburst=(n_burst, src_stride, dst_stride))


@instruction(
    "pto.mte_l1_ub",
    "dst in the first vector core = bursts of len_burst 32-byte blocks from src, nburst's gaps apart",
    pipe=Pipe.MTE1,
    rules=[*route(Space.L1, Space.UB), same_element_size("src dst"), _GAPPED, _GAPS_FIT, _STRIDED[1]],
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
    target, outer = in_subblock(core, pointer_of(dst), 0), [Loop(*level) for level in loop or ()]
    copy_blocks(core, pointer_of(src), target, len_burst, nburst[0], nburst[1:], outer)


@instruction(
    "pto.copy_cbuf_to_ubuf",
    "dst in vector core sid = n_burst bursts of len_burst 32-byte blocks from src",
    pipe=Pipe.MTE1,
    rules=[*route(Space.L1, Space.UB), same_element_size("src dst"), _RAW_GAPS_FIT],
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
    copy_blocks(core, src, in_subblock(core, dst, sid & 1), len_burst, n_burst, (src_gap, dst_gap))


@instruction(
    "pto.mte_ub_l1",
    "dst = bursts of len_burst 32-byte blocks from src, nburst's gaps apart",
    pipe=Pipe.MTE3,
    rules=[*route(Space.UB, Space.L1), _GAPPED, _GAPS_FIT],
    a2a3=[ONLY_A5],
    segments="src dst nburst len_burst nburst nburst",
)
def _mte_ub_l1(
    core: Core, src: Pointer, dst: Out[Pointer], len_burst: int, *, nburst: tuple[int, ...]
) -> None:
    copy_blocks(core, src, dst, len_burst, nburst[0], nburst[1:])


@instruction(
    "pto.copy_ubuf_to_cbuf",
    "dst = n_burst bursts of len_burst 32-byte blocks from src",
    pipe=Pipe.MTE3,
    rules=[*route(Space.UB, Space.L1), _RAW_GAPS_FIT],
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
    rules=[*route(Space.L1, Space.BIAS), _BIAS_TYPES, _GAPPED, _GAPS_FIT],
    a2a3=[ONLY_A5],
    segments=_GROUPED_SEGMENTS,
    note="The manual names no unit, so this is Ascend C's.",
)
def _mte_l1_bt(
    core: Core, src: Address, dst: Out[Address], len_burst: int, *, nburst: tuple[int, ...]
) -> None:
    into_bias_table(core, pointer_of(src), pointer_of(dst), len_burst, nburst[0], nburst[1:])


@instruction(
    "pto.copy_cbuf_to_bt",
    "dst = n_burst bursts of len_burst 32-byte blocks from src, widened to 32 bits",
    pipe=Pipe.MTE1,
    rules=[
        Rule(
            "conv_control is set for an f16 src: ptodbg does not model an f16 bias table",
            lambda o: o.src.element is not f16 or o.conv_control,
            kind="unsupported",
        ),
        _RAW_GAPS_FIT,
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
    "src_gap counts 32 bytes, and dst_gap 64. Quantisation words go to 0 on, ReLU slopes to 0x10000 on. The "
    "manual names no units, so these are Ascend C's. The 2 KB of slopes are assumed from the 512 columns of "
    "the other bank."
)


@instruction(
    "pto.mte_l1_fb",
    "dst = bursts of len_burst 64-byte units from src, nburst's gaps apart",
    pipe=Pipe.FIX,
    rules=[*route(Space.L1, Space.SCALING), _GAPPED, _GAPS_FIT],
    a2a3=[ONLY_A5],
    segments=_GROUPED_SEGMENTS,
    note=_FB_UNITS,
)
def _mte_l1_fb(
    core: Core, src: Address, dst: Out[Address], len_burst: int, *, nburst: tuple[int, ...]
) -> None:
    (count, src_gap, dst_gap), blocks = nburst, _FB_UNIT // BLOCK_BYTES
    table = in_bank(core, pointer_of(dst))
    copy_blocks(core, pointer_of(src), table, len_burst * blocks, count, (src_gap, dst_gap * blocks))


@instruction(
    "pto.copy_cbuf_to_fbuf",
    "dst = n_burst bursts of len_burst 64-byte units from src",
    pipe=Pipe.FIX,
    rules=[_RAW_GAPS_FIT],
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
    start = aligned(core, dst).cast(word)
    core.write(runs(start, repeat_times, block_num_32b, dst_gap_32b), convert(raw_value, word))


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
    start, counts = pointer_of(dst).plus_bytes(byte_offset), (repeat_times, block_num_32b, dst_gap_32b)
    _create_cbuf_matrix(core, start, raw_value, *counts, fill_word_bits=fill_word_bits)
