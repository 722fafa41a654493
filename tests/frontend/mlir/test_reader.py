import random

import numpy as np
import pytest
from support import attempt, example, run, valid_part

import ptodbg
from ptodbg.frontend.mlir.types import read_type
from ptodbg.numerics.elements import f16
from ptodbg.program.types import Layout, Space, TileType


@pytest.mark.parametrize(
    "text",
    [
        "!pto.tile_buf<loc=mat, dtype=f16, rows=32, cols=16, v_row=32, v_col=16, blayout=col_major, "
        "slayout=row_major, fractal=512, pad=1>",
        "!pto.tile_buf<mat, 32x16xf16, blayout=col_major, slayout=row_major, pad=zero>",
        "!pto.tile_buf <mat,  32 x 16 x f16, valid=32x16, blayout=col_major, slayout=row_major, pad=1>",
        "!pto.tile<loc=mat, f16, 32, 16, ColMajor, RowMajor, None, Zero>",
    ],
)
def test_every_spelling_of_a_tile(text):
    assert read_type(text) == TileType(Space.L1, f16, 32, 16, (32, 16), Layout.NZ, pad="zero")


GENERIC = """
!t = !pto.tile_buf<vec, 1x8xf32>
#here = loc("model.py":7:3)
"builtin.module"() ({ "builtin.module"() ({
  "func.func"() <{function_type = (!t) -> (), sym_name = "f"}> ({
  ^bb0(%a: !t loc(#here)):
    %b = "pto.alloc_tile"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> !t loc(#later)
    "pto.tadd"(%a, %a, %b) : (!t, !t, !t) -> () loc(fused[#here, #later])
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> () }) {pto.target_arch = "a2a3"} : () -> ()
#later = loc("model.py":9:1)
"""


def test_the_generic_form_with_nested_modules_aliases_and_locations():
    debugger = ptodbg.loads(GENERIC, args={"a": "arange"})
    debugger.run()
    assert debugger["%b"].array.tolist() == [[0, 2, 4, 6, 8, 10, 12, 14]]
    assert debugger._execution.device.target.name == "a2a3"
    assert [op.span.origin and str(op.span.origin) for op in debugger._execution.entry[0].ops()] == [
        "model.py:9",
        "model.py:7",
        None,
    ]


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("func.func @f() {\n  %a = arith.addi %x, %x : i32\n}", 2, 19, "%x is not defined"),
        ("func.func @f() {\n  return\n", 2, 3, "the text ends here"),
        ("func.func @f(%a: i32 %b: i32) {}", 1, 22, "expected `,` or `)`"),
        ("%t = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf33x>", 1, 23, "expected an element type"),
        ("%t = pto.alloc_tile : !pto.tile_buf<vac, 8x8xf32>", 1, 23, "expected a memory space"),
        ("pto.tadd ins(%a, %b : !t, !t outs(%c : !t)", 1, 23, "alias !t is not defined"),
        ("pto.tadd ins(%a, %b outs(%c)", 1, 21, "expected `)`"),
        ("pto.tadd ins(%a， %b) outs(%c)", 1, 16, "found `，`"),
        ("pto.tadd ins(...) outs(...)", 1, 14, "found `...`"),
        ("func.func @f(%a: i32) {\n  %a = arith.constant 1 : i32\n}", 2, 3, "defined twice"),
        ("// nothing\n", 1, 12, "no function or op"),
    ],
)
def test_a_syntax_error_has_its_place(text, line, column, words):
    with pytest.raises(ptodbg.Error) as raised:
        ptodbg.loads(text)
    finding = raised.value.finding
    assert (finding.kind, finding.line, finding.column) == ("syntax", line, column)
    assert words in finding.message


def test_a_misspelt_op_gets_a_suggestion_and_stepping_works_up_to_it():
    debugger = attempt("%a = tadds %x, 1.0\n%b = pto.trowsumm %a", x=[1, 2])
    assert "Did you mean pto.trowsum" in debugger.findings[0].fix
    assert (debugger.line, valid_part(debugger["%a"]).tolist()) == (2, [[2, 3]])


def test_an_unknown_attribute_is_never_ignored():
    (finding,) = attempt("%a = pto.tadd %x, %x {twice = true} : !pto.tile<...> -> !pto.tile<...>").findings
    assert (finding.kind, "`twice`" in finding.message) == ("unsupported", True)


def test_tassign_places_a_snippets_tiles():
    text = """
    pto.tassign %src, @tile(0x1000)
    pto.tassign %dst, @tile(0x2000)
    %dst = trems %src, %scalar : !pto.tile<...>, f32"""
    debugger = run(text, src=[7, -7], scalar=3)
    assert valid_part(debugger["%dst"]).tolist() == [[1, 2]]
    assert "at 0x2000" in repr(debugger["%dst"])


def test_a_hexadecimal_immediate_gives_a_floats_bits():
    assert valid_part(run("tadds %dst, %src, 0x3F800000", src=[1, 2])["%dst"]).tolist() == [[2, 3]]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("\n", " // 注释：取余数\n").rstrip(),
        lambda text: f"// RUN: ptoas %s | FileCheck %s\n{text}\n// -----\nmodule {{}}",
    ],
)
@pytest.mark.parametrize("name", ["softmax", "where", "regtensor"])
def test_a_file_as_people_have_it(change, name, tmp_path):
    text = change(example(name).read_text())
    path = tmp_path / f"mon noyau é{example(name).suffix}"
    path.write_bytes((text.removesuffix("module {}") if name == "regtensor" else text).encode())
    clean, changed = ptodbg.load(example(name)), ptodbg.load(path)
    for debugger in (clean, changed):
        debugger.run()
    assert changed.findings == []
    assert np.array_equal(changed["out"].array, clean["out"].array)


def dump(title, number):
    return (
        f"// -----// IR Dump After {title} //----- //\n"
        f"func.func @f() -> i32 {{\n  %c = arith.constant {number} : i32\n  return %c : i32\n}}\n"
    )


LOG = (
    f"compiling\n{dump('CSE (cse)', 1)}a.mlir:1:1: warning: unused\n"
    f"{dump('Canonicalizer (canonicalize)', 2)}[ERROR] no\n"
)


@pytest.mark.parametrize(("name", "number", "line"), [(None, 2, 10), ("cse", 1, 4), ("Canonicalizer", 2, 10)])
def test_a_log_gives_the_dump_that_is_asked_for(name, number, line):
    debugger = ptodbg.loads(LOG, pass_name=name)
    assert debugger.line == line
    debugger.run()
    assert debugger["ret0"].array == number


def test_a_log_may_have_a_terminal_s_colours(tmp_path):
    (tmp_path / "coloured.pto").write_text("\x1b[1;32m%a\x1b[0m = arith.constant 7 : i32")
    (debugger := ptodbg.load(tmp_path / "coloured.pto")).run()
    assert debugger["%a"].array == 7


def test_a_log_lists_its_passes():
    with pytest.raises(ptodbg.Error, match="It has cse, canonicalize"):
        ptodbg.loads(LOG, pass_name="inline")


@pytest.mark.parametrize("name", ["softmax", "tail", "handshake", "select", "where", "grid", "regtensor"])
def test_a_mangled_program_gives_a_result_or_a_message(name, tmp_path):
    generator, words = random.Random(name), example(name).read_text().split(" ")
    outcomes = set()
    for _ in range(40):
        mangled = list(words)
        for _ in range(generator.randint(1, 2)):
            other = generator.choice(
                [*words, "", "(", ")", "{", "}", "<", ">", "-1", "99999999999", '"', ":", "%"]
            )
            mangled[generator.randrange(len(words))] = other
        (path := tmp_path / example(name).name).write_text(" ".join(mangled))
        try:
            debugger = ptodbg.load(path, max_steps=2000)
            debugger.goto(3000)
            outcomes.update(finding.kind for finding in debugger.findings)
        except ptodbg.Error:
            outcomes.add("refused")
    assert "refused" in outcomes
