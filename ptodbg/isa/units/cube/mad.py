"""MAD: the matrix product of what lies in L0A and L0B, into L0C."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.families import elementwise
from ptodbg.isa.units.ctrl import FLOATS_OVERFLOW, ctrl_bit
from ptodbg.isa.units.cube.addressing import (
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    INDICES_PER_BYTE,
    aligned,
    columns_in_strips,
    fractals,
    grid,
    indices_of,
    row_major_fractals,
    scales_of,
)
from ptodbg.isa.units.matmul import MX_GROUP, product
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import Array, f8e8m0, i32
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.types import Layout

Saturation: TypeAlias = Literal["sat", "nosat"]


@dataclass(frozen=True)
class Mad:
    """What every spelling comes down to."""

    m: int
    n: int
    k: int
    is_mx: bool
    accumulates: bool
    bias: Pointer | None
    unit_flag: bool
    disable_gemv: bool
    saturation: Saturation | None = None
    tf32: Rounding | None = None
    aligns_k: bool = False
    """In a2a3's L0A, K is then filled up to 16 even for f32, as a transposing load leaves it."""
    is_sparse: bool = False
    """Then rhs holds two of each four numbers along K."""

    @property
    def is_gemv(self) -> bool:
        """Then the one row of lhs is contiguous, and so are its scales."""
        return self.m == 1 and not self.disable_gemv

    def run(self, core: Core, lhs: Pointer, rhs: Pointer, dst: Pointer) -> None:
        if self.unit_flag:
            core.fence("unit_flag")
        if not (self.m and self.n and self.k):
            return
        aligned(core, dst, FRACTAL_ROWS * dst.element.size)
        saturates = dst.element.is_float and (
            self.saturation == "sat" if self.saturation else ctrl_bit(core, FLOATS_OVERFLOW) is False
        )
        left = core.read(self._left(core, aligned(core, lhs, FRACTAL_BYTES)))
        right = self._right(core, aligned(core, rhs, FRACTAL_BYTES)).transpose()
        result, padding = self._places(dst)
        addend = core.read(result) if self.accumulates else None
        if self.bias:
            addend = core.read(grid(self.bias.cast(dst.element), (self.n, dst.element.size)))
        scales = None
        if self.is_mx:
            scales = (
                self._scales(core, lhs, self.m, self.is_gemv),
                self._scales(core, rhs, self.n, False).transpose(),
            )
        is_hf32 = core.target is A2A3
        total = product(
            left,
            right,
            dst.element,
            addend,
            scales=scales,
            tf32=self.tf32,
            is_hf32=is_hf32,
            saturate=saturates,
        )
        core.write(result, total)
        if padding:
            core.clobber(padding)

    def _across(self, operand: Pointer) -> int:
        return ceil_div(self.k, 2) if operand.element.is_packed else self.k

    def _left(self, core: Core, start: Pointer) -> Place:
        cols = self._across(start)
        if self.is_gemv:
            return grid(start, (1, 0), (cols, start.element.size))
        if core.target.left_layout is Layout.NZ:
            return fractals(start, self.m, cols)
        filled = round_up(cols, FRACTAL_ROWS) if self.aligns_k else cols
        return row_major_fractals(start, self.m, cols, ceil_div(filled, per_block(start.element)))

    def _right(self, core: Core, start: Pointer) -> Cells:
        if not self.is_sparse:
            return core.read(fractals(start, self.n, self._across(start)))
        kept, row_bytes = self.k // 2, BLOCK_BYTES // INDICES_PER_BYTE
        weights, strip = core.read(fractals(start, self.n, kept)), round_up(self.n, FRACTAL_ROWS) * row_bytes
        packed = columns_in_strips(
            indices_of(core, start), [(self.n, row_bytes)], kept // INDICES_PER_BYTE, row_bytes, strip
        )
        return _spread_out(weights, core.read(packed))

    def _scales(self, core: Core, data: Pointer, rows: int, is_contiguous: bool) -> Cells:
        start, groups = scales_of(core, data, f8e8m0), ceil_div(self.k, MX_GROUP)
        if is_contiguous:
            return core.read(grid(start, (1, 0), (groups, 1)))
        row, group = np.ogrid[:rows, :groups]
        fragment = row // FRACTAL_ROWS * ceil_div(groups, 2) + group // 2
        return core.read(start.picks(fragment * BLOCK_BYTES + row % FRACTAL_ROWS * 2 + group % 2))

    def _places(self, dst: Pointer) -> tuple[Place, Place | None]:
        """The result, and the rest of the 16×16 fractals that it lies in."""
        rows, cols = round_up(self.m, FRACTAL_ROWS), round_up(self.n, FRACTAL_ROWS)
        result = _accumulator(dst, self.m, self.n, rows)
        if (rows, cols) == result.shape:
            return result, None
        row, col = np.ogrid[:rows, :cols]
        return result, _accumulator(dst, rows, cols, rows).where((row >= self.m) | (col >= self.n))


def _spread_out(weights: Cells, indices: Cells) -> Cells:
    """A pair's first index counts from the first of its four places, and its second from the next."""
    pair, place = np.divmod(np.arange(2 * weights.shape[1]), 4)

    def spread(first: Array, second: Array, byte: Array) -> Array:
        both = byte >> pair % 2 * 4
        return np.where(both & 3 == place, first, 0) + np.where((both >> 2 & 3) + 1 == place, second, 0)

    return elementwise(spread, weights[:, 2 * pair], weights[:, 2 * pair + 1], indices[:, pair // 2], to=i32)


def _accumulator(start: Pointer, m: int, n: int, strip_rows: int) -> Place:
    row_bytes = FRACTAL_ROWS * start.element.size
    return columns_in_strips(start, [(m, row_bytes)], n, FRACTAL_ROWS, strip_rows * row_bytes)
