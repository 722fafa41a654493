"""Loads and stores of `Reg` whose lanes, or 32-byte blocks, each have an address of their own."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.ascendc.reg.addressing import PostMode, addressed, points_to, single, transfer
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Addresses, Governs, Mask, Out, Register
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.units.dma import MAX_16_BITS
from ptodbg.isa.vector.indexed import gather, gather_blocks, load_blocks, scatter, store_blocks
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u16, u32, u64
from ptodbg.program.types import RegisterType

_INDEX_TYPES = {1: (u16,), 2: (u16,), 4: (u32,), 8: (u32, u64)}
_POST_UPDATE = (
    "POST_MODE_UPDATE starts at the pointer itself, and adds repeat_stride blocks to it afterwards."
)
_STRIDES_FIT = Rule(
    f"data_block_stride and repeat_stride are from 0 to {MAX_16_BITS}",
    lambda o: 0 <= o.data_block_stride <= MAX_16_BITS and 0 <= o.repeat_stride <= MAX_16_BITS,
    at_run=True,
    severity="warning",
    fix="The chip keeps only the low 16 bits. Both count 32-byte blocks.",
)


def _index_suits(register: str) -> list[Rule]:
    def has_enough(o: Operands) -> bool:
        return bool(o[register].element.size == 1 or o.index.lanes >= o[register].lanes)

    return [
        Rule(
            "index is uint16_t for b8 and b16 data, uint32_t for b32, and uint32_t or uint64_t for b64",
            lambda o: o.index.element in _INDEX_TYPES[o[register].element.size],
        ),
        Rule(f"index has a lane for each of {register}", has_enough),
    ]


def _indices(index: Cells, lanes: int) -> Cells:
    """Only the low half of a 64-bit index counts."""
    index = reinterpret(index, u32)[::2] if index.element is u64 else index
    return index[:lanes] if index.shape[0] > lanes else index


def _block_rules(pointer: str, register: str) -> list[Rule]:
    narrow = each(register, "has elements of at most 32 bits", lambda type: type.element.size <= 4)
    return [points_to(pointer, register), single(register), narrow, _STRIDES_FIT]


@transfer(
    "Gather",
    "dst_reg[i] = base_addr[index[i]] where mask[i], else 0",
    Rule(
        "dst_reg's elements are as wide as base_addr's, or 16 bits where those have 8",
        lambda o: o.dst_reg.element.size == max(o.base_addr.element.size, 2),
    ),
    *_index_suits("dst_reg"),
    note="8-bit elements are zero-extended, signed ones too. As for pto.vgather2, base_addr needs only its "
    "element's alignment; the reference asks for 32 bytes.",
)
def _gather(
    core: Core, base_addr: Pointer, index: Addresses[Register], mask: Governs[Mask], *, dst_reg: RegisterType
) -> Cells:
    return gather(core, base_addr, _indices(index, dst_reg.lanes), mask, dst_reg.element)


@transfer(
    "Scatter",
    "base_addr[index[i]] = src_reg[i] where mask[i]",
    points_to("base_addr", "src_reg"),
    *_index_suits("src_reg"),
    note="Of 8-bit elements it stores src_reg[2i]. Different values at one index leave it undefined. As for "
    "pto.vscatter, the base needs only its element's alignment; the reference asks for 32 bytes.",
)
def _scatter(
    core: Core, base_addr: Out[Pointer], src_reg: Register, index: Addresses[Register], mask: Governs[Mask]
) -> None:
    scatter(core, src_reg, base_addr, _indices(index, src_reg.shape[0]), mask)


@transfer(
    "GatherB",
    "block i of dst_reg = the 32 bytes at base_addr + index[i] bytes where mask[i], else 0, for i < 8",
    points_to("base_addr", "dst_reg"),
    single("dst_reg"),
    element_in("index", [u32]),
    note="The mask goes by the 32-bit lanes of index, as for pto.vgatherb; the reference does not say.",
)
def _gather_b(
    core: Core, base_addr: Pointer, index: Addresses[Register], mask: Governs[Mask], *, dst_reg: RegisterType
) -> Cells:
    return gather_blocks(core, base_addr, index, mask, dst_reg.element)


@transfer(
    "LoadAlign",
    "block i of dst_reg = block repeat_stride + i*data_block_stride of src_addr where mask, else 0",
    *_block_rules("src_addr", "dst_reg"),
    note=f"A block is loaded whole if any of its lanes is active. {_POST_UPDATE}",
)
def _load_blocks(
    core: Core,
    src_addr: Pointer,
    data_block_stride: int,
    mask: Governs[Mask],
    repeat_stride: int = 0,
    *,
    data_mode: Literal["DATA_BLOCK_COPY"],
    post_mode: PostMode | None = None,
    dst_reg: RegisterType,
) -> tuple[Cells, Pointer]:
    src, after = addressed(src_addr, u16.wrap(repeat_stride) * BLOCK_BYTES, post_mode)
    return load_blocks(core, src, u16.wrap(data_block_stride), mask, dst_reg.element), after


@transfer(
    "StoreAlign",
    "block repeat_stride + i*data_block_stride of dst_addr = block i of src_reg, in the lanes where mask",
    *_block_rules("dst_addr", "src_reg"),
    note=_POST_UPDATE,
)
def _store_blocks(
    core: Core,
    dst_addr: Out[Pointer],
    src_reg: Register,
    data_block_stride: int,
    mask: Governs[Mask],
    repeat_stride: int = 0,
    *,
    data_mode: Literal["DATA_BLOCK_COPY"],
    post_mode: PostMode | None = None,
) -> Pointer:
    dst, after = addressed(dst_addr, u16.wrap(repeat_stride) * BLOCK_BYTES, post_mode)
    store_blocks(core, src_reg, dst, u16.wrap(data_block_stride), mask)
    return after


declare(
    "AscendC::Reg",
    """
enum class DataCopyMode { DATA_BLOCK_COPY };
template <typename T, DataCopyMode dataMode, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, uint32_t dataBlockStride, MaskReg mask);
template <typename T, DataCopyMode dataMode, PostLiteral postMode, typename U>
void LoadAlign(U& dstReg, __ubuf__ T*& srcAddr, uint32_t dataBlockStride, uint32_t repeatStride,
    MaskReg mask);
template <typename T, DataCopyMode dataMode, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, uint32_t dataBlockStride, MaskReg mask);
template <typename T, DataCopyMode dataMode, PostLiteral postMode, typename U>
void StoreAlign(__ubuf__ T*& dstAddr, const U& srcReg, uint32_t dataBlockStride, uint32_t repeatStride,
    MaskReg mask);
template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3, typename T4>
void Gather(T3& dstReg, __ubuf__ T1* baseAddr, const T4& index, MaskReg mask);
template <typename T, typename U, typename S>
void GatherB(U& dstReg, __ubuf__ T* baseAddr, const S& index, MaskReg mask);
template <typename T, typename U = DefaultType, typename S, typename V>
void Scatter(__ubuf__ T* baseAddr, const S& srcReg, const V& index, MaskReg mask);
""",
    DataCopyGather="Gather",
    DataCopyGatherB="GatherB",
    DataCopyScatter="Scatter",
)
