"""A compiler's log holds a dump of the program after each pass, with its diagnostics in between."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ptodbg.program.findings import UsageError, did_you_mean
from ptodbg.program.source import Source

# A pass is `Name (option)`, or in later versions of MLIR `Name: option{…}`. Its class may have namespaces.
_HEADER = re.compile(
    r"// -+// IR Dump (After|Before) (?:(?:\(anonymous namespace\)|[\w{}]+)::)*(\S+?)(?: Failed)?(?=:?\s)"
    r"(?:(?: \(|: )([\w-]+))?.*\n"
)
_STARTS_IR = re.compile(r'[#!]|"?(module\b|func\.|builtin\.)')
_NOT_IR = re.compile(r'^#include\b|^(?![\s#!}"^]|//|\{-#|module\b|func\.|builtin\.)', re.MULTILINE)
_MODULE = re.compile(r'^(module\b|"builtin\.module")', re.MULTILINE)
_FUNCTION = re.compile(r'@"?[\w$.]+|sym_name = "[^"]*"')


class Dump(NamedTuple):
    title: str
    names: tuple[str, ...]
    start: int
    end: int
    function: str | None = None
    """The one that is dumped alone, or None for a module."""


@lru_cache(maxsize=2)
def sections_in(source: Source) -> list[Dump]:
    """One for each header."""
    text, sections = source.text, []
    headers = [header for header in _HEADER.finditer(text) if _is_header(header)]
    for header, limit in zip(headers, [*(each.start() for each in headers[1:]), len(text)], strict=False):
        noise = _NOT_IR.search(text, start := header.end(), limit)
        end = noise.start() if noise else limit
        names = tuple(name for name in (header[3], header[2]) if name)
        sections.append(
            Dump(f"{header[1].lower()} {names[0]}", names, start, end, _function(text, start, end))
        )
    return sections


def _is_header(header: re.Match[str]) -> bool:
    """Other output may have left its line unfinished."""
    text = header.string
    before = text[text.rfind("\n", 0, header.start()) + 1 : header.start()]
    return not before or bool(_STARTS_IR.match(text, header.end()) and not before.lstrip().startswith("//"))


def _function(text: str, start: int, end: int) -> str | None:
    if _MODULE.search(text, start, end):
        return None
    return name[0] if (name := _FUNCTION.search(text, start, end)) else ""


def dumps_in(source: Source) -> list[Dump]:
    text, dumps = source.text, list[Dump]()
    for dump in sections_in(source):
        # A pass over functions dumps each under a header of its own.
        goes_on = dumps and dumps[-1].title == dump.title and _HEADER.match(text, dumps[-1].end)
        if goes_on and None not in (dumps[-1].function, dump.function):
            dump = dump._replace(start=dumps.pop().start)
        dumps.append(dump)
    return dumps


def layers_of(source: Source, number: int) -> list[Dump]:
    """The whole program at a section: the last module, then the last dump of each function since."""
    if number not in range(1, len(sections := sections_in(source)) + 1):
        raise UsageError(f"{source.name} has {len(sections)} sections, so no section {number}")
    layers: dict[str, Dump] = {}
    for section in reversed(sections[:number]):
        if section.function is None:
            return [section, *reversed(layers.values())]
        layers.setdefault(section.function, section)
    return [*reversed(layers.values())]


def choose_dump(source: Source, pass_name: str | None) -> Dump | None:
    """The last dump of a pass, or of all. None if the source is no log."""
    dumps = dumps_in(source) if "IR Dump" in source.text else []
    if pass_name is None:
        return dumps[-1] if dumps else None
    if chosen := [dump for dump in dumps if pass_name.lower() in map(str.lower, dump.names)]:
        return chosen[-1]
    names = dict.fromkeys(dump.names[0] for dump in dumps)
    hint = did_you_mean(pass_name, names) or (
        f"It has {', '.join(names)}." if names else "It is no compiler log."
    )
    raise UsageError(f"{source.name} has no dump of the pass {pass_name}. {hint}")
