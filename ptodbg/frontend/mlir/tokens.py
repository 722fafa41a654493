"""The lexer, and a cursor over its tokens.

A whole `!pto.tile_buf<...>`, `#attribute<...>` or `loc(...)` is one token. Compilers repeat the same few
long types on every line, so each is taken apart once and then found in a cache.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import inf, nan

from ptodbg.program.findings import ReadError
from ptodbg.program.ops import Hexadecimal
from ptodbg.program.source import Source, Span

_STRING = r'"(?:[^"\\\n]|\\.)*+"'


def _balanced(opener: str, closer: str, depth: int) -> str:
    inner = f"|{_balanced(opener, closer, depth - 1)}" if depth else ""
    return rf'{opener}(?:[^{opener}{closer}"%-]++|->?|{_STRING}{inner})*+{closer}'


_ANGLES = _balanced("<", ">", 6)
_PARENTHESES = _balanced(r"\(", r"\)", 12)
ELEMENTS = ("dense", "dense_resource", "sparse")
METADATA = "{-#"
_BUILTINS = "memref|tensor|vector|complex|tuple|array|affine_map|affine_set|strided|" + "|".join(ELEMENTS)
_NAMED_NUMBERS = {"true": True, "false": False, "inf": inf, "-inf": -inf, "nan": nan}
COMMENT = r"//.*|\#(?![A-Za-z_]).*|^[ \t]*\#\w+[ \t]+\w.*|--[ ].*"
TOKEN = rf"""
      %[\w$.]+(?:-[\w$.]+)*(?:\#\d+)?
    | (?:![\w$.]++\s*+|\#[\w$.]++|(?:{_BUILTINS})[ ]*+){_ANGLES}
    | [!\#][\w$.]+
    | loc{_PARENTHESES}
    | [A-Za-z_][\w$.]*
    | -?0x[0-9A-Fa-f]+ | -?\d+(?:\.\d*)?(?:[eE][-+]?\d+)? | -inf
    | [@^][\w$.]+ | @?{_STRING}
    | \{{-\#(?s:.*?)\#-\}}
    | -> | \.\.\. | \S
"""
_SCAN = re.compile(rf"(?:{COMMENT}|\n|[^\S\n]++|[;\ufeff\u200b])*+({TOKEN}|\Z)", re.VERBOSE | re.MULTILINE)
_PART = re.compile(rf'(?:[^,<\[({{"]++|{_STRING}|{_ANGLES}|{_PARENTHESES}|\[[^\]]*\]|\{{[^}}]*\}}|[^,])++')


def comma_separated(text: str) -> list[str]:
    """The parts of a token's inside, split at the commas that no bracket encloses."""
    return [part.strip() for part in _PART.findall(text) if part.strip()]


def split_bracket(token: str) -> tuple[str, str]:
    """`name<inside>` as its name and its inside."""
    name, _, rest = token.partition("<")
    return name.strip(), rest[:-1].strip()


def number(token: str) -> int | float | None:
    if re.fullmatch(r"-?0x[0-9A-Fa-f]+", token):
        return Hexadecimal(token, 16)
    if re.fullmatch(r"-?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?", token):
        return int(token) if token.lstrip("-").isdigit() else float(token)
    return _NAMED_NUMBERS.get(token)


def is_word(token: str) -> bool:
    return token[:1].isalpha() or token[:1] == "_"


class Cursor:
    """A position among the tokens of a source. The last token is the empty string."""

    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        matches = list(_SCAN.finditer(source.text, start, len(source.text) if end is None else end))
        self.source = source
        self._tokens = [match[1] for match in matches] + [""] * 4
        self._starts = [match.start(1) for match in matches]
        self.index = 0
        self.token = self._tokens[0]

    def peek(self, ahead: int = 1) -> str:
        return self._tokens[self.index + ahead]

    def take(self) -> str:
        token = self.token
        if not token:
            raise self.expected("more")
        self.index += 1
        self.token = self._tokens[self.index]
        return token

    def accept(self, token: str) -> bool:
        return self.token == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"`{token}`")

    def elements(self, closer: str) -> Iterator[None]:
        """Pauses at each element of a comma-separated list, then passes its closing bracket."""
        if self.accept(closer):
            return
        yield
        while self.accept(","):
            yield
        if not self.accept(closer):
            raise self.expected(f"`,` or `{closer}`")

    def metadata(self) -> str:
        """Every `{-# ... #-}`, which may follow the ops that refer to it."""
        return "".join(token for token in self._tokens if token.startswith(METADATA))

    def starts_line(self, ahead: int = 0) -> bool:
        index = self.index + ahead
        return index == 0 or "\n" in self.source.text[self._end_of(index - 1) : self._starts[index]]

    def span_from(self, index: int) -> Span:
        """From the token at an index to the last one taken."""
        return Span(self.source, self._starts[index], self._end_of(self.index - 1))

    def span_of(self, index: int) -> Span:
        return Span(self.source, self._starts[index], self._end_of(index))

    def expected(self, what: str, fix: str | None = None) -> ReadError:
        if not self.token:
            return self.error(f"expected {what}, but the text ends here", fix, max(self.index - 1, 0))
        if self.token == "...":
            fix = "`...` stands for something that was left out. Write it in full."
        elif not self.token.isascii() and len(self.token) == 1:
            fix = f"This is the character U+{ord(self.token):04X}. Retype it in ASCII."
        return self.error(f"expected {what}, but found `{self.token[:40]}`", fix)

    def error(self, message: str, fix: str | None = None, at: int | None = None) -> ReadError:
        return ReadError(message, self.span_of(self.index if at is None else at), fix)

    def _end_of(self, index: int) -> int:
        return self._starts[index] + len(self._tokens[index])
