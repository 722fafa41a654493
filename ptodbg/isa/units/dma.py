"""How DMA moves bytes: bursts, the loops around them, padding, and matrices into fractals."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ptodbg.isa.families import concatenate, poisoned, reinterpret
from ptodbg.isa.units import atomics
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.ctrl import atomic_mode
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.obligations import Obligation
from ptodbg.machine.targets import A2A3, BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u8
from ptodbg.program.findings import Fault

Direction: TypeAlias = Literal["outtoub", "ubtoout", "outtol1"]
# The most that a field of each width holds.
MAX_BURSTS_A2A3, MAX_16_BITS, MAX_21_BITS, MAX_40_BITS = ((1 << width) - 1 for width in (12, 16, 21, 40))
_MAX_BYTES = 1 << 24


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
    fix = "Set both loop sizes back to 1 after the last copy that needs them."
    repeating = Obligation(f"a hardware loop still around its copies ({direction})", fix, "warning")
    repeating.track(core, any(loop.times != 1 for loop in loops))


def copy_in(
    core: Core, src: Pointer, dst: Pointer, length: int, loops: Sequence[Loop], padding: Padding
) -> None:
    """Bursts of `length` bytes from GM to UB or L1. `loops` run from the bursts outward.

    With no padding on either side, the rest of a burst's last block repeats its first element, and counts as
    undefined. Only a5 can fill it with the pad value instead.
    """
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
    _check_apart(core, length, bursts)
    if length % dst.element.size:
        src, data = src.cast(u8), dst.cast(u8)
    else:
        src, data = src.cast(dst.element), dst
    cells = core.read(_rows(src, length, loops, "src"))
    end, rows = (length * bursts.times, outer) if is_packed else (left + length, loops)
    is_dummy = not (left or right or is_packed) and (padding.value is None or core.target is A2A3)
    for start, count in ((0, left), (end, right + -(end + right) % BLOCK_BYTES)):
        if count and is_dummy and data is dst:
            core.write(_rows(data.plus_bytes(start), count, rows, "dst"), poisoned(cells[..., :1]))
        elif count:
            _fill(
                core,
                _rows(data.plus_bytes(start), count, rows, "dst"),
                None if is_dummy else padding.value,
                dst,
                start,
            )
    core.write(_rows(data.plus_bytes(left), length, loops, "dst"), cells)


def copy_out(core: Core, src: Pointer, dst: Pointer, length: int, loops: Sequence[Loop]) -> None:
    """Bursts of `length` bytes from UB to GM, atomically if CTRL says so."""
    _check_counts(length, loops)
    spaced = loops[1:] if loops[0].src_stride == length else loops
    _check_blocks(core, src, [(loop.times, loop.src_stride) for loop in spaced])
    element = u8 if length % dst.element.size else dst.element
    if (mode := atomic_mode(core)) and not element.is_float:  # An integer pointer may stand for mere bytes.
        element = mode.element
    if mode and length % mode.element.size:
        raise Fault("constraint", f"an atomic store of {mode.element} cannot have bursts of {length} bytes")
    if not mode:
        _check_apart(core, length, loops[0])
    cells = core.read(_rows(src.cast(element), length, loops, "src"))
    atomics.store(core, _rows(dst.cast(element), length, loops, "dst"), cells)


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


def zero_padded(cells: Cells, unit: int) -> Cells:
    """Each row filled up to a multiple of `unit`, as on the way from ND into the fractals of NZ."""
    *outer, length = cells.shape
    zeros = np.zeros((*outer, -length % unit), cells.values.dtype)
    return concatenate([cells, Cells(zeros, cells.element)]) if zeros.shape[-1] else cells


def _rows(start: Pointer, length: int, loops: Sequence[Loop], side: Literal["src", "dst"]) -> Place:
    levels = [loop for loop in reversed(loops) if loop.times != 1]
    strides = [loop.src_stride if side == "src" else loop.dst_stride for loop in levels]
    sizes = [*(loop.times for loop in levels), length // start.element.size]
    return start.window(sizes, [*strides, start.element.size])


def _check_counts(length: int, loops: Sequence[Loop]) -> None:
    for what, count in (("a burst's length", length), *(("a count", loop.times) for loop in loops)):
        if not 0 <= count <= MAX_21_BITS:
            raise Fault("constraint", f"{what} is {count}, where the hardware takes 0 to {MAX_21_BITS}")
    if (total := length * prod(loop.times for loop in loops)) > _MAX_BYTES:
        message = f"this transfer moves {total} bytes, and ptodbg's limit is {_MAX_BYTES}"
        raise Fault("capacity", message, "Check its counts: that is far more than any on-chip memory holds.")


def _check_blocks(core: Core, start: Pointer, levels: list[tuple[int, int]]) -> None:
    require_aligned(core, start)
    for times, stride in levels:
        if times > 1 and stride % BLOCK_BYTES:
            message = f"a stride of {stride} bytes in {start.space} starts a burst inside a block"
            core.report("misaligned", message, f"Use a stride of {stride + -stride % BLOCK_BYTES}.")


def _check_apart(core: Core, length: int, bursts: Loop) -> None:
    if bursts.times > 1 and 0 <= bursts.dst_stride < length and bursts.src_stride != bursts.dst_stride:
        message = (
            f"bursts of {length} bytes land {bursts.dst_stride} apart, and the DMA does not promise which "
            "stays; ptodbg keeps the last"
        )
        core.report("target-dependent", message, "A stride runs from start to start: it is not the gap.")


def _fill(core: Core, place: Place, value: Cells | None, dst: Pointer, start: int) -> None:
    """The pad register's low bits, as wide as dst's elements, from `start` bytes into a row."""
    if value is None:
        core.clobber(place)
        return
    size, raw = dst.element.size, reinterpret(value.reshape(1), u8)[: dst.element.size]
    pattern = zero_padded(raw, size)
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
