"""Readers for the ops with a syntax of their own. Each leaves the op as the generic form would."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from ptodbg.frontend.mlir.attributes import AttributeReader
from ptodbg.frontend.mlir.scope import Scope
from ptodbg.frontend.mlir.tokens import Cursor
from ptodbg.numerics import elements
from ptodbg.program.ops import Block, Op, Variable
from ptodbg.program.types import FunctionType, ScalarType, TensorType, Type, ViewType

_INDEX = ScalarType(elements.index)


class Reader(Protocol):
    """What these need of the reader of ops, which calls them."""

    cursor: Cursor
    attributes: AttributeReader
    scope: Scope

    def new_name(self) -> str: ...

    def successor(self, op: Op) -> None: ...

    def region(self, op: Op | None, arguments: list[tuple[str, Type]] | None = None) -> list[Block]: ...


def _for(reader: Reader, op: Op) -> list[Type]:
    cursor = reader.cursor
    if cursor.accept("unsigned"):
        op.attributes["unsignedCmp"] = True
    counter = reader.new_name()
    for keyword in ("=", "to", "step"):
        cursor.expect(keyword)
        op.items.append(reader.scope.use())
    carried = _assignments(reader, op) if cursor.accept("iter_args") else []
    results = _arrow_types(reader)
    if len(results) != len(carried):
        raise cursor.expected(f"`->` and {len(carried)} types, one for each of iter_args")
    counter_type = reader.attributes.type() if cursor.accept(":") else _INDEX
    reader.region(op, [(counter, counter_type), *zip(carried, results, strict=True)])
    return _finish(reader, op, results)


def _if(reader: Reader, op: Op) -> list[Type]:
    op.items.append(reader.scope.use())
    results = _arrow_types(reader)
    reader.region(op)
    if reader.cursor.accept("else"):
        reader.region(op)
    return _finish(reader, op, results)


def _while(reader: Reader, op: Op) -> list[Type]:
    cursor = reader.cursor
    carried = _assignments(reader, op) if cursor.token == "(" else []
    cursor.expect(":")
    signature = reader.attributes.type()
    if not isinstance(signature, FunctionType) or len(signature.inputs) != len(carried):
        raise cursor.error(f"expected `(types) -> types` for {len(carried)} values", at=cursor.index - 1)
    reader.region(op, list(zip(carried, signature.inputs, strict=True)))
    cursor.expect("do")
    reader.region(op)
    return _finish(reader, op, list(signature.results))


def _index_switch(reader: Reader, op: Op) -> list[Type]:
    cursor = reader.cursor
    op.items.append(reader.scope.use())
    op.attributes |= reader.attributes.optional_dictionary() | {"cases": []}
    results = _arrow_types(reader) + (reader.attributes.types() if cursor.accept(",") else [])
    while cursor.accept("case"):
        op.attributes["cases"].append(reader.attributes.literal("a number"))
        reader.region(op)
    cursor.expect("default")
    reader.region(op)
    op.regions.insert(0, op.regions.pop())
    return results


def _switch(reader: Reader, op: Op) -> list[Type]:
    cursor = reader.cursor
    op.items.append(flag := reader.scope.use())
    cursor.expect(":")
    reader.scope.annotate(op, [(flag, reader.attributes.type())], [])
    for token in (",", "[", "default", ":"):
        cursor.expect(token)
    reader.successor(op)
    op.attributes["case_values"] = []
    while cursor.accept(","):
        op.attributes["case_values"].append(reader.attributes.literal("a number"))
        cursor.expect(":")
        reader.successor(op)
    cursor.expect("]")
    return _finish(reader, op, [])


def _parallel(reader: Reader, op: Op) -> list[Type]:
    """`scf.parallel` and `scf.forall`: the counters, then groups of bounds with a keyword before each."""
    cursor = reader.cursor
    cursor.expect("(")
    counters = [(reader.new_name(), _INDEX) for _ in cursor.elements(")")]
    while cursor.token in ("=", "in", "to", "step", "init") and cursor.take():
        cursor.expect("(")
        bound = reader.attributes.literal
        op.items.append(
            [reader.scope.use() if cursor.token[:1] == "%" else bound() for _ in cursor.elements(")")]
        )
    shared = _assignments(reader, op) if cursor.accept("shared_outs") else []
    results = _arrow_types(reader)
    reader.region(op, [*counters, *zip(shared, results, strict=False)])
    return _finish(reader, op, results)


def _global(reader: Reader, op: Op) -> list[Type]:
    cursor, attributes = reader.cursor, reader.attributes
    while not cursor.token.startswith("@"):  # Its visibility, and `constant`.
        attributes.literal("the global's name, such as @table")
    name = attributes.literal()
    cursor.expect(":")
    type = attributes.type()
    op.attributes |= {"sym_name": name, "type": type}
    if cursor.accept("="):
        as_tensor = TensorType(type.element, type.sizes) if isinstance(type, ViewType) else type
        op.attributes["initial_value"] = attributes.typed(attributes.literal(), as_tensor, cursor.index - 1)
    return _finish(reader, op, [])


def _assignments(reader: Reader, op: Op) -> list[str]:
    """Reads `(%name = %initial, ...)`. The initial values become operands."""
    reader.cursor.expect("(")
    pairs: list[tuple[str, Variable]] = []
    for _ in reader.cursor.elements(")"):
        name = reader.new_name()
        reader.cursor.expect("=")
        pairs.append((name, reader.scope.use()))
    op.items += [initial for _, initial in pairs]
    return [name for name, _ in pairs]


def _arrow_types(reader: Reader) -> list[Type]:
    return reader.attributes.type_group() if reader.cursor.accept("->") else []


def _finish(reader: Reader, op: Op, results: list[Type]) -> list[Type]:
    reader.cursor.accept("attributes")
    op.attributes |= reader.attributes.optional_dictionary()
    return results


READERS: dict[str, Callable[[Reader, Op], list[Type]]] = {
    "scf.for": _for,
    "scf.if": _if,
    "scf.while": _while,
    "scf.index_switch": _index_switch,
    "cf.switch": _switch,
    "scf.parallel": _parallel,
    "scf.forall": _parallel,
    "memref.global": _global,
}
