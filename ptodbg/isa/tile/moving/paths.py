"""The data paths between on-chip memories. TMOV, TEXTRACT and TINSERT each pick a window and use one."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ptodbg.isa.define.verify import Operands
from ptodbg.isa.families import convert
from ptodbg.isa.tile.cube.fractals import check_packing, flat, in_bytes_along_k, packed
from ptodbg.isa.units.fixpipe import ReluMode, VectorCores, drain, shared_out
from ptodbg.isa.units.matmul import SCALES_OF
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import f32
from ptodbg.program.types import Layout, Space

CUBE_INPUTS = (*SCALES_OF, *SCALES_OF.values())
_VECTOR_BYTES = 512


def pipe_between(o: Operands) -> Pipe:
    """FIX out of L0C or into the scaling buffer, MTE1 out of L1, MTE3 from UB to L1, and V within UB"""
    if o.src.space is Space.L0C or o.dst.space is Space.SCALING:
        return Pipe.FIX
    if o.src.space is Space.L1:
        return Pipe.MTE1
    return Pipe.MTE3 if o.dst.space is Space.L1 else Pipe.V


# L1 to L0


def load_cube_input(core: Core, src: Tile, dst: Tile, row: int = 0, col: int = 0) -> None:
    """Whole fractals: all of dst, or if it is compact those of its valid region."""
    if row or col:
        row, col = _on_fractal_edges(core, src, row, col)
    is_transposed = src.type.layout.inner_row_major != dst.type.layout.inner_row_major
    if src.type.rows == 1:
        cells = core.read(src.window(*in_bytes_along_k(src, *dst.valid), *in_bytes_along_k(src, row, col)))
        core.write(flat(dst, *cells.shape), cells)
        return
    # The chip transposes bytes only in the compact way.
    is_compact = dst.type.compact == "normal" or (is_transposed and dst.element.size == 1)
    rows, cols = map(min, dst.type.packed(*dst.valid).shape, dst.shape) if is_compact else dst.shape
    if not is_compact:
        check_packing(core, dst, *dst.valid)
    cells = core.read(src.window(*in_bytes_along_k(src, rows, cols), *in_bytes_along_k(src, row, col)))
    if is_transposed and dst.element.is_packed:
        cells = _paired_the_other_way(cells, src.type.layout.inner_row_major)
    core.write(packed(dst, *cells.shape), cells)


def _on_fractal_edges(core: Core, src: Tile, row: int, col: int) -> tuple[int, int]:
    height, width = (1, _VECTOR_BYTES // src.element.size) if src.type.rows == 1 else src.type.fractal_shape
    if src.element.is_packed:
        height, width = (2 * height, width) if src.type.layout is Layout.ZN else (height, 2 * width)
    edges = row - row % height, col - col % width
    if edges != (row, col):
        message = f"[{row}, {col}] lies inside a {height}×{width} fractal of src, "
        message += f"so the chip starts at {list(edges)}"
        core.report(
            "misaligned", message, f"Use a row that is a multiple of {height}, and a column of {width}."
        )
    return edges


def _paired_the_other_way(cells: Cells, is_along_rows: bool) -> Cells:
    if is_along_rows:
        return convert(convert(cells, f32).transpose(), cells.element).transpose()
    return convert(convert(cells.transpose(), f32).transpose(), cells.element)


# UB to L1


def copy_row_major(core: Core, source: Place, dst: Tile, row: int, col: int, pitch: int) -> None:
    """The path to L1 moves bytes, so rows stay rows whatever dst says."""
    size = dst.element.size
    if dst.type.layout.is_fractal and dst.type.rows > 1 and dst.type.cols > dst.type.fractal_shape[1]:
        message = (
            f"src is row-major and dst is {dst.type.layout}, but the copy to L1 does not rearrange bytes"
        )
        core.report("target-dependent", message, "First tmov src to an NZ tile in UB.")
    start = dst.pointer.plus(row * pitch + col)
    core.write(start.window(source.shape, (pitch * size, size)), core.read(source))


# L0C to L1 or UB


class Fixpipe(NamedTuple):
    """The options of a move out of the accumulator."""

    fp: Tile | None
    pre_quant_scalar: Cells | None
    vector_cores: VectorCores | None
    relu: ReluMode

    def applies_to(self, src: Tile) -> bool:
        return src.type.space is Space.L0C or self != _PLAIN

    @property
    def is_split(self) -> bool:
        return self.vector_cores in ("dual_mode_split_m", "dual_mode_split_n")

    def move(self, core: Core, source: Place, dst: Tile, row: int = 0, col: int = 0, first: int = 0) -> None:
        """To [row, col] of dst. `first` is the entry of fp for the first column."""
        quant = self.pre_quant_scalar
        if self.fp:
            quant = core.read(self.fp.pointer.plus(first).window((1, source.shape[1])))
        cells = drain(core.read(source), dst.element, quant, relu=self.relu == "normal_relu")
        for subblock, share in shared_out(cells, self.vector_cores or "single_mode_vec0").items():
            buffer = core.counterpart(dst.buffer, subblock) if dst.type.space is Space.UB else dst.buffer
            rows, cols = share.shape
            place = replace(dst, buffer=buffer).window(rows, cols, row, col)
            place.owner = dst
            core.write(place, share)


_PLAIN = Fixpipe(None, None, None, "no_relu")
