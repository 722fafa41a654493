"""Masks as their users think of them: a packed one in the shape that it governs, and that of a register."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ptodbg.explain.writers import Past
from ptodbg.isa.families.mapping import Selection
from ptodbg.machine.cells import Made
from ptodbg.machine.code import Frame, Instruction, Routine
from ptodbg.machine.core import Step
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import Array
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Use
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution


def decoded_by_name(execution: Execution, contents: Contents) -> Contents:
    """Of what an expression gave. Only a whole tile is decoded."""
    binding = execution.bindings().get(contents.name) if contents.form == "tile" else None
    return decoded_if_packed(*binding, contents) if binding else contents


def decoded_if_packed(
    variable: Variable, frame: Frame, contents: Contents, user: Instruction | None = None
) -> Contents:
    """Compare results are packed eight to a byte. One that serves several shapes needs its `user`."""
    uses = _governed(frame.routine).get(variable, {})
    governed = [frame.values[tile.slot] for each, tile in uses.items() if user not in uses or each is user]
    shapes = {each.valid for each in governed if isinstance(each, Tile)}
    if len(shapes) != 1 or contents.form not in ("tile", "access"):
        return contents
    rows, cols = shapes.pop()
    bits = contents.bits().rearranged(lambda array: array[:rows, :cols])
    description = f"mask for {format_shape(bits.shape)}, packed in a {contents.description}"
    if contents.form == "access":
        return replace(bits, form="access", description=description)
    return replace(bits, description=description, valid=np.ones(bits.shape, np.bool_))


@lru_cache(maxsize=16)
def _governed(routine: Routine) -> dict[Variable, dict[Instruction, Variable]]:
    """For each packed mask, the tile of each of its users that has an element for each of its bits."""
    found: dict[Variable, dict[Instruction, Variable]] = {}
    for instruction in routine.code:
        for packed in instruction.used_as(Use.PACKED):
            result = instruction.roles[instruction.outputs[0]]
            tile = next(iter(instruction.roles.values())) if result is packed else result
            found.setdefault(packed, {})[instruction] = tile
    return found


def mask_written_under(execution: Execution, register: Contents) -> Array | None:
    """The lanes that were active in the step that made it, whatever has become of that mask since."""
    made = register.locator and register.locator.home
    if not register.is_vector or not isinstance(made, Made) or not made.step:
        return None
    if (last := execution.device.last) and last.number == made.step:
        return _active_in(last, made.slot, register.stored.size)
    with execution.excursion():
        return _active_in(Past(execution).step(made.step), made.slot, register.stored.size)


def _active_in(step: Step, slot: int, lanes: int) -> Array | None:
    result = (step.results or {}).get(slot)
    selection = result and result.origin
    if isinstance(selection, Selection) and selection.inactive and selection.condition.values.size == lanes:
        return np.asarray(selection.condition.values.ravel() != 0)
    return None
