"""The state that later instructions rely on: the vector mask, its mode, CTRL and the atomic mode."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.ctrl import ATOMIC_OPERATIONS, ATOMIC_TYPES, COUNT_MODE_BIT, set_ctrl_bits
from ptodbg.isa.units.vector_mask import set_vector_mask
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3

_ON_A5 = "On a5, whose vector instructions take predicates, only MoveMask and calls in repeats read it."


@instruction(
    "set_vector_mask",
    "the mask = the bits of low for lanes 0 to 63, and of high for 64 to 127; or a count of low",
    note=_ON_A5,
)
def _set_vector_mask(core: Core, high: int, low: int) -> None:
    set_vector_mask(core, low, high)


def _mask_mode(name: str, formula: str, is_counting: bool) -> None:
    @instruction(name, formula)
    def set_mode(core: Core) -> None:
        if core.target is A2A3 or is_counting or "CTRL" in core.control:
            set_ctrl_bits(core, is_counting, COUNT_MODE_BIT, 1)


_mask_mode("set_mask_count", "from now on the mask is a count of elements", True)
_mask_mode("set_mask_norm", "from now on the mask has a bit for each lane", False)

declare(
    "",
    """
void set_vector_mask(int64_t high, int64_t low);
int64_t get_sys_cnt() { return __op<int64_t>("GetSystemCycle"); }
void preload(const void*, int64_t) {}
int64_t get_icache_prl_st() { return 0; }
void trap() { __builtin_trap(); }
void set_mask_count();
void set_mask_norm();
int64_t get_ctrl() { return __op<int64_t>("pto.get_ctrl"); }
void set_ctrl(int64_t value) { __op("pto.set_ctrl", value); }
constexpr uint64_t sbitset0(uint64_t value, int bit) { return value & ~(1UL << bit); }
constexpr uint64_t sbitset1(uint64_t value, int bit) { return value | 1UL << bit; }
"""
    + "\n".join(
        f'void set_atomic_{name}() {{ __op("pto.set_atomic_{name}"); }}'
        for name in (*ATOMIC_TYPES, *ATOMIC_OPERATIONS)
    ),
)
declare("cce", "using ::printf;")
