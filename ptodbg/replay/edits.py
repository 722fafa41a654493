"""Changing a value by hand."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ptodbg.launch import supplied
from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.memory import Place
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import UsageError
from ptodbg.program.types import MaskType, format_shape

if TYPE_CHECKING:
    from ptodbg.replay.execution import Execution


class Edit(NamedTuple):
    position: int
    core: int
    target: str
    stored: Array
    place: Place | None
    """The memory that it wrote, or else:"""
    slot: int | None


def edit(execution: Execution, target: str, value: Any) -> None:
    """Sets a name, or an element or slice of one. A whole tile means its valid region."""
    expression = execution.expression(target)
    if expression.root is None:
        raise UsageError(f"`{target}` cannot be set: give a name, an element or a slice")
    whole = execution.contents(expression.root)
    if whole.form == "handle":
        raise UsageError(f"{whole.name} is a {whole.description}, which cannot be set")
    positions = expression.selection(whole, execution.contents)
    if whole.form == "tile" and expression.text.endswith(expression.root):
        positions = positions[whole.valid].reshape(whole.valid_part().shape)
    given = supplied.interpret(target, value)
    if isinstance(given, str):
        given = supplied.Literal(
            np.arange(positions.size) if given == "arange" else np.array(given == "ones")
        )
    new = supplied.as_elements(target, given, whole.element)
    try:
        new = np.broadcast_to(
            new.reshape(positions.shape) if new.size == positions.size else new, positions.shape
        )
    except ValueError:
        raise UsageError(
            f"{target} is {format_shape(positions.shape)}, not {format_shape(new.shape)}"
        ) from None

    stored, chosen = whole.stored.copy(), np.zeros(whole.shape, np.bool_)
    stored.reshape(-1)[positions], chosen.reshape(-1)[positions] = new, True
    place, slot = None, None
    if whole.place:
        place = whole.place.where(chosen & whole.place.inside())
        execution.machine.remember_pages(place)
        place.store(stored, None)
    else:
        slot = execution.binding(expression.root).variable.slot
        _set_in_frame(execution, expression.root, stored, ~(whole.defined | chosen), whole.mask_bits)
    done = Edit(
        execution.position, execution.machine.cores.index(execution.core), target, new.copy(), place, slot
    )
    execution.note_edit(done)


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
