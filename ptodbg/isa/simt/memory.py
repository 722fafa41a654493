"""Loads and stores with cache hints."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Addresses, Number, Scalar, Tensor
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import located, same_element
from ptodbg.isa.simt.engine.forms import loaded, stored
from ptodbg.isa.simt.engine.values import even_alone
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, Space, TensorType

_HINTED: dict[str, Any] = {
    "traits": [Trait.OF_THREADS, Trait.BYPASSES_CACHE],
    "ignores": ["l1cache", "l2cache"],
}


@instruction(
    "pto.ldg", "result = ptr[offset]", rules=[located("ptr", Space.GM), same_element("ptr result")], **_HINTED
)
def _ldg(core: Core, ptr: Pointer, offset: Addresses[Number], *, result: ScalarType | TensorType) -> Any:
    return even_alone(core, lambda: loaded(core, ptr, offset, result), getattr(result, "rank", 0))


@instruction(
    "pto.stg", "ptr[offset] = value", rules=[located("ptr", Space.GM), same_element("ptr value")], **_HINTED
)
def _stg(core: Core, value: Scalar | Tensor, ptr: Pointer, offset: Addresses[Number]) -> None:
    type = core.step.instruction.roles["value"].type
    even_alone(core, lambda: stored(core, ptr, offset, value, type))


@instruction(
    "asc_dcci", "nothing, since ptodbg's threads have no cache that could go stale", traits=[Trait.LANEWISE]
)
def _dcci(core: Core) -> None:
    core.fence("DCCI")


declare(
    "",
    """
void _asc_dcci();
template <typename T> void asc_dcci_single(T* address) { _asc_dcci(); }
template <typename T> void asc_dcci_entire(T* address) { _asc_dcci(); }
void __builtin_cce_dcci(const void* address, int lines, int to) { _asc_dcci(); }
void asc_nop() {}
""",
)
for _space in ("", "__gm__"):
    declare(
        "",
        f"""
template <typename T> std::remove_cv_t<T> asc_ldcg({_space} T* address) {{ return *(T*)address; }}
template <typename T> std::remove_cv_t<T> asc_ldca({_space} T* address) {{ return *(T*)address; }}
template <typename T> void asc_stcg({_space} T* address, __as<T> value) {{ *(T*)address = value; }}
template <typename T> void asc_stwt({_space} T* address, __as<T> value) {{ *(T*)address = value; }}
""",
    )
