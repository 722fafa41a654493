"""A VMI program in the debugger: its views, and its comparison with the micro-ops that it is lowered to."""

import numpy as np
import pytest
from logical import vec
from support import example, line_of, run, script

import ptodbg
from ptodbg.explain.why import Tracer
from ptodbg.notebook.cards import value_card
from ptodbg.views.step import view_of_last_step

KERNEL = """module attributes {{pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>}} {{
  func.func @square_and_add(%in: !pto.ptr<f16, ub>, %out: !pto.ptr<f32, ub>) {{
    %c0 = arith.constant 0 : index
    pto.vecscope {{
{}
    }}
    return
  }}
}}
"""
H, F = vec(128, "f16"), vec(128, "f32")
LOGICAL = KERNEL.format(f"""
      %x = pto.vmi.vload %in[%c0] : !pto.ptr<f16, ub> -> {H}
      %wide = pto.vmi.vcvt %x : {H} -> {F}
      %square = pto.vmi.vmul %wide, %wide : {F}, {F} -> {F}
      %sum = pto.vmi.addf %square, %wide : {F}, {F} -> {F}
      pto.vmi.vstore %sum, %out[%c0] : {F}, !pto.ptr<f32, ub>""")
R = "!pto.vreg<64xf32>"
PART = f"""
      %@ = pto.vcvt %x, %b16 {{part = "@"}} : !pto.vreg<128xf16>, !pto.mask<b16> -> {R}
      %square_@ = pto.vmul %@, %@, %b32 : {R}, {R}, !pto.mask<b32> -> {R}
      %sum_@ = pto.vadd %square_@, %@, %b32 : {R}, {R}, !pto.mask<b32> -> {R}"""
LOWERED = KERNEL.format(f"""
      %b16 = pto.pset_b16 "PAT_ALL" : !pto.mask<b16>
      %b32 = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
      %x = pto.vlds %in[%c0] : !pto.ptr<f16, ub> -> !pto.vreg<128xf16>
      {PART.replace("@", "EVEN")}{PART.replace("@", "ODD")}
      pto.vstsx2 %sum_EVEN, %sum_ODD, %out[%c0], "INTLV_B32", %b32
        : {R}, {R}, !pto.ptr<f32, ub>, index, !pto.mask<b32>""")
BROKEN = LOWERED.replace("%square_ODD = pto.vmul", "%square_ODD = pto.vmax")
ARGS = {"in": np.arange(2, 130, dtype="f2")}


def test_diff_names_the_micro_op_that_departs_from_the_logical_program():
    logical, lowered, broken = (ptodbg.loads(text, args=ARGS) for text in (LOGICAL, LOWERED, BROKEN))
    assert ptodbg.diff(logical, lowered) is None
    finding = ptodbg.diff(logical, broken)
    ((_, theirs),) = finding._related
    assert (finding.line, theirs.line) == (line_of(LOGICAL, "vmul"), line_of(BROKEN, "vmax"))


@pytest.mark.parametrize(
    ("last", "culprit"), [(LOWERED, None), (BROKEN, (2, "vmi-to-vpto"))], ids=["clean", "broken"]
)
def test_bisect_crosses_the_lowering(tmp_path, last, culprit):
    sections = {"vmi-layout-assignment": LOGICAL, "vmi-to-vpto": last}
    log = tmp_path / "passes.log"
    log.write_text(
        "".join(
            f"// -----// IR Dump After Pass ({name}) //----- //\n{text}" for name, text in sections.items()
        )
    )
    assert ptodbg.bisect(log, args=ARGS).culprit == culprit


def test_a_value_shows_its_lanes_and_then_its_registers():
    commands = "break vbrc", "continue"
    shown = script(example("vmi"), *commands, "p %wide", args={"in": np.arange(128, dtype="f2")}, height=40)
    assert "vector of 128 f32 (deinterleaved = 2)" in shown
    words = shown[shown.index("%wide, register 2") :].split()
    assert " ".join(words).startswith(
        "%wide, register 2 of 2 lanes 1–127 step 2, in its lanes 0–63 1 │ 1 3 5 7"
    )
    assert "lanes 0–126 step 2, in its bits 0–252 step 4" in script(example("vmi"), *commands, "p %all")


def test_a_cell_of_a_register_is_explained_as_its_logical_lane():
    debugger = ptodbg.load(example("vmi"), args={"in": np.arange(128, dtype="f2")})
    debugger.break_at(line_of(example("vmi").read_text(), "vbrc"))
    debugger.run()
    _, odd = value_card(debugger._execution, "%wide").halves
    with debugger._execution.excursion():
        cause = Tracer(debugger._execution).cell(odd.drawn, (10,))
        assert [(each.label, each.number) for each in (cause, *cause.derivation.sources)] == [
            ("%wide[21]", 21),
            ("%x[21]", 21),
        ]


def test_a_vector_with_no_layout_claims_no_registers():
    debugger = run(f"%y = pto.vmi.vneg %x : {F} -> {F}")
    assert value_card(debugger._execution, "%y").halves == []


def test_a_masked_step_is_shown_lane_by_lane():
    v, m = vec(100, "f32"), vec(100, "pred")
    debugger = run(f"%y = pto.vmi.vadds %x, %k, %m : {v}, f32, {m} -> {v}", m=np.arange(100) < 70)
    assert view_of_last_step(debugger._execution).lanes.summary == "70 of 100 active: 0–69; 70–99 zeroed"
    assert value_card(debugger._execution, "%y").active.sum() == 70


def test_a_branch_may_give_its_second_successor_a_line_of_its_own():
    debugger = run(
        """func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
          cf.cond_br %c, ^out(%a : i32),
                         ^out(%b : i32)
        ^out(%r: i32):
          return %r : i32
        }""",
        c=False,
        a=1,
        b=2,
    )
    assert debugger["%r"].array == 2
