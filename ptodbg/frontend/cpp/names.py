"""Looking names up, and instantiating the templates that they name."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tree_sitter import Node

from ptodbg.frontend.cpp import declarations, expressions, objects, statements, variables
from ptodbg.frontend.cpp.entities import (
    AUTO,
    Address,
    Builtin,
    Class,
    Constant,
    Entity,
    Enumeration,
    Object,
    Overloads,
    PointerTo,
    Scope,
    Template,
    Value,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset, children, part, text_of
from ptodbg.numerics import elements
from ptodbg.program.findings import did_you_mean
from ptodbg.program.types import ScalarType, Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

WORDS = (
    "identifier",
    "type_identifier",
    "namespace_identifier",
    "field_identifier",
    "primitive_type",
    "operator_name",
)
TEMPLATE_IDS = ("template_type", "template_function", "template_method")
NAMES = (*WORDS, *TEMPLATE_IDS, "qualified_identifier")


class NoMatch(OutsideSubset):
    """These arguments do not fit this template. Another may take them."""


def entity(cx: Lowering, node: Node, within: Scope | None = None) -> Entity:
    """Whatever a node stands for. The grammar cannot tell a type from a value, so this does."""
    kind = node.type
    if kind in WORDS:
        return look_up(cx, text_of(node), within)
    if kind == "qualified_identifier":
        outer = node.child_by_field_name("scope")
        return entity(cx, part(node, "name"), scope_of(entity(cx, outer, within)) if outer else cx.globals)
    if kind in TEMPLATE_IDS:
        return with_arguments(cx, entity(cx, part(node, "name"), within), template_arguments(cx, node))
    if kind in ("dependent_name", "dependent_type", "nested_namespace_specifier"):
        *outer_parts, last = children(node)
        return entity(cx, last, scope_of(entity(cx, outer_parts[0], within)) if outer_parts else within)
    if kind in ("type_descriptor", "parameter_declaration"):
        inner = node.child_by_field_name("declarator")
        if inner and inner.type == "abstract_function_declarator":  # `F<f()>`
            return expressions.apply(
                cx,
                entity(cx, part(node, "type")),
                [entity(cx, p) for p in children(part(inner, "parameters"))],
            )
        return declarations.declared_type(cx, node) if inner else entity(cx, part(node, "type"))
    if kind == "sized_type_specifier":
        words = text_of(node).split()
        bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
        return ScalarType(elements.integer(bits, signed="unsigned" not in words))
    if kind == "placeholder_type_specifier":
        return AUTO
    if kind == "decltype":
        return expressions.type_of(cx, children(node)[0])
    if kind in (*declarations.CLASSES, "enum_specifier"):
        name = node.child_by_field_name("name")
        return entity(cx, name) if name else declarations.make_class(cx, node, cx.scope)
    return expressions.evaluate(cx, node)


def look_up(cx: Lowering, name: str, within: Scope | None = None) -> Entity:
    for scope in [within] if within else cx.scope.chain():
        if scope.this and name in scope.this.members and name not in scope.names:
            return scope.this.members[name]
        if (found := scope.own(name)) is not None:
            return replace(found, this=cx.this) if isinstance(found, Overloads) else found
    if not within and (free := cx.free_name(name)):
        return free
    known = [
        word
        for scope in ([within] if within else cx.scope.chain())
        for s in (scope, *scope.used)
        for word in s.names
    ]
    raise OutsideSubset(
        f"ptodbg does not know `{within.path if within else ''}{name}`", did_you_mean(name, known), whole=True
    )


def scope_of(owner: Entity) -> Scope:
    if isinstance(owner, Scope | Class | Enumeration):
        return owner if isinstance(owner, Scope) else owner.scope
    raise OutsideSubset(f"`::` after {getattr(owner, 'name', owner)}")


def template_arguments(cx: Lowering, node: Node) -> tuple[Entity, ...]:
    with cx.out.folding():
        found = [entity(cx, argument) for argument in children(part(node, "arguments"))]
        return tuple(objects.mapped(cx.out.load, each) if isinstance(each, Value) else each for each in found)


def with_arguments(cx: Lowering, template: Entity, arguments: tuple[Entity, ...]) -> Entity:
    if isinstance(template, Class) and template.template:  # Inside a class, its name is its template's too.
        template = template.template
    if isinstance(template, Builtin) and template.is_type:
        return template.make(*arguments)
    if isinstance(template, Overloads | Builtin):
        return replace(template, arguments=arguments)
    if not isinstance(template, Template):
        raise OutsideSubset(f"{template} is not a template", kind="constraint", whole=True)
    scope = bind(cx, template.parameters, template.scope, arguments, template.name)
    complete(cx, template.parameters, scope, template.name)
    full = tuple(scope.names[parameter_name(parameter)] for parameter in template.parameters)
    key = tuple(map(identity, full))
    if key not in template.instances:
        with cx.nested():
            template.instances[key] = _instantiate(cx, template, scope, full)
    return template.instances[key]


def _instantiate(cx: Lowering, template: Template, scope: Scope, arguments: tuple[Entity, ...]) -> Entity:
    node = template.body
    for special in sorted(template.specialisations, key=lambda special: len(special.parameters)):
        patterns, its = children(part(part(special.body, "name"), "arguments")), special.scope.child()
        if all(
            deduce(cx, special.parameters, its, p, a, exact=True)
            for p, a in zip(patterns, arguments, strict=False)
        ):
            node, scope = special.body, its
            break
    with cx.inside(scope):
        if node.type == "alias_declaration":
            return entity(cx, part(node, "type"))
        if node.type not in declarations.CLASSES:
            return variables.constant(cx, node, declarations.declarator(part(node, "declarator")))
        made = declarations.make_class(cx, node, scope)
        made.template, made.arguments = template, arguments
        for assertion in (m for m in children(part(node, "body")) if m.type == "static_assert_declaration"):
            with cx.inside(made.scope):
                statements.static_assert(cx, assertion)
        return made


def identity(argument: Entity) -> Any:
    if isinstance(argument, Constant):
        return argument.value
    if isinstance(argument, Object):
        return tuple(map(identity, argument.members.values()))
    return identity(argument.target) if isinstance(argument, Address) else argument


def is_type_parameter(parameter: Node) -> bool:
    return "type_parameter" in parameter.type


def parameter_name(parameter: Node) -> str:
    if is_type_parameter(parameter):
        return text_of(parameter.child_by_field_name("name") or (children(parameter) or [parameter])[0])
    return declarations.declarator(parameter.child_by_field_name("declarator")).name or text_of(parameter)


def bind(
    cx: Lowering, parameters: list[Node], outer: Scope, arguments: tuple[Entity, ...], name: str
) -> Scope:
    """A scope with the template arguments that were written."""
    if any("variadic" in parameter.type for parameter in parameters):
        raise NoMatch(f"a parameter pack, as {name} has")
    if len(arguments) > len(parameters):
        raise NoMatch(f"{name} takes {len(parameters)} template arguments, not {len(arguments)}", whole=True)
    scope = outer.child()
    for parameter, argument in zip(parameters, arguments, strict=False):
        _give(cx, scope, parameter, argument, name)
    return scope


def _give(cx: Lowering, scope: Scope, parameter: Node, argument: Entity, name: str) -> None:
    fits = isinstance(argument, Type) == is_type_parameter(parameter)
    if fits and isinstance(argument, Value):
        with cx.inside(scope), cx.out.folding():
            type = declarations.declared_type(cx, parameter)
            fits = type is AUTO or isinstance(type, PointerTo) or type == argument.type
            if not fits and isinstance(type, ScalarType) and isinstance(argument, Constant):
                argument, fits = objects.convert(cx, argument, type), True
    if not fits:
        raise NoMatch(f"{name} does not take {argument} as {parameter_name(parameter)}", whole=True)
    scope.names[parameter_name(parameter)] = argument


def complete(cx: Lowering, parameters: list[Node], scope: Scope, name: str) -> None:
    """Adds the defaults of those that were neither written nor deduced."""
    for parameter in parameters:
        if parameter_name(parameter) not in scope.names:
            default = parameter.child_by_field_name("default_type") or parameter.child_by_field_name(
                "default_value"
            )
            if default is None:
                raise NoMatch(f"{name} needs its template argument {parameter_name(parameter)}", whole=True)
            with cx.inside(scope), cx.out.folding():
                _give(cx, scope, parameter, entity(cx, default), name)


def deduce(
    cx: Lowering, parameters: list[Node], scope: Scope, pattern: Node, actual: Entity, exact: bool = False
) -> bool:
    """Binds the parameters that the pattern mentions. With `exact`, the rest of it must be the same too."""
    if pattern.type == "type_descriptor" or pattern.type.endswith("parameter_declaration"):
        for layer in declarations.declarator(pattern.child_by_field_name("declarator")).layers:
            if "pointer" in layer.type or "array" in layer.type:
                if not isinstance(actual, PointerTo):
                    return not exact
                actual = actual.target
        return deduce(cx, parameters, scope, part(pattern, "type"), actual, exact)
    word, last = text_of(pattern), pattern
    if word in map(parameter_name, parameters):
        return identity(scope.names.setdefault(word, actual)) == identity(actual) or not exact
    while last.type == "qualified_identifier":
        last = part(last, "name")
    if (
        last.type == "template_type"
        and isinstance(actual, Class)
        and actual.name == text_of(part(last, "name"))
    ):
        pairs = zip(children(part(last, "arguments")), actual.arguments, strict=False)
        return all([deduce(cx, parameters, scope, inner, argument, exact) for inner, argument in pairs])  # noqa: C419
    if not exact or last.type == "template_type":
        return not exact
    with cx.inside(scope), cx.out.folding():
        return bool(identity(entity(cx, pattern)) == identity(actual))
