"""How TPipe and TBufPool give out on-chip memory to queues, from its bottom upwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ptodbg.isa.ascendc.positions import ON_CHIP, SPACE_OF, capacity_of, on_chip, place_at
from ptodbg.isa.ascendc.resources.queues import Queue, new_queue
from ptodbg.isa.ascendc.sync.mutexes import take_mutex_id
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.units import identity
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES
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


def given_by(core: Core, pool: Pool | None) -> _Given:
    given: _Given = core.state.get(("given out by", pool), _Given())
    return given


def start_afresh(core: Core, pool: Pool | None) -> None:
    core.state["given out by", pool] = _Given()


def _top(core: Core, pool: Pool | None, where: Space | str, start: int = 0) -> int:
    return dict(given_by(core, pool).tops).get(where, pool.addresses.start if pool else start)


def move_top(core: Core, pool: Pool | None, where: Space | str, address: int) -> None:
    given = given_by(core, pool)
    core.state["given out by", pool] = given._replace(tops=(*given.tops, (where, address)))


def as_pool(core: Core, pool: Any, role: str = "pool") -> Pool:
    if not isinstance(pool, Pool):
        name = core.step.name_in(role)
        raise Fault("constraint", f"{name} has no memory yet", f"Call InitBufPool on {name} first.")
    return pool


def _take(core: Core, pool: Pool | None, space: Space, size: int) -> int:
    if pool and pool.space is not space:
        raise Fault("constraint", f"{pool.name} is in {pool.space}, and has nothing to give in {space}")
    start = _top(core, pool, space)
    move_top(core, pool, space, end := start + size)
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
    move_top(core, None, "TSCM", bottom)
    on_chip(core, Space.L1, bottom, shares * size, u8)
    if bottom < (top := _top(core, None, Space.L1)):
        message = f"this reaches down to byte {bottom} of L1, and other queues have those up to {top}"
        core.report("capacity", message, "Use smaller tiles, or fewer buffers.")
    return bottom + share * size


def _enrol(
    core: Core,
    pool: Pool | None,
    op: Op,
    pos: str,
    buffers: Sequence[range],
    event: str,
    has_static_ids: bool = False,
) -> Queue:
    queue = new_queue(core, op.results[0].name, SPACE_OF[pos], buffers, event, has_static_ids)
    for buffer in buffers:
        place_at(core, pos, buffer)
    given, most = given_by(core, pool), pool.most_buffers if pool else _MOST_BUFFERS
    core.state["given out by", pool] = given = given._replace(queues=(*given.queues, queue))
    if (count := sum(len(each.buffers) for each in given.queues)) > most:
        message = f"this makes {count} buffers, and {pool.name if pool else 'a TPipe'} has room for {most}"
        fix = "Raise the TBufPool's bufIDSize." if pool else "Cut several tensors out of one TBuf."
        core.report("capacity", message, fix)
    is_tbuf = queue.route[0] is queue.route[1]
    if has_static_ids or (queue.space is Space.UB and not is_tbuf):
        for _ in queue.buffers:
            take_mutex_id(core)
    return queue


def _check_config(core: Core, field: str, promised: int, given: int) -> None:
    if promised not in (0, given):
        message = f"the queue's TQueConfig has {field} = {promised}, and this gives it {given}"
        core.report("constraint", message, f"Make the two agree, or leave {field} at 0.")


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
    core: Core,
    num: int,
    len: int,
    pool: Handle = None,
    *,
    pos: str,
    event: str,
    is_grouped: bool,
    buffer_number: int,
    buffer_len: int,
    has_static_ids: bool,
    op: Op,
) -> Queue:
    space, size = SPACE_OF[pos], _whole_blocks(len)
    _check_config(core, "bufferNumber", buffer_number, num)
    _check_config(core, "bufferLen", buffer_len, len if core.target is A2A3 else size)
    pool = as_pool(core, pool) if "pool" in core.step.instruction.roles else None
    if pos == "TSCM" and not pool:
        start = _take_from_top_of_l1(core, num * size, is_grouped)
    else:
        start = _take(core, pool, space, num * size)
    buffers = [range(at, at + size) for at in range(start, start + max(num, 1) * size, size)]
    return _enrol(core, pool, op, pos, buffers, event, has_static_ids)


@instruction(
    "InitBufferAt",
    "the queue gets a buffer for each address in the first half of extents, with its length from the second",
    traits=_MAKES_TENSORS,
    rules=[ON_CHIP],
)
def _init_buffer_at(
    core: Core,
    extents: tuple[int, ...],
    *,
    pos: str,
    event: str,
    buffer_number: int,
    has_static_ids: bool,
    op: Op,
) -> Queue:
    count = len(extents) // 2
    _check_config(core, "bufferNumber", buffer_number, count)
    buffers = [range(at, at + size) for at, size in zip(extents[:count], extents[count:], strict=True)]
    for buffer in buffers:
        on_chip(core, SPACE_OF[pos], buffer.start, len(buffer), u8, may_use_reserve=True)
    return _enrol(core, None, op, pos, buffers, event, has_static_ids)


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
    given, size = given_by(core, as_pool(core, pool)), _whole_blocks(len)
    earlier = queue.buffers[:index] if isinstance(queue, Queue) else ()
    core.state["given out by", pool] = given._replace(queues=tuple(q for q in given.queues if q != queue))
    on_chip(core, SPACE_OF[pos], address, size, u8)
    return _enrol(core, pool, op, pos, [*earlier, range(address, address + size)], event)


@instruction("GetCurAddr", "result = the first byte that the pool has not given out")
def _current_address(core: Core, pool: Handle) -> int:
    return _top(core, pool, as_pool(core, pool).space)


@instruction("SetCurAddr", "the pool has given out all before address")
def _set_current_address(core: Core, pool: Handle, address: int) -> None:
    move_top(core, pool, as_pool(core, pool).space, address)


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
        addresses = as_pool(core, shared, "shared").addresses
        if size > (room := addresses.stop - addresses.start):
            message = f"this asks for {size} bytes, and {shared.name} has {room} to share"
            core.report("capacity", message, "Give the larger pool its memory first, and share that.")
    else:
        start = _take(core, as_pool(core, pool) if "pool" in roles else None, space, size)
        addresses = range(start, start + size)
    made = Pool(op.results[0].name, space, addresses, buf_id_size)
    start_afresh(core, made)
    return made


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
template <TPosition pos, HardEvent event, bool isGrouped, uint32_t bufferNumber, uint32_t bufferLen,
    bool hasStaticIds>
__handle<Queue> _InitBuffer(uint8_t num, uint32_t len);
template <TPosition pos, HardEvent event, bool isGrouped, uint32_t bufferNumber, uint32_t bufferLen,
    bool hasStaticIds>
__handle<Queue> _InitBuffer(uint8_t num, uint32_t len, __handle<BufferPool> pool);
template <TPosition pos, HardEvent event, uint32_t bufferNumber, bool hasStaticIds, typename A>
__handle<Queue> _InitBufferAt(const A& extents);
template <TPosition pos, uint32_t bufIdSize> __handle<BufferPool> _InitBufPool(uint32_t len);
template <TPosition pos, uint32_t bufIdSize>
__handle<BufferPool> _InitBufPool(uint32_t len, __handle<BufferPool> pool);
template <TPosition pos, uint32_t bufIdSize>
__handle<BufferPool> _InitBufPool(__handle<BufferPool> shared, uint32_t len);
template <TPosition pos, HardEvent event> __handle<Queue> _InitBufHandle(
    __handle<BufferPool> pool, __handle<Queue> queue, uint32_t index, uint32_t address, uint32_t len);
uint32_t _GetCurAddr(__handle<BufferPool> pool);
void _SetCurAddr(__handle<BufferPool> pool, uint32_t address);
template <TPosition pos, typename T> __ubuf__ T* _PopStackBuffer();
template <typename T, TPosition pos> bool PopStackBuffer(LocalTensor<T>& popLocal) {
    popLocal._ = _PopStackBuffer<pos, T>();
    return true;
}
""",
)
