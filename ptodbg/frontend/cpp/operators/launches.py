"""What the `kernel<…><<<blocks, …>>>(…)` in a sample's host code says, where its text leaves no doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ptodbg.frontend.cpp.operators.scanning import Constants, listed, parts_by_condition
from ptodbg.frontend.cpp.outline import Outline, Piece, after_template
from ptodbg.program.source import Source, Span

_ARGUMENTS = r"\s*(?:<([^;<>]*(?:<[^;<>]*>[^;<>]*)*)>)?\s*"
_LAUNCH = re.compile(rf"\b(\w+){_ARGUMENTS}<<<([^;]*?)>>>")
_CHOICE = re.compile(rf"\breturn\s+(\w+){_ARGUMENTS};()")
"""Of a kernel, by a function or a lambda whose result is launched."""
_NAME = re.compile(r"(?<![\w:.])[A-Za-z_]\w*")
_IF = re.compile(r"if\s*(?:constexpr\s*)?(\(.*\))", re.DOTALL)
_ALIAS = re.compile(r"using (\w+) ?= ?(.*);")
_CONSTANT = re.compile(r"(?:static )?const(?:expr)? (?:static )?([\w:<>, ]+?) (\w+) ?(?:= ?|(?=\{))(.*);")
_INTEGER = re.compile(r"(std::)?(u?int\d*_t|size_t|int|unsigned)")
_MAX_CALLS, _MAX_WAYS = 4, 256
Meanings: TypeAlias = dict[str, str | None]
"""Of the names that mean something only in a host function. None where the text does not tell."""


class Launch(NamedTuple):
    name: str
    arguments: tuple[str, ...] | None
    """Of the template. None if they depend on more than the host code shows."""
    blocks: int | None
    span: Span

    @property
    def template_arguments(self) -> str:
        return f"<{', '.join(self.arguments)}>" if self.arguments else ""


def launches_in(sources: Sequence[Source], macros: Mapping[str, str]) -> Iterator[Launch]:
    """Those of the first source that the macros do not rule out."""
    if "<<<" not in sources[0].text:
        return
    host = _HostCode(sources, macros)
    code = host.outline.code
    kernels = {each.name for each in host.outline.functions if "__global__" in host.outline.text(each)}
    for found in [*_LAUNCH.finditer(code), *(each for each in _CHOICE.finditer(code) if each[1] in kernels)]:
        grid, span = listed(found[3], "({)}"), Span(sources[0], *found.span())
        for meanings in host.ways_to(found.start()):
            arguments = [_spelt_out(each, meanings) for each in listed(found[2] or "")]
            yield Launch(
                found[1],
                tuple(filter(None, arguments)) if all(arguments) else None,
                host.integer(grid[0], meanings, found.start()) if grid else None,
                span,
            )


def _spelt_out(text: str, meanings: Meanings) -> str | None:
    if any(meanings.get(name, name) is None for name in _NAME.findall(text)):
        return None
    return _NAME.sub(lambda name: meanings.get(name[0]) or name[0], text)


def _as_operand(text: str) -> str:
    return text if re.fullmatch(r"[\w:]+(<.*>)?", text) else f"({text})"


class _HostCode:
    def __init__(self, sources: Sequence[Source], macros: Mapping[str, str]) -> None:
        self._macros = macros
        parts = parts_by_condition(sources[0].text, Constants(sources, macros=macros).truth)
        live = "".join(part if is_live else re.sub(".", " ", part) for part, is_live in parts)
        self._sources = [Source(sources[0].name, live), *sources[1:]]
        self.outline = Outline(self._sources[0])
        self._calls: dict[tuple[int, int], list[Meanings]] = {}

    def integer(self, text: str, meanings: Meanings, offset: int) -> int | None:
        piece = self.outline.piece_at(offset)
        local = self.outline.code[piece.function.start : offset] if piece and piece.function else ""
        return Constants(self._sources, local, self._macros).integer(_spelt_out(text, meanings) or "")

    def ways_to(self, offset: int, depth: int = 0) -> Iterator[Meanings]:
        """What the names mean there, for each call that can lead there."""
        piece = self.outline.piece_at(offset)
        if not (piece and piece.function):
            yield {}
            return
        for given in self._calls_of(piece.function, depth):
            if all(
                (value := self.integer(text, self._meanings_at(head, given), head.start)) is None
                or bool(value) == wanted
                for head, text, wanted in self._conditions_on(piece)
            ):
                yield self._meanings_at(piece, given)

    def _calls_of(self, function: Piece, depth: int) -> list[Meanings]:
        """The template arguments of each. Of too many to follow, they are unknown."""
        if (key := (function.start, depth)) not in self._calls:
            calls = [*{tuple(each.items()): each for each in self._each_call(function, depth)}.values()]
            self._calls[key] = calls if len(calls) <= _MAX_WAYS else [dict.fromkeys(calls[0])]
        return self._calls[key]

    def _each_call(self, function: Piece, depth: int) -> Iterator[Meanings]:
        head, code = self.outline.text(function), self.outline.code
        parameters = listed(head[: after_template(head, 0)].partition("<")[2][:-1])
        names = [word for each in parameters for word in re.findall(r"\w+", each.partition("=")[0])[-1:]]
        unknown: Meanings = dict.fromkeys(names)
        uses = [
            use
            for use in re.finditer(rf"\b{re.escape(function.name)}\b{_ARGUMENTS}", code)
            if (piece := self.outline.piece_at(use.start())) and piece.scope.kind == "code"
            if not code.startswith("<<<", use.end())  # A kernel may share its launcher's name.
        ]
        if not uses or depth == _MAX_CALLS:
            yield unknown
            return
        for use in uses:
            for meanings in self.ways_to(use.start(), depth + 1):
                values = [_spelt_out(each, meanings) for each in listed(use[1] or "")]
                yield unknown | {n: v and _as_operand(v) for n, v in zip(names, values, strict=False)}

    def _conditions_on(self, piece: Piece) -> Iterator[tuple[Piece, str, bool]]:
        """Each `if` that decides whether it runs, with its condition and what that must come to."""
        if piece.is_governed and (earlier := _before(piece)):
            is_else = "else" in self.outline.code[earlier[-1].end : piece.start]
            head = earlier[-2 if is_else and earlier[1:] else -1]
            if found := _IF.fullmatch(self.outline.text(head)):
                yield head, " ".join(found[1].split()), not is_else
                yield from self._conditions_on(head)
                return
        if piece.scope.owner:
            yield from self._conditions_on(piece.scope.owner)

    def _meanings_at(self, piece: Piece, given: Meanings) -> Meanings:
        if piece.scope.kind != "code" or not piece.scope.owner:
            return dict(given)
        meanings = self._meanings_at(piece.scope.owner, given)
        for earlier in _before(piece):
            text = " ".join(self.outline.code[earlier.start : earlier.end].split())
            if alias := _ALIAS.fullmatch(text):
                meanings[alias[1]] = _spelt_out(alias[2], meanings)
            elif constant := _CONSTANT.fullmatch(text):
                type, name, value = constant.groups()
                number = self.integer(value, meanings, earlier.start) if _INTEGER.fullmatch(type) else None
                if value.startswith("["):  # A lambda cannot stand in a template's arguments.
                    meanings[name] = None
                    continue
                spelt = _spelt_out(type + value if value.startswith("{") else value, meanings)
                meanings[name] = spelt and _as_operand(spelt) if number is None else str(number)
        return meanings


def _before(piece: Piece) -> list[Piece]:
    return [each for each in piece.scope.pieces if each.start < piece.start]
