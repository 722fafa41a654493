"""PTO's C++ `TPipe`, and the calls that allocate, push, pop and free its entries."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import located
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.sync.queue_ops import ALLOCATES, FREES, PUSHES, SPLITS, WHEN_FREE
from ptodbg.isa.sync.queue_setup import require_kind
from ptodbg.isa.units.sync.entries import allocate, await_room, free, pop, push
from ptodbg.isa.units.sync.epilogue import CONVERSIONS, Epilogue, scale_register
from ptodbg.isa.units.sync.queues import Direction, Queue
from ptodbg.isa.units.sync.semaphores import SEMAPHORE_IDS
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.numerics.elements import i8, u8
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import Layout, Space, TileType, ViewType

_LAYOUTS = {"NZ2NZ": Layout.NZ, "NZ2ND": Layout.ROW_MAJOR, "NZ2DN": Layout.COL_MAJOR}
_BYTE = "quant byte"


@dataclass(frozen=True)
class _TPipe:
    flag: int
    directions: Direction
    slot_size: int
    slots: int
    local_slots: int
    addresses: dict[Direction, int]
    has_unit_flag: bool
    ring: Pointer | None

    def __str__(self) -> str:
        return f"TPipe {self.flag}"

    def queue(self, core: Core, entry: Tile | View | None, *, producing: bool) -> Queue:
        """The direction is told by the kind of core, and a global entry's shape by the call."""
        if core.kind == "any":
            to_vector = bool(self.directions & Direction.TO_VECTOR)
            require_kind(core, "cube" if to_vector == producing else "vector", "this end of the pipe")
        direction = Direction.TO_VECTOR if (core.kind == "cube") == producing else Direction.TO_CUBE
        if direction not in self.directions:
            verb = "push to" if producing else "pop from"
            raise Fault("constraint", f"a {core.kind} core cannot {verb} {self}, which leads the other way")
        ring, address, view = self.ring, self.addresses[direction], None
        if isinstance(entry, View):
            if ring is None:
                raise Fault("constraint", f"{self} does not go through GM, so it has no global entries")
            view = replace(entry, buffer=ring.buffer)
        elif ring and direction is Direction.TO_CUBE and Direction.TO_VECTOR in self.directions:
            ring = ring.plus_bytes(self.slots * self.slot_size)
        local_slots = self.local_slots if ring else self.slots
        shape = self.slot_size, self.slots, local_slots
        return Queue(str(self), direction, *shape, None if view else address, ring, view, None, None)


@instruction(
    "pto::TPipe",
    "result = this core's end of a pipe with slot_num slots of slot_size bytes in each direction",
    rules=[
        Rule(
            f"two flags for each direction, from flag_id on, are among the {SEMAPHORE_IDS}",
            lambda o: o.flag_id + 2 * o.dir_mask.bit_count() <= SEMAPHORE_IDS,
        )
    ],
    note="The ends find each other by flag_id. Its flags are kept apart from those that the program sets.",
)
def _tpipe(
    core: Core,
    flag_id: int,
    dir_mask: int,
    slot_size: int,
    slot_num: int,
    local_slot_num: int,
    c2v_consumer_buf: int,
    v2c_consumer_buf: int,
    unit_flag: bool,
    gm_slot_buffer: Pointer | None = None,
) -> _TPipe:
    addresses = {Direction.TO_VECTOR: c2v_consumer_buf, Direction.TO_CUBE: v2c_consumer_buf}
    shape = slot_size, slot_num, local_slot_num
    return _TPipe(flag_id, Direction(dir_mask), *shape, addresses, unit_flag, gm_slot_buffer)


def _outlet(core: Core, pipe: _TPipe, entry: Tile | View) -> Queue:
    return pipe.queue(core, entry, producing=True)


def _inlet(core: Core, pipe: _TPipe, entry: Tile | View | None) -> Queue:
    return pipe.queue(core, entry, producing=False)


def _as_drained(pipe: _TPipe, acc: Tile, op: Op) -> Tile:
    """On the way to UB, dynamic valid rows give the height of the fractals, as they did for the cube."""
    declared = op.operands[1].type
    if pipe.ring or not isinstance(declared, TileType) or declared.valid_sizes[0] is not None:
        return acc
    return Tile(acc.type, acc.buffer, acc.offset, acc.type.packed(*acc.valid), acc.allocation)


def _pushing(operands: Operands) -> Pipe:
    """FIX for an accumulator, and MTE3 for a tile in UB."""
    return {Space.L0C: Pipe.FIX, Space.UB: Pipe.MTE3}.get(operands.entry.space, Pipe.S)


def _tile_in(*spaces: Space) -> Rule:
    names = " or ".join(map(str, spaces))
    return Rule(f"a tile is in {names}", lambda o: isinstance(o.entry, ViewType) or o.entry.space in spaces)


_PUSH: dict[str, Any] = {
    "traits": [Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
    "pipe": _pushing,
    "waits": lambda core, o: await_room(core, _outlet(core, o.pipe, o.entry), o.entry, o.split),
    "note": SPLITS,
}
_POP: dict[str, Any] = {
    "traits": [Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
    "waits": lambda core, o: _inlet(core, o.pipe, o.entry).await_entry(core, o.split),
    "unread": lambda o: ["entry"],
    "note": SPLITS,
}


@instruction(
    "pto::TALLOC",
    ALLOCATES,
    waits=lambda core, o: _outlet(core, o.pipe, o.entry).await_slot(core, o.split),
    unread=lambda o: ["entry"],
)
def _talloc(core: Core, pipe: Handle, entry: View, split: int) -> View:
    return allocate(core, _outlet(core, pipe, entry), split)


@instruction("pto::TPUSH", PUSHES, rules=[_tile_in(Space.L0C, Space.UB)], **_PUSH)
def _tpush(
    core: Core, pipe: Handle, entry: Tile | View, split: int, half: int | None = None, *, op: Op
) -> None:
    if isinstance(entry, Tile) and entry.type.space is Space.L0C:
        entry = _as_drained(pipe, entry, op)
        if pipe.has_unit_flag and pipe.ring:
            core.fence("unit_flag")
    push(core, _outlet(core, pipe, entry), entry, split, half)


@instruction("pto::TPUSH", f"{PUSHES}, through the fixpipe", rules=[located("entry", Space.L0C)], **_PUSH)
def _tpush_converted(
    core: Core,
    pipe: Handle,
    entry: Tile,
    split: int,
    layout: Literal["NZ2NZ", "NZ2ND", "NZ2DN"],
    quant: str,
    relu: Literal["NoRelu", "NormalRelu"],
    phase: Literal["Unspecified", "Partial", "Final"],
    *,
    op: Op,
) -> None:
    entry = _as_drained(pipe, entry, op)
    if phase != "Unspecified":
        core.fence("unit_flag")
    epilogue = Epilogue(
        _LAYOUTS[layout], _conversion(quant), relu != "NoRelu", 0, core.control.get(_BYTE, i8)
    )
    push(core, replace(_outlet(core, pipe, entry), epilogue=epilogue), entry, split, None)


def _conversion(quant: str) -> str:
    plain = {"NoQuant": "no_convert", "F322F16": "f32_f16", "F322BF16": "f32_bf16"}
    name = plain.get(quant) or (f"{quant[1:]}_vec" if quant[0] == "V" else f"{quant}_scalar").lower()
    if name not in CONVERSIONS:
        raise Fault("unsupported", f"ptodbg does not model a push that converts by {quant}")
    return name


@instruction(
    "pto::TPOP",
    "waits for the next entry; from then on the tile is that entry",
    rules=[_tile_in(Space.UB, Space.L1)],
    **_POP,
)
def _tpop(core: Core, pipe: Handle, entry: Tile, split: int, half: int | None = None) -> None:
    core.rebind(entry, pop(core, _inlet(core, pipe, entry), entry.type, split, half))


@instruction("pto::TPOP", "waits for the next entry; result = a view of its slot in GM", **_POP)
def _tpop_global(core: Core, pipe: Handle, entry: View, split: int) -> Tile | View:
    return pop(core, _inlet(core, pipe, entry), None, split, None)


@instruction("pto::TFREE", FREES, unread=lambda o: ["entry"], note=WHEN_FREE)
def _tfree(core: Core, pipe: Handle, split: int, entry: View | None = None) -> None:
    free(core, _inlet(core, pipe, entry), split)


@instruction(
    "pto::SET_QUANT_SCALAR",
    "later pushes multiply by scale",
    note="The hardware keeps 10 bits of the scale's mantissa.",
)
def _set_quant_scalar(core: Core, scale: Scalar, is_unsigned: bool) -> None:
    core.control[scale_register("scalar", 0)] = scale
    core.control[_BYTE] = u8 if is_unsigned else i8


@instruction(
    "pto::SET_QUANT_VECTOR",
    "later pushes multiply column j by scales[0, j], as it is at the push",
    rules=[located("scales", Space.SCALING)],
)
def _set_quant_vector(core: Core, scales: Tile) -> None:
    core.control[scale_register("vector", 0)] = scales


declare(
    "",
    """
enum QuantMode_t { NoQuant, F322F16, VQF322HIF8_PRE, QF322HIF8_PRE, VQF322HIF8_PRE_HYBRID,
    QF322HIF8_PRE_HYBRID, VREQ8 = 8, REQ8, VDEQF16, DEQF16, VSHIFTS322S16 = __is_a2a3 ? 12 : 64, SHIFTS322S16,
    VQF322FP8_PRE = __is_a2a3 ? 64 : 12, QF322FP8_PRE, VQF322F32_PRE = 14, QF322F32_PRE, F322BF16,
    VQF322B8_PRE = 23, QF322B8_PRE, VQF322F16_PRE = 31, QF322F16_PRE, VQF322BF16_PRE, QF322BF16_PRE,
    VQS322BF16_PRE, QS322BF16_PRE };
""",
)
_BY_HAND = (
    "setAllocateStatus setRecordStatus setWaitStatus setFreeStatus setEntryOffset setTileId "
    "allocate record wait free"
)
declare(
    "pto",
    "struct TPipeEnd {\n"
    + "".join(
        f"    template <auto..., typename... A> void {name}(A...) const {{\n"
        f'        __unmodelled("driving a TPipe by hand, with {name}");\n    }}\n'
        for name in _BY_HAND.split()
    )
    + "};",
)
declare(
    "pto",
    """
enum TileSplitAxis : uint8_t { TILE_NO_SPLIT, TILE_UP_DOWN, TILE_LEFT_RIGHT, TILE_UP_DOWN_ODD,
    TILE_LEFT_RIGHT_ODD };
enum Direction : uint8_t { DIR_C2V = 1, DIR_V2C, DIR_BOTH, DIR_V2C_CTRL, DIR_C2V_GM, DIR_V2C_GM,
    DIR_BOTH_GM };
enum TSyncCVMode : uint8_t { CUBE_ALL_CORE_SYNC, VEC_ALL_CORE_SYNC = 0, VEC_SUBCORES_SYNC, CV_CORES_SYNC };
enum ClipReluMode_t { NOCLIP_RELU, CLIP_RELU };
enum class LayoutMode_t : uint8_t { NZ2NZ, NZ2ND, NZ2DN };

template <uint8_t FlagID, uint8_t DirType, uint32_t SlotSize, uint32_t SlotNum, uint32_t LocalSlotNum = 2,
    bool IsNoSplit = false, bool EN_UNIT_FLAG = false>
struct TPipe {
    static_assert(DirType && SlotNum && SlotSize && LocalSlotNum, "a TPipe needs a direction and slots");
    static_assert(!__is_a2a3 || DirType <= DIR_V2C_CTRL, "only a5 has the _GM directions");
    static constexpr uint32_t SyncPeriod = SlotNum <= 2 ? SlotNum : SlotNum / 2;
    struct RingFiFo {
        static constexpr uint32_t SLOT_SIZE = SlotSize, SLOT_NUM = SlotNum, LOCAL_SLOT_NUM = LocalSlotNum;
    };
    using Producer = TPipeEnd;
    using Consumer = TPipeEnd;
    static constexpr TPipeEnd prod = {}, cons = {};
    // Slots come back a period at a time, and the producer takes them only once the ring is full.
    static constexpr uint32_t countPendingFreeCredits(uint32_t pushes) {
        uint32_t taken = pushes > SlotNum ? (pushes - 1) / SyncPeriod - (SlotNum - 1) / SyncPeriod : 0;
        return pushes / SyncPeriod - taken;
    }
    using __End = __handle<TPipeEnd>;
    __End _;
    TPipe(__gm__ void* slots, uint32_t toVector, uint32_t toCube) : _(__open(slots, toVector, toCube)) {}
    static __End __open(__gm__ void* slots, uint32_t toVector, uint32_t toCube) {
        auto open = [&](auto... ring) {
            return __op<__End>("pto::TPipe", int(FlagID), DirType & DIR_BOTH, +SlotSize, +SlotNum,
                +LocalSlotNum, toVector, toCube, EN_UNIT_FLAG, ring...);
        };
        if constexpr (DirType == DIR_V2C_CTRL) __unmodelled("a TPipe of control signals");
        else if constexpr (__is_a2a3 || DirType > DIR_V2C_CTRL) return open(slots);
        else return open();
    }
};

template <LayoutMode_t layout = LayoutMode_t::NZ2ND, QuantMode_t quant = NoQuant,
    ReluPreMode relu = ReluPreMode::NoRelu, STPhase phase = STPhase::Unspecified, uint8_t subBlock = 0,
    AtomicType atomic = AtomicType::AtomicNone, ClipReluMode_t clip = NOCLIP_RELU, bool splits = false>
struct FixpipeParams {
    static constexpr LayoutMode_t LayoutMode = layout;
    static constexpr QuantMode_t QuantPre = quant;
    static constexpr ReluPreMode ReluMode = relu;
    static constexpr STPhase Phase = phase;
    static constexpr bool __is_plain = !subBlock && atomic == AtomicType::AtomicNone && !clip && !splits;
};

template <typename T> struct __InGlobal : std::false_type {};
template <typename T, int64_t... sizes> struct __InGlobal<__view<T, sizes...>> : std::true_type {};
template <typename... A> void __wait_for_all(A&... events) { (__wait_for(events, 0), ...); }

template <typename Pipe, typename Global, TileSplitAxis Split, typename... Events>
RecordEvent TALLOC(Pipe& pipe, Global& entry, Events&... events) {
    __wait_for_all(events...);
    entry._ = __op<decltype(entry._)>("pto::TALLOC", pipe, entry, int(Split));
    return {};
}
template <typename Pipe, typename Entry, TileSplitAxis Split, typename... Events>
RecordEvent TPUSH(Pipe& pipe, Entry& entry, Events&... events) {
    __wait_for_all(events...);
    __op("pto::TPUSH", pipe, entry, int(Split));
    return {};
}
template <typename Pipe, typename Entry, TileSplitAxis Split, typename... Events>
RecordEvent TPUSH(Pipe& pipe, Entry& entry, int32_t half, Events&... events) {
    __wait_for_all(events...);
    __op("pto::TPUSH", pipe, entry, int(Split), half);
    return {};
}
template <typename Pipe, typename Acc, typename Config, typename... Events>
RecordEvent TPUSH(Pipe& pipe, Acc& entry, Events&... events) {
    if constexpr (!Config::__is_plain) __unmodelled("a push that is atomic, clipped, split or to vector 1");
    __wait_for_all(events...);
    __op("pto::TPUSH", pipe, entry, 0, Config::LayoutMode, Config::QuantPre, Config::ReluMode,
        Config::Phase);
    return {};
}
template <typename Pipe, typename Entry, TileSplitAxis Split, typename... Events>
RecordEvent TPOP(Pipe& pipe, Entry& entry, Events&... events) {
    __wait_for_all(events...);
    using Descriptor = decltype(entry._);
    if constexpr (__InGlobal<Descriptor>()) entry._ = __op<Descriptor>("pto::TPOP", pipe, entry, int(Split));
    else __op("pto::TPOP", pipe, entry, int(Split));
    return {};
}
template <typename Pipe, typename Entry, TileSplitAxis Split, typename... Events>
RecordEvent TPOP(Pipe& pipe, Entry& entry, int32_t half, Events&... events) {
    __wait_for_all(events...);
    __op("pto::TPOP", pipe, entry, int(Split), half);
    return {};
}
template <typename Pipe, TileSplitAxis Split, typename... Events>
RecordEvent TFREE(Pipe& pipe, Events&... events) {
    __wait_for_all(events...);
    __op("pto::TFREE", pipe, int(Split));
    return {};
}
template <typename Pipe, typename Global, TileSplitAxis Split, typename... Events>
RecordEvent TFREE(Pipe& pipe, Global& entry, Events&... events) {
    __wait_for_all(events...);
    __op("pto::TFREE", pipe, int(Split), entry);
    return {};
}
template <typename Out, typename... Events> RecordEvent SET_QUANT_SCALAR(float scale, Events&... events) {
    __wait_for_all(events...);
    __op("pto::SET_QUANT_SCALAR", scale, __is_same(Out, uint8_t));
    return {};
}
template <typename Scales, typename... Events>
RecordEvent SET_QUANT_VECTOR(Scales& scales, Events&... events) {
    __wait_for_all(events...);
    __op("pto::SET_QUANT_VECTOR", scales);
    return {};
}
""",
)
