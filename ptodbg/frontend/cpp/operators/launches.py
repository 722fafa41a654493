"""What the `kernel<…><<<blocks, …>>>(…)` in a sample's host code says, where its text leaves no doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptodbg.frontend.cpp.operators.scanning import Constants, listed
from ptodbg.frontend.cpp.outline import after_template, outline_of
from ptodbg.program.source import Source, Span

_LAUNCH = re.compile(r"\b(\w+)\s*(?:<([^;<>]*(?:<[^;<>]*>[^;<>]*)*)>)?\s*<<<([^;]*?)>>>")
_MAX_ROUNDS = 8


class Launch(NamedTuple):
    name: str
    arguments: tuple[str, ...] | None
    """Of the template. None if they depend on more than the host function shows."""
    blocks: int | None
    span: Span

    @property
    def entry(self) -> str:
        return f"{self.name}<{', '.join(self.arguments)}>" if self.arguments else self.name


def launches_in(sources: Sequence[Source]) -> Iterator[Launch]:
    """Those of the first source."""
    if "<<<" not in sources[0].text:
        return
    outline = outline_of(sources[0])
    for found in _LAUNCH.finditer(outline.code):
        piece = outline.piece_at(found.start())
        host = outline.code[piece.function.start : found.start()] if piece and piece.function else ""
        constants, grid = Constants(sources, host), listed(found[3], "({)}")
        arguments = [_spelt_out(each, host, constants) for each in listed(found[2] or "")]
        yield Launch(
            found[1],
            tuple(filter(None, arguments)) if all(arguments) else None,
            constants.integer(grid[0]) if grid else None,
            Span(sources[0], *found.span()),
        )


def _spelt_out(text: str, host: str, constants: Constants) -> str | None:
    """Without the names that mean something only in the host function."""
    template_parameters = set(re.findall(r"(\w+)\s*[,>=]", host[: after_template(host, 0)]))

    def meaning(name: re.Match[str]) -> str:
        definition = constants.local_definition(name[0]) or name[0]
        return definition if re.fullmatch(r"[\w:]+", definition) else f"({definition})"

    for _ in range(_MAX_ROUNDS):
        if template_parameters.intersection(re.findall(r"\w+", text)):
            return None
        text = re.sub(r"(?<![:.])\b[A-Za-z_]\w*", meaning, text)
    return text
