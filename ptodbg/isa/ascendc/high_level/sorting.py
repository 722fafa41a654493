"""Sort and TopK, and the calls that make and take apart the sorter's records."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import ALL_OF_IT, Tmp, call, padded, read, reused, scratch, write
from ptodbg.isa.ascendc.high_level.tilings import fields_of, trust_tiling
from ptodbg.isa.ascendc.overloads import declare_call, declare_sparing_call
from ptodbg.isa.ascendc.tensors import NUMBERS
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Out
from ptodbg.isa.define.rules import ONLY_ON_A5, each, element_in, within
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, gather, reinterpret, select
from ptodbg.isa.units.sort import GROUP, RECORD_BYTES, RECORD_NOTE, ordering, per_record, sort
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INT32, INT64, Array, f32, i32, u32

_MOST_REPEATS = within("repeat_time", 0, 255)


@call(
    "Sort",
    f"dst = records of src and index, highest first: each {GROUP} by themselves, or with is_full_sort all",
    element_in("src", FLOATS),
    _MOST_REPEATS,
    hazards=scratch(
        "for a full sort as much as dst",
        "dst",
        lambda o: o.repeat_time * GROUP * RECORD_BYTES if o.is_full_sort and o.repeat_time > 1 else 0,
    ),
    note=RECORD_NOTE,
)
def _sort_records(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    index: Pointer,
    tmp: Tmp,
    repeat_time: int,
    is_full_sort: bool,
) -> None:
    shape = (repeat_time * GROUP,) if is_full_sort else (repeat_time, GROUP)
    write(core, dst, sort(read(core, src, *shape), read(core, index, *shape)).reshape(-1))


@call(
    "Extract",
    f"dst and dst_index = the scores and the indices of {GROUP} * repeat_time records",
    element_in("src", FLOATS),
    _MOST_REPEATS,
    note=RECORD_NOTE,
)
def _extract(core: Core, dst: Out[Pointer], dst_index: Out[Pointer], src: Pointer, repeat_time: int) -> None:
    records = read(core, src, repeat_time * GROUP, per_record(src.element))
    write(core, dst, records[:, 0], in_place=True)
    write(core, dst_index, reinterpret(records, u32)[:, 1], in_place=True)


def _radix_keys(scores: Cells) -> Cells:
    """Integers that ascend as the scores do. A float goes by its bits, so -0 comes before +0."""
    if not scores.element.is_float:
        return scores
    sign = 1 << scores.element.bits - 1

    def key(bits: Array) -> Array:
        return np.where(bits & sign, ~bits, bits | sign)

    return elementwise(key, reinterpret(scores, scores.element.unsigned))


def _spoilt_by_sorting(o: Any) -> int:
    return o.count if o.is_reuse_source and o.src.element.size > 1 else 0


@call(
    "Sort",
    "dst = the first count of src in order, equal ones as they came; dst_index = their places, or src_index",
    Rule(
        f"a merge sort takes f16 or f32, in multiples of {GROUP}",
        lambda o: o.config_type == "RADIX_SORT" or (o.src.element in FLOATS and o.count % GROUP == 0),
    ),
    element_in("src", NUMBERS),
    element_in("dst_index", (*INT32, *INT64)),
    a2a3=[ONLY_ON_A5],
    hazards=[
        *scratch("8 bytes an element", "dst dst_index src src_index", lambda o: o.count * RECORD_BYTES),
        reused("src", _spoilt_by_sorting),
        reused("src_index", lambda o: _spoilt_by_sorting(o) if getattr(o, "src_index", None) else 0),
    ],
    note="It takes more of tmp for wide types, and ptodbg leaves that as it was.",
)
def _sort(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    dst_index: Out[Pointer] | None = None,
    src_index: Pointer | None = None,
    tmp: Tmp = None,
    *,
    count: int,
    is_reuse_source: bool,
    config_type: Literal["RADIX_SORT", "MERGE_SORT"],
    config_is_descend: bool,
) -> None:
    scores = read(core, src, count)
    keys = _radix_keys(scores) if config_type == "RADIX_SORT" else scores
    order = ordering(keys, descending=config_is_descend, to=u32)
    indices = gather(read(core, src_index, count), order) if src_index else order
    write(core, dst, gather(scores, order))
    if dst_index:
        write(core, dst_index, indices)


@call(
    "TopK",
    "dst and dst_index = the k largest or smallest of the first n in each of outter rows, and their indices",
    Rule("k is from 1 to n, and n is at most inner", lambda o: 1 <= o.k <= o.info_n <= o.info_inner),
    each("info_inner", f"is a multiple of {GROUP}", lambda inner: inner % GROUP == 0),
    Rule(f"with TOPK_NSMALL, inner is {GROUP}", lambda o: o.mode == "TOPK_NORMAL" or o.info_inner == GROUP),
    Rule("a merge sort takes f16 or f32", lambda o: o.config_algo != "MERGE_SORT" or o.src.element in FLOATS),
    a2a3=[each("config_algo", "is MERGE_SORT", lambda algo: algo == "MERGE_SORT")],
    hazards=[
        *scratch(
            "tmpLocalSize elements",
            "dst dst_index src",
            lambda o: o.tiling_tmp_local_size * o.src.element.size or ALL_OF_IT,
        ),
        reused(
            "src",
            lambda o: o.info_outter * o.info_inner if o.is_reuse_src and o.src.element is f32 else 0,
            "with is_reuse_src",
        ),
    ],
    ignores=[*fields_of("TopkTiling"), "isInitIndex", "isHasFinish"],
    note="NaN comes first either way. With TOPK_NORMAL each row of results starts on a block. "
    "In a merge sort, a row with finish set gets n for every index.",
)
def _top_k(
    core: Core,
    dst: Out[Pointer],
    dst_index: Out[Pointer],
    src: Pointer,
    src_index: Pointer | None = None,
    finish: Governs[Pointer] | None = None,
    tmp: Tmp = None,
    *,
    k: int,
    info_outter: int,
    info_inner: int,
    info_n: int,
    is_largest: bool,
    is_reuse_src: bool,
    mode: Literal["TOPK_NORMAL", "TOPK_NSMALL"],
    config_algo: Literal["MERGE_SORT", "RADIX_SELECT"],
    config_order: Literal["UNSET", "LARGEST", "SMALLEST"],
    config_sorted: bool,
    tiling_tmp_local_size: int,
) -> None:
    trust_tiling(core)
    if not config_sorted:
        core.assume("TopK sorts its results, though it need not.", "Set sorted, or rely on no order.")
    is_small, descending = (
        mode == "TOPK_NSMALL",
        config_order == "LARGEST" or (config_order == "UNSET" and is_largest),
    )
    keys = scores = read(core, src, info_outter, info_n, pitch=info_inner)
    if scores.element.is_float:
        keys = elementwise(lambda x: np.where(x != x, np.nan if descending else -np.nan, x), scores)
    indices = order = ordering(keys, descending=descending, to=i32)[:, :k]
    if src_index:
        given = read(core, src_index, info_outter if is_small else 1, info_n, pitch=info_inner)
        indices = gather(given.broadcast_to(scores.shape), order, axis=1)
    if finish and config_algo == "MERGE_SORT":
        indices = select(read(core, finish, info_outter, 1), Cells.of(info_n, i32), indices)
    write(core, dst, gather(scores, order, axis=1), pitch=k if is_small else padded(k, dst))
    write(core, dst_index, indices, pitch=k if is_small else padded(k, dst_index))


_CONFIGURED = "bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG"
declare_call("Sort", "typename T, bool isFullSort", "dst, src, index:uint32_t, tmp:T, int32_t repeatTime")
declare_call("Sort", f"typename T, {_CONFIGURED}", "dst, dstIndex:uint32_t?, src, tmp?, uint32_t count")
declare_call(
    "Sort", f"typename T, typename U, {_CONFIGURED}", "dst, dstIndex:U, src, srcIndex:U, tmp?, uint32_t count"
)
declare_call("Extract", "typename T", "dst, dstIndex:uint32_t, src, int32_t repeatTime")
declare_call(
    "Concat", "typename T", "LocalTensor<T>& concat, src, spare, int32_t repeatTime", "concat = src;"
)
declare_sparing_call(
    "TopK",
    "typename T, bool isInitIndex = false, bool isHasFinish = false, bool isReuseSrc = false, "
    "TopKMode mode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig",
    "dst, dstIndex:int32_t, src, srcIndex:int32_t, finish:bool, tmp?, int32_t k, const TopkTiling& tiling, "
    "const TopKInfo& info, bool isLargest = true",
    srcIndex="isInitIndex",
    finish="isHasFinish",
)
declare(
    "AscendC",
    """
enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig { SortType type = SortType::RADIX_SORT; bool isDescend = false; };
constexpr SortConfig DEFAULT_SORT_CONFIG = {};
template <typename T, bool suspends = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t* lengths,
    uint32_t* taken, uint16_t validBit, int32_t repeatTime) {
    MrgSort(dst, lists, MrgSort4Info(lengths, suspends, validBit, repeatTime));
    if constexpr (suspends) {
        uint16_t a, b, c, d;
        GetMrgSortResult(a, b, c, d);
        taken[0] = a, taken[1] = b, taken[2] = c, taken[3] = d;
    }
}
template <typename T> constexpr uint32_t GetSortLen(uint32_t count) { return count * (8 / sizeof(T)); }
template <typename T> constexpr uint32_t GetSortOffset(uint32_t offset) { return offset * (8 / sizeof(T)); }
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
    TopKAlgo algo = TopKAlgo::MERGE_SORT;
    TopKOrder order = TopKOrder::UNSET;
    bool sorted = true;
};
constexpr TopKConfig defaultTopKConfig = {};
struct TopKInfo { int32_t outter = 1, inner, n; };
""",
)
