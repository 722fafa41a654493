"""What one step did: its operands as it read them, and its results."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from ptodbg.explain.writers import Past
from ptodbg.isa.families.mapping import Selection
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Step
from ptodbg.machine.events import Access, Sync
from ptodbg.machine.values import Pointer, Tile
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Array
from ptodbg.program.ops import Variable, variables_in
from ptodbg.program.traits import Trait, Use
from ptodbg.program.types import TensorType
from ptodbg.replay.contents import Contents, may_overlap
from ptodbg.replay.execution import Execution
from ptodbg.replay.locator import Moment
from ptodbg.replay.threads import of_one, of_threads
from ptodbg.replay.timeline import Edit
from ptodbg.views.accesses import as_accessed, as_it_was_read, behind_pointer
from ptodbg.views.cells import MOST_CELLS, mask_summary, runs, texts
from ptodbg.views.masks import decoded_if_packed
from ptodbg.views.source import indexable, line_number


@dataclass(frozen=True)
class Operand:
    role: str
    contents: Contents
    is_result: bool
    has_data: bool = True
    """False for a descriptor whose elements the step neither read nor wrote."""
    governs: bool = False
    """It is the step's mask."""

    @property
    def prefix(self) -> str:
        """Before its name: an arrow for a result, and its role unless the name says that."""
        says_role = self.role in ("", self.contents.name.removeprefix("%"))
        return ("→ " if self.is_result else "") + ("" if says_role else f"{self.role} ")


@dataclass(frozen=True)
class Lanes:
    """A masked register operation, to be shown lane by lane."""

    operands: list[Operand]
    active: Array
    fate: str
    """What became of the inactive lanes."""
    selects: bool = False
    """The mask chooses between two sources, and leaves no lane out."""
    masks_results: bool = True
    """False for a reduction, whose result's lanes are not the mask's."""

    def governs(self, operand: Operand) -> bool:
        is_in_lanes = operand.contents.form != "mask" and operand.contents.stored.size == self.active.size
        return is_in_lanes and not self.selects and (self.masks_results or not operand.is_result)

    @property
    def summary(self) -> str:
        masks = [o.contents for o in self.operands if o.governs]
        if masks and not masks[0].defined.all():
            return f"the mask is undefined in lanes {runs(~masks[0].defined)}"
        inactive = "" if self.active.all() else f"; {runs(~self.active)} {self.fate}"
        return mask_summary(self.active) + inactive


@dataclass(frozen=True)
class StepView:
    step: Step
    title: str
    formula: str
    operands: list[Operand]
    lanes: Lanes | None
    sides: Contents | None
    """For a select: 1 where the element came from the first source."""
    notes: list[str]


def view_of_last_step(execution: Execution) -> StepView | None:
    """If the user has chosen a core, of that core's last step, as things were just after it."""
    last, core = execution.device.last, execution.selected_core
    if last is None or core is None or core is last.core:
        return None if last is None or execution.device.halted_by else _on_its_core(execution, last)
    with execution.excursion():
        if not (number := Past(execution).last_step_of(core)):
            return None
        execution.seek(number)
        assert execution.device.last
        return _on_its_core(execution, execution.device.last)


def _on_its_core(execution: Execution, step: Step) -> StepView:
    with execution.viewing(step.core):
        view = _view(execution, step)
    return _with_threads(view, execution.selected_thread) if step.instruction.in_threads else view


def _with_threads(view: StepView, thread: int | None) -> StepView:
    """Its values are under the mask that the step had, which a branch may have changed since."""
    active = view.step.threads.active

    def masked(operand: Operand) -> Operand:
        contents = operand.contents
        contents = replace(contents, active=active) if contents.form == "threads" else contents
        return replace(operand, contents=of_one(contents, thread))

    is_absent = thread is not None and thread < active.size and not active[thread]
    notes = [f"thread {thread} did not take this step"] if is_absent else []
    return replace(view, operands=list(map(masked, view.operands)), sides=None, notes=view.notes + notes)


def _view(execution: Execution, step: Step) -> StepView:
    op, roles = step.instruction.op, step.instruction.roles
    if op.statement and Trait.EXPRESSION in step.instruction.traits:
        title = f"line {line_number(op.span, execution.source)}"
        return StepView(step, title, "", _statement_results(execution, step), None, None, [])
    operands = [_operand(execution, step, role, variable) for role, variable in roles.items()]
    operands = [o and replace(o, governs=step.instruction.has_use(o.role, Use.GOVERNS)) for o in operands]
    # A C++ variable may be both a source and the result.
    shown = [v for role, v in roles.items() if v not in op.results or role in step.instruction.outputs]
    results = op.results + [
        v
        for v in step.frame.routine.function.variables
        if step.frame.born[v.slot] == step.number and not v.is_temporary
    ]
    for variable in [] if op.is_constant else _taken(step) + results:
        is_result = step.frame.born[variable.slot] == step.number
        if (
            variable not in shown
            and step.frame.values[variable.slot] is not None
            and (is_result or variable not in results)
        ):
            shown.append(variable)
            operands.append(_held(execution, step, variable, is_result))
    present = sorted((operand for operand in operands if operand), key=lambda operand: operand.is_result)
    notes = [_describe_sync(event) for event in step.events if isinstance(event, Sync)]
    printed = takewhile(lambda each: each[0] == step.number, reversed(execution.output))
    notes += [text for _, text in printed][::-1]
    if edits := _edits_since(execution, step):
        targets = ", ".join(dict.fromkeys(edit.target for edit in edits))
        notes.append(f"{targets} set by hand since: sources are as they were read, results as they are now")
    lanes = _lanes(step, present)
    return StepView(step, op.name, step.instruction.formula, present, lanes, _sides(step), notes)


def _taken(step: Step) -> list[Variable]:
    """Its operands, less those that its record ignores, such as a struct's reserved fields."""
    items = step.instruction.items
    return variables_in(list(items.values())) if items else step.instruction.op.operands


def _edits_since(execution: Execution, step: Step) -> list[Edit]:
    return [edit for edit in execution.edits if edit.position == step.number]


def _held(execution: Execution, step: Step, variable: Variable, is_result: bool) -> Operand:
    """A name whose elements in memory, if it has any, the step did not touch."""
    value = step.frame.values[variable.slot]
    if isinstance(value, Pointer) and value.end is None:
        return Operand("", behind_pointer(execution, variable, value, []), is_result, False)
    contents = execution.describe(variable, value, step.frame.born[variable.slot], most=1)
    if contents.place:  # Nothing is drawn of its elements, so it need not say that only one was read.
        contents = replace(contents, description=contents.description.partition("; only")[0])
    return Operand("", contents, is_result, contents.place is None)


def _statement_results(execution: Execution, step: Step) -> list[Operand]:
    """What a statement of C++ tested, assigned and stored, without the values on the way."""
    op, frame, traits = step.instruction.op, step.frame, step.instruction.traits
    ops = [i.op for i in frame.code if i.op.statement is op.statement and Trait.DECLARES not in i.traits]
    final = [] if Trait.CONVERTS in traits else op.results  # An implicit conversion has no text of its own.
    made = dict.fromkeys(v for each in ops for v in each.results if not v.is_temporary or v in final)
    recent = [v for v in made if frame.born[v.slot] > max(step.number - len(ops), 0)]
    operands = [_held(execution, step, v, True) for v in recent if v.constant is None]
    if Trait.BRANCHES in traits:
        operands.insert(0, _held(execution, step, op.operands[0], False))
    elif (writes := execution.last_writes()) and step.instruction.in_threads:
        index = next((each.name for each in step.instruction.used_as(Use.ADDRESSES)), "0")
        name = f"{indexable(step.name(writes[-1].place, True))}[{index}]"
        contents = as_accessed(name, writes[-1], execution.look().moment)
        operands.append(
            Operand("", of_threads(replace(contents, description=str(contents.element)), None), True)
        )
    elif execution.last_writes() and (indices := step.instruction.used_as(Use.ADDRESSES)):
        (offset,) = texts(execution.describe(indices[0], frame.values[indices[0].slot]))
        name = f"{indexable(step.name(step.accesses[-1].place, True))}[{offset}]"
        contents = as_accessed(name, step.accesses[-1], execution.look().moment)
        scalar = contents.rearranged(lambda array: array.reshape(()))
        operands.append(Operand("", replace(scalar, form="scalar"), True))
    return operands


def _operand(execution: Execution, step: Step, role: str, variable: Variable) -> Operand | None:
    if role in step.instruction.overwritten and isinstance(variable.type, TensorType):
        return None  # It only gives the result its shape.
    value, edits = (step.operands or {}).get(role), _edits_since(execution, step)
    if not isinstance(value, Tile | Pointer) and not hasattr(value, "place"):
        is_set = any(edit.held and edit.held.after.slot == variable.slot for edit in edits)
        is_overwritten = is_set or step.frame.born[variable.slot] == step.number
        value = value if is_overwritten else step.frame.values[variable.slot]
        if value is None:
            return None
        born = None if is_overwritten else step.frame.born[variable.slot]
        contents = execution.describe(variable, value, born)
        if contents.locator:
            moment = Moment(step.core.number, step.number - 1)
            contents = replace(contents, locator=replace(contents.locator, moment=moment))
        is_nameless = variable.is_temporary and contents.form == "scalar"
        return Operand(role, replace(contents, name="") if is_nameless else contents, False)
    is_result = role in step.instruction.outputs
    accesses = [access for access in step.accesses if _is_through(access, value)]
    reads, writes = ([a for a in accesses if a.is_write == is_write] for is_write in (False, True))
    if isinstance(value, Pointer):
        # One pointer may be given as both a source and the destination.
        outputs = [(step.operands or {}).get(output) for output in step.instruction.outputs]
        is_result = bool(writes) and (is_result or not any(each is value for each in outputs))
        # A post-update has moved it on, and its name now counts from there.
        now = step.frame.values[variable.slot]
        value = now if isinstance(now, Pointer) and now.buffer is value.buffer else value
        contents = behind_pointer(execution, variable, value, writes if is_result else reads)
        if step.instruction.has_use(role, Use.PACKED) and contents.form != "handle":
            description = f"mask, packed in {contents.description}"
            contents = replace(contents.bits(), form=contents.form, description=description)
        return Operand(role, contents, is_result, contents.form != "handle")
    contents = execution.describe(variable, value, most=MOST_CELLS)
    is_set = any(edit.place and may_overlap(edit.place, read.place) for edit in edits for read in reads)
    if reads and not is_result and (is_set or contents.just_written.any()):
        contents = as_it_was_read(contents, reads)
    if isinstance(value, Tile):
        contents = decoded_if_packed(variable, step.frame, contents, step.instruction)
    return Operand(
        role, contents, is_result, bool(accesses) and not step.instruction.has_use(role, Use.SCRATCH)
    )


def _is_through(access: Access, value: Any) -> bool:
    owner = access.place.owner
    origin = getattr(value, "owner", None) or value
    return owner is value or owner is origin or getattr(owner, "owner", None) is origin


def _outputs(step: Step) -> list[Cells]:
    return [*(step.results or {}).values(), *(a.cells for a in step.accesses if a.is_write)]


def _lanes(step: Step, operands: list[Operand]) -> Lanes | None:
    governing = next((o.contents for o in operands if o.governs), None)
    sized = [o.contents for o in operands if o.contents.is_vector]
    if governing is None or not sized:
        return None
    if (mask := governing.stored if governing.logical else governing.mask_bits) is None:
        return None
    count = len(mask) if governing.logical else min(contents.stored.size for contents in sized)
    selection = next((c.origin for c in _outputs(step) if isinstance(c.origin, Selection)), None)
    fate = "not stored" if any(access.is_write for access in step.accesses) else "left out"
    if selection:
        fate = selection.inactive or "taken from the second source"
    elif any(operand.is_result and operand.contents.form == "mask" for operand in operands):
        fate = "zeroed"

    def in_lanes(operand: Operand) -> Operand | None:
        contents = operand.contents
        if contents.mask_bits is not None:
            stride = len(contents.mask_bits) // count
            lanes = Contents.of_array(contents.name, "mask", "", contents.mask_bits[::stride], elements.i1)
            defined = contents.defined.repeat(len(contents.mask_bits) // contents.defined.size)[::stride]
            return replace(operand, contents=replace(lanes, defined=defined))
        fits = contents.form != "scalar" and operand.has_data and contents.stored.size == count
        return replace(operand, contents=contents.rearranged(np.ravel)) if fits else None

    selects, active = bool(selection and not selection.inactive), mask[:: len(mask) // count]
    return Lanes([o for o in map(in_lanes, operands) if o], active, fate, selects, fate != "left out")


def _sides(step: Step) -> Contents | None:
    for cells in _outputs(step):
        if not isinstance(choice := cells.origin, Selection) or choice.inactive or not cells.shape:
            continue
        # What an op fills in by itself, such as a gather's zeros, is no second source.
        if choice.if_false.origin is not None:
            first = np.broadcast_to(choice.condition.values != 0, cells.shape)
            return Contents.of_array(
                "", "tensor", "1: from the first source; 0: the second", first, elements.i1
            )
    return None


def _describe_sync(event: Sync) -> str:
    if event.detail.startswith("thread"):
        return event.detail
    if event.channel is None:
        return f"{event.action} on pipe {event.pipe} {event.detail}".rstrip()
    if event.action == "signal":
        return f"pipe {event.pipe}: {event.channel.verbs[0]} of {event.channel}"
    cause = f", released by step {event.cause}" if event.cause else ""
    return f"pipe {event.pipe}: {event.channel.verbs[1]} on {event.channel}{cause}"
