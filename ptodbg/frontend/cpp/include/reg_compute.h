// AscendC::Reg, from registers to registers. Sources are `auto` so that the instruction's rules judge their types.

namespace AscendC {
namespace Reg {
struct DefaultType {};
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };

template <typename T, MaskPattern mode = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
__mask<sizeof(T) / regTrait.REG_NUM> CreateMask();
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
__mask<sizeof(T) / regTrait.REG_NUM> UpdateMask(uint32_t& count);

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
void Add(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Adds(S& dst, auto src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Adds(S& dst, auto src, typename S::ActualT scalar);
template <typename T = DefaultType, typename U = DefaultType, typename S> void Duplicate(S& dst, typename S::ActualT scalar);
template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U = DefaultType, typename S>
void Duplicate(S& dst, typename S::ActualT scalar, MaskReg mask);
}
}
