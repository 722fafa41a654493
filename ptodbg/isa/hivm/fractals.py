"""Matrices in fractals, and the ops that put them in and take them out.

A matrix of rank 2, or 3 with a batch axis, is plain. With two more axes it is in fractals, as the cube unit
wants it: [column of fractals, row of fractals, row in the fractal, column in the fractal]. That
order is zN. In zZ, which MX scales have, the row of fractals comes first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.shaped import Shaped, deliver, name_of, read, read_for
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import overlay
from ptodbg.isa.hivm.atomics import store_out
from ptodbg.isa.hivm.transfers import fill_allocation
from ptodbg.isa.units.dma import zero_padded
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Fault
from ptodbg.program.types import format_shape

Order: TypeAlias = Literal["zN", "zZ"]

FRACTAL_ROWS = 16


def is_fractal(matrix: Cells | View) -> bool:
    return len(matrix.shape) >= 4


def extent(matrix: Cells | View, order: Order = "zN") -> tuple[int, ...]:
    """Its shape as a plain matrix."""
    if not is_fractal(matrix):
        return matrix.shape
    *batch, across, down, height, width = matrix.shape
    if order == "zZ":
        across, down = down, across
    return *batch, down * height, across * width


def swapped(cells: Cells) -> Cells:
    return cells.moved(lambda array: array.swapaxes(-1, -2))


def read_corner(core: Core, matrix: Cells | View, sizes: Sequence[int], order: Order = "zN") -> Cells:
    """Its leading rows and columns, as a plain matrix."""
    indices = _corner(core, matrix, sizes, order)
    return core.read(_part(matrix, indices)) if isinstance(matrix, View) else matrix[indices]


def write_corner(core: Core, matrix: Cells | View, cells: Cells, order: Order = "zN") -> Cells | None:
    """Like `deliver`, for the leading rows and columns alone."""
    if not is_fractal(matrix) and cells.shape == matrix.shape:
        return store_out(core, matrix, cells)
    indices = _corner(core, matrix, cells.shape, order)
    if not isinstance(matrix, View):
        return overlay(matrix, indices, cells)
    return store_out(core, matrix, cells, _part(matrix, indices))


def _corner(core: Core, matrix: Cells | View, sizes: Sequence[int], order: Order) -> tuple[Array, ...]:
    whole = extent(matrix, order)
    if len(sizes) != len(whole) or not all(0 <= n <= limit for n, limit in zip(sizes, whole, strict=True)):
        name = name_of(core, matrix)
        message = f"it needs {format_shape(tuple(sizes))} elements of {name}, which has {format_shape(whole)}"
        raise Fault("out-of-bounds", message, f"Lower the sizes, or make {name} larger.")
    indices = np.ix_(*map(np.arange, sizes))
    if not is_fractal(matrix):
        return indices
    (*batch, row, col), (height, width) = indices, matrix.shape[-2:]
    fractal = (col // width, row // height) if order == "zN" else (row // height, col // width)
    return *batch, *fractal, row % height, col % width


def _part(view: View, indices: Sequence[Array]) -> Place:
    place = view.picks(np.asarray(sum(i * stride for i, stride in zip(indices, view.strides, strict=True))))
    place.overrun = view.place.overrun
    return place


def _ranks(plain: str, fractal: str) -> Rule:
    def holds(o: Operands) -> bool:
        return o[fractal].rank == o[plain].rank or (o[plain].rank, o[fractal].rank) in ((2, 4), (3, 5))

    return Rule(f"{fractal} has the rank of {plain}, or two more", holds, kind="unsupported")


@instruction(
    "hivm.hir.nd2nz",
    "dst = src, in fractals",
    pipe=Pipe.MTE2,
    rules=[same_element("src dst"), _ranks("src", "dst")],
    ignores=(MARKS, "dst_continuous"),
    segments="src dst pad_value init_condition",
    note="Zeros fill each row to the edge of its last fractal. Where the ranks are equal it is a plain copy.",
)
def _nd2nz(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    init_out_buffer: bool = False,
    pad_value: Scalar | None = None,
    init_condition: bool = True,
) -> Cells | None:
    if init_out_buffer and init_condition:
        fill_allocation(core, dst, pad_value)
    if len(src.shape) == len(dst.shape):
        return deliver(core, dst, read_for(core, dst, src))
    return write_corner(core, dst, zero_padded(read(core, src), dst.shape[-1]))


def _out_of_fractals(core: Core, src: Shaped, *, dst: Out[Shaped]) -> Cells | None:
    is_plain_copy = len(src.shape) == len(dst.shape)
    cells = read_for(core, dst, src) if is_plain_copy else read_corner(core, src, dst.shape)
    return store_out(core, dst, cells)


for _name, _pipe in (("nz2nd", Pipe.MTE3), ("l12ub", Pipe.MTE1)):
    instruction(
        f"hivm.hir.{_name}",
        "dst = src, out of its fractals",
        pipe=_pipe,
        rules=[same_element("src dst"), _ranks("dst", "src")],
        ignores=[MARKS],
        segments="src dst",
    )(_out_of_fractals)
