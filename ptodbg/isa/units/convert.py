"""From one element type to another: the rounding modes, and what becomes of a number that does not fit.

                      saturating              not saturating
    to an integer     the nearest limit       the low bits, but the limit for ±inf
      from NaN        0                       0
    to a float        the nearest limit       ±inf
      from NaN        0                       NaN

Nothing saturates to f32 or f64.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units.ctrl import keeps_nan, require_unsaturated, saturates, saturates_globally
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.conversion import Rounding, round_hybrid, round_to_integral
from ptodbg.numerics.elements import Element, f16, f32, hif8

_NAMES = {
    Rounding.NEAREST_EVEN: ("R", "RINT"),
    Rounding.NEAREST_AWAY: ("A", "ROUND"),
    Rounding.FLOOR: ("F", "FLOOR"),
    Rounding.CEIL: ("C", "CEIL"),
    Rounding.TRUNCATE: ("Z", "TRUNC"),
    Rounding.ODD: ("O", "ODD"),
}
LETTERS = {rounding: letter for rounding, (letter, _) in _NAMES.items()}
ROUNDINGS = {
    name: rounding
    for rounding, (letter, word) in _NAMES.items()
    for name in (letter, f"ROUND_{letter}", word, f"CAST_{word}", word.lower())
} | {"truncwithoverflow": Rounding.TRUNCATE}
"""By each name that the chip's manuals give them."""
_HYBRID_NAMES = ("H", "CAST_HYBRID")


def rounding_to(to: Element, name: str) -> Rounding | None:
    """As ROUNDINGS, and the hybrid one, which is documented only for hifloat8."""
    return Rounding.HYBRID if to is hif8 and name in _HYBRID_NAMES else ROUNDINGS.get(name)


def converted(
    cells: Cells,
    to: Element,
    rounding: Rounding = Rounding.NEAREST_EVEN,
    *,
    saturate: bool = False,
    keep_nan: bool = False,
) -> Cells:
    """Whatever CTRL holds. `keep_nan` spares a NaN the saturation to a float."""
    if rounding is Rounding.HYBRID:
        cells = elementwise(partial(round_hybrid, source=cells.element), cells, to=f32)
        rounding = Rounding.NEAREST_AWAY
    if saturate and to.is_float:
        saturate = to.size < 4
        if saturate and not keep_nan and cells.element.is_float and np.isnan(cells.numbers).any():
            cells = elementwise(lambda numbers: np.where(np.isnan(numbers), 0, numbers), cells)
    return convert(cells, to, rounding, saturate=saturate)


def converted_on(
    core: Core, cells: Cells, to: Element, rounding: Rounding = Rounding.NEAREST_EVEN, *, saturate: bool
) -> Cells:
    """On the vector unit, where CTRL can overrule `saturate`, unless an integer is only widened."""
    if not core.control:
        return converted(cells, to, rounding, saturate=saturate)
    if not (cells.element.is_integer and to.is_integer and to.bits > cells.element.bits):
        saturate = saturates(core, to, saturate)
    return converted(cells, to, rounding, saturate=saturate, keep_nan=keeps_nan(core, to))


def cast_as_in_c(cells: Cells, to: Element) -> Cells:
    """On the scalar unit: a float is cut toward zero to make an integer."""
    if cells.element is to:
        return cells
    return converted(cells, to, Rounding.TRUNCATE if to.is_integer else Rounding.NEAREST_EVEN)


def rounded_to_whole(cells: Cells, rounding: Rounding) -> Cells:
    """Still as floats."""
    return elementwise(partial(round_to_integral, rounding=rounding), cells)


def under_ctrl(core: Core, result: Cells) -> Cells:
    """The result of one arithmetic instruction of the vector unit, saturated if CTRL asks for that."""
    if "CTRL" not in core.control:
        return result
    if result.element is f16 and saturates_globally(core, f16):
        return converted(result, f16, saturate=True)
    require_unsaturated(core, result.element)
    return result
