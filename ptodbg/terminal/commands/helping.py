"""`help`, on commands and on instructions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from ptodbg.isa.define.records import all_records
from ptodbg.program.findings import UsageError, did_you_mean
from ptodbg.replay.expressions import FUNCTIONS
from ptodbg.terminal.commands.registry import COMMANDS, Command, Context, Shown, command, table
from ptodbg.views.reference import Entry, entries, names_for

_EXPRESSIONS = f"""\
Expressions are NumPy's, over the program's names: indexing and slicing, arithmetic, comparisons, \
and, or, not, and @. Indices count over all of a tile; computing with a whole tile uses its valid region. \
What is computed from an undefined element is undefined, and an undefined condition is false.

Attributes: .T .shape .size .valid .defined .bits .unpacked
Functions, also as methods: {" ".join(FUNCTIONS)}"""


@command("help h ?", "[COMMAND | OP | expressions]")
def _help(context: Context, argument: str) -> Shown:
    """Explain a command, or an instruction with its rules on each target."""
    if not argument:
        return _overview()
    if argument == "expressions":
        return [Text(_EXPRESSIONS)]
    if found := next((each for each in COMMANDS if argument in each.names), None):
        return _command_help(found)
    if names := names_for(argument):
        return [part for name in names for entry in entries(name) for part in _instruction_help(entry)]
    known = [*(each.name for each in COMMANDS), *(name.rpartition(".")[2] for name in all_records())]
    raise UsageError(
        f"there is no command or op `{argument}`. {did_you_mean(argument, set(known)) or ''}".rstrip()
    )


def _overview() -> Iterator[RenderableType]:
    order = ["Moving", "Stopping", "Looking", "Explaining", "Helping"]
    rows: list[tuple[Text, Text, str]] = []
    for _, commands in groupby(sorted(COMMANDS, key=lambda c: order.index(c.group)), lambda c: c.group):
        for each in commands:
            short = min(each.names, key=len)
            rows.append(
                (
                    Text(each.name, "name"),
                    Text(short if short != each.name else "", "quiet"),
                    each.help.split("\n")[0],
                )
            )
    yield table(rows)
    yield Text("Enter repeats a move. `help COMMAND` says more; `help trems` explains an op.", "quiet")


def _command_help(found: Command) -> Iterator[RenderableType]:
    others = f"   also: {', '.join(found.names[1:])}" if found.names[1:] else ""
    yield Text.assemble((f"{found.name} {found.usage}", "heading"), (others, "quiet"))
    for paragraph in found.help.split("\n\n"):
        yield Text(paragraph, "name") if paragraph.startswith(" ") else Text(" ".join(paragraph.split()))


def _instruction_help(entry: Entry) -> Iterator[RenderableType]:
    yield Text.assemble(
        (entry.usage or entry.name, "heading"), (f"   pipe: {entry.pipe}" if entry.pipe else "", "quiet")
    )
    yield Padding(Text(entry.formula, "result"), (0, 2), expand=False)
    if entry.note:
        yield Padding(Text(entry.note), (0, 2), expand=False)
    if entry.operands:
        yield Padding(
            table((Text(name, "name"), text) for name, text in entry.operands), (0, 2), expand=False
        )
    for target, rules in entry.rules.items():
        yield Text(f"On {target}:", "heading")
        yield Padding(table(("•", rule) for rule in rules), (0, 2), expand=False)
