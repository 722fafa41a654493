import numpy as np
import pytest
from support import attempt, kinds, run

X = np.arange(64, dtype=np.int32)
EVENT = "pto::Event<pto::Op::TMOV_A2V, pto::Op::TADD, false>"


def relay(signal, wait):
    """The cube core fills a line of GM, from which each vector core copies a word."""
    return f"""
__global__ AICORE void relay(__gm__ int* shared, __gm__ int* out, uint64_t ffts) {{
    set_ffts_base_addr(ffts);
#ifdef __DAV_CUBE__
    shared[0] = 7 + block_idx;
    dcci((__gm__ void*)shared, cache_line_t::SINGLE_CACHE_LINE, CACHELINE_OUT);
    dsb(DSB_DDR);
    pipe_barrier(PIPE_ALL);
    {signal};
#else
    {wait};
    pipe_barrier(PIPE_ALL);
    dcci(static_cast<__gm__ void*>(0), ENTIRE_DATA_CACHE);
    out[16 * get_subblockid()] = shared[0];
#endif
}}"""


@pytest.mark.parametrize(
    ("target", "signal", "wait"),
    [
        ("a2a3", "ffts_cross_core_sync(PIPE_FIX, pto::getFFTSMsg(2, 3))", "wait_flag_dev(3)"),
        ("a2a3", f"{EVENT}().Record<3>()", f"{EVENT}().Wait<3>()"),
        ("a5", "ffts_cross_core_sync(PIPE_FIX, 0x321)", "wait_flag_dev(PIPE_S, 3)"),
        ("a5", "set_intra_block(PIPE_FIX, 3); set_intra_block(PIPE_FIX, 19)", "wait_intra_block(PIPE_S, 3)"),
    ],
)
def test_the_cube_core_signals_both_vector_cores(target, signal, wait):
    debugger = run(relay(signal, wait), target, shared=X * 0, out=X * 0, ffts=0)
    assert debugger["out"].array[[0, 16]].tolist() == [7, 7]


@pytest.mark.parametrize(("message", "kind"), [(0x421, "deadlock"), (0x331, "unsupported")])
def test_a_message_says_which_id_and_mode(message, kind):
    text = relay(f"ffts_cross_core_sync(PIPE_FIX, {message})", "wait_flag_dev(3)")
    assert kind in kinds(attempt(text, "a2a3", shared=X * 0, out=X * 0, ffts=0))


def test_ctrl_holds_the_modes():
    text = """__global__ AICORE void modes(__gm__ int64_t* out) {
        set_mask_count(); set_vector_mask(0, 5); set_atomic_f16(); set_atomic_max();
        out[0] = get_ctrl();
        set_mask_norm(); set_vector_mask(-1, -1); set_atomic_none(); set_atomic_add();
        set_ctrl(sbitset0(sbitset1(sbitset1(get_ctrl(), 59), 48), 48));
        out[1] = get_ctrl();
    }"""
    out = run(text, "a2a3", out=np.zeros(2, np.int64))["out"].array
    assert out.tolist() == [1 << 56 | 1 << 9 | 2 << 6, 1 << 59]


def test_printf_and_trap():
    text = """__global__ AICORE void k(__gm__ int* out) {
        cce::printf("%d", 1); out[0] = 1; trap(); out[0] = 2;
    }"""
    debugger = attempt(text, out=X * 0)
    assert (len(debugger.findings), debugger["out"].array[0]) == (1, 1)
    assert "unsupported" not in kinds(debugger)
