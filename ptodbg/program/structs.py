"""The layout of a C++ struct that a kernel takes, so that it can be given and shown field by field."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from ptodbg.numerics.elements import Element
from ptodbg.program.types import format_shape

STRUCT = "ptodbg.struct"
"""The attribute of a parameter that is or points to one."""
TILING = "ptodbg.tiling"
"""The attribute of a parameter that the kernel reads its tiling from, which is never generated."""
WORKSPACE = "ptodbg.workspace"
"""The attribute of a parameter that holds nothing unless the user gives it."""
TENSOR_LIST = "ptodbg.tensor_list"
"""The attribute of a parameter that the kernel reads as a list of tensors."""
ACCESSED_AS = "ptodbg.accessed_as"
"""The attribute of an untyped pointer parameter that lists the element types that the kernel gives it."""


class Field(NamedTuple):
    """A number, or an array of them."""

    offset: int
    element: Element
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return prod(self.shape) * self.element.size

    def __str__(self) -> str:
        return f"{format_shape(self.shape)} {self.element}".lstrip()


class Struct(NamedTuple):
    name: str
    size: int
    fields: dict[str, Field]
    """By path, as in `.parts[1].count`."""

    def path_at(self, offset: int) -> str | None:
        for path, field in self.fields.items():
            if field.offset <= offset < field.offset + field.size:
                is_row = len(field.shape) == 1
                return f"{path}[{(offset - field.offset) // field.element.size}]" if is_row else path
        return None
