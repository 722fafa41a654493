"""IterateBatch and IterateNBatch: many products of one shape, in the layouts of attention."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.isa.ascendc.matmul.iteration import begin_all, deliver
from ptodbg.isa.ascendc.matmul.objects import Matmul, Matrix, Source, change, settings_of, tiling_of
from ptodbg.isa.ascendc.matmul.operands import Operand, Side
from ptodbg.isa.ascendc.matmul.results import Destination, multiply, whole_block
from ptodbg.isa.ascendc.matmul.serving import COMPUTES, reply, reply_pipe
from ptodbg.isa.ascendc.matmul.tiling import Axes, Tiling
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle, InOut
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.cube.addressing import FRACTAL_ROWS, fractal_width
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import PointerType, Space

_INTERLEAVED = ("BSNGD", "SBNGD")
"""Layouts whose matrices lie side by side, row by row."""
_ADD = 1
_NO_PARTIAL_SUM = Rule(
    "is_partial_sum is false", lambda o: not o.is_partial_sum, kind="unsupported", at_run=True
)
_NO_STRIDE_C = Rule(
    "stride_c is 0",
    lambda o: o.stride_c == 0,
    at_run=True,
    severity="warning",
    fix="It is reserved, and the library never reads it: C's layout alone places each matrix.",
)


class _Batch(NamedTuple):
    counts: tuple[int, int]
    strides: tuple[int, int]
    """From one matrix of A, and of B, to the next, or 0 for what the layout gives."""
    round: int = 0
    """Of IterateNBatch."""


def _pitch(type: Matrix, axes: Axes, width: int) -> int:
    return width * axes.n * axes.g * (axes.b if type.layout == "SBNGD" else 1)


def _first(type: Matrix, axes: Axes, number: int, width: int) -> int:
    """The element at which that matrix of all starts."""
    if type.layout == "BSNGD":
        outer, head = divmod(number, max(axes.n * axes.g, 1))
        return outer * axes.s * _pitch(type, axes, width) + head * width
    return number * width * (1 if type.layout == "SBNGD" else axes.s)


def _partner(own: Axes, other: Axes, number: int) -> int:
    """Which of its own matrices goes into that product. An axis of 1 is broadcast."""
    if own.g == 1 and other.g > 1:
        return number // other.g
    if own.n == 1 and other.n > 1:
        return number // (other.g * other.n) * other.g + number % other.g
    return number % (other.g * other.n) if own.b == 1 and other.b > 1 else number


def _operand(core: Core, mm: Matmul, tiling: Tiling, side: Side, batch: _Batch, number: int) -> Operand:
    operand, which = Operand.of(core, mm, tiling, side), "AB".index(side)
    own, other = (tiling.a_axes, tiling.b_axes)[:: -1 if which else 1]
    type, count = operand.type, batch.counts[which]
    if operand.source.is_from_ub:
        raise Fault("unsupported", f"ptodbg does not model a batch of {side} in UB")
    rows, width = operand.single if operand.is_k_inner else operand.single[::-1]
    index = (
        number // (max(batch.counts) // count) if type.layout == "NORMAL" else _partner(own, other, number)
    )
    if type.layout in _INTERLEAVED:
        pitch, stride = _pitch(type, own, own.d), width
    elif type.format == "NZ":
        pitch, stride = width, round_up(rows, FRACTAL_ROWS) * round_up(width, fractal_width(type.element))
    else:
        pitch, stride = width, rows * width
    offset = _first(type, own, batch.round * count, own.d) + index * (batch.strides[which] or stride)
    return operand._replace(whole=(rows, pitch) if operand.is_k_inner else (pitch, rows), offset=offset)


def _multiply_batch(core: Core, mm: Matmul, batch: _Batch, tensor: Source, atomic: int) -> None:
    tiling, count = tiling_of(core, mm), max(batch.counts)
    if "NONE" in (mm.a.layout, mm.b.layout):
        raise Fault("constraint", f"the MatmulTypes of {mm.name} name no layout", "Give them a LayoutMode.")
    if min(batch.counts) <= 0 or count % min(batch.counts):
        message = (
            f"of the batches {batch.counts[0]} and {batch.counts[1]}, neither is a multiple of the other"
        )
        raise Fault("constraint", message, "Check batchA and batchB, or call SetBatchNum.")
    # Where C has no G, the products of a group are added up in it.
    group = (
        max(tiling.a_axes.g, tiling.b_axes.g, 1) if tiling.c_axes.g == 1 and mm.a.layout != "NORMAL" else 1
    )
    width, is_dense = tiling.single_n, mm.c.layout not in _INTERLEAVED
    if mm.c.format == "NZ":
        width = round_up(width, FRACTAL_ROWS)
    elif mm.c.format == "ND_ALIGN" or (is_dense and tensor.start.space is not Space.GM):
        width = round_up(width, per_block(mm.c.element))
    first = batch.round * count // group
    for number in range(count):
        a, b = (_operand(core, mm, tiling, side, batch, number) for side in ("A", "B"))
        offset = _first(mm.c, tiling.c_axes, first, width) + number // group * width * (
            tiling.single_m if is_dense else 1
        )
        pitch = 0 if is_dense else _pitch(mm.c, tiling.c_axes, max(tiling.c_axes.d, width))
        destination = Destination(tensor, _ADD if group > 1 else atomic, offset=offset, pitch=pitch)
        bias_offset = (batch.round * count + number) * tiling.single_n if mm.has_bias_per_batch else 0
        block = whole_block(tiling)
        deliver(core, mm, destination, block, multiply(core, mm, block, None, (a, b), bias_offset))


@instruction(
    "IterateBatch",
    "dst[i] = A[i] @ B[i] + bias[i], for each matrix of the batch; the shorter of A and B is broadcast",
    **COMPUTES,
    rules=[_NO_PARTIAL_SUM, _NO_STRIDE_C],
    note="A batch of 0 is what SetBatchNum or the tiling gave. Where CLayoutInfoG is 1, the products along G "
    "are added to dst. Without isBiasBatch they share one bias. BatchMode and "
    "BatchOutMode change no result.",
)
def _iterate_batch(
    core: Core,
    mm: Handle,
    dst: InOut[Pointer],
    batch_a: int,
    batch_b: int,
    is_sequential: bool,
    stride_a: int,
    stride_b: int,
    stride_c: int,
    is_partial_sum: bool,
    atomic: int,
    replies: bool,
) -> None:
    tiling = tiling_of(core, mm)
    if is_sequential and (tiling.single_m > tiling.base_m or tiling.single_n > tiling.base_n):
        raise Fault("unsupported", "ptodbg models a sequential write of a batch only within one base block")
    counts = (
        (batch_a, batch_b) if batch_a or batch_b else settings_of(core, mm).batches or _in_tiling(mm, tiling)
    )
    begin_all(core, mm)
    _multiply_batch(
        core, mm, _Batch(counts, (stride_a, stride_b)), Source(dst, core.step.name_in("dst")), atomic
    )
    if replies:
        reply(core, mm)


def _in_tiling(mm: Matmul, tiling: Tiling) -> tuple[int, int]:
    return (tiling.a_axes.b, tiling.b_axes.b) if mm.a.layout == "NORMAL" else (tiling.batch, tiling.batch)


def _workspace(core: Core, mm: Matmul) -> Pointer:
    if (workspace := settings_of(core, mm).workspace) is None:
        raise Fault("constraint", f"{mm.name} has nowhere to put its batches", "Call SetWorkspace first.")
    return Pointer(workspace.buffer, mm.c.element, workspace.offset, end=workspace.end)


@instruction(
    "IterateNBatch",
    "the workspace = IterateBatch of each of rounds batches in turn",
    **COMPUTES,
    rules=[_NO_STRIDE_C],
)
def _iterate_n_batch(
    core: Core,
    mm: Handle,
    rounds: int,
    batch_a: int,
    batch_b: int,
    stride_a: int,
    stride_b: int,
    stride_c: int,
    atomic: int,
    replies: bool,
) -> None:
    workspace = Source(_workspace(core, mm), "its workspace")
    begin_all(core, mm)
    for number in range(rounds):
        _multiply_batch(core, mm, _Batch((batch_a, batch_b), (stride_a, stride_b), number), workspace, atomic)
    change(core, mm, fetched=0)
    if replies:
        reply(core, mm)


@instruction("GetBatchTensorC", "result = the next batch in the workspace, once it is there")
def _get_batch_tensor_c(
    core: Core, mm: Handle, batch_a: int, batch_b: int, *, result: PointerType
) -> Pointer:
    workspace, tiling = _workspace(core, mm), tiling_of(core, mm)
    if (number := settings_of(core, mm).fetched) is None:
        raise Fault("constraint", f"{mm.name} has no batches to give", "Call IterateNBatch<false> first.")
    change(core, mm, fetched=number + 1)
    hand_over(core, Pipe.FIX, reply_pipe(core, into_ub=False))
    size = max(batch_a, batch_b) * tiling.single_m * tiling.single_n * result.element.size
    start = workspace.offset + number * size
    return Pointer(workspace.buffer, result.element, start, end=start + size)


declare(
    "AscendC",
    """
template <typename T> void _IterateBatch(_Mm mm, T* dst, uint32_t batchA, uint32_t batchB, bool isSequential,
    uint32_t strideA, uint32_t strideB, uint32_t strideC, bool isPartialSum, uint8_t atomic, bool replies);
void _IterateNBatch(_Mm mm, uint32_t rounds, uint32_t batchA, uint32_t batchB, uint32_t strideA,
    uint32_t strideB, uint32_t strideC, uint8_t atomic, bool replies);
template <typename T> __gm__ T* _GetBatchTensorC(_Mm mm, uint32_t batchA, uint32_t batchB);
""",
)
