"""A compiled program answers in the lines of the Python that it was compiled from."""

import json

import pytest

import ptodbg
from ptodbg.cli.main import main
from ptodbg.terminal.commands import find_command
from tests.support import script

MODEL = """def ratio(a, b):
    total = a + b
    scaled = total * total
    return scaled // (b - b)
"""
KERNEL = """func.func @ratio(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32 loc("PATH":4:5)
  %0 = arith.addi %a, %b : i32 loc("PATH":2:13)
  %1 = arith.addi %0, %zero : i32 loc("PATH":2:13)
  %2 = arith.muli %1, %1 : i32 loc("PATH":3:14)
  %3 = arith.subi %b, %b : i32 loc("PATH":4:23)
  %4 = arith.divsi %2, %3 : i32 loc("PATH":4:12)
  return %4 : i32
}
"""


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "kernel.mlir").write_text(KERNEL.replace("PATH", str(tmp_path / "model.py")))
    return tmp_path / "kernel.mlir"


def test_a_file_that_is_not_utf8_is_named_and_not_quoted(kernel, cli):
    kernel.with_name("model.py").write_text(MODEL, "utf-16")
    assert "from model.py:4\n" in cli("run", kernel)[1]


def origin_of(location, aliases=""):
    debugger = ptodbg.loads(f"func.func @f() {{\nreturn loc({location})\n}}\n{aliases}")
    return debugger.origin and (debugger.origin.file, debugger.origin.line, debugger.origin.column)


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ('"x"("a.py":3:4)', ("a.py", 3, 4)),
        ('fused<"at, b">[unknown, "a.py":3:4, "b.py":5:6]', ("a.py", 3, 4)),
        ('callsite("helper.py":1:2 at "a.py":3:4)', ("helper.py", 1, 2)),
        ('callsite("/env/site-packages/triton/language/standard.py":290:3 at #own)', ("a.py", 3, 4)),
        ('"C:\\\\work\\\\\\E6\\A8\\A1.py":3:4', ("C:\\work\\模.py", 3, 4)),
        ("#itself", None),
        ("unknown", None),
    ],
)
def test_each_form_of_location(location, expected):
    assert origin_of(location, '#own = loc("a.py":3:4)\n#itself = loc(#itself)') == expected


def test_where_follows_the_calls():
    text = 'func.func @f() {\nreturn loc(callsite("h.py":1:2 at callsite("g.py":3:4 at "f.py":5:6)))\n}'
    assert [line.split()[-1] for line in script(text, "where").splitlines()] == ["h.py:1", "g.py:3", "f.py:5"]
    assert "f.py:5" in script(text, "break f.py:5")


def test_a_finding_quotes_the_python_in_the_terminal_and_in_json(kernel, capsys):
    main(["run", str(kernel)])
    assert "from model.py:4 │ return scaled // (b - b)" in capsys.readouterr().out
    main(["run", str(kernel), "--json"])
    origin = json.loads(capsys.readouterr().out)["findings"][0]["origin"]
    assert origin == {"file": str(kernel.with_name("model.py")), "line": 4, "column": 12}


def test_the_widget_quotes_it_too(kernel):
    widget = ptodbg.load(kernel).widget()
    assert widget.run["findings"][0]["origin"] == "model.py:4 │ return scaled // (b - b)"


def test_stepping_by_python_line_passes_over_hoisted_constants(kernel):
    debugger, visited = ptodbg.load(kernel), []
    for move in ["next_line"] * 3 + ["back_line"] * 2 + ["step", "back_line"]:
        getattr(debugger, move)()
        visited.append(debugger.line)
    assert visited == [3, 5, 6, 5, 3, 4, 3]


def test_a_breakpoint_on_a_python_line_stops_once_before_it(kernel):
    debugger = ptodbg.load(kernel)
    debugger.break_at("model.py:2")
    debugger.run()
    assert debugger.line == 3
    debugger.run()
    assert debugger.findings[0].kind == "divide-by-zero"
    with pytest.raises(ptodbg.Error, match="Try 2 or 3"):
        debugger.break_at("model.py:1")


def test_why_and_list_give_the_python(kernel):
    assert "model.py:3" in script(kernel, "goto 4", "why %2")
    assert "→    3      scaled = total * total" in script(kernel, "goto 3", "list python")


def test_a_moved_file_is_found_by_the_end_of_its_path(tmp_path):
    (tmp_path / "layers").mkdir()
    (tmp_path / "model.py").write_text("another\n" * 4)
    (tmp_path / "layers" / "model.py").write_bytes(MODEL.replace("\n", "\r\n").encode("utf-8-sig"))
    text = KERNEL.replace("PATH", "/elsewhere/layers/model.py")
    assert "has not been found" in script(text, "list python")
    assert "from model.py:2 │ total = a + b" in script(text, f"directory {tmp_path}", "step")


def test_a_trace_reads_no_file_until_the_user_names_a_folder(kernel, tmp_path):
    ptodbg.load(kernel).save(trace := tmp_path / "run.ptotrace")
    assert "total" not in script(trace, "step")
    assert "total" in script(trace, f"directory {tmp_path}", "step")


def test_a_path_cannot_leave_the_folder(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "inner").mkdir()
    assert "total" not in script(KERNEL.replace("PATH", "../model.py"), f"dir {tmp_path / 'inner'}", "step")


def test_an_abbreviation_keeps_its_meaning():
    assert [find_command(word).name for word in ("next-", "back-", "pr")] == [
        "next-data",
        "back-data",
        "print",
    ]
