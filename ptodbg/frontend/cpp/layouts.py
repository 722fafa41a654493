"""Whether a class can do without a field that does not compile. Its other fields would move."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ptodbg.frontend.cpp.outline import Outline, Piece, after_template, outline_of
from ptodbg.program.source import Source

_NO_FIELD = re.compile(r"^(static|using|typedef|friend|template)\b|^[^=]*\(")
_SPECIFIER = re.compile(
    r"\b(?:alignas|__attribute__|decltype)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\[.*?\]"
)
_HEAD = re.compile(r"\s*(?:struct|class)\s+(\w+)\s*(?:final\s*)?(?::|$)")
_ARGUMENTS = r"\s*(?:<[^;{}]*?>\s*)?"
_QUALIFIES, _DECLARES = re.compile(rf"{_ARGUMENTS}::"), re.compile(rf"{_ARGUMENTS}(\w+)\s*(;|\(|\{{\s*\}})")


def without_specifiers(declaration: str) -> str:
    """Nor its array bounds. Any round brackets that are left are a function's."""
    return _SPECIFIER.sub(" ", declaration).lstrip()


def with_its_record(outline: Outline, piece: Piece, sources: Sequence[Source]) -> Piece:
    """What must be left out with a declaration: for a field, its class, if the layout can matter."""
    record, text = piece.scope.owner, without_specifiers(outline.text(piece))
    if piece.scope.kind != "class" or not record or _NO_FIELD.search(text):
        return piece
    return piece if _is_used_only_by_name(outline, record, sources) else record


def _is_used_only_by_name(outline: Outline, record: Piece, sources: Sequence[Source]) -> bool:
    """Whether its objects are all local variables, of which nothing is asked but their members."""
    text = outline.text(record)
    head = _HEAD.match(text, after_template(text, 0))
    if not head or not re.match(r"\}\s*;", outline.code[record.body.end if record.body else 0 :]):
        return False
    for source in (each for each in sources if head[1] in each.text):
        its = outline_of(source)
        is_in_macro = re.search(rf"#\s*define\b(?:\\\n|.)*\b{head[1]}\b", source.text)
        if is_in_macro or re.search(r"\bthis\b(?!\s*->)", its.code):
            return False
        if not all(_is_harmless(its, each, record) for each in re.finditer(rf"\b{head[1]}\b", its.code)):
            return False
    return True


def _is_harmless(outline: Outline, mention: re.Match[str], record: Piece) -> bool:
    code, piece = outline.code, outline.piece_at(mention.start())
    if piece is record or _QUALIFIES.match(code, mention.end()):
        return True
    if piece and piece.scope.kind != "code":  # A constructor or the destructor.
        is_own = piece.scope is record.body or piece.is_method
        return is_own and code[mention.end() :].lstrip().startswith("(")
    if not (piece and (variable := _DECLARES.match(code, mention.end()))):
        return False
    return not re.compile(rf"\b{variable[1]}\b(?!\s*\.)").search(code, variable.end(), piece.scope.end)
