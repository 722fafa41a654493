// AscendC::Reg: between registers and UB. A mask's overload comes before the register's that would also fit.

namespace AscendC {
enum class SpecialPurposeReg { AR };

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

struct AddrReg { uint32_t _; };  // In bytes.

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
}
}
