"""The tree behind an element, cut down to what a person can read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import Any

from ptodbg.explain.causes import LONGEST_TRAIL, Cause, formula_with_numbers, nonfinite_trail, trail
from ptodbg.program.source import Source, Span
from ptodbg.program.traits import Trait
from ptodbg.replay.contents import Contents
from ptodbg.replay.locator import Spot
from ptodbg.views.cells import texts
from ptodbg.views.origins import line_with_origin
from ptodbg.views.source import indexable

_WIDE = 4
"""From more elements of one operand than this, only the telling ones are followed."""
_PLAIN_WORDS = {Trait.ASSIGNS: "assigned", Trait.CONVERTS: "converted"}


@dataclass(frozen=True)
class WhyLine:
    prefix: str
    """The branches of the tree."""
    subject: str
    value: str = ""
    account: str = ""
    step: int | None = None
    span: Span | None = None
    spots: tuple[Spot, ...] = ()
    """The elements that it stands for."""

    def text(self, program: Source) -> str:
        where = f"  (step {self.step}, line {line_with_origin(self.span, program)})" if self.span else ""
        value = f" = {self.value}" if self.value else ""
        return f"{self.prefix}{self.subject}{value}  {self.account}{where}".rstrip()


def value_text(cause: Cause) -> str:
    if cause.value is None or cause.is_undefined:
        return "undefined" if cause.is_undefined else ""
    return texts(Contents.of_array("", "scalar", "", cause.value.values, cause.value.element))[0]


def why_lines(root: Cause, most: int = 40) -> list[WhyLine]:
    """A NaN, an Inf or an undefined value is followed straight to its origin. Any other gets a tree."""
    if root.is_undefined or root.is_nonfinite:
        return _to_origin(root, most)
    lines: list[WhyLine] = []
    for depth in range(1, most):
        deeper = list(_tree(root, depth, "", "", set()))
        if lines and (len(deeper) > most or deeper == lines):
            break
        lines = deeper
    return lines


def account(cause: Cause) -> str:
    derivation = cause.derivation
    if derivation.kind == "step" and (instruction := derivation.instruction):
        op = instruction.op.name
        formula = formula_with_numbers(derivation, value_text)
        copy = rf"(what )?{re.escape(value_text(cause))}((,| for| where| holds) .*)?"
        behind = [value_text(source) for source in derivation.sources]
        is_copy = (not derivation.computes and behind == [value_text(cause)]) or re.fullmatch(copy, formula)
        if instruction.op.statement and Trait.EXPRESSION in instruction.traits:
            op = "declared" if Trait.DECLARES in instruction.traits else "computed"
        plain = (word for trait, word in _PLAIN_WORDS.items() if trait in instruction.traits)
        text = next(plain, op if is_copy or not derivation.sources else f"{op}: {formula}")
    else:
        text = {
            "input": f"input, {derivation.note}",
            "constant": "constant",
            "unwritten": "never written" if cause.is_undefined else "not written",
            "edit": f"set by hand after step {derivation.step}",
            "bytes": "",
            "counter": "loop counter",
        }[derivation.kind]
    parts = [text, derivation.note if derivation.kind != "input" else ""]
    return ("decides; " if cause.decides else "") + "; ".join(part for part in parts if part)


def _line(cause: Cause, prefix: str, more: str = "") -> WhyLine:
    derivation = cause.derivation
    made = derivation.instruction
    step, span = (derivation.step, made.op.span) if made else (None, None)
    label = indexable(cause.name) + cause.label.removeprefix(cause.name) if cause.index else cause.label
    if made and Trait.CONVERTS in made.traits and made.op.results[0].is_temporary:
        # An implicit conversion bears the text of the whole expression around it.
        label = f"({made.op.results[0].type}){indexable(made.op.operands[0].name)}"
    value = value_text(cause) if label != value_text(cause) else ""
    return WhyLine(prefix, label, value, account(cause) + more, step, span, spots_of([cause]))


def _tree(cause: Cause, depth: int, first: str, rest: str, shown: set[Any]) -> Iterator[WhyLine]:
    sources = cause.derivation.sources
    identity = (cause.derivation.step, cause.label)
    if sources and (identity in shown or not depth):
        yield _line(cause, first, " (as above)" if identity in shown else " …")
        return
    shown.add(identity)
    yield _line(cause, first)
    groups = [
        list(group)
        for _, group in groupby(sorted(sources, key=_group_order(sources)), lambda s: (s.role, s.name))
    ]
    branches = [branch for group in groups for branch in ([group] if len(group) > _WIDE else group)]
    for position, branch in enumerate(branches):
        is_last = position == len(branches) - 1
        # A chain of single sources stays in one column.
        fork, below = ("↑ ", "") if len(branches) == 1 else ("└ ", "  ") if is_last else ("├ ", "│ ")
        if isinstance(branch, list):
            yield _summary(branch, rest + fork)
            inner = rest + (below or "  ")
            yield from _tree(_telling(branch, cause), depth - 1, inner + "e.g. ", inner + "  ", shown)
        else:
            yield from _tree(branch, depth - 1, rest + fork, rest + below, shown)


def _group_order(sources: tuple[Cause, ...]) -> Any:
    order = list(dict.fromkeys((source.role, source.name) for source in sources))
    return lambda source: order.index((source.role, source.name))


def _summary(group: list[Cause], prefix: str) -> WhyLine:
    axes = list(zip(*(cause.lane or cause.index for cause in group), strict=False))
    ranges = ", ".join(
        f"{min(axis)}:{max(axis) + 1}" if len(set(axis)) > 1 else str(axis[0]) for axis in axes
    )
    known = sorted((c for c in group if c.value is not None and not c.is_undefined), key=lambda c: c.number)
    span = f", from {value_text(known[0])} to {value_text(known[-1])}" if known else ""
    subject = f"{indexable(group[0].name)}{'.bits' if group[0].lane else ''}[{ranges}]"
    is_whole = len({cause.lane or cause.index for cause in group}) == prod(max(a) - min(a) + 1 for a in axes)
    count = f"{len(group)} elements" if is_whole else f"{len(group)} of its elements"
    return WhyLine(prefix, subject, account=f"{count}{span}", spots=spots_of(group))


def spots_of(causes: Iterable[Cause]) -> tuple[Spot, ...]:
    return tuple(cause.spot for cause in causes if cause.spot)


def _telling(group: list[Cause], result: Cause) -> Cause:
    """The element that a maximum or minimum chose, else the largest."""
    return max(group, key=lambda cause: (cause.number == result.number, abs(cause.number)))


def _to_origin(root: Cause, most: int) -> list[WhyLine]:
    chain = trail(root, lambda cause: cause.is_undefined) if root.is_undefined else nonfinite_trail(root)
    *path, origin = chain
    lines = [_line(cause, "↑ " if position else "") for position, cause in enumerate(path)]
    if len(lines) > (room := max(most - 8, 4)):
        hidden = WhyLine("↑ ", "…", account=f"{len(lines) - room + 1} more steps pass it on")
        lines = [*lines[: room // 2], hidden, *lines[room // 2 + 1 - room :]]
    first, *sources = _tree(origin, 1, "↑ " if path else "", "  " if path else "", set())
    is_origin = bool(path) and len(chain) < LONGEST_TRAIL
    return [*lines, _line(origin, first.prefix, " ← the origin" if is_origin else ""), *sources]
