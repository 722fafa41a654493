"""Changing a value by hand."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.launch import supplied
from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.findings import UsageError
from ptodbg.program.ops import FOLDED
from ptodbg.program.types import MaskType, format_shape
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.replay.interrupts import held_interrupt
from ptodbg.replay.threads import BUILT_IN
from ptodbg.replay.timeline import Edit, HeldEdit


def edit(execution: Execution, target: str, value: Any) -> None:
    """Sets a name, or an element or slice of one. A whole tile means its valid region."""
    target = _in_selected_thread(execution, target)
    whole, positions = _selection(execution, target)
    new = _values(target, value, whole.element, positions)
    core = execution.core
    with held_interrupt():
        if execution.position < execution.device.ledger.frontier:
            _forget_the_future(execution)
            core = execution.cores[core.number]  # A task's are made anew.
            execution.selected_core = execution.selected_core and core
        _apply(execution, core, target, new)


def _in_selected_thread(execution: Execution, target: str) -> str:
    thread, root = execution.selected_thread, execution.expression(target).root
    if thread is None or root is None:
        return target
    if (whole := execution.contents(root)).form == "threads":
        return f"{root}[{thread}]" + target.partition(root.lstrip("%"))[2]
    if execution.threads and not whole.place:
        raise UsageError(f"{root} is one value for all threads. To set that, first choose `thread all`.")
    return target


def _forget_the_future(execution: Execution) -> None:
    """The checks cannot go back, so they see the run again, as far as the present."""
    here, edits = execution.position, execution.edits
    execution.forget_history()
    for earlier in edits:
        if earlier.position <= here:
            execution.seek(earlier.position)
            _apply(execution, execution.cores[earlier.core], earlier.target, earlier.stored)
    execution.seek(here)


def _selection(execution: Execution, target: str) -> tuple[Contents, Array]:
    expression = execution.expression(target)
    if expression.root is None:
        raise UsageError(f"`{target}` cannot be set: give a name, an element or a slice")
    whole = execution.contents(expression.root)
    if whole.form == "handle":
        raise UsageError(f"{whole.name} is a {whole.description}, which cannot be set")
    if whole.locator is None and (whole.form == "threads" or BUILT_IN.fullmatch(whole.name)):
        raise UsageError(
            f"{whole.name} cannot be set: threads have it from their launch, or it is their pointers"
        )
    if not whole.place and FOLDED in execution.binding(expression.root).variable.attributes:
        raise UsageError(f"{whole.name} is a constant that is built into the code, so it cannot be set")
    positions = expression.selection(whole, execution.contents)
    if whole.form == "tile" and expression.text.endswith(expression.root):
        positions = positions[whole.valid].reshape(whole.valid_part().shape)
    return whole, positions


def _values(target: str, value: Any, element: Element, positions: Array) -> Array:
    given = supplied.interpret(target, value)
    if isinstance(given, str):
        given = supplied.Literal(
            np.arange(positions.size) if given == "arange" else np.array(given == "ones")
        )
    new = supplied.as_elements(target, given, element)
    try:
        return np.broadcast_to(
            new.reshape(positions.shape) if new.size == positions.size else new, positions.shape
        )
    except ValueError:
        raise UsageError(
            f"{target} is {format_shape(positions.shape)}, not {format_shape(new.shape)}"
        ) from None


def _apply(execution: Execution, core: Core, target: str, new: Array) -> None:
    with execution.viewing(core):
        whole, positions = _selection(execution, target)
        stored, chosen = whole.stored.copy(), np.zeros(whole.shape, np.bool_)
        stored.reshape(-1)[positions], chosen.reshape(-1)[positions] = new, True
        place, held = None, None
        if whole.place:
            place = whole.place.where(chosen & whole.place.inside())
            execution.device.journal.remember_pages(place)
            place.store(stored, None)
        else:
            name = execution.expression(target).root or target
            core.wake()
            before = _made(execution, name)
            _set_in_frame(execution, name, stored, ~(whole.defined | chosen), whole.mask_bits)
            if whole.mask_bits is not None:
                chosen = chosen.repeat(whole.mask_bits.size // chosen.size)
            held = HeldEdit(before, _made(execution, name), chosen)
    execution.note_edit(Edit(execution.position, core.number, target, new.copy(), place, held))


def _made(execution: Execution, name: str) -> Made:
    variable, frame = execution.binding(name)
    origin = getattr(frame.values[variable.slot], "origin", None)
    return origin if isinstance(origin, Made) else Made(frame.born[variable.slot], variable.slot)


def _set_in_frame(
    execution: Execution, name: str, stored: Array, undefined: Array, bits: Array | None
) -> None:
    variable, frame = execution.binding(name)
    element = execution.contents(name).element
    if bits is not None and isinstance(variable.type, MaskType):
        lanes = slice(None, None, variable.type.lane_bytes)
        lane_values, lane_undefined = stored, undefined
        stored, undefined = bits.copy(), frame.values[variable.slot].undefined_array.copy()
        stored[lanes], undefined[lanes] = lane_values, lane_undefined
    if stored.ndim or hasattr(variable.type, "sizes"):
        value: Any = Cells(stored, element, undefined if undefined.any() else None, Made(0, variable.slot))
    else:
        value = int(stored) if stored.dtype.kind in "iub" else stored[()]
    frame.values[variable.slot] = value
