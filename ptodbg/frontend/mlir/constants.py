"""The numbers that a literal stands for, once its type is known. A ValueError says that it does not fit."""

from __future__ import annotations

import re
from collections.abc import Mapping
from math import isnan, prod

import numpy as np

from ptodbg.frontend.mlir.tokens import number, split_bracket
from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Element
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.ops import Hexadecimal, Item, NaN, Unread
from ptodbg.program.types import ScalarType, TensorType, Type, ViewType

_MAX_SPARSE_ELEMENTS = 1 << 24
_ALIGNMENT_BYTES = 4
"""A resource starts with the alignment that it asks for."""
_RESOURCE = re.compile(r'("[^"]*"|[\w$.-]+)\s*:\s*"0x([0-9A-Fa-f]*)"')


class Elements(str):
    """A `dense<...>`, `sparse<...>` or `dense_resource<...>`, until its type is known."""


def resources_in(metadata: str) -> dict[str, str]:
    """The hex digits of each blob in a file's `{-# ... #-}`, by name."""
    return {name.strip('"'): digits for name, digits in _RESOURCE.findall(metadata)}


def typed_literal(value: Item, type: Type, resources: Mapping[str, str]) -> Item:
    """A tensor's is a flat list of numbers, in which one number alone fills it."""
    if isinstance(type, ScalarType):
        return _scalar(value, type.element)
    if not (isinstance(value, Elements) and isinstance(type, TensorType | ViewType)):
        return value
    (form, inside), shape = split_bracket(value), tuple(size or 0 for size in type.sizes)
    if form == "dense":
        return _dense(inside, type.element, prod(shape))
    if form == "sparse":
        return _sparse(inside, type.element, shape)
    if (digits := resources.get(inside.strip('"'))) is None:
        return Unread(f"the text leaves out the data of {value}")
    return _from_bytes(bytes.fromhex(digits)[_ALIGNMENT_BYTES:], type.element, prod(shape))


def _scalar(value: Item, element: Element) -> Item:
    if isinstance(value, Hexadecimal) and element.is_float and not element.is_packed:
        return _from_bytes(value.to_bytes(element.size, "little"), element, 1)[0]
    return value


def _words(text: str) -> list[str]:
    return re.findall(r"[^\[\],\s]+", text)


def _dense(text: str, element: Element, count: int) -> list[Item]:
    if text.startswith('"0x'):
        return _from_bytes(bytes.fromhex(text[3:-1]), element, count)
    numbers = [_scalar(number(word), element) for word in _words(text)]
    if None in numbers or (text.startswith("[") and len(numbers) < count):
        raise ValueError
    return numbers


def _from_bytes(data: bytes, element: Element, count: int) -> list[Item]:
    raw = np.frombuffer(data, np.uint8)
    if element.kind == "bool":
        # MLIR prints eight to a byte, the first in the lowest bit. A resource has a byte for each.
        is_packed = raw.size == ceil_div(count, 8)
        if not (is_packed or raw.size == count or data in (b"\0", b"\xff")):
            raise ValueError
        return list(map(bool, np.unpackbits(raw, count=count, bitorder="little") if is_packed else raw))
    with np.errstate(invalid="ignore"):
        numbers: list[Item] = decode(raw.view(element.dtype), element).tolist()
    if not element.is_float or element.is_packed:
        return numbers
    codes = raw.view(element.unsigned.dtype).tolist()
    return [NaN(bits) if isnan(each) else each for each, bits in zip(numbers, codes, strict=True)]


def _sparse(text: str, element: Element, shape: tuple[int, ...]) -> Item:
    """`indices, values`: zeros everywhere else. One number alone stands for each index, or each value."""
    if prod(shape) > _MAX_SPARSE_ELEMENTS:
        return Unread(f"ptodbg reads a sparse constant of at most {_MAX_SPARSE_ELEMENTS} elements")
    numbers: list[Item] = [0] * prod(shape)
    if not text:
        return numbers
    where, _, what = re.split(r"(,)\s*(?=\[[^\[\]]*\]$|[^\[\],]+$)", text)
    indices = np.array([int(word) for word in _words(where)] * (1 if "[" in where else len(shape)), np.int64)
    positions = np.ravel(np.ravel_multi_index(tuple(indices.reshape(-1, len(shape)).T), shape))
    values = _dense(what, element, positions.size)
    for position, value in zip(
        positions, values * positions.size if len(values) == 1 else values, strict=True
    ):
        numbers[position] = value
    return numbers
