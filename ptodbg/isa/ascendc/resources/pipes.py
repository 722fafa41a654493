"""TPipe and TBufPool themselves: how each starts, takes its memory back, and ends."""

from __future__ import annotations

from ptodbg.isa.ascendc.modes import init_soc_state
from ptodbg.isa.ascendc.resources.event_ids import release_all
from ptodbg.isa.ascendc.resources.pools import Pool, as_pool, given_by, move_top, start_afresh
from ptodbg.isa.ascendc.resources.queues import frees_to_await, settle_frees
from ptodbg.isa.ascendc.sync.mutexes import release_mutex_ids
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction, structure
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.program.ops import Op
from ptodbg.program.types import Space


def _frees_to_await(core: Core, pool: Pool | None) -> list[Need]:
    return [need for queue in given_by(core, pool).queues for need in frees_to_await(core, queue)]


def _take_back(core: Core, pool: Pool | None) -> None:
    queues = given_by(core, pool).queues
    for queue in queues:
        settle_frees(core, queue)
    start_afresh(core, pool)
    if core.target is not A2A3 and any(queue.space is Space.UB for queue in queues):
        what = "Reset is taken to drain every pipe. On a5 it orders only the buffers that get the same ids."
        core.assume(what, "Call PipeBarrier<PIPE_ALL>() beside it.")
        with core.on(Pipe.ALL):
            core.barrier()


_RESET = "each producing pipe waits until its freed buffers are free, and all memory can be given out again"


@instruction("TPipe", "the pipe has all memory and event ids to give out, and InitSocState is done")
def _start(core: Core) -> None:
    start_afresh(core, None)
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
    waits=lambda core, o: _frees_to_await(core, as_pool(core, o.pool)),
    note="On a2a3 the pool forgets its address too, and its next buffer is at 0.",
)
def _reset_pool(core: Core, pool: Handle) -> None:
    _take_back(core, pool)
    if core.target is A2A3:
        move_top(core, pool, pool.space, 0)


@instruction(
    "DestroyWithoutPipeAll",
    "each producing pipe waits until its freed buffers are free",
    waits=lambda core, o: _frees_to_await(core, None),
)
def _destroy_without_barrier(core: Core) -> None:
    for queue in given_by(core, None).queues:
        settle_frees(core, queue)


@structure("Destroy", "drains the core's pipes, so that another TPipe can take their memory")
def _destroy(asm: Assembler, op: Op) -> None:
    asm.emit(op, Core.barrier, Pipe.ALL)


declare(
    "AscendC",
    """
void _TPipe();
void _Reset();
void _ResetPool(__handle<BufferPool> pool);
void _Destroy();
void _DestroyWithoutPipeAll();
template <size_t index, typename Pair> uint32_t _Item(const Pair& pair) { return Std::get<index>(pair); }
template <TPosition pos, uint32_t bufIDSize = 4> struct TBufPool {
    static constexpr TPosition poolPos = pos;
    static constexpr uint32_t bufSize = bufIDSize;
    __handle<BufferPool> _;
    template <typename Q> bool InitBuffer(Q& que, uint8_t num, uint32_t len) {
        que._ = _InitBuffer<Q::position, Q::filled, Q::config.scmBlockGroup, Q::config.bufferNumber,
            Q::config.bufferLen, Q::config.enableStaticEvtId>(num, len, _);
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
        que._ = _InitBuffer<Q::position, Q::filled, Q::config.scmBlockGroup, Q::config.bufferNumber,
            Q::config.bufferLen, Q::config.enableStaticEvtId>(num, len);
        return true;
    }
    template <typename Q> bool InitBuffer(Q& buf, uint32_t len) const { return InitBuffer(buf, 1, len); }
    template <typename Q, typename U, typename V, typename... More>
    bool InitBuffer(Q& que, const Std::tuple<U, V>& first, const More&... more) const {
        uint32_t extents[] = {_Item<0>(first), _Item<0>(more)..., _Item<1>(first), _Item<1>(more)...};
        que._ = _InitBufferAt<Q::position, Q::filled, Q::config.bufferNumber, Q::config.enableStaticEvtId>(
            extents);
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
