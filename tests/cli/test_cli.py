import io
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, example

TREMS = "%dst = trems %src, %scalar : !pto.tile<...>, f32"


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("[a-z]*")), ids=lambda file: file.stem)
def test_every_example_runs_clean(cli, file):
    status, out, _ = cli("run", "--example", file.stem, "--strict")
    assert (status, "no findings" in out) == (0, True)


@pytest.mark.parametrize(
    ("text", "options", "status", "kind"),
    [
        (TREMS, ["--arg", "scalar=0"], 1, "divide-by-zero"),
        ("%dst = trems (", [], 2, "syntax"),
        ("pto.comm.tput(%a, %b)", [], 3, "unsupported"),
        (f"{TREMS}\npto.comm.tput(%dst)", ["--arg", "scalar=0"], 1, "divide-by-zero"),
        ("%d = trems %s, %k : !pto.tile<i32, 1, 8>, i32", ["--arg", "s=-1"], 0, "target-dependent"),
        (
            "%d = trems %s, %k : !pto.tile<i32, 1, 8>, i32",
            ["--arg", "s=-1", "--strict"],
            1,
            "target-dependent",
        ),
    ],
)
def test_exit_status_and_json(cli, text, options, status, kind):
    actual, out, _ = cli("run", "-c", text, "--json", *options)
    finding = json.loads(out)["findings"][0]
    assert (actual, finding["kind"], finding["line"]) == (status, kind, 1)


def test_save_writes_npy_and_raw_bytes(cli):
    cli(
        "run",
        "-c",
        TREMS,
        "--arg",
        "src=[7,-7]",
        "--arg",
        "1=3",
        "--save",
        "dst=a.npy",
        "--save",
        "%dst=a.bin",
    )
    assert np.load("a.npy").tolist() == [[1, 2]]
    assert np.fromfile("a.bin", "f4").tolist() == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "absent.pto"], "No such file"),
        (["run"], "give one of"),
        (["run", "--example", "trem"], "Did you mean trems"),
        (["run", "--example", "trems", "--arg", "out"], "takes KEY=VALUE"),
        (["run", "--example", "trems", "--save", "nope=a.npy"], "has no %nope"),
        (["run", "--example", "trems", "--save", "out=a.txt"], "must end in .npy or .bin"),
        (["run", "--example", "trems", "--arg", "out=in.npy", "--save", "out=./in.npy"], "never written to"),
        (["run", "--example", "trems", "--blocks", "0"], "number of blocks"),
        (["run", "in.npy"], "not UTF-8"),
        (["check", "."], "has no .pto"),
        (["export", "--example", "trems", "-o", "a.html", "--range", "9:2"], "--range takes"),
    ],
)
def test_bad_usage_gets_a_message(cli, arguments, words):
    np.save("in.npy", np.ones(12, "f4"))
    status, _, err = cli(*arguments)
    assert (status, words in err) == (2, True)


def test_a_syntax_error_has_a_caret(cli):
    Path("k.pto").write_text("func.func @f() {\n  %a = arith.addi %x, %x : i32\n}")
    assert cli("run", "k.pto")[2].splitlines()[:3] == [
        "k.pto:2:19: error [syntax]: %x is not defined here",
        "     2 │   %a = arith.addi %x, %x : i32",
        "       │                   ^^",
    ]


def test_check_takes_an_instance_of_a_template(cli):
    Path("k.cpp").write_text("template <int n> __global__ void k() { static_assert(n == 1); }")
    assert [cli("check", "k.cpp", "--entry", f"k<{n}>")[0] == 0 for n in (1, 2)] == [True, False]


def test_check_searches_folders(cli):
    assert cli("check", EXAMPLES)[:2] == (
        0,
        f"Checked {len(list(EXAMPLES.glob('[a-z]*')))} files: no findings.\n",
    )
    Path("k.pto").write_text("%d = trems %s, %k : !pto.tile<f16, 1, 16>, f16")
    assert [cli("check", ".", "--target", target)[0] for target in ("a5", "a2a3")] == [0, 1]


def test_piped_input_is_a_script(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"# comment\r\nbogus\r\np %out[0]\r\n")))
    status, out, _ = cli("--example", "trems", "-x", "continue")
    assert (status, "%out[0] = 2" in out) == (2, True)


def squares(wrong=np.s_[:0]):
    golden = np.arange(96, dtype="f4").reshape(6, 16) ** 2
    golden[wrong] += 7
    np.save("golden.npy", golden)
    return "run", "--example", "grid", "--grid", "3", "--arg", "in=arange", "--expect", "out=golden.npy"


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (np.s_[:, 13:], "the last 3 columns"),
        (np.s_[5:], "the last row"),
        (np.s_[2:4], "every element from block 1"),
        (np.s_[1:3, 4], "column 4 of rows 1–2"),
    ],
)
def test_expect_names_the_pattern_and_the_writer(cli, monkeypatch, wrong, words):
    status, out, _ = cli(*squares(wrong))
    assert status == 1
    assert words in out
    assert "hivm.hir.store wrote it" in out
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    assert "hivm.hir.vmul" in cli(*shlex.split(out.split("To see why: ptodbg ")[1].splitlines()[0]))[1]


def test_expect_has_tolerances(cli):
    assert cli(*squares())[0] == 0
    assert cli(*squares(np.s_[:]), "--atol", "8")[0] == 0


def test_diff_walks_back_to_the_op_that_differs(cli):
    Path("b.pto").write_text(
        example("softmax").read_text().replace("pto.texp", "pto.tabs").replace("%in", "%x0")
    )
    status, out, _ = cli("diff", example("softmax"), "b.pto", "--arg", "in=arange", "--json")
    assert (status, json.loads(out)["findings"][0]["op"]) == (1, "pto.texp")
    assert "pto.tabs" in cli("diff", example("softmax"), "b.pto")[1]
    assert cli("diff", example("softmax"), example("softmax"))[0] == 0


def test_diff_names_a_store_past_the_other_s_output(cli):
    Path("b.pto").write_text(example("tail").read_text().replace("165", "173").replace("660", "692"))
    for pair in ((example("tail"), "b.pto"), ("b.pto", example("tail"))):
        status, out, _ = cli("diff", *pair, "--arg", "in=arange")
        assert status == 1
        assert "%out[165] is 166 in b.pto" in out
        assert "pto.mte_ub_gm" in out


def test_diff_compares_the_targets(cli):
    Path("k.pto").write_text(
        "%d = pto.trems %s, %k {precisionType = high_precision} : !pto.tile<...>, f32 -> !pto.tile<...>"
    )
    assert "%d[0, 0] is 0 in a2a3 and 1 in a5" in cli("diff", "k.pto", "--arg", "s=[1e10]", "--arg", "k=3")[1]


def test_a_trace_opens_at_the_first_error(cli, monkeypatch):
    cli(
        "run",
        "-c",
        f"%src = tadd %x, %x\n{TREMS}\n%z = tabs %dst",
        "--arg",
        "scalar=0",
        "--trace",
        "bug.ptotrace",
    )
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    assert "── step 2" in cli("bug.ptotrace")[1]


def test_a_header_is_found_in_a_folder_given_with_dash_i(cli):
    Path("my headers").mkdir()
    Path("my headers/answer.h").write_text("constexpr int ANSWER = 42;")
    Path("k.asc").write_text('#include "answer.h"\n__global__ void k(__gm__ int* out) { out[0] = ANSWER; }')
    assert cli("run", "k.asc")[0] == 2
    assert cli("run", "k.asc", "-I", "my headers", "--save", "out=out.npy")[0] == 0
    assert np.load("out.npy").tolist() == [42]


def test_an_input_of_a_type_that_is_not_modelled_is_unsupported(cli):
    text = "func.func @f(%p: !pto.ptr<vector<2x2xf16>, gm>) { return }"
    status, output = cli("run", "-c", text, "--arg", "p=zeros", "--json")[:2]
    assert (status, json.loads(output)["findings"][0]["kind"]) == (3, "unsupported")


def test_a_template_is_asked_for_by_its_parameters(cli):
    status, *streams = cli("run", "-c", "template <int Rows, int Cols> __global__ void k() { int n = Rows; }")
    assert status == 2 and "--entry 'k<Rows, Cols>'" in "".join(streams)


def test_the_banner_names_the_line_of_cpp_that_will_stop_a_run(cli):
    assert "stop at line 2" in cli("run", "-c", "__global__ void k() {\n Unheard();\n}")[1]


def test_diff_shows_no_operand_without_its_value(cli):
    for stride in (1, 2):
        part = f"memref<2xf32, strided<[{stride}], offset: ?>>"
        text = f"""func.func @f(%in: memref<4xf32>, %out: memref<2xf32>, %i: index) {{
          %part = memref.subview %in[%i] [2] [{stride}] : memref<4xf32> to {part}
          memref.copy %part, %out : {part} to memref<2xf32>
        }}"""
        Path(f"{stride}.mlir").write_text(text)
    _, out, _ = cli("diff", "1.mlir", "2.mlir")
    assert "from %in[2] =" in out and not re.search(r"= *(│|$)", out, re.MULTILINE)
