"""The DMA instructions between global memory and UB, and within UB."""

from __future__ import annotations

from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, in_fields, in_space, same_element_size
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
    grouped_loops,
    loop_registers,
    set_loop_register,
)
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import bf16, f16, f32, i8, i16, i32, u8, u16, u32
from ptodbg.program.types import Space

_PAD_ELEMENTS = (i8, u8, i16, u16, i32, u32, f16, bf16, f32)


def _are_triples(o: Operands) -> bool:
    return len(o.nburst) == 3 and all(len(group) % 3 == 0 for group in (o.loop if o.has("loop") else ()))


_TRIPLES = Rule("nburst and each loop give a count and two strides", _are_triples)
_INWARD = [in_space("src", Space.GM), in_space("dst", Space.UB), same_element_size("src dst")]
_OUTWARD = [in_space("src", Space.UB), in_space("dst", Space.GM), same_element_size("src dst")]
_WHOLE_BLOCKS = Rule(
    "a burst without padding is whole 32-byte blocks, since the compiler drops the rest",
    lambda o: o.len_burst % BLOCK_BYTES == 0 or o.has("pad"),
    kind="target-dependent",
)
_GROUP_ON_A2A3 = each(
    "nburst",
    f"counts at most {MAX_BURSTS_A2A3} bursts",
    lambda group: group[0] <= MAX_BURSTS_A2A3,
    at_run=True,
)
_COUNT_ON_A2A3 = in_fields("n_burst", MAX_BURSTS_A2A3)
_RAW_FIELDS = [
    in_fields("n_burst", MAX_21_BITS),
    in_fields("gm_stride", MAX_40_BITS),
    in_fields("ub_stride", MAX_21_BITS),
]
_NUMBERED_LOOPS = {f"loop{number}": "loop" for number in range(10)}
_PADDING_NOTE = (
    "Each burst is filled up to a whole 32-byte block: with the pad value if there is one, else with "
    "undefined bytes. a2a3 uses the value only if a side is padded too. Bursts whose stride in UB equals "
    "their length are packed, and only the last is filled. PTOAS's prose also speaks of filling up to the "
    "stride, but Ascend C gives this instruction at most 32 bytes a side."
)


@instruction(
    "pto.mte_gm_ub",
    "dst[r*dst_stride + b] = src[r*src_stride + b], for burst r and byte b < len_burst, in each loop",
    pipe=Pipe.MTE2,
    rules=[
        *_INWARD,
        _TRIPLES,
        in_fields("nburst", MAX_21_BITS, MAX_40_BITS, MAX_21_BITS),
        in_fields("loop", MAX_21_BITS, MAX_40_BITS, MAX_21_BITS),
        each("pad", "gives a value, then both counts or neither", lambda pad: len(pad) in (1, 3)),
        each("pad", "starts with a value of 8, 16 or 32 bits", lambda pad: pad[0].element in _PAD_ELEMENTS),
    ],
    a2a3=[_GROUP_ON_A2A3, _WHOLE_BLOCKS],
    aliases=_NUMBERED_LOOPS,
    segments="src dst l2_cache_ctl len_burst nburst nburst nburst loop loop loop pad pad pad",
    note=_PADDING_NOTE,
)
def _mte_gm_ub(
    core: Core,
    src: Address,
    dst: Out[Address],
    l2_cache_ctl: int,
    len_burst: int,
    *,
    nburst: tuple[int, ...],
    loop: list[tuple[int, ...]] | None = None,
    pad: tuple[Scalar, ...] | None = None,
) -> None:
    padding = Padding()
    if pad:
        padding = Padding(pad[0], *(core.steer(count, "a count of pad", "a size") for count in pad[1:]))
        core.control["pad_value"] = pad[0]
    loops = grouped_loops(core, "outtoub", nburst, loop or ())
    copy_in(core, pointer_of(src), pointer_of(dst), len_burst, loops, padding)


@instruction(
    "pto.mte_ub_gm",
    "dst[r*dst_stride + b] = src[r*src_stride + b], for burst r and byte b < len_burst, in each loop",
    pipe=Pipe.MTE3,
    rules=[
        *_OUTWARD,
        _TRIPLES,
        in_fields("nburst", MAX_21_BITS, MAX_21_BITS, MAX_40_BITS),
        in_fields("loop", MAX_21_BITS, MAX_21_BITS, MAX_40_BITS),
    ],
    a2a3=[_GROUP_ON_A2A3, _WHOLE_BLOCKS],
    aliases=_NUMBERED_LOOPS,
    ignores=["l2_cache_ctl"],
    segments="src dst len_burst nburst nburst nburst l2_cache_ctl loop loop loop",
)
def _mte_ub_gm(
    core: Core,
    src: Address,
    dst: Out[Address],
    len_burst: int,
    *,
    nburst: tuple[int, ...],
    loop: list[tuple[int, ...]] | None = None,
) -> None:
    copy_out(
        core, pointer_of(src), pointer_of(dst), len_burst, grouped_loops(core, "ubtoout", nburst, loop or ())
    )


@instruction(
    "pto.mte_ub_ub",
    "dst = src, in bursts of len_burst 32-byte blocks; nburst gives their count and the gaps after each",
    pipe=Pipe.V,
    rules=[
        in_space("src dst", Space.UB),
        each("nburst", "gives a count and two gaps", lambda n: len(n) == 3),
        in_fields("nburst", MAX_16_BITS, MAX_16_BITS, MAX_16_BITS),
        in_fields("len_burst", MAX_16_BITS),
    ],
    a2a3=[_GROUP_ON_A2A3],
    segments="src dst nburst len_burst nburst nburst",
)
def _mte_ub_ub(
    core: Core, src: Pointer, dst: Out[Pointer], len_burst: int, *, nburst: tuple[int, ...]
) -> None:
    copy_blocks(core, src, dst, len_burst, nburst[0], nburst[1:])


@instruction(
    "pto.copy_gm_to_ubuf",
    "dst[r*ub_stride + b] = src[r*gm_stride + b], for burst r and byte b < len_burst, in the loops set",
    pipe=Pipe.MTE2,
    rules=[*_INWARD, *_RAW_FIELDS],
    a2a3=[_COUNT_ON_A2A3],
    ignores=["has_pad"],
    note=_PADDING_NOTE,
)
def _copy_gm_to_ubuf(
    core: Core,
    src: Address,
    dst: Out[Address],
    sid: int,
    n_burst: int,
    len_burst: int,
    left_padding: int,
    right_padding: int,
    use_pad_value: bool,
    l2_cache_ctl: int,
    gm_stride: int,
    ub_stride: int,
) -> None:
    padding = Padding(core.control.get("pad_value") if use_pad_value else None, left_padding, right_padding)
    loops = [Loop(n_burst, gm_stride, ub_stride), *loop_registers(core, "outtoub")]
    copy_in(core, pointer_of(src), pointer_of(dst), len_burst, loops, padding)


@instruction(
    "pto.copy_ubuf_to_gm",
    "dst[r*gm_stride + b] = src[r*ub_stride + b], for burst r and byte b < len_burst, in the loops set",
    pipe=Pipe.MTE3,
    rules=[*_OUTWARD, *_RAW_FIELDS],
    a2a3=[_COUNT_ON_A2A3],
)
def _copy_ubuf_to_gm(
    core: Core,
    src: Address,
    dst: Out[Address],
    sid: int,
    n_burst: int,
    len_burst: int,
    l2_cache_ctl: int,
    gm_stride: int,
    ub_stride: int,
) -> None:
    loops = [Loop(n_burst, ub_stride, gm_stride), *loop_registers(core, "ubtoout")]
    copy_out(core, pointer_of(src), pointer_of(dst), len_burst, loops)


@instruction(
    "pto.copy_ubuf_to_ubuf",
    "dst = src, in n_burst bursts of len_burst 32-byte blocks, with gaps of so many blocks after each",
    pipe=Pipe.V,
    rules=[in_space("src dst", Space.UB), in_fields("n_burst len_burst src_gap dst_gap", MAX_16_BITS)],
    a2a3=[_COUNT_ON_A2A3],
)
def _copy_ubuf_to_ubuf(
    core: Core,
    src: Pointer,
    dst: Out[Pointer],
    sid: int,
    n_burst: int,
    len_burst: int,
    src_gap: int,
    dst_gap: int,
) -> None:
    copy_blocks(core, src, dst, len_burst, n_burst, (src_gap, dst_gap))


@instruction(
    "pto.set_mov_pad_val",
    "later transfers into UB pad with value",
    rules=[element_in("value", _PAD_ELEMENTS)],
)
def _set_mov_pad_val(core: Core, value: Scalar) -> None:
    core.control["pad_value"] = value


def _loop_setters(direction: Direction, route: str, in_gm: str, in_ub: str) -> None:
    @instruction(
        f"pto.set_loop_size_{direction}",
        f"later transfers {route} run loop2 × loop1 times",
        rules=[in_fields("loop2 loop1", MAX_21_BITS)],
        note="As PTOAS lowers it, the loops also wrap a later mte_ op that has none of its own.",
    )
    def set_sizes(core: Core, loop2: int, loop1: int) -> None:
        set_loop_register(core, direction, 1, times=loop1)
        set_loop_register(core, direction, 2, times=loop2)

    def stride_setter(level: int) -> None:
        formula = f"each turn of loop{level} moves later transfers {route} on by these bytes"

        @instruction(
            f"pto.set_loop{level}_stride_{direction}",
            formula,
            rules=[in_fields(in_gm, MAX_40_BITS), in_fields(in_ub, MAX_21_BITS)],
        )
        def set_strides(core: Core, src_stride: int, dst_stride: int) -> None:
            set_loop_register(core, direction, level, src_stride=src_stride, dst_stride=dst_stride)

    stride_setter(1)
    stride_setter(2)


_loop_setters("outtoub", "from GM to UB", "src_stride", "dst_stride")
_loop_setters("ubtoout", "from UB to GM", "dst_stride", "src_stride")
