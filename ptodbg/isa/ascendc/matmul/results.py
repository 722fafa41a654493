"""Blocks of a Matmul's product: their order, their values, and where they go."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import product as every
from typing import NamedTuple

import numpy as np

from ptodbg.isa.ascendc.matmul.objects import (
    Block,
    Matmul,
    Source,
    change,
    put_source,
    settings_of,
    tiling_of,
)
from ptodbg.isa.ascendc.matmul.operands import (
    Operand,
    check_reach,
    read_row,
    require_rows_apart,
    take_from_ub,
)
from ptodbg.isa.ascendc.matmul.serving import before_multiplying, is_served, post
from ptodbg.isa.ascendc.matmul.tiling import Tiling
from ptodbg.isa.families import concatenate, convert
from ptodbg.isa.units import atomics
from ptodbg.isa.units.ctrl import FLOATS_OVERFLOW, AtomicMode, ctrl_bit
from ptodbg.isa.units.cube.addressing import FRACTAL_ROWS, aligned, columns_in_strips, in_subblock
from ptodbg.isa.units.cube.writeback import Arithmetic, Order, Walk
from ptodbg.isa.units.fixpipe import shared_out
from ptodbg.isa.units.matmul import product, tf32_in_ctrl
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A5, Pipe, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import f32, i32
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_ATOMICS = {1: "add", 2: "max", 3: "min"}
_MOST_BLOCKS = 1 << 20


def whole_block(tiling: Tiling) -> Block:
    return Block(range(tiling.single_m), range(tiling.single_n), range(tiling.single_k))


def _cut(whole: Sequence[int], size: int) -> list[range]:
    return [whole[at : at + size] for at in range(0, len(whole), size)]  # type: ignore[misc]


@lru_cache(maxsize=16)
def blocks_of(mm: Matmul, tiling: Tiling) -> list[Block]:
    """In Iterate's order. It goes group by group, where a group is what L1 holds of stepM and stepN."""
    rows, cols, depth = whole_block(tiling)
    if len(rows) * len(cols) > _MOST_BLOCKS * tiling.base_m * tiling.base_n:
        raise Fault("capacity", f"{mm.name} has over {_MOST_BLOCKS} base blocks, which is ptodbg's limit")
    is_m_first = tiling.order == 0 if mm.order == "UNDEF" else mm.order == "ORDER_M"
    down = [_cut(each, tiling.base_m) for each in _cut(rows, tiling.base_m * max(tiling.step_m, 1))]
    across = [_cut(each, tiling.base_n) for each in _cut(cols, tiling.base_n * max(tiling.step_n, 1))]
    if is_m_first:
        cells = [(m, n) for ns, ms in every(across, down) for m, n in every(ms, ns)]
    else:
        cells = [(m, n) for ms, ns in every(down, across) for n, m in every(ns, ms)]
    return [
        Block(m, n, k)
        for m, n in cells
        for k in (_cut(depth, tiling.base_k) if mm.outputs_parts else [depth])
    ]


def begin(core: Core, mm: Matmul) -> Tiling:
    """What happens once for each product, before its first block."""
    tiling, settings = tiling_of(core, mm), settings_of(core, mm)
    for name, size in tiling.named("singleCoreM", "singleCoreN", "singleCoreK").items():
        if size <= 0:
            fix = "Check the tiling and SetTail. A core with nothing to do must not call it."
            raise Fault("constraint", f"the {name} of {mm.name} is {size}", fix)
    if is_served(core) and not settings.has_new_bias:  # Each request says anew whether there is a bias.
        put_source(core, mm, "Bias", None)
    change(core, mm, has_new_bias=False)
    for role, source in settings_of(core, mm).sources.items():
        if source.start.space is Space.UB:
            take_from_ub(core, mm, role, _part_in_ub(core, mm, tiling, role, source))
    post(core, mm)
    return tiling


def _part_in_ub(core: Core, mm: Matmul, tiling: Tiling, role: str, source: Source) -> Place | None:
    if role == "Bias":
        return source.start.window((tiling.single_n,))
    if role not in ("TensorA", "TensorB"):
        return None
    operand = Operand.of(core, mm, tiling, "A" if role == "TensorA" else "B")
    rows, cols = operand.single if operand.is_k_inner else operand.single[::-1]
    return operand.place(core, range(rows), range(cols))


def multiply(
    core: Core,
    mm: Matmul,
    block: Block,
    onto: Place | None = None,
    operands: tuple[Operand | Cells | None, Operand | Cells | None] = (None, None),
    bias_offset: int = 0,
) -> Cells:
    """With `onto`, the product is added to those accumulators, and the bias is not."""
    tiling, settings = tiling_of(core, mm), settings_of(core, mm)
    a, b = operands
    if mm.a.format == "SCALAR" and settings.scalar_a:
        a = settings.scalar_a.broadcast_to((len(block.rows), len(block.depth)))
    a, b = a or Operand.of(core, mm, tiling, "A"), b or Operand.of(core, mm, tiling, "B")
    left = a if isinstance(a, Cells) else a.read(core, mm, block.rows, block.depth)
    right = b if isinstance(b, Cells) else b.read(core, mm, block.cols, block.depth)
    scales = addend = None
    if mm.a.scale_format and isinstance(a, Operand) and isinstance(b, Operand):
        scales = (
            a.scales(core, mm, block.rows, block.depth),
            b.scales(core, mm, block.cols, block.depth).transpose(),
        )
    if (bias := settings.sources.get("Bias")) and not (onto or block.depth.start):
        addend = convert(read_row(core, bias, block.cols, bias_offset), mm.accumulator)
    before_multiplying(core, mm)
    if onto:
        with core.on(Pipe.M):
            addend = core.read(onto)
    return product(
        left,
        right.transpose(),
        mm.accumulator,
        addend,
        scales=scales,
        tf32=tf32_in_ctrl(core) if mm.a.element is f32 else None,
        is_hf32=core.target is not A5,
        saturate=mm.accumulator is f32 and ctrl_bit(core, FLOATS_OVERFLOW) is False,
    )


def own_accumulator(core: Core, mm: Matmul) -> Pointer:
    """The library's part of L0C."""
    tiling, element = tiling_of(core, mm), mm.accumulator
    size = round_up(tiling.base_m, FRACTAL_ROWS) * round_up(tiling.base_n, FRACTAL_ROWS) * element.size
    return Pointer(core.allocate(f"the accumulator of {mm.name}", Space.L0C, size, (core, mm)), element)


def accumulators(start: Pointer, block: Block) -> Place:
    row_bytes, m = FRACTAL_ROWS * start.element.size, len(block.rows)
    strip_bytes = round_up(m, FRACTAL_ROWS) * row_bytes
    return columns_in_strips(start, [(m, row_bytes)], len(block.cols), FRACTAL_ROWS, strip_bytes)


def narrowed(core: Core, mm: Matmul, block: Block, total: Cells) -> Cells:
    """As the fixpipe gives it out. Only some pairs of types heed a quantisation."""
    settings, to = settings_of(core, mm), mm.c.element
    needs_quant = to.size == 1 or (mm.accumulator is i32 and to is not i32)
    quant = None
    if needs_quant or (mm.a.element.size == 1 and mm.a.element.is_float and not mm.a.scale_format):
        words = settings.sources.get("QuantVector")
        quant = read_row(core, words, block.cols) if words else settings.quant_word
        if words:
            hand_over(
                core, Pipe.MTE1 if is_served(core) or words.start.space is Space.L1 else Pipe.MTE2, Pipe.FIX
            )
    if needs_quant and quant is None:
        fix = "Call SetQuantScalar or SetQuantVector first."
        raise Fault(
            "constraint", f"{mm.name} has no scale with which to turn {mm.accumulator} into {to}", fix
        )
    if mm.accumulator is f32 and to.size > 1 and not to.is_float:
        raise Fault("constraint", f"a Matmul of {mm.a.element} cannot give {to}")
    return Arithmetic(quant=quant, relu=mm.has_relu).apply(core, total, to)


def c_pitch(core: Core, mm: Matmul) -> int:
    """The elements from one row of C to the next."""
    width = settings_of(core, mm).c_width or tiling_of(core, mm).n
    return round_up(width, per_block(mm.c.element)) if mm.c.format == "ND_ALIGN" else width


class Destination(NamedTuple):
    tensor: Source
    atomic: int = 0
    is_sequential: bool = False
    """The block lies at its start, as a matrix of its own."""
    offset: int = 0
    """In elements, to one matrix of a batch."""
    pitch: int = 0
    """In elements, where the batch's layout gives it."""

    def store(self, core: Core, mm: Matmul, block: Block, cells: Cells) -> None:
        """On the pipe that the core is on."""
        start, tiling = self.tensor.start, tiling_of(core, mm)
        if self.atomic not in (0, *_ATOMICS):
            raise Fault(
                "constraint", f"enAtomic is {self.atomic}", "1 adds, 2 keeps the larger, 3 the smaller."
            )
        if start.space is not Space.GM:
            aligned(core, start)
        if start.space is Space.UB and (mm.is_shared or mm.policy.startswith("Split")):
            self._store_halves(core, mm, block, cells)
            return
        if start.space is Space.UB and not is_served(core):
            start = in_subblock(core, start, settings_of(core, mm).subblock)
        if mm.c.format == "ND_ALIGN" and (spare := -len(block.cols) % per_block(start.element)):
            cells = concatenate([cells, Cells.of(np.zeros((len(block.rows), spare)), cells.element)])
        place = self._place(core, mm, start, block.rows.start, block.cols.start, cells.shape)
        if mm.policy.startswith("Trian"):
            down = np.array(block.rows)[:, None] // tiling.base_m
            across = (block.cols.start + np.arange(cells.shape[1])) // tiling.base_n
            place = place.where(down <= across if mm.policy == "TrianUpper" else down >= across)
        is_atomic = self.atomic and start.space is Space.GM
        mode = AtomicMode(_ATOMICS[self.atomic], start.element) if is_atomic else None
        if is_served(core) and not mode:  # This core's own atomic mode is not the cube core's.
            core.write(place, cells)
        else:
            atomics.store(core, place, cells, mode)

    def _place(
        self, core: Core, mm: Matmul, start: Pointer, row: int, col: int, shape: tuple[int, ...]
    ) -> Place:
        tiling, (m, n), unit = tiling_of(core, mm), shape, per_block(start.element)
        height, width = tiling.m, self.pitch or c_pitch(core, mm)
        if self.is_sequential:
            row, col, height, width = 0, 0, m, n
        order: Order = "nz2nd"
        if mm.c.format == "NZ":
            strip = unit if mm.splits_channels or start.element.size == 1 else FRACTAL_ROWS
            height = round_up(height, FRACTAL_ROWS) if self.is_sequential or mm.splits_channels else height
            order, stride, offset = "nz2nz", height * strip, col * height + row * strip
        elif mm.c.format == "COLUMN_MAJOR":
            require_rows_apart(core, "C", n, row + m, height)
            order, stride, offset = "nz2dn", height, col * height + row
        else:
            stride = round_up(width, unit) if mm.c.format == "ND_ALIGN" else width
            require_rows_apart(core, "C", m, col + n, stride)
            offset = row * stride + col
        walk = Walk(m, n, 0, stride, order, splits_channels=mm.splits_channels)
        return check_reach(
            core, self.tensor, walk.destination(start.plus(self.offset + offset), m, n), "writes"
        )

    def _store_halves(self, core: Core, mm: Matmul, block: Block, cells: Cells) -> None:
        """Each vector core gets half of each base block."""
        by_rows, start, tiling = mm.policy != "SplitN", self.tensor.start, tiling_of(core, mm)
        is_first = not (block.rows.start or block.cols.start)
        if not (self.is_sequential or (by_rows and mm.c.format != "NZ") or is_first):
            raise Fault(
                "unsupported", "ptodbg models this split of several blocks only as a sequential write"
            )
        if len(block.rows) > tiling.base_m or len(block.cols) > tiling.base_n:
            for each in blocks_of(mm, tiling):
                part = cells[each.rows.start : each.rows.stop, each.cols.start : each.cols.stop]
                self._store_halves(core, mm, each, part)
            return
        if is_served(core):
            core.assume(
                "Both vector cores are taken to give a shared Matmul the same tensors and shapes.",
                "The chip heeds only the first core's.",
            )
        halved = self if by_rows else self._replace(pitch=c_pitch(core, mm) // 2)
        for subblock, half in shared_out(
            cells, "dual_mode_split_m" if by_rows else "dual_mode_split_n"
        ).items():
            if not is_served(core) or subblock == core.subblock:
                its = in_subblock(core, start, subblock)
                core.write(
                    halved._place(core, mm, its, block.rows.start // 2, block.cols.start, half.shape), half
                )
