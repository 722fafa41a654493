// The tensors of the Tensor API, AscendC::Te: a pointer, and a layout that knows its pattern.

namespace AscendC {
namespace __te_tensors {
    using namespace __layouts;
    using Std::Int;
    using _0 = Int<0>; using _1 = Int<1>; using _2 = Int<2>; using _4 = Int<4>; using _8 = Int<8>;
    using _16 = Int<16>; using _32 = Int<32>; using _64 = Int<64>; using _128 = Int<128>; using _256 = Int<256>;
    constexpr size_t FRACTAL_FIXED = 16, MX_SCALE_K0 = 2;
    template <typename T = void> constexpr size_t C0_SIZE = __is_half_byte<T> ? 64 : 32;
    template <typename T> constexpr size_t C0_ELEMENT = C0_SIZE<T> / sizeof(T);
    enum class CacheMode : uint8_t { CACHE_MODE_NORMAL, CACHE_MODE_DISABLE = 4, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT };

    // Pointers

    namespace Location {
        struct GM { template <typename T> using __pointer = __gm__ T*; };
        struct UB { template <typename T> using __pointer = __ubuf__ T*; };
        struct L1 { template <typename T> using __pointer = __cbuf__ T*; };
        struct L0A { template <typename T> using __pointer = __ca__ T*; };
        struct L0B { template <typename T> using __pointer = __cb__ T*; };
        struct L0C { template <typename T> using __pointer = __cc__ T*; };
        struct BIAS { template <typename T> using __pointer = __biasbuf__ T*; };
        struct FIXBUF { template <typename T> using __pointer = __fbuf__ T*; };
        struct L0ScaleA { template <typename T> using __pointer = __ca_scale__ T*; };
        struct L0ScaleB { template <typename T> using __pointer = __cb_scale__ T*; };
    }
    template <typename Where, typename T> struct HardwareMemPtr {
        using ptrPattern = Where;
        using __value = T;
        typename Where::template __pointer<T> _;
        auto Get() const { return _; }
        auto& operator*() const { return *_; }
        auto& operator[](int64_t index) const { return _[_Stored<T>(index)]; }
        HardwareMemPtr operator+(int64_t count) const { return {_ + _Stored<T>(count)}; }
    };
    template <typename Where, typename T, typename = void> HardwareMemPtr<Where, T> MakeMemPtr(uint64_t address) {
        return {(typename Where::template __pointer<T>)address};
    }
    template <typename..., typename T> HardwareMemPtr<Location::GM, T> MakeMemPtr(__gm__ T* at) { return {at}; }
    template <typename..., typename T> HardwareMemPtr<Location::UB, T> MakeMemPtr(__ubuf__ T* at) { return {at}; }
    template <typename..., typename T> HardwareMemPtr<Location::L1, T> MakeMemPtr(__cbuf__ T* at) { return {at}; }
    template <typename..., typename T> HardwareMemPtr<Location::L0A, T> MakeMemPtr(__ca__ T* at) { return {at}; }
    template <typename..., typename T> HardwareMemPtr<Location::L0B, T> MakeMemPtr(__cb__ T* at) { return {at}; }
    template <typename..., typename T> HardwareMemPtr<Location::L0C, T> MakeMemPtr(__cc__ T* at) { return {at}; }
    template <typename..., typename T>
    HardwareMemPtr<Location::BIAS, T> MakeMemPtr(__biasbuf__ T* at) { return {at}; }
    template <typename..., typename T>
    HardwareMemPtr<Location::FIXBUF, T> MakeMemPtr(__fbuf__ T* at) { return {at}; }

    // Patterns. Each is one of a few forms, or the transpose of one.

    enum class __Form { ROWS, NZ, ZZ, SCALE_ROWS, SCALE_PAIRS };
    template <__Form f, bool transposed, size_t usual, bool nested = true> struct __Pattern {
        static constexpr __Form form = f;
        static constexpr bool isTransposed = transposed, isNested = nested;
        static constexpr size_t usualC0 = usual;
    };
    struct NDLayoutPtn : __Pattern<__Form::ROWS, false, 1, false> {};
    struct DNLayoutPtn : __Pattern<__Form::ROWS, true, 1, false> {};
    struct NDExtLayoutPtn : __Pattern<__Form::ROWS, false, 1> {};
    struct DNExtLayoutPtn : __Pattern<__Form::ROWS, true, 1> {};
    struct NZLayoutPtn : __Pattern<__Form::NZ, false, 16> {};
    struct ZNLayoutPtn : __Pattern<__Form::NZ, true, 16> {};
    struct ZZLayoutPtn : __Pattern<__Form::ZZ, false, 16> {};
    struct NNLayoutPtn : __Pattern<__Form::ZZ, true, 2> {};
    struct ScaleANDLayoutPtn : __Pattern<__Form::SCALE_ROWS, false, 2> {};
    struct ScaleBDNLayoutPtn : __Pattern<__Form::SCALE_ROWS, true, 2> {};
    struct ScaleADNLayoutPtn : __Pattern<__Form::SCALE_PAIRS, false, 2> {};
    struct ScaleBNDLayoutPtn : __Pattern<__Form::SCALE_PAIRS, true, 2> {};

    template <typename T, typename C0> struct LayoutTrait { static constexpr auto C0_ELEMENT = C0{}; };
    template <typename T = uint16_t, typename C0 = Int<C0_ELEMENT<T>>> struct LayoutTraitDefault : LayoutTrait<T, C0> {};
    struct LayoutTraitScale : LayoutTraitDefault<fp8_e8m0_t, _2> {};
    struct LayoutTraitFP4 : LayoutTraitDefault<fp4x2_e2m1_t> {};
    template <typename T, typename = void> constexpr size_t __c0 = C0_ELEMENT<T>;
    template <typename T> constexpr size_t __c0<T, Std::void_t<decltype(T::C0_ELEMENT)>> = T::C0_ELEMENT;
    template <size_t n> constexpr size_t __c0<Int<n>> = n;

    // An axis is `outer` groups of `inner` elements.
    struct __Axis {
        int64_t inner, outer, innerStride, outerStride;
        constexpr int64_t size() const { return inner * outer; }
    };
    struct __Matrices { __Axis row, col; int64_t count = 1, stride = 0; };

    template <__Form form> constexpr __Matrices __frame(int64_t rows, int64_t cols, int64_t c0) {
        int64_t down = (rows + 15) / 16, across = (cols + c0 - 1) / c0;
        if constexpr (form == __Form::NZ) return {{16, down, c0, 16 * c0}, {c0, across, 1, 16 * c0 * down}};
        else if constexpr (form == __Form::ZZ) return {{16, down, c0, 16 * c0 * across}, {c0, across, 1, 16 * c0}};
        else if constexpr (form == __Form::SCALE_PAIRS) return {{1, rows, 0, c0}, {c0, cols / c0, 1, c0 * rows}};
        else return {{1, rows, 0, cols}, {1, cols, 0, 1}};
    }
    template <typename P, typename S, typename D> constexpr Layout<S, D, P> __patterned(const S& shape, const D& stride) {
        return {shape, stride};
    }
    template <typename P> constexpr auto __layout(const __Axis& row, const __Axis& col) {
        if constexpr (P::isNested) {
            return __patterned<P>(
                MakeShape(MakeShape(row.inner, row.outer), MakeShape(col.inner, col.outer)),
                MakeStride(MakeStride(row.innerStride, row.outerStride), MakeStride(col.innerStride, col.outerStride)));
        } else {
            return __patterned<P>(MakeShape(row.outer, col.outer), MakeStride(row.outerStride, col.outerStride));
        }
    }
    template <typename P, typename Trait = Int<P::usualC0>> constexpr auto MakeFrameLayout(int64_t rows, int64_t cols) {
        if constexpr (P::isTransposed) {
            __Matrices made = __frame<P::form>(cols, rows, __c0<Trait>);
            return __layout<P>(made.col, made.row);
        } else {
            __Matrices made = __frame<P::form>(rows, cols, __c0<Trait>);
            return __layout<P>(made.row, made.col);
        }
    }
    template <typename P, typename Trait = Int<P::usualC0>>
    constexpr auto MakeFrameLayout(int64_t batches, int64_t rows, int64_t cols) {
        auto one = MakeFrameLayout<P, Trait>(rows, cols);
        return __patterned<P>(MakeShape(batches, one.shape), MakeStride(one.Capacity(), one.stride));
    }
    template <typename P, size_t c0, typename... Sizes> constexpr auto MakeFrameLayout(const Sizes&... sizes) {
        return MakeFrameLayout<P, Int<c0>>(sizes...);
    }
    template <typename P, typename Trait = LayoutTraitDefault<>> struct FrameLayoutFormat {
        template <typename... Sizes> constexpr auto operator()(const Sizes&... sizes) const {
            return MakeFrameLayout<P, Trait>(sizes...);
        }
    };

    template <typename S, typename D> constexpr __Axis __axis(const S& shape, const D& stride) {
        if constexpr (Std::is_tuple_v<S>) return {__at<0>(shape), __at<1>(shape), __at<0>(stride), __at<1>(stride)};
        else return {1, shape, 0, stride};
    }
    // As the pattern's form has them, so transposed if the pattern is.
    template <typename S, typename D, typename P> constexpr __Matrices __matrices(const Layout<S, D, P>& layout) {
        if constexpr (__leaves<S> % 2) {
            __Matrices one = __matrices(__patterned<P>(__at<1>(layout.shape), __at<1>(layout.stride)));
            return {one.row, one.col, __at<0>(layout.shape), __at<0>(layout.stride)};
        } else {
            constexpr size_t down = P::isTransposed, across = !P::isTransposed;
            return {__axis(__at<down>(layout.shape), __at<down>(layout.stride)),
                __axis(__at<across>(layout.shape), __at<across>(layout.stride))};
        }
    }

    // What is left of a shape from a coordinate on, and at most `wanted`. One number for a nested axis counts elements.
    template <typename S, typename C, typename W> constexpr auto __cut(const S& shape, const C& from, const W& wanted) {
        if constexpr (Std::is_tuple_v<W>) {
            return MakeShape(__cut(__at<0>(shape), __at<0>(from), __at<0>(wanted)),
                __cut(__at<1>(shape), __at<1>(from), __at<1>(wanted)));
        } else {
            int64_t left = __product(shape) - (int64_t)from, size = left < (int64_t)wanted ? left : (int64_t)wanted;
            if constexpr (Std::is_tuple_v<S>) return MakeShape(__at<0>(shape), (size + __at<0>(shape) - 1) / __at<0>(shape));
            else return size;
        }
    }

    template <typename Pointer, typename L> struct __Tensor {
        using __value = typename Pointer::__value;
        using elementType = std::remove_pointer_t<decltype(Pointer::_)>;  // With its address space.
        using layoutType = L;
        using __where = typename Pointer::ptrPattern;
        using __pattern = typename L::__pattern;
        Pointer data;
        L layout;
        const Pointer& Data() const { return data; }
        const L& Layout() const { return layout; }
        auto Shape() const { return layout.shape; }
        auto Stride() const { return layout.stride; }
        int64_t Size() const { return layout.Size(); }
        int64_t Capacity() const { return layout.Capacity(); }
        void SetL2CacheHint(CacheMode) {}
        template <typename C> auto& operator[](const C& coord) const { return data[layout(coord)]; }
        template <typename C, typename W> auto Slice(const C& from, const W& wanted) const {
            if constexpr (is_layout<W>::value) return Slice(from, wanted.shape);
            else {
                auto part = __patterned<__pattern>(__cut(layout.shape, from, wanted), layout.stride);
                return __Tensor<Pointer, decltype(part)>{data + layout(from), part};
            }
        }
        template <typename C> auto operator()(const C& from) const { return Slice(from, layout.shape); }
        template <typename A, typename B> auto operator()(const A& row, const B& col) const {
            return (*this)(MakeCoord(row, col));
        }
    };
    template <typename Pointer, typename L> __Tensor<Pointer, L> MakeTensor(const Pointer& data, const L& layout) {
        return {data, layout};
    }
    template <typename Pointer, typename S, typename D> auto MakeTensor(const Pointer& data, const S& shape, const D& stride) {
        return MakeTensor(data, MakeLayout(shape, stride));
    }
    template <typename T, typename C, typename W> auto Slice(const T& tensor, const C& from, const W& wanted) {
        return tensor.Slice(from, wanted);
    }
    template <size_t... at, typename... T> constexpr auto Get(const Std::tuple<T...>& all) { return __at<at...>(all); }
    template <size_t... at, typename L> constexpr auto GetShape(const L& layout) { return __at<at...>(layout.shape); }
    template <size_t... at, typename L> constexpr auto GetStride(const L& layout) { return __at<at...>(layout.stride); }
    namespace AttrInfo { struct Shape : _0 {}; struct Stride : _1 {}; struct Row : _0 {}; struct Column : _1 {}; }
    template <typename Which, typename Axis, size_t... at, typename L> constexpr auto GetElement(const L& layout) {
        if constexpr (Which::value) return __at<Axis::value, at...>(layout.stride);
        else return __at<Axis::value, at...>(layout.shape);
    }
    template <typename L> constexpr uint32_t GetTotalRowShape(const L& layout) { return layout.template Size<0>(); }
    template <typename L> constexpr uint32_t GetTotalColumnShape(const L& layout) { return layout.template Size<1>(); }
    template <typename L> using GetLayoutPattern = typename std::decay_t<L>::__pattern;
    template <typename T, typename P> constexpr bool IsSatisfiedPtnFormatV = Std::is_same_v<GetLayoutPattern<T>, P>;
    template <typename P, typename Trait, typename S, typename D>
    constexpr auto MakePatternLayout(const S& shape, const D& stride) { return __patterned<P>(shape, stride); }
    template <size_t... at, typename L> constexpr int64_t Size(const L& layout) { return layout.template Size<at...>(); }
    template <size_t... at, typename L> constexpr int64_t Capacity(const L& layout) {
        return layout.template Capacity<at...>();
    }
}
}  // namespace
