"""The class, as C++ sees it. One body serves the cube core, which computes, and a vector core, which asks."""

from __future__ import annotations

from ptodbg.isa.ascendc.matmul.tiling import fields_in
from ptodbg.isa.define.declarations import declare

_PARAMETERS = """template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
    class Calls = MatmulCallBackFunc<>,
    template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>"""

_CLASS = """
template <bool isServed, class A, class B, class C, class Bias, const auto& config, class Calls,
    _Policy policy>
struct _MatmulClass {
    using AType = A; using BType = B; using CType = C; using BiasType = Bias; using CallBack = Calls;
    using SrcAT = typename A::T; using SrcBT = typename B::T; using DstT = typename C::T;
    using BiasT = typename Bias::T;
    static constexpr MatmulApiStaticTiling fixed = _AsStaticTiling(config);
    static constexpr MatmulConfig cfg = fixed.cfg;
    // The cube's calls do nothing on a vector core, unless the cube core serves it.
    static constexpr bool works = isServed || g_coreType == AIC;
    static constexpr bool hasCopies = Calls::CopyA1Ptr != nullptr || Calls::CopyB1Ptr != nullptr;
    static constexpr bool copiesOut = Calls::DataCopyOutPtr != nullptr;
    static constexpr bool intoUb = _MemoryAt(C::pos) == Hardware::UB, isShared = A::ibShare && B::ibShare;
    static constexpr bool takesTails = cfg.enableSetTail || !(isServed || cfg.singleCoreM);
    _Mm _;
    uint64_t userInfo = 0, userData = 0;
    uint8_t subBlock = 0;
    _MatmulClass() {
        _ = _Matmul<policy, cfg.doMultiDataLoad, cfg.iterateOrder, cfg.enUnitFlag, cfg.isPartialOutput,
            cfg.isEnableChannelSplit, cfg.enableRelu, cfg.isBiasBatch, cfg.intrinsicsCheck>(
            _MatrixOf<A>(), _MatrixOf<B>(), _MatrixOf<C>());
    }
    static void __require_modelled(uint8_t mode) {
        if (isServed && !(cfg.iterateMode & mode)) __unmodelled("a call that iterateMode leaves out");
        if constexpr (cfg.doSpecialBasicBlock) __unmodelled("a matmul with doSpecialBasicBlock");
        if constexpr (policy == _Policy::Own) __unmodelled("a MatmulPolicy of the program's own");
        if constexpr (copiesOut && isServed) __unmodelled("a matmul's DataCopyOut, but on the cube core");
        if constexpr (hasCopies && (isServed || !cfg.doNorm || A::__isScaled))
            __unmodelled("a matmul's CopyA1 and CopyB1, but with the Norm config on the cube core");
        if constexpr (cfg.intraBlockPartSum) __unmodelled("a matmul with intraBlockPartSum");
    }
    static void __require_one_block() {
        __require_modelled(ITERATE_MODE_NORMAL);
        if constexpr (cfg.scheduleType == ScheduleType::OUTER_PRODUCT || cfg.doSpecialMDL || cfg.isCO1Shared)
            __unmodelled("Iterate with OUTER_PRODUCT, SpecialMDL or isCO1Shared, which keep several blocks");
    }
    template <typename T> void Init(const T* tiling, const void* pipe = nullptr) {
        if (!tiling) Init(nullptr);
        else if constexpr (works) _MatmulInit(_, {FIXED}, {GIVEN});
    }
    void Init(decltype(nullptr), const void* pipe = nullptr) {
        if constexpr (works) _MatmulInit(_, {FIXED}, {});
    }
    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
        if constexpr (works && (cfg.enableSetOrgShape || !isServed)) _SetOrgShape(_, m, n, ka, kb, kc);
    }
    void SetSingleShape(int m, int n, int k) {
        if constexpr (works && takesTails) _SetSingleShape(_, m, n, k);
    }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        if constexpr (works && takesTails) _SetTail(_, m, n, k);
    }
    template <template <class> class Tensor> void SetTensorA(const Tensor<SrcAT>& a, bool isTrans = false) {
        if constexpr (works) _SetTensorA(_, a._, isTrans);
    }
    template <template <class> class Tensor> void SetTensorB(const Tensor<SrcBT>& b, bool isTrans = false) {
        if constexpr (works) _SetTensorB(_, b._, isTrans);
    }
    void SetTensorA(SrcAT value) { _SetScalarA(_, value); }
    template <class Tensor> void SetTensorScaleA(const Tensor& scales, bool isTrans = false) {
        if constexpr (works) _SetTensorScaleA(_, scales._, isTrans);
    }
    template <class Tensor> void SetTensorScaleB(const Tensor& scales, bool isTrans = true) {
        if constexpr (works) _SetTensorScaleB(_, scales._, isTrans);
    }
    template <template <class> class Tensor> void SetBias(const Tensor<BiasT>& bias) {
        if constexpr (works && cfg.enableSetBias) _SetBias(_, bias._);
    }
    void DisableBias() { _DisableBias(_); }
    void ClearBias() { _DisableBias(_); }
    void SetQuantScalar(uint64_t word) { if constexpr (cfg.enableQuantVector) _SetQuantScalar(_, word); }
    template <template <class> class Tensor> void SetQuantVector(const Tensor<uint64_t>& words) {
        if constexpr (works && cfg.enableQuantVector) _SetQuantVector(_, words._);
    }
    void SetSparseIndex(const GlobalTensor<uint8_t>& index) { _SetSparseIndex(_, index._); }
    void SetHF32(bool isOn = false, int32_t transMode = 0) { _SetHF32(isOn, transMode); }
    void SetBatchNum(int32_t batchA, int32_t batchB) { _SetBatchNum(_, batchA, batchB); }
    void SetNBatchOutNum(int32_t count) {
        if constexpr (works && cfg.bmmOutMode != BatchOutMode::SINGLE_BATCH) _SetNBatchOutNum(_, count);
    }
    void SetSubBlockIdx(uint8_t index) { _SetSubBlockIdx(_, subBlock = index); }
    uint8_t GetSubBlockIdx() { return isServed ? _OwnSubBlock() : subBlock; }
    void SetUserDefInfo(uint64_t info) { userInfo = info; }
    template <class T> void SetSelfDefineData(T data) {
        if constexpr (hasCopies || copiesOut) userData = (uint64_t)data;
    }
    template <class T> void SetWorkspace(const GlobalTensor<T>& tensor) { _SetWorkspace(_, tensor._); }
    template <class T> void SetWorkspace(const __gm__ T* start, int size) { _SetWorkspace(_, start); }
    void SetLocalWorkspace(const LocalTensor<uint8_t>& scratch) {
        if constexpr (isServed) _SetLocalWorkspace(_, scratch._);
    }
    void End() {}
    template <bool sync = true> bool Iterate(bool partial = false) {
        __require_one_block();
        if constexpr (!works) return false;
        else if constexpr (!hasCopies) return _Iterate<sync>(_, partial);
        else return _IterateByCopies<Calls::CopyA1Ptr, Calls::CopyB1Ptr>(_, partial, userInfo, userData);
    }
    template <bool sync = true, typename T> bool Iterate(bool partial, const LocalTensor<T>& l0c) {
        __require_one_block();
        if constexpr (hasCopies) __unmodelled("a matmul's CopyA1 and CopyB1 with a C in CO1");
        if constexpr (g_coreType == AIC) return _IterateIntoL0C(_, partial, l0c._);
        else return false;
    }
    template <bool sync = true, template <class> class Tensor>
    void GetTensorC(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false) {
        static_assert(cfg.enableGetTensorC || !isServed, "the config has enableGetTensorC = false");
        if constexpr (works && copiesOut && __is_same(Tensor<DstT>, GlobalTensor<DstT>))
            _CallCopyOut<Calls::DataCopyOutPtr, cfg.enUnitFlag>(
                _, c._, atomic, sequential, userInfo, userData);
        else if constexpr (works && C::pos != TPosition::CO1) _GetTensorC<sync>(_, c._, atomic, sequential);
    }
    template <bool sync = true, typename... More>
    void GetTensorC(const GlobalTensor<DstT>& gm, const LocalTensor<DstT>& ub, More...) {
        __unmodelled("GetTensorC into GM and UB at once");
    }
    template <bool sync = true> GlobalTensor<DstT> GetTensorC(uint8_t atomic = 0, bool sequential = false) {
        GlobalTensor<DstT> kept;
        kept._ = _KeptTensorC<DstT>(_);
        return kept;
    }
    void AsyncGetTensorC(const LocalTensor<DstT>& c) { _AsyncGetTensorC(_, c._); }
    void WaitGetTensorC() { _WaitGetTensorC(); }
    template <bool sync = true, template <class> class Tensor> void IterateAll(const Tensor<DstT>& c,
        uint8_t atomic = 0, bool sequential = false, bool wait = false, bool fake = false) {
        __require_modelled(ITERATE_MODE_ALL);
        if constexpr (works && (hasCopies || copiesOut)) {
            while (Iterate()) GetTensorC(c, atomic, sequential);
        } else if constexpr (works) {
            if constexpr (isServed && isShared) _JoinRequests(_);
            _IterateAll(_, c._, atomic, sequential, sync || wait, fake);
            if constexpr (isServed && sync)
                _WaitIterateAll<__is_same(Tensor<DstT>, LocalTensor<DstT>)>(_);
        }
    }
    void WaitIterateAll() { if constexpr (isServed) _WaitIterateAll<intoUb>(_); }
    void WaitIterateBatch() { if constexpr (isServed) _WaitIterateBatch<false>(_); }
    template <bool sync = true, bool wait = false, template <class> class Tensor> void IterateBatch(
        const Tensor<DstT>& c, uint32_t first, uint32_t second, bool sequential, uint32_t strideA = 0,
        uint32_t strideB = 0, uint32_t strideC = 0, bool partial = false, uint8_t atomic = 0) {
        __require_modelled(ITERATE_MODE_BATCH);
        if constexpr (hasCopies || copiesOut) __unmodelled("a matmul's copying functions in a batch");
        // The two numbers are the batches on a vector core, and enPartialSum and enAtomic on the cube core.
        if constexpr (isServed) {
            _IterateBatch(
                _, c._, first, second, sequential, strideA, strideB, strideC, partial, atomic, sync || wait);
            if constexpr (sync) _WaitIterateBatch<__is_same(Tensor<DstT>, LocalTensor<DstT>)>(_);
        } else if constexpr (works) {
            _IterateBatch(_, c._, 0, 0, sequential, strideA, strideB, strideC, first, second, false);
        }
    }
    template <bool sync = true, bool wait = false> void IterateNBatch(uint32_t rounds, uint32_t batchA,
        uint32_t batchB, bool sequential, uint32_t strideA = 0, uint32_t strideB = 0, uint32_t strideC = 0,
        bool partial = false, uint8_t atomic = 0) {
        __require_modelled(ITERATE_MODE_N_BATCH);
        if (sequential || partial) __unmodelled("IterateNBatch with a sequential write or a partial sum");
        if constexpr (isServed && cfg.isNBatch) {
            _IterateNBatch(_, rounds, batchA, batchB, strideA, strideB, strideC, atomic, sync || wait);
            if constexpr (sync) _WaitIterateBatch<false>(_);
        }
    }
    template <bool sync = true>
    GlobalTensor<DstT> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool sequential = false) {
        GlobalTensor<DstT> kept;
        if constexpr (isServed) kept._ = _GetBatchTensorC<DstT>(_, batchA, batchB);
        return kept;
    }
    template <bool sync = true, typename... More> void GetBatchTensorC(const LocalTensor<DstT>& c, More...) {
        __unmodelled("GetBatchTensorC into UB");
    }
    template <bool sync = true, typename... All> auto GetBatchC(All... all) {
        return GetBatchTensorC<sync>(all...);
    }
};
uint8_t _OwnSubBlock() { return GetSubBlockIdx(); }
template <class M> void _Register(M& object) {}
template <class M, class T, class... More> void _Register(M& object, T tiling, More&&... more) {
    object.Init(tiling);
    if constexpr (sizeof...(more) > 0) _Register(more...);
}
template <class M, class... More> void _RequireOneMaster(M& object, More&&...) {
    if constexpr (M::cfg.enableMixDualMaster) __unmodelled("enableMixDualMaster in a mixed kernel");
}
"""

declare(
    "AscendC",
    _CLASS.replace("FIXED", fields_in("fixed.")).replace("GIVEN", fields_in("tiling->"))
    + "".join(
        f"""
{_PARAMETERS}
struct {name} : _MatmulClass<{is_served}, A, B, C, Bias, config, Calls, _PolicyTag<Policy>::which> {{}};
"""
        for name, is_served in (("MatmulImpl", "false"), ("Matmul", "g_coreType == AIV"))
    ),
)

# The program defines ASCENDC_CUBE_ONLY after this library is read, so only a macro can ask for it.
declare(
    "",
    r"""
#define __SPELLING(...) #__VA_ARGS__
#define __EXPANSION(macro) __SPELLING(macro)
#define __IS_CUBE_ONLY (sizeof(__EXPANSION(ASCENDC_CUBE_ONLY)) != sizeof("ASCENDC_CUBE_ONLY"))
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    if constexpr (!__IS_CUBE_ONLY) AscendC::_RequireOneMaster(__VA_ARGS__); \
    if constexpr (__IS_CUBE_ONLY != (g_coreType == AscendC::AIC)) return; \
    else AscendC::_Register(__VA_ARGS__)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
""",
)
