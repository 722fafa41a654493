"""Rules that many instructions share. Each takes the roles that it is about, and skips absent ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import either
from ptodbg.program.types import Layout, Space

ONLY_ON_A5 = Rule("the target is a5", lambda o: False, fix="Use --target a5.")
ONLY_ON_A2A3 = Rule("the target is a2a3", lambda o: False, fix="Use --target a2a3.")
"""Each is the rule, on the other target, of an op or a form that only one has."""


def each(roles: str, predicate: str, holds: Callable[[Any], object], **options: Any) -> Rule:
    """`each("src dst", "is/are …", test)`: the verb is given for one role, and for several."""
    names = roles.split()
    verbs, _, rest = predicate.partition(" ")
    verb = verbs.split("/")[-1 if names[1:] else 0]

    def all_hold(operands: Operands) -> bool:
        for name in names:
            operands.consulted.clear()
            if operands.has(name) and not holds(operands[name]):
                return False
        return True

    return Rule(f"{either(names, 'and')} {verb} {rest}", all_hold, **options)


def same(roles: str, what: str, feature: Callable[[Any], object], **options: Any) -> Rule:
    names = roles.split()
    return Rule(
        f"{either(names, 'and')} have the same {what}",
        lambda operands: len({feature(operands[name]) for name in names if operands.has(name)}) <= 1,
        **options,
    )


def distinct(roles: str, **options: Any) -> Rule:
    names = roles.split()
    return Rule(f"{either(names, 'and')} are different values", lambda o: o.are_distinct(names), **options)


def element_in(roles: str, elements: Iterable[Element], **options: Any) -> Rule:
    allowed = tuple(elements)
    return each(roles, f"holds/hold {either(allowed)}", lambda type: type.element in allowed, **options)


def same_element(roles: str, **options: Any) -> Rule:
    return same(roles, "element type", lambda type: type.element, **options)


def same_element_size(roles: str) -> Rule:
    return same(roles, "element size", lambda type: type.element.size)


def same_valid(roles: str, **options: Any) -> Rule:
    return same(roles, "valid region", lambda tile: tile.valid, **options)


def located(roles: str, *spaces: Space, **options: Any) -> Rule:
    def holds(type: Any) -> bool:
        return type.space in spaces or getattr(type, "elided", False)

    return each(roles, f"is/are in {either(spaces)}", holds, **options)


def laid_out(roles: str, *layouts: Layout, **options: Any) -> Rule:
    return each(
        roles, f"is/are {either(layouts)}", lambda tile: tile.layout in layouts or tile.elided, **options
    )


def row_major(roles: str, **options: Any) -> Rule:
    def holds(tile: Any) -> bool:
        return bool(tile.layout.outer_row_major)

    return each(roles, "is/are row-major", holds, **options)


def nonempty(roles: str, **options: Any) -> Rule:
    return each(roles, "has/have a valid region that is not empty", lambda tile: all(tile.valid), **options)


def in_space(roles: str, space: Space, **options: Any) -> Rule:
    """A memref need not say where it is."""
    return each(roles, f"is/are in {space}", lambda type: type.space in (space, None), **options)


def within(roles: str, lowest: int, highest: int, **options: Any) -> Rule:
    return each(roles, f"is/are from {lowest} to {highest}", lambda n: lowest <= n <= highest, **options)


def in_fields(roles: str, *highest: int) -> Rule:
    """The hardware keeps only the low bits of a count or stride. For a group, give the limit of each item."""
    fix = "The chip keeps only the low bits. Split the transfer, or check the units."
    if len(highest) == 1:
        return within(roles, 0, *highest, at_run=True, fix=fix)

    def holds(items: tuple[Any, ...]) -> bool:
        # A repeated clause gives several groups; the generic form gives one, field by field.
        groups = items if items and isinstance(items[0], tuple) else [items]
        return all(
            0 <= item <= highest[number * len(highest) // len(group)]
            for group in groups
            for number, item in enumerate(group)
        )

    limits = either(map(str, highest), "and")
    return each(roles, f"holds/hold numbers from 0 to {limits}", holds, at_run=True, fix=fix)
