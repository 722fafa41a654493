"""What the reader knows of a value, and of the objects that hold values."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from ptodbg.program.ops import Variable
from ptodbg.program.source import Span
from ptodbg.program.types import Type


class Constant(NamedTuple):
    value: Any
    """None for an undefined one. A pointer's is 0."""
    type: Type


@dataclass(eq=False, slots=True)
class Held:
    """Known only at run time, in a temporary that one op sets. An integer's low bits are those meant."""

    variable: Variable
    store: Store | None = None
    """If it was read from a variable: what put it there, where that is certain."""
    pointer: Value | None = None
    """If it is an address: what it was made from."""


class Place(NamedTuple):
    """A pointer into a local object."""

    object: Object
    offset: int
    low: int
    high: int
    """With `low`, the bytes that arithmetic on it may reach: those of its array, or else of the object."""
    is_item: bool = False


class Address(NamedTuple):
    """A pointer that is not computed yet, since a load or a store can do that on the way."""

    base: Variable
    shift: int = 0
    subscript: Variable | None = None
    scale: int = 0
    origin: tuple[Span, int] | None = None


class Symbol(NamedTuple):
    """A pointer to a function."""

    name: str


Value: TypeAlias = Constant | Held | Place | Address | Symbol


@dataclass(eq=False, slots=True)
class Region:
    """Straight-line code. Its parent is the nearest that every way to it goes through."""

    parent: Region | None = None
    depth: int = 0


@dataclass(eq=False, slots=True)
class Store:
    slot: Slot
    value: Value
    region: Region
    time: int
    read_at: int = -1
    is_stale: bool = False
    """A loop reads it, and then stores something else for its next round."""
    is_relied_on: bool = False


@dataclass(eq=False, slots=True)
class Slot:
    """One number, pointer or handle of an object, or one of its arrays that are kept in memory."""

    key: Hashable
    """The same each time that the program is lowered."""
    offset: int
    size: int
    variable: Variable
    is_array: bool = False
    is_bits: bool = False
    """It holds bit-fields."""
    data: bytes | None = None
    """Of a constant array."""
    varies: bool = False
    """What was last stored in it says nothing of what a load will find."""
    has_escaped: bool = False
    """A pointer that only the run follows may reach it."""
    last: Store | None = None
    set_in: Region | None = None
    places: list[Place] = field(default_factory=list)
    """The local objects that it has been made to point to."""
    is_read_at_run: bool = False
    holds_only_places: bool = True
    is_const: bool = False
    is_followed: bool = False
    may_be_unset: bool = False
    """It points to a class with no data, whose methods never follow it. atvoss calls its reductions so."""
    query: str | None = None
    """For a variable such as `threadIdx.x`: the op that gives its value."""

    @property
    def target(self) -> Place | None:
        """The local object that its name stands for."""
        is_one = len({(place.object, place.offset) for place in self.places}) == 1
        return self.places[0] if self.is_followed and self.holds_only_places and is_one else None


@dataclass(eq=False)
class Object:
    name: str
    size: int
    number: int
    is_typed: bool
    """It was laid out from the source's type, and not from what is left of that in the IR."""
    is_constant: bool = False
    slots: list[Slot] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return Place(self, 0, 0, self.size)

    def overlapping(self, offset: int, size: int) -> list[Slot]:
        first, last = bisect_right(self.offsets, offset), bisect_right(self.offsets, offset + size - 1)
        if first and self.offsets[first - 1] + self.slots[first - 1].size > offset:
            first -= 1
        return self.slots[first:last]
