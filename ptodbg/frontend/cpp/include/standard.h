// The parts of the standard library that device code has. Every program gets all of this file.

#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)
#define CHAR_BIT 8
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-2147483647 - 1)
#define UINT32_MAX 4294967295U
#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615UL
#define INT_MAX INT32_MAX
#define INT_MIN INT32_MIN
#define UINT_MAX UINT32_MAX
#define SIZE_MAX UINT64_MAX
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

inline void* operator new(size_t, void* place) { return place; }
template <typename T, typename U> T* memcpy(T* to, const U* from, size_t size) {
    __builtin_memcpy((void*)to, (const void*)from, size);
    return to;
}
template <typename T> T* memset(T* to, int byte, size_t size) { __builtin_memset((void*)to, byte, size); return to; }

namespace std {
using ::size_t, ::ptrdiff_t, ::intptr_t, ::uintptr_t, ::memcpy, ::memset;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using nullptr_t = decltype(nullptr);

template <typename T, T v> struct integral_constant {
    using value_type = T;
    using type = integral_constant;
    static constexpr T value = v;
    constexpr operator T() const { return v; }
    constexpr T operator()() const { return v; }
};
template <bool v> using bool_constant = integral_constant<bool, v>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <typename...> using void_t = void;
// Ascend C's Std::Int stays a type under arithmetic.
#define __ON_SIZES(op)                                                       \
    template <size_t a, size_t b> constexpr integral_constant<size_t, (a op b)> \
    operator op(integral_constant<size_t, a>, integral_constant<size_t, b>) { return {}; }
__ON_SIZES(+) __ON_SIZES(-) __ON_SIZES(*) __ON_SIZES(/) __ON_SIZES(%)

#define __TEST(name, ...)                                                    \
    template <typename T> constexpr bool name##_v = __VA_ARGS__;             \
    template <typename T> struct name : bool_constant<name##_v<T>> {};
#define __RELATION(name)                                                     \
    template <typename A, typename B> constexpr bool name##_v = __##name(A, B); \
    template <typename A, typename B> struct name : bool_constant<name##_v<A, B>> {};
#define __as_is(T) T
#define __CHANGE(name, builtin)                                              \
    template <typename T> struct name { using type = builtin(T); };          \
    template <typename T> using name##_t = typename name<T>::type;
__TEST(is_floating_point, __is_same(__remove_cv(T), float) || __is_same(__remove_cv(T), double))
__TEST(is_integral, __is_integral(T))
__TEST(is_arithmetic, __is_arithmetic(T))
__TEST(is_signed, __is_signed(T))
__TEST(is_unsigned, __is_unsigned(T))
__TEST(is_pointer, __is_pointer(T))
__TEST(is_member_function_pointer, __is_member_function_pointer(T))
__TEST(is_reference, __is_reference(T))
__TEST(is_lvalue_reference, __is_lvalue_reference(T))
__TEST(is_rvalue_reference, __is_rvalue_reference(T))
__TEST(is_const, __is_const(T))
__TEST(is_volatile, __is_volatile(T))
__TEST(is_enum, __is_enum(T))
__TEST(is_class, __is_class(T))
__TEST(is_union, __is_union(T))
__TEST(is_array, __is_array(T))
__TEST(is_void, __is_void(T))
__TEST(is_function, __is_function(T))
__TEST(is_scalar, __is_scalar(T))
__TEST(is_empty, __is_empty(T))
__TEST(is_trivial, __is_trivial(T))
__TEST(is_pod, __is_pod(T))
__TEST(is_standard_layout, __is_standard_layout(T))
__TEST(is_trivially_copyable, __is_trivially_copyable(T))
__RELATION(is_same)
__RELATION(is_base_of)
__RELATION(is_convertible)
__CHANGE(remove_const, __remove_const)
__CHANGE(remove_volatile, __remove_volatile)
__CHANGE(remove_cv, __remove_cv)
__CHANGE(remove_cvref, __remove_cvref)
__CHANGE(remove_pointer, __remove_pointer)
__CHANGE(remove_extent, __remove_extent)
__CHANGE(add_pointer, __add_pointer)
__CHANGE(add_lvalue_reference, __add_lvalue_reference)
__CHANGE(add_rvalue_reference, __add_rvalue_reference)
__CHANGE(add_const, const __as_is)
__CHANGE(add_volatile, volatile __as_is)
__CHANGE(add_cv, const volatile __as_is)
__CHANGE(decay, __decay)
__CHANGE(make_signed, __make_signed)
__CHANGE(make_unsigned, __make_unsigned)
__CHANGE(underlying_type, __underlying_type)
__CHANGE(remove_reference, __remove_reference_t)

template <bool condition, typename A, typename B> struct conditional { using type = A; };
template <typename A, typename B> struct conditional<false, A, B> { using type = B; };
template <bool condition, typename A, typename B> using conditional_t = typename conditional<condition, A, B>::type;
template <bool condition, typename T = void> struct enable_if {};
template <typename T> struct enable_if<true, T> { using type = T; };
template <bool condition, typename T = void> using enable_if_t = typename enable_if<condition, T>::type;
template <typename... B> struct conjunction : bool_constant<(B::value && ...)> {};
template <typename... B> struct disjunction : bool_constant<(B::value || ...)> {};
template <typename B> struct negation : bool_constant<!B::value> {};
template <typename... B> constexpr bool conjunction_v = conjunction<B...>::value;
template <typename... B> constexpr bool disjunction_v = disjunction<B...>::value;

template <typename T> T&& declval();
template <typename T> constexpr remove_reference_t<T>&& move(T&& value) { return (remove_reference_t<T>&&)value; }
template <typename T> constexpr T&& forward(remove_reference_t<T>& value) { return (T&&)value; }
template <typename T> constexpr T&& forward(remove_reference_t<T>&& value) { return (T&&)value; }
template <typename T> constexpr void swap(T& a, T& b) { T first = a; a = b; b = first; }
template <typename T> constexpr T min(T a, T b) { return b < a ? b : a; }
template <typename T> constexpr T max(T a, T b) { return a < b ? b : a; }
template <typename Other, typename T> constexpr auto __in_common(T value) {
    using Common = decltype(true ? T() : Other());
    if constexpr (is_signed_v<T> && is_unsigned_v<Common>)
        if (value < 0) __unmodelled("std::min or std::max of a negative number and an unsigned one");
    return (Common)value;
}
template <typename A, typename B> constexpr auto __mixed_min(A a, B b) { return min(__in_common<B>(a), __in_common<A>(b)); }
template <typename A, typename B> constexpr auto __mixed_max(A a, B b) { return max(__in_common<B>(a), __in_common<A>(b)); }
template <typename T> constexpr T clamp(T value, T low, T high) { return min(max(value, low), high); }
template <typename T> constexpr T abs(T value) { return value > 0 ? value : 0 - value; }

template <typename T, T... n> struct integer_sequence { static constexpr size_t size() { return sizeof...(n); } };
template <size_t... n> using index_sequence = integer_sequence<size_t, n...>;
template <typename T, T n> using make_integer_sequence = __make_integer_seq<integer_sequence, T, n>;
template <size_t n> using make_index_sequence = make_integer_sequence<size_t, n>;
template <typename... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

template <typename T> class initializer_list {
    const T* first = nullptr;
    size_t count = 0;
public:
    constexpr const T* begin() const { return first; }
    constexpr const T* end() const { return first + count; }
    constexpr size_t size() const { return count; }
};

template <typename T, size_t n> struct array {
    using value_type = T;
    T _[n];
    constexpr T& operator[](size_t i) { return _[i]; }
    constexpr const T& operator[](size_t i) const { return _[i]; }
    constexpr T* data() { return _; }
    constexpr T* begin() { return _; }
    constexpr T* end() { return _ + n; }
    constexpr const T* data() const { return _; }
    constexpr const T* begin() const { return _; }
    constexpr const T* end() const { return _ + n; }
    constexpr size_t size() const { return n; }
};

template <typename A, typename B> struct pair { A first; B second; };
template <typename A, typename B> constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <typename T> struct numeric_limits {
    static_assert(is_integral_v<T>, "ptodbg has numeric_limits only for integers and float");
    static constexpr bool is_signed = is_signed_v<T>, is_integer = true;
    static constexpr int digits = 8 * sizeof(T) - is_signed;
    static constexpr T max() { return T(~0UL >> (64 - digits)); }
    static constexpr T min() { return is_signed ? -max() - 1 : 0; }
    static constexpr T lowest() { return min(); }
};
template <> struct numeric_limits<float> {
    static constexpr bool is_signed = true, is_integer = false;
    static constexpr float max() { return FLT_MAX; }
    static constexpr float min() { return FLT_MIN; }
    static constexpr float lowest() { return -FLT_MAX; }
    static constexpr float epsilon() { return FLT_EPSILON; }
    static constexpr float infinity() { return INFINITY; }
    static constexpr float quiet_NaN() { return NAN; }
};
}

// The vendor's compiler has these outside std too. As weaker matches, they give way to a program's own.
template <typename A, typename B, typename... None> constexpr auto min(A a, B b, None...) { return b < a ? b : a; }
template <typename A, typename B, typename... None> constexpr auto max(A a, B b, None...) { return a < b ? b : a; }

// The rest of AscendC::Std is in ascendc_std.h.
#define __SHARED_TEST(name) using std::name, std::name##_v;
#define __SHARED_CHANGE(name) using std::name, std::name##_t;
namespace AscendC::Std {
using std::integral_constant, std::bool_constant, std::true_type, std::false_type, std::void_t;
using std::integer_sequence, std::index_sequence, std::make_integer_sequence, std::make_index_sequence;
using std::declval, std::move, std::forward, std::abs;
__SHARED_TEST(is_same) __SHARED_TEST(is_base_of) __SHARED_TEST(is_convertible) __SHARED_TEST(is_void)
__SHARED_TEST(is_pointer) __SHARED_TEST(is_reference) __SHARED_TEST(is_lvalue_reference)
__SHARED_TEST(is_rvalue_reference) __SHARED_TEST(is_const) __SHARED_TEST(is_array) __SHARED_TEST(is_class)
__SHARED_TEST(is_union) __SHARED_TEST(is_function)
__SHARED_CHANGE(conditional) __SHARED_CHANGE(enable_if) __SHARED_CHANGE(decay) __SHARED_CHANGE(remove_const)
__SHARED_CHANGE(remove_volatile) __SHARED_CHANGE(remove_cv) __SHARED_CHANGE(remove_cvref)
__SHARED_CHANGE(remove_reference) __SHARED_CHANGE(remove_pointer) __SHARED_CHANGE(remove_extent)
__SHARED_CHANGE(add_const) __SHARED_CHANGE(add_volatile) __SHARED_CHANGE(add_cv) __SHARED_CHANGE(add_pointer)
__SHARED_CHANGE(add_lvalue_reference) __SHARED_CHANGE(add_rvalue_reference)
}
