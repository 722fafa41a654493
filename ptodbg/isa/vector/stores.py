"""Aligned stores from registers to UB."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.define.operands import Governs, Mask, Out, Register
from ptodbg.isa.define.rules import in_space, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import move, reinterpret
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.vector.addressing import accessed, advanced, returns_base, sized_like, write_active
from ptodbg.isa.vector.lanes import active_lanes
from ptodbg.isa.vector.micro import Results, is_mask_for, micro
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.program.types import Space

Distribution: TypeAlias = Literal[
    "NORM_B8", "NORM_B16", "NORM_B32", "1PT_B8", "1PT_B16", "1PT_B32", "PK_B16", "PK_B32", "PK_B64", "PK4_B32"
]
PairDistribution: TypeAlias = Literal["INTLV_B8", "INTLV_B16", "INTLV_B32"]

_PACKING = {"PK": 2, "PK4": 4}


def _parse(dist: str) -> tuple[str, int]:
    """Its family, and the bytes of a lane."""
    family, _, bits = dist.partition("_B")
    return family, int(bits) // 8


def store(core: Core, value: Cells, dst: Pointer, mask: Cells, dist: Distribution | None = None) -> None:
    family, lane_bytes = _parse(dist) if dist else ("NORM", min(value.element.size, 4))
    packing = _PACKING.get(family, 1)
    cells = reinterpret(value, sized_like(dst.element, lane_bytes // packing))
    if family == "1PT":
        require_aligned(core, dst, lane_bytes)
        core.write(dst.window([1], element=cells.element), cells[:1])
    else:
        require_aligned(core, dst)
        kept = cells[::packing] if packing > 1 else cells
        write_active(core, dst.window(kept.shape, None, kept.element), kept, active_lanes(mask, lane_bytes))


def store_pair(core: Core, low: Cells, high: Cells, dst: Pointer, dist: PairDistribution) -> None:
    require_aligned(core, dst)
    element = sized_like(dst.element, _parse(dist)[1])
    halves = reinterpret(low, element), reinterpret(high, element)
    cells = move(lambda *arrays: np.stack(arrays, axis=-1).ravel(), *halves)
    core.write(dst.cast(element).window(cells.shape), cells)


def _mask_suits_packing(o: Operands) -> bool:
    family, lane_bytes = _parse(o.dist)
    return family not in _PACKING or is_mask_for(o.mask, min(lane_bytes, 4))


@micro(
    "vsts",
    "dst[offset + i] = value[i] where mask[i], packed as dist says",
    in_space("dst", Space.UB),
    returns_base("dst", 0),
    Rule("mask is b16 for PK_B16, and b32 for wider packing", _mask_suits_packing),
    note="PK keeps the low half of each lane and PK4 the low quarter. 1PT stores lane 0, whatever the mask. "
    "With a result it accesses dst itself, and returns dst + offset.",
)
def _vsts(
    core: Core,
    value: Register,
    dst: Out[Address],
    offset: int,
    mask: Governs[Mask],
    *,
    dist: Distribution | None = None,
    results: Results,
) -> Address | None:
    shift = offset * dst.element.size
    store(core, value, accessed(dst, shift, bool(results)), mask, dist)
    return advanced(dst, shift) if results else None


@micro(
    "vstsx2",
    "dst[offset + 2i] = low[i], dst[offset + 2i + 1] = high[i]",
    in_space("dst", Space.UB),
    same_element("low high"),
    note="The hardware ignores the mask, and always writes 512 bytes.",
)
def _vstsx2(
    core: Core,
    low: Register,
    high: Register,
    dst: Out[Address],
    offset: int,
    ignored_mask: Mask,
    *,
    dist: PairDistribution,
) -> None:
    store_pair(core, low, high, pointer_of(dst).plus(offset), dist)
