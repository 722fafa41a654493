// What the vendor's compiler itself provides, and what the reader does. Every program gets all of this file.

#define __gm__ __attribute__((address_space(1)))
#define __ubuf__ __attribute__((address_space(3)))
#define __local_mem__ __ubuf__
#define __cbuf__ __attribute__((address_space(4)))
#define __ca__ __attribute__((address_space(7)))
#define __cb__ __attribute__((address_space(8)))
#define __cc__ __attribute__((address_space(9)))
#define __fbuf__ __attribute__((address_space(10)))
#define __biasbuf__ __attribute__((address_space(11)))
#define __ca_scale__ __attribute__((address_space(12)))
#define __cb_scale__ __attribute__((address_space(13)))

#define __global__ __attribute__((annotate("kernel"), used))
#define __vector__ __attribute__((annotate("vector")))
#define __cube__ __attribute__((annotate("cube")))
#define __simd_vf__ __attribute__((annotate("vector function")))
#define __simd_callee__ __simd_vf__
#define __MIX(cube, vector) __attribute__((annotate("mix " #cube " " #vector)))
#define __mix__(cube, vector) __MIX(cube, vector)
#define __aicore__
#define __host__
#define __host_aicore__
#define __simt_vf__ __attribute__((annotate("thread function")))
#define __launch_bounds__(...) __attribute__((annotate("launch bound", int(__VA_ARGS__))))
#define LAUNCH_BOUND __launch_bounds__
#define __maxnreg__(...)
#define __simt_callee__
#define __tf__
#define __in__
#define __out__
#define __forceinline__ inline
#define __no_simd_vf_fusion__
#define __schedmode__(mode)
#ifndef AICORE
#define AICORE
#endif
#define PTO_INTERNAL inline
#define PTO_INST inline
#define PTO_INLINE inline
#define PTO_STATIC_ASSERT static_assert
#define PTO_CPU_ASSERT(...) ((void)0)
#define OP_NAME(name)
#define OP_TYPE(kind)
#ifdef PTO_NPU_ARCH_A5
#define PTO_DIV_ROUNDUP(x, y) (((x) + (y) - 1) / (y))
#define PTO_CEIL(x, y) (PTO_DIV_ROUNDUP(x, y) * (y))
#endif
#define __fp16 _Float16
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using size_t = uint64_t;
using ssize_t = int64_t;
using ptrdiff_t = int64_t;
using intptr_t = int64_t;
using uintptr_t = uint64_t;
using aclrtStream = void*;
using half = _Float16;
using bfloat16_t = __bf16;
using __byte = uint8_t;  // A pointer to it takes its input's bytes as they are.
#ifndef GM_ADDR
#define GM_ADDR __gm__ __byte*
#endif

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC {
namespace Reg {}
namespace Simt {}
namespace MicroAPI = Reg;
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}
namespace pto {}

constexpr bool __is_a2a3 = __NPU_ARCH__ == 2201;
#define PTO_UBUF_SIZE_BYTES ((__is_a2a3 ? 192u : 256u) * 1024u)
#define PTO_CBUF_SIZE_BYTES (512u * 1024u)
#define PTO_L0A_SIZE_BYTES (64u * 1024u)
#define PTO_L0B_SIZE_BYTES (64u * 1024u)
#define PTO_L0C_SIZE_BYTES ((__is_a2a3 ? 128u : 256u) * 1024u)
#ifdef __DAV_CUBE__
#define SPLIT_CORE_CUBE
constexpr int32_t g_coreType = AscendC::AIC;
#else
#define SPLIT_CORE_VEC
constexpr int32_t g_coreType = AscendC::AIV;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

// The reader's own

#define __instruction(name) __attribute__((section("op:" name))) inline
template <typename Result = void, typename... A> __instruction("__op") Result __op(A&&... operands) {}
extern "C" {
[[noreturn]] void __no(int error);
[[noreturn]] void __unmodelled(const char* what);
bool __in_vector_scope();
void __enter_vector_scope();
void __enter_threads(uint32_t x, uint32_t y, uint32_t z);
void __leave_vector_scope();
}

template <typename... A> void __launched(A&&...) { __unmodelled("a launch from host code"); }

struct __VectorScope {
    __VectorScope() { __enter_vector_scope(); }
    ~__VectorScope() { __leave_vector_scope(); }
};
#define __VEC_SCOPE__ if (__VectorScope __scope; false) {} else

template <typename To, typename From> To __any_cast(From&& value) { return (To)value; }
// What laxities.py inserts. In a template, each leaves alone the instances that need no cure.
template <typename T> __gm__ T* __into_gm(T* pointer) { return (__gm__ T*)pointer; }
template <typename T> __gm__ T* __into_gm(__gm__ T* pointer) { return pointer; }
template <typename T> __ubuf__ T* __into_ubuf(T* pointer) { return (__ubuf__ T*)pointer; }
template <typename T> __ubuf__ T* __into_ubuf(__ubuf__ T* pointer) { return pointer; }
template <typename T> constexpr T __widened(T value) { return value; }
constexpr float __widened(half value) { return value; }
constexpr float __widened(bfloat16_t value) { return value; }
template <typename T> struct __Uncast {
    T value;
    template <typename To> constexpr operator To() const { return (To)value; }
};
template <typename T> constexpr __Uncast<T> __uncast(T value) { return {value}; }

template <typename T> struct __identity { using type = T; };
template <typename T> using __as = typename __identity<T>::type;  // A parameter that converts, and deduces nothing.

// Each of these is one frame slot, of the type that isa/cpp/handles.py makes of its template arguments.

struct __opaque { char bits __attribute__((vector_size(8))); };
template <typename T, int count> struct __register { __opaque reg[count]; };
template <int laneBytes> struct __mask;
template <> struct __mask<0> { __opaque _; };
template <int laneBytes> struct __mask : __mask<0> {};
template <auto where, typename T, auto... shape> struct __tile { __opaque _; };
template <typename T, int64_t... sizes> struct __view { __opaque _; };
template <typename Tag> struct __handle { __opaque _; };

#define __SMALL_FLOAT(name)                                                                  \
    struct name {                                                                            \
        uint8_t bits;                                                                        \
        name() = default;                                                                    \
        name(float value) { *this = __op<name>("cpp.convert", value); }                      \
        operator float() const { return __op<float>("cpp.convert", *this); }                 \
    }
__SMALL_FLOAT(hifloat8_t);
__SMALL_FLOAT(fp8_e4m3fn_t);
__SMALL_FLOAT(fp8_e5m2_t);
__SMALL_FLOAT(fp8_e8m0_t);
struct fp4x2_e2m1_t { uint8_t bits; };
struct fp4x2_e1m2_t { uint8_t bits; };
struct int4b_t { uint8_t bits; };
using int4x2_t = int4b_t;
using float8_e4m3_t = fp8_e4m3fn_t;
using __fp8e4m3 = fp8_e4m3fn_t;
using __fp4e2m1x2 = fp4x2_e2m1_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;

#define __COMPLEX(name, Part)                                                                \
    struct name {                                                                            \
        using EleType = Part;                                                                \
        Part real, imag;                                                                     \
        bool operator==(const name& other) const { return real == other.real && imag == other.imag; } \
        name() = default;                                                                    \
        name(Part real, Part imag = 0) { *this = __op<name>("cpp.complex", real, imag); }    \
    }
__COMPLEX(complex32, half);
__COMPLEX(complex64, float);

// One of PTO's TXXX calls. Its brackets may hold up to two options, then up to seven types, then more options.

template <auto... option, typename... A> __instruction("__tile_call") void __tile_call(A&... operands) {}
template <typename T> auto __wait_for(T& event, int) -> decltype(event.Wait()) { event.Wait(); }
template <typename T> void __wait_for(T&, long) {}
template <typename T, typename = void> constexpr bool __is_event = false;
template <typename T> constexpr bool __is_event<T, decltype((void)T::__is_event)> = true;
#define __LIST(...) __VA_ARGS__
#define __TILE_FORM(name, leading, passed, ...)                                              \
    template <__LIST leading __VA_ARGS__ auto... option, typename... A> RecordEvent name(A&&... operands) { \
        if constexpr ((__is_event<__remove_cvref(A)> || ...)) (__wait_for(operands, 0), ...); \
        __tile_call<__LIST passed option...>(#name, operands...);                            \
        return {};                                                                           \
    }
#define __TILE_FORMS(name, ...)                                                              \
    __TILE_FORM(name, (), (), __VA_ARGS__, )                                                 \
    __TILE_FORM(name, (auto a, ), (a, ), __VA_ARGS__, )                                      \
    __TILE_FORM(name, (auto a, auto b, ), (a, b, ), __VA_ARGS__, )
#define __TILE_CALL(name)                                                                    \
    __TILE_FORM(name, (), (), )                                                              \
    __TILE_FORMS(name, class)                                                                \
    __TILE_FORMS(name, class, class)                                                         \
    __TILE_FORMS(name, class, class, class)                                                  \
    __TILE_FORMS(name, class, class, class, class)                                           \
    __TILE_FORMS(name, class, class, class, class, class)                                    \
    __TILE_FORMS(name, class, class, class, class, class, class)                             \
    __TILE_FORMS(name, class, class, class, class, class, class, class)
