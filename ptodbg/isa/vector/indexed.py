"""Loads and stores whose lanes, or 32-byte blocks, each have an address of their own."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.operands import Addresses, Governs, Mask, Out, Register
from ptodbg.isa.define.rules import each, element_in, in_space, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import masked, poisoned, reduce, reinterpret, steered
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.indices import contested
from ptodbg.isa.vector.addressing import (
    accessed,
    advanced,
    may_be_active,
    returns_base,
    sized_like,
    write_active,
)
from ptodbg.isa.vector.lanes import active_lanes, lanes_on, spread
from ptodbg.isa.vector.micro import Results, micro
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES, per_block
from ptodbg.machine.values import Address, Pointer
from ptodbg.numerics.elements import Array, Element, bf16, f16, f32, i8, i16, i32, u8, u16, u32
from ptodbg.program.types import RegisterType, Space

_BLOCKS = REGISTER_BYTES // BLOCK_BYTES


def gather(core: Core, src: Pointer, indices: Cells, mask: Cells, element: Element) -> Cells:
    """An element that is narrower than its index is zero-extended."""
    active = lanes_on(mask, indices)
    cells = masked(read_indexed(core, src, indices, active), active, "zeroed")
    widening = REGISTER_BYTES // cells.values.nbytes
    return reinterpret(spread(cells, widening) if widening > 1 else cells, element)


def read_indexed(core: Core, src: Pointer, indices: Cells, active: Cells) -> Cells:
    """Its inactive lanes hold nothing of use."""
    src = src.cast(sized_like(src.element, src.element.size))
    require_aligned(core, src, src.element.size)
    numbers, usable = _addresses(core, indices, active)
    return steered(core.read(src.picks(numbers * src.element.size, usable)), indices)


def scatter(core: Core, value: Cells, dst: Pointer, indices: Cells, mask: Cells) -> None:
    """Where there are more elements than indices, only the lowest in each index's lane is stored."""
    require_aligned(core, dst, dst.element.size)
    active = lanes_on(mask, indices)
    numbers, usable = _addresses(core, indices, active)
    cells = steered(value[:: value.shape[0] // indices.shape[0]], indices)
    _write_unordered(core, dst.picks(numbers * dst.element.size, usable), cells, active)


def gather_blocks(core: Core, src: Pointer, offsets: Cells, mask: Cells, element: Element) -> Cells:
    """Block i is at offsets[i] bytes, and lane i of the mask governs it."""
    offsets, active = offsets[:_BLOCKS], active_lanes(mask, offsets.element.size)[:_BLOCKS]
    starts, usable = _addresses(core, offsets, active)
    for start in starts[usable & ((src.offset + starts) % BLOCK_BYTES != 0)][:1]:
        require_aligned(core, src.plus_bytes(int(start)))
    place = _blocks(src.cast(sized_like(element, element.size)), starts)
    cells = reinterpret(core.read(place.where(_over_lanes(usable, element))), element)
    cells = steered(cells, offsets.moved(lambda array: _over_lanes(array, element)))
    return masked(cells, active.moved(lambda array: _over_lanes(array, element)), "zeroed")


def load_blocks(core: Core, src: Pointer, block_stride: int, mask: Cells, element: Element) -> Cells:
    """A block is loaded whole if any of its lanes is active."""
    require_aligned(core, src)
    blocks = reduce(np.any, active_lanes(mask, element.size).reshape(_BLOCKS, -1))
    active = blocks.moved(lambda array: _over_lanes(array, element))
    place = _blocks(
        src.cast(sized_like(element, element.size)), np.arange(_BLOCKS) * block_stride * BLOCK_BYTES
    )
    return masked(reinterpret(core.read(place.where(may_be_active(active))), element), active, "zeroed")


def store_blocks(core: Core, value: Cells, dst: Pointer, block_stride: int, mask: Cells) -> None:
    require_aligned(core, dst)
    place = _blocks(dst.cast(value.element), np.arange(_BLOCKS) * block_stride * BLOCK_BYTES)
    write = write_active if block_stride else _write_unordered
    write(core, place, value, active_lanes(mask, value.element.size))


def _blocks(base: Pointer, starts: Array) -> Place:
    return base.picks((starts[:, None] + np.arange(0, BLOCK_BYTES, base.element.size)).ravel())


def _over_lanes(by_block: Array, element: Element) -> Array:
    return by_block.repeat(per_block(element))


def _addresses(core: Core, indices: Cells, active: Cells) -> tuple[Array, Array]:
    """The indices as unsigned numbers, and the lanes that are accessed through them."""
    usable = may_be_active(active)
    if indices.undefined is not None:
        for lane in np.flatnonzero(indices.undefined & active.values)[:1]:
            roles = core.step.instruction.roles
            variable = roles.get("offsets") or roles.get("index")
            core.steer(indices[lane], f"{variable.name if variable else 'offsets'}[{lane}]")
        usable = usable & ~indices.undefined
    return indices.values.view(indices.element.unsigned.dtype).astype(np.int64), usable


def _write_unordered(core: Core, place: Place, cells: Cells, active: Cells) -> None:
    """The chip does not say which of several lanes with one address wins."""
    used = active.values if place.active is None else active.values & place.active
    write_active(core, place, poisoned(cells, contested(core, cells, place.offsets(), used)), active)


def _holds_gathered(o: Operands) -> bool:
    """A wider signless integer suits either sign."""
    src, result = o.src.element, o.result.element
    if src.size == 1:
        return result is (u16 if src is u8 else i16)
    return bool(result is src or (src.is_integer and result.is_integer and src.size == result.size))


def _indices_suit(role: str) -> list[Rule]:
    def width(o: Operands) -> int:
        return max(int(o[role].element.size), 2)

    return [
        Rule(
            f"offsets are 32-bit integers if {role} has 32-bit elements, else 16-bit",
            lambda o: o.offsets.element.is_integer and o.offsets.element.size == width(o),
        ),
        Rule(
            "mask is as wide as offsets", lambda o: o.mask.is_guessed or o.mask.lane_bytes in (None, width(o))
        ),
    ]


_FROM_UB, _TO_UB = in_space("src", Space.UB), in_space("dst", Space.UB)
_POST_UPDATE = "With a pointer among its results it starts at the base itself, and adds repeat_stride after."


@micro(
    "vgather2",
    "result[i] = src[offsets[i]] where mask[i], else 0",
    _FROM_UB,
    element_in("src", (i8, u8, i16, u16, f16, bf16, i32, u32, f32)),
    Rule("result holds src's elements, widened to 16 bits if they have 8", _holds_gathered),
    each("offsets", "holds unsigned or signless integers", lambda type: not type.says_signed),
    *_indices_suit("src"),
    note="Offsets are unsigned. 8-bit elements are zero-extended, signed ones too.",
)
@micro(
    "vgather2_bc",
    "result[i] = src[offsets[i]] where mask[i], else 0, in 32-bit lanes",
    _FROM_UB,
    element_in("offsets", (i32, u32)),
    each("src", "has elements of at most 32 bits", lambda type: type.element.size <= 4),
    Rule("result has a lane for each offset", lambda o: o.result.lanes == o.offsets.lanes),
)
def _vgather2(
    core: Core, src: Pointer, offsets: Addresses[Register], mask: Governs[Mask], *, result: RegisterType
) -> Cells:
    return gather(core, src, offsets, mask, result.element)


@micro(
    "vgatherb",
    "block i of result = the 32 bytes at src + offsets[i] bytes where mask[i], else 0, for i < 8",
    _FROM_UB,
    element_in("offsets", (i32, u32)),
    each("mask", "is b32", lambda type: type.is_guessed or type.lane_bytes in (None, 4)),
)
def _vgatherb(
    core: Core, src: Pointer, offsets: Addresses[Register], mask: Governs[Mask], *, result: RegisterType
) -> Cells:
    return gather_blocks(core, src, offsets, mask, result.element)


@micro(
    "vscatter",
    "dst[offsets[i]] = value[i] where mask[i]",
    _TO_UB,
    same_element("value dst"),
    each("value", "has elements of at most 32 bits", lambda type: type.element.size <= 4),
    *_indices_suit("value"),
    note="Offsets are unsigned. Of 8-bit elements it stores value[2i]. Different values at one offset "
    "leave it undefined.",
)
def _vscatter(
    core: Core, value: Register, dst: Out[Pointer], offsets: Addresses[Register], mask: Governs[Mask]
) -> None:
    scatter(core, value, dst, offsets, mask)


@micro(
    "vsldb",
    "block i of result = block repeat_stride + i*block_stride of src if mask has a lane in it, else 0",
    _FROM_UB,
    returns_base("src", 1),
    note=f"{_POST_UPDATE} The mask is read as in Ascend C; PTOAS's pseudocode has one bit a block.",
)
def _vsldb(
    core: Core,
    src: Address,
    block_stride: int,
    repeat_stride: int,
    mask: Governs[Mask],
    *,
    result: RegisterType,
    results: Results,
) -> tuple[Cells, Address]:
    shift = u16.wrap(repeat_stride) * BLOCK_BYTES
    start = accessed(src, shift, len(results) > 1)
    return load_blocks(core, start, u16.wrap(block_stride), mask, result.element), advanced(src, shift)


@micro(
    "vsstb",
    "block repeat_stride + i*block_stride of dst = block i of value, in the lanes where mask",
    _TO_UB,
    returns_base("dst", 0),
    note=_POST_UPDATE,
)
def _vsstb(
    core: Core,
    value: Register,
    dst: Out[Address],
    block_stride: int,
    repeat_stride: int,
    mask: Governs[Mask],
    *,
    results: Results,
) -> Address:
    shift = u16.wrap(repeat_stride) * BLOCK_BYTES
    store_blocks(core, value, accessed(dst, shift, bool(results)), u16.wrap(block_stride), mask)
    return advanced(dst, shift)
