"""What the register-to-register calls of `AscendC::Reg` share: their pipe, masking, and rules about types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import masked
from ptodbg.isa.vector.lanes import lanes_on
from ptodbg.isa.vector.micro import HAS_REGISTERS, one_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.targets import REGISTER_BYTES, Pipe
from ptodbg.program.types import RegisterType

MergeMode: TypeAlias = Literal["UNKNOWN", "MERGING", "ZEROING"]
Part: TypeAlias = Literal["LOWEST", "HIGHEST"]

ZEROES = one_of("mode", ["ZEROING"], fix="To keep the other lanes, compute into a new register, then Select.")
ZEROES_OR_MERGES = one_of("mode", ["ZEROING", "MERGING"])
_DESTINATIONS = ("dst", "dst0", "dst1")


def reg(
    name: str, formula: str, *rules: Rule, accumulates: bool = False, **details: Any
) -> Callable[[Body], Body]:
    """A body that takes `dst` gets what the destination held before the call."""
    aliases = {f"old.{role}": role for role in (*_DESTINATIONS, "count")} | details.pop("aliases", {})
    details |= {"aliases": aliases, "unread": None if accumulates else _overwritten}
    return instruction(f"Reg::{name}", formula, pipe=Pipe.V, rules=rules, a2a3=[HAS_REGISTERS], **details)


def _overwritten(o: Operands) -> list[str]:
    if o.has("mode") and o.mode == "MERGING" and o.has("mask"):
        return []
    return [role for role in _DESTINATIONS if o.has(role) and isinstance(o[role], RegisterType)]


def is_pair(register: RegisterType) -> bool:
    """Whether it has RegTraitNumTwo."""
    return register.lanes * register.element.size > REGISTER_BYTES


def merged(result: Cells, mask: Cells, mode: MergeMode, dst: Cells) -> Cells:
    return masked(result, lanes_on(mask, result), dst if mode == "MERGING" else "zeroed")
