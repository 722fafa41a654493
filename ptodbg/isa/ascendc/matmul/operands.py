"""Where a Matmul finds A, B, their scales and the bias.

A and B are both read as [side, K], where the side is M or N, whichever way round they lie.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ptodbg.isa.ascendc.matmul.objects import Matmul, Matrix, Source, put_source, settings_of, source_of
from ptodbg.isa.ascendc.matmul.serving import fetch
from ptodbg.isa.ascendc.matmul.tiling import Tiling
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units.cube.addressing import FRACTAL_ROWS, columns_in_strips
from ptodbg.isa.units.dma import MAX_16_BITS
from ptodbg.isa.units.matmul import MX_GROUP
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A5, BLOCK_BYTES, Pipe, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array, f32, i8
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

Side: TypeAlias = Literal["A", "B"]
_INDEX_STRIP = 8  # Bytes of a sparse index, each for 8 numbers along K.


def check_reach(core: Core, source: Source, place: Place, verb: str = "reads") -> Place:
    start = source.start
    # An access that leaves its buffer altogether is reported as that.
    if start.end is not None and start.end < place.high <= start.buffer.size:
        size, room = place.high - start.offset, max(start.end - start.offset, 0)
        message = f"{core.step.instruction.op.name} {verb} {size} bytes of {source.name}, which has {room}"
        core.report("out-of-bounds", message, "Check the tensor's offset, and call SetTail on the last core.")
    return place


def require_rows_apart(core: Core, role: str, rows: int, length: int, pitch: int) -> None:
    if rows > 1 and length > pitch:
        message = f"this takes {length} elements of each row of {role}, whose rows are {pitch} apart"
        fix = "The single shape must fit the original one. Check the tiling, SetOrgShape and SetTail."
        core.report("constraint", message, fix)


def height_unit_of(mm: Matmul, side: Side, source: Source) -> int:
    """Outside MDL, a B of bytes in L1 has its K filled up to 32."""
    is_placed = source.start.space is Space.L1 and not (source.is_from_ub or mm.is_mdl)
    is_k_outer_b = side == "B" and not source.is_transposed
    return max(per_block(source.start.element), FRACTAL_ROWS) if is_placed and is_k_outer_b else FRACTAL_ROWS


class Operand(NamedTuple):
    side: Side
    type: Matrix
    source: Source
    single: tuple[int, int]
    """[side, K] of this core's part."""
    whole: tuple[int, int]
    """[side, K] of the matrix that it lies in."""
    offset: int = 0
    """In elements, to one matrix of a batch."""
    height_unit: int = FRACTAL_ROWS
    """What the rows of a strip in NZ are filled up to."""

    @classmethod
    def of(cls, core: Core, mm: Matmul, tiling: Tiling, side: Side) -> Operand:
        source = source_of(core, mm, f"Tensor{side}")
        if side == "A":
            type, single, whole = mm.a, (tiling.single_m, tiling.single_k), (tiling.m, tiling.ka)
        else:
            type, single, whole = mm.b, (tiling.single_n, tiling.single_k), (tiling.n, tiling.kb)
        is_in_l1 = source.start.space is Space.L1 and not source.is_from_ub
        if is_in_l1 and type.format == "ND":  # L1 holds fractals, whatever the type says.
            type = type._replace(format="NZ")
        follows_original = source.start.space is Space.GM or (mm.is_mdl and core.target is A5)
        whole = whole if follows_original and not source.is_from_ub else single
        return cls(side, type, source, single, whole, 0, height_unit_of(mm, side, source))

    @property
    def is_k_inner(self) -> bool:
        """Whether neighbours in memory are neighbours along K."""
        return ((self.side == "A") != self.source.is_transposed) != (self.type.format == "COLUMN_MAJOR")

    def read(self, core: Core, mm: Matmul, lines: range, depth: range) -> Cells:
        if self.type.is_sparse:
            return self._expanded(core, mm, lines, depth)
        rows, cols = (lines, depth) if self.is_k_inner else (depth, lines)
        width = self.whole[self.is_k_inner]
        if width > MAX_16_BITS and self.type.format == "ND" and not (core.target is A5 or mm.takes_long_rows):
            message = f"the rows of {self.side} are {width} elements apart, and one copy spans {MAX_16_BITS}"
            core.report("constraint", message, "Set intrinsicsCheck in the MatmulConfig.")
        cells = fetch(core, check_reach(core, self.source, self.place(core, rows, cols)))
        if cells.element.is_packed:
            cells = convert(cells, f32 if cells.element.is_float else i8)[:, : len(cols)]
        return cells if self.is_k_inner else cells.transpose()

    def place(self, core: Core, rows: range, cols: range) -> Place:
        """Of the matrix as it lies."""
        element = self.source.start.element
        height, width = self.whole if self.is_k_inner else self.whole[::-1]
        per_element = 2 if element.is_packed else 1
        start = self.source.start.plus(self.offset // per_element)
        first, count = cols.start // per_element, ceil_div(len(cols), per_element)
        if self.type.format == "NZ":
            strip = per_block(element)
            strip_bytes = round_up(height, self.height_unit) * BLOCK_BYTES
            if first % strip:
                row, col = np.ogrid[rows.start : rows.stop, first : first + count]
                return start.picks(
                    col // strip * strip_bytes + row * BLOCK_BYTES + col % strip * element.size
                )
            start = start.plus_bytes(first // strip * strip_bytes + rows.start * BLOCK_BYTES)
            return columns_in_strips(start, [(len(rows), BLOCK_BYTES)], count, strip, strip_bytes)
        require_rows_apart(core, self.side, len(rows), cols.stop, width)
        pitch = ceil_div(width, per_element) * element.size
        if self.source.is_from_ub and core.target is A5:
            pitch = round_up(pitch, BLOCK_BYTES)
        start = start.plus_bytes(rows.start * pitch + first * element.size)
        return start.window((len(rows), count), (pitch, element.size))

    def scales(self, core: Core, mm: Matmul, lines: range, depth: range) -> Cells:
        """They come in pairs along K, which stay together however the matrix is turned."""
        source = source_of(core, mm, f"TensorScale{self.side}")
        is_whole = source.start.space is Space.GM and not source.is_from_ub
        length, k = self.whole if is_whole else self.single
        pairs = ceil_div(k, 2 * MX_GROUP)
        line, group = np.ogrid[
            lines.start : lines.stop, depth.start // MX_GROUP : ceil_div(depth.stop, MX_GROUP)
        ]
        pair, is_k_inner = group // 2, (self.side == "A") != source.is_transposed
        if self.type.scale_format == "NZ":
            number = (line // FRACTAL_ROWS * pairs + pair) * FRACTAL_ROWS + line % FRACTAL_ROWS
        elif source.is_from_ub:
            raise Fault("unsupported", "ptodbg does not model ND scales in UB", "Give them as NZ, or in GM.")
        else:
            number = line * pairs + pair if is_k_inner else pair * length + line
        return fetch(core, check_reach(core, source, source.start.picks(2 * number + group % 2)))

    def _expanded(self, core: Core, mm: Matmul, lines: range, depth: range) -> Cells:
        """Two numbers of each four are stored. Two bits place each: the first in 0..2, the second in 1..3."""
        if not (self.is_k_inner and self.type.format == "ND"):
            raise Fault("unsupported", "ptodbg models a sparse B only as ND and transposed")
        index, (length, k) = source_of(core, mm, "SparseIndex"), self.whole
        line, at = np.ogrid[lines.start : lines.stop, depth.start : depth.stop]
        byte = at // 8
        where = (
            byte // _INDEX_STRIP * round_up(length, FRACTAL_ROWS) + line
        ) * _INDEX_STRIP + byte % _INDEX_STRIP
        bits = fetch(core, check_reach(core, index, index.start.picks(where)))
        stored = [self.source.start.picks(line * (k // 2) + at // 4 * 2 + which) for which in (0, 1)]

        def placed(first: Array, second: Array, bits: Array) -> Array:
            four = bits >> at // 4 % 2 * 4
            return np.asarray(first * (four & 3 == at % 4) + second * ((four >> 2 & 3) + 1 == at % 4))

        return elementwise(
            placed, *(fetch(core, check_reach(core, self.source, each)) for each in stored), bits
        )


def read_row(core: Core, source: Source, cols: range, offset: int = 0) -> Cells:
    """A bias, or quantisation words."""
    return fetch(core, check_reach(core, source, source.start.plus(offset + cols.start).window((len(cols),))))


def take_from_ub(core: Core, mm: Matmul, role: str, place: Place | None = None) -> None:
    """The cube cannot reach UB, so the library copies the tensor out. Later changes to it are not seen."""
    source = settings_of(core, mm).sources[role]
    start = source.start
    if place is None:
        place = start.window((((start.end or start.buffer.size) - start.offset) // start.element.size,))
    buffer = core.allocate(f"the library's copy of {source.name}", Space.L1, start.buffer.size)
    copy = Pointer(buffer, start.element, start.offset, end=start.end)
    with core.on(Pipe.MTE3):
        core.write(copy.picks(place.offsets() - start.offset), core.read(place))
    put_source(core, mm, role, source._replace(start=copy))
