// AscendC::Reg, from registers to registers. A mask's overload comes before the register's that would also fit.
// Sources are `auto`, so that the instruction's own rules say what is wrong with their types.

namespace AscendC {
enum class ReduceType { NONE = -1, SUM, MAX, MIN };

namespace Reg {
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

struct ExpSpecificMode { MaskMergeMode mrgMode = _ZEROING; ExpAlgo algo = ExpAlgo::INTRINSIC; };
struct LnSpecificMode { MaskMergeMode mrgMode = _ZEROING; LnAlgo algo = LnAlgo::INTRINSIC; };
struct LogSpecificMode { MaskMergeMode mrgMode = _ZEROING; LogAlgo algo = LogAlgo::INTRINSIC; };
struct Log2SpecificMode { MaskMergeMode mrgMode = _ZEROING; Log2Algo algo = Log2Algo::INTRINSIC; };
struct Log10SpecificMode { MaskMergeMode mrgMode = _ZEROING; Log10Algo algo = Log10Algo::INTRINSIC; };
struct SqrtSpecificMode { MaskMergeMode mrgMode = _ZEROING; bool precisionMode = false; SqrtAlgo algo = SqrtAlgo::INTRINSIC; };
struct DivSpecificMode { MaskMergeMode mrgMode = _ZEROING; bool precisionMode = false; DivAlgo algo = DivAlgo::INTRINSIC; };
struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
constexpr CastTrait castTrait = {};

// Masks
template <typename T, MaskPattern mode = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
__mask<sizeof(T) / regTrait.REG_NUM> CreateMask();
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
__mask<sizeof(T) / regTrait.REG_NUM> UpdateMask(uint32_t& count);
template <typename T> __mask<sizeof(T)> MoveMask();
void And(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Or(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Xor(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Select(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask);
void Not(MaskReg& dst, MaskReg src, MaskReg mask);
void Move(MaskReg& dst, MaskReg src, MaskReg mask);
void Move(MaskReg& dst, MaskReg src);
template <HighLowPart part = HighLowPart::LOWEST> void Pack(MaskReg& dst, MaskReg src);
template <HighLowPart part = HighLowPart::LOWEST> void UnPack(MaskReg& dst, MaskReg src);
template <typename T, int laneBytes = sizeof(T)>
void Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1);
template <typename T, int laneBytes = sizeof(T)>
void DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1);
template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, const U& src0, auto src1, MaskReg mask);
template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S = DefaultType>
void Compares(MaskReg& dst, const U& src, typename U::ActualT scalar, MaskReg mask);

// Arithmetic
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Abs(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Neg(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Not(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Relu(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S, typename V>
void Abs(S& dst, const V& src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U> void Exp(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U> void Ln(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U> void Log(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U> void Log2(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U> void Log10(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U> void Sqrt(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, auto mode = _ZEROING, typename U>
void Div(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Add(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Sub(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Mul(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Max(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Min(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void And(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Or(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Xor(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Prelu(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void AbsSub(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void MulAddDst(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void MulDstAdd(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void Adds(S& dst, auto src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void Muls(S& dst, auto src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void Maxs(S& dst, auto src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void Mins(S& dst, auto src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void LeakyRelu(S& dst, auto src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void Axpy(S& dst, auto src, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void Adds(S& dst, auto src, typename S::ActualT scalar);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S, typename V>
void ShiftLeft(S& dst, auto src0, const V& src1, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S, typename V>
void ShiftRight(S& dst, auto src0, const V& src1, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void ShiftLefts(S& dst, auto src, int16_t scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S>
void ShiftRights(S& dst, auto src, int16_t scalar, MaskReg mask);
template <typename T = DefaultType, typename U> void Add(MaskReg& carry, U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, typename U> void Sub(MaskReg& carry, U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, typename U>
void AddC(MaskReg& carry, U& dst, auto src0, auto src1, MaskReg carrySrc, MaskReg mask);
template <typename T = DefaultType, typename U>
void SubC(MaskReg& carry, U& dst, auto src0, auto src1, MaskReg carrySrc, MaskReg mask);
template <typename T = DefaultType, typename U> void Mull(U& dst0, U& dst1, auto src0, auto src1, MaskReg mask);

// Conversions
template <typename T = DefaultType, typename U = DefaultType, const CastTrait& trait = castTrait, typename S, typename V>
void Cast(S& dst, const V& src, MaskReg mask);
template <typename T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE, MaskMergeMode mode = _ZEROING, typename S>
void Truncate(S& dst, auto src, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, typename R = DefaultType, RegLayout layout = RegLayout::ZERO,
          typename S, typename V>
void MulsCast(S& dst, const V& src, float scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = _ZEROING, typename S, typename V>
void ExpSub(S& dst, const V& src0, auto src1, MaskReg mask);

// Reductions
template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = _ZEROING, typename S, typename V>
void Reduce(S& dst, const V& src, MaskReg mask);
template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = _ZEROING, typename S, typename V>
void ReduceDataBlock(S& dst, const V& src, MaskReg mask);
template <ReduceType type = ReduceType::SUM, typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void ReduceDataBlock(U& dst, auto src, MaskReg mask);
template <PairReduce type = PairReduce::SUM, typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void PairReduceElem(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType mode, HistogramsType type,
          typename S, typename V>
void Histograms(V& dst, const S& src, MaskReg mask);

// Filling and moving
template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST, MaskMergeMode mode = _ZEROING, typename S>
void Duplicate(S& dst, const S& src, MaskReg mask);
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U = DefaultType, typename S>
void Duplicate(S& dst, typename S::ActualT scalar, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, typename S>
void Duplicate(S& dst, typename S::ActualT scalar);
template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U = DefaultType, typename S>
void Arange(S& dst, typename S::ActualT scalar);
template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U>
void Move(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, typename U> void Move(U& dst, auto src);
template <typename T = DefaultType, typename U> void Select(U& dst, auto src0, auto src1, MaskReg mask);
template <typename T = DefaultType, typename U> void Interleave(U& dst0, U& dst1, auto src0, auto src1);
template <typename T = DefaultType, typename U> void DeInterleave(U& dst0, U& dst1, auto src0, auto src1);
template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          typename S, typename V>
void Pack(S& dst, const V& src);
template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          typename S, typename V>
void UnPack(S& dst, const V& src);
template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
void Squeeze(U& dst, auto src, MaskReg mask);
template <typename T = DefaultType, typename U> void Unsqueeze(U& dst, MaskReg mask);
template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dst, const S& src, const V& index);
}
}
