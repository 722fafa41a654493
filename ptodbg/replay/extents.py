"""What a run has shown about the memory behind its arguments: its shape, and whether it is an output."""

from __future__ import annotations

from math import prod
from typing import Any, NamedTuple

from ptodbg.launch.arguments import Argument
from ptodbg.machine.code import Routine
from ptodbg.machine.events import Access, Step
from ptodbg.machine.memory import Buffer, dense_strides
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.values import View
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Use


class Extent(NamedTuple):
    shape: tuple[int, ...] = (0,)
    """Of the largest dense view on it."""
    reach: int = 0
    """The end of the highest access, in bytes."""
    is_written: bool = False


class Extents(Observer):
    def __init__(self, arguments: list[Argument], entry: list[Routine]) -> None:
        self.of: dict[Buffer, Extent] = {}
        for argument in arguments:
            if argument.buffer:
                declared = (shape for f in entry for shape in _declared_shapes(f, argument.position))
                self.of[argument.buffer] = Extent(max(declared, key=prod, default=(0,)))

    def on_read(self, buffer: Buffer) -> Watch | None:
        return self._extend if buffer.is_argument else None

    on_write = on_read

    def _extend(self, step: Step, access: Access) -> None:
        place, view = access.place, access.place.owner
        shape, reach, is_written = known = self.of[place.buffer]
        if isinstance(view, View):
            whole = view.cut_from[1] if view.cut_from else view.shape
            if whole != shape and prod(whole) > prod(shape):
                shape = _dense_shape(whole, view.strides) or shape
        if place.high > reach or access.is_write > is_written or shape is not known.shape:
            self.of[place.buffer] = Extent(shape, max(reach, place.high), is_written or access.is_write)

    def save(self) -> Any:
        return dict(self.of)

    def restore(self, saved: Any) -> None:
        self.of = dict(saved)


def _dense_shape(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[int, ...] | None:
    """The view's shape in the order of memory, if it has no gaps."""
    axes = sorted(
        ((stride, size) for stride, size in zip(strides, shape, strict=False) if size != 1), reverse=True
    )
    sizes = tuple(size for _, size in axes)
    return sizes or (1,) if tuple(stride for stride, _ in axes) == dense_strides(sizes) else None


def _declared_shapes(routine: Routine, position: int) -> list[tuple[int, ...]]:
    """Of the views with constant sizes, so that a pointer can be printed before the program has used it."""

    def constants(items: list[Any]) -> Any:
        return tuple(item.constant if isinstance(item, Variable) else None for item in items or [None])

    pointer, shapes = routine.function.parameters[position : position + 1], []
    for instruction in routine.code:
        if Use.DIMENSIONS in instruction.uses and instruction.op.items[:1] == pointer:
            shape, strides = (constants(instruction.used_as(use)) for use in (Use.DIMENSIONS, Use.STRIDES))
            if None not in shape + strides and (dense := _dense_shape(shape, strides)):
                shapes.append(dense)
    return shapes
