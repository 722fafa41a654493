"""Arrays as grids of numbers, and as heat maps."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from rich.text import Text

from ptodbg.numerics.elements import Array, f64
from ptodbg.replay.contents import Contents
from ptodbg.terminal.theme import HEAT, LOOKS
from ptodbg.views.cells import Radix, State, as_matrix, number_text, overview, states, texts

GRID_DIGITS = 4
_GAP = " …"


def cell_texts(contents: Contents, radix: Radix = "number", digits: int | None = GRID_DIGITS) -> list[Text]:
    words = texts(contents, radix, digits)
    looks = [LOOKS[State(state)] for state in states(contents).ravel()]
    return [Text(look.template.format(word), look.style) for word, look in zip(words, looks, strict=True)]


def padded(cell: Text, width: int) -> Text:
    return Text(" " * (width - len(cell))) + cell


class Grid:
    """As many rows and columns as fit. Where some are left out, those at the valid region's edge stay."""

    def __init__(self, contents: Contents, width: int, height: int, radix: Radix = "number") -> None:
        self._contents, matrix = contents, as_matrix(contents)
        valid_rows, valid_cols = (int(matrix.valid.any(axis).sum()) for axis in (1, 0))
        self._rows = _choose(matrix.shape[0], valid_rows, height)
        self._labels = [self._row_label(row) for row in self._rows]
        self._margin = max(map(len, self._labels), default=0)
        room = width - self._margin - 3
        count = min(matrix.shape[1], room // 2)
        for digits in (None, GRID_DIGITS) if count == matrix.shape[1] <= 32 else (GRID_DIGITS,):
            self._fill(matrix, valid_cols, count, radix, digits)
            if self._cell_width * count <= room:
                break
        while count > 1 and self._cell_width * count > (
            room if count == matrix.shape[1] else room - len(_GAP)
        ):
            count = max(min(count - 1, room // self._cell_width + 1), 1)
            self._fill(matrix, valid_cols, count, radix, GRID_DIGITS)
        self.is_whole = (len(self._rows), len(self._cols)) == matrix.shape
        self.states = set(map(State, np.unique(states(self._shown))))

    def _fill(self, matrix: Contents, valid_cols: int, count: int, radix: Radix, digits: int | None) -> None:
        self._cols = _choose(matrix.shape[1], valid_cols, count)
        self._shown = matrix.rearranged(lambda array: array[np.ix_(self._rows, self._cols)])
        self._cells = cell_texts(self._shown, radix, digits)
        labels = self._contents.labels
        self._headings = [f"{labels[-1][col] if labels else col} " for col in self._cols]
        spacing = 0 if self._shown.element.kind == "bool" else 1
        self._cell_width = max(*map(len, self._cells), *map(len, self._headings)) + spacing

    def _row_label(self, row: int) -> str:
        shape, labels = self._contents.shape[:-1], self._contents.labels
        index = np.unravel_index(row, shape) if shape else ()
        parts = [str(labels[axis][i] if labels else i) for axis, i in enumerate(index)]
        return ",".join(part for part, size in zip(parts, shape, strict=True) if size > 1 or len(shape) == 1)

    def lines(self) -> list[Text]:
        count = len(self._cols)
        lines = [self._line("", " ", [Text(heading, "quiet") for heading in self._headings])]
        for position, (row, label) in enumerate(zip(self._rows, self._labels, strict=True)):
            follows_gap = position > 0 and row > self._rows[position - 1] + 1
            cells = self._cells[position * count : (position + 1) * count]
            lines.append(self._line(label, "┆" if follows_gap else "│", cells))
        return lines

    def _line(self, label: str, bar: str, cells: list[Text]) -> Text:
        line = Text.assemble((f" {label:>{self._margin}} {bar}", "quiet"), no_wrap=True)
        for position, cell in enumerate(cells):
            if position and self._cols[position] > self._cols[position - 1] + 1:
                line.append(_GAP, "quiet")
            line += padded(cell, self._cell_width)
        return line


def _choose(size: int, valid: int, count: int) -> Array:
    if count >= size:
        return np.arange(size)
    edge = [valid - 1, valid] if 0 < valid < size else [size - 1]
    edge = edge if count > len(edge) else []
    return np.union1d(np.arange(count if not edge or edge[-1] < count else count - len(edge)), edge).astype(
        int
    )


def wrapped(vector: Contents, width: int, radix: Radix = "number") -> list[Text]:
    """A row or a column over as many lines as it takes, each led by the index of its first element."""
    cells = cell_texts(vector, radix)
    indices = max(vector.labels, key=len) if vector.labels else np.arange(len(cells))
    margin, cell_width = len(str(indices.max())), max(map(len, cells)) + 1
    per_line = 1 << max(((width - margin - 3) // cell_width).bit_length() - 1, 0)
    return [
        Text.assemble(
            (f" {indices[first]:>{margin}} │", "quiet"),
            *(padded(cell, cell_width) for cell in cells[first : first + per_line]),
        )
        for first in range(0, len(cells), per_line)
    ]


def heat_map(contents: Contents, width: int, height: int) -> list[Text]:
    matrix = as_matrix(contents.unpacked())
    means, blocks, (down, across) = overview(matrix, height, max(min(width - 8, 128), 1))
    counted = (blocks == State.VALID) | (blocks == State.JUST_WRITTEN)
    if not counted.any() and len(np.unique(blocks)) == 1:
        return []
    low, high = (means[counted].min(), means[counted].max()) if counted.any() else (0.0, 0.0)
    levels = np.clip((means - low) / ((high - low) or 1) * len(HEAT), 0, len(HEAT) - 1).astype(int)
    lines = []
    for row in range(len(means)):
        line = Text.assemble((f"{row * down:>5} │", "quiet"), no_wrap=True)
        for level, state, is_counted in zip(levels[row], blocks[row], counted[row], strict=True):
            line.append(*(HEAT[level] if is_counted else LOOKS[State(state)][1:]))
        lines.append(line)
    element = f64 if down * across > 1 else matrix.element  # A mean of integers is none.
    scale = [number_text(extreme, element, 3) for extreme in (low, high)]
    each = f", each the mean of {down}×{across}" if down * across > 1 else ""
    return [*lines, Text.assemble((f"       {scale[0]} ", "quiet"), *HEAT, (f" {scale[1]}{each}", "quiet"))]


def legend(present: Iterable[State]) -> list[Text]:
    entries = [
        Text.assemble(
            (LOOKS[state].template.format("x").strip(), LOOKS[state].style), (f" {state.label}", "quiet")
        )
        for state in sorted(set(present) - {State.VALID})
    ]
    return [Text("  ") + Text("   ").join(entries)] if entries else []
