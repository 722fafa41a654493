"""The tree behind an element: its nodes, and the ways of walking it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ptodbg.machine.cells import Cells, Index
from ptodbg.machine.code import Instruction
from ptodbg.replay.locator import Spot

LONGEST_TRAIL = 5000
_SUBSCRIPT = r"(?:(?:\.flat)?\[(?:[^\[\]]|\[[^\]]*\])*\])?"
"""After an operand in a formula: nothing, `[i, j]`, or `.flat[indices[i, j]]`."""


@dataclass(frozen=True)
class Derivation:
    kind: Literal["step", "input", "constant", "unwritten", "edit", "bytes", "counter"]
    step: int = 0
    instruction: Instruction | None = None
    sources: tuple[Cause, ...] = ()
    note: str = ""
    computes: bool = False
    """The step did more than move the element."""
    result: int = 0
    """Which of the step's results it is in."""


@dataclass(eq=False)
class Cause:
    """One element at one moment. What is behind it is worked out when it is first asked for."""

    name: str
    index: Index
    value: Cells | None
    """None for a view or another descriptor."""
    key: Any
    """The same for the same element at the same moment."""
    derive: Callable[[], Derivation] = field(repr=False)
    role: str = ""
    decides: bool = False
    """It is a mask lane, a condition or an address, not data."""
    steers: bool = False
    """It is an address, a size or a branch's condition, which says only where or whether."""
    spot: Spot | None = None
    lane: Index | None = None
    """For one bit of a packed element: its index among all the bits."""

    @cached_property
    def derivation(self) -> Derivation:
        return self.derive()

    @property
    def label(self) -> str:
        if self.lane:
            return f"{self.name}.bits[{', '.join(map(str, self.lane))}]"
        return f"{self.name}[{', '.join(map(str, self.index))}]" if self.index else self.name

    @property
    def number(self) -> float:
        return float(np.real(self.value.numbers).flat[0]) if self.value is not None else 0.0

    @property
    def is_nan(self) -> bool:
        return not self.is_undefined and self.number != self.number

    @property
    def is_undefined(self) -> bool:
        return self.value is not None and bool(self.value.undefined_array.any())

    @property
    def is_nonfinite(self) -> bool:
        return self.value is not None and not self.is_undefined and not np.isfinite(self.value.numbers).all()


def trail(cause: Cause, is_on_it: Callable[[Cause], bool]) -> list[Cause]:
    """From an element back through sources that share its trouble, as far as there are any."""
    causes = [cause]
    while len(causes) < LONGEST_TRAIL and (
        earlier := next(filter(is_on_it, causes[-1].derivation.sources), None)
    ):
        causes.append(earlier)
    return causes


def nonfinite_trail(cause: Cause) -> list[Cause]:
    """Back to where a NaN or an Inf was made. A NaN made of a computed Inf is followed on to that."""
    chain = trail(cause, lambda each: each.is_nan if cause.is_nan else each.is_nonfinite)
    further = trail(chain[-1], lambda each: each.is_nonfinite)[1:]
    return chain + further if further and further[-1].derivation.sources else chain


def inputs_behind(root: Cause) -> Iterator[Cause]:
    pending, seen = [root], set()
    while pending:
        cause = pending.pop()
        if cause.key not in seen:
            seen.add(cause.key)
            pending += cause.derivation.sources
            if cause.derivation.kind == "input":
                yield cause


def formula_with_numbers(derivation: Derivation, text_of: Callable[[Cause], str]) -> str:
    """The right side of the step's formula, with a number for each operand that gave just one element."""
    assert derivation.instruction
    formula = derivation.instruction.formula
    equations = [part for part in formula.split(";") if " = " in part]
    if derivation.result and len(equations) == len(derivation.instruction.op.results):
        formula = equations[derivation.result]
    formula = formula.partition(" = ")[2] or formula
    formula = re.split(r";|, (?:or|for|in|packed) | in the valid ", formula)[
        0
    ]  # What follows is about other modes.
    roles, outputs = derivation.instruction.roles, derivation.instruction.outputs
    numbers = {}
    for role in {source.role for source in derivation.sources if source.role} | roles.keys():
        # One value may be given as several operands, as in `x + x`.
        same = {role} | {other for other in roles if role not in outputs and roles[other] is roles.get(role)}
        sources = [
            source for source in derivation.sources if source.role in same and source.value is not None
        ]
        if len(sources) == 1:
            numbers[role] = text_of(sources[0])

    def number(element: re.Match[str]) -> str:
        text = numbers[element[1]]
        is_base = formula.startswith(" **", element.end())
        return f"({text})" if is_base and text.startswith("-") else text

    if numbers:
        formula = re.sub(rf"\b(?:bit i of )?({'|'.join(numbers)})\b(?!'s){_SUBSCRIPT}", number, formula)
    for clause in derivation.instruction.op.clauses:
        if len(clause.items) == 1 and isinstance(mode := clause.items[0], str) and mode.isidentifier():
            formula = re.sub(rf"\b{re.escape(clause.name)}\b", mode, formula)
    for role, item in derivation.instruction.items.items():
        if isinstance(item, str) and item.isidentifier():
            formula = re.sub(rf"\b{re.escape(role)}\b", item, formula)
    return formula
