"""Making masks, and combining them. Logic works on all 256 bits, whatever lanes they stand for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.ascendc.reg.calls import Part, reg
from ptodbg.isa.ascendc.reg.rearrangement import SHUFFLES
from ptodbg.isa.cpp.variables import may_span_two_registers
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, select, unpack_bits
from ptodbg.isa.units.vector_mask import vector_mask
from ptodbg.isa.vector.comparison import compare
from ptodbg.isa.vector.lanes import spread, zeroing
from ptodbg.isa.vector.micro import ORDINARY, one_of, same_type
from ptodbg.isa.vector.predicates import count_down, pattern_mask
from ptodbg.isa.vector.rearrangement import Pair, half_of, into_half
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics.elements import Array, i64
from ptodbg.program.traits import Trait
from ptodbg.program.types import MaskType

Comparison: TypeAlias = Literal["LT", "GT", "EQ", "LE", "GE", "NE"]

_SPANS_TWO = Rule(
    "RegTraitNumTwo is only for 64-bit types and complex32",
    lambda o: o.registers == 1 or may_span_two_registers(o.type[0].element),
)
_TRAIT = {"regTrait_REG_NUM": "registers", "type.T": "type"}


@reg(
    "CreateMask",
    "result[i] = whether the pattern in mode enables lane i",
    _SPANS_TWO,
    aliases=_TRAIT,
    note="VLn enables the first n lanes, H and Q the low half and quarter, M3 and M4 the multiples of 3 "
    "and 4, and ALLF none.",
)
def _create_mask(core: Core, *, type: Any, mode: str, registers: int, result: MaskType) -> Cells:
    return pattern_mask(f"PAT_{mode}", result.lane_bytes or 1)


@reg(
    "UpdateMask",
    "result[i] = i < count; count = max(count - lanes, 0)",
    _SPANS_TWO,
    aliases=_TRAIT,
    traits=[Trait.COUNTS_DOWN],
)
def _update_mask(core: Core, count: Scalar, *, type: Any, registers: int, result: MaskType) -> Pair:
    return count_down(count, result.lane_bytes or 1)


@reg(
    "MoveMask",
    "result[i] = bit i of what SetVectorMask set",
    each("result", "is for 16- or 32-bit lanes", lambda mask: mask.lane_bytes in (2, 4)),
)
def _move_mask(core: Core, *, result: MaskType) -> Cells:
    words = [i64.wrap(word) for word in vector_mask(core)]
    return unpack_bits(Cells.of(words, i64)).moved(lambda bits: bits.repeat(result.lane_bytes or 1))[
        :REGISTER_BYTES
    ]


@reg("Compare", "dst[i] = src0[i] mode src1[i]", same_type("src0 src1"), element_in("src0", ORDINARY))
def _compare(core: Core, src0: Register, src1: Register, mask: Governs[Mask], *, mode: Comparison) -> Cells:
    return compare(mode.lower(), src0, src1, mask)


@reg("Compares", "dst[i] = src[i] mode scalar", element_in("src", ORDINARY))
def _compares(core: Core, src: Register, scalar: Scalar, mask: Governs[Mask], *, mode: Comparison) -> Cells:
    return compare(mode.lower(), src, scalar, mask)


def _logic(name: str, symbol: str, function: Callable[..., Array]) -> None:
    @reg(name, f"dst[i] = src0[i] {symbol} src1[i]")
    def _combine(core: Core, src0: Mask, src1: Mask, mask: Governs[Mask]) -> Cells:
        return zeroing(elementwise(function, src0, src1), mask)


_logic("And", "&", np.logical_and)
_logic("Or", "|", np.logical_or)
_logic("Xor", "^", np.logical_xor)


@reg("Not", "dst[i] = not src[i]")
def _not(core: Core, src: Mask, mask: Governs[Mask]) -> Cells:
    return zeroing(elementwise(np.logical_not, src), mask)


@reg("Select", "dst[i] = src0[i] if mask[i] else src1[i]")
def _select(core: Core, src0: Mask, src1: Mask, mask: Governs[Mask]) -> Cells:
    return select(mask, src0, src1)


@reg("Move", "dst[i] = src[i]")
def _move(core: Core, src: Mask, mask: Governs[Mask] | None = None) -> Cells:
    return zeroing(src, mask) if mask else src


@reg("Pack", "that part of dst = every other bit of src; the rest is 0")
def _pack(core: Core, src: Mask, *, part: Part) -> Cells:
    return into_half(src[::2], higher=part == "HIGHEST")


@reg("UnPack", "every other bit of dst = that part of src; the rest is 0")
def _unpack(core: Core, src: Mask, *, part: Part) -> Cells:
    return spread(half_of(src, higher=part == "HIGHEST"), 2)


def _shuffle(name: str, formula: str, shuffle: Callable[..., Pair]) -> None:
    @reg(name, formula, one_of("lane_bytes", (1, 2, 4)))
    def _masks(core: Core, src0: Mask, src1: Mask, *, lane_bytes: int) -> Pair:
        return shuffle(src0, src1, lane_bytes)


for _name, (_formula, _function) in SHUFFLES.items():
    _shuffle(_name, _formula, _function)


declare(
    "AscendC::Reg",
    """
template <typename T, MaskPattern mode, const RegTrait& regTrait>
__mask<sizeof(T) / regTrait.REG_NUM> _CreateMask();
template <typename T, MaskPattern mode = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
MaskReg CreateMask() { return _CreateMask<T, mode, regTrait>(); }
template <typename T, const RegTrait& regTrait>
__mask<sizeof(T) / regTrait.REG_NUM> _UpdateMask(uint32_t& count);
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& count) { return _UpdateMask<T, regTrait>(count); }
template <typename T> __mask<sizeof(T)> _MoveMask();
template <typename T> MaskReg MoveMask() { return _MoveMask<T>(); }
void And(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Or(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Xor(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Select(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Not(MaskReg& dst, MaskReg src, MaskReg mask);
void Move(MaskReg& dst, MaskReg src, MaskReg mask);
void Move(MaskReg& dst, MaskReg src);
template <HighLowPart part = HighLowPart::LOWEST> void Pack(MaskReg& dst, MaskReg src);
template <HighLowPart part = HighLowPart::LOWEST> void UnPack(MaskReg& dst, MaskReg src);
template <typename T, int laneBytes = sizeof(T)>
void Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1);
template <typename T, int laneBytes = sizeof(T)>
void DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1);
template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename Src1>
void Compare(MaskReg& dst, const U& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S = DefaultType>
void Compares(MaskReg& dst, const U& src, typename U::ActualT scalar, MaskReg mask);
""",
)
