"""Broadcast, with its axis as a template argument or with a BroadcastTiling."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from ptodbg.isa.ascendc.high_level.calls import Tmp, call, read, scratch, write
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Number, Out
from ptodbg.isa.define.rules import ONLY_ON_A5, each, within
from ptodbg.isa.define.verify import Rule
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, per_block
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault

_FORMULA = "dst = src, repeated along each axis where its size is 1"


def _broadcast(core: Core, dst: Pointer, src: Pointer, to: Sequence[int], shape: Sequence[int]) -> None:
    if any(size not in (1, wanted) for size, wanted in zip(shape, to, strict=True)):
        message = f"a source of shape {list(shape)} cannot be broadcast to {list(to)}"
        raise Fault("constraint", message, "Each size of the source is 1, or that of the destination.")
    source = read(core, src, *shape, aligned=core.target is A2A3 or prod(shape) > 1)
    write(core, dst, source.broadcast_to(tuple(to)), in_place=prod(shape) in (1, prod(to)))


@call(
    "Broadcast",
    _FORMULA,
    within("dim", 1, 2),
    within("axis", 0, 1),
    Rule(
        "the shapes differ only along axis",
        lambda o: (
            o.dim == 1
            or (o.src_cols == o.cols if o.axis == 0 else o.src_rows == o.rows)
            or o.src_rows * o.src_cols == 1
        ),
    ),
    a2a3=[
        each("dst", "has elements of at most 4 bytes", lambda tensor: tensor.element.size <= 4),
        Rule(
            f"along axis 0, a row is a multiple of {BLOCK_BYTES} bytes",
            lambda o: (
                o.axis == 1
                or o.src_cols == 1
                or o.src_rows == o.rows
                or o.cols % per_block(o.dst.element) == 0
            ),
        ),
    ],
    hazards=scratch("on a2a3 a block", "dst src", lambda o: BLOCK_BYTES if o.core.target is A2A3 else 0),
    note="a2a3 takes more of tmp for some shapes, and ptodbg leaves that as it was.",
)
def _broadcast_matrix(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    tmp: Tmp = None,
    *,
    rows: int,
    cols: int,
    src_rows: int,
    src_cols: int,
    dim: int,
    axis: int,
) -> None:
    _broadcast(core, dst, src, (rows, cols), (src_rows, src_cols))


@call(
    "Broadcast",
    _FORMULA,
    within("rank", 1, 9),
    Rule("constRank is -1, or the rank of the tiling", lambda o: o.const_rank in (-1, o.rank)),
    a2a3=[ONLY_ON_A5],
    note="The shapes are the tiling's. srcInnerPad has no effect.",
)
def _broadcast_by_tiling(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    *,
    rank: int,
    const_rank: int,
    dst_shape: tuple[Number, ...],
    src_shape: tuple[Number, ...],
) -> None:
    to, shape = ([core.steer(size, "tiling", "a shape") for size in s[:rank]] for s in (dst_shape, src_shape))
    _broadcast(core, dst, src, to, shape)


for _name in ("Broadcast", "BroadCast"):
    declare_call(
        _name,
        "typename T, int32_t dim, int32_t axis, bool isReuseSource = false",
        "dst, src, const uint32_t* dstShape, const uint32_t* srcShape, tmp?",
        "_Broadcast<T, dim, axis>(dst, src, tmp, dim > 1 ? dstShape[0] : 1, dstShape[dim - 1], "
        "dim > 1 ? srcShape[0] : 1, srcShape[dim - 1]);",
    )
declare_call(
    "_Broadcast",
    "typename T, int32_t dim, int32_t axis",
    "dst, src, tmp?, uint32_t rows, uint32_t cols, uint32_t srcRows, uint32_t srcCols",
)
declare(
    "AscendC",
    """
struct BroadcastTiling {
    uint32_t oriRank, rank, dstSize, srcSize, loopNum = 0;
    uint32_t oriSrcShape[9], oriDstShape[9], dstShape[9], dstStride[9], srcStride[10];
};
template <typename T, int constRank = -1, uint32_t* constDst = nullptr, uint32_t* constSrc = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape,
    bool srcInnerPad, BroadcastTiling& tiling) {
    tiling.oriRank = rank;
    for (uint32_t i = 0; i < rank; i++) {
        tiling.oriDstShape[i] = dstShape[i];
        tiling.oriSrcShape[i] = srcShape[i];
    }
}
template <int constRank, typename T>
void _Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t rank,
    const __Words<9>& dstShape, const __Words<9>& srcShape);
template <typename T, int constRank = -1, uint32_t* constDst = nullptr, uint32_t* constSrc = nullptr,
    bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
    const uint32_t* srcShape, BroadcastTiling* tiling) {
    _Broadcast<constRank>(
        dst, src, tiling->oriRank, (__Words<9>&)tiling->oriDstShape, (__Words<9>&)tiling->oriSrcShape);
}
""",
)
