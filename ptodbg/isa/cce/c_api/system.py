"""Ordering the pipes and the cores, and asking which core this is."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.units.ctrl import ATOMIC_OPERATIONS

declare(
    "",
    """
void asc_init() { AscendC::InitSocState(); }
void asc_sync() { pipe_barrier(PIPE_ALL); }
void asc_sync_vec() { pipe_barrier(PIPE_ALL); }
void asc_sync_pipe(pipe_t pipe) { pipe_barrier(pipe); }
void asc_sync_notify(pipe_t source, pipe_t destination, int id) { set_flag(source, destination, id); }
void asc_sync_wait(pipe_t source, pipe_t destination, int id) { wait_flag(source, destination, id); }
void asc_sync_data_barrier(mem_dsb_t memory) { dsb(memory); }
void asc_sync_intra_arrive(pipe_t pipe, int64_t id) { set_intra_block(pipe, id); }
void asc_sync_intra_wait(pipe_t pipe, int64_t id) { wait_intra_block(pipe, id); }
enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };
void asc_lock(pipe_t pipe, int64_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) { get_buf(pipe, id, mode); }
void asc_unlock(pipe_t pipe, int64_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {
    rls_buf(pipe, id, mode);
}
int64_t asc_get_block_idx() { return get_block_idx(); }
int64_t asc_get_block_num() { return get_block_num(); }
int64_t asc_get_sub_block_id() { return get_subblockid(); }
int64_t asc_get_sub_block_num() { return get_subblockdim(); }
int64_t asc_get_system_cycle() { return get_sys_cnt(); }
int64_t asc_get_ctrl() { return get_ctrl(); }
void asc_set_ctrl(uint64_t value) { set_ctrl(value); }
void asc_set_ffts_base_addr(uint64_t address) { set_ffts_base_addr(address); }
constexpr int64_t asc_get_vf_len() { return 256; }
void asc_set_atomic_none() { set_atomic_none(); }
int64_t asc_clz(uint64_t bits) { return clz(bits); }
int64_t asc_ffs(uint64_t bits) { return sff1(bits); }
int64_t asc_ffz(uint64_t bits) { return sff1(~bits); }
int64_t asc_popc(uint64_t bits) { return bcnt1(bits); }
int64_t asc_zero_bits_cnt(uint64_t bits) { return bcnt1(~bits); }
int64_t asc_sflbits(int64_t value) { return AscendC::CountBitsCntSameAsSignBit(value); }
uint64_t asc_set_nthbit(uint64_t bits, int64_t index) { return sbitset1(bits, index); }
uint64_t asc_clear_nthbit(uint64_t bits, int64_t index) { return sbitset0(bits, index); }
template <typename T> void asc_store_dev(__gm__ T* at, __as<T> value) {
    AscendC::WriteGmByPassDCache(at, value);
}
""",
)
for _own, _other in ("MTE2", "MTE3"), ("MTE3", "MTE2"):
    declare(
        "",
        f"""
void asc_sync_{_own.lower()}(int id) {{
    set_flag(PIPE_{_own}, PIPE_{_other}, id);
    set_flag(PIPE_{_own}, PIPE_V, id);
    wait_flag(PIPE_{_own}, PIPE_{_other}, id);
    wait_flag(PIPE_{_own}, PIPE_V, id);
    pipe_barrier(PIPE_{_own});
}}""",
    )
for _mode, _scope in enumerate(("inter", "subblock", "block")):
    declare(
        "",
        f"""
void asc_sync_{_scope}_arrive(pipe_t pipe, int64_t id) {{
    ffts_cross_core_sync(pipe, 1 | {_mode} << 4 | (id & 15) << 8);
}}
void asc_sync_{_scope}_wait(pipe_t pipe, int64_t id) {{
    if (__NPU_ARCH__ == 2201) wait_flag_dev(id);
    else __op("pto.sync.wait", pipe, id, "ffts_mode=", {_mode});
}}""",
    )
_ATOMIC_TYPES = {
    "float": "f32",
    "float16": "f16",
    "bfloat": "bf16",
    "int": "s32",
    "int16": "s16",
    "int8": "s8",
}
for _operation in ATOMIC_OPERATIONS:
    for _name, _type in _ATOMIC_TYPES.items():
        _body = f"set_atomic_{_operation}(); set_atomic_{_type}();"
        declare("", f"void asc_set_atomic_{_operation}_{_name}() {{ {_body} }}")
