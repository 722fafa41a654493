"""The modes that a core starts in, and the bits of CTRL that decide saturation."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.ctrl import (
    FLOATS_OVERFLOW,
    INTEGERS_WRAP,
    OVERRIDES_SAT,
    ctrl_bits,
    set_atomic_mode,
    set_ctrl_bits,
)
from ptodbg.isa.units.dma import loop_registers, set_loop_register
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Fault


def start_ctrl(core: Core) -> None:
    """As the runtime leaves it: floats may reach inf and NaN, and CTRL decides saturation."""
    if "CTRL" not in core.control:
        set_ctrl_bits(core, 1, FLOATS_OVERFLOW, 1)
        set_ctrl_bits(core, 1, OVERRIDES_SAT, 1)


@instruction(
    "InitSocState",
    "copies are plain and run once, the mask is full, and CTRL decides saturation, as when the chip starts",
    note="Of CTRL it keeps only bit 48, which is set when the chip starts, so that floats overflow to inf. "
    "The boundary-value tables say so; the SetCtrlSpr page says that it starts clear.",
)
def init_soc_state(core: Core) -> None:
    set_atomic_mode(core, None)
    for direction in ("outtoub", "ubtoout"):
        for level, loop in enumerate(loop_registers(core, direction), 1):
            if loop.times != 1:
                set_loop_register(core, direction, level, times=1)
    start_ctrl(core)
    set_ctrl_bits(core, ctrl_bits(core) & 1 << FLOATS_OVERFLOW | 1 << OVERRIDES_SAT)
    reset_vector_mask(core)


_SATURATION_BITS = (48, 50, 53, 59, 60)
_ONE_SATURATION_BIT: dict[str, Any] = {
    "rules": [
        Rule(
            "start_bit and end_bit are both one of the saturation bits: 48, 50, 53, 59 or 60",
            lambda o: o.start_bit == o.end_bit and o.start_bit in _SATURATION_BITS,
            kind="unsupported",
        )
    ],
    "a2a3": [
        Rule(
            "start_bit is 48 or 59, the saturation bits that the chip has",
            lambda o: o.start_bit in (FLOATS_OVERFLOW, INTEGERS_WRAP),
            kind="unsupported",
        )
    ],
}


def _at_start(bit: int) -> int:
    return int(bit in (FLOATS_OVERFLOW, OVERRIDES_SAT))


def _is_tile_arithmetic(each: Instruction) -> bool:
    return each.op.name.startswith("pto.t") and each.pipe in (Pipe.V, Pipe.M, Pipe.FIX)


@instruction("SetCtrlSpr", "CTRL[start_bit] = value", **_ONE_SATURATION_BIT)
def _set_ctrl_spr(core: Core, value: int, *, start_bit: int, end_bit: int) -> None:
    if value not in (0, 1):
        raise Fault("constraint", f"{value} does not fit CTRL[{start_bit}], and would set the bits above it")
    if value != _at_start(start_bit) and any(map(_is_tile_arithmetic, core.frame.code)):
        raise Fault("unsupported", f"ptodbg does not model what CTRL[{start_bit}] does to PTO's tile calls")
    start_ctrl(core)
    set_ctrl_bits(core, value, start_bit, 1)


@instruction("ResetCtrlSpr", "CTRL[start_bit] = 1 for bit 60, and 0 for the others", **_ONE_SATURATION_BIT)
def _reset_ctrl_spr(core: Core, *, start_bit: int, end_bit: int) -> None:
    _set_ctrl_spr(core, int(start_bit == OVERRIDES_SAT), start_bit=start_bit, end_bit=end_bit)


@instruction("GetCtrlSpr", "result = CTRL[start_bit]", **_ONE_SATURATION_BIT)
def _get_ctrl_spr(core: Core, *, start_bit: int, end_bit: int) -> int:
    return ctrl_bits(core, start_bit, 1) if "CTRL" in core.control else _at_start(start_bit)


declare(
    "AscendC",
    """
void InitSocState();
template <int8_t startBit, int8_t endBit> void SetCtrlSpr(int64_t value);
template <int8_t startBit, int8_t endBit> void ResetCtrlSpr();
template <int8_t startBit, int8_t endBit> int64_t GetCtrlSpr();
enum class SaturationMode : uint8_t { FLOAT, FLOAT8, INT, CAST };
constexpr int8_t _SaturationBit(SaturationMode mode) {
    constexpr int8_t bits[] = {48, 50, 53, 59};
    return bits[int(mode)];
}
template <SaturationMode mode> void SetSaturationFlag(bool enableSat) {
    SetCtrlSpr<_SaturationBit(mode), _SaturationBit(mode)>(enableSat == (mode == SaturationMode::INT));
}
template <SaturationMode mode> bool GetSaturationFlag() {
    return GetCtrlSpr<_SaturationBit(mode), _SaturationBit(mode)>() == (mode == SaturationMode::INT);
}
enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };
template <OverrideStrategy strategy> void SetSaturationStrategy() { SetCtrlSpr<60, 60>(int(strategy)); }
""",
)
