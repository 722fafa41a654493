// What AscendC::Std has beyond the names that it shares with std, which are in standard.h.

namespace AscendC::Std {
template <size_t v> using Int = integral_constant<size_t, v>;
template <typename A, typename B> using IsSame = is_same<A, B>;
template <typename A, typename B> using IsNotSame = bool_constant<!is_same_v<A, B>>;
template <bool condition, typename A, typename B> using If = conditional_t<condition, A, B>;
template <typename T, T... n> using IntegerSequence = integer_sequence<T, n...>;
template <typename T, T n> using MakeIntegerSequence = make_integer_sequence<T, n>;

template <typename T, typename... Of> constexpr bool is_one_of_v = (is_same_v<T, Of> || ...);
template <typename T, typename... Of> struct is_one_of : bool_constant<is_one_of_v<T, Of...>> {};
template <typename T, T v, T... of> constexpr bool is_one_of_value_v = ((v == of) || ...);
template <typename T, T v, T... of> struct is_one_of_value : bool_constant<is_one_of_value_v<T, v, of...>> {};

// Unlike std's, these two count half and integral_constant.
template <typename T> struct is_floating_point : is_one_of<remove_cv_t<T>, half, float, double, long double> {};
template <typename T> constexpr bool is_floating_point_v = is_floating_point<T>::value;
template <typename T> struct is_integral : std::is_integral<T> {};
template <typename T, T v> struct is_integral<integral_constant<T, v>> : true_type {};
template <typename T> constexpr bool is_integral_v = is_integral<T>::value;

template <auto n, typename T> struct __IsConstant : false_type {};
template <auto n, typename T, T v> struct __IsConstant<n, integral_constant<T, v>> : bool_constant<v == n> {};
template <auto n, typename T> struct is_constant : __IsConstant<n, remove_cvref_t<T>> {};

template <typename A, typename B> constexpr auto min(const A& a, const B& b) { return a < b ? a : b; }
template <typename A, typename B> constexpr auto max(const A& a, const B& b) { return a > b ? a : b; }
template <typename A, typename B> constexpr auto divide(const A& a, const B& b) { return a / b; }
template <typename A, typename B> constexpr auto ceil_division(const A& a, const B& b) { return (a + b - 1) / b; }
template <typename A, typename B> constexpr auto ceil_align(const A& a, const B& b) { return ceil_division(a, b) * b; }
template <typename T> T sqrt(T value) {
    static_assert(is_one_of_v<T, float, int64_t>, "Std::sqrt takes float or int64_t");
    if constexpr (is_same_v<T, float>) return __builtin_sqrtf(value);
    else return (T)__builtin_sqrt((double)value);
}

struct ignore_t {
    template <typename... T> constexpr ignore_t(const T&...) {}
    template <typename T> constexpr const ignore_t& operator=(const T&) const { return *this; }
};
constexpr ignore_t ignore = {};

template <typename... T> struct tuple {};
template <typename T, typename... Rest> struct tuple<T, Rest...> {
    T first;
    tuple<Rest...> rest;
    constexpr tuple() : first(), rest() {}
    constexpr tuple(const T& first, const Rest&... rest) : first((T)first), rest(rest...) {}
    template <typename U, typename... Others> constexpr tuple& operator=(const tuple<U, Others...>& other) {
        static_assert(sizeof...(Others) == sizeof...(Rest), "the tuples have as many elements");
        first = other.first;
        rest = other.rest;
        return *this;
    }
};
template <typename T> struct tuple_size;
template <typename... T> struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <typename T> struct tuple_size<const T> : tuple_size<T> {};
template <typename T> constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t n, typename T> struct tuple_element;
template <size_t n, typename... T> struct tuple_element<n, tuple<T...>> { using type = __type_pack_element<n, T...>; };
template <size_t n, typename T> struct tuple_element<n, const T> { using type = const typename tuple_element<n, T>::type; };
template <size_t n, typename T> using tuple_element_t = typename tuple_element<n, T>::type;
template <typename T> struct is_tuple : false_type {};
template <typename... T> struct is_tuple<tuple<T...>> : true_type {};
template <typename T> struct is_tuple<const T> : is_tuple<T> {};
template <typename T> constexpr bool is_tuple_v = is_tuple<T>::value;

template <typename... T> constexpr tuple<decay_t<T>...> make_tuple(T&&... values) { return {values...}; }
template <typename... T> constexpr tuple<T&...> tie(T&... values) { return {values...}; }
template <typename... T> constexpr tuple<T&&...> forward_as_tuple(T&&... values) { return {values...}; }
template <size_t n, typename Tuple> constexpr auto& __element(Tuple& all) {
    if constexpr (n == 0) return all.first;
    else return __element<n - 1>(all.rest);
}
template <size_t n, typename... T> constexpr auto& get(tuple<T...>& all) { return __element<n>(all); }
template <size_t n, typename... T> constexpr auto& get(const tuple<T...>& all) { return __element<n>(all); }
template <size_t n, typename... T> constexpr auto&& get(tuple<T...>&& all) {
    return (__type_pack_element<n, T...>&&)__element<n>(all);
}
}  // namespace
