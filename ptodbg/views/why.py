"""The tree behind an element, cut down to what a person can read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from math import prod
from typing import Any

from ptodbg.explain.causes import LONGEST_TRAIL, Cause, formula_with_numbers, nonfinite_trail, trail
from ptodbg.explain.comparing import Mismatch, expected_of
from ptodbg.numerics.elements import BY_DTYPE
from ptodbg.program.source import Source, Span
from ptodbg.program.traits import Trait
from ptodbg.replay.contents import Contents
from ptodbg.replay.locator import Spot
from ptodbg.views.cells import number_text, texts
from ptodbg.views.origins import line_with_origin
from ptodbg.views.source import indexable

MOST_DEPTH, MOST_LINES = 200, 2000
_MORE = " …"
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
    cause: Cause | None = field(default=None, compare=False)
    """If it stands for one."""
    is_cut: bool = False
    """There is more behind it."""

    def text(self, program: Source) -> str:
        where = f"  (step {self.step}, line {line_with_origin(self.span, program)})" if self.span else ""
        value = f" = {self.value}" if self.value else ""
        return f"{self.prefix}{self.subject}{value}  {self.account}{where}".rstrip()


def value_text(cause: Cause) -> str:
    if cause.value is None or cause.is_undefined:
        return "undefined" if cause.is_undefined else ""
    return texts(Contents.of_array("", "scalar", "", cause.value.values, cause.value.element))[0]


def why_lines(
    root: Cause, most: int = 40, depth: int | None = None, addresses: bool = False
) -> list[WhyLine]:
    """A tree as deep as `most` lines allow. A NaN, an Inf or an undefined value is followed to its origin."""
    if depth is not None:
        return list(islice(_Tree(addresses).lines(root, min(depth, MOST_DEPTH), "", ""), MOST_LINES))
    if root.is_undefined or root.is_nonfinite:
        return _to_origin(root, most, addresses)
    lines: list[WhyLine] = []
    for each in range(1, most):
        deeper = list(_Tree(addresses).lines(root, each, "", ""))
        if lines and (len(deeper) > most or deeper == lines):
            break
        lines = deeper
    return lines


def against(line: WhyLine, mismatches: Iterable[Mismatch]) -> WhyLine:
    """With what a golden says of its element."""
    for mismatch in mismatches:
        if line.cause and (verdict := expected_of(line.cause, mismatch)):
            is_wrong, number = verdict
            expected = number_text(number, BY_DTYPE.get(number.dtype, mismatch.actual.element))
            return replace(line, value=line.value + (f" ✗ expected {expected}" if is_wrong else " ✓"))
    return line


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
            "input": f"input, {derivation.note}".removesuffix(", "),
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
    return WhyLine(
        prefix, label, value, account(cause) + more, step, span, spots_of([cause]), cause, more == _MORE
    )


@dataclass
class _Tree:
    addresses: bool
    """What only steers a step is followed too."""
    shown: set[Any] = field(default_factory=set)

    def lines(self, cause: Cause, depth: int, first: str, rest: str) -> Iterator[WhyLine]:
        sources = cause.derivation.sources
        identity = (cause.derivation.step, cause.label)
        if sources and (identity in self.shown or not depth):
            yield _line(cause, first, " (as above)" if identity in self.shown else _MORE)
            return
        self.shown.add(identity)
        # Where there are no data, such as in a load from a wrong address, the steering is the story.
        is_folded = not self.addresses and not all(source.steers for source in sources)
        folded = [source for source in sources if is_folded and source.steers]
        sources = tuple(source for source in sources if source not in folded)
        yield _line(cause, first, f"; steered by {_named(folded)}" if folded else "")
        ordered = sorted(sources, key=_group_order(sources))
        groups = [list(group) for _, group in groupby(ordered, lambda s: (s.role, s.name))]
        branches = [branch for group in groups for branch in ([group] if len(group) > _WIDE else group)]
        for position, branch in enumerate(branches):
            is_last = position == len(branches) - 1
            # A chain of single sources stays in one column.
            fork, below = ("↑ ", "") if len(branches) == 1 else ("└ ", "  ") if is_last else ("├ ", "│ ")
            if isinstance(branch, list):
                yield _summary(branch, rest + fork)
                inner = rest + (below or "  ")
                yield from self.lines(_telling(branch, cause), depth - 1, inner + "e.g. ", inner + "  ")
            else:
                yield from self.lines(branch, depth - 1, rest + fork, rest + below)


def _named(causes: list[Cause]) -> str:
    return ", ".join(
        f"{each.label} = {value_text(each)}" if value_text(each) else each.label for each in causes
    )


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


def _to_origin(root: Cause, most: int, addresses: bool) -> list[WhyLine]:
    chain = trail(root, lambda cause: cause.is_undefined) if root.is_undefined else nonfinite_trail(root)
    *path, origin = chain
    lines = [_line(cause, "↑ " if position else "") for position, cause in enumerate(path)]
    if len(lines) > (room := max(most - 8, 4)):
        hidden = WhyLine("↑ ", "…", account=f"{len(lines) - room + 1} more steps pass it on")
        lines = [*lines[: room // 2], hidden, *lines[room // 2 + 1 - room :]]
    first, *sources = _Tree(addresses).lines(origin, 1, "↑ " if path else "", "  " if path else "")
    is_origin = bool(path) and len(chain) < LONGEST_TRAIL
    return [*lines, _line(origin, first.prefix, " ← the origin" if is_origin else ""), *sources]
