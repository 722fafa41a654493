"""What a run has shown about the memory behind its arguments: its shape, and whether it is an output."""

from __future__ import annotations

from bisect import bisect_right
from math import prod
from typing import Any, NamedTuple

from ptodbg.launch.arguments import Argument
from ptodbg.machine.code import Routine
from ptodbg.machine.core import MAX_BUFFER_BYTES, Step
from ptodbg.machine.events import Access
from ptodbg.machine.ledger import Ledger
from ptodbg.machine.memory import Buffer, dense_strides
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.values import View
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Use


class Extent(NamedTuple):
    shape: tuple[int, ...] = (0,)
    """Of the largest dense view on it."""
    reach: int = 0
    """The end of the highest access, in bytes, where nobody gave its size."""
    is_written: bool = False
    step: int = 0


class Extents(Observer):
    def __init__(self, ledger: Ledger, arguments: list[Argument], entry: list[Routine]) -> None:
        self._ledger = ledger
        self._growth: dict[Buffer, list[Extent]] = {}
        for argument in arguments:
            if argument.buffer:
                declared = (shape for f in entry for shape in _declared_shapes(f, argument.position))
                self._growth[argument.buffer] = [Extent(max(declared, key=prod, default=(0,)))]

    def of(self, buffer: Buffer) -> Extent:
        """As far as the present position."""
        growth = self._growth[buffer]
        return growth[bisect_right(growth, self._ledger.position, key=lambda extent: extent.step) - 1]

    def on_read(self, buffer: Buffer) -> Watch | None:
        return self._extend if buffer.is_argument else None

    on_write = on_read

    def _extend(self, step: Step, access: Access) -> None:
        place, view = access.place, access.place.owner
        growth = self._growth[place.buffer]
        shape, reach, is_written, _ = known = growth[-1]
        if isinstance(view, View):
            whole = view.cut_from[1] if view.cut_from else view.shape
            if whole != shape and prod(whole) > prod(shape):
                shape = _dense_shape(whole, view.strides) or shape
        high = place.high if place.buffer.size == MAX_BUFFER_BYTES else 0
        if high > reach or access.is_write > is_written or shape is not known.shape:
            growth.append(Extent(shape, max(reach, high), is_written or access.is_write, step.number))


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
