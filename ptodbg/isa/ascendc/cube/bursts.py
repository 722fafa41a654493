"""Plain bursts out of L1, and into it from UB. DataCopy learns only in the run that it is one of these."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.isa.ascendc.cube.calls import check_reach, is_left_out, require_in
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, within
from ptodbg.isa.units.cube.addressing import aligned, in_bank, in_subblock
from ptodbg.isa.units.cube.staging import into_bias_table
from ptodbg.isa.units.dma import Loop, copy_blocks, copy_out
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, A5, BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import bf16, f16, f32, i32
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space


class _Route(NamedTuple):
    pipe: Pipe
    unit_on_a2a3: int | None
    """The bytes that a burst's length and dst's gap count, or None where the chip lacks the route."""
    unit_on_a5: int | None
    alignment: int = BLOCK_BYTES


_ROUTES = {
    (Space.UB, Space.L1): _Route(Pipe.MTE3, 32, 32),
    (Space.L1, Space.GM): _Route(Pipe.MTE3, 32, None, 1),
    (Space.L1, Space.UB): _Route(Pipe.MTE1, None, 32),
    (Space.L1, Space.BIAS): _Route(Pipe.MTE1, 64, 32, 64),
    (Space.L1, Space.SCALING): _Route(Pipe.FIX, 128, 64, 128),
}
_VECTOR_ROUTES = ((Space.GM, Space.UB), (Space.UB, Space.GM), (Space.UB, Space.UB))
_BIAS_TYPES = ((i32, i32), (f32, f32), (f16, f32), (bf16, f32))
PIPES_BESIDE_L1 = (Pipe.MTE1, Pipe.MTE3, Pipe.FIX)


def is_beside_l1(dst: Pointer, src: Pointer) -> bool:
    """Whether a copy is one for this module."""
    return (src.space, dst.space) not in (*_VECTOR_ROUTES, (Space.GM, Space.L1))


def burst_unit(core: Core, dst: Pointer, src: Pointer) -> int:
    route = _ROUTES.get((src.space, dst.space))
    unit = route and (route.unit_on_a5 if core.target is A5 else route.unit_on_a2a3)
    if not unit:
        message = f"on {core.target}, this DataCopy has no way from {src.space} to {dst.space}"
        raise Fault("constraint", message, "LoadData fills L0A and L0B, and Fixpipe empties L0C.")
    return unit


def copy_beside_l1(
    core: Core, dst: Pointer, src: Pointer, times: int, length: int, gaps: tuple[int, int], subblock: int = 0
) -> None:
    blocks_each, route = burst_unit(core, dst, src) // BLOCK_BYTES, _ROUTES[src.space, dst.space]
    if is_left_out(core, "vector" if src.space is Space.UB else "cube"):
        return
    blocks, gaps = length * blocks_each, (gaps[0], gaps[1] * blocks_each)
    aligned(core, dst, route.alignment)
    with core.on(route.pipe):
        if dst.space is Space.BIAS:
            _require_bias(core, dst, src, blocks)
            into_bias_table(core, src, dst, blocks, times, gaps)
        elif dst.space is Space.GM:
            size = blocks * BLOCK_BYTES
            copy_out(core, src, dst, size, [Loop(times, *(size + gap * BLOCK_BYTES for gap in gaps))])
        elif dst.element.size != src.element.size:
            raise Fault("constraint", f"DataCopy converts {src.element} to {dst.element} only for a bias")
        else:
            target = in_subblock(core, dst, subblock) if dst.space is Space.UB else dst
            copy_blocks(
                core, src, in_bank(core, dst) if dst.space is Space.SCALING else target, blocks, times, gaps
            )
    check_reach(core, dst, is_write=True)


def _require_bias(core: Core, dst: Pointer, src: Pointer, blocks: int) -> None:
    if (src.element, dst.element) not in _BIAS_TYPES or (core.target is A2A3 and src.element is bf16):
        message = f"on {core.target}, a bias cannot go from {src.element} to {dst.element}"
        raise Fault("constraint", message, "The bias table holds int32_t or float.")
    if blocks % 2 and src.element.size == 4:
        message = f"a burst of 32-bit biases has {blocks} blocks, where a5 takes an even number"
        core.report("constraint", message, f"Make it {blocks + 1}.")


@instruction(
    "DataCopyL1ToUB",
    "dst in vector core sub_block_id = block_count bursts of block_len 32-byte blocks of src, with gaps",
    pipe=Pipe.MTE1,
    rules=[within("sub_block_id", 0, 1, at_run=True)],
    a2a3=[ONLY_ON_A5],
)
def _l1_to_ub(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    sub_block_id: int,
    block_count: int,
    block_len: int,
    src_gap: int,
    dst_gap: int,
) -> None:
    require_in(core, "src", src, Space.L1)
    require_in(core, "dst", dst, Space.UB)
    copy_beside_l1(core, dst, src, block_count, block_len, (src_gap, dst_gap), sub_block_id)


declare(
    "AscendC",
    """
template <typename T, typename U, typename = std::enable_if_t<!std::is_same_v<T, U>>>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& p) {
    _DataCopy(dst._, src._, p);
}
template <typename D, typename S, typename P> void _DataCopy(D* dst, S* src, const P& params);
template <typename D, typename S> void _DataCopyL1ToUB(D* dst, S* src, uint8_t subBlockId,
    uint16_t blockCount, uint16_t blockLen, uint16_t srcGap, uint16_t dstGap);
template <typename T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& p) {
    _DataCopyL1ToUB(dst._, src._, subBlockId, p.blockCount, p.blockLen, p.srcStride, p.dstStride);
}
template <typename T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    _DataCopyL1ToUB(dst._, src._, subBlockId, 1, count * sizeof(T) / 32, 0, 0);
}
""",
)
