"""Small things that the Matmul's headers declare for themselves, and that kernels use too."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

# Programs have names like these of their own, so they come only with the header's name, or with MatmulType.
declare(
    "",
    """
namespace matmul_intf = AscendC;
    namespace matmul = AscendC;
    namespace AscendC {
    template <typename T> constexpr T Align(T count, T unit) {
        return unit ? (count + unit - 1) / unit * unit : 0;
    }
    template <typename T> constexpr T CeilAlign(T count, T unit) { return Align(count, unit); }
    constexpr uint16_t CeilDiv(uint16_t count, uint16_t unit) { return (count + unit - 1) / unit; }
    constexpr uint16_t CeilAlign(uint16_t count, uint16_t unit) { return CeilDiv(count, unit) * unit; }
    }
""",
)
declare(
    "AscendC",
    """
template <typename T, typename U> constexpr bool IsSameTypeV = __is_same(T, U);
template <typename T, typename... Others> constexpr bool IsTypeOneOfV = (__is_same(T, Others) || ...);
template <typename T> constexpr int32_t AuxGetC0Size() { return __is_half_byte<T> ? 64 : 32 / sizeof(T); }
template <typename T> struct GetMmDstType {
    using Type = std::conditional_t<__is_same(T, int8_t) || __is_same(T, int4b_t), int32_t, float>;
};
constexpr bool PhyPosIsGM(TPosition pos) { return _MemoryAt(pos) == Hardware::GM; }
constexpr bool PhyPosIsUB(TPosition pos) { return _MemoryAt(pos) == Hardware::UB; }
constexpr bool PhyPosIsL1(TPosition pos) { return _MemoryAt(pos) == Hardware::L1; }
constexpr bool PhyPosIsL0C(TPosition pos) { return _MemoryAt(pos) == Hardware::L0C; }
enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N, RESERVED };
#define L0AUF_SIZE 65536
#define L0BUF_SIZE 65536
""",
)
declare(
    "AscendC::Impl",
    """
constexpr int32_t QUEUE_DEPTH = 1;
constexpr FixpipeConfig CFG_ROW_MAJOR_UB = {CO2Layout::ROW_MAJOR, true};
constexpr FixpipeConfig CFG_NZ_UB = {CO2Layout::NZ, true};
""",
)
