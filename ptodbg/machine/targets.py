"""The chips that ptodbg models, and the pipes of a core."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from ptodbg.numerics.elements import Element
from ptodbg.program.types import Layout, Space

_KB = 1024
BLOCK_BYTES = 32
"""The unit of on-chip alignment."""
WARP_THREADS = 32
MAX_THREADS = 2048
"""Of one SIMT block."""
REGISTER_BYTES = 256


def per_block(element: Element) -> int:
    return BLOCK_BYTES // element.size


def lanes_of(element: Element) -> int:
    return REGISTER_BYTES // element.size


class Pipe(Enum):
    S = "scalar"
    V = "vector"
    M = "cube"
    MTE1 = "L1 to L0"
    MTE2 = "loads from GM"
    MTE3 = "stores from UB"
    FIX = "out of L0C"
    ALL = "every pipe"

    __hash__ = object.__hash__  # Enum's own is written in Python, and these key every access.

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    capacity: Mapping[Space, int] = field(repr=False)
    usable_ub: int = field(repr=False)
    """Above this, UB is scratch space for the tile library."""
    ascendc_ub: int = field(repr=False)
    """How much of UB an Ascend C kernel has. The compiler keeps the rest."""
    left_layout: Layout = field(repr=False)
    """The order of a fractal tile in L0A, whatever its type says."""

    def __str__(self) -> str:
        return self.name


_COMMON = {Space.L1: 512 * _KB, Space.L0A: 64 * _KB, Space.L0B: 64 * _KB}

A2A3 = Target(
    "a2a3",
    _COMMON | {Space.UB: 192 * _KB, Space.L0C: 128 * _KB, Space.BIAS: 1 * _KB, Space.SCALING: 2 * _KB},
    usable_ub=184 * _KB,
    ascendc_ub=192 * _KB,
    left_layout=Layout.ZZ,
)
A5 = Target(
    "a5",
    _COMMON
    | {Space.UB: 256 * _KB, Space.L0C: 256 * _KB, Space.BIAS: 4 * _KB, Space.SCALING: 4 * _KB}
    | {Space.L0A_SCALE: 4 * _KB, Space.L0B_SCALE: 4 * _KB},
    usable_ub=256 * _KB,
    ascendc_ub=248 * _KB,
    left_layout=Layout.NZ,
)
TARGETS = {target.name: target for target in (A2A3, A5)}
