"""Where a C++ text's statements, declarations and functions begin and end, judged by its punctuation.

clang gives only points. This tells which statement a point is in, and what to cut out round an error.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, TypeAlias

from ptodbg.program.source import Source, Span

DIRECTIVE = r"^[ \t]*#(?:\\\n|/\*[\s\S]*?\*/|.)*"
_NOT_CODE = re.compile(
    rf"""{DIRECTIVE}|//(?:\\\n|.)*|/\*[\s\S]*?\*/|\bR"(\w*)\([\s\S]*?\)\1"|"(?:\\[\s\S]|[^"\\\n])*\""""
    r"|(?<![\da-fA-F])'(?:\\.|[^'\\\n])*'",
    re.MULTILINE,
)
_LABELS = re.compile(r"(?:\s+|else\b|do\b|case\b(?:::|[^:;])*:|\w+\s*:(?!:))*")
_MACRO, _NEXT_LINE = re.compile(r"[A-Z_\d]+\s*\("), re.compile(r" *\n\s*\w")
_CONTROL = re.compile(r"(if|for|while|switch)\b")
_LAMBDA = re.compile(
    r"(?:(?:^|[^\w\])\s]|\breturn)\s*\[[^\[\]]*\])\s*(?:\(.*\)[\w\s]*(?:->[^;]*)?)?\s*$", re.S
)
_ATTRIBUTE = re.compile(r"\b(?:__\w+__|alignas|decltype)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_CALLED = re.compile(r"((?:\w+\s*(?:<[^()]*>)?\s*::\s*)*)(operator\b[^(]*|~?\w+)\s*(<[^()]*>\s*)?\(")
Kind: TypeAlias = Literal["namespace", "class", "code"]


@dataclass(eq=False)
class Scope:
    kind: Kind
    owner: Piece | None = None
    """The function, class or statement whose braces it is."""
    path: tuple[str, ...] = ()
    """The namespaces around it."""
    end: int = 0
    pieces: list[Piece] = field(default_factory=list)


@dataclass(eq=False)
class Piece:
    """A statement, the head of an `if` or a part of that of a `for`, a declaration, or a whole function."""

    scope: Scope
    start: int
    end: int = 0
    body: Scope | None = None
    opening: int = 0
    """Of its first body, if it has one."""
    name: str = ""
    """Of a function."""
    name_start: int = 0
    is_method: bool = False
    head: Piece | None = None
    """For a later part in the brackets of a `for` or an `if`: the first."""
    is_governed: bool = False
    """It is the body of an `if`, an `else` or a loop, with no braces."""

    @property
    def function(self) -> Piece | None:
        """The outermost that it is in, or is."""
        outer = self.scope.owner.function if self.scope.owner else None
        return outer or (self if self.name else None)


def _blank(match: re.Match[str]) -> str:
    text = re.sub(r"[^\n]", " ", match[0])
    return f'"{text[2:]}"' if match[0][-1] in "\"'" and match[0][0] in "R\"'" else text


def after_template(code: str, start: int) -> int:
    """Past any `template <…>` that begins here."""
    while opening := re.compile(r"\s*template\s*<").match(code, start):
        depth = 1
        for bracket in re.compile(r"\([^()]*\)|[<>]|$").finditer(code, opening.end()):
            depth += {"<": 1, ">": -1}.get(bracket[0], 0)
            start = bracket.end()
            if not depth:
                break
    return start


class Outline:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.code = _NOT_CODE.sub(_blank, source.text)
        """The text, with its comments, directives and strings blanked."""
        self.top = Scope("namespace", end=len(self.code))
        self.functions: list[Piece] = []
        self.declarations: list[Piece] = []
        """What stands directly in a namespace."""
        self._starts, self._pieces = [0], list[Piece | None]([None])
        self._scan()

    def piece_at(self, offset: int) -> Piece | None:
        return self._pieces[bisect_right(self._starts, offset) - 1]

    def span(self, piece: Piece) -> Span:
        """Without its body."""
        text = self.code[piece.start : piece.opening or piece.end].rstrip()
        return Span(self.source, piece.start, piece.start + len(text))

    def text(self, piece: Piece) -> str:
        return self.code[piece.start : piece.opening or piece.end]

    def _mark(self, offset: int, piece: Piece | None) -> None:
        self._starts.append(max(offset, self._starts[-1]))
        self._pieces.append(piece)

    def _begin(self, scope: Scope, offset: int, head: Piece | None = None) -> Piece:
        labels = _LABELS.match(self.code, offset)
        assert labels
        self._mark(offset, None)
        self._mark(labels.end(), piece := Piece(scope, labels.end(), len(self.code), head=head))
        piece.is_governed = bool(re.search(r"\b(else|do)\b", labels[0]))
        return piece

    def _finish(self, piece: Piece, end: int) -> None:
        piece.end = end
        if piece.head or self.code[piece.start : end].strip("; \t\n"):
            piece.scope.pieces.append(piece)
            if piece.scope.kind == "namespace":
                self.declarations.append(piece)
        elif self._pieces[-1] is piece:
            self._pieces[-1] = None

    def _scan(self) -> None:
        outer: list[tuple[Piece, int]] = []
        piece, depth, is_control = self._begin(self.top, 0), 0, False
        for match in re.finditer(r"[(){};]", self.code):
            mark, at, scope = match[0], match.start(), piece.scope
            if mark == "(":
                is_control |= not depth and bool(_CONTROL.match(self.code, piece.start))
                depth += 1
            elif mark == "{" and (inner := self._opened(piece, at, depth)):
                outer.append((piece, depth))
                piece.body, piece.opening = inner, piece.opening or at
                if piece.start == at:
                    self._pieces[-1] = None
                piece, depth, is_control = self._begin(inner, at + 1), 0, False
            elif mark == "{":
                depth += 1
            elif mark == ";" and not (depth and self._is_in_braces(piece, at)):
                self._finish(piece, at + 1)
                piece = self._begin(scope, at + 1, (piece.head or piece) if is_control else None)
                depth = int(is_control)
            elif depth and mark != ";":
                depth -= 1
                if is_control and not depth:
                    self._finish(piece, at + 1)
                    piece, is_control = self._begin(scope, at + 1), False
                    piece.is_governed = True
                elif not depth and scope.kind != "code" and self._ends_macro(piece, at):
                    self._finish(piece, at + 1)
                    piece = self._begin(scope, at + 1)
            elif mark == "}" and outer:
                self._finish(piece, at)
                scope.end, (piece, depth) = at, outer.pop()
                is_control = bool(depth and _CONTROL.match(self.code, piece.start))
                if depth or scope.kind == "class" or (not piece.name and _LAMBDA.search(self.text(piece))):
                    self._mark(at + 1, piece)
                else:
                    self._finish(piece, at + 1) if scope.kind == "code" else None
                    piece = self._begin(piece.scope, at + 1)
        self._finish(piece, len(self.code))

    def _is_in_braces(self, piece: Piece, at: int) -> bool:
        """As the statements in a macro's argument are."""
        return self.code.count("{", piece.start, at) > self.code.count("}", piece.start, at)

    def _ends_macro(self, piece: Piece, at: int) -> bool:
        """One that makes declarations needs no semicolon."""
        return bool(_MACRO.match(self.code, piece.start) and _NEXT_LINE.match(self.code, at + 1))

    def _opened(self, piece: Piece, at: int, depth: int) -> Scope | None:
        """The scope that a brace opens, or None if it only begins a list of values."""
        path, start = piece.scope.path, after_template(self.code, piece.start)
        head = _ATTRIBUTE.sub(lambda found: " " * len(found[0]), self.code[start:at])
        if "]" in head and _LAMBDA.search(head):
            return Scope("code", piece, path)
        if depth or re.search(r"\benum\b[^()]*$", head):
            return None
        if found := re.search(r'\bnamespace\b([\w:\s]*)$|\bextern\s*"\s*"\s*$', head):
            return Scope("namespace", None, (*path, *re.findall(r"\w+", found[1] or "")))
        if re.search(r"\b(struct|class|union)\b(<.*>|[^()=])*$", head, re.DOTALL):
            return Scope("class", piece, path)
        if re.fullmatch(r"\s*(if\b.*|try|[A-Z_\d]+\s*)?\s*", head, re.DOTALL):
            return Scope("code", piece, path)
        if piece.scope.kind == "code":
            return Scope("code", piece, path) if head.rstrip().endswith(")") else None
        calls = list(_CALLED.finditer(head))
        is_initialiser = re.search(r"\)[\w\s]*:(?!:).*[\w>]\s*$|=\s*$", head, re.DOTALL)
        if not calls or is_initialiser or re.search(r"\s=\s[^<>]*$", head[: calls[0].start()]):
            return None
        called = next((call for call in calls if not call[2].isupper()), calls[-1])
        piece.name, piece.name_start = called[2].strip(), start + called.start(2)
        piece.is_method = piece.scope.kind == "class" or bool(called[1])
        self.functions.append(piece)
        return Scope("code", piece, path)


@lru_cache(maxsize=256)
def outline_of(source: Source) -> Outline:
    return Outline(source)
