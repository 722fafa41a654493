// The constants and small helpers that kernels take from Ascend C's headers, each with the type that it has there.

using float16_t = half;
using float32_t = float;
using u_int8_t = uint8_t;
using u_int16_t = uint16_t;
using u_int32_t = uint32_t;
using u_int64_t = uint64_t;
#define PRELOAD(lines) ((void)(lines))  // It only fetches instructions early.
constexpr int32_t get_repeat_ceiling(int32_t count, int32_t each) { return (count + each - 1) / each; }

namespace AscendC {
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint32_t ONE_BLOCK_SIZE = 32;
constexpr uint32_t VECTOR_REG_WIDTH = 256, VECTOR_REG_WIDTH_2XVL = 512;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t DEFAULT_BLOCK_SIZE = 256;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t MAX_REPEAT_TIMES = 255;
constexpr uint64_t FULL_MASK = UINT64_MAX;
constexpr int32_t FULL_MASK_LEN = 128, HALF_MASK_LEN = 64;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr int32_t HALF_FACTOR = 2;
constexpr int32_t DOUBLE_FACTOR = 2;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t B64_DATA_NUM_PER_REPEAT = 32;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t MAX_REPEAT_HALF_SIZE = 128 * 255, MAX_REPEAT_FLOAT_SIZE = 64 * 255;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;
constexpr uint32_t INT4_TWO = 2, INT4_BIT_NUM = 4;

constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int32_t BYTE_PER_FRACTAL = 512;
constexpr uint8_t PAD_SIZE = 4;

constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;

constexpr uint32_t CACHE_LINE_SIZE = 64;
constexpr uint32_t TOTAL_UB_SIZE = (__is_a2a3 ? 192 : 248) * 1024;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = (__is_a2a3 ? 184 : 248) * 1024;
constexpr uint32_t TMP_UB_OFFSET = TOTAL_VEC_LOCAL_SIZE, TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TOTAL_L1_SIZE = PTO_CBUF_SIZE_BYTES - (__is_a2a3 ? 128 : 0);
constexpr uint32_t TOTAL_L0A_SIZE = PTO_L0A_SIZE_BYTES, TOTAL_L0B_SIZE = PTO_L0B_SIZE_BYTES;
constexpr uint32_t TOTAL_L0C_SIZE = PTO_L0C_SIZE_BYTES;

constexpr uint32_t GetDataBlockSizeInBytes() { return 32; }
constexpr uint32_t GetVecLen() { return 256; }
constexpr int32_t CeilDivision(int32_t num1, int32_t num2) { return num2 == 0 ? 0 : (num1 + num2 - 1) / num2; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }

using ::int4b_t;
using ::fp8_e8m0_t;
template <typename T> using Complex = std::conditional_t<std::is_same_v<T, half>, complex32, complex64>;

using TrueType = std::true_type;
using FalseType = std::false_type;
template <typename A, typename B> struct IsSameType : std::is_same<A, B> {};
template <bool condition, typename A, typename B> struct Conditional : std::conditional<condition, A, B> {};
template <typename... T> struct Tuple {};
template <typename T, typename... Of> constexpr bool SupportType() { return Std::is_one_of_v<T, Of...>; }
template <typename T, int... sizes> constexpr bool SupportBytes() { return ((sizeof(T) == sizes) || ...); }
template <auto value, auto... of> constexpr bool SupportEnum() { return ((value == of) || ...); }
// Only as names for what lies in L0: no call takes them.
struct mx_fp8_e4m3_t { uint8_t bits; };
struct mx_fp8_e5m2_t { uint8_t bits; };
template <typename T, bool isMx = false> struct GetL0DataType {
    using Type = std::conditional_t<isMx && std::is_same_v<T, fp8_e4m3fn_t>, mx_fp8_e4m3_t,
        std::conditional_t<isMx && std::is_same_v<T, fp8_e5m2_t>, mx_fp8_e5m2_t, T>>;
};
template <typename T> constexpr bool __is_half_byte = Std::is_one_of_v<T, int4b_t, fp4x2_e2m1_t, fp4x2_e1m2_t>;
template <typename T> constexpr bool IsHalfByteDataType() { return __is_half_byte<T>; }
template <typename T> struct SizeOfBits : std::integral_constant<uint32_t, __is_half_byte<T> ? 4 : 8 * sizeof(T)> {};

template <typename To, typename From> constexpr To __with_bits(From bits) { return __builtin_bit_cast(To, bits); }
template <typename T> void __fill(const LocalTensor<T>& dst, T value, uint32_t count) { Duplicate(dst, value, count); }
template <typename T> struct NumericLimits {
    static constexpr bool isFloat = Std::is_one_of_v<T, half, bfloat16_t, float>;
    static constexpr T FromBits(uint16_t ofHalf, uint16_t ofBfloat16, uint32_t ofFloat) {
        static_assert(isFloat, "this member of NumericLimits takes half, bfloat16_t or float");
        if constexpr (sizeof(T) == 4) return __with_bits<T>(ofFloat);
        else return __with_bits<T>(std::is_same_v<T, half> ? ofHalf : ofBfloat16);
    }
    static constexpr T Max() {
        if constexpr (isFloat) return FromBits(0x7bff, 0x7f7f, 0x7f7fffff);
        else return std::numeric_limits<T>::max();
    }
    static constexpr T Min() {
        if constexpr (isFloat) return FromBits(0x0400, 0x0080, 0x00800000);
        else return std::numeric_limits<T>::min();
    }
    static constexpr T Lowest() {
        if constexpr (isFloat) return FromBits(0xfbff, 0xff7f, 0xff7fffff);
        else return Min();
    }
    static constexpr T Infinity() { return FromBits(0x7c00, 0x7f80, 0x7f800000); }
    static constexpr T NegativeInfinity() { return FromBits(0xfc00, 0xff80, 0xff800000); }
    static constexpr T QuietNaN() { return FromBits(0x7e00, 0x7fc0, 0x7fc00000); }
    static constexpr T SignalingNaN() { return FromBits(0x7d00, 0x7fa0, 0x7fa00000); }
    static constexpr T DeNormMin() { return FromBits(1, 1, 1); }
    static void Max(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, Max(), count); }
    static void Min(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, Min(), count); }
    static void Lowest(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, Lowest(), count); }
    static void Infinity(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, Infinity(), count); }
    static void NegativeInfinity(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, NegativeInfinity(), count); }
    static void QuietNaN(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, QuietNaN(), count); }
    static void SignalingNaN(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, SignalingNaN(), count); }
    static void DeNormMin(const LocalTensor<T>& dst, uint32_t count) { __fill(dst, DeNormMin(), count); }
};

template <auto function, typename... A> void VF_CALL(A&&... arguments) { __VEC_SCOPE__ function(arguments...); }
}  // namespace
