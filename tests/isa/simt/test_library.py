"""Warps, atomics, maths and conversions, against Python's own."""

import math

import numpy as np
import pytest
from threads import clean, finished, kernel, rows_of, section

RANDOM = np.random.default_rng(5)
V = RANDOM.integers(-(2**31), 2**31, 64).astype(np.int32)
v = V.tolist()


def warp(t):
    return v[t // 32 * 32 :][:32]


def signed(n, bits=32):
    return (n + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


INTEGERS = {
    "asc_shfl(v[t], 21, 16)": lambda t: v[t // 16 * 16 + 5],
    "asc_shfl_up(v[t], 3, 8)": lambda t: v[t - 3 if t % 8 >= 3 else t],
    "asc_shfl_down(v[t], 3)": lambda t: v[t + 3 if t % 32 < 29 else t],
    "asc_shfl_xor(v[t], 17, 16)": lambda t: v[t ^ 17 if t % 32 >= 16 else t],
    "Simt::WarpShflSync(v[t], 31 - t)": lambda t: warp(t)[(31 - t) % 32],
    "asc_ballot(v[t] < 0)": lambda t: sum(1 << n for n, each in enumerate(warp(t)) if each < 0),
    "asc_all(t != 40) + 2 * asc_any(t == 40) + 4 * Simt::Uni(t > 50)": lambda t: 5 if t < 32 else 2,
    "t % 2 ? asc_activemask() : 0": lambda t: t % 2 * 0xAAAAAAAA,
    "asc_reduce_add(v[t])": lambda t: signed(sum(warp(t))),
    "t % 2 ? asc_reduce_max(v[t]) : asc_reduce_min(v[t])": (
        lambda t: max(warp(t)[1::2]) if t % 2 else min(warp(t)[::2])
    ),
    "laneid() + lanemask_eq() * 0L": lambda t: t % 32,
    "lanemask_lt() | lanemask_gt()": lambda t: signed(~(1 << t % 32)),
    "lanemask_le() & lanemask_ge()": lambda t: signed(1 << t % 32),
    "__mulhi(v[t], v[63 - t])": lambda t: v[t] * v[63 - t] >> 32,
    "__umulhi(v[t], v[63 - t])": lambda t: (v[t] % 2**32) * (v[63 - t] % 2**32) >> 32,
    "__mul64hi(v[t] * 4000000007L, v[0] * 3000000019L)": lambda t: (
        v[t] * 4000000007 * v[0] * 3000000019 >> 64
    ),
    "__umul64hi(v[t], v[1])": lambda t: signed((v[t] % 2**64) * (v[1] % 2**64) >> 64, 64),
    "__mul_i32toi64(v[t], v[2])": lambda t: v[t] * v[2],
    "Simt::UintDiv<uint32_t>(t * 1000, 613566757, 3)": lambda t: t * 1000 // 7,
    "__popc(v[t])": lambda t: (v[t] % 2**32).bit_count(),
    "__clz(t) + 100 * __ffs(t)": lambda t: 32 - t.bit_length() + 100 * (t & -t).bit_length(),
    "__builtin_ffs(t) + 100 * __builtin_popcount(t)": lambda t: (t & -t).bit_length() + 100 * t.bit_count(),
    "__builtin_ctz(t + 1)": lambda t: ((t + 1) & -(t + 1)).bit_length() - 1,
    "__hltx2_mask(make_half2(t, 9), make_half2(5, t))": lambda t: 0xFFFF * (t < 5) + 0xFFFF0000 * (t > 9),
    "(__syncthreads(), asc_dcci_single(v), asc_ldcg(v + t))": lambda t: v[t],
    "cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block()).shfl(t, 2)": (
        lambda t: t // 8 * 8 + 2
    ),
    "cooperative_groups::tiled_partition<4>(cooperative_groups::this_thread_block()).ballot(t > 41)": (
        lambda t: sum(1 << n for n in range(4) if t // 4 * 4 + n > 41)
    ),
    "__brev(uint32_t(t))": lambda t: int(f"{t:032b}"[::-1], 2),
    "__byte_perm(0x33221100, 0x77665544, t * 0x100 + 0x6001)": (
        lambda t: 0x11 * ((6 + t // 16) % 8 << 24 | t % 8 << 16 | 1)
    ),
    "__float2int_rn(t / 2.f) + 100 * __float2int_ru(t / 8.f)": lambda t: (
        round(t / 2) + 100 * math.ceil(t / 8)
    ),
    "__float2uint_rz(t * 1e8f - 1e8f)": lambda t: min(
        max(int(np.float32(t * np.float32(1e8)) - np.float32(1e8)), 0), 2**32 - 1
    ),
    "(int)__half2float(__float2half_rz(2049.f + t))": lambda t: (2049 + t) // 2 * 2,
    "(int)__float2half_rn_sat(t * 1e5f)": lambda t: 65504 * (t > 0),
    "Simt::Cast<int, float, RoundMode::CAST_FLOOR>(-t / 4.f)": lambda t: -t // 4,
    "(int)__high2float(make_half2(1, t) * __float2half2_rn(3))": lambda t: 3 * t,
}


def test_warps_bits_and_conversions():
    rows = rows_of(list(INTEGERS), "int64_t", "int* v", "using namespace AscendC;", 64, v=V)
    for text, alone in INTEGERS.items():
        assert rows[text].tolist() == [alone(t) for t in range(64)], text


def phi(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


MATHS = {
    **{
        f"{name}f(x[t])": getattr(math, name)
        for name in ("exp", "log1p", "sin", "atanh", "sqrt", "erf", "erfc")
    },
    "exp10f(x[t])": lambda x: 10**x,
    "sinpif(9 * x[t]) + 2": lambda x: math.sin(math.pi * 9 * x) + 2,
    "cospif(9 * x[t]) + 2": lambda x: math.cos(math.pi * 9 * x) + 2,
    "tanpif(x[t] / 4)": lambda x: math.tan(math.pi * x / 4),
    "rcbrtf(x[t])": lambda x: x ** (-1 / 3),
    "logbf(x[t])": lambda x: math.frexp(x)[1] - 1,
    "erfcxf(x[t])": lambda x: math.exp(x * x) * math.erfc(x),
    "erff(erfinvf(-x[t]))": lambda x: -x,
    "erfcf(erfcinvf(x[t]))": lambda x: x,
    "normcdff(x[t])": phi,
    "normcdff(normcdfinvf(x[t]))": lambda x: x,
    "tgammaf(x[t])": math.gamma,
    "lgammaf(x[t] + 3)": lambda x: math.lgamma(x + 3),
    "hypotf(x[t], 2) + rhypotf(1, x[t])": lambda x: math.hypot(x, 2) + 1 / math.hypot(1, x),
    "fdimf(x[t], 0.5f)": lambda x: max(x - 0.5, 0),
    "remainderf(x[t], 0.25f)": lambda x: math.remainder(x, 0.25),
    "(nextafterf(x[t], 9) - x[t]) * 1e9f": lambda x: float(np.spacing(np.float32(x))) * 1e9,
    "ldexpf(x[t], 3) + fmaxf(NAN, x[t])": lambda x: 9 * x,
    "[&] { int n; float m = frexpf(x[t], &n); return m + n; }()": lambda x: sum(math.frexp(x)),
    "[&] { float s, c; sincosf(x[t], &s, &c); return s / c; }()": math.tan,
    "Simt::Pow(x[t], 2.5f) + Simt::Abs(-x[t])": lambda x: x**2.5 + x,
}


def test_maths():
    x = RANDOM.uniform(0.05, 0.95, 32).astype(np.float32)
    rows = rows_of(list(MATHS), "float", "float* x", "using namespace AscendC;", x=x)
    for text, function in MATHS.items():
        np.testing.assert_allclose(rows[text], list(map(function, x.tolist())), rtol=2e-6, err_msg=text)


ATOMICS = {
    "add": lambda old, new: old + new,
    "sub": lambda old, new: (old - new) % 2**32,
    "max": max,
    "min": min,
    "and": lambda old, new: old & new,
    "or": lambda old, new: old | new,
    "xor": lambda old, new: old ^ new,
    "exch": lambda old, new: new,
    "inc": lambda old, new: 0 if old >= new else old + 1,
    "dec": lambda old, new: new if old == 0 or old > new else old - 1,
    "cas": lambda old, new: new if old == (new + 1) % 8 else old,
}


def test_atomics_take_turns_in_the_order_of_threads():
    where, given = RANDOM.integers(0, 3, 64, np.uint32), RANDOM.integers(0, 8, 64, np.uint32)
    body = "\n".join(
        f"if (t % 5) old[{64 * row} + t] = asc_atomic_{name}(held + {3 * row} + where[t], "
        f"{'(given[t] + 1) % 8, ' if name == 'cas' else ''}given[t]);"
        for row, name in enumerate(ATOMICS)
    )
    held, old = np.full((len(ATOMICS), 3), 5, np.uint32), np.zeros((len(ATOMICS), 64), np.uint32)
    args = {"held": held.copy(), "old": old.copy(), "where": where, "given": given}
    debugger = clean(kernel(body, ", ".join(f"uint32_t* {name}" for name in args)), 64, args=args)
    for row, update in enumerate(ATOMICS.values()):
        for t in (t for t in range(64) if t % 5):
            old[row, t] = held[row, where[t]]
            held[row, where[t]] = update(int(old[row, t]), int(given[t]))
    assert (debugger["held"].array.tolist(), debugger["old"].array.tolist()) == (held.tolist(), old.tolist())
    assert any("changes what they return" in each.what for each in debugger.assumptions)


def test_the_order_of_atomics_is_said_to_count_only_where_it_does():
    body = """asc_atomic_add(count, 1);
    asc_atomic_add(sum, x[t]);
    int seen = *most, guess;
    do { guess = seen; seen = asc_atomic_cas(most, guess, guess + t); } while (seen != guess);"""
    x = RANDOM.uniform(0, 1, 40).astype(np.float16)
    args = {"count": [0], "sum": np.zeros(1, np.float16), "x": x, "most": [0]}
    debugger = clean(kernel(body, "int* count, half* sum, half* x, int* most"), 40, args=args)
    total = np.float16(0)
    for each in x:
        total += each
    assert [debugger[name].array.item() for name in ("count", "sum", "most")] == [40, total, 780]
    said = " ".join(each.what for each in debugger.assumptions)
    assert ["atomics of line 3" in said, "atomics of line 4" in said] == [False, True]


PTO_INTEGERS = {
    "pto.get_tid_y : i32": lambda t: 0,
    "pto.get_tid_z : i32": lambda t: 0,
    **{
        f"pto.get_block_dim_{axis} : i32": lambda t, n=n: n for axis, n in zip("xyz", (32, 1, 1), strict=True)
    },
    **{f"pto.get_grid_dim_{axis} : i32": lambda t: 1 for axis in "xyz"},
    **{f"pto.get_block_idx_{axis} : i32": lambda t: 0 for axis in "xyz"},
    "pto.get_lanemask_eq : i32": lambda t: signed(1 << t),
    "pto.get_lanemask_lt : i32": lambda t: 2**t - 1,
    "pto.get_lanemask_le : i32": lambda t: signed(2 ** (t + 1) - 1),
    "pto.get_lanemask_gt : i32": lambda t: signed(-(2 ** (t + 1))),
    "pto.get_lanemask_ge : i32": lambda t: -(2**t),
    "pto.vote_ballot %odd : i1 -> i32": lambda t: signed(0xAAAAAAAA),
    "pto.shuffle_idx %v, %c3 {width = 16 : i32} : i32, i32 -> i32": lambda t: v[t // 16 * 16 + 3],
    "pto.shuffle_up %v, %c1 : i32, i32 -> i32": lambda t: v[max(t - 1, 0)],
    "pto.shuffle_down %v, %c1 : i32, i32 -> i32": lambda t: v[min(t + 1, 31)],
    "pto.shuffle_bfly %v, %c2 : i32, i32 -> i32": lambda t: v[t ^ 2],
    "pto.redux_add %t signed : i32 -> i32": lambda t: 496,
    "pto.redux_max %v unsigned : i32 -> i32": lambda t: signed(max(each % 2**32 for each in warp(0))),
    "pto.redux_min %v signed : i32 -> i32": lambda t: min(warp(0)),
    "pto.mulhi %v, %c16 unsigned : i32, i32 -> i32": lambda t: v[t] % 2**32 >> 28,
    "pto.prmt %t, %c0, %sixteens : i32, i32, i32 -> i32": lambda t: t * 0x01010101,
    "pto.convert %f round(a) sat signed : f32 -> i32": lambda t: math.floor(t / 2 + 1),
}
PTO_FLOATS = {
    **{
        f"pto.{name} %f": getattr(np, name)
        for name in ("sqrt", "exp", "log", "sin", "cos", "ceil", "floor", "rint")
    },
    "pto.absf %f": abs,
    "pto.round %f": lambda f: np.floor(f + 0.5),
    "pto.pow %f, %half": np.sqrt,
    "pto.fmin %f, %half": lambda f: 0 * f + 0.5,
    "pto.fmax %f, %half": lambda f: f,
    "pto.fma %f, %f, %half": lambda f: f * f + 0.5,
}
_VALUES = """%v = pto.ldg %in[%i] l2cache(nmfv) : !pto.ptr<i32, gm> -> i32
%odd = arith.trunci %t : i32 to i1
%sixteens = arith.constant 17476 : i32
%half = arith.constant 0.5 : f32
%whole = pto.convert %t round(r) nosat signed : i32 -> f32
%f = math.fma %whole, %half, %half : f32
"""


def test_ptos_own_ops():
    lines = [f"%r{n} = {text}" for n, text in enumerate(PTO_INTEGERS)]
    lines += [f"%s{n} = {text} : f32 -> f32" for n, text in enumerate(PTO_FLOATS)]
    lines += [f"%{name} = pto.vote_{name} %odd : i1 -> i1" for name in ("all", "any", "uni")]
    lines += ["%wide = pto.mul_i32toi64 %v, %v signed : i32, i32 -> i64"]
    lines += [f"%clock{bits} = pto.get_clock{bits} : i{bits}" for bits in (32, 64)]
    debugger = clean(section(_VALUES + "\n".join(lines), "%in: !pto.ptr<i32, gm>"), grid=(1,), args={"in": V})
    for n, (text, alone) in enumerate(PTO_INTEGERS.items()):
        assert np.broadcast_to(debugger[f"%r{n}"].array, 32).tolist() == list(map(alone, range(32))), text
    for n, (text, function) in enumerate(PTO_FLOATS.items()):
        np.testing.assert_allclose(
            debugger[f"%s{n}"].array, function(np.arange(1, 33) / 2), 1e-6, err_msg=text
        )
    assert [debugger[name].array[0] for name in ("all", "any", "uni")] == [False, True, False]
    assert debugger["wide"].array.tolist() == [each * each for each in warp(0)]
    assert not debugger["clock32"].defined.any()


@pytest.mark.parametrize("name", [name for name in ATOMICS if name not in ("inc", "dec")])
def test_ptos_atomics_serve_scalar_code_too(name):
    compared = "%seven, " if name == "cas" else ""
    text = f"""func.func @k(%p: !pto.ptr<i32, gm>, %six: i32, %seven: i32) {{
      %old = pto.atomic_{name} %p, {compared}%six signed : !pto.ptr<i32, gm>, i32 -> i32
      return
    }}"""
    debugger = clean(text, args={"p": [7], "six": 6, "seven": 7})
    assert (debugger["old"].array, debugger["p"].array.item()) == (7, ATOMICS[name](7, 6))


def test_short_vectors_in_pto():
    body = """%pair = pto.load %x[%i] : !pto.ptr<vector<2xf16>, gm> -> vector<2xf16>
    %odd = arith.trunci %t : i32 to i1
    %twice = arith.addf %pair, %pair : vector<2xf16>
    %chosen = arith.select %odd, %twice, %pair : vector<2xf16>
    %old = pto.atomic_add %sum, %chosen : !pto.ptr<vector<2xf16>, gm>, vector<2xf16> -> vector<2xf16>
    %bits = llvm.bitcast %chosen : vector<2xf16> to i32"""
    x = (np.arange(64) % 7).astype(np.float16)
    parameters = "%x: !pto.ptr<vector<2xf16>, gm>, %sum: !pto.ptr<vector<2xf16>, gm>"
    debugger = finished(section(body, parameters), args={"x": x, "sum": x[:2] * 0})
    chosen = x.reshape(32, 2) * np.float16([[1], [2]] * 16)
    assert debugger["sum"].array.tolist() == chosen.sum(0).tolist()
    assert debugger["bits"].array.tolist() == chosen.view(np.int32).ravel().tolist()


def test_a_fragment_lasts_from_one_section_to_the_next():
    text = """func.func @k(%out: !pto.ptr<f32, gm>) {
      %two = arith.constant 2 : i32
      %fragment = llvm.alloca %two x f32 {pto.persistent} : (i32) -> !llvm.ptr
      pto.section.simt<<<4, 1, 1>>> {
        %t = pto.get_tid_x : i32
        %f = arith.sitofp %t : i32 to f32
        %second = llvm.getelementptr %fragment[1] : (!llvm.ptr) -> !llvm.ptr, f32
        llvm.store %f, %second : f32, !llvm.ptr
      }
      pto.section.simt<<<4, 1, 1>>> {
        %t = pto.get_tid_x : i32
        %one = arith.constant 1 : i32
        %pair = llvm.load %fragment : !llvm.ptr -> vector<2xf32>
        %own = llvm.extractelement %pair[%one : i32] : vector<2xf32>
        %base = pto.castptr %out : !pto.ptr<f32, gm> -> i64
        %start = llvm.inttoptr %base : i64 to !llvm.ptr<1>
        %to = llvm.getelementptr %start[%t] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
        llvm.store %own, %to : f32, !llvm.ptr<1>
      }
      return
    }"""
    assert clean(text, args={"out": [9] * 4})["out"].array.tolist() == [0, 1, 2, 3]


def test_groups_of_the_threads_that_take_a_branch():
    def peers(t):
        return [each for each in range(t // 32 * 32, t // 32 * 32 + 32) if each % 3]

    def beside(t, by):
        rank = peers(t).index(t) + by
        return peers(t)[rank] if 0 <= rank < len(peers(t)) else t

    group = "coalesced_threads()"
    cases = {
        f"{group}.thread_rank() + 100 * {group}.size()": lambda t: peers(t).index(t) + 100 * len(peers(t)),
        f"{group}.shfl(t, 5)": lambda t: peers(t)[5],
        f"{group}.shfl_up(t, 2) + 100 * {group}.shfl_down(t, 3)": lambda t: (
            beside(t, -2) + 100 * beside(t, 3)
        ),
        f"{group}.ballot(t % 2)": lambda t: sum(each % 2 << n for n, each in enumerate(peers(t))),
        f"{group}.all(t != 40) + 2 * {group}.any(t == 40)": lambda t: 1 if t < 32 else 2,
        f"binary_partition({group}, t % 2).shfl(t, 0)": lambda t: next(e for e in peers(t) if e % 2 == t % 2),
        f"tiled_partition({group}, 4).shfl(t, 0)": lambda t: peers(t)[peers(t).index(t) // 4 * 4],
        "tiled_partition<4>(tiled_partition<16>(this_thread_block())).meta_group_rank()": lambda t: (
            t % 16 // 4
        ),
    }
    texts = [f"t % 3 ? {text} : 0" for text in cases]
    rows = rows_of(texts, "int64_t", "int* v", "using namespace cooperative_groups;", 64, v=V)
    for text, alone in zip(texts, cases.values(), strict=True):
        assert rows[text].tolist() == [alone(t) if t % 3 else 0 for t in range(64)], text
