"""Types and attributes, with the aliases that a file defines for them."""

from __future__ import annotations

import re

from ptodbg.frontend.mlir.constants import Elements, resources_in, typed_literal
from ptodbg.frontend.mlir.locations import Locations
from ptodbg.frontend.mlir.tokens import ELEMENTS, Cursor, comma_separated, is_word, number, split_bracket
from ptodbg.frontend.mlir.types import is_type, read_type
from ptodbg.program.ops import Item, Word
from ptodbg.program.source import Span
from ptodbg.program.types import FunctionType, Type

_ALIAS = re.compile(r"[!#][\w$]+(?![\w$.<])")


class AttributeReader:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self._aliases: dict[str, str] = {}
        self._attribute_aliases: dict[str, Item] = {}
        self._types: dict[str, Type] = {}
        self._locations: dict[int, str] = {}
        self._resources = resources_in(cursor.metadata()) if "dense_resource" in cursor.source.text else {}

    def alias_definition(self) -> None:
        name = self.cursor.take()
        self.cursor.expect("=")
        start = self.cursor.index
        self._attribute_aliases[name] = self.attribute()
        self._aliases[name] = self._expand(self.cursor.span_from(start).text, locations=False)

    def location(self, of: Span | None = None) -> None:
        """Passes a `loc(...)` if there is one. Aliases may follow it, so `note_origins` reads it later."""
        if self.cursor.token.startswith("loc("):
            location = self.cursor.take()
            if of:
                self._locations[of.start] = location

    def note_origins(self) -> None:
        locations = Locations(self._aliases)
        for offset, location in self._locations.items():
            if origin := locations.origin(location):
                self.cursor.source.origins[offset] = origin

    def at_type(self, ahead: int = 0) -> bool:
        token = self.cursor.peek(ahead)
        return token in self._types or is_type(token)

    def type(self) -> Type:
        cursor, token = self.cursor, self.cursor.token
        if token == "(":
            inputs = self.type_group()
            cursor.expect("->")
            return FunctionType(tuple(inputs), tuple(self.type_group()))
        start = cursor.index
        if token != "<" and not self.at_type():
            raise cursor.expected("a type")
        token = self._unnamed_type() if token == "<" else cursor.take()
        if token not in self._types:
            try:
                self._types[token] = read_type(self._expand(token))
            except ValueError as error:
                raise cursor.error(str(error), at=start) from None
        return self._types[token]

    def _unnamed_type(self) -> str:
        """Where an op takes only tiles or only pointers, MLIR prints `<f32, gm>` without the type's name."""
        start = self.cursor.index
        while self.cursor.take() != ">":
            pass
        text = self.cursor.span_from(start).text
        return ("!pto.tile_buf" if re.search(r"rows|\dx", text) else "!pto.ptr") + text

    def types(self) -> list[Type]:
        """Types with commas between them, up to a comma that something else follows."""
        found = [self.type()]
        while self.cursor.token == "," and (self.at_type(1) or self.cursor.peek() == "<"):
            self.cursor.take()
            found.append(self.type())
        return found

    def type_group(self) -> list[Type]:
        """One type, or any number in parentheses."""
        if not self.cursor.accept("("):
            return [self.type()]
        found = []
        for _ in self.cursor.elements(")"):
            found.append(self.type())
            self.optional_dictionary()
        return found

    def optional_dictionary(self) -> dict[str, Item]:
        found: dict[str, Item] = {}
        if self.cursor.accept("{"):
            for _ in self.cursor.elements("}"):
                if not (is_word(self.cursor.token) or self.cursor.token.startswith('"')):
                    raise self.cursor.expected("the name of an attribute")
                name = self.cursor.take().strip('"')
                found[name] = self.attribute() if self.cursor.accept("=") else True
        return found

    def attribute(self) -> Item:
        cursor = self.cursor
        if cursor.token == "{":
            return self.optional_dictionary()
        if cursor.accept("["):
            return [self.attribute() for _ in cursor.elements("]")]
        if cursor.token == "(" or self.at_type():
            return self.type()
        start, value = cursor.index, self.literal()
        if cursor.token == ":" and self.at_type(1):
            cursor.take()
            return self.typed(value, self.type(), start)
        return value

    def typed(self, value: Item, type: Type, at: int) -> Item:
        try:
            return typed_literal(value, type, self._resources)
        except (ValueError, OverflowError, TypeError):
            raise self.cursor.error("this constant does not fit its type", at=at) from None

    def literal(self, expected: str = "an attribute") -> Item:
        """A number, a string, a keyword, a symbol or an enumerator."""
        cursor, token = self.cursor, self.cursor.token
        if cursor.accept("<"):
            words = [cursor.take() for _ in cursor.elements(">")]
            return words[0] if len(words) == 1 else words
        if token in self._attribute_aliases:
            return self._attribute_aliases[cursor.take()]
        value = _atom(self._expand(token, locations=False))
        if value is None:
            raise cursor.expected(expected)
        cursor.take()
        while token.startswith("@") and cursor.token == cursor.peek() == ":":
            _, _, value = cursor.take(), cursor.take(), _atom(cursor.take())
        return value

    def _expand(self, text: str, locations: bool = True) -> str:
        if not self._aliases or (text.startswith("loc(") and not locations):
            return text
        return _ALIAS.sub(lambda alias: self._aliases.get(alias[0], alias[0]), text)


def _atom(token: str) -> Item:
    """What one token says. Every spelling of an enumerator comes out as its bare name."""
    if (value := True if token == "unit" else number(token)) is not None:
        return value
    if token[:1] in ('"', "@") and len(token) > 1:
        return token.removeprefix("@").removeprefix('"').removesuffix('"')
    name, inside = split_bracket(token)
    if name in ELEMENTS and token.endswith(">"):
        return Elements(token)
    if name == "array":
        return [_atom(part) for part in comma_separated(inside.partition(":")[2])]
    if token.startswith("#") and inside:
        return _dialect_attribute(inside if "." in name else inside.split(None, 1)[-1])
    if token.startswith("#") or (is_word(token) and token[-1] in ">)"):
        return token
    return Word(token) if is_word(token) else None


def _dialect_attribute(inside: str) -> Item:
    """`<a>` is its one value, `<a, b>` a list, and `<a, key = b>` a dict with `a` under the key ''."""
    fields = [re.fullmatch(r"(?:(\w+)\s*=\s*)?(.*)", part, re.DOTALL) for part in comma_separated(inside)]
    pairs = [(field[1] or "", _field(field[2])) for field in fields if field]
    if any(key for key, _ in pairs):
        return dict(pairs)
    return pairs[0][1] if len(pairs) == 1 else [value for _, value in pairs]


def _field(text: str) -> Item:
    if text.startswith("["):
        return [_field(part) for part in comma_separated(text[1:-1])]
    value = _atom(text)
    return text if value is None or isinstance(value, Word) else value
