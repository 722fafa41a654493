"""Elementwise ops on sources with different valid regions. Where only one is valid, its element is copied."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ptodbg.isa.define.hazards import Apart
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same_element, same_valid
from ptodbg.isa.define.verify import Rule, of_the_verifier
from ptodbg.isa.families import elementwise, overlay, poisoned, select
from ptodbg.isa.tile.pointwise import A5_NUMBERS, NUMBERS, deliver_counted, same_shape
from ptodbg.isa.units.compare import Comparison, compared, maximum, minimum
from ptodbg.isa.units.convert import under_ctrl
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import INT16, INT32, Array, Element
from ptodbg.program.types import TileType

_WITHIN_DST = [
    Rule("src0's valid region lies within dst's", lambda o: _within(o.src0, o.dst)),
    Rule("src1's valid region lies within dst's", lambda o: _within(o.src1, o.dst)),
]
_ONE_IS_WHOLE = Rule(
    "src0 or src1 has dst's valid region", lambda o: o.dst.valid in (o.src0.valid, o.src1.valid)
)


def _within(inner: TileType, outer: TileType) -> bool:
    return inner.valid_rows <= outer.valid_rows and inner.valid_cols <= outer.valid_cols


def _copies_first(written: str, source: str) -> Apart:
    return Apart(
        written,
        source,
        f"it copies the other source there first if {source} has fewer valid columns",
        on=A2A3,
        when=lambda o: getattr(o, source).valid[1] < o.dst.valid[1],
    )


_COPIES_FIRST = [_copies_first("dst", "src0"), _copies_first("dst", "src1")]


def _read_pair(core: Core, src0: Tile, src1: Tile, dst: Tile) -> tuple[Cells, Cells]:
    first, second = (core.read(src.window(*map(min, src.valid, dst.valid))) for src in (src0, src1))
    return first, second


def _where_both(combine: Callable[[Cells, Cells], Cells], first: Cells, second: Cells) -> Cells:
    common = tuple(map(slice, map(min, first.shape, second.shape)))
    return combine(first[common], second[common])


def _layered(background: Cells, shape: tuple[int, int], *layers: Cells) -> Cells:
    """Each covers those before it, from the top left corner."""
    result = background.broadcast_to(shape)
    for layer in layers:
        result = layer if layer.shape == shape else overlay(result, tuple(map(slice, layer.shape)), layer)
    return result


def _nothing(element: Element) -> Cells:
    return poisoned(Cells.of(0, element))


def _partial(name: str, expression: str, function: Callable[[Array, Array], Array]) -> None:
    is_extremum = function in (maximum, minimum)
    shapes = of_the_verifier(same_shape("src0 src1 dst")) if is_extremum else []
    elsewhere = "the finite number that loses to every other" if is_extremum else "undefined"

    @instruction(
        f"pto.tpart{name}",
        f"dst[i, j] = {expression}, or whichever of them is valid",
        pipe=Pipe.V,
        rules=[same_element("src0 src1 dst"), *shapes, *_WITHIN_DST],
        a2a3=[element_in("dst", NUMBERS), _ONE_IS_WHOLE],
        a5=[element_in("dst", A5_NUMBERS)],
        hazards=_COPIES_FIRST,
        note=f"Where neither source is valid, which only a5 allows, dst is {elsewhere}. Upstream's expected "
        "values have this case, though its C++ library forbids it.",
    )
    def body(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        sources = _read_pair(core, src0, src1, dst)
        element = src0.element
        background = (
            Cells.of(element.limits[function is minimum], element) if is_extremum else _nothing(element)
        )
        both = under_ctrl(core, _where_both(partial(elementwise, function), *sources))
        deliver_counted(core, dst, _layered(background, dst.valid, *sources, both))


_partial("add", "src0[i, j] + src1[i, j]", np.add)
_partial("mul", "src0[i, j] * src1[i, j]", np.multiply)
_partial("max", "max(src0[i, j], src1[i, j])", maximum)
_partial("min", "min(src0[i, j], src1[i, j])", minimum)


def _partial_with_indices(name: str, beats: Comparison, holds_off: Comparison) -> None:
    @instruction(
        f"pto.tpartarg{name}",
        f"dst[i, j] = {name}(src0[i, j], src1[i, j]), or whichever is valid; dst_idx[i, j] = its index",
        pipe=Pipe.V,
        rules=[
            same_element("src0 src1 dst"),
            same_element("src0_idx src1_idx dst_idx"),
            *of_the_verifier(same_shape("src0 src1 dst src0_idx src1_idx dst_idx")),
            *_WITHIN_DST,
            _ONE_IS_WHOLE,
            *(same_valid(f"{role} {role}_idx") for role in ("src0", "src1", "dst")),
            Rule(
                "the indices are 32-bit integers, or 16-bit ones for 16-bit values",
                lambda o: (
                    o.dst_idx.elided
                    or o.dst_idx.element in (INT32 + INT16 if o.dst.element.size == 2 else INT32)
                ),
            ),
        ],
        a2a3=[element_in("dst", NUMBERS)],
        a5=[element_in("dst", A5_NUMBERS)],
        hazards=[*_COPIES_FIRST, _copies_first("dst_idx", "src0_idx"), _copies_first("dst_idx", "src1_idx")],
        note="src0 wins a tie. With a NaN, a2a3 takes src1 and a5 takes src0.",
    )
    def body(
        core: Core,
        src0: Tile,
        src1: Tile,
        src0_idx: Tile,
        src1_idx: Tile,
        *,
        dst: Out[Tile],
        dst_idx: Out[Tile],
    ) -> None:
        values = _read_pair(core, src0, src1, dst)
        indices = _read_pair(core, src0_idx, src1_idx, dst_idx)
        # Each target asks its question of one source, and a NaN answers no.
        comparison, order = (holds_off, 1) if core.target is A2A3 else (beats, -1)
        choose = partial(select, _where_both(partial(compared, comparison), *values[::order]))
        for tile, sources in ((dst, values), (dst_idx, indices)):
            both = _where_both(choose, *sources[::order])
            deliver_counted(core, tile, _layered(_nothing(both.element), tile.valid, *sources, both))


_partial_with_indices("max", "gt", "ge")
_partial_with_indices("min", "lt", "le")
