// PTO's tiles, global tensors and options.

using aclFloat16 = uint16_t;
template <typename Pointer> Pointer __cce_get_tile_ptr(Pointer data) { return data; }

namespace pto {
enum class TileType { Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight, Ctrl };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class PadValue : uint64_t { Null, Zero, Max, Min, CustomBase = 1UL << 32 };
enum class CompactMode { Null, Normal, RowPlusOne, RowAlignedPadding };
enum class Layout {
    ND, DN, NZ, SCALE, MX_A_ND, MX_A_DN, MX_A_ZZ, MX_B_ND, MX_B_DN, MX_B_NN, HIF4_A_ZZ, HIF4_B_NN, NC1HWC0,
    GNC1HWC0, NCHW, GNCHW, NHWC, NDC1HWC0, NCDHW, FRACTAL_Z, FRACTAL_Z_S16S8, FRACTAL_Z_3D, MAX,
};
enum class TileLayoutCustom { ND, DN, NZ, ZN, ZZ, NONE };

enum class CmpMode { EQ, NE, LT, LE, GT, GE };
enum class RoundMode { CAST_NONE, CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD };
enum class SaturationMode { ON, OFF };
enum class STPhase { Unspecified, Partial = 2, Final };
enum class AccPhase { Unspecified, Unknown = 0, Partial = 2, Final };
enum class AtomicType { AtomicNone, AtomicAdd };
enum class ReluPreMode { NoRelu, NormalRelu };
enum class AccToVecMode { SingleModeVec0, SingleModeVec1, DualModeSplitM, DualModeSplitN };
enum class TInsertMode { SPLIT2 = 2, SPLIT4 };
enum class TFillPadMode { Normal, InPlace, Expand };
enum class MaskPattern { P0101 = 1, P1010, P0001, P0010, P0100, P1000, P1111 };
enum class GatherAxis { GATHER_ROW, GATHER_COL };
enum class ScatterAxis { SCATTER_ROW, SCATTER_COL };
enum class Coalesce { Row, Elem };
enum class GatherOOB { Undefined, Clamp, Wrap, Zero };
enum class GatherExec { Scalar, Simt };
enum class ScatterOOB { Undefined, Skip, Clamp, Wrap };
enum class ScatterAtomicOp { None, Add, Max, Min };
enum class ScatterConflict { Last, Default };
enum class HistByte { BYTE_0, BYTE_1, BYTE_2, BYTE_3 };
enum class QuantType { MXFP8, MXFP4_E2M1, INT8_SYM, INT8_ASYM };
enum class QuantScaleAlg { OCP, NV };
enum class MxQuantAlg { OcpMxFp8E4M3, NvMxFp8E4M3, OcpMxFp4E2M1, NvMxFp4E2M1, Hif4 };
enum class VecStoreMode { ND, NZ };
enum class PrintFormat { Width8_Precision4, Width8_Precision2, Width10_Precision6 };
enum class TCopyMode { SHALLOW_COPY, DEEP_COPY };
enum class Algorithm { DEFAULT, HIGH_PRECISION };
using DivAlgorithm = Algorithm;
using RecipAlgorithm = Algorithm;
using SqrtAlgorithm = Algorithm;
using RsqrtAlgorithm = Algorithm;
using ExpAlgorithm = Algorithm;
using LogAlgorithm = Algorithm;
using PowAlgorithm = Algorithm;
using RemAlgorithm = Algorithm;
using RemSAlgorithm = Algorithm;
using FmodAlgorithm = Algorithm;
using FmodSAlgorithm = Algorithm;

constexpr int DYNAMIC = -1, BLOCK_BYTE_SIZE = 32, C0_SIZE_BYTE = 32, REPEAT_BYTE = 256, REPEAT_MAX = 255;
constexpr int BLOCK_LEN = 16, FRACTAL_NZ_ROW = 16, CUBE_BLOCK_SIZE = 512;
constexpr int FRACTAL_ZZ_ROW = 16, ACC_C0_SIZE = 16, FIXP_BURST_UNIT_LEN = 64, REPEAT_STRIDE_MAX = 255;
constexpr int MX_ROW_LEN = 16, MX_COL_LEN = 2, MX_BLOCK_SIZE = 32;
constexpr uint32_t SHIFT_BLOCK_LEN = 4, SHIFT_BLOCK_BYTE = 5, SHIFT_FRACTAL_BYTE = 9, B4_C0_SIZE = 64;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = 184 * 1024;
constexpr uint32_t BLOCK_SIZE = 32;
constexpr int CCE_VL = 256;
constexpr uint64_t BLOCK_MAX_PER_REPEAT = 8, MASK_LEN = 64;
namespace GlobalTensorDim { constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5; }
namespace TileConfig {
    constexpr int alignedSize = 32, fixedRowSize = 16, fixedColSize = 16;
    constexpr int fractalABSize = 512, fractalCSize = 1024, fractalMxSize = 32;
    constexpr int fixedMxRowSize = 16, fixedMxColSize = 2;
}

constexpr int32_t CeilDivision(int32_t count, int32_t unit) { return unit ? (count + unit - 1) / unit : 0; }
constexpr uint32_t CeilAlignment(uint32_t count, uint32_t unit) { return unit ? (count + unit - 1) / unit * unit : 0; }
template <MaskPattern Pattern> constexpr int GetTimesByMask() {
    return Pattern == MaskPattern::P1111 ? 1 : Pattern <= MaskPattern::P1010 ? 2 : 4;
}

// A pad value of the program's own is its bits, above which one more is set.
constexpr PadValue PadValueCustom16(uint16_t bits) { return PadValue(1UL << 32 | bits); }
template <typename T> constexpr PadValue PadValueCustom(T value) {
    if constexpr (sizeof(T) == 1) return PadValue(1UL << 32 | __builtin_bit_cast(uint8_t, value));
    else if constexpr (sizeof(T) == 2) return PadValue(1UL << 32 | __builtin_bit_cast(uint16_t, value));
    else return PadValue(1UL << 32 | __builtin_bit_cast(uint32_t, value));
}
constexpr bool isCustomPadValue(PadValue pad) { return pad >= PadValue::CustomBase; }
constexpr uint32_t getCustomPadBits(PadValue pad) { return (uint32_t)pad; }

// Tiles

template <TileType where, typename T> constexpr auto __pointer_into() {
    if constexpr (where == TileType::Vec) return (__ubuf__ T*)0;
    else if constexpr (where == TileType::Mat) return (__cbuf__ T*)0;
    else if constexpr (where == TileType::Left) return (__ca__ T*)0;
    else if constexpr (where == TileType::Right) return (__cb__ T*)0;
    else if constexpr (where == TileType::Acc) return (__cc__ T*)0;
    else if constexpr (where == TileType::Bias) return (__biasbuf__ T*)0;
    else if constexpr (where == TileType::ScaleLeft) return (__ca_scale__ T*)0;
    else if constexpr (where == TileType::ScaleRight) return (__cb_scale__ T*)0;
    else return (__fbuf__ T*)0;
}

template <TileType Where, typename T, int R, int C, BLayout Outer = BLayout::RowMajor, int VR = R, int VC = C,
          SLayout Inner = SLayout::NoneBox, int Fractal = 512, PadValue Pad = PadValue::Null,
          CompactMode Packing = CompactMode::Null>
struct Tile {
    using DType = T;
    using __Descriptor = __tile<Where, T, R, C, Outer, VR, VC, Inner, Fractal, Pad, Packing>;
    using TileDType = decltype(__pointer_into<Where, T>());
    static constexpr TileType Loc = Where;
    static constexpr BLayout BFractal = Outer;
    static constexpr SLayout SFractal = Inner;
    static constexpr PadValue PadVal = Pad;
    static constexpr CompactMode Compact = Packing;
    static constexpr bool isRowMajor = Outer == BLayout::RowMajor, isBoxedLayout = Inner != SLayout::NoneBox;
    static constexpr int Rows = R, Cols = C, ValidRow = VR, ValidCol = VC, Numel = R * C, SFractalSize = Fractal;
    static constexpr int RowStride = isRowMajor ? C : 1, ColStride = isRowMajor ? 1 : R;
    static constexpr bool isInnerRowMajor = Inner == SLayout::RowMajor, isInnerColMajor = Inner == SLayout::ColMajor;
    static constexpr int __across = Fractal == 1024 ? 16 : Fractal == 32 ? 2 : 32 / sizeof(T);
    static constexpr int InnerRows = !isBoxedLayout ? 1 : isInnerRowMajor ? 16 : __across;
    static constexpr int InnerCols = !isBoxedLayout ? 1 : isInnerRowMajor ? __across : 16;
    static constexpr int InnerNumel = InnerRows * InnerCols;
    __Descriptor _;

    Tile() : _(__allocate(R, C)) {}
    Tile(int valid) : _(__allocate(valid, valid)) {
        static_assert((VR == DYNAMIC) != (VC == DYNAMIC), "Tile(n) needs exactly one DYNAMIC valid size");
    }
    Tile(int rows, int cols) : _(__allocate(rows, cols)) {
        static_assert(VR == DYNAMIC && VC == DYNAMIC, "Tile(rows, cols) needs two DYNAMIC valid sizes");
    }
    static __Descriptor __allocate(int rows, int cols) {
        constexpr auto& op = "pto.alloc_tile";
        if constexpr (VR != DYNAMIC && VC != DYNAMIC) return __op<__Descriptor>(op);
        else if constexpr (VC != DYNAMIC) return __op<__Descriptor>(op, "valid_row=", rows);
        else if constexpr (VR != DYNAMIC) return __op<__Descriptor>(op, "valid_col=", cols);
        else return __op<__Descriptor>(op, "valid_row=", rows, "valid_col=", cols);
    }
    unsigned GetValidRow() const { return VR == DYNAMIC ? __op<int>("pto.tile_valid_rows", _) : VR; }
    unsigned GetValidCol() const { return VC == DYNAMIC ? __op<int>("pto.tile_valid_cols", _) : VC; }
    void SetValidRow(int rows) {
        static_assert(VR == DYNAMIC, "only a DYNAMIC valid size can be set");
        __op("pto.set_validshape", _, rows, GetValidCol());
    }
    void SetValidCol(int cols) {
        static_assert(VC == DYNAMIC, "only a DYNAMIC valid size can be set");
        __op("pto.set_validshape", _, GetValidRow(), cols);
    }
    void SetValidShape(int rows, int cols) {
        static_assert(VR == DYNAMIC && VC == DYNAMIC, "only a DYNAMIC valid size can be set");
        __op("pto.set_validshape", _, rows, cols);
    }
    // The library looks at each only where that size is DYNAMIC, and sets it only then.
    __declspec(property(get = __row_mask, put = __set_row_mask)) unsigned RowMaskInternal;
    __declspec(property(get = __col_mask, put = __set_col_mask)) unsigned ColMaskInternal;
    unsigned __row_mask() const { if (VR != DYNAMIC) __unmodelled("RowMaskInternal of a fixed size"); return GetValidRow(); }
    unsigned __col_mask() const { if (VC != DYNAMIC) __unmodelled("ColMaskInternal of a fixed size"); return GetValidCol(); }
    unsigned __set_row_mask(unsigned rows) { if constexpr (VR == DYNAMIC) SetValidRow(rows); return rows; }
    unsigned __set_col_mask(unsigned cols) { if constexpr (VC == DYNAMIC) SetValidCol(cols); return cols; }
    void SetKAligned(bool isAligned) { __op("pto.set_k_aligned", _, isAligned); }
    bool GetKAligned() const { return __op<bool>("pto.get_k_aligned", _); }
    void SetMadTF32Mode(RoundMode mode = RoundMode::CAST_ROUND) { __op("pto.set_mad_mode", mode); }
    void ResetMadMode() { __op("pto.set_mad_mode"); }
    TileDType data() const { return __op<TileDType>("pto.tile_buf_addr", _); }
    T GetValue(uint32_t offset) const { return __op<T>("pto.tgetval", _, offset); }
    void SetValue(uint32_t offset, T value) const { __op("pto.tsetval", offset, value, _); }
    template <typename Address> void __assign(Address address) { __op("pto.tassign", _, (int64_t)address); }
};

constexpr BLayout __left = __is_a2a3 ? BLayout::RowMajor : BLayout::ColMajor;
template <typename T, int R, int C, int VR = R, int VC = C, CompactMode Packing = CompactMode::Null>
using TileLeft = Tile<TileType::Left, T, R, C, __left, VR, VC, SLayout::RowMajor, 512, PadValue::Null, Packing>;
template <typename T, int R, int C, int VR = R, int VC = C>
using TileLeftCompact = TileLeft<T, R, C, VR, VC, CompactMode::Normal>;
template <typename T, int R, int C, int VR = R, int VC = C, CompactMode Packing = CompactMode::Null>
using TileRight = Tile<TileType::Right, T, R, C, BLayout::RowMajor, VR, VC, SLayout::ColMajor, 512, PadValue::Null, Packing>;
template <typename T, int R, int C, int VR = R, int VC = C>
using TileRightCompact = TileRight<T, R, C, VR, VC, CompactMode::Normal>;
template <typename T, int R, int C, int VR = R, int VC = C, CompactMode Packing = CompactMode::Null>
using TileAcc = Tile<TileType::Acc, T, R, C, BLayout::ColMajor, VR, VC, SLayout::RowMajor, 1024, PadValue::Null, Packing>;
template <typename T, int R, int C, int VR = R, int VC = C>
using TileAccCompact = TileAcc<T, R, C, VR, VC, CompactMode::Normal>;
template <typename T, int R, int C, int VR = R, int VC = C, CompactMode Packing = CompactMode::Null>
using TileLeftScale = Tile<TileType::ScaleLeft, T, R, C, BLayout::RowMajor, VR, VC, SLayout::RowMajor, 32, PadValue::Null, Packing>;
template <typename T, int R, int C, int VR = R, int VC = C>
using TileLeftScaleCompact = TileLeftScale<T, R, C, VR, VC, CompactMode::Normal>;
template <typename T, int R, int C, int VR = R, int VC = C, CompactMode Packing = CompactMode::Null>
using TileRightScale = Tile<TileType::ScaleRight, T, R, C, BLayout::ColMajor, VR, VC, SLayout::ColMajor, 32, PadValue::Null, Packing>;
template <typename T, int R, int C, int VR = R, int VC = C>
using TileRightScaleCompact = TileRightScale<T, R, C, VR, VC, CompactMode::Normal>;

template <typename T> constexpr TileLayoutCustom GetTileLayoutCustom() {
    if (!T::isBoxedLayout) return T::isRowMajor ? TileLayoutCustom::ND : TileLayoutCustom::DN;
    if (T::SFractalSize != 512) return TileLayoutCustom::NONE;
    if (T::isRowMajor) return T::isInnerRowMajor ? TileLayoutCustom::ZZ : TileLayoutCustom::ZN;
    return T::isInnerRowMajor ? TileLayoutCustom::NZ : TileLayoutCustom::NONE;
}
template <typename T, typename = void> constexpr bool is_tile_data_v = false;
    template <typename T> constexpr bool is_tile_data_v<T, decltype((void)T::SFractal)> = true;
template <typename T, typename = void> constexpr bool is_conv_tile_v = false;
    template <typename T> constexpr bool is_conv_tile_v<T, decltype((void)T::bufferSize)> = true;
template <typename T, typename = void> constexpr bool is_global_data_v = false;
    template <typename T> constexpr bool is_global_data_v<T, decltype((void)T::staticStride)> = true;

// Global tensors

constexpr int64_t __nth(int n, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e) {
    return n == 0 ? a : n == 1 ? b : n == 2 ? c : n == 3 ? d : e;
}

template <int64_t... sizes> constexpr int __open = ((sizes == DYNAMIC) + ...);

// Five numbers give every axis. Fewer give the DYNAMIC ones, in order.
template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC, int64_t E = DYNAMIC>
struct Shape {
    static constexpr int64_t staticShape[5] = {A, B, C, D, E}, staticStride[5] = {A, B, C, D, E};
    int64_t shape[5];

    Shape(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e) : shape{a, b, c, d, e} {}
    Shape(int64_t a = 1, int64_t b = 1, int64_t c = 1, int64_t d = 1)
        : shape{A != DYNAMIC ? A : a, B != DYNAMIC ? B : __nth(__open<A>, a, b, c, d, 1),
                C != DYNAMIC ? C : __nth(__open<A, B>, a, b, c, d, 1),
                D != DYNAMIC ? D : __nth(__open<A, B, C>, a, b, c, d, 1),
                E != DYNAMIC ? E : __nth(__open<A, B, C, D>, a, b, c, d, 1)} {}
};
template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC, int64_t E = DYNAMIC>
using Stride = Shape<A, B, C, D, E>;

constexpr int64_t __times(int64_t a, int64_t b) { return a == DYNAMIC || b == DYNAMIC ? DYNAMIC : a * b; }
constexpr int64_t __per(int64_t a, int64_t b) { return a == DYNAMIC ? DYNAMIC : a / b; }

// MX scales lie in pairs along K, which is across a left matrix and down a right one.
template <Layout L, bool IsStride> constexpr int64_t __of_scales(int axis, int64_t rows, int64_t cols) {
    int64_t lines = L < Layout::MX_B_ND ? rows : cols, k = L < Layout::MX_B_ND ? cols : rows, all = __times(rows, cols);
    if constexpr (L == Layout::MX_A_ZZ || L == Layout::MX_B_NN)
        return IsStride ? __nth(axis, all, __times(k, 16), 32, 2, 1) : __nth(axis, 1, __per(lines, 16), __per(k, 2), 16, 2);
    else if constexpr (L == Layout::MX_A_ND || L == Layout::MX_B_DN)
        return IsStride ? __nth(axis, all, all, k, 2, 1) : __nth(axis, 1, 1, lines, __per(k, 2), 2);
    else return IsStride ? __nth(axis, all, all, __times(lines, 2), 2, 1) : __nth(axis, 1, 1, __per(k, 2), lines, 2);
}

// One of the five sizes, or strides, of a matrix.
template <typename T, Layout L, bool IsStride> constexpr int64_t __extent(int axis, int64_t rows, int64_t cols) {
    constexpr int64_t c0 = 32 / sizeof(T);
    static_assert(L <= Layout::MX_B_NN && L != Layout::SCALE, "ptodbg does not model a 2D shape in this layout");
    if constexpr (L > Layout::SCALE) return __of_scales<L, IsStride>(axis, rows, cols);
    if constexpr (!IsStride && L == Layout::NZ) return __nth(axis, 1, __per(cols, c0), __per(rows, 16), 16, c0);
    if constexpr (!IsStride) return __nth(axis, 1, 1, 1, rows, cols);
    if constexpr (L == Layout::NZ) return __nth(axis, __times(rows, cols), __times(rows, c0), 16 * c0, c0, 1);
    if (axis < 3) return __times(rows, cols);
    return L == Layout::ND ? __nth(axis, 0, 0, 0, cols, 1) : __nth(axis, 0, 0, 0, 1, rows);
}

template <typename T, int64_t R, int64_t C, Layout L, bool IsStride> struct Shape2D {
    template <int axis> static constexpr int64_t __fixed = __extent<T, L, IsStride>(axis, R, C);
    static int64_t __at(int axis, int64_t r, int64_t c) { return __extent<T, L, IsStride>(axis, r, c); }
    static constexpr int64_t staticShape[5] = {__fixed<0>, __fixed<1>, __fixed<2>, __fixed<3>, __fixed<4>};
    int64_t shape[5];

    Shape2D() : shape{1, 1, 1, 1, 1} {}
    Shape2D(int64_t r, int64_t c) : shape{__at(0, r, c), __at(1, r, c), __at(2, r, c), __at(3, r, c), __at(4, r, c)} {}
};
template <typename T, int64_t R = DYNAMIC, int64_t C = DYNAMIC, Layout L = Layout::ND>
using TileShape2D = Shape2D<T, R, C, L, false>;
template <typename T, int64_t R = DYNAMIC, int64_t C = DYNAMIC, Layout L = Layout::ND>
using BaseShape2D = Shape2D<T, R, C, L, true>;

template <int Axis, typename S> int64_t __size(const S& sizes) {
    constexpr int64_t size = S::staticShape[Axis];
    return size != DYNAMIC ? size : sizes.shape[Axis];
}

template <typename T, typename Sizes, typename Steps, Layout L = Layout::ND> struct GlobalTensor {
    using DType = __gm__ T;
    using RawDType = T;
    using Shape = Sizes;
    using Stride = Steps;
    using __Descriptor = __view<T, Sizes::staticShape[0], Sizes::staticShape[1], Sizes::staticShape[2],
                                Sizes::staticShape[3], Sizes::staticShape[4]>;
    using __Pointer = __gm__ T*;
    static constexpr Layout layout = L;
    static constexpr auto &staticShape = Sizes::staticShape, &staticStride = Steps::staticShape;
    __Descriptor _;

    GlobalTensor(__gm__ T* data = nullptr, const Sizes& n = Sizes(), const Steps& s = Steps())
        : _(__op<__Descriptor>("pto.make_tensor_view", data,
                               "shape=", __size<0>(n), __size<1>(n), __size<2>(n), __size<3>(n), __size<4>(n),
                               "strides=", __size<0>(s), __size<1>(s), __size<2>(s), __size<3>(s), __size<4>(s))) {}
    template <typename U, typename = std::enable_if_t<std::is_same_v<U, T>>>
    GlobalTensor(U* data, const Sizes& n = Sizes(), const Steps& s = Steps()) : GlobalTensor((__gm__ T*)data, n, s) {}
    int64_t GetShape(int axis) const { return __op<int64_t>("pto.get_tensor_view_dim", _, axis); }
    int64_t GetStride(int axis) const { return __op<int64_t>("pto.get_tensor_view_stride", _, axis); }
    template <int Axis> static constexpr int64_t GetShape() { return staticShape[Axis]; }
    template <int Axis> static constexpr int64_t GetStride() { return staticStride[Axis]; }
    template <int... Axes, typename... N> void SetShape(N... sizes) {
        static_assert(((staticShape[Axes] == DYNAMIC) && ...), "only a DYNAMIC size can be set");
        (__set(Axes, sizes), ...);
    }
    template <int... Axes, typename... N> void SetStride(N... steps) {
        static_assert(((staticStride[Axes] == DYNAMIC) && ...), "only a DYNAMIC stride can be set");
        (__set(5 + Axes, steps), ...);
    }
    void __set(int which, int64_t number) { _ = __op<__Descriptor>("pto.set_tensor_view_dim", _, which, number); }
    __Pointer data() const { return __op<__Pointer>("pto.tensor_view_addr", _); }
    void __assign(__gm__ T* data) {
        _ = __op<__Descriptor>("pto.make_tensor_view", data,
                               "shape=", GetShape(0), GetShape(1), GetShape(2), GetShape(3), GetShape(4),
                               "strides=", GetStride(0), GetStride(1), GetStride(2), GetStride(3), GetStride(4));
    }
};

}  // namespace
