"""A finding as lines of text: what happened, where, and what would fix it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from ptodbg.program.findings import Finding
from ptodbg.program.source import Span
from ptodbg.views.origins import origin_of
from ptodbg.views.source import fitted, printable


class Part(NamedTuple):
    kind: Literal["error", "warning", "source", "caret", "note", "fix"]
    text: str


def finding_parts(finding: Finding, width: int = 100) -> Iterator[Part]:
    span = finding._span
    facts = [
        finding.core,
        finding.step and f"step {finding.step}",
        finding.count > 1 and f"{finding.count} times",
    ]
    when = ", ".join(fact for fact in facts if fact)
    heading = f"{span}: {finding.severity} [{finding.kind}]: {finding.message}" + (
        f" ({when})" if when else ""
    )
    yield Part(finding.severity, printable(heading))
    if finding.kind == "syntax" or len(span.text) == 1:  # A compiler gives only the point.
        yield from _with_caret(span, width)
    else:
        yield _quoted(span, width)
    yield from _original(span, width)
    for note, other in finding._related:
        file = "" if other.source is span.source else f", in {PurePath(other.source.name).name}"
        yield Part("note", printable(f"  {note}{file}:"))
        yield _quoted(other, width)
        yield from _original(other, width)
    if finding.fix:
        yield Part("fix", printable(f"  {finding.fix}"))


def finding_text(finding: Finding, width: int = 100) -> str:
    return "\n".join(part.text for part in finding_parts(finding, width))


def _gutter(span: Span) -> str:
    return f"{span.line:>6} │ "


def _quoted(span: Span, width: int) -> Part:
    room = max(width - len(_gutter(span)), 20)
    text = "".join(piece.text for piece in fitted(printable(" ".join(span.text.split())), room))
    return Part("source", _gutter(span) + (text if len(text) <= room else text[: room - 1] + "…"))


def _original(span: Span, width: int) -> Iterator[Part]:
    if origin := origin_of(span):
        text = f"  from {origin}"
        yield Part("source", text if len(text) <= width else text[: width - 1] + "…")


def _with_caret(span: Span, width: int) -> Iterator[Part]:
    """The part of the line around the column."""
    line, room = span.source.lines[span.line - 1], max(width - len(_gutter(span)) - 2, 20)
    before, after = printable(line[: span.column - 1]), printable(line[span.column - 1 :])
    if len(before) + len(after) > room and len(before) > room // 2:
        before = "…" + before[-(room // 2) :]
    if len(before) + len(after) > room:
        after = after[: room - len(before)] + "…"
    indent = sum(2 if east_asian_width(character) in "WF" else 1 for character in before)
    yield Part("source", _gutter(span) + before + after)
    yield Part("caret", f"{'│':>8} " + " " * indent + "^" * max(min(span.end - span.start, len(after)), 1))
