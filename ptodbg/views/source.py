"""Source text as it is shown: an op a line, with long types folded, in pieces that can be highlighted."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath
from typing import Literal, NamedTuple

from ptodbg.frontend.mlir.tokens import COMMENT, TOKEN, is_word
from ptodbg.frontend.mlir.types import is_type, read_type
from ptodbg.program.ops import Program
from ptodbg.program.source import Source, Span
from ptodbg.program.types import Layout, Space, TileType, ViewType, format_shape

PieceKind = Literal["plain", "name", "op", "type", "literal", "comment"]
_PIECE = rf"(?xm)(?P<comment>{COMMENT})|(?P<space>\s+)|{TOKEN}"
"""Compiled when it is first used: that takes 10 ms, and a clean run shows no source."""


class Piece(NamedTuple):
    kind: PieceKind
    text: str


class Line(NamedTuple):
    """A line of the file, or the several that one op takes."""

    first: int
    last: int
    text: str


def printable(text: str) -> str:
    """With control characters made visible, so that a program cannot drive the terminal."""
    return re.sub(
        r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]", "\ufffd", text
    ).expandtabs(4)


def line_number(span: Span, program: Source) -> str:
    """With its file if that is a header, since a bare number would be looked for in the program."""
    return str(span.line) if span.source is program else f"{span.line} of {PurePath(span.source.name).name}"


def indexable(name: str) -> str:
    """In brackets if it is an expression of C++, such as `src + i`."""
    is_sum = not name.startswith("%") and re.search(r"[+-]", re.sub(r"->|\[[^\]]*\]", "", name))
    return f"({name})" if is_sum or " " in name or name.startswith(("(", "*", "&")) else name


@lru_cache(maxsize=8)
def listing(program: Program, source: Source) -> list[Line]:
    """Without its blank lines."""
    spans = [span for f in program.functions for span in (f.span, *(op.span for op in f.ops()))]
    ends = {
        span.line: span.last_line for span in spans if span.source is source and span.last_line > span.line
    }
    lines, texts, first = [], source.lines, 1
    while first <= len(texts):
        last = ends.get(first, first)
        head, *rest = texts[first - 1 : last]
        if rest:
            head = " ".join([_uncommented(head).rstrip(), *(_uncommented(text).strip() for text in rest)])
        if head.strip():
            lines.append(Line(first, last, printable(head.rstrip())))
        first = last + 1
    return lines


def lines_near(program: Program, source: Source, number: int, before: int, after: int) -> list[Line]:
    lines = listing(program, source)
    position = max(bisect_right(lines, number, key=lambda line: line.first) - 1, 0)
    return lines[max(position - before, 0) : position + after + 1]


def _uncommented(text: str) -> str:
    return "".join(match[0] for match in re.finditer(_PIECE, text) if not match["comment"])


def pieces(text: str, fold: bool = True) -> Iterator[Piece]:
    for match in re.finditer(_PIECE, text):
        token = match[0]
        if match["comment"]:
            yield Piece("comment", token)
        elif token.startswith("loc("):
            yield Piece("comment", "" if fold else token)
        elif is_type(token):
            yield Piece("type", _folded(token) if fold else token)
        elif token[0] in "%^":
            yield Piece("name", token)
        elif token[0] in '"#@' or token.lstrip("-")[:1].isdigit():
            yield Piece("literal", token)
        else:
            yield Piece("op" if is_word(token) and ("." in token or token == "return") else "plain", token)


def fitted(text: str, width: int) -> list[Piece]:
    """As much as fits: the line as it stands, else with its types folded, else with none."""
    whole = list(pieces(text, fold=len(text) > width))
    is_mlir = re.search(r"%\w", text)  # In C++, `bf16` or `index` is the name of a variable.
    if not is_mlir or sum(len(piece.text) for piece in whole) <= width:
        return whole
    kept: list[Piece] = []
    for piece in whole:
        before = next((each.text for each in reversed(kept) if each.text.strip()), "")
        if piece.kind != "type" or (piece.text.startswith("!") and before not in (":", ",", "->")):
            kept.append(piece)
            continue
        while kept and kept[-1].text.strip() in ("", ":", ",", "->", "to", "into"):
            kept.pop()
    return kept


def _folded(token: str) -> str:
    with suppress(ValueError):
        type = read_type(token)
        if isinstance(type, TileType):
            valid = (
                ""
                if None in type.valid_sizes or type.valid == type.shape
                else f"{format_shape(type.valid)} of "
            )
            place = "" if type.space is Space.UB else f" {type.space}"
            layout = (
                "" if type.layout is Layout.ROW_MAJOR else f" {type.layout}".replace("column-major", "col")
            )
            return f"‹{valid}{format_shape(type.shape)} {type.element}{place}{layout}›"
        if isinstance(type, ViewType):
            return f"‹{format_shape(type.sizes)} {type.element}{f' {type.space}' if type.space else ''}›"
    return token.removeprefix("!pto.")
