"""Words put into the text that clang sees, and the way back from its columns to the user's."""

from __future__ import annotations

from collections.abc import Iterable

from ptodbg.frontend.cpp.laxities import Cure
from ptodbg.program.source import Source

_FIRST_MARK = 0x10_0000
"""Of a plane for private use."""


class Insertions:
    """Until `expanded`, a mark stands for a character with the words around it, so that offsets hold."""

    def __init__(self, cures: Iterable[Cure] = (), additions: Iterable[tuple[Source, int, str]] = ()) -> None:
        """Each of `additions` follows the character at its offset."""
        self._around: dict[tuple[Source, int], tuple[str, str]] = {}
        for laxity, source, start, end in sorted(cures, key=lambda cure: cure.end - cure.start):
            self._surround(source, start, laxity.before, "")
            self._surround(source, end - 1, "", laxity.after)
        for source, offset, text in additions:
            self._surround(source, offset, "", text)

    def _surround(self, source: Source, offset: int, before: str, after: str) -> None:
        inner_before, inner_after = self._around.get((source, offset), ("", ""))
        self._around[source, offset] = before + inner_before, inner_after + after

    def marked(self, source: Source) -> str:
        text = source.text
        for mark, (its, offset) in enumerate(self._around, _FIRST_MARK):
            if its is source:
                text = text[:offset] + chr(mark) + text[offset + 1 :]
        return text

    def expanded(self, text: str) -> str:
        for mark, place in enumerate(self._around, _FIRST_MARK):
            text = text.replace(chr(mark), self._text_at(*place))
        return text

    def offset_at(self, source: Source, line: int, column: int) -> int:
        """`column` counts the bytes of the expanded line, from 1."""
        start, text, left = source.offset_of(line), source.lines[line - 1], max(column - 1, 0)
        if not self._around:
            return start + len(text.encode(errors="replace")[:left].decode(errors="ignore"))
        for offset in range(start, start + len(text)):
            if (left := left - len(self._text_at(source, offset).encode(errors="replace"))) < 0:
                return offset
        return start + len(text)

    def _text_at(self, source: Source, offset: int) -> str:
        return source.text[offset].join(self._around.get((source, offset), ("", "")))
