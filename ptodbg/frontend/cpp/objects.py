"""Local and global objects. Each is taken apart into frame slots, but for its longer arrays of numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import count
from math import prod
from typing import NamedTuple

import numpy as np

from ptodbg.frontend.cpp.debuginfo import Node
from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.llvm import Layout
from ptodbg.frontend.cpp.values import Object, Slot
from ptodbg.numerics import elements
from ptodbg.program.findings import Fault
from ptodbg.program.ops import FIELDS, FOLDED, Variable
from ptodbg.program.types import PointerType, ScalarType, Space, Type

MAX_SLOTS = 20_000
_SHORT = 8
"""An array of numbers that is a member, and no longer than this, has a slot for each."""
_BOOL, _BYTES = ScalarType(elements.i1), PointerType(elements.u8, Space.STACK)


class Leaf(NamedTuple):
    path: str
    offset: int
    size: int
    type: Type
    is_array: bool = False
    node: Node | None = None


def leaves(type: Node, path: str = "", offset: int = 0, is_whole: bool = True) -> Iterator[Leaf]:
    """Those of a union's members overlap."""
    if type.held:
        yield Leaf(path, offset, type.size, type.held, node=type)
    elif type.tag != "array_type":
        yield from (Leaf(f"{path}.<bits>", offset + at, 1, ScalarType(elements.u8)) for at in type.bit_fields)
        for name, at, member in type.members:
            inner = path if name in ("", "_") else f"{path}.{name}"
            yield from leaves(member, inner, offset + at, is_whole=False)
    elif type.element and (is_whole or prod(type.shape) > _SHORT):
        yield Leaf(path, offset, type.size, PointerType(type.element, Space.STACK), is_array=True)
    else:
        _require_few(prod(type.shape))
        for number, index in enumerate(np.ndindex(type.shape)):
            item = path + "".join(f"[{n}]" for n in index)
            yield from leaves(type.target, item, offset + number * type.target.size, is_whole=False)


def bare_leaves(type: Layout, offset: int = 0, is_whole: bool = True) -> Iterator[Leaf]:
    """For a temporary, of which only the IR's type is known."""
    innermost = type
    while innermost.item:
        innermost = innermost.item
    if type.held:
        yield Leaf("", offset, type.size, type.held)
    elif isinstance(innermost.held, ScalarType) and (is_whole or type.size > _SHORT * innermost.size):
        yield Leaf("", offset, type.size, PointerType(innermost.held.element, Space.STACK), is_array=True)
    else:
        _require_few(type.count)
        for at, part in type.parts():
            yield from bare_leaves(part, offset + at, is_whole=False)


def _disjoint(found: list[Leaf]) -> Iterator[Leaf]:
    """Where a union's members overlap, the widest holds the bytes. A bool cannot hold another's."""
    end = 0
    for leaf in sorted(found, key=lambda leaf: (leaf.offset, -leaf.size, leaf.type == _BOOL)):
        if leaf.size and (rest := leaf.offset + leaf.size - end) > 0:
            yield (
                leaf if leaf.offset >= end else Leaf(f"{leaf.path}.<rest>", end, rest, _BYTES, is_array=True)
            )
            end = leaf.offset + leaf.size


def is_followed(type: Node | None) -> bool:
    """Whether its name stands for what it points to, where that is always the same local object."""
    return type is not None and (type.is_reference or (type.is_pointer and bool(type.target.members)))


def _has_no_data(type: Node) -> bool:
    is_plain = type.tag in ("class_type", "structure_type") and type.size == 1 and not type.bit_fields
    return is_plain and all(_has_no_data(member.type) for member in type.members)


def _require_few(number: int) -> None:
    if number > MAX_SLOTS:
        raise Fault("unsupported", f"an array has over {MAX_SLOTS} objects, which is ptodbg's limit")


class Objects:
    def __init__(self, out: Emitter, varying: set[Hashable]) -> None:
        self._out, self._varying, self._numbers = out, varying, count(1)
        self.all: list[Object] = []

    def new(self, key: Hashable, type: Node | Layout, name: str = "", is_shown: bool = False) -> Object:
        """What is not shown is the compiler's or the library's, and mostly takes no step."""
        is_typed = isinstance(type, Node)
        found = list(leaves(type) if isinstance(type, Node) else bare_leaves(type))
        made = Object(name or "a temporary", type.size, next(self._numbers), is_typed)
        for leaf in _disjoint(found):
            variable = self._variable(leaf, name + leaf.path if is_shown else "")
            made.slots.append(
                slot := Slot((key, leaf.offset), leaf.offset, leaf.size, variable, leaf.is_array)
            )
            slot.is_followed, slot.varies = is_followed(leaf.node), slot.key in self._varying
            slot.may_be_unset = bool(leaf.node and leaf.node.is_pointer and _has_no_data(leaf.node.target))
            made.offsets.append(leaf.offset)
        for leaf in found:
            for slot in made.overlapping(leaf.offset, 1) if leaf.path.endswith("<bits>") else ():
                slot.is_bits = isinstance(slot.variable.type, ScalarType)
        self.all.append(made)
        return made

    def _variable(self, leaf: Leaf, name: str) -> Variable:
        if not name:
            return self._out.temporary(leaf.type)
        variable = Variable(name, leaf.type, -1)
        if (
            leaf.node
            and leaf.node.is_pointer
            and leaf.node.target.members
            and not leaf.node.target.stands_for
        ):
            variable.attributes[FIELDS] = Fields(leaf.node.target)
        return variable

    def allocate(self, slot: Slot, is_first: bool = False) -> None:
        data = {} if slot.data is None else {"data": slot.data}
        with self._out.in_prologue(is_first):
            self._out.emit("cpp.array", [slot.size], [slot.variable], attributes=data)


class Fields(NamedTuple):
    """Of a struct in memory. They are listed only when someone looks."""

    type: Node

    def __call__(self) -> dict[str, tuple[int, elements.Element, tuple[int, ...]]]:
        fields: dict[str, tuple[int, elements.Element, tuple[int, ...]]] = {}
        for path, offset, size, type, is_array, _ in leaves(self.type):
            if isinstance(type, ScalarType | PointerType) and (is_array or isinstance(type, ScalarType)):
                fields[path] = offset, type.element, (size // type.element.size,) if is_array else ()
        return fields


def mark_folded(slot: Slot) -> None:
    slot.variable.attributes[FOLDED] = True
