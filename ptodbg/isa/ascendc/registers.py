"""What the register-to-register calls of `AscendC::Reg` share: their pipe, masking, and rules about types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ptodbg.isa.families import masked
from ptodbg.isa.records import Body, instruction
from ptodbg.isa.vector.lanes import REGISTER_BYTES, active_lanes
from ptodbg.isa.vector.micro import HAS_REGISTERS
from ptodbg.isa.verify import Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.targets import Pipe

MergeMode: TypeAlias = Literal["UNKNOWN", "MERGING", "ZEROING"]


def reg(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Body], Body]:
    """A body that takes `dst` gets what the destination held before the call."""
    aliases = {f"old.{role}": role for role in ("dst", "count")} | details.pop("aliases", {})
    return instruction(
        f"Reg::{name}", formula, pipe=Pipe.V, rules=rules, a2a3=[HAS_REGISTERS], aliases=aliases, **details
    )


def lanes_on(mask: Cells, register: Cells) -> Cells:
    """A bool for each lane. Under RegTraitNumTwo there are twice as many, at half the distance."""
    return active_lanes(mask, REGISTER_BYTES // register.shape[0])


def merged(result: Cells, mask: Cells, mode: MergeMode, dst: Cells) -> Cells:
    return masked(result, lanes_on(mask, result), dst if mode == "MERGING" else "zeroed")
