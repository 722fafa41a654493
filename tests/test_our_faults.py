"""An exception inside ptodbg is never the program's fault."""

import json

import pytest
from support import example, line_of

import ptodbg

TREMS = line_of(example("trems").read_text(), "pto.trems")


def fail(*_, **__):
    raise RuntimeError("planted")


@pytest.mark.parametrize(
    ("where", "line"),
    [
        ("ptodbg.isa.tile.elementwise.remainder.elementwise", TREMS),
        ("ptodbg.checks.outputs.Outputs._examine", line_of(example("trems").read_text(), "pto.tstore")),
        ("ptodbg.launch.sources.read_mlir", 1),
        ("ptodbg.cli.run.findings_of", 1),
    ],
    ids=["an instruction", "a check", "a reader", "a subcommand"],
)
def test_it_is_the_finding_internal_and_exits_3(cli, monkeypatch, where, line):
    monkeypatch.setattr(where, fail)
    status, out, err = cli("run", "--example", "trems", "--json")
    (finding,) = json.loads(out)["findings"]
    assert (status, finding["kind"], finding["line"]) == (3, "internal", line)
    assert "RuntimeError: planted" in finding["message"]
    assert "not of your program" in finding["fix"]
    assert "Traceback" not in err


def test_one_in_binding_an_op_leaves_the_steps_before_it(monkeypatch):
    monkeypatch.setattr("ptodbg.isa.define.binding._Binding.verify", fail)
    debugger = ptodbg.load(example("trems"))
    debugger.run()
    assert {finding.kind for finding in debugger.findings} == {"internal"}
    assert debugger.position > 1
    debugger.back()
    assert not debugger.finished
