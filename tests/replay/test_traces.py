import json
import random
import shutil
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support import example, kinds

import ptodbg

KEPT = Path(__file__).parents[2] / "traces"


@pytest.fixture
def trace(tmp_path):
    debugger = ptodbg.load(example("trems"), args={"out": np.full(16, 9, "f4")}, target="a2a3")
    debugger.goto(13)
    debugger.set("%scalar", -3)
    debugger.goto(15)
    debugger.break_at("trems", when="%scalar < 0")
    debugger.save(tmp_path / "bug.ptotrace")
    return tmp_path / "bug.ptotrace"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["trace.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"trace.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return path


def test_a_trace_reopens_with_its_inputs_edits_breakpoints_and_position(trace):
    debugger = ptodbg.load(trace)
    assert (debugger.position, debugger.findings) == (15, [])
    assert debugger["%out"].array.tolist() == [n % -3 for n in range(-7, 5)] + [9] * 4
    debugger.run_back()
    assert debugger.position == 13
    assert debugger["%out"].array.tolist() == [9] * 16


def test_types_that_npy_lacks_and_headers_travel_too(tmp_path):
    (tmp_path / "step.h").write_text("constexpr int kStep = 3;")
    (tmp_path / "k.cpp").write_text(
        '#include "step.h"\n__global__ void k(__gm__ bfloat16_t* p, __gm__ int* q) { q[0] = p[0] * kStep; }'
    )
    ptodbg.load(tmp_path / "k.cpp", args={"p": np.array([2], ml_dtypes.bfloat16)}).save(
        tmp_path / "k.ptotrace"
    )
    (tmp_path / "step.h").unlink()
    (debugger := ptodbg.load(tmp_path / "k.ptotrace")).run()
    assert debugger["q"].array.tolist() == [6]


def test_a_cpp_trace_of_the_first_release_opens_at_its_statement_with_its_edit():
    debugger = ptodbg.load(KEPT / "cpp-edited-total.ptotrace")
    assert (debugger.line, debugger["i"].array, debugger["total"].array, kinds(debugger)) == (13, 3, 127, [])
    debugger.run()
    assert debugger["y"].array.tolist() == [0, 109, 127, 154]
    assert ptodbg.load(KEPT / "cpp-finished.ptotrace").finished


def test_a_replay_that_differs_says_so(trace):
    assert kinds(ptodbg.load(rewritten(trace, lambda manifest: manifest["edits"].clear()))) == ["mismatch"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda manifest: manifest.update(format=3), "needs a newer ptodbg"),
        (lambda manifest: manifest.pop("launch"), "damaged"),
        (lambda manifest: manifest["inputs"].update({"%out": {"pattern": "secret.npy"}}), "damaged"),
        (lambda manifest: manifest["launch"].update(bundle="secret.npz"), "damaged"),
        (
            lambda manifest: manifest["points"][0].update(when="__import__('os').abort()"),
            "has no %__import__",
        ),
    ],
)
def test_a_bad_trace_is_refused(trace, change, words):
    with pytest.raises(ptodbg.Error, match=words):
        ptodbg.load(rewritten(trace, change))


def test_damage_anywhere_gives_the_run_or_a_refusal(trace):
    whole, generator = trace.read_bytes(), random.Random(0)
    for _ in range(150):
        at = generator.randrange(len(whole))
        trace.write_bytes(
            generator.choice([whole[:at], whole[:at] + bytes([whole[at] ^ 0x5A]) + whole[at + 1 :]])
        )
        try:
            assert ptodbg.load(trace).position == 15
        except ptodbg.Error as error:
            assert "bug.ptotrace" in str(error)


@pytest.mark.parametrize(
    ("name", "position", "found", "expression", "expected"),
    [
        ("trems-negative", 14, [], "%dst[0, :3]", [-7 % -3, -6 % -3, -5 % -3]),
        ("tail-last-round", 29, [], "%mask.sum()", 165 - 128),
        ("missing-flag", 30, ["race"], "%i", 1),
    ],
)
def test_format_1_still_opens(name, position, found, expression, expected):
    debugger = ptodbg.load(KEPT / f"{name}.ptotrace")
    assert (debugger.position, kinds(debugger)) == (position, found)
    assert debugger[expression].array.tolist() == expected


EXPONENTIAL = "%dst = texp %src : !pto.tile<4x64xf32>"
NUMBERS = np.linspace(-1, 1, 256, dtype=np.float32).reshape(4, 64)


def saved_elsewhere(tmp_path, numbers, text=EXPONENTIAL, format=2):
    """A trace of NUMBERS, with the results that another computer got: those that `numbers` give here."""
    for name, src in (("there", numbers), ("here", NUMBERS)):
        debugger = ptodbg.loads(text, args={"src": src}, target="a5")
        debugger.run()
        debugger.save(tmp_path / f"{name}.ptotrace")
    theirs = json.loads(zipfile.ZipFile(tmp_path / "there.ptotrace").read("trace.json"))

    def change(manifest):
        for part in ("results", "sketches"):
            manifest[part]["%dst"] = theirs[part]["%dst"]
        if format == 1:
            manifest.update(format=1)
            del manifest["sketches"]

    return ptodbg.load(rewritten(tmp_path / "here.ptotrace", change))


def nudged(by):
    numbers = NUMBERS.copy()
    numbers[3, 60] += by
    return numbers


def test_a_last_place_is_said_and_is_no_finding(tmp_path):
    debugger = saved_elsewhere(tmp_path, nudged(2e-7))
    assert debugger.findings == []
    assert "by no more than rounding" in debugger.assumptions[-1].what


def test_one_element_that_really_differs_is_a_mismatch(tmp_path):
    assert kinds(saved_elsewhere(tmp_path, nudged(1e-3))) == ["mismatch"]


@pytest.mark.parametrize("format", [1, 2])
def test_exact_arithmetic_is_allowed_no_rounding(tmp_path, format):
    negation = EXPONENTIAL.replace("texp", "tneg")
    assert kinds(saved_elsewhere(tmp_path, nudged(2e-7), negation, format)) == ["mismatch"]


def test_format_1_says_that_it_cannot_tell(tmp_path):
    debugger = saved_elsewhere(tmp_path, nudged(2e-7), format=1)
    assert debugger.findings == []
    assert "cannot show by how little" in debugger.assumptions[-1].what


def test_the_sign_of_a_nan_is_no_mismatch(tmp_path, monkeypatch):
    ours, theirs = NUMBERS.copy(), NUMBERS.copy()
    ours[0, 0], theirs[0, 0] = np.nan, -np.nan
    monkeypatch.setitem(globals(), "NUMBERS", ours)
    debugger = saved_elsewhere(tmp_path, theirs, EXPONENTIAL.replace("texp", "tneg"))
    assert debugger.findings == []
    assert "can depend on the computer" in debugger.assumptions[-1].what


def test_looking_at_another_core_while_saving_is_no_mismatch(tmp_path):
    (debugger := ptodbg.load(example("grid"), blocks=2)).run()
    debugger.core = 0
    debugger.save(tmp_path / "run.ptotrace")
    assert ptodbg.load(tmp_path / "run.ptotrace").findings == []
    assert debugger.core == 0


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "kept.ptotrace").write_text("kept")
    debugger = ptodbg.load(example("grid"))
    monkeypatch.setattr("os.access", lambda *_: False)  # Root may write whatever the mode says.
    with pytest.raises(ptodbg.Error, match="read-only"):
        debugger.save(path)
    assert path.read_text() == "kept"


@pytest.mark.parametrize("line", [13, 27, 29])
def test_a_cpp_trace_of_the_first_release_opens_among_statements_that_set_nothing(line):
    debugger = ptodbg.load(KEPT / f"cpp-line-{line}.ptotrace")
    assert (debugger.line, kinds(debugger)) == (line, [])


def test_a_finished_cpp_trace_of_the_first_release_may_have_moved_a_parameter():
    debugger = ptodbg.load(KEPT / "cpp-moved-parameter.ptotrace")
    assert (debugger.finished, kinds(debugger)) == (True, [])


def test_a_cpp_trace_whose_floats_differ_is_placed_by_its_counters(tmp_path):
    def change(manifest):
        manifest["results"]["sum"] = "0" * 16
        manifest["position"] += 13  # A round of its loop.

    path = Path(shutil.copy(KEPT / "cpp-line-13.ptotrace", tmp_path))
    debugger = ptodbg.load(rewritten(path, change))
    assert (debugger["i"].array, kinds(debugger)) == (0, ["mismatch"])


def test_the_kept_trace_of_an_operator_opens_in_its_short_tile():
    """If this fails after a change to the C++ reader, raise CPP_STEPS, and keep the file."""
    debugger = ptodbg.load(KEPT / "operator-short-tile.ptotrace")
    assert (debugger.line, debugger.core, int(debugger["count"].array)) == (72, 1, 100)
    assert (debugger["yLocal"].array[:64] == 2 * np.arange(384, 448)).all() and debugger.findings == []


def test_the_kept_trace_of_a_folder_opens_in_its_second_task():
    debugger = ptodbg.load(KEPT / "folder-second-task.ptotrace")
    assert (str(debugger.origin), debugger.findings) == ("model.py:21", [])
    assert (debugger["mean"].array == 64 * (1 + 1 / 64)).all()
