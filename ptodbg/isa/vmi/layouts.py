"""The compiler's own ops: from one layout to another, and between a logical value and its registers."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.operands import Mask, Register, Vector, VectorMask
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, overlay, poisoned, steered
from ptodbg.isa.vector.lanes import zero
from ptodbg.isa.vector.micro import Results
from ptodbg.isa.vmi.records import same_lanes, vmi
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.layouts import shares_of
from ptodbg.machine.targets import lanes_of
from ptodbg.program.ops import Op
from ptodbg.program.types import LogicalType, MaskType, RegisterType, Type, VectorMaskType


def _same_lanes_elsewhere(core: Core, source: Vector | VectorMask, *, result: LogicalType) -> Cells:
    return steered(source)


for _name in ("ensure_layout", "ensure_mask_layout", "ensure_mask_granularity"):
    vmi(
        _name,
        "result[i] = source[i], in the registers that its type says",
        same_lanes("source result"),
        same_element("source result"),
    )(_same_lanes_elsewhere)


def _hold(parts: tuple[Type, ...], whole: LogicalType) -> bool:
    if not whole.layout:
        return False
    wanted: Type = RegisterType(whole.element, lanes_of(whole.element))
    if isinstance(whole, VectorMaskType):
        wanted = MaskType((whole.granularity or 1) * whole.layout.lane_stride)
    return parts == (wanted,) * len(shares_of(whole))


@vmi(
    "unpack",
    "results = the registers that hold source",
    Rule("its results are the registers of source's layout", lambda o: _hold(o.results, o.source)),
    note="Their other lanes are undefined.",
)
def _unpack(core: Core, source: Vector | VectorMask, *, op: Op, results: Results) -> tuple[Cells, ...]:
    whole = op.operands[0].type
    padding = poisoned(zero(source.element).broadcast_to((lanes_of(source.element),)))
    return tuple(overlay(padding, share.at, source[share.lanes]) for share in shares_of(whole))


@vmi(
    "pack",
    "result = the lanes that these registers hold",
    Rule("parts are the registers of result's layout", lambda o: _hold(o.parts, o.result)),
)
def _pack(core: Core, parts: tuple[Register | Mask, ...], *, result: LogicalType) -> Cells:
    shares = shares_of(result)
    held = concatenate([part[share.at] for part, share in zip(parts, shares, strict=True)])
    return held[np.argsort(np.concatenate([share.lanes for share in shares]))]
