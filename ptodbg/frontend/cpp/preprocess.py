"""From a file to a syntax tree, keeping track of where each token stood and of the qualifiers taken out."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import pcpp
import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from ptodbg.program.findings import ReadError
from ptodbg.program.source import Source, Span

MAX_TOKENS = 2_000_000
MAX_EXPANSIONS = 50_000
_QUALIFIERS = re.compile(
    r"__(gm|ubuf|cbuf|ca|cb|cc|local_mem|global|aicore|host_aicore|simd_vf|simd_callee|simt_vf|simt_callee|vector"
    r"|cube|tf|in|out|inline|forceinline|restrict|no_simd_vf_fusion)__|__VEC_SCOPE__"
)
_LAYOUT_ATTRIBUTE = re.compile(
    r"(\b(struct|class)|\})\s*(?P<attribute>__attribute__\s*\(\([^)]*\b(packed|aligned)\b)"
)
"""Other attributes change no value, and are dropped."""
_LAUNCH = re.compile(rb"<\s*<\s*<[^;]*?>\s*>\s*>")
_BRACKETED_NAME = re.compile(rb"(?<![\w>)\]])(\s*)\(\s*(?:\w+\s*::\s*)*(\w+)\s*\)(?=\s*[-+*&])")
_TYPE_NAME = re.compile(rb"\b(?:typename|class|struct|using|enum)\s+(\w+)|\btypedef\b[^;]*?(\w+)\s*;")
_PARSER = Parser(Language(tree_sitter_cpp.language()))


@dataclass(eq=False)
class Unit:
    """Preprocessed text. The library's own has no place in any source."""

    text: bytes
    starts: list[int] = field(default_factory=list)
    places: list[tuple[Source, int]] = field(default_factory=list)
    marks: list[tuple[int, str]] = field(default_factory=list)
    """Each qualifier, at the offset of the token after it."""
    sources: list[Source] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.root = _PARSER.parse(_disambiguated(self.text)).root_node

    @property
    def is_library(self) -> bool:
        return not self.sources

    def qualifiers(self, start: int, end: int) -> set[str]:
        return {
            mark
            for _, mark in self.marks[bisect_left(self.marks, (start,)) : bisect_left(self.marks, (end + 1,))]
        }

    def span(self, start: int, end: int | None = None) -> Span:
        """From the token at one offset to the end of the line of that before another."""
        first = max(bisect_right(self.starts, start) - 1, 0)
        source, line = self.places[first]
        last_source, last = self.places[max(bisect_left(self.starts, end or start + 1) - 1, first)]
        last = max(last, line) if last_source is source else line
        text, stop = source.lines[line - 1], self.starts[first + 1] if first + 1 < len(self.starts) else None
        token = self.text[self.starts[first] : stop].strip().decode()
        column = text.find(token) if token in text else len(text) - len(text.lstrip())
        return Span(
            source,
            source.offset_of(line) + column,
            source.offset_of(last) + len(source.lines[last - 1].rstrip()),
        )


def library_unit(text: str) -> Unit:
    marks = [(match.end() + 1, match[0]) for match in _QUALIFIERS.finditer(text)]
    return Unit(_QUALIFIERS.sub(lambda match: " " * len(match[0]), text).encode("ascii"), marks=marks)


def _disambiguated(text: bytes) -> bytes:
    """Without `<<<…>>>`, and without the brackets that make `(a) - b` look like a cast. Offsets stay."""
    types = {name for pair in _TYPE_NAME.findall(text) for name in pair}

    def unbracketed(match: re.Match[bytes]) -> bytes:
        is_type = match[2] in types or re.fullmatch(
            rb"\w+_t|type|ActualT|DType|half|float|double|bool|char|short|int|long|unsigned", match[2]
        )
        follows_name = re.search(
            rb"(?<!return)(?<=[\w>)\]])\s*$",
            text[max(match.start() - 16, 0) : match.start() + len(match[1])].rstrip() + b" ",
        )
        is_call = follows_name and not text[: match.start() + len(match[1])].rstrip().endswith(b"return")
        return match[0] if is_type or is_call else match[0].replace(b"(", b" ").replace(b")", b" ")

    return _BRACKETED_NAME.sub(unbracketed, _LAUNCH.sub(lambda match: b" " * len(match[0]), text))


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    def __init__(self, source: Source, folders: Sequence[str], headers: Mapping[str, str] | None) -> None:
        super().__init__()
        self.rewrite_paths: list[tuple[str, str]] = []
        self.auto_pragma_once_enabled = False
        self.sources = {"": source}
        self._folders, self._headers = [Path(source.name).parent, *map(Path, folders)], headers
        self._included_once: set[str] = set()
        self._expansions = count()

    def expand_macros(self, tokens: list[Any], expanding_from: Sequence[str] = ()) -> Any:
        if expanding_from and next(self._expansions) == MAX_EXPANSIONS:
            message = f"macros are expanded over {MAX_EXPANSIONS} times, which is ptodbg's limit"
            self.on_error(self.source, self.linemacro, message)
        return super().expand_macros(tokens, list(expanding_from))

    def place(self, name: str | None, line: int) -> tuple[Source, int]:
        source = self.sources.get(name or "", self.sources[""])
        return source, min(max(line, 1), len(source.lines))

    def on_error(self, file: str, line: int, message: str) -> None:
        source, line = self.place(file, line)
        raise ReadError(message, Span(source, source.offset_of(line), source.offset_of(line) + 1))

    def on_directive_unknown(self, directive: Any, tokens: list[Any], *_: object) -> bool:
        if directive.value == "pragma" and re.match(
            r"\s*pack\b.*\b[124]\b", "".join(t.value for t in tokens)
        ):
            source, line = self.place(directive.source, directive.lineno)
            span = Span(source, source.offset_of(line), source.offset_of(line) + 1)
            raise ReadError("ptodbg does not model packed structs", span, kind="unsupported")
        if directive.value == "error":
            self.on_error(
                directive.source, directive.lineno, "#error " + "".join(t.value for t in tokens).strip()
            )
        return True

    def include(self, tokens: list[Any], *_: object) -> Any:
        """Only a local header is read. System headers are for the host, and CANN's are built in."""
        name = "".join(token.value for token in tokens).strip().strip('"<>')
        if self.include_depth > 64:
            self.on_error(tokens[0].source, tokens[0].lineno, "headers include each other more than 64 deep")
        if name not in self._included_once and (text := self._read(name, tokens[0].source)) is not None:
            self.sources.setdefault(name, Source(name, text))
            if re.search(r"#\s*pragma\s+once", text):
                self._included_once.add(name)
            yield from self.parsegen(text, name, name)

    def _read(self, name: str, includer: str | None) -> str | None:
        if self._headers is not None:
            return self._headers.get(name)
        beside = [folder / Path(includer or "").parent for folder in self._folders]
        file = next(
            (folder / name for folder in (*beside, *self._folders) if (folder / name).is_file()), None
        )
        return file.read_text("utf-8-sig", "replace") if file else None


def preprocess(
    source: Source, defines: Mapping[str, str], folders: Sequence[str], headers: Mapping[str, str] | None
) -> Unit:
    """`headers`, where given, stands in for the file system."""
    preprocessor = _Preprocessor(source, folders, headers)
    for name, value in defines.items():
        preprocessor.define(f"{name} {value}")
    preprocessor.parse(source.text.replace("\u00a0", " ").replace("\ufeff", " "), "")
    text = bytearray()
    starts = list[int]()
    places = list[tuple[Source, int]]()
    marks = list[tuple[int, str]]()
    while token := preprocessor.token():
        if not token.value.strip() or token.type.startswith("CPP_COMMENT"):
            text += b" "
        elif _QUALIFIERS.fullmatch(token.value):
            marks.append((len(text) + 1, token.value))
        elif len(starts) < MAX_TOKENS:
            if token.value in ("+", "-", "&") and text.endswith(token.value.encode()):
                text += b" "  # A macro's sign does not join the one before it.
            starts.append(len(text))
            places.append(preprocessor.place(token.source, token.lineno))
            text += token.value.encode()
        else:
            preprocessor.on_error(token.source, token.lineno, f"this expands to over {MAX_TOKENS} tokens")
    for each in preprocessor.sources.values():
        if found := _LAYOUT_ATTRIBUTE.search(each.text):
            message = "ptodbg does not model structs that are `packed` or `aligned`"
            raise ReadError(message, Span(each, *found.span("attribute")), kind="unsupported")
    if not starts:
        raise ReadError("there is no function or statement to read", Span(source, 0, 0))
    marks = [(starts[min(bisect_left(starts, at - 1), len(starts) - 1)], mark) for at, mark in marks]
    return Unit(bytes(text), starts, places, marks, list(preprocessor.sources.values()))


def text_of(node: Node) -> str:
    return " ".join((node.text or b"").decode().split())


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def part(node: Node, name: str) -> Node:
    """A field that the grammar requires."""
    child = node.child_by_field_name(name)
    if child is None:
        raise OutsideSubset(f"`{text_of(node)[:60]}`")
    return child


class OutsideSubset(Exception):
    """C++ that ptodbg does not read. The message names it."""

    def __init__(
        self, what: str, fix: str | None = None, kind: Any = "unsupported", whole: bool = False
    ) -> None:
        super().__init__(what if whole else f"ptodbg does not model {what}")
        self.fix, self.kind = fix, kind
