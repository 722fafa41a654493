"""Copy, which moves elements within UB on the vector unit, under its mask."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import SETS_MASK, counted, in_16_or_32_bits, repeated
from ptodbg.isa.ascendc.memory_vector.masking import narrowed
from ptodbg.isa.ascendc.memory_vector.sweeps import Repeats, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.rules import ONLY_ON_A5, each, in_fields
from ptodbg.isa.units.vector_mask import is_counting
from ptodbg.machine.values import Pointer

_STRIDES = {
    f"repeatParams_{role}{field}": f"{role}_{between}_stride"
    for role in ("dst", "src")
    for field, between in (("Stride", "blk"), ("RepeatSize", "rep"))
}


@counted("Copy", "dst[i] = src[i]", a2a3=[ONLY_ON_A5], ignores=["isSetMask"])
@repeated(
    "Copy",
    "dst[i] = src[i]",
    "dst src",
    in_fields("dst_rep_stride src_rep_stride", 4095),
    a2a3=[in_16_or_32_bits("dst")],
    a5=[each("dst", "holds elements of 16 bits or more", lambda t: t.element.size > 1, kind="unsupported")],
    aliases=_STRIDES,
    note="In counter mode the count is that of each repeat, unlike in other calls, and repeat_time holds.",
)
def _copy(sweep: Sweep, dst: Out[Pointer], src: Pointer) -> None:
    core = sweep.core
    if isinstance(sweep, Repeats) and is_counting(core) and core.step.operands:
        repeats = narrowed(core, core.step.operands["repeat_time"])
        sweep = replace(sweep, active=np.ones((repeats, sweep.reach), np.bool_))
    sweep.map(lambda cells: cells, dst, src=src)


declare(
    "AscendC",
    """
struct CopyRepeatParams {
    uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
    CopyRepeatParams() = default;
    constexpr CopyRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep)
        : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}
};
""",
)
for _form in (
    "uint32_t count",
    "__Mask<sizeof(T)> mask, int64_t repeatTime, const CopyRepeatParams& repeatParams",
):
    declare_call("Copy", f"typename T, {SETS_MASK}", f"dst, src, {_form}")
