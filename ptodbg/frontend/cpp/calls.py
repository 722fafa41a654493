"""Calls of the library that are instructions: how arguments and template arguments become operands."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from ptodbg.frontend.cpp.debuginfo import Node
from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.memory import Memory
from ptodbg.frontend.cpp.values import Held, Place, Value
from ptodbg.isa.define.records import records_of
from ptodbg.numerics import elements
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Clause, Item
from ptodbg.program.types import OpaqueType, PointerType, Type


class Argument(NamedTuple):
    name: str
    type: Node
    """Without any reference."""
    value: Value
    is_address: bool = False
    """The value points to it."""
    is_output: bool = False
    is_literal: bool = False
    """A template argument."""
    may_be_unset: bool = False
    """A field that the instruction does without, or only computes with."""


class Call(NamedTuple):
    name: str
    types: list[tuple[str, Node]]
    """The template's type arguments."""
    arguments: list[Argument]
    """Its other arguments, then the function's."""
    result: Argument | None


class Calls:
    def __init__(self, out: Emitter, memory: Memory) -> None:
        self.out, self.memory = out, memory

    def value(self, argument: Argument) -> Value:
        type = argument.type
        if not argument.is_address:
            return argument.value
        assert type.held
        is_use = not (argument.is_output or argument.may_be_unset)
        return self.memory.load(argument.value, type.held, type.size, is_use)

    def parts(self, argument: Argument) -> Iterator[Argument]:
        """A struct is its fields, and a pointer to a local one is that."""
        name, type, value, *_ = argument
        points_to_struct = type.is_pointer and type.target.members and not type.target.held
        if points_to_struct and isinstance(target := self.value(argument), Place):
            yield from self.parts(argument._replace(type=type.target, value=target, is_address=True))
            return
        if type.held or type.tag == "array_type":
            yield argument
            return
        for member in [type.wrapped] if type.wrapped else type.members:
            inner = name if member.name in ("", "_") else f"{name}_{member.name}"
            yield from self.parts(
                argument._replace(name=inner, type=member.type, value=self.memory.moved(value, member.offset))
            )

    def items(self, argument: Argument) -> list[Argument]:
        """Of an array."""
        each, size = argument.type.target, argument.type.target.size
        offsets = range(0, size * prod(argument.type.shape), size)
        return [argument._replace(type=each, value=self.memory.moved(argument.value, at)) for at in offsets]

    def item(self, part: Argument) -> Item:
        """An enumerator is its name, and a string its text."""
        type = part.type
        if not type.held:
            is_text = type.target.name == "char" and (text := self.memory.text(part.value)) is not None
            return text if is_text else [self.item(p) for each in self.items(part) for p in self.parts(each)]
        value = self.value(part)
        if type.is_pointer and type.target.name == "char" and (text := self.memory.text(value)) is not None:
            return text
        if type.is_pointer and type.target.name.startswith("mx_fp8_"):
            message = f"ptodbg does not model calls on tensors of {type.target.name}"
            raise Fault("unsupported", message, "Use the plain fp8 type, and MmadMx.")
        if type.enumerators or (part.is_literal and type.element):
            return self.literal(value, type)
        if (
            isinstance(type.held, PointerType)
            and isinstance(value, Place)
            and not self.memory.is_in_memory(value)
        ):
            raise Fault("unsupported", f"ptodbg does not model a pointer to a local variable as {part.name}")
        return self.memory.variable(value, type.held)

    def literal(self, value: Value, type: Node) -> Item:
        if not (known := self.memory.known(value)):
            message = f"ptodbg does not model a {type.name} that only the run decides"
            raise Fault("unsupported", message, "Make it constexpr, or a template argument.")
        element = type.element or elements.i64
        number = known.value if element.is_float else element.wrap(known.value)
        return type.enumerators.get(number, number)

    def finish(self, name: str, outputs: list[Argument], items: list[Item], clauses: list[Clause]) -> None:
        """Emits the op, whose results go to the outputs."""
        results = [self.out.temporary(self._result_type(output)) for output in outputs]
        op = self.out.emit(name, items, results, clauses=clauses)
        for output, result in zip(outputs, results, strict=True):
            result.definition = op
            self.memory.store(output.value, Held(result), result.type, output.type.size)

    def _result_type(self, output: Argument) -> Type:
        type = output.type.held
        if type is None:
            raise Fault("unsupported", f"ptodbg does not model an array as the result {output.name}")
        if isinstance(type, PointerType) and isinstance(output.value, Place):
            own = output.value.object.overlapping(output.value.offset, output.type.size)[0].variable.type
            return PointerType(type.element, own.space) if isinstance(own, PointerType) else type
        return type

    def by_name(self, call: Call) -> None:
        """As `isa.define.declarations.declare` describes."""
        clauses = [
            Clause(f"type.{name}", [type.stands_for or OpaqueType(type.name)]) for name, type in call.types
        ]
        fields = self.parts(call.result) if call.result else ()
        outputs = [each for field in fields for each in ([field] if field.type.held else self.items(field))]
        given: dict[str, list[Item]] = {}
        for part in self._operands(call):
            given.setdefault(f"old.{part.name}" if part.is_output else part.name, []).append(self.item(part))
            outputs += [part] if part.is_output else []
        self.finish(call.name, outputs, [], clauses + [Clause(*each) for each in given.items()])

    def _operands(self, call: Call) -> Iterator[Argument]:
        """To pass a struct is not to read all its fields: callers set those that their mode needs."""
        signatures = [record.signature for record in records_of(call.name)]
        for argument in call.arguments:
            for part in self.parts(argument):
                is_field = part.name != argument.name
                is_spared = is_field and not any(each.is_steered_by(part.name) for each in signatures)
                yield part._replace(may_be_unset=is_spared)

    def by_position(self, call: Call) -> None:
        """`__op<Result>("name", operands…)`, where `"role=", operand` gives one by name."""
        name, *rest = (self.item(part) for each in call.arguments for part in self.parts(each))
        items, clauses = list[Item](), list[Clause]()
        for item in rest:
            if isinstance(item, str) and item.endswith("="):
                clauses.append(Clause(item[:-1], []))
            else:
                (clauses[-1].items if clauses else items).append(item)
        self.finish(name, list(self.parts(call.result)) if call.result else [], items, clauses)
