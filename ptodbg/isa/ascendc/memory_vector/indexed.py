"""Gathering and scattering by byte offsets, and gathering by a mask."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import BLOCKS, counted, repeated
from ptodbg.isa.ascendc.memory_vector.filling import (
    OF_16_OR_32_BITS,
    STRIDES_OF_DST,
    UNPACKED,
    UNREAD_STRIDES,
    whole_repeats,
)
from ptodbg.isa.ascendc.memory_vector.sweeps import Repeats, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import load, require_room, store
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Apart, ResetsMask
from ptodbg.isa.define.operands import Addresses, Governs, Out, Packed
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import poisoned, steered
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.ctrl import COUNT_MODE_BIT, set_ctrl_bits
from ptodbg.isa.units.indices import contested, require_defined
from ptodbg.isa.units.packed_masks import read_bits
from ptodbg.isa.units.vector_mask import is_counting
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, Pipe, lanes_of, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array, i1
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Fault

_MOST_ELEMENTS = 1 << 24
_APART = Apart("dst", "src", "it stores each repeat before it reads the next")


def _picked(
    core: Core, tensor: Pointer, role: str, offsets: Cells, added: Array | int, active: Array, is_write: bool
) -> Place:
    """The elements at the byte `offsets`, given in that role, plus what is `added`."""
    require_aligned(core, tensor, tensor.element.size)
    require_defined(core, offsets, role)
    size, bytes_in = tensor.element.size, offsets.values.astype(np.int64) + added
    active = active & ~offsets.undefined_array
    if (odd := active & (bytes_in % size != 0)).any():
        message = (
            f"{core.step.name_in(role)}{np.argwhere(odd)[0].tolist()} leads to byte "
            f"{bytes_in[odd][0]}, which is not a multiple of {size}"
        )
        core.report("misaligned", message, f"Offsets count bytes, so multiply each index by {size}.", "error")
    bytes_in -= bytes_in % size
    if active.any():
        require_room(core, tensor, int(bytes_in[active].max()) + size, is_write)
    return tensor.picks(bytes_in).where(active)


_GATHER = "dst[i] = the element at byte src_base_offset + src_offset[i] of src"
_GATHERING: dict[str, Any] = {"a2a3": [element_in("dst", OF_16_OR_32_BITS)], "hazards": [_APART]}


@repeated("Gather", _GATHER, "dst", UNPACKED, **_GATHERING)
@counted("Gather", _GATHER, UNPACKED, **_GATHERING)
def _gather(
    sweep: Sweep, dst: Out[Pointer], src: Pointer, src_offset: Addresses[Pointer], src_base_offset: int
) -> None:
    offsets = sweep.read_dense(src_offset)
    place = _picked(sweep.core, src, "src_offset", offsets, src_base_offset, sweep.active, is_write=False)
    sweep.write(dst, steered(sweep.core.read(place), offsets))


_SCATTER = "the element at byte dst_base_addr + dst_offset[i] of dst = src[i]"


@repeated("Scatter", _SCATTER, "src", UNPACKED, a2a3=[ONLY_ON_A5])
@counted("Scatter", _SCATTER, UNPACKED, a2a3=[ONLY_ON_A5])
def _scatter(
    sweep: Sweep, dst: Out[Pointer], src: Pointer, dst_offset: Addresses[Pointer], dst_base_addr: int
) -> None:
    core, cells, offsets = sweep.core, sweep.read("src", src), sweep.read_dense(dst_offset)
    place = _picked(core, dst, "dst_offset", offsets, dst_base_addr, sweep.active, is_write=True)
    clashes = contested(core, cells, place.offsets(), sweep.active & ~offsets.undefined_array)
    core.write(place, poisoned(steered(cells, offsets), clashes))


@instruction(
    "Gatherb",
    "block b of repeat r of dst = the 32 bytes at byte offset[8 * r + b] of src, whatever the mask",
    pipe=Pipe.V,
    rules=[UNPACKED],
    a2a3=[element_in("dst", OF_16_OR_32_BITS)],
    aliases=STRIDES_OF_DST,
    ignores=UNREAD_STRIDES,
    hazards=[_APART, ResetsMask()],
    note="A dst_blk_stride of 0 means 1.",
)
def _gatherb(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    offset: Addresses[Pointer],
    repeat_time: int,
    dst_blk_stride: int,
    dst_rep_stride: int,
) -> None:
    sweep, width = (
        whole_repeats(core, dst, repeat_time, dst_blk_stride or 1, dst_rep_stride),
        per_block(dst.element),
    )
    starts = load(core, offset, sweep.shape[0] * BLOCKS)
    for start in starts.values[(starts.values % BLOCK_BYTES != 0) & ~starts.undefined_array][:1]:
        require_aligned(core, src.plus_bytes(int(start)))
    offsets = starts.moved(lambda run: run.repeat(width).reshape(sweep.shape))
    inner = np.arange(sweep.shape[1]) % width * dst.element.size
    place = _picked(core, src, "offset", offsets, inner, sweep.active, is_write=False)
    sweep.write(dst, steered(core.read(place), offsets))


_KEPT = "elements that GatherMask kept"
_PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}
"""Of each so many elements, the one that is kept."""


def _pattern_bits(core: Core, pattern: Pointer, shape: tuple[int, int], stride: int) -> Cells:
    """With a stride of 0 every repeat has the same bits."""
    repeats, width = shape[0], ceil_div(shape[1], pattern.element.bits)
    require_aligned(core, pattern)
    place = pattern.window((repeats, width), (stride * BLOCK_BYTES, pattern.element.size))
    require_room(core, pattern, place.high - pattern.offset, is_write=False)
    return read_bits(core, place)[:, : shape[1]]


@instruction(
    "GatherMask",
    "dst = the elements of each repeat of src0 that src1_pattern keeps, end to end; rsvd_cnt = how many",
    pipe=Pipe.V,
    also_on=[Pipe.S],
    rules=[
        UNPACKED,
        Rule(
            "src1_pattern is from 1 to 7, or a tensor of elements as wide as those of src0",
            lambda o: (
                o.src1_pattern in _PATTERNS
                if isinstance(o.src1_pattern, int)
                else o.src1_pattern.element.size == o.src0.element.size
            ),
        ),
    ],
    a2a3=[element_in("dst", OF_16_OR_32_BITS)],
    aliases={
        "params_src0BlockStride": "src0_block_stride",
        "params_repeatTimes": "repeat_times",
        "params_src0RepeatStride": "src0_repeat_stride",
        "params_src1RepeatStride": "src1_repeat_stride",
    },
    note="A repeat is 256 bytes, or with reduce_mode `mask` elements. Patterns 1 and 2 keep the even and the "
    "odd elements, 3 to 6 one of each four, and 7 all. It leaves the vector mask in normal mode.",
)
def _gather_mask(
    core: Core,
    dst: Out[Pointer],
    src0: Pointer,
    src1_pattern: Governs[Packed[Pointer]] | int,
    reduce_mode: bool,
    mask: int,
    src0_block_stride: int,
    repeat_times: int,
    src0_repeat_stride: int,
    src1_repeat_stride: int,
) -> int:
    shape = repeat_times, mask if reduce_mode else lanes_of(src0.element)
    if shape[0] * shape[1] > _MOST_ELEMENTS:
        message = f"{shape[0]} repeats of {shape[1]} elements are far more than UB holds"
        raise Fault("out-of-bounds", message, "With reduceMode, mask counts the elements of one repeat.")
    if isinstance(src1_pattern, Pointer):
        bits = _pattern_bits(core, src1_pattern, shape, src1_repeat_stride)
    else:
        period, kept = _PATTERNS[src1_pattern]
        bits = Cells.of(np.broadcast_to(np.arange(shape[1]) % period == kept, shape), i1)
    require_defined(core, bits, "src1_pattern")
    sweep = Repeats(core, bits.values, {"src0": (src0_block_stride, src0_repeat_stride)})
    gathered = steered(sweep.read("src0", src0), bits)[bits.values]
    store(core, dst, gathered.shape[0], gathered)
    if is_counting(core):
        set_ctrl_bits(core, 0, COUNT_MODE_BIT, 1)
    core.state[_KEPT] = gathered.shape[0]
    return gathered.shape[0]


@instruction("GetGatherMaskRemainCount", "result = how many elements the latest GatherMask kept")
def _remain_count(core: Core) -> int:
    if (count := core.state.get(_KEPT)) is None:
        raise Fault("uninitialized", "no GatherMask has run on this core", "Call it first.")
    return int(count)


_MASKED = "__Mask<sizeof(T)> mask, int64_t repeatTime"
_GATHERED = "dst, src, srcOffset:uint32_t, uint32_t srcBaseOffset"
_SCATTERED = "dst, src, dstOffset:uint32_t, uint32_t dstBaseAddr"
declare_call("Gather", "typename T", f"{_GATHERED}, uint32_t count")
declare_call("Gather", "typename T", f"{_GATHERED}, {_MASKED}, uint16_t dstRepStride")
declare_call("Scatter", "typename T", f"{_SCATTERED}, uint32_t count")
declare_call("Scatter", "typename T", f"{_SCATTERED}, {_MASKED}, uint8_t srcRepStride")
declare_call(
    "Gatherb",
    "typename T",
    "dst, src, offset:uint32_t, int64_t repeatTime, const GatherRepeatParams& repeatParams",
)
for _template, _pattern in ("typename T, typename U", "src1Pattern:U"), ("typename T", "uint8_t src1Pattern"):
    declare_call(
        "GatherMask",
        _template,
        f"dst, src0, {_pattern}, bool reduceMode, uint32_t mask, "
        "const GatherMaskParams& params, uint64_t& rsvdCnt",
    )
declare(
    "AscendC",
    """
int64_t GetGatherMaskRemainCount();
struct GatherMaskParams {
    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
    GatherMaskParams() {}
    GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t src0Repeat, uint8_t src1Repeat)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}
};
""",
)
