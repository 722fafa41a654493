"""Cooperative groups: a block, the equal tiles of its warps, and any set of a warp's lanes."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

declare(
    "cooperative_groups",
    """
struct thread_block {
    static void sync() { __sync_workitems(); }
    static uint32_t thread_rank() {
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    static uint32_t num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static uint32_t size() { return num_threads(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};
thread_block this_thread_block() { return {}; }
template <uint32_t width, typename Parent = void> struct thread_block_tile {
    static_assert(width <= 32, "ptodbg models a tile only within a warp");
    uint32_t __number, __count;
    template <typename Other> operator thread_block_tile<width, Other>() const { return {__number, __count}; }
    static uint32_t __first() { return thread_block::thread_rank() % 32 / width * width; }
    static uint32_t __lanes() { return ~0u >> 32 - width << __first(); }
    static uint32_t thread_rank() { return thread_block::thread_rank() % width; }
    static void sync() { __threadfence_block(); }
    static constexpr uint32_t num_threads() { return width; }
    static constexpr uint32_t size() { return width; }
    uint32_t meta_group_rank() const { return __number; }
    uint32_t meta_group_size() const { return __count; }
    template <typename T> T shfl(T value, int lane) const { return __shfl(value, lane, width); }
    template <typename T> T shfl_up(T value, uint32_t by) const { return __shfl_up(value, by, width); }
    template <typename T> T shfl_down(T value, uint32_t by) const { return __shfl_down(value, by, width); }
    template <typename T> T shfl_xor(T value, uint32_t bits) const { return __shfl_xor(value, bits, width); }
    uint32_t ballot(int holds) const { return (__ballot(holds) & __lanes()) >> __first(); }
    int any(int holds) const { return ballot(holds) != 0; }
    int all(int holds) const { return ballot(holds) == ~0u >> 32 - width; }
};
template <uint32_t width, typename Parent>
thread_block_tile<width, Parent> tiled_partition(const Parent& of) {
    return {uint32_t(of.thread_rank() / width), uint32_t((of.size() + width - 1) / width)};
}
struct coalesced_group {
    uint32_t __members, __number, __count;
    uint32_t __lanes() const { return __members; }
    uint32_t __below(uint32_t lane) const { return __builtin_popcount(__members & ~(~0u << lane)); }
    uint32_t __lane_of(uint32_t rank) const {
        uint32_t lane = 0;
        for (uint32_t step = 16; step; step /= 2) lane += step * (__below(lane + step) <= rank);
        return lane;
    }
    uint32_t thread_rank() const { return __below(thread_block::thread_rank() % 32); }
    void sync() const { __threadfence_block(); }
    uint32_t num_threads() const { return __builtin_popcount(__members); }
    uint32_t size() const { return num_threads(); }
    uint32_t meta_group_rank() const { return __number; }
    uint32_t meta_group_size() const { return __count; }
    template <typename T> T shfl(T value, int rank) const { return __shfl(value, __lane_of(rank % size())); }
    template <typename T> T shfl_up(T value, uint32_t by) const {
        return shfl(value, thread_rank() - by * (by <= thread_rank()));
    }
    template <typename T> T shfl_down(T value, uint32_t by) const {
        return shfl(value, thread_rank() + by * (by < size() - thread_rank()));
    }
    uint32_t ballot(int holds) const {
        uint32_t votes = __ballot(holds) & __members, packed = 0;
        for (uint32_t lane = 0; lane < 32; lane++) packed |= (votes >> lane & 1) << __below(lane);
        return packed;
    }
    int any(int holds) const { return (__ballot(holds) & __members) != 0; }
    int all(int holds) const { return (__ballot(holds) & __members) == __members; }
};
coalesced_group coalesced_threads() { return {asc_activemask(), 0, 1}; }
template <typename Group> coalesced_group binary_partition(const Group& group, bool holds) {
    uint32_t all = group.__lanes(), yes = __ballot(holds) & all;
    bool is_split = yes && yes != all;
    return {holds ? yes : all ^ yes, is_split && holds, 1u + is_split};
}
coalesced_group tiled_partition(const coalesced_group& group, uint32_t width) {
    if (!width || width > 32 || width & width - 1) AscendC::Trap();
    if (group.size() <= width) return group;
    uint32_t number = group.thread_rank() / width, lanes = 0;
    for (uint32_t lane = 0; lane < 32; lane++)
        lanes |= uint32_t(group.__below(lane) / width == number) << lane;
    return {lanes & group.__members, number, (group.size() + width - 1) / width};
}
""",
)
