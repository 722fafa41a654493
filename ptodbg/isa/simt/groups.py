"""Cooperative groups: a block, and the equal tiles of its warps."""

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
template <uint32_t width> struct thread_block_tile {
    static_assert(width <= 32, "ptodbg models a tile only within a warp");
    static uint32_t thread_rank() { return thread_block::thread_rank() % width; }
    static void sync() { __threadfence_block(); }
    static constexpr uint32_t num_threads() { return width; }
    static constexpr uint32_t size() { return width; }
    static uint32_t meta_group_rank() { return thread_block::thread_rank() / width; }
    static uint32_t meta_group_size() { return (thread_block::size() + width - 1) / width; }
    template <typename T> T shfl(T value, int lane) const { return __shfl(value, lane, width); }
    template <typename T> T shfl_up(T value, uint32_t by) const { return __shfl_up(value, by, width); }
    template <typename T> T shfl_down(T value, uint32_t by) const { return __shfl_down(value, by, width); }
    template <typename T> T shfl_xor(T value, uint32_t bits) const { return __shfl_xor(value, bits, width); }
    uint32_t ballot(int holds) const {
        return __ballot(holds) >> thread_block::thread_rank() % 32 / width * width & ~0u >> 32 - width;
    }
    int any(int holds) const { return ballot(holds) != 0; }
    int all(int holds) const { return ballot(holds) == ~0u >> 32 - width; }
};
template <uint32_t width> thread_block_tile<width> tiled_partition(thread_block) { return {}; }
""",
)
