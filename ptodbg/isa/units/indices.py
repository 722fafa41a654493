"""What gathers and scatters do about indices that are out of range, undefined or repeated."""

from __future__ import annotations

import numpy as np

from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Array


def _first(wrong: Array) -> str:
    return f"{np.argwhere(wrong)[0].tolist()}"


def in_range(core: Core, indices: Cells, role: str, limit: int, what: str) -> Array:
    """Which indices are defined and below the limit of `what` they count. Those beyond it are reported."""
    numbers, defined = indices.values.astype(np.int64), ~indices.undefined_array
    beyond = defined & ((numbers < 0) | (numbers >= limit))
    if beyond.any():
        message = (
            f"{core.step.name_in(role)}{_first(beyond)} is {numbers[beyond][0]}, but {what} run from 0 to "
            f"{limit - 1} ({beyond.sum()} of {beyond.size} are outside)"
        )
        core.report("out-of-bounds", message, "Clamp the indices, or shrink the valid region.")
    return np.asarray(defined & ~beyond)


def require_defined(core: Core, indices: Cells, role: str) -> None:
    if (undefined := indices.undefined_array).any():
        name = core.step.name_in(role)
        message = (
            f"{name}{_first(undefined)} decides an address, but it comes from memory that was never written"
        )
        core.report("uninitialized", message, f"`why {name}` leads to its origin.", "error")


def turns(offsets: Array, active: Array) -> Array:
    """For each active element, how many earlier ones go to the same place. -1 for the others."""
    wanted = offsets[active]
    order = np.argsort(wanted, kind="stable")
    earlier = np.empty(wanted.size, np.int64)
    earlier[order] = np.arange(wanted.size) - np.searchsorted(wanted[order], wanted[order])
    result = np.full(offsets.shape, -1)
    result[active] = earlier
    return result


def last_writers(offsets: Array, active: Array) -> Array:
    """Which elements no later one overwrites."""
    return np.asarray(np.flip(turns(np.flip(offsets), np.flip(active))) == 0)


def contested(core: Core, cells: Cells, offsets: Array, active: Array) -> Array:
    """For a scatter that keeps no order: reports and marks the elements that share a place but differ."""
    places = offsets[active]
    order = np.argsort(places, kind="stable")
    places, bits = places[order], cells.values.view(cells.element.unsigned.dtype)[active][order]
    clashes = places[1:][(places[1:] == places[:-1]) & (bits[1:] != bits[:-1])]
    if not clashes.size:
        return np.zeros(offsets.shape, np.bool_)
    first, last = np.argwhere(active & (offsets == clashes[0]))[[0, -1]].tolist()
    message = (
        f"elements from {first} to {last} store different values at the same place, and "
        f"{core.target} does not promise which one stays"
    )
    core.report("target-dependent", message, "Give each active element an address of its own.")
    return np.asarray(active & np.isin(offsets, clashes))
