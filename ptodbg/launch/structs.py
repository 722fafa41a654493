"""A struct's bytes from its fields. What is not given is undefined, and never made up."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ptodbg.launch import supplied
from ptodbg.launch.parts import Parts
from ptodbg.launch.supplied import Supplied
from ptodbg.machine.memory import DEFINED, NEVER_WRITTEN, POISON, Buffer
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.findings import UsageError, did_you_mean, either
from ptodbg.program.structs import Field, Struct
from ptodbg.program.types import Space, format_shape

_MOST_LISTED = 60


def not_given(name: str, struct: Struct | None) -> UsageError:
    what = f"{name} is the kernel's tiling, which ptodbg does not invent."
    if struct is None:
        return UsageError(
            f"{what} The kernel casts it to no struct, so give its bytes: --arg {name}=FILE.bin"
        )
    paths = _named(struct)
    lines = [f"\n  {path[1:]}: {struct.fields[path]}" for path in paths[:_MOST_LISTED]]
    lines += [f"\n  and {len(paths) - _MOST_LISTED} more"] if paths[_MOST_LISTED:] else []
    ways = f"--arg {name}{next(iter(paths), '.FIELD')}=…, {name}=FILE.json or {name}=FILE.bin"
    return UsageError(f"{what} Give the fields of {struct.name} with {ways}:{''.join(lines)}")


def filled(name: str, struct: Struct, parts: Parts) -> tuple[Buffer, list[str]]:
    """With the fields that are left undefined, wholly or in part."""
    whole = _bytes_of(name, parts.whole, struct.size)
    data = np.zeros(max(struct.size, whole.size), np.uint8)
    shadow = np.full(data.size, DEFINED, np.uint8)  # Padding is, since kernels copy structs by the word.
    for field in struct.fields.values():
        data[_span(field)], shadow[_span(field)] = POISON, NEVER_WRITTEN
    data[: whole.size], shadow[: whole.size] = whole, DEFINED
    for path in sorted(parts.by_path, key=len):  # An item after its array.
        for field in _fields_at(name, struct, path, value := parts.by_path[path]):
            for offset, stored in _rows(name + path, field, value):
                span = slice(offset, offset + stored.nbytes)
                data[span], shadow[span] = stored.reshape(-1).view(np.uint8), DEFINED
    left = {name + path: shadow[_span(struct.fields[path])] for path in _named(struct)}
    missing = [path if each.all() else f"part of {path}" for path, each in left.items() if each.any()]
    return Buffer(name, Space.GM, data, shadow if shadow.any() else None), missing


def _named(struct: Struct) -> list[str]:
    """Bit-fields can be given only as bytes."""
    return [path for path in struct.fields if "<" not in path]


def _span(field: Field) -> slice:
    return slice(field.offset, field.offset + field.size)


def _bytes_of(name: str, whole: Supplied | None, size: int) -> Array:
    if isinstance(whole, np.ndarray):
        return supplied.as_bytes(whole).data
    if isinstance(whole, supplied.Raw):
        return whole.data
    if whole not in (None, "zeros"):
        raise UsageError(f"fields of {name} can be laid only over a file, an array or zeros")
    return np.zeros(size if whole else 0, np.uint8)


def _fields_at(name: str, struct: Struct, path: str, value: Supplied) -> list[Field]:
    """One, or for `zeros` all those of an inner struct."""
    stem = path
    while stem not in struct.fields and (index := re.search(r"\[\d{1,9}\]$", stem)):
        stem = stem[: index.start()]
    if field := struct.fields.get(stem):
        for number in map(int, re.findall(r"\d+", path[len(stem) :])):
            if not field.shape or number >= field.shape[0]:
                raise UsageError(f"there is no {name}{path}, since {name}{stem} is {struct.fields[stem]}")
            row = Field(0, field.element, field.shape[1:])
            field = row._replace(offset=field.offset + number * row.size)
        return [field]
    inner = [each for each in struct.fields if each.startswith((f"{path}.", f"{path}["))]
    if inner and isinstance(value, str) and value == "zeros":
        return [struct.fields[each] for each in inner]
    if inner:
        raise UsageError(f"{name}{path} has fields of its own. Give each, such as {name}{inner[0]}")
    known = [each[1:] for each in _named(struct)]
    hint = did_you_mean(path[1:], known) or f"It has {either(known[:_MOST_LISTED], 'and')}."
    raise UsageError(f"{name} is a {struct.name}, which has no field {path.removeprefix('.')}. {hint}")


def _rows(name: str, field: Field, value: Supplied) -> Iterator[tuple[int, Array]]:
    """An array may be given only its first items, as a shape is for a tensor of lower rank."""
    if isinstance(value, supplied.Raw) or (isinstance(value, str) and value == "arange"):
        raise UsageError(f"{name} is {field}, and takes a number or a list")
    if isinstance(value, str):
        value = np.array(int(value == "ones"))
    numbers = value.numbers if isinstance(value, supplied.Literal) else value
    numbers = np.broadcast_to(numbers, field.shape) if not numbers.ndim else numbers
    if numbers.ndim != len(field.shape) or np.greater(numbers.shape, field.shape).any():
        raise UsageError(f"{name} is {field}, but it is given {format_shape(numbers.shape)} numbers")
    stored = _stored(name, numbers, field.element)
    for index in np.ndindex(stored.shape[:-1]):
        first = int(np.ravel_multi_index((*index, 0), field.shape)) if index else 0
        yield field.offset + first * field.element.size, np.ascontiguousarray(stored[index])


def _stored(name: str, numbers: Array, element: Element) -> Array:
    """Unlike MLIR's, these integers have a sign."""
    if element.is_integer or element.kind == "bool":
        for number in numbers.ravel().tolist():
            if isinstance(number, complex) or number % 1 != 0 or element.wrap(int(number)) != number:
                raise UsageError(f"{name} is {element}, which cannot hold {number}")
    return supplied.as_elements(name, supplied.Literal(np.array(numbers)), element)
