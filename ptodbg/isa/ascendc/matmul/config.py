"""What a kernel fixes about a Matmul when it is compiled: its matrices' types, its config and its policy."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

_CLASSES = {
    "Plain": "MatmulPolicy",
    "WithScale": "MatmulWithScalePolicy",
    **{each: f"{each}MatmulPolicy" for each in ("NBuffer33", "TrianUpper", "TrianLower", "SplitM", "SplitN")},
}

declare(
    "",
    """
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class DecompressionMode { DECOMP_NONE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1, ITERATE_MODE_ALL = 2, ITERATE_MODE_BATCH = 4, ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 255
};
constexpr uint32_t SHARED_CO1_BUFFER_SIZE = 64 * 1024;
struct MatmulConfig {
    bool doNorm, doBasicBlock, doMultiDataLoad;
    uint32_t basicM, basicN, basicK;
    bool intrinsicsCheck, isNBatch, enVecND2NZ, doSpecialBasicBlock;
    uint32_t doMTE2Preload, singleCoreM, singleCoreN, singleCoreK, stepM, stepN, baseMN, singleCoreMN;
    bool enUnitFlag = true, isPerTensor, hasAntiQuantOffset, doIBShareNorm, doSpecialMDL, enableInit = true;
    BatchMode batchMode;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true,
        enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse, enableL1CacheUB, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType;
    bool enableDoubleCache, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false,
        enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false,
        enableKdimReorderLoad = false, isCO1Shared = false;
    uint32_t sharedCO1BufferSize = SHARED_CO1_BUFFER_SIZE;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
    DecompressionMode decompMode = DecompressionMode::DECOMP_NONE;
};
constexpr MatmulConfig _CommonConfig(bool intrinsics, bool batchLoop, bool vecND2NZ, bool unitFlag) {
    MatmulConfig c{};
    c.intrinsicsCheck = intrinsics, c.isNBatch = batchLoop, c.enVecND2NZ = vecND2NZ, c.enUnitFlag = unitFlag;
    c.enableUBReuse = true;
    return c;
}
constexpr MatmulConfig GetNormalConfig(bool intrinsics = false, bool batchLoop = false, bool vecND2NZ = false,
    BatchMode batch = BatchMode::BATCH_LESS_THAN_L1, bool reuse = true,
    IterateOrder order = IterateOrder::UNDEF, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
    bool unitFlag = true, bool dualMaster = false, BatchOutMode out = BatchOutMode::SINGLE_BATCH) {
    MatmulConfig c = _CommonConfig(intrinsics, batchLoop, vecND2NZ, unitFlag);
    c.doNorm = true, c.batchMode = batch, c.enableReuse = reuse, c.iterateOrder = order;
    c.scheduleType = schedule, c.enableMixDualMaster = dualMaster, c.bmmOutMode = out;
    return c;
}
constexpr MatmulConfig GetMDLConfig(bool intrinsics = false, bool batchLoop = false, uint32_t preload = 0,
    bool vecND2NZ = false, bool perTensor = false, bool hasOffset = false, bool unitFlag = false,
    bool reuse = true, bool ubReuse = true, bool l1CacheUB = false, bool dualMaster = false,
    bool reorderK = false, bool avoidBankConflicts = false) {
    MatmulConfig c = _CommonConfig(intrinsics, batchLoop, vecND2NZ, unitFlag);
    c.doMultiDataLoad = true, c.doMTE2Preload = preload, c.isPerTensor = perTensor;
    c.hasAntiQuantOffset = hasOffset, c.enableReuse = reuse, c.enableUBReuse = ubReuse;
    c.enableL1CacheUB = l1CacheUB, c.enableMixDualMaster = dualMaster, c.enableKdimReorderLoad = reorderK;
    c.enableL1BankConflictOptimise = avoidBankConflicts;
    return c;
}
constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsics = false, bool batchLoop = false,
    uint32_t preload = 0, bool vecND2NZ = false, bool perTensor = false, bool hasOffset = false) {
    MatmulConfig c = GetMDLConfig(intrinsics, batchLoop, preload, vecND2NZ, perTensor, hasOffset);
    c.doMultiDataLoad = false, c.doSpecialMDL = true;
    return c;
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool intrinsics = false,
    bool batchLoop = false, BatchMode batch = BatchMode::BATCH_LESS_THAN_L1) {
    MatmulConfig c = _CommonConfig(intrinsics, batchLoop, false, false);
    c.doBasicBlock = true, c.basicM = m, c.basicN = n, c.basicK = k, c.batchMode = batch;
    return c;
}
constexpr MatmulConfig GetIBShareNormConfig(bool intrinsics = false, bool batchLoop = false,
    bool vecND2NZ = false, BatchMode batch = BatchMode::BATCH_LESS_THAN_L1, bool doubleCache = false,
    bool unitFlag = true) {
    MatmulConfig c = _CommonConfig(intrinsics, batchLoop, vecND2NZ, unitFlag);
    c.doIBShareNorm = true, c.batchMode = batch, c.enableDoubleCache = doubleCache;
    return c;
}
constexpr MatmulConfig _UsualConfig(MatmulConfigMode mode) {
    MatmulConfig each[] = {GetNormalConfig(), GetMDLConfig(), GetSpecialMDLConfig(), GetIBShareNormConfig()};
    return each[int(mode)];
}
constexpr MatmulConfig _UsualBasicConfig() { return GetBasicConfig(128, 128, 128); }
constexpr MatmulConfig CFG_NORM = _UsualConfig(MatmulConfigMode::CONFIG_NORM);
constexpr MatmulConfig CFG_MDL = _UsualConfig(MatmulConfigMode::CONFIG_MDL);
constexpr MatmulConfig CFG_IBSHARE_NORM = _UsualConfig(MatmulConfigMode::CONFIG_IBSHARE);
constexpr MatmulConfig MM_CFG_BB = _UsualBasicConfig();
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
    constexpr void __into(MatmulConfig& c) const {
        c.singleCoreM = singleCoreM, c.singleCoreN = singleCoreN, c.singleCoreK = singleCoreK;
        c.basicM = basicM, c.basicN = basicN, c.basicK = basicK;
    }
};
struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
    constexpr void __into(MatmulConfig& c) const {
        c.isPerTensor = isPerTensor, c.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};
struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    constexpr void __into(MatmulConfig& c) const {
        c.isNBatch = isNBatch, c.batchMode = batchMode, c.isBiasBatch = isBiasBatch;
        c.bmmOutMode = bmmOutMode;
    }
};
struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse, isPartialOutput = false, isA2B2Shared = false,
        isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false,
        enableRelu = false;
    constexpr void __into(MatmulConfig& c) const {
        c.intrinsicsCheck = intrinsicsCheck, c.enVecND2NZ = enVecND2NZ, c.doMTE2Preload = doMTE2Preload;
        c.enableDoubleCache = enableDoubleCache, c.enableL1CacheUB = enableL1CacheUB;
        c.iterateOrder = iterateOrder, c.scheduleType = scheduleType, c.enableReuse = enableReuse;
        c.enableUBReuse = enableUBReuse, c.isPartialOutput = isPartialOutput, c.isA2B2Shared = isA2B2Shared;
        c.isEnableChannelSplit = isEnableChannelSplit, c.enableKdimReorderLoad = enableKdimReorderLoad;
        c.enableL1BankConflictOptimise = enableL1BankConflictOptimise, c.enableRelu = enableRelu;
    }
};
struct MatmulBiasParams {
    bool enableSetBias = true;
    constexpr void __into(MatmulConfig& c) const { c.enableSetBias = enableSetBias; }
};
template <MatmulConfigMode mode, typename... P> constexpr MatmulConfig GetMMConfig(const P&... params) {
    MatmulConfig config = _UsualConfig(mode);
    (params.__into(config), ...);
    return config;
}
""",
)
declare("AscendC", "using ::CubeFormat;\nusing ::LayoutMode;\nusing ::MatmulConfig;")
declare(
    "AscendC::Impl::Detail",
    "\n".join(
        f"template <const auto& config, typename...> struct {name} {{}};" for name in _CLASSES.values()
    ),
)
declare(
    "AscendC",
    f"""
enum class _Policy {{ Own, {", ".join(_CLASSES)} }};
template <template <const auto&, typename...> class P> struct _PolicyTag {{
    template <template <const auto&, typename...> class Q>
    static constexpr bool is = __is_same(_PolicyTag, _PolicyTag<Q>);
    static constexpr _Policy which =
        {" ".join(f"is<Impl::Detail::{name}> ? _Policy::{each} :" for each, name in _CLASSES.items())}
        _Policy::Own;
}};
"""
    + """
template <TPosition position, CubeFormat cubeFormat, typename Element, bool mayTranspose = false,
    LayoutMode batchLayout = LayoutMode::NONE, bool isShared = false, TPosition source = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr matmul_intf::TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = cubeFormat, scaleFormat = cubeFormat;
    static constexpr LayoutMode layout = batchLayout;
    static constexpr bool isTrans = mayTranspose, ibShare = isShared, __isScaled = false, __isSparse = false;
};
template <TPosition position, TPosition scalesAt, CubeFormat format, typename Element, bool isTrans = false,
    TPosition source = TPosition::GM, CubeFormat scalesAs = format, bool mayTransposeScales = isTrans,
    TPosition scalesFrom = source>
struct MatmulTypeWithScale : MatmulType<position, format, Element, isTrans, LayoutMode::NONE, false, source> {
    static constexpr TPosition scalePosition = scalesAt, srcScalePos = scalesFrom;
    static constexpr CubeFormat scaleFormat = scalesAs;
    static constexpr bool isScaleTrans = mayTransposeScales, __isScaled = true;
};
template <TPosition position, TPosition indexAt, CubeFormat format, typename Element, bool isTrans = false,
    LayoutMode layout = LayoutMode::NONE, bool isShared = false>
struct SparseMatmulType : MatmulType<position, format, Element, isTrans, layout, isShared> {
    static constexpr TPosition indexPosition = indexAt;
    static constexpr bool __isSparse = true;
};
""",
)
