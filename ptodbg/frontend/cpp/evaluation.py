"""The values of the IR's operands and of its plain instructions, in one lowering of one entry."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ptodbg.frontend.cpp import llvm
from ptodbg.frontend.cpp.calls import Calls
from ptodbg.frontend.cpp.clang import Point
from ptodbg.frontend.cpp.debuginfo import DebugInfo, Node
from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.llvm import Instruction, Layout, Operand, unmangled
from ptodbg.frontend.cpp.memory import Memory
from ptodbg.frontend.cpp.objects import Objects, leaves
from ptodbg.frontend.cpp.outline import Piece, outline_of
from ptodbg.frontend.cpp.promotion import Blocks
from ptodbg.frontend.cpp.repairs import Compilation
from ptodbg.frontend.cpp.scalars import LONG, TRUTH, Scalars, bits_of, element_of, scalar
from ptodbg.frontend.cpp.values import Address, Constant, Held, Object, Place, Symbol, Value
from ptodbg.isa.cpp.variables import BUILT_IN
from ptodbg.numerics import elements
from ptodbg.program.findings import Fault, Finding, ReadError
from ptodbg.program.ops import Statement, Variable
from ptodbg.program.source import Source
from ptodbg.program.types import PointerType, ScalarType, Space

Result: TypeAlias = "Value | list[Result]"
"""A struct or an array is a list of its parts."""
MAX_INSTRUCTIONS = 1_000_000


@dataclass
class Learnt:
    """What one lowering of an entry leaves to the next."""

    varying: set[Hashable] = field(default_factory=set)
    """The keys of the slots whose values cannot be taken for known."""
    keys: dict[Hashable, int] = field(default_factory=dict)
    """A number for each place where a function is inlined."""
    helpers: dict[llvm.Function, Blocks] = field(default_factory=dict)
    """The code of the functions that nobody steps into."""


class Evaluation:
    def __init__(self, compilation: Compilation, info: DebugInfo, head: Statement, learnt: Learnt) -> None:
        self.compilation, self.info, self.learnt = compilation, info, learnt
        self.out = Emitter(head)
        self.scalars, self.objects = Scalars(self.out), Objects(self.out, learnt.varying)
        self.memory = Memory(self.out, self.scalars)
        self.calls = Calls(self.out, self.memory)
        self.active: list[llvm.Function] = []
        self.reached: list[Finding] = []
        """The compile errors that the entry leads to."""
        self._globals: dict[str, Value] = {}
        self._places: dict[Node, tuple[Source, int, Piece | None] | None] = {}
        self._spent = 0

    def spend(self, instructions: int, foreseen: int = 0) -> None:
        self._spent += instructions
        if self._spent + foreseen > MAX_INSTRUCTIONS:
            message = f"the program inlines to over {MAX_INSTRUCTIONS} operations, which is ptodbg's limit"
            raise ReadError(message, self.out.statement.span, kind="unsupported")

    def place_of(self, node: Node, scope: Node) -> tuple[Source, int, Piece | None] | None:
        """Of what has a line, unless that is in the library."""
        if node not in self._places:
            point = Point(scope.file, node.number("line"), node.number("column"))
            found = self.compilation.locate(point) if point.line else None
            self._places[node] = found and (*found, outline_of(found[0]).piece_at(found[1]))
        return self._places[node]

    # Operands

    def value(self, values: Mapping[str, Any], operand: Operand) -> Any:
        type, atom, _ = operand
        if isinstance(atom, str):
            return values[atom] if atom[0] == "%" else self._global(atom)
        if isinstance(atom, Instruction):
            return self.evaluate(atom, [self.value(values, each) for each in atom.operands])
        if type.held:
            return Constant(None if type.held is llvm.UNTYPED else atom, type.held)
        if isinstance(atom, list):
            return [self.value(values, part) for part in atom]
        if isinstance(atom, bytes):
            return [Constant(byte, scalar(elements.i8)) for byte in atom]
        return [self.value(values, Operand(part, atom)) for _, part in type.parts()]

    def _global(self, name: str) -> Value:
        if name in self._globals:
            return self._globals[name]
        if shared := self.info.module.on_chip(name):
            self._globals[name] = self._shared(name, *shared)
            return self._globals[name]
        if (found := self.info.module.variable(name)) is None:
            return Symbol(name)
        layout, variable = found.initial.type, self.info[found.debug]["var"]
        type = variable["type"].bare
        is_shown = not found.is_constant and bool(variable) and self.place_of(variable, variable) is not None
        is_typed = (
            bool(variable.name) and type.size >= layout.size and not variable.name.startswith("_vtable")
        )
        made = self.objects.new(name, type if is_typed else layout, variable.name, is_shown and is_typed)
        self._globals[name], made.is_constant = made.place, found.is_constant
        if variable.name in BUILT_IN and self.place_of(variable, variable) is None:
            for slot, axis in zip(made.slots, "xyz", strict=True):
                slot.variable.name, slot.query = (
                    f"{variable.name}.{axis}",
                    f"pto.get_{BUILT_IN[variable.name]}_{axis}",
                )
        else:
            self._initialise(made, found.initial, found.is_constant)
        return made.place

    def _shared(self, name: str, space: Space, layout: Layout, debug: str) -> Value:
        """An array that is `extern` is the launch's dynamic UB, and has no debug information."""
        variable, item = self.info[debug]["var"], layout
        while item.item:
            item = item.item
        element = variable["type"].bare.element or getattr(item.held, "element", elements.u8)
        pointer = Variable(variable.name or unmangled(name[1:]), PointerType(element, space), -1)
        with self.out.in_prologue():
            pointer.definition = self.out.emit(
                "cpp.shared", [layout.size] if debug else [], [pointer], attributes={"symbol": name}
            )
        return Held(pointer)

    def _initialise(self, made: Object, initial: Operand, is_constant: bool) -> None:
        image, pointers = bytearray(made.size), {}
        for offset, part in _constants(initial):
            if isinstance(part.atom, bytes):
                image[offset : offset + len(part.atom)] = part.atom
            elif isinstance(part.type.held, ScalarType) and not isinstance(part.atom, Instruction):
                image[offset : offset + part.type.size] = bits_of(
                    Constant(part.atom, part.type.held)
                ).tobytes()
            else:
                pointers[offset] = part
        for slot in made.slots:
            data, type = bytes(image[slot.offset : slot.offset + slot.size]), slot.variable.type
            if slot.is_array:
                slot.data = data
                self.objects.allocate(slot, is_first=True)
                slot.data = data if is_constant else None
            elif slot.offset in pointers:
                with self.out.in_prologue():
                    self.memory.write(slot, self.value({}, pointers[slot.offset]), is_first=True)
            else:
                self.memory.write(slot, self.memory.from_bytes(data, type), is_first=True)

    # Objects

    def begin_life(self, made: Object, type: Node) -> None:
        if not made.is_typed:
            list(leaves(type))  # It raises what is wrong with the type.
        shown = [slot for slot in made.slots if not slot.variable.is_temporary]
        for slot in shown:
            self.memory.forget(slot)
            slot.set_in = None
            if slot.is_array:
                self.objects.allocate(slot)
        if plain := [slot.variable for slot in shown if not slot.is_array]:
            self.out.emit("cpp.declare", [], plain)
        for slot in made.slots:
            if slot.is_bits:  # They are set one field at a time, by masking.
                self.memory.write(slot, Constant(0, slot.variable.type))

    def _clear_bits(self, place: Place, size: int) -> None:
        """Of a temporary, which shows that it has bit-fields only when one is used."""
        for slot in () if place.object.is_typed else place.object.overlapping(place.offset, size):
            if slot.set_in is None and isinstance(slot.variable.type, ScalarType):
                self.memory.write(slot, Constant(0, slot.variable.type), is_first=True)

    def show(self, place: Place, type: Node, name: str) -> None:
        """Gives a temporary the name of the variable that has come to stand for it."""
        slots = place.object.overlapping(place.offset, type.size)
        if type.is_reference and slots and slots[0].last and isinstance(target := slots[0].last.value, Place):
            place, type = target, type.target
        if not place.object.is_typed and not place.object.is_constant:
            for leaf in leaves(type, name, place.offset):
                for slot in place.object.overlapping(leaf.offset, leaf.size):
                    if slot.variable.is_temporary and (slot.offset, slot.size) == (leaf.offset, leaf.size):
                        slot.variable.name, slot.variable.is_temporary = leaf.path, False

    def load(self, pointer: Value, type: Layout, is_use: bool = False) -> Result:
        if type.held:
            return self.memory.load(pointer, type.held, type.size, is_use)
        return [self.load(self.memory.moved(pointer, at), part) for at, part in type.parts()]

    def store(self, pointer: Value, value: Result, type: Layout) -> None:
        if not isinstance(value, list):
            assert type.held
            return self.memory.store(pointer, value, type.held, type.size)
        for (at, part), each in zip(type.parts(), value, strict=True):
            self.store(self.memory.moved(pointer, at), each, part)
        return None

    # Instructions

    def evaluate(self, instruction: Instruction, values: list[Any]) -> Result | None:
        opcode, type, memory = instruction.opcode, instruction.type, self.memory
        if opcode == "load":
            if instruction.result.startswith("%bf.load") and isinstance(values[0], Place):
                self._clear_bits(values[0], type.size)
            return self.load(values[0], type, is_use=True)
        if opcode == "store":
            self.store(values[1], values[0], instruction.operands[0].type)
        elif opcode == "getelementptr":
            return self._element(instruction, values)
        elif opcode in llvm.BINARY:
            if isinstance(type.held, PointerType):
                return self._compare_pointers(instruction.words[-1], *values)
            a, b = map(memory.number, values)
            return self.scalars.binary(opcode, instruction.words, a, b, _scalar(type))
        elif opcode in llvm.CASTS:
            return self._cast(instruction, values[0])
        elif opcode == "extractvalue":
            return _extracted(values[0], instruction.operands[0].type, map(int, instruction.words))
        elif opcode == "select":
            return self._select(type, *values)
        elif opcode == "fneg":
            return Held(self.out.compute("arith.negf", _scalar(type), memory.variable(values[0], type.held)))
        elif opcode == "refused":
            raise Fault("unsupported", instruction.words[0])
        return None

    def _select(self, type: Layout, condition: Value, a: Value, b: Value) -> Value:
        if isinstance(condition, Constant) and condition.value is not None:
            return a if condition.value & 1 else b
        first = self.memory.variable(a, type.held if isinstance(type.held, ScalarType) else None)
        items = self.memory.variable(condition, TRUTH), first, self.memory.variable(b, first.type)
        return Held(self.out.compute("arith.select", first.type, *items))

    def _element(self, instruction: Instruction, values: list[Any]) -> Value:
        (pointer, *indices), type, memory = values, instruction.type, self.memory
        for position, (index, operand) in enumerate(zip(indices, instruction.operands[1:], strict=True)):
            if position and not type.item:
                offset, type = type.fields[index.value]
                pointer = memory.moved(pointer, offset)
                if isinstance(pointer, Place) and pointer.is_item:
                    pointer = pointer._replace(is_item=False)
                continue
            if position and type.item:
                if isinstance(pointer, Place) and not pointer.is_item and type.size:
                    low, high = (
                        max(pointer.offset, pointer.low),
                        min(pointer.offset + type.size, pointer.high),
                    )
                    pointer = pointer._replace(low=low, high=max(low, high), is_item=True)
                type = type.item
            signed = element_of(operand.type.held)
            if isinstance(index, Constant) and index.value is not None:
                pointer = memory.moved(pointer, signed.wrap(index.value) * type.size)
            else:
                count = memory.number(index) if signed.bits == 64 else self.scalars.read_as(index, signed)
                pointer = memory.moved(pointer, 0, self.scalars.variable(count), type.size)
        return pointer  # type: ignore[no-any-return]

    def _compare_pointers(self, predicate: str, a: Value, b: Value) -> Value:
        if isinstance(a, Place | Symbol | Constant) and isinstance(b, Place | Symbol | Constant):
            a, b = (Constant(_made_up_address(each), LONG) for each in (a, b))
        is_null_test = any(isinstance(each, Constant) and each.value == 0 for each in (a, b))
        x, y = (self.memory.number(each, is_null_test) for each in (a, b))
        return self.scalars.binary("icmp", [predicate], x, y, LONG)

    def _cast(self, instruction: Instruction, value: Value) -> Value:
        opcode, type, memory = instruction.opcode, instruction.type.held, self.memory
        if isinstance(type, PointerType):
            if opcode == "inttoptr" and isinstance(value, Held) and value.pointer:
                value = value.pointer
            elif opcode == "inttoptr":
                address = self.scalars.read_as(memory.number(value), elements.u64)
                return Held(memory.variable(address, type))
            own = value.variable.type if isinstance(value, Held) else None
            own = value.base.type if isinstance(value, Address) else own
            if isinstance(own, PointerType) and type.space not in (Space.STACK, own.space):
                return Held(memory.variable(value, PointerType(own.element, type.space)))
            return value
        number, to = memory.number(value), _scalar(instruction.type).element
        if opcode == "ptrtoint":
            return number if to.bits == 64 else self.scalars.converted(number, to)
        return self.scalars.cast(opcode, number, _scalar(instruction.operands[0].type).element, to)


def _scalar(type: Layout) -> ScalarType:
    if not isinstance(type.held, ScalarType):
        raise Fault(
            "unsupported", "ptodbg does not model arithmetic on vector types, or on numbers of odd widths"
        )
    return type.held


def _made_up_address(pointer: Place | Symbol | Constant) -> int:
    if isinstance(pointer, Place):
        return (pointer.object.number << 32) + pointer.offset
    return hash(pointer.name) | 1 if isinstance(pointer, Symbol) else pointer.value or 0


def _extracted(value: Result, type: Layout, indices: Iterable[int]) -> Result:
    """A handle is held whole, though clang takes it for a struct around one field."""
    for index in indices:
        type = type.parts()[index][1]
        value = value[index] if isinstance(value, list) else _wrapped(value, type)
    return value


def _wrapped(value: Value, type: Layout) -> Result:
    return value if type.held else [_wrapped(value, part) for _, part in type.parts()]


def _constants(initial: Operand, offset: int = 0) -> Iterator[tuple[int, Operand]]:
    """Those that are not zero."""
    if isinstance(initial.atom, list) and not initial.type.held:
        for (at, _), part in zip(initial.type.parts(), initial.atom, strict=False):
            yield from _constants(part, offset + at)
    elif initial.atom is not None and initial.type.held is not llvm.UNTYPED and repr(initial.atom) != "0":
        yield offset, initial
