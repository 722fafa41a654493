"""LLVM's textual IR, as far as clang writes it without optimising. Each part is parsed on first use."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ptodbg.numerics import elements
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import OpaqueType, PointerType, ScalarType, Space, Type

T = TypeVar("T")
ADDRESS_SPACES = {
    0: Space.STACK, 1: Space.GM, 3: Space.UB, 4: Space.L1, 7: Space.L0A, 8: Space.L0B, 9: Space.L0C,
    10: Space.SCALING, 11: Space.BIAS, 12: Space.L0A_SCALE, 13: Space.L0B_SCALE,
}  # fmt: skip
"""As `include/builtin.h` numbers them. A plain pointer counts as one to the stack until more is known."""
UNTYPED = OpaqueType("")
"""A register, a tile or another handle, on its way through code that only copies it."""

_SCALARS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_SCALARS |= {f"i{bits}": f"i{bits}" for bits in (1, 8, 16, 32, 64)}
_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_TOKEN = re.compile(r'[c%@]?"[^"]*"|[%@!#]?[-\w.$+]+|\S')
_STARTS_TYPE = re.compile(r"[%\[{<]|(i\d+|ptr|void|half|bfloat|float|double|fp128)$")
_WORDS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0, "undef": None, "poison": None}
_FOLDED = ("getelementptr", "inttoptr", "ptrtoint", "addrspacecast", "bitcast", "trunc", "add", "sub")
_STARTS_VALUE = {*_WORDS, *_FOLDED, "blockaddress"}
_UNMODELLED_RESULTS = {"%vbase.offset": "virtual base classes", "%memptr.adj": "pointers to methods"}
"""Only clang's names for its values tell these from plain arithmetic."""
_ON_VECTORS = ("insertelement", "extractelement", "shufflevector")
CASTS = (
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("ptrtoint", "inttoptr", "bitcast", "addrspacecast"),
)
BINARY = (
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"),
    *("fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"),
)


@dataclass(eq=False)
class Layout:
    """A type: one value, an array of items, or a struct of fields at offsets."""

    size: int
    alignment: int = 1
    held: Type | None = None
    item: Layout | None = None
    count: int = 0
    fields: list[tuple[int, Layout]] = field(default_factory=list)

    def used_bytes(self, start: int = 0) -> set[int]:
        """All but its padding."""
        if self.held or (self.item and self.item.held):
            return set(range(start, start + self.size))
        return {byte for at, part in self.parts() for byte in part.used_bytes(start + at)}

    def parts(self) -> list[tuple[int, Layout]]:
        return [(n * self.item.size, self.item) for n in range(self.count)] if self.item else self.fields


class Operand(NamedTuple):
    type: Layout
    atom: Any
    """A `%local`, a `@global`, a number, bytes, a list of operands, an Instruction, or None for undefined."""
    is_copied: bool = False
    """An argument that points to a struct passed by value."""


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    type: Layout
    """Of its result; for `alloca` and `getelementptr`, of what that points to."""
    operands: list[Operand]
    words: list[str]
    """Flags, a predicate, labels, a callee, or for `declare` its variable and the way to it."""
    result: str = ""
    location: str = ""


class Global(NamedTuple):
    initial: Operand
    is_constant: bool
    debug: str


def unquoted(text: str) -> bytes:
    return re.sub(rb"\\(\\|\w\w)", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode())


def unmangled(name: str) -> str:
    """With its namespaces, but none of its types."""
    words, rest = list[str](), name.removeprefix("_Z").lstrip("NKL")
    while name.startswith("_Z") and (length := re.match(r"\d+", rest)) and (name[2] == "N" or not words):
        words.append(rest[length.end() : (end := length.end() + int(length[0]))])
        rest = rest[end:]
    return "::".join(words) or name


class Function:
    def __init__(self, module: Module, name: str, head: str, body: str) -> None:
        self.name, self._module, self._head, self.body = name, module, head, body
        self.debug = found[1] if (found := re.search(r"!dbg (!\d+)", head)) else ""
        self.instruction = found[1] if (found := re.search(r'section "op:([^"]*)"', head)) else None
        """For a call of the library that is one instruction: its name."""

    @cached_property
    def parameters(self) -> list[Operand]:
        parser = _Parser(self._module, self._head[self._head.index(self.name) + len(self.name) + 1 :])
        return parser.listed(parser.operand, ")")

    @cached_property
    def has_result_pointer(self) -> bool:
        return "sret(" in self._head

    @cached_property
    def declared(self) -> dict[str, str]:
        """The source's variable that each address holds."""
        return dict(re.findall(rf"#dbg_declare\(ptr (%{_NAME}), (!\d+), !DIExpression\(\)", self.body))

    @cached_property
    def blocks(self) -> dict[str, list[Instruction]]:
        blocks: dict[str, list[Instruction]] = {}
        for line in re.sub(r"\n    (?=i\d)|\n  (?=\])", " ", self.body).split("\n"):
            if line.startswith(" "):
                blocks[next(reversed(blocks))].append(_Parser(self._module, line).statement())
            elif line:
                blocks["%" + line.partition(":")[0]] = []
        return blocks

    @cached_property
    def loops(self) -> dict[str, int]:
        """For each block that a later one jumps back to, the position of the last that does."""
        positions = {label: position for position, label in enumerate(self.blocks)}
        return {
            target: position
            for position, block in enumerate(self.blocks.values())
            for target in block[-1].words
            if positions.get(target, position + 1) <= position
        }

    @cached_property
    def callees(self) -> list[str]:
        return re.findall(rf"\bcall [^@\n]*(@{_NAME})\(", self.body)


class Module:
    def __init__(self, text: str) -> None:
        defined = re.findall(rf"^(define [^@\n]*(@{_NAME}).*)\n((?:.*\n)*?)}}$", text, re.MULTILINE)
        self.functions = {name: Function(self, name, head, body) for head, name, body in defined}
        self.metadata = dict(re.findall(r"^(!\d+) = (?:distinct )?(.*)", text, re.MULTILINE))
        self._structs = dict(re.findall(rf"^(%{_NAME}) = type (.*)", text, re.MULTILINE))
        self._globals = dict(re.findall(rf"^(@{_NAME}) = (.*)", text, re.MULTILINE))
        self._sizes: dict[str, int] = {}
        self._types: dict[str, Layout] = {}

    @property
    def variable_names(self) -> list[str]:
        return list(self._globals)

    def variable(self, name: str) -> Global | None:
        """None for one that is only declared."""
        found = re.search(r"\b(global|constant) (.*)", text := self._globals.get(name, ""))
        if not found or text.startswith("extern"):
            return None
        debug = re.search(r"!dbg (!\d+)$", text)
        return Global(self.operand(found[2]), found[1] == "constant", debug[1] if debug else "")

    def on_chip(self, name: str) -> tuple[Space, Layout, str] | None:
        """The memory, the type and the debug information of a variable that is `__ubuf__` or the like."""
        found = re.match(
            r"[\w ]*addrspace\((\d+)\) global (.*?)(?:!dbg (!\d+))?$", self._globals.get(name, "")
        )
        if not found or (space := ADDRESS_SPACES.get(int(found[1]), Space.STACK)) in (Space.GM, Space.STACK):
            return None
        return space, _Parser(self, found[2]).type(), found[3] or ""

    def operand(self, text: str) -> Operand:
        return _Parser(self, text).operand()

    def _table(self, name: str) -> list[list[Any]]:
        table = self.variable(name)
        rows = table.initial.atom if table else None
        return [[operand.atom for operand in row.atom] for row in rows or ()]

    @cached_property
    def marks(self) -> dict[str, set[str]]:
        """What `__global__` and its like say of each function."""
        marks: dict[str, set[str]] = {}
        for function, text, *_ in self._table("@llvm.global.annotations"):
            if mark := self.variable(text):
                marks.setdefault(function, set()).add(mark.initial.atom.decode().rstrip("\0"))
        return marks

    @cached_property
    def launch_bounds(self) -> dict[str, int]:
        """The most threads that each SIMT function is compiled for."""
        return {
            function: bound.initial.atom[0].atom
            for function, *_, arguments in self._table("@llvm.global.annotations")
            if "launch bound" in self.marks.get(function, ()) and (bound := self.variable(arguments))
            if isinstance(bound.initial.atom, list)
        }

    @property
    def constructors(self) -> Iterator[Function]:
        """Of the global objects."""
        return (self.functions[row[1]] for row in self._table("@llvm.global_ctors"))

    def inlined_size(self, name: str) -> int:
        """Roughly, in instructions. A recursive call counts for nothing."""
        if name not in self._sizes:
            self._sizes[name] = 0
            if function := self.functions.get(name):
                self._sizes[name] = function.body.count("\n") + sum(map(self.inlined_size, function.callees))
        return self._sizes[name]

    def named_type(self, name: str) -> Layout:
        if name not in self._types:
            self._types[name] = self._new_type(name)
        return self._types[name]

    def _new_type(self, name: str) -> Layout:
        if name in _SCALARS:
            element = elements.BY_NAME[_SCALARS[name]]
            return Layout(element.size, element.size, ScalarType(element))
        if name.startswith("ptr"):
            return Layout(8, 8, PointerType(elements.u8, ADDRESS_SPACES.get(int(name[3:]), Space.STACK)))
        if name not in self._structs:
            size = round_up(int(name.lstrip("ifp")), 8) // 8 if name != "void" else 0
            return Layout(size, 1 << max(size - 1, 0).bit_length(), UNTYPED if size else None)
        layout = _Parser(self, self._structs[name]).type()
        if name.startswith(("%union.", '%"union.')):  # It lists one member, whose padding another may use.
            padding = sorted(set(range(layout.size)) - layout.used_bytes())
            layout.fields += [(at, self.named_type("i8")) for at in padding]
        if name.startswith("%struct.__register"):  # A pair of them is one slot too.
            layout.held = UNTYPED
        return layout


class _Parser:
    def __init__(self, module: Module, text: str) -> None:
        self._module, self._tokens = module, ["", *reversed(_TOKEN.findall(text))]
        self._next = self._tokens.pop

    def _takes(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._next())

    def listed(self, parse: Callable[[], T], closing: str) -> list[T]:
        items = []
        while not self._takes(closing):
            if not (self._takes(",") or self._takes("...")):
                items.append(parse())
        return items

    def _skip_brackets(self) -> None:
        if self._takes("("):
            while not self._takes(")"):
                self._skip_brackets() if self._tokens[-1] == "(" else self._next()

    def _flags(self) -> list[str]:
        flags = []
        while not _STARTS_TYPE.match(self._tokens[-1]):
            flags.append(self._next())
            if flags[-1] not in ("inbounds", "nuw", "nsw", "nusw"):
                self._skip_brackets()
        return flags

    def type(self) -> Layout:
        token = self._next()
        if token == "ptr":
            space = self.listed(self._next, ")")[1] if self._takes("addrspace") else "0"
            return self._module.named_type(f"ptr{space}")
        if token == "{" or (token == "<" and self._takes("{")):
            return self._struct(is_packed=token == "<")
        if token in "[<":
            count, _, item, _ = int(self._next()), self._next(), self.type(), self._next()
            if token == "<":
                return Layout(count * item.size, count * item.size, UNTYPED)
            return Layout(count * item.size, item.alignment, item=item, count=count)
        return self._module.named_type(token)

    def _struct(self, is_packed: bool) -> Layout:
        layout = Layout(0)
        for member in self.listed(self.type, "}"):
            alignment = 1 if is_packed else member.alignment
            layout.fields.append((offset := round_up(layout.size, alignment), member))
            layout.size, layout.alignment = offset + member.size, max(layout.alignment, alignment)
        layout.size = round_up(layout.size, layout.alignment)
        if is_packed:
            self._next()
        return layout

    def operand(self) -> Operand:
        type, is_copied = self.type(), False
        while (word := self._tokens[-1]).isidentifier() and word not in _STARTS_VALUE:
            is_copied |= word == "byval"
            self._next() if self._next() == "align" else self._skip_brackets()
        return Operand(type, self._atom(), is_copied)

    def _atom(self) -> Any:
        token = self._next()
        if token[0] in "%@":
            return token
        if token in _WORDS:
            return _WORDS[token]
        if token in _FOLDED:
            return self._folded(token)
        if token == "blockaddress":
            raise Fault("unsupported", "ptodbg does not model the address of a label")
        if token[0] == "c":
            return unquoted(token[2:-1])
        if token in "[{<":
            is_packed = token == "<" and self._takes("{")
            parts = self.listed(self.operand, "}" if is_packed else {"[": "]", "{": "}", "<": ">"}[token])
            if is_packed:
                self._next()
            return parts
        return _number(token)

    def _folded(self, opcode: str) -> Instruction:
        while (word := self._next()) != "(":
            if word == "inrange":
                self._skip_brackets()
        type = self.type() if opcode == "getelementptr" else None
        self._takes(",")
        operands = [self.operand()]
        if self._takes("to"):
            type = self.type()
        operands += self.listed(self.operand, ")")
        return Instruction(opcode, type or operands[0].type, operands, [])

    def statement(self) -> Instruction:
        tokens = self._tokens
        location = tokens[tokens.index("!dbg") - 1] if "!dbg" in tokens else ""
        result = (self._next(), self._next())[0] if tokens[-2] == "=" else ""
        try:
            if unmodelled := _UNMODELLED_RESULTS.get(result.rstrip("0123456789")):
                raise Fault("unsupported", f"ptodbg does not model {unmodelled}")
            instruction = self._instruction(self._next())
        except Fault as fault:
            instruction = Instruction("refused", Layout(0), [], [fault.message])
        instruction.result, instruction.location = result, instruction.location or location
        return instruction

    def _instruction(self, opcode: str) -> Instruction:
        void = self._module.named_type("void")
        if opcode == "#dbg_declare":
            _, address, _, variable = self._next(), self.operand(), self._next(), self._next()
            way = [token for token in reversed(self._tokens) if token == "DW_OP_deref" or token.isdecimal()]
            return Instruction("declare", void, [address], [variable, *way], location=self._tokens[2])
        if opcode.startswith("#dbg"):
            return Instruction("nothing", void, [], [])
        if opcode in ("br", "switch", "unreachable") or (opcode, self._tokens[-1]) == ("ret", "void"):
            return self._terminator(opcode, void)
        if opcode in _ON_VECTORS:
            raise Fault("unsupported", "ptodbg does not model C++'s vector types")
        if opcode not in (*CASTS, *BINARY, *_OTHERS):
            raise Fault("unsupported", "ptodbg does not model atomics, `va_arg` and computed jumps in C++")
        words = self._flags()
        if opcode == "call":
            type = self.type()
            self._skip_brackets()
            if self._tokens[-1] == "asm":
                raise Fault("unsupported", "ptodbg does not model inline assembly")
            callee, _ = Operand(void, self._atom()), self._next()
            return Instruction(opcode, type, [callee, *self.listed(self.operand, ")")], words)
        if opcode == "phi":
            type = self.type()
            return Instruction(opcode, type, *self._incoming(type))
        return self._plain(opcode, words)

    def _plain(self, opcode: str, words: list[str]) -> Instruction:
        type = self.type() if opcode in ("alloca", "load", "getelementptr") else None
        operands = [] if type else [self.operand()]
        if opcode in BINARY:
            operands.append(Operand(operands[0].type, (self._next(), self._atom())[1]))
        elif self._takes("to"):
            type = self.type()
        while self._takes(","):
            if _STARTS_TYPE.match(self._tokens[-1]):
                operands.append(self.operand())
            elif self._tokens[-1].isdecimal():
                words.append(self._next())
        return Instruction(opcode, type or operands[-1].type, operands, words)

    def _incoming(self, type: Layout) -> tuple[list[Operand], list[str]]:
        operands, labels = [], []
        while self._takes("["):
            operands.append(Operand(type, self._atom()))
            labels.append(self.listed(self._next, "]")[0])
            self._takes(",")
        return operands, labels

    def _terminator(self, opcode: str, void: Layout) -> Instruction:
        operands, labels = [], []
        while (token := self._tokens[-1]) and not token.startswith("!"):
            if self._takes("label"):
                labels.append(self._next())
            elif token.startswith("i"):
                operands.append(self.operand())
            else:
                self._next()
        return Instruction(opcode, void, operands, labels)


_OTHERS = ("alloca", "load", "store", "getelementptr", "call", "phi", "select", "fneg", "extractvalue", "ret")


def _number(token: str) -> int | float:
    if token.startswith(("0xH", "0xR")):
        element = elements.f16 if token[2] == "H" else elements.bf16
        return float(np.array(int(token[3:], 16), np.uint16).view(element.dtype))
    if token.startswith("0x"):
        return float(struct.unpack(">d", int(token, 16).to_bytes(8, "big"))[0])
    return float(token) if "." in token else int(token)
