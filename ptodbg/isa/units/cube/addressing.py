"""How the cube path finds its bytes: bursts, fractals, and the memories that lie beside the named ones."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TypeAlias

from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.matmul import SCALE_RATIO, SCALES_OF
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, per_block
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import Element, u8
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

Axis: TypeAlias = tuple[int, int]
"""A count, and a stride in bytes."""

FRACTAL_ROWS = 16
FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES
INDICES_PER_BYTE = 4

_MAX_ELEMENTS = 1 << 24
_BANK_SPAN = 1 << 16  # The bits of an FB address above these choose a bank.
_SLOPE_BANK_BYTES = 2048
QUANT_BANK, SLOPE_BANK = 0, 1


def aligned(core: Core, address: Address, alignment: int = BLOCK_BYTES) -> Pointer:
    pointer = pointer_of(address)
    require_aligned(core, pointer, alignment)
    return pointer


def grid(pointer: Pointer, *axes: Axis) -> Place:
    sizes, strides = zip(*axes, strict=True)
    if min(sizes) < 0:
        raise Fault("constraint", f"a count or length is {min(sizes)}", "None may be negative.")
    if prod(size or 1 for size in sizes) > _MAX_ELEMENTS or max(map(abs, strides)) >> 40:
        message = f"a transfer with counts {list(sizes)} and strides {list(strides)} fits no on-chip memory"
        raise Fault("capacity", message, "Check the counts and lengths, and their units.")
    return pointer.window(sizes, strides)


def columns_in_strips(pointer: Pointer, outer: Sequence[Axis], cols: int, width: int, stride: int) -> Place:
    """A matrix cut into strips of `width` columns, `stride` bytes apart. `outer` ends with the rows."""
    place = grid(pointer, *outer, (ceil_div(cols, width), stride), (width, pointer.element.size))
    place.shape = (*place.sizes[:-2], round_up(cols, width))
    if cols % width:
        return pointer.picks(place.offsets()[..., :cols] - pointer.offset)
    return place


def fractals(pointer: Pointer, rows: int, cols: int, stride: int | None = None) -> Place:
    """An NZ matrix in L1, L0A or L0B. `stride` counts the fractals from one strip to the next."""
    stride = ceil_div(rows, FRACTAL_ROWS) if stride is None else stride
    width = per_block(pointer.element)
    return columns_in_strips(pointer, [(rows, BLOCK_BYTES)], cols, width, stride * FRACTAL_BYTES)


def row_major_fractals(pointer: Pointer, rows: int, cols: int, stride: int | None = None) -> Place:
    """A ZZ matrix, as in a2a3's L0A. `stride` counts the fractals from one band of 16 rows to the next."""
    width, size = per_block(pointer.element), pointer.element.size
    across, down = ceil_div(cols, width), ceil_div(rows, FRACTAL_ROWS)
    bands = (down, (across if stride is None else stride) * FRACTAL_BYTES)
    place = grid(pointer, bands, (FRACTAL_ROWS, BLOCK_BYTES), (across, FRACTAL_BYTES), (width, size))
    place.shape = (down * FRACTAL_ROWS, across * width)
    if place.shape == (rows, cols):
        return place
    return pointer.picks(place.offsets()[:rows, :cols] - pointer.offset)


def fractal_width(element: Element) -> int:
    """In numbers, of which a packed element holds two."""
    return per_block(element) * (2 if element.is_packed else 1)


def scale_memory(core: Core, data: Pointer, element: Element, offset: int) -> Pointer:
    """Into the memory that holds the MX scales for L0A or L0B. An unplaced operand has one of its own."""
    space, source = SCALES_OF[data.space], data.buffer
    if source.is_whole_memory:
        buffer = core.memory(space)
    else:
        buffer = core.allocate(f"the scales of {source.name}", space, core.target.capacity[space], source)
    return Pointer(buffer, element, offset, data.owner or data)


def scales_of(core: Core, data: Pointer, element: Element) -> Pointer:
    return scale_memory(core, data, element, data.offset // SCALE_RATIO)


def indices_of(core: Core, weights: Pointer) -> Pointer:
    """Into the memory beside L0B that says which two of four numbers each pair of sparse weights is."""
    source = weights.buffer
    buffer = core.allocate(
        f"the indices of {source.name}", Space.L0B, source.size // INDICES_PER_BYTE, source
    )
    return Pointer(buffer, u8, weights.offset // INDICES_PER_BYTE, weights.owner or weights)


def in_bank(core: Core, pointer: Pointer, bank: int | None = None) -> Pointer:
    """FB has a bank for quantisation words and one for ReLU slopes. By default the address chooses."""
    if not pointer.buffer.is_whole_memory:
        return pointer
    named, offset = divmod(pointer.offset, _BANK_SPAN)
    bank = named if bank is None else bank
    if bank not in (QUANT_BANK, SLOPE_BANK):
        message = f"FB address {pointer.offset:#x} is in bank {bank}, which ptodbg does not model"
        raise Fault("unsupported", message, "Quantisation words start at 0, and ReLU slopes at 0x10000.")
    buffer = pointer.buffer
    if bank == SLOPE_BANK:
        buffer = core.allocate("FB's ReLU bank", Space.SCALING, _SLOPE_BANK_BYTES, "slopes")
    return Pointer(buffer, pointer.element, offset, pointer.owner or pointer)


def in_subblock(core: Core, pointer: Pointer, subblock: int) -> Pointer:
    """The same address in the UB of either vector core."""
    if pointer.buffer.is_whole_memory or pointer.buffer.is_static:
        buffer = core.counterpart(pointer.buffer, subblock)
        return Pointer(buffer, pointer.element, pointer.offset, pointer.owner or pointer)
    if subblock:
        message = f"{pointer.buffer.name} has no address, so ptodbg cannot find it in the second core's UB"
        raise Fault("unsupported", message, "Give it an address.")
    return pointer
