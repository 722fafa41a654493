"""NDDMA: a copy into UB over up to five axes, each with strides and padding of its own."""

from __future__ import annotations

from math import prod

import numpy as np

from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, reinterpret
from ptodbg.isa.units.dma import MAX_40_BITS
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault

_UNSET = 0xFFFF
_MAX_20_BITS = (1 << 20) - 1
HAS_NDDMA = Rule("the chip has an NDDMA, which came with a5", lambda o: False)


def _at_most(roles: str, highest: int) -> Rule:
    return each(roles, f"is/are at most {highest}", lambda numbers: max(numbers) <= highest, at_run=True)


def _axes(core: Core, tensor: Pointer, sizes: list[int], strides: tuple[int, ...], is_write: bool) -> Place:
    """The first axis is the innermost."""
    steps = [stride * tensor.element.size for stride in strides]
    span = tensor.element.size + sum((size - 1) * step for size, step in zip(sizes, steps, strict=True))
    require_room(core, tensor, span, is_write)
    return tensor.window(sizes[::-1], steps[::-1])


def _padded(cells: Cells, margins: list[tuple[int, int]], value: Cells | None) -> Cells:
    if not any(left or right for left, right in margins):
        return cells
    picks = np.arange(prod(cells.shape)).reshape(cells.shape)
    if value is None:
        return cells.reshape(-1)[np.pad(picks, margins, "edge")]
    return concatenate([cells.reshape(-1), value.reshape(1)])[np.pad(picks, margins, constant_values=-1)]


@instruction(
    "NdDma",
    "dst[Σ (i + left) × dst_strides] = src[Σ i × src_strides] for i < sizes, with each axis padded",
    pipe=Pipe.MTE2,
    rules=[
        each("sizes", "has 1 to 5 axes", lambda sizes: 1 <= len(sizes) <= 5),
        _at_most("sizes dst_strides", _MAX_20_BITS),
        _at_most("src_strides", MAX_40_BITS),
        each("all_left all_right", "is/are below 256, or unsetPad", lambda n: n < 256 or n == _UNSET),
        Rule(
            "64-bit elements are not padded with the nearest",
            lambda o: o.dst.element.size < 8 or not o.nearest,
        ),
    ],
    a2a3=[HAS_NDDMA],
    note="It is DataCopy with NdDmaParams. Strides are in elements, and the first axis is the innermost. "
    "64-bit elements pad only with 0. ascOptimize changes no value.",
)
def _nddma(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    sizes: tuple[int, ...],
    src_strides: tuple[int, ...],
    dst_strides: tuple[int, ...],
    left: tuple[int, ...],
    right: tuple[int, ...],
    value: Scalar,
    *,
    nearest: bool,
    all_left: int,
    all_right: int,
) -> None:
    if not all(sizes):
        return
    margins = [
        (before if all_left == _UNSET else all_left, after if all_right == _UNSET else all_right)
        for before, after in zip(left, right, strict=True)
    ]
    copy_axes(core, dst, src, sizes, src_strides, dst_strides, margins, None if nearest else value)


def copy_axes(
    core: Core,
    dst: Pointer,
    src: Pointer,
    sizes: tuple[int, ...],
    src_strides: tuple[int, ...],
    dst_strides: tuple[int, ...],
    margins: list[tuple[int, int]],
    value: Cells | None,
) -> None:
    """With no value, each margin repeats what is nearest."""
    padded = [size + sum(margin) for size, margin in zip(sizes, margins, strict=True)]
    if (total := prod(padded) * dst.element.size) > 64 * dst.buffer.size:
        raise Fault("capacity", f"this moves {total} bytes, far more than UB holds", "Check its loopSize.")
    if dst.element.size == 8 and padded != list(sizes) and value is not None and value.values.any():
        core.report("constraint", f"{dst.element} cannot be padded with {value.values}", "Pad with 0.")
    cells = core.read(_axes(core, src, list(sizes), src_strides, is_write=False))
    place = _axes(core, dst, padded, dst_strides, is_write=True)
    if not place.is_solid and np.unique(place.offsets()).size < prod(padded):
        message = "elements of this copy land on each other, and the NDDMA does not promise which stays"
        core.report("target-dependent", message, "Make each loopDstStride span the axes inside it.")
    core.write(
        place, _padded(cells, margins[::-1], None if value is None else reinterpret(value, cells.element))
    )


@instruction(
    "NdDmaDci",
    "drops what the NDDMA has cached of GM",
    a2a3=[HAS_NDDMA],
    note="ptodbg has no caches: every core sees a store at once, with or without this.",
)
def _nddma_dci(core: Core) -> None:
    """There is nothing to drop."""


declare(
    "AscendC",
    """
struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
using MultiCopyConfig = NdDmaConfig;
constexpr NdDmaConfig kDefaultNdDmaConfig = {}, kDefaultMultiCopyConfig = {};
template <uint8_t dim> struct MultiCopyLoopInfo {
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};
template <uint8_t dim> using NdDmaLoopInfo = MultiCopyLoopInfo<dim>;
template <typename T, uint8_t dim> struct MultiCopyParams {
    MultiCopyLoopInfo<dim> loopInfo;
    T constantValue;
};
template <typename T, uint8_t dim> using NdDmaParams = MultiCopyParams<T, dim>;
template <bool nearest, uint16_t allLeft, uint16_t allRight, typename T, typename A, typename B, typename C>
void _NdDma(
    __ubuf__ T* dst, __gm__ T* src, const A& sizes, const B& srcStrides, const A& dstStrides, const C& left,
    const C& right, const T& value);
template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const MultiCopyParams<T, dim>& params) {
    auto& loops = params.loopInfo;
    _NdDma<config.isNearestValueMode, config.loopLpSize, config.loopRpSize>(
        dst._, src._, loops.loopSize, loops.loopSrcStride, loops.loopDstStride, loops.loopLpSize,
        loops.loopRpSize, params.constantValue);
}
void NdDmaDci();
""",
)
