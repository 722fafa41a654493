"""Sums, extremes and histograms of the active lanes. Results fill the lowest lanes; the rest are zero."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ptodbg.isa.ascendc.reg.calls import ZEROES, MergeMode, reg
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Mask, Register
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.reduce import MAX, MIN, SUM
from ptodbg.isa.vector.micro import same_type
from ptodbg.isa.vector.reductions import (
    AS_A_TREE,
    add_counts,
    extreme_and_lane,
    in_lowest_lanes,
    reduce_lanes,
    widened,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.numerics.elements import FLOATS, i16, i32, i64, u8, u16, u32, u64

ReduceType: TypeAlias = Literal["SUM", "MAX", "MIN"]

_REDUCTIONS = {"SUM": SUM, "MAX": MAX, "MIN": MIN}
_REDUCED = (i16, u16, i32, u32, *FLOATS)


def _holds_the_result(o: Operands) -> bool:
    wide = widened(o.src.element)
    return bool(o.dst.element is wide if o.type == "SUM" and wide is not o.src.element else o.dst == o.src)


_HOLDS_THE_RESULT = Rule(
    "dst has the type of src, or is twice as wide for a sum of 16-bit integers", _holds_the_result
)


@reg(
    "Reduce",
    "dst[0] = the sum, max or min of src; for max and min, dst[1] = its first lane, as bits",
    element_in("src", (*_REDUCED, i64, u64)),
    _HOLDS_THE_RESULT,
    ZEROES,
    note=AS_A_TREE,
)
def _reduce(
    core: Core, dst: Register, src: Register, mask: Governs[Mask], *, type: ReduceType, mode: MergeMode
) -> Cells:
    if type == "SUM":
        return in_lowest_lanes(reduce_lanes(core, SUM, src, mask, to=dst.element), dst.shape[0])
    return extreme_and_lane(_REDUCTIONS[type], src, mask)


@reg(
    "ReduceDataBlock",
    "dst[b] = the sum, max or min of block b of src, for its 8 blocks of 32 bytes",
    element_in("src", _REDUCED),
    _HOLDS_THE_RESULT,
    ZEROES,
)
def _reduce_data_block(
    core: Core, dst: Register, src: Register, mask: Governs[Mask], *, type: ReduceType, mode: MergeMode
) -> Cells:
    return in_lowest_lanes(reduce_lanes(core, _REDUCTIONS[type], src, mask, BLOCK_BYTES, dst.element))


@reg(
    "PairReduceElem",
    "dst[i] = src[2*i] + src[2*i + 1]",
    same_type("dst src"),
    element_in("src", FLOATS),
    ZEROES,
)
def _pair_reduce_elem(
    core: Core, dst: Register, src: Register, mask: Governs[Mask], *, type: Literal["SUM"], mode: MergeMode
) -> Cells:
    return in_lowest_lanes(reduce_lanes(core, SUM, src, mask, 2 * src.element.size))


@reg(
    "Histograms",
    "dst[i] += count(src == 128*bin + i), or <= for ACCUMULATE",
    element_in("src", [u8]),
    element_in("dst", [u16]),
    accumulates=True,
    aliases={"mode": "bin"},
)
def _histograms(
    core: Core,
    dst: Register,
    src: Register,
    mask: Governs[Mask],
    *,
    bin: Literal["BIN0", "BIN1"],
    type: Literal["FREQUENCY", "ACCUMULATE"],
) -> Cells:
    return add_counts(dst, src, mask, int(bin == "BIN1"), cumulative=type == "ACCUMULATE")


declare(
    "AscendC::Reg",
    """
template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = _ZEROING, typename S, typename V>
void Reduce(S& dst, const V& src, MaskReg mask);
template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = _ZEROING, typename S, typename V>
void ReduceDataBlock(S& dst, const V& src, MaskReg mask);
template <ReduceType type = ReduceType::SUM, typename T = DefaultType, MaskMergeMode mode = _ZEROING,
    typename U>
void ReduceDataBlock(U& dst, const U& src, MaskReg mask);
template <PairReduce type = PairReduce::SUM, typename T = DefaultType, MaskMergeMode mode = _ZEROING,
    typename U, typename Src>
void PairReduceElem(U& dst, const Src& src, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType mode, HistogramsType type,
          typename S, typename V>
void Histograms(V& dst, const S& src, MaskReg mask);
""",
)
