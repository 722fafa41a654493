"""Emitting ops into blocks, and knowing which code has certainly run before the op in hand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from math import isnan
from typing import Any

from ptodbg.frontend.cpp.values import Region
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Block, Item, Op, Statement, Variable
from ptodbg.program.source import Span
from ptodbg.program.types import Type


@dataclass(eq=False)
class Label:
    block: Block
    regions: list[Region] = field(default_factory=list)
    """Of each jump to it so far."""
    vector_depth: int = 0
    statements: set[Statement | None] = field(default_factory=set)


class Emitter:
    def __init__(self, head: Statement) -> None:
        self.prologue = Block()
        """For what must happen once, before all else."""
        self.blocks = [self.prologue, Block(label="^start")]
        self.is_reachable = True
        self.statement, self.has_begun = head, True
        """Unless the statement `has_begun` on every way here, its next op is a place to stop."""
        self.offset = 0
        """Of the expression in hand, in the statement's source."""
        self.origins: dict[Variable, tuple[Span, int]] = {}
        """For each temporary, its statement and its offset, from which it gets its name."""
        self.constants: dict[Variable, Any] = {}
        self.root = Region()
        self.clock = 0
        self.loops: list[int] = []
        """When each loop that is still open began."""
        self.head, self._chain, self._labels = head, [self.root], count()
        self.vector_depth, self._outermost = 0, self.blocks
        self.in_threads = False
        self._known: dict[tuple[str, Type], Variable] = {}

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def emit(
        self, name: str, items: Sequence[Item] = (), results: Sequence[Variable] = (), **parts: Any
    ) -> Op:
        statement = self.statement
        op = Op(
            name,
            statement.span,
            list(results),
            list(items),
            statement=statement,
            starts_statement=False,
            **parts,
        )
        self.blocks[-1].ops.append(op)
        return op

    @contextmanager
    def in_prologue(self, is_wanted: bool = True) -> Iterator[None]:
        before = self.blocks, self.statement
        if is_wanted:
            self.blocks, self.statement = [self.prologue], self.head
        try:
            yield
        finally:
            self.blocks, self.statement = before

    def temporary(self, type: Type, name: str = "") -> Variable:
        variable = Variable(name, type, -1, is_temporary=True)
        if not name:
            self.origins[variable] = self.statement.span, self.offset
        return variable

    def compute(self, name: str, type: Type, /, *items: Item, **attributes: Item) -> Variable:
        result = self.temporary(type)
        result.definition = self.emit(name, items, [result], attributes=attributes)
        return result

    def constant(self, text: str, type: Type, value: Any, number: Any = None) -> Variable:
        """`value` is as a frame holds it."""
        if (text, type) not in self._known or number is None or isnan(number):
            definition = Op("cpp.constants", self.head.span, attributes={"value": number}, is_constant=True)
            self._known[text, type] = variable = Variable(text, type, -1, definition, is_temporary=True)
            self.constants[variable] = value
        return self._known[text, type]

    def begin(self, statement: Statement, is_resumed: bool = False) -> None:
        """What is resumed after a call is a place to stop only if some of it is left to do."""
        if statement is not self.statement or not self.has_begun:
            self.statement, self.has_begun = statement, True
            self.emit("cpp.statement", attributes={"is_resumed": is_resumed}).starts_statement = True

    def refuse(self, fault: Fault, span: Span | None = None) -> None:
        op = self.emit(
            "cpp.refused", attributes={"kind": fault.kind, "message": fault.message, "fix": fault.fix}
        )
        op.span, self.is_reachable = span or op.span, False

    def trap(self) -> None:
        self.emit("cpp.trap")
        self.is_reachable = False

    # Control. A block with no jump at its end runs on into the next.

    @property
    def region(self) -> Region:
        return self._chain[-1]

    def has_run(self, region: Region | None) -> bool:
        """Whether every way to the op in hand goes through it."""
        return region is not None and region.depth < len(self._chain) and self._chain[region.depth] is region

    def label(self) -> Label:
        return Label(Block(label=f"^{next(self._labels)}"))

    def jump(self, *labels: Label, condition: Variable | None = None) -> None:
        successors = [(label.block.label, list[Variable]()) for label in labels]
        self.emit(
            "cf.cond_br" if condition else "cf.br", [condition] if condition else [], successors=successors
        )
        for label in labels:
            label.regions.append(self.region)
            label.vector_depth = self.vector_depth
            label.statements.add(self.statement if self.has_begun else None)
        self.is_reachable = False

    def place(self, label: Label, is_loop: bool = False) -> None:
        self.is_reachable = bool(label.regions)
        if not label.regions:
            return
        while self.vector_depth > label.vector_depth:  # The run ended within it.
            self.close_vector_scope()
        ops = self.blocks[-1].ops
        if ops and ops[-1].name == "cf.br" and ops[-1].successors[0][0] == label.block.label:
            ops.pop()
            if len(label.regions) == 1 and not is_loop:
                return
        self.blocks.append(label.block)
        self._enter(_common(label.regions))
        first = next(iter(label.statements))
        self.has_begun = len(label.statements) == 1 and first is not None and not is_loop
        self.statement = first if first and self.has_begun else self.statement

    def _enter(self, parent: Region) -> None:
        path, region = [Region(parent, parent.depth + 1)], parent
        while not self.has_run(region):
            path.append(region)
            assert region.parent
            region = region.parent
        self._chain[region.depth + 1 :] = reversed(path)

    def open_vector_scope(self, name: str = "pto.vecscope", items: Sequence[Item] = ()) -> None:
        """One within another is just more of it."""
        self.vector_depth += 1
        if self.vector_depth == 1:
            op, self.blocks = self.emit(name, items), [self.label().block]
            op.regions.append(self.blocks)

    def open_threads(self, sizes: Sequence[Variable]) -> None:
        """It is closed as a vector scope is."""
        if self.vector_depth:
            raise Fault("constraint", "a vector function cannot launch threads")
        self.open_vector_scope("cpp.threads", sizes)
        self.in_threads = True

    def close_vector_scope(self) -> None:
        self.vector_depth -= 1
        if not self.vector_depth:
            self.blocks, self.in_threads = self._outermost, False
            self.blocks.append(self.label().block)


def _common(regions: list[Region]) -> Region:
    common = regions[0]
    for other in regions[1:]:
        while common is not other:
            common, other = (common, other) if common.depth >= other.depth else (other, common)
            assert common.parent
            common = common.parent
    return common
