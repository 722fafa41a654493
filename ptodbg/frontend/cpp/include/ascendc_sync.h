// Flags and barriers, and the queues that set and wait for a kernel.

namespace AscendC {
enum class HardEvent : uint8_t {
    MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE2_V, V_MTE2, MTE3_V, V_MTE3, M_V, V_M, V_V, MTE3_MTE1, MTE1_MTE3,
    MTE1_V, MTE2_M, M_MTE2, V_MTE1, M_FIX, FIX_M, MTE3_MTE2, MTE2_MTE3, S_V, V_S, S_MTE2, MTE2_S, S_MTE3, MTE3_S,
    MTE2_FIX, FIX_MTE2, FIX_S, M_S, FIX_MTE3, MTE1_FIX, FIX_MTE1, FIX_FIX
};
template <HardEvent event> void SetFlag(int32_t eventId);
template <HardEvent event> void WaitFlag(int32_t eventId);
template <pipe_t pipe> void PipeBarrier();
template <bool isAIVOnly = true> void SyncAll();

struct Queue {};
template <TPosition pos> __handle<Queue> _InitBuffer(uint8_t num, uint32_t len);
template <typename T> __ubuf__ T* _FreeBuffer(__handle<Queue> queue);
template <typename T> __ubuf__ T* _QueuedBuffer(__handle<Queue> queue);
template <typename T> __ubuf__ T* _Get(__handle<Queue> queue);
template <HardEvent event, typename T> void _AllocTensor(__handle<Queue> queue, __ubuf__ T* tensor);
template <HardEvent event, typename T> void _EnQue(__handle<Queue> queue, __ubuf__ T* tensor);
template <HardEvent event, typename T> void _DeQue(__handle<Queue> queue, __ubuf__ T* tensor);
template <HardEvent event, typename T> void _FreeTensor(__handle<Queue> queue, __ubuf__ T* tensor);
template <int32_t depth, typename T> void _Enqueued(__handle<Queue> queue, __ubuf__ T* tensor);
template <typename T> void _Freed(__handle<Queue> queue, __ubuf__ T* tensor);
int32_t _GetTensorCountInQue(__handle<Queue> queue);
bool _HasIdleBuffer(__handle<Queue> queue);

template <TPosition src, TPosition dst, int32_t depth, int32_t mask = 0> struct TQueBind {
    static constexpr bool loads = src == TPosition::GM || (src == TPosition::VECIN && dst == TPosition::VECOUT);
    static constexpr bool stores = dst == TPosition::GM || (src == TPosition::VECIN && dst == TPosition::VECOUT);
    static constexpr TPosition position = src == TPosition::GM ? dst : src;
    static constexpr HardEvent filled =
        loads ? (stores ? HardEvent::MTE2_MTE3 : HardEvent::MTE2_V) : (stores ? HardEvent::V_MTE3 : HardEvent::V_V);
    __handle<Queue> _;
    template <typename T> LocalTensor<T> AllocTensor() {
        LocalTensor<T> tensor;
        tensor._ = _FreeBuffer<T>(_);
        _AllocTensor<filled>(_, tensor._);
        return tensor;
    }
    template <typename T> bool EnQue(const LocalTensor<T>& tensor) {
        _Enqueued<depth>(_, tensor._);
        _EnQue<filled>(_, tensor._);
        return true;
    }
    template <typename T> LocalTensor<T> DeQue() {
        LocalTensor<T> tensor;
        tensor._ = _QueuedBuffer<T>(_);
        _DeQue<filled>(_, tensor._);
        return tensor;
    }
    template <typename T> void FreeTensor(const LocalTensor<T>& tensor) {
        _Freed(_, tensor._);
        _FreeTensor<filled>(_, tensor._);
    }
    int32_t GetTensorCountInQue() { return _GetTensorCountInQue(_); }
    bool HasTensorInQue() { return _GetTensorCountInQue(_) > 0; }
    bool VacantInQue() { return _GetTensorCountInQue(_) < depth; }
    bool HasIdleBuffer() { return _HasIdleBuffer(_); }
};
template <TPosition pos, int32_t depth, int32_t mask = 0> struct TQue
    : TQueBind<(pos == TPosition::VECIN ? TPosition::GM : pos), (pos == TPosition::VECOUT ? TPosition::GM : pos), depth> {};

template <TPosition pos = TPosition::LCM> struct TBuf {
    static constexpr TPosition position = pos;
    __handle<Queue> _;
    template <typename T> LocalTensor<T> Get() { LocalTensor<T> tensor; tensor._ = _Get<T>(_); return tensor; }
    template <typename T> LocalTensor<T> Get(uint32_t len) { return GetWithOffset<T>(len, 0); }
    template <typename T> LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
        LocalTensor<T> tensor;
        tensor._ = _SetSize((__ubuf__ T*)(_Get<uint8_t>(_) + bufOffset), size);
        return tensor;
    }
};

using TEventID = int8_t;
TEventID _FetchEventID(HardEvent event);
TEventID _AllocEventID(HardEvent event);
void _ReleaseEventID(HardEvent event, TEventID eventId);

// A core has one, so the core keeps its state.
struct TPipe {
    template <typename Q> bool InitBuffer(Q& que, uint8_t num, uint32_t len) const {
        que._ = _InitBuffer<Q::position>(num, len);
        return true;
    }
    template <typename Q> bool InitBuffer(Q& buf, uint32_t len) const { return InitBuffer(buf, 1, len); }
    TEventID FetchEventID(HardEvent event) const { return _FetchEventID(event); }
    template <HardEvent event> TEventID FetchEventID() const { return _FetchEventID(event); }
    template <HardEvent event> TEventID AllocEventID() const { return _AllocEventID(event); }
    template <HardEvent event> void ReleaseEventID(TEventID id) const { _ReleaseEventID(event, id); }
};
constexpr TPipe _pipe = {};
TPipe* GetTPipePtr() { return &_pipe; }
}
