"""Progressions, running sums and random numbers."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    Tmp,
    approximated,
    call,
    in_whole_blocks,
    positive,
    read,
    require_fit,
    scratch_on_a2a3,
    write,
)
from ptodbg.isa.ascendc.overloads import declare_call, declare_sparing_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import ONLY_ON_A5, each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise, reinterpret
from ptodbg.isa.units.reduce import SUM, running
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INT32, f32, i16, i32, i64, u32
from ptodbg.numerics.integers import ceil_div
from ptodbg.numerics.philox import philox

_WORDS = 4
"""Of random bits, for each value of the counter."""


@call(
    "Arange",
    "dst[i] = first + i * step, for i < count",
    each("count", "is not negative", lambda count: count >= 0),
    a2a3=[element_in("dst", (i16, i32, *FLOATS))],
    a5=[element_in("dst", (i16, i32, i64, *FLOATS))],
)
def _arange(core: Core, dst: Out[Pointer], first: Scalar, step: Scalar, count: int) -> None:
    require_fit(core, dst, count)
    result = elementwise(lambda start, by: start + np.arange(count) * by, first, step)
    write(core, dst, approximated(core, result) if dst.element.is_float else result)


@call(
    "CumSum",
    "dst = the running sums of src, along its rows or down its columns; last_row = the last row of dst",
    element_in("dst", FLOATS),
    positive("info_outter info_inner"),
    in_whole_blocks("info_inner", "src"),
    hazards=scratch_on_a2a3("dst last_row src"),
    ignores=["config_isReuseSource", "config_outputLastRow"],
    note="It adds in f32.",
)
def _cumulative_sum(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    last_row: Out[Pointer] | None = None,
    tmp: Tmp = None,
    *,
    info_outter: int,
    info_inner: int,
    config_is_last_axis: bool,
    config_algorithm: Literal["CUMSUM_ALGORITHM_LINEBYLINE", "CUMSUM_ALGORITHM_SKLANSKY"],
) -> None:
    source = convert(read(core, src, info_outter, info_inner), f32)
    result = convert(running(SUM, source, 1 if config_is_last_axis else 0), dst.element)
    if config_algorithm.endswith("SKLANSKY"):
        result = approximated(core, result)
    write(core, dst, result, in_place=True)
    if last_row:
        write(core, last_row, result[-1], in_place=True)


@call(
    "PhiloxRandom",
    "dst = rows of Philox-4x32 words, from counter on, each row stride words after the last",
    each("rounds", "is 7 or 10", lambda rounds: rounds in (7, 10)),
    element_in("dst", (*INT32, f32)),
    Rule(
        f"with several rows, stride and cols are multiples of {_WORDS}, and stride is at least cols",
        lambda o: o.rows == 1 or (o.stride % _WORDS == o.cols % _WORDS == 0 and o.stride >= o.cols),
    ),
    a2a3=[ONLY_ON_A5],
    note="A float is the low 23 bits of its word, as a fraction.",
)
def _philox_random(
    core: Core,
    dst: Out[Pointer],
    key: tuple[int, ...],
    counter: tuple[int, ...],
    stride: int,
    rows: int,
    cols: int,
    rounds: int,
) -> None:
    require_fit(core, dst, rows, cols)
    advances = np.arange(rows)[:, None] * (stride // _WORDS) + np.arange(ceil_div(cols, _WORDS))
    words = philox(
        (u32.wrap(key[0]), u32.wrap(key[1])), [u32.wrap(word) for word in counter], advances, rounds
    )
    bits = Cells(words.reshape(rows, advances.shape[1] * _WORDS)[:, :cols].ravel(), u32)
    if dst.element is f32:
        bits = elementwise(lambda word: word % 2**23 / 2**23, bits, to=f32)
    write(core, dst, reinterpret(bits, dst.element))


for _name in ("Arange", "ArithProgression"):
    declare_call(
        _name,
        "typename T",
        "dst, __as<T> first, __as<T> step, int32_t count",
        "_Arange(dst, first, step, count);",
    )
declare_call("_Arange", "typename T", "dst, __as<T> first, __as<T> step, int32_t count")
declare_sparing_call(
    "CumSum",
    "typename T, const CumSumConfig& config = defaultCumSumConfig",
    "dst, lastRow, src, tmp?, const CumSumInfo& info",
    lastRow="config.outputLastRow",
)
declare(
    "AscendC",
    """
enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
constexpr CumSumConfig defaultCumSumConfig = {true, false, true};
struct CumSumInfo { uint32_t outter = 0, inner = 0; };
constexpr uint16_t PHILOX_KEY_SIZE = 2, PHILOX_COUNTER_SIZE = 4;
using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];
struct PhiloxRandomParams { uint32_t stride, row, column; };
template <uint16_t rounds, typename T>
void _PhiloxRandom(const LocalTensor<T>& dst, const __Words<2>& key, const __Words<4>& counter,
    uint32_t stride, uint32_t rows, uint32_t cols);
template <uint16_t rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
    const PhiloxRandomParams& params) {
    _PhiloxRandom<rounds>(dst, (__Words<2>&)key, (__Words<4>&)counter, params.stride,
        params.row, params.column);
}
template <uint16_t rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
    uint16_t count) {
    _PhiloxRandom<rounds>(dst, (__Words<2>&)key, (__Words<4>&)counter, 0, 1, count);
}
""",
)
