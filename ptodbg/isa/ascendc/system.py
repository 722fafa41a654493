"""What a kernel asks of the core that it runs on."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import poisoned
from ptodbg.isa.units import identity
from ptodbg.isa.units.ctrl import FLOATS_OVERFLOW, OVERRIDES_SAT, ctrl_bits, set_atomic_mode, set_ctrl_bits
from ptodbg.isa.units.dma import loop_registers, set_loop_register
from ptodbg.isa.units.vector_mask import reset_vector_mask
from ptodbg.machine.cells import Cells
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.memory import POISON
from ptodbg.machine.targets import A5, Pipe
from ptodbg.numerics.elements import i64
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait


@instruction(
    "GetBlockIdx",
    "result = the number of this core among those of its kind, from 0",
    traits=[Trait.KNOWS_BLOCKS],
    note="In a mixed kernel, the vector cores of block b are 2b and 2b + 1.",
)
def _block_idx(core: Core) -> int:
    return core.block * identity.subblock_count(core) + core.subblock


instruction("GetBlockNum", "result = how many blocks were launched", traits=[Trait.KNOWS_BLOCKS])(
    identity.block_count
)
instruction(
    "GetSubBlockIdx", "result = the number of this vector core in its block", traits=[Trait.KNOWS_SUBBLOCKS]
)(identity.subblock_index)
instruction("GetSubBlockNum", "result = how many vector cores the block has")(identity.subblock_count)
instruction("GetTaskRatio", "result = how many cores of this kind the block has")(identity.subblock_count)


@instruction("GetRuntimeUBSize", "result = the bytes of UB that the kernel has on a5, and 0 on a2a3")
def _runtime_ub_size(core: Core) -> int:
    if core.target is not A5:
        return 0
    if core.launch.dynamic_ub:
        core.assume("GetRuntimeUBSize gives the launch's dynamic UB alone.", "Add static UB to --dynamic-ub.")
    return core.launch.dynamic_ub or core.target.ascendc_ub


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
    "a2a3": [Rule("the chip is a5, where ptodbg models what CTRL does", lambda o: False, kind="unsupported")],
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


@instruction("GetProgramCounter", "result = undefined, since ptodbg makes no machine code")
@instruction("GetArchVersion", "result = undefined, since its values are not published")
@instruction("GetSystemCycle", "result = undefined, since ptodbg does not model time")
def _system_cycle(core: Core) -> Cells:
    return poisoned(Cells.of(int.from_bytes(bytes([POISON]) * i64.size, "little", signed=True), i64))


declare(
    "AscendC",
    """
void InitSocState();
template <int8_t startBit, int8_t endBit> void SetCtrlSpr(int64_t value);
template <int8_t startBit, int8_t endBit> void ResetCtrlSpr();
template <int8_t startBit, int8_t endBit> int64_t GetCtrlSpr();
int64_t GetBlockIdx();
int64_t GetBlockNum();
int64_t GetSubBlockIdx();
int64_t GetSubBlockNum();
int64_t GetTaskRatio();
int64_t GetTaskRation() { return GetTaskRatio(); }
int64_t GetSystemCycle();
int64_t GetProgramCounter();
int64_t _GetArchVersion();
void GetArchVersion(uint32_t& coreVersion) { coreVersion = _GetArchVersion(); }
constexpr uint32_t GetUBSizeInBytes() { return __is_a2a3 ? 0 : TOTAL_UB_SIZE; }
uint32_t GetRuntimeUBSize();
enum class EngineType : int32_t { AIC = 1, AIV };
template <EngineType engine, auto function, typename... A> void Async(A... arguments) {
    if constexpr (g_coreType == int32_t(engine)) function(arguments...);
}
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
template <typename T, typename... A> void _SetMask(A... words) { SetVectorMask<T>(words...); }
template <bool isCount> void _SetMaskMode() { isCount ? SetMaskCount() : SetMaskNorm(); }
void _ResetMasks() { ResetMask(); }
void _SetOverflow(bool is) { SetCtrlSpr<48, 48>(is); }
struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t byteSize) { return 8 * byteSize; }
    static constexpr int32_t GetC0Size() { return 32; }
    static constexpr int32_t GetC0Count(int32_t dtypeSize) { return 32 / dtypeSize; }
    static constexpr int32_t GetDefaultBlockNum() { return 8; }
    template <typename T> static void SetMask(uint64_t high, uint64_t low) { _SetMask<T>(high, low); }
    template <typename T> static void SetMask(int32_t len) { _SetMask<T>(len); }
    template <typename T> static void SetMaskCount() { _SetMaskMode<true>(); }
    template <typename T> static void SetMaskNorm() { _SetMaskMode<false>(); }
    static void ResetMask() { _ResetMasks(); }
    static void SetOverflow(uint64_t ctrlValue) { _SetOverflow(ctrlValue == 1); }
};
""",
)
