"""Declarations of namespaces, types, templates and functions, and the reading of a type."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from ptodbg.frontend.cpp import expressions, names, variables
from ptodbg.frontend.cpp.entities import (
    INT,
    VOID,
    ArrayOf,
    Class,
    Constant,
    Entity,
    Enumeration,
    FunctionText,
    Lazy,
    Overloads,
    PointerTo,
    Scope,
    Template,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset, children, part, text_of
from ptodbg.numerics import elements
from ptodbg.program.types import ScalarType, Space, Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_SPACES = {
    "__gm__": Space.GM, "__ubuf__": Space.UB, "__local_mem__": Space.UB, "__cbuf__": Space.L1,
    "__ca__": Space.L0A, "__cb__": Space.L0B, "__cc__": Space.L0C,
}  # fmt: skip


class Declarator(NamedTuple):
    """`*&name[2]` taken apart. `rest` is the name's node, or that of the function that it declares."""

    name: str
    layers: list[Node]
    rest: Node | None

    @property
    def is_reference(self) -> bool:
        return any("reference" in layer.type for layer in self.layers)


def declarator(node: Node | None) -> Declarator:
    layers = []
    while node and node.type.endswith("declarator") and node.type != "function_declarator":
        layers.append(node)
        inner = [child for child in children(node) if child.type != "type_qualifier"]
        has_field = "array" in node.type or "pointer" in node.type or node.type == "init_declarator"
        node = node.child_by_field_name("declarator") if has_field else next(iter(inner), None)
    name = node and (part(node, "declarator") if node.type == "function_declarator" else node)
    return Declarator(text_of(name).replace(" ", "") if name else "", layers, node)


def has_word(node: Node, *words: str) -> bool:
    return any(
        child.type in ("type_qualifier", "storage_class_specifier") and text_of(child) in words
        for child in node.children
    )


def declared_type(cx: Lowering, node: Node, inner: Declarator | None = None, count: int = 0) -> Type:
    """Of a parameter, a field, a variable, a function's result, or a type on its own."""
    inner = inner or declarator(node.child_by_field_name("declarator"))
    if not (specifier := node.child_by_field_name("type")):
        return VOID
    type: Type = names.entity(cx, specifier)
    if not isinstance(type, Type):
        raise OutsideSubset(f"`{text_of(specifier)}` is not a type", kind="constraint", whole=True)
    marks = cx.scope.unit.qualifiers(node.start_byte, (inner.layers or [specifier])[0].start_byte)
    for layer in inner.layers:
        if "pointer" in layer.type:
            type = PointerTo(type, next((_SPACES[mark] for mark in marks if mark in _SPACES), None))
        elif "array" in layer.type:
            size = layer.child_by_field_name("size")
            type = ArrayOf(type, expressions.number(cx, size) if size else count)
    return type


def declare(cx: Lowering, node: Node, template: list[Node] | None = None) -> None:
    """In a namespace or a class; or in a function, anything but a variable."""
    scope, kind = cx.scope, node.type

    def later(name: str, make: Callable[[], Entity]) -> None:
        def made() -> Entity:
            with cx.inside(scope):
                return make()

        if template is None:
            scope.names[name] = Lazy(made)
        else:
            scope.names[name] = Template(name, template, node, scope)

    if kind == "template_declaration":
        declare(cx, children(node)[-1], children(part(node, "parameters")))
    elif kind in ("linkage_specification", "declaration_list"):
        for child in children(node):
            declare(cx, child)
    elif kind == "namespace_definition":
        _namespace(cx, node)
    elif kind == "namespace_alias_definition":
        later(text_of(part(node, "name")), lambda: names.entity(cx, children(node)[-1]))
    elif kind == "using_declaration":
        _using(cx, node, later)
    elif kind == "alias_declaration":
        later(text_of(part(node, "name")), lambda: names.entity(cx, part(node, "type")))
    elif kind == "enum_specifier" and node.child_by_field_name("body"):
        _enumeration(cx, node)
    elif kind in CLASSES and node.child_by_field_name("body") and (name := node.child_by_field_name("name")):
        primary = scope.names.get(text_of(name.child_by_field_name("name") or name))
        if name.type == "template_type" and isinstance(primary, Template):
            primary.specialisations.append(Template(primary.name, template or [], node, scope))
        else:
            later(text_of(name), lambda: make_class(cx, node, scope))
    elif kind in ("function_definition", "declaration", "field_declaration", "type_definition"):
        if specifier := node.child_by_field_name("type"):
            declare(cx, specifier)
        for each in map(declarator, node.children_by_field_name("declarator")):
            if kind == "type_definition":
                later(each.name, lambda each=each: declared_type(cx, node, each))  # type: ignore[misc]
            elif (
                each.rest
                and each.rest.type == "function_declarator"
                and not _is_construction(node, each.rest)
            ):
                _function(cx, FunctionText(each.name, node, each.rest, template or [], scope))
            elif template is not None and "<" in each.name:
                scope.names[each.name.partition("<")[0]] = Lazy(partial(_refuse_specialisation, each.name))
            elif kind == "declaration" or has_word(node, "static"):
                later(each.name, lambda each=each: variables.constant(cx, node, each))  # type: ignore[misc]


def _refuse_specialisation(name: str) -> Entity:
    raise OutsideSubset(f"the specialised variable {name}")


def _is_construction(node: Node, function: Node) -> bool:
    """`constexpr T x(a, b);` looks like a function's declaration."""
    is_bare = all(not p.child_by_field_name("declarator") for p in children(part(function, "parameters")))
    return node.type == "declaration" and has_word(node, "constexpr") and is_bare


def _namespace(cx: Lowering, node: Node) -> None:
    scope, name = cx.scope, node.child_by_field_name("name")
    for word in text_of(name).replace(" ", "").split("::") if name else ():
        if not isinstance(inner := scope.names.get(word), Scope) or inner.unit is not scope.unit:
            # The user's part of a library's namespace is a scope of its own, over the library's.
            library = [
                found for found in (each.own(word) for each in scope.chain()) if isinstance(found, Scope)
            ]
            inner = scope.names[word] = Scope(scope.unit, scope, f"{scope.path}{word}::", used=library[:1])
        scope = inner
    with cx.inside(scope):
        declare(cx, part(node, "body"))


def _using(cx: Lowering, node: Node, later: Callable[[str, Callable[[], Entity]], None]) -> None:
    target = children(node)[-1]
    if not any(child.type == "namespace" for child in node.children):
        return later(text_of(target).rpartition(":")[2].strip(), lambda: names.entity(cx, target))
    with suppress(OutsideSubset):  # One of the host's.
        cx.scope.used.append(names.scope_of(names.entity(cx, target)))
    return None


def _enumeration(cx: Lowering, node: Node) -> None:
    name, outer = node.child_by_field_name("name"), cx.scope
    type = Enumeration(text_of(name) if name else "enum", outer.child())
    outer.names[type.name] = type
    if not any(child.type in ("class", "struct") for child in node.children):
        outer.used.append(type.scope)
    number, base = -1, node.child_by_field_name("base")
    type.underlying = names.entity(cx, base) if base else INT
    for enumerator in children(part(node, "body")):
        value = enumerator.child_by_field_name("value")
        try:
            with cx.inside(type.scope):
                number = expressions.number(cx, value) if value else number + 1
        except OutsideSubset:
            return  # Whoever uses the rest will be told that they are not known.
        word = text_of(part(enumerator, "name"))
        if not base and type.underlying.element.wrap(number) != number:
            fits_unsigned = min(number, *type.spellings, 0) >= 0 and number < 1 << 32
            type.underlying = ScalarType(elements.u32 if fits_unsigned else elements.i64)
        type.scope.names[word] = Constant(type, number)
        type.spellings.setdefault(number, word)


def _function(cx: Lowering, function: FunctionText) -> None:
    owner, _, name = function.name.rpartition("::")
    if owner:
        cx.defined_apart.setdefault((owner.partition("<")[0].rpartition("::")[2], name), []).append(function)
        return
    key = name.partition("<")[0] if not name.startswith("operator") else name
    key = key if function.node.child_by_field_name("type") else f"{key}()"  # A constructor.
    overloads = cx.scope.names.get(key)
    if not isinstance(overloads, Overloads):
        overloads = cx.scope.names[key] = Overloads([])
    for earlier in overloads.functions if function.body and not cx.scope.unit.is_library else ():
        if not earlier.body and signature(earlier) == signature(function):
            function.defaults_from = earlier
    overloads.functions = [each for each in overloads.functions if each is not function.defaults_from] + [
        function
    ]


def signature(function: FunctionText) -> list[str]:
    return [
        text_of(p.child_by_field_name("type") or p) for p in children(part(function.declarator, "parameters"))
    ]


def make_class(cx: Lowering, node: Node, scope: Scope) -> Class:
    name = node.child_by_field_name("name")
    word = text_of(name.child_by_field_name("name") or name) if name else "struct"
    type = Class(
        word, Scope(scope.unit, scope, f"{scope.path}{word}::"), is_union=node.type == "union_specifier"
    )
    type.scope.names[word] = type
    members = children(part(node, "body"))
    with cx.inside(type.scope):
        for clause in (child for child in children(node) if child.type == "base_class_clause"):
            for base in (names.entity(cx, b) for b in children(clause) if b.type != "access_specifier"):
                if not isinstance(base, Class) or f"{base.name}()" in base.scope.names:
                    raise OutsideSubset(f"a base class with constructors, as {word} has")
                type.bases.append(base)
                type.fields |= base.fields
                type.scope.used.append(base.scope)
        for member in members:
            declare(cx, member)
        for member in (m for m in members if m.type == "field_declaration" and not has_word(m, "static")):
            _fields(cx, type, member)
    for constructor in getattr(type.scope.names.get(f"{word}()"), "functions", ()):
        if constructor.body and signature(constructor) == [word]:
            raise OutsideSubset(f"a copy constructor, as {word} has")
    if any(child.type == "virtual" for member in members for child in member.children):
        raise OutsideSubset(f"virtual functions, as {word} has")
    if f"~{word}()" in type.scope.names and any(
        children(f.body) for f in type.scope.names[f"~{word}()"].functions
    ):
        raise OutsideSubset(f"a destructor, as {word} has")
    return type


def _fields(cx: Lowering, type: Class, member: Node) -> None:
    name = None
    for position, child in enumerate(member.children):
        role = member.field_name_for_child(position)
        if (
            role == "declarator"
            and (each := declarator(child)).rest
            and each.rest.type != "function_declarator"
        ):
            if each.is_reference:
                raise OutsideSubset(f"a field that is a reference, as {type.name}::{each.name} is")
            if each.name in type.fields:
                raise OutsideSubset(f"a field that hides a base's, as {type.name}::{each.name} does")
            type.fields[name := each.name] = declared_type(cx, member, each), None, type.scope
        elif role == "default_value" and name:
            type.fields[name] = type.fields[name][0], child, type.scope
        elif child.type == "bitfield_clause":
            raise OutsideSubset(f"bit-fields, as {type.name} has")


def definition_of(cx: Lowering, function: FunctionText) -> FunctionText:
    """Of a method that its class only declares, in a scope with the class's template arguments."""
    owner = function.scope.names.get(function.scope.path.split("::")[-2]) if function.scope.path else None
    if function.body or not isinstance(owner, Class):
        return function
    for apart in cx.defined_apart.get((owner.name, function.name), []):
        if signature(apart) == signature(function):
            scope = function.scope.child(apart.scope.unit)
            spelt = apart.name.rpartition("::")[0].partition("<")[2].removesuffix(">").split(",")
            scope.names.update(zip(spelt, owner.arguments, strict=False))
            return replace(
                apart,
                name=function.name,
                scope=scope,
                template_parameters=function.template_parameters,
                defaults_from=function,
            )
    return function
