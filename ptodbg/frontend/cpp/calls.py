"""Calls: choosing the overload, then inlining it or emitting the instruction that it declares."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tree_sitter import Node

from ptodbg.frontend.cpp import declarations, expressions, names, objects, scalars, statements
from ptodbg.frontend.cpp.emitter import NotConstant
from ptodbg.frontend.cpp.entities import (
    AUTO,
    DOUBLE,
    STRING,
    VOID,
    Address,
    ArrayOf,
    Braces,
    Class,
    Constant,
    Enumeration,
    FunctionText,
    Object,
    Overloads,
    PointerTo,
    Scope,
    Slot,
    Value,
    slot_type,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset, children, part
from ptodbg.program.ops import Clause, Item
from ptodbg.program.types import MaskType, RegisterType, ScalarType, Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering


@dataclass
class Parameter:
    name: str
    type: Type
    is_reference: bool
    is_const: bool
    default: Node | None


@dataclass
class Instance:
    """A function with its template arguments settled."""

    function: FunctionText
    scope: Scope
    parameters: list[Parameter]

    @property
    def name(self) -> str:
        arguments = [
            str(self.scope.names[names.parameter_name(p)]) for p in self.function.template_parameters
        ]
        return self.function.name + f"<{', '.join(arguments)}>" * bool(arguments)


def call(cx: Lowering, overloads: Overloads, arguments: list[Value]) -> Value:
    instance = _choose(cx, overloads, arguments)
    function = instance.function
    with cx.inside(instance.scope):
        given = arguments + [
            expressions.value_of(cx, p.default) for p in instance.parameters[len(arguments) :] if p.default
        ]
    if function.body is None:
        if not function.scope.unit.is_library:
            raise OutsideSubset(f"{function.name} is only declared here, so ptodbg cannot run it", whole=True)
        return _instruction(cx, instance, given)
    is_constant = all(isinstance(leaf, Constant) for argument in given for leaf in objects.leaves(argument))
    if (
        is_constant
        and declarations.has_word(function.node, "constexpr")
        and not overloads.this
        and not cx.out.is_folding
    ):
        with suppress(NotConstant), cx.out.folding():
            return objects.mapped(cx.out.load, statements.inline(cx, instance, given, None))
    if "__simd_vf__" in function.qualifiers and not cx.in_vector_scope:
        with cx.vector_scope():
            return statements.inline(cx, instance, given, overloads.this)
    return statements.inline(cx, instance, given, overloads.this)


def instantiate(
    cx: Lowering, function: FunctionText, written: tuple[object, ...], arguments: list[Value]
) -> Instance:
    function = declarations.definition_of(cx, function)
    if "<" in function.name and not function.name.startswith("operator"):
        raise OutsideSubset(f"the explicit specialisation {function.name}")
    if written and not function.template_parameters and function.node.parent.type == "template_declaration":  # type: ignore[union-attr]
        raise OutsideSubset(f"the explicit specialisation of {function.name}")
    declared = function.defaults_from or function
    nodes, with_defaults = (children(part(each.declarator, "parameters")) for each in (function, declared))
    scope = names.bind(cx, function.template_parameters, function.scope, written, function.name)
    open_ones = list(function.template_parameters[len(written) :])
    for node, argument in zip(nodes, arguments, strict=False):
        if not isinstance(argument, Braces):
            names.deduce(cx, open_ones, scope, node, argument.type)
    names.complete(cx, declared.template_parameters or function.template_parameters, scope, function.name)
    parameters = []
    with cx.inside(scope):
        for node, first in zip(nodes, with_defaults, strict=True):
            inner = declarations.declarator(node.child_by_field_name("declarator"))
            type = declarations.declared_type(cx, node, inner)
            is_const = declarations.has_word(node, "const") and not isinstance(type, PointerTo)
            default = first.child_by_field_name("default_value")
            if type != VOID:
                parameters.append(
                    Parameter(
                        inner.name, type, inner.is_reference or isinstance(type, ArrayOf), is_const, default
                    )
                )
    return Instance(function, scope, parameters)


def _choose(cx: Lowering, overloads: Overloads, arguments: list[Value]) -> Instance:
    ranked: list[tuple[int, int, int, Instance]] = []
    refusal = None
    for function in overloads.functions:
        try:
            instance = instantiate(cx, function, overloads.arguments, arguments)
        except names.NoMatch as error:
            refusal = error
            continue
        parameters = instance.parameters
        takes_more = b"..." in (part(function.declarator, "parameters").text or b"")
        costs = [
            _cost(parameter, argument) for parameter, argument in zip(parameters, arguments, strict=False)
        ]
        if (
            None not in costs
            and all(p.default for p in parameters[len(arguments) :])
            and (takes_more or len(arguments) <= len(parameters))
        ):
            ranked.append((sum(filter(None, costs)), _generality(function), len(ranked), instance))
    if ranked:
        return min(ranked)[-1]
    name = overloads.functions[0].name
    if refusal and len(overloads.functions) == 1:
        raise refusal
    given = ", ".join(str(argument.type) for argument in arguments)
    written = f"<{', '.join(map(str, overloads.arguments))}>" * bool(overloads.arguments)
    raise OutsideSubset(f"ptodbg knows no {name}{written} that takes ({given})", whole=True)


def _generality(function: FunctionText) -> int:
    """A plain function is preferred to a template, and `T*` or `Box<T>` to a bare `T`."""
    if not function.template_parameters:
        return 0
    if function.scope.unit.is_library:  # Its overloads are in order of preference.
        return 1
    open_names = set(map(names.parameter_name, function.template_parameters))
    parameters = children(part(function.declarator, "parameters"))
    pairs = zip(declarations.signature(function), parameters, strict=True)
    return 1 + sum(type in open_names and b"*" not in (node.text or b"") for type, node in pairs)


def _cost(parameter: Parameter, argument: Value) -> int | None:
    """How far the argument is from the parameter's type, or None if it cannot be passed."""
    wanted, given = parameter.type, argument.type
    is_output = parameter.is_reference and not parameter.is_const
    if is_output and isinstance(argument, Constant | Braces):
        return None
    if given is STRING and isinstance(wanted, PointerTo):
        return 0
    if given == wanted or wanted is AUTO or (isinstance(given, MaskType) and isinstance(wanted, MaskType)):
        return 0
    if isinstance(given, PointerTo) and isinstance(wanted, PointerTo | ArrayOf):
        if isinstance(wanted, ArrayOf):
            return 1
        if given.target != wanted.target and objects.is_kind_of(given.target, wanted.target):
            return 1
        in_same_space = None in (given.space, wanted.space) or given.space is wanted.space
        return (
            int(given.target != wanted.target)
            if in_same_space and (given.target == wanted.target or VOID in (given.target, wanted.target))
            else None
        )
    if objects.is_kind_of(given, wanted) or isinstance(argument, Braces):
        return 1
    if scalars.is_arithmetic(given) and scalars.is_arithmetic(wanted) and not is_output:
        if not isinstance(wanted, ScalarType):
            return None
        source = slot_type(given)
        assert isinstance(source, ScalarType)
        if source.element.is_float != wanted.element.is_float:
            return 3
        is_promotion = wanted == (
            DOUBLE
            if source.element.is_float
            else scalars.promoted(source)
            if source.element.kind != "complex"
            else None
        )
        return 1 if is_promotion else 2
    return None


def result_type(cx: Lowering, instance: Instance) -> Type:
    function = instance.function
    trailing = [child for child in children(function.declarator) if child.type == "trailing_return_type"]
    with cx.inside(instance.scope):
        return (
            names.entity(cx, children(trailing[0])[0])
            if trailing
            else declarations.declared_type(cx, function.node)
        )


def _instruction(cx: Lowering, instance: Instance, arguments: list[Value]) -> Value:
    """The op of the function's name, whose clauses are the parameters and template arguments by name.

    Its results are the return value, then each parameter that is a reference and not const. What such a
    parameter held before is in the clause `old.NAME`, a type argument in `type.NAME`, and the extra arguments
    of a variadic function in `rest`. A struct is passed field by field, as `NAME_FIELD`.
    """
    out, function, type = cx.out, instance.function, result_type(cx, instance)
    clauses: list[Clause] = []
    for parameter in function.template_parameters:
        name = names.parameter_name(parameter)
        argument = instance.scope.names[name]
        if isinstance(argument, Type):
            clauses.append(Clause(f"type.{name}", [argument]))
        else:
            clauses += [Clause(key, [_item(cx, leaf, True)]) for key, leaf in _flattened(name, argument)]
    returned = objects.allocate(cx, type, "") if type != VOID else Constant(VOID, None)
    outputs = [leaf for _, leaf in _flattened("", returned)] if type != VOID else []
    for each, argument in zip(instance.parameters, arguments, strict=False):
        is_output = each.is_reference and not each.is_const
        for key, leaf in _flattened(
            each.name, argument if is_output else objects.convert(cx, argument, each.type)
        ):
            clauses.append(Clause(f"old.{key}" if is_output else key, [_item(cx, leaf)]))
            outputs += [leaf] * is_output
    if rest := arguments[len(instance.parameters) :]:
        clauses.append(Clause("rest", [_item(cx, argument) for argument in rest]))
    results = [leaf if isinstance(leaf, Slot) else out.temporary(leaf.type) for leaf in outputs]
    name = function.scope.path.removeprefix("AscendC::") + function.name.lstrip("_")
    op = out.emit(name, [], [result.variable for result in results], clauses=clauses)
    registers = [v.type for v in op.results + op.operands if isinstance(v.type, RegisterType)]
    for variable in op.results + op.operands:
        if variable.is_temporary and variable in op.results:
            variable.definition = op
        if variable.type == MaskType(None) and registers:  # A mask is shown by the lanes that it governs.
            variable.type = MaskType(max(256 // min(register.lanes for register in registers), 1))
    for leaf, result in zip(outputs, results, strict=True):
        if leaf is not result:
            out.store(leaf, result)
    return returned


def _flattened(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    value = value.target if isinstance(value, Address) else value
    if not isinstance(value, Object):
        yield name, value
    elif isinstance(value.type, Class) and "_" in value.members:
        yield from _flattened(name, value.members["_"])
    else:
        for key, member in value.members.items():
            yield from _flattened(f"{name}_{key}", member)


def _item(cx: Lowering, leaf: Value, as_literal: bool = False) -> Item:
    leaf = cx.out.load(leaf)
    if isinstance(leaf, Constant) and (isinstance(leaf.type, Enumeration) or isinstance(leaf.value, str)):
        return str(leaf)
    return leaf.value if isinstance(leaf, Constant) and as_literal else cx.out.variable(leaf)
