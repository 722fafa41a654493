"""What a saved notebook shows: every label is true, and what is left out is said."""

from xml.etree import ElementTree

import numpy as np
from browsing import load
from support import dps, tile

import ptodbg
from ptodbg.explain.comparing import Tolerance, compare
from ptodbg.notebook import pictures
from ptodbg.notebook.export import export_page
from ptodbg.notebook.mismatches import MismatchMap
from ptodbg.views.timeline import survey


def words(svg, **attributes):
    texts = ElementTree.fromstring(svg.encode()).findall("{*}text")
    return [each.text for each in texts if attributes.items() <= each.attrib.items()]


def row_labels(svg):
    return words(svg, **{"text-anchor": "end"})


def test_a_picture_says_what_it_leaves_out():
    shape = tile("2x8xi32")
    program = "".join(dps("tdiv", {f"x{n}": shape, "zero": shape}, {f"y{n}": shape}) for n in range(6))
    debugger = ptodbg.loads(program, args={"zero": "zeros"})
    debugger.run(to_end=True)
    assert len(debugger.findings) == 6 and "and 2 more" in words(pictures.of_debugger(debugger._execution))
    events = survey(load("registers.pto")._execution).events
    assert (
        words(pictures.of_pipes(events, 0))[-1] == f"These are steps {events[0].step} to {events[31].step}."
    )


def test_a_vector_of_any_length_is_drawn():
    debugger = load("registers.pto", args={"in": np.arange(976, dtype="f4")})
    assert "min 0  max 975" in words(debugger["%in"]._repr_svg_())[-1]


def test_the_part_of_a_large_mismatch_is_labelled_as_a_part(monkeypatch):
    monkeypatch.setattr("ptodbg.notebook.mismatches.MOST_CELLS", 4)
    debugger = load("registers.pto", args={"in": np.arange(976, dtype="f4")})
    expected, execution = np.arange(976, dtype="f4"), debugger._execution
    expected[102] = -1
    actual, golden = MismatchMap(execution, compare(execution, "%in", expected, Tolerance(None, None))).cards
    assert golden.contents.name == "expected[100:104]"
    assert row_labels(pictures.of_values([actual])) == ["100"]


def test_a_file_name_of_any_bytes_stays_text(tmp_path):
    (file := tmp_path / "<b>caf\udce9.pto").write_text(
        dps("tabs", {"x": tile("2x8xf32")}, {"y": tile("2x8xf32")})
    )
    debugger = ptodbg.load(file)
    assert "&lt;b&gt;caf\ufffd.pto · ptodbg</title>".encode() in export_page(debugger._stepper).html.encode()
    assert "<b>caf\ufffd.pto" in words(pictures.of_debugger(debugger._execution))[0]


def test_one_element_outside_the_valid_region_is_said_to_be():
    shape = tile("2x8xf32", "valid=2x5")
    debugger = ptodbg.loads(dps("tabs", {"x": shape}, {"y": shape}))
    debugger.set("%x[0, 6]", 3)
    assert words(debugger["%x[0, 6]"]._repr_svg_()) == ["%x[0, 6] = 3 (outside the valid region)"]
