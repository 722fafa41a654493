"""What each name means at a statement."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ptodbg.frontend.cpp.debuginfo import Node
from ptodbg.frontend.cpp.objects import leaves
from ptodbg.frontend.cpp.values import Place
from ptodbg.program.ops import Variable

_MAX_POINTERS = 2
"""How many in a row are followed to list members."""


class Declared(NamedTuple):
    variable: Node
    start: Place
    way: tuple[str, ...] = ()
    """From there: numbers of bytes to go on by, and pointers to follow."""

    @property
    def place(self) -> Place | None:
        place = self.start
        for step in self.way:
            if step.isdecimal():
                place = place._replace(offset=place.offset + int(step))
                continue
            (slot,) = place.object.overlapping(place.offset, 1)
            if len(slot.places) != 1 or not slot.holds_only_places:
                return None
            place = slot.places[0]
        return place


class Names(Mapping[str, Variable]):
    """A member is `a.b`, even through a pointer. They are worked out when someone first looks."""

    def __init__(self, declared: list[Declared], scope: Node) -> None:
        self._declared, self._count, self._scope = declared, len(declared), scope

    @cached_property
    def _table(self) -> dict[str, Variable]:
        table: dict[str, Variable] = {}
        for variable, place in ((each.variable, each.place) for each in self._declared[: self._count]):
            if place and variable["scope"] in self._scope.scopes:
                found = dict(_members(variable.name, variable["type"].bare, place, _MAX_POINTERS))
                if variable.name == "this":
                    found |= {name.removeprefix("this."): each for name, each in found.items()}
                table |= found
        return {name: variable for name, variable in table.items() if variable.slot >= 0}

    def __getitem__(self, name: str) -> Variable:
        return self._table[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)


def _members(name: str, type: Node, place: Place, pointers: int) -> Iterator[tuple[str, Variable]]:
    for leaf in leaves(type, name, place.offset):
        slots = place.object.overlapping(leaf.offset, leaf.size)
        if not slots or (slots[0].offset, slots[0].size) != (leaf.offset, leaf.size) or "<" in leaf.path:
            continue
        slot, node = slots[0], leaf.node
        if node and node.is_pointer and (target := slot.target):
            yield from _members(leaf.path, node.target, target, pointers - 1) if pointers else ()
        elif not (node and node.element) or node.held == slot.variable.type or not place.object.is_typed:
            yield leaf.path, slot.variable  # Not a union's member of another type.
