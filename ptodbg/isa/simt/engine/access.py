"""The memory that each thread reaches, and each thread's bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ptodbg.isa.cpp.references import Reference
from ptodbg.isa.cpp.variables import NULL, UNSET
from ptodbg.isa.families import poisoned
from ptodbg.isa.simt.engine.values import OFFSET_BITS, alike, bases_of, decided, merged, threads_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place, ScatteredPlace
from ptodbg.machine.threads import name_first, name_threads
from ptodbg.machine.values import Pointer, View, pointer_of
from ptodbg.numerics.elements import Array, Element, are_all_true, i64, is_any_true
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_FARTHEST = 1 << OFFSET_BITS - 4


class Reach(NamedTuple):
    """Some threads, and where they point within one buffer or one local object."""

    base: Pointer | Reference
    offsets: Any
    """In bytes from the base: one for all, or an array. From a Reference it is always 0."""
    active: Array


def distance(core: Core, index: int | Cells, scale: int, shift: int = 0, role: str = "offset") -> Any:
    """In bytes."""
    if not isinstance(index, Cells):
        return min(max(i64.wrap(index) * scale + shift, -_FARTHEST), _FARTHEST)
    numbers = decided(core, index, core.step.name_in(role), "an address").astype(np.int64)
    return (
        (numbers * scale + shift).clip(-_FARTHEST, _FARTHEST)
        if index.element.size == 8
        else numbers * scale + shift
    )


def reaches(core: Core, pointer: Any, further: Any = 0, active: Array | None = None) -> Iterator[Reach]:
    """Of the active threads, so many bytes on from where each points."""
    active = threads_of(core).active if active is None else active
    found: list[tuple[Pointer | Reference, Any, Array]]
    if isinstance(pointer, Cells):
        decided(core, pointer, "this pointer", "an address")
        found = list(bases_of(core, pointer, active))
    else:
        found = [(pointer_of(pointer) if isinstance(pointer, View) else pointer, np.int64(0), active)]
    for base, offsets, mask in found:
        offsets = offsets + further
        if isinstance(base, Reference):
            for offset, same in alike(np.broadcast_to(offsets, mask.shape), mask):
                yield Reach(base.plus_bytes(offset), 0, same)
        else:
            yield Reach(base, offsets, mask)


def place_of(core: Core, reach: Reach, element: Element, shape: tuple[int, ...], is_write: bool) -> Place:
    """With the threads' axis first, unless they all read the same. Those out of bounds are left out."""
    base, offsets, active = reach
    assert isinstance(base, Pointer)
    buffer, size, owner = (
        base.buffer,
        element.size * int(np.prod(shape)) if shape else element.size,
        base.owner or base,
    )
    if buffer in (NULL, UNSET):
        raise Fault("out-of-bounds", f"in {name_threads(active)}, this goes through {buffer.name}")
    offsets = offsets + base.offset
    end = min(buffer.thread_bytes or buffer.size, base.end or buffer.size)
    alignment = 1 if buffer.space is Space.STACK else element.size if element.size == 1 else size
    if (
        shape != active.shape  # Else it would pass for an element of each thread's.
        and not (offsets.ndim or is_write or buffer.thread_bytes or offsets % alignment)
        and 0 <= offsets <= end - size
    ):
        return Place(buffer, element, int(offsets), shape, owner=owner)
    offsets = np.broadcast_to(offsets, active.shape)
    if is_any_true(outside := active & ((offsets < 0) | (offsets > end - size))):
        _report_bounds(core, base, offsets, outside, size, end, is_write)
        active = active & (offsets >= 0) & (offsets <= (buffer.thread_bytes or buffer.size) - size)
    if is_any_true(misaligned := active & (offsets & alignment - 1 != 0)):
        thread, others = name_first(misaligned)
        core.require_aligned(f"the access of thread {thread}{others}", int(offsets[thread]), alignment)
    if buffer.thread_bytes:
        offsets = offsets + np.arange(active.size) * buffer.thread_bytes
    is_all = are_all_true(active)
    if (
        is_all
        and offsets[-1] - offsets[0] == size * (active.size - 1)
        and are_all_true(np.diff(offsets) == size)
    ):
        return Place(buffer, element, int(offsets[0]), (active.size, *shape), owner=owner)
    if shape:
        offsets = offsets[:, None] + np.arange(0, size, element.size)
        active = np.broadcast_to(active[:, None], offsets.shape)
    return ScatteredPlace(buffer, element, offsets, None if is_all else active, owner)


def _report_bounds(
    core: Core, base: Pointer, offsets: Array, outside: Array, size: int, end: int, is_write: bool
) -> None:
    buffer, (thread, others) = base.buffer, name_first(outside)
    is_own = end == (buffer.thread_bytes or buffer.size)
    bound = f"which has {end}" if is_own else f"where the array ends at {end}"
    message = (
        f"thread {thread} {'writes' if is_write else 'reads'} "
        f"bytes {offsets[thread]}:{offsets[thread] + size} of {buffer.name}, {bound}{others}"
    )
    core.report("out-of-bounds", message, "Check the index, and let the threads past the end do nothing.")


def read(core: Core, reach: Reach, element: Element, shape: tuple[int, ...] = ()) -> Cells:
    place = place_of(core, reach, element, shape, is_write=False)
    return beyond_undefined(core.read(place), place, reach.active)


def beyond_undefined(cells: Cells, place: Place, active: Array) -> Cells:
    """In the threads that were left out of the place for being out of bounds."""
    if place.active is None or place.active is active:
        return cells
    return poisoned(cells, ~place.active & active.reshape(-1, *(1,) * (place.active.ndim - 1)))


def write(core: Core, reach: Reach, cells: Cells, rank: int = 0) -> None:
    core.write(place_of(core, reach, cells.element, cells.shape[cells.values.ndim - rank :], True), cells)


def from_each(found: Iterator[Reach], value_at: Callable[[Reach], Cells], rank: int = 0) -> Cells:
    """One value, in which each thread has what its own reach gave."""
    cells = value_at(next(found))
    for reach in found:
        cells = merged(reach.active, value_at(reach), cells, rank)
    return cells
