"""The views as plain data for the browser: what holds for the whole run, and what for one position."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from ptodbg.machine.code import Instruction
from ptodbg.machine.threads import is_per_thread
from ptodbg.notebook.cards import Card, Json, scalar_text
from ptodbg.program.findings import Finding, as_json
from ptodbg.program.source import Source, Span
from ptodbg.program.types import ScalarType
from ptodbg.replay.breakpoints import Breakpoint, Watchpoint
from ptodbg.replay.execution import Binding, Execution
from ptodbg.views.cores import core_rows
from ptodbg.views.launch import heading
from ptodbg.views.memory_map import memory_map
from ptodbg.views.origins import line_with_origin, origin_of
from ptodbg.views.source import line_number, listing, pieces
from ptodbg.views.step import view_of_last_step
from ptodbg.views.tasks import running, task_rows
from ptodbg.views.timeline import Timeline
from ptodbg.views.why import WhyLine


class Listing:
    """The browser lists the headers that are run after the program, and numbers their lines on from its."""

    def __init__(self, execution: Execution) -> None:
        self._program = execution.program
        self._code = [i for routine in execution.linker.routines.values() for i in routine.code]
        used = {instruction.op.span.source for instruction in self._code}
        sources = [execution.source, *(header for header in execution.program.headers if header in used)]
        firsts = accumulate((len(source.lines) for source in sources), initial=0)
        self._bases: dict[Source, int] = dict(zip(sources, firsts, strict=False))

    def line_of(self, instruction: Instruction) -> int | None:
        return self.line_at(instruction.op.span)

    def line_at(self, span: Span) -> int | None:
        return self._bases[span.source] + span.line if span.source in self._bases else None

    def place_of(self, line: int) -> str:
        source, base = [(source, base) for source, base in self._bases.items() if base < line][-1]
        return f"{source.name}:{line - base}"

    def as_json(self) -> list[Json]:
        statements = {self.line_of(each) for each in self._code if each.op.starts_statement}
        return [
            {
                "first": base + line.first,
                "last": base + line.last,
                "label": line.first,
                "file": source.name if base else None,
                "pieces": list(pieces(line.text)),
                "text": line.text,
                "canStop": not statements.isdisjoint(range(base + line.first, base + line.last + 1)),
            }
            for source, base in self._bases.items()
            for line in listing(self._program, source)
        ]


def run_json(execution: Execution, lines: Listing, timeline: Timeline) -> Json:
    """What stays the same from step to step."""
    has_tasks = execution.device.launch.is_one_of_many
    return {
        "heading": heading(execution),
        "assumptions": [assumption._asdict() for assumption in execution.assumptions],
        "lines": lines.as_json(),
        "first": 0,
        "last": timeline.length,
        "isWhole": timeline.is_whole,
        "findings": [_finding_json(finding, lines, execution.source) for finding in timeline.findings],
        "events": [event._asdict() for event in timeline.events],
        "eventsEnd": timeline.events_end,
        "tasks": [row._asdict() for row in task_rows(execution, timeline.length)] if has_tasks else None,
    }


def _finding_json(finding: Finding, lines: Listing, program: Source) -> Json:
    related = [
        {"note": note, "line": line_number(span, program), "listed": lines.line_at(span)}
        for note, span in finding._related
    ]
    where = {"line": line_number(finding._span, program), "listed": lines.line_at(finding._span)}
    return as_json(finding) | where | {"related": related, "origin": origin_of(finding._span)}


def standing_json(execution: Execution, lines: Listing) -> Json:
    current, last = execution.current_instruction, execution.device.last
    rows, task = core_rows(execution), running(execution)
    return {
        "position": execution.position,
        "line": current and lines.line_of(current),
        "origin": current and origin_of(current.op.span),
        "lastLine": lines.line_of(last.instruction) if last and last.core is execution.core else None,
        "ending": "ended" if execution.completed else "stopped" if execution.finished else None,
        "core": execution.core.number,
        "cores": [f"{row.name}: {row.state}" for row in rows],
        "coreNumbers": [row.number for row in rows] if task else None,
        "task": task and task.number,
    }


def point_json(point: Breakpoint | Watchpoint, lines: Listing) -> Json:
    if isinstance(point, Watchpoint):
        return {"text": f"watchpoint: {point.expression}", "lines": []}
    return {
        "text": f"breakpoint: {point}" + (f" ({point.habits})" if str(point.habits) else ""),
        "lines": sorted({lines.line_of(instruction) or 0 for instruction in point.instructions}),
        "isConditional": point.condition is not None or point.core is not None or bool(str(point.habits)),
    }


def named_values(execution: Execution) -> dict[str, Binding]:
    """Without constants."""
    return {name: each for name, each in execution.bindings().items() if each.variable.constant is None}


def value_row(execution: Execution, binding: Binding) -> Json:
    variable = binding.variable
    is_scalar = isinstance(variable.type, ScalarType) and not is_per_thread(binding.value, variable.type)
    text = scalar_text(execution.describe(variable, binding.value)) if is_scalar else ""
    return {"type": str(binding.type), "text": text, "born": binding.frame.born[variable.slot]}


def step_json(execution: Execution, show: Callable[[Card], Any]) -> Json | None:
    if (view := view_of_last_step(execution)) is None:
        return None
    lanes, cards = view.lanes, []
    for operand in view.operands:
        contents, role, is_result = operand.contents, operand.role, operand.is_result
        if not operand.has_data:
            cards.append(Card.of_text(contents.name, contents.description, role, is_result))
        elif lanes and lanes.governs(operand):
            cards.append(Card(contents, role, is_result, lanes.active))
        else:
            cards.append(Card(contents, role, is_result))
    if view.sides and not any(operand.governs for operand in view.operands):
        cards.append(Card(view.sides, "side"))
    step = view.step
    return {
        "op": view.title,
        "formula": view.formula,
        "number": step.number,
        "core": step.core.name if execution.cores[1:] else None,
        "operands": [show(card) for card in cards],
        "notes": [*view.notes, lanes.summary] if lanes else view.notes,
    }


def memory_json(execution: Execution) -> list[Json]:
    return [
        {"space": str(area.space), "capacity": area.capacity, "residents": list(map(vars, area.residents))}
        for area in memory_map(execution, everything=True)
    ]


def why_line_json(line: WhyLine, program: Source) -> Json:
    plain = {
        name: value for name, value in vars(line).items() if name not in ("spots", "span", "cause", "is_cut")
    }
    return plain | {"line": line.span and line_with_origin(line.span, program)}
