"""Divergence, pointers and local objects, against the same code run for one thread in Python."""

import numpy as np
import pytest
from threads import clean, finished, kernel, section

import ptodbg

T = np.arange(70)


def collatz(n):
    return 0 if n == 1 else 1 + collatz(n // 2 if n % 2 == 0 else 3 * n + 1)


HELPERS = """
struct Pair { int a, b; };
struct Bag { int count; int items[12]; };
inline int first_factor(int n) { for (int f = 2; f < n; f++) if (n % f == 0) return f; return n; }
inline void bump(int& n, int by) { n += by; }
"""
CASES = {
    "int n = t + 1; r = 0; while (n != 1) { n = n % 2 ? 3 * n + 1 : n / 2; r++; }": lambda t: collatz(t + 1),
    "r = 0; for (int i = 0; i < 20; i++) { if (i == t) break; if (i % 3 == t % 3) continue; r += i; }": (
        lambda t: sum(i for i in range(min(t, 20)) if i % 3 != t % 3)
    ),
    "switch (t % 5) { case 0: r = 7; break; case 1: r = 1; case 2: r = t; break; default: r = -1; }": (
        lambda t: [7, t, t, -1, -1][t % 5]
    ),
    "r = first_factor(t + 2);": lambda t: next(f for f in range(2, t + 3) if (t + 2) % f == 0),
    "r = t && 100 / t > 9;": lambda t: int(0 < t <= 10),
    "r = (t - 35) / 4 * 10 + (t - 35) % 4;": lambda t: int((t - 35) / 4) * 10 + int(np.fmod(t - 35, 4)),
    "uint8_t small = t * 9; r = (small >> 1) + (int8_t)small;": (
        lambda t: (t * 9 % 256 >> 1) + (t * 9 + 128) % 256 - 128
    ),
    "int own[5]; for (int i = 0; i < 5; i++) own[i] = t * i; r = own[t % 5];": lambda t: t * (t % 5),
    "int table[3] = {4, 5, 6}; table[t % 3] = t; r = table[0] + table[2];": (
        lambda t: [t + 6, 10, t + 4][t % 3]
    ),
    "Pair pairs[2] = {{1, 2}, {3, 4}}; pairs[t & 1].b = t; Pair p = pairs[t >> 1 & 1]; r = p.a * p.b;": (
        lambda t: [t, 2, 12, 3 * t][t % 4]
    ),
    "Bag bag{}; bag.items[t % 12] = t; Bag copy = bag; r = copy.items[1] + copy.count;": (
        lambda t: t * (t % 12 == 1)
    ),
    "int x = 1, y = 2; bump(t % 2 ? x : y, t); r = x * 1000 + y;": lambda t: (
        1002 + t * (1000 if t % 2 else 1)
    ),
    "int* p = t % 3 ? a + t : b; p += 1; r = *p + (p - a == t + 1);": lambda t: t + 2 if t % 3 else -1,
    "r = *(int*)((uint64_t)a + 4 * t);": lambda t: t,
    "uint32_t w; auto* h = (uint16_t*)&w; h[0] = t; h[1] = 2; r = w;": lambda t: t + (2 << 16),
    "float f = t; r = *(int*)&f >> 20;": lambda t: int(np.float32(t).view(np.int32)) >> 20,
    "int4 v = ((int4*)a)[t / 4]; r = v.x + v.w;": lambda t: t // 4 * 8 + 3,
}


def test_each_thread_computes_what_it_would_alone():
    body = "\n".join(f"{{ int r; {code} out[{70 * row} + t] = r; }}" for row, code in enumerate(CASES))
    args = {"out": np.zeros((len(CASES), 70), np.int32), "a": np.arange(72, dtype=np.int32), "b": [0, -1]}
    debugger = clean(kernel(body, "int* out, int* a, int* b", HELPERS), 70, args=args)
    for row, (code, alone) in zip(debugger["out"].array, CASES.items(), strict=True):
        assert row.tolist() == [alone(t) for t in T.tolist()], code


def test_indices_in_three_dimensions_and_shared_and_dynamic_ub():
    text = """void on_the_host(std::vector<int>& out) {}
    __global__ void k(int* out) {
        __ubuf__ int fixed[24];
        extern __ubuf__ int dynamic[];
        int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        fixed[t] = threadIdx.x + 10 * threadIdx.y + 100 * threadIdx.z;
        dynamic[t] = 1000 * blockIdx.x + 10000 * blockIdx.y;
        asc_syncthreads();
        out[(blockIdx.y * gridDim.x + blockIdx.x) * 24 + t] = fixed[23 - t] + dynamic[(t + 1) % 24];
    }"""
    debugger = clean(text, (4, 3, 2), grid=(3, 2), dynamic_ub=96, args={"out": np.zeros(144, np.int32)})
    y, x, c, b, a = np.indices((2, 3, 2, 3, 4))
    expected = 10000 * y + 1000 * x + (3 - a) + 10 * (2 - b) + 100 * (1 - c)
    assert debugger["out"].array.tolist() == expected.ravel().tolist()


def test_a_vector_kernel_launches_threads_among_its_own_work():
    text = """using namespace AscendC;
    __simt_vf__ LAUNCH_BOUND(64) inline void reverse(__ubuf__ float* to, __gm__ float* from, uint32_t n) {
        for (uint32_t i = Simt::GetThreadIdx(); i < n; i += Simt::GetThreadNum()) to[i] = from[n - 1 - i];
    }
    __simd_vf__ inline void raise(__ubuf__ float* data, uint32_t n) {
        vector_float v;
        vector_bool mask = asc_update_mask_b32(n);
        asc_loadalign(v, data);
        asc_add_scalar(v, v, 0.5f, mask);
        asc_storealign(data, v, mask);
    }
    __global__ __vector__ void k(__gm__ float* x, __gm__ float* out) {
        __ubuf__ float data[64];
        asc_lock(PIPE_V, 0);
        Simt::VF_CALL<reverse>(Simt::Dim3{24}, data, x, 64);
        asc_vf_call<raise>(data, 64);
        asc_unlock(PIPE_V, 0);
        asc_lock(PIPE_MTE3, 0);
        asc_copy_ub2gm_align(out, data, 256);
        asc_unlock(PIPE_MTE3, 0);
    }"""
    x = np.arange(64, dtype=np.float32)
    assert (clean(text, args={"x": x, "out": 0 * x})["out"].array == x[::-1] + 0.5).all()
    (race,) = finished(
        text.replace("asc_lock(PIPE_MTE3, 0);", "").replace("asc_unlock(PIPE_MTE3, 0);", "")
    ).findings
    assert race.kind == "race"


PTO = section(
    """%zero = arith.constant 0 : index
    %step = arith.constant 3 : index
    %sum = scf.for %n = %zero to %i step %step iter_args(%so_far = %c0) -> (i32) {
      %number = arith.index_cast %n : index to i32
      %more = func.call @odd_or(%number, %t) : (i32, i32) -> i32
      %next = arith.addi %so_far, %more : i32
      scf.yield %next : i32
    }
    %left = scf.while (%w = %sum) : (i32) -> i32 {
      %big = arith.cmpi sgt, %w, %c16 : i32
      scf.condition(%big) %w : i32
    } do {
    ^bb0(%v: i32):
      %half = arith.divsi %v, %c2 : i32
      scf.yield %half : i32
    }
    %own = pto.addptr %out, %i : !pto.ptr<i32, gm> -> !pto.ptr<i32, gm>
    pto.store %left, %own[%zero] : !pto.ptr<i32, gm>, i32""",
    threads="70, 1, 1",
    after="""func.func private @odd_or(%n: i32, %other: i32) -> i32 {
      %odd = arith.trunci %n : i32 to i1
      %r = scf.if %odd -> (i32) { scf.yield %n : i32 } else { scf.yield %other : i32 }
      return %r : i32
    }""",
)


def test_structured_control_flow_diverges_and_goes_backwards():
    def alone(t):
        total = sum(n if n % 2 else t for n in range(0, t, 3))
        while total > 16:
            total //= 2
        return total

    debugger = clean(PTO, args={"out": np.zeros(70, np.int32)})
    end = debugger.position
    for position in (end // 2, 3, end - 9):
        debugger.goto(position)
        debugger.run()
        assert (debugger.position, debugger["out"].array.tolist()) == (end, list(map(alone, range(70))))


def test_values_are_kept_from_one_launch_to_the_next():
    text = """func.func @k(%out: !pto.ptr<i32, gm>) attributes {pto.aicore} {
      %1 = arith.constant 1 : i32
      %8 = arith.constant 8 : i32
      pto.simt_launch @first<<<%8, %1, %1>>>() : () -> ()
      pto.store_vfsimt_info %1, %1, %8 : i32, i32, i32
      func.call @second(%out) : (!pto.ptr<i32, gm>) -> ()
      return
    }
    func.func @first() attributes {pto.simt_entry} {
      %t = pto.get_tid_x : i32
      %square = arith.muli %t, %t : i32
      pto.keep %square {slot = 3 : i64} : i32
      pto.threadfence
      pto.threadfence_block
      pto.syncthreads
      return
    }
    func.func @second(%out: !pto.ptr<i32, gm>) attributes {pto.simt_entry} {
      %kept = pto.resume {slot = 3 : i64} : i32
      %t = pto.get_laneid : i32
      %i = arith.index_cast %t : i32 to index
      pto.stg %kept, %out[%i] l1cache(uncache) : !pto.ptr<i32, gm>, i32
      return
    }"""
    assert clean(text, args={"out": [0] * 8})["out"].array.tolist() == [t * t for t in range(8)]


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        (section("", threads="64, 64, 1"), "constraint", "64×64×1 threads"),
        (
            "__global__ __launch_bounds__(16) void k(int* out) { *out = 1; }",
            "constraint",
            "32 threads are launched",
        ),
        (
            kernel("*out = 0; asc_syncthreads(); while (asc_atomic_cas(out, 0, 1)) {}\n*out = 0;"),
            "unsupported",
            "threads 1-31 spin",
        ),
        (kernel('printf("%n", out);'), "unsupported", "pointers and strings"),
        ("%t = pto.get_tid_x : i32", "constraint", "none runs here"),
        (
            section("%m = memref.alloca() : memref<32xi32>\nmemref.store %t, %m[%i] : memref<32xi32>"),
            "unsupported",
            "differs",
        ),
        (section('pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]'), "unsupported", "in SIMT code"),
    ],
)
def test_what_threads_cannot_do_is_said(text, kind, words):
    (finding,) = finished(text).findings
    assert (finding.kind, words in finding.message) == (kind, True)


def test_a_function_may_be_launched_again_with_more_threads():
    text = """__simt_vf__ inline void mark(__gm__ int* out) {
        int own = 0;
        if (threadIdx.x % 2) { int half = threadIdx.x / 2; own = half + 1; }
        out[threadIdx.x] += own;
    }
    __global__ void k(__gm__ int* out) { for (int n = 2; n < 7; n += 2) asc_vf_call<mark>(dim3(n), out); }"""
    assert clean(text, args={"out": [0] * 6})["out"].array.tolist() == [0, 3, 0, 4, 0, 3]


def test_a_trace_keeps_the_launch_and_the_place_among_divided_threads(tmp_path):
    debugger = ptodbg.loads(
        kernel("int n = t;\nif (t % 3)\nn = -t;\nout[t] = n;"), threads=(7,), dynamic_ub=8
    )
    debugger.until(5)
    debugger.set("n[0]", 50)
    debugger.save(tmp_path / "a.ptotrace")
    again = ptodbg.load(tmp_path / "a.ptotrace")
    again.run()
    assert again["out"].array.tolist() == [50, -1, -2, 3, -4, -5, 6]


def test_threads_print_in_order_and_an_assertion_names_those_that_fail():
    debugger = finished(kernel('if (t % 2) printf("%d of %d\\n", t, blockDim.x);\nassert(t < 3);'), 5)
    assert debugger.output.splitlines() == ["1 of 5", "3 of 5"]
    assert [each.message for each in debugger.findings] == ["this assertion fails in threads 3-4"]
