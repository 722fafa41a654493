"""Statements, and the inlining of a function's body."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tree_sitter import Node

from ptodbg.frontend.cpp import calls, declarations, expressions, names, objects, scalars
from ptodbg.frontend.cpp.emitter import NotConstant
from ptodbg.frontend.cpp.entities import (
    AUTO,
    BOOL,
    VOID,
    Address,
    ArrayOf,
    Braces,
    Cell,
    Class,
    Constant,
    Object,
    Slot,
    Template,
    Value,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset, children, part, text_of
from ptodbg.program.ops import Block
from ptodbg.program.types import ScalarType, Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

MAX_CONSTANT_ROUNDS = 100_000


@dataclass(eq=False)
class Inlined:
    """A call whose body is being lowered."""

    body: Node
    type: Type
    returns_reference: bool
    exit: Block
    result: Value | None = None
    is_conditional: bool = False
    """Control is inside a branch or loop that only the run decides."""


class _Leave(Exception):
    """Control certainly goes elsewhere, so what follows is not lowered."""

    def __init__(self, target: Block) -> None:
        self.target = target


def inline(cx: Lowering, instance: calls.Instance, arguments: list[Value], this: Object | None) -> Value:
    function, out = instance.function, cx.out
    assert function.body
    cx.require_well_formed(function.node, function.scope)
    scope = instance.scope.child()
    scope.this = this
    for parameter, argument in zip(instance.parameters, arguments, strict=False):
        decays = isinstance(parameter.type, ArrayOf) and not isinstance(argument, Object | Braces)
        type = argument.type if parameter.type is AUTO or decays else parameter.type
        # The library never changes a parameter, so it needs no copies, and constants stay constants.
        is_alias = (parameter.is_reference and not decays) or (scope.unit.is_library and not out.is_folding)
        if is_alias and (not parameter.is_const and parameter.is_reference or argument.type == type):
            scope.names[parameter.name] = objects.as_base(out.pinned(argument), type)
        else:
            scope.names[parameter.name] = (
                objects.convert(cx, argument, type)
                if is_alias
                else _variable(cx, type, parameter.name, argument)
            )
    is_reference = declarations.declarator(part(function.node, "declarator")).is_reference
    call = Inlined(function.body, calls.result_type(cx, instance), is_reference, out.new_block())
    with cx.calling(call, scope, instance.name):
        if this and not function.node.child_by_field_name("type"):
            _initialise_this(cx, this, function.node)
        with suppress(_Leave):
            _block(cx, function.body)
    out.enter(call.exit)
    return call.result or Constant(VOID, None)


def _initialise_this(cx: Lowering, this: Object, constructor: Node) -> None:
    """In the order of the fields, since an initialiser may read those before its own."""
    lists = [child for child in children(constructor) if child.type == "field_initializer_list"]
    pairs = [children(initialiser) for each in lists for initialiser in children(each)]
    given = {text_of(name): value for name, value in pairs}
    assert isinstance(this.type, Class)
    if this.type.name in given:
        objects.initialise(cx, this, expressions.value_of(cx, given[this.type.name]))
    elif strangers := given.keys() - this.members.keys():
        raise OutsideSubset(f"initialising the base {min(strangers)}")
    elif this.type.is_union:
        objects.initialise_members(cx, this, {key: expressions.value_of(cx, given[key]) for key in given})
    else:
        for key in this.members:
            first = {key: expressions.value_of(cx, given[key])} if key in given else {}
            objects.initialise_members(cx, this, first, only=key)


def statement(cx: Lowering, node: Node) -> None:
    """What cannot be lowered becomes an op that says so when it is reached, so that stepping works up to it."""
    form = _FORMS.get(node.type)
    body = node.child_by_field_name("body") or node.child_by_field_name("consequence")
    if node.type != "compound_statement":
        cx.begin(node, body.start_byte if body and form and node.type != "do_statement" else node.end_byte)
    here = cx.out.statement
    try:
        if form:
            form(cx, node)
        elif node.type in _DECLARATIONS:
            declarations.declare(cx, node)
        else:
            raise OutsideSubset(f"{node.type.replace('_', ' ')}s")
    except OutsideSubset as error:
        if cx.out.is_folding or cx.scope.unit.is_library:
            raise
        cx.out.begin(here)
        cx.out.emit("cpp.refused", attributes={"kind": error.kind, "message": str(error), "fix": error.fix})


def _block(cx: Lowering, node: Node) -> None:
    is_vector = "__VEC_SCOPE__" in cx.scope.unit.qualifiers(node.start_byte, node.start_byte)
    with cx.inside(cx.scope.child()), cx.vector_scope() if is_vector else suppress():
        for child in children(node):
            statement(cx, child)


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
        made = objects.mapped(
            cx.out.load, _variable(cx, _type_for(cx, node, inner, first), inner.name, first)
        )
    if not all(isinstance(leaf, Constant | Address) for leaf in objects.leaves(made)):
        raise NotConstant
    return made


def _variable(cx: Lowering, type: Type, name: str, first: Value | None) -> Value:
    if isinstance(type, ArrayOf) and isinstance(type.item, ScalarType) and not cx.out.is_folding:
        return objects.stack_array(cx, type, name, first)
    is_address = isinstance(first, Address) or (isinstance(first, Cell) and isinstance(first.held, Address))
    place = Cell(type) if is_address else objects.allocate(cx, type, "" if cx.scope.unit.is_library else name)
    objects.initialise(cx, place, first)
    return place


def _declaration(cx: Lowering, node: Node) -> None:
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
                else _variable(cx, type, inner.name, first)
            )
        cx.scope.names[inner.name] = made


def _can_be_referred_to(value: Value | None) -> bool:
    """A `?:` between anything but variables gives a copy."""
    return not (isinstance(value, Slot) and value.variable.is_temporary)


def static_assert(cx: Lowering, node: Node) -> None:
    if not expressions.number(cx, part(node, "condition")):
        reason = node.child_by_field_name("message") or part(node, "condition")
        raise OutsideSubset(f"a static assertion fails: {text_of(reason)}", kind="constraint", whole=True)


def _maybe(cx: Lowering, node: Node | None, then: Block | None = None) -> None:
    """A statement that the run may or may not reach, and the jump after it."""
    call, was_conditional = cx.call, cx.call.is_conditional
    call.is_conditional = True
    try:
        if node:
            with cx.inside(cx.scope.child()):
                statement(cx, node)
        if then:
            cx.begin_at_end(node)
            cx.out.jump(then)
    except _Leave:
        pass
    finally:
        call.is_conditional = was_conditional


def _if(cx: Lowering, node: Node) -> None:
    out, clause = cx.out, part(node, "condition")
    is_constexpr = any(child.type == "constexpr" for child in node.children)
    condition = (
        Constant(BOOL, expressions.number(cx, clause)) if is_constexpr else expressions.truth(cx, clause)
    )
    first, second = (
        part(node, "consequence"),
        next(iter(children(node.child_by_field_name("alternative"))), None),
    )
    if isinstance(condition, Constant):
        if chosen := first if condition.value else second:
            statement(cx, chosen)
        return
    then, otherwise, done = (out.new_block() for _ in range(3))
    out.branch(condition, then, otherwise)
    out.enter(then)
    _maybe(cx, first, done if second else None)
    out.enter(otherwise)
    _maybe(cx, second)
    out.enter(done)


def _loop(cx: Lowering, node: Node) -> None:
    out, field = cx.out, node.child_by_field_name
    body, again, done = (out.new_block() for _ in range(3))
    condition, update = field("condition"), field("update")

    def goes_on() -> Value:
        return expressions.truth(cx, condition) if condition else Constant(BOOL, 1)

    with cx.inside(cx.scope.child()), cx.looping(done, again):
        if first := field("initializer"):
            _declaration(cx, first) if first.type == "declaration" else expressions.evaluate(cx, first)
        if out.is_folding:
            return _constant_loop(cx, node, goes_on, done, again)
        if node.type != "do_statement":
            out.branch(goes_on(), body, done)
        out.enter(body)
        _maybe(cx, part(node, "body"))
        out.enter(again)
        cx.begin(update or condition or node, (update or condition or node).start_byte + 1)
        if update:
            expressions.evaluate(cx, update)
        out.branch(goes_on(), body, done)
    return out.enter(done)


def _constant_loop(cx: Lowering, node: Node, goes_on: Callable[[], Value], done: Block, again: Block) -> None:
    for round in range(MAX_CONSTANT_ROUNDS):
        condition = Constant(BOOL, 1) if node.type == "do_statement" and not round else goes_on()
        if not isinstance(condition, Constant):
            raise NotConstant
        if not condition.value:
            return
        try:
            statement(cx, part(node, "body"))
        except _Leave as leave:
            if leave.target is done:
                return
            if leave.target is not again:
                raise
        if update := node.child_by_field_name("update"):
            expressions.evaluate(cx, update)
    raise OutsideSubset(f"a constant expression that loops over {MAX_CONSTANT_ROUNDS} times")


def _switch(cx: Lowering, node: Node) -> None:
    out, subject = cx.out, cx.out.copy(expressions.value_of(cx, part(node, "condition")))
    cases = [
        (case, case.child_by_field_name("value"), out.new_block()) for case in children(part(node, "body"))
    ]
    done = out.new_block()
    for _, label, block in cases:
        if label:
            out.branch(
                scalars.binary(out, "==", subject, expressions.value_of(cx, label)),
                block,
                no := out.new_block(),
            )
            out.enter(no)
    out.jump(next((block for _, label, block in cases if not label), done))
    with cx.inside(cx.scope.child()), cx.looping(done, cx.loops[-1][1] if cx.loops else done):
        for case, label, block in cases:
            out.enter(block)
            for child in children(case)[bool(label) :]:
                if child.type == "declaration":
                    statement(cx, child)
                else:
                    _maybe(cx, child)
    out.enter(done)


def _leave(cx: Lowering, target: Block) -> None:
    if not cx.out.is_folding and (cx.call.is_conditional or target is not cx.call.exit):
        cx.out.jump(target)
    raise _Leave(target)


def _break_or_continue(cx: Lowering, node: Node) -> None:
    if not cx.loops:
        raise OutsideSubset(f"`{text_of(node)}` is outside any loop", kind="constraint", whole=True)
    _leave(cx, cx.loops[-1][node.type == "continue_statement"])


def _return(cx: Lowering, node: Node) -> None:
    call = cx.call
    value = expressions.value_of(cx, children(node)[0]) if children(node) else None
    if value and value.type != VOID or isinstance(value, Braces):
        assert value
        call.type = value.type if call.type is AUTO else call.type
        is_only_return = call.result is None and not call.is_conditional
        if call.returns_reference and not is_only_return:
            raise OutsideSubset("returning a reference from a branch")
        if call.returns_reference or (is_only_return and isinstance(value, Constant | Address)):
            call.result = value if call.returns_reference else objects.convert(cx, value, call.type)
        else:
            call.result = call.result or objects.allocate(cx, call.type, "")
            objects.initialise(cx, call.result, value)
    _leave(cx, call.exit)


def _expression(cx: Lowering, node: Node) -> None:
    for child in children(node):
        expressions.evaluate(cx, child)


_FORMS: dict[str, Callable[[Lowering, Node], None]] = {
    "compound_statement": _block,
    "declaration": _declaration,
    "expression_statement": _expression,
    "static_assert_declaration": static_assert,
    "attributed_statement": lambda cx, node: statement(cx, children(node)[-1]),
    "if_statement": _if,
    "switch_statement": _switch,
    "return_statement": _return,
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), _loop),
    **dict.fromkeys(("break_statement", "continue_statement"), _break_or_continue),
}
_DECLARATIONS = (
    *("class_specifier", "struct_specifier", "union_specifier"),
    *(
        "enum_specifier",
        "alias_declaration",
        "type_definition",
        "using_declaration",
        "namespace_alias_definition",
    ),
)
