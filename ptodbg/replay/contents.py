"""What a name holds at one moment, copied out of the machine with all that is known of each element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ptodbg.machine.cells import Cells
from ptodbg.machine.events import Access
from ptodbg.machine.memory import NEVER_WRITTEN, Place
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.numerics import elements
from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Array, Element
from ptodbg.program import types
from ptodbg.program.findings import UsageError

Form = Literal["scalar", "tile", "memory", "tensor", "register", "mask", "handle"]
MAX_ELEMENTS = 1 << 30


@dataclass(frozen=True)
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

    @classmethod
    def of_array(cls, name: str, form: Form, description: str, stored: Array, element: Element) -> Contents:
        yes, no = (np.broadcast_to(truth, stored.shape) for truth in (True, False))
        return cls(name, form, description, element, stored, yes, yes, no, no)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape

    @property
    def numbers(self) -> Array:
        return decode(self.stored, self.element)

    def unpacked(self) -> Contents:
        """With a number an element, in a type that NumPy has."""
        if self.element.table is None and self.element is not elements.complex32:
            return self
        numbers = self.numbers
        widened = self.rearranged(lambda array: array.repeat(2, -1)) if self.element.is_packed else self
        return replace(widened, stored=numbers, element=elements.BY_DTYPE[numbers.dtype])

    def rearranged(self, function: Any, name: str | None = None) -> Contents:
        arrays = ("stored", "valid", "defined", "never_written", "just_written")
        changes: dict[str, Any] = {array: np.asarray(function(getattr(self, array))) for array in arrays}
        return replace(self, name=name or self.name, place=None, mask_bits=None, labels=None, **changes)

    def valid_part(self) -> Contents:
        if self.form != "tile" or self.valid.all():
            return self
        rows, cols = (int(self.valid.any(axis).sum()) for axis in (1, 0))
        return self.rearranged(lambda array: array[:rows, :cols])


def contents_of(name: str, type: types.Type, value: Any, writes: Sequence[Access], is_new: bool) -> Contents:
    """`writes` are those of the last step, and `is_new` says whether that step made the value."""
    if isinstance(value, Tile):
        where = f" at {value.offset:#x}" if value.buffer.is_whole_memory else ""
        text = str(value.type).replace(f" in {value.type.space}", f" in {value.type.space}{where}")
        valid = np.zeros(value.shape, np.bool_)
        valid[: value.valid[0], : value.valid[1]] = True
        return replace(in_memory(name, text, value.whole, writes), form="tile", valid=valid)
    if isinstance(value, View):
        noun = "memref" if getattr(type, "spelling", "") == "memref" else "view"
        text = f"{types.format_shape(value.shape)} {value.element} {noun}"
        return in_memory(name, f"{text} of {address(value.pointer)}".lstrip(), value.place, writes)
    if isinstance(value, Cells):
        return _of_cells(name, type, value, is_new)
    if isinstance(type, types.ScalarType):
        return Contents.of_array(name, "scalar", str(type), np.array(value, type.element.dtype), type.element)
    return Contents.of_array(name, "handle", str(type), np.zeros(0, np.uint8), elements.u8)


def address(pointer: Pointer) -> str:
    buffer = pointer.buffer
    if buffer.is_whole_memory:
        return f"{buffer.space} at {pointer.offset:#x}"
    return f"{buffer.name}{f' + {pointer.offset} bytes' if pointer.offset else ''} in {buffer.space}"


def in_memory(name: str, description: str, place: Place, writes: Sequence[Access]) -> Contents:
    if np.prod(place.shape, dtype=float) > MAX_ELEMENTS:
        raise UsageError(f"{name} has over {MAX_ELEMENTS} elements, which is more than ptodbg can show")
    fits = place.low >= 0 and place.high <= place.buffer.size
    inside = np.broadcast_to(True, place.shape) if fits else place.inside()
    stored, shadow = (place if fits else place.where(inside)).load()
    contents = replace(Contents.of_array(name, "memory", description, stored, place.element), place=place)
    if shadow is not None or not fits:
        shadow = np.zeros(place.shape, np.uint8) if shadow is None else shadow
        never = np.frombuffer(bytes([NEVER_WRITTEN]) * shadow.itemsize, shadow.dtype)[0]
        contents = replace(
            contents, valid=inside, defined=(shadow == 0) & inside, never_written=shadow == never
        )
    near = [
        w.place
        for w in writes
        if w.place.buffer is place.buffer and w.place.low < place.high and place.low < w.place.high
    ]
    if near and stored.size <= 1 << 22:
        written = np.concatenate([each.byte_offsets() for each in near])
        contents = replace(contents, just_written=np.isin(place.offsets(), written))
    return contents


def _of_cells(name: str, type: types.Type, cells: Cells, is_new: bool) -> Contents:
    forms: dict[Any, Form] = {
        types.RegisterType: "register",
        types.MaskType: "mask",
        types.ScalarType: "scalar",
    }
    form = forms.get(type.__class__, "tensor")
    shown = replace(type, sizes=cells.shape) if isinstance(type, types.TensorType) else type
    contents = Contents.of_array(name, form, str(shown), cells.values.copy(), cells.element)
    contents = replace(
        contents, defined=~cells.undefined_array, just_written=np.broadcast_to(is_new, cells.shape)
    )
    if isinstance(type, types.MaskType):
        stride = type.lane_bytes or 1
        return replace(contents.rearranged(lambda bits: bits[::stride]), mask_bits=cells.values)
    return contents
