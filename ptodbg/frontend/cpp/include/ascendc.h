// The types and constants that Ascend C's calls share. The calls are declared beside their records.

template <auto function, typename... A> void asc_vf_call(A&&... arguments) {
    __VEC_SCOPE__ function(static_cast<A&&>(arguments)...);
}

// The compiler's own, on the scalar unit.
float sqrt(float value) { return __builtin_sqrtf(value); }

namespace AscendC {
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class TPosition : uint8_t { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC,
    LCM = VECCALC, SPM, SHM = SPM, TSCM, C2PIPE2GM, C2PIPE2LOCAL, MAX };
using QuePosition = TPosition;
enum class RoundMode : uint8_t {
    CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD, CAST_HYBRID, CAST_EVEN,
    CAST_ZERO, UNKNOWN = 255
};
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SpecialPurposeReg { AR };
enum class ReduceType { NONE = -1, SUM, MAX, MIN };
}  // namespace

namespace AscendC::Reg {
struct RegTrait { int REG_NUM = 1; };
constexpr RegTrait RegTraitNumOne = {1};
constexpr RegTrait RegTraitNumTwo = {2};
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor : __register<T, regTrait.REG_NUM> {
    using ActualT = T;
    static constexpr int REG_NUM = regTrait.REG_NUM;
    using RegType = __opaque;
    static constexpr RegTrait trait = regTrait;
};
template <typename Element> struct TypeGet { using T = __Vector<Element>; };
using MaskReg = __mask<0>;
struct DefaultType {};
using ReduceType = AscendC::ReduceType;
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class HighLowPart { LOWEST, HIGHEST };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
constexpr MaskMergeMode _ZEROING = MaskMergeMode::ZEROING;
}  // namespace
