"""What a user does with the debugger in a browser, other than read single cells."""

import re

import numpy as np
import pytest
from browsing import PROGRAMS, click, go_to, hover, load, numbers_on, open_page, open_widget, select, settle
from playwright.sync_api import expect
from support import example, line_of

import ptodbg
from ptodbg.cli.main import main

REGISTERS = (PROGRAMS / "registers.pto").read_text()
ENDLESS = """func.func @f() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 1000000000 : index
  scf.for %i = %c0 to %end step %c1 { %j = arith.addi %i, %c1 : index }
  return
}"""


@pytest.fixture(params=["widget", "page"])
def show(request, page, tmp_path):
    if request.param == "widget":
        return lambda debugger: open_widget(page, debugger.widget(), tmp_path)
    return lambda debugger: open_page(page, debugger, tmp_path)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def after(debugger, op, when=None):
    debugger.break_at(op, when)
    debugger.run()
    debugger.delete()
    debugger.step()
    return debugger


def test_continue_and_play_stop_where_a_condition_holds(page, show):
    debugger = load("registers.pto")
    debugger.break_at("vlds", "%i == 128")
    show(debugger)
    counter = page.locator(".pd-value", has_text=re.compile("^%i="))
    page.locator(".pd-root").focus()
    press(page, "c")
    expect(counter).to_contain_text("128")
    expect(page.locator(".pd-conditional")).to_have_attribute("data-line", str(line_of(REGISTERS, "vlds")))
    press(page, "ArrowUp", "ArrowUp", " ")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.locator(".pd-status")).to_contain_text("if %i == 128")
    expect(page.locator(".pd-current")).to_contain_text("vlds")


def test_a_pinned_step_is_compared_and_zoom_outlasts_a_step(page, show):
    debugger = after(load("registers.pto", args={"in": -np.ones(976, "f4")}), "mte_gm_ub")
    show(debugger)
    select(page, "%ub")
    page.get_by_role("button", name="Pin to compare").click()
    page.locator(".pd-gutter", has_text=str(line_of(REGISTERS, "scf.yield"))).click()
    press(page, "c")
    expect(page.locator(".pd-difference")).to_contain_text("64 cells of")
    page.get_by_role("button", name="Next difference").click()
    press(page, *["ArrowRight"] * 12, "ArrowDown")
    expect(page.locator(".pd-tip b").first).to_have_text("%ub[76] = -1")
    scrolls = "(views) => views.map((view) => [view.scrollLeft, view.dataset.zoom])"
    before = page.locator(".pd-viewport").evaluate_all(scrolls)
    press(page, "c")
    expect(page.locator(".pd-tip")).to_have_count(2)
    assert before[0][0] > 0 and before[0] == before[1]
    assert page.locator(".pd-viewport").evaluate_all(scrolls) == before
    expect(page.locator(".pd-difference")).to_contain_text("128 cells of")


def test_findings_assumptions_and_every_name_are_shown(page, show):
    sums = "".join(f"%v{n + 1} = arith.addi %v{n}, %v0 : i32\n" for n in range(200))
    debugger = ptodbg.loads(f"{sums}%q = arith.divsi %v200, %zero : i32", args={"zero": 0})
    debugger.run()
    show(debugger)
    expect(page.locator(".pd-faulty")).to_have_attribute("data-line", "201")
    page.locator(".pd-assumptions summary").click()
    expect(page.locator(".pd-assumptions li")).to_have_text([str(each) for each in debugger.assumptions])
    page.get_by_role("button", name=re.compile(r"Show \d+ more")).click()
    expect(page.locator(".pd-value .pd-name", has_text="%v")).to_have_count(201)


def test_an_nz_tile_in_physical_order_has_its_fractals_one_after_another(page, tmp_path):
    open_page(page, after(load("tiles.pto"), "tload"), tmp_path)
    card = page.locator(".pd-result")
    card.get_by_label("Order").select_option("physical")
    card.locator("canvas").focus()
    # NZ goes down a column of 16×16 fractals first, each of 512 bytes.
    press(page, *["ArrowRight"] * 17, "ArrowDown")
    first, _, address = card.locator(".pd-tip > *").all_inner_texts()[:3]
    assert first.startswith("%a_l1[17, 1] = ") and address.endswith(f"+ {512 + 32 + 2:#x}")


def test_why_opens_in_view_and_its_history_goes_to_each_write(page, tmp_path):
    debugger = after(load("registers.pto", args={"in": -np.ones(976, "f4")}), "vlds", "%i == 128")
    page.set_viewport_size({"width": 900, "height": 700})
    open_widget(page, debugger.widget(), tmp_path)
    page.locator("canvas").first.focus()
    press(page, "ArrowRight", "ArrowRight", "Enter")
    expect(page.locator(".pd-cause").first).to_contain_text("%ub[130] = -1")
    expect(page.locator(".pd-cause").first).to_be_in_viewport()
    press(page, "h")
    expect(page.locator(".pd-version b")).to_have_text(["undefined", "-1", "-0.125"])
    page.locator(".pd-version").last.click()
    expect(page.locator(".pd-formula")).to_contain_text("vsts")
    assert debugger["%i"].array == 128


def test_a_run_that_goes_on_shows_progress_and_stops(page, tmp_path, monkeypatch):
    monkeypatch.setattr("ptodbg.views.timeline._SECONDS_TO_LOOK_AHEAD", 0.01)
    debugger = ptodbg.loads(ENDLESS)
    open_widget(page, debugger.widget(), tmp_path)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("alert")).to_contain_text("Working: step")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_have_text("Stopped.")
    expect(page.locator(".pd-status")).not_to_contain_text("step 0 ")
    assert not debugger.finished


def test_two_runs_side_by_side_explain_each_its_own_cell(page, tmp_path):
    program, src = (
        "%dst = trems %src, %s : !pto.tile<2x8xf32>, f32",
        np.arange(-7, 9, dtype="f4").reshape(2, 8),
    )
    ours, theirs = (ptodbg.loads(program, args={"src": src, "s": n}) for n in (3, -3))
    for debugger in (ours, theirs):
        debugger.run()
    open_widget(page, ours["%dst"].widget(beside=theirs["%dst"]), tmp_path)
    unlike = (ours["%dst"].array != theirs["%dst"].array) & ours["%dst"].valid
    expect(page.locator(".pd-difference")).to_contain_text(f"{unlike.sum()} cells")
    page.get_by_role("button", name="Next difference").click()
    for card, remainder in zip(page.locator(".pd-card").all(), (2, -1), strict=True):
        assert click(card, numbers_on(card.locator("canvas"))[0]) == f"%dst[0, 0] = {remainder}"


@pytest.mark.parametrize("face", ["widget", "page"])
def test_a_wrong_cell_of_a_mismatch_map_leads_to_its_why(page, tmp_path, face):
    data = np.arange(165, dtype="f4")
    golden = np.where(data == 130, 0, data + 1).astype("f4")
    if face == "widget":
        debugger = ptodbg.load(example("tail"), args={"in": data})
        debugger.run()
        open_widget(page, debugger["%out"].widget(beside=golden), tmp_path)
    else:
        np.save(tmp_path / "in.npy", data), np.save(tmp_path / "out.npy", golden)
        options = [f"--arg=in={tmp_path}/in.npy", f"--expect=out={tmp_path}/out.npy", f"-o{tmp_path}/a.html"]
        assert main(["export", str(example("tail")), *options]) == 0
        page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator(".pd-difference")).to_contain_text("%out differs in 1 of 165 elements: element 130")
    page.get_by_role("button", name="Next difference").click()
    press(page, "Enter")
    expect(page.locator(".pd-cause").first).to_contain_text("%out[130] = 131")
    expect(page.locator(".pd-why")).to_contain_text("%in[130] = 130")


def test_a_page_needs_no_network_fits_a_phone_and_keeps_text_as_text(page, tmp_path):
    markup = "</script><img src=x onerror=document.title='run'>"
    (tmp_path / "odd.pto").write_text(f"// {markup}\n{example('trems').read_text()}")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    open_page(page, after(ptodbg.load(tmp_path / "odd.pto"), "pto.trems"), tmp_path)
    expect(page.locator(".pd-source")).to_contain_text(markup)
    assert page.locator("img").count() == 0
    assert set(requests) <= {page.url}
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    card = page.locator(".pd-result")
    card.get_by_label("Zoom to the numbers").click()
    # -7 mod 3 is 2, which is 0x40000000 as an f32.
    assert hover(card, numbers_on(card.locator("canvas"))[0])[:2] == ["%dst[0, 0] = 2", "bits 0x40000000"]


def test_a_page_s_values_are_those_of_each_step_and_it_says_what_it_lacks(page, tmp_path, monkeypatch):
    monkeypatch.setattr("ptodbg.notebook.export.MOST_STEPS", 40)
    monkeypatch.setattr("ptodbg.notebook.recording.SEGMENT_STEPS", 7)
    debugger = load("registers.pto")
    open_page(page, debugger, tmp_path)
    expect(page.locator(".pd-omissions")).to_contain_text("The steps after 40")
    select(page, "%in")
    for position in (3, 40, 14):
        go_to(page, position)
        debugger.goto(position)
        size = debugger["%in"].array.size
        expect(page.locator(".pd-card .pd-title")).to_contain_text(f"{size} f32")


def test_a_pair_is_side_by_side_and_no_number_is_cut_by_its_edge(page, tmp_path):
    src = np.full(1024, -1.234e-5, "f4")
    debugger = ptodbg.loads("%dst = tneg %src : !pto.tile<1x1024xf32>", args={"src": src.reshape(1, -1)})
    debugger.run()
    open_widget(page, debugger["%dst"].widget(beside=src.reshape(1, -1)), tmp_path)
    page.get_by_role("button", name="Next difference").click()
    ours, theirs = page.locator("canvas").all()
    assert ours.bounding_box()["y"] == theirs.bounding_box()["y"]
    for left in (20, 40):
        page.locator(".pd-viewport").first.evaluate("(view, left) => view.scrollTo(left, 0)", left)
        settle(page)
        written, width = theirs.evaluate("(canvas) => [canvas.written, canvas.clientWidth]")
        margin = max(each["x"] for each in written if each["isLabel"] and each["y"] > 12)
        middles = [each["x"] for each in written if each["text"] == "-1.234e-5"]
        assert margin + 29 < min(middles) and max(middles) < width - 29


def test_a_nan_that_was_just_written_is_marked_so(page, show):
    src = np.full((1, 8), -1, "f4")
    debugger = ptodbg.loads("%dst = tsqrt %src : !pto.tile<1x8xf32>", args={"src": src})
    show(after(debugger, "tsqrt"))
    card = page.locator(".pd-result")
    expect(card.locator(".pd-legend")).to_contain_text("just written")
    assert hover(card, numbers_on(card.locator("canvas"))[0])[-2:] == ["NaN or Inf", "just written"]


def test_the_mask_of_an_ascend_c_compare_is_shown_and_explained_by_lane(page, tmp_path):
    (tmp_path / "mask.asc").write_text("""#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void mask() {
    LocalMemAllocator<Hardware::UB> ub;
    LocalTensor<float> in = ub.Alloc<float, 64>();
    LocalTensor<uint8_t> above = ub.Alloc<uint8_t, 64>();
    Duplicate(in, 3.0f, 64);
    Duplicate(in, 1.0f, 17);
    Compares(above[32], in, 2.0f, CMPMODE::GT, 64);
}""")
    open_widget(page, after(ptodbg.load(tmp_path / "mask.asc"), "Compares").widget(), tmp_path)
    card = page.locator(".pd-result")
    lanes = numbers_on(card.locator("canvas"))
    assert [lane["text"] for lane in lanes] == ["0"] * 17 + ["1"] * 47
    assert hover(card, lanes[17])[0] == click(card, lanes[17])
    expect(page.locator(".pd-why")).to_contain_text("in[17] = 3")


def test_a_page_says_when_a_step_lies_outside_it(page, tmp_path):
    sums = "".join(f"%v{n + 1} = arith.addi %v{n}, %v0 : i32\n" for n in range(9))
    debugger = ptodbg.loads(f"%q = arith.divsi %v0, %zero : i32\n{sums}", args={"zero": 0})
    debugger.goto(7)
    open_page(page, debugger, tmp_path, first=5, last=9)
    page.get_by_role("button", name=re.compile("divide-by-zero")).last.click()
    expect(page.get_by_text("Step 1 is not in this page, which has steps 5 to 9.")).to_be_visible()
