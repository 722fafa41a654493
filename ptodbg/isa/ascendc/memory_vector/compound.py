"""Calls that join two or three operations: those that accumulate into dst, and those that end in a cast."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import (
    CONFIG,
    MODELLED,
    UNUSED,
    counted,
    declare_flexible,
    declare_forms,
    in_each_form,
    with_scalar,
)
from ptodbg.isa.ascendc.memory_vector.casts import dequantized
from ptodbg.isa.ascendc.memory_vector.sweeps import Operand, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.operands import InOut, Out, Scalar
from ptodbg.isa.define.rules import ONLY_ON_A5, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.units import maths
from ptodbg.isa.units.convert import converted, converted_on
from ptodbg.isa.vector.arithmetic import ACCUMULATING, Operation
from ptodbg.machine.cells import Cells
from ptodbg.machine.values import Pointer
from ptodbg.numerics.arithmetic import fused_multiply_add, relu
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import (
    FLOATS,
    INT16,
    INT32,
    INT64,
    Array,
    Element,
    bf16,
    f16,
    f32,
    i8,
    i16,
    i32,
    i64,
    u8,
)
from ptodbg.program.findings import either

Pairs = Sequence[tuple[Element, Element]]
_BINARY = "dst, src0:U, src1:U"


def _from_to(source: str, pairs: Pairs) -> Rule:
    listed = either([f"{one}→{other}" for one, other in pairs])
    return Rule(f"{source} and dst hold {listed}", lambda o: (o[source].element, o.dst.element) in pairs)


def _types(source: str, on_a2a3: Pairs, more_on_a5: Pairs = ()) -> dict[str, Any]:
    return {"a2a3": [_from_to(source, on_a2a3)], "a5": [_from_to(source, [*on_a2a3, *more_on_a5])]}


def _alike(*elements: Element) -> Pairs:
    return [(element, element) for element in elements]


def _accumulate(sweep: Sweep, dst: Pointer, **factors: Operand) -> None:
    def compute(total: Cells, left: Cells, right: Cells) -> Cells:
        widened = [
            each if each.element is dst.element else converted(each, dst.element) for each in (left, right)
        ]
        return ACCUMULATING["vmula"].on(sweep.core, total, *widened)

    sweep.map(compute, dst, dst=dst, **factors)


_ACCUMULATED = [*_alike(*FLOATS), (f16, f32)]


@in_each_form(
    "Axpy",
    "dst[i] += src[i] * scalar, rounded once",
    "dst src",
    MODELLED,
    **_types("src", _ACCUMULATED, _alike(bf16, *INT64)),
)
def _axpy(sweep: Sweep, dst: InOut[Pointer], src: Pointer, scalar: Scalar) -> None:
    _accumulate(sweep, dst, src=src, scalar=scalar)


@in_each_form(
    "MulAddDst",
    "dst[i] += src0[i] * src1[i], rounded once",
    "dst src0 src1",
    MODELLED,
    **_types("src0", _ACCUMULATED, _alike(bf16, *INT16, *INT32, *INT64)),
)
def _mul_add_dst(sweep: Sweep, dst: InOut[Pointer], src0: Pointer, src1: Pointer) -> None:
    _accumulate(sweep, dst, src0=src0, src1=src1)


def _scaling_dst(name: str, operation: Operation, on_a5: Sequence[Element], former_name: str = "") -> None:
    formula = f"dst[i] = {operation.formula.format('dst[i]', 'src0[i]', 'src1[i]')}"

    @in_each_form(
        name, formula, "dst src0 src1", a2a3=[element_in("dst", FLOATS)], a5=[element_in("dst", on_a5)]
    )
    def body(sweep: Sweep, dst: InOut[Pointer], src0: Pointer, src1: Pointer) -> None:
        sweep.apply(operation, dst, dst=dst, src0=src0, src1=src1)

    declare_forms(name, "dst, src0, src1", "Binary", former_name=former_name)


_scaling_dst("FusedMulAdd", ACCUMULATING["vmadd"], (*FLOATS, bf16, *INT64))
_scaling_dst(
    "MulAddRelu",
    Operation("max({} * {} + {}, 0)", lambda *operands: relu(fused_multiply_add(*operands))),
    (*FLOATS, *INT64),
    "FusedMulAddRelu",
)


def _then_cast(name: str, formula: str, function: Callable[..., Array], on_a2a3: Pairs, on_a5: Pairs) -> None:
    @in_each_form(
        name,
        f"dst[i] = {formula}, rounded to the nearest and saturated",
        "src0 src1 dst",
        **_types("src0", on_a2a3, on_a5),
    )
    def body(sweep: Sweep, dst: Out[Pointer], src0: Pointer, src1: Pointer) -> None:
        def compute(left: Cells, right: Cells) -> Cells:
            return converted_on(sweep.core, elementwise(function, left, right), dst.element, saturate=True)

        sweep.map(compute, dst, src0=src0, src1=src1)

    declare_forms(name, _BINARY, "Binary", "T U")


_NARROWED, _FROM_I64 = [(f32, f16), (f16, i8), (i16, i8)], [(i64, f32), (i64, i32)]
_then_cast("MulCast", "src0[i] * src1[i]", np.multiply, [(f16, i8), (f16, u8)], _FROM_I64)
_then_cast("AddReluCast", "max(src0[i] + src1[i], 0)", lambda a, b: relu(a + b), _NARROWED, _FROM_I64)
_then_cast("SubReluCast", "max(src0[i] - src1[i], 0)", lambda a, b: relu(a - b), _NARROWED, _FROM_I64)


@in_each_form(
    "AddDeqRelu",
    "dst[i] = max((src0[i] + src1[i]) * what SetDeqScale gave, 0)",
    "src0 src1 dst",
    _from_to("src0", [(i32, f16)]),
)
def _add_deq_relu(sweep: Sweep, dst: Out[Pointer], src0: Pointer, src1: Pointer) -> None:
    def compute(left: Cells, right: Cells) -> Cells:
        return elementwise(relu, dequantized(sweep.core, elementwise(np.add, left, right)))

    sweep.map(compute, dst, src0=src0, src1=src1)


@in_each_form(
    "CastDequant",
    "dst[i] = src[i] * what SetDeqScale gave",
    "src dst",
    replace(_from_to("src", [(i32, f16)]), kind="unsupported"),
    ignores=["is_vec_deq", "half_block"],
    note="is_vec_deq and half_block are only for results of 8 bits.",
)
def _cast_dequant(sweep: Sweep, dst: Out[Pointer], src: Pointer) -> None:
    sweep.map(lambda source: dequantized(sweep.core, source), dst, src=src)


@counted(
    "ExpSub",
    "dst[i] = exp(src0[i] - src1[i]), in f32",
    _from_to("src0", [(f16, f32), (f32, f32)]),
    a2a3=[ONLY_ON_A5],
    traits=maths.rounding_traits(maths.exp),
)
def _exp_sub(sweep: Sweep, dst: Out[Pointer], src0: Pointer, src1: Pointer) -> None:
    def exp_of_difference(left: Array, right: Array) -> Array:
        return np.asarray(maths.exp(left.astype(np.float32) - right.astype(np.float32)))

    sweep.map(lambda *sources: elementwise(exp_of_difference, *sources, to=f32), dst, src0=src0, src1=src1)


@counted(
    "MulsCast",
    "dst[i] = src0[i] * src1[i], of which one is a scalar, rounded with halves away from zero",
    _from_to("src0", [(f32, f16)]),
    a2a3=[ONLY_ON_A5],
)
def _muls_cast(
    sweep: Sweep,
    dst: Out[Pointer],
    src0: Pointer | Scalar,
    src1: Pointer | Scalar,
    *,
    config_scalar_tensor_index: int = 1,
) -> None:
    def compute(left: Cells, right: Cells) -> Cells:
        product = elementwise(np.multiply, left, right)
        return converted_on(sweep.core, product, f16, Rounding.NEAREST_AWAY, saturate=True)

    sweep.map(compute, dst, **with_scalar(sweep.core, src0, src1, config_scalar_tensor_index))


@counted(
    "Mull",
    "dst0[i], dst1[i] = the low and the high half of src0[i] * src1[i]",
    element_in("dst0", INT32),
    a2a3=[ONLY_ON_A5],
)
def _mull(sweep: Sweep, dst0: Out[Pointer], dst1: Out[Pointer], src0: Pointer, src1: Pointer) -> None:
    factors = sweep.read("src0", src0), sweep.read("src1", src1)
    wide = np.int64 if dst0.element is i32 else np.uint64
    sweep.write(dst0, elementwise(np.multiply, *factors))
    sweep.write(dst1, elementwise(lambda left, right: left.astype(wide) * right.astype(wide) >> 32, *factors))


declare_forms("Axpy", "dst, src:U, __as<U> scalar", "Unary", "T U")
declare_forms("MulAddDst", _BINARY, "Binary", "T U")
declare_forms("AddDeqRelu", _BINARY, "Binary", "T U")
declare_forms(
    "CastDequant",
    "dst, src:U",
    "Unary",
    "T U",
    ", bool isVecDeq = true, bool halfBlock = true",
    "CastDeq",
)
declare_call("ExpSub", "typename T, typename U", f"{_BINARY}, uint32_t count", former_name="FusedExpSub")
declare_call("Mull", "typename T", "dst0, dst1, src0, src1, uint32_t count")
declare_flexible("MulsCast", "dst:U, {}", [f"{UNUSED}, {UNUSED}, {CONFIG}, typename U, typename T"])
