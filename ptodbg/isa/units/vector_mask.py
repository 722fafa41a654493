"""a2a3's vector mask: a bit for each lane of a repeat, or in count mode the number of elements."""

from __future__ import annotations

from ptodbg.isa.units.ctrl import COUNT_MODE_BIT, ctrl_bits, set_ctrl_bits
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.numerics.integers import bits

_FULL = -1, -1


def vector_mask(core: Core) -> tuple[int, int]:
    """Its low word, then its high one."""
    low, high = core.control.get("MASK", _FULL)
    return low, high


def set_vector_mask(core: Core, low: int, high: int) -> None:
    core.control["MASK"] = low, high


def is_counting(core: Core) -> bool:
    return bool(ctrl_bits(core, COUNT_MODE_BIT, 1))


def enables_all(core: Core, lanes: int) -> bool:
    low, high = vector_mask(core)
    return bits(bits(low, 0, 64) | high << 64, 0, lanes).bit_count() == lanes


def reset_vector_mask(core: Core) -> None:
    """As library code leaves it after setting its own: a bit for each lane, and all of them set."""
    if core.target is not A2A3:
        return
    if is_counting(core):
        set_ctrl_bits(core, 0, COUNT_MODE_BIT, 1)
    if "MASK" in core.control:
        set_vector_mask(core, *_FULL)
