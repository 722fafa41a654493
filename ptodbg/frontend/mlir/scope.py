"""The names of one function: what each refers to, and at which type."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ptodbg.frontend.mlir.tokens import Cursor
from ptodbg.frontend.mlir.types import Elided
from ptodbg.program.findings import ReadError, did_you_mean
from ptodbg.program.ops import Function, Op, Variable
from ptodbg.program.types import OpaqueType, Type

_UNKNOWN = OpaqueType("?")


class Scope:
    def __init__(self, function: Function, cursor: Cursor) -> None:
        self.function = function
        self._cursor = cursor
        self._visible: dict[str, Variable] = {}
        self._defined_here: set[str] = set()

    @contextmanager
    def region(self) -> Iterator[None]:
        outer = self._visible, self._defined_here
        self._visible, self._defined_here = dict(self._visible), set()
        yield
        self._visible, self._defined_here = outer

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
        return self._bind(name, type.default if isinstance(type, Elided) else type, op)

    def annotate(self, op: Op, annotations: list[tuple[Variable, Type]], unmatched: list[Type]) -> None:
        """Takes the types that an op gives its operands. `unmatched` did not pair off one to one."""
        for variable, type in annotations:
            if variable.type not in (type, _UNKNOWN) and not isinstance(type, Elided):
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
        raise self._cursor.error(f"{name} is not defined here", did_you_mean(name, self._visible))
