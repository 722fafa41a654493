// AscendC::Reg: between registers and UB. A mask's overload comes before the register's that would also fit.

namespace AscendC {
template <SpecialPurposeReg spr> int64_t GetSpr();
template <SpecialPurposeReg spr> void ClearSpr();

namespace Reg {
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };
enum class LoadDist {
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8 = 6, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
    DIST_BDINTLV, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_BLK, DIST_E2B_B16,
    DIST_E2B_B32, DIST_UNPACK_B32, DIST_DINTLV_B32, DIST_UNPACK4_B8
};
enum class StoreDist {
    DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_PACK_B64,
    DIST_INTLV_B32, DIST_PACK4_B32, DIST_NORM = 16
};
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

template <MemType src, MemType dst> void LocalMemBar();
using ClearSpr = AscendC::ClearSpr;

struct AddrReg { uint32_t _; };  // In bytes.
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0);
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1);
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1, uint16_t index2,
                      uint32_t stride2);
template <typename T, int size = sizeof(T)>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1, uint16_t index2,
                      uint32_t stride2, uint16_t index3, uint32_t stride3);

// Masks

template <typename T, MaskDist dist = MaskDist::DIST_NORM> void LoadAlign(MaskReg& dst, __ubuf__ T* srcAddr);
template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void LoadAlign(MaskReg& dst, __ubuf__ T* srcAddr, AddrReg offset);
template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
void LoadAlign(MaskReg& dst, __ubuf__ T*& srcAddr, int32_t offset);
template <typename T, MaskDist dist = MaskDist::DIST_NORM> void StoreAlign(__ubuf__ T* dstAddr, MaskReg src);
template <typename T, MaskDist dist = MaskDist::DIST_NORM>
void StoreAlign(__ubuf__ T* dstAddr, MaskReg src, AddrReg offset);
template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
void StoreAlign(__ubuf__ T*& dstAddr, MaskReg src, int32_t offset);
template <typename T, int16_t offset, typename U> void MaskGenWithRegTensor(MaskReg& dst, const U& srcReg);

// Whole registers

template <typename T, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr);
template <typename T, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, int32_t offset);
template <typename T, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, AddrReg areg);
template <typename T, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM, typename U>
void LoadAlign(U& dstReg, __ubuf__ T*& srcAddr, int32_t offset);
template <typename T, LoadDist dist, typename U>
void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T* srcAddr);
template <typename T, LoadDist dist, typename U>
void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T* srcAddr, AddrReg areg);
template <typename T, PostLiteral postMode, LoadDist dist, typename U>
void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T*& srcAddr, int32_t offset);

template <typename T, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, MaskReg mask);
template <typename T, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, int32_t offset, MaskReg mask);
template <typename T, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, AddrReg areg, MaskReg mask);
template <typename T, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM, typename U>
void StoreAlign(__ubuf__ T*& dstAddr, const U& srcReg, int32_t offset, MaskReg mask);
template <typename T, StoreDist dist, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg0, const U& srcReg1, MaskReg mask);
template <typename T, StoreDist dist, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg0, const U& srcReg1, AddrReg areg, MaskReg mask);

// Blocks and lanes with addresses of their own

template <typename T, DataCopyMode dataMode, typename U>
void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, uint32_t dataBlockStride, MaskReg mask);
template <typename T, DataCopyMode dataMode, PostLiteral postMode, typename U>
void LoadAlign(U& dstReg, __ubuf__ T*& srcAddr, uint32_t dataBlockStride, uint32_t repeatStride, MaskReg mask);
template <typename T, DataCopyMode dataMode, typename U>
void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, uint32_t dataBlockStride, MaskReg mask);
template <typename T, DataCopyMode dataMode, PostLiteral postMode, typename U>
void StoreAlign(__ubuf__ T*& dstAddr, const U& srcReg, uint32_t dataBlockStride, uint32_t repeatStride, MaskReg mask);
template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3, typename T4>
void Gather(T3& dstReg, __ubuf__ T1* baseAddr, const T4& index, MaskReg mask);
template <typename T, typename U, typename S> void GatherB(U& dstReg, __ubuf__ T* baseAddr, const S& index, MaskReg mask);
template <typename T, typename U = DefaultType, typename S, typename V>
void Scatter(__ubuf__ T* baseAddr, const S& srcReg, const V& index, MaskReg mask);

// At any address

struct Unaligned {};
using UnalignReg = __handle<Unaligned>;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

template <typename T, typename U> void Load(U& dstReg, __ubuf__ T* srcAddr);
template <typename T> void LoadUnAlignPre(UnalignReg& ureg, __ubuf__ T* srcAddr);
template <typename T> void LoadUnAlignPre(UnalignReg& ureg, __ubuf__ T* srcAddr, AddrReg areg);
template <typename T, typename U> void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T* srcAddr);
template <typename T, typename U>
void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T* srcAddr, AddrReg areg, uint32_t inc);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T*& srcAddr, uint32_t stride);

template <typename T, typename U> void Store(__ubuf__ T* dstAddr, const U& srcReg);
template <typename T, typename U> void Store(__ubuf__ T* dstAddr, const U& srcReg, uint32_t count);
template <typename T> void StoreUnAlign(__ubuf__ T*& dstAddr, MaskReg src, UnalignReg& ureg);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void StoreUnAlign(__ubuf__ T*& dstAddr, const U& srcReg, UnalignReg& ureg, uint32_t count);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void StoreUnAlign(__ubuf__ T* dstAddr, const U& srcReg, UnalignReg& ureg, AddrReg& areg);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
void StoreUnAlign(__ubuf__ T* dstAddr, const U& srcReg, UnalignReg& ureg);
template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE>
void StoreUnAlignPost(__ubuf__ T*& dstAddr, UnalignReg& ureg, int32_t offset);
template <typename T> void StoreUnAlignPost(__ubuf__ T* dstAddr, UnalignReg& ureg, AddrReg areg);
template <typename T> void StoreUnAlignPost(__ubuf__ T* dstAddr, UnalignReg& ureg);

// The older names

using DataCopy = __overloads<LoadAlign, StoreAlign>;
using DataCopyUnAlign = __overloads<LoadUnAlign, StoreUnAlign>;
using DataCopyUnAlignPre = LoadUnAlignPre;
using DataCopyUnAlignPost = StoreUnAlignPost;
using DataCopyGather = Gather;
using DataCopyGatherB = GatherB;
using DataCopyScatter = Scatter;
}
}
