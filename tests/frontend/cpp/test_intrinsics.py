import numpy as np
import pytest
from support import attempt, only_finding, run, valid_part

from ptodbg.isa.define.declarations import TILE_CALLS
from ptodbg.isa.define.records import all_records, records_of

TREMS_EXAMPLE = """#include <pto/pto-inst.hpp>

using namespace pto;

void example() {
  using TileT = Tile<TileType::Vec, float, 16, 16>;
  TileT x, out;
  Tile<TileType::Vec, float, 16, 16> tmp;
  TREMS(out, x, 3.0f, tmp);
}
"""
X = np.arange(128, dtype=np.float32).reshape(8, 16) - 40


def kernel(body):
    return f"""#include <pto/pto-inst.hpp>
using namespace pto;
using T = Tile<TileType::Vec, float, 8, 16>;
using Open = Tile<TileType::Vec, float, 8, 16, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
using G = GlobalTensor<float, Shape<1, 1, 1, 8, 16>, Stride<128, 128, 128, 16, 1>>;
__global__ AICORE void kernel(__gm__ float* out, __gm__ float* in) {{
  G x(in), y(out);
  T a, b, tmp;
  {body}
}}
"""


def output(body, x=X, target="a5", blocks=1):
    debugger = run(kernel(body), target, blocks, out=np.zeros_like(x), **{"in": x})
    return debugger["out"].array.reshape(x.shape)


@pytest.mark.parametrize("target", ["a5", "a2a3"])
def test_the_manuals_example_runs_as_pasted(target):
    assert attempt(TREMS_EXAMPLE, target).findings == []


def test_a_tile_parameter_is_an_input():
    text = "using T = pto::Tile<pto::TileType::Vec, float, 8, 16>; void f(T& b, T& a) { pto::TNEG(b, a); }"
    assert (valid_part(run(text, a=X)["b"]) == -X).all()


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("TREMS(b, a, 3.0f, tmp);", X % 3),
        ("TADDS(tmp, a, 1); TSUB(b, a, tmp);", X * 0 - 1),
        ("TDIVS(b, a, 4);", X / 4),
        ("TEXPANDS(tmp, 4); TDIVS(b, 2, tmp);", X * 0 + 0.5),
        ("TMULS(tmp, a, 0.25f); TCVT(b, tmp, RoundMode::CAST_FLOOR);", np.floor(X / 4)),
        (
            "Tile<TileType::Vec, uint8_t, 8, 32, BLayout::RowMajor, 8, 2> m;"
            "TCMPS(m, a, 5, CmpMode::LT); TSELS(b, m, a, tmp, 9);",
            np.where(X < 5, X, 9),
        ),
        (
            "Tile<TileType::Vec, float, 8, 1, BLayout::ColMajor> s;"
            "TROWSUM(s, a, tmp); TROWEXPANDSUB(b, a, s);",
            X - X.sum(1, keepdims=True),
        ),
        ("TMOV(b, a); b.SetValue(0, a.GetValue(1) + T::Numel);", np.where(X == -40, 89, X)),
        ("T t[2]; for (int i = 0; i < 2; i++) TADDS(t[i], a, i); TMUL(b, t[0], t[1]);", X * (X + 1)),
        ("T c = a; TASSIGN(c, 0); TEXPANDS(c, 0); TMOV(b, a);", X),
        ("TASSIGN<0x400>(b); TASSIGN(tmp, 0x400); TABS(tmp, a);", abs(X)),
        (
            "TMOV(b, a); Tile<TileType::Vec, float, 1, 16> row; TSUBVIEW(row, b, 7, 0); TEXPANDS(row, 0);",
            np.where(X < 72, X, 0),
        ),
    ],
)
def test_calls(calls, expected):
    assert (output(f"TLOAD(a, x); {calls} TSTORE(y, b);") == expected).all()


@pytest.mark.parametrize(("option", "expected"), [("", 0), ("<RemSAlgorithm::HIGH_PRECISION>", 1)])
def test_a_template_argument_picks_the_algorithm(option, expected):
    body = f"TLOAD(a, x); TREMS{option}(b, a, 3, tmp); TSTORE(y, b);"
    assert (output(body, np.full_like(X, 1e10)) == expected).all()


def test_a_global_tensor_takes_a_plain_pointer():
    assert (output("G from(const_cast<float*>(in)); TLOAD(a, from); TSTORE(y, a);") == X).all()


def test_an_atomic_store_adds():
    assert (output("TLOAD(a, x); TSTORE(y, a); TSTORE<T, G, AtomicType::AtomicAdd>(y, a);") == 2 * X).all()


@pytest.mark.parametrize(
    "tensor",
    [
        "GlobalTensor<float, Shape<1, 1, 1, -1, -1>, Stride<1, 1, 1, -1, 1>>"
        " from(in, {3, 5}, {16}), to(out, {3, 5}, {16})",
        "GlobalTensor<float, TileShape2D<float>, BaseShape2D<float, 8, 16>>"
        " from(in, {3, 5}), to(out, {3, 5})",
    ],
)
def test_dynamic_shapes_and_valid_regions(tensor):
    body = f"{tensor}; Open c(3, 1); c.SetValidCol(c.GetValidRow() + 2); TLOAD(c, from); TSTORE(to, c);"
    expected = np.zeros_like(X)
    expected[:3, :5] = X[:3, :5]
    assert (output(body) == expected).all()


def test_each_block_moves_a_tensor_to_its_part():
    body = """TASSIGN(x, in + 128 * get_block_idx()); TASSIGN(y, y.data() + 128 * get_block_idx());
    TLOAD(a, x); SYNCALL(); TSTORE(y, a);"""
    x = np.vstack([X, -X])
    assert (output(body, x, blocks=2) == x).all()


@pytest.mark.parametrize("target", ["a5", "a2a3"])
def test_matmul(target):
    body = """using Square = GlobalTensor<float, TileShape2D<float, 16, 16>, BaseShape2D<float, 16, 16>>;
    Square from(in), to(out);
    Tile<TileType::Mat, float, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> m;
    TileLeft<float, 16, 16> l; TileRight<float, 16, 16> r; TileAcc<float, 16, 16> c;
    TLOAD(m, from); TMOV(l, m); TMOV(r, m); TMATMUL(c, l, r); TMATMUL_ACC(c, l, r); TSTORE(to, c);"""
    x = np.vstack([X, -X]) % 7
    assert (output(body, x, target) == 2 * x @ x).all()


def test_merging_counts_what_each_list_gave():
    body = """Tile<TileType::Vec, float, 1, 8> p, q; Tile<TileType::Vec, float, 1, 16> m, t;
    TEXPANDS(p, 1); TEXPANDS(q, 2); TEXPANDS(t, 0); MrgSortExecutedNumList n;
    TMRGSORT<decltype(m), decltype(t), decltype(p), decltype(q), true>(m, n, t, p, q);
    out[0] = n.mrgSortList0; out[1] = n.mrgSortList1;"""
    assert output(body)[0, :2].tolist() == [0, 4]


def test_trandom_is_philox():
    body = """Tile<TileType::Vec, uint32_t, 1, 256> r; TRandomKey key = {0, 0}; TRandomCounter counter = {};
    TRANDOM(r, key, counter); out[0] = r.GetValue(0) == 0x6627e8d5;"""
    assert output(body)[0, 0] == 1


@pytest.mark.parametrize(
    "body",
    [
        """TLOAD(a, x); set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
        TNEG(b, a); pipe_barrier(PIPE_ALL); TSTORE(y, b);""",
        """Event<Op::TLOAD, Op::TNEG> loaded; Event<Op::TNEG, Op::TSTORE_VEC> done;
        loaded = TLOAD(a, x); done = TNEG(b, a, loaded); TSTORE(y, b, done);""",
        """Event<Op::TLOAD, Op::VECTOR> loaded = TLOAD(a, x); TSYNC(loaded); TNEG(b, a);
        PtoSetWaitFlag<PIPE_V, PIPE_MTE3>(); TSTORE(y, b); TSYNC<Op::TSTORE_VEC>();""",
    ],
)
def test_flags_and_events(body):
    assert (output(body) == -X).all()


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("Event<Op::TLOAD, Op::TNEG> e, f; e = TLOAD(a, x); TNEG(b, a, e, f);", "deadlock", "EVENT_ID1"),
        ("TASSIGN(a, 256 * 1024);", "capacity", "a takes bytes"),
        ("Tile<TileType::Vec, float, 8, 3> c;", "constraint", "32-byte"),
        ("T c(3, 5);", "constraint", "DYNAMIC"),
        ("TSYNC<Op::TADD>();", "constraint", "MTE2"),
        ("TileShape2D<float, 16, 16, Layout::NCHW> s(16, 16);", "unsupported", "this layout"),
        ("TADD(b, a);", "unsupported", "no TADD"),
        ("TCVT<false>(b, a, RoundMode::CAST_RINT);", "unsupported", "need_set_ctrl"),
        ("TCVT(b, a, (RoundMode)get_block_idx());", "unsupported", "RoundMode"),
        ("Event<Op::TMOV_A2V, Op::TADD, false> e;", "unsupported", "cube core"),
    ],
)
def test_findings(body, kind, words):
    finding = only_finding(kernel(body))
    assert (finding.kind, words in finding.message) == (kind, True)


def test_the_table_names_only_real_instructions_and_operands():
    all_records()
    for name, overloads in TILE_CALLS.items():
        for form in overloads:
            roles = {role for each in form.roles for role in each.lstrip("&~").split("=")}
            assert any(roles <= {*r.signature.parameters} for r in records_of(form.op)) or name == "TMRGSORT"
