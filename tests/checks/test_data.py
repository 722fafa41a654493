"""`overlap`, `uninitialized` and `nonfinite`, each planted in the softmax example."""

import numpy as np
import pytest
from support import attempt, example, kinds, line_of, only_finding, run

SOFTMAX = example("softmax").read_text()


def changed(*pairs):
    text = SOFTMAX
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def test_a_live_tile_under_another():
    text = changed("0x620", "0x220", "!column) outs(%e", "!column) outs(%x", "tstore ins(%e", "tstore ins(%x")
    finding = attempt(text).findings[0]
    assert (finding.kind, finding.line) == ("overlap", line_of(text, "pto.trowexpanddiv"))
    assert "%e no longer holds" in finding.message
    assert "through %total" in finding.message


def test_a_live_tile_under_scratch_space():
    text = "pto.tassign %src, @tile(0)\npto.tassign %tmp, @tile(0)\n"
    text += "%src = tadds %in, 1.0\n%a = trems %src, %scalar, %tmp\n%b = tadd %src, %a"
    assert "through its scratch tile %tmp" in attempt(text, "a2a3").findings[-1].message


@pytest.mark.parametrize("reuse", [("0x200", "0x0"), ("0x620", "0x600")])
def test_reusing_a_dead_tiles_address_is_no_finding(reuse):
    run(changed(*reuse))


def test_a_tile_that_is_updated_in_place_under_another_name_is_no_finding():
    places = "pto.tassign %sum, @tile(0)\npto.tassign %alias, @tile(0)\n"
    tiles = "".join(
        f"{name} = pto.alloc_tile : !pto.tile_buf<vec, 1x8xf32>\n" for name in ("%sum", "%alias", "%b")
    )
    body = "pto.texpands ins(1.0) outs(%sum)\npto.tadds ins(%alias, 2.0) outs(%alias)\n"
    body += "pto.tmov ins(%sum) outs(%b)"
    assert (run(tiles + places + body)["%b"].array == 3).all()
    assert (
        only_finding(tiles + places + body.replace("tadds ins(%alias, 2.0)", "texpands ins(2.0)")).kind
        == "overlap"
    )


def test_rows_that_a_widened_region_took_in():
    widen = "pto.set_validshape %x, %c4, %cols : !wide\n    pto.trowmax"
    narrow = "%c3 = arith.constant 3 : index\n    pto.set_validshape %x, %c3, %cols : !wide\n    pto.tload"
    text = changed("pto.tload", narrow, "pto.trowmax", widen)
    finding = only_finding(text)
    assert (finding.kind, finding.severity, finding.line) == (
        "uninitialized",
        "warning",
        line_of(text, "pto.tstore"),
    )
    assert "10 undefined elements reach global memory: %out[3, 0] comes from %x[3, 0]" in finding.message
    assert "covered only 3×10 of %x" in finding.message


def test_undefined_data_that_steers_is_an_error():
    text = """func.func @f(%m: memref<4xi32>) {
      %c0 = arith.constant 0 : index
      %a = memref.alloca() : memref<1xi1>
      %go = memref.load %a[%c0] : memref<1xi1>
      scf.if %go { scf.yield }
      return }"""
    finding = only_finding(text)
    assert (finding.kind, finding.severity, finding.line) == ("uninitialized", "error", 5)


WITHOUT_PEAK = changed("pto.trowexpandsub ins(%x, %peak : !wide, !column) outs(%x : !wide)", "")


def test_a_nan_is_blamed_on_the_overflow_that_led_to_it():
    finding = only_finding(WITHOUT_PEAK, **{"in": np.full((4, 10), 100, "f4")})
    assert (finding.kind, finding.op) == ("nonfinite", "pto.texp")
    assert "%x[0, 0] = 100, and it reaches %out[0, 0] as NaN" in finding.message


def test_a_nan_that_came_in_is_no_finding():
    assert kinds(attempt(SOFTMAX, **{"in": np.full((4, 10), np.nan, "f4")})) == []


def test_a_minus_infinity_that_is_masked_away_is_no_finding():
    numbers = np.zeros((4, 10), "f4")
    numbers[:, 5:] = -np.inf
    assert run(SOFTMAX, **{"in": numbers})["%out"].array[0].tolist() == [np.float32(0.2)] * 5 + [0] * 5


def test_it_is_said_that_only_the_first_nan_of_a_store_is_traced():
    text = """
    !w = !pto.partition_tensor_view<1x64xf32>
    func.func @k(%p: !w, %q: !w) {
      %x = pto.alloc_tile : !pto.tile_buf<vec, 1x64xf32>
      pto.tload ins(%p) outs(%x)
      pto.tsqrt ins(%x) outs(%x)
      pto.tstore ins(%x) outs(%q)
      return
    }"""

    def is_said(*first):
        numbers = np.array([[*first, *[1] * (64 - len(first))]], np.float32)
        return any("first NaN that line 7" in each.what for each in attempt(text, p=numbers).assumptions)

    assert is_said(np.nan, -1)
    assert not is_said(np.nan)


def test_an_undefined_event_id_is_blamed_on_its_wait_alone():
    text = """
    %c0 = arith.constant 0 : index
    %x = pto.alloc_tile : !pto.tile_buf<vec, 1x64xi32>
    %junk = pto.tgetval ins(%x, %c0) outs : i32
    %index = arith.index_cast %junk : i32 to index
    %id = arith.andi %index, %c0 : index
    pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %id]"""
    finding = only_finding(text)
    assert (finding.kind, finding.line) == ("uninitialized", line_of(text, "wait_flag_dyn"))
