"""What the calls of `Reg` that touch UB share: their records, and the ways to give an address."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ptodbg.isa.records import Body, instruction
from ptodbg.isa.verify import Operands, Rule
from ptodbg.machine.targets import REGISTER_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.types import RegisterType

PostMode: TypeAlias = Literal["POST_MODE_NORMAL", "POST_MODE_UPDATE"]

_BY_REFERENCE = {f"old.{name}": role for name, role in {"srcAddr": "src_addr", "dstAddr": "dst_addr"}.items()}


def transfer(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Body], Body]:
    return instruction(f"Reg::{name}", formula, pipe=Pipe.V, rules=rules, aliases=_BY_REFERENCE, **details)


def addressed(base: Pointer, byte_offset: int, post_mode: PostMode) -> tuple[Pointer, Pointer]:
    """Where the access starts, and what the program's pointer is afterwards."""
    if post_mode == "POST_MODE_UPDATE":
        return base, Pointer(base.buffer, base.element, base.offset + byte_offset)
    return base.plus_bytes(byte_offset) if byte_offset else base, base


def is_single(register: RegisterType) -> bool:
    return register.lanes * register.element.size == REGISTER_BYTES


def single(role: str, when: str = "", applies: Callable[[Operands], object] = lambda o: True) -> Rule:
    return Rule(f"{role} is RegTraitNumOne{when}", lambda o: not applies(o) or is_single(o[role]))


def points_to(pointer: str, register: str) -> Rule:
    return Rule(
        f"{pointer} points to the type that {register} holds",
        lambda o: o[pointer].element is o[register].element,
        fix="Cast the pointer, or the register as (RegTensor<T>&).",
    )
