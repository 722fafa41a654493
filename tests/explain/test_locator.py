"""A cell of any card knows where it is: its label, its `why`, the cells that this lights, and its history."""

import numpy as np
import pytest
from browsing import PROGRAMS, load
from support import dps, example, script, tile

import ptodbg
from ptodbg.explain.history import cells_at
from ptodbg.explain.why import Tracer
from ptodbg.explain.writers import Past
from ptodbg.numerics import elements
from ptodbg.views.cells import reread
from ptodbg.views.history import cell_history
from ptodbg.views.masks import mask_written_under
from ptodbg.views.memory_map import memory_map
from ptodbg.views.source import indexable
from ptodbg.views.step import view_of_last_step
from ptodbg.views.timeline import survey
from ptodbg.views.why import spots_of

DATA = np.arange(976, dtype="f4") * np.tile([1, -1], 488).astype("f4")
PADDED = np.pad(DATA.reshape(16, 61), ((0, 0), (0, 3)), constant_values=-7)


def after(debugger, op, when=None):
    debugger.break_at(op, when)
    debugger.run()
    debugger.delete()
    debugger.next()
    return debugger


def registers(op, when=None):
    return after(load("registers.pto", args={"in": DATA}), op, when)


def cards(debugger):
    return {operand.role: operand.contents for operand in view_of_last_step(debugger._execution).operands}


def explain(debugger, contents, at):
    """The cause, and on each card of the step the cells that it and its sources light."""
    execution, shown = debugger._execution, cards(debugger)
    with execution.excursion():
        cause, past = Tracer(execution).cell(contents, at), Past(execution)
        spots = spots_of([cause, *cause.derivation.sources])
        lit = {role: cells_at(past, card, spots).tolist() for role, card in shown.items() if card.shape}
    return cause, {role: cells for role, cells in lit.items() if cells}


def test_a_cell_behind_an_advanced_pointer_has_the_pointer_s_own_index():
    debugger = registers("vsts", "%i == 128")
    (stored,) = (card for card in cards(debugger).values() if card.name == "%ub")
    cause, _ = explain(debugger, stored, (2,))
    assert (cause.label, cause.number) == ("%ub[130]", PADDED[2, 2])
    assert [source.label for source in cause.derivation.sources][:1] == ["%y[2]"]


def test_a_padded_transfer_shows_its_data_and_its_padding():
    np.testing.assert_array_equal(cards(registers("mte_gm_ub"))["dst"].numbers, PADDED)
    output = script(PROGRAMS / "registers.pto", "nd", args={"in": DATA}, height=50)
    assert "16×64 f32 in UB at 0x1000" in output and "-7*" in output


@pytest.mark.parametrize(("lane", "side"), [(4, "src0"), (5, "src1")])
def test_a_select_lights_the_lane_that_it_took_and_no_other(lane, side):
    debugger = registers("vsel", "%i == 128")
    _, lit = explain(debugger, cards(debugger)[""], (lane,))
    assert lit == {side: [lane], "mask": [lane], "": [lane]}


def test_a_lane_of_a_packed_mask_comes_from_that_lane_of_the_compare():
    data = np.arange(24, dtype="f4").reshape(2, 12) - 20
    debugger = ptodbg.load(example("select"), args={"x": data})
    debugger.step()
    cause, lit = explain(debugger, cards(debugger)["dst"], (1, 10))
    assert (cause.label, cause.number) == ("%positive.bits[1, 10]", 1)
    assert lit == {"src": [16 + 10], "dst": [12 + 10]}
    assert debugger["%positive.bits[1, 8:11]"].array.tolist() == [False, True, True]
    assert debugger.why("%positive.bits", (1, 10)).inputs() == {("%x", (1, 10))}
    debugger.step(2)
    assert explain(debugger, cards(debugger)["dst"], (1, 10))[1]["mask"] == [12 + 10]
    assert "%positive.bits[1, 10] = 1  decides" in repr(debugger.why("%y", (1, 10)))


def test_an_operand_that_was_overwritten_is_explained_as_it_was_read():
    shape = tile("2x8xf32")
    program = dps("tadd", {"x": shape, "y": shape}, {"x": shape})
    debugger = ptodbg.loads(program, args={"x": "arange", "y": "ones"})
    debugger.step()
    old, lit = explain(debugger, cards(debugger)["src0"], (1, 2))
    assert (old.number, old.derivation.kind, lit) == (10, "input", {"src0": [10]})
    new, lit = explain(debugger, cards(debugger)["dst"], (1, 2))
    assert (new.number, lit) == (11, {"src0": [10], "src1": [10], "dst": [10]})


def test_a_chosen_core_shows_its_own_last_instruction_as_it_was():
    data = np.arange(96, dtype="f4")
    debugger = after(ptodbg.load(example("grid"), grid=(3,), args={"in": data}), "vmul", "%block == 1")
    debugger.core = 2
    assert view_of_last_step(debugger._execution) is None
    debugger.core = 0
    assert view_of_last_step(debugger._execution).step.core.number == 0
    debugger = after(load("tiles.pto"), "tadd")
    here, debugger.core = debugger.position, 0
    view = view_of_last_step(debugger._execution)
    assert view.step.core.kind == "cube" and view.step.number < here == debugger.position


def test_a_register_keeps_the_mask_that_it_was_written_under():
    debugger = registers("plt_b32", "%i == 960")
    assert debugger["%mask"].array.sum() == 37
    assert mask_written_under(debugger._execution, debugger["%small"]._contents).all()
    output = script(PROGRAMS / "registers.pto", "c", "p %small")
    assert "written under a mask with 37 of 64 active" in output


def test_a_reread_slice_or_transposed_cell_is_still_itself():
    debugger = registers("vlds", "%i == 64")
    halves = reread(debugger["%x"]._contents, elements.u16)
    cause, lit = explain(debugger, halves, (7,))
    assert cause.number == PADDED[1].view("u2")[7] and lit[""] == [3]
    assert debugger.why("%ub[64:128].reshape(8, 8).T", (2, 1)).index == (74,)


def test_the_history_of_a_cell_has_each_write_and_each_edit():
    debugger = registers("vsts", "%i == 0")
    debugger.set("%ub[131]", -16)
    debugger.run()

    def history(text):
        found = cell_history(debugger._execution, debugger[text]._contents, (), 100)
        return [(entry.value, entry.account) for entry in found.entries]

    assert history("%ub[131]") == [
        ("undefined", "at the start"),
        ("-125", "pto.mte_gm_ub"),
        ("-16", "set by hand"),
        ("-2", "pto.vsts"),
    ]
    assert [float(value) for value, _ in history("%x[5]")] == PADDED[:, 5].tolist()
    assert "-0.375  pto.vsts  ← now" in script(
        PROGRAMS / "registers.pto", "c", "history %ub[3]", args={"in": DATA}
    )


def test_the_map_shows_a_finished_tile_that_shares_bytes_with_one_in_use():
    shape = tile("2x8xf32")
    debugger = ptodbg.loads(f"""func.func @f() {{
      %at = arith.constant 0 : i64
      %one = arith.constant 1.0 : f32
      %old = pto.alloc_tile addr = %at : {shape}
      pto.texpands ins(%one : f32) outs(%old : {shape})
      %new = pto.alloc_tile addr = %at : {shape}
      pto.texpands ins(%one : f32) outs(%new : {shape})
      return
    }}""")
    debugger.goto(5)
    (area,) = memory_map(debugger._execution)
    assert [(r.name, r.overlaps, r.is_done_with) for r in area.residents] == [
        ("%old", ["%new"], True),
        ("%new", ["%old"], False),
    ]


def test_each_wait_of_a_handshake_has_a_set_of_its_own():
    events = survey(ptodbg.load(example("handshake"))._execution).events
    sets = [(event.step, event.channel) for event in events if event.action == "signal"]
    waits = [(event.cause, event.channel) for event in events if event.cause]
    assert len(waits) == len(set(waits)) == 2 and set(waits) <= set(sets) and len(sets) == len(set(sets))


def test_the_account_of_a_second_result_is_its_own_formula_and_a_mode_is_spelled_out():
    debugger = registers("vcmps", "%i == 64")
    assert "pto.plt_b32: max(933 - 64, 0)" in repr(debugger.why("%rest")).splitlines()[0]
    assert "pto.vcmps: -61 gt 0" in repr(debugger.why("%above", 0)).splitlines()[0]


def test_a_cell_behind_a_pointer_that_has_moved_on_is_not_given_an_index_from_the_end():
    debugger = ptodbg.loads(
        "%x, %next = pto.vlds %ub[%step] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>, !pto.ptr<f32, ub>\n"
        "%y = pto.vlds %next[%back] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>",
        args={"ub": DATA[:128], "step": 64, "back": -8},
    )
    debugger.run()
    (read,) = (card for card in cards(debugger).values() if card.name == "%next")
    cause, _ = explain(debugger, read, (2,))
    assert (cause.name, cause.index, cause.number) == ("%next - 8", (2,), DATA[58])


def test_an_input_that_is_read_as_another_type_says_so(tmp_path):
    (file := tmp_path / "k.asc").write_text("""
        __global__ __vector__ void k(__gm__ short* in, __gm__ float* out)
        { out[0] = ((__gm__ float*)in)[2]; }""")
    debugger = ptodbg.load(file, args={"in": DATA[:4].view("i2")})
    debugger.run()
    assert "in[4] = 2  input, supplied; the f32 at that address" in repr(debugger.why("out", 0))


def test_who_names_an_element_behind_an_advanced_pointer_by_the_pointer_s_own_index():
    assert "as %ub[130]" in script(PROGRAMS / "registers.pto", "c", f"who UB {4096 + 4 * 130}")


def test_only_the_lanes_that_were_set_are_said_to_be():
    debugger = registers("vcmps", "%i == 64")
    made = debugger.why("%x", 5).step
    debugger.set("%x[3]", 1)
    debugger.set("%x[4]", 2)
    debugger.set("%above[4]", 1)
    assert all("set by hand" in repr(debugger.why(*cell)) for cell in (("%x", 3), ("%x", 4), ("%above", 4)))
    assert debugger.why("%x", 5).step == made and debugger.why("%above", 5).step == debugger.position
    debugger.step()
    assert debugger.why("%small", 5).inputs() == {("%in", (61 + 5,))}
    history = cell_history(debugger._execution, debugger["%x[5]"]._contents, (), 100)
    assert {entry.account for entry in history.entries} == {"pto.vlds"}


def test_an_edit_on_one_core_explains_nothing_on_another():
    debugger = ptodbg.loads(
        "func.func @f(%a: i32) {\n%b = arith.addi %a, %a : i32\nreturn\n}", blocks=2, args={"a": 3}
    )
    debugger.set("%a", 5)
    debugger.run()
    debugger.core = 1
    assert "%a = 3  input" in repr(debugger.why("%b"))
    debugger.core = 0
    assert "%a = 5  set by hand" in repr(debugger.why("%b"))


def test_a_source_that_is_set_after_its_step_is_still_shown_as_it_was_read():
    debugger = registers("vmuls", "%i == 64")
    debugger.set("%x", 5)
    np.testing.assert_array_equal(cards(debugger)["input"].numbers, PADDED[1])
    assert "%x set by hand since" in view_of_last_step(debugger._execution).notes[0]
    shape = tile("2x8xf32")
    debugger = ptodbg.loads(dps("tabs", {"x": shape}, {"y": shape}), args={"x": "arange"})
    debugger.step()
    debugger.set("%x", 99)
    old, _ = explain(debugger, cards(debugger)["src"], (1, 2))
    assert (old.number, old.derivation.kind) == (10, "input")


def test_a_mask_that_serves_two_shapes_is_decoded_to_that_of_its_step():
    bits = tile("2x32xi8", "valid=2x2")
    program = "".join(
        dps("tcmp", {f"a{n}": shape, f"b{n}": shape}, {"m": bits})
        for n, shape in enumerate((tile("2x16xf32", "valid=2x10"), tile("2x16xf32")))
    )
    debugger = ptodbg.loads(program)
    for shape in ((2, 10), (2, 16)):
        debugger.step()
        assert cards(debugger)["dst"].shape == shape
    assert "mask for" not in script(program, "c", "p %m")


def test_a_formula_stays_true_with_its_numbers_in_it():
    floats, integers = tile("2x8xf32"), tile("2x8xi32")
    program = dps("tpow", {"x": floats, "e": floats}, {"y": floats})
    program += dps("tgather", {"y": floats, "at": integers, "tmp": integers}, {"z": floats})
    debugger = ptodbg.loads(program, args={"x": -3, "e": 2, "at": "ones"})
    debugger.run()
    text = repr(debugger.why("%z", (0, 2)))
    assert text.startswith("%z[0, 2] = 9  pto.tgather  (") and "pto.tpow: (-3) ** 2" in text


def test_the_zeros_that_a_gather_fills_in_are_no_second_source():
    view, rows = "!pto.partition_tensor_view<4x8xf32>", tile("1x8xi32")
    program = dps(
        "mgather",
        {"table": view, "at": rows},
        {"y": tile("8x8xf32")},
        "{coalesce = #pto<coalesce row>, gatherOob = #pto<gather_oob zero>}",
    )
    debugger = ptodbg.loads(program, args={"at": "arange"})
    debugger.run()
    assert not debugger["%y"].array[4:].any() and view_of_last_step(debugger._execution).sides is None


@pytest.mark.parametrize(
    ("name", "whole"), [("src+i", "(src+i)"), ("p->x", "p->x"), ("rows[i+1]", "rows[i+1]"), ("%a-b", "%a-b")]
)
def test_a_sum_is_bracketed_before_it_is_indexed(name, whole):
    assert indexable(name) == whole


def test_a_mismatch_is_explained_from_the_argument_whatever_its_name_means_by_then(tmp_path):
    (file := tmp_path / "k.asc").write_text("""__global__ __vector__ void k(__gm__ int* out) {
        *out++ = 5;
        *out = 6;
    }""")
    debugger = ptodbg.load(file)
    debugger.until(4)
    assert debugger["out[0]"].array == 6
    finding = debugger.expect(0, np.array([4, 6], "i4"))
    assert finding.line == 2 and "[0] is 5, not 4" in finding.message


def test_a_line_of_a_header_is_given_with_its_file(tmp_path):
    (tmp_path / "h.h").write_text("\n\ninline __aicore__ void twice(__gm__ float* x) { x[0] = x[1] * 2; }\n")
    (file := tmp_path / "k.asc").write_text("""#include "h.h"
        __global__ __vector__ void k(__gm__ float* x) { twice(x);
        x[2] = x[0]; }""")
    debugger = ptodbg.load(file)
    debugger.run()
    text = repr(debugger.why("x", 2))
    assert text.splitlines()[0].endswith("line 3)") and "line 3 of h.h)" in text
    for command in ("why x[0]", "history x[0]", "who x"):
        assert "3 of h.h" in script(file, "c", command)
    assert {event.line for event in survey(debugger._execution).events} == {"3", "3 of h.h"}


def test_a_cell_that_was_only_moved_is_given_no_formula():
    program = """func.func @f(%in: !pto.ptr<f32, gm>) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
      %c0 = arith.constant 0 : i64
      %c1 = arith.constant 1 : i64
      %c32 = arith.constant 32 : i64
      %l1 = pto.castptr %c0 : i64 -> !pto.ptr<f32, l1>
      pto.mte_gm_l1 %in, %l1, %c32 nburst(%c1, %c0, %c0)
        : !pto.ptr<f32, gm>, !pto.ptr<f32, l1>, i64, i64, i64, i64
      return
    }"""
    debugger = ptodbg.loads(program, args={"in": np.arange(8, dtype="f4")})
    debugger.run()
    assert repr(debugger.why("%l1", 4)).startswith("%l1[4] = 4  pto.mte_gm_l1  (")
