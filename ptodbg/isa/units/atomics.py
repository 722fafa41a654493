"""Stores that combine with what global memory holds.

Whatever the DMA or the fixpipe writes there follows the atomic mode in CTRL, whatever its spelling.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.units.compare import maximum, minimum
from ptodbg.isa.units.ctrl import AtomicMode, atomic_mode, set_atomic_mode
from ptodbg.isa.units.indices import turns
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place, ScatteredPlace
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_ON_NUMBERS: dict[str, Callable[..., Any]] = {"add": np.add, "max": maximum, "min": minimum}
_ON_BITS: dict[str, Callable[..., Any]] = {
    "umax": maximum,
    "umin": minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def combined(operation: str, old: Cells, new: Cells) -> Cells:
    if operation in _ON_NUMBERS:
        return elementwise(_ON_NUMBERS[operation], old, new)
    bits = (reinterpret(cells, old.element.unsigned) for cells in (old, new))
    return reinterpret(elementwise(_ON_BITS[operation], *bits), old.element)


def update(core: Core, place: Place, change: Callable[[Cells], Cells]) -> Cells:
    """Reads and rewrites the place as one act, and returns what it held."""
    old = core.read(place, atomic=True)
    core.write(place, change(old), atomic=True)
    return old


def increment(core: Core, counter: Place) -> None:
    update(core, counter, lambda count: combined("add", count, Cells.of(1, count.element)))


def combine_into(core: Core, place: Place, cells: Cells, mode: AtomicMode) -> None:
    """Elements that land on each other all count, in order."""

    def apply(part: Place, new: Cells) -> None:
        update(core, part, lambda old: combined(mode.operation, reinterpret(old, mode.element), new))

    cells = reinterpret(cells, mode.element)
    turn = None if place.is_solid or not place.high else _turns_of(place)
    if turn is None or not turn.any():
        apply(place, cells)
        return
    for number in range(turn.max() + 1):
        now = turn == number
        part = ScatteredPlace(place.buffer, place.element, place.offsets()[now], owner=place.owner)
        part.overrun = place.overrun
        apply(part, cells[now])


def _turns_of(place: Place) -> Array:
    return turns(place.offsets(), np.ones(place.shape, np.bool_) if place.active is None else place.active)


def store(core: Core, place: Place, cells: Cells, mode: AtomicMode | None = None) -> None:
    """A store of the DMA or the fixpipe.

    A `mode` of its own stands for library code that sets CTRL for this store, and turns atomics off after it.
    """
    in_ctrl = atomic_mode(core) if place.buffer.space is Space.GM else None
    if (used := mode or in_ctrl) is None:
        core.write(place, cells)
        return
    is_resized = used.element.size != place.element.size
    if is_resized or (place.element.is_float and used.element is not place.element):
        message = f"the store is atomic on {used.element}, but what it stores is {place.element}"
        fix = f"Set the atomic mode for {place.element}, or turn it off before this store."
        if is_resized:
            raise Fault("constraint", message, fix)
        core.report("constraint", message, fix)
    combine_into(core, place, cells, used)
    if mode and in_ctrl:
        set_atomic_mode(core, None)
