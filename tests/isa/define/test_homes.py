"""A program imports only the modules of its own ops, whatever state the cache is in."""

import os
import subprocess
import sys

from ptodbg.isa.define import homes

PROBE = """
import sys
from ptodbg.isa.define.records import records_of
records_of("pto.partition_view")
print([record.home.rpartition(".")[2] for record in records_of("pto.subview")])
print("ptodbg.isa.tile.reductions" in sys.modules)
"""
BOTH_FORMS = "['aliases', 'views']"


def probe(cache, code=PROBE):
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.splitlines()


def test_the_second_run_imports_less_and_finds_the_same(tmp_path):
    assert probe(tmp_path) == [BOTH_FORMS, "True"]
    assert probe(tmp_path) == [BOTH_FORMS, "False"]


def test_it_is_learnt_again_when_a_file_changes_or_the_cache_fails(tmp_path, monkeypatch):
    (tmp_path / "isa/some").mkdir(parents=True)
    module, learnt = tmp_path / "isa/some/ops.py", []
    monkeypatch.setattr(homes, "_ISA", tmp_path / "isa")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def learn(package):
        learnt.append(package)
        return {module.read_text(): homes.modules_of(package)}

    for name in ("one", "another"):
        module.write_text(name)
        assert (
            homes.homes_in("some", learn) == homes.homes_in("some", learn) == {name: ["ptodbg.isa.some.ops"]}
        )
    assert len(learnt) == 2
    (kept,) = (tmp_path / "ptodbg").iterdir()
    kept.write_text(kept.read_text()[:9])
    assert "another" in homes.homes_in("some", learn)
    monkeypatch.setenv("XDG_CACHE_HOME", str(module))  # No folder can be made there.
    assert "another" in homes.homes_in("some", learn)
    assert len(learnt) == 4


def test_cpp_imports_only_its_own_calls_and_runs_the_same(tmp_path):
    code = (
        "import sys; from ptodbg.cli.main import main; main(['run', '--example', 'regtensor']);"
        "print('ptodbg.isa.hivm.matmul' in sys.modules)"
    )
    (*first, imports_all), (*second, imports_all_again) = probe(tmp_path, code), probe(tmp_path, code)
    assert (imports_all, imports_all_again) == ("True", "False")
    assert first == second


def test_opening_a_pto_imports_nothing_of_what_it_does_not_use(tmp_path):
    code = (
        "import sys; from ptodbg.cli.main import main; main(['--example', 'trems', '-x', 'quit']);"
        "print(*sys.modules)"
    )
    probe(tmp_path, code)
    unused = ("frontend.cpp", "notebook", "replay.traces", "isa.ascendc", "isa.hivm", "isa.host", "isa.simt")
    assert [
        name for name in probe(tmp_path, code)[-1].split() if name.removeprefix("ptodbg.") in unused
    ] == []
