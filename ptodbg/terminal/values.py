"""One value, in the room that there is for it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from rich.text import Text

from ptodbg.replay.contents import Contents
from ptodbg.terminal.grids import Grid, heat_map, legend, wrapped
from ptodbg.terminal.lanes import logical_mask_lines, mask_lines, register_lines, thread_lines
from ptodbg.terminal.theme import LOOKS
from ptodbg.views.cells import Radix, State, digest, index_text, states, texts
from ptodbg.views.registers import registers_behind
from ptodbg.views.source import printable


@dataclass
class Drawing:
    lines: list[Text] = field(default_factory=list)
    states: set[State] = field(default_factory=set)
    """Those that a legend should explain."""


def scalar_text(scalar: Contents, radix: Radix = "number") -> Text:
    state = State(states(scalar).item())
    (word,) = texts(scalar, radix)
    if scalar.element.kind == "bool" and radix == "number":
        word = "true" if word == "1" else "false"
    word = {"number": "", "hex": "0x", "bits": "0b"}[radix] + word
    if not scalar.defined.all():
        return Text(state.label, LOOKS[state].style)
    return Text(
        word + (" (outside the valid region)" if state is State.OUTSIDE else ""),
        "error" if state is State.NONFINITE else "",
    )


def heading(contents: Contents, radix: Radix = "number") -> Text:
    name, description = Text(printable(contents.name), "name"), Text(printable(contents.description), "quiet")
    if contents.form == "scalar":
        return Text.assemble(name, " = ", scalar_text(contents, radix), "  ", description)
    return Text.assemble(name, "  ", description)


def _lane_lines(contents: Contents, width: int, radix: Radix) -> list[Text]:
    if contents.form == "mask":
        return logical_mask_lines(contents, width)
    return register_lines(contents, width, radix)


def body(
    contents: Contents, width: int, height: int, radix: Radix = "number", overview: bool = True
) -> Drawing:
    """The elements, in at most `height` lines where that is possible."""
    if contents.form in ("scalar", "handle") or not contents.stored.size:
        return Drawing()
    if contents.mask_bits is not None:
        return Drawing(mask_lines(contents, radix) if height >= 9 else [])
    if contents.form == "threads" and len(contents.shape) == 1:
        troubles = states(contents)[slice(None) if contents.active is None else contents.active]
        return Drawing(
            thread_lines(contents, width, height, radix),
            set(map(State, np.unique(troubles))) - {State.JUST_WRITTEN},
        )
    if contents.form == "register" or contents.logical:
        lines = _lane_lines(contents, width, radix)
        more = (
            [Text(f"   … {len(lines) - height + 1} more lines", "quiet")] if len(lines) > height > 1 else []
        )
        return Drawing(lines[: height - len(more)] + more, set(map(State, np.unique(states(contents)))))
    if contents.shape[1:] == (1,) and contents.shape[0] >= height:  # A column has more room lying down.
        grid = Grid(
            replace(contents.rearranged(np.ravel), labels=contents.labels and contents.labels[:1]),
            width,
            1,
            radix,
        )
        return Drawing(grid.lines(), grid.states)
    grid = Grid(contents, width, max(height - 1, 1), radix)
    if grid.is_whole or height < 10 or not overview or contents.stored.size <= 256:
        return Drawing(grid.lines(), grid.states)
    heat = heat_map(contents, width, min(height // 2 - 1, 16))
    grid = Grid(contents, width, min(height - len(heat) - 1, 16), radix)
    return Drawing(grid.lines() + heat, grid.states)


def _whole_vector(contents: Contents, width: int, height: int, radix: Radix) -> Drawing | None:
    """For a row or column that a grid would cut short, if there is room for all of it."""
    size = contents.stored.size
    if (
        contents.form not in ("tile", "memory", "access", "tensor")
        or size not in contents.shape
        or not 1 < size <= 4096
    ):
        return None
    if Grid(contents, width, max(height - 1, 1), radix).is_whole:
        return None
    lines = wrapped(contents, width, radix)
    return Drawing(lines, set(map(State, np.unique(states(contents))))) if len(lines) <= height else None


def draw(contents: Contents, width: int, height: int, radix: Radix = "number") -> list[Text]:
    drawing = _whole_vector(contents, width, height - 3, radix) or body(contents, width, height - 3, radix)
    summary = [] if contents.form in ("scalar", "handle") else [Text(f"  {digest(contents)}")]
    written = contents.just_written & contents.valid
    if (
        contents.stored.size > 256
        and contents.active is None
        and written.any()
        and not written[contents.valid].all()
    ):  # Perhaps out of view.
        summary.append(
            Text(f"  {written.sum()} just written, from {index_text(contents, written)}", "result")
        )
    pair = [
        line
        for half in registers_behind(contents)
        for line in (heading(half), *_lane_lines(half, width, radix))
    ]
    return [heading(contents, radix), *drawing.lines, *summary, *pair, *legend(drawing.states)]


def as_plain_text(contents: Contents) -> str:
    return "\n".join(line.plain for line in draw(contents, 100, 24))
