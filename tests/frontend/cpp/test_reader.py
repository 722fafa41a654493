"""What the reader refuses, how it finds headers and macros, and how its programs step."""

import numpy as np
import pytest

import ptodbg

PAIR = "struct Pair { int a, b; };"
OUTSIDE_THE_SUBSET = {
    "lambda": ("", "auto f = [](int x) { return x; };"),
    "goto": ("", "goto end; end: ;"),
    "range loop": ("", "int a[2] = {}; for (int x : a) out[0] = x;"),
    "if with an initialiser": ("", "if (int n = 1; n) out[0] = n;"),
    "switch with an initialiser": ("", "int n = 0; switch (n++; n) { case 1: out[0] = n; }"),
    "static variable": ("", "static int n = 0;"),
    "pointer moved in a branch": ("", "int a, b; int* p = &a; if (out[0] != 7) p = &b;"),
    "inner braces left out": (PAIR, "Pair ps[2] = {1, 2};"),
    "reference to a chosen item": ("", "int a[2] = {}; int& r = out[0] ? a[0] : a[1];"),
    "copy constructor": ("struct S { int n; S() {} S(const S& s) : n(1) {} };", "S s;"),
    "virtual function": ("struct S { virtual int f() { return 1; } };", "S s;"),
    "destructor": ("struct S { int n; ~S() { n = 0; } };", "S s;"),
    "hidden field": (PAIR + " struct S : Pair { int a; };", "S s;"),
    "specialised function": (
        "template <typename T> int f(T) { return 0; } template <> int f(float) { return 1; }",
        "out[0] = f<float>(1);",
    ),
    "specialised variable": (
        "template <typename T> constexpr int n = 0; template <> constexpr int n<bool> = 1;",
        "out[0] = n<bool>;",
    ),
}


def kernel(before, body):
    return f"{before}\n__global__ void kernel(__gm__ int32_t* out) {{\nout[1] = 5;\n{body}\n}}"


def zeros():
    return {"out": np.zeros(2, np.int32)}


@pytest.mark.parametrize("name", OUTSIDE_THE_SUBSET)
def test_runs_up_to_what_it_does_not_read(name):
    debugger = ptodbg.loads(kernel(*OUTSIDE_THE_SUBSET[name]), args=zeros())
    debugger.run()
    assert [(finding.kind, finding.line) for finding in debugger.findings] == [("unsupported", 4)]
    assert debugger[0].array[1] == 5


def test_a_syntax_error_is_not_run():
    with pytest.raises(ptodbg.Error, match=r"expected|cannot read"):
        ptodbg.loads(kernel("", "int a = (1 + ;"))


def test_local_headers_and_defines(tmp_path):
    (tmp_path / "sizes.h").write_text("#pragma once\nconstexpr int SIZE = 2 * SCALE;\n")
    (tmp_path / "kernel.cpp").write_text(kernel('#include "sizes.h"\n#include <vector>', "out[0] = SIZE;"))
    debugger = ptodbg.load(tmp_path / "kernel.cpp", args=zeros(), defines={"SCALE": "21"})
    debugger.run()
    assert debugger[0].array[0] == 42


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


def test_steps_by_statement_and_back():
    debugger = ptodbg.loads(STEPPED, args=zeros())
    debugger.break_at(6)
    debugger.run()
    debugger.next()
    assert (debugger.line, debugger["b"].array) == (7, 7)
    debugger.break_at(8, when="i == 2")
    debugger.run()
    assert debugger["a"].array == 10
    debugger.step()
    assert debugger["a"].array == 24
    debugger.back()
    assert (debugger.line, debugger["a"].array) == (8, 10)


def test_next_stops_at_a_call_with_no_arguments():
    debugger = ptodbg.loads(kernel("void f() { int a = 1; }", "f();\nout[0] = 1;"), args=zeros())
    debugger.break_at(3)
    debugger.run()
    debugger.next()
    assert debugger.line == 4
    debugger.next()
    assert debugger.line == 5


@pytest.mark.parametrize("indices", ["", "0, 1"])
def test_a_subscript_has_one_index(indices):
    (debugger := ptodbg.loads(kernel("", f"int a[2]; a[{indices}] = 1;"))).run()
    assert [(finding.kind, "indices" in finding.message) for finding in debugger.findings] == [
        ("unsupported", True)
    ]


DOUBLING_MACROS = "#define A0 1+\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40))
DOUBLING_CALLS = "template <int N> __aicore__ void f() { f<N + 1>(); f<N + 2>(); }"


@pytest.mark.parametrize(
    ("before", "body"), [(DOUBLING_MACROS, "int y = A40 1;"), (DOUBLING_CALLS, "f<0>();")]
)
def test_what_grows_without_end_meets_a_limit(before, body, monkeypatch):
    monkeypatch.setattr("ptodbg.frontend.cpp.lowering.MAX_CALLS", 500)
    with pytest.raises(ptodbg.Error, match="ptodbg's limit"):
        ptodbg.loads(kernel(before, body))


def test_packing_that_would_move_fields_is_refused():
    ptodbg.loads(kernel("#pragma pack(push, 8)", ""))
    with pytest.raises(ptodbg.Error, match="packed"):
        ptodbg.loads(kernel("#pragma pack(push, 1)", ""))
    for struct in (
        "struct __attribute__((packed)) S { char c; int i; };",
        "struct S { int i; } __attribute__((aligned(32)));",
    ):
        with pytest.raises(ptodbg.Error, match="packed"):
            ptodbg.loads(kernel(struct, ""))
