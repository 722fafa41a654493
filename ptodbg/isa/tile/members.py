"""What C++ does to a tile or a view, and MLIR has no op for."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import same
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.tile.cube.fractals import k_aligned
from ptodbg.isa.units.ctrl import TF32_AWAY_BIT, TF32_BIT, set_ctrl_bits
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A5, Pipe, per_block
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.traits import Trait


@instruction(
    "pto.tsubview",
    "dst moves onto the bytes of src, from [index_row, index_col] on",
    rules=[same("src dst", "memory", lambda tile: tile.space)],
    note="dst keeps its own strides. The library counts rows and columns as if src had no fractals.",
)
def _tsubview(core: Core, src: Tile, index_row: int, index_col: int, *, dst: Out[Tile]) -> None:
    rows, cols = src.shape
    skipped = (
        index_row * cols + index_col if src.type.layout.outer_row_major else index_col * rows + index_row
    )
    core.rebind(dst, Tile.at(dst.type, src.buffer, src.pointer.plus(skipped).offset, src.allocation))


@instruction(
    "pto.tmov.nd2nz",
    "NZ fractals at dst, height rows to a column of them = the rows × cols matrix at src",
    pipe=Pipe.V,
    rules=[Rule("the target is a5", lambda o: o.target is A5)],
    note="TMovToVecNd2Nz, the part of TMOV that kernels also call by themselves.",
)
def _tmov_nd2nz(
    core: Core, dst: Out[Pointer], src: Pointer, rows: int, cols: int, pitch: int, height: int
) -> None:
    (row, col), size, c0 = np.ogrid[:rows, :cols], src.element.size, per_block(src.element)
    cells = core.read(src.window((rows, cols), (pitch * size, size)))
    core.write(dst.picks(((col // c0 * height + row) * c0 + col % c0) * size), cells)


declare(
    "pto",
    """
template <typename T, typename Dst, typename Src>
void TMovToVecNd2Nz(__ubuf__ T* dst, __ubuf__ T* src, uint32_t rows, uint32_t cols, uint32_t srcRows) {
    uint32_t height = (rows + 15) / 16 * 16 + (Dst::Compact == CompactMode::RowPlusOne);
    __op("pto.tmov.nd2nz", "dst=", dst, "src=", src, "rows=", srcRows, "cols=", cols,
         "pitch=", +Src::RowStride, "height=", height);
}
""",
)


@instruction(
    "pto.set_k_aligned",
    "whether a2a3's cube takes K in sixteens, for f32 multiplied with tile = is_aligned",
    traits=[Trait.REDESCRIBES],
)
def _set_k_aligned(core: Core, tile: Tile, is_aligned: bool) -> None:
    core.rebind(tile, k_aligned(tile, bool(is_aligned)))


@instruction("pto.get_k_aligned", "result = what pto.set_k_aligned last gave tile, or false")
def _get_k_aligned(core: Core, tile: Tile) -> int:
    return int(tile.type.is_k_aligned)


@instruction(
    "pto.set_mad_mode",
    "the cube rounds f32 operands to TF32 in this way, or with none does not",
    note="a2a3 keeps one bit more than a5, and calls it HF32.",
)
def _set_mad_mode(core: Core, rounding: Literal["CAST_RINT", "CAST_ROUND"] | None = None) -> None:
    set_ctrl_bits(core, rounding is not None, TF32_BIT, 1)
    if rounding:
        set_ctrl_bits(core, rounding == "CAST_ROUND", TF32_AWAY_BIT, 1)


@instruction(
    "pto.set_tensor_view_dim",
    "result = view, with number at that position among its sizes and then its strides",
    traits=[Trait.DESCRIBES],
)
def _set_tensor_view_dim(core: Core, view: View, position: int, number: int) -> View:
    numbers = [*view.shape, *view.strides]
    numbers[position] = number
    return replace(view, shape=tuple(numbers[: view.rank]), strides=tuple(numbers[view.rank :]))
