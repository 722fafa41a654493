"""Programs as a tree: functions hold blocks, blocks hold ops, and ops hold regions of further blocks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from ptodbg.program.findings import Assumption, Finding
from ptodbg.program.source import Source, Span
from ptodbg.program.types import Type

Item: TypeAlias = Any
"""What an op is given: a Variable, a number, a string, a Word, a Type, a dict, or a list of items."""

DEFAULT_INPUT = "ptodbg.default"
"""The attribute of a scalar parameter that gives its value when the user gives none."""
GUESSED_TYPE = "ptodbg.guessed"
"""The attribute of a parameter whose type the text leaves out."""
UNTYPED_INPUT = "ptodbg.untyped"
"""The attribute of a pointer parameter that takes its input's bytes as they are."""
FOLDED = "ptodbg.folded"
"""The attribute of a variable whose value is built into the ops that use it, so that it cannot be set."""
FIELDS = "ptodbg.fields"
"""The attribute of a pointer to a struct: by name, each field's offset, element type and shape."""
LAUNCHED_BLOCKS = "ptodbg.blocks"
"""The attribute of a kernel that gives how many blocks its own host code launches."""
VECTOR_CORES = "ptodbg.vector_cores"
"""The attribute of a mixed kernel's vector half that says how many cores of a block run it."""


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    type: Type
    slot: int
    """Where a frame keeps its value."""
    definition: Op | None = None
    attributes: dict[str, Item] = field(default_factory=dict)
    is_temporary: bool = False
    """It holds part of a C++ expression, whose text is its name."""

    def __repr__(self) -> str:
        return self.name

    @property
    def constant(self) -> Any:
        """The number that it always holds, else None."""
        op = self.definition
        value = op.attributes.get("value") if op and op.is_constant else None
        return value if isinstance(value, int | float) else None


class Word(str):
    """A bare keyword among an op's operands, such as `nz2nd`."""


class Hexadecimal(int):
    """A literal written in hex. Where a float is wanted, it gives the float's bits."""


class NaN(float):
    """One that a literal gives bit for bit, which Python's floats would not keep."""

    bits: int

    def __new__(cls, bits: int) -> NaN:
        nan = super().__new__(cls, "nan")
        nan.bits = bits
        return nan


class Unread(str):
    """In place of a constant's numbers, the reason that they could not be had."""


@dataclass(frozen=True, eq=False)
class Statement:
    """A statement of C++, at one of the places where it was inlined."""

    span: Span
    stack: tuple[tuple[str, Span], ...] = ()
    """Each function that it is in, with the place of its call, the outermost first."""
    names: Mapping[str, Variable] = field(default_factory=dict)
    """What is in scope."""
    on_behalf_of: Span | None = None
    """For a statement of a framework such as atvoss: the line of the author's that led to it."""
    inner_calls: int = 0
    """How many of `stack` a framework made to itself. They are no level for `next` and `finish`."""


class Clause(NamedTuple):
    """A named group of operands: `ins(...)`, `sizes [...]` or `addr = ...`."""

    name: str
    items: list[Item]
    within: str = ""
    """The clause in whose brackets it stands, as `mode` does in `pre_relu(mode = ...)`."""


@dataclass(eq=False, slots=True)
class Op:
    name: str
    span: Span
    """Its text, without its regions."""
    results: list[Variable] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    attributes: dict[str, Item] = field(default_factory=dict)
    regions: list[list[Block]] = field(default_factory=list)
    successors: list[tuple[str, list[Variable]]] = field(default_factory=list)
    form: Literal["custom", "generic", "assembly"] = "custom"
    """`assembly` is the ISA manual's `tadd %dst, %a, %b`, whose destination may come first."""
    statement: Statement | None = None
    starts_statement: bool = True
    """Stepping stops before it. In MLIR every op is a statement."""
    is_constant: bool = False
    """Its result is its attribute `value`."""

    def __repr__(self) -> str:
        return f"<{self.name} at {self.span}>"

    def clause(self, name: str) -> list[Item] | None:
        for clause in self.clauses:
            if clause.name == name:
                return clause.items
        return None

    @property
    def operands(self) -> list[Variable]:
        """Every value that it uses."""
        found = variables_in(self.items)
        for clause in self.clauses:
            found += variables_in(clause.items)
        for _, passed in self.successors:
            found += variables_in(passed)
        return found


def variables_in(items: list[Item]) -> list[Variable]:
    found = []
    for item in items:
        if type(item) is Variable:
            found.append(item)
        elif type(item) is list:
            found += variables_in(item)
    return found


@dataclass(eq=False, slots=True)
class Block:
    arguments: list[Variable] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    label: str | None = None
    end: Span | None = None
    """The closing brace, which stands for a terminator that the text leaves out."""


def at_authors_line(finding: Finding, op: Op) -> Finding:
    """A finding within a framework is moved to the line that the op works for."""
    span, own = finding._span, op.statement and op.statement.on_behalf_of
    if not own or span.source is own.source:
        return finding
    return replace(finding, _span=own, _related=((f"in {span.source.name}", span), *finding._related))


def walk(blocks: list[Block]) -> Iterator[Op]:
    for block in blocks:
        for op in block.ops:
            yield op
            for region in op.regions:
                yield from walk(region)


@dataclass(eq=False)
class Function:
    name: str
    span: Span
    scope: tuple[int, ...] = ()
    """The path of modules around it. Each has its own symbols."""
    parameters: list[Variable] = field(default_factory=list)
    result_types: list[Type] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    """Empty for a declaration."""
    variables: list[Variable] = field(default_factory=list)
    """All of them, by slot."""
    attributes: dict[str, Item] = field(default_factory=dict)
    """Its own, over those of the modules around it."""
    module_attributes: dict[str, Item] = field(default_factory=dict)
    is_private: bool = False
    is_snippet: bool = False
    """It stands for ops that the text gives with no function around them."""

    def __repr__(self) -> str:
        return f"@{self.name}"

    def new_variable(self, name: str, type: Type, definition: Op | None = None) -> Variable:
        self.variables.append(Variable(name, type, len(self.variables), definition))
        return self.variables[-1]

    def named(self, name: str) -> list[Variable]:
        """Regions that do not enclose one another may each use the same name."""
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Variable]]:
        index: dict[str, list[Variable]] = {}
        for variable in self.variables:
            index.setdefault(variable.name, []).append(variable)
        return index

    def ops(self) -> Iterator[Op]:
        return walk(self.blocks)


@dataclass(eq=False)
class Program:
    source: Source
    functions: list[Function] = field(default_factory=list)
    globals: list[Op] = field(default_factory=list)
    """Ops that stand in a module beside its functions, such as `memref.global`."""
    headers: list[Source] = field(default_factory=list)
    dump: str | None = None
    """Which of the dumps in a compiler's log it is."""
    assumptions: list[Assumption] = field(default_factory=list)
    """What its reader had to assume."""

    def resolve(self, name: str, caller: Function) -> Function | None:
        """The function that `caller` means by a name: a definition before a declaration, then the nearest."""

        def closeness(function: Function) -> tuple[bool, int]:
            shared = sum(ours == theirs for ours, theirs in zip(caller.scope, function.scope, strict=False))
            return bool(function.blocks), shared

        return max((f for f in self.functions if f.name == name), key=closeness, default=None)
