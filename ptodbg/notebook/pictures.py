"""Static pictures, as SVG, so that a notebook reads without a kernel."""

from __future__ import annotations

from dataclasses import replace
from html import escape

import numpy as np

from ptodbg.explain.blame import findings_of
from ptodbg.machine.targets import WARP_THREADS
from ptodbg.notebook.cards import Card, scalar_text
from ptodbg.numerics.elements import Array
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.views.cells import HEAT_COLOURS, State, as_matrix, digest, overview, texts, unlike
from ptodbg.views.findings import finding_parts
from ptodbg.views.memory_map import memory_map
from ptodbg.views.registers import registers_behind
from ptodbg.views.source import fitted, lines_near, printable
from ptodbg.views.step import view_of_last_step
from ptodbg.views.timeline import PipeEvent

_WIDTH, _CHARACTER, _LINE = 820, 7.25, 18
_INK, _QUIET, _ACCENT, _ALARM = "#1f2328", "#6e7781", "#0072b2", "#d55e00"
_MOST_FINDINGS = 4
_LIT = "#e0218a"
_FILLS = {
    State.NOT_ACCESSED: "url(#outside)",
    State.OUTSIDE: "url(#outside)",
    State.OUTSIDE_UNWRITTEN: "url(#outside)",
    State.NEVER_WRITTEN: "url(#unwritten)",
    State.UNDEFINED: "url(#unwritten)",
    State.NONFINITE: _ALARM,
}
_KEEP_SPACES = "text{white-space:pre}"
_HATCHES = (
    '<defs><pattern id="outside" width="6" height="6" patternUnits="userSpaceOnUse">'
    '<path d="M0 6L6 0" stroke="#b8c0c8"/></pattern>'
    '<pattern id="unwritten" width="6" height="6" patternUnits="userSpaceOnUse">'
    '<path d="M0 6L6 0M0 0L6 6" stroke="#e69f00"/></pattern></defs>'
)


class _Sheet:
    """Filled from the top down. It brings its own white ground, so it reads in any theme."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self.y = 6.0

    def text(
        self, x: float, y: float, text: str, colour: str = _INK, anchor: str = "start", size: int = 12
    ) -> None:
        attributes = f'x="{x:g}" y="{y:g}" fill="{colour}"'
        attributes += "" if anchor == "start" else f' text-anchor="{anchor}"'
        attributes += "" if size == 12 else f' font-size="{size}"'
        self._parts.append(f"<text {attributes}>{escape(printable(text))}</text>")

    def line(self, text: str, colour: str = _INK) -> None:
        self.y += _LINE
        room = int(_WIDTH / _CHARACTER) - 3
        self.text(10, self.y - 5, text if len(text) <= room else text[: room - 1] + "…", colour)

    def box(self, x: float, y: float, width: float, height: float, fill: str, stroke: str = "") -> None:
        outline = f' stroke="{stroke}" stroke-width="2"' if stroke else ""
        self._parts.append(
            f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{fill}"{outline}/>'
        )

    def stroke(self, path: str, colour: str) -> None:
        self._parts.append(f'<path d="{path}" stroke="{colour}" fill="none"/>')

    def svg(self) -> str:
        size = f'width="{_WIDTH}" height="{self.y + 8:g}"'
        font = 'font-family="ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="12"'
        ground = f'<rect {size} fill="#fff" rx="6"/>'
        body = "".join(self._parts)
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}><style>{_KEEP_SPACES}</style>'
        return f"{opening}{_HATCHES}{ground}{body}</svg>"


def _draw_value(
    sheet: _Sheet, contents: Contents, role: str = "", most_rows: int = 16, marked: Array | None = None
) -> None:
    if contents.form == "scalar":
        return sheet.line(f"{role}{contents.name} = {scalar_text(contents)}", _ACCENT)
    sheet.line(f"{role}{contents.name}  {contents.description}", _ACCENT)
    if contents.form == "handle" or not contents.stored.size:
        return None
    matrix = as_matrix(contents.unpacked())
    has_rows = len(contents.shape) > 1
    if contents.active is not None and not has_rows:
        matrix = replace(matrix, valid=contents.active[None])
    if contents.form == "threads" and not has_rows and matrix.stored.size % WARP_THREADS == 0:
        matrix = matrix.rearranged(lambda array: array.reshape(-1, WARP_THREADS))
    elif len(contents.shape) == 1 and matrix.stored.size % 16 == 0:
        matrix = matrix.rearranged(
            lambda array: array.reshape(-1, 32 if array.size >= 256 and array.size % 32 == 0 else 16)
        )
    means, blocks, block = overview(matrix, most_rows, 32 if matrix.shape[1] <= 32 else 64)
    rows, cols = means.shape
    width, height = min(48, (_WIDTH - 50) // cols), 20 if block == (1, 1) else 10
    words = texts(matrix, digits=3) if block == (1, 1) else []
    counted = (blocks == State.VALID) | (blocks == State.JUST_WRITTEN)
    low, high = (means[counted].min(), means[counted].max()) if counted.any() else (0, 0)
    top = sheet.y + 4
    for (row, col), state in np.ndenumerate(blocks):
        x, y = 40 + col * width, top + row * height
        level = int(
            np.clip(
                (means[row, col] - low) / ((high - low) or 1) * len(HEAT_COLOURS), 0, len(HEAT_COLOURS) - 1
            )
        )
        sheet.box(
            x, y, width - bool(words), height - bool(words), _FILLS.get(State(state), HEAT_COLOURS[level])
        )
        word = words[row * cols + col] if words and matrix.defined[row, col] else ""
        size = min(12, int(12 * (width - 2) / (_CHARACTER * max(len(word), 1))))
        if word and size >= 6:
            colour = (
                _QUIET if state == State.OUTSIDE else _INK if level >= 5 and counted[row, col] else "#fff"
            )
            sheet.text(x + width / 2, y + 14, word, colour, "middle", size)
        if words and col == 0:
            number = row if has_rows else row * cols
            labels = contents.labels if contents.labels and len(contents.labels) <= 2 else None
            is_labelled = labels and number < len(labels[0])
            sheet.text(
                34, y + 14, str(labels[0][number] if labels and is_labelled else number), _QUIET, "end"
            )
    if marked is not None and marked.size == matrix.stored.size:
        for row, col in np.unique(np.argwhere(marked.reshape(matrix.shape)) // block, axis=0):
            sheet.box(40 + col * width, top + row * height, width - 1, height - 1, "none", _LIT)
    if contents.form == "tile" and not contents.valid.all():
        valid_rows, valid_cols = contents.unpacked().valid_part().shape
        sheet.box(40, top, valid_cols / block[1] * width, valid_rows / block[0] * height, "none", _INK)
    sheet.y = top + rows * height
    hatched = [
        State(state).label for state in np.unique(blocks) if _FILLS.get(State(state), "").startswith("url")
    ]
    if contents.active is not None:
        hatched = list(dict.fromkeys("inactive" if each.startswith("outside") else each for each in hatched))
    key = f"   hatched: {'; '.join(hatched)}" if hatched else ""
    each = "" if words else f"   each cell is the mean of {block[0]}×{block[1]}"
    return sheet.line(f"    {digest(contents)}{key}{each}", _QUIET)


def of_values(cards: list[Card], title: str = "") -> str:
    """Of two, the cells that differ are outlined."""
    sheet = _Sheet()
    if title:
        sheet.line(title, _ALARM if cards else _INK)
    differs = cards[0].differs if cards else None
    if differs is None and len(cards) == 2:
        differs = unlike(*(card.contents.unpacked() for card in cards))
    for card in cards:
        _draw_value(sheet, card.contents, f"{card.role}: " if card.role else "", marked=differs)
        for half in registers_behind(card.contents):
            _draw_value(sheet, half)
    return sheet.svg()


def of_debugger(execution: Execution) -> str:
    sheet, current, last = _Sheet(), execution.current_instruction, execution.device.last
    ending = ", ended" if execution.completed else ""
    sheet.line(f"{execution.source.name}, step {execution.position}{ending}. Run the cell to step.", _QUIET)
    here = current or (last and last.instruction)
    for line in lines_near(
        execution.program, execution.source_in_view, here.op.span.line if here else 1, 3, 3
    ):
        is_current = bool(current and line.first <= current.op.span.line <= line.last)
        code = "".join(piece.text for piece in fitted(line.text, 102))
        sheet.line(f"{'→' if is_current else ' '}{line.first:>4}  {code}", _ALARM if is_current else _INK)
    if (view := view_of_last_step(execution)) and view.operands:
        sheet.y += 6
        sheet.line(f"{view.title}  {view.formula}")
        for operand in view.operands:
            if operand.has_data:
                _draw_value(sheet, operand.contents, operand.prefix, most_rows=8)
        if view.lanes:
            sheet.line(view.lanes.summary)
    findings = findings_of(execution)
    for finding in findings[:_MOST_FINDINGS]:
        sheet.line(next(finding_parts(finding)).text.partition(": ")[2], _ALARM)
    if others := len(findings[_MOST_FINDINGS:]):
        sheet.line(f"and {others} more", _ALARM)
    for assumption in execution.assumptions:
        sheet.line(str(assumption), _QUIET)
    return sheet.svg()


def of_memory(execution: Execution) -> str:
    sheet = _Sheet()
    for area in memory_map(execution, everything=True):
        sheet.line(f"{area.space}, {area.capacity // 1024} KB", _ACCENT)
        scale = (
            380 / max(((r.start or 0) + r.size for r in area.residents), default=1) if area.residents else 1
        )
        for resident in area.residents:
            place = "no address" if resident.start is None else f"{resident.start:#x}"
            sheet.line(f"  {resident.name:<20} {resident.description:<18} {place}")
            if resident.start is not None:
                colour = _ALARM if resident.overlaps else _ACCENT
                sheet.box(
                    420 + resident.start * scale, sheet.y - 15, max(resident.size * scale, 2), 12, colour
                )
    return sheet.svg()


def of_pipes(events: list[PipeEvent], position: int) -> str:
    sheet, most, pitch = _Sheet(), 32, 22
    past = sum(event.step <= position for event in events)
    first = max(min(past - most // 2, len(events) - most), 0)
    shown = events[first : first + most]
    lanes = list(dict.fromkeys(event.lane for event in shown))
    spots = [(120 + i * pitch, 28 + lanes.index(event.lane) * 34) for i, event in enumerate(shown)]
    for number, lane in enumerate(lanes):
        sheet.text(10, 32 + number * 34, lane)
        sheet.stroke(f"M110 {28 + number * 34}H{_WIDTH - 8}", "#d0d7de")
    signals = {
        (e.step, e.channel): spot for e, spot in zip(shown, spots, strict=True) if e.action == "signal"
    }
    for event, (x, y) in zip(shown, spots, strict=True):
        if start := signals.get((event.cause, event.channel)):
            sheet.stroke("M{} {}L{} {}".format(*start, x, y), _ALARM)
        if event.action == "work":
            sheet.box(x - 9, y - 6, 18, 12, _ACCENT)
            sheet.text(x, y - 9, event.label.rpartition(".")[2], _QUIET, "middle")
        else:
            sheet.text(x, y + 4, {"signal": "●", "wait": "○"}.get(event.action, "┃"), _INK, "middle")
    sheet.y = 14 + len(lanes) * 34
    sheet.line("● set   ○ wait   ┃ barrier; a line joins each set to the wait that it releases", _QUIET)
    if len(shown) < len(events):
        sheet.line(f"These are steps {shown[0].step} to {shown[-1].step}.", _QUIET)
    return sheet.svg()
