// The names that AscendC::Reg calls had in earlier releases, which kernels still use.

namespace AscendC::Reg {
void MaskAnd(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask) { And(dst, src0, src1, mask); }
void MaskOr(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask) { Or(dst, src0, src1, mask); }
void MaskXor(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask) { Xor(dst, src0, src1, mask); }
void MaskSel(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask) { Select(dst, src0, src1, mask); }
void MaskNot(MaskReg& dst, MaskReg src, MaskReg mask) { Not(dst, src, mask); }
void MaskMov(MaskReg& dst, MaskReg src, MaskReg mask) { Move(dst, src, mask); }
void MaskMov(MaskReg& dst, MaskReg src) { Move(dst, src); }
template <HighLowPart part = HighLowPart::LOWEST>
void MaskPack(MaskReg& dst, MaskReg src) { Pack<part>(dst, src); }
template <HighLowPart part = HighLowPart::LOWEST>
void MaskUnPack(MaskReg& dst, MaskReg src) { UnPack<part>(dst, src); }
template <typename T>
void MaskInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1) { Interleave<T>(dst0, dst1, src0, src1); }
template <typename T>
void MaskDeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1) {
    DeInterleave<T>(dst0, dst1, src0, src1);
}
template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
void CompareScalar(MaskReg& dst, const U& src, S scalar, MaskReg mask) { Compares<T, mode>(dst, src, scalar, mask); }

template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void Mula(U& dst, const U& src0, const U& src1, MaskReg mask) { MulAddDst<T, mode>(dst, src0, src1, mask); }
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void FusedMulDstAdd(U& dst, const U& src0, const U& src1, MaskReg mask) { MulDstAdd<T, mode>(dst, src0, src1, mask); }
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void FusedAbsSub(U& dst, const U& src0, const U& src1, MaskReg mask) { AbsSub<T, mode>(dst, src0, src1, mask); }
template <typename T = DefaultType, typename U>
void AddCarryOut(MaskReg& carry, U& dst, const U& src0, const U& src1, MaskReg mask) {
    Add(carry, dst, src0, src1, mask);
}
template <typename T = DefaultType, typename U>
void AddCarryOuts(MaskReg& carry, U& dst, const U& src0, const U& src1, MaskReg carrySrc, MaskReg mask) {
    AddC(carry, dst, src0, src1, carrySrc, mask);
}
template <typename T = DefaultType, typename U>
void SubCarryOut(MaskReg& carry, U& dst, const U& src0, const U& src1, MaskReg mask) {
    Sub(carry, dst, src0, src1, mask);
}
template <typename T = DefaultType, typename U>
void SubCarryOuts(MaskReg& carry, U& dst, const U& src0, const U& src1, MaskReg carrySrc, MaskReg mask) {
    SubC(carry, dst, src0, src1, carrySrc, mask);
}
template <typename T = DefaultType, typename U = DefaultType, typename R, RegLayout layout = RegLayout::ZERO,
          typename S, typename V>
void FusedMulsCast(S& dst, const V& src, R scalar, MaskReg mask) { MulsCast<T, U, R, layout>(dst, src, scalar, mask); }
template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = _ZEROING, typename S, typename V>
void FusedExpSub(S& dst, const V& src0, const V& src1, MaskReg mask) {
    ExpSub<T, U, layout, mode>(dst, src0, src1, mask);
}

template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = _ZEROING, typename S, typename V>
void ReduceSum(S& dst, const V& src, MaskReg mask) { Reduce<ReduceType::SUM, T, U, mode>(dst, src, mask); }
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void ReduceMax(U& dst, const U& src, MaskReg mask) { Reduce<ReduceType::MAX, T, T, mode>(dst, src, mask); }
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void ReduceMin(U& dst, const U& src, MaskReg mask) { Reduce<ReduceType::MIN, T, T, mode>(dst, src, mask); }
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void ReduceSumWithDataBlock(U& dst, const U& src, MaskReg mask) {
    ReduceDataBlock<ReduceType::SUM, T, mode>(dst, src, mask);
}
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void ReduceMaxWithDataBlock(U& dst, const U& src, MaskReg mask) {
    ReduceDataBlock<ReduceType::MAX, T, mode>(dst, src, mask);
}
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void ReduceMinWithDataBlock(U& dst, const U& src, MaskReg mask) {
    ReduceDataBlock<ReduceType::MIN, T, mode>(dst, src, mask);
}
template <typename T = DefaultType, MaskMergeMode mode = _ZEROING, typename U>
void PairReduceSum(U& dst, const U& src, MaskReg mask) { PairReduceElem<PairReduce::SUM, T, mode>(dst, src, mask); }

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U>
void Copy(U& dst, const U& src, MaskReg mask) { Move<T, mode>(dst, src, mask); }
template <typename T = DefaultType, typename U>
void Copy(U& dst, const U& src) { Move(dst, src); }
template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
void GatherMask(U& dst, const U& src, MaskReg mask) { Squeeze<T, store>(dst, src, mask); }
template <typename T = DefaultType, typename U>
void PrefixSum(U& dst, MaskReg mask) { Unsqueeze(dst, mask); }
}  // namespace
