"""Headers that cannot be read as they are, and programs that never finish compiling."""

import pytest

import ptodbg

KERNEL = "__global__ void op(__gm__ int* y, GM_ADDR tiling) { GET_TILING_DATA(t, tiling); y[0] = t.count; }"
COUNT = "TILING_DATA_FIELD_DEF(int32_t, count);"


def defined(fields, name="Tiling"):
    return f"BEGIN_TILING_DATA_DEF({name})\n{fields}\nEND_TILING_DATA_DEF;\n"


def operator(folder, **host):
    files = {f"op_host/{name}.h": text for name, text in host.items()}
    files["op_host/op_tiling.cpp"] = "REGISTER_TILING_DATA_CLASS(Op, Tiling)"
    for name, text in (files | {"op_kernel/op.cpp": KERNEL}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder / "op_kernel/op.cpp"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (defined(f"#if 0\nTILING_DATA_FIELD_DEF(int32_t, old);\n#endif\n{COUNT}"), "under `#if 0`"),
        (defined(f"TILING_DATA_FIELD_DEF(int32_t old); {COUNT}"), "wrong arguments"),
        (f"BEGIN_TILING_DATA_DEF(Tiling) {COUNT} {defined(COUNT, 'Next')}", "no END_TILING_DATA_DEF"),
        (defined(COUNT) + defined(COUNT.replace("32", "64")), "other fields than in"),
        ("\0".join(defined(COUNT)), "save it as UTF-8"),
        (defined(f"TILING_DATA_FIELD_DEF_STRUCT(Unknown, first); {COUNT}"), "Unknown"),
    ],
)
def test_a_tiling_struct_never_loses_or_gains_a_field_in_silence(tmp_path, text, words):
    with pytest.raises(ptodbg.Error, match=words):
        (debugger := ptodbg.load(operator(tmp_path, op_tiling=text), args={"tiling": "zeros"})).run()
        raise ptodbg.Error(*(finding.message for finding in debugger.findings))


def test_a_tiling_header_may_come_from_a_web_page(tmp_path):
    text = "\ufeff" + defined(COUNT).replace(" ", "\N{NO-BREAK SPACE}").replace("\n", "\r\n")
    path = operator(tmp_path, op_tiling=text, **{"._op_tiling": "\0"})
    (debugger := ptodbg.load(path, args={"tiling.count": 7})).run()
    assert debugger["y"].array[0] == 7


def test_an_endless_constant_expression_is_named_as_one():
    text = "constexpr int f() { for (;;); return 0; } constexpr int v = f();"
    text += "__global__ void k(__gm__ int* y) { *y = v; }"
    with pytest.raises(ptodbg.Error, match="possible infinite loop"):
        ptodbg.loads(text)


def test_too_many_headers_are_refused_and_not_called_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("ptodbg.frontend.cpp.headers.MAX_HEADERS", 2)
    for name, following in ("kb", "bc", "cd", "db"):
        (tmp_path / f"{name}.h").write_text(f'#include "{following}.h"')
    with pytest.raises(ptodbg.Error, match="more than 2 headers"):
        ptodbg.load(tmp_path / "k.h")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("struct A { int a = 1; }; struct B : virtual A {} b; *y = b.a;", "virtual base"),
        ("struct A { int a = 1; }; struct B final : virtual A {} b; *y = b.a;", "virtual base"),
        ("struct S { int f() { return 1; } } s; auto f = &S::f; *y = (s.*f)();", "pointers to methods"),
        ("void* to = &&end; goto *to; end: *y = 1;", "address of a label"),
        ("int __attribute__((vector_size(8))) v = {1, *y}; *y = v[1];", "vector types"),
    ],
)
def test_what_is_not_modelled_is_not_blamed_on_the_program(body, words):
    (debugger := ptodbg.loads(f"__global__ void k(__gm__ int* y) {{ {body} }}")).run()
    assert [(each.kind, words in each.message) for each in debugger.findings] == [("unsupported", True)]
