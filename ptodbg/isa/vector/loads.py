"""Aligned loads from UB into registers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ptodbg.isa.define.rules import in_space
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.vector.addressing import accessed, advanced, returns_base, sized_like
from ptodbg.isa.vector.lanes import spread
from ptodbg.isa.vector.micro import Results, micro
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES
from ptodbg.machine.values import Address, Pointer
from ptodbg.numerics.elements import Element
from ptodbg.program.types import RegisterType, Space

Distribution: TypeAlias = Literal[
    "NORM", "BRC_B8", "BRC_B16", "BRC_B32", "BRC_BLK", "US_B8", "US_B16", "DS_B8", "DS_B16",
    "UNPK_B8", "UNPK_B16", "UNPK_B32", "UNPK4", "E2B_B16", "E2B_B32",
]  # fmt: skip
PairDistribution: TypeAlias = Literal["DINTLV_B8", "DINTLV_B16", "DINTLV_B32", "BDINTLV"]


class _Shape(NamedTuple):
    """How a distribution fills a register."""

    unit: int | None
    """The bytes of each element that it reads, or None for the register's own."""
    size: int
    """The bytes that it reads in all."""
    widen: Callable[[Cells, int], Cells]
    """Makes so many times as many elements of them."""
    step: int = 1


def _repeat(cells: Cells, times: int) -> Cells:
    return cells.moved(lambda array: array.repeat(times))


def _tile(cells: Cells, times: int) -> Cells:
    return cells.moved(lambda array: np.tile(array, times))


_HALF, _BLOCKS = REGISTER_BYTES // 2, REGISTER_BYTES // BLOCK_BYTES
_SHAPES = {
    "NORM": _Shape(None, REGISTER_BYTES, _repeat),
    "BRC_BLK": _Shape(None, BLOCK_BYTES, _tile),
    "UNPK4": _Shape(1, REGISTER_BYTES // 4, spread),
    **{f"BRC_B{8 * unit}": _Shape(unit, unit, _repeat) for unit in (1, 2, 4)},
    **{f"US_B{8 * unit}": _Shape(unit, _HALF, _repeat) for unit in (1, 2)},
    **{f"DS_B{8 * unit}": _Shape(unit, REGISTER_BYTES, _repeat, step=2) for unit in (1, 2)},
    **{f"UNPK_B{8 * unit}": _Shape(unit, _HALF, spread) for unit in (1, 2, 4)},
    **{f"E2B_B{8 * unit}": _Shape(unit, _BLOCKS * unit, _repeat) for unit in (2, 4)},
}


def load(core: Core, src: Pointer, element: Element, dist: Distribution = "NORM") -> Cells:
    unit, size, widen, step = _SHAPES[dist]
    unit = unit or element.size
    require_aligned(core, src, min(size, BLOCK_BYTES))
    place = src.window((size // unit,), (unit * step,), sized_like(src.element, unit))
    cells = core.read(place, may_overhang=size > unit)
    return reinterpret(cells if size == REGISTER_BYTES else widen(cells, REGISTER_BYTES // size), element)


def load_pair(core: Core, src: Pointer, element: Element, dist: PairDistribution) -> tuple[Cells, Cells]:
    """The even elements or blocks of two registers' worth, and the odd ones."""
    require_aligned(core, src)
    unit = element.size if dist == "BDINTLV" else int(dist.removeprefix("DINTLV_B")) // 8
    run = BLOCK_BYTES // unit if dist == "BDINTLV" else 1
    place = src.window([2 * REGISTER_BYTES // unit], element=sized_like(src.element, unit))
    runs = core.read(place, may_overhang=True).reshape(-1, 2, run)
    return reinterpret(runs[:, 0].reshape(-1), element), reinterpret(runs[:, 1].reshape(-1), element)


_POST_UPDATE = "With a pointer among its results it accesses src itself, and returns src + offset."


@micro(
    "vlds",
    "result[i] = src[offset + i], spread over the lanes as dist says",
    in_space("src", Space.UB),
    returns_base("src", 1),
    note="BRC repeats one element or block, US each element twice and E2B each over a block. DS takes every "
    f"other element, and UNPK zero-extends. {_POST_UPDATE}",
)
def _vlds(
    core: Core,
    src: Address,
    offset: int,
    *,
    dist: Distribution = "NORM",
    result: RegisterType,
    results: Results,
) -> Cells | tuple[Cells, Address]:
    shift = offset * src.element.size
    loaded = load(core, accessed(src, shift, len(results) > 1), result.element, dist)
    return (loaded, advanced(src, shift)) if results[1:] else loaded


@micro(
    "vldsx2",
    "low[i] = src[offset + 2i], high[i] = src[offset + 2i + 1]",
    in_space("src", Space.UB),
    returns_base("src", 2),
    Rule("low and high have the same type", lambda o: o.results[0] == o.results[1]),
    note=f"BDINTLV alternates 32-byte blocks instead. {_POST_UPDATE}",
)
def _vldsx2(
    core: Core, src: Address, offset: int, *, dist: PairDistribution, low: RegisterType, results: Results
) -> tuple[Cells, Cells, Address]:
    shift = offset * src.element.size
    return *load_pair(core, accessed(src, shift, len(results) > 2), low.element, dist), advanced(src, shift)
