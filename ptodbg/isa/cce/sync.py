"""Semaphores between cores, buffer ids, fences and the data cache."""

from __future__ import annotations

from typing import get_args

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.endpoints import Endpoint
from ptodbg.isa.define.records import instruction
from ptodbg.isa.sync.semaphores import MODES
from ptodbg.isa.units.sync.fences import MemoryBarrier
from ptodbg.isa.units.sync.semaphores import Mode, signal_cores
from ptodbg.machine.core import Core
from ptodbg.numerics.integers import bits
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait


@instruction(
    "ffts_cross_core_sync",
    "signals id message[11:8] to the cores of mode message[5:4], once the pipe has done all before it",
    traits=[Trait.CROSSES_CORES, Trait.KNOWS_SUBBLOCKS],
    pipe=lambda o: o.pipe,
    note=MODES,
)
def _ffts_cross_core_sync(core: Core, pipe: Endpoint, message: int) -> None:
    mode, number = bits(message, 4, 2), bits(message, 8, 4)
    if mode > Mode.BLOCK or message != 1 | mode << 4 | number << 8:
        raise Fault(
            "unsupported",
            f"ptodbg does not model the message {message:#x}",
            "Make it 1 | mode << 4 | id << 8, with a mode up to 2 and an id up to 15.",
        )
    signal_cores(core, number, Mode(mode))


@instruction(
    "set_ffts_base_addr",
    "tells the core where the hardware's scheduler takes its messages",
    note="ptodbg's semaphores need no such address.",
)
def _set_ffts_base_addr(core: Core, address: int) -> None:
    """The address is the runtime's, and the program never looks behind it."""


declare(
    "",
    f"enum mem_bar_t {{ {', '.join(get_args(MemoryBarrier))} }};"
    """
void mem_bar(mem_bar_t kind) { __op("pto.mem_bar", kind); }

void set_ffts_base_addr(uint64_t address);
void ffts_cross_core_sync(pipe_t pipe, uint64_t message);
void wait_flag_dev(int64_t id) { __op("pto.wait_flag_dev", id); }
void wait_flag_dev(pipe_t pipe, int64_t id) { __op("pto.sync.wait", pipe, id, "ffts_mode=", 2); }
void set_intra_block(pipe_t pipe, int64_t id) { __op("pto.set_intra_block", pipe, id); }
void wait_intra_block(pipe_t pipe, int64_t id) { __op("pto.wait_intra_block", pipe, id); }
void get_buf(pipe_t pipe, int64_t id, int mode) { __op("pto.get_buf", pipe, id, mode); }
void rls_buf(pipe_t pipe, int64_t id, int mode) { __op("pto.rls_buf", pipe, id, mode); }

enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum class __Memory { ALL, DDR, UB, SEQ };
void dsb(mem_dsb_t memory) { __op("pto.dsb", __Memory(memory)); }

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <typename T> void dcci(T* at, int lines) { __op("pto.dcci", at, cache_line_t(lines)); }
template <typename T> void dcci(T* at, int lines, int to) {
    __op("pto.dcci", at, cache_line_t(lines), dcci_dst_t(to));
}
""",
)
declare(
    "pto",
    """
constexpr uint16_t FFTS_MODE_VAL = 2, SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13,
    SYNC_AIV_ONLY_ALL = 14, SYNC_FLAG_ID_MAX = 16;
constexpr uint16_t getFFTSMsg(uint16_t mode, uint16_t id, uint16_t count = 1) {
    return (count & 15) | (mode & 3) << 4 | (id & 15) << 8;
}
enum CVSyncMode : uint16_t { C_ALL_CORE_SYNC, V_ALL_CORE_SYNC = 0, V_SUBCORES_SYNC, CV_CORE_SYNC };
constexpr uint16_t _getFFTSMsg(CVSyncMode mode, uint16_t id, uint16_t count = 1) {
    return getFFTSMsg(mode, id, count);
}
constexpr int kCvCommSlotBytes = 512, kCvMaxCores = 25;
template <int slotBytes = kCvCommSlotBytes, int cores = kCvMaxCores>
int TSYNC_CVID(int block, __gm__ uint8_t* slots) {
    __unmodelled("TSYNC_CVID, which asks on which physical core a block runs");
}
""",
)
