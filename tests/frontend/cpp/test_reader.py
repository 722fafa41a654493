"""What the reader refuses, and how it finds entries, headers and macros."""

import time
import zipfile

import numpy as np
import pytest
from support import attempt, only_finding, run

import ptodbg
from ptodbg.frontend.cpp import clang, library
from ptodbg.launch.sources import check
from ptodbg.program.source import Source


def kernel(before, body):
    return f"{before}\n__global__ void kernel(__gm__ int32_t* out) {{\nout[1] = 5;\n{body}\n}}"


def zeros():
    return {"out": np.zeros(2, np.int32)}


def result(program, **options):
    load = ptodbg.loads if isinstance(program, str) else ptodbg.load
    (debugger := load(program, args=zeros(), **options)).run()
    assert debugger.findings == []
    return debugger[0].array[0]


@pytest.mark.parametrize("architecture", [2201, 3510])
def test_the_whole_library_compiles(architecture):
    text = f"#define __NPU_ARCH__ {architecture}\n{library.header_for(library._by_name())}"
    assert clang.compile_files({"/all.cpp": text}, "/all.cpp")[1] == []


@pytest.mark.parametrize(
    ("text", "instruction"),
    [
        ("void Made(const Info& info = {});", "Made"),
        ("void Made(Info info = {1, 2},\n    int more = int{});", "Made"),
        ("void Made(const Info& info = {}) { Other(info); }", None),
        ("void Made() {};", None),
    ],
)
def test_braces_in_a_default_argument_are_no_body(text, instruction):
    assert [each.instruction for each in library._split("AscendC", text)] == [instruction]


def test_the_library_has_only_what_is_mentioned():
    assert "LoadAlign" not in library.header_for(["DataCopyPad"])


@pytest.mark.parametrize(
    ("before", "body", "words"),
    [
        ("", "AscendC::Unheard(out);", "Unheard"),
        ("", "AscendC::Novelty<int> n; n.use();", "Novelty"),
        ("struct Op { Novelty n; void f() { n.use(); } };", "Op op; op.f();", "Novelty"),
        ("struct Tiling {};", "REGISTER_NOVELTY(Tiling);", "REGISTER_NOVELTY"),
        ("void elsewhere(int);", "elsewhere(1);", "elsewhere is only declared"),
        ("", "out[0] = *new int(3);", "`new`"),
        ("", "__int128 wide = out[1];", "128"),
        ("", 'asm volatile("bar.all");', "assembly"),
        ("int f(int n) { return n ? f(n - 1) : 0; }", "out[0] = f(99);", "recursion"),
    ],
)
def test_runs_up_to_what_it_does_not_model(before, body, words):
    debugger = attempt(kernel(before, body), **zeros())
    assert [(f.kind, words in f.message) for f in debugger.findings] == [("unsupported", True)]
    assert debugger[0].array[1] == 5


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("int a = (1 + ;", "expected expression"),
        ("out[0] = lenght;", "undeclared identifier 'lenght'"),
        ("const int n = 1; n = 2;", "const-qualified"),
        ('static_assert(sizeof(int) == 3, "odd");', "odd"),
    ],
)
def test_a_compile_error_is_clangs_at_its_line(body, words):
    with pytest.raises(ptodbg.Error, match=rf":4:\d+: error: .*{words}.*\[syntax\]"):
        ptodbg.loads(kernel("", body))


def test_an_error_that_is_never_reached_does_not_stop_the_run():
    before = """#include <vector>
    #include "acl/acl.h"
    void broken() { int a = (1 + ; }
    static bool read(const std::string& name, aclrtStream stream) { std::ifstream file(name); return true; }
    template <typename T> void choose(T) { if (sizeof(T) == 3) Unheard(); }"""
    host = "\nint main() { std::vector<int> v; kernel<<<1, nullptr, stream>>>(v.data()); }"
    assert result(kernel(before, "choose(1); out[0] = 3;") + host) == 3


@pytest.mark.parametrize(
    "statement",
    [
        "if (no) Unheard();",
        "if (!no) {} else Unheard();",
        "if (!no) {} else if (Unheard()) {} else {}",
        "if (no) for (int i = 0; i < Unheard(); i++) {}",
        "if (no) do Unheard(); while (Unheard());",
        "switch (no) { case 1: auto n = Unheard(); n++; break; default: ; }",
        "auto f = [&] { Unheard(); };",
        "if (no) { UNHEARD(no, { log(1); }); }",
    ],
)
def test_what_follows_a_call_that_is_lacking_still_runs_if_the_call_does_not(statement):
    assert result(kernel("", f"int no = 0; {statement} out[0] = 3;")) == 3


def test_check_looks_at_every_kernel():
    text = "__global__ void a() { Unheard(); }\n__global__ void b() { AscendC::Reg::RegTensor<double> r; }"
    assert [(f.kind, f.line) for f in check(Source("k.asc", text))] == [("unsupported", 1), ("constraint", 2)]


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("int n = 1 << 30; out[0] = n * 4;", "overflow", "1073741824 * 4 overflows i32"),
        ("int n = 32; out[0] = 1 << n;", "overflow", "shifted by 0 to 31"),
        ("int n = 0; int q = 1 / n;", "divide-by-zero", "n is zero"),
        ("int n; if (out[1] == 0) n = 1; int m = n + 1;", "uninitialized", "n is read"),
        ("__gm__ int* p = nullptr; *p = 1;", "out-of-bounds", "null pointer"),
        ("out[0] = *(__gm__ int*)0x100;", "out-of-bounds", "unallocated"),
        ("int a[2] = {}; a[out[1]] = 1;", "out-of-bounds", "bytes 20:24 of a"),
        ("struct { int n; } s[2] = {}; s[out[1]].n = 1;", "out-of-bounds", "bytes 20:24 of s"),
    ],
)
def test_undefined_behaviour_is_found(body, kind, words):
    finding = attempt(kernel("", body), **zeros()).findings[0]
    assert (finding.kind, finding.line, words in finding.message) == (kind, 4, True)


def test_unsigned_arithmetic_wraps_in_silence():
    assert result(kernel("", "uint32_t n = 0; out[0] = (n - 1) >> 28;")) == 15


def test_a_cast_may_change_the_address_space():
    assert result(kernel("", "void* p = out; *reinterpret_cast<__gm__ int*>(p) = 3;")) == 3


def test_headers_are_found_beside_their_includer_and_travel_in_a_trace(tmp_path):
    for name, value in {"a": 1, "b": 20}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.h").write_text('#include "config.h"\n#include "../once.h"')
        (tmp_path / name / "config.h").write_text(f"constexpr int {name} = {value} * SCALE;")
    (tmp_path / "once.h").write_text("#pragma once\nconstexpr int once = 100;")
    (tmp_path / "named.h").write_text("constexpr int named = 1000;")
    (tmp_path / "b" / "pto").mkdir()
    (tmp_path / "b" / "pto" / "pto-inst.hpp").write_text("#error the vendor's")
    includes = (
        '#include "a/a.h"\n#include <b.h>\n#include <pto/pto-inst.hpp>\n#define H "named.h"\n#include H'
    )
    (file := tmp_path / "k.cpp").write_text(kernel(includes, "out[0] = a + b + once + named;"))
    options = {"defines": {"SCALE": "2"}, "includes": [str(tmp_path / "b")]}
    assert result(file, **options) == 1142
    ptodbg.load(file, args=zeros(), **options).save(trace := tmp_path / "k.ptotrace")
    (tmp_path / "once.h").unlink()
    (debugger := ptodbg.load(trace)).run()
    assert debugger[0].array[0] == 1142


def test_a_trace_reads_no_other_file(tmp_path):
    (header := tmp_path / "outside.h").write_text("#define VALUE 1")
    ptodbg.loads(kernel("", ""), args=zeros()).save(trace := tmp_path / "k.ptotrace")
    before = f'#define H "{header}"\n#if __has_include(H)\n#include H\n#endif\n#include "{header}"\n'
    before += "#ifndef VALUE\n#define VALUE 2\n#endif"
    with zipfile.ZipFile(trace) as old, zipfile.ZipFile(changed := tmp_path / "c.ptotrace", "w") as new:
        for name in old.namelist():
            new.writestr(name, kernel(before, "out[0] = VALUE;") if name == "program.txt" else old.read(name))
    (debugger := ptodbg.load(changed)).run()
    assert debugger[0].array[0] == 2


def test_a_missing_header_is_named():
    with pytest.raises(ptodbg.Error, match=r":1:.*'my_config.h' file not found"):
        ptodbg.loads(kernel('#include "my_config.h"', ""))


def test_comments_may_be_in_gbk(tmp_path):
    (file := tmp_path / "k.asc").write_bytes(kernel("// 每核", "/* 处理 */ out[0] = 7;").encode("gbk"))
    assert result(file) == 7


ENTRIES = """namespace ops { template <typename T, int N> void fill(__gm__ T* out) { out[0] = N; } }
template <int N> void twin(__gm__ int* out, int extra) { out[0] = N + extra; }
template <int N> __global__ void twin(__gm__ int* out) { twin<N>(out, 10); }
#define MAKE(name) extern "C" __global__ void name(__gm__ int* out) { out[0] = 4; }
MAKE(made)
"""


@pytest.mark.parametrize(("entry", "expected"), [("fill<int32_t, 2>", 2), ("twin<3>", 13), ("made", 4)])
def test_entries(entry, expected):
    assert result(ENTRIES, entry=entry) == expected


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (None, "made, twin"),
        ("fill", "'fill<T, N>'"),
        ("twine", "Did you mean twin"),
        ("fill<1, 2>", "does not fit"),
    ],
)
def test_an_entry_that_cannot_be_chosen(entry, words):
    with pytest.raises(ptodbg.Error, match=words):
        ptodbg.loads(ENTRIES, entry=entry)


def test_macros_may_make_kernels_with_their_launchers():
    text = """#define MAKE(N, T) __global__ void run_##N(__gm__ int* out) { T n = 6; out[0] = n; } \\
        void launch_##N(int* out, void* stream) { run_##N<<<1, nullptr, stream>>>(out); }
    MAKE(bad, Unheard)
    MAKE(good, int)
    """
    assert result(text, entry="run_good") == 6
    with pytest.raises(ptodbg.Error, match="Unheard"):
        ptodbg.loads(text, entry="run_bad")


def test_a_snippets_free_names_are_its_inputs():
    text = """AscendC::Reg::RegTensor<uint32_t> reg;
    auto mask = AscendC::Reg::CreateMask<uint32_t>();
    for (int i = 0; i < 2; i++) {
        AscendC::Reg::LoadAlign(reg, src + 64 * i);
        AscendC::Reg::Adds(reg, reg, step, mask);
        AscendC::Reg::StoreAlign(dst + 64 * i, reg, mask);
    }"""
    source = np.arange(128, dtype=np.uint32)
    assert (run(text, src=source, dst=source * 0, step=3)["dst"].array == source + 3).all()


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_gm_addr_takes_bytes(dtype):
    text = "__global__ void k(GM_ADDR x, __gm__ int32_t* out) { out[0] = ((__gm__ int32_t*)x)[1]; }"
    x = np.array([3 << 32, 5], dtype)
    assert run(text, x=x, **zeros())["out"].array[0] == x.view(np.int32)[1]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("out[0] = ((__gm__ int32_t*)x)[1];", 7),
        ("auto second = [](__gm__ uint8_t* p) { return ((__gm__ int32_t*)p)[1]; }; out[0] = second(x);", 7),
        ("auto* words = reinterpret_cast<__gm__ int32_t*>(x + 4); out[0] = words[out[1]];", 7),
        ("out[0] = x[2];", 9),
    ],
)
def test_a_pointer_to_bytes_converts_integers_only_if_it_is_never_cast(body, expected):
    text = f"__global__ void k(__gm__ uint8_t* x, __gm__ int32_t* out) {{ {body} }}"
    assert run(text, x=np.array([5, 7, 9], np.int32), out=np.zeros(2, np.int32))["out"].array[0] == expected


@pytest.mark.parametrize("parameter", ["Tiling t", "const __gm__ Tiling& t"])
def test_a_struct_parameter_is_its_bytes(parameter):
    text = f"""struct Tiling {{ int16_t a; int32_t sizes[10]; }};
    __global__ void k(__gm__ int32_t* out, {parameter}) {{ out[0] = t.a + t.sizes[t.a]; }}"""
    debugger = run(text, t=np.arange(2, 13, dtype=np.int32), **zeros())
    assert (debugger["out"].array[0], debugger["t.sizes[9]"].array) == (7, 12)


def test_a_parameter_that_moves_still_names_its_argument_at_the_end():
    assert run(kernel("", "*out++ = 4;"), **zeros())["out"].array.tolist() == [4, 5]


@pytest.mark.parametrize(("target", "expected"), [("a2a3", 220), ("a5", 310)])
def test_the_targets_macros(target, expected):
    body = f"#if defined(__DAV_C{expected}_VEC__)\nout[0] = __CCE_AICORE__;\n#endif"
    assert result(f"__global__ void kernel(__gm__ int32_t* out) {{\n{body}\n}}", target=target) == expected


def test_block_idx_is_a_variable_that_a_kernel_may_hide():
    body = "out[32 * block_idx] = block_num; { int block_idx = 7; out[1] = block_idx; }"
    out = run(kernel("", body).replace("out[1] = 5;", ""), blocks=1, out=np.zeros(64, np.int32))["out"]
    assert out.array[:2].tolist() == [1, 7]


def test_guards_make_a_mixed_launch():
    text = """__global__ void k(__gm__ int32_t* out) {
    #ifdef __DAV_CUBE__
        out[0] = 1;
    #endif
        if ASCEND_IS_AIV { out[32 + 32 * get_subblockid()] = 2; }
    }"""
    assert run(text, out=np.zeros(96, np.int32))["out"].array[::32].tolist() == [1, 2, 2]


@pytest.mark.parametrize(("condition", "is_said"), [("0", True), ("1", False)])
def test_a_run_that_does_nothing_says_so(condition, is_said):
    debugger = run(f"__global__ void k(__gm__ int* out) {{\n#if {condition}\nout[0] = 1;\n#endif\n}}")
    assert any("no instruction" in what for what, _ in debugger._execution.assumptions) == is_said


DOUBLING_MACROS = "#define A0 1+\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40))
DOUBLING_CALLS = "template <int N> void f() { if constexpr (N > 0) { f<N - 1>(); f<N - 1>(); } }"


@pytest.mark.parametrize(
    ("before", "body"),
    [
        (DOUBLING_MACROS, "int y = A40 1;"),
        (DOUBLING_CALLS, "f<40>();"),
        ("template <int N> void f() { f<N + 1>(); f<N + 2>(); }", "f<0>();"),
        ("constexpr int spin() { int n = 1; while (n) {} return n; }", "constexpr int n = spin();"),
    ],
)
def test_what_grows_without_end_is_refused(before, body, monkeypatch):
    monkeypatch.setattr(clang, "MAX_CPU_SECONDS", 1)
    start = time.process_time()
    with pytest.raises(ptodbg.Error, match=r"limit|maximum depth|constant expression"):
        ptodbg.loads(kernel(before, body))
    assert time.process_time() - start < 4


def test_a_finding_in_the_librarys_helper_code_is_at_the_users_line():
    finding = only_finding(
        kernel("using namespace AscendC;", "TQue<TPosition::VECIN, 1> q; q.DeQue<float>();")
    )
    assert (finding.line, "q has no buffers" in finding.message) == (4, True)


def test_a_mask_variable_may_be_given_lanes_of_two_sizes():
    text = """using namespace AscendC::Reg;
    __simd_vf__ void f(__ubuf__ float* out) {
        RegTensor<float> ones; Duplicate(ones, 1);
        MaskReg m = CreateMask<float, MaskPattern::VL4>(); StoreAlign(out, ones, m);
        m = CreateMask<uint8_t>();
    }"""
    assert run(text, out=np.zeros(64, np.float32))["out"].array.sum() == 4


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("struct T { Lacking first; int n; };", "out[0] = ((__gm__ T*)out)->n;"),
        ("struct T { int n = 1; T() : n(Lacking()) {} };", "T t; out[0] = t.n;"),
    ],
)
def test_a_struct_does_not_run_without_a_field_or_its_constructor(before, body):
    (debugger := ptodbg.loads(kernel(before, body), args=zeros())).run()
    assert [(each.kind, "Lacking" in each.message) for each in debugger.findings] == [("unsupported", True)]


def test_a_tensors_address_serves_as_a_pointer_and_as_a_number():
    body = """AscendC::LocalTensor<int> t(AscendC::TPosition::VECCALC, 64, 8);
    __ubuf__ int* p = t.GetPhyAddr(); p[0] = 1000;
    auto q = t.GetPhyAddr(); q[1] = 2000;
    third(t.GetPhyAddr());
    out[0] = t(0) + t(1) + t(2) + (t.GetPhyAddr() + 1);"""
    assert result(kernel("template <typename T> void third(__ubuf__ T* p) { p[2] = 4000; }", body)) == 7065


def test_a_line_directive_does_not_move_the_code():
    debugger = ptodbg.loads(kernel('#line 100 "/7/other.cpp"', "out[0] = 1;"), args=zeros())
    debugger.step()
    assert debugger.line == 3


def test_a_file_that_only_a_comment_includes_stays_out_of_a_trace(tmp_path):
    (tmp_path / "notes.h").write_text("private")
    (tmp_path / "k.cpp").write_text(kernel('/*\n#include "notes.h"\n*/', ""))
    ptodbg.load(tmp_path / "k.cpp").save(tmp_path / "k.ptotrace")
    with zipfile.ZipFile(tmp_path / "k.ptotrace") as archive:
        assert b"private" not in archive.read("trace.json")
