"""LocalTensor and GlobalTensor: each is a pointer that knows where its elements end.

C++ calls every LocalTensor's pointer `__ubuf__`, since its type does not tell its position. The pointer
knows its memory when the program runs, and `_MemoryOf` asks it.
"""

from __future__ import annotations

from ptodbg.isa.ascendc.positions import ON_CHIP, POSITIONS, SPACE_OF, capacity_of, on_chip, place_at
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INTEGERS, bf16
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, Space

ANY_FLOAT = (*FLOATS, bf16)
NUMBERS = (*INTEGERS, *ANY_FLOAT)
_HARDWARE = (Space.GM, Space.UB, Space.L1, Space.L0A, Space.L0B, Space.L0C, Space.BIAS, Space.SCALING)
"""In the order of that enumeration."""


def require_room(core: Core, tensor: Pointer, size: int, is_write: bool) -> None:
    """The chip does not check this, and goes on into whatever comes next."""
    end = tensor.offset + size
    # An access that leaves an argument altogether is reported as that.
    if tensor.end is not None and size and tensor.end < end <= tensor.buffer.size:
        name, verb = core.step.name(tensor.window(()), is_write), "writes" if is_write else "reads"
        room = max(tensor.end - tensor.offset, 0)
        message = f"{core.step.instruction.op.name} {verb} {size} bytes of {name}, which has {room}"
        larger = "correct SetGlobalBuffer's length" if tensor.space is Space.GM else "make the tensor larger"
        core.report("out-of-bounds", message, f"Lower the count, or {larger}.")


def size_of(tensor: Pointer) -> int:
    return 0 if tensor.end is None else max(tensor.end - tensor.offset, 0) // tensor.element.size


def first(core: Core, tensor: Pointer, count: int, is_write: bool, alignment: int = BLOCK_BYTES) -> Place:
    require_aligned(core, tensor, alignment)
    require_room(core, tensor, count * tensor.element.size, is_write)
    return tensor.window((max(count, 0),))


def pointee(core: Core, address: Pointer) -> Place:
    require_aligned(core, address, address.element.size)
    return address.window(())


def load(core: Core, tensor: Pointer, count: int) -> Cells:
    return core.read(first(core, tensor, count, is_write=False))


def store(core: Core, tensor: Pointer, count: int, cells: Cells, alignment: int = BLOCK_BYTES) -> None:
    """The result of a call on whole tensors. On a2a3 each sets the mask for itself, and then resets it."""
    core.write(first(core, tensor, count, is_write=True, alignment=alignment), cells)
    reset_vector_mask(core)


@instruction(
    "LocalTensor",
    "result = count elements of the memory at pos, from the byte addr",
    traits=[Trait.ORDERS_PIPES, Trait.AUTO_SYNCED, Trait.BOUNDS],
    note="Ascend C has 192 KB of UB on a2a3, and 248 KB on a5, where reaching into the last 8 is a warning.",
    rules=[ON_CHIP],
)
def _local_tensor(core: Core, pos: str, addr: int, count: int, *, result: PointerType) -> Pointer:
    size = count * result.element.size
    place_at(core, pos, range(addr, addr + size))
    return on_chip(core, SPACE_OF[pos], addr, size, result.element, may_use_reserve=True)


@instruction(
    "SetAddr",
    "result = len bytes of the memory at the TPosition numbered pos, from the byte addr; with 0, the rest",
    traits=[Trait.ORDERS_PIPES, Trait.AUTO_SYNCED, Trait.BOUNDS],
)
def _set_addr(core: Core, pos: int, addr: int, len: int, *, result: PointerType) -> Pointer:
    if (position := dict(enumerate(POSITIONS)).get(pos, "")) not in SPACE_OF:
        raise Fault("constraint", f"logicPos is {pos}, which is no TPosition on the chip")
    size = len or capacity_of(core, SPACE_OF[position]) - addr
    return _local_tensor(core, position, addr, size // result.element.size, result=result)


@instruction("MemoryOf", "result = the memory that the tensor is in, as a Hardware")
def _memory_of(core: Core, tensor: Pointer) -> int:
    return _HARDWARE.index(tensor.space)


@instruction("SetSize", "the tensor has count elements", traits=[Trait.BOUNDS])
@instruction(
    "SetGlobalBuffer",
    "the tensor has count elements",
    traits=[Trait.BOUNDS],
    note="The chip does not check the length, but ptodbg reports an access past it.",
)
def _set_size(core: Core, tensor: Pointer, count: int) -> Pointer:
    end = tensor.offset + count * tensor.element.size
    return Pointer(tensor.buffer, tensor.element, tensor.offset, end=end)


@instruction("GetSize", "result = how many elements the tensor has, or 0 if it was given no size")
def _get_size(core: Core, tensor: Pointer) -> int:
    return size_of(tensor)


declare(
    "AscendC",
    """
template <typename T> __ubuf__ T* _LocalTensor(TPosition pos, uint32_t addr, uint32_t count);
template <typename T> T* _SetSize(T* tensor, uint64_t count);
template <typename T> __gm__ T* _SetGlobalBuffer(__gm__ T* tensor, uint64_t count);
template <typename T> uint64_t _GetSize(T* tensor);
template <typename T> Hardware _MemoryOf(T* tensor);
// A tensor counts 4-bit numbers singly, and a pointer in pairs.
template <typename T, typename N> constexpr N _Stored(N count) {
    if constexpr (__is_half_byte<T>) return count / 2;
    else return count;
}
using TBufHandle = uint8_t*;
struct TBuffAddr { uint32_t dataLen = 0, bufferAddr = 0; TBufHandle bufferHandle; uint8_t logicPos; };
template <typename T> __ubuf__ T* _SetAddr(uint8_t pos, uint32_t addr, uint32_t len);
template <typename T> struct LocalTensor {
    using PrimType = T;
    __ubuf__ T* _;
    LocalTensor() {}
    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize) {
        _ = _LocalTensor<T>(pos, addr, _Stored<T>(tileSize));
    }
    uint64_t GetPhyAddr(uint32_t offset = 0) const { return (uint64_t)(_ + _Stored<T>(offset)); }
    __ubuf__ T* __PhyPoint(uint32_t offset = 0) const { return _ + _Stored<T>(offset); }
    uint32_t GetSize() const { return __is_half_byte<T> ? _GetSize(_) * 2 : _GetSize(_); }
    uint32_t GetLength() const { return _GetSize(_) * sizeof(T); }
    void SetSize(uint32_t size) { _ = _SetSize(_, _Stored<T>(size)); }
    void SetBufferLen(uint32_t count) { _ = _SetSize(_, count); }
    T GetValue(uint32_t index) const { return _[index]; }
    void SetValue(uint32_t index, T value) const { _[index] = value; }
    __ubuf__ T& operator()(uint32_t offset) const { return _[offset]; }
    LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest;
        rest._ = _ + _Stored<T>(offset);
        return rest;
    }
    template <typename E> auto operator=(const E& result) const -> decltype(result.__into(*this)) {
        result.__into(*this);
    }
    __Operation<T, '+'> operator+(const LocalTensor& b) const { return {_, b._}; }
    __Operation<T, '-'> operator-(const LocalTensor& b) const { return {_, b._}; }
    __Operation<T, '*'> operator*(const LocalTensor& b) const { return {_, b._}; }
    __Operation<T, '/'> operator/(const LocalTensor& b) const { return {_, b._}; }
    __Operation<T, '&'> operator&(const LocalTensor& b) const { return {_, b._}; }
    __Operation<T, '|'> operator|(const LocalTensor& b) const { return {_, b._}; }
    __Comparison<T, CMPMODE::LT> operator<(const LocalTensor& b) const { return {_, b._, GetSize()}; }
    __Comparison<T, CMPMODE::LE> operator<=(const LocalTensor& b) const { return {_, b._, GetSize()}; }
    __Comparison<T, CMPMODE::EQ> operator==(const LocalTensor& b) const { return {_, b._, GetSize()}; }
    __Comparison<T, CMPMODE::NE> operator!=(const LocalTensor& b) const { return {_, b._, GetSize()}; }
    __Comparison<T, CMPMODE::GE> operator>=(const LocalTensor& b) const { return {_, b._, GetSize()}; }
    __Comparison<T, CMPMODE::GT> operator>(const LocalTensor& b) const { return {_, b._, GetSize()}; }
    template <typename U> LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> same;
        same._ = (__ubuf__ U*)_;
        return same;
    }
    template <typename U> void SetAddrWithOffset(const LocalTensor<U>& src, uint32_t offset) {
        _ = (__ubuf__ T*)(src._ + offset);
    }
    void SetAddr(const TBuffAddr& at) { _ = _SetAddr<T>(at.logicPos, at.bufferAddr, at.dataLen); }
    int32_t GetPosition() const { return _GetPosition(_); }
    void SetUserTag(TTagType tag) const { _SetUserTag(_, tag); }
    TTagType GetUserTag() const { return _GetUserTag(_); }
    void SetShapeInfo(const ShapeInfo& info) const { _Describe(_, info); }
    ShapeInfo GetShapeInfo() const { return _Description(_); }
};
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
template <typename T> struct GlobalTensor {
    using PrimType = T;
    __gm__ T* _;
    GlobalTensor() {}
    void SetGlobalBuffer(__gm__ T* buffer) { _ = buffer; }
    void SetGlobalBuffer(__gm__ T* buffer, uint64_t bufferSize) {
        _ = _SetGlobalBuffer(buffer, _Stored<T>(bufferSize));
    }
    template <CacheRwMode rwMode = CacheRwMode::RW> void SetL2CacheHint(CacheMode mode) {}
    template <typename U> GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> same;
        same._ = (__gm__ U*)_;
        return same;
    }
    void SetShapeInfo(const ShapeInfo& info) const { _Describe(_, info); }
    ShapeInfo GetShapeInfo() const { return _Description(_); }
    __gm__ T* GetPhyAddr(uint64_t offset) const { return _ + _Stored<T>(offset); }
    __gm__ T* GetPhyAddr() const { return _; }
    __gm__ T* __PhyPoint(uint64_t offset = 0) const { return _ + _Stored<T>(offset); }
    uint64_t GetSize() const { return __is_half_byte<T> ? _GetSize(_) * 2 : _GetSize(_); }
    T GetValue(uint64_t offset) const { return _[offset]; }
    void SetValue(uint64_t offset, T value) const { _[offset] = value; }
    __gm__ T& operator()(uint64_t offset) const { return _[offset]; }
    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest;
        rest._ = _ + _Stored<T>(offset);
        return rest;
    }
};
template <Hardware hard = Hardware::UB> struct LocalMemAllocator {
    static constexpr TPosition usual = _UsualPosition(hard);
    uint32_t head = 0;
    uint32_t GetCurAddr() const { return head; }
    template <TPosition pos, typename T> LocalTensor<T> Alloc(uint32_t tileSize) {
        LocalTensor<T> tensor(pos, head, tileSize);
        head += _Stored<T>(tileSize) * sizeof(T);
        return tensor;
    }
    template <TPosition pos, typename T, uint32_t tileSize> LocalTensor<T> Alloc() {
        return Alloc<pos, T>(tileSize);
    }
    template <typename T> LocalTensor<T> Alloc(uint32_t tileSize) { return Alloc<usual, T>(tileSize); }
    template <typename T, uint32_t tileSize> LocalTensor<T> Alloc() { return Alloc<usual, T>(tileSize); }
};
""",
)
