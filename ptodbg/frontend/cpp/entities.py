"""What a C++ name can stand for: types, values, functions and the scopes that hold them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tree_sitter import Node

from ptodbg.frontend.cpp.preprocess import Unit
from ptodbg.numerics import elements
from ptodbg.program.ops import Variable
from ptodbg.program.types import OpaqueType, PointerType, ScalarType, Space, Type

Entity: TypeAlias = Any

BOOL, INT, LONG = (ScalarType(element) for element in (elements.i1, elements.i32, elements.i64))
CHAR, SIZE, DOUBLE = (ScalarType(element) for element in (elements.i8, elements.u64, elements.f64))
VOID, AUTO, STRING = OpaqueType("void"), OpaqueType("auto"), OpaqueType("const char*")


@dataclass(eq=False)
class Lazy:
    """A declaration that is only looked into when it is used, so host code never has to be understood."""

    make: Callable[[], Entity]


@dataclass(eq=False)
class Scope:
    unit: Unit
    parent: Scope | None = None
    path: str = ""
    names: dict[str, Entity] = field(default_factory=dict)
    used: list[Any] = field(default_factory=list)
    """Base classes, and the namespaces of using-directives."""
    this: Object | None = None

    def child(self, unit: Unit | None = None) -> Scope:
        return Scope(unit or self.unit, self, self.path)

    def own(self, name: str, seen: tuple[Scope, ...] = ()) -> Entity:
        if isinstance(entity := self.names.get(name), Lazy):
            del self.names[name]  # So that a declaration in terms of itself is not found.
            try:
                entity = entity.make()
            finally:
                self.names[name] = entity
        found = [] if entity is None else [entity]
        for used in self.used if entity is None or isinstance(entity, Overloads) else ():
            if used not in seen and (other := used.own(name, (*seen, self))) is not None:
                found.append(other)
        if len(found) > 1 and all(isinstance(each, Overloads) for each in found):
            return Overloads([function for each in found for function in each.functions])
        return found[0] if found else None

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


# Types, beside the program form's own


@dataclass(frozen=True)
class PointerTo(Type):
    target: Type
    space: Space | None = None

    def __str__(self) -> str:
        return f"{self.target}*"


@dataclass(frozen=True)
class ArrayOf(Type):
    item: Type
    count: int


@dataclass(eq=False)
class Enumeration(Type):
    name: str
    scope: Scope
    spellings: dict[int, str] = field(default_factory=dict)
    underlying: ScalarType = INT

    def __str__(self) -> str:
        return self.name


@dataclass(eq=False)
class Class(Type):
    """A field named `_` is the object itself, as far as instructions and the user's names go."""

    name: str
    scope: Scope
    template: Template | None = None
    arguments: tuple[Entity, ...] = ()
    fields: dict[str, tuple[Type, Node | None, Scope]] = field(default_factory=dict)
    """With each its initialiser, and the scope of that."""
    bases: list[Class] = field(default_factory=list)
    is_union: bool = False

    def __str__(self) -> str:
        return f"{self.name}<{', '.join(map(str, self.arguments))}>" if self.arguments else self.name


def slot_type(type: Type) -> Type:
    """How a frame holds it."""
    if isinstance(type, PointerTo):
        target = slot_type(type.target)
        return PointerType(
            target.element if isinstance(target, ScalarType) else elements.u8, type.space or Space.UB
        )
    return type.underlying if isinstance(type, Enumeration) else type


# Values. Objects and arrays are trees, whose leaves are the rest.


@dataclass(eq=False)
class Value:
    type: Type


@dataclass(eq=False)
class Constant(Value):
    value: Any

    def __str__(self) -> str:
        return (
            self.type.spellings.get(self.value, "?")
            if isinstance(self.type, Enumeration)
            else str(self.value)
        )


@dataclass(eq=False)
class Slot(Value):
    variable: Variable


@dataclass(eq=False)
class Cell(Value):
    """A variable of a constant expression, or one that holds an Address."""

    held: Value | None = None


@dataclass(eq=False)
class InMemory(Value):
    pointer: Value
    index: Value


@dataclass(eq=False)
class Either(Value):
    condition: Value
    if_true: Value
    if_false: Value


@dataclass(eq=False)
class Punned(Value):
    """Another's bits."""

    original: Value


@dataclass(eq=False)
class Half(Value):
    """One of the two registers of a RegTraitNumTwo, or a part of a complex number."""

    whole: Value
    number: int


@dataclass(eq=False)
class Address(Value):
    """A pointer to what is not in memory, such as `this`. It exists only while lowering."""

    target: Value


@dataclass(eq=False)
class Object(Value):
    members: dict[Any, Value]
    """Fields by name, or an array's items by number."""

    def __str__(self) -> str:
        return f"{{{', '.join(map(str, self.members.values()))}}}"


@dataclass(eq=False)
class Braces(Value):
    """`{a, .b = c}`, until it meets a type."""

    items: list[tuple[str | None, Value]]


# Functions and templates


@dataclass(eq=False)
class Template:
    name: str
    parameters: list[Node]
    body: Node
    scope: Scope
    specialisations: list[Template] = field(default_factory=list)
    instances: dict[Any, Entity] = field(default_factory=dict)


@dataclass(eq=False)
class FunctionText:
    name: str
    node: Node
    declarator: Node
    template_parameters: list[Node]
    scope: Scope
    defaults_from: FunctionText | None = None
    """The declaration that came before this definition."""

    @property
    def body(self) -> Node | None:
        return self.node.child_by_field_name("body")

    @property
    def qualifiers(self) -> set[str]:
        return self.scope.unit.qualifiers(self.node.start_byte, self.declarator.start_byte)


@dataclass(eq=False)
class Overloads:
    functions: list[FunctionText]
    arguments: tuple[Entity, ...] = ()
    """Template arguments, as far as they were written."""
    this: Object | None = None


@dataclass(eq=False)
class Builtin:
    """A function or type template that C++ cannot express. It gets the template arguments first."""

    make: Callable[..., Entity]
    is_type: bool = False
    arguments: tuple[Entity, ...] = ()
