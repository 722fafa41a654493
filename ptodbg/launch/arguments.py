"""Giving each parameter of the entry a value: supplied, filled in as the runtime would, or generated."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.values import constant_value
from ptodbg.launch import generated, structs, supplied
from ptodbg.launch.arrays import is_opaque, viewed_as
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.parts import Parts
from ptodbg.launch.runtime import Filling
from ptodbg.launch.supplied import Supplied
from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.core import MAX_BUFFER_BYTES, Core
from ptodbg.machine.memory import Buffer, dense_strides
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Array, Element
from ptodbg.program import types
from ptodbg.program.findings import Assumption, UsageError, either
from ptodbg.program.ops import DEFAULT_INPUT, GUESSED_TYPE, UNTYPED_INPUT, Variable
from ptodbg.program.structs import ACCESSED_AS, STRUCT, TENSOR_LIST, TILING, WORKSPACE
from ptodbg.program.types import Size, Space, format_shape

DEFAULT_SIZE = 16
"""For a size that neither the program nor the user gives."""
_MOST_NAMED = 8

Guess: TypeAlias = Literal["type", "raw", "endless", "default size", "likely size", "whole tile"]


@dataclass(eq=False)
class Argument:
    position: int
    variable: Variable
    origin: Literal["supplied", "runtime", "generated", "unwritten"]
    value: Any = None
    """A function of the core, where the runtime gives each its own."""
    shape: tuple[int, ...] | None = None
    """Of the data behind a pointer, where the user said."""
    guesses: set[Guess] = field(default_factory=set)
    """The kinds of guess that went into it, which are said together with those of the others."""
    assumptions: list[Assumption] = field(default_factory=list)
    listed: list[Supplied] = field(default_factory=list)
    """What is given for each tensor, if it is a list of them."""

    @property
    def buffer(self) -> Buffer | None:
        return getattr(self.value, "buffer", None)

    def value_on(self, core: Core) -> Any:
        return self.value(core) if callable(self.value) else self.value


@dataclass
class Request:
    """What is known of one argument."""

    position: int
    variable: Variable
    offered: Supplied | Parts | None
    shape: tuple[int, ...] | None
    element: Element | None
    """What the user says that its elements are."""
    options: LaunchOptions
    is_only_written: bool = False
    """A snippet's destination or scratch tile, which starts as the chip's memory does."""
    is_snippet: bool = False
    filling: Filling | None = None
    plausible: int = 1
    """What it is generated as, if it is an integer."""
    likely_sizes: dict[int, int] = field(default_factory=dict)
    """By axis, for the sizes that neither the program nor the user gives."""
    guesses: set[Guess] = field(default_factory=set)
    assumptions: list[Assumption] = field(default_factory=list)
    given: Supplied | None = field(init=False, default=None)
    parts: Parts | None = field(init=False, default=None)
    """Of a struct or a list, in place of `given`."""

    def __post_init__(self) -> None:
        if not isinstance(self.offered, Parts):
            self.given = self.offered
        elif UNTYPED_INPUT in self.variable.attributes:
            self.parts = self.offered
        else:
            self.given = self.offered.stacked(self.name)
        if self.offered is None and WORKSPACE in self.variable.attributes:
            self.filling = "unwritten"

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def draw(self) -> tuple[int, int]:
        """What its generated values depend on."""
        return self.options.seed, self.position - self.options.shift

    @property
    def is_endless(self) -> bool:
        """A kernel's `memref<?xf16>` is a pointer in all but name, so a generated one has no end."""
        type = self.variable.type
        is_flat = isinstance(type, types.ViewType) and type.sizes == (None,) and not type.offset
        is_dense = getattr(type, "strides", None) in (None, (), (None,), (1,))
        return is_flat and is_dense and self.shape is None and not self.is_snippet

    @property
    def is_bare_zero(self) -> bool:
        """The integer, with no shape: for a pointer, it may mean null."""
        given = self.given
        if not isinstance(given, supplied.Literal) or self.shape or self.options.first_release:
            return False
        return given.numbers.dtype.kind == "i" and given.numbers.tolist() == 0

    def given_shape(self) -> tuple[int, ...] | None:
        """Of a tensor or a view, if its input or `--shape` settles it."""
        type = self.variable.type
        assert isinstance(type, types.TensorType | types.ViewType)
        array = self.array(type.element)
        given = self.shape if array is None else array.shape
        return None if given is None else self.fit(type.sizes, given)

    @property
    def _takes_bytes(self) -> bool:
        return UNTYPED_INPUT in self.variable.attributes and not self.options.first_release

    def odd_bytes(self, element: Element) -> Array | None:
        """Those that make no whole number of the elements that the kernel casts an untyped pointer to."""
        array = self.given.data if isinstance(self.given, supplied.Raw) else self.given
        if (
            self._takes_bytes
            and not self.shape
            and isinstance(array, np.ndarray)
            and array.nbytes % element.size
        ):
            return supplied.as_bytes(array).data
        return None

    def array(self, element: Element) -> Array | None:
        """What was given, unless it is a pattern that has no size of its own."""
        given = self.given
        if (
            given is None
            or isinstance(given, str)
            or (isinstance(given, supplied.Literal) and not given.numbers.ndim)
        ):
            return None
        if isinstance(given, supplied.Raw):
            self.guesses |= set() if STRUCT in self.variable.attributes else {"raw"}
        elif isinstance(given, np.ndarray) and self._takes_bytes:
            self._compare_with_kernels_type(given)
            is_its_type = given.dtype == element.dtype or supplied.element_of(given) is element
            given = given if is_its_type else supplied.as_bytes(given)
        elif isinstance(given, np.ndarray) and not self.options.first_release:
            given, self.assumptions = supplied.recognised(self.name, given, element)
        elif isinstance(given, np.ndarray) and is_opaque(given) and given.itemsize == element.size:
            given = viewed_as(given, element)
        array = supplied.as_elements(self.name, given, element)
        if self.shape is None:
            return array
        if array.size != prod(self.shape):
            raise UsageError(
                f"{self.name} is given {array.size} elements, but the shape {format_shape(self.shape)}"
            )
        return array.reshape(self.shape)

    def _compare_with_kernels_type(self, array: Array) -> None:
        own, accessed = supplied.element_of(array), self.variable.attributes.get(ACCESSED_AS, [])
        floats = sorted(str(each) for each in accessed if each.is_float)
        if own and floats and own not in accessed and (own.is_float or own.size > 2):
            what = f"{self.name} is given {own}, and the kernel takes those bytes as {either(floats, 'and')}."
            self.assumptions.append(Assumption(what, "If they are numbers, convert the array."))

    def pattern(self, element: Element) -> generated.Pattern:
        if isinstance(self.given, supplied.Literal):
            supplied.as_elements(self.name, self.given, element)
            return generated.constant(self.given.numbers.item(), element)
        if self.given is None:
            return generated.random(*self.draw, element)
        return (
            generated.counting(element)
            if self.given == "arange"
            else generated.constant(self.given == "ones", element)
        )

    def contents(self, element: Element, sizes: tuple[Size, ...]) -> Array:
        """An array that fits the sizes, of which some may be open."""
        array = self.array(element)
        if array is not None:
            return array.reshape(self.fit(sizes, array.shape))
        shape = self.fit(sizes, self.shape)
        return self.pattern(element)(0, prod(shape)).reshape(shape)

    def fit(self, sizes: tuple[Size, ...], given: tuple[int, ...] | None) -> tuple[int, ...]:
        if given is None:
            shape = tuple(self._open_size(axis) if size is None else size for axis, size in enumerate(sizes))
        elif len(sizes) == 1 and len(given) > 1:  # A flat parameter takes an array's rows one after another.
            return self.fit(sizes, (prod(given),))
        elif len(given) == 1 and sizes.count(None) <= 1:
            known = prod(size for size in sizes if size is not None)
            shape = tuple(given[0] // max(known, 1) if size is None else size for size in sizes)
        elif len(given) == len(sizes):
            shape = tuple(its if size is None else size for size, its in zip(sizes, given, strict=True))
        else:
            shape = tuple(size or 0 for size in sizes)
        is_flat = given is not None and len(given) == 1 and given[0] == prod(shape)
        if given is not None and not is_flat and [n for n in given if n != 1] != [n for n in shape if n != 1]:
            advice = f" Give its shape with --shape {self.position}=…" if None in sizes else ""
            raise UsageError(
                f"{self.name} is a {self.variable.type}, but its input is {format_shape(given)}.{advice}"
            )
        if not 0 <= prod(shape) <= MAX_BUFFER_BYTES // 8 or min(shape, default=0) < 0:
            raise UsageError(f"{self.name} is {format_shape(shape)}, which is beyond what ptodbg can hold")
        return shape

    def _open_size(self, axis: int) -> int:
        if not self.is_endless:
            self.guesses.add("likely size" if axis in self.likely_sizes else "default size")
        return self.likely_sizes.get(axis, DEFAULT_SIZE)


def make_argument(request: Request) -> Argument:
    variable, type = request.variable, request.variable.type
    _check_element(request)
    argument = Argument(request.position, variable, "generated" if request.given is None else "supplied")
    if request.filling:
        argument.origin = "unwritten" if request.filling == "unwritten" else "runtime"
        request.given = "zeros"
    if callable(request.filling):
        argument.value = request.filling
    elif isinstance(type, types.ScalarType):
        argument.value = _scalar(request, type)
    elif request.parts and STRUCT not in variable.attributes and next(iter(request.parts.by_path))[0] == "[":
        argument.origin, argument.listed = "supplied", request.parts.items(request.name)
    elif request.given is None and TENSOR_LIST in variable.attributes:
        name = request.name
        raise UsageError(
            f"{name} is a list of tensors. Give each: --arg '{name}[0]=a.npy' --arg '{name}[1]=b.npy'"
        )
    elif request.parts:
        argument.origin, argument.value = "supplied", _struct(request, request.parts)
    elif request.given is None and TILING in variable.attributes:
        raise structs.not_given(request.name, variable.attributes.get(STRUCT))
    elif isinstance(type, types.PointerType):
        buffer, argument.shape = _memory(request, type.element, type.space)
        buffer.may_be_null = request.is_bare_zero
        argument.value = Pointer(buffer, type.element)
    elif isinstance(type, types.ViewType):
        argument.value = _view(request, type)
    elif isinstance(type, types.TileType):
        if request.is_only_written and request.given is None:
            argument.origin = "unwritten"
        argument.value = _tile(request, type, fill=argument.origin != "unwritten")
    elif isinstance(type, types.TensorType | types.MaskType | types.RegisterType | types.LogicalType):
        argument.value = _cells(request, type)
    if argument.buffer:
        argument.buffer.is_argument = True
    if variable.attributes.get(GUESSED_TYPE) and not (request.shape and request.element):
        request.guesses.add("type")
    if not request.filling:
        argument.guesses, argument.assumptions = request.guesses, request.assumptions
    return argument


def _check_element(request: Request) -> None:
    """An array is converted to the parameter's type, but what is generated has that type from the start."""
    said, held = request.element, getattr(request.variable.type, "element", None)
    if said is None or held is None or isinstance(request.given, np.ndarray):
        return
    if not (said is held or (said.is_integer and held.is_integer and said.size == held.size)):
        raise UsageError(f"{request.name} holds {held}, but its shape says {said}")


def _scalar(request: Request, type: types.ScalarType) -> Any:
    if request.given is None:
        is_float = type.element.is_float
        made_up = generated.random_float(*request.draw) if is_float else request.plausible
        return constant_value(request.variable.attributes.get(DEFAULT_INPUT, made_up), type)
    value = request.contents(type.element, ())[()]
    return int(value) if value.dtype.kind in "iub" else value


def _struct(request: Request, parts: Parts) -> Pointer:
    name, struct = request.name, request.variable.attributes.get(STRUCT)
    if struct is None:
        what = f"the kernel casts {name} to no struct, so there is no {name}{next(iter(parts.by_path))}"
        raise UsageError(f"{what}. Give its bytes: --arg {name}=FILE.bin")
    buffer, missing = structs.filled(name, struct, parts)
    if missing:
        named = either(
            [
                *missing[:_MOST_NAMED],
                *([f"{len(missing) - _MOST_NAMED} more"] if missing[_MOST_NAMED:] else []),
            ],
            "and",
        )
        request.assumptions.append(Assumption(f"Not given, and so undefined: {named}.", "--arg gives each."))
    return Pointer(buffer, elements.u8)


def _memory(request: Request, element: Element, space: Space) -> tuple[Buffer, tuple[int, ...] | None]:
    if (data := request.odd_bytes(element)) is not None:
        return Buffer(request.name, space, data), None
    array = request.array(element)
    if array is not None:
        return Buffer(
            request.name, space, np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        ), array.shape
    size = None if request.shape is None else prod(request.fit(request.shape, None)) * element.size
    if size is None:
        request.guesses.add("endless")
    pattern = None if request.filling == "unwritten" else request.pattern(element)
    return generated.GeneratedBuffer(request.name, space, element, pattern, size), request.shape


def _view(request: Request, type: types.ViewType) -> View:
    element, space = type.element, type.space or Space.GM
    array = request.array(element)
    shape = request.fit(type.sizes, request.shape if array is None else array.shape)
    dense = dense_strides(shape)
    strides = tuple(
        usual if stride is None else stride
        for stride, usual in zip(type.strides or dense, dense, strict=False)
    )
    if strides == dense and not type.offset:
        is_open = request.is_endless
        request.shape = None if is_open else shape
        return View(
            _memory(request, element, space)[0],
            element,
            0,
            shape,
            strides,
            is_endless=is_open and array is None,
        )
    offset = (type.offset or 0) * element.size
    size = (
        offset + (1 + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))) * element.size
    )
    view = View(Buffer.unwritten(request.name, space, size), element, offset, shape, strides)
    view.lead = type.offset or 0
    view.place.store(request.contents(element, shape), None)
    return view


def _tile(request: Request, type: types.TileType, fill: bool) -> Tile:
    array = request.array(type.element)
    given = request.shape if array is None else array.shape
    is_whole = (
        given is not None and None not in type.valid_sizes and given in (type.shape, (prod(type.shape),))
    )
    open_to_full = tuple(
        limit if size is None else size for size, limit in zip(type.valid_sizes, type.shape, strict=True)
    )
    if not given and None in type.valid_sizes:
        request.guesses.add("whole tile")
    rows, cols = request.fit(type.shape if is_whole else type.valid_sizes if given else open_to_full, given)
    if rows > type.rows or cols > type.cols:
        raise UsageError(f"{request.name} is a {type}, but its input is {rows}×{cols}")
    buffer = Buffer.unwritten(request.name, type.space, request.fit((type.size,), None)[0])
    tile = Tile.at(type if is_whole else type.with_valid(rows, cols), buffer)
    if fill:
        tile.window(rows, cols).store(request.contents(type.element, (rows, cols)), None)
    return tile


def _cells(
    request: Request, type: types.TensorType | types.MaskType | types.RegisterType | types.LogicalType
) -> Cells:
    origin = Made(0, request.variable.slot)
    if isinstance(type, types.MaskType):
        stride, bits = type.lane_bytes or 1, np.zeros(REGISTER_BYTES, np.bool_)
        bits[::stride] = request.contents(elements.i1, (REGISTER_BYTES // stride,))
        return Cells(bits, elements.i1, None, origin)
    sizes = type.sizes if isinstance(type, types.TensorType) else (type.lanes,)
    return Cells(request.contents(type.element, sizes), type.element, None, origin)
