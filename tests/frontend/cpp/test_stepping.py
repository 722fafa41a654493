"""Stepping by statement, with the source's names."""

import re

import numpy as np
import pytest
from support import script

import ptodbg
from ptodbg.frontend.cpp.phrases import phrase_at

STEPPED = """int twice(int x) {
    return 2 * x;
}
__global__ void kernel(__gm__ int32_t* out) {
    int a = 3;
    int b = twice(a) + 1;
    for (int i = 0; i < 3; i++) {
        a += b * i;
    }
    out[0] = a;
}"""
MEMBERS = """struct Tiling { int32_t count; float scale; };
class Base { protected: int32_t done = 0; };
class Op : Base {
    const __gm__ Tiling* tiling;
public:
    void Init(GM_ADDR bytes) { tiling = (const __gm__ Tiling*)bytes; }
    void Process(__gm__ int32_t* out) {
        constexpr int step = 2;
        auto advance = [&](int by) {
            done += by;
        };
        advance(step * tiling->count);
        out[0] = done;
    }
};
__global__ void kernel(__gm__ int32_t* out, GM_ADDR bytes) {
    Op op;
    op.Init(bytes);
    op.Process(out);
}"""


def load(text, line=None):
    args = {"out": np.zeros(2, np.int32)} | ({"bytes": np.array([7, 0], np.int32)} if text is MEMBERS else {})
    debugger = ptodbg.loads(text, args=args)
    if line:
        debugger.break_at(line)
        debugger.run()
    return debugger


def lines(debugger, move):
    seen = []
    while not debugger.finished:
        move()
        seen.append(debugger.line)
    return seen[:-1]


def test_step_stops_at_each_statement():
    debugger = load(STEPPED)
    assert lines(debugger, debugger.step) == [5, 6, 2, 6, 7, 7, *[8, 7, 7] * 3, 10, 11]


def test_next_passes_over_calls():
    debugger = load(MEMBERS)
    assert lines(debugger, debugger.next) == [17, 18, 19, 20]


def test_steps_by_statement_and_back():
    debugger = load(STEPPED, 6)
    debugger.next()
    assert (debugger.line, debugger["b"].array) == (7, 7)
    debugger.break_at(8, when="i == 2")
    debugger.run()
    assert debugger["a"].array == 10
    debugger.step()
    assert debugger["a"].array == 24
    debugger.back()
    assert (debugger.line, debugger["a"].array) == (8, 10)


def test_a_simple_statement_takes_few_steps():
    debugger = load(STEPPED, 8)
    before = debugger.position
    debugger.step()
    assert debugger.position - before == 2


def test_members_and_captures_have_their_names():
    debugger = load(MEMBERS, 13)
    assert [debugger[name].array for name in ("done", "this->done", "tiling->count")] == [14, 14, 7]
    assert load(MEMBERS, 10)["by"].array == 14


def test_structured_bindings_have_their_names():
    text = """struct P { long a, b; };
    __global__ void k(__gm__ int* out) { P p = {1, 2}; auto [a, b] = p; auto& [c, d] = p; d = 5;
    out[0] = a + b + p.b; }"""
    debugger = load(text, 3)
    assert [debugger[name].array for name in "abcd"] == [1, 2, 1, 5]


def test_a_struct_is_printed_by_its_members():
    shown = script(MEMBERS, "b 13", "c", "p *tiling", args={"bytes": np.array([7, 0], np.int32)})
    assert [line.split()[:2] for line in shown.splitlines()] == [["tiling.count", "7"], ["tiling.scale", "0"]]


def test_the_call_stack():
    shown = script(MEMBERS, "b 10", "c", "where", args={"bytes": {"count": 1, "scale": 2}})
    rows = [line.split()[1:] for line in shown.splitlines()]
    assert rows == [["operator()", "<text>:10"], ["Process", "<text>:12"], ["kernel", "<text>:19"]]


def test_the_call_stack_says_half():
    text = "template <class T> void f(T x) {\nx += 1;\n}\n__global__ void k() { f((half)1); }"
    assert "f<half>" in script(text, "b 2", "c", "where")


def test_set_changes_what_follows_and_refuses_a_constant():
    debugger = load(MEMBERS, 12)
    debugger.set("done", 100)
    with pytest.raises(ptodbg.Error, match="built into the code"):
        debugger.set("step", 3)
    debugger.run()
    assert debugger["out"].array[0] == 114


def test_why_speaks_in_the_sources_terms():
    shown = script(STEPPED, "c", "why out[0]", height=60)
    assert "b * i" in shown
    assert not any(word in shown for word in ("cpp.", "%", "arith"))


def test_a_callers_variable_is_not_mistaken_for_a_conversion_of_it():
    text = "void f(float x) {\nx += 1;\n}\n__global__ void k() {\nint n = 300;\nf((int8_t)n);\n}"
    debugger = ptodbg.loads(text)
    debugger.break_at(2)
    debugger.run()
    assert debugger["n"].array == 300


def test_at_the_end_a_name_means_the_argument_and_not_what_shadowed_it():
    text = """void f(int n) {}
    __global__ void k(__gm__ int* out, int n) {
        out[0] = n;
        { int n = 99; __gm__ int* next = out + 1; { __gm__ int* out = next; out[0] = n; } }
        f(7);
    }"""
    debugger = ptodbg.loads(text, args={"out": np.zeros(3, np.int32), "n": 5})
    debugger.run()
    assert (debugger["n"].array, debugger["out"].array.tolist()) == (5, [5, 99, 0])


@pytest.mark.parametrize(
    ("marked", "phrase"),
    [
        ("if (!@f(a, b))", "f(a, b)"),
        ("x = -@a[i] * 2;", "a[i]"),
        ("x = @-a[i] * 2;", "-a[i]"),
        ("x = ~p->@q;", "p->q"),
        ("x = (int)@f(y);", "f(y)"),
        ("x = -(*p).@q;", "(*p).q"),
        ("x = f(-y).@q;", "f(-y).q"),
        ("x = -a @* (int)b;", "-a * (int)b"),
    ],
)
def test_a_value_is_not_named_after_what_is_done_to_it_later(marked, phrase):
    assert phrase_at(marked.replace("@", ""), marked.index("@")) == phrase


def test_what_a_macro_computes_on_the_way_is_not_called_its_value():
    text = """#define CEIL(a, b) (((a) + (b) - 1) / (b))
    __global__ void k(__gm__ int* out, int n) { out[0] = CEIL(n, 4) * n; }"""
    shown = script(text, "c", "why out[0]", args={"n": 9}, height=60)
    assert re.findall(r"(part of )?CEIL\(n, 4\) = (\d+)", shown) == [
        ("", "3"),
        ("part of ", "12"),
        ("part of ", "13"),
    ]


def test_a_constant_that_is_built_in_is_not_said_to_be_missing():
    debugger = ptodbg.loads("constexpr int N = 4;\n__global__ void k(__gm__ int* out) { out[0] = N; }")
    with pytest.raises(ptodbg.Error, match="built into the code"):
        debugger["N"]


def test_a_call_that_is_not_modelled_is_quoted_with_its_line():
    shown = script("__global__ void k() {\nno_such_intrinsic(1, 2);\n}", "c")
    assert "2 │ no_such_intrinsic(1, 2);" in shown
