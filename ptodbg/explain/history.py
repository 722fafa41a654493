"""One cell through time: every value that it takes, and whether it is still the one that a step read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ptodbg.explain.writers import Past
from ptodbg.machine.bits import BitPlace
from ptodbg.machine.cells import Cells, Index
from ptodbg.machine.core import Step
from ptodbg.machine.memory import PAGE_BYTES, Buffer, Place
from ptodbg.machine.threads import is_per_thread
from ptodbg.numerics.elements import Array, Element, u8
from ptodbg.program.findings import UsageError
from ptodbg.replay.contents import Contents, may_overlap, touched
from ptodbg.replay.execution import Execution
from ptodbg.replay.locator import Held, Locator, Spot

_FURTHEST = 5000
"""So many steps from a cell's moment, it is no longer worth a replay to see whether it has changed."""


class Version(NamedTuple):
    position: int
    step: Step | None
    """None for what the cell holds at the start, or after an edit."""
    value: Cells


def versions(execution: Execution, contents: Contents, at: Index) -> Iterator[Version]:
    """As far as the run has ever gone. It moves the device: use it inside an excursion."""
    if (locator := contents.locator) is None:
        raise UsageError(f"`{contents.name}` is computed, so it has no history: give an element of a name")
    spot, end = locator.spot(at), execution.device.ledger.frontier
    if isinstance(locator.within, Held):
        return _of_held(execution, locator, locator.within, spot, contents.element, end)
    return _in_memory(execution, locator.within, spot, contents.element, end)


def _in_memory(
    execution: Execution, within: Place, spot: Spot, element: Element, end: int
) -> Iterator[Version]:
    buffer, first = within.buffer, spot.address // 8
    place = Place(buffer, u8, first, ((spot.width + 7) // 8,))
    if not 0 <= place.low < place.high <= buffer.size:
        raise UsageError(f"it lies outside {buffer.name}")
    if isinstance(within, BitPlace):
        place = BitPlace(buffer, np.array([spot.address]))

    def value() -> Cells:
        raw, shadow = place.load()
        bit = 0 if isinstance(place, BitPlace) else spot.address % 8
        return _cut(raw, bit, spot.width, element, within.element, shadow is not None)

    edited = {edit.position for edit in execution.edits if edit.place and may_overlap(edit.place, place)}
    execution.seek(0)
    yield Version(0, None, value())
    for mark in execution.history.marks_before_writes(buffer, first // PAGE_BYTES, end):
        execution.seek(mark)
        if mark and mark in edited:
            edited.remove(mark)
            yield Version(mark, None, value())
        for step in execution.replay(execution.history.interval_around(mark + 1)[1]):
            near = [a.place for a in step.accesses if a.is_write and may_overlap(a.place, place)]
            if step.number in edited:
                edited.remove(step.number)
                yield Version(step.number, None, value())
            elif near and touched(place, near).any():
                yield Version(step.number, step, value())
    for position in sorted(edited - {0}):
        execution.seek(position)
        yield Version(position, None, value())


def _of_held(
    execution: Execution, locator: Locator, held: Held, spot: Spot, element: Element, end: int
) -> Iterator[Version]:
    """That lane of each value that the variable is given on that core."""
    variable, core, own = held.variable, execution.cores[locator.moment.core], held.cells.element
    first, last = spot.address // own.bits, (spot.address + spot.width - 1) // own.bits

    thread = first // held.cells.values[0].size if is_per_thread(held.cells, variable.type) else None

    def lane(value: object) -> Cells | None:
        cells = value if isinstance(value, Cells) else Cells(np.array(value, own.dtype), own)
        if thread is not None and not is_per_thread(cells, variable.type):
            cells = cells.broadcast_to(held.cells.shape)
        if cells.values.size <= last:
            return None
        raw, undefined = (a.ravel()[first : last + 1] for a in (cells.values, cells.undefined_array))
        return _cut(raw, spot.address % own.bits, spot.width, element, own, bool(undefined.any()))

    if not held.made.step and not execution.edits:
        yield Version(0, None, lane(held.cells) or held.cells)
    edited = {
        edit.position
        for edit in execution.edits
        if edit.held and edit.held.after.slot == variable.slot and edit.core == core.number
        if edit.held.chosen.ravel()[first : last + 1].any()
    }
    execution.seek(0)
    for step in execution.replay(end):
        for frame in {step.frame, step.core.thread.frame or step.frame} if step.core is core else ():
            is_given = variable.slot < len(frame.born) and frame.born[variable.slot] == step.number
            if thread is not None and step.instruction.in_threads:
                is_given &= any(step.threads.active[thread : thread + 1])
            is_its = (is_given or step.number in edited) and variable in frame.routine.function.variables
            if (
                is_its
                and frame.values[variable.slot] is not None
                and (value := lane(frame.values[variable.slot]))
            ):
                yield Version(step.number, None if step.number in edited else step, value)


def _cut(raw: Array, bit: int, width: int, element: Element, own: Element, is_undefined: bool) -> Cells:
    """A cell of that width, from a bit of these bytes on. `own` is the type that they are kept as."""
    data = np.ascontiguousarray(raw).view(np.uint8)[bit // 8 :]
    if width >= 8:
        value = data[: element.size].view(element.dtype)[0]
    else:
        code = data[0] >> bit % 8 & (1 << width) - 1
        value = code if own.table is None or width == 1 else own.table[code]
    return Cells(np.array(value, element.dtype), element, np.array(is_undefined))


def cells_at(past: Past, contents: Contents, spots: Iterable[Spot]) -> Array:
    """The numbers of a grid's cells that hold those very values: the same bits, not written in between."""
    locator, found = contents.locator, np.zeros(contents.shape, np.bool_)
    groups: dict[tuple[int, int], list[int]] = {}
    for spot in spots:
        if locator and spot.home == locator.home:
            groups.setdefault((spot.position, spot.width), []).append(spot.address)
    for (position, width), addresses in groups.items():
        assert locator
        starts = np.sort(addresses)
        before = np.searchsorted(starts, locator.addresses + locator.width) - 1
        hits = (before >= 0) & (locator.addresses < starts[before] + width)
        if contents.form == "access":
            hits = hits & contents.valid
        if isinstance(locator.home, Buffer) and position != locator.moment.position and hits.any():
            hits = _unchanged(past, locator, hits, *sorted((position, locator.moment.position)))
        found |= hits
    return np.flatnonzero(found)


def _unchanged(past: Past, locator: Locator, cells: Array, since: int, until: int) -> Array:
    buffer = locator.home
    assert isinstance(buffer, Buffer)
    kept = np.zeros(cells.shape, np.bool_)
    if until - since <= _FURTHEST:
        place = BitPlace(buffer, np.atleast_1d(locator.addresses[cells]))
        writes = [access.place for _, access in past.writes(buffer, until + 1, after=since)]
        near = [each for each in writes if may_overlap(each, place)]
        kept[cells] = ~touched(place, near) if near else True
    return kept
