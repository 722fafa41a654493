"""Which pass of a log broke the program."""

import json

import pytest

import ptodbg
from ptodbg.cli.main import main

HELPER = """func.func private @scale(%v: f32) -> f32 {
  %k = arith.constant FACTOR : f32
  %r = arith.mulf %v, %k : f32
  return %r : f32
}
"""
KERNEL = """func.func @kernel(%x: memref<2xf32>, %out: memref<2xf32>) {
  %at = arith.constant INDEX : index
  %v = memref.load %x[%at] : memref<2xf32>
  %r = func.call @scale(%v) : (f32) -> f32
  memref.store %r, %out[%at] : memref<2xf32>
  return
}
"""


def helper(factor="2.0"):
    return HELPER.replace("FACTOR", factor)


def module(factor="2.0", index="1"):
    return f"module {{\n{helper(factor)}{KERNEL.replace('INDEX', index)}}}\n"


UNKNOWN = module().replace("arith.mulf", "fancy.times")


@pytest.fixture
def log(tmp_path):
    def write(*dumps, when="After"):
        sections = (
            f"// -----// IR Dump {when} P{n} (p{n}) //----- //\n{dump}\n" for n, dump in enumerate(dumps, 1)
        )
        (tmp_path / "passes.log").write_text("".join(sections) + "[ERROR] the next tool is missing\n")
        return tmp_path / "passes.log"

    return write


def said(answer):
    return " ".join(assumption.what for assumption in answer.assumptions)


def test_the_first_pass_that_changes_the_results_is_named_with_its_op(log, capsys):
    path = log(module(), module(), module("3.0"), module("3.0"))
    assert main(["bisect", str(path), "--arg", "x=[1,5]"]) == 1
    out = " ".join(capsys.readouterr().out.split())
    assert "p3 breaks the program, in section 3 of 4" in out and "15 in section 3 and 10 in section 2" in out
    assert "arith.mulf" in out
    main(["bisect", str(path), "--json"])
    assert json.loads(capsys.readouterr().out)["culprit"] == {"section": 3, "pass": "p3"}


@pytest.mark.parametrize("before", ["\nwarning: no newline", ""])
def test_a_header_may_follow_an_unfinished_line(log, before):
    path = log(module(), module(), module("3.0"), module("3.0"))
    header = "// -----// IR Dump After P3"
    path.write_text(path.read_text().replace(f"\n\n{header}", before + header))
    assert ptodbg.bisect(path).culprit == (3, "p3")


def test_sections_count_from_one_and_have_a_limit(log, capsys):
    assert main(["run", str(log(module())), "--pass", "0"]) == 2
    assert "no section 0" in capsys.readouterr().err
    with pytest.raises(ptodbg.Error, match="more than 10000 sections"):
        ptodbg.bisect(log(*[""] * 10_001))


def test_rounding_is_no_fault_unless_the_tolerance_says_so(log):
    path = log(module(), module("2.000001"))
    assert ptodbg.bisect(path).culprit is None
    assert ptodbg.bisect(path, rtol=0, atol=0).culprit == (2, "p2")


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("P2: p2{level=1 fast=true}", "p2"),
        ("(anonymous namespace)::P2 ()", "P2"),
        ("mlir::pto::P2", "P2"),
        ("P2 Failed (p2) ('builtin.module' operation)", "p2"),
    ],
)
def test_a_pass_is_named_from_any_form_of_header(log, header, name):
    path = log(module(), module("3.0") + '#include "pto/pto-inst.hpp"\n')
    path.write_text(path.read_text().replace("P2 (p2)", header))
    assert ptodbg.bisect(path).culprit == (2, name)


@pytest.mark.parametrize(
    ("whole", "verdict"),
    [(1, "No pass could be judged: only section 1 of 2 ran"), (2, "No pass between sections 1 and 2 is")],
)
def test_a_log_that_is_cut_short_clears_only_the_passes_that_ran(log, capsys, whole, verdict):
    main(["bisect", str(log(*[module()] * whole, module("3.0")[:-40]))])
    assert verdict in capsys.readouterr().out


def test_a_log_with_time_stamps_is_told_to_lose_them(log):
    path = log(module(), module())
    path.write_text("".join(f"12:00:00 {line}" for line in path.read_text().splitlines(True)))
    with pytest.raises(ptodbg.Error, match="text before each"):
        ptodbg.bisect(path)


def test_the_differing_op_is_shown_with_its_python(log, capsys, tmp_path):
    (tmp_path / "model.py").write_text("doubled = x * 2\n")
    located = (module(k).replace("%k : f32", '%k : f32 loc("/gone/model.py":1:1)') for k in ("2.0", "3.0"))
    main(["bisect", str(log(*located)), "--source-dir", str(tmp_path)])
    assert "doubled = x * 2" in capsys.readouterr().out


def test_a_new_error_is_blamed(log):
    answer = ptodbg.bisect(log(module(), module(index="2")))
    assert (answer.culprit, answer.findings[0].kind) == ((2, "p2"), "out-of-bounds")


def test_a_function_that_is_dumped_alone_replaces_its_twin(log):
    path = log(module(), helper("3.0"), KERNEL.replace("INDEX", "1"))
    assert ptodbg.bisect(path).culprit == (2, "p2")
    (debugger := ptodbg.load(path, pass_name="3", args={"x": [1, 5]})).run()
    assert debugger["out"].array[1] == 15


def test_a_section_that_cannot_run_is_said_and_never_blamed(log):
    answer = ptodbg.bisect(log(UNKNOWN, module(), UNKNOWN, "module { ???\n"))
    assert answer.culprit is None and all(f"Section {n} could not" in said(answer) for n in (1, 3, 4))
    answer = ptodbg.bisect(log(module(), UNKNOWN, module("3.0")))
    assert answer.culprit == (3, "p3") and "Section 1 is the last that is known to be right" in said(answer)


def test_trouble_that_a_later_pass_mends_is_said_and_not_blamed(log):
    answer = ptodbg.bisect(log(module(), module("3.0"), module(), module("4.0")))
    assert answer.culprit == (4, "p4") and "Section 2 had a mismatch" in said(answer)


def test_a_dump_before_a_pass_is_the_work_of_the_last(log):
    assert ptodbg.bisect(log(module(), module(), module("3.0"), when="Before")).culprit == (3, "p2")


def test_a_file_that_is_no_log_or_never_runs_is_refused(log, tmp_path):
    (tmp_path / "plain.mlir").write_text(module())
    for path, words in ((tmp_path / "plain.mlir", "no `IR Dump`"), (log(UNKNOWN), "fancy.times")):
        with pytest.raises(ptodbg.Error, match=words):
            ptodbg.bisect(path)


def test_a_pass_that_stops_the_run_is_blamed_though_that_kind_of_error_is_old(log):
    def program(step):
        return f"""func.func @k(%out: memref<2xf32>, %t: !pto.tile_buf<vec, 8x8xf32>,
                                %u: !pto.tile_buf<vec, 8x16xf32>) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %step = arith.constant {step} : index
          %one = arith.constant 1.0 : f32
          pto.tabs ins(%u : !pto.tile_buf<vec, 8x16xf32>) outs(%t : !pto.tile_buf<vec, 8x8xf32>)
          scf.for %i = %c0 to %c1 step %step {{
            memref.store %one, %out[%i] : memref<2xf32>
          }}
          return
        }}"""

    answer = ptodbg.bisect(log(program(1), program(0)))
    assert "already has errors (constraint)" in said(answer)
    assert answer.culprit == (2, "p2")
    assert answer.findings[0].op == "scf.for"
