"""TPipe, TQue and TBuf.

The scalar pipe keeps the books, in program order. Each buffer also has two flags of its own: that it is
filled, from the queue's producing pipe to its consuming one, and that it is free, the other way.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from ptodbg.isa.ascendc.event_ids import Route, ends_of, lend, reclaim
from ptodbg.isa.ascendc.tensors import IN_UB, in_ub
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u8
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, Space

Turn: TypeAlias = Literal["filled", "free"]
_TOP = "the first byte of UB that TPipe has not given out"
_COUNT = "how many buffers TPipe has given out"
_MOST_BUFFERS = 64


@dataclass(frozen=True)
class Queue:
    name: str
    addresses: range
    """Of its buffers, which lie end to end."""

    def __str__(self) -> str:
        addresses = self.addresses
        return f"{len(addresses)} × {addresses.step} bytes of UB at {addresses.start:#x}"


class _Books(NamedTuple):
    """Buffers, by address."""

    free: tuple[int, ...]
    queued: tuple[int, ...] = ()
    cursor: int = 0
    """The search for a free buffer starts here, and wraps round."""


def _books(core: Core, queue: Any) -> _Books:
    if not isinstance(queue, Queue):
        name = core.step.name_in("queue")
        raise Fault("constraint", f"{name} has no buffers yet", f"Call TPipe's InitBuffer on {name} first.")
    books: _Books = core.state[queue]
    return books


def _buffer(core: Core, queue: Queue, address: int, type: PointerType) -> Pointer:
    return Pointer(core.memory(Space.UB), type.element, address, end=address + queue.addresses.step)


def _start_of(queue: Queue, tensor: Pointer) -> int:
    return tensor.offset - (tensor.offset - queue.addresses.start) % queue.addresses.step


def _held(core: Core, queue: Queue, tensor: Pointer) -> int:
    """The address of a buffer that the kernel has taken from the queue and not yet given back."""
    books, address = _books(core, queue), _start_of(queue, tensor)
    name = core.step.name_in("tensor")
    if not tensor.buffer.is_whole_memory or address not in queue.addresses:
        fix = "Give a tensor back to the queue that it came from."
        raise Fault("constraint", f"{name} is not a buffer of {queue.name}", fix)
    if address in books.free or address in books.queued:
        state = "free" if address in books.free else "in the queue"
        fix = "Each buffer goes through AllocTensor, EnQue, DeQue and FreeTensor, in that order."
        raise Fault("unbalanced-sync", f"{name}, a buffer of {queue.name}, is already {state}", fix)
    return address


@instruction(
    "InitBuffer",
    "the queue gets the next num buffers of UB, each of len bytes rounded up to a block",
    traits=[Trait.ORDERS_PIPES, Trait.AUTO_SYNCED, Trait.BOUNDS],
    note=f"A kernel has at most {_MOST_BUFFERS} buffers, in 192 KB of UB on a2a3 and 248 KB on a5.",
    rules=[IN_UB, each("num len", "is/are positive", lambda number: number > 0)],
)
def _init_buffer(core: Core, num: int, len: int, *, pos: str, op: Op) -> Queue:
    start, size = core.state.get(_TOP, 0), max(round_up(len, BLOCK_BYTES), BLOCK_BYTES)
    core.state[_TOP] = end = start + num * size
    in_ub(core, start, end - start, PointerType(u8, Space.UB))
    core.state[_COUNT] = buffers = core.state.get(_COUNT, 0) + num
    if buffers > _MOST_BUFFERS:
        message = f"this makes {buffers} buffers, and a TPipe has room for {_MOST_BUFFERS}"
        core.report("capacity", message, "Cut several tensors out of one TBuf.")
    queue = Queue(op.results[0].name, range(start, end, size))
    core.state[queue] = _Books(tuple(queue.addresses))
    return queue


@instruction("Get", "result = the buffer")
def _get(core: Core, queue: Handle, *, result: PointerType) -> Pointer:
    _books(core, queue)
    return _buffer(core, queue, queue.addresses.start, result)


@instruction("FreeBuffer", "result = the next free buffer, in rotation")
def _free_buffer(core: Core, queue: Handle, *, result: PointerType) -> Pointer:
    books = _books(core, queue)
    if not books.free:
        message = f"AllocTensor finds none of the {len(queue.addresses)} buffers of {queue.name} free"
        raise Fault("deadlock", message, "Call FreeTensor first, or give InitBuffer more buffers.")
    address = min(books.free, key=lambda free: (free < books.cursor, free))
    rest = tuple(free for free in books.free if free != address)
    core.state[queue] = books._replace(free=rest, cursor=address + queue.addresses.step)
    return _buffer(core, queue, address, result)


@instruction(
    "Enqueued",
    "the tensor joins the end of the queue",
    rules=[
        each("depth", "is positive, since ptodbg lacks queues in place", lambda n: n > 0, kind="unsupported")
    ],
)
def _enqueued(core: Core, queue: Handle, tensor: Pointer, *, depth: int) -> None:
    address, books = _held(core, queue, tensor), _books(core, queue)
    if len(books.queued) >= depth:
        message = f"{queue.name} has a depth of {depth}, and is full"
        raise Fault("capacity", message, "Call DeQue first, or declare a deeper queue.")
    core.state[queue] = books._replace(queued=(*books.queued, address))


@instruction("QueuedBuffer", "result = the tensor at the head of the queue")
def _queued_buffer(core: Core, queue: Handle, *, result: PointerType) -> Pointer:
    books = _books(core, queue)
    if not books.queued:
        raise Fault("deadlock", f"DeQue finds {queue.name} empty", "Call EnQue first.")
    core.state[queue] = books._replace(queued=books.queued[1:])
    return _buffer(core, queue, books.queued[0], result)


@instruction("Freed", "the tensor's buffer may be allocated again")
def _freed(core: Core, queue: Handle, tensor: Pointer) -> None:
    address, books = _held(core, queue, tensor), _books(core, queue)
    core.state[queue] = books._replace(free=(*books.free, address))


@instruction("GetTensorCountInQue", "result = how many tensors are in the queue")
def _count(core: Core, queue: Handle) -> int:
    return len(_books(core, queue).queued)


@instruction("HasIdleBuffer", "result = whether AllocTensor would find a buffer")
def _has_idle(core: Core, queue: Handle) -> int:
    return int(bool(_books(core, queue).free))


def _flag(core: Core, queue: Queue, tensor: Pointer, turn: Turn) -> Channel:
    start = _start_of(queue, tensor)
    name, guards = f"{queue.addresses.index(start)} of {queue.name}", (start, start + queue.addresses.step)
    if turn == "free":
        return Channel("free buffer", name, (core, queue), 1, ("FreeTensor", "AllocTensor"), guards)
    return Channel("filled buffer", name, (core, queue), 0, ("EnQue", "DeQue"), guards)


def _handover(setter: str, waiter: str, turn: Turn, giver: str, taker: str) -> None:
    def route(event: str) -> Route:
        producer, consumer = ends_of(event)
        return (producer, consumer) if turn == "filled" else (consumer, producer)

    @instruction(
        setter,
        f"marks the buffer {turn} once the {giver} pipe has done all before it",
        pipe=lambda o: route(o.event)[0],
        note=f"On a2a3 it takes the lowest free event id between the two pipes, until {waiter}.",
    )
    def signal(core: Core, queue: Handle, tensor: Pointer, *, event: str) -> None:
        channel = _flag(core, queue, tensor, turn)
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
template <TPosition pos> __handle<Queue> _InitBuffer(uint8_t num, uint32_t len);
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
template <TPosition src, TPosition dst, int32_t depth, int32_t mask = 0> struct TQueBind {
    static constexpr bool both = src == TPosition::VECIN && dst == TPosition::VECOUT;
    static constexpr bool loads = src == TPosition::GM || both, stores = dst == TPosition::GM || both;
    static constexpr TPosition position = src == TPosition::GM ? dst : src;
    static constexpr HardEvent filled = loads ? (stores ? HardEvent::MTE2_MTE3 : HardEvent::MTE2_V)
                                              : (stores ? HardEvent::V_MTE3 : HardEvent::V_V);
    __handle<Queue> _;
    template <typename T> LocalTensor<T> AllocTensor() {
        LocalTensor<T> tensor;
        tensor._ = _FreeBuffer<T>(_);
        _AllocTensor<filled>(_, tensor._);
        return tensor;
    }
    template <typename T> bool EnQue(const LocalTensor<T>& tensor) {
        _Enqueued<depth>(_, tensor._);
        _EnQue<filled>(_, tensor._);
        return true;
    }
    template <typename T> LocalTensor<T> DeQue() {
        LocalTensor<T> tensor;
        tensor._ = _QueuedBuffer<T>(_);
        _DeQue<filled>(_, tensor._);
        return tensor;
    }
    template <typename T> void FreeTensor(const LocalTensor<T>& tensor) {
        _Freed(_, tensor._);
        _FreeTensor<filled>(_, tensor._);
    }
    int32_t GetTensorCountInQue() { return _GetTensorCountInQue(_); }
    bool HasTensorInQue() { return _GetTensorCountInQue(_) > 0; }
    bool VacantInQue() { return _GetTensorCountInQue(_) < depth; }
    bool HasIdleBuffer() { return _HasIdleBuffer(_); }
};
template <TPosition pos, int32_t depth, int32_t mask = 0> struct TQue
    : TQueBind<(pos == TPosition::VECIN ? TPosition::GM : pos),
        (pos == TPosition::VECOUT ? TPosition::GM : pos), depth> {};
template <TPosition pos = TPosition::LCM> struct TBuf {
    static constexpr TPosition position = pos;
    __handle<Queue> _;
    template <typename T> LocalTensor<T> Get() {
        LocalTensor<T> tensor; tensor._ = _Get<T>(_); return tensor;
    }
    template <typename T> LocalTensor<T> Get(uint32_t len) { return GetWithOffset<T>(len, 0); }
    template <typename T> LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
        LocalTensor<T> tensor;
        tensor._ = _SetSize((__ubuf__ T*)(_Get<uint8_t>(_) + bufOffset), size);
        return tensor;
    }
};
using TEventID = int8_t;
struct TPipe {
    template <typename Q> bool InitBuffer(Q& que, uint8_t num, uint32_t len) const {
        que._ = _InitBuffer<Q::position>(num, len);
        return true;
    }
    template <typename Q> bool InitBuffer(Q& buf, uint32_t len) const { return InitBuffer(buf, 1, len); }
    TEventID FetchEventID(HardEvent event) const { return _FetchEventID(event); }
    template <HardEvent event> TEventID FetchEventID() const { return _FetchEventID(event); }
    template <HardEvent event> TEventID AllocEventID() const { return _AllocEventID(event); }
    template <HardEvent event> void ReleaseEventID(TEventID id) const { _ReleaseEventID(event, id); }
};
TPipe _pipe = {};
TPipe* GetTPipePtr() { return &_pipe; }
""",
)
