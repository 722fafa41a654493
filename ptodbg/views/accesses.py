"""The elements that a step reached, as it read or wrote them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ptodbg.machine.events import Access
from ptodbg.machine.values import Pointer
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.ops import Variable
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents, address
from ptodbg.replay.execution import Execution
from ptodbg.replay.locator import Indices, Locator, Moment
from ptodbg.views.cells import reread
from ptodbg.views.source import indexable

_PLANES = ("stored", "valid", "defined", "never_written", "just_written")


def as_accessed(name: str, access: Access, after: Moment) -> Contents:
    place, cells = access.place, access.cells.broadcast_to(access.place.shape)
    contents = Contents.of_array(name, "access", "", cells.values.view(place.element.dtype), place.element)
    active = contents.valid if place.active is None else place.active
    moment = after if access.is_write else after._replace(position=after.position - 1)
    return replace(
        contents,
        valid=active,
        defined=~cells.undefined_array & active,
        just_written=active & access.is_write,
        locator=Locator.of_place(place, moment),
    )


def as_it_was_read(now: Contents, reads: list[Access]) -> Contents:
    """A tile or view that the step has also written to: the old values of the elements that it read."""
    assert now.locator
    locator = now.locator
    stored, valid, defined = now.stored.copy(), np.zeros(now.shape, np.bool_), np.zeros(now.shape, np.bool_)
    for read in reads:
        part = _in_elements(as_accessed(now.name, read, locator.moment), now.element)
        if part and part.locator and part.locator.home is locator.home and part.valid.any():
            addresses = part.locator.addresses[part.valid]
            order = np.argsort(addresses, kind="stable")
            nearest = order[np.searchsorted(addresses, locator.addresses, sorter=order) % order.size]
            found = addresses[nearest] == locator.addresses
            stored[found], defined[found] = (
                a[part.valid][nearest[found]] for a in (part.stored, part.defined)
            )
            valid |= found
    nothing = np.broadcast_to(False, now.shape)
    return replace(
        now,
        form="access",
        description=f"{now.description}, as it was read",
        stored=stored,
        valid=valid,
        defined=defined,
        never_written=nothing,
        just_written=nothing,
        locator=replace(locator, moment=locator.moment._replace(position=locator.moment.position - 1)),
    )


def behind_pointer(
    execution: Execution, variable: Variable, pointer: Pointer, accesses: list[Access]
) -> Contents:
    """A pointer stands for all that the step reached through it, each element under the index that it has."""
    name, accesses = variable.name, [access for access in accesses if access.place.high]
    if not accesses:
        where = f"pointer to {pointer.element} in {address(pointer)}"
        return Contents.of_array(name, "handle", where, np.zeros(0, np.uint8), elements.u8)
    # A matmul finds its scales in a memory of their own, and a fixpipe may write to another core's UB.
    buffers = list(dict.fromkeys(access.place.buffer for access in accesses))
    buffer, moment = pointer.buffer if pointer.buffer in buffers else buffers[0], execution.look().moment
    remark = (
        ", on another core" if buffer is not pointer.buffer and buffer.name == pointer.buffer.name else ""
    )
    if others := [
        f"another {b.name}" if b.name == buffer.name else b.name for b in buffers if b is not buffer
    ]:
        remark += f"; what it reached in {', '.join(others)} is not shown"
    pointer, accesses = replace(pointer, buffer=buffer), [a for a in accesses if a.place.buffer is buffer]
    accessed = [as_accessed(name, access, moment) for access in accesses]
    # In the pointer's own type if it can be, else in that of the access, else in bytes.
    for element in (pointer.element, accessed[0].element, elements.u8):
        parts = [_in_elements(part, element) for part in accessed]
        placed = [(part, part.locator.addresses) for part in parts if part and part.locator]
        bits = 8 * element.size
        if len(placed) == len(parts) and not any(np.any((a - 8 * pointer.offset) % bits) for _, a in placed):
            break
    contents, addresses = _joined(placed)
    first = address(Pointer(buffer, element, min(access.place.low for access in accesses)))
    description = f"{format_shape(contents.shape) or 1} {element} in {first}{remark}"
    return _indexed(execution, replace(contents, description=description), pointer, addresses)


def _indexed(execution: Execution, contents: Contents, pointer: Pointer, addresses: Array) -> Contents:
    """With a locator that counts from the pointer, as an index after its name would."""
    name, element = contents.name, contents.element
    numbers = (addresses - 8 * pointer.offset) // (8 * element.size)
    if element is not pointer.element:
        name = f"{indexable(name)} as {element}"
    if (behind := -int(numbers.min())) > 0:  # A negative index would seem to count from the end.
        name, numbers = f"{indexable(name)} - {behind}", numbers + behind
        pointer = pointer.plus_bytes(-behind * element.size)
    shape = _shape_by_name(execution, pointer) if name == contents.name else ()
    if not shape[1:] or numbers.max() >= np.prod(shape):
        shape = (int(numbers.max()) + 1,)

    def pick() -> Indices:
        return np.unravel_index(numbers, shape) if shape[1:] else (numbers,)

    assert contents.locator
    whole = Locator.of_place(pointer.window(shape, element=element), contents.locator.moment)
    return replace(
        contents,
        locator=replace(whole, within=contents.locator.within, pick=pick, name=name),
        labels=(numbers,) if numbers.ndim == 1 and not shape[1:] and name == contents.name else None,
    )


def _shape_by_name(execution: Execution, pointer: Pointer) -> tuple[int, ...]:
    """What indices after its name mean: an argument may be known to be a matrix."""
    for argument in execution.arguments:
        if argument.buffer is pointer.buffer and pointer.end is None and not pointer.offset:
            shape, size = execution.shape_of(argument)
            return shape if size == pointer.element.size else ()
    return ()


def _in_elements(part: Contents, element: Element) -> Contents | None:
    """The same bytes in that type, if they make up whole elements."""
    if part.element is element:
        return part
    if not part.shape:
        part = part.rearranged(np.atleast_1d)
    is_whole = part.shape[-1] * part.element.size % element.size == 0
    return reread(part, element) if is_whole else None


def _joined(parts: list[tuple[Contents, Array]]) -> tuple[Contents, Array]:
    """Side by side in the order of memory, as a transfer's rows and their padding are. Else in one row."""
    if len(parts) == 1:
        return parts[0]
    has_rows = len({part.shape[:-1] for part, _ in parts}) == 1 and bool(parts[0][0].shape)

    def join(arrays: list[Array]) -> Array:
        return np.concatenate(arrays, axis=-1 if has_rows else None)

    addresses = join([each for _, each in parts])
    first_row = addresses.reshape(-1, addresses.shape[-1])[0]
    # Where two accesses meet, the later counts, unless it was masked off there.
    is_valid = join([part.valid for part, _ in parts]).reshape(-1, first_row.size)[0]
    order = np.lexsort((np.arange(first_row.size), is_valid, first_row))
    order = order[np.append(np.diff(first_row[order]) != 0, True)]
    planes: dict[str, Any] = {
        plane: join([getattr(part, plane) for part, _ in parts])[..., order] for plane in _PLANES
    }
    return replace(parts[-1][0], **planes), addresses[..., order]
