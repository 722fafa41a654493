"""Operand rules: applied at load to what is static, and at execution to the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from types import NoneType
from typing import Any

from ptodbg.machine.targets import Target
from ptodbg.program.findings import Kind, Severity
from ptodbg.program.immutable import immutable
from ptodbg.program.ops import Item, Variable
from ptodbg.program.types import DynamicError, Type


class _Dynamic:
    pass


DYNAMIC = _Dynamic()
"""In place of an integer that only the run will tell."""
_OUTLINED = (Type, NoneType, str, _Dynamic)


class AbsentError(Exception):
    """A rule asked for an optional operand that the op does not have, so it does not apply."""


class Operands:
    """What a rule sees, by role: a value's type, an integer's value, or an option.

    A rule is plain code. Asking for something that is not yet known puts the rule off until execution.
    """

    def __init__(self, facts: Mapping[str, Any], target: Target, items: Mapping[str, Item]) -> None:
        self._facts, self.target, self._items = facts, target, items
        self.consulted: dict[str, Any] = {}
        self.went_past_outline = False
        """Whether the latest rule asked for more than `outline` tells."""

    def outline(self) -> tuple[object, ...]:
        """The types and options by identity, since equal types may differ in how they were written."""
        return tuple([id(fact) if isinstance(fact, _OUTLINED) else None for fact in self._facts.values()])

    def has(self, role: str) -> bool:
        return self._facts.get(role) is not None

    def are_distinct(self, roles: list[str]) -> bool:
        """Whether the text names another value for each."""
        self.went_past_outline = True
        given = [self._items[role] for role in roles if role in self._items]
        return len(set(map(id, given))) == len(given)

    def constant(self, role: str) -> Any:
        """The number that a scalar always holds, else None."""
        self.went_past_outline = True
        item = self._items.get(role)
        return item.constant if isinstance(item, Variable) else item

    def producer(self, role: str) -> str | None:
        """The name of the op whose result it is."""
        self.went_past_outline = True
        item = self._items.get(role)
        return item.definition.name if isinstance(item, Variable) and item.definition else None

    def __getitem__(self, role: str) -> Any:
        fact = self._facts[role]
        if fact is None:
            raise AbsentError
        if fact is DYNAMIC:
            raise DynamicError
        if not isinstance(fact, _OUTLINED):
            self.went_past_outline = True
        self.consulted[role] = fact
        return fact

    def __getattr__(self, role: str) -> Any:
        return self[role]


@immutable
class Rule:
    text: str
    """Completes "requires that …"."""
    holds: Callable[[Operands], object]
    at_run: bool = False
    """Only the device asserts it. The compiler accepts the op, so `check` does too."""
    kind: Kind = "constraint"
    severity: Severity | None = None
    fix: str | None = None
    verifier_only: bool = False
    """PTOAS's verifier has it and the C++ library does not, so C++ is not held to it."""

    def is_broken(self, operands: Operands) -> bool:
        """May raise DynamicError."""
        operands.consulted.clear()
        operands.went_past_outline = False
        try:
            return not self.holds(operands)
        except AbsentError:
            return False

    def complaint(self, op_name: str, operands: Operands, items: Mapping[str, Item]) -> str:
        """After `is_broken`: the rule, and the operands that it looked at."""

        def describe(role: str, fact: Any) -> str:
            item = items.get(role)
            if isinstance(fact, tuple) and all(isinstance(part, Type) for part in fact):
                return f"{role} are " + " and ".join(f"a {part}" for part in fact)
            is_renamed = isinstance(item, Variable) and item.name.lstrip("%") != role
            name = f"{role} {items[role].name}" if is_renamed else None
            return f"{name or getattr(item, 'name', role)} is {'a ' if isinstance(fact, Type) else ''}{fact}"

        facts = "; ".join(describe(role, fact) for role, fact in operands.consulted.items())
        return f"on {operands.target}, {op_name} requires that {self.text}" + (
            f", but {facts}" if facts else ""
        )


def of_the_verifier(*rules: Rule) -> list[Rule]:
    """PTOAS asks these, and the C++ library does not."""
    return [replace(rule, verifier_only=True) for rule in rules]


def if_static(holds: Callable[[Operands], object]) -> Callable[[Operands], object]:
    """For a rule that the compiler applies only to what it knows, and that is not put off until execution."""

    def holds_or_is_dynamic(operands: Operands) -> object:
        try:
            return holds(operands)
        except DynamicError:
            return True

    return holds_or_is_dynamic
