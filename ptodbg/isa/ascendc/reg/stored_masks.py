"""Masks as data: to and from UB, and out of a register. They lie as bits, the least significant first."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.ascendc.reg.addressing import ONLY_UPDATING, PostMode, addressed, single, transfer
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle, Mask, Out, Register
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import unpack_bits
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.vector.addressing import advanced
from ptodbg.isa.vector.stored_masks import LoadDistribution, load_mask, store_mask, store_mask_unaligned
from ptodbg.isa.vector.unaligned import Align, align_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import per_block
from ptodbg.machine.values import Address, Pointer
from ptodbg.program.types import MaskType

_LOADS: dict[str, LoadDistribution] = {"DIST_NORM": "NORM", "DIST_US": "US", "DIST_DS": "DS"}
_POST_UPDATE = "POST_MODE_UPDATE accesses the pointer as it is, and adds offset bytes to it afterwards."


def _has_16_or_32_bits(role: str) -> Rule:
    return each(role, "has 16- or 32-bit elements", lambda type: type.element.size in (2, 4))


@transfer(
    "LoadAlign",
    "dst = the bits at src_addr + offset bytes; US takes each twice, DS every other",
    ONLY_UPDATING,
    note=_POST_UPDATE,
)
def _load(
    core: Core,
    src_addr: Pointer,
    offset: int = 0,
    *,
    dist: Literal["DIST_NORM", "DIST_US", "DIST_DS"],
    post_mode: PostMode | None = None,
    result: MaskType,
) -> tuple[Cells, Pointer]:
    src, after = addressed(src_addr, offset, post_mode)
    return load_mask(core, src, _LOADS[dist]), after


@transfer(
    "StoreAlign",
    "the bits at dst_addr + offset bytes = src; PACK keeps every other",
    ONLY_UPDATING,
    note=_POST_UPDATE,
)
def _store(
    core: Core,
    dst_addr: Out[Pointer],
    src: Mask,
    offset: int = 0,
    *,
    dist: Literal["DIST_NORM", "DIST_PACK"],
    post_mode: PostMode | None = None,
) -> Pointer:
    dst, after = addressed(dst_addr, offset, post_mode)
    store_mask(core, src, dst, "PK" if dist == "DIST_PACK" else "NORM")
    return after


@transfer(
    "StoreUnAlign",
    "the bits at dst_addr = one for each lane of src, at any address; what fills no block waits in ureg",
    _has_16_or_32_bits("dst_addr"),
    note="The lanes are as wide as the elements of dst_addr, which moves past what is stored.",
)
def _store_unaligned(core: Core, dst_addr: Out[Pointer], src: Mask, ureg: Handle) -> tuple[Address, Align]:
    size = per_block(dst_addr.element)
    require_aligned(core, dst_addr, size)
    return advanced(dst_addr, size), store_mask_unaligned(core, src, dst_addr, align_of(ureg))


@transfer(
    "MaskGenWithRegTensor",
    "dst[i] = bit offset*lanes + i of src_reg",
    _has_16_or_32_bits("src_reg"),
    single("src_reg"),
    Rule("offset is less than the bits of an element", lambda o: 0 <= o.offset < 8 * o.src_reg.element.size),
    note="Each bit fills all the mask's bits for its lane.",
)
def _from_register(core: Core, src_reg: Register, offset: int) -> Cells:
    bits = unpack_bits(src_reg).reshape(-1, src_reg.shape[0])[offset]
    return bits.moved(lambda array: array.repeat(src_reg.element.size))


declare(
    "AscendC::Reg",
    """
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };
template <typename T, MaskDist dist = MaskDist::DIST_NORM> void LoadAlign(MaskReg& dst, __ubuf__ T* srcAddr);
template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void LoadAlign(MaskReg& dst, __ubuf__ T* srcAddr, AddrReg offset);
template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
void LoadAlign(MaskReg& dst, __ubuf__ T*& srcAddr, int32_t offset);
template <typename T, MaskDist dist = MaskDist::DIST_NORM> void StoreAlign(__ubuf__ T* dstAddr, MaskReg src);
template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void StoreAlign(__ubuf__ T* dstAddr, MaskReg src, AddrReg offset);
template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
void StoreAlign(__ubuf__ T*& dstAddr, MaskReg src, int32_t offset);
template <typename T, int16_t offset, typename U> void MaskGenWithRegTensor(MaskReg& dst, const U& srcReg);
template <typename T> void StoreUnAlign(__ubuf__ T*& dstAddr, MaskReg src, UnalignReg& ureg);
""",
)
