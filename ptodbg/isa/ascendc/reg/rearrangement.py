"""Filling registers, and moving lanes within and between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from ptodbg.isa.ascendc.reg.calls import ZEROES_OR_MERGES, MergeMode, Part, is_pair, merged, reg
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Addresses, Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import distinct, each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert
from ptodbg.isa.vector.broadcast import count_from
from ptodbg.isa.vector.comparison import choose
from ptodbg.isa.vector.lanes import lanes_on
from ptodbg.isa.vector.micro import ORDINARY, one_of, same_type
from ptodbg.isa.vector.rearrangement import (
    Pair,
    count_active_before,
    deinterleave,
    half_of,
    interleave,
    into_half,
    permute,
    squeeze,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import lanes_of
from ptodbg.numerics.elements import (
    FLOATS,
    INTEGERS,
    SMALL_INTEGERS,
    i1,
    i8,
    i16,
    i32,
    i64,
    integer,
    u8,
    u16,
    u32,
)

SHUFFLES = {
    "Interleave": ("dst0, dst1 = the halves of src0[0], src1[0], src0[1], src1[1], …", interleave),
    "DeInterleave": ("dst0, dst1 = the even and the odd lanes of src0 followed by src1", deinterleave),
}


@reg("Duplicate", "dst[i] = scalar", ZEROES_OR_MERGES)
def _duplicate(
    core: Core,
    dst: Register,
    scalar: Scalar,
    mask: Governs[Mask] | None = None,
    *,
    mode: MergeMode = "ZEROING",
) -> Cells:
    copies = scalar.broadcast_to(dst.shape)
    return merged(copies, mask, mode, dst) if mask else copies


@reg("Duplicate", "dst[i] = the lane of src at pos", same_type("dst src"), ZEROES_OR_MERGES)
def _duplicate_lane(
    core: Core, dst: Register, src: Register, mask: Governs[Mask], *, pos: Part, mode: MergeMode
) -> Cells:
    return merged(src[-1 if pos == "HIGHEST" else 0].broadcast_to(dst.shape), mask, mode, dst)


@reg(
    "Arange",
    "dst[i] = scalar + i, in reverse order for DECREASE_ORDER",
    element_in("dst", (i8, i16, i32, i64, *FLOATS)),
    Rule(
        "a descent of int64_t has RegTraitNumTwo, or else it ends at scalar + 32",
        lambda o: o.order == "INCREASE_ORDER" or o.dst.element is not i64 or is_pair(o.dst),
        kind="target-dependent",
        fix="The library makes 64 numbers and keeps the first 32, as ptodbg does. Its manual ends at scalar.",
    ),
)
def _arange(
    core: Core, dst: Register, scalar: Scalar, *, order: Literal["INCREASE_ORDER", "DECREASE_ORDER"]
) -> Cells:
    lanes = max(dst.shape[0], lanes_of(i32))
    return count_from(scalar, descending=order == "DECREASE_ORDER", lanes=lanes)[: dst.shape[0]]


@reg(
    "Move",
    "dst[i] = src[i]",
    same_type("dst src"),
    element_in("dst", (i1, *ORDINARY)),
    one_of("mode", ["MERGING"]),
)
def _move(
    core: Core,
    dst: Register,
    src: Register,
    mask: Governs[Mask] | None = None,
    *,
    mode: MergeMode = "MERGING",
) -> Cells:
    return merged(src, mask, mode, dst) if mask else src


@reg("Select", "dst[i] = src0[i] if mask[i] else src1[i]", same_type("dst src0 src1"))
def _select(core: Core, dst: Register, src0: Register, src1: Register, mask: Governs[Mask]) -> Cells:
    return choose(mask, src0, src1)


def _shuffle(name: str, formula: str, shuffle: Callable[..., Pair]) -> None:
    @reg(
        name,
        formula,
        same_type("dst0 dst1 src0 src1"),
        each("src0", "has RegTraitNumTwo if it is 64-bit", lambda src: src.element.size < 8 or is_pair(src)),
        distinct("dst0 dst1"),
    )
    def _registers(core: Core, dst0: Register, dst1: Register, src0: Register, src1: Register) -> Pair:
        return shuffle(src0, src1)


for _name, (_formula, _function) in SHUFFLES.items():
    _shuffle(_name, _formula, _function)


def _lowest_if_pair(role: str) -> Rule:
    return Rule(
        f"part is LOWEST where {role} has RegTraitNumTwo",
        lambda o: o.part == "LOWEST" or not is_pair(o[role]),
    )


@reg(
    "Pack",
    "that part of dst = the low half of each lane of src; the rest is 0",
    element_in("src", [element for element in INTEGERS if element.size > 1]),
    Rule(
        "dst holds unsigned integers half as wide as those of src",
        lambda o: o.dst.element is integer(o.src.element.bits // 2, signed=False),
    ),
    _lowest_if_pair("src"),
)
def _pack(core: Core, dst: Register, src: Register, *, part: Part) -> Cells:
    halves = convert(src, dst.element)
    return halves if src.shape == dst.shape else into_half(halves, higher=part == "HIGHEST")


@reg(
    "UnPack",
    "dst = that part of src, with each lane twice as wide",
    element_in("src", SMALL_INTEGERS),
    Rule(
        "dst holds integers twice as wide as those of src, and signed if they are",
        lambda o: o.dst.element is integer(2 * o.src.element.bits, signed=o.src.element.kind == "int"),
    ),
    _lowest_if_pair("dst"),
)
def _unpack(core: Core, dst: Register, src: Register, *, part: Part) -> Cells:
    return convert(src if src.shape == dst.shape else half_of(src, higher=part == "HIGHEST"), dst.element)


@reg(
    "Squeeze",
    "dst = the active lanes of src, then zeros",
    same_type("dst src"),
    element_in("dst", (*SMALL_INTEGERS, *FLOATS)),
    note="With STORE_REG, the next StoreUnAlign without a count stores just those lanes.",
)
def _squeeze(
    core: Core,
    dst: Register,
    src: Register,
    mask: Governs[Mask],
    *,
    store: Literal["NO_STORE_REG", "STORE_REG"],
) -> Cells:
    if store == "STORE_REG":
        core.state["SQZN"] = int(lanes_on(mask, src).values.sum()) * src.element.size
    return squeeze(src, mask)


@reg("Unsqueeze", "dst[i] = the number of active lanes before lane i", element_in("dst", SMALL_INTEGERS))
def _unsqueeze(core: Core, dst: Register, mask: Governs[Mask]) -> Cells:
    return count_active_before(mask, dst.element)


@reg(
    "Gather",
    "dst[i] = src[index[i] mod lanes]",
    same_type("dst src"),
    element_in("index", (u8, u16, u32)),
    Rule("index has lanes as wide as those of src", lambda o: o.index.element.size == o.src.element.size),
    Rule("src is one register", lambda o: not is_pair(o.src)),
)
def _gather(core: Core, dst: Register, src: Register, index: Addresses[Register]) -> Cells:
    return permute(src, index)


declare(
    "AscendC::Reg",
    """
template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST, MaskMergeMode mode = _ZEROING,
    typename S>
void Duplicate(S& dst, const S& src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U = DefaultType, typename S>
void Duplicate(S& dst, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, typename S>
void Duplicate(S& dst, typename S::ActualT scalar);
template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U = DefaultType,
    typename S>
void Arange(S& dst, typename S::ActualT scalar);
template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U, typename Src>
void Move(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, typename U, typename Src> void Move(U& dst, const Src& src);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void Select(U& dst, const Src0& src0, const Src1& src1, MaskReg mask);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void Interleave(U& dst0, U& dst1, const Src0& src0, const Src1& src1);
template <typename T = DefaultType, typename U, typename Src0, typename Src1>
void DeInterleave(U& dst0, U& dst1, const Src0& src0, const Src1& src1);
template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          typename S, typename V>
void Pack(S& dst, const V& src);
template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          typename S, typename V>
void UnPack(S& dst, const V& src);
template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U,
    typename Src>
void Squeeze(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, typename U> void Unsqueeze(U& dst, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dst, const S& src, const V& index);
""",
)
