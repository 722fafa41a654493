"""Which thread this is, in which block, and of how many."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.cpp.variables import BUILT_IN, unset
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.isa.simt.engine.values import threads_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import WARP_THREADS
from ptodbg.machine.threads import coordinates, three
from ptodbg.numerics.elements import Array
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType


def _query(name: str, text: str, answer: Callable[[Core], Any], *traits: Trait) -> None:
    @instruction(name, f"result = {text}", traits=traits)
    def body(core: Core, *, result: ScalarType) -> int | Cells:
        numbers = answer(core)
        return numbers if isinstance(numbers, int) else Cells.of(numbers, result.element)


def _axis(axis: int, letter: str) -> None:
    def thread(core: Core) -> Any:
        threads = threads_of(core)
        is_flat = axis and threads.dimensions[axis] == 1
        return 0 if is_flat else coordinates(np.arange(threads.count), threads.dimensions)[axis]

    def threads(core: Core) -> int:
        return threads_of(core).dimensions[axis]

    def blocks(core: Core) -> int:
        if core.launch.grid is None and core.step.instruction.op.statement is None:
            core.assume(
                "PTO's launch of threads sets no grid, so its sizes read as 0, as PTOAS's own tests expect.",
                "--grid X,Y,Z gives them.",
            )
            return 0
        return three(core.launch.grid or (core.launch.blocks,))[axis]

    def block(core: Core) -> Any:
        return coordinates(core.block, three(core.launch.grid or (core.launch.blocks,)))[axis]

    _query(f"pto.get_tid_{letter}", f"this thread's {letter} in its block", thread, Trait.OF_THREADS)
    _query(f"pto.get_block_dim_{letter}", f"the block's threads along {letter}", threads, Trait.OF_THREADS)
    _query(f"pto.get_block_idx_{letter}", f"this block's {letter} in the grid", block, Trait.KNOWS_BLOCKS)
    _query(f"pto.get_grid_dim_{letter}", f"the grid's blocks along {letter}", blocks, Trait.KNOWS_BLOCKS)


for _number, _letter in enumerate("xyz"):
    _axis(_number, _letter)


def lanes(core: Core) -> Array:
    return np.arange(threads_of(core).count) % WARP_THREADS


def _lane_mask(comparison: str, text: str, bits: Callable[[Array], Array]) -> None:
    for name in (f"pto.get_lanemask_{comparison}", f"lanemask_{comparison}"):
        _query(name, f"a bit for {text}", lambda core: bits(1 << lanes(core)), Trait.OF_THREADS)
    declare("", f"int32_t lanemask_{comparison}();")


for _name in ("pto.get_laneid", "laneid"):
    _query(_name, "this thread's lane in its warp", lanes, Trait.OF_THREADS)
_lane_mask("eq", "this lane", lambda own: own)
_lane_mask("lt", "each lane below this one", lambda own: own - 1)
_lane_mask("le", "this lane and each below it", lambda own: 2 * own - 1)
_lane_mask("gt", "each lane above this one", lambda own: -2 * own)
_lane_mask("ge", "this lane and each above it", lambda own: -own)


@instruction("pto.get_clock32", "result = undefined, since ptodbg does not model time")
@instruction("pto.get_clock64", "result = undefined, since ptodbg does not model time")
def _clock(core: Core, *, result: ScalarType) -> Any:
    return unset(result)


declare(
    "",
    "".join(f"dim3 {name} = {{}};\n" for name in BUILT_IN)
    + "".join(f"uint32_t __cce_simt_get_TID_{a.upper()}() {{ return threadIdx.{a}; }}\n" for a in "xyz")
    + f"""
constexpr int32_t warpSize = {WARP_THREADS};
int32_t laneid();
template <typename... None> uint64_t clock(None...) {{ return __op<uint64_t>("pto.get_clock64"); }}
""",
)
declare(
    "AscendC::Simt",
    """
template <int32_t dim = 0> uint32_t GetThreadIdx() {
    if constexpr (dim == 0) return threadIdx.x; else if constexpr (dim == 1) return threadIdx.y;
    else return threadIdx.z;
}
template <int32_t dim = 0> uint32_t GetThreadNum() {
    if constexpr (dim == 0) return blockDim.x; else if constexpr (dim == 1) return blockDim.y;
    else return blockDim.z;
}
uint32_t GetBlockIdx() { return blockIdx.x; }
uint32_t GetBlockNum() { return gridDim.x; }
int32_t GetWarpSize() { return warpSize; }
""",
)
