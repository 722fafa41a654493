"""Atomic stores of the DMA, and atomics of the scalar pipe."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.tensors import pointee
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import InOut, Scalar
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.units.atomics import combined, update
from ptodbg.isa.units.ctrl import (
    ATOMIC_OPERATIONS,
    ATOMIC_TYPE_BIT,
    ATOMIC_TYPES,
    set_atomic_mode,
    set_ctrl_bits,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Element, f32, i32, i64, u32, u64
from ptodbg.program.traits import Trait

_OF_THE_DMA = each(
    "type",
    "is int8_t, int16_t, int32_t, half, bfloat16_t or float",
    lambda type: getattr(type[0], "element", type) in ATOMIC_TYPES.values(),
)
_TYPED = {"type.T": "type"}
_HAS_SCALAR_ATOMICS = Rule("the chip has scalar atomics, which came with a5", lambda o: False)


def _dma_mode(operation: str) -> None:
    @instruction(
        f"SetAtomic{operation.title()}",
        f"later stores of the DMA and the fixpipe to GM are an atomic {operation} of that type",
        rules=[_OF_THE_DMA],
        aliases=_TYPED,
    )
    def turn_on(core: Core, *, type: Any) -> None:
        set_atomic_mode(core, (operation, type[0].element))


for _operation in ATOMIC_OPERATIONS:
    _dma_mode(_operation)


@instruction(
    "SetAtomicType", "later stores to GM are atomic on that type", rules=[_OF_THE_DMA], aliases=_TYPED
)
def _set_atomic_type(core: Core, *, type: Any) -> None:
    set_ctrl_bits(core, list(ATOMIC_TYPES.values()).index(type[0].element), ATOMIC_TYPE_BIT, 3)


@instruction("DisableDmaAtomic", "later stores to GM are plain")
@instruction("SetAtomicNone", "later stores to GM are plain")
def _set_atomic_none(core: Core) -> None:
    set_ctrl_bits(core, 0, ATOMIC_TYPE_BIT, 3)


def _scalar_atomic(name: str, formula: str, *elements: Element) -> Callable[[Body], Body]:
    return instruction(
        name,
        f"result = *address; *address = {formula}, as one act",
        traits=[Trait.BYPASSES_CACHE],
        rules=[element_in("address", elements)],
        a2a3=[_HAS_SCALAR_ATOMICS],
    )


def _combining(operation: str, formula: str) -> None:
    @_scalar_atomic(f"Atomic{operation.title()}", formula, i32, u32, f32, i64, u64)
    def combine(core: Core, address: InOut[Pointer], value: Scalar) -> Cells:
        return update(core, pointee(core, address), lambda old: combined(operation, old, value))


_combining("add", "result + value")
_combining("max", "max(result, value)")
_combining("min", "min(result, value)")


@_scalar_atomic("AtomicExch", "value", u32, u64)
def _exchange(core: Core, address: InOut[Pointer], value: Scalar) -> Cells:
    return update(core, pointee(core, address), lambda old: value)


@_scalar_atomic("AtomicCas", "result == value1 ? value2 : result", u32, u64)
def _compare_and_swap(core: Core, address: InOut[Pointer], value1: Scalar, value2: Scalar) -> Cells:
    def swapped(old: Cells) -> Cells:
        return elementwise(lambda held, wanted, new: np.where(held == wanted, new, held), old, value1, value2)

    return update(core, pointee(core, address), swapped)


declare(
    "AscendC",
    """
template <typename T> void SetAtomicAdd();
template <typename T> void SetAtomicMax();
template <typename T> void SetAtomicMin();
template <typename T> void SetAtomicType();
void SetAtomicNone();
void DisableDmaAtomic();
enum class AtomicDtype {
    ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16
};
enum class AtomicOp { ATOMIC_SUM };
template <AtomicDtype type, AtomicOp op> void SetStoreAtomicConfig() {
    if constexpr (type != AtomicDtype::ATOMIC_NONE) __unmodelled("atomic stores of the scalar pipe");
}
void GetStoreAtomicConfig(uint16_t& atomicType, uint16_t& atomicOp) { atomicType = atomicOp = 0; }
template <typename T> T AtomicAdd(__gm__ T* address, __as<T> value);
template <typename T> T AtomicMax(__gm__ T* address, __as<T> value);
template <typename T> T AtomicMin(__gm__ T* address, __as<T> value);
template <typename T> T AtomicExch(__gm__ T* address, __as<T> value);
template <typename T> T AtomicCas(__gm__ T* address, __as<T> value1, __as<T> value2);
""",
)
