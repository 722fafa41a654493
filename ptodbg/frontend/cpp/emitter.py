"""Emitting ops, and reading and writing the values that they compute."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from ptodbg.frontend.cpp.entities import (
    Address,
    Cell,
    Constant,
    Either,
    Half,
    InMemory,
    Object,
    Punned,
    Slot,
    Value,
    slot_type,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset
from ptodbg.numerics.conversion import decode, encode
from ptodbg.program.findings import ReadError
from ptodbg.program.ops import Block, Function, Item, Op, Statement, Variable
from ptodbg.program.source import Span
from ptodbg.program.types import MaskType, PointerType, ScalarType, Type

MAX_OPS = 500_000


class NotConstant(OutsideSubset):
    def __init__(self) -> None:
        super().__init__("this is not a constant expression", kind="constraint", whole=True)


class Emitter:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.constants = Block()
        self.blocks = function.blocks = [self.constants, Block(label="^start")]
        self.statement = Statement(function.span)
        self.starts_statement = False
        self.is_folding = False
        """A constant expression is being evaluated, so nothing may be emitted."""
        self.phrase = ""
        """The text of the expression in hand, which names its temporaries."""
        self._labels, self._emitted = count(), count()
        self._known: dict[tuple[Any, ...], Variable] = {}

    def beyond_limit(self, limit: str) -> ReadError:
        """It ends the reading, where what is only outside the subset spoils one statement."""
        message = f"the program inlines to over {limit}, which is ptodbg's limit"
        return ReadError(message, self.span, kind="unsupported")

    def emit(
        self, name: str, items: Sequence[Item] = (), results: Sequence[Variable] = (), **parts: Any
    ) -> Op:
        if self.is_folding:
            raise NotConstant
        if next(self._emitted) == MAX_OPS:
            raise self.beyond_limit(f"{MAX_OPS} ops")
        op = Op(name, self.statement.span, list(results), list(items), statement=self.statement, **parts)
        op.starts_statement, self.starts_statement = self.starts_statement, False
        self.blocks[-1].ops.append(op)
        return op

    def temporary(self, type: Type) -> Slot:
        variable = self.function.new_variable(self.phrase or "value", slot_type(type))
        variable.is_temporary = True
        return Slot(type, variable)

    def compute(self, name: str, type: Type, *operands: Value | Item, **attributes: Item) -> Slot:
        items = [self.variable(operand) if isinstance(operand, Value) else operand for operand in operands]
        result = self.temporary(type)
        result.variable.definition = self.emit(name, items, [result.variable], attributes=attributes)
        return result

    # Blocks. One with no jump at its end runs on into the next.

    def new_block(self) -> Block:
        return Block(label=f"^{next(self._labels)}")

    def enter(self, block: Block) -> None:
        if not self.is_folding:
            self.blocks.append(block)

    def jump(self, block: Block) -> None:
        self.emit("cf.br", successors=[(block.label, [])])

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> None:
        self.emit(
            "cf.cond_br", [self.variable(condition)], successors=[(if_true.label, []), (if_false.label, [])]
        )

    @contextmanager
    def region(self, op: Op) -> Iterator[None]:
        outer, self.blocks = self.blocks, [self.new_block()]
        op.regions.append(self.blocks)
        try:
            yield
        finally:
            self.blocks = outer

    @contextmanager
    def folding(self) -> Iterator[None]:
        before, self.is_folding = self.is_folding, True
        try:
            yield
        finally:
            self.is_folding = before

    def begin(self, statement: Statement) -> None:
        self.statement, self.starts_statement = statement, True

    @property
    def span(self) -> Span:
        return self.statement.span

    # Leaves

    def load(self, value: Value) -> Value:
        """A leaf as a Constant, a Slot or an Address."""
        match value:
            case Cell(held=None):
                raise NotConstant
            case Cell(held=Value() as held):
                return held
            case InMemory():
                return self.compute("pto.load_scalar", value.type, value.pointer, value.index)
            case Either():
                return self.compute(
                    "arith.select", value.type, value.condition, value.if_true, value.if_false
                )
            case Half():
                return self.compute("cpp.half", value.type, value.whole, value.number)
            case Punned():
                return self.bit_cast(self.load(value.original), value.type)
        return value

    def variable(self, value: Value, name: str = "") -> Variable:
        value = self.load(value)
        if isinstance(value, Slot):
            return value.variable
        type = slot_type(value.type)
        if self.is_folding:
            raise NotConstant
        if isinstance(value, Constant) and isinstance(type, PointerType):
            return self.compute("cpp.null", value.type).variable
        if not (isinstance(value, Constant) and isinstance(type, ScalarType)):
            raise OutsideSubset(f"a {value.type} as a value at run time")
        key = (type, repr(value.value), name)
        if key not in self._known:
            op = Op(
                "arith.constant",
                self.function.span,
                attributes={"value": value.value},
                is_constant=True,
                starts_statement=False,
            )
            op.results = [self.function.new_variable(name or str(value), type, op)]
            op.results[0].is_temporary = not name
            self.constants.ops.append(op)
            self._known[key] = op.results[0]
        return self._known[key]

    def bit_cast(self, value: Value, type: Type) -> Value:
        if (
            isinstance(value, Constant)
            and isinstance(value.type, ScalarType)
            and isinstance(type, ScalarType)
        ):
            if value.type.element.size != type.element.size:
                raise OutsideSubset(f"reading the bits of a {value.type} as a {type}")
            return Constant(
                type,
                decode(encode(value.value, value.type.element).view(type.element.dtype), type.element).item(),
            )
        return value if value.type == type else self.compute("cpp.reinterpret", type, value)

    def store(self, place: Value, value: Value) -> None:
        """Of the same type, leaf by leaf."""
        match place:
            case Object() if isinstance(value, Object):
                for name, member in place.members.items():
                    if not (isinstance(member, Punned) and member.original in place.members.values()):
                        self.store(member, value.members[name])
            case Cell():
                place.held = self.load(value)
                if not isinstance(place.held, Constant | Address):
                    raise NotConstant if self.is_folding else OutsideSubset(f"changing this {place.type}")
            case Slot():
                self._assign(place.variable, self.variable(value))
            case InMemory():
                self.emit("pto.store_scalar", [self.variable(v) for v in (value, place.pointer, place.index)])
            case Half(whole=whole):
                self.store(whole, self.compute("cpp.set_half", whole.type, whole, place.number, value))
            case Punned():
                self.store(place.original, self.bit_cast(self.load(value), place.original.type))
            case Either():
                value = self.load(value)
                self.store(
                    place.if_true, Either(place.type, place.condition, self.copy(value), place.if_true)
                )
                self.store(place.if_false, Either(place.type, place.condition, place.if_false, value))
            case _:
                raise OutsideSubset("a constant is assigned to", kind="constraint", whole=True)

    def copy(self, value: Value) -> Value:
        """What a leaf holds now, whatever is assigned to it later."""
        value = self.load(value)
        return self.compute("cpp.assign", value.type, value) if isinstance(value, Slot) else value

    def pinned(self, value: Value) -> Value:
        """For a reference: the same place, whatever becomes of the variables that chose it."""
        if isinstance(value, InMemory):
            return InMemory(value.type, self._kept(value.pointer), self._kept(value.index))
        if isinstance(value, Slot) and value.variable.is_temporary:
            value.variable.definition = None  # So that no assignment takes its slot over.
        return value

    def _kept(self, value: Value) -> Value:
        is_final = isinstance(value, Slot) and value.variable.definition
        return self.pinned(value if is_final else self.copy(value))

    def _assign(self, destination: Variable, source: Variable) -> None:
        if isinstance(source.type, MaskType) and source.type.lane_bytes:
            destination.type = source.type
        last = self.blocks[-1].ops[-1] if self.blocks[-1].ops else None
        if last and source.definition is last and source.is_temporary and source in last.results:
            # The op that has just made it can put it in place itself, under the user's name.
            last.results[last.results.index(source)] = destination
            source.slot, source.definition = destination.slot, None
        else:
            self.emit("cpp.assign", [source], [destination])


def as_number(value: Any, type: ScalarType) -> Any:
    """A Python number as the type would hold it."""
    element = type.element
    if element.kind == "bool":
        return int(bool(value))
    if element.is_integer:
        return element.wrap(int(value)) if np.isfinite(value * 1.0) else 0
    with np.errstate(all="ignore"):
        return decode(encode(value, element), element).flat[0].item()
