// Calls on the first `count` elements of whole tensors.

namespace AscendC {
template <typename T> void Abs(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Ln(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Sqrt(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Relu(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T> void Not(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);

template <typename T> void Add(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T> void Sub(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T> void Mul(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T> void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T> void Max(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T> void Min(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T> void And(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);
template <typename T> void Or(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count);

template <typename T> void Adds(const LocalTensor<T>& dst, const LocalTensor<T>& src, T scalar, int32_t count);
template <typename T> void Muls(const LocalTensor<T>& dst, const LocalTensor<T>& src, T scalar, int32_t count);
template <typename T> void Maxs(const LocalTensor<T>& dst, const LocalTensor<T>& src, T scalar, int32_t count);
template <typename T> void Mins(const LocalTensor<T>& dst, const LocalTensor<T>& src, T scalar, int32_t count);
template <typename T> void LeakyRelu(const LocalTensor<T>& dst, const LocalTensor<T>& src, T scalar, int32_t count);

template <typename T> void Duplicate(const LocalTensor<T>& dst, T scalar, int32_t count);
template <typename T> void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count);
template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, uint32_t count);

template <typename T> void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp, int32_t count);
template <typename T>
void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp, int32_t count, bool calIndex = false);
template <typename T>
void ReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp, int32_t count, bool calIndex = false);

// The library's own traits that kernels borrow.
constexpr Reg::CastTrait layoutZMrgZ = {
    Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr Reg::CastTrait LayoutZMrgZRndRSatNS = {
    Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
}
