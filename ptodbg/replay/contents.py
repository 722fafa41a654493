"""What a name holds at one moment, copied out of the machine with all that is known of each element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field, replace
from functools import lru_cache
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from ptodbg.machine.bits import BitPlace
from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.events import Access
from ptodbg.machine.memory import NEVER_WRITTEN, Place
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Array, Element
from ptodbg.program import types
from ptodbg.program.findings import UsageError
from ptodbg.program.immutable import immutable
from ptodbg.program.ops import Variable
from ptodbg.replay.locator import Held, Locator, Moment

Form = Literal["scalar", "tile", "memory", "access", "tensor", "register", "mask", "threads", "handle"]
"""An `access` is what a step reached, and its cells that are not valid are those that the step left alone."""
MAX_ELEMENTS = 1 << 30
_MOST_MARKED = 1 << 22


class Look(NamedTuple):
    """When a value is looked at, and how much of it."""

    moment: Moment
    writes: Sequence[Access] = ()
    """Those of the last step."""
    most: int | None = None
    """Of a view or pointer with more elements, only the leading corner is read."""


@immutable
class Contents:
    name: str
    form: Form
    description: str
    element: Element
    stored: Array
    valid: Array
    defined: Array
    never_written: Array
    just_written: Array
    place: Place | None = field(default=None, repr=False)
    """Where it is, if in memory."""
    mask_bits: Array | None = field(default=None, repr=False)
    """For a mask, whose elements are its lanes: all 256 bits."""
    labels: tuple[Array, ...] | None = field(default=None, repr=False)
    """For a slice: along each axis, the indices that its elements have in the whole."""
    locator: Locator | None = field(default=None, repr=False)
    """None for what an expression has computed."""
    active: Array | None = field(default=None, repr=False)
    """For the form `threads`, whose first axis counts them: which are active."""
    logical: types.LogicalType | None = field(default=None, repr=False)
    """For a whole logical vector or mask: its type, which may say what registers hold it."""

    @classmethod
    def of_array(
        cls, name: str, form: Form, description: str, stored: Array, element: Element, **where: Any
    ) -> Contents:
        """All valid and defined. `where` may give its place and its locator."""
        yes, no = everywhere(True, stored.shape), everywhere(False, stored.shape)
        return cls(name, form, description, element, stored, yes, yes, no, no, **where)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape

    @property
    def numbers(self) -> Array:
        return decode(self.stored, self.element)

    def unpacked(self) -> Contents:
        """With a number an element, in a type that NumPy has."""
        if self.element.table is None and self.element not in (elements.complex32, elements.bf16x2):
            return self
        numbers = self.numbers
        widened = self._split(2, f"{self.name}.unpacked") if self.element.is_packed else self
        return replace(widened, stored=numbers, element=elements.BY_DTYPE[numbers.dtype])

    def bits(self) -> Contents:
        """Each element as its bits, the lowest first, along the last axis."""
        if self.element.kind == "bool":
            return self
        raw = np.ascontiguousarray(self.stored).view(np.uint8)
        bits = np.unpackbits(raw, axis=-1, bitorder="little").view(np.bool_)
        return replace(
            self._split(self.element.bits, f"{self.name}.bits"),
            form="tensor",
            description=f"{types.format_shape(bits.shape)} i1",
            element=elements.i1,
            stored=bits,
        )

    def _split(self, parts: int, name: str) -> Contents:
        split = self.rearranged(lambda array: np.atleast_1d(array).repeat(parts, -1))
        locator = self.locator and self.locator.regrouped(self.element.bits // parts, split.shape, name)
        return replace(split, locator=locator)

    def rearranged(self, function: Any, name: str | None = None) -> Contents:
        arrays = ("stored", "valid", "defined", "never_written", "just_written")
        changes: dict[str, Any] = {array: np.asarray(function(getattr(self, array))) for array in arrays}
        changes["locator"] = self.locator and self.locator.rearranged(function, self.name)
        changes |= dict.fromkeys(("place", "mask_bits", "labels", "active", "logical"))
        return replace(self, name=name or self.name, **changes)

    @property
    def is_vector(self) -> bool:
        """Whether it is a register's lanes, or a logical vector's."""
        return self.form == "register" or (self.logical is not None and self.form != "mask")

    def valid_part(self) -> Contents:
        if self.form != "tile" or self.valid.all():
            return self
        rows, cols = (int(self.valid.any(axis).sum()) for axis in (1, 0))
        return self.rearranged(lambda array: array[:rows, :cols])


@lru_cache(maxsize=256)
def everywhere(truth: bool, shape: tuple[int, ...]) -> Array:
    return np.broadcast_to(truth, shape)


def contents_of(variable: Variable, value: Any, born: int | None, look: Look) -> Contents:
    """`born` is the step that gave the variable its value, if that is known."""
    name, type = variable.name, variable.type
    if isinstance(value, Tile):
        text = _tile_text(value.type, value.offset if value.buffer.is_whole_memory else None)
        valid = everywhere(True, value.shape)
        if value.valid != value.shape:
            valid = np.zeros(value.shape, np.bool_)
            valid[: value.valid[0], : value.valid[1]] = True
        return replace(in_memory(name, text, value.whole, look._replace(most=None)), form="tile", valid=valid)
    if isinstance(value, View):
        noun = "memref" if getattr(type, "spelling", "") == "memref" else "view"
        text = f"{types.format_shape(value.shape)} {value.element} {noun}"
        return in_memory(name, f"{text} of {address(value.pointer)}".lstrip(), value.place, look)
    if isinstance(value, Cells):
        return _of_cells(variable, value, born, look.moment)
    if isinstance(type, types.ScalarType):
        cells = Cells(np.array(value, type.element.dtype), type.element)
        locator = _held_at(variable, cells, born, look.moment)
        return Contents.of_array(name, "scalar", str(type), cells.values, type.element, locator=locator)
    return Contents.of_array(name, "handle", str(type), np.zeros(0, np.uint8), elements.u8)


@lru_cache(maxsize=256)
def _tile_text(type: types.TileType, offset: int | None) -> str:
    where = "" if offset is None else f" at {offset:#x}"
    return str(type).replace(f" in {type.space}", f" in {type.space}{where}")


def address(pointer: Pointer) -> str:
    buffer = pointer.buffer
    if buffer.is_whole_memory:
        return f"{buffer.space} at {pointer.offset:#x}"
    return f"{buffer.name}{f' + {pointer.offset} bytes' if pointer.offset else ''} in {buffer.space}"


def in_memory(name: str, description: str, place: Place, look: Look) -> Contents:
    if look.most and prod(place.shape) > look.most and place.is_strided and place.shape == place.sizes:
        corner = leading_corner(place.shape, look.most)
        place = Place(place.buffer, place.element, place.start, corner, place.strides, owner=place.owner)
        description += f"; only its first {types.format_shape(corner)} are shown"
    if prod(place.shape) > MAX_ELEMENTS:
        raise UsageError(f"{name} has over {MAX_ELEMENTS} elements, which is more than ptodbg can show")
    fits = place.low >= 0 and place.high <= place.buffer.size
    inside = everywhere(True, place.shape) if fits else place.inside()
    stored, shadow = (place if fits else place.where(inside)).load()
    locator = Locator.of_place(place, look.moment)
    contents = Contents.of_array(
        name, "memory", description, stored, place.element, place=place, locator=locator
    )
    if shadow is not None or not fits:
        shadow = np.zeros(place.shape, np.uint8) if shadow is None else shadow
        never = np.frombuffer(bytes([NEVER_WRITTEN]) * shadow.itemsize, shadow.dtype)[0]
        contents = replace(
            contents, valid=inside, defined=(shadow == 0) & inside, never_written=shadow == never
        )
    near = [write.place for write in look.writes if may_overlap(write.place, place)]
    if near and stored.size <= _MOST_MARKED:
        contents = replace(contents, just_written=touched(place, near))
    return contents


def leading_corner(shape: tuple[int, ...], most: int) -> tuple[int, ...]:
    """The sizes of a corner with at most that many elements: whole rows, unless only a few would fit."""
    rows = min(prod(shape[:-1]), 256)
    corner = [min(shape[-1], max(most // rows, 1))]
    for size in reversed(shape[:-1]):
        corner.insert(0, min(size, max(most // prod(corner), 1)))
    return tuple(corner)


def may_overlap(one: Place, other: Place) -> bool:
    return one.buffer is other.buffer and one.low < other.high and other.low < one.high


def touched(place: Place, by: Sequence[Place]) -> Array:
    """Which of its elements have a byte, or for single bits their bit, in one of those places."""
    if isinstance(place, BitPlace) and all(isinstance(each, BitPlace) for each in by):
        bits = [
            e.positions if e.active is None else e.positions[e.active] for e in by if isinstance(e, BitPlace)
        ]
        return np.isin(place.positions, np.concatenate(bits, axis=None))
    if any(each.is_solid and each.low <= place.low and place.high <= each.high for each in by):
        return everywhere(True, place.shape)
    offsets, found = place.offsets(), np.zeros(place.shape, np.bool_)
    for each in by:
        if each.is_solid:
            found |= (each.low < offsets + place.element.size) & (offsets < each.high)
        elif each.high:
            starts = np.sort(
                each.offsets() if each.active is None else each.offsets()[each.active], axis=None
            )
            before = np.searchsorted(starts, offsets + place.element.size) - 1
            found |= (before >= 0) & (offsets < starts[before] + each.element.size)
    return found


def _held_at(variable: Variable, cells: Cells, born: int | None, moment: Moment) -> Locator | None:
    made = cells.origin if isinstance(cells.origin, Made) else born is not None and Made(born, variable.slot)
    stride = variable.type.lane_bytes if isinstance(variable.type, types.MaskType) else 1
    return Locator.of_held(Held(variable, made, cells), moment, stride or 1) if made else None


def _of_cells(variable: Variable, cells: Cells, born: int | None, moment: Moment) -> Contents:
    forms: dict[Any, Form] = {
        types.RegisterType: "register",
        types.MaskType: "mask",
        types.VectorMaskType: "mask",
        types.ScalarType: "scalar",
    }
    type = variable.type
    shown = replace(type, sizes=cells.shape) if isinstance(type, types.TensorType) else type
    form = forms.get(type.__class__, "tensor")
    contents = Contents.of_array(variable.name, form, str(shown), cells.values.copy(), cells.element)
    is_new = everywhere(born == moment.position > 0, cells.shape)
    contents = replace(contents, defined=~cells.undefined_array, just_written=is_new)
    if isinstance(type, types.MaskType):
        stride = type.lane_bytes or 1
        contents = replace(contents.rearranged(lambda bits: bits[::stride]), mask_bits=cells.values)
    elif isinstance(type, types.LogicalType):
        contents = replace(contents, logical=type)
    return replace(contents, locator=_held_at(variable, cells, born, moment))
