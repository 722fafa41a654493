"""What a kernel makes of a pointer that it is given: the element type or the struct that it casts it to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ptodbg.frontend.cpp.debuginfo import Node
from ptodbg.numerics.elements import Element, u8, u64
from ptodbg.program.ops import FIELDS, Function, Op, Variable
from ptodbg.program.structs import Field, Struct
from ptodbg.program.types import PointerType, ScalarType, Space

_DERIVING = ("cpp.assign", "cpp.pointer_cast", "cpp.offset", "arith.select", "SetGlobalBuffer")
_NO_ACCESS = (*_DERIVING, "cpp.tested_address", "cpp.copy", "cpp.fill", "cpp.require_set")


@dataclass
class Usage:
    """Of one parameter."""

    offsets: dict[Variable, int | None] = field(default_factory=dict)
    """The pointers that are made from it, with how many bytes on they point, if that is fixed."""
    cast_to: set[Element] = field(default_factory=set)
    accessed_as: set[Element] = field(default_factory=set)
    is_read: bool = False
    structs: list[Node] = field(default_factory=list)
    tilings: list[Node] = field(default_factory=list)
    """The structs that the build's macros read from it."""
    is_list: bool = False

    @property
    def is_of_bytes(self) -> bool:
        """Whether the kernel uses a `uint8_t*`, and as nothing else."""
        sizes = {each.size for each in self.cast_to | self.accessed_as}
        return sizes == {1} and not (self.structs or self.tilings)

    @property
    def element(self) -> Element | None:
        """If the kernel leaves no doubt."""
        found = set() if u8 in self.accessed_as else self.cast_to or self.accessed_as
        if len(found) != 1 or self.structs or self.tilings or self.is_list:
            return None
        (element,) = found
        return None if element.is_packed or element.kind == "bool" else element

    def join(self, other: Usage) -> None:
        """That of the other half of a mixed kernel."""
        self.cast_to |= other.cast_to
        self.accessed_as |= other.accessed_as
        self.is_read |= other.is_read
        self.structs += other.structs
        self.tilings += other.tilings
        self.is_list |= other.is_list


def usages(function: Function, constants: Mapping[Variable, Any]) -> list[Usage]:
    readers: dict[Variable, list[Op]] = {}
    for op in function.ops():
        for operand in (each for each in op.operands if isinstance(each.type, PointerType)):
            readers.setdefault(operand, []).append(op)
    return [_usage(parameter, readers, constants) for parameter in function.parameters]


def _usage(
    parameter: Variable, readers: Mapping[Variable, list[Op]], constants: Mapping[Variable, Any]
) -> Usage:
    usage, pending = Usage({parameter: 0}), [parameter]
    for pointer in pending:
        if FIELDS in pointer.attributes and usage.offsets[pointer] == 0:
            usage.structs.append(pointer.attributes[FIELDS].type)
        for op in readers.get(pointer, ()):
            usage.is_read |= op.name not in _DERIVING and op.name != "cpp.tested_address"
            if op.name not in _NO_ACCESS and (element := _accessed_as(op, pointer)):
                usage.accessed_as.add(element)
            for result in op.results if op.name in _DERIVING else ():
                if not isinstance(result.type, PointerType) or result is pointer:
                    continue
                if _element(pointer) is u8 and result.type.element is not u8:
                    usage.cast_to.add(result.type.element)
                offset = _moved(usage.offsets[pointer], op, constants)
                if result not in usage.offsets or usage.offsets[result] not in (offset, None):
                    usage.offsets[result] = None if result in usage.offsets else offset
                    pending.append(result)
    return usage


def _element(variable: Variable) -> Element | None:
    return variable.type.element if isinstance(variable.type, PointerType | ScalarType) else None


def _accessed_as(op: Op, pointer: Variable) -> Element | None:
    if op.name == "cpp.load":
        return u64 if isinstance(op.results[0].type, PointerType) else _element(op.results[0])
    if op.name == "cpp.store":
        return None if op.items[0] is pointer else _element(op.items[0])
    return _element(pointer)


def _moved(offset: int | None, op: Op, constants: Mapping[Variable, Any]) -> int | None:
    if op.name != "cpp.offset" or offset is None:
        return offset
    count = constants.get(op.items[1])
    return offset + count * op.attributes["scale"] + op.attributes["shift"] if type(count) is int else None


def retype(function: Function, elements: Mapping[Variable, Element]) -> None:
    """Of pointers to bytes. An op reads one only through a copy, which now casts it back."""
    for op in function.ops():
        if op.name == "cpp.assign" and elements.get(op.items[0]) is not elements.get(op.results[0]):
            op.name, op.attributes = "cpp.pointer_cast", {}
    for pointer, element in elements.items():
        pointer.type = PointerType(element, Space.GM)


def struct_of(types: list[Node]) -> Struct:
    """A kernel may read a part of its tiling first, so the fields of all count, and the largest's prevail."""
    *_, largest = types = sorted(types, key=lambda type: type.size)
    fields = {path: each for type in types for path, each in _fields(type, "", 0)}
    return Struct(largest.name, largest.size, dict(sorted(fields.items(), key=lambda each: each[1].offset)))


def _fields(type: Node, path: str, offset: int) -> Iterator[tuple[str, Field]]:
    shape, item = tuple[int, ...](), type
    while item.tag == "array_type" and not item.held:
        shape, item = (*shape, *item.shape), item.target
    if element := item.element or (u64 if item.is_pointer else None):
        yield path, Field(offset, element, shape)
    elif shape:
        for number, index in enumerate(np.ndindex(shape)):
            yield from _fields(item, path + "".join(f"[{n}]" for n in index), offset + number * item.size)
    else:
        yield from ((f"{path}.<bits {at}>", Field(offset + at, u8, ())) for at in type.bit_fields)
        for name, at, member in type.members:
            yield from _fields(member, f"{path}.{name}" if name else path, offset + at)
