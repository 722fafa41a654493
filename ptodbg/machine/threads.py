"""The threads of a SIMT block. They run together, as the lanes of arrays under a mask.

A value that is the same for all of them is held as in scalar code. Any other is Cells with one more axis,
the first, which counts the threads. Where a branch divides them, those earliest in the code run first, and
take in the others as they reach them.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ptodbg.machine.cells import Cells, Index, Source, before_broadcast
from ptodbg.machine.targets import WARP_THREADS
from ptodbg.numerics.elements import Array, are_all_true
from ptodbg.program.findings import either
from ptodbg.program.types import PointerType, ScalarType, TensorType, Type

Dimensions: TypeAlias = tuple[int, int, int]
_MOST_RUNS_NAMED = 3


def three(sizes: tuple[int, ...]) -> Dimensions:
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z


def coordinates(number: Any, sizes: Dimensions) -> tuple[Any, Any, Any]:
    """Of threads in their block, or of a block in its grid. x runs fastest."""
    return number % sizes[0], number // sizes[0] % sizes[1], number // (sizes[0] * sizes[1])


class Group(NamedTuple):
    pc: int
    mask: Array


@dataclass(slots=True, eq=False)
class Threads:
    """Never changed once made."""

    dimensions: Dimensions
    active: Array
    waiting: tuple[Group, ...] = ()
    """The others, in the order of the places where they go on."""
    count: int = field(init=False)
    are_all_active: bool = field(init=False)

    def __post_init__(self) -> None:
        self.count, self.are_all_active = self.active.size, are_all_true(self.active)

    @classmethod
    def of_block(cls, dimensions: Dimensions) -> Threads:
        return cls(dimensions, np.ones(prod(dimensions), np.bool_))

    @property
    def warps(self) -> int:
        return -(-self.count // WARP_THREADS)

    def only(self, active: Array) -> Threads:
        return Threads(self.dimensions, active)

    def regrouped(self, *moved: Group) -> tuple[int, Threads]:
        """Once the active ones have gone to these places: where the next to run are, and who they are."""
        masks: dict[int, Array] = {}
        for pc, mask in (*self.waiting, *moved):
            masks[pc] = masks[pc] | mask if pc in masks else mask
        first, *rest = (Group(pc, masks[pc]) for pc in sorted(masks))
        return first.pc, Threads(self.dimensions, first.mask, tuple(rest))

    def mask_for(self, array: Array) -> Array:
        """`active`, shaped to broadcast over a value that has several elements for each thread."""
        return self.active.reshape(-1, *(1,) * (array.ndim - 1))


def is_per_thread(value: Any, type: Type) -> bool:
    if not isinstance(value, Cells):
        return False
    if isinstance(type, TensorType):
        return value.values.ndim > type.rank
    return value.values.ndim > 0 and isinstance(type, ScalarType | PointerType)


@dataclass(slots=True)
class Merge:
    """The sources of a variable that only some threads have set."""

    active: Array
    new: Cells
    old: Cells

    def __call__(self, index: Index) -> list[Source]:
        chosen = self.new if self.active[index[0]] else self.old
        return [(chosen, before_broadcast(index, chosen.shape))]


def name_threads(mask: Array) -> str:
    """`thread 5`, or `threads 0-15, 32 and 40 more`."""
    numbers = np.flatnonzero(mask)
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1)[:_MOST_RUNS_NAMED] + 1)
    words = [f"{run[0]}-{run[-1]}" if run.size > 1 else str(run[0]) for run in runs[:_MOST_RUNS_NAMED]]
    words += [f"{run.size} more" for run in runs[_MOST_RUNS_NAMED:]]
    return f"{'threads' if numbers.size > 1 else 'thread'} {either(words, 'and')}"


def name_first(mask: Array) -> tuple[int, str]:
    """The lowest of the threads, and words to add for the rest: ` (so too threads 6-31)`."""
    first = int(mask.argmax())
    others = mask & (np.arange(mask.size) != first)
    return first, f" (so too {name_threads(others)})" if others.any() else ""
