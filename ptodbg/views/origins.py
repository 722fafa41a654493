"""The author's own line, beside the compiler's."""

from __future__ import annotations

from ptodbg.program.findings import UsageError
from ptodbg.program.origins import Origin, is_named, places_of
from ptodbg.program.source import Source, Span
from ptodbg.views.source import line_number, printable


def quoted_origin(origin: Origin, source: Source) -> str:
    """`model.py:41`, and what that line says if the file can be found."""
    text = source.originals.text(origin)
    return printable(f"{origin} │ {text}" if text else str(origin))


def origin_of(span: Span) -> str | None:
    return quoted_origin(span.origin, span.source) if span.origin else None


def line_with_origin(span: Span, program: Source) -> str:
    number = line_number(span, program)
    return printable(f"{number}, {span.origin}") if span.origin else number


def original_lines(
    sources: list[Source], here: Span | None, name: str, line: int
) -> list[tuple[int, str, bool]]:
    """Around a line of a file, by default `here`'s: each number and text, and whether it is that op's."""
    current = here.origin if here else None
    known = [(here.source, current)] if here and current else []
    known += [
        (each, place) for each in sources for origin in each.origins.values() for place in places_of(origin)
    ]
    if not (found := [each for each in known if not name or is_named(each[1].file, name)]):
        raise UsageError(f"no op of the program says that it comes from {name or 'Python'}")
    source, origin = found[0]
    if not (lines := source.originals.lines(origin.file)):
        raise UsageError(f"{origin.file} has not been found. `directory FOLDER` says where it is.")
    middle = line or origin.line
    numbers = range(max(middle - 5, 1), min(middle + 6, len(lines)) + 1)
    return [(n, printable(lines[n - 1]), origin is current and n == origin.line) for n in numbers]
