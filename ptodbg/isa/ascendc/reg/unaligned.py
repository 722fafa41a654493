"""Loads and stores of `Reg` at any address, and the AR register that can count their bytes."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.ascendc.reg.addressing import (
    ONLY_UPDATING,
    PostMode,
    addressed,
    points_to,
    shares,
    single,
    transfer,
)
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle, Out, Register
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate
from ptodbg.isa.vector.addressing import advanced
from ptodbg.isa.vector.micro import HAS_REGISTERS
from ptodbg.isa.vector.unaligned import (
    Align,
    align_of,
    ar,
    flush,
    load_unaligned,
    prime,
    set_ar,
    store_squeezed,
    store_unaligned,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import REGISTER_BYTES, Pipe, lanes_of
from ptodbg.machine.values import Address, Pointer
from ptodbg.program.findings import Fault
from ptodbg.program.types import RegisterType

_LOADS, _STORES = points_to("src_addr", "dst_reg"), points_to("dst_addr", "src_reg")
_MUST_END = "The stream must end with StoreUnAlignPost, or its last bytes never reach UB."


@transfer("Load", "dst_reg[i] = src_addr[i], at any address", _LOADS, single("dst_reg"))
def _load(core: Core, src_addr: Pointer, *, dst_reg: RegisterType) -> Cells:
    return load_unaligned(core, src_addr, prime(src_addr), dst_reg.element, 0)[0]


@transfer("LoadUnAlignPre", "ureg = a stream of unaligned loads that begins at src_addr + areg bytes")
def _begin_loads(core: Core, src_addr: Pointer, areg: int = 0) -> Align:
    return prime(src_addr.plus_bytes(areg))


@transfer(
    "LoadUnAlign",
    "dst_reg[i] = src_addr[i], at any address; src_addr and the stream move on by stride",
    _LOADS,
    ONLY_UPDATING,
    note="Under RegTraitNumTwo a stride of less than half the lanes is also where the upper half starts.",
)
def _load_and_advance(
    core: Core, ureg: Handle, src_addr: Pointer, stride: int, *, post_mode: PostMode, dst_reg: RegisterType
) -> tuple[Cells, Align, Address]:
    element, stream, src, parts = dst_reg.element, align_of(ureg), src_addr, []
    for share in shares(stride, lanes_of(element)) if dst_reg.lanes > lanes_of(element) else [stride]:
        cells, stream = load_unaligned(core, src, stream, element, share * element.size)
        src = src.plus(share)
        parts.append(cells)
    return concatenate(parts), stream, advanced(src_addr, stride * element.size)


@transfer(
    "LoadUnAlign",
    "dst_reg[i] = element i at src_addr + areg bytes, at any address; the stream moves on by a register",
    _LOADS,
    single("dst_reg"),
    Rule("inc is 0, as no other value is documented", lambda o: o.inc == 0, kind="unsupported"),
)
def _load_next(
    core: Core, ureg: Handle, src_addr: Pointer, areg: int = 0, inc: int = 0, *, dst_reg: RegisterType
) -> tuple[Cells, Align]:
    return load_unaligned(core, src_addr.plus_bytes(areg), align_of(ureg), dst_reg.element, REGISTER_BYTES)


@transfer(
    "Store",
    "dst_addr[i] = src_reg[i] for i < count, at any address",
    _STORES,
    note="With no count it stores 256 bytes, under RegTraitNumTwo too.",
)
def _store(core: Core, dst_addr: Out[Pointer], src_reg: Register, count: int | None = None) -> None:
    size = REGISTER_BYTES if count is None else count * src_reg.element.size
    flush(core, store_unaligned(core, src_reg, size, dst_addr, Align()), dst_addr.plus_bytes(size))


@transfer(
    "StoreUnAlign",
    "dst_addr[i] = src_reg[i] for i < count, and dst_addr moves past them; what fills no block waits in ureg",
    _STORES,
    ONLY_UPDATING,
    note=_MUST_END,
)
def _store_and_advance(
    core: Core, dst_addr: Out[Pointer], src_reg: Register, ureg: Handle, count: int, *, post_mode: PostMode
) -> tuple[Address, Align]:
    size = count * src_reg.element.size
    return advanced(dst_addr, size), store_unaligned(core, src_reg, size, dst_addr, align_of(ureg))


@transfer(
    "StoreUnAlign",
    "src_reg goes to dst_addr + areg bytes, and areg moves past it; what fills no block waits in ureg",
    _STORES,
    single("src_reg"),
    ONLY_UPDATING,
    note=f"{_MUST_END} The C++ reference calls areg an offset and the C one a count; only this reading makes "
    "its example whole.",
)
def _store_at_areg(
    core: Core, dst_addr: Out[Pointer], src_reg: Register, ureg: Handle, areg: int, *, post_mode: PostMode
) -> tuple[Align, int]:
    stream = store_unaligned(core, src_reg, REGISTER_BYTES, dst_addr.plus_bytes(areg), align_of(ureg))
    return stream, areg + REGISTER_BYTES


@transfer(
    "StoreUnAlign",
    "the lanes that Squeeze kept in src_reg go to dst_addr + AR bytes; POST_MODE_UPDATE moves AR past them",
    _STORES,
    single("src_reg"),
    note=_MUST_END,
)
def _store_squeezed(
    core: Core, dst_addr: Out[Pointer], src_reg: Register, ureg: Handle, *, post_mode: PostMode
) -> Align:
    size = core.state.pop("SQZN", None)
    if size is None:
        raise Fault(
            "constraint",
            "StoreUnAlign with no count stores as many lanes as a Squeeze kept, and none has recorded that",
            "Call Squeeze<T, GatherMaskMode::STORE_REG> before each such store, or give a count.",
        )
    return store_squeezed(core, src_reg, size, dst_addr, align_of(ureg), post_mode == "POST_MODE_UPDATE")


@transfer(
    "StoreUnAlignPost",
    "writes the bytes that wait in ureg, which end at dst_addr + offset",
    note="POST_MODE_UPDATE ends at dst_addr itself, and adds offset to it afterwards.",
)
def _end_stores(
    core: Core, dst_addr: Out[Pointer], ureg: Handle, offset: int, *, post_mode: PostMode
) -> tuple[Pointer, Align]:
    end, after = addressed(dst_addr, offset * dst_addr.element.size, post_mode)
    flush(core, align_of(ureg), end)
    return after, Align()


@transfer("StoreUnAlignPost", "writes the bytes that wait in ureg, which end at dst_addr + areg or AR bytes")
def _end_counted_stores(core: Core, dst_addr: Out[Pointer], ureg: Handle, areg: int | None = None) -> Align:
    flush(core, align_of(ureg), dst_addr.plus_bytes(ar(core) if areg is None else areg))
    return Align()


@instruction("ClearSpr", "AR = 0", pipe=Pipe.V, a2a3=[HAS_REGISTERS], note="ptodbg begins with AR at 0.")
def _clear_ar(core: Core, *, spr: Literal["AR"]) -> None:
    set_ar(core, 0)


@instruction(
    "GetSpr", "result = AR, the bytes that stores of squeezed registers have added up", a2a3=[HAS_REGISTERS]
)
def _get_ar(core: Core, *, spr: Literal["AR"]) -> int:
    return ar(core)


declare(
    "AscendC",
    """
template <SpecialPurposeReg spr> int64_t GetSpr();
template <SpecialPurposeReg spr> void ClearSpr();
""",
)


declare(
    "AscendC::Reg",
    """
using AscendC::ClearSpr;
using AscendC::GetSpr;
struct Unaligned {};
using UnalignReg = __handle<Unaligned>;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;
template <typename T, typename U> void Load(U& dstReg, __ubuf__ T* srcAddr);
template <typename T> void LoadUnAlignPre(UnalignReg& ureg, __ubuf__ T* srcAddr);
template <typename T> void LoadUnAlignPre(UnalignReg& ureg, __ubuf__ T* srcAddr, AddrReg areg);
template <typename T, typename U> void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T* srcAddr);
template <typename T, typename U>
void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T* srcAddr, AddrReg areg, uint32_t inc);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T*& srcAddr, uint32_t stride);
template <typename T, typename U> void Store(__ubuf__ T* dstAddr, const U& srcReg);
template <typename T, typename U> void Store(__ubuf__ T* dstAddr, const U& srcReg, uint32_t count);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void StoreUnAlign(__ubuf__ T*& dstAddr, const U& srcReg, UnalignReg& ureg, uint32_t count);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void StoreUnAlign(__ubuf__ T* dstAddr, const U& srcReg, UnalignReg& ureg, AddrReg& areg);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void StoreUnAlign(__ubuf__ T* dstAddr, const U& srcReg, UnalignReg& ureg);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE>
void StoreUnAlignPost(__ubuf__ T*& dstAddr, UnalignReg& ureg, int32_t offset);
template <typename T> void StoreUnAlignPost(__ubuf__ T* dstAddr, UnalignReg& ureg, AddrReg areg);
template <typename T> void StoreUnAlignPost(__ubuf__ T* dstAddr, UnalignReg& ureg);
""",
    DataCopyUnAlign="LoadUnAlign StoreUnAlign",
    DataCopyUnAlignPre="LoadUnAlignPre",
    DataCopyUnAlignPost="StoreUnAlignPost",
)
