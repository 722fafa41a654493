// Shapes, strides and coordinates as nested tuples. They come only with a call that makes one, since PTO and
// many programs have a Shape or a Layout of their own.

namespace AscendC {
namespace __layouts /* MakeShape MakeStride MakeCoord MakeLayout Crd2Idx is_layout
    TensorTrait MakeTensorTrait is_tensorTrait is_tensorTrait_v */ {
    template <typename... T> using Shape = Std::tuple<T...>;
    template <typename... T> using Stride = Std::tuple<T...>;
    template <typename... T> using Coord = Std::tuple<T...>;
    template <typename... T> constexpr Shape<T...> MakeShape(const T&... sizes) { return {sizes...}; }
    template <typename... T> constexpr Stride<T...> MakeStride(const T&... strides) { return {strides...}; }
    template <typename... T> constexpr Coord<T...> MakeCoord(const T&... places) { return {places...}; }

    template <typename T> constexpr size_t __leaves = 1;
    template <typename... T> constexpr size_t __leaves<Std::tuple<T...>> = (0 + ... + __leaves<T>);
    template <typename T> constexpr auto __at(const T& all) { return all; }
    template <size_t first, size_t... rest, typename T> constexpr auto __at(const T& all) {
        if constexpr (sizeof...(rest)) return __at<rest...>(Std::__element<first>(all));
        else return Std::__element<first>(all);
    }
    template <size_t from = 0, typename S> constexpr int64_t __product(const S& shape) {
        if constexpr (!Std::is_tuple_v<S>) return shape;
        else if constexpr (from == Std::tuple_size_v<S>) return 1;
        else return __product(Std::__element<from>(shape)) * __product<from + 1>(shape);
    }

    // One number for a nested axis counts through it with the first part fastest.
    template <size_t from = 0, typename C, typename S, typename D>
    constexpr int64_t Crd2Idx(const C& coord, const S& shape, const D& stride) {
        if constexpr (!Std::is_tuple_v<S>) return (int64_t)coord * (int64_t)stride;
        else if constexpr (from == Std::tuple_size_v<S>) return 0;
        else if constexpr (Std::is_tuple_v<C>) {
            static_assert(Std::tuple_size_v<C> == Std::tuple_size_v<S>, "a coordinate has an entry for each axis");
            return Crd2Idx(Std::__element<from>(coord), Std::__element<from>(shape), Std::__element<from>(stride))
                + Crd2Idx<from + 1>(coord, shape, stride);
        } else if constexpr (from + 1 == Std::tuple_size_v<S>) {
            return Crd2Idx(coord, Std::__element<from>(shape), Std::__element<from>(stride));
        } else {
            int64_t size = __product(Std::__element<from>(shape));
            return Crd2Idx((int64_t)coord % size, Std::__element<from>(shape), Std::__element<from>(stride))
                + Crd2Idx<from + 1>((int64_t)coord / size, shape, stride);
        }
    }
    template <size_t from = 0, typename S, typename D> constexpr int64_t __capacity(const S& shape, const D& stride) {
        if constexpr (!Std::is_tuple_v<S>) return (int64_t)shape * (int64_t)stride;
        else if constexpr (from == Std::tuple_size_v<S>) return 0;
        else {
            int64_t own = __capacity(Std::__element<from>(shape), Std::__element<from>(stride));
            int64_t others = __capacity<from + 1>(shape, stride);
            return own < others ? others : own;
        }
    }

    template <typename S, typename D, typename Pattern = void> struct Layout {
        using __pattern = Pattern;
        static constexpr size_t depth = __leaves<S>, rank = Std::tuple_size_v<S>;
        S shape;
        D stride;
        constexpr Layout(const S& shape = {}, const D& stride = {}) : shape(shape), stride(stride) {}
        constexpr const Layout& layout() const { return *this; }
        constexpr const S& GetShape() const { return shape; }
        constexpr const D& GetStride() const { return stride; }
        template <size_t... axis> constexpr auto Shape() const { return __at<axis...>(shape); }
        template <size_t... axis> constexpr auto Stride() const { return __at<axis...>(stride); }
        template <size_t... axis> constexpr int64_t Size() const { return __product(Shape<axis...>()); }
        template <size_t... axis> constexpr int64_t Capacity() const {
            return __capacity(Shape<axis...>(), Stride<axis...>());
        }
        template <typename C> constexpr int64_t operator()(const C& coord) const {
            return Crd2Idx(coord, shape, stride);
        }
    };
    template <typename T> struct is_layout : Std::false_type {};
    template <typename S, typename D, typename P> struct is_layout<Layout<S, D, P>> : Std::true_type {};
    template <typename S, typename D> constexpr Layout<S, D> MakeLayout(const S& shape, const D& stride) {
        return {shape, stride};
    }
    template <typename C, typename S, typename D, typename P>
    constexpr int64_t Crd2Idx(const C& coord, const Layout<S, D, P>& layout) { return layout(coord); }

    template <typename T, TPosition pos = TPosition::GM, typename L = Layout<Shape<>, Stride<>>> struct TensorTrait {
        using LiteType = T;
        using LiteLayoutType = L;
        static constexpr TPosition tPos = pos;
        L layout;
        constexpr TensorTrait(const L& layout = {}) : layout(layout) {}
        L& GetLayout() { return layout; }
        const L& GetLayout() const { return layout; }
        void SetLayout(const L& other) { layout = other; }
    };
    template <typename T> struct is_tensorTrait : Std::false_type {};
    template <typename T, TPosition pos, typename L> struct is_tensorTrait<TensorTrait<T, pos, L>> : Std::true_type {};
    template <typename T> constexpr bool is_tensorTrait_v = is_tensorTrait<T>::value;
    template <typename T, TPosition pos, typename L> constexpr TensorTrait<T, pos, L> MakeTensorTrait(const L& layout) {
        return {layout};
    }
} using namespace __layouts;
    template <typename T, TPosition pos, typename L> struct LocalTensor<TensorTrait<T, pos, L>> {
        static_assert(sizeof(T) == 0, "ptodbg does not model a tensor of a TensorTrait");
    };
    template <typename T, TPosition pos, typename L>
    struct GlobalTensor<TensorTrait<T, pos, L>> : LocalTensor<TensorTrait<T, pos, L>> {};
}  // namespace
