"""The names of one function: what each refers to, and at which type."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ptodbg.frontend.mlir.tokens import Cursor
from ptodbg.frontend.mlir.types import Elided
from ptodbg.program.findings import ReadError, did_you_mean
from ptodbg.program.ops import Block, Function, Op, Variable
from ptodbg.program.types import OpaqueType, Type

_UNKNOWN = OpaqueType("?")


class _EarlyUse(NamedTuple):
    """Of a name that the text has yet to define. Blocks may stand in any order, so a later one still can."""

    variable: Variable
    at: int
    within: list[Block]
    """The block that it is in, and those around that."""


class Scope:
    def __init__(self, function: Function, cursor: Cursor) -> None:
        self.function = function
        self._cursor = cursor
        self._visible: dict[str, Variable] = {}
        self._defined_here: set[str] = set()
        self._regions: list[list[Block]] = []
        self._awaited: dict[str, list[_EarlyUse]] = {}
        self._met: list[tuple[_EarlyUse, Block]] = []
        """Each early use, with the block that went on to define its name."""

    @contextmanager
    def region(self, blocks: list[Block]) -> Iterator[None]:
        """The reader adds each block to `blocks` as it comes to it."""
        outer = self._visible, self._defined_here, self._met
        self._visible, self._defined_here, self._met = dict(self._visible), set(), []
        self._regions.append(blocks)
        yield
        self._regions.pop()
        for use, definer in self._met:
            if not _reached_avoiding(blocks, definer).isdisjoint(use.within) or definer in use.within:
                raise self._cursor.error(f"{use.variable.name} can be used here before it is set", at=use.at)
        if self._awaited and not self._regions:
            first = next(iter(self._awaited.values()))[0]
            raise self._not_defined(first.variable.name, first.at)
        self._visible, self._defined_here, self._met = outer

    def use(self) -> Variable:
        """Takes the name at the cursor."""
        name = self._cursor.token
        if not name.startswith("%"):
            raise self._cursor.expected("a value such as %x")
        variable = self._visible.get(name) or self._other_spelling(name) or self._undefined(name)
        self._cursor.take()
        return variable

    def define(self, name: str, type: Type, at: int, op: Op | None = None) -> Variable:
        if name in self._defined_here:
            raise self._cursor.error(f"{name} is defined twice", "Give this one another name.", at)
        self._defined_here.add(name)
        type = type.default if isinstance(type, Elided) else type
        uses = self._awaited.get(name.removesuffix("#0"))
        if not uses or set(uses[0].within).isdisjoint(self._regions[-1]):
            return self._bind(name, type, op)
        variable = self._visible[name] = uses[0].variable
        if variable.type not in (type, _UNKNOWN):
            raise self._cursor.error(f"{name} is a {type}, but is used as a {variable.type}", at=uses[0].at)
        variable.name, variable.type, variable.definition = name, type, op
        self._met += [(use, self._regions[-1][-1]) for use in self._awaited.pop(name.removesuffix("#0"))]
        return variable

    def annotate(self, op: Op, annotations: list[tuple[Variable, Type]], unmatched: list[Type]) -> None:
        """Takes the types that an op gives its operands. `unmatched` did not pair off one to one."""
        for variable, type in annotations:
            if variable.type is _UNKNOWN and not variable.definition and not isinstance(type, Elided):
                variable.type = type
            elif variable.type not in (type, _UNKNOWN) and not isinstance(type, Elided):
                raise ReadError(
                    f"{variable.name} is a {variable.type}, but {op.name} takes it as a {type}",
                    op.span,
                    "Write the type as it stands where the value is defined.",
                )

    def _bind(self, name: str, type: Type, op: Op | None) -> Variable:
        self._visible[name] = self.function.new_variable(name, type, op)
        return self._visible[name]

    def _other_spelling(self, name: str) -> Variable | None:
        """`%x` and `%x#0` are the same result."""
        return self._visible.get(name.removesuffix("#0")) or self._visible.get(f"{name}#0")

    def _undefined(self, name: str) -> Variable:
        if all(len(blocks) == 1 for blocks in self._regions):  # Nothing runs before a first block.
            raise self._not_defined(name, self._cursor.index)
        uses = self._awaited.setdefault(name.removesuffix("#0"), [])
        variable = uses[0].variable if uses else self.function.new_variable(name, _UNKNOWN)
        uses.append(_EarlyUse(variable, self._cursor.index, [blocks[-1] for blocks in self._regions]))
        return variable

    def _not_defined(self, name: str, at: int) -> ReadError:
        return self._cursor.error(f"{name} is not defined here", did_you_mean(name, self._visible), at)


def _reached_avoiding(blocks: list[Block], avoided: Block) -> set[Block]:
    by_label = {block.label: block for block in blocks}
    reached, pending = set(), [blocks[0]]
    while pending:
        if (block := pending.pop()) is not avoided and block not in reached:
            reached.add(block)
            pending += [
                by_label[label] for op in block.ops for label, _ in op.successors if label in by_label
            ]
    return reached
