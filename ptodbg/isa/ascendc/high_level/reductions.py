"""Reducing a matrix along one axis: by a pattern of A and R, or with Sum and Mean."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    REUSE,
    Tmp,
    approximated,
    call,
    in_whole_blocks,
    padded,
    positive,
    read,
    reused,
    scratch,
    scratch_on_a2a3,
    write,
)
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import NUMBERS
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.units.reduce import (
    MAX,
    MIN,
    PRODUCT,
    SUM,
    Reduction,
    by_halves,
    fold,
    grouped,
    lane_by_lane,
    tree,
)
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, REGISTER_BYTES, lanes_of, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INT32, INT64, Array, Element, f32, i16, i32, u8
from ptodbg.numerics.integers import ceil_div

_TAKE_ANY_ROW_ON_A5 = ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin")


def _folded_in_half(lines: Array, combine: np.ufunc) -> Array:
    """What lies beyond the largest power of two goes onto the start, and then each half onto the other."""
    return grouped(1 << (lines.shape[-1] - 1).bit_length(), within=by_halves, between=tree)(lines, combine)


def _pitch(core: Core, src: Pointer, cols: int) -> int:
    return padded(cols, src) if core.target is A2A3 else cols


def _folds_in_memory(o: Any) -> bool:
    """A short enough line is reduced in registers, or by one instruction."""
    if o.pattern == "AR":
        return bool(o.cols > lanes_of(o.src.element))
    return o.rows not in ((1, 2) if o.core.target is A2A3 else (1, 2, 4, 8))


def _folds_in_source(o: Any) -> bool:
    return bool(o.is_reuse_source or _pitch(o.core, o.src, o.cols) % per_block(o.src.element))


def _spoilt_elements(o: Any) -> int:
    is_spoilt = o.rows and o.cols and _folds_in_memory(o) and _folds_in_source(o)
    return (o.rows - 1) * _pitch(o.core, o.src, o.cols) + o.cols if is_spoilt else 0


def _scratch_bytes(o: Any) -> int:
    if not (o.rows and o.cols) or _folds_in_source(o) or not _folds_in_memory(o):
        return 0
    if o.pattern == "AR":
        return int(o.rows * REGISTER_BYTES)
    return int((1 << (o.rows - 1).bit_length() - 1) * padded(o.cols, o.src) * o.src.element.size)


def _by_pattern(
    name: str, word: str, reduction: Reduction, on_a2a3: Sequence[Element], on_a5: Sequence[Element]
) -> None:
    whole_blocks = Rule(
        f"a row is a multiple of {BLOCK_BYTES} bytes",
        lambda o: o.cols % per_block(o.src.element) == 0,
        kind="unsupported",
    )

    @call(
        name,
        f"dst = the {word} of each row of src with the pattern AR, or of each column with RA",
        each("pattern", "is AR or RA", lambda pattern: pattern in ("AR", "RA")),
        a2a3=[element_in("dst", on_a2a3), positive("rows cols"), each("src_inner_pad", "is true", bool)],
        a5=[element_in("dst", on_a5), *([] if name in _TAKE_ANY_ROW_ON_A5 else [whole_blocks])],
        hazards=[
            *scratch("256 bytes a row for AR, and up to half the matrix for RA,", "dst src", _scratch_bytes),
            reused("src", _spoilt_elements, "with is_reuse_source or, on a5, rows that are not whole blocks"),
        ],
        is_exact=bool(reduction.sign),
        note="On a2a3 each row is padded to whole blocks. On a5 none is, whatever src_inner_pad says.",
    )
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        tmp: Tmp = None,
        *,
        pattern: str,
        rows: int,
        cols: int,
        src_inner_pad: bool,
        is_reuse_source: bool,
    ) -> None:
        if not rows or not cols:
            return
        source = read(core, src, rows, cols, pitch=_pitch(core, src, cols))
        if pattern == "AR":
            order = lane_by_lane(lanes_of(src.element), between=_folded_in_half, within=tree)
            result = fold(reduction, source, order=order)
        else:
            result = fold(reduction, source, 0, order=_folded_in_half)
        if name == "ReduceMean":
            share = np.float32(1) / np.float32(cols if pattern == "AR" else rows)
            result = elementwise(lambda total: total * share, result)
        is_a5 = core.target is not A2A3
        write(core, dst, result.reshape(-1), aligned=not (is_a5 and pattern == "AR"), in_place=is_a5)

    declare_call(
        name,
        "class T, class pattern, bool isReuseSource = false",
        "dst, src, tmp?, const uint32_t* srcShape, bool srcInnerPad",
        f"_{name}<T, pattern::letters, isReuseSource>(dst, src, tmp, srcShape[0], srcShape[1], srcInnerPad);",
    )
    declare_call(
        f"_{name}",
        "class T, ReducePattern pattern, bool isReuseSource",
        "dst, src, tmp?, uint32_t rows, uint32_t cols, bool srcInnerPad",
    )


_by_pattern("ReduceSum", "sum", SUM, [f32], (f32, *INT32, *INT64))
_by_pattern("ReduceMean", "mean", SUM, [f32], [f32])
_by_pattern("ReduceProd", "product", PRODUCT, [f32], [f32])
_by_pattern("ReduceMax", "largest", MAX, FLOATS, NUMBERS)
_by_pattern("ReduceMin", "smallest", MIN, FLOATS, NUMBERS)
_by_pattern("ReduceAny", "logical or, for zeros and ones,", MAX, (u8, f32), (u8, f32))
_by_pattern("ReduceAll", "logical and, for zeros and ones,", MIN, (u8, f32), (u8, f32))


def _partial_sums(o: Any) -> int:
    runs = ceil_div(o.params_n, lanes_of(o.src.element))
    return int(o.params_outter * padded(runs, o.src) * o.src.element.size) if runs > 1 else 0


def _of_rows(name: Literal["Sum", "Mean"], template: str) -> None:
    @call(
        name,
        f"dst[i] = the {name.lower()} of the first n elements of row i, for outter rows of inner elements",
        element_in("dst", FLOATS),
        in_whole_blocks("params_inner", "src"),
        Rule("n is from 1 to inner", lambda o: 1 <= o.params_n <= o.params_inner),
        each("reduce_dim", "is -1", lambda axis: axis == -1),
        hazards=scratch("an element for each 256 bytes of a longer row,", "dst src", _partial_sums),
        aliases={"type.accType": "accumulator"},
        ignores=["isReuseSource", "isBasicBlock"],
        is_exact=False,
    )
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        tmp: Tmp = None,
        *,
        params_outter: int,
        params_inner: int,
        params_n: int,
        reduce_dim: int,
        accumulator: tuple[Any, ...] = (),
    ) -> None:
        source = read(core, src, params_outter, params_n, pitch=params_inner)
        result = fold(SUM, convert(source, accumulator[0].element) if accumulator else source)
        if name == "Mean":
            result = convert(elementwise(lambda total: total / params_n, result), dst.element)
        write(core, dst, approximated(core, result.reshape(-1)))

    declare("AscendC", f"struct {name}Params {{ uint32_t outter = 1, inner, n; }};")
    declare_call(name, template, f"dst, src, tmp?, const {name}Params& params")


_RESERVED = "bool isReuseSource = false, bool isBasicBlock = false"
_of_rows("Sum", f"typename T, int32_t reduceDim = -1, {_RESERVED}")
_of_rows("Mean", f"typename T, typename accType = T, {_RESERVED}, int32_t reduceDim = -1")


@call(
    "ReduceXorSum",
    "dst[0] = the sum of src0[i] ^ src1[i] for i < count, saturated",
    element_in("dst", [i16]),
    hazards=[
        *scratch_on_a2a3("dst src0 src1"),
        *(reused(role, lambda o: o.count if o.is_reuse_source else 0) for role in ("src0", "src1")),
    ],
)
def _reduce_xor_sum(
    core: Core,
    dst: Out[Pointer],
    src0: Pointer,
    src1: Pointer,
    tmp: Tmp = None,
    *,
    count: int,
    is_reuse_source: bool,
) -> None:
    different = elementwise(np.bitwise_xor, read(core, src0, count), read(core, src1, count), to=i32)
    write(core, dst, convert(fold(SUM, different), i16, saturate=True))


declare_call("ReduceXorSum", REUSE, "dst, src0, src1, tmp?, uint32_t count")

_PATTERNS = ["R", *(("AR" * 5)[:n] for n in range(2, 10)), *(("RA" * 4)[:n] for n in range(2, 9))]
declare(
    "AscendC",
    """
enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA, RAR,
    RARA, RARAR, RARARA, RARARAR, RARARARA };
template <ReducePattern pattern> struct __Pattern { static constexpr ReducePattern letters = pattern; };
namespace Pattern { namespace Reduce {
"""
    + "".join(f"    struct {letters} : __Pattern<ReducePattern::{letters}> {{}};\n" for letters in _PATTERNS)
    + "} }",
)
