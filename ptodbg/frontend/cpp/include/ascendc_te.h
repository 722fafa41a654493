// The Tensor API's Copy and Mmad. Each works out the parameters of a basic call from its tensors' layouts.

namespace AscendC {
namespace Te {
    using namespace __te_tensors;
    using __te_tensors::CacheMode;
    template <typename T, typename U> constexpr bool __is = Std::is_same_v<T, U>;
    template <typename T> constexpr __Form __form = T::__pattern::form;
    template <typename T, typename U> constexpr bool __same_way = T::__pattern::isTransposed == U::__pattern::isTransposed;
    template <typename T> constexpr int64_t __bytes(int64_t count) {
        return _Stored<typename T::__value>(count) * sizeof(typename T::__value);
    }
    template <typename T> constexpr int64_t __blocks(int64_t count) { return __bytes<T>(count) / 32; }
    template <typename T> constexpr int64_t __fractals(int64_t count) { return __bytes<T>(count) / 512; }
    constexpr int64_t __least(int64_t a, int64_t b) { return a < b ? a : b; }

    template <typename From, typename To> struct __Route { using __from = From; using __to = To; };
    template <typename Trait> struct __Default { using TraitType = Trait; static constexpr Trait value{}; };
    struct __NoTrait {};

    // Into L1

    struct CopyGM2L1 : __Route<Location::GM, Location::L1> {
        using __trait = __NoTrait;
        template <typename D, typename S> static void __bursts(D dst, S src, int64_t count, int64_t bytes,
            int64_t srcStride, int64_t dstStride) {
            __op("pto.copy_gm_to_cbuf", "src=", src, "dst=", dst, "n_burst=", count, "len_burst=", bytes,
                "src_stride=", srcStride, "dst_stride=", dstStride);
        }
        template <typename D, typename S> static void __run(const D& dst, const S& src) {
            using T = typename S::__value;
            __Matrices to = __matrices(dst.layout), from = __matrices(src.layout);
            if constexpr (__form<D> == __Form::NZ && __form<S> == __Form::ROWS) {
                using Params = Std::conditional_t<__same_way<D, S>, Nd2NzParams, Dn2NzParams>;
                int64_t lines = from.row.size(), length = _Stored<T>(from.col.size());
                _DataCopy(dst.data._, src.data._, Params(from.count, __same_way<D, S> ? lines : length,
                    __same_way<D, S> ? length : lines, _Stored<T>(from.stride), _Stored<T>(from.row.outerStride),
                    __blocks<D>(to.col.outerStride), 1, _Stored<T>(to.stride)));
            } else if constexpr (__form<D> == __Form::ZZ && __form<S> >= __Form::SCALE_ROWS && __same_way<D, S>) {
                // Two scales move as one half.
                constexpr bool byRows = __form<S> == __Form::SCALE_ROWS;
                using Params = Std::conditional_t<byRows, Dn2NzParams, Nd2NzParams>;
                _DataCopy((__cbuf__ half*)dst.data._, (__gm__ half*)src.data._, Params(from.count, from.col.size() / 2,
                    from.row.size(), from.stride / 2, (byRows ? from.row.outerStride : from.col.outerStride) / 2,
                    to.row.outerStride / 32, 1, to.stride / 2));
            } else {
                static_assert(__form<D> == __form<S> && __same_way<D, S>, "no copy from GM to L1 joins these layouts");
                __unchanged(dst, src, to, from);
            }
        }
        template <typename D, typename S>
        static void __unchanged(const D& dst, const S& src, const __Matrices& to, const __Matrices& from) {
            if constexpr (__form<S> == __Form::NZ) {
                __bursts(dst.data._, src.data._, from.col.outer * from.count, from.row.size() * 32,
                    __bytes<S>(from.col.outerStride), __bytes<D>(to.col.outerStride));
            } else if constexpr (__form<S> == __Form::ZZ) {
                for (int64_t i = 0; i < from.count; i++) {
                    __bursts((dst.data + i * to.stride)._, (src.data + i * from.stride)._, from.row.outer,
                        __bytes<S>(16 * from.col.size()), __bytes<S>(from.row.outerStride), __bytes<D>(to.row.outerStride));
                }
            } else {
                int64_t rows = from.row.size(), cols = from.col.size(), whole = __bytes<S>(rows * cols);
                if constexpr (S::layoutType::depth % 2) {
                    __bursts(dst.data._, src.data._, from.count, whole, __bytes<S>(from.stride), __bytes<D>(to.stride));
                } else if (rows == 1 || cols == 1 || (from.row.outerStride == cols && to.row.outerStride == cols)) {
                    __bursts(dst.data._, src.data._, 1, whole, 0, whole);
                } else {
                    __bursts(dst.data._, src.data._, rows, __bytes<S>(cols), __bytes<S>(from.row.outerStride),
                        __bytes<D>(to.row.outerStride));
                }
            }
        }
    };

    // Out of L1

    template <typename To, bool isRight> struct __IntoL0 : __Route<Location::L1, To> {
        using __trait = __NoTrait;
        template <typename D, typename S> static void __run(const D& dst, const S& src) {
            static_assert(__form<D> == __Form::NZ && __form<S> == __Form::NZ && D::__pattern::isTransposed == isRight,
                "L0A takes NZ and L0B takes ZN, each from NZ or ZN");
            __Matrices to = __matrices(dst.layout), from = __matrices(src.layout);
            LoadData2DParamsV2 p(0, 0, to.row.outer, to.col.outer * to.count, __fractals<S>(from.col.outerStride),
                __fractals<D>(to.col.outerStride), !__same_way<D, S>, 0);
            if constexpr (__same_way<D, S>) _LoadData(dst.data._, src.data._, p);
            else for (int64_t i = 0; i < to.count; i++) {
                __transposing(dst.data + i * to.stride, src.data + i * from.stride, to, from, p);
            }
        }
        template <typename D, typename S> static void __transposing(
            D dst, S src, const __Matrices& to, const __Matrices& from, LoadData2DParamsV2 p) {
            constexpr int64_t c0 = C0_ELEMENT<typename D::__value>;
            p.mStep = c0 > 16 ? to.col.size() / 16 : from.row.outer;
            p.kStep = c0 > 16 ? from.col.outer : to.row.size() / c0;
            if (c0 <= 16 || from.col.size() - to.row.size() < 16) return _LoadData(dst._, src._, p);
            // Each strip overruns into the next, so they go one by one.
            for (int64_t strip = 0; strip < to.col.outer; strip++) {
                p.mStep = c0 / 16;
                p.mStartPosition = strip * p.mStep;
                _LoadData((dst + strip * to.col.outerStride)._, src._, p);
            }
        }
    };
    struct CopyL12L0A : __IntoL0<Location::L0A, false> {};
    struct CopyL12L0B : __IntoL0<Location::L0B, true> {};

    template <typename To, typename Operand> struct __IntoScales : __Route<Location::L1, To> {
        using __trait = __NoTrait;
        template <typename D, typename S> static void __run(const D& dst, const S& src) {
            __Matrices to = __matrices(dst.layout), from = __matrices(src.layout);
            LoadData2DMxParams p(0, 0, to.row.outer, to.col.outer, from.row.outerStride / 32, to.col.outer);
            for (int64_t i = 0; i < to.count; i++) {
                auto operand = MakeMemPtr<Operand, uint8_t>(16 * (uint64_t)(dst.data + i * to.stride)._);
                _LoadData(operand._, (src.data + i * from.stride)._, p);
            }
        }
    };
    struct CopyL12L0ScaleA : __IntoScales<Location::L0ScaleA, Location::L0A> {};
    struct CopyL12L0ScaleB : __IntoScales<Location::L0ScaleB, Location::L0B> {};

    struct CopyL12BT : __Route<Location::L1, Location::BIAS> {
        using __trait = __NoTrait;
        template <typename D, typename S> static void __run(const D& dst, const S& src) {
            __Matrices to = __matrices(dst.layout), from = __matrices(src.layout);
            constexpr bool isBatched = S::layoutType::depth % 2;
            int64_t length = isBatched ? from.row.size() * from.col.size() : from.col.size();
            int64_t blocks = (__bytes<S>(length) + 31) / 32;
            int64_t dstGap = __blocks<D>((isBatched ? to.stride : to.row.outerStride) - length);
            _DataCopy(dst.data._, src.data._, DataCopyParams(isBatched ? from.count : from.row.size(),
                sizeof(typename S::__value) == 4 ? blocks + blocks % 2 : blocks,
                __blocks<S>((isBatched ? from.stride : from.row.outerStride) - length), dstGap + dstGap % 2));
        }
    };
    struct CopyL12FB : __Route<Location::L1, Location::FIXBUF> {
        using __trait = __NoTrait;
        template <typename D, typename S> static void __run(const D& dst, const S& src) {
            __Matrices from = __matrices(src.layout);
            if (from.row.size() != 1) __unmodelled("a copy of several rows into FB");
            _DataCopy(dst.data._, src.data._, DataCopyParams(1, (__bytes<S>(from.col.size()) + 127) / 128 * 2));
        }
    };

    // Into and out of UB

    template <typename From, typename To> struct __ByLines : __Route<From, To> {
        using __trait = __NoTrait;
        template <typename D, typename S> static void __run(const D& dst, const S& src) {
            static_assert(__form<D> == __form<S> && __form<S> <= __Form::NZ && __same_way<D, S> && S::layoutType::depth % 2 == 0,
                "ptodbg models a copy into or out of UB only for one matrix that keeps its layout");
            __Matrices to = __matrices(dst.layout), from = __matrices(src.layout);
            constexpr bool isNz = __form<S> == __Form::NZ;
            int64_t cols = __is<To, Location::GM> ? __least(from.col.size(), to.col.size()) : from.col.size();
            int64_t lines = isNz ? from.col.outer : from.row.size();
            int64_t bytes = __bytes<S>(isNz ? from.row.size() * from.col.inner : cols);
            int64_t srcStride = __bytes<S>((isNz ? from.col : from.row).outerStride);
            int64_t dstStride = __bytes<D>((isNz ? to.col : to.row).outerStride);
            if constexpr (__is<From, Location::GM>) {
                __op("pto.copy_gm_to_ubuf", src.data._, dst.data._, 0, lines, bytes, 0, 0, false, 0, srcStride, dstStride);
            } else if constexpr (__is<To, Location::GM>) {
                __op("pto.copy_ubuf_to_gm", src.data._, dst.data._, 0, lines, bytes, 0, dstStride, srcStride);
            } else {
                _DataCopy(dst.data._, src.data._, DataCopyParams(
                    lines, (bytes + 31) / 32, (srcStride - bytes + 31) / 32, (dstStride - bytes + 31) / 32));
            }
        }
    };
    struct CopyGM2UB : __ByLines<Location::GM, Location::UB> {};
    struct CopyUB2GM : __ByLines<Location::UB, Location::GM> {};
    struct CopyUB2L1 : __ByLines<Location::UB, Location::L1> {};
    struct CopyL12UB : __ByLines<Location::L1, Location::UB> {};

    // Out of L0C

    enum class RoundMode : uint8_t { DEFAULT, HYBRID };
    enum DualDstMode : uint8_t { DUAL_DST_DISABLE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N };
    struct FixpipeParams {
        uint8_t unitFlag;
        bool subBlockId;
        constexpr FixpipeParams(uint8_t unitFlag = 0, bool subBlockId = false) : unitFlag(unitFlag), subBlockId(subBlockId) {}
    };
    struct __DrainTrait {
        RoundMode roundMode;
        bool enableRelu, enableChannelSplit;
        DualDstMode dualDstCtl;
        constexpr __DrainTrait(RoundMode mode = RoundMode::DEFAULT, bool relu = false, bool split = false,
            DualDstMode dual = DUAL_DST_DISABLE)
            : roundMode(mode), enableRelu(relu), enableChannelSplit(split), dualDstCtl(dual) {}
    };
    template <typename D, typename S> constexpr QuantMode_t __scalar_mode(RoundMode round) {
        if (__is<S, int32_t>) return __is<D, half> ? DEQF16 : __is<D, bfloat16_t> ? QS322BF16_PRE : REQ8;
        if (__is<D, hifloat8_t>) return round == RoundMode::HYBRID ? QF322HIF8_PRE_HYBRID : QF322HIF8_PRE;
        if (sizeof(D) == 1) return __is<D, fp8_e4m3fn_t> ? QF322FP8_PRE : QF322B8_PRE;
        return __is<D, half> ? QF322F16_PRE : __is<D, bfloat16_t> ? QF322BF16_PRE : QF322F32_PRE;
    }
    template <typename To> struct __OutOfL0C : __Route<Location::L0C, To> {
        using __trait = __DrainTrait;
        template <typename Trait, typename D, typename S, typename Q>
        static void __run(const FixpipeParams& params, const D& dst, const S& src, const Q& quant) {
            using T = typename D::__value;
            constexpr __DrainTrait trait = Trait::value;
            constexpr bool isPlain = __is<Q, __NoTrait>, hasTable = !isPlain && !Std::is_convertible_v<Q, uint64_t>;
            constexpr bool isNz = __form<D> == __Form::NZ, isDn = D::__pattern::isTransposed;
            constexpr int cast = __is<T, half> ? F322F16 : __is<T, bfloat16_t> ? F322BF16 : NoQuant;
            constexpr int mode = isPlain ? cast : __scalar_mode<T, typename S::__value>(trait.roundMode) - hasTable;
            __Matrices to = __matrices(dst.layout), from = __matrices(src.layout);
            __Drain drain(__least(from.col.size(), (isDn ? to.row : to.col).size()),
                __least(from.row.size(), (isDn ? to.col : to.row).size()), from.col.outerStride / 16,
                isNz ? to.col.outerStride : to.row.outerStride, mode, trait.enableRelu, params.unitFlag,
                trait.enableChannelSplit, isNz ? 0 : 1 + isDn, trait.dualDstCtl, params.subBlockId);
            int64_t tableStride = 0;
            if constexpr (hasTable) tableStride = __matrices(quant.layout).stride;
            else if constexpr (!isPlain) _SetFixpipePreQuantFlag(quant);
            bool goesByBatch = isNz || tableStride;
            if constexpr (!isNz) _SetFixpipeNz2ndFlag(goesByBatch ? 1 : from.count, from.stride / 16, to.stride);
            if constexpr (isDn) _SetChannelPara(1);
            for (int64_t i = 0; i < (goesByBatch ? __least(from.count, to.count) : 1); i++) {
                auto start = (dst.data + i * to.stride)._;
                auto sums = (src.data + i * from.stride)._;
                if constexpr (hasTable) _Fixpipe(start, sums, drain, (quant.data + i * tableStride)._);
                else _Fixpipe(start, sums, drain);
            }
        }
    };
    struct CopyL0C2GM : __OutOfL0C<Location::GM> {};
    struct CopyL0C2L1 : __OutOfL0C<Location::L1> {};
    struct CopyL0C2UB : __OutOfL0C<Location::UB> {};

    using CopyL0C2GMTrait = __DrainTrait; using CopyL0C2GMTraitDefault = __Default<__DrainTrait>;
    using CopyL0C2L1Trait = __DrainTrait; using CopyL0C2L1TraitDefault = __Default<__DrainTrait>;
    using CopyL0C2UBTrait = __DrainTrait; using CopyL0C2UBTraitDefault = __Default<__DrainTrait>;
    using CopyGM2L1TraitDefault = __Default<__NoTrait>;
    using CopyL12L0ATraitDefault = __Default<__NoTrait>; using CopyL12L0ScaleATraitDefault = __Default<__NoTrait>;
    using CopyL12L0BTraitDefault = __Default<__NoTrait>; using CopyL12L0ScaleBTraitDefault = __Default<__NoTrait>;
    using CopyGM2UBTraitDefault = __Default<__NoTrait>; using CopyUB2GMTraitDefault = __Default<__NoTrait>;
    using CopyUB2L1TraitDefault = __Default<__NoTrait>; using CopyL12UBTraitDefault = __Default<__NoTrait>;
    using CopyL12BTTraitDefault = __Default<__NoTrait>; using CopyL12FBTraitDefault = __Default<__NoTrait>;

    // A program adds a copy of its own by specialising this, for a class that has a static Copy.
    template <typename Route, typename... Traits> struct CopyTraits : CopyTraits<Route, __Default<typename Route::__trait>> {};
    template <typename Route, typename Trait, typename... With> struct CopyTraits<Route, Trait, With...> {
        using __route = Route;
        using __trait = Trait;
    };
    template <typename Route, typename = void> constexpr bool __is_ours = false;
    template <typename Route> constexpr bool __is_ours<Route, Std::void_t<typename Route::__from>> = true;

    template <typename Route> struct CopyAtom : CopyAtom<CopyTraits<Route>> {};
    template <typename... A> struct CopyAtom<CopyTraits<A...>> {
        using Route = typename CopyTraits<A...>::__route;
        using Trait = typename CopyTraits<A...>::__trait;
        FixpipeParams params;
        constexpr CopyAtom with(const FixpipeParams& given) const { return {given}; }
        template <typename... T> void Call(const T&... operands) const {
            static_assert(!__is_a2a3, "the Tensor API is for a5");
            if constexpr (__is_ours<Route>) __call(operands...);
            else Route::template Copy<typename Trait::TraitType, Trait::value, T...>(operands...);
        }
        template <typename D, typename S, typename Q = __NoTrait> void __call(const D& dst, const S& src, const Q& quant = {}) const {
            static_assert(__is<typename S::__where, typename Route::__from> && __is<typename D::__where, typename Route::__to>,
                "the tensors are in the memories that the copy is named for");
            if constexpr (__is<typename Route::__from, Location::L0C>) Route::template __run<Trait>(params, dst, src, quant);
            else if constexpr (__is<Q, __NoTrait>) Route::__run(dst, src);
            else __unmodelled("this Copy with a third operand");
        }
    };
    template <typename... A> constexpr CopyAtom<CopyTraits<A...>> MakeCopy(const A&...) { return {}; }
    template <typename Traits, typename... T> void Copy(const CopyAtom<Traits>& atom, const T&... operands) { atom.Call(operands...); }

    // The product

    enum class MmadType : uint8_t { NORMAL, MX };
    struct MmadTrait {
        int32_t fmOffset = 0;
        bool kDirectionAlign = false, cmatrixSource = false, disableGemv = true;
        MmadType mmadType = MmadType::NORMAL;
        constexpr MmadTrait() {}
        constexpr MmadTrait(int32_t offset, bool aligns, bool source, bool disablesGemv, MmadType type)
            : fmOffset(offset), kDirectionAlign(aligns), cmatrixSource(source), disableGemv(disablesGemv), mmadType(type) {}
    };
    struct MmadParams {
        uint16_t m = 0, n = 0, k = 0;
        uint8_t unitFlag = 0;
        bool cmatrixInitVal = false;
        constexpr MmadParams() {}
        constexpr MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t unitFlag, bool cmatrixInitVal)
            : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixInitVal(cmatrixInitVal) {}
    };
    struct MmadOperation {};
    using MmadTraitDefault = __Default<MmadTrait>;
    template <typename Trait = MmadTraitDefault> struct __MmadAtom {
        MmadParams params;
        constexpr __MmadAtom with(const MmadParams& given) const { return {given}; }
        template <typename... T> void Call(const T&... tensors) const {
            constexpr MmadTrait trait = Trait::value;
            constexpr bool hasBias = sizeof...(T) == 4;
            AscendC::MmadParams p(params.m, params.n, params.k, params.unitFlag, trait.cmatrixSource,
                params.cmatrixInitVal && !hasBias);
            p.disableGemv = trait.disableGemv;
            if constexpr (trait.mmadType == MmadType::MX) _MmadMx(tensors.data._..., p);
            else _Mmad(tensors.data._..., p);
        }
    };
    struct MmadOpWith {};
    template <typename Op, typename... Traits> struct MmadTraits { using __trait = MmadTraitDefault; };
    template <typename Op, typename Trait> struct MmadTraits<Op, Trait> { using __trait = Trait; };
    template <typename Op, typename Plain, typename Trait> struct MmadTraits<Op, Plain, MmadOpWith, Trait> { using __trait = Trait; };
    template <typename Op> struct MmadAtom : MmadAtom<MmadTraits<Op>> {};
    template <typename... A> struct MmadAtom<MmadTraits<MmadOperation, A...>>
        : __MmadAtom<typename MmadTraits<MmadOperation, A...>::__trait> {};
    template <typename Trait = MmadTraitDefault> constexpr __MmadAtom<Trait> MakeMmad(const MmadOperation&, const Trait& = {}) {
        return {};
    }
    template <typename Trait, typename... T> void Mmad(const __MmadAtom<Trait>& atom, const T&... tensors) { atom.Call(tensors...); }
}
}  // namespace
