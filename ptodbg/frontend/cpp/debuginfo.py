"""What clang's debug information says of the source: its types, variables, functions and places."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ptodbg.frontend.cpp.llvm import UNTYPED, Module, Operand, unquoted
from ptodbg.isa.cpp.handles import ELEMENTS, HANDLES
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.types import PointerType, ScalarType, Space, Type

_FIELD = re.compile(r'(\w+): (?:"([^"]*)"|(.*?))(?:, (?=\w+: )|\)$)')
_TRANSPARENT = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type", "template_alias")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_SPACES = {"5": Space.GM, "8": Space.UB, "4": Space.L1}
"""By DWARF's numbers, which has none for the others."""


class DebugInfo:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._nodes: dict[str, Node] = {}

    def __getitem__(self, key: str) -> Node:
        if key not in self._nodes:
            self._nodes[key] = Node(self, self.module.metadata.get(key, ""))
        return self._nodes[key]


class Member(NamedTuple):
    name: str
    """Empty for a base, and for a union or struct that has none."""
    offset: int
    type: Node


class Node:
    """One entry of the debug information. An absent one has no fields, and as a type is void."""

    def __init__(self, info: DebugInfo, text: str) -> None:
        self._info, self._text = info, text
        self.fields: dict[str, str] = {name: quoted or plain for name, quoted, plain in _FIELD.findall(text)}
        self.tag = self.fields.get("tag", "").removeprefix("DW_TAG_")
        self.name = self.fields.get("name", "")
        if "\\" in self.name:
            self.name = unquoted(self.name).decode(errors="replace")

    def __bool__(self) -> bool:
        return bool(self._text)

    def __getitem__(self, name: str) -> Node:
        return self._info[self.fields.get(name, "")]

    def number(self, name: str) -> int:
        return int(self.fields.get(name, 0))

    def listed(self, name: str) -> list[Node]:
        return [self._info[key] for key in re.findall(r"!\d+|null", self[name]._text)]

    # Scopes

    @cached_property
    def is_artificial(self) -> bool:
        return "DIFlagArtificial" in self.fields.get("flags", "")

    @cached_property
    def file(self) -> str:
        return self["file"].fields.get("filename", "")

    @cached_property
    def scopes(self) -> frozenset[Node]:
        """Itself, and those around it within its function."""
        is_block = self._text.startswith("!DILexicalBlock")
        return frozenset([self, *self["scope"].scopes]) if is_block else frozenset([self])

    @property
    def template_arguments(self) -> Iterator[tuple[str, Node, Operand | None]]:
        """The name of each, a type, and its value unless it is that type."""
        for parameter in self.listed("templateParams"):
            for each in parameter.listed("value") if parameter.tag.endswith("_pack") else [parameter]:
                value = each.fields.get("value", "null")  # It is also null for a constant that nothing uses.
                operand = None if value == "null" else self._info.module.operand(value)
                yield parameter.name, each["type"].bare, operand

    # Types

    @cached_property
    def bare(self) -> Node:
        """Without its typedefs and qualifiers."""
        return self["baseType"].bare if self.tag in _TRANSPARENT else self

    @cached_property
    def is_const(self) -> bool:
        return self.tag == "const_type" or (self.tag in _TRANSPARENT and self["baseType"].is_const)

    @property
    def is_pointer(self) -> bool:
        return self.tag in _POINTERS

    @property
    def is_reference(self) -> bool:
        return self.tag.endswith("reference_type")

    @property
    def target(self) -> Node:
        """What a pointer points to, or an array holds."""
        return self["baseType"].bare

    @cached_property
    def size(self) -> int:
        return self.number("size") // 8 or (8 if self.held else 0)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Of an array."""
        counts = (axis.fields.get("count", "") for axis in self.listed("elements"))
        return tuple(int(count) if count.isdecimal() else 0 for count in counts)

    @cached_property
    def enumerators(self) -> dict[int, str]:
        """The first name of each value."""
        listed = self.listed("elements") if self.tag == "enumeration_type" else []
        return {each.number("value"): each.name for each in reversed(listed)}

    @cached_property
    def held(self) -> Type | None:
        """The type of the one frame slot that holds it, unless it has parts."""
        stem = self.name.partition("<")[0]
        if self.is_pointer or self.name == "decltype(nullptr)":
            space = _SPACES.get(self.fields.get("dwarfAddressSpace", ""), Space.STACK)
            return PointerType(self.target.element or elements.u8, space)
        if self.tag == "enumeration_type":
            return self.target.held or ScalarType(elements.i32)
        if self.tag == "ptr_to_member_type":
            return ScalarType(elements.i64) if self.number("size") == 64 else None
        if "DIFlagVector" in self.fields.get("flags", ""):
            return UNTYPED
        if stem in ELEMENTS and "encoding" not in self.fields:
            return ScalarType(ELEMENTS[stem])
        if stem in HANDLES:
            return HANDLES[stem](*(type.given(value) for _, type, value in self.template_arguments))
        return ScalarType(self._basic()) if "encoding" in self.fields else None

    def given(self, value: Operand | None) -> Type | str | int:
        """A template argument of this type: an enumerator's name, a number, or else the type itself."""
        if value is None or self.element is None:
            return self.held or self.name
        number = self.element.wrap(value.atom)
        return self.enumerators.get(number, number)

    @property
    def element(self) -> Element | None:
        """Of a number, or of an array of them."""
        if self.tag == "array_type" and not self.held:
            return self.target.element
        return self.held.element if not self.is_pointer and isinstance(self.held, ScalarType) else None

    def _basic(self) -> Element:
        encoding, bits = self.fields["encoding"].removeprefix("DW_ATE_"), self.number("size")
        if bits > 64 or "complex" in encoding:
            raise Fault("unsupported", f"ptodbg does not model {self.name}")
        if encoding == "float":
            return elements.bf16 if self.name == "__bf16" else elements.BY_NAME[f"f{bits}"]
        return elements.i1 if encoding == "boolean" else elements.integer(bits, signed=encoding[0] == "s")

    @cached_property
    def members(self) -> list[Member]:
        """Bit-fields are left out."""
        if any(
            "DIFlagVirtual" in each.fields.get("flags", "")
            for each in self.listed("elements")
            if each.tag == "inheritance"
        ):
            raise Fault("unsupported", "ptodbg does not model virtual base classes")
        return [
            Member(each.name, each.number("offset") // 8, each.target)
            for each in self.listed("elements")
            if each.tag in ("member", "inheritance")
            and not re.search("Static|BitField", each.fields.get("flags", ""))
        ]

    @cached_property
    def bit_fields(self) -> list[int]:
        """The bytes that hold them, with the padding that clang may load and store along with those."""
        fields = [each for each in self.listed("elements") if "BitField" in each.fields.get("flags", "")]
        ends = [(each.number("offset"), each.number("offset") + each.number("size")) for each in fields]
        near = {
            at for first, last in ends for at in range(first // 8 - 7, last // 8 + 8) if 0 <= at < self.size
        }
        taken = [range(at, at + type.size) for _, at, type in self.members if self.tag != "union_type"]
        own = {bit // 8 for first, last in ends for bit in range(first, last)}
        return sorted(own | {at for at in near if not any(at in member for member in taken)})

    @cached_property
    def wrapped(self) -> Member | None:
        """A library class stands for its member `_`, or for that of its base."""
        for member in self.members:
            if member.name == "_" or (not member.name and (member.type.wrapped or member.type.held)):
                return member
        return None

    @property
    def stands_for(self) -> Type | None:
        return self.held or (self.wrapped.type.stands_for if self.wrapped else None)
