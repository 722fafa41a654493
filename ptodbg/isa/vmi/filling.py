"""Vectors made from a constant, from one number, or from one number for each group."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.values import constant_value
from ptodbg.isa.define.operands import Scalar, Vector
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.vector.micro import scalar_for
from ptodbg.isa.vmi.records import divides, lane_for_each, vmi
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import FLOATS, SMALL_INTEGERS
from ptodbg.program.types import LogicalType, TensorType, VectorType

Order: TypeAlias = Literal["ASC", "DESC"]


def over_groups(slots: Cells, lanes: int) -> Cells:
    """Each element in all the lanes of its group."""
    return slots.moved(lambda array: array.repeat(lanes // array.size))


@vmi("constant", "result = value")
@vmi("constant_mask", "result = value")
def _constant(core: Core, *, value: Any, result: LogicalType) -> Cells:
    cells: Cells = constant_value(value, TensorType(result.element, (result.lanes,)))
    return cells


_ONE_LANE = Rule("value is a scalar, or has one lane", lambda o: getattr(o.value, "lanes", 1) == 1)


@vmi("vbrc", "result[i] = value", scalar_for("result", "value"), _ONE_LANE)
@vmi("broadcast", "result[i] = value", scalar_for("result", "value"), _ONE_LANE)
def _broadcast(core: Core, value: Scalar | Vector, *, result: VectorType) -> Cells:
    return over_groups(reinterpret(value, result.element), result.lanes)


_BY_GROUP = (
    "result[i] = value[g], where lane i is in group g",
    same_element("value result"),
    divides("group", "result"),
    lane_for_each("group", "value"),
)


@vmi("vbrc", *_BY_GROUP)
@vmi("group_broadcast", *_BY_GROUP, aliases={"num_groups": "group"})
def _group_broadcast(core: Core, value: Vector, *, group: int, result: VectorType) -> Cells:
    return over_groups(value, result.lanes)


def _ramp(core: Core, base: Scalar, *, order: Order = "ASC", group: int = 1, result: VectorType) -> Cells:
    steps = np.arange(result.lanes) % (result.lanes // group)
    if order == "DESC":
        steps = -steps
        core.assume(
            f"{core.step.instruction.op.name} counts down from its base, as its manual says. PTOAS may lower "
            "it to pto.vci, whose descent ends at the base.",
            "Subtract an ascending ramp to be sure.",
        )
    return elementwise(lambda number: number + steps, reinterpret(base, result.element))


for _name in ("vci", "iota", "group_iota"):
    vmi(
        _name,
        "result[i] = base + j, or base - j for DESC, where lane i is lane j of its group",
        element_in("result", (*SMALL_INTEGERS, *FLOATS)),
        scalar_for("result", "base"),
        divides("group", "result"),
        lowers_to="pto.vci",
    )(_ramp)
