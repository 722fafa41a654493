"""Declaring variables and constants: their types, first values and storage."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from tree_sitter import Node

from ptodbg.frontend.cpp import declarations, expressions, names, objects
from ptodbg.frontend.cpp.emitter import NotConstant
from ptodbg.frontend.cpp.entities import AUTO, Address, ArrayOf, Braces, Cell, Constant, Slot, Template, Value
from ptodbg.frontend.cpp.preprocess import OutsideSubset, part
from ptodbg.program.types import ScalarType, Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering


def _first_value(cx: Lowering, node: Node, inner: declarations.Declarator) -> Value | None:
    if inner.rest and inner.rest.type == "function_declarator":
        return expressions.value_of(cx, part(inner.rest, "parameters"))
    value = inner.layers[0].child_by_field_name("value") if inner.layers else None
    if value is None and node.type == "field_declaration":  # `static constexpr int a = 1, b = 2;`
        after = (inner.layers[0] if inner.layers else inner.rest or node).next_named_sibling
        value = after if after in node.children_by_field_name("default_value") else None
    return expressions.value_of(cx, value) if value else None


def _type_for(cx: Lowering, node: Node, inner: declarations.Declarator, first: Value | None) -> Type:
    specifier = names.entity(cx, part(node, "type"))
    if isinstance(specifier, Template):  # All its arguments have defaults.
        return names.with_arguments(cx, specifier, ())  # type: ignore[no-any-return]
    if specifier is AUTO and first:
        return first.items[0][1].type if isinstance(first, Braces) and first.items else first.type
    return declarations.declared_type(cx, node, inner, len(first.items) if isinstance(first, Braces) else 0)


def constant(cx: Lowering, node: Node, inner: declarations.Declarator) -> Value:
    if not declarations.has_word(node, "const", "constexpr"):
        raise OutsideSubset(f"a global or static variable that can change, as {inner.name} is")
    with cx.out.folding():
        first = _first_value(cx, node, inner)
        made = objects.mapped(cx.out.load, new(cx, _type_for(cx, node, inner, first), inner.name, first))
    if not all(isinstance(leaf, Constant | Address) for leaf in objects.leaves(made)):
        raise NotConstant
    return made


def new(cx: Lowering, type: Type, name: str, first: Value | None) -> Value:
    if isinstance(type, ArrayOf) and isinstance(type.item, ScalarType) and not cx.out.is_folding:
        return objects.stack_array(cx, type, name, first)
    is_address = isinstance(first, Address) or (isinstance(first, Cell) and isinstance(first.held, Address))
    place = Cell(type) if is_address else objects.allocate(cx, type, "" if cx.scope.unit.is_library else name)
    objects.initialise(cx, place, first)
    return place


def declare(cx: Lowering, node: Node) -> None:
    declarations.declare(cx, part(node, "type"))
    for inner in map(declarations.declarator, node.children_by_field_name("declarator")):
        made: Value | None = None
        if declarations.has_word(node, "constexpr", "static"):
            made = constant(cx, node, inner)
        elif declarations.has_word(node, "const") and all(
            layer.type == "init_declarator" for layer in inner.layers
        ):
            with suppress(NotConstant):
                made = constant(cx, node, inner)
        if (
            isinstance(made, Constant)
            and isinstance(made.type, ScalarType)
            and not cx.out.is_folding
            and not cx.scope.unit.is_library
        ):
            cx.out.variable(made, inner.name)  # So that it can be printed.
        if made is None:
            first = _first_value(cx, node, inner)
            type = _type_for(cx, node, inner, first)
            is_alias = (
                inner.is_reference
                and first is not None
                and (first.type == type or objects.is_kind_of(first.type, type))
            )
            if (
                inner.is_reference
                and not declarations.has_word(node, "const")
                and not (is_alias and _can_be_referred_to(first))
            ):
                raise OutsideSubset(f"what the reference {inner.name} is bound to")
            made = (
                objects.as_base(cx.out.pinned(first), type)
                if first and is_alias
                else new(cx, type, inner.name, first)
            )
        cx.scope.names[inner.name] = made


def _can_be_referred_to(value: Value | None) -> bool:
    """A `?:` between anything but variables gives a copy."""
    return not (isinstance(value, Slot) and value.variable.is_temporary)
