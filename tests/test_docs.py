"""The manual is true: its commands and code run, and its generated page is current."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ptodbg.isa.define.records import all_records
from ptodbg.isa.define.unmodelled import reason_not_modelled
from ptodbg.terminal.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GENERATOR = runpy.run_path(str(ROOT / "docs" / "generate.py"))


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return [
        pytest.param(text, id=page.stem)
        for page in PAGES
        for text in pattern.findall(page.read_text("utf-8"))
    ]


def python(*arguments, folder):
    command, wide = [sys.executable, *arguments], os.environ | {"COLUMNS": "200"}
    return subprocess.run(command, cwd=folder, env=wide, input="", capture_output=True, text=True)


def excerpt(shown):
    """A pattern for output of which some lines are shown, with … for what a line leaves out."""
    pieces = (" ".join(piece.split()) for piece in re.split("[…\n]", shown))
    return ".*?".join(re.escape(piece) for piece in pieces if piece)


@pytest.mark.parametrize("block", blocks("console"))
def test_commands_print_and_exit_as_they_say(block, tmp_path):
    for folder in ("docs", "notebooks", "traces"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M):
        program, *arguments = shlex.split(line, comments=True)
        done = python(*([] if program == "python" else ["-m", program]), *arguments, folder=tmp_path)
        assert done.returncode == int(line.partition("# exits ")[2] or 0), line
        assert done.returncode == 2 or not done.stderr, line
        assert re.search(excerpt(shown), " ".join((done.stdout + done.stderr).split())), done.stdout


@pytest.mark.parametrize("block", blocks("python"))
def test_code_runs(block, tmp_path):
    done = python("-c", block, folder=tmp_path)
    assert done.returncode == 0, done.stderr


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
    return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    assert [link for link in re.findall(r"\]\(([^)]+)", prose) if not leads_somewhere(page, link)] == []


def test_the_instruction_reference_is_current():
    written = (ROOT / "docs" / "instructions.md").read_text("utf-8")
    assert written == GENERATOR["instructions"](), "run `python docs/generate.py`"


@pytest.mark.parametrize("op_list", ["pto-tile", "pto-micro", "hivm"])
def test_each_upstream_op_is_modelled_or_has_a_reason(op_list):
    ops = GENERATOR["upstream_ops"](op_list)
    assert [op for op in ops if op not in all_records() and not reason_not_modelled(op)] == []


def test_coverage_tells_a_namespaces_names_apart():
    provides = GENERATOR["library"].provides
    assert all(map(provides, ["Brcb", "Reg::LoadAlign", "NumericLimits::Lowest", "complex32"]))
    assert not any(map(provides, ["Reg::Brcb", "LoadAlign", "NumericLimits::Brcb", "Hccl"]))


def test_every_repl_command_is_in_the_manual():
    page = (ROOT / "docs" / "reference" / "repl.md").read_text("utf-8")
    listed = re.findall(r"^\| `([a-z-]+)", page, re.M)
    assert {command.name for command in COMMANDS} <= set(listed)
