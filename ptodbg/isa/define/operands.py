"""The kinds of operand. An instruction's body declares each of its own with an annotation:

Tile, View, Pointer                  a descriptor
Scalar, Register, Mask, Tensor       Cells
Vector, VectorMask                   Cells, one for each logical lane
Number                               an int while it is a defined integer scalar, else Cells
Handle                               whatever the instruction that made a `!pto.pipe` or the like returned
int, bool                            a literal, or a scalar that steers the instruction
float, str, Literal[...], Pipe       a literal, a keyword or an enumerator
Any                                  an attribute as it was read, or any value
A | B,  A | None = None              one of several; optional
tuple[A, ...]                        a bracketed list, a clause's items, or a run of operands
list[tuple[A, ...]]                  a clause that may be repeated
Out[A], InOut[A]                     a destination that is overwritten; one that is also read

These say what an operand is for, to `why`, the views and the checks:

Scratch[A]                           space that the instruction leaves undefined
Governs[A],  Packed[A]               a mask; a tile that holds a bit for each element of another
Addresses[A]                         offsets or indices, which only place an access
Dimensions[A], Strides[A], Counts[A] the sizes and strides of a whole view; how much of it is taken
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar, Union, get_args, get_origin

import numpy as np

from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.numerics.elements import Element
from ptodbg.program import types
from ptodbg.program.findings import either
from ptodbg.program.ops import Hexadecimal, Item, Variable
from ptodbg.program.traits import Use

T = TypeVar("T")
Fetch: TypeAlias = Callable[[Core], Any]


@dataclass(eq=False)
class Kind:
    noun: str
    types: tuple[type, ...] = ()
    """The static types of the values that it takes."""
    literals: tuple[type, ...] = ()

    def accepts(self, item: Item) -> bool:
        if isinstance(item, Variable):
            return isinstance(item.type, self.types)
        return isinstance(item, self.literals)

    def bind(self, item: Item, element: Element) -> Any:
        """A constant, a Variable to pass as it is, or what fetches it. `element` is an immediate's type."""
        return item

    def narrowed(self, item: Item) -> Kind:
        return self


class Computed(NamedTuple):
    fetch: Fetch


class Steering:
    """An integer. It is just what the slot holds, unless that is undefined."""

    __slots__ = ("name", "slot")

    def __init__(self, variable: Variable) -> None:
        self.slot, self.name = variable.slot, variable.name

    def fetch(self, core: Core) -> int:
        return core.steer(core.frame.values[self.slot], self.name, "an address, size or mode")


class _Cells(Kind):
    def bind(self, item: Item, element: Element) -> Any:
        if isinstance(item, Hexadecimal):
            return Cells(
                np.array(element.unsigned.wrap(item), element.unsigned.dtype).view(element.dtype), element
            )
        if not isinstance(item, Variable):
            return Cells.of(item, element)
        return (
            Computed(lambda core: as_cells(core, item)) if isinstance(item.type, types.ScalarType) else item
        )


class _Number(Kind):
    def bind(self, item: Item, element: Element) -> Any:
        is_float = isinstance(item.type, types.ScalarType) and not item.type.element.kind.endswith(
            ("int", "bool")
        )
        return Computed(lambda core: as_cells(core, item)) if is_float else item


class _Steering(Kind):
    def accepts(self, item: Item) -> bool:
        return super().accepts(item) and not (isinstance(item, Variable) and item.type.element.is_float)  # type: ignore[attr-defined]

    def bind(self, item: Item, element: Element) -> Any:
        return Steering(item) if isinstance(item, Variable) else item


@dataclass(eq=False)
class Choice(Kind):
    """An enumerator, in any case. The generic form may give its position instead."""

    choices: tuple[tuple[str, Any], ...] = ()

    def accepts(self, item: Item) -> bool:
        return self.bind(item) is not None

    def bind(self, item: Item, element: Element | None = None) -> Any:
        if type(item) is bool:  # The reader takes these two words for literals.
            item = str(item)
        elif type(item) is int:
            item = self.choices[item][0] if 0 <= item < len(self.choices) else None
        return dict(self.choices).get(item.lower()) if isinstance(item, str) else None


@dataclass(eq=False)
class Several(Kind):
    each: Kind = field(kw_only=True)

    def accepts(self, item: Item) -> bool:
        return isinstance(item, list) and all(map(self.each.accepts, item))

    def bind(self, item: Item, element: Element) -> Any:
        parts = [self.each.bind(part, element) for part in item]
        if not any(isinstance(part, Variable | Computed | Steering) for part in parts):
            return tuple(parts)
        fetches = [fetcher(part) for part in parts]
        if not (isinstance(self.each, _Steering) and item[1:] and all(type(v) is Variable for v in item)):
            return Computed(lambda core: tuple([fetch(core) for fetch in fetches]))
        pick = itemgetter(*(variable.slot for variable in item))

        def integers(core: Core) -> tuple[int, ...]:
            values: tuple[Any, ...] = pick(core.frame.values)
            return tuple([fetch(core) for fetch in fetches]) if Cells in map(type, values) else values

        return Computed(integers)


class Repeated(Several):
    pass


@dataclass(eq=False)
class _Either(Kind):
    options: tuple[Kind, ...] = ()

    def accepts(self, item: Item) -> bool:
        return any(option.accepts(item) for option in self.options)

    def narrowed(self, item: Item) -> Kind:
        return next(option for option in self.options if option.accepts(item))

    def bind(self, item: Item, element: Element) -> Any:
        return self.narrowed(item).bind(item, element)


Scalar: TypeAlias = Annotated[Cells, _Cells("a scalar", (types.ScalarType,), (int, float))]
Register: TypeAlias = Annotated[Cells, _Cells("a register", (types.RegisterType,))]
Mask: TypeAlias = Annotated[Cells, _Cells("a mask", (types.MaskType,))]
Vector: TypeAlias = Annotated[Cells, _Cells("a logical vector", (types.VectorType,))]
VectorMask: TypeAlias = Annotated[Cells, _Cells("a logical mask", (types.VectorMaskType,))]
Tensor: TypeAlias = Annotated[Cells, _Cells("a tensor", (types.TensorType,))]
Number: TypeAlias = Annotated[Any, _Number("a scalar or tensor", (types.ScalarType, types.TensorType))]
Handle: TypeAlias = Annotated[
    Any, Kind("a handle", (types.OpaqueType, types.MultiTileType, types.StructType))
]
Out: TypeAlias = Annotated[T, "out"]
InOut: TypeAlias = Annotated[T, "in and out"]
Scratch: TypeAlias = Annotated[T, Use.SCRATCH]
Governs: TypeAlias = Annotated[T, Use.GOVERNS]
Packed: TypeAlias = Annotated[T, Use.PACKED]
Addresses: TypeAlias = Annotated[T, Use.ADDRESSES]
Dimensions: TypeAlias = Annotated[T, Use.DIMENSIONS]
Strides: TypeAlias = Annotated[T, Use.STRIDES]
Counts: TypeAlias = Annotated[T, Use.COUNTS]

_PIPES = tuple((spelling.lower(), pipe) for pipe in Pipe for spelling in (f"PIPE_{pipe}", pipe.name))
_PLAIN: dict[Any, Kind] = {
    Tile: Kind("a tile", (types.TileType,)),
    View: Kind("a view", (types.ViewType,)),
    Pointer: Kind("a pointer", (types.PointerType,)),
    int: _Steering("an integer", (types.ScalarType,), (int,)),
    bool: _Steering("true or false", (types.ScalarType,), (int,)),
    float: Kind("a number", (), (int, float)),
    str: Kind("a keyword", (), (str,)),
    Pipe: Choice(either(f"PIPE_{pipe}" for pipe in Pipe), choices=_PIPES),
    Any: Kind("anything", (types.Type,), (object,)),
}


def kind_of(annotation: Any) -> Kind:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return next((a for a in arguments if isinstance(a, Kind)), None) or kind_of(arguments[0])
    if origin is Literal:
        return Choice(either(arguments), choices=tuple((choice.lower(), choice) for choice in arguments))
    if origin in (Union, UnionType):
        options = tuple(kind_of(argument) for argument in arguments if argument is not NoneType)
        return _Either(either(o.noun for o in options), options=options) if options[1:] else options[0]
    if origin in (tuple, list):
        each = kind_of(arguments[0])
        return (Several if origin is tuple else Repeated)(f"a list, each {each.noun}", each=each)
    return _PLAIN[annotation]


def direction_of(annotation: Any) -> Literal["in", "out", "in and out"]:
    for argument in get_args(annotation):
        if get_origin(annotation) is Annotated and argument in ("out", "in and out"):
            return "out" if argument == "out" else "in and out"
        if (direction := direction_of(argument)) != "in":
            return direction
    return "in"


def uses_of(annotation: Any) -> list[Use]:
    return [
        use for part in get_args(annotation) for use in ([part] if isinstance(part, Use) else uses_of(part))
    ]


def is_steering(kind: Kind, item: Item) -> bool:
    """Whether the body gets a plain integer, or tuples of them."""
    kind = kind.narrowed(item)
    while isinstance(kind, Several):
        kind = kind.each
    return isinstance(kind, _Steering)


def fetcher(bound: Any) -> Fetch:
    if isinstance(bound, Computed | Steering):
        return bound.fetch
    if isinstance(bound, Variable):
        return lambda core: core.frame.values[bound.slot]
    return lambda core: bound


def as_cells(core: Core, variable: Variable) -> Cells:
    """A scalar's or a tensor's value."""
    value = core.frame.values[variable.slot]
    if isinstance(value, Cells):
        return value
    assert isinstance(variable.type, types.ScalarType)
    element = variable.type.element
    return Cells(
        np.array(value, element.dtype), element, None, Made(core.frame.born[variable.slot], variable.slot)
    )
