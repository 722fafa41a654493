"""A Matmul whose base blocks of A or B come into L1 through functions of the program's own."""

from __future__ import annotations

from ptodbg.isa.ascendc.matmul.iteration import next_block
from ptodbg.isa.ascendc.matmul.objects import Block, Matmul, Source, change, settings_of, source_of, tiling_of
from ptodbg.isa.ascendc.matmul.operands import Operand, Side
from ptodbg.isa.ascendc.matmul.results import accumulators, multiply, own_accumulator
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
from ptodbg.program.types import Space


def _part(core: Core, mm: Matmul, k: int) -> Block:
    block, size = settings_of(core, mm).block, tiling_of(core, mm).base_k
    assert block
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
    operand = Operand(side, type._replace(format="NZ"), source, (lines, depth), (lines, depth))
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


declare(
    "AscendC",
    """
struct _CopyIn { __ubuf__ int8_t* room; __gm__ int8_t* tensor; int row, col, height, width; };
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
