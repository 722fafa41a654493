"""Accesses to a part of what another covers: of a tile, and of a cache line."""

import pytest
from support import attempt, kinds

UPDATED = """
func.func @k() {{
  %at = arith.constant 0 : i64
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  %x = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 4x64xf32>
  %y = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 1x8xf32>
  pto.texpands ins(1.0) outs(%x)
  pto.tsetval ins(%c64, %one : index, f32) outs(%x)
  pto.texpands ins(2.0) outs(%y)
  {refill}
  pto.tabs ins(%x) outs(%x)
  return
}}"""


@pytest.mark.parametrize(("refill", "found"), [("", ["overlap"]), ("pto.texpands ins(3.0) outs(%x)", [])])
def test_a_tile_stays_in_use_when_one_element_is_set(refill, found):
    assert kinds(attempt(UPDATED.format(refill=refill))) == found


ECHOING = """
func.func @k(%p: !pto.ptr<f32>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %skips = arith.constant {skips} : i64
  %one = arith.constant 1.0 : f32
  %block = pto.get_block_idx
  pto.store_scalar %one, %p[%c0] : !pto.ptr<f32>, f32
  %goes_on = arith.cmpi ne, %block, %skips : i64
  scf.if %goes_on {{ pto.store_scalar %one, %p[%c1] : !pto.ptr<f32>, f32 }}
  return
}}"""


@pytest.mark.parametrize(("skips", "found"), [(0, ["race"]), (1, ["race"]), (2, [])])
def test_cores_may_share_a_line_only_if_they_make_all_the_same_stores(skips, found):
    assert kinds(attempt(ECHOING.format(skips=skips), blocks=2)) == found


def test_a_result_that_an_overlap_spoils_is_reported_once():
    x = "%x : !pto.tile_buf<vec, 1x8xf32>"
    text = f"pto.tfmods ins(%x, %s : !pto.tile_buf<vec, 1x8xf32>, f32) outs({x})\n"
    text += f"pto.tstore ins({x}) outs(%out : memref<1x8xf32>)"
    assert kinds(attempt(text, "a2a3")) == ["overlap"]


def test_a_race_between_statements_names_no_op_of_ours():
    text = "__global__ void k(__gm__ int* p) { p[get_block_idx()] = 1; }"
    (finding,) = attempt(text, blocks=2).findings
    assert finding.message.startswith("the statement writes p on block 1, and the statement at line 1")


def test_a_loop_s_many_tiles_are_let_go_and_one_from_before_it_is_not(monkeypatch):
    monkeypatch.setattr("ptodbg.checks.overlap.MOST_TILES", 20)
    loop = """
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %far = arith.constant 4096 : i64
      scf.for %i = %c0 to %c64 step %c1 {
        %z = pto.alloc_tile addr = %far : !pto.tile_buf<vec, 1x8xf32>
        pto.texpands ins(3.0) outs(%z)
      }"""
    debugger = attempt(UPDATED.format(refill=loop))
    assert kinds(debugger) == ["overlap"]
    assert "After 20 tiles" in debugger.assumptions[-1].what
