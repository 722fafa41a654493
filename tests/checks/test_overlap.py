import pytest
from support import attempt, kinds, run

import ptodbg

KERNEL = """
func.func @k() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rounds = arith.constant {rounds} : index
  %at = arith.constant {at} : i64
  %a0 = arith.constant 0 : i64
  %a1 = arith.constant 1024 : i64
  %live = pto.alloc_tile addr = %a0 : !pto.tile_buf<vec, 1x64xf32>
  %other = pto.alloc_tile addr = %at : !pto.tile_buf<vec, {shape}xf32>
  %far = pto.alloc_tile addr = %a1 : !pto.tile_buf<vec, 1x64xf32>
  pto.texpands ins(1.0) outs(%live)
  pto.tabs ins(%live) outs(%far)
  pto.texpands ins(2.0) outs(%other)
  scf.for %i = %c0 to %rounds step %c1 {{
    pto.tabs ins(%far) outs(%far)
  }}
  pto.tabs ins(%live) outs(%far)
  return
}}"""


@pytest.mark.parametrize(("shape", "expected"), [("1x64", []), ("2x32", ["overlap"]), ("4x32", ["overlap"])])
def test_only_a_tile_of_the_same_shape_is_a_second_name(shape, expected):
    assert kinds(attempt(KERNEL.format(rounds=0, at=0, shape=shape))) == expected


def test_an_overwrite_is_never_forgotten():
    assert kinds(attempt(KERNEL.format(rounds=600, at=32, shape="1x64"))) == ["overlap"]


def test_nor_is_it_by_going_back():
    debugger = ptodbg.loads(KERNEL.format(rounds=3, at=32, shape="1x64"))
    for position in (14, *range(30)):
        debugger.goto(position)
    assert kinds(debugger) == ["overlap"]


def test_an_accumulator_may_be_started_under_one_name_and_added_to_under_another():
    run("""
    !acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
    func.func @k() {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %a0 = arith.constant 0 : i64
      %a = pto.alloc_tile addr = %a0 : !pto.tile_buf<left, 16x16xf16, blayout=col_major, slayout=row_major>
      %b = pto.alloc_tile addr = %a0 : !pto.tile_buf<right, 16x16xf16, blayout=row_major, slayout=col_major>
      %first = pto.alloc_tile addr = %a0 : !acc
      %later = pto.alloc_tile addr = %a0 : !acc
      %between = pto.alloc_tile addr = %a0
        : !pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
      %wide = pto.alloc_tile addr = %a0
        : !pto.tile_buf<right, 16x32xf16, blayout=row_major, slayout=col_major>
      scf.for %i = %c0 to %c2 step %c1 {
        pto.tmatmul ins(%a, %wide) outs(%between)
        pto.tmatmul ins(%a, %b) outs(%first)
        pto.tmatmul.acc ins(%later, %a, %b) outs(%later)
        pto.tmatmul.acc ins(%first, %a, %b) outs(%first)
      }
      return
    }""")


@pytest.mark.parametrize(("then", "expected"), [(64, ["overlap"]), (128, [])])
def test_reading_a_sound_part_of_a_tile_does_not_clear_the_rest(then, expected):
    text = f"""
    func.func @k() {{
      %a0 = arith.constant 0 : i64
      %a1 = arith.constant 256 : i64
      %c0 = arith.constant 0 : index
      %then = arith.constant {then} : index
      %x = pto.alloc_tile addr = %a0 : !pto.tile_buf<vec, 4x64xf32>
      %on_row_1 = pto.alloc_tile addr = %a1 : !pto.tile_buf<vec, 1x64xf32>
      pto.texpands ins(1.0) outs(%x)
      pto.texpands ins(2.0) outs(%on_row_1)
      %s = pto.tgetval ins(%x, %c0) outs : f32
      %t = pto.tgetval ins(%x, %then) outs : f32
      return
    }}"""
    assert kinds(attempt(text)) == expected


@pytest.mark.parametrize(("column", "expected"), [(32, []), (0, ["overlap"])])
def test_extracting_a_slice_where_it_lies_overwrites_nothing(column, expected):
    text = f"""
    func.func @k() {{
      %c0 = arith.constant 0 : index
      %column = arith.constant {column} : index
      %a0 = arith.constant 0 : i64
      %a1 = arith.constant 128 : i64
      %a2 = arith.constant 1024 : i64
      %row = pto.alloc_tile addr = %a0 : !pto.tile_buf<vec, 1x64xf32>
      %half = pto.alloc_tile addr = %a1 : !pto.tile_buf<vec, 1x32xf32>
      %far = pto.alloc_tile addr = %a2 : !pto.tile_buf<vec, 1x64xf32>
      pto.texpands ins(1.0) outs(%row)
      pto.textract ins(%row, %c0, %column) outs(%half)
      pto.tabs ins(%row) outs(%far)
      return
    }}"""
    assert kinds(attempt(text)) == expected
