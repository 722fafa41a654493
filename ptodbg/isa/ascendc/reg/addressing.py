"""What the calls of `Reg` that touch UB share: their records, and the ways to give an address."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ptodbg.isa.ascendc.reg.calls import reg
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import Body
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.machine.core import Core
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u32
from ptodbg.program.types import RegisterType

PostMode: TypeAlias = Literal["POST_MODE_NORMAL", "POST_MODE_UPDATE"]

_BY_REFERENCE = {"old.srcAddr": "src_addr", "old.dstAddr": "dst_addr", "old.ureg": "ureg", "old.areg": "areg"}

ONLY_UPDATING = Rule("postMode is POST_MODE_UPDATE", lambda o: o.post_mode == "POST_MODE_UPDATE")


def transfer(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Body], Body]:
    return reg(name, formula, *rules, aliases=_BY_REFERENCE, **details)


def addressed(base: Pointer, byte_offset: int, post_mode: PostMode | None) -> tuple[Pointer, Pointer]:
    """Where the access starts, and what the program's pointer is afterwards."""
    if post_mode == "POST_MODE_UPDATE":
        return base, Pointer(base.buffer, base.element, base.offset + byte_offset, end=base.end)
    return base.plus_bytes(byte_offset) if byte_offset else base, base


def shares(stride: int, half: int) -> tuple[int, int]:
    """A stride, as the two registers of RegTraitNumTwo take it: the first has at most its own lanes."""
    first = min(u32.wrap(stride), half)
    return first, stride - first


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


@reg(
    "CreateAddrReg",
    "result = (index0*stride0 + index1*stride1 + …) * size, in bytes",
    note="That is the documented result. The chip counts loop rounds instead, so it differs if an index is "
    "not its loop's counter.",
)
def _create_addr_reg(
    core: Core,
    index0: int,
    stride0: int,
    index1: int = 0,
    stride1: int = 0,
    index2: int = 0,
    stride2: int = 0,
    index3: int = 0,
    stride3: int = 0,
    *,
    size: int,
) -> int:
    count = index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3
    return u32.wrap(count * size)


declare(
    "AscendC::Reg",
    """
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
struct AddrReg { uint32_t _; };
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0);
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1);
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1, uint16_t index2,
                      uint32_t stride2);
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1, uint16_t index2,
                      uint32_t stride2, uint16_t index3, uint32_t stride3);
""",
)
