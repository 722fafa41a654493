"""TPipe and TBufPool, which give out on-chip memory to queues, from its bottom upwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ptodbg.isa.ascendc.positions import ON_CHIP, SPACE_OF, capacity_of, on_chip, place_at
from ptodbg.isa.ascendc.resources.event_ids import release_all
from ptodbg.isa.ascendc.resources.queues import Queue, frees_to_await, new_queue, settle_frees
from ptodbg.isa.ascendc.sync.mutexes import release_mutex_ids, take_mutex_id
from ptodbg.isa.ascendc.system import init_soc_state
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction, structure
from ptodbg.isa.define.rules import each
from ptodbg.isa.units import identity
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Element, u8
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, Space

_MOST_BUFFERS = 64
_MESSAGE_BYTES = 128  # At the top of a2a3's UB, for what a vector core sends its cube core.
_MAKES_TENSORS = (Trait.ORDERS_PIPES, Trait.AUTO_SYNCED, Trait.BOUNDS)
_POSITIVE = each("num len", "is/are positive", lambda number: number > 0)


@dataclass(frozen=True)
class Pool:
    name: str
    space: Space
    addresses: range
    most_buffers: int

    def __str__(self) -> str:
        return f"a pool of {len(self.addresses)} bytes of {self.space} at {self.addresses.start:#x}"


class _Given(NamedTuple):
    """What a pool, or the TPipe, has given out."""

    queues: tuple[Queue, ...] = ()
    tops: tuple[tuple[Space | str, int], ...] = ()
    """The first byte of each memory that is still to give. The queues of TSCM grow down from theirs."""


def _given(core: Core, pool: Pool | None) -> _Given:
    given: _Given = core.state.get(("given out by", pool), _Given())
    return given


def _top(core: Core, pool: Pool | None, where: Space | str, start: int = 0) -> int:
    return dict(_given(core, pool).tops).get(where, pool.addresses.start if pool else start)


def _move_top(core: Core, pool: Pool | None, where: Space | str, address: int) -> None:
    given = _given(core, pool)
    core.state["given out by", pool] = given._replace(tops=(*given.tops, (where, address)))


def _pool(core: Core, pool: Any, role: str = "pool") -> Pool:
    if not isinstance(pool, Pool):
        name = core.step.name_in(role)
        raise Fault("constraint", f"{name} has no memory yet", f"Call InitBufPool on {name} first.")
    return pool


def _take(core: Core, pool: Pool | None, space: Space, size: int) -> int:
    if pool and pool.space is not space:
        raise Fault("constraint", f"{pool.name} is in {pool.space}, and has nothing to give in {space}")
    start = _top(core, pool, space)
    _move_top(core, pool, space, end := start + size)
    if pool and end > pool.addresses.stop:
        message = (
            f"this takes {end - pool.addresses.start} bytes of {pool.name}, which has {len(pool.addresses)}"
        )
        core.report("capacity", message, "Use smaller tiles, or give InitBufPool more bytes.")
    on_chip(core, space, start, size, u8)
    return start


def _take_from_top_of_l1(core: Core, size: int, is_grouped: bool) -> int:
    """Each vector core of a block gets a part of its own, unless they are grouped."""
    shares, share = (1, 0) if is_grouped else (identity.subblock_count(core), core.subblock)
    bottom = _top(core, None, "TSCM", capacity_of(core, Space.L1)) - shares * size
    _move_top(core, None, "TSCM", bottom)
    on_chip(core, Space.L1, bottom, shares * size, u8)
    if bottom < (top := _top(core, None, Space.L1)):
        message = f"this reaches down to byte {bottom} of L1, and other queues have those up to {top}"
        core.report("capacity", message, "Use smaller tiles, or fewer buffers.")
    return bottom + share * size


def _enrol(core: Core, pool: Pool | None, op: Op, pos: str, buffers: Sequence[range], event: str) -> Queue:
    queue = new_queue(core, op.results[0].name, SPACE_OF[pos], buffers, event)
    for buffer in buffers:
        place_at(core, pos, buffer)
    given, most = _given(core, pool), pool.most_buffers if pool else _MOST_BUFFERS
    core.state["given out by", pool] = given = given._replace(queues=(*given.queues, queue))
    if (count := sum(len(each.buffers) for each in given.queues)) > most:
        message = f"this makes {count} buffers, and {pool.name if pool else 'a TPipe'} has room for {most}"
        fix = "Raise the TBufPool's bufIDSize." if pool else "Cut several tensors out of one TBuf."
        core.report("capacity", message, fix)
    if queue.space is Space.UB and queue.route[0] is not queue.route[1]:  # A TBuf has no second pipe.
        for _ in queue.buffers:
            take_mutex_id(core)
    return queue


def _whole_blocks(size: int) -> int:
    return max(round_up(size, BLOCK_BYTES), BLOCK_BYTES)


@instruction(
    "InitBuffer",
    "the queue gets the next num buffers of its memory, each of len bytes rounded up to a block",
    traits=_MAKES_TENSORS,
    note=f"A kernel has at most {_MOST_BUFFERS} buffers, and 192 KB of UB on a2a3 or 248 KB on a5. "
    "TSCM is given out from the top of L1.",
    rules=[ON_CHIP, _POSITIVE],
)
def _init_buffer(
    core: Core, num: int, len: int, pool: Handle = None, *, pos: str, event: str, is_grouped: bool, op: Op
) -> Queue:
    space, size = SPACE_OF[pos], _whole_blocks(len)
    pool = _pool(core, pool) if "pool" in core.step.instruction.roles else None
    if pos == "TSCM" and not pool:
        start = _take_from_top_of_l1(core, num * size, is_grouped)
    else:
        start = _take(core, pool, space, num * size)
    buffers = [range(at, at + size) for at in range(start, start + max(num, 1) * size, size)]
    return _enrol(core, pool, op, pos, buffers, event)


@instruction(
    "InitBufferAt",
    "the queue gets a buffer for each address in the first half of extents, with its length from the second",
    traits=_MAKES_TENSORS,
    rules=[ON_CHIP],
)
def _init_buffer_at(core: Core, extents: tuple[int, ...], *, pos: str, event: str, op: Op) -> Queue:
    count = len(extents) // 2
    buffers = [range(at, at + size) for at, size in zip(extents[:count], extents[count:], strict=True)]
    for buffer in buffers:
        on_chip(core, SPACE_OF[pos], buffer.start, len(buffer), u8, may_use_reserve=True)
    return _enrol(core, None, op, pos, buffers, event)


@instruction(
    "InitBufHandle",
    "the queue's buffer of that index is len bytes at address, in a pool that the program manages itself",
    traits=_MAKES_TENSORS,
    rules=[ON_CHIP],
)
def _init_buf_handle(
    core: Core,
    pool: Handle,
    queue: Handle,
    index: int,
    address: int,
    len: int,
    *,
    pos: str,
    event: str,
    op: Op,
) -> Queue:
    given, size = _given(core, _pool(core, pool)), _whole_blocks(len)
    earlier = queue.buffers[:index] if isinstance(queue, Queue) else ()
    core.state["given out by", pool] = given._replace(queues=tuple(q for q in given.queues if q != queue))
    on_chip(core, SPACE_OF[pos], address, size, u8)
    return _enrol(core, pool, op, pos, [*earlier, range(address, address + size)], event)


@instruction("GetCurAddr", "result = the first byte that the pool has not given out")
def _current_address(core: Core, pool: Handle) -> int:
    return _top(core, pool, _pool(core, pool).space)


@instruction("SetCurAddr", "the pool has given out all before address")
def _set_current_address(core: Core, pool: Handle, address: int) -> None:
    _move_top(core, pool, _pool(core, pool).space, address)


@instruction(
    "InitBufPool",
    "the new pool gets the next len bytes of its memory, or the very bytes of the pool that it shares",
    traits=_MAKES_TENSORS,
    rules=[ON_CHIP, each("len", "is positive", lambda number: number > 0)],
)
def _init_buf_pool(
    core: Core, len: int, pool: Handle = None, shared: Handle = None, *, pos: str, buf_id_size: int, op: Op
) -> Pool:
    space, size, roles = SPACE_OF[pos], _whole_blocks(len), core.step.instruction.roles
    if "shared" in roles:
        addresses = _pool(core, shared, "shared").addresses
        if size > (room := addresses.stop - addresses.start):
            message = f"this asks for {size} bytes, and {shared.name} has {room} to share"
            core.report("capacity", message, "Give the larger pool its memory first, and share that.")
    else:
        start = _take(core, _pool(core, pool) if "pool" in roles else None, space, size)
        addresses = range(start, start + size)
    made = Pool(op.results[0].name, space, addresses, buf_id_size)
    core.state["given out by", made] = _Given()
    return made


def _frees_to_await(core: Core, pool: Pool | None) -> list[Need]:
    return [need for queue in _given(core, pool).queues for need in frees_to_await(core, queue)]


def _take_back(core: Core, pool: Pool | None) -> None:
    queues = _given(core, pool).queues
    for queue in queues:
        settle_frees(core, queue)
    core.state["given out by", pool] = _Given()
    if core.target is not A2A3 and any(queue.space is Space.UB for queue in queues):
        what = "Reset is taken to drain every pipe. On a5 it orders only the buffers that get the same ids."
        core.assume(what, "Call PipeBarrier<PIPE_ALL>() beside it.")
        with core.on(Pipe.ALL):
            core.barrier()


_RESET = "each producing pipe waits until its freed buffers are free, and all memory can be given out again"


@instruction("TPipe", "the pipe has all memory and event ids to give out, and InitSocState is done")
def _start(core: Core) -> None:
    core.state["given out by", None] = _Given()
    release_all(core)
    release_mutex_ids(core)
    init_soc_state(core)


@instruction("Reset", _RESET, waits=lambda core, o: _frees_to_await(core, None))
def _reset(core: Core) -> None:
    _take_back(core, None)
    _start(core)


@instruction(
    "ResetPool",
    _RESET,
    waits=lambda core, o: _frees_to_await(core, _pool(core, o.pool)),
    note="On a2a3 the pool forgets its address too, and its next buffer is at 0.",
)
def _reset_pool(core: Core, pool: Handle) -> None:
    _take_back(core, pool)
    if core.target is A2A3:
        _move_top(core, pool, pool.space, 0)


@instruction(
    "DestroyWithoutPipeAll",
    "each producing pipe waits until its freed buffers are free",
    waits=lambda core, o: _frees_to_await(core, None),
)
def _destroy_without_barrier(core: Core) -> None:
    for queue in _given(core, None).queues:
        settle_frees(core, queue)


@structure("Destroy", "drains the core's pipes, so that another TPipe can take their memory")
def _destroy(asm: Assembler, op: Op) -> None:
    asm.emit(op, Core.barrier, Pipe.ALL)


@instruction(
    "PopStackBuffer",
    "result = all the UB that TPipe has not given out",
    traits=_MAKES_TENSORS,
    rules=[each("pos", "is in UB", lambda pos: SPACE_OF.get(pos) is Space.UB)],
    note="It reserves nothing: the next caller, and the next InitBuffer, get the same bytes.",
)
def _pop_stack_buffer(core: Core, *, pos: str, result: PointerType) -> Pointer:
    return free_stack(core, result.element)


def free_stack(core: Core, element: Element) -> Pointer:
    end = capacity_of(core, Space.UB) - (_MESSAGE_BYTES if core.target is A2A3 else 0)
    return Pointer(core.memory(Space.UB), element, _top(core, None, Space.UB), end=end)


declare(
    "AscendC",
    """
struct BufferPool {};
template <TPosition pos, HardEvent event, bool isGrouped>
__handle<Queue> _InitBuffer(uint8_t num, uint32_t len);
template <TPosition pos, HardEvent event, bool isGrouped>
__handle<Queue> _InitBuffer(uint8_t num, uint32_t len, __handle<BufferPool> pool);
template <TPosition pos, HardEvent event, typename A> __handle<Queue> _InitBufferAt(const A& extents);
template <TPosition pos, uint32_t bufIdSize> __handle<BufferPool> _InitBufPool(uint32_t len);
template <TPosition pos, uint32_t bufIdSize>
__handle<BufferPool> _InitBufPool(uint32_t len, __handle<BufferPool> pool);
template <TPosition pos, uint32_t bufIdSize>
__handle<BufferPool> _InitBufPool(__handle<BufferPool> shared, uint32_t len);
template <TPosition pos, HardEvent event> __handle<Queue> _InitBufHandle(
    __handle<BufferPool> pool, __handle<Queue> queue, uint32_t index, uint32_t address, uint32_t len);
uint32_t _GetCurAddr(__handle<BufferPool> pool);
void _SetCurAddr(__handle<BufferPool> pool, uint32_t address);
template <size_t index, typename Pair> uint32_t _Item(const Pair& pair) { return Std::get<index>(pair); }
void _TPipe();
void _Reset();
void _ResetPool(__handle<BufferPool> pool);
void _Destroy();
void _DestroyWithoutPipeAll();
template <TPosition pos, typename T> __ubuf__ T* _PopStackBuffer();
template <TPosition pos, uint32_t bufIDSize = 4> struct TBufPool {
    static constexpr TPosition poolPos = pos;
    static constexpr uint32_t bufSize = bufIDSize;
    __handle<BufferPool> _;
    template <typename Q> bool InitBuffer(Q& que, uint8_t num, uint32_t len) {
        que._ = _InitBuffer<Q::position, Q::filled, Q::isGrouped>(num, len, _);
        return true;
    }
    template <typename Q> bool InitBuffer(Q& buf, uint32_t len) { return InitBuffer(buf, 1, len); }
    template <typename P> bool InitBufPool(P& bufPool, uint32_t len) {
        bufPool._ = _InitBufPool<P::poolPos, P::bufSize>(len, _);
        return true;
    }
    template <typename P, typename U> bool InitBufPool(P& bufPool, uint32_t len, U& shareBuf) {
        bufPool._ = _InitBufPool<P::poolPos, P::bufSize>(shareBuf._, len);
        return true;
    }
    void Reset() { _ResetPool(_); }
};
using TEventID = int8_t;
struct TPipe {
    bool isDestroy = false;
    TPipe() { _TPipe(); }
    constexpr explicit TPipe(bool isDestroy) : isDestroy(isDestroy) {}
    ~TPipe() { if (!isDestroy) _Destroy(); }
    void Init() { _TPipe(); isDestroy = false; }
    void Reset() { _Reset(); }
    void Destroy() { _Destroy(); isDestroy = true; }
    void DestroyWithoutPipeAll() { _DestroyWithoutPipeAll(); isDestroy = true; }
    template <typename Q> bool InitBuffer(Q& que, uint8_t num, uint32_t len) const {
        que._ = _InitBuffer<Q::position, Q::filled, Q::isGrouped>(num, len);
        return true;
    }
    template <typename Q> bool InitBuffer(Q& buf, uint32_t len) const { return InitBuffer(buf, 1, len); }
    template <typename Q, typename U, typename V, typename... More>
    bool InitBuffer(Q& que, const Std::tuple<U, V>& first, const More&... more) const {
        uint32_t extents[] = {_Item<0>(first), _Item<0>(more)..., _Item<1>(first), _Item<1>(more)...};
        que._ = _InitBufferAt<Q::position, Q::filled>(extents);
        return true;
    }
    template <typename P> bool InitBufPool(P& bufPool, uint32_t len) const {
        bufPool._ = _InitBufPool<P::poolPos, P::bufSize>(len);
        return true;
    }
    template <typename P, typename U> bool InitBufPool(P& bufPool, uint32_t len, U& shareBuf) const {
        bufPool._ = _InitBufPool<P::poolPos, P::bufSize>(shareBuf._, len);
        return true;
    }
    template <TPosition pos, typename T> LocalTensor<T> GetAbsAddr(int32_t offset, int32_t size) const {
        return LocalTensor<T>(pos, offset, size);
    }
    template <typename T> void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t bufferSize) const {
        _InitSpmBuffer(workspace._, bufferSize);
    }
    template <typename T, typename P>
    void WriteSpmBuffer(const LocalTensor<T>& src, P extent, int32_t at = 0) {
        _Order<HardEvent::V_MTE3, HardEvent::MTE2_MTE3>();
        DataCopy(_SpmFrom<T>(at), src, _SpillExtent(src, extent));
        _Order<HardEvent::MTE3_MTE2, HardEvent::MTE3_V>();
    }
    template <typename T, typename P>
    void ReadSpmBuffer(const LocalTensor<T>& dst, P extent, int32_t at = 0) {
        _Order<HardEvent::V_MTE2>();
        DataCopy(dst, _SpmFrom<T>(at), _SpillExtent(dst, extent));
        _Order<HardEvent::MTE2_V, HardEvent::MTE2_MTE3>();
    }
    TEventID FetchEventID(HardEvent event) const { return _FetchEventID(event); }
    template <HardEvent event> TEventID FetchEventID() const { return _FetchEventID(event); }
    template <HardEvent event> TEventID AllocEventID() const { return _AllocEventID(event); }
    template <HardEvent event> void ReleaseEventID(TEventID id) const { _ReleaseEventID(event, id); }
};
using ::GetTPipePtr;
template <typename T, TPosition pos> bool PopStackBuffer(LocalTensor<T>& popLocal) {
    popLocal._ = _PopStackBuffer<pos, T>();
    return true;
}
""",
)
declare(
    "",
    """
#define EXTERN_IMPL_BUFPOOL(Pool, position, count) public: \\
    static constexpr AscendC::TPosition poolPos = position; \\
    static constexpr uint32_t bufSize = count; \\
    __handle<AscendC::BufferPool> _; \\
    uint8_t curBufSize = 0; \\
    void Init() { curBufSize = 0; } \\
    void Reset() { AscendC::_ResetPool(_); curBufSize = 0; } \\
    AscendC::TBufHandle GetBufHandle(uint8_t offset) { return nullptr; } \\
    uint32_t GetCurAddr() { return AscendC::_GetCurAddr(_); } \\
    void SetCurAddr(uint32_t address) { AscendC::_SetCurAddr(_, address); } \\
    uint8_t GetCurBufSize() { return curBufSize; } \\
    void SetCurBufSize(uint8_t size) { curBufSize = size; }
AscendC::TPipe* GetTPipePtr() {
    [[clang::no_destroy]] static AscendC::TPipe any(true);  // The core keeps the books, so any TPipe will do.
    return &any;
}
""",
)
