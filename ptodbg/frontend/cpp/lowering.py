"""The state of lowering one entry: the scope in hand, the calls and loops around it, and the ops so far."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tree_sitter import Node

from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.entities import FunctionText, Object, Scope, Slot, Value
from ptodbg.frontend.cpp.preprocess import OutsideSubset, text_of
from ptodbg.frontend.cpp.statements import Inlined
from ptodbg.program.findings import ReadError
from ptodbg.program.ops import Block, Function, Statement, Variable
from ptodbg.program.source import Span
from ptodbg.program.types import Type

MAX_DEPTH = 40
MAX_CALLS = 10_000
"""Of calls and template instantiations."""


class Lowering:
    def __init__(self, function: Function, scope: Scope) -> None:
        self.out: Emitter = Emitter(function)
        self.globals = self.scope = scope
        self.call: Inlined
        self.loops: list[tuple[Block, Block]] = []
        """Where `break` and `continue` go."""
        self.in_vector_scope = False
        self.defined_apart: dict[tuple[str, str], list[FunctionText]] = {}
        """Methods defined outside their class, by class and name."""
        self.array_types: dict[Value, Type] = {}
        """Of the local arrays, which are otherwise pointers to their memory."""
        self.free_name: Callable[[str], Value | None] = lambda name: None
        self._stack: tuple[tuple[str, Span], ...] = ()
        self._depth = self._calls = 0

    @property
    def library(self) -> Scope:
        *_, outermost = self.globals.chain()
        return outermost

    @property
    def this(self) -> Object | None:
        return next((scope.this for scope in self.scope.chain() if scope.this), None)

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise OutsideSubset(f"recursion, or calls and templates nested over {MAX_DEPTH} deep")
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise self.out.beyond_limit(f"{MAX_CALLS} calls and template instances")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def calling(self, call: Inlined, scope: Scope, name: str) -> Iterator[None]:
        outer, statement = (getattr(self, "call", call), self.loops, self._stack), self.out.statement
        is_visible = not (scope.unit.is_library or self.out.is_folding)
        if is_visible and self.out.starts_statement:  # Otherwise there would be no stop on the call's line.
            self.out.emit("cpp.call")
        self.call, self.loops = call, []
        self._stack += ((name, statement.span),) * is_visible
        try:
            with self.nested(), self.inside(scope):
                yield
        finally:
            self.call, self.loops, self._stack = outer
            if is_visible:
                self.out.begin(statement)

    @contextmanager
    def looping(self, done: Block, again: Block) -> Iterator[None]:
        self.loops.append((done, again))
        try:
            yield
        finally:
            self.loops.pop()

    @contextmanager
    def vector_scope(self) -> Iterator[None]:
        outer, self.in_vector_scope = self.in_vector_scope, True
        try:
            with self.out.region(self.out.emit("pto.vecscope")):
                yield
        finally:
            self.in_vector_scope = outer

    def begin(self, node: Node, end: int, start: int | None = None) -> None:
        """The library's statements are not stopped at: its ops belong to the user's statement."""
        if not (self.scope.unit.is_library or self.out.is_folding):
            span = self.scope.unit.span(node.start_byte if start is None else start, end)
            self.out.begin(Statement(span, self._stack, self._visible_names()))

    def begin_at_end(self, node: Node | None) -> None:
        if node:
            self.begin(node, node.end_byte, node.end_byte - 1)

    def _visible_names(self) -> dict[str, Variable]:
        visible: dict[str, Variable] = {}

        def add(name: str, value: object) -> None:
            if isinstance(value, Slot):
                visible.setdefault(name, value.variable)
            elif isinstance(value, Object):
                for key, member in value.members.items():
                    add(
                        name if key == "_" else f"{name}[{key}]" if isinstance(key, int) else f"{name}.{key}",
                        member,
                    )

        for scope in self.scope.chain():
            if scope is self.globals:
                break
            for name, value in (*scope.names.items(), *(scope.this.members.items() if scope.this else ())):
                add(name, value)
        return visible

    def require_well_formed(self, node: Node, scope: Scope) -> None:
        """Only what is used has to parse."""
        while node.has_error and not (node.is_error or node.is_missing):
            node = next(child for child in node.children if child.has_error or child.is_missing)
        if node.is_error or node.is_missing:
            assert not scope.unit.is_library, text_of(node.parent or node)
            message = (
                f"expected `{node.type}` after this"
                if node.is_missing
                else f"cannot read `{text_of(node)[:40]}`"
            )
            span = scope.unit.span(node.start_byte - node.is_missing)
            raise ReadError(message, span._replace(end=span.start + 1))
