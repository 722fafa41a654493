"""A Matmul whose base blocks come into L1, or leave L0C, through functions of the program's own."""

from __future__ import annotations

from ptodbg.isa.ascendc.matmul.iteration import held_block, next_block
from ptodbg.isa.ascendc.matmul.objects import Block, Matmul, Source, change, settings_of, source_of, tiling_of
from ptodbg.isa.ascendc.matmul.operands import Operand, Side, height_unit_of
from ptodbg.isa.ascendc.matmul.results import accumulators, c_pitch, multiply, own_accumulator
from ptodbg.isa.ascendc.matmul.serving import COMPUTES
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.cube.addressing import fractal_width
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import i8
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space


def _part(core: Core, mm: Matmul, k: int) -> Block:
    block, size = held_block(core, mm), tiling_of(core, mm).base_k
    return block._replace(depth=block.depth[k * size : (k + 1) * size])


def _room(core: Core, mm: Matmul, side: Side) -> Pointer:
    tiling, element = tiling_of(core, mm), mm.a.element
    width = fractal_width(element)
    count = round_up(tiling.base_m if side == "A" else tiling.base_n, width) * round_up(tiling.base_k, width)
    size = count * BLOCK_BYTES // width
    return Pointer(
        core.allocate(f"the block of {side} of {mm.name}", Space.L1, size, (core, mm)), i8, end=size
    )


@instruction(
    "MatmulNextBlock", "result = how many base blocks along K the next block of C sums, or 0 at the end"
)
def _next_block(core: Core, mm: Handle) -> int:
    if (block := next_block(core, mm)) is None:
        return 0
    change(core, mm, block=block)
    return ceil_div(len(block.depth), tiling_of(core, mm).base_k)


@instruction(
    "MatmulCopyIn",
    "result = what the copying function of A, or of B, is given for the k-th base block along K",
    pipe=Pipe.MTE2,
    also_on=[Pipe.MTE1],
)
def _copy_in(core: Core, mm: Handle, k: int, *, is_a: bool) -> tuple[Pointer, Pointer, int, int, int, int]:
    side: Side = "A" if is_a else "B"
    (rows, cols, depth), tiling = _part(core, mm, k), tiling_of(core, mm)
    hand_over(core, Pipe.MTE1, Pipe.MTE2)
    tensors = _room(core, mm, side), source_of(core, mm, f"Tensor{side}").start
    if is_a:
        return *tensors, rows.start // tiling.base_m, k, len(rows), len(depth)
    return *tensors, k, cols.start // tiling.base_n, len(depth), len(cols)


def _copied(core: Core, mm: Matmul, side: Side, lines: int, depth: int) -> Cells:
    type, given = mm.a if side == "A" else mm.b, source_of(core, mm, f"Tensor{side}")
    source = Source(_room(core, mm, side).cast(type.element), f"the block of {side}", given.is_transposed)
    shape, unit = (lines, depth), height_unit_of(mm, side, source)
    operand = Operand(side, type._replace(format="NZ"), source, shape, shape, 0, unit)
    return operand.read(core, mm, range(lines), range(depth))


@instruction(
    "MatmulStep",
    "the accumulator gains the product of the k-th base blocks along K",
    **COMPUTES,
    note="A copying function is called for every base block, where the library may keep some in L1.",
)
def _step(core: Core, mm: Handle, k: int, is_partial_sum: bool, *, copies_a: bool, copies_b: bool) -> None:
    block = _part(core, mm, k)
    hand_over(core, Pipe.MTE2, Pipe.MTE1)
    a = _copied(core, mm, "A", len(block.rows), len(block.depth)) if copies_a else None
    b = _copied(core, mm, "B", len(block.cols), len(block.depth)) if copies_b else None
    place = accumulators(own_accumulator(core, mm), block)
    core.write(place, multiply(core, mm, block, place if k or is_partial_sum else None, (a, b)))


@instruction(
    "MatmulCopyOut",
    "result = what the function that copies out a block of C is given",
    pipe=Pipe.FIX,
    also_on=[Pipe.M],
)
def _copy_out(core: Core, mm: Handle, dst: Pointer, is_sequential: bool) -> tuple[Pointer | int, ...]:
    settings, tiling = settings_of(core, mm), tiling_of(core, mm)
    if mm.c.format not in ("ND", "ND_ALIGN") or settings.quant_word or "QuantVector" in settings.sources:
        raise Fault("unsupported", "ptodbg models DataCopyOut only for a C in ND that is not quantised")
    rows, cols, _ = held_block(core, mm)
    pitch = len(cols) if is_sequential else c_pitch(core, mm)
    start = dst.plus(0 if is_sequential else rows.start * pitch + cols.start)
    hand_over(core, Pipe.M, Pipe.FIX)
    tensors = own_accumulator(core, mm).cast(i8), start.cast(i8)
    return *tensors, len(rows), len(cols), pitch, rows.start // tiling.base_m, cols.start // tiling.base_n


declare(
    "AscendC",
    """
struct _CopyIn { __ubuf__ int8_t* room; __gm__ int8_t* tensor; int row, col, height, width; };
struct _CopyOut { __ubuf__ int8_t* room; __gm__ int8_t* tensor; int height, width, pitch, row, col; };
struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    int curM = 0, curN = 0;
    uint64_t cbufWorkspaceAddr = 0;
};
template <typename T> _CopyOut _MatmulCopyOut(_Mm mm, __gm__ T* dst, bool isSequential);
int _MatmulNextBlock(_Mm mm);
template <bool isA> _CopyIn _MatmulCopyIn(_Mm mm, int k);
template <bool copiesA, bool copiesB> void _MatmulStep(_Mm mm, int k, bool isPartialSum);
using _CopiesIn = void (*)(const LocalTensor<int8_t>&, const __gm__ void*, int, int, int, int, uint64_t,
    uint64_t);
using _CopiesOut = void (*)(const __gm__ void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
template <_CopiesOut out = nullptr, _CopiesIn a = nullptr, _CopiesIn b = nullptr> struct MatmulCallBackFunc {
    static constexpr _CopiesOut DataCopyOutPtr = out;
    static constexpr _CopiesIn CopyA1Ptr = a, CopyB1Ptr = b;
};
template <_CopiesIn copy, bool isA> void _CallCopy(_Mm mm, int k, uint64_t info, uint64_t data) {
    if constexpr (copy != nullptr) {
        _CopyIn block = _MatmulCopyIn<isA>(mm, k);
        LocalTensor<int8_t> room;
        room._ = block.room;
        copy(room, block.tensor, block.row, block.col, block.height, block.width, info, data);
    }
}
template <_CopiesOut copy, bool unitFlag, typename T>
void _CallCopyOut(_Mm mm, __gm__ T* dst, uint8_t atomic, bool sequential, uint64_t info, uint64_t data) {
    _CopyOut block = _MatmulCopyOut(mm, dst, sequential);
    DataCopyOutParams params;
    params.cBurstNum = (block.width + 15) / 16, params.burstLen = 2 * block.height;
    params.dstStride = block.pitch, params.oriNSize = block.width, params.enUnitFlag = unitFlag;
    params.curM = block.row, params.curN = block.col;
    LocalTensor<int8_t> room;
    room._ = block.room;
    if (atomic == 1) SetAtomicAdd<T>();
    else if (atomic == 2) SetAtomicMax<T>();
    else if (atomic == 3) SetAtomicMin<T>();
    copy(block.tensor, room, &params, info, data);
    if (atomic) SetAtomicNone();
}
template <_CopiesIn a, _CopiesIn b>
bool _IterateByCopies(_Mm mm, bool partial, uint64_t info, uint64_t data) {
    int count = _MatmulNextBlock(mm);
    for (int k = 0; k < count; ++k) {
        _CallCopy<a, true>(mm, k, info, data);
        _CallCopy<b, false>(mm, k, info, data);
        _MatmulStep<a != nullptr, b != nullptr>(mm, k, partial);
    }
    return count;
}
""",
)
