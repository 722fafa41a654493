// y = x * gain for `count` numbers, as an operator's op_kernel file would have it. It has one bug.
#include "kernel_operator.h"
using namespace AscendC;

struct ScaleTiling {
    uint32_t count;
    uint32_t perBlock;
    uint32_t perTile;
    float gain;
};

template <typename T>
class Scale {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const ScaleTiling* tiling, TPipe* pipe)
    {
        tiling_ = tiling;
        uint32_t first = GetBlockIdx() * tiling->perBlock;
        length_ = tiling->count - first < tiling->perBlock ? tiling->count - first : tiling->perBlock;
        xGm_.SetGlobalBuffer((__gm__ T*)x + first, length_);
        yGm_.SetGlobalBuffer((__gm__ T*)y + first, length_);
        pipe->InitBuffer(inQueue_, 2, tiling->perTile * sizeof(T));
        pipe->InitBuffer(outQueue_, 2, tiling->perTile * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        for (uint32_t done = 0; done < length_; done += tiling_->perTile) {
            uint32_t count = length_ - done < tiling_->perTile ? length_ - done : tiling_->perTile;
            CopyIn(done, count);
            Compute(count);
            CopyOut(done, count);
        }
    }

private:
    __aicore__ inline void CopyIn(uint32_t done, uint32_t count)
    {
        LocalTensor<T> xLocal = inQueue_.AllocTensor<T>();
        DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        DataCopyPad(xLocal, xGm_[done], bytes, DataCopyPadExtParams<T>{});
        inQueue_.EnQue(xLocal);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<T> xLocal = inQueue_.DeQue<T>();
        LocalTensor<T> yLocal = outQueue_.AllocTensor<T>();
        __ubuf__ T* src = (__ubuf__ T*)xLocal.GetPhyAddr();
        __ubuf__ T* dst = (__ubuf__ T*)yLocal.GetPhyAddr();
        constexpr uint32_t lanes = GetVecLen() / sizeof(T);
        uint16_t rounds = count / lanes;
        float gain = tiling_->gain;
        __VEC_SCOPE__
        {
            Reg::RegTensor<T> value;
            for (uint16_t i = 0; i < rounds; ++i) {
                Reg::MaskReg mask = Reg::UpdateMask<T>(count);
                Reg::LoadAlign(value, src + i * lanes);
                Reg::Muls(value, value, gain, mask);
                Reg::StoreAlign(dst + i * lanes, value, mask);
            }
        }
        outQueue_.EnQue(yLocal);
        inQueue_.FreeTensor(xLocal);
    }

    __aicore__ inline void CopyOut(uint32_t done, uint32_t count)
    {
        LocalTensor<T> yLocal = outQueue_.DeQue<T>();
        DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        DataCopyPad(yGm_[done], yLocal, bytes);
        outQueue_.FreeTensor(yLocal);
    }

    const ScaleTiling* tiling_;
    uint32_t length_;
    GlobalTensor<T> xGm_, yGm_;
    TQue<QuePosition::VECIN, 2> inQueue_;
    TQue<QuePosition::VECOUT, 2> outQueue_;
};

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(ScaleTiling);
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    if (TILING_KEY_IS(1)) {
        Scale<DTYPE_X> op;
        op.Init(x, y, &tilingData, &pipe);
        op.Process();
    }
}
