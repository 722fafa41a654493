"""What the normalising calls share: means, variances, and the storing of their results."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    approximated,
    reused,
    with_padding,
    write,
)
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.hazards import Hazard
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units.reduce import SUM, fold
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import f32

AFFINE = "dst = (src - mean) / sqrt(variance + epsilon) * gamma + beta"


def mean_of(cells: Cells, share: Cells, axis: int | tuple[int, ...] = -1) -> Cells:
    return elementwise(np.multiply, fold(SUM, cells, axis, to=f32), share)


def moments(source: Cells, share: Cells, axis: int | tuple[int, ...] = -1) -> tuple[Cells, Cells]:
    mean = mean_of(source, share, axis)
    return mean, mean_of(elementwise(lambda m, x: (x - m) ** 2, mean, source), share, axis)


def reciprocal_deviation(variance: Cells, epsilon: Cells) -> Cells:
    return elementwise(lambda v, e: 1 / np.sqrt(v + e), variance, epsilon)


def normalised(source: Cells, mean: Cells, rstd: Cells, gamma: Cells | None, beta: Cells | None) -> Cells:
    result = elementwise(lambda m, x, r: (x - m) * r, mean, source, rstd)
    result = result if gamma is None else elementwise(np.multiply, result, gamma)
    return result if beta is None else elementwise(np.add, result, beta)


def write_rows(core: Core, dst: Pointer, rows: Cells, length: int) -> None:
    write(core, dst, with_padding(approximated(core, convert(rows, dst.element)), length), in_place=True)


def write_statistic(core: Core, dst: Pointer, statistic: Cells) -> None:
    write(core, dst, convert(statistic, dst.element).reshape(-1), aligned=core.target is A2A3, in_place=True)


def reused_floats(count: Callable[[Any], int]) -> Hazard:
    return reused("src", lambda o: count(o) if o.is_reuse_source and o.src.element is f32 else 0)


def declare_normalising_call(name: str, template: str) -> None:
    tensors = "dst, mean, variance, src, gamma, beta, tmp?"
    declare_call(name, template, f"{tensors}, __as<T> epsilon, const {name}Tiling& tiling")
