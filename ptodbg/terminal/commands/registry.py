"""How a command is declared and found, and what it is given."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ptodbg.explain.causes import Cause
from ptodbg.explain.goldens import Goldens
from ptodbg.program.findings import UsageError, did_you_mean, either
from ptodbg.replay.execution import Execution
from ptodbg.replay.stepper import Stepper
from ptodbg.views.source import printable

Shown: TypeAlias = Iterable[RenderableType]


@dataclass
class Context:
    stepper: Stepper
    console: Console
    is_repeat: bool = False
    """The command was given again with a bare Enter."""
    listed_to: int | None = None
    """The last line that `list` showed since the last move."""
    links: list[int] = field(default_factory=list)
    """The steps that the last `why` or `who` named. Typing a link's number goes there."""
    branches: dict[int, Cause] = field(default_factory=dict)
    """By step, the elements at which the last `why` can be expanded."""
    displays: dict[int, str] = field(default_factory=dict)
    goldens: Goldens = field(default_factory=Goldens)
    wants_to_quit: bool = False

    @property
    def execution(self) -> Execution:
        return self.stepper.execution

    @property
    def width(self) -> int:
        return self.console.width

    @property
    def height(self) -> int:
        """Less the prompt before and after, and the status bar."""
        return self.console.height - 3


@dataclass(frozen=True)
class Command:
    names: tuple[str, ...]
    usage: str
    run: Callable[[Context, str], Shown]
    repeats: bool

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def help(self) -> str:
        return inspect.cleandoc(self.run.__doc__ or "")

    @property
    def group(self) -> str:
        return self.run.__module__.rpartition(".")[2].capitalize()


COMMANDS: list[Command] = []
_FIRST_COMMANDS = (
    "back back-data break context continue core delete finish goto help info list map next next-data "
    "print quit restart reverse-continue run save set step until watch where who why x "
)
"""An abbreviation of one of these keeps its meaning as others are added."""
_Run: TypeAlias = Callable[[Context, str], Shown]


def command(names: str, usage: str = "", *, repeats: bool = False) -> Callable[[_Run], _Run]:
    """The first of `names` is the full one. With `repeats`, a bare Enter gives the command again."""

    def declare(run: _Run) -> _Run:
        COMMANDS.append(Command(tuple(names.split()), usage, run, repeats))
        return run

    return declare


def find_command(word: str) -> Command:
    """By a name, or by the start of only one."""
    word = word.lower()
    found = [c for c in COMMANDS if word in c.names] or [c for c in COMMANDS if c.name.startswith(word)]
    found = [c for c in found if c.name in _FIRST_COMMANDS.split()] or found
    if len(found) > 1:
        raise UsageError(f"`{word}` could be {either(each.name for each in found)}")
    if not found:
        hint = did_you_mean(word, (each.name for each in COMMANDS)) or "`help` lists them."
        raise UsageError(f"there is no command `{word}`. {hint}")
    return found[0]


def whole_number(text: str, what: str = "a count", default: int | None = None) -> int:
    if not text and default is not None:
        return default
    if not (text.isdecimal() and len(text) < 20):
        raise UsageError(f"expected {what}" + (f", but found `{text}`" if text else ""))
    return int(text)


def nothing_after(argument: str) -> None:
    if argument:
        raise UsageError(f"this command takes no argument, but was given `{argument}`")


def table(rows: Iterable[Iterable[object]], *headings: str) -> Table:
    """Cells are shown as the text that they are."""
    result = Table(*headings, box=None, show_header=bool(headings), header_style="quiet", pad_edge=False)
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else Text(printable(str(cell))) for cell in row))
    for column in result.columns:
        column.overflow = "fold"
    return result
