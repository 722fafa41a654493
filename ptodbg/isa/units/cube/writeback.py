"""One pass of the fixpipe: which elements of L0C it takes, and where it puts them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ptodbg.isa.units import atomics
from ptodbg.isa.units.ctrl import AtomicMode
from ptodbg.isa.units.cube.addressing import (
    FRACTAL_ROWS,
    QUANT_BANK,
    SLOPE_BANK,
    aligned,
    columns_in_strips,
    grid,
    in_bank,
    in_subblock,
)
from ptodbg.isa.units.fixpipe import Saturation, VectorCores, drain, saturation_in_ctrl, shared_out
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import (
    Element,
    bf16,
    f8e4m3,
    f8e5m2,
    f16,
    f32,
    hif8,
    i4x2,
    i8,
    i16,
    i32,
    u8,
    u32,
    u64,
)
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

Order: TypeAlias = Literal["nz2nd", "nz2dn", "nz2nz"]
Sharing: TypeAlias = Literal["split_m", "split_n"]
_SHIFTS_FIRST = 36


class Quant(NamedTuple):
    source: Element
    destinations: tuple[Element, ...]
    payload: Literal["none", "vec", "scalar"] = "none"
    is_modelled: bool = True


def _pair(name: str, source: Element, *destinations: Element, is_modelled: bool = True) -> dict[str, Quant]:
    return {
        f"{name}_vec": Quant(source, destinations, "vec", is_modelled),
        f"{name}_scalar": Quant(source, destinations, "scalar", is_modelled),
    }


QUANT_MODES = {
    "f32_f16": Quant(f32, (f16,)),
    **_pair("qf322hif8_pre", f32, hif8, f8e4m3, f8e5m2),
    **_pair("qf322hif8_pre_hybrid", f32, hif8, f8e4m3, f8e5m2, is_modelled=False),
    **_pair("deqs32_int", i32, i32, u32, is_modelled=False),
    **_pair("req8", i32, i8, u8),
    **_pair("deqf16", i32, f16),
    **_pair("qf322fp8_pre", f32, f8e4m3, f8e5m2, hif8),
    **_pair("qf322f32_pre", f32, f32),
    "f32_bf16": Quant(f32, (bf16,)),
    **_pair("qf162b8_pre", f32, i8, u8, is_modelled=False),
    **_pair("qf162s4_pre", f32, i4x2, is_modelled=False),
    **_pair("req4", i32, i4x2, is_modelled=False),
    **_pair("qf322b8_pre", f32, i8, u8),
    **_pair("qf322s4_pre", f32, i4x2, is_modelled=False),
    **_pair("deqs16", i32, i16, is_modelled=False),
    **_pair("qf162s16_pre", i32, i16, is_modelled=False),
    **_pair("qf322f16_pre", f32, f16),
    **_pair("qf322bf16_pre", f32, bf16),
    **_pair("qs322bf16_pre", i32, bf16),
}
"""In the order of the hardware's codes, from 1."""


@dataclass(frozen=True)
class Arithmetic:
    """A pointer stands for a table in FB, with an entry for each column."""

    mode: str | None = None
    quant: Cells | Pointer | None = None
    relu: bool = False
    slope: Cells | Pointer | None = None
    clip: Cells | None = None
    saturation: Saturation | None = None

    def result_type(self, src: Element, dst: Element) -> Element:
        """The mode decides what is stored, whatever the pointer's type says."""
        if self.mode is None:
            return src
        _, destinations, _, is_modelled = QUANT_MODES[self.mode]
        if not is_modelled:
            message = (
                f"ptodbg does not model the quantisation mode {self.mode}, whose arithmetic is not published"
            )
            raise Fault("unsupported", message)
        return dst if dst in (i8, u8) and dst in destinations else destinations[0]

    def apply(self, core: Core, acc: Cells, to: Element) -> Cells:
        quant = _parameter(core, self.quant, QUANT_BANK, u64, acc.shape[-1])
        slope = _parameter(core, self.slope, SLOPE_BANK, f32, acc.shape[-1])
        if core.target is A2A3 and acc.element is i32 and quant is not None:
            _require_no_shift(quant)
        saturation = self.saturation or saturation_in_ctrl(core)
        return drain(acc, to, quant, relu=self.relu, slope=slope, clip=self.clip, saturation=saturation)


@dataclass(frozen=True)
class Walk:
    """Source strides count rows of 16 accumulators, and destination strides elements."""

    m: int
    n: int
    src_stride: int
    dst_stride: int
    order: Order = "nz2nd"
    row_stride: int = 1
    splits_channels: bool = False
    repeats: tuple[int, ...] = (1, 0, 0)

    def source(self, start: Pointer) -> Place:
        row = FRACTAL_ROWS * start.element.size
        outer = [(self.repeats[0], self.repeats[1] * row), (self.m, self.row_stride * row)]
        return columns_in_strips(start, outer, self.n, FRACTAL_ROWS, self.src_stride * row)

    def destination(self, start: Pointer, m: int, n: int) -> Place:
        size = start.element.size
        repeats, stride = (self.repeats[0], self.repeats[2] * size), self.dst_stride * size
        if self.order == "nz2nd":
            return grid(start, repeats, (m, stride), (n, size))
        if self.order == "nz2dn":
            return grid(start, repeats, (m, size), (n, stride))
        width = BLOCK_BYTES // size if self.splits_channels or size == 1 else FRACTAL_ROWS
        if size > 1 or n % width != FRACTAL_ROWS:
            return columns_in_strips(start, [repeats, (m, width * size)], n, width, stride)
        # Strips of bytes merge in pairs, and an odd one stays 16 wide.
        repeat, row, col = np.ogrid[: self.repeats[0], :m, :n]
        row_bytes = np.where(col < n - FRACTAL_ROWS, width, FRACTAL_ROWS)
        return start.picks(repeat * repeats[1] + col // width * stride + row * row_bytes + col % width)


def write_back(
    core: Core,
    src: Pointer,
    dst: Pointer,
    walk: Walk,
    arithmetic: Arithmetic,
    *,
    unit_flag: bool = False,
    subblocks: int | Sharing = 0,
    atomic: AtomicMode | None = None,
) -> None:
    if unit_flag:
        core.fence("unit_flag")
    if dst.space is not Space.GM:
        aligned(core, dst)
    to = arithmetic.result_type(src.element, dst.element)
    result = arithmetic.apply(core, core.read(walk.source(src)), to)
    if dst.space is Space.UB:
        for subblock, part in _shared_out(result, subblocks).items():
            core.write(walk.destination(in_subblock(core, dst, subblock).cast(to), *part.shape[1:]), part)
        return
    atomics.store(core, walk.destination(dst.cast(to), walk.m, walk.n), result, atomic)


def _shared_out(result: Cells, subblocks: int | Sharing) -> dict[int, Cells]:
    if isinstance(subblocks, int):
        return {subblocks & 1: result}
    mode: VectorCores = "dual_mode_split_m" if subblocks == "split_m" else "dual_mode_split_n"
    return shared_out(result, mode)


def _parameter(core: Core, given: Cells | Pointer | None, bank: int, entry: Element, n: int) -> Cells | None:
    if not isinstance(given, Pointer):
        return given
    table = in_bank(core, aligned(core, given, FRACTAL_ROWS * entry.size), bank)
    return core.read(grid(table.cast(entry), (n, entry.size)))


def _require_no_shift(words: Cells) -> None:
    if (words.values >> _SHIFTS_FIRST & 1).any():
        message = f"ptodbg does not model the shift that bit {_SHIFTS_FIRST} of a quantisation word asks for"
        raise Fault("unsupported", message)
