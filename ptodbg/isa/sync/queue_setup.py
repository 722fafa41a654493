"""Setting up one end of a pipe between cube and vector cores: by id, or lowered to a handle."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import Any

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.sync.epilogue import epilogue_of, is_only_on_a5, is_well_formed
from ptodbg.isa.sync.reserving import Reserved
from ptodbg.isa.units.sync.queues import Direction, Queue
from ptodbg.isa.units.sync.semaphores import SEMAPHORE_IDS
from ptodbg.machine.core import Core, CoreKind
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer, View, pointer_of
from ptodbg.numerics.elements import Element, i8, u8
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op, Variable
from ptodbg.program.types import TileType

_BOTH = Direction.TO_VECTOR | Direction.TO_CUBE


@dataclass(frozen=True)
class PipeHandle:
    queues: tuple[Queue, ...]

    def towards(self, direction: Direction) -> Queue:
        for queue in self.queues:
            if queue.direction is direction:
                return queue
        wanted = "the vector cores" if direction is Direction.TO_VECTOR else "the cube core"
        fix = f"Initialize it with dir_mask = {direction.value} or 3."
        raise Fault("constraint", f"{self.queues[0].name} does not lead to {wanted}", fix)


def pipe_by_id(core: Core, id: int) -> PipeHandle:
    handle: PipeHandle | None = core.control.get(f"pipe {id}")
    if handle is None:
        side = "aic" if core.kind == "cube" else "aiv"
        raise Fault(
            "constraint", f"there is no pipe {id}", f"Put pto.{side}_initialize_pipe with id = {id} first."
        )
    return handle


def require_kind(core: Core, kind: CoreKind, name: str) -> None:
    if core.kind != kind:
        fix = f"Put it in pto.section.{kind}, or in a function whose pto.kernel_kind is {kind}."
        raise Fault("constraint", f"{name} runs only on a {kind} core", fix)


def _open(
    core: Core,
    op: Op,
    *,
    id: int,
    dir_mask: int,
    slot_size: int,
    slots: int,
    addresses: tuple[int | None, int | None],
    local_slots: int | None = None,
    gm: Pointer | View | None = None,
    flag_base: int | None = None,
    nosplit: bool | None,
    epilogue: Any,
) -> PipeHandle:
    """`addresses` are the consumers': the vector cores', then the cube core's."""
    if min(slot_size, slots, local_slots or 1) <= 0 or not 0 < dir_mask <= _BOTH:
        raise Fault("constraint", "a pipe needs a direction, and slots with a size")
    queues: list[Queue] = []
    ring_bytes = slots * slot_size
    ring = _ring_of_block(core, op, gm, ring_bytes * dir_mask.bit_count()) if gm else None
    for direction, address in zip(Direction, addresses, strict=True):
        if not dir_mask & direction:
            continue
        # The ends find each other by their buffer, and failing that by their flags or their id.
        unnamed = f"pipe {id}" if flag_base is None else f"at flag {flag_base}"
        name = address.name if isinstance(address, Reserved) else unnamed
        # Tiles to the cube core have a ring after that to the vector cores. Global entries share one.
        follows = queues and address is not None
        queue = Queue(
            name,
            direction,
            slot_size,
            slots,
            local_slots or slots,
            address,
            ring.plus_bytes(ring_bytes) if ring and follows else ring,
            gm if isinstance(gm, View) else None,
            nosplit,
            epilogue and epilogue_of(epilogue, id, _byte_popped(address)),
        )
        _compare_with_other_end(core, queue)
        queues.append(queue)
    return PipeHandle(tuple(queues))


def _ring_of_block(core: Core, op: Op, gm: Pointer | View, size: int) -> Pointer:
    """PyPTO's kernels take one workspace for their pipes, of which its runtime gives each block a part.

    It does so for both halves of a mixed kernel, even if only one of them takes the block's index.
    """
    if core.launch.host:  # It has been given its part.
        return pointer_of(gm)
    function = core.frame.routine.function
    is_spmd = any(
        parameter.name == "%__pypto_spmd_block_idx"
        for half in (function, *core.launch.functions)
        for parameter in half.parameters
    )
    is_shared_out = is_spmd and any(operand in function.parameters for operand in op.operands)
    return pointer_of(gm).plus_bytes(core.block * size if is_shared_out else 0)


def _compare_with_other_end(core: Core, queue: Queue) -> None:
    def shape(queue: Queue) -> str:
        epilogue = queue.epilogue
        relu = ", ReLU" if epilogue and epilogue.relu else ""
        converted = f" ({epilogue.layout}, {epilogue.quant}{relu})" if epilogue else ""
        return f"{queue.slots} slots of {queue.slot_size} bytes{converted}"

    if isinstance(queue.address, Reserved):
        key = core.block, queue.address.op, queue.direction
        theirs = core.launch.shared[key] = core.launch.shared.get(key) or shape(queue)
        if theirs != shape(queue):
            message = f"{queue.name} has {shape(queue)} here, but {theirs} at its other end"
            core.report("constraint", message, "Initialize both ends alike.")


def _byte_popped(address: int | None) -> Element:
    """u8 if the consumer pops that from the pipe that it sets up on this buffer, else i8."""
    if not isinstance(address, Reserved):
        return i8
    ops = list(address.function.ops())
    setups = [op for op in ops if address.op.results[0] in op.operands]

    def is_of_pipe(pop: Op) -> bool:
        if pop.name == "pto.tpop_from_aic":
            return any(setup.attributes.get("id", 0) == pop.attributes.get("id", 0) for setup in setups)
        return pop.name == "pto.tpop" and any(operand.definition in setups for operand in pop.operands)

    entries: list[Variable] = [entry for op in ops if is_of_pipe(op) for entry in op.results + op.operands]
    return u8 if any(isinstance(v.type, TileType) and v.type.element is u8 for v in entries) else i8


def _slots(dir_mask: int, slot_num: int | None) -> int:
    return slot_num if slot_num is not None else 4 if dir_mask == _BOTH else 8


def _local_slots_fit(o: Operands) -> bool:
    return bool(0 < o.local_slot_num <= _slots(o.dir_mask, o.slot_num if o.has("slot_num") else None))


def _has_its_buffers(o: Operands) -> bool:
    roles = {Direction.TO_VECTOR: "c2v_consumer_buf", Direction.TO_CUBE: "v2c_consumer_buf"}
    given = sum(direction for direction, role in roles.items() if o.has(role))
    if o.has("gm_slot_tensor"):
        return not given or given == o.dir_mask == Direction.TO_VECTOR
    return bool(given & o.dir_mask == o.dir_mask)


def _slot_holds_tensor(o: Operands) -> bool:
    tensor = o.gm_slot_tensor
    return o.slot_size / (prod(tensor.shape) * tensor.element.size) in (1, 2)


_SHAPE = [
    each("dir_mask", "is 1, 2 or 3", lambda mask: 0 < mask <= _BOTH),
    each("slot_size slot_num", "is/are positive", lambda number: number > 0),
    each("acc_push_epilogue", "has a known layout, quant and relu", is_well_formed),
]
_QUANT_OF_A2A3 = each("acc_push_epilogue", "has a quant that came before a5", lambda e: not is_only_on_a5(e))
_LOCAL_SLOTS = Rule("local_slot_num is from 1 to slot_num", _local_slots_fit)
_FLAGS_FIT = Rule(
    f"two flags for each direction, from flag_base on, are among the {SEMAPHORE_IDS}",
    lambda o: 0 <= o.flag_base <= SEMAPHORE_IDS - 2 * o.dir_mask.bit_count(),
)
_BY_ID = [
    *_SHAPE,
    each("id", "is not negative", lambda id: id >= 0),
    _LOCAL_SLOTS,
    Rule(
        "gm_slot_tensor and gm_slot_buffer are not both given",
        lambda o: not (o.has("gm_slot_tensor") and o.has("gm_slot_buffer")),
    ),
    Rule("each direction has its consumer_buf; with gm_slot_tensor, only dir_mask 1 may", _has_its_buffers),
    Rule("slot_size is the size of gm_slot_tensor, or twice that", _slot_holds_tensor),
    Rule(
        "a pipe with acc_push_epilogue has dir_mask = 1 and nosplit = true",
        lambda o: not o.has("acc_push_epilogue") or (o.dir_mask == 1 and o.has("nosplit") and o.nosplit),
    ),
]


def _by_id(name: str, kind: CoreKind) -> None:
    @instruction(
        name,
        f"sets up the {kind} end of pipe id: slot_num slots of slot_size bytes for each direction",
        rules=_BY_ID,
        a2a3=[_QUANT_OF_A2A3],
        a5=[Rule("local_slot_num is not given", lambda o: not o.has("local_slot_num"))],
        segments="gm_slot_buffer gm_slot_tensor c2v_consumer_buf v2c_consumer_buf",
        note="dir_mask is 1 from cube to vector, 2 from vector to cube, and 3 for both. In a PyPTO kernel "
        "each block gets the next ring's worth of gm_slot_buffer, as PyPTO's launch shares it out.",
    )
    def initialize(
        core: Core,
        *,
        id: int = 0,
        dir_mask: int,
        slot_size: int,
        slot_num: int | None = None,
        local_slot_num: int | None = None,
        nosplit: bool | None = None,
        acc_push_epilogue: Any = None,
        gm_slot_buffer: Pointer | View | None = None,
        gm_slot_tensor: View | None = None,
        c2v_consumer_buf: int | None = None,
        v2c_consumer_buf: int | None = None,
        op: Op,
    ) -> None:
        require_kind(core, kind, name)
        gm = gm_slot_tensor or (gm_slot_buffer if core.target is A2A3 else None)
        if core.target is A2A3 and not gm:
            raise Fault("constraint", "on a2a3 a pipe goes through GM, so it needs gm_slot_buffer")
        core.control[f"pipe {id}"] = _open(
            core,
            op,
            id=id,
            dir_mask=dir_mask,
            slot_size=slot_size,
            slots=_slots(dir_mask, slot_num),
            addresses=(c2v_consumer_buf, v2c_consumer_buf),
            local_slots=local_slot_num,
            gm=gm,
            nosplit=nosplit,
            epilogue=acc_push_epilogue,
        )


_by_id("pto.aic_initialize_pipe", "cube")
_by_id("pto.aiv_initialize_pipe", "vector")


def _lowered(
    core: Core,
    gm_addr: Pointer | View | None = None,
    local_addr: int | None = None,
    peer_local_addr: int | None = None,
    *,
    dir_mask: int,
    slot_size: int,
    slot_num: int,
    local_slot_num: int | None = None,
    flag_base: int | None = None,
    nosplit: bool | None = None,
    acc_push_epilogue: Any = None,
    op: Op,
) -> PipeHandle:
    return _open(
        core,
        op,
        id=op.attributes.get("__pto.frontend_id", 0),
        dir_mask=dir_mask,
        slot_size=slot_size,
        slots=slot_num,
        addresses=(local_addr, peer_local_addr if dir_mask == _BOTH else local_addr),
        local_slots=local_slot_num,
        gm=gm_addr,
        flag_base=flag_base,
        nosplit=nosplit,
        epilogue=acc_push_epilogue,
    )


_PEER = Rule(
    "peer_local_addr is given when local_addr is and dir_mask is 3, and only then",
    lambda o: o.has("peer_local_addr") == (o.has("local_addr") and o.dir_mask == _BOTH),
)

instruction(
    "pto.initialize_l2g2l_pipe",
    "result = one end of a pipe whose slots are in GM, and are loaded to local_addr",
    rules=[*_SHAPE, _FLAGS_FIT, _LOCAL_SLOTS, _PEER, Rule("gm_addr is given", lambda o: o.has("gm_addr"))],
    a2a3=[_QUANT_OF_A2A3],
    segments="gm_addr local_addr peer_local_addr",
)(_lowered)
instruction(
    "pto.initialize_l2l_pipe",
    "result = one end of a pipe whose slots are at local_addr, in the consumer's own memory",
    rules=[
        *_SHAPE,
        _FLAGS_FIT,
        _PEER,
        Rule("local_addr is given, and no gm_addr", lambda o: o.has("local_addr") and not o.has("gm_addr")),
    ],
    a2a3=[Rule("pipes go through GM", lambda o: False, at_run=True, fix="Use pto.initialize_l2g2l_pipe.")],
)(_lowered)
