// The parts of the standard library that device code has, under both of their names.

namespace std {
using ::size_t; using ::ptrdiff_t;
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;

template <typename T, T v> struct integral_constant { using value_type = T; static constexpr T value = v; };
template <bool v> using bool_constant = integral_constant<bool, v>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <typename A, typename B> constexpr bool is_same_v = __same<A, B>;
template <typename A, typename B> struct is_same { static constexpr bool value = __same<A, B>; };
template <typename T> constexpr bool is_floating_point_v = __same<T, float> || __same<T, double>;
template <typename T> struct is_floating_point { static constexpr bool value = is_floating_point_v<T>; };
template <typename T> constexpr bool is_unsigned_v =
    __same<T, bool> || __same<T, uint8_t> || __same<T, uint16_t> || __same<T, uint32_t> || __same<T, uint64_t>;
template <typename T> struct is_unsigned { static constexpr bool value = is_unsigned_v<T>; };
template <typename T> constexpr bool is_integral_v =
    is_unsigned_v<T> || __same<T, int8_t> || __same<T, int16_t> || __same<T, int32_t> || __same<T, int64_t>;
template <typename T> struct is_integral { static constexpr bool value = is_integral_v<T>; };
template <typename T> constexpr bool is_signed_v = is_floating_point_v<T> || (is_integral_v<T> && !is_unsigned_v<T>);
template <typename T> struct is_signed { static constexpr bool value = is_signed_v<T>; };

template <bool condition, typename A, typename B> struct conditional { using type = A; };
template <typename A, typename B> struct conditional<false, A, B> { using type = B; };
template <bool condition, typename A, typename B> using conditional_t = typename conditional<condition, A, B>::type;

template <typename T> constexpr T min(T a, T b) { return b < a ? b : a; }
template <typename T> constexpr T max(T a, T b) { return a < b ? b : a; }
template <typename T> void swap(T& a, T& b) { T first = a; a = b; b = first; }
}

namespace AscendC {
namespace Std = std;
template <typename A, typename B> using IsSameType = std::is_same<A, B>;
template <bool condition, typename A, typename B> using Conditional = std::conditional<condition, A, B>;
}
