"""What VMI's records share: rules about lanes, the signs of signless integers, and masks that are dropped."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.records import Body
from ptodbg.isa.define.rules import same
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.vector.micro import micro
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import FLOATS, SMALL_INTEGERS, Element, are_all_true, bf16
from ptodbg.program.ops import Op
from ptodbg.program.types import Type, VectorType

PMode: TypeAlias = Literal["zero", "merge"]
REALS = (*FLOATS, bf16)
NUMBERS = (*SMALL_INTEGERS, *REALS)
SIGNLESS = "Signless integers count as unsigned."
DROPS_MASK = "PTOAS drops the mask when it lowers this, though its manual says that inactive lanes are zero."

ZEROING = Rule(
    'pmode is "zero", since a result in SSA form has no old lanes to merge with',
    lambda o: o.pmode == "zero",
    at_run=True,
    kind="unsupported",
    fix="PTOAS does not lower it either. Merge with pto.vmi.vsel.",
)


def vmi(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Body], Body]:
    return micro(f"vmi.{name}", formula, *rules, **details)


def same_lanes(roles: str) -> Rule:
    return same(roles, "number of lanes", lambda type: type.lanes)


def governs(vector: str, mask: str = "mask") -> Rule:
    def holds(o: Operands) -> bool:
        data, lanes = o[vector], o[mask]
        is_as_wide = lanes.granularity in (None, data.element.size)
        return bool(is_as_wide and (lanes.lanes, lanes.layout) == (data.lanes, data.layout))

    return Rule(f"{mask} has the lanes and the layout of {vector}, and their width if it names one", holds)


def divides(groups: str, vector: str) -> Rule:
    return Rule(
        f"{groups} divides the lanes of {vector}",
        lambda o: o[groups] > 0 and o[vector].lanes % o[groups] == 0,
    )


def lane_for_each(groups: str, vector: str) -> Rule:
    return Rule(f"{vector} has a lane for each group", lambda o: o[vector].lanes == o[groups])


def meant_element(type: Type) -> Element:
    assert isinstance(type, VectorType)
    return type.element.unsigned if type.is_signless else type.element


def as_meant(op: Op, *operands: Cells) -> list[Cells]:
    """As the type of the op's first operand, which is unsigned if it is signless."""
    element = meant_element(op.operands[0].type)
    return [reinterpret(operand, element) for operand in operands]


def drop_mask(core: Core, mask: Cells | None) -> None:
    if mask is not None and not are_all_true(mask.values):
        core.assume(
            f"{core.step.instruction.op.name} works on its inactive lanes too, since PTOAS drops its mask. "
            "The manual says that they are zero.",
            "Clear them with pto.vmi.vsel, or store under the mask.",
        )
