"""Which registers hold the lanes of a logical vector or mask, once the compiler has given it a layout."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES
from ptodbg.numerics.elements import Array
from ptodbg.program.types import LogicalType, VectorMaskType


class Share(NamedTuple):
    """What one register holds of the value. Its other lanes are padding."""

    lanes: Array
    """Logical ones."""
    at: slice
    """Where they are among its own lanes, or for a mask among its bits."""


@lru_cache(maxsize=256)
def shares_of(type: LogicalType) -> tuple[Share, ...]:
    """In the order of the lowered program's values. There are none without a layout."""
    if not (layout := type.layout):
        return ()
    is_mask = isinstance(type, VectorMaskType)
    lane_bytes = layout.lane_stride * (getattr(type, "granularity", None) or type.element.size)
    step = lane_bytes if is_mask else layout.lane_stride
    lanes, room = np.arange(type.lanes), layout.slots or REGISTER_BYTES // lane_bytes
    parts = layout.factor if layout.kind.endswith("deinterleaved") else 1
    run = BLOCK_BYTES // lane_bytes if layout.kind == "block_deinterleaved" else 1
    dealt = (lanes[lanes // run % parts == part] for part in range(parts))
    held = (part[first : first + room] for part in dealt for first in range(0, len(part), room))
    return tuple(Share(each, slice(0, len(each) * step, step)) for each in held)
