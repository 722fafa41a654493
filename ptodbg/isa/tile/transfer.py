"""Between global memory and tiles."""

from __future__ import annotations

from math import prod

from ptodbg.isa.operands import Out
from ptodbg.isa.records import instruction
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile, View


def _matrix(view: View, rows: int, cols: int) -> Place:
    """The view's leading rows and columns, with all its axes but the last as rows."""
    *outer, width = view.shape
    height = min(rows, prod(outer))
    sizes = [*outer[:-1], height] if outer and height <= outer[-1] and prod(outer[:-1]) == 1 else outer
    return view.window([*sizes, min(cols, width)], (prod(sizes), min(cols, width)))


@instruction("pto.tload", "dst[i, j] = src[i, j]", pipe=Pipe.MTE2)
def _tload(core: Core, src: View, *, dst: Out[Tile]) -> None:
    cells = core.read(_matrix(src, *dst.valid))
    core.write(dst.window(*cells.shape), cells)


@instruction("pto.tstore", "dst[i, j] = src[i, j]", pipe=Pipe.MTE3)
def _tstore(core: Core, src: Tile, *, dst: Out[View]) -> None:
    place = _matrix(dst, *src.valid)
    core.write(place, core.read(src.window(*place.shape)))
