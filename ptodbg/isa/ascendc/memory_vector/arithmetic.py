"""Arithmetic on the first `count` elements of whole tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import NUMBERS, call
from ptodbg.isa.ascendc.tensors import load, store
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.vector import arithmetic
from ptodbg.isa.vector.arithmetic import Operation
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import (
    FLOATS,
    INTEGERS,
    Element,
    bf16,
    i8,
    i16,
    i32,
    i64,
    u8,
    u16,
    u32,
    u64,
)

_SIGNED = (i16, i32, *FLOATS)
_BYTES, _UNSIGNED, _WIDE = (i8, u8), (u16, u32), (i64, u64)

_TYPES: dict[str, tuple[Sequence[Element], Sequence[Element]]] = {
    name: types
    for names, types in {
        "Exp Ln Sqrt LeakyRelu": (FLOATS, FLOATS),
        "Abs": (FLOATS, (i8, *_SIGNED, i64)),
        "Relu": ((i32, *FLOATS), (i32, i64, *FLOATS)),
        "Not": ((i16, u16), (*INTEGERS, *FLOATS)),
        "And Or": ((i16, u16), INTEGERS),
        "Add Sub Max Min": (_SIGNED, NUMBERS),
        "Mul": (_SIGNED, (*_SIGNED, *_UNSIGNED, *_WIDE, bf16)),
        "Div": (FLOATS, (*_SIGNED, *_UNSIGNED, *_WIDE)),
        "Adds Maxs Mins": (_SIGNED, (*_BYTES, *_SIGNED, *_WIDE, bf16)),
        "Muls": (_SIGNED, (*_SIGNED, *_WIDE, bf16)),
    }.items()
    for name in names.split()
}
"""What each call takes on a2a3, and on a5."""


def _arithmetic(name: str, operation: Operation, *operands: str) -> Callable[[Any], Any]:
    on_a2a3, on_a5 = _TYPES[name]
    fix = (
        "Reinterpret the tensors as int16_t, and scale the count." if operation.on_bits else "Cast it first."
    )
    return call(
        name,
        f"dst[i] = {operation.formula.format(*operands)}",
        element_in("dst", NUMBERS, kind="unsupported"),
        a2a3=[element_in("dst", on_a2a3, fix=fix)],
        a5=[element_in("dst", on_a5)],
        traits=operation.traits,
    )


def _unary(name: str, operation: Operation) -> None:
    @_arithmetic(name, operation, "src[i]")
    def body(core: Core, dst: Out[Pointer], src: Pointer, count: int) -> None:
        store(core, dst, count, operation.on(core, load(core, src, count)))


def _binary(name: str, operation: Operation) -> None:
    @_arithmetic(name, operation, "src0[i]", "src1[i]")
    def body(core: Core, dst: Out[Pointer], src0: Pointer, src1: Pointer, count: int) -> None:
        left, right = load(core, src0, count), load(core, src1, count)
        result = operation.on(core, left, right)
        if operation.hazard:
            result = operation.hazard(core, result, right, "src1", np.ones(right.shape, np.bool_))
        store(core, dst, count, result)


def _with_scalar(name: str, operation: Operation) -> None:
    @_arithmetic(name, operation, "src[i]", "scalar")
    def body(core: Core, dst: Out[Pointer], src: Pointer, scalar: Scalar, count: int) -> None:
        store(core, dst, count, operation.on(core, load(core, src, count), scalar))


for _name in ("Abs", "Exp", "Ln", "Sqrt", "Relu", "Not"):
    _unary(_name, arithmetic.UNARY[f"v{_name.lower()}"])
for _name in ("Add", "Sub", "Mul", "Div", "Max", "Min", "And", "Or"):
    _binary(_name, arithmetic.BINARY[f"v{_name.lower()}"])
for _name in ("Adds", "Muls", "Maxs", "Mins"):
    _with_scalar(_name, arithmetic.WITH_SCALAR[f"v{_name.lower()}"])
_with_scalar("LeakyRelu", arithmetic.WITH_SCALAR["vlrelu"])


@call("Duplicate", "dst[i] = scalar", a2a3=[element_in("dst", (*_SIGNED, *_UNSIGNED, bf16))])
def _duplicate_scalar(core: Core, dst: Out[Pointer], scalar: Scalar, count: int) -> None:
    store(core, dst, count, scalar)


@call("Duplicate", "dst[i] = src[0]", a2a3=[Rule("the source is a scalar", lambda o: False)])
def _duplicate_first(core: Core, dst: Out[Pointer], src: Pointer, count: int) -> None:
    store(core, dst, count, load(core, src, 1))


declare(
    "AscendC",
    """
template <typename T> void Abs(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Ln(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Sqrt(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Relu(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Not(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T>
void Add(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void Sub(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void Mul(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void Max(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void Min(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void And(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void Or(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T>
void Adds(const LocalTensor<T>& dst, const LocalTensor<T>& src, __as<T> scalar, int32_t count);
template <typename T>
void Muls(const LocalTensor<T>& dst, const LocalTensor<T>& src, __as<T> scalar, int32_t count);
template <typename T>
void Maxs(const LocalTensor<T>& dst, const LocalTensor<T>& src, __as<T> scalar, int32_t count);
template <typename T>
void Mins(const LocalTensor<T>& dst, const LocalTensor<T>& src, __as<T> scalar, int32_t count);
template <typename T>
void LeakyRelu(const LocalTensor<T>& dst, const LocalTensor<T>& src, __as<T> scalar, int32_t count);
template <typename T> void Duplicate(const LocalTensor<T>& dst, __as<T> scalar, int32_t count);
template <typename T> void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
""",
)
