"""A whole convolution, as the cube computes it: a product of the unfolded map with the filters."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from ptodbg.isa.families import matmul, move
from ptodbg.isa.units.cube.img2col import Slide
from ptodbg.machine.cells import Cells
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.findings import Fault


def convolved(maps: Cells, filters: Cells, slides: Sequence[Slide], groups: int, to: Element) -> Cells:
    """N×C×… maps and O×(C / groups)×… filters give N×O×…, with a slide for each further axis."""
    (batch, channels), (outputs, depth) = maps.shape[:2], filters.shape[:2]
    if groups < 1 or outputs % groups or depth * groups != channels:
        message = f"{outputs} filters of {depth} channels, in {groups} groups, do not fit {channels} channels"
        raise Fault("constraint", message, "Give each group an equal share of the filters and the channels.")
    positions = [slide.positions for slide in slides]
    if min(positions) < 1:
        raise Fault("constraint", "the filter is larger than the padded feature map")
    k = depth * prod(slide.filter for slide in slides)
    columns = _windows(maps, slides).reshape(batch, groups, k, prod(positions))
    rows = filters.reshape(groups, outputs // groups, k).broadcast_to((batch, groups, outputs // groups, k))
    return matmul(rows, columns, to).reshape(batch, outputs, *positions)


def _windows(maps: Cells, slides: Sequence[Slide]) -> Cells:
    """N × C × the filter's taps × its positions, with zeros where it hangs over the edge."""
    sizes = [*(slide.filter for slide in slides), *(slide.positions for slide in slides)]
    grid = np.ix_(*map(np.arange, sizes))
    indices, inside = [], np.ones(sizes, np.bool_)
    for slide, tap, position in zip(slides, grid, grid[len(slides) :], strict=False):
        index = slide.source(position, tap)
        indices.append(index.clip(0, slide.size - 1))
        inside &= slide.holds(index)

    key: tuple[Any, ...] = (..., *indices)

    def pick(pixels: Array, zero: Array) -> Array:
        return np.where(inside, pixels[key], zero)

    return move(pick, maps, Cells.of(0, maps.element))
