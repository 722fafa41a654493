"""What the architecture page promises."""

import ast
import graphlib
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from support import attempt, dps, kinds, script, tile

import ptodbg
from ptodbg.isa.define import records

PACKAGE = Path(ptodbg.__file__).parent
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
ABOVE_THE_ISA = {path: tree for path, tree in TREES.items() if path.parts[0] not in ("isa", "frontend")}


def strings(tree):
    """Those that are code: a help text or a message has spaces."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [text for text in constants if isinstance(text, str) and not re.search(r"\s", text)]


def test_only_the_instruction_set_and_the_readers_name_an_op():
    names = records.all_records()
    dialects = {name.partition(".")[0] for name in names if "." in name}
    prefix = re.compile(rf"\(?({'|'.join(dialects)})\\?\.(?!py|js)")
    calls = {name for name in names if "::" in name or len(re.findall("[A-Z]", name)) > 1}
    naming = [
        (str(path), text)
        for path, tree in ABOVE_THE_ISA.items()
        for text in strings(tree)
        if prefix.match(text) or text in calls
    ]
    assert naming == []


def test_only_they_test_the_name_of_an_op_or_a_role():
    def is_a_name(node):
        return re.search(r"\bop\.name$|\brole(\(.*\))?$|\broles$", ast.unparse(node))

    def has_words(node):
        return any(isinstance(part, ast.Constant) and part.value for part in getattr(node, "elts", [node]))

    def tests_a_name(node):
        match node:
            case ast.Compare(left, _, [right]):
                return (is_a_name(left) and has_words(right)) or (is_a_name(right) and has_words(left))
            case ast.Subscript(subject, key) | ast.Call(ast.Attribute(subject), [key, *_]):
                return is_a_name(subject) and has_words(key)
        return False

    found = [
        (str(p), ast.unparse(n))
        for p, tree in ABOVE_THE_ISA.items()
        for n in ast.walk(tree)
        if tests_a_name(n)
    ]
    assert found == []


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_no_modules_import_each_other():
    modules = {".".join(["ptodbg", *path.with_suffix("").parts]): tree for path, tree in TREES.items()}
    graph = {name: set(imports(tree)) & modules.keys() for name, tree in modules.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= graph.keys()


def test_a_unit_knows_no_spelling():
    allowed = ("ptodbg.isa.units", "ptodbg.isa.families")
    borrowed = [
        (path.name, name)
        for path, tree in TREES.items()
        if path.parts[:2] == ("isa", "units")
        for name in imports(tree)
        if name.startswith("ptodbg.isa.") and not name.startswith(allowed)
    ]
    assert borrowed == []


FLOATS, BYTES = tile("1x32xf32"), tile("1x32xi8")
CUBE = dps("tcube", {"x": FLOATS, "odd": BYTES, "spare": FLOATS}, {"y": FLOATS})
INPUTS = {"x": np.arange(32, dtype=np.float32), "odd": np.arange(32, dtype=np.int8) % 2}


class TestAMadeUpInstruction:
    @pytest.fixture(autouse=True)
    def added(self):
        runpy.run_path(str(Path(__file__).with_name("made_up.py")))
        yield
        del records.all_records()["pto.tcube"]

    def test_it_steps_both_ways(self):
        debugger = attempt(CUBE, **INPUTS)
        assert debugger["%y[0, :4]"].array.tolist() == [0, 1, 2, 27]
        debugger.back()
        assert not debugger["%y"].defined.any()

    def test_its_scratch_space_is_no_input(self):
        assert attempt(CUBE, **INPUTS).assumptions == []

    def test_why_follows_it(self):
        debugger = attempt(CUBE, **INPUTS)
        assert debugger.why("%y", (0, 3)).inputs() == {("%x", (0, 3)), ("%odd", (0, 3))}
        assert "3 ** 3" in str(debugger.why("%y", (0, 3)))
        assert "%spare was its scratch space" in str(debugger.why("%spare", (0, 0)))

    def test_a_stop_and_help_show_it(self):
        shown = script(CUBE, "step", args=INPUTS, width=160, height=50)
        assert all(words in shown for words in ("pto.tcube", "chosen %odd", "dst %y", "27"))
        shown = script(CUBE, "help tcube", args=INPUTS, width=160)
        assert "scratch space" in shown
        assert "spare must not overlap src" in shown

    def test_it_is_checked(self):
        assert kinds(attempt(CUBE.replace(f"%y : {FLOATS}", f"%y : {tile('1x32xi32')}"))) == ["constraint"]
        assert kinds(attempt(CUBE.replace("%spare", "%x"), **INPUTS)) == ["overlap"]
        loading = ptodbg.loads(
            f"pto.tload ins(%gm : memref<1x32xf32>) outs(%x : {FLOATS})\n{CUBE}", sync="manual"
        )
        loading.run()
        assert kinds(loading) == ["race"]
