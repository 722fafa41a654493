"""One value as the browser draws it: its planes of bits and states, and the locator of its cells."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import prod
from typing import Any, TypeAlias

import numpy as np

from ptodbg.machine.bits import BitPlace
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Tile
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents, leading_corner
from ptodbg.replay.execution import Execution
from ptodbg.replay.locator import Locator
from ptodbg.views.cells import MOST_CELLS, State, digest, number_text, reread, states, texts
from ptodbg.views.masks import decoded_by_name, mask_written_under
from ptodbg.views.registers import registers_behind
from ptodbg.views.source import indexable

Json: TypeAlias = dict[str, Any]
Keep: TypeAlias = Callable[["Card"], Any]
"""Gives what stands for a card's planes in JSON: a widget sends their bytes, and a page stores them."""


@dataclass(frozen=True)
class Card:
    contents: Contents
    role: str = ""
    is_result: bool = False
    active: Array | None = None
    """The lanes that a mask let through."""
    differs: Array | None = None
    """The cells that are not as expected."""

    @classmethod
    def of_text(cls, name: str, text: str, role: str = "", is_result: bool = False) -> Card:
        return cls(
            Contents.of_array(name, "handle", text, np.zeros(0, np.uint8), elements.u8), role, is_result
        )

    @cached_property
    def _fitted(self) -> Contents:
        contents = self.contents
        if contents.stored.size > MOST_CELLS:
            corner = leading_corner(contents.shape, MOST_CELLS)
            description = f"{contents.description}; only its first {format_shape(corner)} are shown"
            part = contents.rearranged(lambda array: array[tuple(map(slice, corner))])
            contents = replace(part, description=description)
        if contents.element is elements.bf16x2 and contents.shape:
            return reread(contents, elements.bf16)
        if contents.element.kind == "complex" and contents.shape:
            return reread(contents, elements.COMPLEX_PARTS[contents.element])
        return contents

    @cached_property
    def drawn(self) -> Contents:
        """With one real number a cell. The browser names a cell by its number in this."""
        return self._fitted.unpacked() if self._fitted.element.is_packed else self._fitted

    @cached_property
    def halves(self) -> list[Card]:
        return [Card(half) for half in registers_behind(self.contents)]

    def planes(self) -> dict[str, Array]:
        bits, shape = self._fitted.stored, self.drawn.shape or (1,)
        if self._fitted.element.is_packed:
            bits = np.stack([bits & 15, bits >> 4], axis=-1)
        state = states(self.drawn)
        active = self.contents.active if self.active is None else self.active
        planes = {"bits": bits, "states": state, "active": active, "differs": self.differs}
        written = self.drawn.just_written & self.drawn.valid
        if (state[written] > State.JUST_WRITTEN).any():
            planes["written"] = written
        shaped = {name: _per_cell(plane, shape) for name, plane in planes.items() if plane is not None}
        return shaped if self.contents.mask_bits is None else shaped | {"raw": self.contents.mask_bits}

    def as_json(self, keep: Keep) -> Json:
        contents = self._fitted
        card: Json = {"name": contents.name, "form": contents.form, "description": contents.description}
        card |= {"role": self.role, "isResult": self.is_result}
        if contents.form == "handle" or not contents.stored.size:
            return card | {"form": "handle"}
        if contents.form == "scalar":
            return card | {"text": scalar_text(contents), "hasWhy": contents.locator is not None}
        if contents.locator:
            card["locator"] = _locator_json(self.drawn)
        element, shape = contents.element, self.drawn.shape or (1,)
        card |= {"element": element.name, "size": element.size, "shape": shape, "planes": keep(self)}
        if element.size == 1 and (element.is_float or element.is_packed):
            card["table"] = _table(element)
        if contents.mask_bits is not None or (contents.logical and contents.form == "mask"):
            card["summary"] = digest(contents)
        if contents.place and isinstance(tile := contents.place.owner, Tile) and shape == tile.shape:
            layout = tile.type.layout
            card |= {"valid": tile.valid, "fractal": tile.storage.fractal_shape, "layout": str(layout)}
        return card | {"halves": [half.as_json(keep) for half in self.halves]}


def value_card(execution: Execution, text: str, most: int = MOST_CELLS) -> Card:
    """A packed compare mask is decoded, and a register comes with the mask under which it was made."""
    is_name = execution.expression(text).root == text
    return card_of(execution, execution.as_selected(text, most) if is_name else execution.evaluate(text))


def card_of(execution: Execution, contents: Contents) -> Card:
    return Card(decoded_by_name(execution, contents), active=mask_written_under(execution, contents))


def scalar_text(scalar: Contents) -> str:
    if not scalar.defined.all():
        return "undefined"
    return texts(scalar)[0] + ("" if scalar.valid.all() else " (outside the valid region)")


def _per_cell(plane: Array, shape: tuple[int, ...]) -> Array:
    """A lane of complex or packed numbers is drawn as two cells."""
    parts = prod(shape) // plane.size
    return (plane if parts == 1 else plane.repeat(parts)).reshape(shape)


@lru_cache
def _table(element: Element) -> list[str]:
    """The text of each code."""
    codes = np.arange(256, dtype=np.uint8).view(element.dtype)
    numbers = decode(codes, element) if element.table is None else element.table
    return [number_text(number, element) for number in numbers]


def _locator_json(contents: Contents) -> Json:
    locator, place = contents.locator, contents.place
    assert locator
    result: Json = {"name": indexable(locator.name or contents.name), "width": locator.width}
    result |= locator.moment._asdict()
    if locator.pick:
        result["indices"] = [_field(np.atleast_1d(axis)) for axis in locator.indices]
    if isinstance(locator.within, Place):
        result |= {"buffer": locator.within.buffer.name, "addresses": _addresses(locator, place)}
    return result


def _addresses(locator: Locator, place: Place | None) -> Json:
    if place and place.is_strided and not isinstance(place, BitPlace):
        return {"base": 8 * place.start, "axes": _strided_axes(place.sizes, place.strides, place.shape)}
    return _field(np.atleast_1d(locator.addresses))


@lru_cache(maxsize=256)
def _strided_axes(sizes: tuple[int, ...], strides: tuple[int, ...], shape: tuple[int, ...]) -> Any:
    """Tiles of one type differ only in where they start."""
    axes = zip(np.indices(sizes, sparse=True), strides, strict=True)
    bits = sum((8 * index * stride for index, stride in axes), np.zeros((), np.int64))
    return _field(np.atleast_1d(bits.reshape(shape)))["axes"]


def _field(numbers: Array) -> Json:
    """An integer for each cell: a base, plus for each axis a stride or a list. Else one list of all."""
    base = int(numbers.flat[0])
    rows = (np.moveaxis(numbers, axis, -1) for axis in range(numbers.ndim))
    lines = [each[(0,) * (numbers.ndim - 1)] - base for each in rows]
    if not np.array_equal(sum(np.ix_(*lines), base), numbers):
        return {"base": 0, "axes": [numbers.ravel().tolist()]}
    strides = [int(line[min(1, line.size - 1)]) for line in lines]
    axes = [
        stride if np.array_equal(line, stride * np.arange(line.size)) else line.tolist()
        for line, stride in zip(lines, strides, strict=True)
    ]
    return {"base": base, "axes": axes}
