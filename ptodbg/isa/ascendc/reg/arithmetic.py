"""Arithmetic and logic lane by lane: the micro-ops' operations, for the types that Ascend C allows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ptodbg.isa.ascendc.reg.calls import ZEROES, ZEROES_OR_MERGES, MergeMode, is_pair, reg
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import distinct, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.vector.arithmetic import ACCUMULATING, BINARY, SHIFTS, UNARY, Operation
from ptodbg.isa.vector.carries import add_with_carry, multiply_long
from ptodbg.isa.vector.lanes import first_lanes, zeroing
from ptodbg.isa.vector.micro import ORDINARY, same_type
from ptodbg.isa.vector.rearrangement import Pair
from ptodbg.isa.vector.reductions import in_lowest_lanes
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics.arithmetic import complex_product, modulus
from ptodbg.numerics.elements import (
    COMPLEX_PARTS,
    FLOATS,
    INTEGERS,
    Element,
    bf16,
    i1,
    i8,
    i16,
    i32,
    i64,
    integer,
    u32,
    u64,
)

_SIGNED = (i8, i16, i32, i64, *FLOATS)
_NUMBERS = (*ORDINARY, *COMPLEX_PARTS)
_MULTIPLIED = tuple(element for element in _NUMBERS if element.size > 1)
_BITS = (i1, *INTEGERS)
_DISTANCE = Operation("|{} - {}|", lambda left, right: np.abs(left - right))


def _for_element(operation: Operation, element: Element) -> Operation:
    """The chip multiplies complex numbers with real instructions, each of which rounds."""
    if operation.function is np.multiply and element in COMPLEX_PARTS:
        return replace(operation, function=partial(complex_product, part=COMPLEX_PARTS[element].dtype))
    return operation


def _record(
    name: str, operation: Operation, operands: str, *rules: Rule
) -> Callable[[Callable[..., Cells]], object]:
    formula = f"dst[i] = {operation.formula.format(*operands.split())}"
    return reg(name, formula, *rules, accumulates="dst" in operands)


def _unary(name: str, operation: Operation, elements: tuple[Element, ...]) -> None:
    @_record(name, operation, "src[i]", same_type("dst src"), element_in("dst", elements), ZEROES)
    def _body(core: Core, dst: Register, src: Register, mask: Governs[Mask], *, mode: MergeMode) -> Cells:
        return operation.under(core, mask, src)


def _binary(
    name: str, operation: Operation, elements: tuple[Element, ...], *rules: Rule, alike: str = "dst src0 src1"
) -> None:
    rules = same_type(alike), element_in("dst", elements), *rules

    @_record(name, operation, "src0[i] src1[i]", *rules)
    def _body(
        core: Core, dst: Register, src0: Register, src1: Register, mask: Governs[Mask], *, mode: MergeMode
    ) -> Cells:
        kept = dst if mode == "MERGING" else None
        return _for_element(operation, dst.element).under(core, mask, src0, src1, last_role="src1", kept=kept)


_HAS_MASK = Rule(
    "it is given a mask",
    lambda o: o.has("mask"),
    severity="warning",
    fix="ptodbg runs it on all lanes, but the compiler has no such overload. Pass a mask last.",
)


def _with_scalar(name: str, operation: Operation, elements: tuple[Element, ...], *rules: Rule) -> None:
    rules = same_type("dst src"), element_in("dst", elements), ZEROES, *rules

    @_record(name, operation, "src[i] scalar", *rules)
    def _body(
        core: Core,
        dst: Register,
        src: Register,
        scalar: Scalar,
        mask: Governs[Mask] | None = None,
        *,
        mode: MergeMode,
    ) -> Cells:
        mask = mask or first_lanes(REGISTER_BYTES, 1)
        return _for_element(operation, dst.element).under(core, mask, src, scalar, last_role="scalar")


def _accumulating(name: str, operation: Operation, elements: tuple[Element, ...]) -> None:
    rules = same_type("dst src0 src1"), element_in("dst", elements), ZEROES

    @_record(name, operation, "dst[i] src0[i] src1[i]", *rules)
    def _body(
        core: Core, dst: Register, src0: Register, src1: Register, mask: Governs[Mask], *, mode: MergeMode
    ) -> Cells:
        return operation.under(core, mask, dst, src0, src1)


_unary("Neg", UNARY["vneg"], _SIGNED)
_unary("Relu", UNARY["vrelu"], (i32, i64, *FLOATS))
_unary("Not", UNARY["vnot"], (*INTEGERS, *FLOATS))

_binary("Add", BINARY["vadd"], _NUMBERS, ZEROES_OR_MERGES)
_binary("Max", BINARY["vmax"], ORDINARY, ZEROES_OR_MERGES)
_binary("Min", BINARY["vmin"], ORDINARY, ZEROES_OR_MERGES)
_binary("Sub", BINARY["vsub"], _NUMBERS, ZEROES)
_binary("Mul", BINARY["vmul"], _MULTIPLIED, ZEROES)
_binary("And", BINARY["vand"], _BITS, ZEROES)
_binary("Or", BINARY["vor"], _BITS, ZEROES)
_binary("Xor", BINARY["vxor"], _BITS, ZEROES)
_binary("Prelu", BINARY["vprelu"], FLOATS, ZEROES)
_binary("AbsSub", _DISTANCE, (i64, *FLOATS), ZEROES)

_with_scalar("Adds", BINARY["vadd"], _NUMBERS, _HAS_MASK)
_with_scalar("Muls", BINARY["vmul"], tuple(element for element in _MULTIPLIED if element is not bf16))
_with_scalar("Maxs", BINARY["vmax"], ORDINARY)
_with_scalar("Mins", BINARY["vmin"], ORDINARY)
_with_scalar("LeakyRelu", BINARY["vprelu"], FLOATS)

_COUNTS = Rule(
    "src1 holds signed integers as wide as those of src0, and as many",
    lambda o: o.src1.element is integer(o.src0.element.bits) and o.src1.lanes == o.src0.lanes,
)
for _name, _shift in (("ShiftLeft", SHIFTS["vshl"]), ("ShiftRight", SHIFTS["vshr"])):
    _binary(_name, _shift, INTEGERS, ZEROES, _COUNTS, alike="dst src0")
    _with_scalar(f"{_name}s", _shift, INTEGERS)

_accumulating("MulAddDst", ACCUMULATING["vmula"], tuple(element for element in ORDINARY if element.size > 1))
_accumulating("MulDstAdd", ACCUMULATING["vmadd"], (*FLOATS, bf16))


@reg(
    "Axpy",
    "dst[i] = scalar * src[i] + dst[i], rounded once",
    same_type("dst src"),
    element_in("dst", (i64, u64, *FLOATS)),
    ZEROES,
    accumulates=True,
)
def _axpy(
    core: Core, dst: Register, src: Register, scalar: Scalar, mask: Governs[Mask], *, mode: MergeMode
) -> Cells:
    return ACCUMULATING["vmadd"].under(core, mask, src, scalar, dst)


@reg(
    "Abs",
    "dst[i] = |src[i]|",
    element_in("src", (*_SIGNED, *COMPLEX_PARTS)),
    Rule(
        "dst has the type of src, or is one register of the type of a complex number's parts",
        lambda o: (
            o.dst.element is COMPLEX_PARTS[o.src.element] and not is_pair(o.dst)
            if o.src.element in COMPLEX_PARTS
            else o.dst == o.src
        ),
    ),
    ZEROES,
    note="The moduli of one register of complex numbers fill the lower half of dst.",
)
def _abs(core: Core, dst: Register, src: Register, mask: Governs[Mask], *, mode: MergeMode) -> Cells:
    if src.element not in COMPLEX_PARTS:
        return UNARY["vabs"].under(core, mask, src)
    moduli = elementwise(partial(modulus, part=dst.element.dtype), src, to=dst.element)
    return in_lowest_lanes(zeroing(moduli, mask))


_WORDS = element_in("src0", (i32, u32))


def _carrying(name: str, formula: str, chained_formula: str, *, subtract: bool) -> None:
    @reg(name, formula, same_type("dst src0 src1"), _WORDS)
    def _first(core: Core, dst: Register, src0: Register, src1: Register, mask: Governs[Mask]) -> Pair:
        return add_with_carry(src0, src1, None, mask, subtract=subtract)[::-1]

    @reg(f"{name}C", chained_formula, same_type("dst src0 src1"), _WORDS)
    def _chained(
        core: Core, dst: Register, src0: Register, src1: Register, carry_src: Mask, mask: Governs[Mask]
    ) -> Pair:
        return add_with_carry(src0, src1, carry_src, mask, subtract=subtract)[::-1]


_carrying(
    "Add",
    "dst[i] = src0[i] + src1[i]; carry[i] = whether that overflowed, unsigned",
    "dst[i] = src0[i] + src1[i] + carry_src[i]; carry[i] = whether that overflowed, unsigned",
    subtract=False,
)
_carrying(
    "Sub",
    "dst[i] = src0[i] - src1[i]; carry[i] = whether that needed no borrow",
    "dst[i] = src0[i] - src1[i] - (1 - carry_src[i]); carry[i] = whether that needed no borrow",
    subtract=True,
)


@reg(
    "Mull",
    "dst0[i], dst1[i] = the low and the high 32 bits of src0[i] * src1[i]",
    same_type("dst0 dst1 src0 src1"),
    _WORDS,
    distinct("dst0 dst1"),
)
def _mull(
    core: Core, dst0: Register, dst1: Register, src0: Register, src1: Register, mask: Governs[Mask]
) -> Pair:
    return multiply_long(src0, src1, mask)


declare(
    "AscendC::Reg",
    """
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Abs(U& dst, const U& src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src>
void Neg(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src>
void Not(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src>
void Relu(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename V>
void Abs(S& dst, const V& src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Add(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Sub(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Mul(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Max(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Min(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void And(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Or(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Xor(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void Prelu(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void AbsSub(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void MulAddDst(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U, typename Src0, typename Src1>
void MulDstAdd(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void Adds(S& dst, const Src& src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void Muls(S& dst, const Src& src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void Maxs(S& dst, const Src& src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void Mins(S& dst, const Src& src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void LeakyRelu(S& dst, const Src& src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void Axpy(S& dst, const Src& src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void Adds(S& dst, const Src& src, typename S::ActualT scalar);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename V, typename Src0>
void ShiftLeft(S& dst, const Src0& src0, const V& src1, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename V, typename Src0>
void ShiftRight(S& dst, const Src0& src0, const V& src1, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void ShiftLefts(S& dst, const Src& src, int16_t scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S,
    typename Src>
void ShiftRights(S& dst, const Src& src, int16_t scalar, MaskReg mask);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void Add(MaskReg& carry, U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void Sub(MaskReg& carry, U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void AddC(MaskReg& carry, U& dst, const Src0& src0, const Src1& src1, MaskReg carrySrc, MaskReg mask);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void SubC(MaskReg& carry, U& dst, const Src0& src0, const Src1& src1, MaskReg carrySrc, MaskReg mask);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void Mull(U& dst0, U& dst1, const Src0& src0, const Src1& src1, MaskReg mask);
""",
)
