import pytest
from support import attempt, only_finding, run, script, tile, valid_part

ROW = tile("1x8xi32")
SLOTS = f"!pto.multi_tile_buf<{ROW}, count=2>"


def placed(name, address, type=ROW):
    return (
        f"%{name}_at = arith.constant {address} : i64\n%{name} = pto.alloc_tile addr = %{name}_at : {type}\n"
    )


def set_first(name, value):
    return f"%{name}_v = arith.constant {value} : i32\npto.tsetval ins(0, %{name}_v) outs(%{name} : {ROW})\n"


def test_a_new_tile_keeps_the_bytes_at_its_address():
    b = run(placed("a", 64) + set_first("a", 7) + placed("b", 32, tile("2x8xi32")))["%b"]
    assert (b.array[1, 0], b.defined.sum()) == (7, 1)


@pytest.mark.parametrize(
    ("address", "target", "kind"),
    [(4, "a5", "misaligned"), (192 * 1024, "a2a3", "capacity"), (184 * 1024, "a2a3", "target-dependent")],
)
def test_a_doubtful_address(address, target, kind):
    text = f"%at = arith.addi %x, %x : i64\n%t = pto.alloc_tile addr = %at : {ROW}"
    assert only_finding(text, target, x=address // 2).kind == kind


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (placed("t", 32, tile("16x16xf16", "slayout=col_major", loc="right")), "512 in L0"),
        (placed("t", 0, tile("1x7xf32")), "32-byte blocks"),
        (placed("t", 0, tile("1x8xf32", "blayout=col_major")), "32-byte blocks"),
        (
            placed("t", 0, tile("8x16xf16", "blayout=col_major", "slayout=row_major", loc="mat")),
            "whole fractals",
        ),
        (placed("t", 0, tile("1x8xf32", "valid=2x8")), "valid region"),
        (placed("t", 0, tile("1x8xf32", "valid=?x8")), "valid_row and valid_col"),
        (placed("t", 0, tile("1x8xf32", "fractal=64")), "fractal"),
        (f"%m = pto.alloc_multi_tile : !pto.multi_tile_buf<{ROW}, count=1>", "2 to 16"),
    ],
)
def test_type_rules(text, words):
    assert words in attempt(text).findings[0].message


def test_slots_lie_one_after_another():
    text = placed("all", 64, tile("2x8xi32")) + f"%m = pto.alloc_multi_tile addr = %all_at : {SLOTS}\n"
    text += "%i = arith.addi %n, %n : index\n%j = arith.constant 1 : index\n%k = arith.addi %i, %j : index\n"
    text += f"%s = pto.multi_tile_get %m[%k] : {SLOTS} -> {ROW}\n" + set_first("s", 7)
    assert run(text, n=0)["%all"].array[1, 0] == 7
    assert only_finding(text, n=1).kind == "out-of-bounds"


def test_tassign_moves_a_declared_tile_under_both_names():
    text = placed("a", 64) + set_first("a", 7)
    text += f"%d = pto.declare_tile -> {ROW}\n%e = pto.tassign %d, %a_at : {ROW} -> {ROW}"
    debugger = run(text)
    assert debugger["%d"].array[0, 0] == debugger["%e"].array[0, 0] == 7


def test_an_input_takes_its_contents_to_the_address():
    text = f"pto.tassign %src, @tile(0x1000)\n%x = pto.tile_valid_rows %src : {ROW} -> index\n"
    assert valid_part(run(text + placed("t", 0x1000), src="arange")["%t"]).tolist() == [list(range(8))]


def test_the_manual_calls_an_address_a_dtype():
    run("pto.tassign ins(%tile, %addr : !pto.tile_buf<...>, dtype)", addr=64)


@pytest.mark.parametrize(
    ("call", "errors"), [("TROWARGMAX(where, x, wide)", []), ("TEXPANDS(wide, 1.0f)", ["out-of-bounds"])]
)
def test_in_cpp_a_valid_region_beyond_the_tile_is_an_error_once_it_is_used(call, errors):
    text = f"""#include <pto/pto-inst.hpp>
using namespace pto;
__global__ AICORE void kernel() {{
  Tile<TileType::Vec, float, 8, 8> x;
  Tile<TileType::Vec, uint32_t, 8, 1, BLayout::ColMajor> where;
  Tile<TileType::Vec, float, 1, 8, BLayout::RowMajor, DYNAMIC, DYNAMIC> wide(8, 8);
  TEXPANDS(x, 2.0f);
  {call};
}}
"""
    debugger = attempt(text)
    assert [finding.kind for finding in debugger.findings if finding.severity == "error"] == errors
    assert debugger.findings[0].kind == "constraint"
    assert debugger["wide"].array.shape == (1, 8)
    assert "wide" in script(text, "continue", "print wide", target="a5")


def test_planned_slots_lie_apart():
    type = f"!pto.multi_tile_buf<{tile('8x8xf32')}, count=2>"
    text = f"%m = pto.alloc_multi_tile {{pto.multi_buffer_addrs = array<i64: 0, 128>}} : {type}"
    assert "do not overlap" in only_finding(text).message
