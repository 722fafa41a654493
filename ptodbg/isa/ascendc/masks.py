"""Making masks, and combining them."""

from __future__ import annotations

from ptodbg.isa.ascendc.registers import reg
from ptodbg.isa.operands import Scalar
from ptodbg.isa.vector.predicates import count_down, pattern_mask
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.program.types import MaskType

_TRAIT = ["regTrait_REG_NUM"]  # The result's type already tells.


@reg("CreateMask", "result[i] = whether the pattern in mode enables lane i", ignores=_TRAIT)
def _create_mask(core: Core, *, mode: str, result: MaskType) -> Cells:
    return pattern_mask(f"PAT_{mode}", result.lane_bytes or 1)


@reg("UpdateMask", "result[i] = i < count; count = max(count - lanes, 0)", ignores=_TRAIT)
def _update_mask(core: Core, count: Scalar, *, result: MaskType) -> tuple[Cells, Cells]:
    return count_down(count, result.lane_bytes or 1)
