"""Which text a repair takes away or changes, as the outline alone can tell."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from ptodbg.frontend.cpp import library
from ptodbg.frontend.cpp.layouts import without_specifiers
from ptodbg.frontend.cpp.outline import Outline, Piece, after_template

_DEVICE_CODE = re.compile(r"__(global|aicore|simd_\w+)__|AICORE|PTO_IN")


def to_cut(outline: Outline, piece: Piece, is_entry: Callable[[Piece], bool]) -> tuple[int, int, str]:
    """With what takes its place. The rest of a block goes too, as it may need what is declared here."""
    function, code = piece.function, outline.code
    if function and function.body and not is_entry(function):
        is_for_host = not _DEVICE_CODE.search(outline.text(function))
        if is_for_host and re.search(r"\b(std::|acl|cout)", code[function.opening : function.end]):
            return function.opening + 1, function.body.end, "{};"  # Or it takes many rounds.
    head = piece.head or piece
    if control := re.compile(r"(if|for|while|switch)(\s+constexpr)?\s*\(").match(code, head.start):
        last = max(each.end for each in piece.scope.pieces if each.head is head or each is head)
        return head.start, last, ("while" if control[1] == "for" else control[1]) + "({},0)"
    if piece.is_governed:
        return piece.start, piece.end, "{};"
    later = [each for each in piece.scope.pieces if each.start >= piece.start]
    ends = (a.end for a, b in pairwise(later) if re.search(r"\w.*:", code[a.end : b.start], re.DOTALL))
    return piece.start, next(ends, piece.scope.end), "{};"  # A label may be reached from elsewhere.


def addresses_used(outline: Outline, offset: int) -> list[tuple[int, int]]:
    """The `GetPhyAddr`s of a statement, and those that gave its `auto` variables their values."""
    if not ((piece := outline.piece_at(offset)) and piece.function):
        return []
    names, found = library.words_of(outline.text(piece)), []
    for call in re.compile(r"\bGetPhyAddr\b").finditer(outline.code, piece.function.start, piece.end):
        its = outline.piece_at(call.start())
        declared = re.match(r"(?:const\s+)?auto\s+(\w+)\s*=\s*\w", outline.text(its)) if its else None
        if its is piece or (declared and declared[1] in names):
            found.append(call.span())
    return found


def class_name(outline: Outline, piece: Piece | None) -> str:
    """Of a class or a specialisation, or else empty."""
    if not (piece and piece.body and piece.body.kind == "class"):
        return ""
    text = outline.text(piece)
    found = re.search(r"\b(?:struct|class)\s+(\w+)", without_specifiers(text[after_template(text, 0) :]))
    return found[1] if found else ""


def declared_name(text: str) -> str:
    found = re.search(r"\b(\w+)\s*(?=[=;{(\[]|:(?!:)|$)", without_specifiers(text[after_template(text, 0) :]))
    return found[1] if found else ""
