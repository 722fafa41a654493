"""What a `loc(...)` says: file locations, which may be named, fused, or joined as `callsite(a at b)`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from ptodbg.program.origins import Origin

_PART = re.compile(
    r'"(?P<file>(?:[^"\\]|\\.)*)"(?::(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?)?|(?P<alias>#[\w$]+)|\bat\b|,'
)
_LIBRARY = re.compile(r"(site|dist)-packages[/\\]|triton[/\\]language[/\\]")


class _Mention(NamedTuple):
    place: Origin
    is_caller: bool


class Locations:
    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._mentioned: dict[str, list[_Mention]] = {}
        self._origins: dict[str, Origin | None] = {}

    def origin(self, location: str) -> Origin | None:
        """The innermost line that is the author's own, and not a library's."""
        if location not in self._origins:
            self._origins[location] = _authors(self._mentions(location))
        return self._origins[location]

    def _mentions(self, text: str) -> list[_Mention]:
        if text not in self._mentioned:
            self._mentioned[text], found, is_caller = [], list[_Mention](), False  # An alias may name itself.
            for part in _PART.finditer(text):
                if part["line"] and int(part["line"]):
                    place = Origin(_unescaped(part["file"]), int(part["line"]), int(part["column"] or 0))
                    found.append(_Mention(place, is_caller))
                elif part["alias"]:
                    inner = self._mentions(self._aliases.get(part["alias"], ""))
                    found += [_Mention(place, is_caller or calls) for place, calls in inner]
                elif part["file"] is None:
                    is_caller = part[0] == "at"
            self._mentioned[text] = list(dict.fromkeys(found))
        return self._mentioned[text]


def _authors(mentions: list[_Mention]) -> Origin | None:
    if not mentions:
        return None
    own = next((n for n, each in enumerate(mentions) if not _LIBRARY.search(each.place.file)), 0)
    callers = tuple(each.place for each in takewhile(lambda each: each.is_caller, mentions[own + 1 :]))
    others = tuple(each.place for each in (*mentions[:own], *mentions[own + 1 + len(callers) :]))
    return replace(mentions[own].place, _callers=callers, _others=others)


def _unescaped(text: str) -> str:
    """MLIR prints each byte beyond ASCII as a backslash and two hex digits."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes.fromhex(escape[1].decode()) if len(escape[1]) == 2 else escape[1]

    return re.sub(rb"\\([\dA-Fa-f]{2}|.)", byte, text.encode(errors="replace")).decode(errors="replace")
