"""Sums, extremes and histograms of the active lanes, over a whole vector or in equal groups."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.operands import Governs, Vector, VectorMask
from ptodbg.isa.define.rules import each, element_in, same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, reinterpret, select
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.reduce import (
    MAX,
    MIN,
    SUM,
    Order,
    Reduction,
    fold,
    grouped,
    histogram,
    in_turn,
    lane_by_lane,
    tree,
)
from ptodbg.isa.vmi.records import (
    SIGNLESS,
    ZEROING,
    PMode,
    as_meant,
    divides,
    governs,
    lane_for_each,
    same_lanes,
    vmi,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES, lanes_of
from ptodbg.numerics.elements import FLOATS, INT8, INT16, SMALL_INTEGERS, Element
from ptodbg.program.ops import Op
from ptodbg.program.types import Type, VectorType

_AS_LOWERED = (
    "Each register's share of a group is added as a binary tree, as by pto.vcadd. Deinterleaved shares are "
    "then added as a tree, and the registers of a long group in turn."
)
_REASSOCIATES = Rule("a sum of floats has reassoc", lambda o: not o.source.element.is_float or o.reassoc)


def _order_of_sum(core: Core, source: Type, size: int) -> Order:
    """For groups of that size."""
    assert isinstance(source, VectorType)
    layout, group_bytes = source.layout, size * source.element.size
    if group_bytes > REGISTER_BYTES or (not layout and BLOCK_BYTES < group_bytes < REGISTER_BYTES):
        core.assume(
            f"PTOAS may add the lanes of {core.step.instruction.op.name} in another order, which changes "
            "the last places.",
            "Run the program after its lowering to micro-ops for the exact bits.",
        )
    parts = layout.factor if layout and layout.kind == "deinterleaved" else 1
    shares = lane_by_lane(parts, between=tree, within=tree) if parts > 1 else tree
    return grouped(min(parts * lanes_of(source.element), size), within=shares, between=in_turn)


def _reductions(word: str, noun: str, reduction: Reduction) -> None:
    def body(
        core: Core,
        source: Vector,
        mask: Governs[VectorMask],
        *,
        group: int = 1,
        reassoc: bool = False,
        pmode: PMode = "zero",
        op: Op,
        result: VectorType,
    ) -> Cells:
        order: Order = tree
        if reduction is SUM:
            require_unsaturated(core, source.element)
            if source.element.is_float:
                order = _order_of_sum(core, op.operands[0].type, len(source.values) // group)
        else:
            (source,) = as_meant(op, source)
        lanes = select(mask, source, Cells.of(reduction.identity(source.element), source.element))
        return reinterpret(fold(reduction, lanes.reshape(group, -1), order=order)[:, 0], result.element)

    def record(name: str, elements: tuple[Element, ...]) -> None:
        is_whole = name.startswith("reduce")
        vmi(
            name,
            f"result[0] = {noun}(the active lanes)"
            if is_whole
            else f"result[g] = {noun}(the active lanes of group g)",
            element_in("source", elements),
            same_element("source result"),
            governs("source"),
            divides("group", "source"),
            lane_for_each("group", "result"),
            *([_REASSOCIATES] if reduction is SUM else []),
            ZEROING,
            aliases={"num_groups": "group"},
            note=_AS_LOWERED if reduction is SUM else SIGNLESS,
            lowers_to=f"pto.vc{word}",
        )(body)

    record(f"vc{word}", (*SMALL_INTEGERS, *FLOATS))
    for older in (f"reduce_{word}", f"group_reduce_{word}"):
        record(f"{older}f", FLOATS)
        record(f"{older}i", SMALL_INTEGERS)


def _histogram(name: str, relation: str, *, cumulative: bool) -> None:
    @vmi(
        f"v{name}",
        f"result[i] = acc[i] + count(source {relation} i), among the active lanes",
        same_lanes("acc result"),
        element_in("acc result", INT16),
        each("acc", "has 128 or 256 lanes", lambda type: type.lanes in (128, 256)),
        element_in("source", INT8),
        governs("source"),
        lowers_to=f"pto.{name}v2",
    )
    def _count(
        core: Core, acc: Vector, source: Vector, mask: Governs[VectorMask], *, result: VectorType
    ) -> Cells:
        counts = histogram(source, mask, cumulative=cumulative, to=acc.element)
        return elementwise(np.add, acc, counts[: result.lanes], to=result.element)


_reductions("add", "sum", SUM)
_reductions("max", "max", MAX)
_reductions("min", "min", MIN)
_histogram("dhist", "==", cumulative=False)
_histogram("chist", "<=", cumulative=True)
