"""Masks to and from UB, where they lie as bits, the least significant first."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ptodbg.isa.define.operands import Handle, Mask, Out
from ptodbg.isa.define.rules import element_in, in_space
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import pack_bits
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.packed_masks import read_bits, write_bits
from ptodbg.isa.vector.addressing import accessed, advanced, returns_base
from ptodbg.isa.vector.lanes import active_lanes
from ptodbg.isa.vector.micro import Results, micro
from ptodbg.isa.vector.unaligned import OF_STORES, Align, align_of, store_unaligned
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Address, Pointer
from ptodbg.numerics.elements import i16, i32, u8, u16, u32
from ptodbg.program.types import Space

LoadDistribution: TypeAlias = Literal["NORM", "US", "DS"]
StoreDistribution: TypeAlias = Literal["NORM", "PK"]

_BYTES = {"NORM": 32, "US": 16, "DS": 64, "PK": 16}


def _alignment(dist: str) -> int:
    """Also the unit of an immediate offset."""
    return min(_BYTES[dist], BLOCK_BYTES)


def load_mask(core: Core, src: Pointer, dist: LoadDistribution = "NORM") -> Cells:
    require_aligned(core, src, _alignment(dist))
    bits = read_bits(core, src.cast(u8).window([_BYTES[dist]]), may_overhang=True)
    if dist == "US":
        return bits.moved(lambda array: array.repeat(2))
    return bits[::2] if dist == "DS" else bits


def store_mask(core: Core, mask: Cells, dst: Pointer, dist: StoreDistribution = "NORM") -> None:
    require_aligned(core, dst, _alignment(dist))
    write_bits(core, dst.cast(u8).window([_BYTES[dist]]), mask[::2] if dist == "PK" else mask)


def store_mask_unaligned(core: Core, mask: Cells, dst: Pointer, align: Align) -> Align:
    """One bit for each lane as wide as dst's elements."""
    packed = pack_bits(active_lanes(mask, dst.element.size))
    return store_unaligned(core, packed, packed.shape[0], dst, align)


def _aligned_forms(letter: str, units: str, *, is_immediate: bool) -> None:
    def in_bytes(offset: int, dist: str) -> int:
        return offset * _alignment(dist) if is_immediate else offset

    note = "With a pointer among its results it accesses the base itself, and returns the base plus offset."

    @micro(
        f"pld{letter}",
        f"result = the bits at src + offset {units}; US takes each twice, DS every other",
        in_space("src", Space.UB),
        returns_base("src", 1),
        note=note,
    )
    def load(
        core: Core, src: Address, offset: int, *, dist: LoadDistribution, results: Results
    ) -> tuple[Cells, Address]:
        shift = in_bytes(offset, dist)
        return load_mask(core, accessed(src, shift, len(results) > 1), dist), advanced(src, shift)

    @micro(
        f"pst{letter}",
        f"the bits at dst + offset {units} = value; PK keeps every other",
        in_space("dst", Space.UB),
        returns_base("dst", 0),
        note=note,
    )
    def store(
        core: Core, value: Mask, dst: Out[Address], offset: int, *, dist: StoreDistribution, results: Results
    ) -> Address:
        shift = in_bytes(offset, dist)
        store_mask(core, value, accessed(dst, shift, bool(results)), dist)
        return advanced(dst, shift)


_aligned_forms("s", "bytes", is_immediate=False)
_aligned_forms("i", "× 32 bytes (× 16 for US and PK)", is_immediate=True)


@micro(
    "pstu",
    "the bits at dst = one for each lane of value, at any address; what fills no block waits in align",
    in_space("dst", Space.UB),
    OF_STORES,
    element_in("dst", (u16, i16, u32, i32)),
    returns_base("dst", 1),
    Rule(
        "dst's elements are as wide as the lanes of value",
        lambda o: o.value.lane_bytes in (None, 1, o.dst.element.size),
    ),
)
def _pstu(
    core: Core, align: Handle, value: Mask, dst: Out[Pointer], *, results: Results
) -> tuple[Align, Address]:
    stream = store_mask_unaligned(core, value, dst, align_of(align))
    return stream, advanced(dst, stream.offset - dst.offset)
