"""Copies to and from UB. Where the targets give one name two meanings, the target decides."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

declare(
    "",
    """
enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_KEEP = 4, NOTALLOC_CLEAN,
    NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_CLEAN = 4
};
template <typename T, typename U>
void asc_copy_gm2ub(__ubuf__ T* dst, __gm__ U* src, uint16_t bursts, uint16_t length, uint16_t srcStep,
    uint16_t dstStep) {
    if constexpr (__NPU_ARCH__ == 2201) copy_gm_to_ubuf(dst, src, 0, bursts, length, srcStep, dstStep);
    else copy_gm_to_ubuf_align_v2((__ubuf__ uint8_t*)dst, (__gm__ uint8_t*)src, 0, bursts, length, 0, 0,
        false, 0, srcStep, dstStep);
}
template <typename T, typename U>
void asc_copy_ub2gm(__gm__ T* dst, __ubuf__ U* src, uint16_t bursts, uint16_t length, uint16_t first,
    uint16_t second) {
    // a2a3 takes the gap of src first, and a5 the stride of dst.
    if constexpr (__NPU_ARCH__ == 2201) copy_ubuf_to_gm(dst, src, 0, bursts, length, first, second);
    else copy_ubuf_to_gm_align_v2((__gm__ uint8_t*)dst, (__ubuf__ uint8_t*)src, 0, bursts, length, 0, first,
        second);
}
template <typename T, typename U>
void asc_copy_ub2ub(__ubuf__ T* dst, __ubuf__ U* src, uint16_t bursts, uint16_t length, uint16_t srcGap,
    uint16_t dstGap) {
    copy_ubuf_to_ubuf(dst, src, 0, bursts, length, srcGap, dstGap);
}
template <typename T, typename U> void asc_copy_gm2ub(__ubuf__ T* dst, __gm__ U* src, uint32_t size) {
    asc_copy_gm2ub(dst, src, 1, __NPU_ARCH__ == 2201 ? size / 32 : size, 0, 0);
}
template <typename T, typename U> void asc_copy_ub2gm(__gm__ T* dst, __ubuf__ U* src, uint32_t size) {
    asc_copy_ub2gm(dst, src, 1, __NPU_ARCH__ == 2201 ? size / 32 : size, 0, 0);
}
template <typename T, typename U> void asc_copy_ub2ub(__ubuf__ T* dst, __ubuf__ U* src, uint32_t size) {
    asc_copy_ub2ub(dst, src, 1, size / 32, 0, 0);
}
template <typename T>
void asc_copy_gm2ub_align(__ubuf__ T* dst, __gm__ T* src, uint16_t bursts, uint32_t length, uint8_t left,
    uint8_t right, uint32_t srcGap, uint32_t dstGap) {
    __op("copy_gm_to_ubuf_align", dst, src, bursts, length, left, right, srcGap, dstGap);
}
template <typename T>
void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ T* src, uint16_t bursts, uint32_t length, uint8_t left,
    uint8_t right, uint32_t srcGap, uint32_t dstGap) {
    __op("copy_ubuf_to_gm_align", dst, src, bursts, length, left, right, srcGap, dstGap);
}
template <typename T, typename Cache>
void asc_copy_gm2ub_align(__ubuf__ T* dst, __gm__ T* src, uint16_t bursts, uint32_t length, uint8_t left,
    uint8_t right, bool usesPadValue, Cache cache, uint64_t srcStride, uint32_t dstStride) {
    copy_gm_to_ubuf_align_v2(dst, src, 0, bursts, length, left, right, usesPadValue, (uint8_t)cache,
        srcStride, dstStride);
}
template <typename T, typename Cache>
void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ T* src, uint16_t bursts, uint32_t length, Cache cache,
    uint64_t dstStride, uint32_t srcStride) {
    copy_ubuf_to_gm_align_v2(dst, src, 0, bursts, length, (uint8_t)cache, dstStride, srcStride);
}
template <typename T> void asc_copy_gm2ub_align(__ubuf__ T* dst, __gm__ T* src, uint32_t size) {
    if constexpr (__NPU_ARCH__ == 2201) asc_copy_gm2ub_align(dst, src, 1, size, 0, 0, 0, 0);
    else asc_copy_gm2ub_align(dst, src, 1, size, 0, 0, false, 0, 0, 0);
}
template <typename T> void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ T* src, uint32_t size) {
    if constexpr (__NPU_ARCH__ == 2201) asc_copy_ub2gm_align(dst, src, 1, size, 0, 0, 0, 0);
    else asc_copy_ub2gm_align(dst, src, 1, size, 0, 0, 0);
}
template <typename T> void asc_set_copy_pad_val(T value) {
    if constexpr (sizeof(T) == 1) set_mov_pad_val(__builtin_bit_cast(uint8_t, value));
    else set_mov_pad_val(__bits_of(value));
}
""",
)
for _name in ("gm2ub", "ub2gm", "ub2ub", "gm2ub_align", "ub2gm_align"):
    declare(
        "",
        f"""
template <typename Dst, typename Src> void asc_copy_{_name}_sync(Dst dst, Src src, uint32_t size) {{
    asc_copy_{_name}(dst, src, size);
    pipe_barrier(PIPE_ALL);
}}""",
    )
for _name, _direction in (("gm2ub", "outtoub"), ("ub2gm", "ubtoout")):
    declare(
        "",
        f"""
void asc_set_{_name}_loop_size(uint64_t inner, uint64_t outer) {{
    __op("pto.set_loop_size_{_direction}", outer, inner);
}}""",
    )
    for _loop in ("loop1", "loop2"):
        declare(
            "",
            f"""
void asc_set_{_name}_{_loop}_stride(uint64_t src, uint64_t dst) {{
    __op("pto.set_{_loop}_stride_{_direction}", src, dst);
}}""",
        )
