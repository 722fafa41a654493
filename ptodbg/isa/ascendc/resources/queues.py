"""TQue, TQueBind and TBuf, whose buffers come from `pools`.

The scalar pipe keeps the books, in program order. Each buffer also has two flags of its own: that it is
filled, from the queue's producing pipe to its consuming one, and that it is free, the other way.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from ptodbg.isa.ascendc.resources.event_ids import Route, ends_of, lend, reclaim
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault
from ptodbg.program.types import PointerType, Space

Turn: TypeAlias = Literal["filled", "free"]


@dataclass(frozen=True)
class Queue:
    name: str
    space: Space
    buffers: tuple[range, ...]
    """The bytes of each."""
    route: Route
    """The pipe that fills a buffer, and the one that uses it."""
    step: int
    """That made it. After a Reset, another may have the same name and bytes."""
    has_static_ids: bool = False
    """Each buffer keeps a mutex id, and borrows no event id."""

    def __str__(self) -> str:
        if len({len(each) for each in self.buffers}) > 1:
            return ", ".join(f"{len(each)} bytes of {self.space} at {each.start:#x}" for each in self.buffers)
        first = self.buffers[0]
        return f"{len(self.buffers)} × {len(first)} bytes of {self.space} at {first.start:#x}"


class _Books(NamedTuple):
    """Buffers, by number."""

    free: tuple[int, ...]
    queued: tuple[int, ...] = ()
    cursor: int = 0
    """The search for a free buffer starts here, and wraps round."""


def new_queue(
    core: Core, name: str, space: Space, buffers: Iterable[range], event: str, has_static_ids: bool
) -> Queue:
    queue = Queue(name, space, tuple(buffers), ends_of(event), core.step.number, has_static_ids)
    core.state[queue] = _Books(tuple(range(len(queue.buffers))))
    return queue


def _books(core: Core, queue: Any) -> _Books:
    if not isinstance(queue, Queue):
        name = core.step.name_in("queue")
        raise Fault("constraint", f"{name} has no buffers yet", f"Call TPipe's InitBuffer on {name} first.")
    books: _Books = core.state[queue]
    return books


def _buffer(core: Core, queue: Queue, number: int, type: PointerType) -> Pointer:
    buffer = queue.buffers[number]
    return Pointer(core.memory(queue.space), type.element, buffer.start, end=buffer.stop)


def _number_of(core: Core, queue: Queue, tensor: Pointer) -> int:
    if tensor.buffer is core.memory(queue.space):
        for number, buffer in enumerate(queue.buffers):
            if tensor.offset in buffer:
                return number
    message = f"{core.step.name_in('tensor')} is not a buffer of {queue.name}"
    raise Fault("constraint", message, "Give a tensor back to the queue that it came from.")


def _held(core: Core, queue: Queue, tensor: Pointer) -> int:
    """The number of a buffer that the kernel has taken from the queue and not yet given back."""
    books, number = _books(core, queue), _number_of(core, queue, tensor)
    if number in books.free or number in books.queued:
        name, state = core.step.name_in("tensor"), "free" if number in books.free else "in the queue"
        fix = "Each buffer goes through AllocTensor, EnQue, DeQue and FreeTensor, in that order."
        raise Fault("unbalanced-sync", f"{name}, a buffer of {queue.name}, is already {state}", fix)
    return number


@instruction("Get", "result = the buffer")
def _get(core: Core, queue: Handle, *, result: PointerType) -> Pointer:
    _books(core, queue)
    return _buffer(core, queue, 0, result)


@instruction("FreeBuffer", "result = the next free buffer, in rotation")
def _free_buffer(core: Core, queue: Handle, *, result: PointerType) -> Pointer:
    books = _books(core, queue)
    if not books.free:
        message = f"AllocTensor finds none of the {len(queue.buffers)} buffers of {queue.name} free"
        raise Fault("deadlock", message, "Call FreeTensor first, or give InitBuffer more buffers.")
    number = min(books.free, key=lambda free: (free < books.cursor, free))
    rest = tuple(free for free in books.free if free != number)
    core.state[queue] = books._replace(free=rest, cursor=number + 1)
    return _buffer(core, queue, number, result)


@instruction("Enqueued", "the tensor joins the end of the queue, unless that has a depth of 0")
def _enqueued(core: Core, queue: Handle, tensor: Pointer, *, depth: int) -> None:
    number, books = _held(core, queue, tensor), _books(core, queue)
    if not depth:
        return
    if len(books.queued) >= depth:
        message = f"{queue.name} has a depth of {depth}, and is full"
        raise Fault("capacity", message, "Call DeQue first, or declare a deeper queue.")
    core.state[queue] = books._replace(queued=(*books.queued, number))


@instruction("QueuedBuffer", "result = the tensor at the head of the queue")
def _queued_buffer(core: Core, queue: Handle, *, result: PointerType) -> Pointer:
    books = _books(core, queue)
    if not books.queued:
        raise Fault("deadlock", f"DeQue finds {queue.name} empty", "Call EnQue first.")
    core.state[queue] = books._replace(queued=books.queued[1:])
    return _buffer(core, queue, books.queued[0], result)


@instruction("Kept", "the tensor is a buffer that the kernel holds, of a queue whose depth is 0")
def _kept(core: Core, queue: Handle, tensor: Pointer) -> None:
    _held(core, queue, tensor)


@instruction("Freed", "the tensor's buffer may be allocated again")
def _freed(core: Core, queue: Handle, tensor: Pointer) -> None:
    number, books = _held(core, queue, tensor), _books(core, queue)
    core.state[queue] = books._replace(free=(*books.free, number))


@instruction("GetTensorCountInQue", "result = how many tensors are in the queue")
def _count(core: Core, queue: Handle) -> int:
    return len(_books(core, queue).queued)


@instruction("HasIdleBuffer", "result = whether AllocTensor would find a buffer")
def _has_idle(core: Core, queue: Handle) -> int:
    return int(bool(_books(core, queue).free))


def _flag_of(core: Core, queue: Queue, number: int, turn: Turn) -> Channel:
    name, buffer = f"{number} of {queue.name}", queue.buffers[number]
    guards = (buffer.start, buffer.stop) if queue.space is Space.UB else None
    if turn == "free":
        return Channel("free buffer", name, (core, queue), 1, ("FreeTensor", "AllocTensor"), guards)
    return Channel("filled buffer", name, (core, queue), 0, ("EnQue", "DeQue"), guards)


def _flag(core: Core, queue: Queue, tensor: Pointer, turn: Turn) -> Channel:
    return _flag_of(core, queue, _number_of(core, queue, tensor), turn)


def frees_to_await(core: Core, queue: Queue) -> list[Need]:
    """The producing pipe can take back each flag that FreeTensor has raised."""
    return [
        Need(_flag_of(core, queue, number, "free"), queue.route[0]) for number in _books(core, queue).free
    ]


def settle_frees(core: Core, queue: Queue) -> None:
    """After that wait their ids are free, and AllocTensor has nothing more to wait for."""
    producer, consumer = queue.route
    for need in frees_to_await(core, queue):
        reclaim(core, (consumer, producer), need.channel)
        with core.on(producer):
            core.signal(need.channel)


def _holds_event_ids(core: Core, queue: Queue) -> bool:
    _books(core, queue)
    return core.target is A2A3 or not (queue.space is Space.UB or queue.has_static_ids)


@instruction(
    "FreeAllEvent",
    "holds the producing pipe until each freed buffer is free, and gives back their event ids",
    waits=lambda core, o: frees_to_await(core, o.queue) if _holds_event_ids(core, o.queue) else [],
    note="It does nothing for a queue in a5's UB, which has no event ids.",
)
def _free_all_event(core: Core, queue: Handle) -> None:
    if _holds_event_ids(core, queue):
        settle_frees(core, queue)


def _handover(setter: str, waiter: str, turn: Turn, giver: str, taker: str) -> None:
    def route(event: str) -> Route:
        producer, consumer = ends_of(event)
        return (producer, consumer) if turn == "filled" else (consumer, producer)

    @instruction(
        setter,
        f"marks the buffer {turn} once the {giver} pipe has done all before it",
        pipe=lambda o: route(o.event)[0],
        note=f"It takes the lowest free event id between the two pipes until {waiter}, except on a5 in UB or "
        "with enableStaticEvtId.",
    )
    def signal(core: Core, queue: Handle, tensor: Pointer, *, event: str) -> None:
        channel = _flag(core, queue, tensor, turn)
        if _holds_event_ids(core, queue):
            lend(core, route(event), channel)
        core.signal(channel)

    @instruction(
        waiter,
        f"holds the {taker} pipe until the buffer is {turn}",
        pipe=lambda o: route(o.event)[1],
        waits=lambda core, o: [Need(_flag(core, o.queue, o.tensor, turn))],
    )
    def wait(core: Core, queue: Handle, tensor: Pointer, *, event: str) -> None:
        reclaim(core, route(event), _flag(core, queue, tensor, turn))


_handover("EnQue", "DeQue", "filled", "producing", "consuming")
_handover("FreeTensor", "AllocTensor", "free", "consuming", "producing")


declare(
    "AscendC",
    """
struct Queue {};
template <typename T> __ubuf__ T* _FreeBuffer(__handle<Queue> queue);
template <typename T> __ubuf__ T* _QueuedBuffer(__handle<Queue> queue);
template <typename T> __ubuf__ T* _Get(__handle<Queue> queue);
template <HardEvent event, typename T> void _AllocTensor(__handle<Queue> queue, __ubuf__ T* tensor);
template <HardEvent event, typename T> void _EnQue(__handle<Queue> queue, __ubuf__ T* tensor);
template <HardEvent event, typename T> void _DeQue(__handle<Queue> queue, __ubuf__ T* tensor);
template <HardEvent event, typename T> void _FreeTensor(__handle<Queue> queue, __ubuf__ T* tensor);
template <int32_t depth, typename T> void _Enqueued(__handle<Queue> queue, __ubuf__ T* tensor);
template <typename T> void _Freed(__handle<Queue> queue, __ubuf__ T* tensor);
int32_t _GetTensorCountInQue(__handle<Queue> queue);
bool _HasIdleBuffer(__handle<Queue> queue);
template <typename T> void _Kept(__handle<Queue> queue, __ubuf__ T* tensor);
void _FreeAllEvent(__handle<Queue> queue);
struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};
constexpr TQueConfig GetTQueConfig(
    bool nd2nz, bool nz2nd, bool scmBlockGroup, uint32_t bufferLen, uint32_t bufferNumber,
    uint32_t consumerSize, const TPosition consumer[], bool enableStaticEvtId, bool enableLoopQueue) {
    return {nd2nz, nz2nd, scmBlockGroup, bufferLen, bufferNumber, consumerSize, {}, enableStaticEvtId,
        enableLoopQueue};
}
constexpr TQueConfig _ConfigOf(int32_t mask) { return {bool(mask & 1), bool(mask & 2), bool(mask & 4)}; }
constexpr TQueConfig _ConfigOf(const TQueConfig* config) { return *config; }
constexpr bool _FillsItsMemory(Hardware memory, TQueConfig config) {
    uint32_t size = memory == Hardware::L1 ? PTO_CBUF_SIZE_BYTES
        : memory == Hardware::L0C ? PTO_L0C_SIZE_BYTES
        : memory == Hardware::L0A || memory == Hardware::L0B ? 65536 : 0;
    return __NPU_ARCH__ == 3510 && size && config.bufferLen * config.bufferNumber == size;
}
template <TPosition src, TPosition dst, int32_t depth, auto mask = 0> struct TQueBind {
    static constexpr TPosition position = dst == TPosition::GM || dst == TPosition::CO2 ? src : dst;
    static constexpr HardEvent filled = _FilledEvent(src, dst);
    static constexpr TQueConfig config = _ConfigOf(mask);
    static constexpr bool isShared = config.enableLoopQueue || config.consumerSize > 1;
    static_assert(__NPU_ARCH__ != 3510 || !config.enableStaticEvtId
        || (_MemoryAt(dst) == Hardware::L1 && _MemoryAt(src) != Hardware::UB),
        "enableStaticEvtId is only for a queue into L1 that is not filled from UB");
    __handle<Queue> _;
    template <typename T> void AllocTensor(LocalTensor<T>& tensor) {
        if constexpr (isShared) __unmodelled("a queue with enableLoopQueue, or with several consumers");
        if constexpr (_FillsItsMemory(_MemoryAt(position), config))
            __unmodelled("a queue whose TQueConfig gives it all of its memory, without InitBuffer");
        tensor._ = _FreeBuffer<T>(_);
        _AllocTensor<filled>(_, tensor._);
    }
    template <typename T> LocalTensor<T> AllocTensor() {
        static_assert(depth, "a queue of depth 0 allocates in place: AllocTensor(tensor)");
        LocalTensor<T> tensor;
        AllocTensor(tensor);
        return tensor;
    }
    template <typename T> bool EnQue(const LocalTensor<T>& tensor) {
        _Enqueued<depth>(_, tensor._);
        _EnQue<filled>(_, tensor._);
        return true;
    }
    template <TPosition from, TPosition to, typename T> bool EnQue(const LocalTensor<T>& tensor) {
        _Enqueued<depth>(_, tensor._);
        _EnQue<_ChosenEvent(from, to)>(_, tensor._);
        return true;
    }
    template <typename T> LocalTensor<T> DeQue() {
        static_assert(depth, "a queue of depth 0 dequeues in place: DeQue(tensor)");
        LocalTensor<T> tensor;
        tensor._ = _QueuedBuffer<T>(_);
        _DeQue<filled>(_, tensor._);
        return tensor;
    }
    template <TPosition from, TPosition to, typename T> LocalTensor<T> DeQue() {
        LocalTensor<T> tensor;
        tensor._ = _QueuedBuffer<T>(_);
        _DeQue<_ChosenEvent(from, to)>(_, tensor._);
        return tensor;
    }
    template <typename T> void DeQue(LocalTensor<T>& tensor) {
        static_assert(!depth, "only a queue of depth 0 dequeues in place");
        _Kept(_, tensor._);
        _DeQue<filled>(_, tensor._);
    }
    void DeQue() { DeQue<uint8_t>(); }
    template <typename T> void FreeTensor(const LocalTensor<T>& tensor) {
        _Freed(_, tensor._);
        _FreeTensor<filled>(_, tensor._);
    }
    void InitStartBufHandle(TBufHandle start, uint8_t num, uint32_t len) {}
    template <typename P> void InitBufHandle(P* pool, uint32_t index, TBufHandle, uint32_t at, uint32_t len) {
        _ = _InitBufHandle<position, filled>(pool->_, _, index, at, len);
    }
    void FreeAllEvent() { _FreeAllEvent(_); }
    int32_t GetTensorCountInQue() { return _GetTensorCountInQue(_); }
    bool HasTensorInQue() { return _GetTensorCountInQue(_) > 0; }
    bool VacantInQue() { return _GetTensorCountInQue(_) < depth; }
    bool HasIdleBuffer() { return _HasIdleBuffer(_); }
};
template <TPosition pos, int32_t depth, auto mask = 0> struct TQue
    : TQueBind<_SourceOf(pos), _DestinationOf(pos), depth, mask> {};
template <TPosition pos, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;
template <TPosition pos = TPosition::LCM> struct TBuf {
    static constexpr TPosition position = pos;
    static constexpr HardEvent filled = HardEvent::V_V;
    static constexpr TQueConfig config = {};
    __handle<Queue> _;
    template <typename T> LocalTensor<T> Get() {
        LocalTensor<T> tensor; tensor._ = _Get<T>(_); return tensor;
    }
    template <typename T> LocalTensor<T> Get(uint32_t len) { return GetWithOffset<T>(len, 0); }
    template <typename T> LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
        LocalTensor<T> tensor;
        tensor._ = (__ubuf__ T*)(_Get<uint8_t>(_) + bufOffset);
        tensor.SetSize(size);
        return tensor;
    }
    template <typename T> LocalTensor<T> AllocTensor() { return Get<T>(); }
    template <typename T> LocalTensor<T> DeQue() { return Get<T>(); }
    template <typename T> void EnQue(const LocalTensor<T>& tensor) {}
    template <typename T> void FreeTensor(const LocalTensor<T>& tensor) {}
    void InitStartBufHandle(TBufHandle start, uint8_t num, uint32_t len) {}
    template <typename P> void InitBufHandle(P* pool, uint32_t index, TBufHandle, uint32_t at, uint32_t len) {
        _ = _InitBufHandle<position, filled>(pool->_, _, index, at, len);
    }
};
""",
)
