"""The parameters that a runtime fills in, and so does ptodbg unless the user gives them.

Triton-Ascend marks its kernels with `mix_mode`. In its `.ttadapter.mlir`, their parameters start with a lock
and a workspace, and end with the grid's three sizes and then the three program ids. The compiler marks the
first two, puts an address before them, and replaces the ids with arithmetic on the block's index.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import takewhile
from math import prod
from typing import Literal, TypeAlias

from ptodbg.isa.define.records import traits_of
from ptodbg.isa.units.identity import SPMD_PARAMETERS
from ptodbg.launch.options import LaunchOptions
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A5
from ptodbg.numerics import elements
from ptodbg.program.ops import Function
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType

Filling: TypeAlias = Callable[[Core], int] | Literal["zeros", "unwritten"]

_BY_MARK: dict[str, Filling] = {
    "ffts_base_address": "zeros",
    "sync_block_lock": "zeros",
    "workspace": "unwritten",
}
_BY_INDEX: dict[str, Filling] = {"SyncBlockLockArgIdx": "zeros", "WorkspaceArgIdx": "unwritten"}


def runtime_fillings(function: Function, options: LaunchOptions) -> dict[int, Filling]:
    """By position."""
    fillings = {
        position: filling
        for position, parameter in enumerate(function.parameters)
        if (
            filling := SPMD_PARAMETERS.get(parameter.name)
            or _BY_MARK.get(str(parameter.attributes.get("hacc.arg_type")))
        )
    }
    if not takes_grid(function):
        return fillings
    grid = (*(options.grid or (options.blocks or 1,)), 1, 1)[:3]
    trailing = [_grid_size(size) for size in grid]
    if takes_program_ids(function) and not options.first_release:
        trailing += [_program_id(grid, axis) for axis in range(3)]
        # These attributes outlive the positions that they give, so they count only until there are marks.
        indices = {function.attributes.get(name): filling for name, filling in _BY_INDEX.items()}
        fillings = fillings or {at: filling for at, filling in indices.items() if isinstance(at, int)}
    return fillings | dict(enumerate(trailing, len(function.parameters) - len(trailing)))


def leading_fillings(function: Function) -> int:
    """How many parameters stand before the author's first."""
    fillings = runtime_fillings(function, LaunchOptions())
    return len(list(takewhile(fillings.__contains__, range(len(function.parameters)))))


def takes_grid(function: Function) -> bool:
    return bool(function.attributes.keys() & {"mix_mode", "global_kernel"}) and _ends_in_i32(function, 3)


def takes_program_ids(function: Function) -> bool:
    """The pass that removes them leaves `func_dyn_memref_args`, and asks for the block's index."""
    if (
        not (takes_grid(function) and _ends_in_i32(function, 6))
        or "func_dyn_memref_args" in function.attributes
    ):
        return False
    asks = any(Trait.KNOWS_BLOCKS in traits_of(op) for op in function.ops())
    return "global_kernel" in function.attributes or not asks


def _ends_in_i32(function: Function, count: int) -> bool:
    return [parameter.type for parameter in function.parameters[-count:]] == [
        ScalarType(elements.i32)
    ] * count


def _grid_size(size: int) -> Filling:
    return lambda core: size


def _program_id(grid: tuple[int, ...], axis: int) -> Filling:
    """From block to block, x changes fastest on a5, and z on a2a3."""
    return lambda core: (
        core.block // prod(grid[:axis] if core.target is A5 else grid[axis + 1 :]) % grid[axis]
    )
