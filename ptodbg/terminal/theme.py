"""Colours and glyphs. Whatever a colour says, a glyph says too."""

from __future__ import annotations

from typing import IO, NamedTuple

from rich.console import Console
from rich.theme import Theme

from ptodbg.views.cells import HEAT_COLOURS, State

_STYLES = {
    "name": "cyan", "op": "bold", "type": "dim", "literal": "magenta", "comment": "dim italic",
    "error": "bold red", "warning": "bold yellow", "caret": "red", "fix": "green",
    "plain": "none", "source": "none", "note": "none",
    "quiet": "dim", "heading": "bold", "current": "bold yellow", "rule.line": "dim", "result": "bold green",
}  # fmt: skip


class Look(NamedTuple):
    template: str
    """Around a cell's number. The last character is a mark, or a space."""
    block: str
    """In a heat map."""
    style: str


LOOKS = {
    State.VALID: Look("{} ", "", "none"),
    State.JUST_WRITTEN: Look("{}*", "", "green"),
    State.OUTSIDE: Look("({})", "·", "dim"),
    State.OUTSIDE_UNWRITTEN: Look("· ", "·", "dim"),
    State.NOT_ACCESSED: Look("- ", "-", "dim"),
    State.NEVER_WRITTEN: Look("░░ ", "░", "yellow"),
    State.UNDEFINED: Look("?? ", "?", "yellow"),
    State.NONFINITE: Look("{}!", "!", "bold red"),
}
HEAT = list(zip("▁▂▃▄▅▆▇█", HEAT_COLOURS, strict=True))


def make_console(file: IO[str] | None = None, width: int | None = None) -> Console:
    """Markup is off, so that text from a program is only ever text."""
    return Console(file=file, width=width, theme=Theme(_STYLES), markup=False, highlight=False, emoji=False)
