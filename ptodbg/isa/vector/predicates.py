"""Making masks."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.families import elementwise
from ptodbg.isa.operands import Scalar
from ptodbg.isa.records import instruction
from ptodbg.isa.vector.lanes import REGISTER_BYTES, first_lanes, mask_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.numerics.elements import i1


def pattern_mask(pattern: str, lane_bytes: int) -> Cells:
    lanes = REGISTER_BYTES // lane_bytes
    name = pattern.removeprefix("PAT_")
    if name in ("M3", "M4"):
        return mask_of(Cells.of(np.arange(lanes) % int(name[1]) == 0, i1))
    count = {"ALL": lanes, "ALLF": 0, "H": lanes // 2, "Q": lanes // 4}.get(name)
    return first_lanes(int(name[2:]) if count is None else count, lane_bytes)


def _define(lane_bytes: int) -> None:
    lanes, suffix = REGISTER_BYTES // lane_bytes, f"_b{8 * lane_bytes}"

    @instruction(f"pto.pset{suffix}", "result[i] = whether pattern enables lane i", pipe=Pipe.V)
    @instruction(f"pto.pge{suffix}", "result[i] = whether pattern enables lane i", pipe=Pipe.V)
    def _pset(core: Core, pattern: str) -> Cells:
        return pattern_mask(pattern, lane_bytes)

    @instruction(f"pto.plt{suffix}", "mask[i] = i < scalar", pipe=Pipe.V, ignores=["post_update"])
    def _plt(core: Core, scalar: Scalar) -> tuple[Cells, Cells]:
        mask = mask_of(elementwise(lambda count: np.arange(lanes) < count, scalar, to=i1))
        return mask, elementwise(lambda count: np.maximum(count, lanes) - lanes, scalar)


for _lane_bytes in (1, 2, 4):
    _define(_lane_bytes)
