"""Arithmetic and logic, element by element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import (
    CONFIG,
    MODELLED,
    REPEATS,
    SETS_MASK,
    UNUSED,
    counted,
    declare_flexible,
    declare_forms,
    in_each_form,
    with_scalar,
)
from ptodbg.isa.ascendc.memory_vector.sweeps import Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.reg.precision import flushing
from ptodbg.isa.ascendc.tensors import NUMBERS
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import Body
from ptodbg.isa.define.rules import ONLY_ON_A5, element_in, same_element_size
from ptodbg.isa.units.bitwise import shift_out
from ptodbg.isa.vector.arithmetic import BINARY, SHIFTS, UNARY, Operation
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.arithmetic import reciprocal, relu, rsqrt
from ptodbg.numerics.elements import (
    FLOATS,
    INT8,
    INT16,
    INT32,
    INT64,
    INTEGERS,
    Array,
    Element,
    bf16,
    i8,
    i16,
    i32,
    i64,
    u16,
    u32,
)

_SIGNED = (i16, i32, *FLOATS)
_TYPES: dict[str, tuple[Sequence[Element], Sequence[Element]]] = {
    name: types
    for names, types in {
        "Exp Ln Sqrt Rsqrt Reciprocal LeakyRelu": (FLOATS, FLOATS),
        "Abs": (FLOATS, (i8, *_SIGNED, i64)),
        "Neg": ((), (i8, *_SIGNED, i64)),
        "Relu": ((i32, *FLOATS), (i32, i64, *FLOATS)),
        "Not": (INT16, (*INTEGERS, *FLOATS)),
        "And Or": (INT16, INTEGERS),
        "Ands Ors": ((), (*INT16, *INT32, *INT64)),
        "ShiftLeft ShiftRight": ((*INT16, *INT32), INTEGERS),
        "Add Sub Max Min": (_SIGNED, NUMBERS),
        "AddRelu SubRelu": ((i16, *FLOATS), (i16, *FLOATS, *INT64)),
        "Mul": (_SIGNED, (*_SIGNED, u16, u32, *INT64, bf16)),
        "Div": (FLOATS, (*_SIGNED, u16, u32, *INT64)),
        "Adds Maxs Mins": (_SIGNED, (*INT8, *_SIGNED, *INT64, bf16)),
        "Muls": (_SIGNED, (*_SIGNED, *INT64, bf16)),
        "Subs": ((), (*_SIGNED, *INT64, bf16)),
        "Divs": ((), (*FLOATS, *INT64)),
        "Prelu AbsSub": ((), FLOATS),
    }.items()
    for name in names.split()
}
"""What each call takes on a2a3, and on a5."""
_WITH_ALGO = ("Exp", "Ln", "Sqrt", "Rsqrt", "Reciprocal", "Div")
_ACCUMULATING = ("Add", "Sub", "Mul", "Max", "Min", "AddRelu", "SubRelu")
_FLUSHES = "On a5 subnormal operands and results become zero, unless config's algo ends in FTZ_FALSE."


def _details(name: str, operation: Operation, is_on_a2a3: bool = True) -> dict[str, Any]:
    on_a2a3, on_a5 = _TYPES[name]
    fix = (
        "Reinterpret the tensors as int16_t, and scale the count." if operation.on_bits else "Cast it first."
    )
    return {
        "a2a3": [element_in("dst", on_a2a3, fix=fix) if on_a2a3 and is_on_a2a3 else ONLY_ON_A5],
        "a5": [element_in("dst", on_a5)],
        "traits": operation.traits,
        "note": _FLUSHES if name in _WITH_ALGO else "",
    }


def _formula(operation: Operation, *operands: str) -> str:
    return f"dst[i] = {operation.formula.format(*operands)}"


def _in_forms(name: str, operation: Operation, sources: str, **options: Any) -> Callable[[Body], Body]:
    """Records and declares a call on tensors alone. Those that only a5 has take only a count."""
    roles = sources.split()
    formula = _formula(operation, *(f"{role}[i]" for role in roles))
    operands = ", ".join(["dst", *roles])
    if not _TYPES[name][0]:
        declare_call(
            name,
            "typename T",
            f"{operands}, uint32_t count",
            former_name="FusedAbsSub" if name == "AbsSub" else "",
        )
        return counted(name, formula, MODELLED, **_details(name, operation))
    config = f", const {name}Config& config = DEFAULT_{name.upper()}_CONFIG" if name in _WITH_ALGO else ""
    declare_forms(name, operands, "Binary" if roles[1:] else "Unary", settings=config)
    return in_each_form(name, formula, f"dst {sources}", MODELLED, **_details(name, operation), **options)


def _as_computed(
    sweep: Sweep, name: str, operation: Operation, element: Element, algo: str = ""
) -> Operation:
    if sweep.core.target is A2A3:
        if name in ("Rsqrt", "Reciprocal"):
            what = (
                f"{name} is computed exactly, where a2a3 gives an estimate that is off by over a thousandth."
            )
            sweep.core.assume(what, "Use Div, and Sqrt, for the same digits on the chip.")
        return operation
    flushes = name in (*_WITH_ALGO, "Divs") and element.is_float and not algo.endswith("FTZ_FALSE")
    return flushing(operation, element) if flushes else operation


def _unary(name: str, operation: Operation) -> None:
    @_in_forms(name, operation, "src")
    def body(sweep: Sweep, dst: Out[Pointer], src: Pointer, *, config_algo: str = "INTRINSIC") -> None:
        sweep.apply(_as_computed(sweep, name, operation, dst.element, config_algo), dst, src=src)


def _binary(name: str, operation: Operation) -> None:
    @_in_forms(name, operation, "src0 src1", accumulator="src1" if name in _ACCUMULATING else None)
    def body(
        sweep: Sweep, dst: Out[Pointer], src0: Pointer, src1: Pointer, *, config_algo: str = "INTRINSIC"
    ) -> None:
        sweep.apply(_as_computed(sweep, name, operation, dst.element, config_algo), dst, src0=src0, src1=src1)


def _scalar_last(name: str, operation: Operation) -> None:
    formula, details = _formula(operation, "src[i]", "scalar"), _details(name, operation)
    details["ignores"] = ["config_scalar_tensor_index"]  # It chooses only between two tensors.

    @in_each_form(name, formula, "dst src", MODELLED, has_outer_mask=True, **details)
    def body(sweep: Sweep, dst: Out[Pointer], src: Pointer, scalar: Scalar) -> None:
        sweep.apply(_as_computed(sweep, name, operation, dst.element), dst, src=src, scalar=scalar)


def _scalar_anywhere(name: str, operation: Operation) -> None:
    _scalar_last(name, operation)
    formula, details = _formula(operation, "src0[i]", "src1[i]"), _details(name, operation, is_on_a2a3=False)
    details["note"] = "Of two tensors, the scalar is the first element of the one that config numbers."
    formula += ", of which one is a scalar"

    @in_each_form(name, formula, "dst src0=src src1=src", MODELLED, has_outer_mask=True, **details)
    def body(
        sweep: Sweep,
        dst: Out[Pointer],
        src0: Pointer | Scalar,
        src1: Pointer,
        *,
        config_scalar_tensor_index: int = 1,
    ) -> None:
        sources = with_scalar(sweep.core, src0, src1, config_scalar_tensor_index)
        sweep.apply(_as_computed(sweep, name, operation, dst.element), dst, **sources)

    declare_flexible(
        name, "dst, {}", [f"{UNUSED}, {SETS_MASK}, {CONFIG}, typename T"] * 2, plain="src scalar"
    )


def _shift_rounding(numbers: Array, counts: Array) -> Array:
    """The last bit that is shifted out is added."""
    last = np.where(counts > 0, shift_out(np.right_shift, numbers, counts.astype(np.int64) - 1) & 1, 0)
    return np.asarray(shift_out(np.right_shift, numbers, counts) + last.astype(numbers.dtype))


def _shift(name: str, operation: Operation) -> None:
    formula, details = _formula(operation, "src[i]", "scalar"), _details(name, operation)
    rounding = replace(operation, function=_shift_rounding)
    if name == "ShiftRight":
        details["note"] = "With round_en, signed integers are rounded, halves upward."

    @in_each_form(name, formula, "dst src", MODELLED, has_outer_mask=True, **details)
    def by_scalar(
        sweep: Sweep, dst: Out[Pointer], src: Pointer, scalar: Scalar, *, round_en: bool = False
    ) -> None:
        if sweep.core.target is A2A3 and scalar.undefined is None and scalar.values > dst.element.bits:
            message = f"on a2a3 a shift is by at most {dst.element.bits} bits, but this is by {scalar.values}"
            sweep.core.report("constraint", message, "Clamp the count.")
        sweep.apply(
            rounding if round_en and dst.element in (i16, i32) else operation, dst, src=src, scalar=scalar
        )

    @counted(
        name,
        _formula(operation, "src0[i]", "src1[i]"),
        same_element_size("src0 src1"),
        element_in("src1", (i8, i16, i32, i64)),
        **_details(name, operation, is_on_a2a3=False),
    )
    def by_tensor(sweep: Sweep, dst: Out[Pointer], src0: Pointer, src1: Pointer) -> None:
        sweep.apply(operation, dst, src0=src0, src1=src1)

    _declare_with_scalar(name, ", bool roundEn = false" if name == "ShiftRight" else "")
    declare_call(name, "typename T, typename U", "dst, src0, src1:U, int32_t count")


def _declare_with_scalar(name: str, last: str = "") -> None:
    for form in ("int32_t count", f"__Mask<sizeof(T)> mask, {REPEATS.format('Unary')}{last}"):
        declare_call(name, f"typename T, {SETS_MASK}", f"dst, src, __as<T> scalar, {form}")


for _name in ("Abs", "Neg", "Exp", "Ln", "Sqrt", "Relu", "Not"):
    _unary(_name, UNARY[f"v{_name.lower()}"])
_unary("Rsqrt", Operation("1 / sqrt({})", rsqrt))
_unary("Reciprocal", Operation("1 / {}", reciprocal))
for _name in ("Add", "Sub", "Mul", "Div", "Max", "Min", "And", "Or"):
    _binary(_name, BINARY[f"v{_name.lower()}"])
    _scalar_anywhere(f"{_name}s", BINARY[f"v{_name.lower()}"])
_binary("Prelu", BINARY["vprelu"])
_binary("AddRelu", Operation("max({} + {}, 0)", lambda a, b: relu(a + b)))
_binary("SubRelu", Operation("max({} - {}, 0)", lambda a, b: relu(a - b)))
_binary("AbsSub", Operation("|{} - {}|", lambda a, b: np.abs(a - b)))
_scalar_last("LeakyRelu", BINARY["vprelu"])
_declare_with_scalar("LeakyRelu")
_shift("ShiftLeft", SHIFTS["vshl"])
_shift("ShiftRight", SHIFTS["vshr"])

declare(
    "AscendC",
    """
enum class ReciprocalAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class RsqrtAlgo {
    INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE
};
"""
    + "".join(
        f"struct {name}Config {{ {name}Algo algo = {name}Algo::INTRINSIC; }};\n"
        f"constexpr {name}Config DEFAULT_{name.upper()}_CONFIG = {{}};\n"
        for name in _WITH_ALGO
    ),
)
