"""What is run although clang refuses it, and what is said then."""

import json
import zipfile

import numpy as np
import pytest
from support import attempt, kinds, run, valid_part

import ptodbg
from ptodbg.views.findings import finding_text


def kernel(before, body):
    return f"{before}\n__global__ void kernel(__gm__ int32_t* out) {{\n{body}\n}}"


def zeros(count=8):
    return np.zeros(count, np.int32)


def doubts(debugger):
    return [what for what, _ in debugger.assumptions if "device's compiler may refuse" in what]


LAXITIES = {
    "__gm__": (
        "template <typename T> void put(int n, __gm__ T* p) { *p = n; }"
        "__gm__ int* same(int* p) { return p; }"
        "void two(__gm__ int* a, __gm__ int* b) { *a = 3, *b = 4; }\n#define SET(to, from) to = from",
        """int* p = (int*)out; __gm__ int* q = p; *q = 1; SET(q, p + 1); *q = 2; two(p + 2,
            &p[3]); put(std::min<int>(5, 6), p + 4); same(p)[5] = 6;
        AscendC::GlobalTensor<int> g; g.SetGlobalBuffer(p); g.SetValue(6, 7);""",
        [1, 2, 3, 4, 5, 6, 7],
    ),
    "__ubuf__": (
        "int get(const __ubuf__ int* p) { return *p; }",
        "int* p = (int*)(__ubuf__ int*)64; __ubuf__ int* q; q = p; *q = 3; out[0] = get(p);",
        [3],
    ),
    "`typename`": (
        "struct S { using T = int8_t; };"
        "template <class U> U::T f(int n) { U::T m = n; return m + std::is_same_v<U::T, int8_t>; }",
        "out[0] = f<S>(258);",
        [3],
    ),
    "`template`": (
        "struct S { template <int N> int g() { return N; } };"
        "template <class U> int f(U u) { return u.g<3>(); }",
        "out[0] = f(S());",
        [3],
    ),
    "bfloat16_t": (
        "int f(half h) { return h; }",
        """half h = 259; bfloat16_t b = 300; out[0] = (float)(bfloat16_t)h; out[1] = static_cast<half>(b);
        h = b; out[2] = h; out[3] = f(b); out[4] = (half)(bfloat16_t)half(b);""",
        [260, 300, 300, 300, 300],  # bf16 has 8 bits, and the tie goes to the even one.
    ),
    "common": (
        "",
        "long long a = 1LL << 32; int64_t b = -4; out[0] = std::min(a, b);out[1] = std::max(2u, out[2] + 7);",
        [-4, 7],
    ),
    "no cast": (
        "void put(__gm__ int* p) { p[1] = 2; }",
        """__gm__ void* any = out; __gm__ int* p = any; *p = 1; put((__gm__ uint8_t*)out);
        const __gm__ int* fixed = out + 2; p = fixed; *p = 3;""",
        [1, 2, 3],
    ),
    "enumerator": ("", "event_t e = 3; out[0] = e; e = out[0] + 1; out[1] = e;", [3, 4]),
    "private": ("class S { int n = 3; };", "S s; out[0] = s.n;", [3]),
}


@pytest.mark.parametrize("words", LAXITIES)
def test_a_laxity_runs_and_is_said(words):
    before, body, expected = LAXITIES[words]
    debugger = run(kernel(before, body), out=zeros())
    assert debugger["out"].array[: len(expected)].tolist() == expected
    assert [words in each for each in doubts(debugger)] == [True]


def test_a_snippet_may_be_lax():
    debugger = run("long long a = 5; int64_t b = 4;\nint c = std::min(a, b); int d; d = c + 1;")
    assert (debugger["d"].array, doubts(debugger)[0][:9]) == (5, "At line 2")


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("void f(__gm__ int*) {} void f(__ubuf__ int*) {}", "f((int*)out);"),
        ("", "__ubuf__ int* p = out;"),
    ],
)
def test_a_pointer_whose_meaning_is_in_doubt_is_refused(before, body):
    with pytest.raises(ptodbg.Error, match=r":3:.*\[syntax\]"):
        ptodbg.loads(kernel(before, body))


def test_the_least_of_a_negative_and_an_unsigned_number_is_not_guessed():
    assert kinds(attempt(kernel("", "out[0] = std::min(out[1] - 1, 2u);"), out=zeros())) == ["unsupported"]


def test_an_error_after_a_cure_keeps_its_column():
    body = "int* p = (int*)out; __gm__ int* q = p; /* é */ *q = lenght;"
    with pytest.raises(ptodbg.Error, match=f":3:{body.index('lenght') + 1}:"):
        ptodbg.loads(kernel("", body))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("S s; s.b = 3; out[0] = s.get();", []),
        ("out[0] = sizeof(S);", ["unsupported"]),
        ("S s; out[0] = sizeof(s);", ["unsupported"]),
        ("out[0] = ((__gm__ S*)out)->b;", ["unsupported"]),
        ("S s{1, 2}; out[0] = s.get();", ["unsupported"]),
    ],
)
def test_a_class_does_without_a_field_only_if_its_layout_cannot_matter(body, expected):
    before = "struct S { int a; Novelty n; int b; int get() { return b; } };"
    debugger = attempt(kernel(before, body), out=zeros())
    assert kinds(debugger) == expected
    assert all("Novelty" in finding.message for finding in debugger.findings)


def test_a_trace_holds_only_the_text_that_was_compiled(tmp_path):
    for name in ("hidden", "probed", "used"):
        (tmp_path / f"{name}.h").write_text(f"constexpr int {name} = 3;")
    before = '#if 0\n#include "hidden.h"\n#endif\n#if __has_include("probed.h")\n#include "used.h"\n#endif'
    (file := tmp_path / "k.cpp").write_text(kernel(before, "out[0] = used;"))
    ptodbg.load(file, args={"out": zeros()}).save(trace := tmp_path / "k.ptotrace")
    with zipfile.ZipFile(trace) as saved:
        texts = json.dumps([saved.read(name).decode("latin-1") for name in saved.namelist()])
    assert [words in texts for words in ("int hidden", "int probed", "int used")] == [False, False, True]
    (debugger := ptodbg.load(trace)).run()
    assert debugger["out"].array[0] == 3


def test_an_error_names_the_headers_that_were_read_as_empty():
    before = '#include "kernel_operator.h"\n#include "kernel_utils.h"\n#if 0\n#include "kernel_log.h"\n#endif'
    with pytest.raises(ptodbg.Error, match=r'read as empty: "kernel_utils.h"\.'):
        ptodbg.loads(kernel(before, "out[0] = length;"))


@pytest.mark.parametrize(("address", "expected"), [("(uint64_t)whole.data() + 32", []), ("288", ["overlap"])])
def test_a_tile_placed_from_anothers_data_is_a_name_for_part_of_it(address, expected):
    body = f"""Tile<TileType::Vec, int, 1, 16> whole, sum; Tile<TileType::Vec, int, 1, 8> part;
    TASSIGN(whole, 256); TASSIGN(sum, 512); whole.data(); uint64_t at = {address}; TASSIGN(part, at);
    TEXPANDS(whole, 1); TEXPANDS(part, 2); TADD(sum, whole, whole);"""
    assert kinds(attempt(kernel("using namespace pto;", body), out=zeros())) == expected


def test_a_tiles_masks_are_its_valid_sizes():
    text = """Tile<TileType::Vec, int, 4, 16, BLayout::RowMajor, DYNAMIC, DYNAMIC> t(4, 16);
    t.RowMaskInternal = 2; t.ColMaskInternal -= 8; TEXPANDS(t, t.RowMaskInternal + t.ColMaskInternal);"""
    assert valid_part(run(text)["t"]).tolist() == [[10] * 8] * 2


def test_set_padding_gives_the_value_around_a_feature_map():
    text = """ConvTile<TileType::Mat, half, 32, Layout::NC1HWC0, ConvTileShape<1, 1, 1, 1, 16>> map;
    TileLeft<half, 16, 16> left; TASSIGN(map, 0); TASSIGN(left, 0);
    map.SetFmapH(1); map.SetFmapW(1); map.SetChannelSize(16); map.SetPadList(0, 16); SETFMATRIX(map);
    set_padding(0x4000); TIMG2COL(left, map);"""
    assert (valid_part(run(text, "a2a3")["left"]) == 2).all()


def test_a_specialisation_for_one_template_outranks_that_for_any():
    before = """template <class T> struct Out {}; template <class T> struct In {};
    template <class... T> struct Rank { static constexpr int value = 1; };
    template <class T> struct Rank<Out<T>> { static constexpr int value = 2; };
    template <typename U, template <typename, int...> typename T>
    struct Rank<T<U>> { static constexpr int value = 3; };"""
    body = "out[0] = Rank<int>::value; out[1] = Rank<Out<int>>::value; out[2] = Rank<In<int>>::value;"
    debugger = run(kernel(before, body), out=zeros(3))
    assert (debugger["out"].array.tolist(), doubts(debugger)) == ([1, 2, 3], [])


def test_a_template_is_not_blamed_for_the_loss_of_its_specialisation():
    before = """template <typename T, int n> struct Block { static_assert(n < 0, "no such block"); };
    template <typename T> struct Block<T, 1> { AscendC::NoSuchClass part;
        int self() { return sizeof(*this); } };"""
    with pytest.raises(ptodbg.Error, match="NoSuchClass"):
        ptodbg.loads(kernel(before, "Block<int, 1> block; out[0] = block.self();"))


def test_a_long_line_is_quoted_with_a_variable_named_like_a_type():
    body = f"int bf16 = 0; out[{'0 + ' * 21}(bf16) + 99] = 1;"
    assert "(bf16)" in finding_text(attempt(kernel("", body), out=zeros()).findings[0], 108)


def test_of_two_overloads_that_fit_as_well_the_devices_own_is_taken_and_that_is_said():
    before = """__host__ __aicore__ inline int64_t which(int64_t n) { return 1; }
    __aicore__ inline uint64_t which(uint64_t n) { return 2; }"""
    debugger = run(kernel(before, "out[0] = which(0); out[1] = which(0L);"), out=zeros(2))
    assert debugger["out"].array.tolist() == [2, 1]
    assert "only __aicore__" in doubts(debugger)[0]
