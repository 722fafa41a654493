"""The views as plain data for the browser: JSON, with each array's bytes as one buffer."""

from __future__ import annotations

from dataclasses import asdict, replace
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from ptodbg.machine.cells import Cells
from ptodbg.machine.code import Instruction
from ptodbg.machine.values import Tile
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import as_json
from ptodbg.program.source import Source
from ptodbg.program.traits import Use
from ptodbg.program.types import ScalarType
from ptodbg.replay.breakpoints import Breakpoint
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Binding, Execution
from ptodbg.replay.stepper import Stepper, touches_data
from ptodbg.views.cells import digest, mask_summary, register_pair, reread, runs, states, texts
from ptodbg.views.cores import core_rows
from ptodbg.views.launch import banner
from ptodbg.views.masks import decoded_if_packed
from ptodbg.views.memory_map import memory_map
from ptodbg.views.source import listing, pieces
from ptodbg.views.step import view_of_last_step
from ptodbg.views.timeline import Timeline

Json: TypeAlias = dict[str, Any]
MOST_CELLS = 1 << 20
MOST_VALUES = 60


def grid(contents: Contents, active: Array | None = None) -> Json:
    """`data` holds the elements' bits, then a state for each, then any mask bits or active lanes."""
    result: Json = {"name": contents.name, "form": contents.form, "description": contents.description}
    if contents.form == "scalar":
        return result | {"text": texts(contents)[0] if contents.defined.all() else "undefined"}
    if contents.form == "handle" or not contents.stored.size:
        return result | {"form": "handle"}
    result["summary"] = digest(contents)
    result["halves"] = [grid(half) for half in register_pair(contents)]
    contents, place = _drawable(contents), contents.place
    if place and place.shape == contents.shape:
        offsets = place.offsets()
        lines = [
            offsets[tuple(slice(None) if a == axis else 0 for a in range(offsets.ndim))]
            for axis in range(offsets.ndim)
        ]
        where = place.buffer.name
        result["address"] = {
            "in": where,
            "base": int(offsets.flat[0]),
            "axes": [(line - line[0]).tolist() for line in lines],
        }
        if isinstance(place.owner, Tile):
            result |= {
                "valid": place.owner.valid,
                "box": place.owner.type.fractal_shape,
                "layout": str(place.owner.type.layout),
            }
    element = contents.element
    if element.is_float and element.size == 1:
        table = decode(np.arange(256, dtype=np.uint8).view(element.dtype), element)
        result["table"] = [str(number) for number in table.tolist()]  # JSON has no NaN.
    extra = contents.mask_bits if contents.mask_bits is not None else active
    parts = (contents.stored, states(contents), *([] if extra is None else [extra]))
    data = b"".join(np.ascontiguousarray(part).tobytes() for part in parts)
    return result | {
        "description": contents.description,
        "element": element.name,
        "size": element.size,
        "shape": contents.shape or (1,),
        "data": data,
    }


def _drawable(contents: Contents) -> Contents:
    """With one real number an element, and not too many."""
    if contents.element.kind == "complex":
        contents = reread(contents, elements.f32 if contents.element.size == 8 else elements.f16)
    contents = contents.unpacked() if contents.element.is_packed else contents
    if contents.stored.size <= MOST_CELLS:
        return contents
    room, corner = MOST_CELLS, list[slice]()
    for size in reversed(contents.shape):
        corner.insert(0, slice(kept := min(size, room, 1024 if len(contents.shape) > 1 else room)))
        room = max(room // kept, 1)
    part = contents.rearranged(lambda array: array[tuple(corner)])
    return replace(part, description=f"{contents.description}; its leading corner")


def value_grid(execution: Execution, text: str) -> Json:
    """A packed compare mask is decoded, and a register comes with the mask under which it was made."""
    contents = execution.evaluate(text)
    if contents.form not in ("tile", "register") or text != contents.name:
        return grid(contents)
    variable, frame = execution.binding(text)
    masks = [mask for i in frame.code if i.op is variable.definition for mask in i.used_as(Use.GOVERNS)]
    if contents.form == "register" and masks and isinstance(mask := frame.values[masks[0].slot], Cells):
        return grid(contents, mask.values[:: mask.values.size // contents.stored.size])
    return grid(decoded_if_packed(variable, frame, contents))


def _first_lines(execution: Execution) -> dict[Source, int]:
    """The browser lists the headers that are run after the program, and numbers their lines on from its."""
    used = {i.op.span.source for routine in execution.linker.routines.values() for i in routine.code}
    sources = [execution.source, *(header for header in execution.program.headers if header in used)]
    return dict(zip(sources, accumulate((len(source.lines) for source in sources), initial=0), strict=False))


def place_of_line(execution: Execution, line: int) -> str:
    source, base = [(source, base) for source, base in _first_lines(execution).items() if base < line][-1]
    return f"{source.name}:{line - base}"


def run_json(execution: Execution, timeline: Timeline) -> Json:
    """What stays the same from step to step."""
    return {
        "banner": banner(execution),
        "lines": [
            {
                "first": base + line.first,
                "last": base + line.last,
                "text": line.text,
                "pieces": list(pieces(line.text)),
            }
            | {"label": line.first, "file": source.name if base else None}
            for source, base in _first_lines(execution).items()
            for line in listing(execution.program, source)
        ],
        "first": 0,
        "last": timeline.length,
        "isWhole": timeline.is_whole,
        "findings": [as_json(finding) for finding in timeline.findings],
        "events": [event._asdict() for event in timeline.events],
    }


def live_bindings(execution: Execution) -> list[Binding]:
    """The latest first, without constants."""
    bindings = [
        binding
        for binding in dict.fromkeys(execution.bindings().values())
        if binding.variable.constant is None
    ]
    arguments = [binding for binding in bindings if not binding.frame.born[binding.variable.slot]]
    latest = sorted((b for b in bindings if b not in arguments), key=lambda b: -b.frame.born[b.variable.slot])
    return latest[: max(MOST_VALUES - len(arguments), 8)] + arguments


def _value_row(execution: Execution, binding: Binding) -> Json:
    variable, value = binding.variable, binding.value
    text = grid(execution.describe(variable, value))["text"] if isinstance(variable.type, ScalarType) else ""
    return {"name": variable.name, "type": str(binding.type), "text": text}


def step_json(execution: Execution) -> Json | None:
    view = view_of_last_step(execution)
    if view is None or execution.device.halted_by:
        return None
    lanes, operands = view.lanes, []
    for operand in view.operands:
        is_lanes = (
            lanes and operand.contents.form != "mask" and operand.contents.stored.size == len(lanes.active)
        )
        shown = grid(operand.contents, lanes.active if lanes and is_lanes else None)
        if not operand.has_data:
            shown = {"name": shown["name"], "description": shown["description"], "form": "handle"}
        operands.append(
            shown | {"role": operand.role, "isResult": operand.is_result, "isLanes": bool(is_lanes)}
        )
    if view.sides and not any(operand.governs for operand in view.operands):
        operands.append(
            grid(view.sides) | {"role": "side", "description": "1: from the first source; 0: the second"}
        )
    notes = list(view.notes)
    if lanes:
        inactive = f"; {runs(~lanes.active)} {lanes.fate}" * (not lanes.active.all())
        notes.append(mask_summary(lanes.active) + inactive)
    instruction = view.step.instruction
    return {"op": instruction.op.name, "formula": instruction.formula, "operands": operands, "notes": notes}


def memory_json(execution: Execution) -> list[Json]:
    return [asdict(area) | {"space": str(area.space)} for area in memory_map(execution)]


def scene_json(stepper: Stepper) -> Json:
    execution = stepper.execution
    current, last = execution.current_instruction, execution.device.last
    points = [point for point in stepper.points.values() if isinstance(point, Breakpoint)]
    bases = _first_lines(execution) if execution.program.headers else {}

    def line_of(instruction: Instruction) -> int:
        return bases.get(instruction.op.span.source, 0) + instruction.op.span.line

    return {
        "position": execution.position,
        "line": current and line_of(current),
        "origin": current and current.op.origin,
        "lastLine": line_of(last.instruction) if last and last.core is execution.core else None,
        "touchesData": touches_data(last),
        "ending": "ended" if execution.completed else "stopped" if execution.finished else None,
        "core": execution.core.number,
        "cores": [row._asdict() for row in core_rows(execution)],
        "breakpoints": sorted({line_of(i) for point in points for i in point.instructions}),
        "values": [_value_row(execution, binding) for binding in live_bindings(execution)],
        "step": step_json(execution),
        "memory": memory_json(execution),
    }
