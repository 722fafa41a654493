"""Program text, and places in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ptodbg.program.origins import Origin, Originals


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    text: str
    originals: Originals = field(default_factory=Originals, repr=False)
    origins: dict[int, Origin] = field(default_factory=dict, repr=False)
    """Where a compiler says that each op came from, by the op's offset. The reader fills it in."""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def offset_of(self, line: int) -> int:
        return self._line_starts[line - 1]

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and column of a character, both from 1."""
        line = min(bisect_right(self._line_starts, offset), len(self.lines))
        return line, offset - self._line_starts[line - 1] + 1


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.locate(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.locate(self.start)[1]

    @property
    def last_line(self) -> int:
        return self.source.locate(max(self.start, self.end - 1))[0]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def origin(self) -> Origin | None:
        return self.source.origins.get(self.start)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"
