"""DMA between global memory and UB, and within UB: bursts, the loops around them, and padding."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.operands import Out, Scalar
from ptodbg.isa.records import instruction
from ptodbg.isa.rules import each, element_in, same_element_size
from ptodbg.isa.vector.addressing import Address, in_space, pointer_of, require_aligned
from ptodbg.isa.vector.control import atomic_mode
from ptodbg.isa.vector.lanes import placed
from ptodbg.isa.verify import Operands, Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import bf16, f16, f32, i8, i16, i32, u8, u16, u32
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

Direction: TypeAlias = Literal["outtoub", "ubtoout", "outtol1"]
_MAX_COUNT = (1 << 21) - 1
_MAX_BYTES = 1 << 24
_PAD_ELEMENTS = (i8, u8, i16, u16, i32, u32, f16, bf16, f32)


class Loop(NamedTuple):
    """One level of a transfer. Strides are in bytes, from start to start."""

    times: int = 1
    src_stride: int = 0
    dst_stride: int = 0


class Padding(NamedTuple):
    value: Cells | None = None
    """With None, what is filled in is undefined."""
    left: int = 0
    """In elements, as is `right`."""
    right: int = 0


def loop_registers(core: Core, direction: Direction) -> tuple[Loop, Loop]:
    """The two loops that the hardware runs around every transfer in that direction, the inner first."""
    loops: tuple[Loop, Loop] = core.control.get(f"loops_{direction}", (Loop(), Loop()))
    return loops


def set_loop_register(core: Core, direction: Direction, level: int, **fields: int) -> None:
    loops = list(loop_registers(core, direction))
    loops[level - 1] = loops[level - 1]._replace(**fields)
    core.control[f"loops_{direction}"] = tuple(loops)


def copy_in(
    core: Core, src: Pointer, dst: Pointer, length: int, loops: Sequence[Loop], padding: Padding
) -> None:
    """Bursts of `length` bytes from GM to UB or L1. `loops` run from the bursts outward."""
    _check_counts(length, loops)
    bursts, *outer = loops
    left, right = padding.left * dst.element.size, padding.right * dst.element.size
    if not 0 <= min(left, right) <= max(left, right) <= BLOCK_BYTES:
        message = f"padding is at most {BLOCK_BYTES} bytes on each side, and here is {left} and {right}"
        raise Fault("constraint", message, "Its counts are in elements.")
    # Bursts with no room between them are packed, and only the last of them is filled up to a block.
    is_packed = bursts.dst_stride == length and not (left or right)
    _check_blocks(core, dst, [(loop.times, loop.dst_stride) for loop in (outer if is_packed else loops)])
    if not length or not bursts.times:
        return
    if length % dst.element.size:
        src, data = src.cast(u8), dst.cast(u8)
    else:
        src, data = src.cast(dst.element), dst
    cells = core.read(_rows(src, length, loops, "src"))
    end, rows = (length * bursts.times, outer) if is_packed else (left + length, loops)
    for start, count in ((0, left), (end, right + -(end + right) % BLOCK_BYTES)):
        if count:
            _fill(core, _rows(data.plus_bytes(start), count, rows, "dst"), padding.value, dst, start)
    core.write(_rows(data.plus_bytes(left), length, loops, "dst"), cells)


def copy_out(core: Core, src: Pointer, dst: Pointer, length: int, loops: Sequence[Loop]) -> None:
    """Bursts of `length` bytes from UB to GM, atomically if CTRL says so."""
    _check_counts(length, loops)
    spaced = loops[1:] if loops[0].src_stride == length else loops
    _check_blocks(core, src, [(loop.times, loop.src_stride) for loop in spaced])
    combine, element = atomic_mode(core) or (None, u8 if length % dst.element.size else dst.element)
    if length % element.size:
        raise Fault("constraint", f"an atomic store of {element} cannot have bursts of {length} bytes")
    cells = core.read(_rows(src.cast(element), length, loops, "src"))
    place = _rows(dst.cast(element), length, loops, "dst")
    if combine is None:
        core.write(place, cells)
        return
    parts, offsets = [(place, cells)], place.offsets()
    if np.unique(offsets).size < offsets.size:
        # Bursts that land on each other all count, so they go one at a time.
        start, bursts = dst.cast(element), np.ndindex(offsets.shape[:-1])
        parts = [(start.picks(offsets[burst] - dst.offset), cells[burst]) for burst in bursts]
    for part, new in parts:
        core.write(part, elementwise(combine, core.read(part, atomic=True), new), atomic=True)


def copy_blocks(
    core: Core,
    src: Pointer,
    dst: Pointer,
    blocks: int,
    times: int,
    gaps: Sequence[int],
    outer: Sequence[Loop] = (),
) -> None:
    """Bursts of whole blocks, with gaps of whole blocks after each in the source and the destination."""
    require_aligned(core, src)
    require_aligned(core, dst)
    length = blocks * BLOCK_BYTES
    loops = [Loop(times, *(length + gap * BLOCK_BYTES for gap in gaps)), *outer]
    _check_counts(length, loops)
    cells = core.read(_rows(src.cast(dst.element), length, loops, "src"))
    core.write(_rows(dst, length, loops, "dst"), cells)


def _rows(start: Pointer, length: int, loops: Sequence[Loop], side: Literal["src", "dst"]) -> Place:
    levels = [loop for loop in reversed(loops) if loop.times != 1]
    strides = [loop.src_stride if side == "src" else loop.dst_stride for loop in levels]
    sizes = [*(loop.times for loop in levels), length // start.element.size]
    return start.window(sizes, [*strides, start.element.size])


def _check_counts(length: int, loops: Sequence[Loop]) -> None:
    for what, count in (("a burst's length", length), *(("a count", loop.times) for loop in loops)):
        if not 0 <= count <= _MAX_COUNT:
            raise Fault("constraint", f"{what} is {count}, where the hardware takes 0 to {_MAX_COUNT}")
    if (total := length * prod(loop.times for loop in loops)) > _MAX_BYTES:
        message = f"this transfer moves {total} bytes, and ptodbg's limit is {_MAX_BYTES}"
        raise Fault("capacity", message, "Check its counts: that is far more than any on-chip memory holds.")


def _check_blocks(core: Core, start: Pointer, levels: list[tuple[int, int]]) -> None:
    require_aligned(core, start)
    for times, stride in levels:
        if times > 1 and stride % BLOCK_BYTES:
            message = f"a stride of {stride} bytes in {start.space} starts a burst inside a block"
            core.report("misaligned", message, f"Use a stride of {stride + -stride % BLOCK_BYTES}.")


def _fill(core: Core, place: Place, value: Cells | None, dst: Pointer, start: int) -> None:
    """The pad register's low bits, as wide as dst's elements, from `start` bytes into a row."""
    if value is None:
        core.clobber(place)
        return
    size, raw = dst.element.size, reinterpret(value.reshape(1), u8)[: dst.element.size]
    pattern = placed(raw, slice(raw.shape[0]), size)
    picks = (start + np.arange(place.shape[-1] * place.element.size)) % size
    core.write(place, reinterpret(pattern[picks], place.element))


def grouped_loops(
    core: Core, direction: Direction, nburst: Sequence[int], loops: Sequence[Sequence[int]]
) -> list[Loop]:
    """With no loops of its own a grouped transfer runs under the loop registers. Else it resets them."""
    if not loops:
        return [Loop(*nburst), *loop_registers(core, direction)]
    for level in (1, 2):
        set_loop_register(core, direction, level, times=1)
    # The generic form gives all its loops as one group: their counts, then each side's strides.
    levels = [group[level :: len(group) // 3] for group in loops for level in range(len(group) // 3)]
    return [Loop(*level) for level in (nburst, *levels)]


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
_NUMBERED_LOOPS = {f"loop{number}": "loop" for number in range(10)}
_PADDING_NOTE = (
    "Each burst is filled up to a whole 32-byte block: with the pad value if there is one, else with "
    "undefined bytes. Bursts whose stride in UB equals their length are packed, and only the last is filled."
)


@instruction(
    "pto.mte_gm_ub",
    "dst[r*dst_stride + b] = src[r*src_stride + b], for burst r and byte b < len_burst, in each loop",
    pipe=Pipe.MTE2,
    rules=[
        *_INWARD,
        _TRIPLES,
        each("pad", "gives a value, then both counts or neither", lambda pad: len(pad) in (1, 3)),
        each("pad", "starts with a value of 8, 16 or 32 bits", lambda pad: pad[0].element in _PAD_ELEMENTS),
    ],
    a2a3=[_WHOLE_BLOCKS],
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
    rules=[*_OUTWARD, _TRIPLES],
    a2a3=[_WHOLE_BLOCKS],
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
    ],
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
    rules=_INWARD,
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
    rules=_OUTWARD,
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
    rules=[in_space("src dst", Space.UB)],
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


def _loop_setters(direction: Direction, route: str) -> None:
    @instruction(f"pto.set_loop_size_{direction}", f"later transfers {route} run loop2 × loop1 times")
    def set_sizes(core: Core, loop2: int, loop1: int) -> None:
        set_loop_register(core, direction, 1, times=loop1)
        set_loop_register(core, direction, 2, times=loop2)

    def stride_setter(level: int) -> None:
        formula = f"each turn of loop{level} moves later transfers {route} on by these bytes"

        @instruction(f"pto.set_loop{level}_stride_{direction}", formula)
        def set_strides(core: Core, src_stride: int, dst_stride: int) -> None:
            set_loop_register(core, direction, level, src_stride=src_stride, dst_stride=dst_stride)

    stride_setter(1)
    stride_setter(2)


_loop_setters("outtoub", "from GM to UB")
_loop_setters("ubtoout", "from UB to GM")
