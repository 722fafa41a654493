// Tensors, where they are placed, and the copies between them.

namespace AscendC {
template <typename T> __ubuf__ T* _LocalTensor(TPosition pos, uint32_t addr, uint32_t count);
template <typename T> T* _SetSize(T* tensor, uint64_t count);
template <typename T> __gm__ T* _SetGlobalBuffer(__gm__ T* tensor, uint64_t count);
template <typename T> uint64_t _GetSize(T* tensor);

template <typename T> struct LocalTensor {
    using PrimType = T;
    __ubuf__ T* _;
    LocalTensor() {}
    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize) { _ = _LocalTensor<T>(pos, addr, tileSize); }
    __ubuf__ T* GetPhyAddr(uint32_t offset) const { return _ + offset; }
    __ubuf__ T* GetPhyAddr() const { return _; }
    uint32_t GetSize() const { return _GetSize(_); }
    uint32_t GetLength() const { return _GetSize(_) * sizeof(T); }
    void SetSize(uint32_t size) { _ = _SetSize(_, size); }
    T GetValue(uint32_t index) const { return _[index]; }
    void SetValue(uint32_t index, T value) const { _[index] = value; }
    T& operator()(uint32_t offset) const { return _[offset]; }
    LocalTensor operator[](uint32_t offset) const { LocalTensor rest; rest._ = _ + offset; return rest; }
    template <typename U> LocalTensor<U> ReinterpretCast() const {
        LocalTensor<U> same;
        same._ = (__ubuf__ U*)_;
        return same;
    }
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };

template <typename T> struct GlobalTensor {
    using PrimType = T;
    __gm__ T* _;
    GlobalTensor() {}
    void SetGlobalBuffer(__gm__ T* buffer) { _ = buffer; }
    void SetGlobalBuffer(__gm__ T* buffer, uint64_t bufferSize) { _ = _SetGlobalBuffer(buffer, bufferSize); }
    void SetL2CacheHint(CacheMode mode) {}
    __gm__ T* GetPhyAddr(uint64_t offset) const { return _ + offset; }
    __gm__ T* GetPhyAddr() const { return _; }
    uint64_t GetSize() const { return _GetSize(_); }
    T GetValue(uint64_t offset) const { return _[offset]; }
    void SetValue(uint64_t offset, T value) const { _[offset] = value; }
    T& operator()(uint64_t offset) const { return _[offset]; }
    GlobalTensor operator[](uint64_t offset) const { GlobalTensor rest; rest._ = _ + offset; return rest; }
};

// Like the chip's, it does not round an address up to a block.
template <Hardware hard = Hardware::UB> struct LocalMemAllocator {
    static constexpr TPosition usual = hard == Hardware::UB ? TPosition::VECCALC : TPosition::A1;
    uint32_t head = 0;
    uint32_t GetCurAddr() const { return head; }
    template <TPosition pos, typename T> LocalTensor<T> Alloc(uint32_t tileSize) {
        uint32_t addr = head;
        head += tileSize * sizeof(T);
        return LocalTensor<T>(pos, addr, tileSize);
    }
    template <TPosition pos, typename T, uint32_t tileSize> LocalTensor<T> Alloc() { return Alloc<pos, T>(tileSize); }
    template <typename T> LocalTensor<T> Alloc(uint32_t tileSize) { return Alloc<usual, T>(tileSize); }
    template <typename T, uint32_t tileSize> LocalTensor<T> Alloc() { return Alloc<usual, T>(tileSize); }
};

enum class PaddingMode : uint8_t { Normal, Compact };
struct DataCopyParams { uint16_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0; };
struct DataCopyExtParams {
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    int64_t srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
};
template <typename T> struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = 0;
};
using DataCopyPadParams = DataCopyPadExtParams<uint64_t>;

template <typename T> void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count);
template <typename T> void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params);
template <typename T> void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count);
template <typename T> void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params);
template <typename T> void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count);
template <typename T> void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params);

template <PaddingMode mode, typename T, typename P> void _DataCopyPad(
    __ubuf__ T* dst, __gm__ T* src, uint16_t blockCount, uint32_t blockLen, int64_t srcStride, int64_t dstStride,
    bool isPad, uint8_t leftPadding, uint8_t rightPadding, P paddingValue);
template <PaddingMode mode, typename T> void _DataCopyPad(
    __gm__ T* dst, __ubuf__ T* src, uint16_t blockCount, uint32_t blockLen, int64_t srcStride, int64_t dstStride);
template <typename T, PaddingMode mode = PaddingMode::Normal, typename P = DataCopyExtParams, typename V = T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const P& p, const DataCopyPadExtParams<V>& pad) {
    _DataCopyPad<mode>(
        dst._, src._, p.blockCount, p.blockLen, p.srcStride, p.dstStride,
        pad.isPad, pad.leftPadding, pad.rightPadding, pad.paddingValue);
}
template <typename T, PaddingMode mode = PaddingMode::Normal, typename P = DataCopyExtParams>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const P& p) {
    _DataCopyPad<mode>(dst._, src._, p.blockCount, p.blockLen, p.srcStride, p.dstStride);
}
template <typename T> void SetPadValue(T paddingValue);
}
