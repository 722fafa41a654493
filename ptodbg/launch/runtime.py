"""The parameters that a runtime fills in, and so does ptodbg unless the user gives them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from ptodbg.machine.core import Core
from ptodbg.numerics import elements
from ptodbg.program.ops import Function
from ptodbg.program.types import ScalarType

Filling: TypeAlias = Callable[[Core], int] | Literal["zeros", "unwritten"]

_BY_NAME: dict[str, Filling] = {
    "%__pypto_spmd_block_idx": lambda core: core.block,
    "%__pypto_spmd_block_num": lambda core: core.launch.blocks,
    "%__pypto_spmd_subblock_idx": lambda core: core.subblock,
}
_BY_MARK: dict[str, Filling] = {
    "ffts_base_address": "zeros",
    "sync_block_lock": "zeros",
    "workspace": "unwritten",
}


def runtime_filling(function: Function, position: int, grid: tuple[int, int, int]) -> Filling | None:
    parameter, axis = function.parameters[position], position - len(function.parameters) + 3
    if axis >= 0 and _takes_grid(function):
        return lambda core: grid[axis]
    return _BY_NAME.get(parameter.name) or _BY_MARK.get(str(parameter.attributes.get("hacc.arg_type")))


def _takes_grid(function: Function) -> bool:
    """Triton-Ascend marks its kernels with `mix_mode`, and ends their parameters with the grid's sizes."""
    last = [parameter.type for parameter in function.parameters[-3:]]
    return "mix_mode" in function.attributes and last == [ScalarType(elements.i32)] * 3
