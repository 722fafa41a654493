"""Division, roots, powers and logarithms, whose modes choose between speed and subnormal numbers.

Every mode is computed as IEEE arithmetic, from which the chip may be one unit in the last place off.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.reg.calls import ZEROES, MergeMode, reg
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Mask, Register
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units import maths
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.isa.vector.arithmetic import BINARY, UNARY, Operation
from ptodbg.isa.vector.micro import same_type
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.arithmetic import flushed
from ptodbg.numerics.elements import (
    COMPLEX_PARTS,
    FLOATS,
    INTEGERS,
    Array,
    Element,
    complex64,
    f32,
    i64,
    u64,
)

_DETAILS: dict[str, Any] = {
    "aliases": {"mode_mrgMode": "mode", "mode_precisionMode": "precision_mode", "mode_algo": "algo"},
    "note": "Subnormal operands and results become zero, unless algo ends in FTZ_FALSE or Sqrt has "
    "precisionMode. Log2 and Log10 of half never flush. That is the device library, where its manual "
    "differs. Complex Div does not flush here, and a 64-bit integer Div by zero sets every bit, with a "
    "warning.",
}


@cache
def flushing(operation: Operation, element: Element) -> Operation:
    smallest = float(np.finfo(element.dtype).smallest_normal)

    def function(*operands: Array) -> Array:
        result = operation.function(*[flushed(operand, smallest) for operand in operands])
        return flushed(result.astype(element.dtype), smallest)

    return replace(operation, function=function)


def _only_for(setting: str, is_set: Callable[[Any], object], *elements: Element) -> Rule:
    rule = element_in("dst", elements)
    return Rule(f"with {setting}, {rule.text}", lambda o: not is_set(o) or rule.holds(o))


def _algo_for(algo: str, *elements: Element) -> Rule:
    return _only_for(algo, lambda o: o.algo == algo, *elements)


def _precision_mode_for(*elements: Element) -> Rule:
    return _only_for("precisionMode", lambda o: o.precision_mode, *elements)


def _function(name: str, operation: Operation, *rules: Rule, in_f32: bool = False) -> None:
    """What is computed `in_f32` has no subnormal f16 to flush."""
    rules = same_type("dst src"), element_in("dst", FLOATS), ZEROES, *rules

    @reg(name, f"dst[i] = {operation.formula.format('src[i]')}", *rules, traits=operation.traits, **_DETAILS)
    def _body(
        core: Core,
        dst: Register,
        src: Register,
        mask: Governs[Mask],
        *,
        mode: MergeMode,
        precision_mode: bool = False,
        algo: str = "INTRINSIC",
    ) -> Cells:
        if precision_mode or algo.endswith("FTZ_FALSE"):
            return operation.under(core, mask, src)
        return flushing(operation, f32 if in_f32 else src.element).under(core, mask, src)


_function("Exp", UNARY["vexp"])
_function("Ln", UNARY["vln"])
_function("Log", UNARY["vln"])
_function("Log2", Operation("log2({})", maths.log2), in_f32=True)
_function("Log10", Operation("log10({})", maths.log10), in_f32=True)
_function("Sqrt", UNARY["vsqrt"], _precision_mode_for(f32), _algo_for("PRECISION_0ULP_FTZ_FALSE", f32))


def _all_ones_for_zero(core: Core, result: Cells, divisor: Cells, role: str, active: Array) -> Cells:
    """The library divides 64-bit integers in software, and gives a zero divisor a definite result."""
    return unless_divided_by_zero(core, result, divisor, role, active, gives=-1)


@reg(
    "Div",
    "dst[i] = src0[i] / src1[i]",
    same_type("dst src0 src1"),
    element_in("dst", (*(element for element in INTEGERS if element.size > 1), *FLOATS, *COMPLEX_PARTS)),
    ZEROES,
    _precision_mode_for(f32, complex64),
    _algo_for("PRECISION_0ULP_FTZ_TRUE", f32, complex64),
    _algo_for("PRECISION_0ULP_FTZ_FALSE", f32),
    _algo_for("PRECISION_1ULP_FTZ_FALSE", *FLOATS),
    **_DETAILS,
)
def _div(
    core: Core,
    dst: Register,
    src0: Register,
    src1: Register,
    mask: Governs[Mask],
    *,
    mode: MergeMode,
    precision_mode: bool = False,
    algo: str = "INTRINSIC",
) -> Cells:
    division = BINARY["vdiv"]
    keeps_subnormals = algo == "PRECISION_0ULP_FTZ_FALSE" or (algo.endswith("FALSE") and not precision_mode)
    if dst.element.is_float and not keeps_subnormals:
        division = flushing(division, dst.element)
    elif dst.element in (i64, u64):
        division = replace(division, hazard=_all_ones_for_zero)
    return division.under(core, mask, src0, src1, last_role="src1")


declare(
    "AscendC",
    """
enum class ExpAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class LnAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class LogAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log2Algo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log10Algo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class SqrtAlgo {
    INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE
};
enum class DivAlgo {
    INTRINSIC, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
""",
)


declare(
    "AscendC::Reg",
    """
struct ExpSpecificMode { MaskMergeMode mrgMode = _ZEROING; ExpAlgo algo = ExpAlgo::INTRINSIC; };
struct LnSpecificMode { MaskMergeMode mrgMode = _ZEROING; LnAlgo algo = LnAlgo::INTRINSIC; };
struct LogSpecificMode { MaskMergeMode mrgMode = _ZEROING; LogAlgo algo = LogAlgo::INTRINSIC; };
struct Log2SpecificMode { MaskMergeMode mrgMode = _ZEROING; Log2Algo algo = Log2Algo::INTRINSIC; };
struct Log10SpecificMode { MaskMergeMode mrgMode = _ZEROING; Log10Algo algo = Log10Algo::INTRINSIC; };
struct SqrtSpecificMode { MaskMergeMode mrgMode = _ZEROING; bool precisionMode = false;
    SqrtAlgo algo = SqrtAlgo::INTRINSIC; };
struct DivSpecificMode { MaskMergeMode mrgMode = _ZEROING; bool precisionMode = false;
    DivAlgo algo = DivAlgo::INTRINSIC; };
template <typename T = DefaultType, auto mode = _ZEROING, typename U, typename Src>
void Exp(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U, typename Src>
void Ln(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U, typename Src>
void Log(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U, typename Src>
void Log2(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U, typename Src>
void Log10(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U, typename Src>
void Sqrt(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U, typename Src0, typename Src1>
void Div(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
""",
)
