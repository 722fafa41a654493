"""Statements, and the inlining of a function's body."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tree_sitter import Node

from ptodbg.frontend.cpp import calls, declarations, expressions, objects, scalars, variables
from ptodbg.frontend.cpp.emitter import NotConstant
from ptodbg.frontend.cpp.entities import (
    AUTO,
    BOOL,
    VOID,
    Address,
    ArrayOf,
    Braces,
    Class,
    Constant,
    Object,
    Value,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset, children, part, text_of
from ptodbg.program.ops import Block
from ptodbg.program.types import Type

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
        if is_alias and ((not parameter.is_const and parameter.is_reference) or argument.type == type):
            scope.names[parameter.name] = objects.as_base(out.pinned(argument), type)
        else:
            scope.names[parameter.name] = (
                objects.convert(cx, argument, type)
                if is_alias
                else variables.new(cx, type, parameter.name, argument)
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
    """What cannot be lowered becomes an op that says so when reached, so that stepping works up to it."""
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
    with cx.inside(cx.scope.child()), cx.vector_scope() if is_vector else nullcontext():
        for child in children(node):
            statement(cx, child)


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
    first = part(node, "consequence")
    second = next(iter(children(node.child_by_field_name("alternative"))), None)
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
            variables.declare(cx, first) if first.type == "declaration" else expressions.evaluate(cx, first)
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
    if out.is_folding:
        return _constant_switch(cx, subject, [(case, label) for case, label, _ in cases], done)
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
    return out.enter(done)


def _constant_switch(
    cx: Lowering, subject: Value, cases: list[tuple[Node, Node | None]], done: Block
) -> None:
    def is_chosen(label: Node) -> bool:
        equal = scalars.binary(cx.out, "==", subject, expressions.value_of(cx, label))
        if not isinstance(equal, Constant):
            raise NotConstant
        return bool(equal.value)

    starts = [position for position, (_, label) in enumerate(cases) if label and is_chosen(label)]
    starts += [position for position, (_, label) in enumerate(cases) if not label]
    with cx.inside(cx.scope.child()), cx.looping(done, cx.loops[-1][1] if cx.loops else done):
        try:
            for case, label in cases[starts[0] :] if starts else ():
                for child in children(case)[bool(label) :]:
                    statement(cx, child)
        except _Leave as leave:
            if leave.target is not done:
                raise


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
    if (value and value.type != VOID) or isinstance(value, Braces):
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
    "declaration": lambda cx, node: variables.declare(cx, node),  # Late, as the two import each other.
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
    *("class_specifier", "struct_specifier", "union_specifier", "enum_specifier"),
    *("alias_declaration", "type_definition", "using_declaration", "namespace_alias_definition"),
)
