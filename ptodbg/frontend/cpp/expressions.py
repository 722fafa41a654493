"""Expressions."""

from __future__ import annotations

import codecs
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from tree_sitter import Node

from ptodbg.frontend.cpp import calls, declarations, names, objects, scalars
from ptodbg.frontend.cpp.entities import (
    BOOL,
    CHAR,
    INT,
    SIZE,
    STRING,
    VOID,
    Address,
    ArrayOf,
    Braces,
    Builtin,
    Cell,
    Class,
    Constant,
    Entity,
    Half,
    InMemory,
    Object,
    Overloads,
    PointerTo,
    Template,
    Value,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset, children, part, text_of
from ptodbg.program.ops import Op
from ptodbg.program.types import Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

_CASTS = ("static_cast", "reinterpret_cast", "const_cast")
_ZERO = Constant(INT, 0)


def evaluate(cx: Lowering, node: Node) -> Entity:
    if node.type in names.NAMES:
        return names.entity(cx, node)
    if node.type not in _FORMS:
        raise OutsideSubset(f"{node.type.replace('_', ' ')}s, such as `{text_of(node)[:50]}`")
    outer = cx.out.phrase
    if not cx.scope.unit.is_library:
        cx.out.phrase = text_of(node)[:60]
    try:
        return _FORMS[node.type](cx, node)
    finally:
        cx.out.phrase = outer


def value_of(cx: Lowering, node: Node) -> Value:
    found = names.entity(cx, node)
    if not isinstance(found, Value):
        raise OutsideSubset(f"`{text_of(node)[:50]}` as a value")
    return found


def number(cx: Lowering, node: Node) -> int:
    with cx.out.folding():
        constant = cx.out.load(value_of(cx, node))
    if not isinstance(constant, Constant) or not isinstance(constant.value, int):
        raise OutsideSubset(
            f"`{text_of(node)[:50]}` is not a constant integer", kind="constraint", whole=True
        )
    return constant.value


def truth(cx: Lowering, node: Node) -> Value:
    return scalars.cast(cx.out, value_of(cx, node), BOOL)


def type_of(cx: Lowering, node: Node) -> Type:
    """Without evaluating it: its ops go to a region that is thrown away."""
    out = cx.out
    state, out.is_folding = (out.is_folding, out.starts_statement, out.statement), False
    try:
        with out.region(Op("", out.span)):
            found = names.entity(cx, node)
    finally:
        out.is_folding, out.starts_statement, out.statement = state
    return cx.array_types.get(found, found.type) if isinstance(found, Value) else found


def apply(cx: Lowering, callee: Entity, arguments: list[Value]) -> Entity:
    if isinstance(callee, Template):
        callee = names.with_arguments(cx, callee, ())
    if isinstance(callee, Type):
        is_conversion = len(arguments) == 1 and not isinstance(callee, Class)
        return objects.convert(
            cx, arguments[0] if is_conversion else Braces(VOID, [(None, a) for a in arguments]), callee
        )
    if isinstance(callee, Builtin):
        return callee.make(cx, callee.arguments, arguments)
    if isinstance(callee, Object):
        callee = member(cx, callee, "operator()")
    if not isinstance(callee, Overloads):
        raise OutsideSubset("calling anything but a function by its name")
    return calls.call(cx, callee, arguments)


def member(cx: Lowering, owner: Value, name: str) -> Entity:
    if isinstance(owner, Object) and isinstance(owner.type, Class):
        if name == "reg" and owner.type.name == "RegTensor":
            return objects.registers_of(owner.members["_"])
        found = owner.members.get(name) or names.look_up(cx, name, owner.type.scope)
        return replace(found, this=owner) if isinstance(found, Overloads) else found
    if name in ("real", "imag") and (part_type := scalars.part_type(owner.type)):
        return Half(part_type, owner, int(name == "imag"))
    raise OutsideSubset(f"`{name}` of a {owner.type}")


def _call(cx: Lowering, node: Node) -> Entity:
    function, argument_nodes = part(node, "function"), children(part(node, "arguments"))
    if function.type == "template_function" and text_of(part(function, "name")) in _CASTS:
        return _cast_to(cx, children(part(function, "arguments"))[0], value_of(cx, argument_nodes[0]))
    callee = names.entity(cx, function)
    return apply(cx, callee, [value_of(cx, argument) for argument in argument_nodes])


def _cast_to(cx: Lowering, descriptor: Node, value: Value) -> Entity:
    type = names.entity(cx, descriptor)
    if not isinstance(type, Type):  # `(f)(x)`
        return apply(cx, type, [value])
    if declarations.declarator(descriptor.child_by_field_name("declarator")).is_reference:
        return objects.punned(value, type)
    return Constant(VOID, None) if type == VOID else objects.convert(cx, value, type)


def _dereference(cx: Lowering, pointer: Value, index: Value = _ZERO) -> Value:
    pointer = cx.out.load(pointer)
    if not isinstance(pointer.type, PointerTo):
        raise OutsideSubset(f"a {pointer.type} is not a pointer", kind="constraint", whole=True)
    if not isinstance(pointer, Address):
        return objects.at_address(cx, pointer, index)
    if not (isinstance(index, Constant) and index.value == 0):
        raise OutsideSubset("indexing the address of a variable")
    target = pointer.target
    return (
        objects.as_base(target, pointer.type.target)
        if objects.is_kind_of(target.type, pointer.type.target)
        else objects.punned(target, pointer.type.target)
    )


def _pointer(cx: Lowering, node: Node) -> Value:
    operand = value_of(cx, part(node, "argument"))
    if text_of(part(node, "operator")) == "*":
        return _dereference(cx, operand)
    if isinstance(operand, InMemory):
        return scalars.binary(cx.out, "+", operand.pointer, operand.index)
    return Address(PointerTo(operand.type), operand)


def _field(cx: Lowering, node: Node) -> Entity:
    owner, name = value_of(cx, part(node, "argument")), part(node, "field")
    if text_of(part(node, "operator")) == "->":
        owner = _dereference(cx, owner)
    name = children(name)[-1] if name.type == "dependent_name" else name
    if name.type not in names.TEMPLATE_IDS:
        return member(cx, owner, text_of(name))
    return names.with_arguments(
        cx, member(cx, owner, text_of(part(name, "name"))), names.template_arguments(cx, name)
    )


def _subscript(cx: Lowering, node: Node) -> Entity:
    whole = value_of(cx, part(node, "argument"))
    if len(indices := children(part(node, "indices"))) != 1:
        raise OutsideSubset(f"a subscript with {len(indices)} indices")
    index = cx.out.load(value_of(cx, indices[0]))
    if not isinstance(whole, Object):
        return _dereference(cx, whole, index)
    if not isinstance(whole.type, ArrayOf):
        return apply(cx, member(cx, whole, "operator[]"), [index])
    if isinstance(index, Constant):
        if index.value not in whole.members:
            raise OutsideSubset(
                f"{index.value} is outside an array of {whole.type.count}", kind="out-of-bounds", whole=True
            )
        return whole.members[index.value]
    cx.out.emit("cpp.check_index", [cx.out.variable(index), whole.type.count])
    chosen = whole.members[0]
    for i in range(1, whole.type.count):
        chosen = objects.either(
            scalars.binary(cx.out, "==", index, Constant(INT, i)), whole.members[i], chosen
        )
    return chosen


def _symbol(node: Node) -> str:
    spelt = text_of(part(node, "operator"))
    return {"and": "&&", "or": "||", "not": "!"}.get(spelt, spelt)


def _binary(cx: Lowering, node: Node) -> Entity:
    symbol, left, right = _symbol(node), names.entity(cx, part(node, "left")), part(node, "right")
    if isinstance(left, Type) and symbol in ("+", "-") and right.type != "binary_expression":  # `(T)-1`
        return objects.convert(cx, scalars.unary(cx.out, symbol, value_of(cx, right)), left)
    if not isinstance(left, Value):
        raise OutsideSubset(f"`{text_of(part(node, 'left'))[:50]}` as a value")
    if symbol not in ("&&", "||"):
        if isinstance(left, Object):
            return apply(cx, member(cx, left, f"operator{symbol}"), [value_of(cx, part(node, "right"))])
        return scalars.binary(cx.out, symbol, left, value_of(cx, part(node, "right")))
    sides: list[Callable[[], Value]] = [
        lambda: truth(cx, part(node, "right")),
        lambda: Constant(BOOL, int(symbol == "||")),
    ]
    return _choose(cx, scalars.cast(cx.out, left, BOOL), BOOL, *(sides if symbol == "&&" else sides[::-1]))


def _conditional(cx: Lowering, node: Node) -> Value:
    condition = truth(cx, part(node, "condition"))
    sides = [part(node, "consequence"), part(node, "alternative")]
    if isinstance(condition, Constant):
        chosen = value_of(cx, sides[not condition.value])
        with suppress(OutsideSubset):
            if (
                scalars.is_arithmetic(chosen.type)
                and not (cx.out.is_folding and _calls_or_changes(sides[bool(condition.value)]))
                and (other := type_of(cx, sides[bool(condition.value)])) != chosen.type
            ):
                return scalars.cast(cx.out, chosen, scalars.common_type(chosen.type, other))
        return chosen
    first, second = (type_of(cx, side) for side in sides)
    if first == second and all(map(_is_place, sides)):
        return objects.either(cx.out.copy(condition), *(value_of(cx, side) for side in sides))
    type = scalars.common_type(first, second) if first != second and scalars.is_arithmetic(first) else first
    return _choose(cx, condition, type, lambda: value_of(cx, sides[0]), lambda: value_of(cx, sides[1]))


def _calls_or_changes(node: Node) -> bool:
    """Finding its type would change a constant expression's variables, or recurse without end."""
    enclosing = node
    while enclosing.parent and enclosing.type != "function_definition":
        enclosing = enclosing.parent
    name = declarations.declarator(enclosing.child_by_field_name("declarator")).name
    return _may_change_a_variable(node) or bool(name and f"{name}(" in text_of(node))


def _is_place(node: Node) -> bool:
    if node.type == "parenthesized_expression":
        return _is_place(children(node)[0])
    return node.type in ("identifier", "field_expression")


def _choose(cx: Lowering, condition: Value, type: Type, *sides: Callable[[], Value]) -> Value:
    """Only the chosen side is evaluated."""
    if isinstance(condition, Constant):
        return sides[not condition.value]()
    out, result = cx.out, objects.allocate(cx, type, "")
    first, second, done = (out.new_block() for _ in range(3))
    out.branch(condition, first, second)
    for block, side in zip((first, second), sides, strict=True):
        out.enter(block)
        objects.initialise(cx, result, side())
        out.jump(done)
    out.enter(done)
    return result


def _assignment(cx: Lowering, node: Node) -> Value:
    value = value_of(cx, part(node, "right"))
    if _may_change_a_variable(part(node, "left")):
        value = objects.mapped(cx.out.copy, value)
    place, method = value_of(cx, part(node, "left")), f"operator{text_of(part(node, 'operator'))}"
    if isinstance(place.type, Class) and place.type.scope.own(method):
        result: Value = apply(cx, member(cx, place, method), [value])
        return result
    if isinstance(place, Cell) and cx.call.is_conditional and not cx.out.is_folding:
        raise OutsideSubset("pointing at another variable inside a branch or a loop")
    if isinstance(place.type, Class) and "operator=" in place.type.scope.names and value.type != place.type:
        apply(cx, member(cx, place, "operator="), [value])
        return place
    if symbol := text_of(part(node, "operator"))[:-1]:
        value = scalars.binary(cx.out, symbol, place, value)
    cx.out.store(place, objects.convert(cx, value, place.type))
    return place


def _is_discarded(node: Node) -> bool:
    if (parent := node.parent) is None or parent.type == "expression_statement":
        return True
    if parent.type == "comma_expression":
        return node == part(parent, "left") or _is_discarded(parent)
    return parent.type == "for_statement" and node != parent.child_by_field_name("condition")


def _may_change_a_variable(node: Node) -> bool:
    return node.type in ("update_expression", "assignment_expression") or any(
        map(_may_change_a_variable, children(node))
    )


def _update(cx: Lowering, node: Node) -> Value:
    place, operator = value_of(cx, part(node, "argument")), part(node, "operator")
    is_unused = _is_discarded(node)
    result = place if operator.start_byte == node.start_byte or is_unused else cx.out.copy(place)
    cx.out.store(place, scalars.stepped(cx.out, text_of(operator)[0], place))
    return result


def _braces(cx: Lowering, node: Node) -> Value:
    items: list[tuple[str | None, Value]] = []
    changes = _may_change_a_variable(node)
    for item in children(node):
        is_named = item.type == "initializer_pair"
        name = text_of(part(item, "designator")).lstrip(". ") if is_named else None
        value = value_of(cx, part(item, "value") if is_named else item)
        items.append((name, objects.mapped(cx.out.copy, value) if changes else value))
    return Braces(VOID, items)


def _sizeof(cx: Lowering, node: Node) -> Value:
    operand = node.child_by_field_name("type") or part(node, "value")
    return Constant(SIZE, objects.size_of(type_of(cx, operand)))


def _string(cx: Lowering, node: Node) -> Value:
    pieces = children(node) if node.type == "concatenated_string" else [node]
    raw = b"".join((piece.text or b"")[1:-1] for piece in pieces)
    text = codecs.escape_decode(raw)[0].decode(errors="replace")
    if node.type != "char_literal":
        return Constant(STRING, text)
    if len(text) != 1 or not text.isascii():
        raise OutsideSubset(f"the character {text_of(node)}")
    return Constant(CHAR, ord(text))


def _condition(cx: Lowering, node: Node) -> Entity:
    if node.child_by_field_name("initializer"):
        raise OutsideSubset("a condition with an initialiser")
    return evaluate(cx, part(node, "value"))


def _this(cx: Lowering, node: Node) -> Value:
    if cx.this is None:
        raise OutsideSubset("`this` is used outside a method", kind="constraint", whole=True)
    return Address(PointerTo(cx.this.type), cx.this)


_FORMS: dict[str, Callable[[Lowering, Node], Entity]] = {
    "number_literal": lambda cx, node: scalars.literal(text_of(node)),
    "true": lambda cx, node: Constant(BOOL, 1),
    "false": lambda cx, node: Constant(BOOL, 0),
    "null": lambda cx, node: Constant(PointerTo(VOID), 0),
    **dict.fromkeys(("string_literal", "concatenated_string", "char_literal"), _string),
    **dict.fromkeys(("initializer_list", "argument_list", "parameter_list"), _braces),
    "this": _this,
    "parenthesized_expression": lambda cx, node: names.entity(cx, children(node)[0]),
    "condition_clause": _condition,
    "comma_expression": lambda cx, node: [evaluate(cx, child) for child in children(node)][-1],
    "unary_expression": lambda cx, node: scalars.unary(
        cx.out, _symbol(node), value_of(cx, part(node, "argument"))
    ),
    "cast_expression": lambda cx, node: _cast_to(cx, part(node, "type"), value_of(cx, part(node, "value"))),
    "compound_literal_expression": lambda cx, node: objects.convert(
        cx, _braces(cx, part(node, "value")), names.entity(cx, part(node, "type"))
    ),
    "binary_expression": _binary,
    "conditional_expression": _conditional,
    "assignment_expression": _assignment,
    "update_expression": _update,
    "call_expression": _call,
    "pointer_expression": _pointer,
    "field_expression": _field,
    "subscript_expression": _subscript,
    "sizeof_expression": _sizeof,
}
