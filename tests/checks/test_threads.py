"""Findings in SIMT code name the threads, and its values are seen thread by thread."""

import numpy as np
from support import example, line_of, script
from threads import clean, finished, kernel

import ptodbg

FAULTS = {
    "s[t] = t; out[t] = s[63 - t];": (
        "race",
        "error",
        "thread 0 reads bytes 252:256 of s, which thread 63 writes",
    ),
    "out[t] = s[(t + 32) % 64]; s[t] = 0;": (
        "race",
        "error",
        "thread 0 writes bytes 0:4 of s, which thread 32 reads",
    ),
    "s[t] = t; out[t] = s[t ^ 1];": ("race", "warning", "which thread 1 writes"),
    "if (t == 40) s[0] = 9; out[t] = s[0];": (
        "race",
        "error",
        "thread 0 reads bytes 0:4 of s, which thread 40",
    ),
    "out[t / 2] = t;": ("race", "error", "threads 0 and 1 write different values to bytes 0:4 of out"),
    "s[t] = 0; asc_atomic_add(s + 63, 1);": ("race", "error", "thread 0 updates bytes 252:256 of s"),
    "if (t < 16) asc_syncthreads(); out[t] = 0;": ("deadlock", "error", "only threads 0-15 of 64 reach"),
    "if (t < 20) own = asc_shfl_down(t, 4);": (
        "uninitialized",
        "warning",
        "thread 16 takes its value from thread 20",
    ),
    "out[t + 2] = 0;": (
        "out-of-bounds",
        "error",
        "thread 62 writes bytes 256:260 of out, which has 256 (so too thread 63)",
    ),
    "int a[3]; a[t % 4] = 0;": ("out-of-bounds", "error", "thread 3 writes bytes 12:16 of a, which has 12"),
    "dynamic[t] = 0;": (
        "out-of-bounds",
        "error",
        "thread 8 writes bytes 32:36 of UB, where the array ends at 32",
    ),
    "own = 9 / (t - 7);": ("divide-by-zero", "error", "is zero in thread 7,"),
    "own = t * 40000000;": ("overflow", "warning", "in thread 54, 54 * 40000000 overflows i32"),
    "int u; if (t != 9) u = 1; if (u) own = 0;": ("uninitialized", "error", "in thread 9,"),
    "if (t > 59) return; asc_syncthreads();": ("deadlock", "warning", "the rest have ended"),
}
SOUND = """s[t] = t; asc_syncthreads(); own = s[63 - t]; asc_syncthreads();
s[0] = 5; own += s[0]; asc_syncthreads();
s[t] = t; asc_threadfence_block(); own += s[t ^ 1];
if (t != 7) own /= t - 7;
if (t < 60) out[t + 4] = 1;"""
DECLARED = "__ubuf__ int s[64]; extern __ubuf__ int dynamic[]; int own = 0; s[t] = 1; asc_syncthreads();\n"


def test_each_fault_names_its_threads_and_sound_code_has_none():
    text = kernel(DECLARED + " asc_syncthreads();\n".join([SOUND, *FAULTS]))
    debugger = finished(text, 64, dynamic_ub=32, args={"out": np.zeros(64, np.int32)})
    found = {finding.line: finding for finding in debugger.findings}
    assert len(debugger.findings) == len(FAULTS), debugger.findings
    for code, (kind, severity, words) in FAULTS.items():
        finding = found[line_of(text, code)]
        assert (finding.kind, finding.severity) == (kind, severity), code
        assert words in finding.message, finding.message


def test_blocks_hand_over_by_a_fence_and_an_atomic():
    body = """if (t == 0) {
        parts[blockIdx.x] = blockIdx.x + 1;
        asc_threadfence();
        if (asc_atomic_add(count, 1) == gridDim.x - 1) *out = parts[0] + parts[1] + parts[2];
    }"""
    text, args = (
        kernel(body, "int* out, int* parts, int* count"),
        {"out": [0], "parts": [0] * 3, "count": [0]},
    )
    assert clean(text, 32, grid=(3,), args=args)["out"].array.item() == 6
    race, *_ = finished(
        text.replace("asc_threadfence", "asc_threadfence_block"), 32, grid=(3,), args=args
    ).findings
    assert (race.kind, "Blocks keep no order" in race.fix) == ("race", True)


def test_why_follows_one_thread_through_shuffles_and_shared_memory():
    body = """__ubuf__ int s[64];
    int own = x[t];
    for (int round = 0; round < 3; round++) if (t == 9 + round) own += x[0];
    s[t] = asc_shfl_xor(own, 3);
    asc_syncthreads();
    out[t] = s[63 - t];"""
    debugger = clean(kernel(body, "int* out, int* x"), 64, args={"x": np.arange(64, dtype=np.int32)})
    assert debugger.why("out[2]").inputs() == {("x", (61 ^ 3,))}
    assert debugger.why("out[53]").inputs() == {("x", (9,)), ("x", (0,))}


def test_a_breakpoint_names_a_thread_whose_values_can_then_be_seen_and_set():
    debugger = ptodbg.load(example("divergence"))
    debugger.break_at(16, "threadIdx.x == 26 && n > 100")
    debugger.run()
    debugger.delete()
    assert debugger["n"].array.shape == (64,)
    debugger.thread = 26
    assert debugger["n"].array == 107  # 27, 82, 41, 124, 62, 31, 94, 47, 142, 71, 214, 107
    debugger.set("n", 5)
    debugger.run()
    assert debugger["lengths"].array[[25, 26]].tolist() == [10, 11 + 5]


def test_a_variable_shows_as_warps_by_lanes_with_inactive_threads_set_apart():
    at_the_branch = example("divergence"), "break 14", "continue"
    lines = [" ".join(line.split()) for line in script(*at_the_branch, "print n", width=200).splitlines()]
    assert lines[1].startswith("w0 0 │ (1) 2 (3) 4")
    assert lines[2].startswith("w1 32 │ (33) 34")
    places = " ".join(script(*at_the_branch, "info threads").split())
    assert "1–63 step 2 14 active 2–62 step 2 16 waiting 0 20 waiting" in places
    debugger = ptodbg.load(example("divergence"))
    debugger.until(16)
    debugger.step()
    assert debugger["n"]._contents.just_written.nonzero()[0].tolist() == list(range(2, 64, 2))
    assert "n = 6" in script(*at_the_branch, "thread 5", "print n")
