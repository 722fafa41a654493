"""What a kernel asks of the core that it runs on."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import poisoned
from ptodbg.isa.units import identity
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import POISON
from ptodbg.machine.targets import A5
from ptodbg.numerics.elements import i64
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


@instruction("GetProgramCounter", "result = undefined, since ptodbg makes no machine code")
@instruction("GetArchVersion", "result = undefined, since its values are not published")
@instruction("GetSystemCycle", "result = undefined, since ptodbg does not model time")
def _system_cycle(core: Core) -> Cells:
    return poisoned(Cells.of(int.from_bytes(bytes([POISON]) * i64.size, "little", signed=True), i64))


declare(
    "AscendC",
    """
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
