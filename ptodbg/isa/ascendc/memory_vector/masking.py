"""The vector mask: the calls that set it, and the lanes that it gives to a call in repeats."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.ctrl import COUNT_MODE_BIT, set_ctrl_bits
from ptodbg.isa.units.vector_mask import is_counting, set_vector_mask
from ptodbg.isa.vector.repeats import active_in_repeats
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, REGISTER_BYTES
from ptodbg.numerics.elements import Array, i64
from ptodbg.program.findings import Fault

MOST_REPEATS = 255
_MASK_BITS = 128
Words = tuple[int, int]
"""The low one, then the high one."""


def _leading(core: Core, length: int, lanes: int) -> Words:
    """The bits of a continuous mask."""
    if length < 0 or length > lanes:
        message = f"the mask asks for {length} lanes, but a repeat has {lanes}, so no more are computed"
        fix = "A mask is for one repeat. Use more repeats, or the call that takes a count."
        core.report("constraint", message, fix, "warning")
    ones = (1 << (length if 0 <= length < lanes else _MASK_BITS if lanes > 64 else 64)) - 1
    return i64.wrap(ones), i64.wrap(ones >> 64)


def own_mask(core: Core, low: int, high: int, is_bits: bool, lanes: int) -> Words:
    """Of a call that sets the mask. a5's library uses the register only for a bit mask in normal mode."""
    counts = is_counting(core)
    if counts and not is_bits and core.target is A2A3:
        message = (
            f"the mask is in counter mode, where a2a3 takes the {low} bits that this call sets for a count"
        )
        raise Fault("constraint", message, "Call SetMaskNorm first, or give the count as {count, 0}.")
    words = (i64.wrap(low), i64.wrap(high)) if is_bits or counts else _leading(core, low, lanes)
    if core.target is A2A3 or (is_bits and not counts):
        set_vector_mask(core, *words)
    return words


def active_lanes(core: Core, mask: Words | None, repeats: int, lanes: int, is_narrow: bool = True) -> Array:
    """A row for each repeat. With no mask, under the core's. A narrow number of repeats has 8 bits."""
    if lanes > _MASK_BITS:
        raise Fault("unsupported", "ptodbg does not model repeats of 8-bit elements")
    active = active_in_repeats(core, 1, lanes, mask)
    if is_counting(core):
        return active
    return np.broadcast_to(active, (narrowed(core, repeats) if is_narrow else max(repeats, 0), lanes))


def narrowed(core: Core, repeats: int) -> int:
    if not 0 <= repeats <= MOST_REPEATS:
        message = f"repeatTime has 8 bits, so these {repeats} repeats become {repeats & MOST_REPEATS}"
        core.report("constraint", message, f"Split the call into runs of at most {MOST_REPEATS} repeats.")
    return repeats & MOST_REPEATS


@instruction(
    "SetVectorMask",
    "the mask = the bits of mask_low for lanes 0 to 63, and of mask_high for the rest; or a count",
)
def _set_bits(core: Core, mask_high: int, mask_low: int) -> None:
    set_vector_mask(core, i64.wrap(mask_low), i64.wrap(mask_high))


@instruction(
    "SetVectorMask",
    "the mask = its first len lanes; with COUNTER, a count of len elements",
    note="It does not change the mask's mode: SetMaskCount and SetMaskNorm do.",
)
def _set_length(core: Core, len: int, *, mode: Literal["NORMAL", "COUNTER"], size: int) -> None:
    set_vector_mask(core, *((len, 0) if mode == "COUNTER" else _leading(core, len, REGISTER_BYTES // size)))


@instruction("ResetMask", "the mask = every lane")
def _reset_mask(core: Core) -> None:
    set_vector_mask(core, -1, -1)


@instruction("SetMaskCount", "from now on the mask is a count of elements")
def _set_mask_count(core: Core) -> None:
    set_ctrl_bits(core, 1, COUNT_MODE_BIT, 1)


@instruction("SetMaskNorm", "from now on the mask has a bit for each lane")
def _set_mask_norm(core: Core) -> None:
    if is_counting(core):
        set_ctrl_bits(core, 0, COUNT_MODE_BIT, 1)


declare(
    "AscendC",
    """
enum class MaskMode : uint8_t { NORMAL, COUNTER };
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
template <typename T, MaskMode = MaskMode::NORMAL> void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
    __op("SetVectorMask", "mask_high=", maskHigh, "mask_low=", maskLow);
}
template <typename T, MaskMode mode = MaskMode::NORMAL, int size = sizeof(T)> void SetVectorMask(int32_t len);
void ResetMask();
void SetMaskCount();
void SetMaskNorm();
template <int... sizes> struct __Mask {  // A length, or bits: one word of them for wide elements.
    uint64_t low, high = 0;
    bool isBits = false;
    __Mask(uint64_t length) : low(length) {}
    template <typename Word> __Mask(Word* words) : low(words[0]), isBits(true) {
        if constexpr (((sizes <= 2) && ...)) high = words[1];
    }
};
""",
)
