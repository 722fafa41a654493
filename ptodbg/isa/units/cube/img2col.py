"""Image to column: a feature map in L1, unfolded into the matrix that a convolution multiplies.

The map is C1×H×W×C0. The matrix has a row for each position of the filter, and its columns run over C1, the
filter's height and width, and C0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ptodbg.isa.families import move
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Fault


class Slide(NamedTuple):
    """How the filter moves along one axis of the map."""

    size: int
    before: int
    after: int
    filter: int
    stride: int
    dilation: int

    @property
    def positions(self) -> int:
        room = self.before + self.size + self.after - (self.filter - 1) * self.dilation - 1
        return room // self.stride + 1

    def source(self, position: Array, tap: Array) -> Array:
        return np.asarray(position * self.stride + tap * self.dilation - self.before)

    def holds(self, index: Array) -> Array:
        return np.asarray((index >= 0) & (index < self.size))


class Image(NamedTuple):
    start: Pointer
    channels: int
    pad: Cells
    boundary: int = 0
    """The address at which reading goes on from the start of L1, or 0 for none."""


def unfolded(core: Core, image: Image, down: Slide, across: Slide, rows: Array, cols: Array) -> Cells:
    """These rows and columns of the matrix. Whatever lies outside it is undefined."""
    src, channels, pad, boundary = image
    if not (down.stride and across.stride):
        raise Fault("unsupported", "ptodbg does not model a filter that moves by a stride of 0")
    if min(down.positions, across.positions) < 1:
        raise Fault("constraint", "the filter is larger than the padded feature map")
    c0 = min(channels, per_block(src.element))
    if channels % c0:
        message = f"ptodbg does not model how the last {channels % c0} of {channels} channels lie in L1"
        raise Fault("unsupported", message, f"Fill the channels up to a multiple of {c0}.")
    c1, tap = np.divmod(cols // c0, down.filter * across.filter)
    y = down.source(rows[:, None] // across.positions, tap // across.filter)
    x = across.source(rows[:, None] % across.positions, tap % across.filter)
    in_matrix = (rows[:, None] < down.positions * across.positions) & (c1 < channels // c0)
    in_map = in_matrix & down.holds(y) & across.holds(x)
    offsets = (((c1 * down.size + y) * across.size + x) * c0 + cols % c0) * src.element.size
    if boundary:
        offsets = (src.offset + offsets) % boundary - src.offset
    data = core.read(src.picks(offsets, in_map), may_overhang=True)
    if in_map.all():
        return data
    outside = core.poison(src.element)
    return move(
        lambda pixels, padding, rest: np.where(in_map, pixels, np.where(in_matrix, padding, rest)),
        data,
        pad,
        outside,
    )
