"""What the records of register-to-register instructions share: their pipe, and rules about types."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import each, same
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.machine.targets import Pipe
from ptodbg.numerics.elements import INTEGERS, bf16, f16, f32
from ptodbg.program.findings import either
from ptodbg.program.types import MaskType, Type

Results: TypeAlias = tuple[Type, ...]
Half: TypeAlias = Literal["LOWER", "HIGHER"]

ORDINARY = (*INTEGERS, f16, bf16, f32)
"""All but the 8- and 4-bit floats, which are only moved and converted."""

HAS_REGISTERS = Rule(
    "the chip has vector registers, as only a5 does", lambda o: False, at_run=True, fix="Use --target a5."
)


def micro(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Body], Body]:
    return instruction(f"pto.{name}", formula, pipe=Pipe.V, rules=rules, a2a3=[HAS_REGISTERS], **details)


def as_declared(type: Type) -> Type:
    return MaskType(None) if isinstance(type, MaskType) and type.is_guessed else type


def same_type(roles: str) -> Rule:
    return same(roles, "type", as_declared)


def one_of(role: str, choices: Sequence[object], **options: Any) -> Rule:
    return each(role, f"is {either(choices)}", lambda value: value in choices, **options)


def is_mask_for(type: Type, lane_bytes: int) -> bool:
    """PTOAS has no b64 mask, so 8-byte lanes use every other lane of a b32 one."""
    return as_declared(type) in (MaskType(None), MaskType(lane_bytes), MaskType(min(lane_bytes, 4)))


def governs(register: str, mask: str = "mask") -> Rule:
    return Rule(
        f"{mask} is for lanes as wide as those of {register}",
        lambda o: is_mask_for(o[mask], o[register].element.size),
        fix="Make the mask with the op for that width, or reinterpret it with pto.pbitcast.",
    )


def scalar_for(register: str, scalar: str = "scalar") -> Rule:
    """A signless integer suits either sign."""

    def holds(o: Operands) -> bool:
        given, wanted = o[scalar].element, o[register].element
        return given is wanted or (given.kind == "int" and given.unsigned is wanted)

    return Rule(f"{scalar} has the element type of {register}", holds)


def yields(*roles: str) -> Rule:
    """For an op with several results."""
    return Rule(
        f"its {len(roles)} results have the types of {either(roles, 'and')}",
        lambda o: [*map(as_declared, o.results)] == [as_declared(o[role]) for role in roles],
    )
