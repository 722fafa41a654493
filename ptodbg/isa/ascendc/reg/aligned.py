"""LoadAlign and StoreAlign of whole registers, in every distribution."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from ptodbg.isa.ascendc.reg.addressing import (
    PostMode,
    addressed,
    is_single,
    points_to,
    shares,
    single,
    transfer,
)
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Mask, Out, Register
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.vector.addressing import may_be_active, read_lanes, write_active
from ptodbg.isa.vector.lanes import lanes_on, mask_of
from ptodbg.isa.vector.loads import load, load_pair
from ptodbg.isa.vector.micro import Results
from ptodbg.isa.vector.stores import store, store_pair
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.program.types import RegisterType

LoadDist: TypeAlias = Literal[
    "DIST_NORM", "DIST_BRC_B8", "DIST_BRC_B16", "DIST_BRC_B32", "DIST_BLK", "DIST_US_B8", "DIST_US_B16",
    "DIST_DS_B8", "DIST_DS_B16", "DIST_UNPACK_B8", "DIST_UNPACK_B16", "DIST_UNPACK_B32", "DIST_UNPACK4_B8",
    "DIST_E2B_B16", "DIST_E2B_B32",
]  # fmt: skip
StoreDist: TypeAlias = Literal[
    "DIST_NORM", "DIST_NORM_B8", "DIST_NORM_B16", "DIST_NORM_B32", "DIST_FIRST_ELEMENT_B8",
    "DIST_FIRST_ELEMENT_B16", "DIST_FIRST_ELEMENT_B32", "DIST_PACK_B16", "DIST_PACK_B32", "DIST_PACK_B64",
    "DIST_PACK4_B32",
]  # fmt: skip

_SPELLINGS = {"DIST_": "", "UNPACK4_B8": "UNPK4", "PACK": "PK", "FIRST_ELEMENT": "1PT", "BLK": "BRC_BLK"}
_ADDRESS = (
    "offset counts elements, and an AddrReg holds bytes. POST_MODE_UPDATE accesses the pointer as it is, "
    "and adds offset to it afterwards."
)


def _as_in_pto(dist: str) -> Any:
    for ours, theirs in _SPELLINGS.items():
        dist = dist.replace(ours, theirs)
    return dist


def _rules(pointer: str, register: str) -> list[Rule]:
    return [
        points_to(pointer, register),
        single(register, " if an AddrReg is given", lambda o: o.has("areg")),
    ]


_PAIR_LOADS_PLAINLY = Rule(
    "a RegTraitNumTwo register has DIST_NORM",
    # atvoss asks for DIST_BLK, and uses only the first block, which is the same.
    lambda o: is_single(o.dst_reg) or o.dist in ("DIST_NORM", "DIST_BLK"),
    severity="warning",
    fix="The library ignores dist and loads 512 bytes in order, as ptodbg does.",
)
_PAIR_STORES_PLAINLY = Rule(
    "a RegTraitNumTwo register has DIST_NORM, or that of its halves, as ptodbg models no other",
    lambda o: is_single(o.src_reg) or o.dist in ("DIST_NORM", f"DIST_NORM_B{o.src_reg.element.bits // 2}"),
    kind="unsupported",
)


def _fills(count: int, text: str) -> Rule:
    return Rule(text, lambda o: sum(isinstance(type, RegisterType) for type in o.results) == count)


@transfer(
    "LoadAlign",
    "dst_reg[i] = src_addr[offset + i], spread over the lanes as dist says",
    _fills(1, "a load of two registers has a DIST_DINTLV"),
    *_rules("src_addr", "dst_reg"),
    _PAIR_LOADS_PLAINLY,
    note="BRC repeats one element and BLK one block, US each element twice and E2B each over a block. "
    f"DS takes every other element, and UNPACK zero-extends. RegTraitNumTwo ignores dist. {_ADDRESS}",
)
def _load(
    core: Core,
    src_addr: Pointer,
    offset: int = 0,
    areg: int | None = None,
    *,
    dist: LoadDist,
    post_mode: PostMode = "POST_MODE_NORMAL",
    dst_reg: RegisterType,
) -> tuple[Cells, Pointer]:
    src, after = addressed(src_addr, areg or offset * src_addr.element.size, post_mode)
    if dist != "DIST_NORM" and is_single(dst_reg):
        return load(core, src, dst_reg.element, _as_in_pto(dist)), after
    require_aligned(core, src)
    return read_lanes(core, src, dst_reg.element, dst_reg.lanes), after


@transfer(
    "LoadAlign",
    "dst_reg0[i] = src_addr[offset + 2i], dst_reg1[i] = src_addr[offset + 2i + 1]",
    _fills(2, "DIST_DINTLV has two registers to fill"),
    points_to("src_addr", "dst_reg0"),
    single("dst_reg0"),
    Rule("both registers have the same type", lambda o: o.results[0] == o.results[1]),
    note=_ADDRESS,
)
def _load_pair(
    core: Core,
    src_addr: Pointer,
    offset: int = 0,
    areg: int | None = None,
    *,
    dist: Literal["DIST_DINTLV_B8", "DIST_DINTLV_B16", "DIST_DINTLV_B32"],
    post_mode: PostMode = "POST_MODE_NORMAL",
    dst_reg0: RegisterType,
    results: Results,
) -> tuple[Cells, Cells, Pointer]:
    src, after = addressed(src_addr, areg or offset * src_addr.element.size, post_mode)
    return *load_pair(core, src, dst_reg0.element, _as_in_pto(dist)), after


@transfer(
    "StoreAlign",
    "dst_addr[offset + i] = src_reg[i] where mask[i], packed as dist says",
    *_rules("dst_addr", "src_reg"),
    _PAIR_STORES_PLAINLY,
    note="PACK keeps the low half of each lane and PACK4 the low quarter. FIRST_ELEMENT stores lane 0, "
    f"whatever the mask. {_ADDRESS}",
)
def _store(
    core: Core,
    dst_addr: Out[Pointer],
    src_reg: Register,
    mask: Governs[Mask],
    offset: int = 0,
    areg: int | None = None,
    *,
    dist: StoreDist,
    post_mode: PostMode | None = None,
) -> Pointer:
    dst, after = addressed(dst_addr, areg or offset * dst_addr.element.size, post_mode)
    active = lanes_on(mask, src_reg)
    is_pair = src_reg.values.nbytes > REGISTER_BYTES
    if post_mode and is_pair:
        _store_in_two(core, dst_addr, src_reg, active, offset, post_mode)
    elif dist == "DIST_NORM" or is_pair:
        require_aligned(core, dst)
        write_active(core, dst.window(src_reg.shape), src_reg, active)
    else:
        if src_reg.element.size == 8:  # The chip stores these as pairs of 32-bit lanes.
            mask = mask_of(active.moved(lambda array: array.repeat(2)))
        store(core, src_reg, dst, mask, _as_in_pto(dist))
    return after


def _store_in_two(core: Core, dst: Pointer, cells: Cells, active: Cells, offset: int, mode: PostMode) -> None:
    """The library stores RegTraitNumTwo as two registers, and shares the offset out between them."""
    half = cells.shape[0] // 2
    for lanes, share in zip((slice(half), slice(half, None)), shares(offset, half), strict=True):
        start, after = addressed(dst, share * dst.element.size, mode)
        if may_be_active(active[lanes]).any():
            require_aligned(core, start)
        write_active(core, start.window([half]), cells[lanes], active[lanes])
        dst = dst.plus_bytes(after.offset - dst.offset)


@transfer(
    "StoreAlign",
    "dst_addr[2i] = src_reg0[i], dst_addr[2i + 1] = src_reg1[i]",
    points_to("dst_addr", "src_reg0"),
    single("src_reg0"),
    note="The hardware ignores the mask, and always writes 512 bytes.",
    ignores=["mask"],
)
def _store_pair(
    core: Core,
    dst_addr: Out[Pointer],
    src_reg0: Register,
    src_reg1: Register,
    areg: int = 0,
    *,
    dist: Literal["DIST_INTLV_B8", "DIST_INTLV_B16", "DIST_INTLV_B32"],
) -> None:
    store_pair(core, src_reg0, src_reg1, dst_addr.plus_bytes(areg), _as_in_pto(dist))


declare(
    "AscendC::Reg",
    """
enum class LoadDist {
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8 = 6, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
    DIST_BDINTLV, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_BLK, DIST_E2B_B16,
    DIST_E2B_B32, DIST_UNPACK_B32, DIST_DINTLV_B32, DIST_UNPACK4_B8
};
enum class StoreDist {
    DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_PACK_B64,
    DIST_INTLV_B32, DIST_PACK4_B32, DIST_NORM = 16
};
template <typename T, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr);
template <typename T, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, int32_t offset);
template <typename T, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, AddrReg areg);
template <typename T, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T*& srcAddr, int32_t offset);
template <typename T, LoadDist dist, typename U>
void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T* srcAddr);
template <typename T, LoadDist dist, typename U>
void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T* srcAddr, AddrReg areg);
template <typename T, PostLiteral postMode, LoadDist dist, typename U>
void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T*& srcAddr, int32_t offset);
template <typename T, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, MaskReg mask);
template <typename T, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, int32_t offset, MaskReg mask);
template <typename T, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, AddrReg areg, MaskReg mask);
template <typename T, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T*& dstAddr, const U& srcReg, int32_t offset, MaskReg mask);
template <typename T, StoreDist dist, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg0, const U& srcReg1, MaskReg mask);
template <typename T, StoreDist dist, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg0, const U& srcReg1, AddrReg areg, MaskReg mask);
""",
    DataCopy="LoadAlign StoreAlign",
)
